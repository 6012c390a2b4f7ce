"""What every engine returns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

INTERVAL = (0.025, 0.975)
# Each area's posterior is kept as its quantiles at these standard normal scores.
SCORES = np.unique(np.concatenate([np.linspace(-3.6, 3.6, 25), ndtri(INTERVAL)]))


@dataclass(frozen=True)
class Risks:
    """The posterior of relative risk (fitted over expected) for each observed row."""

    mean: np.ndarray
    sd: np.ndarray
    log_quantiles: np.ndarray
    """A column per entry of SCORES."""

    def interval(self) -> np.ndarray:
        """Two rows: the lower and upper 95% limits."""
        return np.exp(self.log_quantiles[:, np.searchsorted(SCORES, ndtri(INTERVAL))].T)

    def chance_above(self, risk: float) -> np.ndarray:
        return ndtr(-np.array([np.interp(np.log(risk), row, SCORES) for row in self.log_quantiles]))


@dataclass(frozen=True)
class HeldOut:
    """Each observed row as predicted from all the others."""

    log_score: np.ndarray
    log_risk_mean: np.ndarray
    log_risk_variance: np.ndarray


@dataclass(frozen=True)
class Fit:
    engine: str
    coefficients: pd.DataFrame
    """Columns mean, sd, lower and upper, on the log scale."""
    hyperparameters: pd.DataFrame
    """Columns median, lower and upper."""
    risks: Risks
    held_out: HeldOut
    criteria: dict[str, float]
    size: float
    """The negative binomial's; infinite for Poisson."""
    diagnostics: dict[str, float] = field(default_factory=dict)


def quantile_table(samples: dict[str, np.ndarray], weights: np.ndarray | None = None) -> pd.DataFrame:
    rows = [
        np.quantile(values, (0.5, *INTERVAL), weights=weights, method="inverted_cdf") for values in samples.values()
    ]
    return pd.DataFrame(rows, index=list(samples), columns=["median", "lower", "upper"], dtype=float)
