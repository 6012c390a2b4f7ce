"""The Census's cartographic boundaries: a state, place or county by name, and the areas in it."""

import re
import shutil
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import geopandas as gpd
import pandas as pd
import shapely

from spatialcrime.errors import AmbiguityError, InputError
from spatialcrime.importing.downloads import web
from spatialcrime.importing.geography.boundaries import LONGITUDE_LATITUDE
from spatialcrime.importing.tables.limits import check_file
from spatialcrime.text import squash

LEVELS = {"block-group": "Block groups", "tract": "Tracts"}
FIRST_YEAR, USUAL_YEAR = 2014, 2023
_COUNTY = r"(?i)\s+(county|parish|borough|census area|municipio|planning region)$"
# What people call the Census's "Nashville-Davidson metropolitan government (balance)", "San Buenaventura (Ventura)",
# "Boise City" and "Urban Honolulu".
_EVERYDAY_NAMES = (r"^(.+?)(?:-|/| city \(balance\)).*", r".*\((.+)\)$", r"^(.+) (?:City|Town)$", r"^Urban (.+)")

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


def zipped(folder: str, name: str, report: web.StatusCallback) -> Path:
    """One of the Census's shapefiles."""
    return web.cached(name, f"{census_files()}/geo/tiger/{folder}/{name}", _keep_whole_zip, report)


def state_areas(state: State, year: int, level: str, report: web.StatusCallback) -> gpd.GeoDataFrame:
    return _layer(year, state.fips, "bg" if level == "block-group" else level, report)


def areas_in(places: gpd.GeoDataFrame, areas: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The areas that lie at least half inside, since places do not follow tract lines."""
    outline = places.union_all()
    areas = areas.iloc[sorted(areas.sindex.query(outline, "intersects"))]
    shapes = areas.geometry.to_numpy()
    return areas[shapely.area(shapely.intersection(shapes, outline)) >= shapely.area(shapes) / 2]


def find_place(name: str, state: State, year: int, report: web.StatusCallback) -> gpd.GeoDataFrame:
    """GEOID, NAME and geometry. A county is taken only if it is called one, or given by its code."""
    is_county = bool(re.search(_COUNTY, name) or re.fullmatch(r"\d{5}", name))
    if is_county and len(county := _county(name, state, year, report)) == 1:
        return county
    places = _layer(year, state.fips, "place", report)
    found = places[places["NAME"].map(squash) == squash(name)] if is_county else _named(places, name)
    # "Boise" is Boise City, but "Orange" is more likely the county than Orange City.
    is_certain = not found["NAME"].map(_key).isin([_key(f"{name} City"), _key(f"{name} Town")]).any()
    counties = found[:0] if len(found) and is_certain else _county(name, state, year, report)
    # Louisville is two places: the old city, and the rest of the county that it merged with.
    if counties.empty and (len(found) == 1 or (len(found) == 2 and found["NAME"].str.endswith("(balance)").any())):
        return found
    problem = f'{state.name} has several places that could be "{name}".'
    if found.empty:
        problem = f'{state.name} has no {"county" if is_county else "city or town"} "{name}" in {year}.'
        found = places[places["NAME"].isin(get_close_matches(name.title(), places["NAME"]))]
    found = pd.concat([found, counties])
    # A name that is repeated has to be given by its code.
    values = found["NAME"].mask(found["NAME"].duplicated(keep=False), found["GEOID"]) + f", {state.postal}"
    choices = dict(zip(values, found["NAME"] + " (" + found["GEOID"] + ")", strict=True))
    raise AmbiguityError(problem + (" Is it one of these?" if choices else ""), "census", choices=choices)


def _named(shapes: gpd.GeoDataFrame, name: str) -> gpd.GeoDataFrame:
    def matching(names: pd.Series) -> pd.Series:
        return names.map(_key) == _key(name)

    names = shapes["NAME"]
    merged = names.str.endswith("(balance)") & matching(names.str.replace(_EVERYDAY_NAMES[0], r"\1", regex=True))
    tiers = [matching(shapes["GEOID"]) | matching(names) | merged]
    tiers += [matching(names.str.replace(pattern, r"\1", regex=True)) for pattern in _EVERYDAY_NAMES]
    return shapes[next((tier for tier in tiers if tier.any()), tiers[0])]


def _key(name: str) -> str:
    return squash(
        re.sub(r"(?i)\b(saint|fort|mount)\b", lambda word: word[0][0] + word[0][-1], re.sub(_COUNTY, "", name))
    )


def _county(name: str, state: State, year: int, report: web.StatusCallback) -> gpd.GeoDataFrame:
    shapes = _layer(year, "us", "county", report)
    shapes = shapes[shapes["GEOID"].str.startswith(state.fips)]
    found = shapes[(shapes["GEOID"] == name) | (shapes["NAME"].map(_key) == _key(name))]
    # An independent city can share a county's name. Their codes start at 510, and Texas's counties end at 507.
    is_city = found["GEOID"].str[2:] >= "510"
    found = found.assign(NAME=found["NAME"].where(is_city, found["NAME"] + " County"))
    return found[~is_city] if len(found) > 1 else found


def _layer(year: int, scope: str, layer: str, report: web.StatusCallback) -> gpd.GeoDataFrame:
    path = zipped(f"GENZ{year}/shp", f"cb_{year}_{scope}_{layer}_500k.zip", report)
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
