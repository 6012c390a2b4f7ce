"""A city as one file: a full backup, or a copy for sharing. It is a zip of the stored files, and is never unpacked."""

import io
import json
import re
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from pyarrow import parquet

from spatialcrime.city import pin_files, store
from spatialcrime.city.city import AREA_COLUMNS, UNPLACED, City
from spatialcrime.city.districts.columns import stored_columns
from spatialcrime.city.times import HOURS
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.map_files import check_system
from spatialcrime.importing.shared_copy import for_sharing
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.limits import check_file, check_parquet
from spatialcrime.privacy.vocabulary import CONCERNS

SUFFIX = ".spatialcrime"


def file_name(city: str, is_backup: bool) -> str:
    return f"{store.folder_name(city).rpartition('-')[0]}-{'full-backup' if is_backup else 'for-sharing'}{SUFFIX}"


def write_archive(city: City, file: IO[bytes], is_backup: bool = False) -> None:
    files = store.serialize(city if is_backup else for_sharing(city))
    if is_backup:
        files |= {f"{store.PINS}/{name}": content for name, content in pin_files.for_backup(city).items()}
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
        _check_consistent(city)
        return replace(city, mapping=_lasting_answers(city.mapping), pins=pins)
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
    if (rows := city.incidents) is not None and any((rows[own].cat.codes < 0).any() for own in stored_columns(rows)):
        raise ValueError("a district column has a gap")
    if (rows := city.incidents) is not None and not rows["concerns"].between(0, sum(CONCERNS.values())).all():
        raise ValueError("incidents has a sensitive group that is not known")
    if city.trips is not None and not city.trips["hour_of_week"].between(0, HOURS - 1).all():
        raise ValueError("trips has an hour that no week has")
    if len(city.values) != size or set(city.measures) - set(city.values) or set(city.crime_types) != set(city.tally):
        raise ValueError("its parts do not agree")
