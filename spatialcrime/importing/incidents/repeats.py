"""Offenses that appear in more than one file, as they were or revised. Rows of one file never repeat each other."""

from collections.abc import Callable

import numpy as np
import pandas as pd

FEWEST_SHIFTED = 3
Test = Callable[[pd.DataFrame, pd.DataFrame], bool]
"""From all the rows, and the matches between two files, to whether those matches are real."""

NEARLY_ALL, STRETCH_ROWS = 0.9, 41
# A corrected date is seldom further than this from the first one.
REDATED, PAST_THE_END = pd.Timedelta(days=31), pd.Timedelta(days=3)
# Reports whose time and place were both corrected are at most this many, or this share of those stored.
FEW, FEW_SHARE = 25, 0.05


def find_repeats(rows: pd.DataFrame) -> np.ndarray:
    """The repeats, by report number, then by time and place.

    The file with most rows of an offense keeps them, else the later.
    """
    # A report can be filed, withdrawn and filed again in successive exports, and every step counts.
    withdrawn = rows["report"].isin(rows["report"][rows["weight"] < 0])
    numbers = hashed(rows.loc[_among_repeats(rows["report"]) & (rows["report"] != 0) & ~withdrawn, ["report", "type"]])
    content = same_content(rows[_in_shared_dates(rows)])
    repeated = np.zeros(len(rows), bool)
    passes: list[tuple[pd.Series, Test]] = [(numbers, _share_numbering), (content, _overlap)]
    for keys, are_real in passes:
        pairs = [
            files for files, matches in _matches(rows, keys).groupby(["file", "file_later"]) if are_real(rows, matches)
        ]
        if pairs:
            matches = _matches(rows, keys[~repeated[keys.index]])
            matches = matches[pd.MultiIndex.from_frame(matches[["file", "file_later"]]).isin(pairs)]
            loser = matches["file"].where(matches["size"] <= matches["size_later"], matches["file_later"])
            claims = pd.MultiIndex.from_arrays([keys, rows["file"][keys.index]])
            repeated[keys.index[claims.isin(pd.MultiIndex.from_arrays([matches["key"], loser]))]] = True
    return repeated


def reclassified(rows: pd.DataFrame) -> pd.Index:
    """The rows whose report has another type in a file that runs later, where both files have both types."""
    shared = rows[_among_repeats(rows["report"]) & (rows["report"] != 0) & (rows["weight"] > 0)]
    shared = shared.loc[
        shared.groupby("report")["file"].transform("nunique") > 1, ["report", "type", "file", "time", "area"]
    ]
    if shared.empty:
        return shared.index
    ends, has_type = (
        rows.groupby("file")["time"].max(),
        pd.MultiIndex.from_frame(rows[["file", "type"]].drop_duplicates()),
    )
    has_offense = pd.MultiIndex.from_frame(shared[["report", "file", "type"]])
    pairs = shared.reset_index(names="row").merge(shared, on="report", suffixes=("", "_later"))
    pairs = pairs[(pairs["file"].map(ends) < pairs["file_later"].map(ends)) & (pairs["time"] == pairs["time_later"])]
    pairs = pairs[pairs["area"] == pairs["area_later"]]
    for file, kind in (("file", "type_later"), ("file_later", "type")):
        could_have = pd.MultiIndex.from_frame(pairs[[file, kind]]).isin(has_type)
        pairs = pairs[could_have & ~pd.MultiIndex.from_frame(pairs[["report", file, kind]]).isin(has_offense)]
    return pd.Index(pairs["row"].unique())


def is_renumbered(earlier: pd.DataFrame, later: pd.DataFrame) -> bool:
    """Whether the rows that differ under a number are mostly other earlier rows, shifted by some that were left out."""
    contents = [same_content(side) for side in (earlier, later)]
    before, after = (
        hashed(side[["report"]].assign(content=content))
        for side, content in zip((earlier, later), contents, strict=True)
    )
    is_shifted = contents[1][later["report"].isin(earlier["report"]) & ~after.isin(before)].isin(contents[0])
    return bool(is_shifted.sum() >= FEWEST_SHIFTED and is_shifted.mean() > 0.5)


def same_content(rows: pd.DataFrame) -> pd.Series:
    """Equal for rows with one type, time, place and count."""
    content = rows[["type", "time", "area", "weight", "longitude", "latitude"]]
    return hashed(content.round({"longitude": 4, "latitude": 4}))


def hashed(columns: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(columns, index=False)


def _among_repeats(values: pd.Series) -> np.ndarray:
    """Sorting finds them several times faster than hashing."""
    ordered = np.sort(values.to_numpy())
    return values.isin(ordered[1:][ordered[1:] == ordered[:-1]]).to_numpy()


def _in_shared_dates(rows: pd.DataFrame) -> np.ndarray:
    """The rows whose day is also in another file."""
    days, distinct = pd.factorize(rows["time"].to_numpy().astype("datetime64[D]").view(np.int64))
    first, last = np.full(len(distinct), np.iinfo(np.int16).max, np.int16), np.zeros(len(distinct), np.int16)
    np.minimum.at(first, days, rows["file"].to_numpy())
    np.maximum.at(last, days, rows["file"].to_numpy())
    return (first < last)[days]


def _matches(rows: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    """A row for each key and pair of files that both have it."""
    keys = keys[keys.duplicated(keep=False)]
    grouped = rows.loc[keys.index].assign(key=keys).groupby(["key", "file"], as_index=False)
    claims = grouped.agg(size=("area", "size"), time=("time", "min"), area=("area", "min"))
    return claims.merge(claims, on="key", suffixes=("", "_later")).query("file < file_later")


def _share_numbering(rows: pd.DataFrame, matches: pd.DataFrame) -> bool:
    """When each export numbers its own rows, one number turns up on unrelated days or in unrelated places."""
    other_day = (matches["time"] - matches["time_later"]).abs() > pd.Timedelta(days=1)
    differs = other_day | (matches["area"] != matches["area_later"])
    files = (rows[rows["file"] == matches[side].iloc[0]] for side in ("file", "file_later"))
    return bool(differs.mean() <= 0.5 and not (differs.any() and is_renumbered(*files)))


def _overlap(rows: pd.DataFrame, matches: pd.DataFrame) -> bool:
    """Two offenses can share a time and place by chance, but not most of those in the dates that both files have."""
    times = [rows["time"][rows["file"] == matches[side].iloc[0]] for side in ("file", "file_later")]
    first, last = max(file.min() for file in times), min(file.max() for file in times)
    shared = min(int((file.between(first, last) | file.isna()).sum()) for file in times)
    return bool(matches[["size", "size_later"]].min(axis=1).sum() > shared / 2)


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
