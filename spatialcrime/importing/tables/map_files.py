"""Map files -> shapes. A file is read as one of a few formats, and never leads to another file or to an address.

GDAL picks among some sixty formats by a file's content, and several of those name other files or URLs, as can
GeoJSON and KML themselves. So it is given only copies whose format is certain, and the text formats are read here.
"""

import json
import re
import shutil
import sqlite3
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

import geopandas as gpd
import pandas as pd
import shapely
from shapely.geometry import shape

from spatialcrime.errors import InputError
from spatialcrime.files import scratch_folder
from spatialcrime.importing.tables.limits import DAMAGE, check_file
from spatialcrime.text import listed

_SHAPEFILE, _GEOPACKAGE = b"\0\0\x27\x0a", b"SQLite format 3\0"
_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_OTHER_LAYERS = (".gpkg", ".geojson", ".json", ".kml")
_ESRI_PARTS = ("geometryType", "spatialReference", "fields", "features")
# How PROJ strings, WKT and PROJJSON name a file. Web Mercator's "@null" grid is none.
_NAMES_A_FILE = re.compile(
    r"(?i)init\s*=(?!(epsg|esri):\d+(\s|$))|grids\s*=(?!@null(\s|$))|(file|model)\s*=|\\u"
    r'|proj4_grids|parameterfile|geoid_?model|"boundcrs"'
)
# A virtual table other than an index can be a window on another file, and so can a function in a view.
_PLAIN_SQL = re.compile(
    r"(?is)CREATE (TABLE|TRIGGER|(UNIQUE )?INDEX)\s.*|CREATE VIEW\s[^(]*"
    r"""|CREATE VIRTUAL TABLE ("[^"]+"|'[^']+'|\w+) USING (rtree|fts\d)\s*\([^()]*\)"""
)


def is_map_file(path: Path) -> bool:
    """By its name, or a zip by its members'. A plain .json beside a table only describes it."""
    if path.suffix.lower() != ".zip":
        return path.suffix.lower() in (".shp", ".shz", ".kmz", *_OTHER_LAYERS)
    with ZipFile(path) as archive:
        suffixes = {PurePosixPath(name).suffix.lower() for name in archive.namelist()}
    return bool(suffixes & {".shp", *_OTHER_LAYERS} - {".json"}) and ".csv" not in suffixes


def read_shapes(path: Path) -> gpd.GeoDataFrame:
    """Shapes of any kind, with the file's columns and coordinate system.

    A table without shapes is not a GeoDataFrame.
    """
    try:
        check_file(path)
        with scratch_folder() as folder, warnings.catch_warnings():
            # GDAL remarks on attributes that are never used.
            warnings.simplefilter("ignore")
            return _read(_copy_layer(path, Path(folder, "layer")))
    except (*DAMAGE, sqlite3.Error, shapely.errors.ShapelyError) as error:
        raise InputError(
            f"{path.name} cannot be read as a map layer; it may be cut short or damaged. "
            "Use GeoJSON, a zipped shapefile, GeoPackage or KML."
        ) from error


def check_system(text: object) -> None:
    """Before PROJ sees a coordinate system, since it opens the files that one names."""
    if _NAMES_A_FILE.search(str(text)):
        raise InputError("A coordinate system that refers to another file cannot be used. Write it like EPSG:2263.")


def _copy_layer(path: Path, copy: Path) -> Path:
    """Copies the layer under a plain name, since GDAL reads meaning into names too.

    A zipped layer often sits in a folder.
    """
    if path.suffix.lower() not in (".zip", ".kmz", ".shz") or not is_zipfile(path):
        return _copy_parts(
            path.name, [p.name for p in path.parent.iterdir()], lambda n: path.with_name(n).open("rb"), copy
        )
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if "__MACOSX" not in name]
        layers = [name for name in names if name.lower().endswith(".shp")]
        layers = layers or [name for name in names if name.lower().endswith(_OTHER_LAYERS)]
        if len(layers) > 1:
            raise InputError(f"{path.name} holds several layers ({listed(layers)}). Zip only the one you want.")
        return _copy_parts(layers[0], names, archive.open, copy)


