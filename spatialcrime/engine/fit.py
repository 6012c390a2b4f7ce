"""What every engine returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from spatialcrime.engine.models.model import Model

ENGINES = FAST, PYMC = "fast", "pymc"
INTERVAL = (0.025, 0.975)
# Each area's posterior is kept as its quantiles at these standard normal scores.
SCORES = np.unique(np.concatenate([np.linspace(-3.6, 3.6, 25), ndtri(INTERVAL)]))

Progress = Callable[[float, str], None]
"""Receives the share done and a description. It may raise an exception to stop the work."""


@dataclass(frozen=True)
class Risks:
    """The posterior of relative risk (fitted over expected) for each observed row."""

    mean: np.ndarray
    sd: np.ndarray
    log_quantiles: np.ndarray
    """A column per entry of SCORES."""

    @classmethod
    def from_draws(cls, log_draws: np.ndarray) -> Risks:
        ratios = np.exp(log_draws)
        return cls(ratios.mean(axis=0), ratios.std(axis=0), np.quantile(log_draws, ndtr(SCORES), axis=0).T)

    def median(self) -> np.ndarray:
        return np.exp(self.log_quantiles[:, np.abs(SCORES).argmin()])

    def interval(self) -> np.ndarray:
        """Two rows: the lower and upper 95% limits."""
        return np.exp(self.log_quantiles[:, np.searchsorted(SCORES, ndtri(INTERVAL))].T)

    def chance_above(self, risk: float) -> np.ndarray:
        above = (self.log_quantiles < np.log(risk)).sum(axis=1).clip(1, len(SCORES) - 1)
        low, high = (self.log_quantiles[np.arange(len(above)), column] for column in (above - 1, above))
        share = ((np.log(risk) - low) / np.maximum(high - low, 1e-300)).clip(0, 1)
        return ndtr(-(SCORES[above - 1] + share * np.diff(SCORES)[above - 1]))

    def at_ranks(self, ranks: np.ndarray) -> np.ndarray:
        """Draws that follow each row's own posterior, with exactly its mean, in the order of these ranks."""
        place = np.interp(ndtri((np.arange(len(ranks)) + 0.5) / len(ranks)), SCORES, np.arange(len(SCORES)))
        between = np.maximum(1 - np.abs(place[:, None] - np.arange(len(SCORES))), 0)
        rising = np.exp(between @ self.log_quantiles.T)
        rising *= self.mean / rising.mean(axis=0)
        return np.take_along_axis(rising, ranks, axis=0)


class Joint(Protocol):
    def ranks(self, model: Model) -> np.ndarray:
        """A row per joint draw and a column per observed row: the draw's rank, from 0, within its column."""


@dataclass(frozen=True)
class LeaveOneOut:
    """Each observed row as predicted from all the others."""

    log_score: np.ndarray
    log_risk_mean: np.ndarray
    log_risk_variance: np.ndarray


@dataclass(frozen=True)
class LocalCoefficients:
    """Coefficients that vary: a row per observed area and a column per coefficient. NaN is not estimable there."""

    mean: pd.DataFrame
    sd: pd.DataFrame
    critical_t: float = float(ndtri(INTERVAL[1]))


@dataclass(frozen=True)
class Fit:
    engine: str
    coefficients: pd.DataFrame
    """Columns mean, sd, lower and upper, on the log scale."""
    hyperparameters: pd.DataFrame
    """Columns median, lower and upper."""
    risks: Risks
    leave_one_out: LeaveOneOut | None
    """None for a model that does not predict counts."""
    criteria: dict[str, float]
    """Those that the model has."""
    size: float
    """The negative binomial's; infinite for Poisson."""
    diagnostics: dict[str, float] = field(default_factory=dict)
    dic_by_area: np.ndarray | None = None
    local: LocalCoefficients | None = None
    effects: pd.DataFrame | None = None
    """Where covariates spill over: median, lower and upper by covariate and direct, indirect or total."""
    notes: tuple[str, ...] = ()
    """What a reader must know about how the fit went."""
    joint: Joint | None = None

    def joint_draws(self, model: Model) -> np.ndarray | None:
        """Seeded joint draws of relative risk: a row per draw, a column per observed row. None unless Bayesian.

        `model` is the one that was fitted, `ModelData.declared()`. A district's fitted count has the posterior
        `draws[:, rows] @ expected[rows]`, whose mean is exactly the sum of its areas' fitted counts.
        This takes a few times as long as a fast fit and returns 16 kB per row, so keep the sums and not the draws.
        """
        return None if self.joint is None else self.risks.at_ranks(self.joint.ranks(model))


def normal_coefficients(names: list[str], mean: np.ndarray, sd: np.ndarray) -> pd.DataFrame:
    lower, upper = mean + ndtri(INTERVAL)[:, None] * sd
    return pd.DataFrame({"mean": mean, "sd": sd, "lower": lower, "upper": upper}, index=names)


def drawn_coefficients(names: list[str], draws: np.ndarray) -> pd.DataFrame:
    lower, upper = np.quantile(draws, INTERVAL, axis=0)
    return pd.DataFrame({"mean": draws.mean(axis=0), "sd": draws.std(axis=0), "lower": lower, "upper": upper}, names)


def point_estimates(values: dict[str, float]) -> pd.DataFrame:
    """Hyperparameters that have no interval."""
    return pd.DataFrame({"median": values, "lower": np.nan, "upper": np.nan}, dtype=float)


def quantile_table(samples: dict[str, np.ndarray], weights: np.ndarray | None = None) -> pd.DataFrame:
    rows = [
        np.quantile(values, (0.5, *INTERVAL), weights=weights, method="inverted_cdf") for values in samples.values()
    ]
    return pd.DataFrame(rows, index=list(samples), columns=["median", "lower", "upper"], dtype=float)
