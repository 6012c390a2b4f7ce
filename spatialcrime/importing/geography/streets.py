"""Files of street centerlines and of water -> what a city's maps draw over their colors."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialcrime.city.city import HIGHWAY, LOCAL, MAJOR, City
from spatialcrime.city.locating import METERS_PER_DEGREE, in_meters
from spatialcrime.city.street_names import ROUTE
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.boundaries import LONGITUDE_LATITUDE, in_degrees
from spatialcrime.importing.geography.coordinates import parse_crs
from spatialcrime.importing.geography.street_text import printed_name
from spatialcrime.importing.sources import File, Sources
from spatialcrime.importing.tables.map_files import read_shapes
from spatialcrime.importing.tables.sheet import Sheet, as_sheet
from spatialcrime.text import listed, plural

# These match a whole heading, without case or punctuation, and are in order of preference.
_FULL_NAME = (
    r"(st|street|road)?full(st|street|road)?(name|nam)|.*namefull|lfname|full(st|street)|(street|st|road|route)?label",
    "routename",
)
_NAME = (r"(street|str?|road|rd)(name|nam|nm)|street", r"name|nom|nombre|nome|strasse|onstreet")
_ANY_NAME = r"(?!.*(from|to|cross|city|county|muni|owner|user|edit|alt|alias|old|zip)).*(name|nme).*"
_BEFORE = (r"(st|street)?(pre(fix)?(dir(ection(al)?)?)?|dirprefix)",)
_AFTER = (
    r"(st|street)(pos)?(type?|suffix)|(post|suf)type|suffix",
    r"(st|street)?((post?|suf(fix)?)dir(ection(al)?)?|quad(rant)?)",
)
_CLASS = (r"mtfcc|highway|fclass|(road|street|rd|st)?(func(tional)?)?(class(ification)?|cl|category)|roadtype",)
# The codes are TIGER's: primary and secondary roads, then trails, walkways, stairs, alleys, lots and paths.
_UNDRAWN = -1
_RANKS = {
    _UNDRAWN: r"S1(5..|7[1238].|8..)|.*(alley|driveway|walkway|foot|trail|path|cycleway|steps|parking|proposed).*",
    LOCAL: r".*(ramp|link).*",
    HIGHWAY: r"S1100|.*(interstate|freeway|expressway|motorway).*",
    MAJOR: r"S1200|.*(arterial|primary|secondary|trunk|major|highway).*",
}
# Where a file ranks fewer than this share of its length as major, the longest streets make up the rest.
MAJOR_SHARE = 0.18
MOST_LINES, LONGEST_NAME = 1_000_000, 60
MARGIN_METERS, TOLERANCE_METERS, SMALLEST_POND = 150, 1, 2000


def with_streets_and_water(city: City, sources: Sources) -> City:
    """New files replace the stored ones."""
    if sources.streets:
        lines = pd.concat([_read_streets(Path(path), sources) for path in sources.streets], ignore_index=True)
        if lines.empty:
            raise InputError(f"{_names(sources.streets)} has only paths and alleys, which are not drawn.", "streets")
        if (streets := _near(_merged(lines), city)).empty:
            raise InputError(f"No street in {_names(sources.streets)} lies in the city.", "streets")
        named = streets["name"][streets["name"] != ""].nunique()
        note = f"{_names(sources.streets)}: {plural(named, 'named street')} in the city."
        note += "" if named else ' To name them, give the file a column called "name".'
        city = replace(city, streets=_with_major_streets(streets), notes=[*city.notes, note])
    if sources.water:
        shapes = np.concatenate([_read(Path(path), 2, "polygons", sources)[0] for path in sources.water])
        water = _without_ponds(_near(_table({}, shapely.make_valid(shapes, method="structure")), city))
        # A county's file may well have none in one of its towns.
        notes = [f"No water in {_names(sources.water)} lies in the city."] if water is None else []
        city = replace(city, water=city.water if water is None else water, notes=[*city.notes, *notes])
    return city


def clipped(city: City) -> City:
    """The city with only the streets and water that its areas reach."""
    return replace(
        city,
        **{name: _near(table, city) for name in ("streets", "water") if (table := getattr(city, name)) is not None},
    )


def _read(path: Path, dimension: int, noun: str, sources: Sources) -> tuple[np.ndarray, Sheet]:
    frame = read_shapes(path)
    if not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(f"{path.name} has no {noun}.")
    if len(frame) > MOST_LINES:
        raise InputError(f"{path.name} has over {MOST_LINES:,} shapes. Cut it down to the city.")
    if (frame := frame[(shapely.get_dimensions(frame.geometry) == dimension) & ~frame.is_empty]).empty:
        raise InputError(f"{path.name} has no {noun}.")
    attributes = as_sheet(path.name, pd.DataFrame(frame.drop(columns=frame.geometry.name)))
    return in_degrees(frame, path, parse_crs(sources.crs))[0].to_numpy(), attributes


def _read_streets(path: Path, sources: Sources) -> gpd.GeoDataFrame:
    lines, sheet = _read(path, 1, "lines", sources)
    ranks = np.full(len(lines), LOCAL)
    for column in sheet.matching(*_CLASS):
        matches = [sheet[column].str.fullmatch(pattern, case=False).to_numpy() for pattern in _RANKS.values()]
        ranks = np.where(ranks == LOCAL, np.select(matches, list(_RANKS), LOCAL), ranks)
    return _table({"name": _street_names(sheet), "rank": ranks}, lines)[ranks != _UNDRAWN]


def _street_names(sheet: Sheet) -> pd.api.extensions.ExtensionArray:
    """From a column of whole names, or from their parts. A column of numbers holds ids."""
    columns = sheet.matching(*_FULL_NAME, *_NAME, _ANY_NAME)
    worded = {
        column: (sheet[column].str.count(r"\pL") > 0).sum()
        for column in columns
        if sheet[column].nunique() > 1 or len(columns) == 1
    }
    if not any(worded.values()):
        return pd.array([""] * len(sheet.cells), str)
    column = next(column for column, count in worded.items() if count > max(worded.values()) / 2)
    codes, distinct = pd.factorize(_with_parts(sheet, column))
    names = [printed_name(name) if len(name) <= LONGEST_NAME else "" for name in distinct.tolist()]
    return pd.array(names, str).take(codes)


def _with_parts(sheet: Sheet, column: str) -> pd.Series:
    names = sheet[column]
    if column in sheet.matching(*_FULL_NAME):
        return names
    for pattern in (*_AFTER, *_BEFORE):
        if (own := sheet.first(pattern)) and sheet[own].str.fullmatch(r"[A-Za-z. ]{0,15}").all():
            part = sheet[own]
            # Some files have the whole name and its parts too.
            is_there = [
                bool(word) and word.casefold() in name.casefold().split()
                for word, name in zip(part, names, strict=True)
            ]
            if sum(is_there) <= (part != "").sum() / 2:
                names = (part + " " + names if pattern in _BEFORE else names + " " + part).where(names != "", "")
    return names


def _table(columns: dict[str, object], shapes: np.ndarray) -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=LONGITUDE_LATITUDE)


def _merged(lines: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A centerline file has a line for each block, and TIGER repeats a line for each of its names."""
    lines = lines.explode(ignore_index=True).sort_values(["name", "rank"])
    lines = lines[
        (lines.geom_type == "LineString")
        & ~lines[["name", "rank"]].assign(shape=lines.normalize().to_wkb()).duplicated()
    ]
    is_first = ~lines.duplicated(["name", "rank"]).to_numpy()
    merged = shapely.line_merge(shapely.multilinestrings(lines.geometry.to_numpy(), indices=is_first.cumsum() - 1))
    simple = shapely.simplify(merged, TOLERANCE_METERS / METERS_PER_DEGREE, preserve_topology=False)
    return _table({name: lines[name][is_first].array for name in ("name", "rank")}, simple)


