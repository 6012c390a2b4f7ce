"""A city as one file, to carry to another machine. It is a zip of the stored files, and is never unpacked."""

import io
import json
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
from pyarrow import parquet

from spatialcrime.cities import store
from spatialcrime.cities.city import COUNTED, UNPLACED, WITHHELD, City
from spatialcrime.cities.counting import FURTHER, tally_of
from spatialcrime.cities.district_columns import stored_columns
from spatialcrime.cities.limits import check_file, check_parquet
from spatialcrime.cities.map_files import check_system
from spatialcrime.cities.offenses import HIDDEN
from spatialcrime.cities.records import every_row
from spatialcrime.cities.sources import Sources
from spatialcrime.cities.timing import HOURS
from spatialcrime.errors import InputError

SUFFIX = ".spatialcrime"
_AREA_COLUMNS = {
    "borders": ["a", "b"],
    "commuting": ["home", "work"],
    "incidents": ["area"],
    "trips": ["origin", "destination"],
    "transit": ["a", "b"],
    "count_history": ["area"],
    "measure_history": ["area"],
}


def write_archive(city: City, file: IO[bytes], with_sensitive: bool = False) -> None:
    with ZipFile(file, "w") as archive:
        for name, content in store.serialize(city if with_sensitive else without_sensitive(city)).items():
            archive.writestr(name, content)


def read_archive(path: Path) -> City:
    try:
        check_file(path)
        with ZipFile(path) as archive:
            city = store.deserialize(partial(_checked_member, path, archive))
        _check_consistent(city)
        return replace(city, mapping=_lasting_answers(city.mapping))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, BadZipFile) as error:
        raise InputError(f"{path.name} is not a whole spatialcrime export. Export the city again.") from error


def without_sensitive(city: City) -> City:
    """Without sensitive types, and without the flagged rows of the others."""
    types = {name: kind for name, kind in city.crime_types.items() if not kind.sensitive}
    tally = {name: city.tally[name] for name in types}
    tables: dict[str, Any] = {}
    for name, column in (("incidents", "type"), ("dropped", "type"), ("count_history", "name")):
        if (rows := getattr(city, name)) is not None:
            rows = rows[rows[column].isin(types) & ~rows.get("flagged", pd.Series(False, rows.index))]
            used = {own: rows[own].cat.remove_unused_categories() for own in (column, *stored_columns(rows))}
            tables[name] = rows.assign(**used) if len(rows) else None
    counts = None if city.counts is None else city.counts.filter(list(types))
    if tables.get("dropped") is not None:
        # A further offense whose main one is missing would point to it.
        tables["dropped"] = tables["dropped"][tables["dropped"]["outcome"] != FURTHER]
    public = replace(city, crime_types=types, counts=None if counts is None or counts.empty else counts, **tables)
    if public.incidents is not None and city.incidents is not None:
        for name, outcomes in tally_of(every_row(public)).items():
            withheld = tally[name][COUNTED] - outcomes[COUNTED]
            tally[name] = outcomes | ({WITHHELD: withheld} if withheld >= HIDDEN.stop else {})
    return replace(public, tally=tally, notes=[*city.notes, "Exported without any sensitive records."])


def _checked_member(path: Path, archive: ZipFile, name: str) -> bytes:
    content = archive.read(name)
    if name != store.MANIFEST:
        about = parquet.read_metadata(io.BytesIO(content))
        check_parquet(path, about)
        for key, value in (about.metadata or {}).items():
            if key == b"geo":
                check_system(json.dumps(json.loads(value), ensure_ascii=False))
    return content


def _lasting_answers(mapping: dict[str, Any]) -> dict[str, Any]:
    """An update follows the stored options, so those that name a file of this computer must not come in with them."""
    for name in ("crs", "areas_crs"):
        check_system(mapping.get(name))
    options = {field.name for field in fields(Sources)}
    lasting = Sources().over(mapping).mapping()
    return {name: value for name, value in mapping.items() if name in lasting or name not in options}


def _check_consistent(city: City) -> None:
    size = len(city.areas)
    for table, columns in _AREA_COLUMNS.items():
        if (rows := getattr(city, table)) is not None and len(rows):
            numbers = rows[columns].to_numpy(int)
            if numbers.min() < (UNPLACED if table in ("incidents", "trips") else 0) or numbers.max() >= size:
                raise ValueError(f"{table} names an area that is not there")
    if (rows := city.incidents) is not None and any((rows[own].cat.codes < 0).any() for own in stored_columns(rows)):
        raise ValueError("a district column has a gap")
    if city.trips is not None and not city.trips["hour_of_week"].between(0, HOURS - 1).all():
        raise ValueError("trips has an hour that no week has")
    if len(city.values) != size or set(city.measures) - set(city.values) or set(city.crime_types) != set(city.tally):
        raise ValueError("its parts do not agree")
