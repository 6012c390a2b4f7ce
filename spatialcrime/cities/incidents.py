"""Incident files -> tables of offenses, with only the columns that analyses need."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from spatialcrime.cities.boundaries import place_names
from spatialcrime.cities.city import Span
from spatialcrime.cities.coverage import covered_spans
from spatialcrime.cities.dates import DAY_FIRST, DateOrder, Stamps, from_parts, settle_order, times_of_day
from spatialcrime.cities.ids import id_keys
from spatialcrime.cities.incident_columns import IncidentColumns, recognize, report_number
from spatialcrime.cities.numbers import read_numbers, read_whole_numbers
from spatialcrime.cities.offenses import is_sensitive
from spatialcrime.cities.placing import Placer, check_placed
from spatialcrime.cities.readers import Piece, pieces
from spatialcrime.cities.sheet import Sheet, listed, squash
from spatialcrime.cities.sources import Sources
from spatialcrime.errors import InputError

NO_TYPE = "Unspecified"
MOST_THREADS, SAMPLE_ROWS = 4, 5000
# Anything else in a flag column marks the row, since a wrong "no" would expose it.
_NO = r"|false|f|n|0([.,]0+)?|u|unk(nown)?|none|null|nan|n/?a|-|no([nt]?\b.*|ndomestic)"


@dataclass(frozen=True)
class Reading:
    """How one file was understood, for the analyst to confirm."""

    name: str
    columns: list[str]
    found: IncidentColumns
    shared_numbers: float
    """The share of rows whose report number an earlier row has too."""
    notes: list[str]


@dataclass(frozen=True)
class IncidentFiles:
    rows: pd.DataFrame
    """The stored columns but for the outcome, and file, has_location and neighborhood."""
    spans: list[list[Span]]
    """By file, as are the readings."""
    readings: list[Reading]
    date_order: str | None
    relabeled: bool
    """Whether a name given for the type took the place of the files' own."""


@dataclass(frozen=True)
class _Extract:
    file: int
    rows: pd.DataFrame
    """Where the order of day and month is in doubt, it has the other reading too, as if_day_first."""
    orders: list[DateOrder]
    reading: Reading
    says_where: bool


def read_incidents(
    sources: Sources, placer: Placer, timezone: str, usual_order: str | None, may_relabel: bool
) -> IncidentFiles:
    extracts = _Reader(sources, placer, timezone).read()
    # A name given for the type applies to every file, unless it is needed for just some of them.
    relabeled = may_relabel and not sources.type and all(part.reading.found.type for part in extracts)
    for part in extracts if relabeled else []:
        part.rows["flagged"] |= part.rows["type"].isin(list(filter(is_sensitive, part.rows["type"].cat.categories)))
        part.rows["type"] = constant(str(sources.type_name), len(part.rows))
        part.reading.notes[:] = [note for note in part.reading.notes if not note.startswith("Crime types")]
    for flag in sources.flag:
        if not any(squash(flag) in map(squash, part.reading.found.flags) for part in extracts):
            first = extracts[0].reading
            raise InputError(f'{first.name} has no column "{flag}" (--flag). It has: {listed(first.columns, 30)}.')
    order = sources.date_order or settle_order((order for part in extracts for order in part.orders), usual_order)
    readings, spans = [], []
    for part in extracts:
        if "if_day_first" in part.rows:
            other = part.rows.pop("if_day_first")
            part.rows["time"] = other if order == DAY_FIRST else part.rows["time"]
    for file in range(len(sources.incidents)):
        parts = [part for part in extracts if part.file == file]
        area, has_location, times = (
            np.concatenate([part.rows[column] for part in parts]) for column in ("area", "has_location", "time")
        )
        readings.append(reading := parts[0].reading)
        check_placed(reading.name, reading.columns, any(part.says_where for part in parts), area, has_location)
        spans.append(covered_spans(times))
    if any(spans) and not all(spans):
        undated = readings[spans.index([])].name
        raise InputError(f"{undated} has no date column, so it cannot be combined with files that have one.")
    return IncidentFiles(stack([part.rows for part in extracts]), spans, readings, order, relabeled)


def stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Column by column, emptying the frames as it goes, so that the rows are never in memory twice."""
    columns = {}
    for name in list(frames[0]):
        parts = [frame.pop(name) for frame in frames]
        is_category = isinstance(parts[0].dtype, pd.CategoricalDtype)
        columns[name] = union_categoricals(parts) if is_category else np.concatenate(parts)
    return pd.DataFrame(columns, copy=False)


def constant(text: str, length: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(length, "int8"), pd.Index([text], dtype=str))


def unify_spellings(types: pd.Series, preferred: list[str]) -> pd.Categorical:
    """Names that differ only in case, spacing or a final period are one type, spelled as before or as is commonest."""
    codes = types.cat.codes.to_numpy()
    names = [" ".join(name.split()) or NO_TYPE for name in types.cat.categories]
    uses = np.bincount(codes, minlength=len(names)) + len(codes) * np.isin(names, preferred)
    spellings = pd.DataFrame({"name": pd.array(names, str), "uses": uses}).sort_values("name")
    commonest = spellings.groupby(spellings["name"].str.casefold().str.rstrip("."))["uses"].transform("idxmax")
    unified = pd.Categorical(spellings["name"][commonest.sort_index()])
    return unified.take(codes).remove_unused_categories() if (uses == 0).any() else unified.take(codes)


class _Reader:
    """Threads take turns to cut the next piece from the files, and work on their pieces side by side."""

    def __init__(self, sources: Sources, placer: Placer, timezone: str) -> None:
        self.sources, self.placer, self.timezone = sources, placer, timezone
        self._lock, self._failed = threading.Lock(), False
        self._pieces = self._cut()
        self._columns: list[Future[IncidentColumns]] = [Future() for _ in sources.incidents]

    def read(self) -> list[_Extract]:
        with ThreadPoolExecutor(count := min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            try:
                shares = [threads.submit(self._work) for _ in range(count)]
                extracts = dict(item for share in shares for item in share.result().items())
            finally:
                self._failed = True
        return [extracts[key] for key in sorted(extracts)]

    def _cut(self) -> Iterator[tuple[int, int, Piece]]:
        for file, path in enumerate(self.sources.incidents):
            for number, piece in enumerate(pieces(Path(path))):
                yield file, number, piece

    def _work(self) -> dict[tuple[int, int], _Extract]:
        done = {}
        try:
            while not self._failed:
                with self._lock:
                    if (task := next(self._pieces, None)) is None:
                        break
                done[task[:2]] = self._extract(*task)
        except BaseException:
            self._failed = True
            raise
        return done

    def _extract(self, file: int, number: int, piece: Piece) -> _Extract:
        try:
            sheet = piece()
            if number == 0:
                self._columns[file].set_result(recognize(sheet, self.sources))
        except BaseException as error:
            if number == 0:
                self._columns[file].set_exception(error)
            raise
        found, size = self._columns[file].result(), len(sheet.cells)
        stamps = [Stamps(sheet, column) for column in found.dates]
        orders = [column.order() for column in stamps]
        day_first = (self.sources.date_order or settle_order(orders, "unsettled")) == DAY_FIRST
        times, notes = _times(sheet, found, stamps, day_first, self.timezone)
        placed = self.placer.place(sheet, self.sources.place == "coordinates")
        flagged = [_marked(sheet[flag]) for flag in found.flags]
        rows = {
            "file": np.int16(file),
            "source": constant(sheet.name, size),
            "line": sheet.cells.index.to_numpy("int32"),
            "type": _categories(sheet[found.type]) if found.type else constant(self.sources.type_name or "", size),
            "time": times,
            "area": placed.area,
            "weight": _weights(sheet, found.weight),
            "flagged": np.any(flagged, axis=0),
            "report": _report_numbers(sheet, found.report_id),
            "longitude": placed.longitude,
            "latitude": placed.latitude,
            "has_location": placed.has_location,
            "neighborhood": place_names(sheet, found.neighborhood) if found.neighborhood else constant("", size),
        }
        if not self.sources.date_order and not any(order.day_first or order.month_first for order in orders):
            rows["if_day_first"] = _times(sheet, found, stamps, True, self.timezone)[0]
        notes += [f"Crime types are from {found.type}."] if found.type else []
        notes += [f"{found.weight} is summed, so withdrawn reports are subtracted."] if found.weight else []
        frame = pd.DataFrame(rows)
        remarks = (frame["type"] == "") & frame["time"].isna() & ~frame["has_location"]
        if remarks.any():
            notes.append(f"Lines with no type, date or place are not offenses: {listed(sheet.cells.index[remarks])}.")
            frame = frame[~remarks]
        reading = Reading(sheet.name, sheet.columns, found, 0.0, notes + placed.notes)
        if number == 0 and (column := report_number(sheet)):
            numbers = sheet.cells[column].head(SAMPLE_ROWS)
            reading = replace(reading, shared_numbers=float((numbers.duplicated() & (numbers != "")).mean()))
        return _Extract(file, frame, orders, reading, bool(placed.notes))


def _marked(text: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(text)
    return ~np.asarray(distinct.str.lower().str.fullmatch(_NO))[codes]


def _categories(text: pd.Series) -> pd.Categorical:
    return pd.Categorical.from_codes(*pd.factorize(text))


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
        if found.minute and not (times.astype("datetime64[h]") < times).any():
            times += np.nan_to_num(read_numbers(sheet, found.minute)[0]).clip(0, 59).astype("timedelta64[m]")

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
    # Such as N/A, PENDING, 0 or 999999.
    placeholder = keys.str.fullmatch(r"[^1-9]*|9{4,}")
    return np.where(placeholder, 0, pd.util.hash_array(keys.to_numpy(object), categorize=False))
