"""The city in pieces of about the size of an initiative's places: those, the ring around them, and all the others."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

import numpy as np
import pandas as pd
import scipy
import shapely

from spatialcrime.city.city import City, Span
from spatialcrime.city.coverage import within
from spatialcrime.city.initiatives import Initiative
from spatialcrime.city.locating import in_meters, meters_per_degree
from spatialcrime.errors import FitError
from spatialcrime.question.history import History

TREATED, RING, UNTOUCHED = range(3)
# About two blocks, which is as far as displaced crime is usually looked for.
RING_METERS = 300
TILE_METERS = (150, 800)
MOST_REDRAWN = 0.1


@dataclass(frozen=True, eq=False)
class Events:
    """One crime's incidents."""

    unit: np.ndarray
    day: np.ndarray
    """Its number among the covered days, so that a gap in the record is no quiet spell."""
    weight: np.ndarray
    size: int
    together: np.ndarray
    """How many records share each one's point and time, as the victims of one shooting do."""

    @classmethod
    def of(cls, rows: pd.DataFrame, unit: np.ndarray, size: int, calendar: np.ndarray) -> Events:
        """One on a day that the calendar lacks goes with the day before, or with the first."""
        days = (np.searchsorted(calendar, rows["time"].to_numpy().astype(calendar.dtype), "right") - 1).clip(min=0)
        order = np.argsort(days)
        together = rows.groupby(["time", "longitude", "latitude"], sort=False)["weight"].transform("size").fillna(1)
        return cls(unit[order], days[order], rows["weight"].to_numpy(float)[order], size, together.to_numpy()[order])

    @cached_property
    def occasions(self) -> Events:
        """With each such group counted once. One bad night says less about a place than several do."""
        return replace(self, weight=self.weight / self.together)

    def between(self, first: int, stop: int, half_life: float = np.inf) -> np.ndarray:
        """By unit, from the first day up to `stop`. The weights halve with age."""
        rows = slice(*np.searchsorted(self.day, [first, stop]))
        weights = self.weight[rows] * (np.exp2((self.day[rows] - stop) / half_life) if half_life < np.inf else 1)
        return np.bincount(self.unit[rows], weights, self.size).clip(min=0)


@dataclass(frozen=True, eq=False)
class Units:
    own: Events
    others: list[Events]
    role: np.ndarray
    shapes: np.ndarray
    centers: np.ndarray
    """In meters."""
    borders: np.ndarray | None
    """The pairs that touch, if the units are the city's areas."""
    treated: np.ndarray
    ring: np.ndarray
    """The shapes of both, to draw."""

    def around(self, chosen: np.ndarray) -> np.ndarray:
        """Whether each unit is in the ring around those chosen."""
        if self.borders is not None:
            return _touching(self.borders, chosen)
        reach = (
            RING_METERS
            + np.sqrt(shapely.area(in_meters(self.shapes[chosen], shapely.get_coordinates(self.treated)[0, 1]))).mean()
            / 2
        )
        return (scipy.spatial.KDTree(self.centers[chosen]).query(self.centers)[0] <= reach) & ~chosen


def calendar_of(covered: tuple[Span, ...]) -> np.ndarray:
    return np.concatenate(
        [np.arange(np.datetime64(first), np.datetime64(last + timedelta(1))) for first, last in covered]
    )


def divide(city: City, initiative: Initiative, history: History, covered: tuple[Span, ...]) -> Units:
    history = replace(history, own=history.own[within(history.own["time"].to_numpy(), covered)])
    shapes, calendar = city.areas.geometry.to_numpy(), calendar_of(covered)
    chosen = city.areas["id"].isin(initiative.area_ids).to_numpy()
    whole = shapely.union_all(shapely.from_wkt(initiative.shapes))
    if not whole.intersects(shapes).any():
        raise FitError(f"The places of {initiative.name} are not in {city.name}.")
    # Redrawn areas may have taken over the ids.
    if whole.symmetric_difference(shapely.union_all(shapes[chosen])).area < MOST_REDRAWN * whole.area:
        return _by_area(city, chosen, history, calendar)
    if history.has_points:
        return _by_tile(whole, history.located(), calendar)
    if not (chosen := shapely.area(shapely.intersection(shapes, whole)) > shapely.area(shapes) / 2).any():
        raise FitError("The incidents have no coordinates, so an initiative’s places have to be whole areas.")
    return _by_area(city, chosen, history, calendar)


def _touching(borders: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.isin(np.arange(len(chosen)), borders[chosen[borders].any(axis=1)]) & ~chosen


def _by_area(city: City, chosen: np.ndarray, history: History, calendar: np.ndarray) -> Units:
    own, *others = (
        Events.of(rows, rows["area"].to_numpy(), len(chosen), calendar)
        for rows in (history.own, *history.others.values())
    )
    shapes, is_ring = city.areas.geometry.to_numpy(), _touching(borders := city.borders.to_numpy(), chosen)
    role = np.select([chosen, is_ring], [TREATED, RING], UNTOUCHED)
    return Units(own, others, role, shapes, city.centroids, borders, shapes[chosen], shapes[is_ring])


def _by_tile(whole: shapely.Geometry, history: History, calendar: np.ndarray) -> Units:
    """A small place is one unit. A large one, the ring and the rest of the city are cut by a grid."""
    scale, tables = meters_per_degree(whole.centroid.y), [history.own, *history.others.values()]
    pieces = shapely.get_parts(in_meters(whole, whole.centroid.y))
    side = np.clip(np.sqrt(np.median(shapely.area(pieces))), *TILE_METERS)
    inside = shapely.union_all(pieces)
    ring = inside.buffer(RING_METERS, quad_segs=4).difference(inside)
    # Incidents share points, so each is looked up once.
    codes, distinct = pd.factorize(
        np.concatenate([rows["longitude"].to_numpy() + 1j * rows["latitude"].to_numpy() for rows in tables])
    )
    marks = shapely.get_coordinates(shapely.point_on_surface(pieces))
    points = np.vstack([np.column_stack([distinct.real, distinct.imag]) * scale, marks])
    shapely.prepare([inside, ring])
    role = np.select([shapely.intersects_xy(zone, *points.T) for zone in (inside, ring)], [TREATED, RING], UNTOUCHED)
    keys = np.column_stack([role, points // side]).astype(int)
    within, piece = shapely.STRtree(pieces).query(shapely.points(points[role == TREATED]), "intersects")
    is_small = shapely.area(pieces)[piece] <= 2 * side**2
    rows = np.flatnonzero(role == TREATED)[within[is_small]]
    keys[rows, 1:] = (marks // side)[piece[is_small]]
    unit = pd.DataFrame(keys).groupby([0, 1, 2]).ngroup().to_numpy()
    role, corners = np.split(keys[np.unique(unit, return_index=True)[1]], [1], axis=1)
    ends = np.cumsum([len(rows) for rows in tables])[:-1]
    own, *others = (
        Events.of(rows, part, len(role), calendar)
        for rows, part in zip(tables, np.split(unit[codes], ends), strict=True)
    )
    boxes = shapely.box(*(corners * side / scale).T, *((corners + 1) * side / scale).T)
    drawn = shapely.get_parts(shapely.transform(ring, lambda meters: meters / scale))
    return Units(own, others, role[:, 0], boxes, (corners + 0.5) * side, None, shapely.get_parts(whole), drawn)
