"""Incident files -> tables of offenses, with only the columns that analyses need."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from spatialcrime.city.city import BY_MONTH, Span
from spatialcrime.city.coverage import file_spans
from spatialcrime.city.records import NO_TIME, constant, stand_for_months
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.placing import Placer, check_placed
from spatialcrime.importing.incidents.columns import (
    IncidentColumns,
    fill_in_layers,
    read_districts,
    recognize,
    report_number,
)
from spatialcrime.importing.incidents.details import align_details, read_details
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.dates import resolve_order
from spatialcrime.importing.tables.ids import id_keys
from spatialcrime.importing.tables.numbers import read_weights
from spatialcrime.importing.tables.piecewise import categories, read_pieces, stack
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.importing.tables.timing import Times, durations, read_ends, read_times
from spatialcrime.privacy.records import find_sensitive
from spatialcrime.text import listed

NO_TYPE = "Unspecified"
SAMPLE_ROWS = 5000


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
    """The stored columns but for the outcome, and file and has_location."""
    spans: list[list[Span]]
    """By file, as are the readings."""
    readings: list[Reading]
    date_order: str | None
    relabeled: bool
    """Whether a name given for the type took the place of the files' own."""
    reasons: Counter[str]
    """How many rows each column and word, or flag, shows to be sensitive."""


@dataclass(frozen=True)
class _Extract:
    rows: pd.DataFrame
    """Indexed by position in `times`."""
    times: Times
    ends: Times | None
    reading: Reading
    says_where: bool
    reasons: Counter[str]


def read_incidents(
    sources: Sources,
    placer: Placer,
    timezone: str,
    usual_order: str | None,
    may_relabel: bool,
    were_months: bool,
    stored_types: Collection[str],
) -> IncidentFiles:
    """`were_months` is whether the stored incidents are dated by month."""
    files = read_pieces(
        sources.incidents,
        partial(recognize, sources=sources, stored_types=stored_types),
        partial(_extract, sources, placer, timezone),
    )
    extracts = [part for parts in files for part in parts]
    # A name given for the type applies to every file, unless it is needed for just some of them.
    relabeled = may_relabel and not sources.type and all(part.reading.found.type for part in extracts)
    for part in extracts if relabeled else []:
        own_types = {str(part.reading.found.type): part.rows["type"]}
        sensitive = find_sensitive(len(part.rows), own_types, {}, sources.not_sensitive)
        part.rows["concerns"] |= sensitive.concerns
        part.reasons.update(sensitive.reasons)
        part.rows["type"] = constant(str(sources.type_name), len(part.rows))
        part.reading.notes[:] = [note for note in part.reading.notes if not note.startswith("Crime types")]
    order = sources.date_order or resolve_order(
        (order for part in extracts for order in part.times.orders), usual_order
    )
    for file, parts in enumerate(files):
        for part in parts:
            moments, kept = part.times.settled(order), part.rows.index
            part.rows["time"], part.rows["precision"] = moments.times[kept], moments.precision[kept]
            part.rows["reported"] = NO_TIME if moments.reported is None else moments.reported[kept]
            part.rows["file"] = np.int16(file)
            if part.ends:
                part.rows["duration"] = durations(moments, part.ends.settled(order))[kept]
    _recognize_months(files, were_months)
    readings, spans = [], []
    for parts in files:
        area, has_location, times, precision = (
            _column(parts, n) for n in ("area", "has_location", "time", "precision")
        )
        readings.append(reading := parts[0].reading)
        check_placed(reading.name, reading.columns, any(part.says_where for part in parts), area, has_location)
        spans.append(file_spans(times, precision))
        if (precision == BY_MONTH).any():
            reading.notes.append("Dates that give only the month answer for whole months.")
    if any(spans) and not all(spans):
        undated = readings[spans.index([])].name
        raise InputError(f"{undated} has no date column, so it cannot be combined with files that have one.")
    fill_in_layers(frames := [part.rows for part in extracts])
    align_details(frames)
    reasons = sum((part.reasons for part in extracts), Counter[str]())
    return IncidentFiles(stack(frames), spans, readings, order, relabeled, reasons)


