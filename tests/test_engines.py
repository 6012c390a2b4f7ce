"""The engines against published figures, statsmodels, each other and simulated truth. No shared files needed."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import sparse

from spatialcrime import Question, fit
from spatialcrime.analyses.comparison import agreement
from spatialcrime.errors import FitError
from spatialcrime.inference import nuts, propagation
from spatialcrime.inference.fast import fit_fast
from spatialcrime.models.catalog import MODELS
from spatialcrime.models.model import Covariate, Model
from spatialcrime.models.priors import Shape, Variance, inverse_gamma
from spatialcrime.models.terms import VAGUE_VARIANCE, Term, leroux_car
from spatialcrime.neighbors.graph import Graph
from tests.town import grid_graph

# From NUTS on libpysal's St. Louis homicides: slope means and sds, hyperparameter quantiles, DIC and WAIC.
ST_LOUIS = {
    "leroux": (
        [(0.3394, 0.0715), (0.1578, 0.0848)],
        {"tau2": (0.2894, 0.6369, 1.2734), "rho": (0.0629, 0.4672, 0.9414)},
        (386.8, 377.9),
    ),
    "bym": (
        [(0.3383, 0.0702), (0.1681, 0.0918)],
        {"tau2": (0.0048, 0.6217, 1.4377), "sigma2": (0.0033, 0.0524, 0.3625)},
        (388.2, 380.1),
    ),
}


@pytest.mark.parametrize("key", ST_LOUIS)
def test_st_louis_homicides(key):
    slopes, quantiles, (dic, waic) = ST_LOUIS[key]
    result = fit(Question("St. Louis region", model=key))
    assert (result.total, result.graph.size) == (2650, 78)
    for (mean, sd), name in zip(slopes, ("deprivation", "police_spending"), strict=True):
        assert result.coefficients["mean"][name] == pytest.approx(mean, abs=0.15 * sd)
        assert result.coefficients["sd"][name] == pytest.approx(sd, rel=0.1)
    # BYM's outer quantiles lie in different modes, so missing either one fails here.
    for name, expected in quantiles.items():
        found = result.hyperparameters.loc[name, ["lower", "median", "upper"]]
        np.testing.assert_allclose(found, expected, atol=(expected[2] - expected[0]) / 20)
    assert result.criteria["dic"] == pytest.approx(dic, abs=8)
    assert result.criteria["waic"] == pytest.approx(waic, abs=10)


def simulated(terms, graph, seed, family="poisson", rate=6.0, rho=0.8, tau2=0.5):
    """Counts with a Leroux field, and their true relative risks."""
    random = np.random.default_rng(seed)
    precision = (rho * graph.laplacian.toarray() + (1 - rho) * np.eye(graph.size)) / tau2
    x, expected = random.normal(size=graph.size), rate * random.uniform(0.5, 1.5, graph.size)
    risk = np.exp(0.3 * x + np.linalg.solve(np.linalg.cholesky(precision).T, random.normal(size=graph.size)))
    noise = random.gamma(3, 1 / 3, graph.size) if family == "negbin" else 1
    counts = random.poisson(expected * risk * noise).astype(float)
    return Model(counts, expected, (Covariate("x", x),), terms, family), risk


def archipelago():
    """Two pieces of 36 areas, a pair, and three islands."""
    grid = grid_graph(6).pairs
    return Graph.from_pairs(77, grid, grid + 36, np.array([[72, 73]]))


def spatial_error_and_districts(graph):
    """A model that neither engine has heard of: three parts, a signed shape, and a term with its own design."""
    weights = sparse.diags_array(1 / graph.degrees.clip(min=1)) @ graph.adjacency
    error = Term(
        Variance("tau2", VAGUE_VARIANCE),
        (sparse.eye_array(graph.size, format="csr"), (weights + weights.T).tocsr(), (weights.T @ weights).tocsr()),
        (Shape("lambda", -1, 1),),
        lambda strength: (1.0, -strength, strength**2),
    )
    membership = sparse.csr_array(np.eye(7)[np.arange(graph.size) // 11])
    return error, Term(Variance("districts", VAGUE_VARIANCE), (sparse.eye_array(7, format="csr"),), design=membership)


@pytest.mark.parametrize(
    ("terms", "family", "rate"),
    [
        (MODELS["glm"].terms, "poisson", 0.4),
        (MODELS["glm"].terms, "negbin", 6),
        (MODELS["leroux"].terms, "negbin", 6),
        (MODELS["bym"].terms, "poisson", 1),
        (MODELS["bym"].terms, "negbin", 6),
        (spatial_error_and_districts, "poisson", 6),
    ],
)
def test_engines_agree_with_islands_pieces_and_unobserved_areas(terms, family, rate):
    graph = archipelago()
    model, _ = simulated(terms(graph), graph, 1, family, rate)
    model.counts[[3, 76]] = np.nan
    fast, exact = fit_fast(model), nuts.fit_pymc(model)
    gaps = agreement(fast, exact)
    assert gaps.slopes < 0.15
    assert gaps.fitted < 0.2
    assert gaps.dic < 8
    assert fast.coefficients["sd"]["x"] == pytest.approx(exact.coefficients["sd"]["x"], rel=0.1)
    assert np.abs(fast.held_out.log_score - exact.held_out.log_score).mean() < 0.05
    assert np.abs(fast.risks.chance_above(1.5) - exact.risks.chance_above(1.5)).max() < 0.05
    for name, (median, lower, upper) in exact.hyperparameters.iterrows():
        assert fast.hyperparameters["median"][name] == pytest.approx(median, abs=(upper - lower) / 4)


def test_a_run_that_does_not_converge_gives_no_result(monkeypatch):
    monkeypatch.setattr(nuts, "ATTEMPTS", ((40, 0.8),))
    model, _ = simulated((), grid_graph(6), 0)
    with pytest.raises(FitError, match=r"did not converge.*too few effective draws"):
        nuts.fit_pymc(model)


def test_a_graph_too_dense_to_fit_is_refused(monkeypatch):
    monkeypatch.setattr(propagation, "MOST_INTERLOCKED", 50)
    graph = Graph.from_pairs(60, np.argwhere(np.ones((60, 60))))
    with pytest.raises(FitError, match="Raise the commuting cutoff"):
        fit_fast(simulated(MODELS["leroux"].terms(graph), graph, 0)[0])


def test_plain_regression_matches_maximum_likelihood():
    model, _ = simulated((), grid_graph(25), 2, "negbin", rate=30)
    likelihood = sm.NegativeBinomial(model.y, model.fixed_design, offset=model.offset).fit(disp=0)
    result = fit_fast(model)
    np.testing.assert_allclose(result.coefficients["mean"], likelihood.params[:2], atol=0.003)
    np.testing.assert_allclose(result.coefficients["sd"], likelihood.bse[:2], rtol=0.02)
    assert result.size == pytest.approx(1 / likelihood.params[2], rel=0.01)


@pytest.mark.parametrize("rate", [0.7, 20])
def test_intervals_are_calibrated(rate):
    """With the truth drawn from the prior, 95% intervals from exact inference cover 95%."""
    graph, random, slopes, risks = grid_graph(12), np.random.default_rng(0), [], []
    term = replace(leroux_car(graph, "tau2"), variance=Variance("tau2", inverse_gamma(4, 1.5)))
    for seed in range(150):
        model, risk = simulated((term,), graph, seed, rate=rate, rho=random.random(), tau2=1.5 / random.gamma(4))
        result = fit_fast(model)
        lower, upper = result.risks.interval()
        risks.append(((lower < risk) & (risk < upper)).mean())
        slopes.append(result.coefficients["lower"]["x"] < 0.3 < result.coefficients["upper"]["x"])
    assert np.mean(slopes) == pytest.approx(0.95, abs=0.045)
    assert np.mean(risks) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("key", ["leroux", "bym"])
def test_the_order_of_areas_does_not_matter(key):
    graph = archipelago()
    model, _ = simulated(MODELS[key].terms(graph), graph, 5)
    order = np.random.default_rng(0).permutation(graph.size)
    terms = MODELS[key].terms(Graph.from_pairs(graph.size, np.argsort(order)[graph.pairs]))
    shuffled = Model(
        model.counts[order], model.expected[order], (Covariate("x", model.covariates[0].values[order]),), terms
    )
    np.testing.assert_allclose(fit_fast(shuffled).risks.mean, fit_fast(model).risks.mean[order], rtol=1e-3)
