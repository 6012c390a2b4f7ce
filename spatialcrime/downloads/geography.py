"""The Census's cartographic boundaries: a place or county by name, and the areas in it."""

import re
import shutil
from difflib import get_close_matches
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import geopandas as gpd
import shapely

from spatialcrime.cities.boundaries import LONGITUDE_LATITUDE
from spatialcrime.cities.limits import check_file
from spatialcrime.cities.sheet import listed, squash
from spatialcrime.downloads import web
from spatialcrime.downloads.states import State
from spatialcrime.errors import InputError

LEVELS = {"block-group": "Block groups", "tract": "Tracts"}
ID_DIGITS = {"block-group": 12, "tract": 11}
FIRST_YEAR, USUAL_YEAR = 2014, 2023
_COUNTY = r"(?i)\s+(county|parish|borough|census area|municipio|planning region)$"


def census_files() -> str:
    return web.base_url("CENSUS_FILES", "https://www2.census.gov")


def state_areas(state: State, year: int, level: str, report: web.Report) -> gpd.GeoDataFrame:
    return _layer(year, state.fips, "bg" if level == "block-group" else level, report)


def areas_in(name: str, state: State, year: int, level: str, report: web.Report) -> gpd.GeoDataFrame:
    """Those that lie at least half inside, since places do not follow tract lines."""
    outline, areas = _outline(name, state, year, report), state_areas(state, year, level, report)
    areas = areas.iloc[sorted(areas.sindex.query(outline, "intersects"))]
    shapes = areas.geometry.to_numpy()
    return areas[shapely.area(shapely.intersection(shapes, outline)) >= shapely.area(shapes) / 2]


def _outline(name: str, state: State, year: int, report: web.Report) -> shapely.Geometry:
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
        f'{state.name} has no place or county "{name}" in {year}.' + f" Did you mean {listed(close)}?" * bool(close)
    )


def _layer(year: int, scope: str, layer: str, report: web.Report) -> gpd.GeoDataFrame:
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
