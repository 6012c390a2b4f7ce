"""Each model's terms against its textbook definition, and the priors."""

import numpy as np
import pytest
from scipy import integrate

from spatialcrime import Question
from spatialcrime.analyses.factors.local_models import really_varies
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.linear import fit_linear
from spatialcrime.engine.models.priors import parse_priors, spell_priors
from spatialcrime.engine.spillover import spillover_effects
from spatialcrime.errors import FitError, InputError
from tests.engine.test_engines import archipelago, simulated, with_learned_ties
from tests.helpers.town import grid_graph
from tests.helpers.truth import draw_counts, laplacian, model_of, true_log_risk


def precision(term, *shapes):
    return sum(weight * part.toarray() for weight, part in zip(term.weights(*shapes), term.parts, strict=True))


def row_standardized(graph):
    adjacency = graph.adjacency.toarray()
    return adjacency / adjacency.sum(axis=1, keepdims=True).clip(min=1)


def test_each_piece_of_a_besag_field_has_a_typical_variance_of_one():
    graph = archipelago()
    variances = np.linalg.pinv(precision(simulated("besag", graph, 0)[0].terms[0])).diagonal()
    for piece in np.unique(graph.components):
        assert np.log(variances[graph.components == piece]).mean() == pytest.approx(0, abs=1e-9)


def test_the_lag_term_is_the_lag_equation():
    graph, random = archipelago(), np.random.default_rng(0)
    model = simulated("lag", graph, 0, covariates=2)[0]
    field, beta = random.normal(size=graph.size), random.normal(size=3)
    eta, whole = model.fixed_design @ beta + field, np.concatenate([field, beta])
    noise = eta - 0.6 * row_standardized(graph) @ eta - model.fixed_design @ beta
    assert whole @ precision(model.terms[0], 0.6) @ whole == pytest.approx(noise @ noise)


@pytest.mark.parametrize("rho", [-0.7, 0.3, 0.97])
def test_spillover_effects_match_the_dense_inverse(rho):
    graph = archipelago()
    effects = spillover_effects(graph, ["intercept", "x"], np.array([-0.9, rho, 0.99]), np.full((3, 2), 2.0))
    impacts = 2 * np.linalg.inv(np.eye(graph.size) - rho * row_standardized(graph))
    assert effects["median"]["x", "total"] == pytest.approx(impacts.sum(axis=1).mean())
    exact = spillover_effects(graph, ["intercept", "x"], np.array([rho]), np.full((1, 2), 2.0))["median"]["x"]
    assert exact["direct"] == pytest.approx(impacts.diagonal().mean())
    assert exact["direct"] + exact["indirect"] == pytest.approx(exact["total"])


def test_a_learned_weight_runs_from_border_only_to_equal_ties():
    borders = archipelago()
    graph = with_learned_ties(borders)
    term = simulated("leroux", graph, 0)[0].terms[0]
    for weight, plain in ((0, borders), (1, graph)):
        expected = 0.8 * laplacian(plain.adjacency.toarray()) + 0.2 * np.eye(graph.size)
        np.testing.assert_allclose(precision(term, 0.8, weight), expected, atol=1e-12)


def test_sparse_patterns_leave_the_covariates_their_due():
    graph, random = grid_graph(5), np.random.default_rng(0)
    counts = np.where(np.arange(25) == 7, np.nan, random.poisson(9, 25))
    model = model_of("sparse", graph, counts, np.full(25, 9.0), random.normal(size=(25, 2)))
    assert 0 < model.terms[0].size < 13
    np.testing.assert_allclose(model.design(model.terms[0]).T @ model.fixed_design, 0, atol=1e-7)
    with pytest.raises(FitError, match="no smooth pattern"):
        simulated("sparse", Graph.from_pairs(12, np.argwhere(np.ones((12, 12)))), 0)


def test_svc_tells_an_effect_that_varies_from_one_that_does_not():
    graph, random = grid_graph(20), np.random.default_rng(0)
    x, expected = random.normal(size=(graph.size, 2)), np.full(graph.size, 25.0)
    log_risk, local = true_log_risk(
        "svc", graph.adjacency.toarray(), x, np.array([0.3, 0.2]), random, np.array([0, 0.35])
    )
    fit = fit_fast(
        model_of("svc", graph, draw_counts(expected * np.exp(log_risk), "negbin", random, 10), expected, x, "negbin")
    )
    assert [really_varies(fit.hyperparameters, name) for name in ("x1", "x2")] == [False, True]
    assert np.corrcoef(fit.local.mean["x2"], local[:, 1])[0, 1] > 0.7
    assert (np.abs(fit.local.mean[["x1", "x2"]] - local) < 1.96 * fit.local.sd[["x1", "x2"]]).mean(axis=None) > 0.88


@pytest.mark.parametrize(("bound", "chance"), [(0.3, 0.01), (2, 0.4)])
def test_a_penalized_complexity_prior_puts_its_chance_above_its_bound(bound, chance):
    prior = parse_priors([f"field=pc:{bound},{chance}"])["field"]
    above, whole = (
        integrate.quad(lambda v: np.exp(prior.log_density(v)), low, 12)[0] for low in (2 * np.log(bound), -60)
    )
    assert above / whole == pytest.approx(chance)


def test_changed_priors_reach_the_fit():
    def fitted(key, *priors):
        return fit_fast(simulated(key, grid_graph(8), 0, "negbin", priors=priors)[0])

    for key, prior, name, pinned in (
        ("leroux", "area=invgamma:1000,200", "tau2", 0.2),
        ("besag", "field=invgamma:1000,200", "tau2", 0.2),
        ("sparse", "pattern=invgamma:1000,200", "tau", 5),
        ("glm", "size=gamma:1000,20", "size", 50),
    ):
        assert fitted(key, prior).hyperparameters["median"][name] == pytest.approx(pinned, rel=0.1)
    assert fitted("glm", "slope=normal:0.0001").coefficients["sd"]["x1"] == pytest.approx(0.01, rel=0.05)


def test_priors_and_windows_survive_a_link():
    priors = spell_priors(parse_priors(["Field = PC(0.5, 0.01)", "area=pc:10,0.05"]))
    assert priors == ("field=pc:0.5,0.01",)
    question = Question("X", "Y", model="gwpr", priors=priors, kernel="fixed-gaussian", bandwidth=1250.5)
    assert Question.from_parameters(question.to_parameters()) == question


@pytest.mark.parametrize("text", ["", "field", "tau=pc:1,0.1", "field=pc:1,1", "field=pc:nan,0.1", "field=pc:1,0.1,2"])
def test_a_prior_that_cannot_be_used_is_refused(text):
    with pytest.raises(InputError):
        parse_priors([text])


@pytest.mark.parametrize("lag", [True, False])
def test_a_linear_model_whose_rho_runs_to_the_edge_is_refused(lag):
    """Each area's neighbors are half the city, and together they are its opposite."""
    high = np.arange(40) < 20
    linked = np.random.default_rng(0).random((40, 40)) < np.where(high[:, None] != high, 0.5, 0.2)
    graph = Graph.from_pairs(40, np.argwhere(linked))
    model = model_of("glm", graph, np.where(high, 30.0, 3.0), np.full(40, 16.5), np.empty((40, 0)))
    with pytest.raises(FitError, match="edge of its range"):
        fit_linear(model, graph, lag)
