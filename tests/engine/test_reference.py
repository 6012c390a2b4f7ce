"""Both engines, and the graphs, against R and long runs of NUTS."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special, stats

from spatialcrime import Question, fit
from spatialcrime.city.neighbors import Neighbors, build_graph, sphere_of_influence
from spatialcrime.engine.diagnostics import moran_test
from spatialcrime.engine.ep import fast
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.gwpr import fit_gwpr
from spatialcrime.engine.kernels import Kernel
from spatialcrime.engine.linear import fit_linear
from spatialcrime.engine.pymc.nuts import fit_pymc
from tests.helpers.agreement import assert_agrees
from tests.helpers.shared import (
    REFERENCE,
    needs_shared,
    reference_answer,
    reference_areas,
    reference_graph,
    reference_model,
    reference_pairs,
    reference_points,
)

pytestmark = needs_shared
NODES = np.linspace(-8, 8, 641)
CASES = [
    ("detroit_calls", "border", "leroux"),
    ("detroit_calls", "border", "bym"),
    ("detroit_calls", "border", "error"),
    ("detroit_calls", "border", "lag"),
    ("detroit_calls", "border", "sparse"),
    ("dc_assault", "border_commute15", "leroux"),
    ("dc_assault", "border_commute15", "bym"),
    ("dc_homicide", "border", "leroux"),
    ("stl_homicide", "border", "leroux"),
    ("stl_homicide", "border", "bym"),
]


def as_set(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


@pytest.mark.parametrize("engine", [fit_fast, pytest.param(fit_pymc, marks=pytest.mark.long)])
@pytest.mark.parametrize(("case", "graph", "key"), CASES)
def test_engines_agree_with_nuts(case, graph, key, engine):
    model = reference_model(case, graph, key)
    result = engine(model)
    fitted = dict(zip(reference_areas(case).index, result.risks.mean * model.expected, strict=True))
    # Poisson sparse misses Detroit's counts so badly that WAIC rests on a few extreme draws; the reference exempts it.
    assert_agrees(result, reference_answer(case, f"nuts_{graph}_{key}"), fitted, check_waic=key != "sparse")


def test_detroit_agrees_from_its_raw_files(real_city):
    real_city("Detroit")
    covariates = ["median_income", "upemp_rate", "total_pop", "perc_male", "med_age", "herf_index"]
    result = fit(Question("Detroit", "crime_freq", covariates=covariates, exposure="none"))
    answer = reference_answer("detroit_calls", "nuts_border_leroux")
    answer["slopes"]["upemp_rate"] = answer["slopes"].pop("labour_force_rate")
    assert_agrees(result, answer, result.areas.set_index("id")["fitted"])


@pytest.mark.parametrize("case", ["detroit_calls", "dc_assault"])
def test_poisson_regression_agrees_with_r(case):
    slopes = fit_fast(reference_model(case, "border", "glm")).coefficients["mean"][1:]
    expected = reference_answer(case, "classic_r")["poisson_glm"]["coef"]
    np.testing.assert_allclose(slopes, [expected[name] for name in slopes.index], atol=0.001)


@pytest.mark.parametrize("case", ["detroit_calls", "dc_assault"])
def test_negative_binomial_regression_agrees_with_importance_sampling_around_r(case):
    """R gives the likelihood's peak. The posterior is skewed, so its mean is found by sampling around that peak."""
    model, classic = reference_model(case, "border", "glm", "negbin"), reference_answer(case, "classic_r")["negbin_glm"]
    design, peak = model.fixed_design, np.array(list(classic["coef"].values()))
    peak[0] -= 0 if case == "dc_assault" else model.offset[0]
    covariance = linalg.block_diag(1.4 / classic["size"] * np.linalg.inv(design.T @ design), 0.08**2)
    proposal = stats.multivariate_t([*peak, np.log(classic["size"])], covariance, df=20, seed=0)
    draws = proposal.rvs(20_000)
    draws = np.concatenate([draws, 2 * proposal.loc - draws])
    size, mean = np.exp(draws[:, -1:]), np.exp(draws[:, :-1] @ design.T + model.offset)
    log_posterior = (
        stats.nbinom.logpmf(model.y, size, size / (size + mean)).sum(axis=1) + (np.log(size) - size / 100)[:, 0]
    )
    exact = special.softmax(log_posterior - proposal.logpdf(draws)) @ draws
    result = fit_fast(model)
    np.testing.assert_allclose(result.coefficients["mean"][1:], exact[1:-1], atol=0.001)
    assert result.size == pytest.approx(np.exp(exact[-1]), rel=0.005)
    assert (np.abs(result.coefficients["mean"] - peak) / result.coefficients["sd"])[1:].max() < 0.15


