"""The engines against published figures, statsmodels, each other and simulated truth. No shared files needed."""

from dataclasses import replace
from itertools import count, product

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.linalg import block_diag
from scipy.special import softmax
from scipy.stats import logistic, nbinom, zscore

from spatialcrime import Question, fit
from spatialcrime.engine import running
from spatialcrime.engine.diagnostics import agreement
from spatialcrime.engine.ep import fast
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models import fields
from spatialcrime.engine.models.priors import COMMUTING_STUDY_PRIORS
from spatialcrime.engine.pymc import nuts
from spatialcrime.errors import FitError
from tests.helpers.town import grid_graph
from tests.helpers.truth import draw_counts, leroux_field, model_of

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
    result = fit(Question("St. Louis region", model=key, priors=COMMUTING_STUDY_PRIORS))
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


def simulated(key, graph, seed, family="poisson", rate=6.0, rho=0.8, tau2=0.5, covariates=1, priors=()):
    """Counts with a Leroux field, and their true relative risks."""
    random = np.random.default_rng(seed)
    x, expected = random.normal(size=(graph.size, covariates)), rate * random.uniform(0.5, 1.5, graph.size)
    risk = np.exp(0.3 * x[:, 0] + leroux_field(graph.adjacency.toarray(), random, rho, tau2))
    return model_of(key, graph, draw_counts(expected * risk, family, random, 3), expected, x, family, priors), risk


def archipelago():
    """Two pieces of 36 areas, a pair, and three islands."""
    grid = grid_graph(6).pairs
    return Graph.from_pairs(77, grid, grid + 36, np.array([[72, 73]]))


def with_learned_ties(graph):
    ties = Graph.from_pairs(graph.size, np.random.default_rng(0).integers(graph.size - 1, size=(60, 2)))
    return graph.joined(ties.without(graph), learn_weight=True)


@pytest.mark.parametrize(
    ("key", "family", "rate"),
    [
        ("glm", "negbin", 6),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("glm", "poisson", 0.4),
                ("bym", "poisson", 1),
                ("leroux", "negbin", 6),
                ("leroux learned", "poisson", 6),
                ("bym", "negbin", 6),
                ("besag", "negbin", 6),
                ("error", "poisson", 6),
                ("lag", "negbin", 6),
                ("sparse", "negbin", 6),
                ("svc", "negbin", 6),
            ]
        ),
    ],
)
def test_engines_agree_with_islands_pieces_and_unobserved_areas(key, family, rate):
    graph = with_learned_ties(archipelago()) if "learned" in key else archipelago()
    # With two covariates, svc has too many variances for the lattice.
    model, _ = simulated(key.split()[0], graph, 1, family, rate, covariates=2 if key == "svc" else 1)
    model.counts[[3, 76]] = np.nan
    fast, exact = fit_fast(model), nuts.fit_pymc(model)
    gaps = agreement(fast, exact)
    assert gaps.slopes < 0.15
    assert gaps.fitted < 0.2
    assert gaps.dic < 8
    assert fast.coefficients["sd"]["x1"] == pytest.approx(exact.coefficients["sd"]["x1"], rel=0.1)
    assert np.abs(fast.leave_one_out.log_score - exact.leave_one_out.log_score).mean() < 0.05
    assert np.abs(fast.risks.chance_above(1.5) - exact.risks.chance_above(1.5)).max() < 0.05
    for name, (median, lower, upper) in exact.hyperparameters.iterrows():
        assert fast.hyperparameters["median"][name] == pytest.approx(median, abs=(upper - lower) / 4)
    if key == "svc":
        assert ((fast.local.mean - exact.local.mean).abs() / exact.local.sd).max(axis=None) < 0.2
        np.testing.assert_allclose(fast.local.sd, exact.local.sd, rtol=0.15)
    if key == "lag":
        widths = exact.effects["upper"] - exact.effects["lower"]
        assert ((fast.effects["median"] - exact.effects["median"]).abs() / widths).max() < 0.05


