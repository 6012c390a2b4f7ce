"""The windows of geographically weighted regression, and the search for their size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from spatialcrime.errors import InputError

KERNELS = {
    "adaptive-bisquare": "Bisquare, nearest areas",
    "adaptive-gaussian": "Gaussian, nearest areas",
    "fixed-bisquare": "Bisquare, fixed distance",
    "fixed-gaussian": "Gaussian, fixed distance",
}
# A window holds at least this many areas and two more per coefficient, as in GWR4 and mgwr.
FEWEST_IN_WINDOW = 40
FIRST_TRIES, DISTANCE_RESOLUTION = 8, 0.005
_NEGLIGIBLE_WEIGHT = 1e-9


@dataclass(frozen=True)
class Kernel:
    """An adaptive bandwidth is a number of areas, the center's included. A fixed one is in meters."""

    adaptive: bool
    gaussian: bool

    @classmethod
    def parse(cls, key: str) -> Kernel:
        if key not in KERNELS:
            raise InputError(f'There is no kernel "{key}". Choose from: {", ".join(KERNELS)}.')
        return cls(key.startswith("adaptive"), key.endswith("gaussian"))

    def weights(self, squared_distances: np.ndarray, bandwidth: float) -> np.ndarray:
        """A row per window."""
        reach = np.full((len(squared_distances), 1), float(bandwidth) ** 2)
        if self.adaptive:
            reach = np.partition(squared_distances, int(bandwidth) - 1, axis=1)[:, [int(bandwidth) - 1]]
        ratios = squared_distances / np.maximum(reach, 1e-6)
        if self.gaussian:
            return np.where(ratios < -2 * np.log(_NEGLIGIBLE_WEIGHT), np.exp(-ratios / 2), 0)
        return np.maximum(1 - ratios, 0) ** 2

    def limits(self, points: np.ndarray, coefficients: int) -> tuple[float, float]:
        """The range to search. Areas beyond a Gaussian's bandwidth still count, so its range starts lower."""
        fewest = min((FEWEST_IN_WINDOW + 2 * coefficients) // (4 if self.gaussian else 1), len(points))
        if self.adaptive:
            return fewest, len(points)
        typical = float(np.median(KDTree(points).query(points, [fewest])[0]))
        return typical, 2 * float(np.linalg.norm(np.ptp(points, axis=0)))

    def describe(self, bandwidth: float) -> str:
        return f"the nearest {bandwidth:,.0f} areas" if self.adaptive else f"{bandwidth:,.0f} m"


def search(score: Callable[[float], float], lowest: float, highest: float, whole_numbers: bool) -> float:
    """The bandwidth with the lowest score: a coarse scan, since there can be several dips, then halving."""
    scores: dict[float, float] = {}
    wanted = np.geomspace(highest, lowest, FIRST_TRIES)
    while fresh := [
        value for value in dict.fromkeys(wanted.round() if whole_numbers else wanted) if value not in scores
    ]:
        scores |= {value: score(value) for value in fresh}
        tried = np.array(sorted(scores))
        best = int(np.argmin([scores[value] for value in tried]))
        beside = tried[max(best - 1, 0) : best + 2]
        wide = np.log(beside[1:] / beside[:-1]) > (0 if whole_numbers else DISTANCE_RESOLUTION)
        wanted = np.sqrt(beside[1:] * beside[:-1])[wide]
    return float(min(scores, key=scores.__getitem__))
