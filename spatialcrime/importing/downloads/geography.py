"""The Census's cartographic boundaries: a state, place or county by name, and the areas in it."""

import re
import shutil
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import geopandas as gpd
import shapely

from spatialcrime.errors import InputError
from spatialcrime.importing.downloads import web
from spatialcrime.importing.geography.boundaries import LONGITUDE_LATITUDE
from spatialcrime.importing.tables.limits import check_file
from spatialcrime.text import listed, squash

LEVELS = {"block-group": "Block groups", "tract": "Tracts"}
ID_DIGITS = {"block-group": 12, "tract": 11}
FIRST_YEAR, USUAL_YEAR = 2014, 2023
_COUNTY = r"(?i)\s+(county|parish|borough|census area|municipio|planning region)$"

_STATES = """01 AL Alabama, 02 AK Alaska, 04 AZ Arizona, 05 AR Arkansas, 06 CA California, 08 CO Colorado,
09 CT Connecticut, 10 DE Delaware, 11 DC District of Columbia, 12 FL Florida, 13 GA Georgia, 15 HI Hawaii, 16 ID Idaho,
17 IL Illinois, 18 IN Indiana, 19 IA Iowa, 20 KS Kansas, 21 KY Kentucky, 22 LA Louisiana, 23 ME Maine, 24 MD Maryland,
25 MA Massachusetts, 26 MI Michigan, 27 MN Minnesota, 28 MS Mississippi, 29 MO Missouri, 30 MT Montana, 31 NE Nebraska,
32 NV Nevada, 33 NH New Hampshire, 34 NJ New Jersey, 35 NM New Mexico, 36 NY New York, 37 NC North Carolina,
38 ND North Dakota, 39 OH Ohio, 40 OK Oklahoma, 41 OR Oregon, 42 PA Pennsylvania, 44 RI Rhode Island,
45 SC South Carolina, 46 SD South Dakota, 47 TN Tennessee, 48 TX Texas, 49 UT Utah, 50 VT Vermont, 51 VA Virginia,
53 WA Washington, 54 WV West Virginia, 55 WI Wisconsin, 56 WY Wyoming, 72 PR Puerto Rico"""


def census_files() -> str:
    return web.base_url("CENSUS_FILES", "https://www2.census.gov")


def state_areas(state: State, year: int, level: str, report: web.StatusCallback) -> gpd.GeoDataFrame:
    return _layer(year, state.fips, "bg" if level == "block-group" else level, report)


def areas_in(name: str, state: State, year: int, level: str, report: web.StatusCallback) -> gpd.GeoDataFrame:
    """The areas that lie at least half inside, since places do not follow tract lines."""
    outline, areas = _outline(name, state, year, report), state_areas(state, year, level, report)
    areas = areas.iloc[sorted(areas.sindex.query(outline, "intersects"))]
    shapes = areas.geometry.to_numpy()
    return areas[shapely.area(shapely.intersection(shapes, outline)) >= shapely.area(shapes) / 2]


def _outline(name: str, state: State, year: int, report: web.StatusCallback) -> shapely.Geometry:
    wanted, names = squash(re.sub(_COUNTY, "", name)), []
    for layer in ("county",) if re.search(_COUNTY, name) else ("place", "county"):
        shapes = _layer(year, "us" if layer == "county" else state.fips, layer, report)
        shapes = shapes[shapes["GEOID"].str.startswith(state.fips)]
        # A city that has merged with its county is named like "Nashville-Davidson metropolitan government".
        short = shapes["NAME"].str.replace(r"(-|/| city \(balance\)).*", "", regex=True)
        for spelled in (shapes["GEOID"], shapes["NAME"], short):
            found = shapes[spelled.map(squash) == wanted]
            # An independent city can share a county's name, and has a code above 500.
            found = found[found["GEOID"].str[2:] < "500"] if len(found) > 1 and layer == "county" else found
            if len(found) == 1:
                return found.geometry.iloc[0]
            if len(found):
                codes = listed(f'"{code}, {state.postal}"' for code in found["GEOID"])
                raise InputError(f"{state.name} has several places called {name}. Give one by its code: {codes}.")
        names += [f"{other} County" if layer == "county" else other for other in shapes["NAME"]]
    close = get_close_matches(name.title(), names)
    raise InputError(
        f'{state.name} has no place or county "{name}" in {year}.'
        + (f" Did you mean {listed(close)}?" if close else "")
    )


def _layer(year: int, scope: str, layer: str, report: web.StatusCallback) -> gpd.GeoDataFrame:
    name = f"cb_{year}_{scope}_{layer}_500k.zip"
    path = web.cached(name, f"{census_files()}/geo/tiger/GENZ{year}/shp/{name}", _keep_whole_zip, report)
    shapes = gpd.read_file(path, columns=["GEOID", "NAME", "ALAND"]).to_crs(LONGITUDE_LATITUDE)
    return shapes.set_geometry(shapes.make_valid(method="structure", keep_collapsed=False))


def _keep_whole_zip(download: Path, kept: Path) -> None:
    try:
        check_file(download)
        with ZipFile(download) as archive:
            if archive.testzip() or not any(name.endswith(".shp") for name in archive.namelist()):
                raise BadZipFile
    except BadZipFile as error:
        raise ValueError(download.name) from error
    shutil.copyfile(download, kept)


class State(NamedTuple):
    fips: str
    postal: str
    name: str


STATES = [State(*entry.strip().split(" ", 2)) for entry in _STATES.split(",")]


def split_place(text: str) -> tuple[str, State]:
    name, _, wanted = text.rpartition(",")
    wanted = wanted.replace(".", "").strip().casefold()
    for state in STATES:
        if name.strip() and wanted in (state.postal.casefold(), state.name.casefold()):
            return name.strip(), state
    raise InputError(f'"{text}" is not a US place and state. Write it like "Detroit, MI" or "Arlington County, VA".')
