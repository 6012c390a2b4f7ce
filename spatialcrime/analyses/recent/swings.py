"""Whether two counts differ by more than chance, where chance is measured from the record's own swings."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import betainc

FALSE_SHARE = 0.05
FEWEST_PAIRS = 5
# A real change must not pass for noise, so no pair counts for more than this many times its usual square.
LARGEST_SQUARE = 12


@dataclass(frozen=True)
class Noise:
    """How much more than a coin toss the split of n incidents between two windows varies."""

    bunching: float
    """From incidents that come together, such as the victims of one shooting."""
    swing: float
    """From the rate itself rising and falling, which matters more as n grows."""

    def inflation(self, totals: np.ndarray) -> np.ndarray:
        return 1 + self.bunching + self.swing * (totals - 1).clip(min=0)


NO_NOISE = Noise(0, 0)


def area_noise(pairs: np.ndarray) -> Noise:
    """`pairs` is indexed by comparison, window and area. What the whole city did is not the areas' noise."""
    totals = pairs.sum(axis=1)
    share = ((pairs[:, 0].sum(axis=1) + 0.5) / (totals.sum(axis=1) + 1))[:, None]
    squares = ((pairs[:, 0] - totals * share) ** 2 / (totals.clip(min=1) * share * (1 - share)))[totals > 1]
    totals, noise = totals[totals > 1], NO_NOISE
    for _ in range(8 if len(totals) else 0):
        usual = noise.inflation(totals)
        design = np.column_stack([np.ones(len(totals)), totals - 1]) / usual[:, None]
        noise = Noise(*scipy.optimize.nnls(design, (np.minimum(squares, LARGEST_SQUARE * usual) - 1) / usual)[0])
    return noise


def total_noise(pairs: np.ndarray) -> Noise | None:
    """The noise of the total, from the city's own pairs of counts, but for the latest."""
    now, earlier = pairs[1:].T
    if len(now) < FEWEST_PAIRS:
        return None
    # The divisor widens it as Student's t would.
    return Noise(max(((now - earlier) ** 2 / (now + earlier).clip(min=1)).sum() / (len(now) - 2) - 1, 0), 0)


def clear_changes(now: np.ndarray, earlier: np.ndarray, noise: Noise, usual_share: float = 0.5) -> np.ndarray:
    """1, -1 or 0 for each pair. A change must also go beyond `usual_share`, the city's own split.

    Benjamini and Hochberg's rule keeps the expected share of false flags to FALSE_SHARE.
    """
    larger, smaller = np.array([np.maximum(now, earlier), np.minimum(now, earlier)]) / noise.inflation(now + earlier)
    direction = np.sign(now - earlier).astype(int)
    bar = np.maximum(0.5, np.where(direction > 0, usual_share, 1 - usual_share))
    # Pairs too small to be flagged however they split are not tests.
    tested = 2 * 0.5 ** (larger + smaller) <= FALSE_SHARE
    p = np.where(tested, 2 * betainc(larger.clip(min=1e-9), smaller + 1, bar), np.inf)
    ordered = np.sort(p[tested])
    passing = ordered[ordered <= FALSE_SHARE * np.arange(1, len(ordered) + 1) / max(len(ordered), 1)]
    return direction * (p <= passing.max(initial=-1))
