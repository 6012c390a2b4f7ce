"""Files -> a city. A new city is an empty one, updated."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyproj import CRS

from spatialcrime.city.city import COUNTED, JOBS, LAND, UNPLACED, City, Measure
from spatialcrime.city.coverage import table_spans
from spatialcrime.city.districts.layers import check_layer, layer_name
from spatialcrime.city.groups import CHECKED, cleared_types, named_types, new_type, with_sensitive
from spatialcrime.city.street_names import with_street_names
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.boundaries import (
    LONGITUDE_LATITUDE,
    Boundaries,
    describe_components,
    find_borders,
    read_boundaries,
    read_districts,
    with_names,
)
from spatialcrime.importing.geography.coordinates import parse_crs
from spatialcrime.importing.geography.placing import Placer, check_placed
from spatialcrime.importing.geography.streets import with_streets_and_water
from spatialcrime.importing.incidents.adding import Draft, add_incidents
from spatialcrime.importing.incidents.marks import has_flag
from spatialcrime.importing.measures.area_tables import AreaTables, missing_column, read_area_tables
from spatialcrime.importing.measures.commuting import read_commuting
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.readers import read_sheet
from spatialcrime.importing.tables.sheet import as_sheet
from spatialcrime.importing.trips.adding import with_mobility
from spatialcrime.privacy.records import is_sensitive_type
from spatialcrime.text import listed, squash

MOST_NOTES = 80
_ADDING_UP = ("exclude", "flag", "not_sensitive")
_STILL_COUNTED = (
    "Stored sensitive incidents have no coordinates, so any at an excluded point are still counted. To leave them out "
    "too, import the city again and exclude the point then."
)


def build_city(name: str, sources: Sources) -> City:
    return draft_city(name, sources).city


def draft_city(name: str, sources: Sources, earlier_flags: Sequence[str] = ()) -> Draft:
    """`earlier_flags` are those of the city that it replaces. They hold if the files still have them."""
    boundaries = read_boundaries(Path(sources.areas or ""), list(sources.id), parse_crs(sources.crs))
    empty = City(
        name=name,
        areas=boundaries.areas[["id", "geometry"]].assign(label="", designation="", district=""),
        borders=find_borders(boundaries.areas),
        values=boundaries.areas[["land_km2"]],
        measures={"land_km2": LAND},
        crime_types={},
        tally={},
        notes=[f"{boundaries.attributes.name}: areas are identified by {boundaries.id_column}."],
        mapping={"id_column": boundaries.id_column, "areas_crs": boundaries.crs.to_wkt()},
    )
    flags = list(dict.fromkeys([*sources.flag, *earlier_flags]))
    draft = _extend(empty, boundaries, replace(sources, flag=flags), sources)
    if earlier_flags:
        draft.city.mapping["flag"] = [flag for flag in flags if flag in sources.flag or has_flag(draft.readings, flag)]
    return draft


def draft_update(city: City, given: Sources) -> Draft:
    """The options of earlier imports hold unless they are given anew. Those in _ADDING_UP add up."""
    added: dict[str, Any] = {n: list(dict.fromkeys([*city.mapping.get(n, []), *getattr(given, n)])) for n in _ADDING_UP}
    city = (
        city if added["exclude"] else replace(city, warnings=[text for text in city.warnings if text != _STILL_COUNTED])
    )
    if (
        given.exclude
        and city.incidents is not None
        and (city.incidents["longitude"].isna() & (city.incidents["area"] != UNPLACED)).any()
    ):
        city = replace(city, warnings=[*city.warnings, _STILL_COUNTED])
    return _extend(city, boundaries_of(city), replace(given.over(city.mapping), **added), given)


def boundaries_of(city: City) -> Boundaries:
    areas, id_column = city.areas, city.mapping.get("id_column", "id")
    names = [
        own.removeprefix(f"{district}, ") for own, district in zip(areas["designation"], areas["district"], strict=True)
    ]
    attributes = as_sheet(city.name, pd.DataFrame({"label": [*names], id_column: areas["id"]}))
    own = areas[["id", "geometry"]].assign(land_km2=city.values["land_km2"])
    return Boundaries(own, attributes, id_column, CRS(city.mapping.get("areas_crs", LONGITUDE_LATITUDE)))


def _extend(city: City, boundaries: Boundaries, sources: Sources, given: Sources) -> Draft:
    is_new, placer = (city.areas["label"] == "").all(), Placer(boundaries, sources)
    in_series = city.count_history is not None or city.measure_history is not None
    tables = read_area_tables(sources, boundaries, in_series) if is_new or sources.table else AreaTables()
    for name in given.counts:
        if squash(name) not in map(squash, tables.columns):
            raise missing_column(name, "counts", tables.columns)
    if sources.commuting:
        commuting = read_commuting([Path(path) for path in sources.commuting], boundaries.ids)
        tables.add("jobs", commuting.jobs, replace(JOBS, note=commuting.jobs_note), "commuting")
        tables.notes += commuting.notes
        tables.warnings += commuting.warnings
        city = replace(city, commuting=commuting.flows)
    if tables.values.keys() & city.measures.keys():
        # A warning about a table or commuting lasts until newer ones come in.
        city = replace(city, warnings=[text for text in city.warnings if text == _STILL_COUNTED])
    for path in sources.points:
        city = _with_places(city, Path(path), placer, tables)
    city = _with_counts(_with_measures(city, tables), tables, sources)

    draft = Draft(city, [])
    if sources.incidents or city.incidents is not None:
        draft = add_incidents(city, sources, placer, given)
    elif sources.complete_through or sources.restore:
        raise InputError(f"{city.name} has no incident records to date or to put back.", "complete_through", "restore")
    city = draft.city
    for path in sources.districts:
        city = _with_districts(city, Path(path), sources)
    city = with_streets_and_water(with_mobility(city, sources, placer), sources)
    if is_new or sources.districts or (city.areas["district"] == "").any():
        city = with_names(city, boundaries, keep_names=not sources.districts)
    known = [
        *boundaries.attributes.columns,
        *tables.headings,
        *sorted(placer.columns_seen),
        *city.mapping.get("id", []),
    ]
    for name in given.id:
        if squash(name) not in map(squash, known):
            raise missing_column(name, "id", list(dict.fromkeys(known)))
    _check_cleared(draft, given)
    marked = named_types(city, sources.sensitive) - cleared_types(city, sources.not_sensitive)
    marked = marked.union(city.sensitive_types) - cleared_types(city, given.not_sensitive)
    marked |= named_types(city, given.sensitive, "sensitive")
    found: dict[str, Any] = {"crs": placer.found_systems[0]} if len(placer.found_systems) == 1 else {}
    found |= {CHECKED: True} if given.sensitive or given.not_sensitive else {}
    mapping = {
        name: value for name, value in (city.mapping | found | sources.mapping()).items() if name != "date_order"
    }
    city = with_street_names(with_sensitive(city, marked), afresh=bool(sources.streets))
    if is_new:
        city = replace(city, notes=[*city.notes, *describe_components(city)])
    notes, warnings = (list(dict.fromkeys(lines))[-MOST_NOTES:] for lines in (city.notes, city.warnings))
    return replace(draft, city=replace(city, mapping=mapping, notes=notes, warnings=warnings))


def _check_cleared(draft: Draft, given: Sources) -> None:
    """A column's word can be cleared only while its file is read, since it is not stored."""
    known = {name.casefold() for reason in draft.reasons for name in (reason, reason.rpartition(": ")[0])}
    for name in given.not_sensitive:
        if name.strip().casefold() not in known and not named_types(draft.city, [name]):
            raise InputError(
                f'"{name}" is no crime type, and marks no row of these files. '
                f"Choose from: {listed([*draft.city.sensitive_types, *draft.reasons], 30) or 'nothing'}.",
                "not_sensitive",
            )


