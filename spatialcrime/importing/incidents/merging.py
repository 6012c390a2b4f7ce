"""Stored incidents and newer files -> one table of rows, the dates that each file covers, and what changed."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import compress

import numpy as np
import pandas as pd

from spatialcrime.city.city import Span
from spatialcrime.city.coverage import GAP_INCIDENTS, days_in, intersection, union
from spatialcrime.city.records import DAY, DELETED
from spatialcrime.errors import InputError
from spatialcrime.importing.incidents.deletions import find_deleted
from spatialcrime.importing.incidents.export_dates import Export, shared_dates
from spatialcrime.importing.incidents.repeats import (
    is_signed,
    same_content,
    shares_numbers,
    superseded,
    under_shared_numbers,
)

# Dates with under this share of the usual incidents hold only late reports.
LATE_SHARE = 0.1

LATEST, PUT_BACK = "The latest incident files", "Put back"


@dataclass(frozen=True)
class Merged:
    rows: pd.DataFrame
    """Without the stored rows that were replaced by number, and with the newly deleted ones marked."""
    by_number: int
    deleted: pd.DataFrame
    looks_partial: bool


def merge(rows: pd.DataFrame, stored_count: int, spans: list[list[Span]], keep_missing: bool) -> Merged:
    """`rows` has the stored ones first, and `spans` is by file."""
    stored, new = rows[:stored_count], rows[stored_count:]
    replaced, signed = np.zeros(stored_count, bool), is_signed(rows)
    if by_number := shares_numbers(stored, new):
        replaced = superseded(stored, new)
        # The rest of such a report are its other offenses, however alike.
        if not signed:
            rows["distinct"] = rows.index.isin(under_shared_numbers(stored, new)[0].index)
    verdicts = []
    # In a signed record, the department withdraws a report with a row of its own.
    if not keep_missing and not signed:
        others = new[(new["report"] == 0) | ~new["report"].isin(stored["report"])] if by_number else new
        live = stored[~stored["deleted"] & (stored["time"] >= new["time"].min())]
        live = live.assign(missing=~replaced[live.index] & ~same_content(live).isin(same_content(others)))
        verdicts = [find_deleted(live, export, spans[file]) for file, export in new.groupby("file")]
    deleted = np.unique([row for verdict in verdicts for row in verdict.deleted]).astype(int)
    rows.loc[deleted, "deleted"] = True
    kept = rows.drop(np.flatnonzero(replaced)).reset_index(drop=True)
    kept["type"] = kept["type"].cat.remove_unused_categories()
    return Merged(kept, int(replaced.sum()), rows.loc[deleted], any(verdict.looks_partial for verdict in verdicts))


def covered_dates(
    rows: pd.DataFrame, stored_spans: list[list[Span]], new_spans: list[list[Span]], stated_end: date | None
) -> list[list[Span]]:
    """Each file's dates, the stored ones first. Without new files, the `stated_end` is the stored record's."""
    spans, times, files = [*stored_spans, *new_spans], rows["time"].to_numpy(), rows["file"].to_numpy()
    if stated_end and not any(spans):
        raise InputError("These incidents have no dates, so they cannot be complete through one.")
    stored, rates = rows.loc[files < len(stored_spans), ["type", "file"]], {}
    days = max(days_in(union(span for own in stored_spans for span in own)), 1)
    for file in range(len(stored_spans), len(spans)) if stored_spans else ():
        alike = stored["file"][stored["type"].isin(rows["type"][files == file].unique())]
        rates[file] = len(alike) / days
        ends = [stored_spans[series][-1][1] for series in alike.unique() if stored_spans[series]]
        spans[file] = _without_trickles(spans[file], times[files == file], rates[file], max(ends, default=None))
        for series in alike.unique():
            # Quiet days that were only inferred give way to a stated end.
            if stated_end and not (times[files == series] >= np.datetime64(stated_end) + DAY).any():
                spans[series] = list(intersection(spans[series], [(date.min, stated_end)]))
    if new_spans or stated_end:
        dated = [file for file in range(len(stored_spans) if new_spans else 0, len(spans)) if spans[file]]
        exports = [
            Export.of(spans[file], rows.loc[files == file, ["time", "precision"]], rates.get(file, 0)) for file in dated
        ]
        for file, own in zip(dated, shared_dates(exports, stated_end), strict=True):
            spans[file] = own
    return spans


def _without_trickles(spans: list[Span], times: np.ndarray, rate: float, stored_end: date | None) -> list[Span]:
    """A few late reports look like a whole record until they are set beside the stored rate of their types."""
    if stored_end:
        # In a thin file, a few old offenses stretch the dates far back, and must not take the new ones down with them.
        spans = list(intersection(spans, [(date.min, stored_end), (stored_end + timedelta(1), date.max)]))
    due = np.array([rate * days_in([span]) for span in spans])
    found = [((times >= np.datetime64(first)) & (times < np.datetime64(last) + DAY)).sum() for first, last in spans]
    return list(union(compress(spans, (due < GAP_INCIDENTS) | (found >= LATE_SHARE * due))))


@dataclass(frozen=True)
class Changes:
    added: int
    replaced: int
    deleted: int
    looks_partial: bool
    partial_after: date | None
    """Where the record still ends, if the later rows are from only a part of the city."""

    def sentence(self) -> str:
        text = f"{LATEST} added {_records(self.added)} and replaced {self.replaced:,}."
        if self.partial_after:
            text += (
                f" After {self.partial_after} they cover only a part of the city, so the record ends there until the "
                "rest comes in, or you state the date that it is complete through."
            )
        if self.deleted:
            gone = _records(self.deleted)
            return f'{text} They resend their dates in full but lack {gone}, now left out as "{DELETED}".'
        if self.looks_partial:
            return f"{text} They lack some stored records of their dates, which stay, since the export may be partial."
        return text


def restored_sentence(count: int) -> str:
    return f"{PUT_BACK} {_records(count)} that earlier updates had taken out."


def _records(count: int) -> str:
    return "1 record" if count == 1 else f"{count:,} records"
