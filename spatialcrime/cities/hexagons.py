"""A grid of hexagons over the incidents, for a city without boundaries."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from spatialcrime.cities.boundaries import LONGITUDE_LATITUDE, MOST_AREAS
from spatialcrime.cities.coordinates import parse_crs, read_coordinates
from spatialcrime.cities.readers import pieces
from spatialcrime.cities.sources import Sources
from spatialcrime.errors import InputError

USUAL_CELLS, INCIDENTS_PER_CELL = 600, 8
NARROWEST, WIDEST = 50, 100_000
# A point this many times as far out as nearly all the others was geocoded to the wrong place.
STRAY_DISTANCE = 3


def hexagons(sources: Sources) -> gpd.GeoDataFrame:
    """Those that hold an incident, and those that such hexagons mostly surround."""
    places, incidents = _places(sources)
    middle = np.median(places, axis=0)
    local = f"+proj=laea +lon_0={middle[0]:.4f} +lat_0={middle[1]:.4f} +datum=WGS84"
    points = gpd.GeoSeries.from_xy(*places.T, crs=LONGITUDE_LATITUDE).to_crs(local).get_coordinates().to_numpy()
    reach = np.hypot(*points.T)
    points = points[reach <= STRAY_DISTANCE * np.quantile(reach, 0.9)]
    wanted = np.clip(incidents / INCIDENTS_PER_CELL, 20, USUAL_CELLS)
    usual = np.sqrt(shapely.multipoints(points).convex_hull.area / wanted / np.sin(np.pi / 3))
    width = sources.hexagons or max(float(f"{usual:.2g}"), NARROWEST)
    if not NARROWEST <= width <= WIDEST:
        raise InputError(f"Hexagons can be from {NARROWEST} to {WIDEST:,} m wide.")

    steps = width * np.array([1, np.sin(np.pi / 3)])
    low, high = np.floor(points.min(axis=0) / steps) - 1, np.ceil(points.max(axis=0) / steps) + 2
    if np.prod(high - low) > 20 * MOST_AREAS:
        raise InputError(
            f"Hexagons {width:,.0f} m wide would be over the limit of {MOST_AREAS:,} areas. Use wider ones."
        )
    row, column = (grid.ravel() for grid in np.mgrid[low[1] : high[1], low[0] : high[0]])
    centers = np.column_stack([column + row % 2 / 2, row]) * steps
    occupied = np.unique(KDTree(centers).query(points)[1])
    around = KDTree(centers[occupied]).query_ball_point(centers, 1.01 * width, return_length=True)
    kept = np.union1d(occupied, np.flatnonzero(around >= 4))
    angles = np.radians(np.arange(30, 390, 60))
    corners = centers[kept, None] + width / np.sqrt(3) * np.column_stack([np.cos(angles), np.sin(angles)])
    numbers = range(1, len(kept) + 1)
    names = {"id": [f"H{n:05}" for n in numbers], "name": [f"hexagon {n}" for n in numbers]}
    return gpd.GeoDataFrame(names, geometry=shapely.polygons(corners.round(3)), crs=local).to_crs(LONGITUDE_LATITUDE)


def _places(sources: Sources) -> tuple[np.ndarray, int]:
    """The distinct longitudes and latitudes, and how many incidents have one."""
    found, system = [np.empty((0, 2))], parse_crs(sources.crs)
    for path in map(Path, sources.incidents):
        for points in filter(None, (read_coordinates(piece(), sources) for piece in pieces(path))):
            if points.projected and system is None:
                raise InputError(
                    f"{' and '.join(points.columns)} in {path.name} are not latitude and longitude. Without "
                    "boundaries to check against, their coordinate system has to be named (--crs)."
                )
            found.append(
                np.column_stack(points.in_degrees(system) if system and points.projected else (points.x, points.y))
            )
    places = np.concatenate(found)
    places = places[(np.abs(places) <= [180, 90]).all(axis=1)]
    if len(distinct := np.unique(places.round(5) @ [1, 1j])) < 10:
        raise InputError("Hexagons need incidents with coordinates at ten places or more.")
    return np.column_stack([distinct.real, distinct.imag]), len(places)