def _with_measures(city: City, tables: AreaTables) -> City:
    """A measure replaces any of its name, or adds to its history."""
    history = city.measure_history
    if history is not None:
        dated = [] if tables.measure_history is None else tables.measure_history["name"].unique()
        history = history[~history["name"].isin(set(tables.values) - set(dated))]
    return replace(
        city,
        values=pd.DataFrame(dict(city.values) | tables.values),
        measures=city.measures | tables.measures,
        measure_history=_merged(history, tables.measure_history),
        notes=[*city.notes, *tables.notes],
        warnings=[*city.warnings, *tables.warnings],
    )


def _with_counts(city: City, tables: AreaTables, sources: Sources) -> City:
    new, history = dict(tables.counts), tables.count_history
    columns = [*new, *([] if history is None else history["name"].unique())]
    if not columns:
        return city
    names = {column: column for column in columns}
    if sources.type_name and len(columns) == 1 and not sources.incidents and city.incidents is None:
        names = {columns[0]: sources.type_name}
    types = {
        name: city.crime_types.get(name)
        or replace(new_type(name), sensitive=is_sensitive_type(name) or is_sensitive_type(column))
        for column, name in names.items()
    }
    counts = ({} if city.counts is None else dict(city.counts)) | {names[column]: new[column] for column in new}

    history = _merged(city.count_history, None if history is None else history.assign(name=history["name"].map(names)))
    if history is not None:
        if (history["end"].dt.month - history["start"].dt.month).nunique() > 1 or set(new) & set(history["name"]):
            raise InputError(
                "Some counts are by one kind of period and some by another. Import them as separate cities."
            )
        for name, rows in history.groupby("name", observed=True):
            types[name] = replace(types.get(name) or city.crime_types[name], spans=table_spans(rows))
            counts[name] = rows.groupby("area")["value"].sum(min_count=1).to_numpy()
    return replace(
        city,
        counts=pd.DataFrame(counts),
        count_history=history,
        crime_types=city.crime_types | types,
        tally=city.tally | {name: {COUNTED: int(np.nansum(values))} for name, values in counts.items()},
    )


