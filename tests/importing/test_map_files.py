"""An upload leads to no other file or address. Those that it names here are the tests' own."""

import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import geopandas as gpd
import pytest
import shapely
from pyproj import CRS

from spatialcrime import Sources, SpatialCrimeError, import_city, update_city
from spatialcrime.importing.archive import write_archive
from spatialcrime.importing.tables.map_files import check_system, read_shapes
from spatialcrime.ui.city_forms.draft_review import plain_file_name
from tests.helpers.services import Services
from tests.helpers.town import IDS, offenses, per_area

pytestmark = pytest.mark.usefixtures("empty_home")
HOLED = shapely.box(-87, 41, -86, 42).difference(shapely.box(-86.6, 41.4, -86.4, 41.6))
SHAPES = {
    "polygons": [HOLED, shapely.MultiPolygon([shapely.box(0, 0, 1, 1), shapely.box(2, 2, 3, 3)])],
    "lines": [shapely.LineString([(0, 0), (1, 2)]), shapely.MultiLineString([[(0, 0), (1, 1)], [(2, 2), (3, 1)]])],
    "points": [shapely.Point(1, 2), shapely.Point(3, 4)],
}


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("suffix", [".geojson", ".kml", ".gpkg", ".shp"])
def test_what_gdal_writes_is_read_back_zipped_or_not(tmp_path, suffix, kind):
    written = gpd.GeoDataFrame({"beat": ["007", "Świerczów <b>"], "homes": [5, 12]}, geometry=SHAPES[kind], crs=4326)
    written = written if suffix == ".kml" else written.to_crs(3857)
    written.to_file(path := tmp_path / f"Beats{suffix}", driver="KML" if suffix == ".kml" else None)
    archive = zipped(tmp_path / "a!b.zip", {f"in/{p.name.upper()}": p.read_bytes() for p in tmp_path.glob("Beats.*")})
    for read in map(read_shapes, (path, archive)):
        assert read.crs == written.crs
        assert read[["beat", "homes"]].astype(str).to_numpy().tolist() == [["007", "5"], ["Świerczów <b>", "12"]]
        assert (read.geom_type == written.geom_type).all() or suffix == ".gpkg"
        assert read.hausdorff_distance(written).max() < 1e-6
        assert read.area.tolist() == pytest.approx(written.area.tolist())


def test_esri_json(town):
    feature = {"attributes": {"beat": "7"}, "geometry": {"rings": [[[0, 0], [0, 9], [9, 9], [0, 0]]]}}
    fields = [{"name": "beat", "type": "esriFieldTypeString"}]
    content = {"geometryType": "esriGeometryPolygon", "spatialReference": {"wkid": 2263}, "fields": fields}
    read = read_shapes(town.write(json.dumps(content | {"features": [feature]}), "beats.json"))
    assert (read["beat"][0], read.area[0], read.crs.to_epsg()) == ("7", 40.5, 2263)


@pytest.mark.parametrize("name", ["up.geojson", "up.json", "up.kml", "up.gpkg", "up.shp", "up.vrt"])
def test_a_format_that_points_at_another_file_is_refused(town, name):
    source = f"<SrcDataSource>{town.areas}</SrcDataSource>"
    pointer = f'<OGRVRTDataSource><OGRVRTLayer name="areas">{source}</OGRVRTLayer></OGRVRTDataSource>'
    assert len(gpd.read_file(town.write(pointer, "proof.geojson"))) == len(IDS)
    pipeline = json.dumps({"type": "gdal_streamed_alg", "command_line": f"gdal vector pipeline ! read {town.areas}"})
    for content in (pointer, pipeline):
        for path in (town.write(content, name), zipped(town.folder / "up.zip", {name: content})):
            with pytest.raises(SpatialCrimeError, match=r"cannot be read|no polygons|lacks its \.dbf"):
                town.build(areas=path)