@pytest.mark.parametrize("case", ["detroit_calls", "dc_assault"])
@pytest.mark.parametrize(("kind", "strength"), [("lag", "rho"), ("error", "lambda")])
def test_linear_models_agree_with_spatialreg(case, kind, strength):
    result = fit_linear(reference_model(case, "border", "glm"), reference_graph(case, "border"), lag=kind == "lag")
    expected, slopes = reference_answer(case, "classic_r")[f"linear_{kind}"], result.coefficients["mean"][1:]
    np.testing.assert_allclose(slopes, [expected["coef"][name] for name in slopes.index], atol=0.001)
    assert result.hyperparameters["median"]["rho"] == pytest.approx(expected[strength], abs=0.001)
    assert result.criteria["log_likelihood"] == pytest.approx(expected["loglik"], abs=0.001)


@pytest.mark.parametrize("case", ["detroit_calls", "dc_assault"])
def test_morans_i_agrees_with_spdep(case):
    model = reference_model(case, "border", "glm")
    found = moran_test(model.y - fit_fast(model).risks.mean * model.expected, reference_graph(case, "border"))
    expected = reference_answer(case, "classic_r")["moran_of_poisson_response_residuals_binary_weights"]
    assert (found.value, found.p) == (pytest.approx(expected, abs=0.001), 0.001)


def test_gwpr_agrees_with_mgwr():
    model, points = reference_model("dc_assault", "border", "gwpr"), reference_points("dc_assault")
    kernel, expected = Kernel.parse("adaptive-bisquare"), pd.read_csv(REFERENCE / "dc_assault/gwpr_100_neighbors.csv")
    result = fit_gwpr(model, points, kernel, 100)
    np.testing.assert_allclose(result.local.mean, expected[result.local.mean.columns], atol=0.001)
    np.testing.assert_allclose(result.risks.mean * model.expected, expected["fitted"], rtol=0.001)
    assert (result.criteria["aicc"], result.criteria["p_d"]) == pytest.approx((3201.46, 63.28), abs=0.01)
    mgwrs_choice = fit_gwpr(model, points, kernel, 52)
    assert fit_gwpr(model, points, kernel).criteria["aicc"] <= mgwrs_choice.criteria["aicc"]


@pytest.mark.parametrize(
    ("case", "graph", "key", "family"),
    [
        ("dc_homicide", "border", "leroux", "poisson"),
        ("dc_assault", "border_commute15", "bym", "poisson"),
        ("dc_assault", "border", "lag", "poisson"),
        ("dc_assault", "border", "glm", "poisson"),
        ("dc_assault", "border", "besag", "negbin"),
        ("dc_assault", "border", "sparse", "negbin"),
        ("stl_homicide", "border", "svc", "negbin"),
    ],
)
def test_leave_one_out_agrees_with_real_refits(case, graph, key, family):
    model = reference_model(case, graph, key, family)
    scores = fit_fast(model).leave_one_out.log_score
    chosen = [*np.argsort(scores)[:10], *np.random.default_rng(0).choice(len(scores), 20, replace=False)]
    gaps = []
    for area in chosen:
        # With almost no exposure and no count, the area's posterior is its prediction from the rest.
        counts, expected = model.counts.copy(), model.expected.copy()
        counts[area], expected[area] = 0, 1e-9
        _, mixture = fast.integrate(replace(model, counts=counts, expected=expected))
        chances = []
        for cell in mixture.cells:
            rates = model.expected[area] * np.exp(cell.mean[area] + np.sqrt(cell.variance[area]) * NODES)
            size = cell.setting.size
            chance = (
                stats.poisson.pmf(model.y[area], rates)
                if size == np.inf
                else stats.nbinom.pmf(model.y[area], size, size / (size + rates))
            )
            chances.append(chance @ special.softmax(-(NODES**2) / 2))
        gaps.append(np.log(mixture.weights @ chances) - scores[area])
    assert np.abs(gaps).mean() < 0.1


@pytest.mark.parametrize(
    ("city", "case", "rule", "name"),
    [
        ("Detroit", "detroit_calls", "border", "border"),
        ("DC", "dc_assault", "border", "border"),
        ("DC", "dc_assault", "commuting:15", "border_commute15"),
    ],
)
def test_graphs_match_the_pair_lists(real_city, city, case, rule, name):
    city, kept = real_city(city), set(reference_areas(case).index)
    ours = as_set(city.areas["id"].to_numpy()[build_graph(city, Neighbors.parse(rule)).pairs])
    assert {pair for pair in ours if pair <= kept} == as_set(reference_pairs(case, name))


def test_sphere_of_influence_adds_only_the_pairs_that_spdeps_polygons_miss(real_city):
    detroit, dc = real_city("Detroit"), reference_areas("dc_assault")
    for case, ours, grazing in (
        ("detroit_calls", detroit.areas["id"].to_numpy()[build_graph(detroit, Neighbors("soi")).pairs], 4),
        ("dc_assault", dc.index.to_numpy()[sphere_of_influence(dc[["east", "north"]].to_numpy())], 1),
    ):
        theirs = as_set(reference_pairs(case, "soi"))
        assert theirs <= as_set(ours)
        assert len(as_set(ours) - theirs) == grazing
