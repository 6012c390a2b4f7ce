"""A city's initiatives: where the department acted, and when. They are one file in its folder, beside its pins."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from spatialcrime import audit
from spatialcrime.city import pin_files
from spatialcrime.city.city import City
from spatialcrime.errors import InputError
from spatialcrime.files import replace_file
from spatialcrime.filters import NO_FILTER, Filter
from spatialcrime.text import listed

FORMAT_VERSION, FILE = 1, "initiatives.json"
LONGEST_NAME = 80


@dataclass(frozen=True)
class Initiative:
    name: str
    start: date
    end: date | None
    """Its last day. None while it goes on."""
    shapes: tuple[str, ...]
    """Polygons as WKT, in longitude and latitude."""
    area_ids: tuple[str, ...] = ()
    """If its places are whole areas. The shapes stand in once the city has other areas."""
    crimes: tuple[str, ...] = ()
    filter: Filter = NO_FILTER
    """With the crimes, what it is aimed at."""

    def __post_init__(self) -> None:
        if self.end and self.end < self.start:
            raise InputError(f"The initiative starts ({self.start}) after it ends ({self.end}).")
        if not self.shapes:
            raise InputError("An initiative needs at least one place.")

    def to_plain(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self), default=date.isoformat))

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Initiative:
        start, end = date.fromisoformat(plain["start"]), plain["end"] and date.fromisoformat(plain["end"])
        shapes, area_ids, crimes = (tuple(plain[name]) for name in ("shapes", "area_ids", "crimes"))
        return cls(str(plain["name"]), start, end, shapes, area_ids, crimes, Filter.of(**plain["filter"]))


def on_areas(city: City, rows: Iterable[int]) -> dict[str, Any]:
    """An initiative's places, as its fields."""
    areas = city.areas.iloc[sorted(set(rows))]
    return {"shapes": tuple(areas.geometry.to_wkt(rounding_precision=7)), "area_ids": tuple(areas["id"])}


def on_shapes(shapes: Iterable[shapely.Geometry]) -> dict[str, Any]:
    valid = shapely.make_valid(np.array(list(shapes), object), method="structure", keep_collapsed=False)
    return {"shapes": tuple(shapely.to_wkt(valid[shapely.area(valid) > 0], rounding_precision=7))}


def inside_corners(corners: Sequence[Sequence[float]]) -> dict[str, Any]:
    """The places of a shape drawn corner by corner. It has none until there are three."""
    return on_shapes([shapely.Polygon(corners)] if len(corners) > 2 else [])


def stored(city: str) -> dict[str, Initiative]:
    """By name, in the order that they were saved."""
    try:
        return parse(_path(city).read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(f"{_path(city)} could not be read: {error.strerror}.") from error


def named(city: str, name: str) -> Initiative:
    known = stored(city)
    if found := next((own for key, own in known.items() if key.casefold() == name.strip().casefold()), None):
        return found
    raise InputError(f'{city} has no initiative "{name}". It has: {listed(known) or "none"}.')


def add(city: str, initiative: Initiative) -> None:
    if not 0 < len(initiative.name.strip()) <= LONGEST_NAME:
        raise InputError(f"An initiative needs a name of up to {LONGEST_NAME} characters.")
    with pin_files.locked(city):
        if initiative.name.casefold() in map(str.casefold, known := stored(city)):
            raise InputError(f'{city} already has an initiative "{initiative.name}". Choose another name.')
        _write(city, known | {initiative.name: initiative})


def remove(city: str, name: str) -> None:
    with audit.logged("remove initiative", city, initiative=name), pin_files.locked(city):
        _write(city, {key: own for key, own in stored(city).items() if key != name})


def for_backup(city: str) -> bytes | None:
    return _path(city).read_bytes() if _path(city).exists() else None


def restore(city: str, content: bytes | None) -> None:
    """A backup's join those that are there, which keep their names."""
    if content:
        with pin_files.locked(city):
            known = stored(city)
            _write(city, known | parse(content) | known)


def _path(city: str) -> Path:
    return pin_files.folder_of(city).with_name(FILE)


def parse(content: bytes | None) -> dict[str, Initiative]:
    if content is None:
        return {}
    try:
        plain = json.loads(content)
        if plain["format_version"] > FORMAT_VERSION:
            raise InputError("The initiatives were saved by a newer spatialcrime. Upgrade to open them.")
        return {own.name: own for own in map(Initiative.from_plain, plain["initiatives"])}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"The city’s {FILE} is damaged. Restore it from a backup, or delete it.") from error


def _write(city: str, initiatives: dict[str, Initiative]) -> None:
    plain = {"format_version": FORMAT_VERSION, "initiatives": [own.to_plain() for own in initiatives.values()]}
    replace_file(_path(city), json.dumps(plain).encode())
