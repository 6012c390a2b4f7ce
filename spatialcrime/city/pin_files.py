"""The folder of a city's pins, and taking its files into and out of a backup."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from spatialcrime.city.city import City
from spatialcrime.city.store import PINS, folder_name
from spatialcrime.errors import InputError
from spatialcrime.files import replace_file
from spatialcrime.paths import home

ORDER = "order"
NAME = rf"{ORDER}|[0-9]{{1,24}}-[0-9a-f]{{8}}\.json"
# In a backup, this is the fingerprint of a pin that was up to date.
_CURRENT = "current"


def folder_of(city: str) -> Path:
    return home() / "cities" / folder_name(city) / PINS


@contextmanager
def locked(city: str) -> Iterator[Path]:
    with _plain_failure(folder := folder_of(city)):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(folder / ".lock"):
            yield folder


@contextmanager
def _plain_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"The pins in {folder} could not be read or changed: {error.strerror}.") from error


def keys_in(folder: Path) -> list[str]:
    """The pins' keys in the briefing's order. The files say which there are, so a lost order loses none."""
    keys = sorted(path.stem for path in folder.glob("*.json"))
    order = (folder / ORDER).read_text(errors="replace").split() if (folder / ORDER).exists() else []
    return list(dict.fromkeys([*(key for key in order if key in keys), *keys]))


def contents(city: str) -> dict[str, bytes]:
    """By key, in order. It takes no lock, so that a folder which cannot be written to opens too."""
    found, folder = {}, folder_of(city)
    with _plain_failure(folder):
        for key in keys_in(folder):
            # Someone has just removed it.
            with suppress(FileNotFoundError):
                found[key] = (folder / f"{key}.json").read_bytes()
    return found


def for_backup(city: City) -> dict[str, bytes]:
    if not (pins := contents(city.name)):
        return {}
    files = {f"{key}.json": _restamped(content, city.fingerprint, _CURRENT) for key, content in pins.items()}
    return files | {ORDER: "\n".join(pins).encode()}


def restore(city: str, files: dict[str, bytes], fingerprint: str) -> None:
    """A backup's pins come after those that are already there."""
    if not files:
        return
    with locked(city) as folder:
        order = "\n".join(keys_in(folder)).encode() + b"\n" + files.get(ORDER, b"")
        for name, content in (files | {ORDER: order}).items():
            replace_file(folder / name, _restamped(content, _CURRENT, fingerprint))


def _restamped(content: bytes, old: str, new: str) -> bytes:
    """A file that is damaged, or is no pin, stays as it is."""
    with suppress(ValueError, AttributeError):
        if (stored := json.loads(content)).get("fingerprint") == old:
            return json.dumps(stored | {"fingerprint": new}).encode()
    return content
