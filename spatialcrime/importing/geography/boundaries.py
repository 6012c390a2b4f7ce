"""Boundary files -> areas and districts, under names that people in the room will know."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.city.districts.shares import area_shares, main_districts
from spatialcrime.engine.graph import Graph
from spatialcrime.errors import InputError
from spatialcrime.importing.tables.ids import AreaIds, clean_ids, id_keys
from spatialcrime.importing.tables.map_files import read_shapes
from spatialcrime.importing.tables.sheet import Sheet, as_sheet
from spatialcrime.text import listed, plural

FEWEST_AREAS, MOST_AREAS = 5, 20_000
# Hand-drawn beats and rounded coordinates leave gaps. In degrees, about two meters: far less than a street.
WIDEST_SLIVER = 2e-5
LONGITUDE_LATITUDE = CRS("EPSG:4326")
EQUAL_AREA = "EPSG:6933"
ID_NAMES = (
    r"geoid\d*",
    r"affgeoid\d*|geocode|fips|gisjoin|teryt",
    r"(area)?id|(area)?code|boroct\d+|lsoa\d*cd",
    r"(beat|tract|zone|sector|psa|precinct|district|neighbou?rhood)(id|no|num|number|code|ce\d*)?",
    r"name\d*",
)
_DISTRICT_NAMES = (
    r"(district|dist|neighbou?rhood|nbh|nhd|precinct|beat|ward|community)?names?",
    r"neighbou?rhood|community|district|precinct|division|beat|ward|sector|zone|psa|label",
    r"(district|dist|precinct|beat|ward)(id|no|num|number)|.*name|id",
)

_DISTRICT_COLUMN = r"ntaname|neighbou?rhood(name)?|community|(police)?district|precinct|ward"


@dataclass(frozen=True)
class Boundaries:
    areas: gpd.GeoDataFrame
    """id, land_km2 and geometry, sorted by id."""
    attributes: Sheet
    """The file's own columns, a row per area."""
    id_column: str
    crs: CRS
    """The file's own."""

    @cached_property
    def ids(self) -> AreaIds:
        return AreaIds(self.areas["id"], self.id_column)


def read_boundaries(path: Path, id_columns: list[str], crs: CRS | None) -> Boundaries:
    shapes, attributes, own_crs = _read_polygons(path, crs)
    id_column, ids = _area_ids(attributes, id_columns)
    first = ~ids.duplicated().to_numpy()
    if id_keys(ids[first]).duplicated().any():
        raise InputError(f"{path.name} has ids in {id_column} that differ only in case or leading zeros.")
    areas = gpd.GeoDataFrame({"id": ids.to_numpy()}, geometry=shapes.to_numpy(), crs=LONGITUDE_LATITUDE)
    areas = areas.sort_values("id", ignore_index=True) if first.all() else areas.dissolve("id", as_index=False)
    if not FEWEST_AREAS <= len(areas) <= MOST_AREAS:
        advice = " Use larger areas, such as census tracts, or wider hexagons." if len(areas) > MOST_AREAS else ""
        raise InputError(
            f"{path.name} has {len(areas):,} areas. It needs from {FEWEST_AREAS} to {MOST_AREAS:,}.{advice}"
        )
    attributes = Sheet(path.name, attributes.cells.loc[ids[first].sort_values().index])

    areas["land_km2"] = areas.to_crs(EQUAL_AREA).area / 1e6
    if first.all() and (land := attributes.first(r"aland\d*|arealand")):
        stated = pd.to_numeric(attributes[land], errors="coerce").to_numpy() / 1e6
        areas["land_km2"] = np.fmin(stated, areas["land_km2"])
    return Boundaries(areas, attributes, id_column, own_crs)


def read_districts(path: Path, crs: CRS | None) -> gpd.GeoDataFrame:
    shapes, attributes, _ = _read_polygons(path, crs)
    named = attributes.matching(*_DISTRICT_NAMES)
    column = next((c for c in named if attributes[c].nunique() > 1), named[0] if named else None)
    if column is None:
        raise InputError(f'{path.name} needs a column called "name". Its columns are: {listed(attributes.columns)}.')
    districts = gpd.GeoDataFrame({"name": names_in(attributes, column).to_numpy()}, geometry=shapes.to_numpy())
    return districts.set_crs(LONGITUDE_LATITUDE).dissolve("name", as_index=False)


def names_in(sheet: Sheet, column: str) -> pd.Series:
    word = "District" if "name" in column.lower() else column.replace("_", " ").title()
    return sheet[column].map(partial(place_name, word=word))


def place_name(text: str, word: str) -> str:
    """A bare number gets the word in front, however a spreadsheet wrote it: 07 and 7.0 become "Ward 7"."""
    number = re.fullmatch(r"""(?:=?"|')?0*(\d+[A-Z]?)(?:[.,]0+)?"?""", text)
    return f"{word} {number[1]}" if number else " ".join(text.split())


def find_borders(areas: gpd.GeoDataFrame) -> pd.DataFrame:
    """Queen contiguity, also across slivers and where two areas touch without sharing a vertex."""
    shapes = areas.geometry.to_numpy()
    a, b = shapely.STRtree(shapes).query(shapes, "dwithin", WIDEST_SLIVER)
    return pd.DataFrame({"a": a[a < b], "b": b[a < b]}, dtype="int32").sort_values(["a", "b"], ignore_index=True)


