"""The columns that make single records sensitive, from one export to the next."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.errors import InputError
from spatialcrime.importing.incidents.reading import Reading
from spatialcrime.importing.incidents.repeats import hashed, same_content
from spatialcrime.privacy.vocabulary import CONCERNS
from spatialcrime.text import listed, squash

_COLUMNS = "marking_columns"
_REASONS = "Rows of the latest files that another column shows to be sensitive"
_LACKING = "which shows other records to be sensitive, so its new ones pass for ordinary. Give it with that column."


def has_flag(readings: list[Reading], flag: str) -> bool:
    return any(squash(flag) in map(squash, reading.found.flags) for reading in readings)


def check_flags(flags: Sequence[str], readings: list[Reading]) -> None:
    if lacking := [flag for flag in flags if not has_flag(readings, flag)]:
        first = readings[0]
        raise InputError(f'{first.name} has no column "{lacking[0]}". It has: {listed(first.columns, 30)}.', "flag")


def with_reasons(city: City, readings: list[Reading], reasons: Counter[str], cleared: Sequence[str]) -> City:
    """The city with a note on what these files marked, and a warning if one lacks a column that has marked others."""
    known = dict.fromkeys([*city.mapping.get(_COLUMNS, []), *(reason.rsplit(": ", 1)[0] for reason in reasons)])
    columns = [column for column in known if column.casefold() not in map(str.casefold, cleared)]
    notes = [note for note in city.notes if not note.startswith(_REASONS)]
    if reasons:
        notes.append(f"{_REASONS}: {listed((f'{reason} ({n:,})' for reason, n in reasons.most_common()), 20)}.")
    city = replace(city, mapping=city.mapping | {_COLUMNS: columns}, notes=notes)
    warnings = [
        f"{own.name} has no column {listed(names)}, {_LACKING}" for own in readings if (names := _lacks(city, own))
    ]
    return replace(city, warnings=[*(text for text in city.warnings if not text.endswith(_LACKING)), *warnings[:1]])


def share_marks(city: City, rows: pd.DataFrame, stored_count: int, readings: list[Reading]) -> None:
    """Between stored rows and their repeats, which would otherwise expose them, or differ by a point and count twice.

    Files that have every column may also take a mark away.
    """
    stored, new = rows[:stored_count], rows[stored_count:]
    lacks_flags = not any(reading.found.flags for reading in readings)
    lacks_column = any(_lacks(city, reading) for reading in readings)
    for column, bit in (("flagged", True), *(("concerns", np.uint8(bit)) for bit in CONCERNS.values())):
        was_marked, is_marked = (side[column] & bit > 0 for side in (stored, new))
        may_be_lost = (lacks_flags & stored["flagged"]) | (lacks_column and column == "concerns")
        gains = [_at_the_points_of(stored, new[is_marked]), _repeating(stored, new, was_marked & may_be_lost)]
        rows[column] |= np.concatenate(gains) * bit


def _lacks(city: City, reading: Reading) -> list[str]:
    return [column for column in city.mapping[_COLUMNS] if squash(column) not in map(squash, reading.columns)]


def _at_the_points_of(stored: pd.DataFrame, marked: pd.DataFrame) -> np.ndarray:
    alike = stored[stored["time"].isin(marked["time"]) & stored["longitude"].notna()]
    return stored.index.isin(alike.index[same_content(alike).isin(same_content(marked))])


def _repeating(stored: pd.DataFrame, new: pd.DataFrame, is_marked: pd.Series) -> np.ndarray:
    """The new rows that repeat a marked one: by number or, since its point was not kept, by type, time and area."""
    if not is_marked.any():
        return np.zeros(len(new), bool)
    private, event, point = stored[is_marked], ["type", "time", "area"], ["longitude", "latitude"]
    alike = new[hashed(new[event]).isin(hashed(private[event]))]
    public = stored[~is_marked & stored["time"].isin(alike["time"])]
    own, others = (hashed(side[[*event, *point]].round(dict.fromkeys(point, 4))) for side in (alike, public))
    by_number = (new["report"] != 0) & new["report"].isin(private["report"])
    return by_number.to_numpy() | new.index.isin(own.index[~own.isin(others)])
