"""A city's stored rows: what became of each, and their times, which are local and without a zone."""

import numpy as np
import pandas as pd

from spatialcrime.city.city import BY_TIME, COUNTED, UNPLACED, WITHDRAWN, City

REPEATED, ZERO, FURTHER = "repeated in another file", "count of zero", "further offense in a report"
NO_DATE, PILE, NO_LOCATION, OUTSIDE = (
    "no readable date",
    "at an excluded point",
    "no location",
    "outside the boundaries",
)
DELETED = "missing from a later export"
OUTCOMES = pd.CategoricalDtype([REPEATED, DELETED, ZERO, NO_DATE, FURTHER, PILE, NO_LOCATION, OUTSIDE, COUNTED])
DROPPED = (REPEATED, DELETED, ZERO, NO_DATE, FURTHER)
"""The other rows stay even without an area, so that a map can say how many it lacks."""

DAY, MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
NO_TIME = np.datetime64("NaT", "s")

HOURS = 7 * 24


def offenses_in(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """How many offenses each row was read as, and how many it adds to its outcome."""
    read = rows["weight"].abs().clip(lower=1)
    return read, rows["weight"].mask(rows["outcome"].isin([REPEATED, ZERO]), read)


def tally_of(rows: pd.DataFrame) -> dict[str, dict[str, int]]:
    """A withdrawal takes away its own row and the report that it cancels."""
    types, outcomes, codes = rows["type"].cat.categories, OUTCOMES.categories, rows["type"].cat.codes.astype("int32")
    read, net = offenses_in(rows)
    sums = np.bincount(codes * len(outcomes) + rows["outcome"].cat.codes, net, len(types) * len(outcomes))
    table = pd.DataFrame(sums.reshape(len(types), -1), types, outcomes)
    table[WITHDRAWN] = np.bincount(codes, read - net, len(types))
    return {name: {why: int(n) for why, n in row.items() if n or why == COUNTED} for name, row in table.iterrows()}


def has_deleted(tally: dict[str, dict[str, int]]) -> bool:
    return any(DELETED in outcomes for outcomes in tally.values())


def constant(text: str, length: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(length, "int8"), pd.Index([text], dtype=str))


def outcomes_of(rows: pd.DataFrame) -> pd.Series | np.ndarray:
    if "outcome" in rows:
        return rows["outcome"]
    return np.select([rows["area"] != UNPLACED, rows["longitude"].isna()], [COUNTED, NO_LOCATION], OUTSIDE)


def every_row(city: City) -> pd.DataFrame:
    """Earlier format versions and the simulated city lack some of the stored columns, which are made up here."""
    assert city.incidents is not None
    rows = pd.concat([city.incidents, city.dropped], ignore_index=True)
    if "outcome" not in rows:
        rows = rows.assign(source=constant("an earlier import", len(rows)), line=np.int32(0), outcome=outcomes_of(rows))
    rows = rows.assign(precision=rows.get("precision", BY_TIME), reported=rows.get("reported", NO_TIME))
    return rows.astype({"outcome": OUTCOMES, "type": "category", "source": "category", "time": "datetime64[s]"})


def stand_for_months(times: np.ndarray) -> bool:
    """Whether these dates are months that were given a day, as a spreadsheet turns 2024-02 into February 1."""
    # The first rows nearly always settle it.
    for part in (times[:100], times):
        stamps = pd.DatetimeIndex(part).dropna()
        if not (stamps.is_normalized and (stamps.day.nunique() <= 1 or stamps.is_month_end.all())):
            return False
    return 1 < int(stamps.nunique()) <= len(stamps) / 2


def hour_of_week(times: np.ndarray) -> np.ndarray:
    """The hours since Monday at midnight. January 1, 1970 was a Thursday."""
    return (times.astype("datetime64[h]").view(np.int64) + 3 * 24) % HOURS


def has_clock_times(times: np.ndarray) -> bool:
    """Records with dates alone have them all at midnight, or all at some other one hour."""
    return bool(np.bincount(hour_of_week(times) % 24, minlength=24).max() <= 0.9 * len(times))
