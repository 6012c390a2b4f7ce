"""Incident files -> one table of offenses, with only the columns that analyses need."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from pyproj import CRS

from spatialcrime.cities.boundaries import Boundaries, place_names
from spatialcrime.cities.dates import Stamps, from_parts, is_day_first, times_of_day
from spatialcrime.cities.ids import id_keys
from spatialcrime.cities.incident_columns import IncidentColumns, recognize
from spatialcrime.cities.numbers import read_numbers, read_whole_numbers
from spatialcrime.cities.placing import place
from spatialcrime.cities.sheet import Sheet, listed, read_sheet
from spatialcrime.cities.sources import Sources
from spatialcrime.errors import InputError

Result = TypeVar("Result")
NO_TYPE = "Unspecified"
_YES = ["true", "t", "yes", "y", "1", "1.0", "x"]


@dataclass(frozen=True)
class IncidentFile:
    name: str
    rows: pd.DataFrame
    """type, time, area, weight, flagged, report, longitude, latitude, has_location and neighborhood."""
    dated: bool
    notes: list[str]


def read_incidents(sources: Sources, boundaries: Boundaries, crs: CRS | None, timezone: str) -> list[IncidentFile]:
    sheets = _in_parallel(read_sheet, map(Path, sources.incidents))
    columns = [recognize(sheet, sources) for sheet in sheets]
    if sources.type_name and not sources.type and all(found.type for found in columns):
        columns = [replace(found, type=None) for found in columns]
    stamps = [[Stamps(sheet, c) for c in found.dates] for sheet, found in zip(sheets, columns, strict=True)]
    if sources.date_order:
        day_first = sources.date_order == "day-first"
    else:
        day_first = is_day_first(column for file in stamps for column in file)

    def extract(sheet: Sheet, found: IncidentColumns, file_stamps: list[Stamps]) -> IncidentFile:
        times, notes = _times(sheet, found, file_stamps, day_first, timezone)
        placed = place(sheet, boundaries, crs, list(sources.id), sources.place == "coordinates")
        flagged = [sheet[flag].str.lower().isin(_YES).to_numpy() for flag in found.flags]
        rows = {
            "type": sheet[found.type].array if found.type else sources.type_name,
            "time": times,
            "area": placed.area.astype("int32"),
            "weight": _weights(sheet, found.weight),
            "flagged": np.any(flagged, axis=0),
            "report": _report_numbers(sheet, found.report_id),
            "longitude": placed.longitude,
            "latitude": placed.latitude,
            "has_location": placed.has_location,
            "neighborhood": place_names(sheet, found.neighborhood).array if found.neighborhood else "",
        }
        notes += [f"Crime types are from {found.type}."] if found.type else []
        notes += [f"{found.weight} is summed, so withdrawn reports are subtracted."] if found.weight else []
        dated = bool(found.dates or found.date_parts)
        frame = pd.DataFrame(rows)
        remarks = (frame["type"] == "") & frame["time"].isna() & ~frame["has_location"]
        if remarks.any():
            notes.append(f"Lines with no type, date or place are not offenses: {listed(sheet.cells.index[remarks])}.")
        return IncidentFile(sheet.name, frame[~remarks], dated, notes + placed.notes)

    files = _in_parallel(extract, sheets, columns, stamps)
    if len({file.dated for file in files}) > 1:
        undated = next(file.name for file in files if not file.dated)
        raise InputError(f"{undated} has no date column, so it cannot be combined with files that have one.")
    return files


def unify_spellings(types: pd.Series) -> pd.Categorical:
    """Names that differ only in case, spacing or a final period are one type, under its commonest spelling."""
    codes, distinct = pd.factorize(types, sort=True)
    spellings = pd.DataFrame(
        {"name": [" ".join(name.split()) or NO_TYPE for name in distinct], "uses": np.bincount(codes)}
    )
    commonest = spellings.groupby(spellings["name"].str.casefold().str.rstrip("."))["uses"].transform("idxmax")
    return pd.Categorical(spellings["name"].take(commonest)).take(codes)


def _in_parallel(work: Callable[..., Result], *arguments: Iterable[object]) -> list[Result]:
    with ThreadPoolExecutor(4) as threads:
        return list(threads.map(work, *arguments))


def _times(
    sheet: Sheet, found: IncidentColumns, stamps: list[Stamps], day_first: bool, timezone: str
) -> tuple[np.ndarray, list[str]]:
    if stamps:
        times, converted = stamps[0].local_times(day_first, timezone)
    elif found.date_parts:
        year, month, *day = (read_numbers(sheet, column)[0] for column in found.date_parts)
        times, converted = from_parts(year, month, day[0] if day else np.ones(len(year))), False
    else:
        return np.full(len(sheet.cells), np.datetime64("NaT", "s")), ["There is no date column."]

    column = (found.dates or found.date_parts[1:])[0]
    written = (sheet[column] != "").to_numpy()
    if np.isnat(times[written]).sum() >= max(written.sum() / 2, 1) or np.isnat(times).all():
        raise sheet.fault(column, np.isnat(times) & written, "is not a date. Write dates like 2024-03-31.")
    days = times.astype("datetime64[D]")
    if found.time_of_day and not (times > days).any():
        times = days + times_of_day(sheet[found.time_of_day])

    note = f"Dates are from {' and '.join(found.date_parts) or column}"
    if len(stamps) > 1 and np.isnat(times).any():
        times = np.where(np.isnat(times), stamps[1].local_times(day_first, timezone)[0], times)
        note += f", or {stamps[1].column} where that is blank"
    return times, [note + (f", converted to {timezone} time." if converted else ".")]


def _weights(sheet: Sheet, column: str | None) -> np.ndarray:
    """A row with a blank count is one offense, like a row without the column."""
    weights = read_whole_numbers(sheet, column, signed=True) if column else np.ones(len(sheet.cells))
    return np.nan_to_num(weights, nan=1).astype("int32")


def _report_numbers(sheet: Sheet, column: str | None) -> np.ndarray:
    """A hash, enough to recognize a report in another file. Zero where there is no number."""
    if column is None:
        return np.zeros(len(sheet.cells), "uint64")
    keys = id_keys(sheet[column])
    return np.where(keys == "", 0, pd.util.hash_array(keys.to_numpy(object), categorize=False))
