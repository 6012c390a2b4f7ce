"""A grid of hexagons over the incidents, for a city without boundaries. It grows with later ones."""

from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer
from scipy.spatial import KDTree

from spatialcrime.city.city import AREA_COLUMNS, UNPLACED, City
from spatialcrime.city.locating import Locator
from spatialcrime.city.records import OUTSIDE
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.boundaries import EQUAL_AREA, LONGITUDE_LATITUDE, MOST_AREAS, find_borders
from spatialcrime.importing.geography.coordinates import find_system, parse_crs, read_coordinates
from spatialcrime.importing.geography.streets import clipped
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.piecewise import numbered_pieces
from spatialcrime.text import listed

USUAL_CELLS, INCIDENTS_PER_CELL = 600, 8
NARROWEST, WIDEST = 50, 100_000
# A point this many times as far out as nearly all the others was geocoded to the wrong place,
STRAY_DISTANCE = 3
# unless it is in a town: this many places within so many meters, and no further out than a jurisdiction reaches.
TOWN_PLACES, TOWN_METERS, FARTHEST_TOWN = 3, 3000, 300_000
ENCLOSING_SIDES = 4
_AROUND = np.array([(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)])


@dataclass(frozen=True)
class _Lattice:
    """A hexagonal lattice in meters. A cell is its whole steps from the origin to the east and to the northeast."""

    origin: np.ndarray
    steps: np.ndarray

    def cells(self, points: np.ndarray) -> np.ndarray:
        corner = np.floor((points - self.origin) @ np.linalg.inv(self.steps)).astype(int)
        near = corner[:, None] + np.array(list(product((0, 1), repeat=2)))
        distances = np.linalg.norm(self.origin + near @ self.steps - points[:, None], axis=2)
        return near[np.arange(len(points)), distances.argmin(axis=1)]

    def corners(self, cells: np.ndarray) -> np.ndarray:
        return self.origin + (cells[:, None] + (_AROUND + np.roll(_AROUND, -1, axis=0)) / 3) @ self.steps


def hexagons(sources: Sources) -> gpd.GeoDataFrame:
    """The hexagons that hold an incident, and those that such hexagons mostly surround."""
    places, incidents = _places(sources)
    if len(places) < 10:
        raise InputError("Hexagons need incidents with coordinates at ten places or more.")
    local = _projection(places)
    points = np.column_stack(local.transform(*places.T))
    is_central = np.hypot(*points.T) <= _reach(points)
    wanted = np.clip(incidents / INCIDENTS_PER_CELL, 20, USUAL_CELLS)
    usual = np.sqrt(shapely.multipoints(points[is_central]).convex_hull.area / wanted / np.sin(np.pi / 3))
    width = sources.hexagons or max(float(f"{usual:.2g}"), NARROWEST)
    if not NARROWEST <= width <= WIDEST:
        raise InputError(f"Hexagons can be from {NARROWEST} to {WIDEST:,} m wide.")

    lattice = _Lattice(np.zeros(2), width * np.array([(1, 0), (0.5, np.sin(np.pi / 3))]))
    cells = _with_enclosed(lattice.cells(points[is_central | _in_towns(points)]))
    if len(cells) > MOST_AREAS:
        raise InputError(
            f"Hexagons {width:,.0f} m wide would be over the limit of {MOST_AREAS:,} areas. Use wider ones."
        )
    return _named(_in_degrees(lattice.corners(cells), local), 1)


def is_grid(city: City) -> bool:
    areas = city.areas
    return bool(areas["id"].str.fullmatch(r"H\d{5}").all() and (areas.count_coordinates() == 7).all())


