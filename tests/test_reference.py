"""Both engines, and the graphs, against R and long runs of NUTS."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, special, stats

from spatialcrime import Question, fit
from spatialcrime.inference.fast import fit_fast
from spatialcrime.inference.fit import SCORES
from spatialcrime.inference.nuts import fit_pymc
from spatialcrime.neighbors.rules import Neighbors, build_graph, sphere_of_influence
from tests.agreement import assert_agrees
from tests.shared import needs_shared, reference_answer, reference_areas, reference_model, reference_pairs

pytestmark = needs_shared
CASES = [
    ("detroit_calls", "border", "leroux"),
    ("detroit_calls", "border", "bym"),
    ("dc_assault", "border_commute15", "leroux"),
    ("dc_assault", "border_commute15", "bym"),
    ("dc_homicide", "border", "leroux"),
    ("stl_homicide", "border", "leroux"),
    ("stl_homicide", "border", "bym"),
]


def as_set(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


@pytest.mark.parametrize("engine", [fit_fast, fit_pymc])
@pytest.mark.parametrize(("case", "graph", "key"), CASES)
def test_engines_agree_with_nuts(case, graph, key, engine):
    model = reference_model(case, graph, key)
    result = engine(model)
    fitted = dict(zip(reference_areas(case).index, result.risks.mean * model.expected, strict=True))
    assert_agrees(result, reference_answer(case, f"nuts_{graph}_{key}"), fitted)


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


@pytest.mark.parametrize(
    ("case", "graph", "key"), [("dc_homicide", "border", "leroux"), ("dc_assault", "border_commute15", "bym")]
)
def test_leave_one_out_agrees_with_real_refits(case, graph, key):
    model = reference_model(case, graph, key)
    scores = fit_fast(model).held_out.log_score
    chosen = [*np.argsort(scores)[:10], *np.random.default_rng(0).choice(len(scores), 20, replace=False)]
    levels = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    gaps = []
    for area in chosen:
        # With almost no exposure and no count, the area's posterior is its prediction from the rest.
        counts, expected = model.counts.copy(), model.expected.copy()
        counts[area], expected[area] = 0, 1e-9
        quantiles = fit_fast(replace(model, counts=counts, expected=expected)).risks.log_quantiles[area]
        rates = model.expected[area] * np.exp(np.interp(levels, SCORES, quantiles))
        gaps.append(np.log(stats.poisson(rates).pmf(model.counts[area]).mean()) - scores[area])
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
