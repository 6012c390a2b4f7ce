"""LODES commuting flows into a state's block groups."""

import zlib
from gzip import BadGzipFile
from pathlib import Path

import pandas as pd

from spatialcrime.errors import MissingError
from spatialcrime.importing.downloads import web
from spatialcrime.importing.downloads.geography import State

ENDS = ["h_geocode", "w_geocode"]
COUNTS = ["S000", *(f"S{kind}0{number}" for kind in "AEI" for number in (1, 2, 3))]
# Some states stopped sending data: Michigan after 2021, and Alaska after 2016.
MOST_YEARS_BACK = 9
BLOCK_GROUP_DIGITS = 12


def flows(state: State, year: int, report: web.StatusCallback) -> tuple[pd.DataFrame, int]:
    """The flows on the census areas of `year`, and the latest year up to that one which has any."""
    # Version 7 is on the 2010 blocks, and version 8 on the 2020 blocks for every year.
    version, postal = "LODES8" if year >= 2020 else "LODES7", state.postal.lower()
    folder = f"{web.base_url('LODES', 'https://lehd.ces.census.gov')}/data/lodes/{version}/{postal}/od"
    for tried in range(year, year - MOST_YEARS_BACK, -1):
        try:
            names = [f"{postal}_od_{part}_JT00_{tried}" for part in ("main", "aux")]
            files = [web.cached(f"{version}_{n}.parquet", f"{folder}/{n}.csv.gz", _keep_sums, report) for n in names]
        except MissingError:
            continue
        if len(main := pd.read_parquet(files[0])):
            return pd.concat([main, pd.read_parquet(files[1])]), tried
    raise MissingError(f"LODES has no commuting data for {state.name}.")


def on_areas(rows: pd.DataFrame, geoids: pd.Series) -> pd.DataFrame:
    """The flows between these tracts or block groups, which are all of a state's.

    Connecticut's planning regions replaced its counties in 2022, and LODES kept the counties. The tracts kept their
    numbers, so an id that is unknown is matched without its county.
    """
    rows, counties = _summed(rows, len(geoids.iloc[0])), set(geoids.str[:5])
    by_number = pd.Series(geoids.to_numpy(), geoids.str[:2] + geoids.str[5:])
    by_number = by_number[~by_number.index.duplicated(keep=False)]
    for end in ENDS:
        former = rows[end][~rows[end].str[:5].isin(counties)]
        rows[end] = (former.str[:2] + former.str[5:]).map(by_number).reindex(rows.index).fillna(rows[end])
    return rows


def _summed(rows: pd.DataFrame, digits: int) -> pd.DataFrame:
    return rows.assign(**{end: rows[end].str[:digits] for end in ENDS}).groupby(ENDS, as_index=False).sum()


def _keep_sums(download: Path, kept: Path) -> None:
    kinds = dict.fromkeys(ENDS, str) | dict.fromkeys(COUNTS, "int32")
    try:
        with pd.read_csv(download, usecols=list(kinds), dtype=kinds, chunksize=1_000_000) as chunks:
            parts = [_summed(chunk, BLOCK_GROUP_DIGITS) for chunk in chunks]
    except (BadGzipFile, zlib.error) as error:
        raise ValueError(download.name) from error
    _summed(pd.concat(parts), BLOCK_GROUP_DIGITS).to_parquet(kept)
