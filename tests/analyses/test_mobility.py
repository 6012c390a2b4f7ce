"""The fixed-effects models and the learners, against statsmodels and simulated truth."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.ensemble import RandomForestRegressor

from spatialcrime import Question, mobility
from spatialcrime.analyses.mobility import flow_maps, forecast_wording, learning
from spatialcrime.analyses.mobility.flows import flows_of
from spatialcrime.analyses.mobility.weekly import Setup, route_year, week_of
from spatialcrime.cli import main
from spatialcrime.engine import learners
from spatialcrime.engine.fixed_effects import fit_fixed_effects
from spatialcrime.errors import FitError, InputError
from spatialcrime.question.question import Selection
from spatialcrime.runner import Runner
from tests.helpers.shared import needs_shared
from tests.helpers.weeks import simulate_week

THEFT_2024 = Question("Demo City", "Theft", "2024-01-01", "2024-12-31")
FEW_AREAS = Setup(fewest_check_ins=13_000)


@pytest.mark.filterwarnings("ignore:Maximum Likelihood optimization failed")
def test_the_fit_equals_a_negative_binomial_with_dummy_variables():
    counts, flows = (table[:, :24] for table in simulate_week(1, 0.2, areas=22, dispersion=0.5))
    counts, past = counts * 2 + (counts > 1), np.random.default_rng(2).poisson(1, counts.shape)
    counts[[3, 11]], counts[:, 5] = 0, 0
    found = fit_fixed_effects(counts, {"flows": flows, "past": past})

    area, hour = np.indices(counts.shape).reshape(2, -1)
    design = np.column_stack([flows.ravel(), past.ravel(), np.eye(22)[area], np.eye(24)[hour][:, 1:]])
    # Each step takes the effects of the empty rows and column further down, until their means underflow.
    start = sm.GLM(counts.ravel(), design, sm.families.NegativeBinomial(alpha=1)).fit(maxiter=6).params
    plain = sm.NegativeBinomial(counts.ravel(), design).fit(
        [*start, 1], "newton", maxiter=12, disp=0, skip_hessian=True
    )
    np.testing.assert_allclose([*found.slopes, found.dispersion], plain.params[[0, 1, -1]], atol=1e-4)
    assert found.log_likelihood == pytest.approx(plain.llf, abs=1e-3)
    assert found.aic == pytest.approx(-2 * plain.llf + 2 * len(plain.params), abs=2e-3)
    # Those of the rows and columns without a count are infinite.
    known = np.abs(plain.params[:-1]) < 8
    covariance = np.linalg.inv(-plain.model.hessian(plain.params)[:-1, :-1][np.ix_(known, known)])
    np.testing.assert_allclose(found.coefficients["plain_sd"], np.sqrt(np.diag(covariance))[:2], rtol=1e-3)


def test_counts_without_extra_spread_give_the_poisson_fit():
    random = np.random.default_rng(0)
    counts, flows = random.binomial(4, 0.5, (12, 12)), random.random((12, 12))
    area, hour = np.indices(counts.shape).reshape(2, -1)
    design = np.column_stack([flows.ravel(), np.eye(12)[area], np.eye(12)[hour][:, 1:]])
    plain, found = sm.GLM(counts.ravel(), design, sm.families.Poisson()).fit(), fit_fixed_effects(counts, {"x": flows})
    assert (found.slopes["x"], found.log_likelihood) == pytest.approx((plain.params[0], plain.llf), abs=1e-4)


def test_what_cannot_be_estimated_is_never_clear():
    counts, flows = simulate_week(0, 0.1, areas=30)
    covariates = {"flows": flows, "twice": 2 * flows, "none": 0 * flows, "by area": flows[:, :1] + 0 * flows}
    table = fit_fixed_effects(counts, covariates | {"only at zeros": (counts == 0) * (flows > 2)}).coefficients
    assert table["mean"].isna().tolist() == [False, True, True, True, False]
    assert not table["clear"][1:].any()


def fits(slope, seeds):
    weeks = (simulate_week(seed, slope, areas=80) for seed in range(seeds))
    return pd.DataFrame([fit_fixed_effects(counts, {"x": flows}).coefficients.loc["x"] for counts, flows in weeks])


def test_a_planted_effect_is_recovered():
    found = fits(0.3, 30)
    assert found["mean"].mean() == pytest.approx(0.3, abs=0.03)
    assert ((found["lower"] < 0.3) & (found["upper"] > 0.3)).sum() >= 26
    assert found["clear"].sum() >= 24


def test_a_planted_zero_is_no_effect_though_each_area_has_its_own_rhythm():
    found = fits(0, 60)
    assert (found["mean"].abs() > 1.96 * found["plain_sd"]).mean() > 0.35
    assert found["clear"].sum() <= 5


def test_the_demo_city_shows_its_planted_effect_and_no_other():
    report = mobility(Question("Demo City", "Theft"))
    effects = {crime: flows["pass_through"] for crime, flows in report.details["by_crime"].items()}
    assert {crime for crime, effect in effects.items() if effect["clear"]} == {"Theft", "Assault"}
    assert "100 more people passing through goes with" in report.headline
    assert "by model 1b" in report.headline
    with pytest.raises(InputError, match="2023, 2024, 2025"):
        mobility(Question("Demo City", "Theft", "2021-01-01", "2021-12-31"))
    with pytest.raises(FitError, match="has no trips"):
        mobility(Question("St. Louis region"))


def test_sensitive_records_are_in_no_hour(demo):
    alone, together, others = (
        route_year(Question("Demo City", crimes), Setup()).outcome(demo[0])
        for crimes in ("Domestic violence", ["Domestic violence", "Robbery"], "Robbery")
    )
    assert "is sensitive" in str(alone)
    np.testing.assert_array_equal(together.counts, others.counts)
    rows = demo[0].incidents
    assert together.sensitive == ((rows["type"] == "Domestic violence") & (rows["time"].dt.year == 2025)).sum()


def test_one_deep_forest_gives_the_predictions_of_shallower_ones():
    random = np.random.default_rng(0)
    x, y = random.random((4000, 1)), random.random(4000)
    forests = [RandomForestRegressor(3, max_depth=depth, random_state=0).fit(x, y) for depth in learners.DEPTHS]
    np.testing.assert_allclose(learners.predictions_by_depth(forests[-1], x), [forest.predict(x) for forest in forests])


def test_nothing_of_the_test_year_reaches_training_or_tuning(demo, monkeypatch):
    city, seen = demo[0], []

    def spy(x, y, tuned):
        seen.append(np.column_stack([x, y]))
        return learners.Learned(sm.OLS(y, x).fit(), "")

    monkeypatch.setattr(learners, "random_forest", spy)
    monkeypatch.setattr(learners, "elastic_net", spy)
    late, late_trips = city.incidents["time"] >= "2025", city.trips["year"] == 2025
    other_crime = replace(
        city, incidents=city.incidents.assign(area=city.incidents["area"].mask(late, city.incidents["area"] // 2))
    )
    other_trips = replace(city, trips=city.trips.assign(trips=city.trips["trips"].mask(late_trips, 9)))
    found = [
        Runner(c).need(learning.forecast(THEFT_2024, 2025, FEW_AREAS, True)) for c in (city, other_crime, other_trips)
    ]
    runs = np.array_split(np.concatenate([rows.ravel() for rows in seen]), 3)
    assert np.array_equal(runs[0], runs[1])
    assert np.array_equal(runs[0], runs[2])
    np.testing.assert_array_equal(found[0].predicted, found[1].predicted)
    assert not found[0].scores["mse"].equals(found[1].scores["mse"])


def test_the_scores_are_those_of_the_predictions(demo):
    found = Runner(demo[0]).need(learning.forecast(THEFT_2024, 2025, FEW_AREAS, False))
    week, areas = week_of(demo[0], Selection(("Theft",)), 2025, FEW_AREAS), ~np.isnan(found.predicted[:, 0])
    errors = found.scores["mse"]["standard"]
    assert errors["forest", "2b"] == pytest.approx(((found.predicted - week.counts)[areas] ** 2).mean())
    assert errors["historical", "baseline"] == pytest.approx(((week.past - week.counts)[areas] ** 2).mean())
    assert errors["forest", "baseline"] < 0.8 * errors["historical", "baseline"]
    shifts = sum(
        forecast_wording.by_shift(found, day, shift) for day in flow_maps.DAYS for shift in forecast_wording.SHIFTS
    )
    np.testing.assert_allclose(shifts, found.predicted.sum(axis=1))


def test_trips_help_to_predict_only_a_crime_that_follows_them(demo):
    city, random, setup = demo[0], np.random.default_rng(0), Setup(fewest_check_ins=12_000)
    verdicts = []
    for follows in (True, False):
        years = []
        for year in (2023, 2024, 2025):
            passing = flows_of(city, year).by_hour["pass_through"]
            area, hour = np.divmod(
                np.repeat(range(passing.size), random.poisson(0.3 + follows * passing / 200).ravel()), 168
            )
            monday = pd.Timestamp.fromisocalendar(year, 2, 1)
            years.append(
                pd.DataFrame(
                    {
                        "area": area,
                        "time": monday + pd.to_timedelta(hour + 168 * random.integers(50, size=len(hour)), "h"),
                    }
                )
            )
        rows = pd.concat(years, ignore_index=True).assign(
            type="Theft", weight=1, flagged=False, concerns=0, longitude=np.nan
        )
        rows = rows.astype({"type": "category"})
        found = Runner(replace(city, incidents=rows)).need(learning.forecast(THEFT_2024, 2025, setup, False))
        verdicts.append(forecast_wording.helps(found))
    assert verdicts == [True, False]


@needs_shared
def test_chicago_explains_half_a_year_of_divvy_and_says_what_prediction_needs(real_city, capsys):
    city = real_city("Chicago with trips")
    assert city.trip_record.tally == {"2013": {"counted": 759_788}}
    capsys.readouterr()
    main(["mobility", city.name, "--crime", "Theft", "--years", "2013", "--test-year", "2014", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert list(found["models"]) == ["baseline", "1a", "1b", "2a", "2b"]
    assert "Jun 27, 2013 to Dec 31, 2013" in found["provenance"]
    assert sum(area["modeled"] for area in found["areas"].values()) == 160
    assert sum(area["self_loops"] for area in found["areas"].values()) / 759_788 == pytest.approx(0.104, abs=0.001)
    assert "two calendar years" in found["notes"][-1]
