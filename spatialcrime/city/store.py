"""Cities on disk: a folder of Parquet files, and a manifest that names the current ones.

Files are named by their content and the manifest is replaced last, in one step, so a write that fails or
is killed leaves the earlier city whole.
"""

import hashlib
import io
import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from filelock import FileLock

from spatialcrime.city.city import BY_MONTH, BY_TIME, City, CrimeType, Group, Measure, Span, TripRecord
from spatialcrime.city.districts.layers import USUAL_LAYER
from spatialcrime.city.migration import with_sensitive_records
from spatialcrime.city.records import stand_for_months
from spatialcrime.errors import DamagedError, InputError
from spatialcrime.files import patiently, replace_file
from spatialcrime.filters import Filter

FORMAT_VERSION = 5
MANIFEST, PINS = "city.json", "pins"
GEO_TABLES = ("areas", "districts", "streets", "water")
TABLES = (
    *GEO_TABLES,
    "borders",
    "values",
    "incidents",
    "dropped",
    "counts",
    "commuting",
    "places",
    "trips",
    "transit",
    "count_history",
    "measure_history",
)


def folder_name(name: str) -> str:
    """Safe on every file system, and the same for names that differ only in case."""
    key = name.strip().casefold()
    return f"{re.sub('[^a-z0-9]+', '-', key).strip('-')[:40] or 'city'}-{_digest(key.encode())[:8]}"


def write(city: City, folder: Path, replacing: str | None = None) -> str:
    """Returns its fingerprint. With `replacing`, the fingerprint of the city that must still be there."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    files = serialize(city)
    with _lock(folder):
        manifest = folder / MANIFEST
        if replacing and (not manifest.exists() or _digest(manifest.read_bytes()) != replacing):
            raise InputError(f"{city.name} was changed by someone else meanwhile, so nothing was stored. Try again.")
        for name, content in files.items():
            replace_file(folder / name, content)
        for leftover in folder.glob("*.parquet"):
            # One that is being read on Windows goes the next time.
            with suppress(PermissionError):
                if leftover.name not in files:
                    leftover.unlink()
    return _digest(files[MANIFEST])


def serialize(city: City) -> dict[str, bytes]:
    """The city's files by name, the manifest last."""
    contents = {table: _to_parquet(frame) for table in TABLES if (frame := getattr(city, table)) is not None}
    files = {table: f"{table}-{_digest(content)}.parquet" for table, content in contents.items()}
    manifest = {
        "format_version": FORMAT_VERSION,
        "name": city.name,
        "simulated": city.simulated,
        "files": files,
        "measures": {name: asdict(measure) for name, measure in city.measures.items()},
        "crime_types": {name: asdict(crime_type) for name, crime_type in city.crime_types.items()},
        "groups": {name: asdict(group) for name, group in city.groups.items()},
        "tally": city.tally,
        "withheld": city.withheld,
        "trip_record": city.trip_record and asdict(city.trip_record),
        "notes": city.notes,
        "warnings": city.warnings,
        "mapping": city.mapping,
    }
    text = json.dumps(manifest, indent=1, default=date.isoformat).encode()
    return {files[table]: content for table, content in contents.items()} | {MANIFEST: text}


def read(folder: Path) -> City:
    """It takes no lock, so that a folder which cannot be written to opens too."""
    try:
        return _read_current(folder)
    except PermissionError as error:
        raise InputError(f"You may not read the city stored in {folder}. Ask its owner for access.") from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedError(
            f"The city stored in {folder} is damaged ({error}). Import it again, or remove it."
        ) from error


def _read_current(folder: Path) -> City:
    manifest = (folder / MANIFEST).read_bytes()
    try:
        return deserialize(lambda name: manifest if name == MANIFEST else (folder / name).read_bytes())
    except FileNotFoundError:
        if (folder / MANIFEST).read_bytes() == manifest:
            raise
        # It was stored anew meanwhile.
        return _read_current(folder)


