"""The streets and water that every map draws over its colors, and where along each street its name can go."""

import json
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from spatialcrime.city.city import HIGHWAY, LOCAL, MAJOR, City
from spatialcrime.city.locating import meters_per_degree
from spatialcrime.city.street_names import ROUTE

UNITS_PER_DEGREE = 100_000
# In meters: between places for a name, and the short and long stretches over which the street must keep its heading.
SPACING, NEAR, FAR = 220, 60, 250
MOST_BEND = np.radians(14)


def streets_json(city: City) -> str:
    """Empty if the city has neither. Coordinates are whole numbers of UNITS_PER_DEGREE, which are quick to write."""
    if city.streets is None and city.water is None:
        return ""
    water = shapely.get_rings(shapely.orient_polygons(_parts(city.water)))
    ranks = [None if city.streets is None else city.streets[city.streets["rank"] == n] for n in (HIGHWAY, MAJOR, LOCAL)]
    content = {"water": _paths(water), "ranks": [_paths(_parts(own)) for own in ranks], "labels": _labels(city.streets)}
    return json.dumps(content, separators=(",", ":"))


def street_lines(city: City, name: str) -> list[list[list[float]]]:
    """One street, as lines of latitude and longitude."""
    lines = _parts(None if city.streets is None else city.streets[city.streets["name"] == name])
    return [shapely.get_coordinates(line)[:, ::-1].round(5).tolist() for line in lines]


def _parts(table: gpd.GeoDataFrame | None) -> np.ndarray:
    return shapely.get_parts([] if table is None else table.geometry.to_numpy())


def _paths(lines: np.ndarray) -> dict[str, list[int]]:
    return _whole(shapely.get_coordinates(lines)) | {"ends": shapely.get_num_coordinates(lines).cumsum().tolist()}


def _whole(points: np.ndarray) -> dict[str, list[int]]:
    return dict(zip("xy", np.rint(points.T * UNITS_PER_DEGREE).astype(int).tolist(), strict=True))


def _labels(streets: gpd.GeoDataFrame | None) -> dict[str, Any]:
    """The most telling first: major streets, long ones, and the middle of each. `room` is the line's length there."""
    if streets is None or (named := streets[streets["name"] != ""]).empty:
        return {"names": [], "street": [], "x": [], "y": [], "angle": [], "room": [], "minor": []}
    lines, owner = shapely.get_parts(named.geometry.to_numpy(), return_index=True)
    points, line = shapely.get_coordinates(lines, return_index=True)
    scale = meters_per_degree(points[:, 1].mean())
    # All the lines lie end to end on one measuring tape.
    tape = np.append(0, np.hypot(*(np.diff(points, axis=0) * scale).T) + 1e-6).cumsum()
    sizes = np.bincount(line, minlength=len(lines))
    first, last = tape[sizes.cumsum() - sizes], tape[sizes.cumsum() - 1]
    counts = np.where(last - first > 2 * NEAR, np.ceil((last - first) / SPACING), 0).astype(int)
    own = np.repeat(np.arange(len(lines)), counts)
    step = np.arange(len(own)) - (counts.cumsum() - counts)[own]
    along = first[own] + (step + 0.5) * (last - first)[own] / counts[own]

    def at(shift: float) -> np.ndarray:
        return np.column_stack([np.interp(np.clip(along + shift, first[own], last[own]), tape, c) for c in points.T])

    near, far = (np.arctan2(*((at(reach) - at(-reach)) * scale).T[::-1]) for reach in (NEAR, FAR))
    street, room = owner[own], 2 * np.minimum(along - first[own], last[own] - along)
    is_minor = (
        (named["rank"] == LOCAL) | ((named["name"].str.count(ROUTE) > 0) & (named["rank"] != HIGHWAY))
    ).to_numpy()
    order = np.lexsort((-room, -np.bincount(owner, last - first)[street], is_minor[street]))
    order = order[(np.cos(near - far) > np.cos(MOST_BEND))[order]]
    upright = (np.degrees(far) + 90) % 180 - 90
    columns = {"street": street, "angle": upright, "room": room, "minor": is_minor[street]}
    listed = {name: np.rint(values[order].astype(float)).astype(int).tolist() for name, values in columns.items()}
    return {"names": named["name"].tolist(), **listed, **_whole(at(0)[order])}