def describe_components(city: City) -> list[str]:
    """Sentences that name the islands and the separate parts of the map, since neither borrows from the rest."""
    graph, labels = Graph.from_pairs(len(city.areas), city.borders.to_numpy()), city.areas["label"]
    found = []
    if islands := labels[graph.islands].tolist():
        found.append(f"{plural(len(islands), 'area')} with no neighbor by border: {listed(islands, 8, '; ')}.")
    parts = labels[~graph.islands].groupby(graph.components[~graph.islands]).agg(["size", "first"])
    if len(parts) > 1:
        smaller = parts.sort_values("size", ascending=False, kind="stable")[1:]
        named = [f"{size:,} areas with {first}" for size, first in smaller.to_numpy()]
        found.append(f"The map is in {len(parts)} separate parts. Apart from the largest: {listed(named, 8, '; ')}.")
    return found


def _read_polygons(path: Path, crs: CRS | None) -> tuple[gpd.GeoSeries, Sheet, CRS]:
    frame = read_shapes(path)
    if not isinstance(frame, gpd.GeoDataFrame) or not _is_polygon(frame).any():
        raise InputError(f"{path.name} has no polygons.")
    if not _is_polygon(frame).all():
        raise InputError(
            f"Feature {np.argmin(_is_polygon(frame)) + 1} of {path.name} is not a polygon, or has no shape. "
            "Repair or delete it, so that no area goes missing unnoticed."
        )

    shapes, own_crs = in_degrees(frame, path, crs)
    shapes = shapes.where(shapes.is_valid, shapes.make_valid(method="structure", keep_collapsed=False))
    return shapes, as_sheet(path.name, pd.DataFrame(frame.drop(columns=frame.geometry.name))), own_crs


def in_degrees(frame: gpd.GeoDataFrame, path: Path, crs: CRS | None) -> tuple[gpd.GeoSeries, CRS]:
    """Its shapes in longitude and latitude, and the system that they were in."""
    is_small = (np.abs(frame.total_bounds) <= [180, 90, 180, 90]).all()
    own_crs = frame.crs
    if own_crs is None or (own_crs.is_geographic and not is_small):
        own_crs = LONGITUDE_LATITUDE if is_small else crs
    if own_crs is None:
        raise InputError(
            f"{path.name} does not say what its coordinates are. Include its .prj file, or give the coordinate system.",
            "crs",
        )
    shapes = frame.geometry.set_crs(own_crs, allow_override=True).force_2d().to_crs(LONGITUDE_LATITUDE)
    if not np.isfinite(shapes.total_bounds).all():
        raise InputError(f"The coordinates in {path.name} do not fit the system {own_crs.name}.")
    return shapes, own_crs


def _is_polygon(frame: gpd.GeoDataFrame) -> np.ndarray:
    return shapely.area(frame.geometry.to_numpy()) > 0


def _area_ids(attributes: Sheet, id_columns: list[str]) -> tuple[str, pd.Series]:
    """Given columns are joined end to end until they tell the areas apart. Rows that still share an id merge."""
    given = [column for name in id_columns if (column := attributes.named(name))]
    if given:
        ids = clean_ids(attributes[given[0]])
        for column in given[1:]:
            ids = ids if ids.is_unique else ids + clean_ids(attributes[column])
        if (ids == "").any():
            raise attributes.fault(given[0], ids == "", "is blank, and every area needs an id.")
        return given[0], ids
    unique = [column for column in attributes.columns if attributes[column].is_unique and attributes[column].all()]
    for column in attributes.matching(*ID_NAMES):
        if column in unique:
            return column, clean_ids(attributes[column])
    if not attributes.columns:
        raise InputError(f"{attributes.name} has shapes and no columns. Every area needs an id or a name.")
    raise attributes.which("identifies an area", "id", unique or attributes.columns)


def with_names(city: City, boundaries: Boundaries, keep_names: bool) -> City:
    """Areas are designated after the first layer of districts, or else the boundaries' own column."""
    districts = city.areas["district"] if keep_names else pd.Series("", city.areas.index)
    if layers := district_layers(city):
        name, first = next(iter(layers.items()))
        districts = districts.mask(
            districts == "", np.append(first["name"], "")[main_districts(area_shares(city, name))]
        )
    elif (column := boundaries.attributes.first(_DISTRICT_COLUMN)) and column != boundaries.id_column:
        districts = names_in(boundaries.attributes, column).set_axis(city.areas.index)
    areas, designations = city.areas, designations_of(boundaries, districts)
    labels = areas["label"].mask(areas["label"] == areas["designation"], designations)
    return replace(city, areas=areas.assign(label=labels, designation=designations, district=districts))


def designations_of(boundaries: Boundaries, districts: pd.Series) -> pd.Series:
    ids, attributes = boundaries.areas["id"], boundaries.attributes
    if ids.str.fullmatch(r"\d{11,12}").all():
        tract = "tract " + ids.str[5:9].str.lstrip("0") + ("." + ids.str[9:11]).replace(".00", "")
        own = tract + ("-" + ids.str[11:]).replace("-", "")
    elif column := attributes.first(r"(area|beat)?name|namelsad\d*|label"):
        own = attributes[column].reset_index(drop=True)
        own = own.mask(own == "", ids)
    else:
        own = ("beat " if "beat" in boundaries.id_column.lower() else "area ") + ids
    labels = (districts + ", " + own).mask(districts == "", own.str[:1].str.upper() + own.str[1:])
    return labels.mask(labels.duplicated(keep=False), labels + " (" + ids + ")")
