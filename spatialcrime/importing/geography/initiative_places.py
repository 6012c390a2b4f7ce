"""A file of an initiative's places: polygons, points, street segments, or a table of area ids."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialcrime.city.city import UNPLACED, City
from spatialcrime.city.initiatives import on_areas, on_shapes
from spatialcrime.city.locating import in_meters, meters_per_degree
from spatialcrime.errors import InputError
from spatialcrime.importing.build import boundaries_of
from spatialcrime.importing.geography.boundaries import Boundaries, in_degrees
from spatialcrime.importing.geography.coordinates import parse_crs
from spatialcrime.importing.geography.placing import Placer
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.map_files import is_map_file, read_shapes
from spatialcrime.importing.tables.readers import read_sheet
from spatialcrime.importing.tables.sheet import Sheet

# By a shape's dimension: how far around a point, and to each side of a line, a place reaches.
REACH_METERS = np.array([150, 40, 0])
MOST_PLACES, SAME_SHAPE = 5000, 0.95


def read_places(city: City, path: Path) -> dict[str, Any]:
    """The fields of an Initiative that say where."""
    sources = Sources(crs=city.mapping.get("crs"))
    if path.is_file() and is_map_file(path) and isinstance(frame := read_shapes(path), gpd.GeoDataFrame):
        frame = frame[frame.geometry.notna() & ~frame.is_empty]
        if frame.empty:
            raise InputError(f"{path.name} has no shapes.", "places")
        return _from_shapes(city, path, in_degrees(frame, path, parse_crs(sources.crs))[0].to_numpy())
    sheet, boundaries = read_sheet(path, may_be_list=True), boundaries_of(city)
    placed = Placer(boundaries, sources).place(sheet, by_coordinates=True)
    column, found = _area_column(city, boundaries, sheet)
    if not placed.notes:
        return on_areas(city, _listed_areas(city, sheet, column, found))
    if (found != UNPLACED).all() and (found == placed.area).mean() > 0.5:
        raise InputError(
            f"{path.name} has both points and their areas, in {column}. Keep only the ones that are the places.",
            "places",
        )
    if not placed.has_location.all():
        raise InputError(f"{path.name}, line {sheet.cells.index[placed.has_location.argmin()]} has no point.", "places")
    return _from_shapes(city, path, shapely.points(placed.longitude, placed.latitude))


def _from_shapes(city: City, path: Path, shapes: np.ndarray) -> dict[str, Any]:
    """Polygons that are the city's own areas are taken as those, so that an incident's own area column holds."""
    if len(shapes) > MOST_PLACES:
        raise InputError(f"{path.name} has over {MOST_PLACES:,} places.", "places")
    latitude, areas = city.areas.total_bounds[1], city.areas.geometry.to_numpy()
    reached = shapely.buffer(
        in_meters(shapely.make_valid(shapes), latitude), REACH_METERS[shapely.get_dimensions(shapes)]
    )
    shapes = shapely.transform(reached, lambda meters: meters / meters_per_degree(latitude))
    own, area = shapely.STRtree(areas).query(shapes, "intersects")
    if len(outside := np.setdiff1d(np.arange(len(shapes)), own)):
        raise InputError(f"Place {outside[0] + 1} of {path.name} is not in {city.name}.", "places")
    shared = shapely.area(shapely.intersection(shapes[own], areas[area]))
    is_same = shared > SAME_SHAPE * np.maximum(shapely.area(shapes[own]), shapely.area(areas[area]))
    return on_areas(city, area[is_same]) if len(set(own[is_same])) == len(shapes) else on_shapes(shapes)


def _area_column(city: City, boundaries: Boundaries, sheet: Sheet) -> tuple[str, np.ndarray]:
    """The one that names most areas, by id or name, and each row's area."""
    ids, rows = boundaries.ids, pd.Series(city.areas.index, city.areas["label"].str.casefold())

    def find(texts: pd.Series) -> np.ndarray:
        return np.maximum(ids.exact(texts), rows.reindex(texts.str.casefold(), fill_value=UNPLACED).to_numpy())

    column = max(sheet.columns, key=lambda name: ((find(sheet[name]) != UNPLACED).sum(), "id" in name.casefold()))
    return column, find(sheet[column])


def _listed_areas(city: City, sheet: Sheet, column: str, found: np.ndarray) -> np.ndarray:
    if not (is_area := found != UNPLACED).any():
        raise InputError(
            f"{sheet.name} needs a column with the ids or names of areas of {city.name}, "
            "or two named latitude and longitude.",
            "places",
        )
    # A list comes with whatever stands above it, down to a heading that has no digit.
    headings = np.flatnonzero(~sheet[column].str.contains(r"\d").to_numpy()[: is_area.argmax()])
    is_above = np.arange(len(found)) <= (max(headings, default=-1) if len(sheet.columns) == 1 else -1)
    if (is_wrong := ~is_area & ~is_above).any():
        raise sheet.fault(column, is_wrong, f"is not an area of {city.name}.", "places")
    return found[is_area]