@pytest.mark.long
@pytest.mark.parametrize(
    ("key", "family", "counts"),
    [
        ("leroux", "poisson", [0, 1, 7, 0, 2]),
        ("lag", "poisson", [30, 12, 70, 8, 22]),
        ("bym", "poisson", [30, 2, 70, 0, 12, 5, 140, 22, 9]),
        ("besag", "negbin", [30, 2, 70, 0, 12, 5, 140, 22, 9]),
    ],
)
def test_engines_agree_on_the_tiniest_maps(key, family, counts, monkeypatch):
    # The limits lie in long tails, which take many draws. NUTS diverges on so small a BYM map under the usual prior.
    monkeypatch.setattr(nuts, "FIRST_DRAWS", 40_000)
    size, priors = len(counts), COMMUTING_STUDY_PRIORS if key == "bym" else ()
    x = zscore(np.random.default_rng(0).normal(size=(size, 1)))
    graph = grid_graph(3).among(np.arange(size))
    model = model_of(key, graph, np.array(counts, float), np.full(size, np.mean(counts)), x, family, priors)
    fast, exact = fit_fast(model), nuts.fit_pymc(model)
    assert agreement(fast, exact).is_close
    found, limits = np.log(fast.risks.interval()), np.log(exact.risks.interval())
    assert (np.abs(found - limits) / (np.ptp(limits, axis=0) / 4)).max() < 0.25
    assert np.abs(fast.risks.chance_above(1.5) - exact.risks.chance_above(1.5)).max() < 0.05


@pytest.mark.slow
def test_a_second_mode_that_nuts_misses_is_found():
    """Against Laplace's approximation on a full grid. The mode has a smooth, faint field and noisy counts."""
    graph = archipelago()
    model, _ = simulated("error", graph, 1, "negbin", priors=COMMUTING_STUDY_PRIORS)
    model.counts[[3, 76]] = np.nan
    y, design = model.y, np.hstack([np.eye(77)[model.observed], model.fixed_design])
    latent, grid = np.zeros(79), list(product(np.arange(-2, 9, 0.5), np.arange(-7, 1, 0.3), np.arange(-7.5, 0.6, 0.3)))
    log_densities = []
    for logit, log_variance, log_noise in grid:
        spread, size = np.eye(77) - np.tanh(logit / 2) * graph.averaging.toarray(), np.exp(-log_noise)
        prior = block_diag(spread.T @ spread / np.exp(log_variance), np.eye(2) / model.fixed[1].prior_variance)
        step = np.ones(1)
        while np.abs(step).max() > 1e-4:
            chance = size / (size + np.exp(design @ latent + model.offset))
            curvature = prior + (design.T * (y + size) * chance * (1 - chance)) @ design
            step = np.linalg.solve(curvature, design.T @ (y * chance - size * (1 - chance)) - prior @ latent)
            latent += step / max(np.abs(step).max(), 1)
        log_dets = np.linalg.slogdet(prior)[1] - np.linalg.slogdet(curvature)[1]
        priors = [v.log_prior(at) for v, at in zip(model.variances, (log_variance, log_noise), strict=True)]
        evidence = nbinom.logpmf(y, size, chance).sum() + (log_dets - latent @ prior @ latent) / 2
        log_densities.append(evidence + sum(priors) + logistic.logpdf(logit))
    weights, (logits, log_variances, _) = softmax(log_densities), np.transpose(grid)
    found = fit_fast(model).hyperparameters
    # Each grid point stands for the cell around it.
    steps, step = np.unique(logits, return_inverse=True)
    upper = np.tanh(np.interp(0.975, np.bincount(step, weights).cumsum(), steps + 0.25) / 2)
    lower = np.quantile(log_variances, 0.025, weights=weights, method="inverted_cdf")
    assert found["upper"]["rho"] == pytest.approx(upper, abs=0.02)
    assert np.log(found["lower"]["tau2"]) == pytest.approx(lower, abs=0.5)


def test_a_run_that_does_not_converge_gives_no_result(monkeypatch):
    monkeypatch.setattr(nuts, "FIRST_DRAWS", 40)
    monkeypatch.setattr(nuts, "LONGER_DRAWS", (40, 40))
    model, _ = simulated("glm", grid_graph(6), 0)
    with pytest.raises(FitError, match=r"did not converge.*too few effective draws"):
        nuts.fit_pymc(model)


@pytest.mark.parametrize(
    ("key", "module", "limit"),
    [
        ("leroux", running, "MOST_ENTRIES"),
        ("bym", running, "MOST_OPERATIONS"),
        ("lag", fields, "MOST_SECOND_NEIGHBORS"),
    ],
)
def test_a_graph_too_dense_to_fit_is_refused(monkeypatch, key, module, limit):
    monkeypatch.setattr(module, limit, 1000)
    graph = Graph.from_pairs(60, np.argwhere(np.ones((60, 60))))
    with pytest.raises(FitError, match="Raise the commuting cutoff"):
        fit_fast(simulated(key, graph, 0)[0])


