"""What to know about a city's record before trusting a map of it."""

from datetime import timedelta
from itertools import pairwise

import numpy as np
import pandas as pd

from spatialcrime.city.city import COUNTED, WITHDRAWN, City, Span
from spatialcrime.city.coverage import union
from spatialcrime.city.records import MONTH, PILE, every_row, offenses_in

# A pile holds at least this many incidents, this share of them, and this many times what a busy point does.
PILE_INCIDENTS, PILE_SHARE, PILE_TIMES, MOST_PILES = 25, 0.002, 3, 10


def piles(city: City) -> pd.DataFrame:
    """point, area, incidents and share. Sensitive incidents have no coordinates, so they are in none."""
    rows = (
        every_row(city)
        if city.incidents is not None
        else pd.DataFrame(columns=["longitude", "latitude", "area", "outcome"])
    )
    rows = rows.loc[
        rows["longitude"].notna() & rows["outcome"].isin([COUNTED, PILE]), ["longitude", "latitude", "area"]
    ]
    codes, points = pd.factorize(
        rows["latitude"].to_numpy(float).round(5) + 1j * rows["longitude"].to_numpy(float).round(5)
    )
    sizes = np.bincount(codes)
    # Among few points the 99th percentile is the pile itself.
    usual = np.quantile(sizes, 0.99 if len(sizes) > 100 else 0.5, method="lower") if len(sizes) > 1 else 0
    least = max(PILE_INCIDENTS, PILE_SHARE * len(rows), PILE_TIMES * usual)
    found = {
        f"{points[n].real:.5f},{points[n].imag:.5f}": (rows["area"].iloc[np.argmax(codes == n)], sizes[n])
        for n in np.argsort(-sizes, kind="stable")[:MOST_PILES]
        if sizes[n] >= least
    }
    table = pd.DataFrame(
        [(point, *figures) for point, figures in found.items()], columns=["point", "area", "incidents"]
    )
    return table.assign(share=table["incidents"] / max(len(rows), 1))


def gaps(city: City) -> list[Span]:
    """The dates within the record for which no type has any data."""
    spans = union(span for kind in city.crime_types.values() for span in kind.spans)
    return [(last + timedelta(1), first - timedelta(1)) for (_, last), (first, _) in pairwise(spans)]


def by_month(city: City) -> pd.Series:
    """The whole city's count in each month. A month in which there is none is zero."""
    spans = union(span for kind in city.crime_types.values() for span in kind.spans)
    if city.incidents is None or not spans:
        return pd.Series(dtype=int)
    rows, months = (
        city.incidents,
        np.arange(np.datetime64(spans[0][0], "M"), np.datetime64(spans[-1][1], "M") + 2 * MONTH),
    )
    slots = np.searchsorted(months.astype("datetime64[s]"), rows["time"].to_numpy(), "right")
    return pd.Series(np.bincount(slots, rows["weight"], len(months) + 1)[1:-1], months[:-1].astype("datetime64[s]"))


def left_out(city: City) -> pd.DataFrame:
    """Where to find each row in its file, and what it adds to the tally's reason.

    It has no type, date or place, so it gives no count away.
    """
    rows = every_row(city).astype({"source": str, "outcome": str})
    read, net = offenses_in(rows)
    # A withdrawal and the report that it cancels are both withdrawn. One without a report stands for the two.
    signed = rows.assign(size=read, sign=np.sign(net))
    signed = signed[(rows["report"] != 0) & rows["report"].isin(rows["report"][net < 0])]
    alike = ["report", "type", "outcome", "size"]
    signed["turn"] = signed.groupby([*alike, "sign"]).cumcount()
    net = net.mask(rows.index.isin(signed.index[signed.duplicated([*alike, "turn"], keep=False)]), 0)
    entries = pd.concat([rows.assign(weight=net), rows.assign(weight=read - net, outcome=WITHDRAWN)])
    entries = entries.loc[
        (entries["outcome"] != COUNTED) & (entries["weight"] != 0), ["source", "line", "outcome", "weight"]
    ]
    return entries.sort_values(["source", "line"]).set_axis(["File", "Line", "Reason", "Offenses"], axis=1)
