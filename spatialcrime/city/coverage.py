"""Which dates a record covers. Outside them a count is unknown, not zero."""

from collections.abc import Iterable
from datetime import timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.city.city import BY_MONTH, Span
from spatialcrime.city.records import DAY, MONTH

# A silence this long, in which this many incidents were due, is a gap in the record and not a quiet spell.
GAP_DAYS, GAP_INCIDENTS = 7, 25
# An edge moves to the end of its month if no more incidents than this were due in between.
EDGE_INCIDENTS = 6
# A type that a file lacks for a while had no incident then, unless more than this many were due.
MOST_DUE = 7
# Late reports of older offenses arrive at under this share of the usual rate.
TRICKLE_RATE = 0.3
# They amount to at most this share of the file, or half a month's worth.
TRICKLE_SHARE = 0.05
# A table's period with under this share of the usual number of areas is a stray one.
STRAY_SHARE = 0.25


def covered_spans(times: np.ndarray, late_reports: bool = True) -> list[Span]:
    """The stretches in which one file has incidents at its usual rate, ignoring stray and mistyped dates.

    With `late_reports`, a slow start is a trickle of older offenses and not part of the record.
    """
    days = _sorted_days(times)
    if not len(days):
        return []
    months = np.arange(days[0].astype("datetime64[M]"), days[-1].astype("datetime64[M]") + 2 * MONTH)
    per_month = np.diff(np.searchsorted(days, months.astype("datetime64[D]")))
    per_month = per_month[per_month > 0]
    # The month of the typical incident sets the usual rate, unless that would disown much of the file: then one
    # busy spell has set it, and the typical month does instead.
    for usual_month in (np.median(np.repeat(per_month, per_month)), np.median(per_month)):
        few = max(TRICKLE_SHARE * len(days), usual_month / 2)
        spans = _spans_at_rate(days, usual_month / 30, few, late_reports)
        covered = sum(((days >= first) & (days <= last)).sum() for first, last in spans)
        if spans and len(days) - covered <= few:
            break
    return [(first.item(), last.item()) for first, last in spans or [(days[0], days[-1])]]


def file_spans(times: np.ndarray, precision: np.ndarray) -> list[Span]:
    """The spans of `covered_spans`, where a row that has only its month covers all of it."""
    by_month = (precision == BY_MONTH) & ~np.isnat(times)
    if not by_month.any():
        return covered_spans(times)
    spread, whole = times.copy(), months_of(times[by_month])
    spread[by_month] += DAY * (11 * np.arange(by_month.sum()) % 28)
    spans = covered_spans(spread)
    return list(union([*spans, *(month for month in whole if intersection(spans, [month]))]))


def months_of(times: np.ndarray) -> list[Span]:
    """The calendar months that hold any of these times."""
    starts = np.unique(times[~np.isnat(times)].astype("datetime64[M]")).astype("datetime64[D]")
    return list(zip(starts.tolist(), _month_end(starts).tolist(), strict=True))


def _spans_at_rate(days: np.ndarray, rate: float, few: float, late_reports: bool) -> list[tuple[Any, Any]]:
    silences = np.diff(days).astype(int) - 1
    spans = []
    for run in np.split(days, np.flatnonzero((silences >= GAP_DAYS) & (silences * rate >= GAP_INCIDENTS)) + 1):
        length = max(int((run[-1] - run[0]).astype(int)), GAP_DAYS)
        if len(run) < few and (len(run) <= 2 or len(run) < TRICKLE_RATE * rate * length):
            continue
        first, last = _end_of_trickle(run, rate, few) if late_reports else run[0], run[-1]
        slack = DAY * int(EDGE_INCIDENTS / rate)
        first = _month_start(first) if first - _month_start(first) <= slack else first
        spans.append((first, _month_end(last) if _month_end(last) - last <= slack else last))
    return spans


