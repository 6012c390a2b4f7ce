"""The definitions of neighbors: `border`, `commuting:N` with its options, and `soi`."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay, KDTree

from spatialcrime.city.city import City
from spatialcrime.city.commuting import SEGMENTS, pairs_above
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.rewiring import rewired
from spatialcrime.errors import InputError

RULES = {"border": "Shared border", "commuting": "Border and commuting", "soi": "Sphere of influence"}
DEFAULT_CUTOFF = 3
EQUAL, LEARNED, ONLY = "", "learned", "only"
_SPELLING = re.compile(
    rf"(?P<plain>border|soi)|commuting(:(?P<cutoff>[0-9]{{1,9}}))?"
    rf"(:(?P<weight>{LEARNED}|{ONLY})|:(?P<segment>{'|'.join(SEGMENTS)})|:placebo(?P<placebo>[1-9][0-9]{{0,3}})){{0,3}}"
)


@dataclass(frozen=True)
class Neighbors:
    rule: str = "border"
    cutoff: int | None = None
    """Commuting ties two areas when more than this many people go one way."""
    weight: str = EQUAL
    """Whether ties count as much as borders, by a weight that the model learns, or in place of borders."""
    segment: str = ""
    """One of SEGMENTS, to count only those commuters."""
    placebo: int = 0
    """The seed of a rewiring of the ties. Zero keeps the real ones."""

    @classmethod
    def parse(cls, text: str) -> Neighbors:
        spelled = text.strip().lower()
        match = _SPELLING.fullmatch(spelled)
        # An option given twice would silently lose its first value.
        if match is None or (not match["plain"] and spelled.count(":") != sum(map(bool, match.groupdict().values()))):
            raise InputError(
                f'"{text}" is not a definition of neighbors. Use border, soi, or commuting:N such as commuting:3. '
                f"That may end in :{LEARNED} or :{ONLY}, and in one kind of commuter: {', '.join(SEGMENTS)}."
            )
        if match["plain"]:
            return cls(match["plain"])
        cutoff = int(match["cutoff"] or DEFAULT_CUTOFF)
        return cls("commuting", cutoff, match["weight"] or EQUAL, match["segment"] or "", int(match["placebo"] or 0))

    def __str__(self) -> str:
        cutoff = "" if self.cutoff is None else str(self.cutoff)
        placebo = f"placebo{self.placebo}" if self.placebo else ""
        return ":".join(filter(None, [self.rule, cutoff, self.weight, self.segment, placebo]))


def build_graph(city: City, neighbors: Neighbors) -> Graph:
    size = len(city.areas)
    if neighbors.rule == "soi":
        return Graph.from_pairs(size, sphere_of_influence(city.centroids))
    borders = Graph.from_pairs(size, city.borders.to_numpy())
    if neighbors.cutoff is None:
        return borders
    commuting = Graph.from_pairs(size, pairs_above(city, neighbors.cutoff, neighbors.segment))
    if neighbors.weight == ONLY and not neighbors.placebo:
        return commuting
    ties = commuting.without(borders)
    if neighbors.placebo:
        ties = rewired(ties, borders, city.centroids, neighbors.placebo)
    if neighbors.weight == ONLY:
        return ties
    return borders.joined(ties, learn_weight=neighbors.weight == LEARNED)


def sphere_of_influence(points: np.ndarray) -> np.ndarray:
    """Delaunay neighbors whose circles meet, each circle reaching to the nearest other point."""
    points = points - points.mean(axis=0)
    radius = KDTree(points).query(points, k=2)[0][:, 1]
    # Joggling lets Qhull triangulate points that lie in a line or coincide.
    triangles = Delaunay(points, qhull_options="QJ").simplices
    a, b = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    meet = np.linalg.norm(points[a] - points[b], axis=1) < (radius[a] + radius[b]) * (1 - 1e-9)
    return np.column_stack([a, b])[meet]
