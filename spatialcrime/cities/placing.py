"""Rows with coordinates or an area column -> the area that each belongs to."""

import re
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer

from spatialcrime.cities.boundaries import LONGITUDE_LATITUDE, Boundaries
from spatialcrime.cities.city import UNPLACED
from spatialcrime.cities.ids import AreaIds
from spatialcrime.cities.numbers import read_numbers
from spatialcrime.cities.sheet import Sheet, listed, squash
from spatialcrime.errors import InputError

# Geocoders put incidents on street centerlines, and a city's edge is often a street.
NEAR_METERS = 25
SAMPLE_ROWS = 2000
_COORDINATE_PAIRS = (
    (r"(longitude|long?|lng)(dd|wgs84|public)?", r"(latitude|lat)(dd|wgs84|public)?"),
    (r".*longitude", r".*latitude"),
    (
        r"(point|geo|map)?x(coord(inate)?(cd)?)?|east(ing)?",
        r"(point|geo|map)?y(coord(inate)?(cd)?)?|north(ing)?",
    ),
)
_POINT_TEXTS = (
    r"(?i)POINT\s*\(\s*(?P<x>-?[\d.]+)\s+(?P<y>-?[\d.]+)\s*\)",
    r"\(\s*(?P<y>-?\d+\.\d+)\s*,\s*(?P<x>-?\d+\.\d+)\s*\)",
)
_AREA_NAMES = r".*(geoid|geocode|fips|tract|block|beat|lsoa).*|bg|area(id|code)?"


@dataclass(frozen=True)
class Placement:
    area: np.ndarray
    longitude: np.ndarray
    latitude: np.ndarray
    has_location: np.ndarray
    notes: list[str]


