"""Comparing models, and the checks on risk factors."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.outliers_influence import variance_inflation_factor

from spatialcrime import Question, compare, fit
from spatialcrime.analyses.compare import Compare
from spatialcrime.analyses.compare.ranking import plan_comparison, rank
from spatialcrime.analyses.factors import wording
from spatialcrime.engine.diagnostics import in_sample, moran_test, saturated_dic
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.engine.models.priors import parse_priors
from spatialcrime.runner import Runner
from spatialcrime.views import estimates
from tests.helpers.town import grid_graph
from tests.helpers.truth import draw_counts, with_counts


def scored(*scores):
    return SimpleNamespace(leave_one_out=SimpleNamespace(log_score=np.array(scores)), criteria={"elpd": sum(scores)})


def test_the_plan_has_every_model_and_the_studys_eleven(demo):
    everything, eleven = (plan_comparison(demo[0], Question(""), study_only=only).questions for only in (False, True))
    assert len(eleven) == 11
    assert {replace(question, priors=()) for question in eleven} < set(everything)
    assert {question.model for question in everything} == set(MODELS)
    assert {q.neighbors for q in everything if q.model == "svc"} == {"border", "soi", "commuting:3"}
    assert {q.family for q in eleven if q.model in ("sparse", "glm")} == {"poisson"}


@pytest.mark.parametrize(("own", "area"), [((), "invgamma:1,0.01"), ("area=pc:10,0.05", "pc:10,0.05")])
def test_the_study_has_its_own_priors_unless_others_are_given(demo, own, area):
    for question in plan_comparison(demo[0], Question("", priors=own), study_only=True).questions:
        priors = parse_priors(question.priors)
        assert (str(priors["area"]), str(priors["pattern"])) == (area, "invgamma:0.5,0.0005")


def test_the_most_standard_of_the_tied_is_recommended():
    fits = {
        "clearly worse": scored(-5, -5, -5, -5),
        "within two standard errors": scored(-1, -9, 1, -1),
        "best": scored(-1, -1, -1, -1),
        "no score": SimpleNamespace(leave_one_out=None),
    }
    ranking = rank(fits)
    assert list(ranking.gaps) == ["best", "within two standard errors", "clearly worse"]
    assert (ranking.recommended, ranking.tied) == ("within two standard errors", ["within two standard errors", "best"])


def test_one_disastrous_miss_does_not_buy_a_tie():
    gains = np.random.default_rng(0).normal(-1, 1, 60)
    ranking = rank({"wild": scored(*gains, -900), "best": scored(*np.zeros(61))})
    assert not ranking.gaps["wild"].is_clear
    assert ranking.tied == ["best"]


def test_every_model_of_st_louis_homicides():
    report = compare(Question("St. Louis region"))
    table = report.table
    assert set(table["model"]) == set(MODELS)
    linear = table["model"].str.startswith("linear")
    assert set(table["standing"][linear]) == {"Not comparable"}
    assert table.loc[linear, ["dic", "elpd", "gain"]].isna().all(axis=None)
    assert table["elpd"][~linear].is_monotonic_decreasing
    assert table.loc[table["model"] == "gwpr", "dic"].isna().all()
    assert table.query("model == 'glm' and family == 'poisson'")["standing"].item() == "Worse"
    assert report.details["recommended"]["model"] == "leroux"


def test_spatial_confounding_is_pointed_out(demo):
    """A field that follows income is credited to income by the sparse model, and much less by Leroux."""
    city, random = demo[0], np.random.default_rng(0)
    distance = np.linalg.norm(city.centroids[:, None] - city.centroids, axis=2)
    nearby = np.exp(-((distance / 1500) ** 2))
    shadow = stats.zscore(nearby @ city.values["income"] / nearby.sum(axis=1))

    def text(field):
        planted = with_counts(city, draw_counts(40 * np.exp(field), "poisson", random))
        return (
            Compare(Question("", covariates="income", exposure="none"), ["leroux", "sparse"], True, city=planted)
            .result()
            .text
        )

    assert "disagree on Median household income" in text(0.6 * shadow)
    assert "No sign of spatial confounding" in text(0.3 * stats.zscore(city.values["income"].to_numpy()))


def test_in_sample_measures():
    random = np.random.default_rng(0)
    x = sm.add_constant(random.normal(size=80))
    counts = random.poisson(np.exp(x @ [1, 0.5])).astype(float)
    full, null = (sm.GLM(counts, design, sm.families.Poisson()).fit() for design in (x, x[:, :1]))
    assert in_sample(counts, full.mu)["r2"] == pytest.approx(1 - full.pearson_chi2 / null.pearson_chi2)
    assert saturated_dic(-2 * full.llf, np.array([counts, counts]), np.inf) == pytest.approx(full.deviance)
    found = in_sample(np.array([1.0, 5.0]), np.array([2.0, 2.0]))
    assert (found["mad"], found["mse"]) == (2, 5)


def test_morans_test_is_calibrated():
    graph, random = grid_graph(7), np.random.default_rng(0)
    assert stats.kstest([moran_test(random.normal(size=49), graph).p for _ in range(200)], "uniform").pvalue > 0.05
    assert moran_test(np.arange(49.0), graph).p == 0.001


def test_overlapping_factors_are_named(town):
    table = town.table.assign(rent=town.table["income"] * 0.01 + 90 * town.table["bars"] ** 4)
    result = Runner(town.build(table=[table])).fit(Question("Town", covariates=["income", "rent", "population"])).result
    correlation, inflation = wording.overlap(result)
    design = sm.add_constant(table[["income", "rent", "population"]].to_numpy(float))
    np.testing.assert_allclose(inflation, [variance_inflation_factor(design, column) for column in (1, 2, 3)])
    warnings = wording.overlap_warnings(correlation, inflation)
    assert "closely related (correlation 0.99)" in warnings[0]
    assert len(warnings) == 3


def test_prior_sensitivity_says_when_a_conclusion_moves():
    by_bound = {b: fit(Question("St. Louis region", model="svc", priors=f"field=pc:{b},0.01")) for b in (0.1, 0.5)}
    table, finding = wording.sensitivity(by_bound)
    assert list(table) == ["Rate ratio", "Bound 0.1", "Bound 0.5"]
    by_bound[0.5].hyperparameters.loc["tau2_deprivation", "lower"] = 1
    assert finding != (moved := wording.sensitivity(by_bound)[1])
    assert by_bound[0.5].measures["deprivation"].label in moved


def test_a_lag_models_rate_ratios_are_its_direct_effects():
    answer = fit(Question("St. Louis region", model="lag"))
    effects = answer.effects["median"]["deprivation"]
    assert answer.coefficients["mean"]["deprivation"] < effects["direct"] < effects["total"]
    assert estimates.rate_ratios(answer)["Rate ratio"]["deprivation"] == pytest.approx(np.exp(effects["direct"]))
