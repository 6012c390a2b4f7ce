"""An observed count against an expectation that is itself uncertain: the ratio, and what could be detected."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, btdtrib, fdtri, ndtri

from spatialcrime.engine.fit import INTERVAL

FELL, ROSE, UNCLEAR = "fell", "rose", "unclear"
POWER, LEAST_SWING = 0.8, 1e-6


@dataclass(frozen=True)
class Estimate:
    median: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Effect:
    observed: int
    expected: float
    ratio: Estimate
    prevented: Estimate

    @classmethod
    def of(cls, observed: float, expected: float, swing: float) -> Effect:
        """The true rate has Jeffreys's gamma posterior, and the rate without the initiative a gamma of that `swing`.

        So their ratio has an F distribution, and the count without the initiative a negative binomial.
        """
        shape = 1 / max(swing, LEAST_SWING)
        ratio = ((observed + 0.5) / expected * fdtri(2 * observed + 1, 2 * shape, INTERVAL)).tolist()
        without = (btdtrib(shape, INTERVAL, shape / (shape + expected)) - 0.5).clip(min=0)
        prevented = (without - observed).tolist()
        return cls(
            int(observed), expected, Estimate(observed / expected, *ratio), Estimate(expected - observed, *prevented)
        )

    @property
    def verdict(self) -> str:
        return FELL if self.ratio.upper < 1 else ROSE if self.ratio.lower > 1 else UNCLEAR


def _chance_of_at_most(counts: np.ndarray | float, expected: np.ndarray | float, swing: float) -> np.ndarray:
    """Under the negative binomial. Half a count less gives the mid-p that `Effect` has."""
    shape = 1 / max(swing, LEAST_SWING)
    return betainc(shape, np.add(counts, 1), shape / (shape + expected))


def score(observed: float, expected: float, swing: float) -> float:
    """As a standard normal deviate."""
    return float(ndtri(np.clip(_chance_of_at_most(observed - 0.5, expected, swing), 1e-9, 1 - 1e-9)))


def detectable_drop(expected: float, swing: float) -> float:
    """The smallest that would be called a fall four times in five. NaN if not even a fall to nothing would."""
    counts = np.arange(int(expected) + 1)
    clear = counts[_chance_of_at_most(counts - 0.5, expected, swing) < INTERVAL[0]]
    drops = np.arange(1, 100) / 100
    if not len(clear):
        return np.nan
    is_found = _chance_of_at_most(float(clear.max()), expected * (1 - drops), swing) >= POWER
    return float(drops[is_found.argmax()]) if is_found.any() else np.nan
