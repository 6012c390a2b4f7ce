"""The stored records that the department has deleted: those missing from an export that resends their dates in full.

A filter, a sample or a cut-off download leaves records out too. On any sign of one, nothing is taken as deleted.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from spatialcrime.city.city import Span
from spatialcrime.city.coverage import GAP_DAYS, GAP_INCIDENTS
from spatialcrime.city.districts.names import stored_columns

# An export in full has at least this many of the stored records again, and lacks at most this share of them.
FEWEST_RESENT, MOST_MISSING = 20, 0.05
# The types and dates that it resends hold this share of its rows from the stored period.
MAIN_PART = 0.8
# Missing records that have something in common were filtered out, if they are this many and chance is this unlikely.
FEWEST_ALIKE, UNLIKELY = 3, 0.001
# An export begins with stragglers if, up to some date, it lacks this many records for each one that it has.
THIN_START = 0.15
_DAY = pd.Timedelta(days=1)
_SHEET_ROWS = (2**16 - 1, 2**20 - 1)


@dataclass(frozen=True)
class Deletions:
    deleted: pd.Index
    looks_partial: bool = False
    """Whether the export has most records of its dates again, and yet those that it lacks have to stay."""


def find_deleted(stored: pd.DataFrame, export: pd.DataFrame, spans: list[Span]) -> Deletions:
    """`export` is one file. `stored` has a column that marks the rows `missing` from all the new files."""
    times, nothing = export["time"].dropna(), stored.index[:0]
    if not spans or times.empty:
        return Deletions(nothing)
    # Rows at the very first and last moment may be on either side of the cut.
    first, last = times.min(), min(times.max(), pd.Timestamp(spans[-1][1]) + _DAY)
    rows = stored[stored["type"].isin(export["type"].unique())]
    stored_start, stored_end = rows["time"].min(), rows["time"].max()
    rows = rows[rows["time"].between(first, last) & ~(rows["missing"] & rows["time"].isin([first, last]))]
    # An export may be cut by the date reported, and one that was made earlier cannot have the later reports.
    reported = export["reported"].min(), export["reported"].max()
    rows = rows[~(rows["missing"] & ((rows["reported"] <= reported[0]) | (rows["reported"] >= reported[1])))]
    # A file of which nothing is resent is another agency's, or holds reports that came in later.
    rows = rows[~rows.groupby("source", observed=True)["missing"].transform("all")]
    is_from_the_start = first <= stored_start and rows["missing"].mean() <= THIN_START
    start = None if is_from_the_start else _end_of_older_rows(rows, times, pd.Timestamp(spans[0][0]))
    rows = rows[rows["time"] >= (start or first)]
    rows = rows[rows.groupby("type", observed=True)["missing"].transform("mean") <= 0.5]
    if (~rows["missing"]).sum() < FEWEST_RESENT or not rows["missing"].any():
        return Deletions(nothing)

    earlier = export[export["time"] <= stored_end]
    if (earlier["type"].isin(rows["type"].unique()) & (earlier["time"] >= (start or first))).mean() < MAIN_PART:
        return Deletions(nothing)
    # Where dates reported are unknown, reports that came in after an export of past dates would pass for deleted.
    may_be_cut = start is not None or pd.notna(reported[1])
    is_unknown = pd.isna(reported[1]) or rows["reported"][rows["missing"]].isna().any()
    is_partial = (
        (may_be_cut and is_unknown and last < stored_end)
        or (start is not None and (stored_end - start).days < GAP_DAYS)
        or rows["missing"].mean() > MOST_MISSING
        or len(export) % 1000 == 0
        or len(export) in _SHEET_ROWS
        or _is_filtered(rows)
        or _lacks_a_stretch(rows)
        or (times.max() <= stored_end and _thins_out(rows))
    )
    return Deletions(nothing, True) if is_partial else Deletions(rows.index[rows["missing"]])


def _end_of_older_rows(rows: pd.DataFrame, times: pd.Series, covered_from: pd.Timestamp) -> pd.Timestamp | None:
    """Where the full part begins, if late reports or corrections of older offenses come before it."""

    def balance(worth: float) -> pd.Series:
        steps = pd.concat([pd.Series(worth, times), pd.Series(-1.0, rows["time"][rows["missing"]])])
        return steps.groupby(level=0).sum().cumsum()

    if times.min() >= covered_from - _DAY and balance(THIN_START).min() > 0:
        return None
    # The day after the cut is spared too, since the cut can only be estimated.
    strict = balance(MOST_MISSING)
    return max(strict.idxmin() if strict.min() < 0 else covered_from, covered_from) + _DAY


def _is_filtered(rows: pd.DataFrame) -> bool:
    """Whether the export lacks most of one type, place or time, or many records mostly of one, or none of some type."""
    by_type = rows["missing"].groupby(rows["type"], observed=True)
    if (~by_type.any() & (by_type.size() * rows["missing"].mean() >= GAP_INCIDENTS)).any():
        return True
    columns = ["type", "area", "latitude", "flagged", "concerns", "has_location", "source", *stored_columns(rows)]
    times = rows["time"].dt.hour, rows["time"].dt.day_of_week, rows["reported"].dt.floor("D")
    most_of_them = max(GAP_INCIDENTS, rows["missing"].sum() / 2)
    for key in (*(rows[column] for column in columns), *times):
        missing, size = rows["missing"].groupby(key, observed=True).agg(["sum", "size"]).to_numpy().T
        is_unlikely = bdtrc(missing - 1, size, rows["missing"].mean()) * len(size) < UNLIKELY
        if (is_unlikely & (missing >= np.clip(size / 2, FEWEST_ALIKE, most_of_them))).any():
            return True
    return False


def _lacks_a_stretch(rows: pd.DataFrame) -> bool:
    """Whether a run of records is missing, as from a lost page, or the end of a file that was stored whole."""
    in_files = rows.sort_values(["source", "line"])
    for missing in (in_files["missing"], rows.sort_values("time")["missing"]):
        if missing.rolling(GAP_INCIDENTS).sum().max() == GAP_INCIDENTS:
            return True
    last_lines = in_files.groupby("source", observed=True).tail(FEWEST_ALIKE)
    return bool((last_lines.groupby("source", observed=True)["missing"].sum() == FEWEST_ALIKE).any())


def _thins_out(rows: pd.DataFrame) -> bool:
    """Whether the missing records crowd the last dates, as in an export made before they were reported."""
    missing = rows.sort_values("time")["missing"]
    latest = missing.tail(len(missing) // 10)
    return bool(bdtrc(latest.sum() - 1, missing.sum(), len(latest) / len(missing)) < UNLIKELY)
