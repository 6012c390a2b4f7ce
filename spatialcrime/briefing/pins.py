"""Pinned views on disk: a JSON file each, in the city's folder, so that they outlast its updates and go when it does.

Every change reads, alters and replaces one file under a lock, so that colleagues' changes add up.
"""

import json
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from secrets import token_hex

from spatialcrime import audit
from spatialcrime.analyses.kinds import counted_types, last_day
from spatialcrime.briefing import pin_format
from spatialcrime.city.city import City
from spatialcrime.city.pin_files import ORDER, contents, keys_in, locked
from spatialcrime.errors import InputError
from spatialcrime.files import replace_file
from spatialcrime.text import day
from spatialcrime.views.disclosure import shows_too_much
from spatialcrime.views.view import View, boundaries_of

LONGEST_TITLE, LONGEST_NOTE = 80, 400


@dataclass(frozen=True)
class Pin:
    key: str
    view: View | None
    """None if its file cannot be read."""
    obstacle: str = ""
    """Why it may not be shown or handed out."""
    news: str = ""
    """How the city has changed since."""


def read(city: City) -> list[Pin]:
    """The city's pins, in the briefing's order."""
    return [_open(city, key, content) for key, content in contents(city.name).items()]


def add(city: City, view: View) -> int:
    """Returns its place in the briefing, from 1. The very same view with the same words is not pinned twice."""
    if view.unfinished:
        raise InputError("Some of this view’s models are still being fitted. Pin it when they are done.")
    content = _storable(view)
    with locked(city.name) as folder:
        if content in (stored := list(contents(city.name).values())):
            return stored.index(content) + 1
        keys = [*keys_in(folder), f"{time.time_ns()}-{token_hex(4)}"]
        replace_file(folder / f"{keys[-1]}.json", content)
        replace_file(folder / ORDER, "\n".join(keys).encode())
        return len(keys)


def reword(city: City, key: str, title: str, note: str) -> None:
    with locked(city.name) as folder:
        stored = json.loads(_existing(folder, key).read_bytes())
        replace_file(folder / f"{key}.json", json.dumps(stored | {"title": title, "note": note}).encode())


def refresh(city: City, key: str, view: View) -> None:
    """Gives it this view's numbers. It keeps its words and its place."""
    with locked(city.name) as folder:
        stored = _parsed(_existing(folder, key).read_bytes())
        replace_file(folder / f"{key}.json", _storable(replace(view, title=stored.title, note=stored.note)))


def move(city: City, key: str, steps: int) -> None:
    with locked(city.name) as folder:
        keys = keys_in(folder)
        place = keys.index(_existing(folder, key).stem)
        keys.insert(max(place + steps, 0), keys.pop(place))
        replace_file(folder / ORDER, "\n".join(keys).encode())


def remove(city: City, key: str) -> None:
    with audit.logged("unpin", city.name, pin=key), locked(city.name) as folder:
        (folder / f"{key}.json").unlink(missing_ok=True)


def _open(city: City, key: str, content: bytes) -> Pin:
    try:
        view = _parsed(content)
    except InputError as error:
        return Pin(key, None, str(error))
    view = _with_streets(city, view)
    if shows_too_much(view.disclosure, city, counted_types(city, view.recipe)):
        return Pin(key, view, "It shows more of some sensitive records than is now allowed. Refresh the pin.")
    if view.fingerprint == city.fingerprint:
        return Pin(key, view)
    latest = last_day(city, view.recipe.question.crimes)
    if latest and view.last_day and latest > view.last_day:
        return Pin(key, view, news=f"There is newer data, up to {day(latest)}.")
    return Pin(key, view, news="The city’s data or settings have changed since.")


def _with_streets(city: City, view: View) -> View:
    current = boundaries_of(city)
    is_same = (view.boundaries.ids, view.boundaries.geometry) == (current.ids, current.geometry)
    return replace(view, boundaries=current if is_same else replace(view.boundaries, streets=current.streets))


def _storable(view: View) -> bytes:
    """A view that could not be read back fails here, and not on the day of the meeting."""
    pin_format.from_json(content := pin_format.to_json(view))
    return content


@lru_cache(maxsize=32)
def _parsed(content: bytes) -> View:
    try:
        return pin_format.from_json(content)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError("This pin’s file is damaged. Remove it, and pin the view again.") from error


def _existing(folder: Path, key: str) -> Path:
    if not (path := folder / f"{key}.json").exists():
        raise InputError("Someone else has just removed that pin.")
    return path