def locate(areas: gpd.GeoDataFrame, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """One area per point, or UNPLACED. A point on a border goes to the area with the lowest id."""
    known = np.isfinite(longitude) & np.isfinite(latitude)
    codes, distinct = pd.factorize(longitude[known] + 1j * latitude[known])
    points = shapely.points(distinct.real, distinct.imag)
    nowhere = len(areas)
    found = np.full(len(points), nowhere)
    area, point = shapely.STRtree(points).query(areas.geometry.to_numpy(), "intersects")
    np.minimum.at(found, point, area)

    west, south, east, north = areas.total_bounds + np.array([-0.01, -0.01, 0.01, 0.01])
    in_reach = shapely.contains_xy(shapely.box(west, south, east, north), distinct.real, distinct.imag)
    near = np.flatnonzero((found == nowhere) & in_reach)
    if len(near):
        meters = areas.estimate_utm_crs()
        strays = gpd.GeoSeries(points[near], crs=LONGITUDE_LATITUDE).to_crs(meters)
        point, area = areas.to_crs(meters).sindex.nearest(strays, max_distance=NEAR_METERS)
        np.minimum.at(found, near[point], area)

    result = np.full(len(longitude), UNPLACED)
    result[known] = np.where(found == nowhere, UNPLACED, found)[codes]
    return result


def place(
    sheet: Sheet, boundaries: Boundaries, crs: CRS | None, id_columns: list[str], by_coordinates: bool
) -> Placement:
    """The file's own area column wins where it matches the boundaries, unless `by_coordinates`."""
    areas, notes = boundaries.areas, []
    coordinates = _coordinates(sheet, boundaries, crs)
    longitude = latitude = np.full(len(sheet.cells), np.nan)
    if coordinates:
        longitude, latitude, source = coordinates
        notes.append(f"Coordinates are from {source}.")
    area, has_location = locate(areas, longitude, latitude), np.isfinite(longitude)

    ids = AreaIds(areas["id"])
    column = None if by_coordinates else _area_column(sheet, ids, [*id_columns, boundaries.id_column], area)
    if column:
        own = ids.containing(sheet[column])
        both = (own != UNPLACED) & (area != UNPLACED)
        notes.append(f"Areas are from {column}, where it matches the boundaries.")
        if both.any():
            notes[-1] += (
                f" It disagrees with the coordinates in {(own != area)[both].mean():.0%} of rows"
                " (--place coordinates overrides it)."
            )
        area, has_location = (
            np.where(own == UNPLACED, area, own),
            has_location | (sheet[column] != "").to_numpy(),
        )
    elif not coordinates:
        raise InputError(
            f"{sheet.name} has no latitude and longitude, no X and Y"
            f"{'' if by_coordinates else ', and no column of area ids (--id names one)'}. "
            f"Its columns are: {listed(sheet.columns, 30)}."
        )
    if (area != UNPLACED).sum() <= 0.01 * has_location.sum():
        raise InputError(
            f"Hardly any row of {sheet.name} lies inside the boundaries. Check that both files are of the same "
            "city, that latitude and longitude are not swapped, and that --crs is right."
        )
    return Placement(area, longitude, latitude, has_location, notes)


def _coordinates(sheet: Sheet, boundaries: Boundaries, crs: CRS | None) -> tuple[np.ndarray, np.ndarray, str] | None:
    raw = _raw_coordinates(sheet)
    if raw is None:
        return None
    x, y, source = raw
    # Records systems write 0,0 or -1,-1 for "unknown".
    missing = np.isnan(x) | np.isnan(y) | ((x == y) & np.isin(x, (0, -1)))
    x, y = np.where(missing, np.nan, x), np.where(missing, np.nan, y)
    if missing.all() or np.nanmedian(np.hypot(x, y)) < 202:
        return x, y, source

    system = crs or boundaries.crs
    longitude, latitude = Transformer.from_crs(system, LONGITUDE_LATITUDE, always_xy=True).transform(x, y)
    inside = shapely.contains_xy(shapely.box(*boundaries.areas.total_bounds), longitude, latitude)
    if crs is None and inside[~missing].mean() < 0.5:
        raise InputError(
            f"{source} in {sheet.name} are not latitude and longitude. Name their coordinate system with --crs, "
            "for example --crs EPSG:2263; US police usually use their State Plane zone, in feet."
        )
    return longitude, latitude, f"{source}, in {system.name}"


def _raw_coordinates(sheet: Sheet) -> tuple[np.ndarray, np.ndarray, str] | None:
    for x_name, y_name in _COORDINATE_PAIRS:
        if (x_column := sheet.first(x_name)) and (y_column := sheet.first(y_name)):
            (x, x_unreadable), (y, y_unreadable) = (
                read_numbers(sheet, x_column),
                read_numbers(sheet, y_column),
            )
            for column, unreadable in ((x_column, x_unreadable), (y_column, y_unreadable)):
                if unreadable.mean() > 0.5:
                    raise sheet.fault(column, unreadable, "is not a coordinate. Use decimal numbers.")
            if np.isfinite(x).any():
                return x, y, f"{x_column} and {y_column}"
    for column in sheet.columns:
        for pattern in _POINT_TEXTS:
            if sheet.cells[column].head(200).str.extract(pattern)["x"].notna().any():
                point = sheet[column].str.extract(pattern).apply(pd.to_numeric, errors="coerce")
                return point["x"].to_numpy(float), point["y"].to_numpy(float), column
    return None


def _area_column(sheet: Sheet, ids: AreaIds, names: list[str], by_coordinates: np.ndarray) -> str | None:
    """Ward and beat numbers can match area ids by accident, so a column must mostly agree with the coordinates."""
    given = [re.escape(squash(name)) for name in names if squash(name) != "id"]
    scores = {}
    for column in sheet.matching(*given, _AREA_NAMES):
        rows = np.flatnonzero(sheet[column] != "")
        # Sampled by value, so that the order of the rows cannot change the choice.
        text = sheet[column].iloc[rows]
        sampled = text.isin(np.sort(text.unique())[:: max(text.nunique() // SAMPLE_ROWS, 1)]).to_numpy()
        own, located = ids.containing(text[sampled]), by_coordinates[rows[sampled]]
        checkable = located != UNPLACED
        if len(own):
            scores[column] = (own == located)[checkable].mean() if checkable.any() else (own != UNPLACED).mean()
    best = max(scores, key=lambda column: scores[column], default=None)
    return best if best and scores[best] >= 0.5 else None
