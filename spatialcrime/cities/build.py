"""Files -> a stored city."""

import re
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS
from pyproj.exceptions import CRSError
from tzfpy import get_tz

from spatialcrime.cities import catalog
from spatialcrime.cities.area_tables import AreaTables, read_area_tables
from spatialcrime.cities.boundaries import Boundaries, find_borders, read_boundaries, read_districts
from spatialcrime.cities.city import COUNTED, JOBS, LAND, UNPLACED, City, CrimeType, Measure
from spatialcrime.cities.commuting import read_commuting
from spatialcrime.cities.counting import Counted, count_incidents
from spatialcrime.cities.coverage import table_spans
from spatialcrime.cities.ids import AreaIds
from spatialcrime.cities.incidents import read_incidents
from spatialcrime.cities.labels import districts_of, labels_of
from spatialcrime.cities.offenses import is_sensitive, suggest_groups
from spatialcrime.cities.placing import place
from spatialcrime.cities.sheet import listed, read_sheet
from spatialcrime.cities.sources import Sources
from spatialcrime.errors import InputError

STORED_COLUMNS = ["type", "time", "area", "weight", "flagged", "report", "longitude", "latitude"]


def import_city(name: str, sources: Sources) -> City:
    """Build a city and store it, replacing any of the same name. On an error, nothing stored changes."""
    catalog.own_folder(name)  # Refuses a bad name before the slow part.
    catalog.save_city(build_city(name.strip(), sources))
    return catalog.load_city(name)


def build_city(name: str, sources: Sources) -> City:
    if not (sources.incidents or sources.counts):
        raise InputError("A city needs crime data: give --incidents, or --table with --counts.")
    crs = _crs(sources.crs)
    boundaries = read_boundaries(Path(sources.areas), list(sources.id), crs)
    areas = boundaries.areas
    notes = [f"{boundaries.attributes.name}: areas are identified by {boundaries.id_column}."]

    tables = read_area_tables(sources, boundaries)
    notes += tables.notes
    commuting = None
    if sources.commuting:
        commuting = read_commuting([Path(path) for path in sources.commuting], AreaIds(areas["id"]))
        tables.add("jobs", commuting.jobs, JOBS, "commuting")
        notes += commuting.notes
    places = [_add_places(Path(path), boundaries, crs, tables, notes) for path in sources.points]

    counted = None
    if sources.incidents:
        files = read_incidents(sources, boundaries, crs, _timezone(sources.timezone, areas))
        notes += [f"{file.name}: {' '.join(file.notes)}" for file in files]
        counted = count_incidents(files)
        notes += counted.notes
    counts, history, sensitive = pd.DataFrame(tables.counts), tables.count_history, list(sources.sensitive)
    if sources.type_name and len(counts.columns) == 1 and not counted:
        sensitive += [sources.type_name] if is_sensitive(counts.columns[0]) else []
        counts.columns = [sources.type_name]
        history = None if history is None else history.assign(name=sources.type_name)
    crime_types = _crime_types(counted, counts, sensitive)
    for kind, rows in () if history is None else history.groupby("name"):
        crime_types[kind] = replace(crime_types[kind], spans=table_spans(rows))

    districts = read_districts(Path(sources.districts), crs) if sources.districts else None
    district = districts_of(boundaries, districts, counted.rows if counted else None)
    if districts is not None and (district == "").all():
        raise InputError(f"The districts in {sources.districts} do not overlap the areas.")
    return City(
        name=name,
        areas=areas[["id", "geometry"]].assign(label=labels_of(boundaries, district), district=district),
        borders=find_borders(areas),
        values=pd.DataFrame({"land_km2": areas["land_km2"], **tables.values}),
        measures={"land_km2": LAND, **tables.measures},
        crime_types=crime_types,
        tally=(counted.tally if counted else {}) | {kind: {COUNTED: int(n)} for kind, n in counts.sum().items()},
        incidents=without_private_points(counted.rows[STORED_COLUMNS], crime_types) if counted else None,
        counts=None if counts.empty else counts,
        count_history=_compact(history),
        measure_history=_compact(tables.measure_history),
        commuting=commuting.flows if commuting else None,
        districts=districts,
        places=pd.concat(places) if places else None,
        notes=notes,
    )


def without_private_points(incidents: pd.DataFrame, crime_types: dict[str, CrimeType]) -> pd.DataFrame:
    """Sensitive offenses are never drawn as points, so their coordinates are not kept."""
    private = incidents["flagged"] | incidents["type"].isin([n for n, kind in crime_types.items() if kind.sensitive])
    return incidents.assign(**{axis: incidents[axis].mask(private) for axis in ("longitude", "latitude")})


def _compact(history: pd.DataFrame | None) -> pd.DataFrame | None:
    return None if history is None else history.astype({"name": "category"})


def _crime_types(counted: Counted | None, counts: pd.DataFrame, also_sensitive: list[str]) -> dict[str, CrimeType]:
    spans = counted.spans if counted else {}
    if clashes := [name for name in counts if name in spans]:
        raise InputError(f'"{clashes[0]}" is both a column of counts and a type of incident. Rename the column.')
    names = [*spans, *counts]
    marked = set()
    for wanted in also_sensitive:
        matches = {name for name in names if wanted.casefold() in map(str.casefold, (name, *suggest_groups(name)))}
        if not matches:
            raise InputError(f'There is no crime type "{wanted}" (--sensitive). The types are: {listed(names, 30)}.')
        marked |= matches
    if counted:
        flagged_share = counted.rows.groupby("type")["flagged"].mean()
        marked |= set(flagged_share.index[flagged_share > 0.5])
    return {
        name: CrimeType(suggest_groups(name), name in marked or is_sensitive(name), spans.get(name, ()))
        for name in names
    }


def _add_places(
    path: Path, boundaries: Boundaries, crs: CRS | None, tables: AreaTables, notes: list[str]
) -> pd.DataFrame:
    """A layer of points, such as liquor licenses, becomes a count per area named after its file."""
    placed = place(read_sheet(path), boundaries, crs, [], by_coordinates=True)
    inside = placed.area != UNPLACED
    layer = re.sub(r"\W+", "_", path.name.partition(".")[0]).lower()
    count = np.bincount(placed.area[inside], minlength=len(boundaries.areas)).astype(float)
    tables.add(layer, count, Measure(layer.replace("_", " ").capitalize(), skewed=True), "points")
    notes.append(f"{path.name}: {inside.sum():,} of {len(inside):,} points lie in an area.")
    return pd.DataFrame({"layer": layer, "longitude": placed.longitude[inside], "latitude": placed.latitude[inside]})


def _crs(text: str | None) -> CRS | None:
    try:
        return CRS(text) if text else None
    except CRSError as error:
        raise InputError(f'"{text}" is not a known coordinate system (--crs). Write it like EPSG:2263.') from error


def _timezone(given: str | None, areas: gpd.GeoDataFrame) -> str:
    point = areas.geometry.iloc[len(areas) // 2].representative_point()
    try:
        return ZoneInfo(given or get_tz(point.x, point.y)).key
    except (KeyError, ValueError, OSError) as error:
        raise InputError(f'"{given}" is not a known time zone (--timezone). Write it like America/Chicago.') from error
