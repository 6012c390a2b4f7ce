"""DIC, WAIC and leave-one-out measures, from pieces that either engine can supply."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammaincinv, logsumexp, polygamma

from spatialcrime.engine.fit import LeaveOneOut
from spatialcrime.engine.likelihood import log_likelihood
from spatialcrime.engine.models.model import Model


@dataclass(frozen=True)
class Pointwise:
    """Posterior summaries for each observed row."""

    mean_log_risk: np.ndarray
    mean_likelihood: np.ndarray
    mean_log_likelihood: np.ndarray
    variance_log_likelihood: np.ndarray


def hold_out(weights: np.ndarray, log_predictive: np.ndarray, means: np.ndarray, variances: np.ndarray) -> LeaveOneOut:
    """Mix cavities (a row per posterior point), undoing each count's own influence on the weights."""
    log_weights = np.log(weights)[:, None] - log_predictive
    log_score = -logsumexp(log_weights, axis=0)
    shares = np.exp(log_weights + log_score)
    mean = (shares * means).sum(axis=0)
    return LeaveOneOut(log_score, mean, (shares * (variances + (means - mean) ** 2)).sum(axis=0))


def criteria(
    model: Model, pointwise: Pointwise, leave_one_out: LeaveOneOut, size: float
) -> tuple[dict[str, float], np.ndarray]:
    """The criteria, and each row's part of the DIC."""
    deviances = -2 * log_likelihood(model.y_limits, model.offset + pointwise.mean_log_risk, size)
    penalties = -2 * pointwise.mean_log_likelihood - deviances
    p_waic = pointwise.variance_log_likelihood.sum()
    values = {
        "dic": (deviances + 2 * penalties).sum(),
        "p_d": penalties.sum(),
        "waic": -2 * (np.log(np.maximum(pointwise.mean_likelihood, np.finfo(float).tiny)).sum() - p_waic),
    } | leave_one_out_criteria(model.y, model.offset, leave_one_out, size)
    return {name: float(value) for name, value in values.items()}, deviances + 2 * penalties


def leave_one_out_criteria(
    y: np.ndarray, offset: np.ndarray, leave_one_out: LeaveOneOut, size: float
) -> dict[str, float]:
    medians = predictive_median(offset + leave_one_out.log_risk_mean, leave_one_out.log_risk_variance, size)
    return {"elpd": float(leave_one_out.log_score.sum()), "loo_mae": float(np.abs(y - medians).mean())}


def predictive_median(log_mean: np.ndarray, variance: np.ndarray, size: float) -> np.ndarray:
    """Median of a count whose log mean is normal.

    The count is at most k when log Gamma(k + 1) exceeds the log of its Poisson rate, so the median is the
    first k at which that difference has a median above zero. The difference's median is its mean plus each
    gamma's own gap from mean to median, in proportion to that gamma's share of the variance.
    """
    noise_mean, noise_variance, noise_gap = (0.0, 0.0, 0.0) if size == np.inf else _log_gamma(size)
    log_rate = log_mean + (0.0 if size == np.inf else noise_mean - np.log(size))
    rough = np.exp(np.minimum(log_rate + noise_gap * noise_variance / (noise_variance + variance + 1e-12), 30))
    candidates = np.maximum(np.floor(rough) + np.arange(-2, 2)[:, None], 0)
    distinct, lookup = np.unique(candidates, return_inverse=True)
    mean, spread, gap = (moment[lookup] for moment in _log_gamma(distinct + 1))
    skew = (gap * spread - noise_gap * noise_variance) / (spread + noise_variance + variance)
    return np.where(mean - log_rate + skew >= 0, candidates, candidates[-1]).min(axis=0)


def _log_gamma(shape: np.ndarray | float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean, variance, and median minus mean of the log of a gamma variable."""
    mean = digamma(shape)
    return mean, polygamma(1, shape), np.log(gammaincinv(shape, 0.5)) - mean