def test_plain_regression_matches_maximum_likelihood():
    model, _ = simulated("glm", grid_graph(25), 2, "negbin", rate=30)
    likelihood = sm.NegativeBinomial(model.y, model.fixed_design, offset=model.offset).fit(disp=0)
    result = fit_fast(model)
    np.testing.assert_allclose(result.coefficients["mean"], likelihood.params[:2], atol=0.003)
    np.testing.assert_allclose(result.coefficients["sd"], likelihood.bse[:2], rtol=0.02)
    assert result.size == pytest.approx(1 / likelihood.params[2], rel=0.01)


@pytest.mark.parametrize("rate", [0.7, 20])
def test_intervals_are_calibrated(rate):
    """With the truth drawn from the prior, 95% intervals from exact inference cover 95%."""
    graph, random, slopes, risks = grid_graph(12), np.random.default_rng(0), [], []
    for seed in range(150):
        model, risk = simulated(
            "leroux",
            graph,
            seed,
            "poisson",
            rate,
            random.random(),
            1.5 / random.gamma(4),
            priors=["area=invgamma:4,1.5"],
        )
        result = fit_fast(model)
        lower, upper = result.risks.interval()
        risks.append(((lower < risk) & (risk < upper)).mean())
        slopes.append(result.coefficients["lower"]["x1"] < 0.3 < result.coefficients["upper"]["x1"])
    assert np.mean(slopes) == pytest.approx(0.95, abs=0.045)
    assert np.mean(risks) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("key", ["leroux", "bym", "besag", "error", "lag", "sparse", "svc"])
def test_the_order_of_areas_does_not_matter(key):
    graph = archipelago()
    model, _ = simulated(key, graph, 5)
    order = np.random.default_rng(0).permutation(graph.size)
    moved = Graph.from_pairs(graph.size, np.argsort(order)[graph.pairs])
    shuffled = model_of(key, moved, model.counts[order], model.expected[order], model.fixed_design[order, 1:])
    np.testing.assert_allclose(fit_fast(shuffled).risks.mean, fit_fast(model).risks.mean[order], rtol=1e-3)


@pytest.mark.parametrize("family", ["poisson", "negbin"])
def test_importance_sampling_agrees_with_the_lattice(family, monkeypatch):
    model, _ = simulated("svc", grid_graph(10), 3, family, rate=12, covariates=1 if family == "negbin" else 2)
    by_lattice = fit_fast(model)
    monkeypatch.setattr(fast, "MOST_LATTICE_VARIANCES", 2)
    sampled = fit_fast(model)
    gaps = agreement(sampled, by_lattice)
    assert 0 < gaps.slopes < 0.05
    assert gaps.fitted < 0.1
    assert sampled.criteria["elpd"] == pytest.approx(by_lattice.criteria["elpd"], abs=1)


def test_a_fit_reports_progress_and_stops_when_told_to():
    shares = []

    def stop_at_five(share, _):
        shares.append(share)
        if len(shares) == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_fast(simulated("svc", grid_graph(8), 0, "negbin", covariates=2)[0], stop_at_five)
    assert shares == sorted(set(shares))


def test_a_long_fit_says_how_long_is_left(monkeypatch):
    clock, said = count(0, 3), []
    monkeypatch.setattr(running, "monotonic", lambda: next(clock))
    report = running.reporter(lambda _, stage: said.append(stage), 100)
    for _ in range(76):
        report()
    assert said[0] == "Fitting"
    assert said[40] == "Fitting, about 3 minutes left"
    assert said[75] == "Fitting, about 80 seconds left"


def test_a_negative_binomial_fit_with_no_finite_mean_is_refused():
    """Its likelihood falls too slowly at high rates: NUTS, too, gives means that grow with the length of the run."""
    x, counts = np.random.default_rng(0).normal(size=(36, 4)), np.zeros(36)
    x[0], counts[[5, 17, 30]] = 4, [12, 1, 2]
    with pytest.raises(FitError, match="no upper bound"):
        fit_fast(model_of("glm", grid_graph(6), counts, np.full(36, counts.mean()), x, "negbin"))


def test_a_huge_count_does_not_sway_its_own_prediction():
    model, _ = simulated("leroux", grid_graph(8), 0, rate=50)
    beliefs = []
    for scale in (1e3, 1e7):
        counts, expected = (np.append(values[0] * scale, values[1:]) for values in (model.counts, model.expected))
        leave_one_out = fit_fast(replace(model, counts=counts, expected=expected)).leave_one_out
        beliefs.append([leave_one_out.log_risk_mean[0], leave_one_out.log_risk_variance[0]])
    np.testing.assert_allclose(*beliefs, atol=0.005)