def _near(table: gpd.GeoDataFrame, city: City) -> gpd.GeoDataFrame:
    hull = shapely.multipoints(city.areas.get_coordinates()).convex_hull.buffer(
        MARGIN_METERS / METERS_PER_DEGREE, quad_segs=2
    )
    shapely.prepare(hull)
    shapes = table.geometry.to_numpy().copy()
    is_cut = ~shapely.contains(hull, shapes)
    shapes[is_cut] = shapely.intersection(shapes[is_cut], hull)
    return table.assign(geometry=gpd.array.from_shapely(shapes, table.crs))[shapely.length(shapes) > 0].reset_index(
        drop=True
    )


def _names(paths: Sequence[File]) -> str:
    return listed(Path(path).name for path in paths)


def _with_major_streets(streets: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    lengths = pd.Series(shapely.length(in_meters(streets.geometry.to_numpy(), streets.total_bounds[1])))
    is_route = streets["name"].str.count(ROUTE) > 0
    wanted = MAJOR_SHARE * lengths.sum() - lengths[(streets["rank"] == MAJOR) & ~is_route].sum()
    longest = lengths[(streets["rank"] == LOCAL) & (streets["name"] != "")].sort_values(ascending=False, kind="stable")
    promoted = longest.index[longest.cumsum() - longest < wanted]
    return streets.assign(rank=streets["rank"].mask(streets.index.isin(promoted), MAJOR))


def _without_ponds(bodies: gpd.GeoDataFrame) -> gpd.GeoDataFrame | None:
    parts = shapely.get_parts(shapely.union_all(bodies.geometry.to_numpy()))
    parts = parts[shapely.area(in_meters(parts, bodies.total_bounds[1])) >= SMALLEST_POND]
    return _table({}, shapely.simplify(parts, 3 * TOLERANCE_METERS / METERS_PER_DEGREE)) if len(parts) else None
