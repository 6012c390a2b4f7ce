"""Which dates a record covers. Outside them a count is unknown, not zero."""

from collections.abc import Iterable
from datetime import timedelta

import numpy as np

from spatialcrime.cities.city import Span

# A silence in which this many incidents were due is a gap in the record, not a quiet spell.
GAP_INCIDENTS = 20
# The same, between the first or last incident and the edge of its month.
EDGE_INCIDENTS = 6
# Late reports of old offenses arrive at under this share of the usual rate, and are few in all.
TRICKLE_RATE, TRICKLE_SHARE = 0.15, 0.05


def covered_spans(times: np.ndarray) -> list[Span]:
    """The stretches in which one file has incidents at its usual rate, ignoring stray and mistyped dates."""
    days = np.sort(times[~np.isnat(times)].astype("datetime64[D]"))
    if not len(days):
        return []
    months, firsts, counts = np.unique(days.astype("datetime64[M]"), return_index=True, return_counts=True)
    usual = float(np.median(np.repeat(counts, counts)))
    by_month_only = len(days) > 1 and bool((days == days.astype("datetime64[M]")).all())
    silences = np.diff(months).astype(int) - 1
    spans = []
    for run in np.split(np.arange(len(months)), np.flatnonzero(silences * usual >= GAP_INCIDENTS) + 1):
        total, length = counts[run].sum(), int((months[run[-1]] - months[run[0]]).astype(int)) + 1
        if total < TRICKLE_SHARE * len(days) and (total <= 2 or total < TRICKLE_RATE * usual * length):
            continue
        # An export that starts on the 29th has a thin first month, but a usual rate from that day on.
        days_left = ((months[run] + 1).astype("datetime64[D]") - days[firsts[run]]).astype(int)
        thin = counts[run] < TRICKLE_RATE * usual * days_left / 30
        trickle = np.logical_and.accumulate(thin & (np.cumsum(counts[run]) < TRICKLE_SHARE * total))
        first, last = days[firsts[run[trickle.sum()]]], days[firsts[run[-1]] + counts[run[-1]] - 1]

        slack = np.timedelta64(31 if by_month_only else int(EDGE_INCIDENTS * 30 / usual), "D")
        month_start = first.astype("datetime64[M]").astype("datetime64[D]")
        month_end = (last.astype("datetime64[M]") + 1).astype("datetime64[D]") - 1
        first = month_start if first - month_start <= slack else first
        last = month_end if month_end - last <= slack else last
        spans.append((first.item(), last.item()))
    return spans or [(days[0].item(), days[-1].item())]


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
