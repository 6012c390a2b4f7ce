"""Negative binomial regression on a table of areas by hours, with an effect for each row and each column.

The effects are projected out at each Newton step and never become dummy variables, so a step takes milliseconds.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.special import gammaln, stdtr, stdtrit

from spatialcrime.engine.fit import INTERVAL
from spatialcrime.engine.running import UNSETTLED, numerical_guard
from spatialcrime.errors import FitError

MOST_STEPS, SETTLED_GAIN = 100, 1e-8
PERMUTATIONS, FALSE_ALARM_CHANCE = 999, 0.05
FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class FixedEffects:
    names: list[str]
    slopes: pd.Series
    """Of the covariates that the effects and the earlier covariates do not already explain."""
    dispersion: float
    """The variance is mean + dispersion × mean²."""
    log_likelihood: float
    parameters: int
    _centered: np.ndarray
    _weights: np.ndarray
    _scores: np.ndarray

    @property
    def aic(self) -> float:
        return 2 * (self.parameters - self.log_likelihood)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """mean, plain_sd, and by area: sd, lower, upper, p, permutation_p and clear. NaN cannot be estimated."""
        x, mean, areas = self._centered, self.slopes.to_numpy(), len(self._weights)
        with numerical_guard():
            own = (x * self._weights).transpose(1, 0, 2) @ x.transpose(1, 2, 0)
            covariance = np.linalg.inv(own.sum(axis=0))
            # The jackknife over areas, one Newton step each. The usual sandwich trusts a few busy areas too much.
            others = np.linalg.pinv(own.sum(axis=0) - own, hermitian=True)
            shifts = np.einsum("akl,la->ak", others, (x * self._scores).sum(axis=2))
            plain = np.sqrt(np.diag(covariance))
            sd = np.maximum(np.sqrt((shifts**2).sum(axis=0) * (areas - 1) / areas), plain)
            alone = np.tensordot(covariance / plain[:, None] ** 2, x, 1)
            permuted = [self._permutation_p(*pair) for pair in zip(alone, mean, strict=True)]
        lower, upper = mean + stdtrit(areas - 1, INTERVAL)[:, None] * sd
        p = 2 * stdtr(areas - 1, -np.abs(mean / sd))
        columns = {"mean": mean, "plain_sd": plain, "sd": sd, "lower": lower, "upper": upper, "p": p}
        table = pd.DataFrame(columns | {"permutation_p": permuted}, self.slopes.index).reindex(self.names)
        return table.assign(clear=(table[["p", "permutation_p"]] < FALSE_ALARM_CHANCE).all(axis=1))

    def _permutation_p(self, covariate: np.ndarray, slope: float) -> float:
        """How often another area's profile fits what the rest of the model leaves as well as the area's own does."""
        fits = (self._scores + self._weights * covariate * slope).astype("float32") @ covariate.T.astype("float32")
        parts = fits.take(_shuffles(len(fits)))
        strength = np.abs(parts.sum(axis=1)) / np.linalg.norm(parts, axis=1)
        return float(np.mean(~(strength < strength[0])))


@lru_cache(maxsize=2)
def _shuffles(size: int) -> np.ndarray:
    """Places in a flattened square table, one from each row and column: the diagonal, then random ones."""
    rows = np.arange(size)
    return rows * size + np.vstack([rows, np.random.default_rng(0).permuted(np.tile(rows, (PERMUTATIONS, 1)), axis=1)])


def fit_fixed_effects(counts: np.ndarray, covariates: dict[str, np.ndarray]) -> FixedEffects:
    """A row or column without any count has an effect of minus infinity, and adds nothing but that parameter."""
    used = np.ix_(counts.any(axis=1), counts.any(axis=0))
    y = counts[used].astype(float)
    if min(y.shape) < FEWEST_ROWS:
        raise FitError(f"The incidents fall in under {FEWEST_ROWS} areas or hours, which is too few. Add crime types.")
    log_mean = np.log(np.outer(y.sum(axis=1), y.sum(axis=0)) / y.sum())
    with numerical_guard():
        x = np.array([values[used] for values in covariates.values()], float).reshape(-1, *y.shape)
        distinct = _distinct(x, np.exp(log_mean))
        x, likelihood = x[distinct], _Likelihood(y)
        slopes, dispersion, height = np.zeros(len(x)), 0.1, -np.inf
        for _ in range(MOST_STEPS):
            mean = np.exp(log_mean)
            dispersion = likelihood.better_dispersion(mean, dispersion)
            scores = (y - mean) / (1 + dispersion * mean)
            weights = (mean * (1 + dispersion * y) / (1 + dispersion * mean) ** 2).clip(min=1e-100)
            centered = _without_effects(np.concatenate([x, [scores / weights]]), weights)
            flat = (centered * np.sqrt(weights)).reshape(len(centered), -1)
            products = flat @ flat.T
            change = np.linalg.solve(products[:-1, :-1], products[:-1, -1])
            step = scores / weights - centered[-1] + np.tensordot(change, centered[:-1], 1)
            start, length = likelihood(log_mean, dispersion), 1.0
            while not (reached := likelihood(log_mean + length * step, dispersion)) >= start and length > 1e-9:
                length /= 2
            if abs(reached - height) < SETTLED_GAIN * (1 + abs(reached) / 1e4):
                break
            log_mean, slopes, height = log_mean + length * step, slopes + length * change, reached
        else:
            raise FitError(UNSETTLED)
    names = list(covariates)
    found = pd.Series(slopes + length * change, [names[column] for column in distinct])
    return FixedEffects(names, found, dispersion, reached, sum(counts.shape) + len(x), centered[:-1], weights, scores)


class _Likelihood:
    def __init__(self, y: np.ndarray) -> None:
        self.y, self.constant = y, gammaln(y + 1).sum()
        # The gamma functions of whole numbers are products, which stay exact as the dispersion nears zero.
        self.exceeding = y.size - np.cumsum(np.bincount(y.astype(int).ravel()))
        self.levels = np.arange(len(self.exceeding))

    def __call__(self, log_mean: np.ndarray, dispersion: float) -> float:
        cells = self.y * log_mean - (self.y + 1 / dispersion) * np.log1p(dispersion * np.exp(log_mean))
        return float(cells.sum() + self.exceeding @ np.log1p(self.levels * dispersion) - self.constant)

    def better_dispersion(self, mean: np.ndarray, dispersion: float) -> float:
        """One Newton step. `slope` and `curve` are the derivatives by its logarithm."""
        level, share = (dispersion * v / (1 + dispersion * v) for v in (self.levels, mean))
        logs, pulled = np.log1p(dispersion * mean).sum() / dispersion, (self.y + 1 / dispersion) * share
        slope = self.exceeding @ level + logs - pulled.sum()
        curve = (
            self.exceeding @ (level * (1 - level)) + 2 * share.sum() / dispersion - logs - (pulled * (1 - share)).sum()
        )
        factor = 1 + slope / (slope - curve) if slope > curve else np.exp(np.sign(slope))
        return float(max(dispersion * np.clip(factor, 0.03, 1e4), 1e-9))


def _without_effects(tables: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The residuals of each table from its weighted fit by row and column effects. The first column's effect is 0."""
    row_shares = weights / weights.sum(axis=1, keepdims=True)
    tables = tables - np.einsum("kah,ah->ka", tables, row_shares)[:, :, None]
    normal = np.diag(weights.sum(axis=0)) - weights.T @ row_shares
    effects = np.zeros((len(tables), weights.shape[1]))
    totals = np.einsum("kah,ah->hk", tables, weights)
    effects[:, 1:] = cho_solve(cho_factor(normal[1:, 1:], check_finite=False), totals[1:], check_finite=False).T
    return tables - effects[:, None, :] + (effects @ row_shares.T)[:, :, None]


def _distinct(x: np.ndarray, weights: np.ndarray) -> list[int]:
    flat = (_without_effects(x, weights) * np.sqrt(weights)).reshape(len(x), weights.size)
    products, sizes, kept = flat @ flat.T, (x**2 * weights).sum(axis=(1, 2)), list[int]()
    for column in range(len(x)):
        shared = products[column, kept] @ np.linalg.solve(products[np.ix_(kept, kept)], products[kept, column])
        if products[column, column] - shared > 1e-9 * sizes[column]:
            kept.append(column)
    return kept
