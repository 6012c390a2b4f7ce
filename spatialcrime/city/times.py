"""Stored times, which are local and without a zone."""

import numpy as np
import pandas as pd

DAY, MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
NO_TIME = np.datetime64("NaT", "s")

HOURS = 7 * 24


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
