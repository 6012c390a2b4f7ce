"""With few incidents or areas the coefficients' posterior is skewed, and the normal one has too short a tail.

Given the coefficients, the rest is close to normal again. So they are drawn from the normal posterior, and each draw
is weighted by how the true likelihoods differ from their sites there. For a plain regression that is nearly exact.
"""

from dataclasses import replace

import numpy as np
import scipy
from scipy.special import ndtri, softmax

from spatialcrime.engine.ep.propagation import Conditional, Propagation, without_sites
from spatialcrime.engine.likelihood import tilt
from spatialcrime.engine.models.model import Model

ENOUGH_INCIDENTS, ENOUGH_AREAS = 50, 20
POINTS = 1024
# The share of the coefficients' variance that a draw fixes. What is left smooths the mixture.
FIXED_SHARE = 0.97
# Settings are drawn by this power of their weight, so that the tails get some draws.
TEMPERING = 0.6


def is_thin(model: Model) -> bool:
    return model.y.sum() < ENOUGH_INCIDENTS or len(model.y) < ENOUGH_AREAS


def resample(
    propagation: Propagation, cells: list[Conditional], weights: np.ndarray
) -> tuple[list[Conditional], np.ndarray]:
    """A mixture over settings -> one over settings and coefficients."""
    width = len(propagation.model.fixed)
    shares, chances = scipy.stats.qmc.Sobol(1 + width, rng=0).random(POINTS), weights**TEMPERING
    chosen = np.searchsorted(np.cumsum(chances)[:-1], shares[:, 0] * chances.sum())
    # Wider than the normal posterior, but less so with many coefficients, where most draws would then be wasted.
    variance = 1 + 1 / np.sqrt(width)
    scores = np.sqrt(variance) * ndtri(shares[:, 1:])
    log_weights = np.log(weights / chances)[chosen] - (scores**2).sum(axis=1) * (1 - 1 / variance) / 2
    drawn = []
    for index in np.unique(chosen):
        given, log_ratios = _given_coefficients(propagation, cells[index], scores[chosen == index])
        log_weights[chosen == index] += log_ratios
        drawn += given
    return drawn, softmax(log_weights[np.argsort(chosen, kind="stable")])


def _given_coefficients(
    propagation: Propagation, cell: Conditional, scores: np.ndarray
) -> tuple[list[Conditional], np.ndarray]:
    """For each row of normal scores: the posterior there, and the log of the true density over the normal one."""
    model, loadings = propagation.model, np.sqrt(FIXED_SHARE) * propagation.coefficient_loadings(cell)

    def given(mean: np.ndarray, variance: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return mean + scores @ moves.T, np.maximum(variance - (moves**2).sum(axis=1), (1 - FIXED_SHARE) * variance)

    coefficients, coefficient_variance = given(
        cell.coefficient_mean, cell.coefficient_variance, propagation.combination.matrix @ loadings
    )
    centers, spread = given(cell.mean, cell.variance, propagation.design.matrix @ loadings)
    cavity_means, cavity_variance, site_masses = without_sites(centers, spread, cell.sites)
    shared = replace(cell, coefficient_variance=coefficient_variance, cavity_variance=cavity_variance)
    drawn = []
    for coefficient_mean, center, cavity_mean in zip(coefficients, centers, cavity_means, strict=True):
        log_predictive, mean, variance = tilt(
            model.y_limits, cavity_mean + model.offset, cavity_variance, cell.setting.size, center + model.offset
        )
        own = {"log_predictive": log_predictive, "mean": mean - model.offset, "variance": variance}
        drawn.append(replace(shared, coefficient_mean=coefficient_mean, cavity_mean=cavity_mean, **own))
    usual = cell.log_predictive - without_sites(cell.mean, cell.variance, cell.sites)[2]
    return drawn, (np.array([each.log_predictive for each in drawn]) - site_masses - usual).sum(axis=1)