def without_silences(spans: tuple[Span, ...], times: np.ndarray, latest: np.datetime64) -> tuple[Span, ...]:
    """Drops the whole months in which one crime falls silent while others go on, as when a code is retired.

    `latest` is the time of the last incident of any type.
    """
    days = _sorted_days(times)
    bounds = np.array(spans, "datetime64[D]").reshape(-1, 2)
    inside = [days[(days >= first) & (days <= last)] for first, last in bounds]
    rate = sum(map(len, inside)) / max((np.diff(bounds).astype(int) + 1).sum(), 1)
    kept = []
    for (first, last), found in zip(bounds, inside, strict=True):
        starts = np.concatenate([[first], _month_end(found) + DAY])
        stops = np.concatenate([_month_start(found), [last + DAY]])
        lengths = (stops - starts).astype(int)
        silent = (lengths >= GAP_DAYS) & (lengths * rate >= GAP_INCIDENTS) & (starts <= latest)
        pieces = zip([first, *stops[silent]], [*(starts[silent] - DAY), last], strict=True)
        kept += [(start.item(), end.item()) for start, end in pieces if start <= end]
    return tuple(kept)


def _end_of_trickle(run: np.ndarray, rate: float, few: float) -> np.datetime64:
    """The day on which the record proper begins."""
    elapsed = (run - run[0]).astype(int)
    skipped = int(np.argmin(np.arange(len(run)) - TRICKLE_RATE * rate * elapsed))
    if skipped > few or rate * elapsed[skipped] - skipped < GAP_INCIDENTS:
        skipped = 0
    # Exports begin with a month, and the days just before one have the most late reports.
    first, next_month = run[skipped], _month_end(run[skipped]) + DAY
    days_before = int((next_month - first).astype(int))
    is_late = days_before < GAP_DAYS and np.searchsorted(run, next_month) - skipped < 0.75 * rate * days_before
    return next_month if is_late and next_month <= run[-1] else first


def _sorted_days(times: np.ndarray) -> np.ndarray:
    """Whole numbers sort many times faster than dates."""
    return np.sort(times[~np.isnat(times)].astype("datetime64[D]").view(np.int64)).view("datetime64[D]")


def _month_start(days: Any) -> Any:
    return days.astype("datetime64[M]").astype("datetime64[D]")


def _month_end(days: Any) -> Any:
    return (days.astype("datetime64[M]") + MONTH).astype("datetime64[D]") - DAY


def bridged(spans: tuple[Span, ...], incidents: int) -> tuple[Span, ...]:
    """The spans without the short gaps between one export's last incident and the next one's first."""
    rate = incidents / max(days_in(spans), 1)
    gaps = [(last, first) for (_, last), (first, _) in pairwise(spans)]
    days = [(first - last).days - 1 for last, first in gaps]
    return union(
        [*spans, *(gap for gap, n in zip(gaps, days, strict=True) if n < GAP_DAYS and n * rate <= EDGE_INCIDENTS)]
    )


def table_spans(history: pd.DataFrame) -> tuple[Span, ...]:
    """The periods in which one count is known in about as many areas as usual. The others are mistyped."""
    known = history.groupby(["start", "end"])["value"].count()
    usual = np.median(np.repeat(known, known)) if known.any() else 1
    return union((first.date(), last.date()) for first, last in known.index[known >= STRAY_SHARE * usual])


def days_in(spans: Iterable[Span]) -> int:
    return sum((last - first).days + 1 for first, last in spans)


def within(times: np.ndarray, spans: tuple[Span, ...]) -> np.ndarray:
    edges = np.array([(first, last + timedelta(1)) for first, last in spans], "datetime64[s]").ravel()
    return np.searchsorted(edges, times, side="right") % 2 == 1


def union(spans: Iterable[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1] + timedelta(days=1):
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return tuple(merged)


def intersection(these: Iterable[Span], those: Iterable[Span]) -> tuple[Span, ...]:
    others = list(those)
    overlaps = ((max(a[0], b[0]), min(a[1], b[1])) for a in these for b in others)
    return tuple((first, last) for first, last in overlaps if first <= last)
