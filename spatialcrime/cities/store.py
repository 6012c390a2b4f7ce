"""Cities on disk: a folder of Parquet files, and a manifest that names the current ones.

Files are named by their content and the manifest is replaced last, in one step, so a write that fails or
is killed leaves the earlier city whole.
"""

import hashlib
import io
import json
import os
import re
import shutil
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
from filelock import FileLock

from spatialcrime.cities.city import City, CrimeType, Measure
from spatialcrime.errors import InputError

FORMAT_VERSION = 2
MANIFEST = "city.json"
GEO_TABLES = ("areas", "districts")
TABLES = (
    *GEO_TABLES,
    "borders",
    "values",
    "incidents",
    "counts",
    "commuting",
    "places",
    "trips",
    "count_history",
    "measure_history",
)


def folder_name(name: str) -> str:
    """Safe on every file system, and the same for names that differ only in case."""
    key = name.strip().casefold()
    return f"{re.sub('[^a-z0-9]+', '-', key).strip('-')[:40] or 'city'}-{_digest(key.encode())[:8]}"


def write(city: City, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    contents = {table: _to_parquet(frame) for table in TABLES if (frame := getattr(city, table)) is not None}
    files = {table: f"{table}-{_digest(content)}.parquet" for table, content in contents.items()}
    manifest = {
        "format_version": FORMAT_VERSION,
        "name": city.name,
        "simulated": city.simulated,
        "files": files,
        "measures": {name: asdict(measure) for name, measure in city.measures.items()},
        "crime_types": {name: asdict(crime_type) for name, crime_type in city.crime_types.items()},
        "tally": city.tally,
        "notes": city.notes,
    }
    with _lock(folder):
        for table, content in contents.items():
            _replace(folder / files[table], content)
        _replace(folder / MANIFEST, json.dumps(manifest, indent=1, default=date.isoformat).encode())
        for leftover in folder.glob("*.parquet"):
            if leftover.name not in files.values():
                leftover.unlink()


def read(folder: Path) -> City:
    try:
        with _lock(folder):
            text = (folder / MANIFEST).read_bytes()
            manifest = json.loads(text)
            if manifest["format_version"] > FORMAT_VERSION:
                raise InputError(f"{manifest['name']} was stored by a newer spatialcrime. Upgrade to open it.")
            tables = {table: _from_parquet(table, folder / file) for table, file in manifest["files"].items()}
        return City(
            name=manifest["name"],
            measures={name: Measure(**fields) for name, fields in manifest["measures"].items()},
            crime_types={name: _crime_type(fields) for name, fields in manifest["crime_types"].items()},
            tally=manifest["tally"],
            notes=manifest["notes"],
            simulated=manifest["simulated"],
            fingerprint=_digest(text),
            **tables,
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The city stored in {folder} is damaged ({error}). Import it again.") from error


def stored_name(folder: Path) -> str:
    """A damaged city goes by its folder's name, so that it stays listed and can explain itself."""
    try:
        return str(json.loads((folder / MANIFEST).read_bytes())["name"])
    except (OSError, ValueError, KeyError, TypeError):
        return folder.name


def remove(folder: Path) -> None:
    with _lock(folder):
        (folder / MANIFEST).unlink(missing_ok=True)
    shutil.rmtree(folder)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / ".lock")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name("partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _to_parquet(frame: pd.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.reset_index(drop=True).to_parquet(buffer)
    return buffer.getvalue()


def _from_parquet(table: str, path: Path) -> Any:
    content = path.read_bytes()
    if not path.stem.endswith(_digest(content)):
        raise ValueError(f"{path.name} is not as it was written")
    return (gpd if table in GEO_TABLES else pd).read_parquet(io.BytesIO(content))


def _crime_type(fields: dict[str, Any]) -> CrimeType:
    spans = tuple((date.fromisoformat(first), date.fromisoformat(last)) for first, last in fields["spans"])
    return CrimeType(tuple(fields["groups"]), fields["sensitive"], spans)
