"""Longitude and latitude -> the area that holds each point."""

import threading
from functools import cached_property
from itertools import product

import geopandas as gpd
import numpy as np
import scipy
import shapely

from spatialcrime.city.city import UNPLACED

# Geocoders put incidents on street centerlines, and a city's edge is often a street.
NEAR_METERS = 25
METERS_PER_DEGREE = 111_200
CELLS, MANY_POINTS = 1024, 200_000


def meters_per_degree(latitude: float) -> np.ndarray:
    """East and north. Across one city that is as good as a projection."""
    return METERS_PER_DEGREE * np.array([np.cos(np.radians(latitude)), 1])


def in_meters(shapes: np.ndarray, latitude: float) -> np.ndarray:
    return shapely.transform(shapes, lambda points: points * meters_per_degree(latitude))


class Locator:
    def __init__(self, areas: gpd.GeoDataFrame) -> None:
        shapes, self._bounds = areas.geometry.to_numpy(), areas.bounds.to_numpy()
        self._outlines = shapely.to_wkb(shapes)
        self.box = areas.total_bounds
        self._scale = meters_per_degree(self.box[[1, 3]].mean())
        self._in_meters = shapely.STRtree(in_meters(shapes, self.box[[1, 3]].mean()))
        self._own = threading.local()

    def __call__(self, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
        """One area per point, or UNPLACED. A point on a border goes to the area with the lowest id."""
        if len(longitude) < MANY_POINTS:
            return self._one_by_one(longitude, latitude)
        found = self._grid[self._cells(longitude, latitude)]
        rest = np.flatnonzero(found == UNPLACED)
        found[rest] = self._one_by_one(longitude[rest], latitude[rest])
        return found

    @cached_property
    def _grid(self) -> np.ndarray:
        """The area of each cell that no border crosses, which settles most points at a glance."""
        west, south, east, north = self.box
        size = np.array([east - west, north - south]) / (CELLS - 2)
        rings = shapely.get_rings(shapely.get_parts(shapely.from_wkb(self._outlines)))
        points, ring = shapely.get_coordinates(shapely.segmentize(rings, 0.9 * size.min()), return_index=True)
        (column, row), steps = self._cells(*points.T), np.flatnonzero(ring[1:] == ring[:-1])
        is_clear = np.pad(np.ones((CELLS - 2, CELLS - 2), bool), 1)
        for across, up in product((steps, steps + 1), repeat=2):
            is_clear[column[across], row[up]] = False
        patches, count = scipy.ndimage.label(is_clear)
        one_cell = np.zeros(count + 1, int)
        one_cell[patches.ravel()] = np.arange(patches.size)
        centers = (np.column_stack(np.divmod(one_cell[1:], CELLS)) - 0.5) * size + [west, south]
        inside = self._one_by_one(centers[:, 0], centers[:, 1], or_near=False)
        return np.append(np.int32(UNPLACED), inside)[patches]

    def _cells(self, longitude: np.ndarray, latitude: np.ndarray) -> tuple[np.ndarray, ...]:
        """The outermost cells take whatever is off the map."""
        sides = zip((longitude, latitude), self.box[:2], self.box[2:], strict=True)
        places = ((values - low) * ((CELLS - 2) / (high - low)) + 1 for values, low, high in sides)
        return tuple(np.fmin(np.fmax(place, 0), CELLS - 1).astype(np.intp) for place in places)

    def _one_by_one(self, longitude: np.ndarray, latitude: np.ndarray, or_near: bool = True) -> np.ndarray:
        # A prepared shape cannot be shared between threads.
        if not hasattr(self._own, "shapes"):
            self._own.shapes = shapely.from_wkb(self._outlines)
            shapely.prepare(self._own.shapes)

        order = np.argsort(longitude)
        x, y = longitude[order], latitude[order]
        is_new = np.concatenate([[True], (x[1:] != x[:-1]) | (y[1:] != y[:-1])])[: len(x)]
        x, y = x[is_new], y[is_new]
        firsts, ends = np.searchsorted(x, self._bounds[:, 0]), np.searchsorted(x, self._bounds[:, 2], "right")
        inside = [
            first + np.flatnonzero((y[first:end] >= south) & (y[first:end] <= north))
            for first, end, (_, south, _, north) in zip(firsts, ends, self._bounds, strict=True)
        ]
        area, point = np.repeat(np.arange(len(inside)), list(map(len, inside))), np.concatenate(inside)
        holds = shapely.intersects_xy(self._own.shapes[area], x[point], y[point])
        found = np.full(len(x), nowhere := len(inside))
        np.minimum.at(found, point[holds], area[holds])

        near = np.flatnonzero((found == nowhere) & self.in_reach(x, y) & or_near)
        strays = shapely.points(np.column_stack([x[near], y[near]]) * self._scale)
        point, area = self._in_meters.query_nearest(strays, max_distance=NEAR_METERS)
        np.minimum.at(found, near[point], area)

        result = np.empty(len(order), "int32")
        result[order] = np.where(found == nowhere, UNPLACED, found)[np.cumsum(is_new) - 1]
        return result

    def in_reach(self, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
        west, south, east, north = self.box + np.array([-0.01, -0.01, 0.01, 0.01])
        return (longitude > west) & (longitude < east) & (latitude > south) & (latitude < north)
