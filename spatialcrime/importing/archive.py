"""A city as one file: a full backup, or a copy for sharing. It is a zip of the stored files, and is never unpacked."""

import io
import json
import re
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd
from pyarrow import parquet

from spatialcrime.city import initiatives, pin_files, store
from spatialcrime.city.choices import city_totals, crime_choices, totals_of
from spatialcrime.city.city import AREA_COLUMNS, COUNTED, UNPLACED, WITHHELD, City
from spatialcrime.city.groups import ALL
from spatialcrime.city.records import HOURS, every_row, tally_of
from spatialcrime.city.street_names import with_street_names
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.hexagons import is_grid, shrunk
from spatialcrime.importing.incidents.details import without_digests
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.limits import check_file, check_parquet
from spatialcrime.importing.tables.map_files import check_system
from spatialcrime.privacy.records import is_sensitive, measures_sensitive_crime
from spatialcrime.privacy.vocabulary import CONCERNS

SUFFIX = ".spatialcrime"

SHARED = "This is a copy for sharing. It has no sensitive records, report numbers, line numbers or uncounted rows."


def file_name(city: str, is_backup: bool) -> str:
    return f"{store.folder_name(city).rpartition('-')[0]}-{'full-backup' if is_backup else 'for-sharing'}{SUFFIX}"


def write_archive(city: City, file: IO[bytes], is_backup: bool = False) -> None:
    files = store.serialize(city if is_backup else for_sharing(city))
    if is_backup:
        files |= {f"{store.PINS}/{name}": content for name, content in pin_files.for_backup(city).items()}
        files |= {initiatives.FILE: own} if (own := initiatives.for_backup(city.name)) else {}
    with ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(ZipInfo(name), content)


def read_archive(path: Path) -> City:
    try:
        check_file(path)
        with ZipFile(path) as archive:
            city = store.deserialize(partial(_checked_member, path, archive))
            names = (re.fullmatch(rf"{store.PINS}/({pin_files.NAME})", name) for name in archive.namelist())
            pins = {name[1]: archive.read(name[0]) for name in names if name}
            saved = archive.read(initiatives.FILE) if initiatives.FILE in archive.namelist() else None
        _check_consistent(city)
        initiatives.parse(saved)
        return replace(city, mapping=_lasting_answers(city.mapping), pins=pins, initiatives=saved)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, BadZipFile) as error:
        raise InputError(f"{path.name} is not a whole spatialcrime export. Export the city again.") from error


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
    for table, columns in AREA_COLUMNS.items():
        if (rows := getattr(city, table)) is not None and len(rows):
            numbers = rows[columns].to_numpy(int)
            if numbers.min() < (UNPLACED if table in ("incidents", "trips") else 0) or numbers.max() >= size:
                raise ValueError(f"{table} names an area that is not there")
    if (rows := city.incidents) is not None and any(
        (values.cat.codes < 0).any() for _, values in rows.select_dtypes("category").items()
    ):
        raise ValueError("a column of incidents has a gap")
    if (rows := city.incidents) is not None and not rows["concerns"].between(0, sum(CONCERNS.values())).all():
        raise ValueError("incidents has a sensitive group that is not known")
    if city.trips is not None and not city.trips["hour_of_week"].between(0, HOURS - 1).all():
        raise ValueError("trips has an hour that no week has")
    if len(city.values) != size or set(city.measures) - set(city.values) or set(city.crime_types) != set(city.tally):
        raise ValueError("its parts do not agree")


def for_sharing(city: City) -> City:
    """The city without its sensitive records, or any trace of where and when they were.

    It keeps only how many each group and remaining type lacks, over the whole city and record.
    """
    types = {name: kind for name, kind in city.crime_types.items() if not kind.sensitive}
    tables: dict[str, Any] = {"dropped": None}
    if (rows := city.incidents) is not None:
        tables["incidents"] = _without_gaps(without_digests(rows[~is_sensitive(rows, city.sensitive_types)]))
    if (rows := city.count_history) is not None:
        tables["count_history"] = _without_gaps(rows[rows["name"].isin(types)])
    if city.counts is not None:
        tables["counts"] = None if (counts := city.counts.filter(list(types))).empty else counts
    copy = replace(city, **tables)
    if city.crime_types and copy.incidents is None and copy.counts is None:
        raise InputError(f"Every record of {city.name} is sensitive, so a copy for sharing would be empty.")
    if copy.incidents is not None and is_grid(city):
        # A hexagon with nothing in it would show where a sensitive record was.
        copy = shrunk(copy)
    copy = with_street_names(copy, afresh=True)
    copy = replace(
        copy, measures={name: own for name, own in city.measures.items() if not measures_sensitive_crime(name)}
    )
    if (rows := copy.measure_history) is not None:
        copy = replace(copy, measure_history=_without_gaps(rows[rows["name"].isin(copy.measures)]))

    tally = {name: city.tally[name] for name in types if copy.counts is not None and name in copy.counts}
    tally |= {} if copy.incidents is None else tally_of(every_row(copy))
    totals = city_totals(city)
    lacking = totals[totals["sensitive"]].groupby("type")[COUNTED].sum()
    for name, outcomes in tally.items():
        if count := int(lacking.get(name, 0)) + city.tally[name].get(WITHHELD, 0):
            tally[name] = outcomes | {WITHHELD: count}
    withheld = {
        choice.name: None if choice.filter else count
        for label, choice in crime_choices(city).items()
        if choice.is_group and (count := int(totals_of(city, [label]).query("sensitive")[COUNTED].sum()))
    }
    withheld |= {ALL: int(lacking.sum())} if lacking.any() else {}
    return replace(
        copy,
        crime_types={name: kind for name, kind in types.items() if name in tally},
        tally=tally,
        values=copy.values[list(copy.measures)],
        withheld=withheld
        | {name: count and count + (withheld.get(name) or 0) for name, count in city.withheld.items()},
        groups={
            name: replace(own, types=tuple(n for n in own.types if n in tally)) for name, own in city.groups.items()
        },
        # The import's notes quote line numbers, and counts for single files.
        notes=[SHARED],
    )


def _without_gaps(rows: pd.DataFrame) -> pd.DataFrame | None:
    """Missing line numbers, report numbers and names would each show where a record was taken out."""
    if rows.empty:
        return None
    used = {name: rows[name].cat.set_categories(sorted(rows[name].unique())) for name in rows.select_dtypes("category")}
    used.pop("outcome", None)
    return rows.assign(**used, **{name: np.zeros_like(rows[name]) for name in ("line", "report") if name in rows})