def _copy_parts(layer: str, names: list[str], opener: Callable[[str], IO[bytes]], copy: Path) -> Path:
    parts = {layer: ""}
    if layer.lower().endswith(".shp"):
        wanted = {layer.lower()[:-4] + suffix for suffix in _SHAPEFILE_PARTS[1:]}
        parts |= {name: PurePosixPath(name).suffix.lower() for name in names if name.lower() in wanted}
        if lacking := [suffix for suffix in (".dbf", ".shx") if suffix not in parts.values()]:
            raise InputError(
                f"The shapefile {PurePosixPath(layer).name} lacks its {' and '.join(lacking)}. A shapefile is several "
                "files of one name: put them all in one zip."
            )
    for name, suffix in parts.items():
        with opener(name) as source, copy.with_suffix(suffix).open("wb") as target:
            shutil.copyfileobj(source, target)
    return copy


def _read(copy: Path) -> gpd.GeoDataFrame:
    with copy.open("rb") as file:
        opening = file.read(1024)
    if opening.startswith(_SHAPEFILE):
        if copy.with_suffix(".prj").exists():
            check_system(copy.with_suffix(".prj").read_text(encoding="latin-1"))
        return gpd.read_file(copy.rename(copy.with_suffix(".shp")))
    if opening.startswith(_GEOPACKAGE):
        _check_geopackage(copy)
        return gpd.read_file(copy.rename(copy.with_suffix(".gpkg")))
    if opening.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
        marks = ElementTree.parse(copy).iterfind(".//{*}Placemark")
        return gpd.GeoDataFrame([_placemark(mark) for mark in marks], crs="EPSG:4326")
    return _from_json(copy)


def _check_geopackage(path: Path) -> None:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)) as database:
        for (statement,) in database.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL"):
            if not _PLAIN_SQL.fullmatch(statement):
                raise InputError("A GeoPackage with virtual tables cannot be used. Export its layer to a new file.")
        for system in database.execute("SELECT * FROM gpkg_spatial_ref_sys"):
            check_system(" ".join(map(str, system)))


def _from_json(path: Path) -> gpd.GeoDataFrame:
    content = json.loads(path.read_bytes())
    if "geometryType" in content:
        check_system(json.dumps(content.get("spatialReference")))
        path.write_text(json.dumps({n: content[n] for n in _ESRI_PARTS if n in content}), encoding="ascii")
        return gpd.read_file(f"ESRIJSON:{path}")
    features = content["features"] if content["type"] == "FeatureCollection" else [content]
    # As objects, so that whole numbers beside a blank stay whole.
    columns = pd.DataFrame([_id_of(feature) | (feature.get("properties") or {}) for feature in features], dtype=object)
    system = ((content.get("crs") or {}).get("properties") or {}).get("name", "EPSG:4326")
    check_system(system)
    shapes = [feature["geometry"] and shape(feature["geometry"]) for feature in features]
    return gpd.GeoDataFrame(columns, geometry=shapes, crs="EPSG:4326" if system.endswith("CRS84") else system)


def _id_of(feature: dict[str, Any]) -> dict[str, str]:
    """A number there is only the row's."""
    return {"id": feature["id"]} if isinstance(feature.get("id"), str) else {}


def _placemark(mark: ElementTree.Element) -> dict[str, Any]:
    columns = {"Name": mark.findtext("{*}name")} | ({"id": mark.get("id")} if mark.get("id") else {})
    columns |= {field.get("name", ""): field.text for field in mark.iterfind(".//{*}SimpleData")}
    columns |= {field.get("name", ""): field.findtext("{*}value") for field in mark.iterfind(".//{*}Data")}
    polygons = [
        shapely.Polygon(next(_paths(polygon, "outerBoundaryIs")), list(_paths(polygon, "innerBoundaryIs")))
        for polygon in mark.iterfind(".//{*}Polygon")
    ]
    lines, points = list(_paths(mark, "LineString")), [path[0] for path in _paths(mark, "Point")]
    kind, parts = (shapely.MultiLineString, lines) if lines else (shapely.MultiPoint, points)
    whole = shapely.MultiPolygon(polygons) if polygons else kind(parts)
    return columns | {"geometry": whole.geoms[0] if len(whole.geoms) == 1 else whole}


def _paths(element: ElementTree.Element, tag: str) -> Iterator[list[list[float]]]:
    for found in element.iterfind(f".//{{*}}{tag}//{{*}}coordinates"):
        points = re.sub(r"\s*,\s*", ",", found.text or "").split()
        yield [[float(number) for number in point.split(",")[:2]] for point in points]
