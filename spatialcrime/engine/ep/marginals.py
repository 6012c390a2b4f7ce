"""Each area's posterior on a grid of log risks: its cavity belief times the exact likelihood."""

import numpy as np
from scipy.special import ndtri

from spatialcrime.engine.fit import SCORES, Risks

# Fine near the center and out to nine standard deviations, for mixtures of narrow and wide beliefs.
_STRETCH = np.linspace(-2.9, 2.9, 49)


class RiskGrid:
    """Arrays have a row per node and a column per area."""

    def __init__(self, mean: np.ndarray, sd: np.ndarray) -> None:
        self._mean, self._sd = mean, sd
        self.nodes = mean + sd * np.sinh(_STRETCH)[:, None]

    def masses(self, mean: np.ndarray, variance: np.ndarray, log_likelihoods: np.ndarray) -> np.ndarray:
        """A normal belief times the likelihood, as probabilities of the nodes."""
        work = self.nodes - mean
        work *= work
        work *= -0.5 / variance
        work += log_likelihoods
        work -= work.max(axis=0)
        np.exp(work, out=work)
        work *= np.cosh(_STRETCH)[:, None]
        work /= work.sum(axis=0)
        return work

    def risks(self, masses: np.ndarray) -> Risks:
        risk = np.exp(self.nodes)
        mean = (masses * risk).sum(axis=0)
        sd = np.sqrt((masses * (risk - mean) ** 2).sum(axis=0))
        # Sums of nodes give the distribution between nodes; the difference is the midpoint rule's error term.
        below = np.cumsum(masses, axis=0)[:-1] + np.diff(masses, axis=0) / 24
        scores = np.maximum.accumulate(ndtri(np.clip(below, 1e-12, 1 - 1e-12)), axis=0)
        between = np.sinh((_STRETCH[:-1] + _STRETCH[1:]) / 2)
        # Laying the areas end to end lets one call interpolate them all.
        apart = 20.0 * np.arange(len(mean))[:, None]
        wanted = np.clip(SCORES, scores[0, :, None], scores[-1, :, None]) + apart
        standard = np.interp(wanted, (scores.T + apart).ravel(), np.tile(between, len(mean)))
        return Risks(mean, sd, self._mean[:, None] + self._sd[:, None] * standard)
