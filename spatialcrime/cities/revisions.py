"""The stored records that a newer export has again under their number, perhaps moved, redated or reclassified."""

import numpy as np
import pandas as pd

from spatialcrime.cities.repeats import hashed, is_renumbered

NEARLY_ALL, STRETCH_ROWS = 0.9, 41
# A corrected date is seldom further than this from the first one.
REDATED, PAST_THE_END = pd.Timedelta(days=31), pd.Timedelta(days=3)
# Reports whose time and place were both corrected are at most this many, or this share of those stored.
FEW, FEW_SHARE = 25, 0.05


def shares_numbers(stored: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether a number that both have is one report. When each export numbers its own rows, it is not."""
    old, fresh = under_shared_numbers(stored, new)
    if old.empty or is_renumbered(old, fresh):
        return False
    before, after = (side.groupby("report")[["time", "area", "line"]].min() for side in (old, fresh))
    apart, same_area = (before["time"] - after["time"]).abs(), before["area"] == after["area"]
    if (same_area & ~(apart > pd.Timedelta(days=1))).mean() > 0.5:
        return True
    same_type, same_time = _kept_a_type(old, fresh).groupby(old["report"]).any(), apart == pd.Timedelta(0)
    is_later = after["time"] > stored["time"].max()
    # Exports that number their own rows share all the numbers of the shorter one, mostly on the same lines.
    taken = stored["report"].isin(old["report"]).groupby(stored["source"], observed=True).transform("mean")
    is_prefix = len(fresh) > NEARLY_ALL * len(new) and (before["line"] == after["line"]).mean() > 0.5
    if is_prefix or (taken[old.index] > NEARLY_ALL).mean() > 0.5:
        kept = np.array([same_time, same_area & ~is_later, same_type])
        return bool(kept[:2].any(axis=0).mean() > NEARLY_ALL and (kept.sum(axis=0) > 1).mean() > 0.5)
    is_same = same_time | same_area
    if len(before) <= max(FEW, FEW_SHARE * len(stored)):
        is_same |= same_type & (apart <= REDATED) & ~is_later
        # Unknown numbers for the days that follow carry on the stored series.
        if (new["time"].drop(fresh.index) > stored["time"].max()).mean() > 0.5:
            is_same |= ~is_later | (apart <= PAST_THE_END)
    return bool(is_same.mean() > 0.5)


def superseded(stored: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Each new row replaces at most one stored row, so an export of only the changed offenses loses no other."""
    old, fresh = under_shared_numbers(stored, new)
    if is_signed(stored, new):
        # A later export adds steps to a report. Only a stretch that is sent again repeats them.
        known = pd.Series(stored.index.isin(old.index), stored.index)
        old = stored[known & (known.rolling(STRETCH_ROWS, 1, center=True).mean() > 0.5)]
        return stored.index.isin(old.index[_paired(old, fresh, ["report", "type", "weight"])[0]])

    may_be_reclassified, replaced = _may_be_reclassified(stored, new, old, fresh), []
    for columns in (["report", "type", "time", "area"], ["report", "type"], ["report"]):
        old = old if "type" in columns else old[may_be_reclassified[old.index]]
        is_replaced, replaces = _paired(old, fresh, columns)
        replaced.append(old.index[is_replaced])
        old, fresh = old[~is_replaced], fresh[~replaces]
    return stored.index.isin(np.concatenate(replaced))


def is_signed(*sides: pd.DataFrame) -> bool:
    return any((rows["weight"] < 0).any() for rows in sides)


def under_shared_numbers(stored: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    old = stored[(stored["report"] != 0) & stored["report"].isin(new["report"])]
    return old, new[new["report"].isin(old["report"])]


def _kept_a_type(old: pd.DataFrame, fresh: pd.DataFrame) -> pd.Series:
    return hashed(old[["report", "type"]]).isin(hashed(fresh[["report", "type"]]))


def _may_be_reclassified(stored: pd.DataFrame, new: pd.DataFrame, old: pd.DataFrame, fresh: pd.DataFrame) -> pd.Series:
    """Another type under a known number replaces the stored one, unless the export is of other kinds of crime."""
    if len(fresh) > NEARLY_ALL * len(new) or _kept_a_type(old, fresh).mean() > 0.5:
        return pd.Series(True, old.index)
    # The export continues an earlier file if most of its rows are of that file's types.
    had = stored.groupby(["source", "type"], observed=False).size().unstack() > 0
    continued = had.index[had @ new["type"].value_counts(normalize=True)[had.columns] > 0.5]
    return old["type"].isin(new["type"].unique()) | old["source"].isin(continued)


def _paired(old: pd.DataFrame, fresh: pd.DataFrame, columns: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each side that agree in these columns, one for one."""
    keys = [hashed(side[columns]) for side in (old, fresh)]
    these, those = (
        (own.groupby(own).cumcount() < own.map(other.value_counts()).fillna(0)).to_numpy()
        for own, other in (keys, keys[::-1])
    )
    return these, those