def deserialize(read_file: Callable[[str], bytes]) -> City:
    text = read_file(MANIFEST)
    # Version 1 had no groups, warnings or mapping.
    manifest = {"warnings": [], "mapping": {}} | json.loads(text)
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(f"{manifest['name']} was stored by a newer spatialcrime. Upgrade to open it.")
    tables = {table: _from_parquet(table, file, read_file(file)) for table, file in manifest["files"].items()}
    if manifest["format_version"] < 3 and "districts" in tables:
        tables["districts"]["layer"] = USUAL_LAYER
    if manifest["format_version"] < 4:
        for rows in (tables[name] for name in ("incidents", "dropped") if name in tables):
            rows["precision"] = _precision(rows)
    if manifest["format_version"] < 5:
        tables["areas"]["designation"] = tables["areas"]["label"]
    city = City(
        name=manifest["name"],
        measures={name: Measure(**fields) for name, fields in manifest["measures"].items()},
        crime_types={name: _crime_type(fields) for name, fields in manifest["crime_types"].items()},
        groups=_groups(manifest),
        trip_record=_trip_record(manifest, tables.get("trips")),
        fingerprint=_digest(text),
        **{name: manifest[name] for name in ("tally", "notes", "warnings", "mapping", "simulated")},
        withheld=manifest.get("withheld", {}),
        **tables,
    )
    return city if manifest["format_version"] >= 5 else with_sensitive_records(city)


@dataclass(frozen=True)
class Choices:
    """What the analyst has set, which outlasts a new import."""

    groups: dict[str, Group] = field(default_factory=dict)
    sensitive_types: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)


def read_choices(folder: Path) -> Choices | None:
    """The analyst's groups and marks, or None if the manifest is damaged."""
    if not (folder / MANIFEST).exists():
        return Choices()
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        marked = [name for name, fields in manifest["crime_types"].items() if fields["sensitive"]]
        return Choices(_groups(manifest), marked, manifest.get("mapping", {}).get("flag", []))
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return None


def stored_name(folder: Path) -> str:
    """A damaged city goes by its folder's name, so that it stays listed and can explain itself."""
    try:
        return str(json.loads((folder / MANIFEST).read_bytes())["name"])
    except OSError, ValueError, KeyError, TypeError:
        return folder.name


def remove(folder: Path) -> None:
    with _lock(folder):
        patiently(Path.unlink, folder / MANIFEST)
    patiently(shutil.rmtree, folder)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / ".lock")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _to_parquet(frame: pd.DataFrame) -> bytes:
    # A dictionary of times or report numbers takes longer to build than all the rest.
    repeating = [
        str(name)
        for name, values in frame.items()
        if name not in ("time", "reported", "report", "line", "longitude", "latitude")
    ]
    buffer = io.BytesIO()
    frame.reset_index(drop=True).to_parquet(buffer, use_dictionary=repeating, write_statistics=False)
    return buffer.getvalue()


def _from_parquet(table: str, name: str, content: bytes) -> Any:
    if name != f"{table}-{_digest(content)}.parquet":
        raise ValueError(f"{name} is not as it was written")
    return (gpd if table in GEO_TABLES else pd).read_parquet(io.BytesIO(content))


def _precision(rows: pd.DataFrame) -> np.ndarray:
    """Until version 4 a month was stored as its first day, with nothing to say so."""
    times, precision = rows["time"].to_numpy(), np.full(len(rows), BY_TIME)
    files = pd.factorize(rows["source"])[0] if "source" in rows else np.zeros(len(rows), int)
    has_days = np.bincount(files, times > times.astype("datetime64[M]")) > 0
    if stand_for_months(times[~has_days[files]]):
        precision[~has_days[files]] = BY_MONTH
    return precision


def _groups(manifest: dict[str, Any]) -> dict[str, Group]:
    return {
        name: Group(
            tuple(group["types"]), tuple(group["kinds"]), group["flagged"], Filter.of(**group.get("filter", {}))
        )
        for name, group in manifest.get("groups", {}).items()
    }


def _crime_type(fields: dict[str, Any]) -> CrimeType:
    return CrimeType(tuple(fields["groups"]), fields["sensitive"], _spans(fields), fields.get("label", ""))


def _trip_record(manifest: dict[str, Any], trips: pd.DataFrame | None) -> TripRecord | None:
    if trips is None:
        return None
    if manifest["format_version"] >= 3:
        return TripRecord(**manifest["trip_record"] | {"spans": _spans(manifest["trip_record"])})
    # Until version 3 only the simulated city had trips, for whole years.
    return TripRecord.of_whole_years(trips)


def _spans(fields: dict[str, Any]) -> tuple[Span, ...]:
    return tuple((date.fromisoformat(first), date.fromisoformat(last)) for first, last in fields["spans"])
