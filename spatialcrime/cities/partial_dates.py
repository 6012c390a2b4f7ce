"""New dates for only a part of the city. The rest of it is unknown on them, so they do not extend the record."""

from datetime import date, timedelta

import pandas as pd

from spatialcrime.cities.city import Span
from spatialcrime.cities.coverage import GAP_INCIDENTS, days_in, union
from spatialcrime.cities.district_columns import stored_columns

# Without a district column, the parts of the city are a grid of this many zones a side.
ZONES_ACROSS = 4
# A part's silence counts if this many of the new rows were due there.
FEWEST_DUE = 3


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
