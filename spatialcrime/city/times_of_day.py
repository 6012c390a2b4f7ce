"""Which incidents have a real time of day. Departments write midnight or noon where they know only the date."""

import numpy as np

from spatialcrime.city.city import BY_TIME, City
from spatialcrime.memo import remembered

DAY_MINUTES = 24 * 60
# In minutes of the day. Some systems have no 00:00, and write 00:01 or 23:59 for it.
_PLACEHOLDERS = {0: (0, 1, DAY_MINUTES - 1), 12 * 60: (12 * 60,)}
# People round to the hour, so a placeholder must outnumber the full hours beside it by this much, and beyond chance.
_TIMES_USUAL, _STANDARD_ERRORS = 2, 3


@remembered
def timed_shares(city: City) -> np.ndarray:
    """Per incident: 1 if it has a time of day, 0 if not, and for a placeholder the share of those that are real."""
    assert city.incidents is not None
    rows = city.incidents
    times, types = rows["time"].to_numpy(), rows["type"].cat.codes.to_numpy(int)
    is_timed = np.asarray(rows.get("precision", BY_TIME) == BY_TIME) & ~np.isnat(times)
    minutes, shares = times.astype("datetime64[m]").view(np.int64) % DAY_MINUTES, is_timed.astype(np.float32)
    cells = (types * DAY_MINUTES + minutes)[is_timed]
    counts = np.bincount(cells, minlength=len(city.crime_types) * DAY_MINUTES).reshape(-1, DAY_MINUTES)
    for hour, spellings in _PLACEHOLDERS.items():
        found, usual = counts[:, spellings].sum(axis=1), counts[:, [hour - 60, hour + 60]]
        is_excess = found > _TIMES_USUAL * usual.max(axis=1)
        is_clear = found - usual.mean(axis=1) > _STANDARD_ERRORS * np.sqrt(found)
        # Where the record as a whole has it, a rare type needs no more evidence.
        is_clear |= found.sum() > _TIMES_USUAL * usual.sum(axis=0).max() + _STANDARD_ERRORS * np.sqrt(found.sum())
        real = np.where(is_excess & is_clear, usual.mean(axis=1) / found.clip(min=1), 1)
        chosen = np.flatnonzero(np.isin(minutes, spellings) & is_timed)
        shares[chosen] = real[types[chosen]]
    return shares
