"""Few incidents, against integrals worked out by brute force."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm, poisson

from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.fit import INTERVAL
from spatialcrime.engine.models import fields
from spatialcrime.engine.models.model import Model
from spatialcrime.engine.models.priors import Variance, inverse_gamma
from tests.helpers.town import grid_graph
from tests.helpers.truth import model_of


def limits(values, weights):
    return np.quantile(values.ravel(), INTERVAL, weights=weights.ravel(), method="inverted_cdf")


@pytest.mark.parametrize("seed", range(3))
def test_ten_incidents_have_the_exact_posteriors_limits(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=36)
    counts, expected = random.multinomial(10, softmax(0.5 * x)).astype(float), np.full(36, 10 / 36)
    fit = fit_fast(model_of("glm", grid_graph(6), counts, expected, x[:, None]))

    intercepts, slopes = np.meshgrid(np.linspace(-4, 2, 300), np.linspace(-2, 3, 301))
    log_risks = intercepts + slopes * x[:, None, None]
    weights = softmax(poisson.logpmf(counts[:, None, None], np.exp(log_risks) * 10 / 36).sum(axis=0))
    exact = np.array([limits(area, weights) for area in log_risks]).T
    assert (np.abs(np.log(fit.risks.interval()) - exact) / (np.ptp(exact, axis=0) / 4)).max() < 0.15
    slope = fit.coefficients.loc["x1"]
    np.testing.assert_allclose(slope[["lower", "upper"]], limits(slopes, weights), atol=0.1 * slope["sd"])


def test_a_variance_that_may_be_near_zero_keeps_that_weight():
    tally = (430, 58, 9, 2, 0, 1)  # Areas with 0, 1, 2 ... incidents.
    counts = np.arange(len(tally)).repeat(tally).astype(float)
    term = fields.independent(len(counts), Variance("sigma2", inverse_gamma(1, 0.01)))
    fit = fit_fast(Model(counts, np.full(len(counts), counts.mean()), (), (term,)))

    log_variances, intercepts, scores = np.linspace(-8, 2.5, 400), np.linspace(-3, 1, 200), np.linspace(-7, 7, 99)
    rates = counts.mean() * np.exp(intercepts[:, None] + np.exp(log_variances / 2)[:, None, None] * scores)
    chances = softmax(norm.logpdf(scores))
    evidence = sum(areas * np.log(poisson.pmf(count, rates) @ chances) for count, areas in enumerate(tally))
    weights = softmax(logsumexp(evidence, axis=1) - log_variances - 0.01 * np.exp(-log_variances))
    found = np.log(fit.hyperparameters.loc["sigma2", ["lower", "upper"]])
    np.testing.assert_allclose(found, limits(log_variances, weights), atol=0.3)
