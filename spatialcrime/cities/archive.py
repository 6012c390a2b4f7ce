"""A city as one file, to carry to another machine. It is a zip of the stored files, and is never unpacked."""

from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import pandas as pd

from spatialcrime.cities import store
from spatialcrime.cities.city import COUNTED, UNPLACED, WITHHELD, City
from spatialcrime.cities.counting import FURTHER, tally_of
from spatialcrime.cities.limits import check_file
from spatialcrime.cities.offenses import HIDDEN
from spatialcrime.cities.records import every_row
from spatialcrime.errors import InputError

SUFFIX = ".spatialcrime"
_AREA_COLUMNS = {
    "borders": ["a", "b"],
    "commuting": ["home", "work"],
    "incidents": ["area"],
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
            city = store.deserialize(archive.read)
        _check_consistent(city)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, BadZipFile) as error:
        raise InputError(f"{path.name} is not a whole spatialcrime export. Export the city again.") from error
    return city


def without_sensitive(city: City) -> City:
    """Without sensitive types, and without the flagged rows of the others."""
    types = {name: kind for name, kind in city.crime_types.items() if not kind.sensitive}
    tally = {name: city.tally[name] for name in types}
    tables: dict[str, Any] = {}
    for name, column in (("incidents", "type"), ("dropped", "type"), ("count_history", "name")):
        if (rows := getattr(city, name)) is not None:
            rows = rows[rows[column].isin(types) & ~rows.get("flagged", pd.Series(False, rows.index))]
            tables[name] = rows.assign(**{column: rows[column].cat.remove_unused_categories()}) if len(rows) else None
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


def _check_consistent(city: City) -> None:
    size = len(city.areas)
    for table, columns in _AREA_COLUMNS.items():
        if (rows := getattr(city, table)) is not None and len(rows):
            numbers = rows[columns].to_numpy(int)
            if numbers.min() < (UNPLACED if table == "incidents" else 0) or numbers.max() >= size:
                raise ValueError(f"{table} names an area that is not there")
    if len(city.values) != size or set(city.measures) - set(city.values) or set(city.crime_types) != set(city.tally):
        raise ValueError("its parts do not agree")