def grown(city: City, sources: Sources) -> City:
    """The grid with more hexagons for the new incidents outside the grid, and for the stored ones that were left
    outside it.

    They come last, so that every area keeps its id and its row.
    """
    assert city.incidents is not None
    stored = city.incidents.loc[city.incidents["outcome"] == OUTSIDE, ["longitude", "latitude"]].dropna()
    places = _distinct(np.vstack([_places(sources, locate := Locator(city.areas))[0], stored]))
    outside = places[locate(*places.T) == UNPLACED]
    outlines = city.areas.get_coordinates().to_numpy().reshape(-1, 7, 2)[:, :6]
    local = _projection(outlines[:, 0])
    points, corners = np.column_stack(local.transform(*outside.T)), np.stack(local.transform(*outlines.T)).T
    centers = corners.mean(axis=1)
    points = points[(np.hypot(*points.T) <= _reach(centers)) | _in_towns(points, centers)]
    if not len(points):
        return city

    lattice = _lattice_of(corners[np.hypot(*centers.T).argmin()])
    old = lattice.cells(centers)
    # Only cells with an incident enclose others, or the grid would creep outward with every update.
    occupied = old[np.setdiff1d(city.incidents["area"], UNPLACED)]
    cells = _with_enclosed(np.vstack([occupied, lattice.cells(points)]))
    cells = cells[~_among(cells, old)]
    if len(old) + len(cells) > MOST_AREAS:
        raise InputError(f"The grid would grow past {MOST_AREAS:,} areas. Import the city again with wider hexagons.")
    # Shared corners are the stored ones exactly, so that old and new hexagons border each other.
    new_corners = lattice.corners(cells)
    gaps, nearest = KDTree(corners.reshape(-1, 2)).query(new_corners)
    is_shared = gaps < np.linalg.norm(lattice.steps[0]) / 4
    shapes = np.where(is_shared[..., None], outlines.reshape(-1, 2)[nearest], _in_degrees(new_corners, local))
    return _with_areas(city, _named(shapes, int(city.areas["id"].iloc[-1][1:]) + 1)) if len(cells) else city


def shrunk(city: City) -> City:
    """The grid with only the hexagons that its incidents alone would have, numbered anew."""
    assert city.incidents is not None
    occupied, pairs = city.areas.index.isin(city.incidents["area"]), city.borders.to_numpy()
    kept = occupied | (np.bincount(pairs.ravel(), occupied[pairs[:, ::-1].ravel()], len(occupied)) >= ENCLOSING_SIDES)
    rows, tables = np.append(np.where(kept, kept.cumsum() - 1, UNPLACED), UNPLACED), {}
    for name, columns in AREA_COLUMNS.items():
        if (table := getattr(city, name)) is not None:
            table = table.assign(**{column: rows[table[column]].astype("int32") for column in columns})
            tables[name] = table if name in ("incidents", "trips") else table[(table[columns] != UNPLACED).all(axis=1)]
    for name in ("areas", "values", "counts"):
        tables[name] = None if (table := getattr(city, name)) is None else table[kept].reset_index(drop=True)
    numbers = pd.Series(range(1, kept.sum() + 1)).astype(str)
    names = tables["areas"]["designation"].str.rstrip("0123456789") + numbers
    areas = tables["areas"].assign(id="H" + numbers.str.zfill(5), label=names, designation=names)
    return clipped(replace(city, **tables | {"areas": areas}))


def _with_areas(city: City, new: gpd.GeoDataFrame) -> City:
    added = new[["id", "geometry"]].assign(label=new["name"], designation=new["name"], district="")
    areas = pd.concat([city.areas, added], ignore_index=True)
    values = city.values.reindex(areas.index)
    values.loc[len(city.areas) :, "land_km2"] = new.to_crs(EQUAL_AREA).area.to_numpy() / 1e6
    warnings = city.warnings
    if len(city.measures) > 1:
        advice = "Update the city with its Census place, tables or places again, which gives them theirs."
        warnings = [
            *warnings,
            f"The newer hexagons have no measures, so a rate per resident leaves them out. {advice}",
        ]
    return replace(
        city,
        areas=areas,
        borders=find_borders(areas),
        values=values,
        counts=None if city.counts is None else city.counts.reindex(areas.index),
        warnings=warnings,
    )


