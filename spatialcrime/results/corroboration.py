"""What the counts say without any model. A flag or a high rank needs it too, so that factors alone give neither."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc, gammaincc

from spatialcrime.engine.graph import Graph


@dataclass(frozen=True)
class CrudeRisks:
    """An entry per area. NaN where it is unobserved."""

    ratio: np.ndarray
    """Observed over expected."""
    p_value: np.ndarray
    """One-sided, on the side of its ratio: the lower of the area's own and that with its bordering areas added.

    A single incident is no sign of a high risk, and has 1.
    """

    @classmethod
    def of(cls, limits: np.ndarray, expected: np.ndarray, borders: Graph) -> CrudeRisks:
        """A count that is a range is taken as close to the expected one as its limits allow."""
        counts = expected.clip(*limits)
        ratio = counts / np.where(expected > 0, expected, np.nan)
        alone = np.where(np.isnan(ratio), 0, [counts, expected])
        observed, due = np.stack([alone, alone + alone @ borders.adjacency], axis=1)
        # Poisson tails, in the form that also takes a count that is not whole.
        tails = np.where(ratio > 1, gammainc(observed, due), gammaincc(observed + 1, due))
        p_value = np.where((ratio > 1) & (counts <= 1), 1, tails.min(axis=0))
        return cls(ratio, np.where(np.isnan(ratio), np.nan, p_value))

    def sides(self, ratio: float, certainty: float) -> tuple[np.ndarray, np.ndarray]:
        """Where the counts bear out a risk above this ratio, and where one below its reciprocal."""
        beyond_chance = self.p_value < 1 - certainty
        return beyond_chance & (self.ratio > ratio), beyond_chance & (self.ratio < 1 / ratio)
