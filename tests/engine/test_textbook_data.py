"""Reference checks that run anywhere, on the classic data that libpysal installs."""

from pathlib import Path

import geopandas as gpd
import libpysal
import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from scipy.stats import nbinom, zscore

from spatialcrime.engine.diagnostics import morans_i
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.linear import fit_linear
from spatialcrime.importing.geography.boundaries import find_borders
from tests.helpers.truth import model_of

EXAMPLES = Path(libpysal.__file__).parent / "examples"


def areas_and_graph(name):
    areas = gpd.read_file(EXAMPLES / name / f"{name}.shp")
    return areas, Graph.from_pairs(len(areas), find_borders(areas).to_numpy())


def sudden_infant_deaths(family):
    """North Carolina's counties in 1974-78, against births, with the share of them that were not white."""
    areas, graph = areas_and_graph("sids2")
    deaths, births = areas["SID74"].to_numpy(float), areas["BIR74"].to_numpy(float)
    x = zscore(areas["NWBIR74"] / births).reshape(-1, 1)
    return model_of("glm", graph, deaths, births * deaths.sum() / births.sum(), x, family)


def test_borders_are_those_of_the_weights_file_that_comes_with_columbus():
    areas, graph = areas_and_graph("columbus")
    lines = (EXAMPLES / "columbus" / "columbus.gal").read_text().splitlines()[1:]
    listed = {
        (int(head.split()[0]), int(other))
        for head, rest in zip(lines[::2], lines[1::2], strict=True)
        for other in rest.split()
    }
    assert {tuple(pair) for pair in areas["POLYID"].to_numpy()[graph.pairs].tolist()} == {
        (a, b) for a, b in listed if a < b
    }


def test_morans_i_of_columbus_crime_is_the_textbook_formula():
    areas, graph = areas_and_graph("columbus")
    weights, centered = graph.adjacency.toarray(), areas["CRIME"].to_numpy() - areas["CRIME"].mean()
    expected = len(centered) / weights.sum() * (centered @ weights @ centered) / (centered @ centered)
    assert morans_i(areas["CRIME"].to_numpy(), graph) == pytest.approx(expected)
    assert 0.4 < expected < 0.6


def test_poisson_regression_of_sudden_infant_deaths_agrees_with_statsmodels():
    model = sudden_infant_deaths("poisson")
    theirs, ours = sm.Poisson(model.y, model.fixed_design, offset=model.offset).fit(disp=False), fit_fast(model)
    np.testing.assert_allclose(ours.coefficients["mean"], theirs.params, atol=0.1 * theirs.bse.min())
    np.testing.assert_allclose(ours.coefficients["sd"], theirs.bse, rtol=0.01)


def test_negative_binomial_regression_of_sudden_infant_deaths_agrees_with_a_grid_over_its_posterior():
    model = sudden_infant_deaths("negbin")
    axes = np.linspace(-0.35, 0.3, 27), np.linspace(0.1, 0.7, 27), np.linspace(1, 7.5, 53)
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
    size, mean = np.exp(grid[:, 2:]), np.exp(grid[:, :2] @ model.fixed_design.T + model.offset)
    log_prior = (np.log(size) - size / 100)[:, 0]
    weights = softmax(nbinom.logpmf(model.y, size, size / (size + mean)).sum(axis=1) + log_prior)
    exact, ours = weights @ grid[:, :2], fit_fast(model)
    np.testing.assert_allclose(ours.coefficients["mean"], exact, atol=0.001)
    np.testing.assert_allclose(ours.coefficients["sd"], np.sqrt(weights @ (grid[:, :2] - exact) ** 2), rtol=0.01)


@pytest.mark.parametrize("lag", [True, False])
def test_linear_models_of_columbus_agree_with_a_dense_profile_likelihood(lag):
    areas, graph = areas_and_graph("columbus")
    y, x = areas["CRIME"].to_numpy() / 20, zscore(areas[["INC", "HOVAL"]].to_numpy())
    model = model_of("glm", graph, np.exp(y) - 0.5, np.ones(len(y)), x)
    weights = graph.adjacency.toarray() / graph.degrees[:, None]

    def profile(rho):
        spread = np.eye(len(y)) - rho * weights
        found = sm.OLS(spread @ y, model.fixed_design if lag else spread @ model.fixed_design).fit()
        return found.llf + np.linalg.slogdet(spread)[1], found.params

    rho = minimize_scalar(lambda rho: -profile(rho)[0], bounds=(-0.9, 0.99)).x
    (log_likelihood, coefficients), ours = profile(rho), fit_linear(model, graph, lag)
    assert ours.hyperparameters["median"]["rho"] == pytest.approx(rho, abs=0.001)
    assert ours.criteria["log_likelihood"] == pytest.approx(log_likelihood, abs=0.001)
    np.testing.assert_allclose(ours.coefficients["mean"], coefficients, atol=0.001)
