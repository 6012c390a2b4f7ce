"""The counting rules: what is counted, what is left out and why, and which dates each type covers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.cities.city import COUNTED, UNPLACED, WITHDRAWN, Span
from spatialcrime.cities.coverage import covered_spans, union
from spatialcrime.cities.incidents import IncidentFile, unify_spellings
from spatialcrime.cities.repeats import find_repeats

REPEATED, ZERO = "repeated in another file", "count of zero"
NO_DATE, NO_LOCATION, OUTSIDE = "no readable date", "no location", "outside the boundaries"
_UNMATCHED = (
    "Withdrawals of reports that are not in these files: {:,}. They are subtracted, as in the department’s own "
    "totals, which can take a figure in the tally below zero."
)


@dataclass(frozen=True)
class Counted:
    rows: pd.DataFrame
    """Without repeats and undated rows. Unplaced rows stay, so that a map can say how many it lacks."""
    tally: dict[str, dict[str, int]]
    spans: dict[str, tuple[Span, ...]]
    notes: list[str]


def count_incidents(files: list[IncidentFile]) -> Counted:
    rows = pd.concat([file.rows.assign(file=number) for number, file in enumerate(files)], ignore_index=True)
    rows["type"] = unify_spellings(rows["type"])
    repeated = find_repeats(rows) if len(files) > 1 else np.zeros(len(rows), bool)
    unmatched = _follow_reports(rows, repeated)
    reasons = {
        REPEATED: repeated,
        ZERO: rows["weight"] == 0,
        NO_DATE: rows["time"].isna() & files[0].dated,
        NO_LOCATION: ~rows["has_location"],
        OUTSIDE: rows["area"] == UNPLACED,
    }
    outcome = pd.Categorical.from_codes(
        np.select(list(reasons.values()), range(len(reasons)), len(reasons)), [*reasons, COUNTED]
    )

    # A withdrawal takes away its own row and the report that it cancels.
    read = rows["weight"].abs().clip(lower=1)
    net = rows["weight"].mask(outcome.isin([REPEATED, ZERO]), read)
    tally = net.groupby([rows["type"], outcome], observed=False).sum().unstack()
    tally.columns = tally.columns.astype(str)
    tally[WITHDRAWN] = (read - net).groupby(rows["type"]).sum()

    # A rare type is covered wherever its file is, not only on the days that it happened.
    file_spans = [covered_spans(file.rows["time"].to_numpy()) for file in files]
    files_of = rows[["type", "file"]].drop_duplicates().groupby("type")["file"]
    return Counted(
        rows[~outcome.isin([REPEATED, ZERO, NO_DATE])],
        {name: {why: int(n) for why, n in row.items() if n or why == COUNTED} for name, row in tally.iterrows()},
        _spans_by_type({name: frozenset(numbers) for name, numbers in files_of}, file_spans),
        [_UNMATCHED.format(unmatched)] if unmatched else [],
    )


def _follow_reports(rows: pd.DataFrame, repeated: np.ndarray) -> int:
    """Move each withdrawal to the time and place of the report that it cancels; its own are often blank.

    Returns how many withdrawals have no such report.
    """
    numbered = rows[(rows["report"] != 0) & ~repeated & rows["report"].isin(rows["report"][rows["weight"] < 0])]
    numbered = numbered.sort_values(["time", "area"])
    sides = []
    for side in (numbered[numbered["weight"] < 0], numbered[numbered["weight"] > 0]):
        sides.append(side[["report", "type"]].assign(turn=side.groupby(["report", "type"]).cumcount(), row=side.index))
    pairs = sides[0].merge(sides[1], on=["report", "type", "turn"], suffixes=("", "_cancelled"))
    for column in ("time", "area", "longitude", "latitude", "has_location", "flagged"):
        rows.loc[pairs["row"], column] = rows.loc[pairs["row_cancelled"], column].to_numpy()
    return int(((rows["weight"] < 0) & ~repeated).sum()) - len(pairs)


def _spans_by_type(files_of: dict[str, frozenset[int]], file_spans: list[list[Span]]) -> dict[str, tuple[Span, ...]]:
    """Files with mostly the same types are one series, so a type absent from one month's export had none."""
    types_in = [{name for name, files in files_of.items() if number in files} for number in range(len(file_spans))]
    alike = [
        {other for other, theirs in enumerate(types_in) if len(ours & theirs) > max(len(ours), len(theirs)) / 2}
        for ours in types_in
    ]
    return {
        name: union(span for other in set().union(*(alike[number] for number in files)) for span in file_spans[other])
        for name, files in files_of.items()
    }