def _merged(stored: pd.DataFrame | None, new: pd.DataFrame | None) -> pd.DataFrame | None:
    """A newer value wins, but a blank does not."""
    if new is None and (stored is None or stored.empty):
        return None
    rows = pd.concat([stored, new], ignore_index=True).astype({"name": str})
    rows = rows.groupby(["name", "start", "end", "area"], as_index=False)["value"].last()
    return rows.astype({"name": "category"})


def _with_places(city: City, path: Path, placer: Placer, tables: AreaTables) -> City:
    """A layer of points, such as liquor licenses, becomes a count per area named after its file."""
    sheet = read_sheet(path)
    placed = placer.place(sheet, by_coordinates=True)
    check_placed(sheet.name, sheet.columns, bool(placed.notes), placed.area, placed.has_location)
    inside = placed.area != UNPLACED
    layer = re.sub(r"\W+", "_", re.sub(r"(?i)\.(csv|tsv|txt)$", "", path.stem)).lower()
    count = np.bincount(placed.area[inside], minlength=len(city.areas)).astype(float)
    tables.add(layer, count, Measure(layer.replace("_", " ").capitalize(), skewed=True), "points")
    tables.notes.append(f"{path.name}: {inside.sum():,} of {len(inside):,} points lie in an area.")
    points = pd.DataFrame({"layer": layer, "longitude": placed.longitude[inside], "latitude": placed.latitude[inside]})
    others = None if city.places is None else city.places[city.places["layer"] != layer]
    return replace(city, places=pd.concat([others, points], ignore_index=True))


def _with_districts(city: City, path: Path, sources: Sources) -> City:
    """A layer is named after its file, and replaces any of that name."""
    layer, new = layer_name(path), read_districts(path, parse_crs(sources.crs))
    check_layer(path.name, new, city.areas)
    layers = {} if city.districts is None else dict(list(city.districts.groupby("layer", sort=False)))
    return replace(city, districts=pd.concat((layers | {layer: new.assign(layer=layer)}).values(), ignore_index=True))
