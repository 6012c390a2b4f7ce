"""American Community Survey 5-year estimates for a state's areas: from the API with a key, else from summary files."""

import os
from functools import partial
from pathlib import Path

import pandas as pd

from spatialcrime.errors import DownloadError, InputError
from spatialcrime.importing.downloads import web
from spatialcrime.importing.downloads.geography import State, census_files
from spatialcrime.importing.tables.numbers import SENTINELS

# The lines that `measures.census` makes measures of. All are published for block groups.
TABLES = {
    "B01003": [1],
    "B01001": [1, 2, *range(6, 11)],
    "B01002": [1],
    "B19013": [1],
    "B23025": [4, 5],
    "C17002": [1, 2, 3],
    "B15003": [1, *range(22, 26)],
    "B25002": [1, 3],
    "B25003": [1, 3],
    "B03002": [1, *range(3, 10), 12],
}
MEDIANS, POPULATION = ["B01002_001E", "B19013_001E"], "B01003_001E"
FIRST_KEYLESS_YEAR = 2021
_SUMMARY_LEVELS = {"block-group": "1500000US", "tract": "1400000US"}
_GEOGRAPHY = ["state", "county", "tract", "block group"]


def check_available(year: int) -> None:
    if year < FIRST_KEYLESS_YEAR and not os.environ.get("CENSUS_API_KEY"):
        raise InputError(
            f"Census measures before {FIRST_KEYLESS_YEAR} need a free API key in CENSUS_API_KEY. Choose a later year."
        )


def estimates(state: State, counties: list[str], year: int, level: str, report: web.StatusCallback) -> pd.DataFrame:
    """The estimates by GEOID, with columns like B19013_001E. `counties` have five digits."""
    if key := os.environ.get("CENSUS_API_KEY"):
        table = pd.concat([_read(_from_api(county, year, level, key, report)) for county in counties])
    else:
        table = pd.concat([_read(_from_summary_file(name, state, year, level, report)) for name in TABLES], axis=1)
    return table[table.index.str[:5].isin(counties)].mask(lambda values: values.round().isin(SENTINELS))


def _codes(table: str) -> list[str]:
    return [f"{table}_{line:03}E" for line in TABLES[table]]


def _read(path: Path) -> pd.DataFrame:
    return pd.read_parquet(path).set_index("GEOID")


def _from_api(county: str, year: int, level: str, key: str, report: web.StatusCallback) -> Path:
    return web.kept(f"acs_{year}_{level}_{county}.parquet", partial(_ask_api, county, year, level, key, report))


def _ask_api(county: str, year: int, level: str, key: str, report: web.StatusCallback, kept: Path) -> None:
    report(f"Asking the Census for county {county}")
    codes = [code for table in TABLES for code in _codes(table)]
    within = f"state:{county[:2]} county:{county[2:]}" + (" tract:*" if level == "block-group" else "")
    asked = {"get": ",".join(codes), "for": f"{level.replace('-', ' ')}:*", "in": within, "key": key}
    rows = web.ask_json(f"{web.base_url('CENSUS_API', 'https://api.census.gov')}/data/{year}/acs/acs5", asked)
    if not isinstance(rows, list) or len(rows) < 2 or not {*codes, "tract"} <= set(rows[0]):
        raise DownloadError(f"The Census API has no {year} estimates for county {county}.")
    cells = pd.DataFrame(rows[1:], columns=rows[0])
    table = cells[codes].apply(pd.to_numeric, errors="coerce").assign(GEOID=cells.filter(_GEOGRAPHY).sum(axis=1))
    if table[POPULATION].isna().all():
        raise DownloadError(f"The Census API sent only blanks for county {county} in {year}.")
    table.to_parquet(kept)


def _from_summary_file(table: str, state: State, year: int, level: str, report: web.StatusCallback) -> Path:
    folder = f"{census_files()}/programs-surveys/acs/summary_file/{year}/table-based-SF/data/5YRData"
    keep = partial(_keep_state, table, _SUMMARY_LEVELS[level] + state.fips)
    name = f"acs_{year}_{level}_{state.fips}_{table}.parquet"
    return web.cached(name, f"{folder}/acsdt5y{year}-{table.lower()}.dat", keep, report)


def _keep_state(table: str, prefix: str, download: Path, kept: Path) -> None:
    """The file is national, and spells B19013_001E as B19013_E001."""
    names = {f"{table}_E{line:03}": code for line, code in zip(TABLES[table], _codes(table), strict=True)}
    with pd.read_csv(download, sep="|", usecols=["GEO_ID", *names], dtype=str, chunksize=100_000) as chunks:
        rows = pd.concat([chunk[chunk["GEO_ID"].str.startswith(prefix)] for chunk in chunks])
    if rows.empty:
        raise DownloadError(f"{download.name} has no rows for this state's areas.")
    values = rows[list(names)].apply(pd.to_numeric, errors="coerce").rename(columns=names)
    values.assign(GEOID=rows["GEO_ID"].str.partition("US")[2]).to_parquet(kept)
