"""Hot and cold spots, the screen and the back-test, against planted truth and each other's engine."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from spatialcrime import Question, backtest, import_city, spots
from spatialcrime.analyses.backtest import Backtesting, scoring
from spatialcrime.analyses.screen.fitting import screen_measures
from spatialcrime.analyses.spots.classes import COLD, COOLING, HOT, NO_CHANGE, WARMING, find_spots
from spatialcrime.city.city import Measure
from spatialcrime.engine.models.over_time import RISK
from spatialcrime.engine.panel import fit_panel
from spatialcrime.errors import FitError, SpatialCrimeError
from spatialcrime.question.covariates import is_about_race
from spatialcrime.question.panel import prepare_panel
from spatialcrime.runner import Runner
from tests.helpers.shared import needs_shared
from tests.helpers.town import IDS, offenses
from tests.helpers.trends import monthly_means, planted_spots, trending_covariates, with_incidents, with_yearly_measures

PLAIN = Question("Simulated", covariates=())


def found_in(city, counts, random, sensitive=False, **options):
    return Runner(with_incidents(city, counts, random, sensitive)).need(find_spots(replace(PLAIN, **options)))


@pytest.mark.parametrize(
    ("clustered", "options"),
    [
        (False, {}),
        (False, {"growth": "independent", "neighbors": "commuting:15:learned"}),
        (True, {"growth": "smooth", "neighbors": "soi"}),
        (True, {"by": "quarter"}),
        (True, {"growth": "smooth", "neighbors": "commuting:3"}),
    ],
)
def test_planted_spots_are_found(demo, clustered, options):
    random = np.random.default_rng(1)
    truth, means = planted_spots(demo[0], random, 80, clustered)
    areas = found_in(demo[0], random.poisson(means), random, **options).flagged()
    assert (areas["flag"][truth > 0] == HOT).mean() > 0.8
    assert (areas["flag"][truth < 0] == COLD).mean() > 0.6
    assert areas["flag"][truth == 0].isin([HOT, COLD]).mean() < 0.04
    # The planted areas move the city's own trend a little.
    assert np.log(areas["growth"][truth > 0].median() / areas["growth"][truth == 0].median()) == pytest.approx(
        0.15, abs=0.05
    )


@pytest.mark.parametrize("neighbors", ["soi", "commuting:1", "commuting:3:learned", "commuting:8:only"])
def test_the_demo_citys_planted_spots_survive_every_neighbor_rule(demo, neighbors):
    def hot(rule):
        areas = Runner(demo[0]).need(find_spots(Question("", "Assault", neighbors=rule))).flagged()
        return set(areas["label"][(areas["flag"] == HOT) & (areas["district"] == "Docklands")])

    on_borders = hot("border")
    assert len(on_borders) >= 15
    assert len(on_borders & hot(neighbors)) >= 0.85 * len(on_borders)


def test_the_mixed_cases_are_named(demo):
    random, truth = np.random.default_rng(2), np.resize([1, -1, *[0] * 18], 600)
    means = monthly_means(demo[0], random, 150, noise=0.1, slopes=-0.25 * truth, log_risk=0.8 * truth)
    flags = found_in(demo[0], random.poisson(means), random).flagged()["flag"]
    assert (flags[truth > 0] == COOLING).all()
    assert (flags[truth < 0] == WARMING).mean() > 0.9


def test_shocks_seasons_and_noise_make_no_hot_spot(demo):
    shown = {"auto": 0, "poisson": 0}
    for seed in range(6):
        random = np.random.default_rng(seed)
        counts = random.poisson(monthly_means(demo[0], random, 40))
        for family in shown:
            shown[family] += (found_in(demo[0], counts, random, family=family).flagged()["flag"] == HOT).any()
    assert shown == {"auto": 0, "poisson": 6}


def test_a_bad_year_is_no_trend_when_split_by_quarter(demo):
    random = np.random.default_rng(0)
    counts = random.poisson(monthly_means(demo[0], random, 100, noise=0.3))
    assert not found_in(demo[0], counts, random, by="quarter").flagged()["flag"].isin([HOT, COLD]).any()


def test_a_partial_year_is_no_fall_for_the_city_or_for_a_beach(demo):
    random, beach = np.random.default_rng(0), np.arange(600) % 20 == 0
    summer = np.isin(np.arange(65) % 12, [5, 6, 7])[:, None]
    found = found_in(demo[0], random.poisson(4 * (1 + summer * np.where(beach, 9, 1))), random, exposure="none")
    rates, areas = found.rates(np.ones(600, bool)), found.flagged()
    assert found.periods.labels[-1] == "2024"
    assert rates[-1] == pytest.approx(rates[:-1].mean(), rel=0.03)
    assert found.city_growth()[0] == pytest.approx(1, abs=0.01)
    assert areas["growth"][beach].mean() == pytest.approx(1, abs=0.01)
    assert not (areas["flag"] == COOLING).any()


def test_growth_against_no_change_repeats_the_citys_trend(demo):
    random = np.random.default_rng(0)
    found = found_in(demo[0], random.poisson(np.outer(1.1 ** (np.arange(48) / 12), np.ones(600))), random)
    assert found.city_growth()[0] == pytest.approx(1.1, abs=0.015)
    assert found.flagged(NO_CHANGE)["growth"].median() == pytest.approx(1.1, abs=0.015)
    assert (found.flagged(NO_CHANGE)["chance_rising"] > 0.95).mean() > 0.95
    assert not (found.flagged()["chance_rising"] > 0.95).any()


def test_city_wide_swings_are_no_rise_even_against_no_change(town):
    city, shown = town.build(), 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        found = found_in(city, random.poisson(monthly_means(city, random, 60, 3, noise=0.05)), random)
        shown += found.flagged(NO_CHANGE)["flag"].isin([HOT, COLD]).any()
    assert shown <= 1


def test_an_empty_year_and_missing_rows_make_no_trend(town):
    rows = pd.DataFrame(
        [(id, year, 20 + 200 * (id < IDS[4])) for id in IDS for year in range(2017, 2025)],
        columns=["GEOID", "year", "n"],
    )
    rows = rows.assign(n=rows["n"] * (rows["year"] != 2018))[(rows["GEOID"] >= IDS[4]) | (rows["year"] > 2021)]
    import_city("Flat", town.sources(table=[rows, town.table], counts=["n"]))
    found = spots(Question("Flat")).details
    assert found["city_growth"] == pytest.approx(1, abs=0.002)
    assert found["rates"]["The city"]["2017"] == pytest.approx(found["rates"]["The city"]["2024"], rel=0.001)
    assert "no incident at all in 2018" in " ".join(found["notes"])
    assert backtest(Question("Flat")).details["tested"] == ["2021", "2022", "2023", "2024"]


def test_a_gap_and_stray_dates_change_nothing_else(town):
    areas = np.random.default_rng(0).integers(36, size=900)
    years = [
        offenses(areas, first=f"{year}-01-01", last=f"{year}-12-31", prefix=str(year)) for year in (2019, 2020, 2022)
    ]
    strays = offenses([1, 1, 2], first="1900-01-01", last="1900-01-02", prefix="00")
    import_city("Gappy", town.sources(pd.concat([*years, strays])))
    report = spots(Question("Gappy"))
    assert report.details["periods"] == ["2019", "2020", "2022"]
    assert report.details["city_growth"] == pytest.approx(1, abs=0.005)
    assert report.table["observed"].sum() == 2700
    assert report.table["spot"].isna().all()


@pytest.mark.parametrize(
    ("work", "question", "message"),
    [
        (spots, Question("St. Louis region"), "totals without dates"),
        (
            spots,
            Question("Demo City", start="2024-01-01", end="2024-12-31", by="year"),
            "have 1. Split them by quarter",
        ),
        (spots, Question("Demo City", start="2024-01-01", end="2024-01-31"), "at least 3 months.*longer record"),
        (spots, Question("Demo City", by="week"), "Choose from: year, quarter, month"),
        (spots, Question("Demo City", growth="wild"), "no kind of growth"),
        (backtest, Question("Demo City", start="2023-01-01"), "at least 4 years"),
    ],
)
def test_what_cannot_show_a_trend_says_why(work, question, message):
    with pytest.raises(SpatialCrimeError, match=message):
        work(question)


def test_too_many_cells_are_refused(demo, monkeypatch):
    monkeypatch.setattr("spatialcrime.question.panel.MOST_CELLS", 20_000)
    with pytest.raises(FitError, match="600 areas by 72 months is over the limit"):
        prepare_panel(demo[0], replace(PLAIN, by="month"))


@pytest.mark.parametrize(
    ("key", "per_year", "by"),
    [
        *(pytest.param(*case, marks=pytest.mark.slow) for case in [("both", 25, "year"), (RISK, 1, "year")]),
        *(pytest.param(*case, marks=pytest.mark.long) for case in [(RISK, 25, "year"), ("both", 1, "year")]),
        pytest.param("independent", 40, "quarter", marks=pytest.mark.long),
    ],
)
def test_the_engines_agree(town, key, per_year, by):
    city, random = town.build(), np.random.default_rng(4)
    means = monthly_means(city, random, per_year, 5, slopes=random.normal(0, 0.12, 36))
    panel = prepare_panel(with_incidents(city, random.poisson(means), random), replace(PLAIN, by=by))
    panel.counts[2, 5] = np.nan
    model = panel.declared(key, panel.covariates(("income",)) if key == RISK else None)
    fast, exact = fit_panel(model).areas, fit_panel(model, "pymc").areas
    assert (np.abs(fast.mean - exact.mean) / exact.sd).max() < 0.2
    assert np.abs(fast.chance_above(1) - exact.chance_above(1)).max() < 0.05
    np.testing.assert_allclose(
        np.diff(np.log(fast.interval()), axis=0), np.diff(np.log(exact.interval()), axis=0), rtol=0.15
    )


def test_the_screen_finds_a_planted_factor_among_trending_ones(demo):
    city, random = demo[0], np.random.default_rng(0)
    series = trending_covariates(city, random, 8)
    means = monthly_means(city, random, 40, 5, slopes=random.normal(0, 0.05, 600))
    counts = random.poisson(means * np.exp(0.2 * series["x3"] / series["x3"].std()).repeat(12, axis=0))
    short = np.where(np.arange(5)[:, None] < 2, series["x0"], np.nan)
    city = with_yearly_measures(
        with_incidents(city, counts, random), series | {"short": short, "pct_black": series["x1"]}
    )
    found = Runner(city).need(screen_measures(PLAIN))
    assert list(found.effects.index[found.effects["p"] < 0.05]) == ["x3"]
    assert found.effects.loc["x3", "lower"] < 0.2 < found.effects.loc["x3", "upper"]
    reach = (found.effects["upper"] - found.effects["mean"]) / found.effects["sd"]
    np.testing.assert_allclose(reach, stats.t.isf(0.025 / 8, 30))
    assert list(found.skipped) == ["short"]
    assert "pct_black" not in found.effects.index


@pytest.mark.parametrize("name", ["Wht14P", "EP_MINRTY", "Hispanic", "herf_index", "pct_Black"])
def test_race_is_recognized_under_other_names(name):
    assert is_about_race(name, Measure(name))
    assert not is_about_race("terraces", Measure("terraces"))


def test_flagged_land_is_the_densest_with_ties_and_the_margin_shared():
    flagged = scoring.flagged_land(np.array([9.0, 4, 2, 50, 0]), np.array([1.0, 2, 1, 90, 6]), 0.025)
    np.testing.assert_allclose(flagged, [1, 0.5, 0.5, 0, 0])


def test_the_backtest_scores_past_counts_as_by_hand_and_never_sees_the_future(demo):
    city, random = demo[0], np.random.default_rng(0)
    city = replace(city, values=city.values.assign(land_km2=1.0))
    counts = random.poisson(monthly_means(city, random, 2000, 4) / 20)
    report = Runner(with_incidents(city, counts, random)).need(scoring.run_backtest(PLAIN))
    yearly = counts.reshape(4, 12, -1).sum(axis=1)
    top = np.argsort(-yearly[:3].sum(axis=0))[:60]
    row = report.table.set_index(["land", "method"]).loc[0.1, scoring.ALL_COUNTS]
    assert row["hit_rate"] == pytest.approx(yearly[3, top].sum() / yearly[3].sum(), abs=0.002)
    assert row["pai"] == pytest.approx(10 * row["hit_rate"])
    assert row["pei"] == pytest.approx(yearly[3, top].sum() / np.sort(yearly[3])[-60:].sum(), abs=0.01)

    counts[36:] = 50 * (yearly[:3].sum(axis=0) < np.median(yearly[:3].sum(axis=0)))
    assert Runner(with_incidents(city, counts, random)).need(scoring.run_backtest(PLAIN)).table["hit_rate"].max() == 0


def test_the_backtest_says_when_past_counts_win(demo):
    """Each area's level wanders, so the latest counts know best."""
    random = np.random.default_rng(0)
    levels = random.normal(0, 0.5, (8, 600)).cumsum(axis=0)
    counts = random.poisson(3 * np.exp(levels - np.log(np.exp(levels).mean(axis=1, keepdims=True))).repeat(12, axis=0))
    report = Backtesting(PLAIN, city=with_incidents(demo[0], counts, random)).result()
    assert "past counts win. Ranking by last year’s counts" in report.headline


@needs_shared
def test_real_cities(real_city):
    for name in ("DC", "New York", "Poland"):
        real_city(name)
    dc = spots(Question("DC", "Assault")).details
    assert dc["periods"] == [str(year) for year in range(2019, 2026)]
    incidents = real_city("DC").incidents.query("type.str.contains('ASSAULT') and area >= 0")["time"]
    same_dates = incidents[incidents.dt.strftime("%m%d") <= "0823"].dt.year.value_counts()
    rates = dc["rates"]["The city"]
    assert rates["2025"] / rates["2024"] == pytest.approx(same_dates[2025] / same_dates[2024], abs=0.05)

    new_york = spots(Question("New York", "Shooting", date(2014, 1, 1))).table
    assert np.isfinite(new_york[["relative_risk", "growth"]]).all(axis=None)
    poland = spots(Question("Poland", "crimes_criminal", "2015-01-01", "2019-12-31")).table
    assert 10 < ((poland["chance_rising"] - 0.5).abs() > 0.45).sum() < 80
