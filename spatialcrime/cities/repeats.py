"""Offenses that appear in more than one file. Rows within one file are never repeats of each other."""

from collections.abc import Callable

import numpy as np
import pandas as pd

FEWEST_SHIFTED = 3
Test = Callable[[pd.DataFrame, pd.DataFrame], bool]
"""From all the rows, and the matches between two files, to whether those matches are real."""


def find_repeats(rows: pd.DataFrame) -> np.ndarray:
    """By report number, then by time and place. The file with most rows of an offense keeps them, else the later."""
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
