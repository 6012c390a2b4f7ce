"""A series of counts in equal spells: its season, and the range that the spells before each one allow it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import nbdtrik

YEAR_DAYS = 365.25
HARMONICS = 2
# A squared Pearson residual counts for no more than this many times the usual one, so a real change is not noise.
LARGEST_SQUARE = 10


@dataclass(frozen=True)
class Band:
    expected: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def season(counts: np.ndarray, days: int, ahead: int = 0) -> np.ndarray | None:
    """Each spell's ratio to its year's level, and those of `ahead` more. None without two years of known counts.

    The counts' ratios to a centered yearly average are fitted by harmonics, and shrunk as far as noise explains them.
    """
    per_year = round(YEAR_DAYS / days)
    if np.isfinite(counts).sum() < 2 * per_year:
        return None
    level = pd.Series(counts).rolling(per_year, int(0.8 * per_year), center=True).mean().to_numpy()
    angles = 2 * np.pi * days / YEAR_DAYS * np.outer(np.arange(len(counts) + ahead), np.arange(1, HARMONICS + 1))
    waves, known = np.hstack([np.sin(angles), np.cos(angles)]), np.flatnonzero((level > 0) & np.isfinite(counts))
    if len(known) < per_year:
        return None
    design, gaps = waves[known] * np.sqrt(level[known, None]), (counts - level)[known] / np.sqrt(level[known])
    amplitudes = np.linalg.lstsq(design, gaps)[0]
    noise, signal = np.var(gaps - design @ amplitudes), ((design @ amplitudes) ** 2).sum()
    return (1 + waves @ amplitudes * max(1 - len(amplitudes) * noise / max(signal, 1e-9), 0)).clip(min=0.2)


def usual_band(counts: np.ndarray, factors: np.ndarray, memory: int, fewest: int, coverage: float = 0.95) -> Band:
    """What the `memory` spells before each one lead to expect, at its seasonal factor. NaN after under `fewest`."""
    past = pd.DataFrame({"counts": counts, "factors": np.where(np.isfinite(counts), factors, np.nan)})
    sums = past.rolling(memory, fewest).sum().shift()
    expected = ((sums["counts"] + 0.5) / sums["factors"]).to_numpy() * factors
    return negative_binomial_band(expected, dispersion(counts, expected), coverage)


def dispersion(counts: np.ndarray, expected: np.ndarray) -> float:
    """The variance of the counts around their expectations, as a multiple of Poisson's."""
    squares, found = (counts - expected) ** 2 / expected, 1.0
    squares = squares[np.isfinite(squares)]
    for _ in range(5 if len(squares) else 0):
        found = max(float(np.minimum(squares, LARGEST_SQUARE * found).mean()), 1)
    return found


def negative_binomial_band(expected: np.ndarray, inflation: float | np.ndarray, coverage: float) -> Band:
    """For counts whose variance is `inflation` times their mean."""
    excess = np.maximum(inflation - 1, 0.01)
    size, chance = expected / excess, 1 / (1 + excess)
    tails = ((1 - coverage) / 2, (1 + coverage) / 2)
    lower, upper = (np.where(chance**size >= tail, 0, np.ceil(nbdtrik(tail, size, chance))) for tail in tails)
    return Band(expected, lower, upper)
