"""Longitude and latitude -> the area that holds each point."""

import threading

import geopandas as gpd
import numpy as np
import shapely

from spatialcrime.cities.city import UNPLACED

# Geocoders put incidents on street centerlines, and a city's edge is often a street.
NEAR_METERS = 25
METERS_PER_DEGREE = 111_200


class Locator:
    def __init__(self, areas: gpd.GeoDataFrame) -> None:
        shapes, self._bounds = areas.geometry.to_numpy(), areas.bounds.to_numpy()
        self._outlines = shapely.to_wkb(shapes)
        self.box = areas.total_bounds
        self._scale = METERS_PER_DEGREE * np.array([np.cos(np.radians(self.box[[1, 3]].mean())), 1])
        self._in_meters = shapely.STRtree(shapely.transform(shapes, lambda points: points * self._scale))
        self._own = threading.local()

    def __call__(self, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
        """One area per point, or UNPLACED. A point on a border goes to the area with the lowest id."""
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

        near = np.flatnonzero((found == nowhere) & self.in_reach(x, y))
        strays = shapely.points(np.column_stack([x[near], y[near]]) * self._scale)
        point, area = self._in_meters.query_nearest(strays, max_distance=NEAR_METERS)
        np.minimum.at(found, near[point], area)

        result = np.empty(len(order), "int32")
        result[order] = np.where(found == nowhere, UNPLACED, found)[np.cumsum(is_new) - 1]
        return result

    def in_reach(self, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
        west, south, east, north = self.box + np.array([-0.01, -0.01, 0.01, 0.01])
        return (longitude > west) & (longitude < east) & (latitude > south) & (latitude < north)
