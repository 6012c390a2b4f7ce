"""The definitions of neighbors: `border`, `commuting:N` and `soi`."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import Delaunay, KDTree

from spatialcrime.cities.city import City
from spatialcrime.errors import InputError
from spatialcrime.neighbors.graph import Graph

RULES = {"border": "Shared border", "commuting": "Border and commuting", "soi": "Sphere of influence"}
DEFAULT_CUTOFF = 3
_WIDER_CUTOFFS = [
    20,
    25,
    30,
    40,
    50,
    75,
    *(step * 10**power for power in range(1, 5) for step in (10, 15, 20, 30, 50)),
]


@dataclass(frozen=True)
class Neighbors:
    rule: str = "border"
    cutoff: int | None = None
    """Commuting ties two areas when more than this many people go one way."""

    @classmethod
    def parse(cls, text: str) -> "Neighbors":
        match = re.fullmatch(r"(border|soi)|commuting(?::([0-9]{1,9}))?", text.strip().lower())
        if match is None:
            raise InputError(
                f'"{text}" is not a definition of neighbors. Use border, soi, or commuting:N such as commuting:3.'
            )
        return cls(match[1]) if match[1] else cls("commuting", int(match[2] or DEFAULT_CUTOFF))

    def __str__(self) -> str:
        return self.rule if self.cutoff is None else f"{self.rule}:{self.cutoff}"


def build_graph(city: City, neighbors: Neighbors) -> Graph:
    if neighbors.rule == "soi":
        return Graph.from_pairs(len(city.areas), sphere_of_influence(city.centroids))
    pair_lists = [city.borders.to_numpy()]
    if neighbors.cutoff is not None:
        flows = _flows(city)
        pair_lists.append(flows[["home", "work"]].to_numpy()[flows["commuters"].to_numpy() > neighbors.cutoff])
    return Graph.from_pairs(len(city.areas), *pair_lists)


def commuting_ties(city: City) -> pd.DataFrame:
    """a, b, commuters: the pairs that only commuting can join, with their busier direction, strongest first."""
    flows, size = _flows(city), len(city.areas)
    ends = np.sort(flows[["home", "work"]].to_numpy(np.int64), axis=1)
    ties = pd.DataFrame({"a": ends[:, 0], "b": ends[:, 1], "commuters": flows["commuters"].to_numpy()})
    ties = ties[~np.isin(ends @ [size, 1], city.borders.to_numpy(np.int64) @ [size, 1])]
    return ties.sort_values("commuters", ascending=False, kind="stable").drop_duplicates(["a", "b"], ignore_index=True)


def cutoff_stops(ties: pd.DataFrame) -> list[int]:
    """Every cutoff from 1 to 15, then wider steps until the ties run out."""
    strongest = ties["commuters"].max()
    return [*range(1, 16), *(cutoff for cutoff in _WIDER_CUTOFFS if cutoff < strongest)]


def sphere_of_influence(points: np.ndarray) -> np.ndarray:
    """Delaunay neighbors whose circles meet, each circle reaching to the nearest other point."""
    points = points - points.mean(axis=0)
    radius = KDTree(points).query(points, k=2)[0][:, 1]
    # Joggling lets Qhull triangulate points that lie in a line or coincide.
    triangles = Delaunay(points, qhull_options="QJ").simplices
    a, b = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    meet = np.linalg.norm(points[a] - points[b], axis=1) < (radius[a] + radius[b]) * (1 - 1e-9)
    return np.column_stack([a, b])[meet]


def _flows(city: City) -> pd.DataFrame:
    if city.commuting is None:
        raise InputError(
            f"{city.name} has no commuting data. Use border or soi neighbors, or import it again with "
            "--commuting and a LODES origin-destination file."
        )
    return city.commuting
