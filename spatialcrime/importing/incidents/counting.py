"""The counting rules: what is counted, what is left out and why, and which dates each type covers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.city.city import UNPLACED, Span
from spatialcrime.city.coverage import MOST_DUE, bridged, union
from spatialcrime.city.districts.names import stored_columns
from spatialcrime.city.groups import seriousness
from spatialcrime.city.records import (
    DELETED,
    DROPPED,
    FURTHER,
    NO_DATE,
    NO_LOCATION,
    OUTCOMES,
    OUTSIDE,
    PILE,
    REPEATED,
    ZERO,
    tally_of,
)
from spatialcrime.importing.incidents.repeats import find_repeats
from spatialcrime.privacy.codes import code_names

# A file is the next export of a series if its types make up this much of the series.
SERIES_SHARE = 0.8
_UNMATCHED = (
    "Withdrawals of reports that are not in these files: {:,}. They are subtracted, as in the department’s own "
    "totals, which can take a figure in the tally below zero."
)


@dataclass(frozen=True)
class Counted:
    tally: dict[str, dict[str, int]]
    spans: dict[str, tuple[Span, ...]]
    notes: list[str]


def count_incidents(rows: pd.DataFrame, file_spans: list[list[Span]], by_report: bool) -> Counted:
    """Gives each row its outcome. `rows` is from `read_incidents`, with some marked.

    The marks are excluded, deleted, outdated, and distinct for a row that is known to repeat no other.
    """
    repeated, in_doubt = rows["outdated"].to_numpy().copy(), ~rows["distinct"].to_numpy()
    if len(file_spans) > 1:
        repeated[in_doubt] |= find_repeats(rows if in_doubt.all() else rows[in_doubt].reset_index(drop=True))
    unmatched = _follow_reports(rows, repeated)
    reasons = {
        REPEATED: repeated,
        DELETED: rows["deleted"],
        ZERO: rows["weight"] == 0,
        NO_DATE: rows["time"].isna() & any(file_spans),
        PILE: rows["excluded"],
        NO_LOCATION: ~rows["has_location"],
        OUTSIDE: rows["area"] == UNPLACED,
    }
    codes = np.full(len(rows), len(OUTCOMES.categories) - 1, "int8")
    for reason, members in reversed(reasons.items()):
        codes[members] = OUTCOMES.categories.get_loc(reason)
    rows["outcome"] = pd.Categorical.from_codes(codes, dtype=OUTCOMES)
    if by_report:
        rows.loc[_further_offenses(rows), "outcome"] = FURTHER
    rows["area"] = rows["area"].mask(rows["excluded"], UNPLACED)

    types, files = rows["type"].cat.categories, len(file_spans)
    in_files = np.bincount(rows["type"].cat.codes.astype("int32") * files + rows["file"], minlength=len(types) * files)
    spans = _spans_by_type(in_files.reshape(-1, files), file_spans)
    notes = [_UNMATCHED.format(unmatched)] if unmatched else []
    return Counted(tally_of(rows), dict(zip(types, spans, strict=True)), notes)


def _further_offenses(rows: pd.DataFrame) -> pd.Index:
    """All but the most serious of each report. Reports with a withdrawal are left to net themselves out."""
    withdrawn = rows["report"].isin(rows["report"][rows["weight"] < 0])
    open_rows = rows.loc[
        (rows["report"] != 0) & ~withdrawn & ~rows["outcome"].isin(DROPPED), ["report", "type", "area"]
    ]
    labels = code_names(names := rows["type"].cat.categories)
    ranks = np.array([seriousness(labels.get(name, name)) for name in names])[open_rows["type"].cat.codes]
    ordered = open_rows.assign(rank=ranks).sort_values(["rank", "type", "area"], ascending=[True, True, False])
    return ordered.index[ordered["report"].duplicated()]


def _follow_reports(rows: pd.DataFrame, repeated: np.ndarray) -> int:
    """Move each withdrawal to the time and place of the report that it cancels; its own are often blank.

    Returns how many withdrawals have no such report.
    """
    if not (rows["weight"] < 0).any():
        return 0
    numbered = rows[(rows["report"] != 0) & ~repeated & rows["report"].isin(rows["report"][rows["weight"] < 0])]
    numbered = numbered.sort_values(["time", "area"])
    sides = []
    for side in (numbered[numbered["weight"] < 0], numbered[numbered["weight"] > 0]):
        sides.append(side[["report", "type"]].assign(turn=side.groupby(["report", "type"]).cumcount(), row=side.index))
    pairs = sides[0].merge(sides[1], on=["report", "type", "turn"], suffixes=("", "_cancelled"))
    for column in (
        "time",
        "precision",
        "area",
        "longitude",
        "latitude",
        "has_location",
        "flagged",
        "concerns",
        "excluded",
    ):
        rows.loc[pairs["row"], column] = rows.loc[pairs["row_cancelled"], column].to_numpy()
    for column in stored_columns(rows):
        blank = pairs[(rows.loc[pairs["row"], column] == "").to_numpy()]
        rows.loc[blank["row"], column] = rows.loc[blank["row_cancelled"], column].to_numpy()
    return int(((rows["weight"] < 0) & ~repeated).sum()) - len(pairs)


def _spans_by_type(in_files: np.ndarray, file_spans: list[list[Span]]) -> list[tuple[Span, ...]]:
    """Files with mostly the same types are one series, so a type absent from one month's export had none.

    `in_files` counts rows, by type and file. A rare type is covered wherever its series is.
    """
    present = (in_files > 0).astype(int)
    shared, kinds = present.T @ present, present.sum(axis=0)
    alike = shared > np.maximum(kinds, kinds[:, None]) / 2
    continues = (in_files.T @ present >= SERIES_SHARE * in_files.sum(axis=0)[:, None]) & (kinds[:, None] > 0)
    due = np.outer(in_files.sum(axis=1) / in_files.sum(), in_files.sum(axis=0))
    return [
        bridged(union(span for file in np.flatnonzero(series) for span in file_spans[file]), in_files[:, series].sum())
        for series in (present @ alike > 0) | ((present @ continues > 0) & (due <= MOST_DUE))
    ]
