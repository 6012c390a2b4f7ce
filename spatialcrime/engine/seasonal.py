"""A series of counts in equal spells: its season, and the range that the spells before each one allow it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import nbdtrik

YEAR_DAYS = 365.25
HARMONICS = 2
# A squared Pearson residual counts for no more than this many times the usual one, so a real change is not noise.
LARGEST_SQUARE = 10
# Half-lives: those that a forecast's level chooses among, and that of a part's share.
LEVEL_DAYS, SHARE_DAYS = (20, 80, 320), 170
SCORED_SPELLS, PRIOR_SPELLS, USUAL_SWING = 39, 3, 0.1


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


def next_band(counts: np.ndarray, days: int, coverage: float) -> Band:
    """The next spell's counts. `counts` has a row per spell, and a column for a whole and then for each of its parts.

    The whole follows its recent level and its season, and each part its share of the whole. The range comes from how
    far the same forecast missed in earlier spells.
    """
    factors = season(counts[:, 0], days, ahead=1)
    factors = np.ones(len(counts) + 1) if factors is None else factors
    whole = counts[:, :1]
    known_factors = np.where(np.isfinite(whole), factors[:-1, None], np.nan)
    levels = [(_faded(whole, life / days) + 0.5) / _faded(known_factors, life / days) for life in LEVEL_DAYS]
    # A common crime shows a new level at once, while a rare one needs a longer memory.
    options = np.hstack([*levels, *((a + b) / 2 for a, b in pairwise(levels))]) * factors[:, None]
    losses = np.nansum((options[:-1] - whole * np.log(options[:-1]))[-SCORED_SPELLS:], axis=0)
    sums = _faded(counts, SHARE_DAYS / days) + 0.5
    expected = options[:, [losses.argmin()]] * sums / sums[:, :1]
    inflation = np.array(
        [
            _forecast_dispersion(own[-SCORED_SPELLS:], mean[-SCORED_SPELLS - 1 :])
            for own, mean in zip(counts.T, expected.T, strict=True)
        ]
    )
    return negative_binomial_band(expected[-1], inflation, coverage)


def _faded(values: np.ndarray, half_life: float) -> np.ndarray:
    """The sums of the earlier rows, halving with age, for each row and one more. NaN before any is known."""
    ages = np.arange(len(values) + 1)[:, None] - 1 - np.arange(len(values))
    sums = np.where(ages >= 0, 0.5 ** (ages.clip(min=0) / half_life), 0) @ np.nan_to_num(values)
    sums[: np.isfinite(values[:, 0]).argmax() + 1] = np.nan
    return sums


def _forecast_dispersion(counts: np.ndarray, expected: np.ndarray) -> float:
    """For the last of `expected`. A few misses are padded with the usual swing, and widened as by Student's t."""
    known = np.isfinite(counts * expected[:-1]).sum()
    level = expected[-1] / np.nanmean(expected)
    own = 1 + (dispersion(counts, expected[:-1]) - 1) * level
    return (known * own + PRIOR_SPELLS * (1.2 + USUAL_SWING**2 * expected[-1])) / (known + PRIOR_SPELLS - 1)
