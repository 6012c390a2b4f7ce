"""The fast engine's parts against dense algebra and adaptive quadrature."""

import numpy as np
import pytest
from scipy import integrate, sparse, stats

from spatialcrime.engine.cholesky import Factor, Layout, inverse_diagonal
from spatialcrime.engine.cholesky import layout as layout_module
from spatialcrime.engine.criteria import predictive_median
from spatialcrime.engine.ep.marginals import RiskGrid
from spatialcrime.engine.likelihood import tilt


def count_distribution(mean, size):
    return stats.poisson(mean) if size == np.inf else stats.nbinom(size, size / (size + mean))


@pytest.mark.parametrize("seed", range(12))
def test_factor_matches_dense_algebra(seed):
    random = np.random.default_rng(seed)
    size, hubs = int(random.integers(5, 200)), seed % 4
    entries = random.normal(size=(size, size)) * (random.random((size, size)) < random.choice([0.004, 0.02, 0.3]))
    entries[size - hubs :] = random.normal(size=(hubs, size))
    dense = entries + entries.T
    dense += np.diag(np.abs(dense).sum(axis=1) + 0.1)
    matrix = sparse.csr_array(dense)
    layout = Layout(matrix[: size - hubs, : size - hubs], hubs)
    factor = Factor(layout, layout.flatten([matrix], [0]) @ np.ones(1))
    right, (rows, columns) = random.normal(size=size), matrix.nonzero()
    assert factor.log_det() == pytest.approx(np.linalg.slogdet(dense)[1])
    np.testing.assert_allclose(factor.solve(right), np.linalg.solve(dense, right), atol=1e-10)
    inverse = factor.selected_inverse()[layout.positions(rows, columns)]
    np.testing.assert_allclose(inverse, np.linalg.inv(dense)[rows, columns], atol=1e-10)


@pytest.mark.parametrize("size", [np.inf, 0.4, 30])
@pytest.mark.parametrize(("y", "mean", "sd"), [(0, -2, 1), (0, 1, 5), (1, -6, 2), (7, 0, 0.05), (900, 4, 0.7)])
def test_tilted_moments(y, mean, sd, size):
    nodes = np.linspace(mean - 8 * sd, min(mean + 8 * sd, 25), 200_001)
    density = stats.norm(mean, sd).pdf(nodes) * count_distribution(np.exp(nodes), size).pmf(y)
    mass = integrate.simpson(density, x=nodes)
    center = np.average(nodes, weights=density)
    found = tilt(*(np.array([float(value)]) for value in (y, mean, sd**2)), size, np.array([float(mean)]))
    expected = [np.log(mass), center, np.average((nodes - center) ** 2, weights=density)]
    np.testing.assert_allclose(np.ravel(found), expected, rtol=1e-3, atol=1e-4)


def test_grid_quantiles_of_a_gamma_posterior():
    shapes = np.array([2.0, 5, 400])
    grid = RiskGrid(np.log(shapes), shapes**-0.5)
    risks = grid.risks(grid.masses(np.zeros(3), np.full(3, 1e12), shapes * grid.nodes - np.exp(grid.nodes)))
    np.testing.assert_allclose(risks.mean, shapes, rtol=1e-3)
    np.testing.assert_allclose(risks.interval(), stats.gamma(shapes).ppf([[0.025], [0.975]]), rtol=0.01)
    np.testing.assert_allclose(risks.chance_above(4), stats.gamma(shapes).sf(4), atol=0.003)


@pytest.mark.parametrize("size", [np.inf, 1.5])
def test_predictive_median_splits_the_exact_distribution(size):
    random = np.random.default_rng(0)
    log_mean, sd = random.uniform(-3, 7, 60), random.uniform(0.01, 1.2, 60)
    rates = np.exp(log_mean + sd * stats.norm.ppf((np.arange(4000) + 0.5) / 4000)[:, None])
    median, exact = predictive_median(log_mean, sd**2, size), count_distribution(rates, size)
    assert exact.cdf(median).mean(axis=0).min() > 0.495
    assert exact.cdf(median - 1).mean(axis=0).max() < 0.505


def test_a_factor_of_many_wide_panels_pauses_between_them(monkeypatch):
    monkeypatch.setattr(layout_module, "STAGE_COST", 1e7)
    roots, pauses = np.random.default_rng(0).normal(size=(700, 700)), []
    dense = roots @ roots.T + np.eye(700)
    layout = Layout(sparse.csr_array(dense))
    factor = Factor(layout, layout.flatten([sparse.csr_array(dense)], [0]) @ np.ones(1), lambda: pauses.append(1))
    np.testing.assert_allclose(inverse_diagonal(factor), np.linalg.inv(dense).diagonal())
    assert factor.log_det() == pytest.approx(np.linalg.slogdet(dense)[1])
    assert len(pauses) == 6
    spread = factor.correlate(np.eye(700))
    np.testing.assert_allclose(spread.T @ spread, np.linalg.inv(dense), atol=1e-10)