def unify_spellings(types: pd.Series, preferred: list[str], blank: str = NO_TYPE) -> pd.Categorical:
    """Names that differ in case, spacing, underscores or a final period are one, spelled as before or as most are."""
    codes = types.cat.codes.to_numpy()
    names = [" ".join(name.split()) or blank for name in types.cat.categories]
    uses = np.bincount(codes, minlength=len(names)) + len(codes) * np.isin(names, preferred)
    spellings = pd.DataFrame({"name": pd.array(names, str), "uses": uses}).sort_values("name")
    keys = spellings["name"].str.casefold().str.replace("_", " ").str.rstrip(".")
    commonest = spellings.groupby(keys)["uses"].transform("idxmax")
    unified = pd.Categorical(spellings["name"][commonest.sort_index()])
    return unified.take(codes).remove_unused_categories() if (uses == 0).any() else unified.take(codes)


def _column(parts: list[_Extract], name: str) -> np.ndarray:
    return np.concatenate([part.rows[name] for part in parts])


def _recognize_months(files: list[list[_Extract]], were_months: bool) -> None:
    """A file of a single date may be a day's or a month's, which only the other files or the stored ones can show."""
    times = [_column(parts, "time") for parts in files]
    days = [own[~np.isnat(own)] for own in times]
    single = [file for file, own in enumerate(days) if len(own) and (own == own[0]).all()]
    by_month = [file for file, own in enumerate(days) if stand_for_months(own)]
    if single:
        together = np.concatenate([days[file] for file in single])
        if stand_for_months(together) or (were_months and (together == together.astype("datetime64[M]")).all()):
            by_month += single
    for part in (part for file in by_month for part in files[file]):
        part.rows["time"] = part.rows["time"].to_numpy().astype("datetime64[M]").astype("datetime64[s]")
        part.rows["precision"] = BY_MONTH


def _extract(sources: Sources, placer: Placer, timezone: str, sheet: Sheet, found: IncidentColumns) -> _Extract:
    size, times = len(sheet.cells), read_times(sheet, found, sources.date_order, timezone)
    placed = placer.place(sheet, sources.place == "coordinates")
    descriptions, flags = {c: sheet.cells[c] for c in found.descriptions}, {c: sheet[c] for c in found.flags}
    sensitive = find_sensitive(size, descriptions, flags, sources.not_sensitive)
    rows = pd.DataFrame(
        {
            "source": constant(sheet.name, size),
            "line": sheet.cells.index.to_numpy("int32"),
            "type": categories(sheet[found.type]) if found.type else constant(sources.type_name or "", size),
            "area": placed.area,
            "weight": read_weights(sheet, found.weight, signed=True),
            "flagged": sensitive.flagged,
            "concerns": sensitive.concerns,
            "report": _report_numbers(sheet, found.report_id),
            "longitude": placed.longitude,
            "latitude": placed.latitude,
            "has_location": placed.has_location,
            **read_districts(sheet, found.districts),
            **read_details(sheet, found.details, found.address),
        }
    )
    notes = [*times.notes, *([f"Crime types are from {found.type}."] if found.type else [])]
    notes += [f"Districts are from {listed(found.districts.values())}."] if found.districts else []
    notes += [f"{found.weight} is summed, so withdrawn reports are subtracted."] if found.weight else []
    remarks = (rows["type"] == "") & np.isnat(times.likely.times) & ~rows["has_location"]
    if remarks.any():
        notes.append(f"Lines with no type, date or place are not offenses: {listed(sheet.cells.index[remarks])}.")
        rows = rows[~remarks]
    numbers = sheet.cells[column].head(SAMPLE_ROWS) if (column := report_number(sheet)) else pd.Series([""])
    shared = float((numbers.duplicated() & (numbers != "")).mean())
    reading = Reading(sheet.name, sheet.columns, found, shared, notes + placed.notes)
    ends = read_ends(sheet, found.end, times, sources.date_order, timezone)
    return _Extract(rows, times, ends, reading, bool(placed.notes), sensitive.reasons)


def _report_numbers(sheet: Sheet, column: str | None) -> np.ndarray:
    """A hash, enough to recognize a report in another file. Zero where there is no number."""
    if column is None:
        return np.zeros(len(sheet.cells), "uint64")
    keys = id_keys(sheet[column])
    # Such as N/A, PENDING, 0 or 999999.
    placeholder = keys.str.fullmatch(r"[^1-9]*|9{4,}")
    return np.where(placeholder, 0, pd.util.hash_array(keys.to_numpy(object), categorize=False))
