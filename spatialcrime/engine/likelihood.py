"""The count likelihood, and its product with a normal belief about the log mean.

`size` is the negative binomial's; infinity means Poisson. `counts` is a row of exact counts, or a row of lower and a
row of upper limits of interval-censored ones.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable
from scipy.special import gammaln

from spatialcrime.engine.compiling import compiled

NEGLIGIBLE_DENSITY = 1e-7
# Wider nodes would step over the cliff that a zero count puts in the likelihood.
WIDEST_NODE_SPACING = 0.6
MOST_NODES = 5000
# Its powers must stay finite. No count has any chance at such a mean.
LARGEST_MEAN = 1e20


@register_jitable
def _kernel(y: Any, log_mean: Any, mean: Any, size: float) -> Any:
    if size == np.inf:
        return y * log_mean - mean
    return y * log_mean - (y + size) * np.log1p(mean / size)


@register_jitable
def interval_factor(lower: Any, width: Any, widest: int, mean: Any, size: Any) -> Any:
    """The chance of a count from `lower` to `lower + width`, over that of `lower`. PyMC passes tensors."""
    odds, factor = mean / (1 + mean / size), 1.0
    for step in range(widest, 0, -1):
        factor = 1 + factor * odds * (1 + (lower + step - 1) / size) * ((step <= width) / (lower + step))
    return factor


def _constant(y: np.ndarray, size: float) -> np.ndarray:
    # A panel has many rows and few distinct counts.
    if len(y) > 2 * y.max(initial=0) + 2 and (y == (whole := y.astype(np.intp))).all():
        return _constant(np.arange(y.max() + 1), size)[whole]
    if size == np.inf:
        return -gammaln(y + 1)
    return gammaln(y + size) - gammaln(size) - gammaln(y + 1) - y * np.log(size)


def _lower_and_width(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lower, upper = counts if counts.ndim == 2 else (counts, counts)
    return lower, upper - lower


def log_likelihood(counts: np.ndarray, log_mean: np.ndarray, size: float) -> np.ndarray:
    (y, width), mean = _lower_and_width(counts), np.exp(log_mean)
    log_p = _kernel(y, log_mean, mean, size) + _constant(y, size)
    if width.any():
        log_p += np.log(interval_factor(y, width, int(width.max()), mean.clip(max=LARGEST_MEAN), size))
    return log_p


def rough_sites(y: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """A normal stand-in for each Poisson likelihood, as rows of precision and precision times log risk."""
    rate = y + np.minimum(np.exp(offset), 1) / 2
    return np.array([rate, rate * (np.log(rate) - offset) + y - rate])


def tilt(
    counts: np.ndarray, mean: np.ndarray, variance: np.ndarray, size: float, guess: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Log probability of each count under a normal log mean, and that log mean's updated mean and variance."""
    y, width = _lower_and_width(counts)
    results = np.empty((3, len(y)))
    _integrate(y, width, mean, variance, float(size), guess, results)
    return results[0] + _constant(y, size), results[1], results[2]


@compiled(error_model="numpy")
def _integrate(
    y: np.ndarray,
    width: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    size: float,
    guess: np.ndarray,
    results: np.ndarray,
) -> None:
    """The trapezoid rule outward from the mode: unlike Gauss-Hermite, it follows a skewed tail to its end."""
    for i in range(len(y)):
        precision, mode, steps = 1 / variance[i], guess[i], int(width[i])
        rate = curvature = 0.0
        for _ in range(200):
            rate = math.exp(mode)
            damping = 1 / (1 + rate / size)
            # The count in the interval that is nearest to the rate leads close enough to the mode.
            count = min(max(rate, y[i]), y[i] + steps)
            curvature = rate * (1 + count / size) * damping**2 + precision
            step = ((count - rate) * damping - (mode - mean[i]) * precision) / curvature
            if step * step * curvature < 0.05 and abs(step) < 0.5:
                break
            mode += min(1.0, max(-1.0, step))

        spacing = min(1 / math.sqrt(curvature), WIDEST_NODE_SPACING)
        peak = _kernel(y[i], mode, rate, size) - 0.5 * precision * (mode - mean[i]) ** 2
        mass, first, second = interval_factor(y[i], steps, steps, rate, size), 0.0, 0.0
        least = NEGLIGIBLE_DENSITY * mass
        for stride in (spacing, -spacing):
            growth, node_rate, away = math.exp(stride), rate, 0.0
            for _ in range(MOST_NODES):
                away += stride
                node_rate *= growth
                node = mode + away
                density = math.exp(
                    _kernel(y[i], node, node_rate, size) - 0.5 * precision * (node - mean[i]) ** 2 - peak
                )
                if steps:
                    density *= interval_factor(y[i], steps, steps, min(node_rate, LARGEST_MEAN), size)
                mass += density
                first += density * away
                second += density * away * away
                if not density > least:
                    break
        results[0, i] = peak + math.log(mass * spacing * math.sqrt(precision / (2 * math.pi)))
        results[1, i] = mode + first / mass
        results[2, i] = second / mass - (first / mass) ** 2