def test_a_files_name_does_not_lead_to_another_file(town, monkeypatch):
    monkeypatch.chdir(town.folder)
    assert len(read_shapes(town.write(town.shapes[:7].to_json(), "mine!areas.geojson"))) == 7


def test_a_coordinate_system_is_not_fetched(town):
    with Services(town) as server:
        link = {"type": "link", "properties": {"href": f"{server.url}/crs", "type": "proj4"}}
        content = json.loads(town.areas.read_text()) | {"crs": link}
        content["features"][0]["geometry"]["crs"] = link
        assert len(read_shapes(town.write(json.dumps(content), "linked.geojson"))) == len(IDS)
        server.shutdown()
    assert server.requests == []


def test_a_geopackage_cannot_hold_a_window_on_another_file(town):
    other, path = town.write(town.shapes, "other.shp"), town.write(town.shapes, "areas.gpkg")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA writable_schema = ON")
        statement = f"CREATE VIRTUAL TABLE w USING VirtualShape('{other.with_suffix('')}', 'UTF-8', 4326)"
        database.execute("INSERT INTO sqlite_master VALUES ('table', 'w', 'w', 0, ?)", [statement])
    with pytest.raises(SpatialCrimeError, match="virtual tables"):
        read_shapes(path)


def test_a_coordinate_system_cannot_name_a_file(town):
    file = town.write("<1> +proj=utm +zone=16 <>", "system")
    for typed in (f"+init={file}:1", f"+proj=longlat +nadgrids=@null,{file}", f"+proj=longlat +geoidgrids={file}"):
        with pytest.raises(SpatialCrimeError, match="refers to another file"):
            import_city("Town", town.sources(crs=typed))
    shapefile = town.write(town.shapes, "areas.shp")
    town.write(f'GEOGCS["x",EXTENSION["PROJ4","+init={file}:1"]]', "areas.prj")
    with pytest.raises(SpatialCrimeError, match="refers to another file"):
        read_shapes(shapefile)
    for ordinary in ("+init=epsg:2263", CRS(3857).to_wkt("WKT1_GDAL"), CRS(27700).to_wkt(), CRS(2263).to_json()):
        check_system(ordinary)


def test_an_exported_city_cannot_make_its_update_read_this_computers_files(town):
    def carried_in(city):
        with (path := town.folder / "town.spatialcrime").open("wb") as file:
            write_archive(city, file)
        return import_city("Town", Sources(archive=path))

    city, private = town.build(), town.write(town.table.assign(salary=range(36)), "private.csv")
    named = {"table": [str(private)], "incidents": [str(town.write(offenses([0] * 9, prefix="25"), "private-2.csv"))]}
    carried_in(replace(city, mapping=city.mapping | named | {"type": "Offense"}))
    updated = update_city("Town", Sources(sensitive=["Burglary"]))
    assert ("salary" in updated.measures, per_area(updated)) == (False, per_area(city))
    assert updated.mapping["type"] == "Offense"

    system = f"+proj=longlat +ellps=WGS84 +nadgrids={private}"
    for changes in ({"mapping": {"areas_crs": system}}, {"areas": city.areas.set_crs(system, allow_override=True)}):
        with pytest.raises(SpatialCrimeError, match="refers to another file"):
            carried_in(replace(city, **changes))


@pytest.mark.parametrize(
    ("uploaded", "saved"),
    [
        ("Świerczów 2024.csv.gz", "Świerczów 2024.csv.gz"),
        ("../../x.csv", "x.csv"),
        (r"\\host\share\x.csv", "x.csv"),
        ("C:x.csv:stream\0", "C_x.csv_stream_"),
        ("..", "upload"),
        ("NUL.csv", "_NUL.csv"),
        ("語" * 200 + ".csv", "語" * 38 + ".csv"),
    ],
)
def test_an_uploads_name_stays_in_its_folder(uploaded, saved):
    assert plain_file_name(uploaded) == saved