def _projection(places: np.ndarray) -> Transformer:
    longitude, latitude = np.median(places, axis=0)
    local = f"+proj=laea +lon_0={longitude:.4f} +lat_0={latitude:.4f} +datum=WGS84"
    return Transformer.from_crs(LONGITUDE_LATITUDE, local, always_xy=True)


def _in_degrees(corners: np.ndarray, local: Transformer) -> np.ndarray:
    east, north = corners.round(3).T
    return np.stack(local.transform(east, north, direction="INVERSE")).T


def _reach(points: np.ndarray) -> float:
    return STRAY_DISTANCE * float(np.quantile(np.hypot(*points.T), 0.9, method="lower"))


def _in_towns(points: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
    """The `known` places count as company too."""
    is_near, found = np.hypot(*points.T) <= FARTHEST_TOWN, np.zeros(len(points), bool)
    company = KDTree(points[is_near] if known is None else np.vstack([points[is_near], known]))
    found[is_near] = company.query(points[is_near], [TOWN_PLACES])[0][:, 0] <= TOWN_METERS
    return found


def _lattice_of(corners: np.ndarray) -> _Lattice:
    """The lattice of a stored hexagon. Two corners in a row add up to the step to a neighbor."""
    center = corners.mean(axis=0)
    steps = corners + np.roll(corners, 1, axis=0) - 2 * center
    return _Lattice(center, steps[[steps[:, 0].argmax(), (steps @ [0.5, np.sin(np.pi / 3)]).argmax()]])


def _with_enclosed(cells: np.ndarray) -> np.ndarray:
    """Each once, with those that have four or more of them around, from the southwest row by row."""
    cells = np.unique(cells, axis=0)
    around, sides = np.unique((cells[:, None] + _AROUND).reshape(-1, 2), axis=0, return_counts=True)
    return np.unique(np.vstack([cells, around[sides >= ENCLOSING_SIDES]])[:, ::-1], axis=0)[:, ::-1]


def _among(cells: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.isin(cells @ [1, 1j], others @ [1, 1j])


def _named(corners: np.ndarray, first: int) -> gpd.GeoDataFrame:
    numbers = range(first, first + len(corners))
    names = {"id": [f"H{n:05}" for n in numbers], "name": [f"hexagon {n}" for n in numbers]}
    return gpd.GeoDataFrame(names, geometry=shapely.polygons(corners), crs=LONGITUDE_LATITUDE)


def _places(sources: Sources, grid: Locator | None = None) -> tuple[np.ndarray, int]:
    """The distinct longitudes and latitudes, and how many incidents have one."""
    found, system = [np.empty((0, 2))], parse_crs(sources.crs)
    with closing(numbered_pieces(sources.incidents)) as pieces:
        for _, _, piece in pieces:
            if (points := read_coordinates(sheet := piece(), sources)) is None:
                continue
            if points.projected and system is None and grid:
                system = parse_crs(find_system(sheet.name, points, grid))
            if points.projected and system is None:
                raise InputError(
                    f"{' and '.join(points.columns)} in {sheet.name} are not latitude and longitude. Without "
                    "boundaries to check against, their coordinate system has to be named.",
                    "crs",
                )
            found.append(
                np.column_stack(points.in_degrees(system) if system and points.projected else (points.x, points.y))
            )
    if len(found) == 1 and sources.incidents and not grid:
        raise InputError(
            f"Hexagons need coordinates, and {sheet.name} has no latitude and longitude and no X and Y. Name them. "
            f"Its columns are: {listed(sheet.columns, 30)}.",
            "x",
            "y",
        )
    places = np.concatenate(found)
    places = places[(np.abs(places) <= [180, 90]).all(axis=1)]
    return _distinct(places), len(places)


def _distinct(places: np.ndarray) -> np.ndarray:
    distinct = np.unique(places.round(5) @ [1, 1j])
    return np.column_stack([distinct.real, distinct.imag])
