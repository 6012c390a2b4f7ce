"""The date through which files are complete. It belongs to an export, and not to a rare crime's last incident.

New dates for only a part of the city do not extend the record, since the rest is unknown on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from spatialcrime.city.city import BY_MONTH, Span
from spatialcrime.city.coverage import (
    EDGE_INCIDENTS,
    GAP_DAYS,
    GAP_INCIDENTS,
    MOST_DUE,
    days_in,
    intersection,
    union,
    within,
)
from spatialcrime.city.districts.names import stored_columns

# A file that stops with the year ends there, unless no more than this many incidents were due in the next.
DUE_PAST_YEAR = 1

# Without a district column, the parts of the city are a grid of this many zones a side.
ZONES_ACROSS = 4
# A part's silence counts if this many of the new rows were due there.
FEWEST_DUE = 3


@dataclass(frozen=True)
class Export:
    """One file's dates."""

    spans: list[Span]
    first: date
    last: date
    """The days of its first and last incident within them."""
    rate: float
    """Incidents a day, lately."""

    @classmethod
    def of(cls, spans: list[Span], rows: pd.DataFrame, usual_rate: float) -> Export:
        """`usual_rate` is that of the stored record, which a file of a few rows cannot show."""
        times = rows["time"].to_numpy()
        inside = within(times, tuple(spans))
        days = times[inside].astype("datetime64[D]")
        if not len(days):
            return cls(spans, spans[0][0], spans[-1][1], usual_rate)
        first, last = days.min().item(), days.max().item()
        if rows["precision"].to_numpy()[inside][days.argmax()] == BY_MONTH:
            last = _month_end(last)
        length = min(max((last - first).days + 1, GAP_DAYS), 365)
        return cls(
            spans, first, last, max((days > days.max() - np.timedelta64(length, "D")).sum() / length, usual_rate)
        )

    def due(self, start: date, end: date) -> float:
        return self.rate * (end - start).days


def shared_dates(exports: Sequence[Export], stated_end: date | None) -> list[list[Span]]:
    """Each file's spans. Those that could have been cut on the same days are one set, and take its dates.

    The `stated_end` is that of the latest set, and no other runs past it.
    """
    spans, waiting = [export.spans for export in exports], dict(enumerate(exports))
    while waiting:
        latest = max(waiting.values(), key=lambda export: export.last)
        is_stated = stated_end is not None and len(waiting) == len(exports)
        files = [file for file, export in waiting.items() if _ends_with(export, latest, is_stated)]
        members = {file: waiting.pop(file) for file in files}
        end = stated_end if stated_end and is_stated else _end_of(list(members.values()), latest.last)
        earliest = min(members.values(), key=lambda export: export.first)
        for file, export in members.items():
            start = earliest.spans[0][0] if _starts_with(export, earliest) else export.spans[0][0]
            spans[file] = _stretched(export.spans, start, end)
    return [list(intersection(own, [(date.min, stated_end or date.max)])) for own in spans]


def _ends_with(export: Export, latest: Export, is_stated: bool) -> bool:
    if (latest.first - export.last).days > GAP_DAYS:
        return False
    if is_stated:
        return export.due(export.last, latest.last) < GAP_INCIDENTS
    year_end = date(export.last.year, 12, 31)
    return _is_quiet_spell(export.due(export.last, year_end), export.due(year_end, latest.last))


def _starts_with(export: Export, earliest: Export) -> bool:
    year_start = date(export.first.year, 1, 1)
    return _is_quiet_spell(export.due(year_start, export.first), export.due(earliest.first, year_start))


def _is_quiet_spell(due_in_year: float, due_past_year: float) -> bool:
    """Whether a silence is chance, from the incidents due up to the turn of the year and beyond it (or short of it)."""
    is_yearly_file = due_in_year <= MOST_DUE / 2 and due_past_year > DUE_PAST_YEAR
    return due_in_year + due_past_year <= MOST_DUE and not is_yearly_file


def _end_of(members: list[Export], last: date) -> date:
    """The end of the month if the set could well have been silent until then, but never a day still to come."""
    month_end = _month_end(last)
    if sum(export.due(last, month_end) for export in members) > EDGE_INCIDENTS:
        return last
    return max(min(month_end, date.today() - timedelta(1)), last)


def _month_end(day: date) -> date:
    return (pd.Timestamp(day) + pd.offsets.MonthEnd(0)).date()


def _stretched(spans: list[Span], start: date, end: date) -> list[Span]:
    edges = [day for span in spans for day in span]
    edges[0], edges[-1] = min(start, edges[0]), end
    return [(first, min(last, end)) for first, last in zip(edges[::2], edges[1::2], strict=True) if first <= end]


def end_before_partial_dates(rows: pd.DataFrame, stored_count: int, stored_spans: list[list[Span]]) -> date | None:
    """The stored record's last day, if the rows after it are under half the usual and much of the city has none."""
    is_alike = rows["type"].isin(rows["type"][stored_count:].unique())
    spans = union(
        span for file in rows["file"][:stored_count][is_alike[:stored_count]].unique() for span in stored_spans[file]
    )
    if not spans:
        return None
    times, end = rows["time"][is_alike], pd.Timestamp(spans[-1][1] + timedelta(1))
    usual = rows.loc[times.index[times.between(end - pd.DateOffset(years=1), end, "left")]]
    later = rows.loc[times.index[times >= end]]
    rate = len(usual) / min(days_in(spans), 365)
    if later.empty or len(later) > rate * (later["time"].max() - end).days / 2:
        return None
    both = pd.concat([usual, later])
    zones = [pd.qcut(both[axis], ZONES_ACROSS, False, duplicates="drop") for axis in ("longitude", "latitude")]
    for part in (zones[0] * ZONES_ACROSS + zones[1], *(both[column] for column in stored_columns(rows))):
        part = part[part != ""].dropna()
        found = part[part.index.isin(later.index)].value_counts()
        due = part[part.index.isin(usual.index)].value_counts(normalize=True) * found.sum()
        silent = due[(due >= FEWEST_DUE) & (found.reindex(due.index, fill_value=0) == 0)].sum()
        if silent >= max(GAP_INCIDENTS, found.sum() / 3):
            return spans[-1][1]
    return None
