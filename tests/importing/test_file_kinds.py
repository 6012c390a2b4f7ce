"""Layers, zips and workbooks as agencies hand them out, and headings in other words."""

import io
import zipfile
from contextlib import suppress

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely

from spatialcrime import Sources, import_city
from spatialcrime.errors import InputError
from spatialcrime.importing.tables import text_files
from spatialcrime.importing.tables.piecewise import read_pieces
from spatialcrime.importing.tables.readers import read_sheet
from tests.helpers.town import IDS, SIDE, per_area

NOTES = [
    "These data are given as is, with no warranty.\n\nAsk the records unit.\nUpdated daily, at noon, or later.",
    "a,b\n1,2",
]


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, own in files.items():
            archive.writestr(name, own)
    return content.getvalue()


def as_points(town):
    rows = town.incidents.rename(columns={"Date Occurred": "date", "Case Number": "case"}).astype({"date": str})
    return gpd.GeoDataFrame(rows.iloc[:, :3], geometry=shapely.points(rows[["Longitude", "Latitude"]]), crs=4326)


def shapefile(town, layer, suffixes):
    town.write(layer, "layer.shp")
    parts = {f"export/layer{suffix}": (town.folder / f"layer{suffix}").read_bytes() for suffix in suffixes}
    return town.write(zipped(parts), "layer.zip")


def assert_same_records(city, town):
    assert per_area(city) == town.counts.tolist()
    assert city.incidents["time"].tolist() == town.incidents["Date Occurred"].tolist()
    assert list(city.tally) == ["Burglary"]


@pytest.mark.parametrize(("name", "system"), [("i.geojson", 4326), ("i.gpkg", 3435), ("zip", 3435), ("zip", 4269)])
def test_incidents_as_a_layer_of_points(town, name, system):
    # Its own columns of coordinates are out of date.
    layer = as_points(town).to_crs(system).assign(latitude=1.5, longitude=2.5)
    path = shapefile(town, layer, [".shp", ".shx", ".dbf", ".prj"]) if name == "zip" else town.write(layer, name)
    assert_same_records(town.build(path), town)


def test_a_point_may_be_missing_or_wrapped(town):
    layer = as_points(town)
    layer.loc[:1, "geometry"] = [None, shapely.MultiPoint([layer.geometry[1]])]
    assert town.build(town.write(layer, "i.gpkg")).tally["Burglary"] == {"no location": 1, "counted": len(layer) - 1}


def test_a_shapefile_names_the_part_that_it_lacks(town):
    with pytest.raises(InputError, match=r"layer\.shp lacks its \.dbf\. "):
        town.build(areas=shapefile(town, town.shapes, [".shp", ".shx", ".prj"]))


@pytest.mark.parametrize(
    ("table", "others"),
    [
        ("crimes.csv", ["legal.txt", "about.json"]),
        ("licenses.txt", ["about.txt"]),
        ("B01003-Data.csv", ["B01003-Column-Metadata.csv", "B01003-Table-Notes.txt"]),
    ],
)
def test_a_zip_may_have_notes_beside_its_table(town, table, others):
    files = {table: town.incidents.to_csv(index=False)} | {name: NOTES["Metadata" in name] for name in others}
    assert_same_records(town.build(town.write(zipped(files), "export.zip")), town)
    with pytest.raises(InputError, match=f"must hold one table, and it has: {table}, arrests"):
        town.build(town.write(zipped(files | {"arrests.txt": "a,b\n1,2"}), "export.zip"))


@pytest.mark.parametrize("days_first", [False, True])
def test_two_columns_of_one_name_may_hold_the_same_days(town, days_first):
    times = town.incidents["Date Occurred"]
    rows, serial = town.incidents.copy(), (times - pd.Timestamp("1899-12-30")).dt.days
    rows.insert(1 if days_first else 2, "Date Occurred", serial, allow_duplicates=True)
    assert_same_records(town.build(rows), town)
    rows.iloc[7, 1 if days_first else 2] += 1
    with pytest.raises(InputError, match="two different columns"):
        town.build(rows)


@pytest.mark.parametrize(
    "headings",
    [
        "case,start,offense,lat,lon",
        "folio,Fecha del Hecho,Delito,Latitud,Longitud",
        "NUM_BO,DATA_OCORRÊNCIA,NATUREZA,LATITUDE,LONGITUDE",
        "n,Data,Rubrica,Coordenada Y,Coordenada X",
        "n,Date des faits,Catégorie,Latitude,Longitude",
        "Aktenzeichen,Tatzeit,Delikt,Breitengrad,Längengrad",
    ],
)
def test_headings_in_other_words(town, headings):
    rows = town.incidents.set_axis(headings.split(","), axis=1).assign(end="2025-01-01")
    assert_same_records(town.build(rows), town)


def test_english_headings_that_are_also_foreign_words_are_not_dates(town):
    rows = town.incidents.rename(columns={"Date Occurred": "Report Date"})
    assert_same_records(town.build(rows.assign(Datum="WGS84", Data="2020-01-01")), town)
    by_month = rows.drop(columns="Report Date").assign(Year=2024, Month=rows["Report Date"].dt.month, Tag="7ABC123")
    assert per_area(town.build(by_month)) == town.counts.tolist()


def test_a_date_and_hour_in_spanish_parts(town):
    times, rows = town.incidents["Date Occurred"].dt, town.incidents.drop(columns="Date Occurred")
    parts = {"Año": times.year, "Mes": times.month, "Día": times.day, "Hora": times.strftime("%H:%M")}
    assert_same_records(town.build(rows.assign(**parts)), town)


def test_hexagons_name_the_columns_that_they_lack(town, empty_home):
    path = town.write(town.incidents.rename(columns={"Latitude": "up", "Longitude": "across"}), "i.csv")
    with pytest.raises(InputError, match="Offense, up, across", check=lambda error: error.options == ("x", "y")):
        import_city("Town", Sources(hexagons=0, incidents=path))


def test_a_column_of_districts_places_rows_if_it_is_the_areas(town):
    areas = town.write(town.shapes.assign(GEOID=range(1, 37)).rename(columns={"GEOID": "number"}), "numbered.geojson")
    own = town.build().incidents["area"]
    rows = town.incidents.assign(Ward=own % SIDE + 1)
    rows.loc[:19, ["Latitude", "Longitude"]] = np.nan
    options = {"areas": areas, "id": ["number"], "table": []}
    assert town.build(rows, **options).tally["Burglary"]["no location"] == 20
    city = town.build(rows.assign(**{"Community Area": own + 1}), **options)
    assert per_area(city) == town.counts[city.areas["id"].astype(int) - 1].tolist()


def test_a_mistyped_id_is_refused(town):
    with pytest.raises(InputError, match=r'No file has a column "GEIOD"\. The columns are: GEOID, '):
        town.build(id=["GEIOD"])
    assert town.build(table=[town.table.rename(columns={"GEOID": "key"})], id=["key"]).areas["id"].tolist() == IDS


def test_a_far_cell_of_a_workbook_is_not_read(town):
    town.incidents.to_excel(path := town.folder / "far.xlsx", index=False)
    workbook = openpyxl.load_workbook(path)
    workbook.active["XFD1048576"] = workbook.active["XFC2"] = "x"
    workbook.save(path)
    assert_same_records(town.build(path), town)


@pytest.mark.parametrize("suffix", [".xlsx", ".zip"])
def test_damage_anywhere_inside_gives_a_plain_error(town, suffix):
    random, path = np.random.default_rng(5), town.folder / f"table{suffix}"
    if suffix == ".xlsx":
        town.table.to_excel(path, index=False)
    else:
        town.write(zipped({"table.csv": town.table.to_csv(index=False)}), path.name)
    whole = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    cases = [zipped(members | {name: content[: len(content) // 2]}) for name, content in members.items()]
    cases += [zipped({other: members[other] for other in members if other != name}) for name in members]
    cases += [whole[:at] + random.bytes(4) + whole[at + 4 :] for at in random.integers(len(whole), size=60)]
    opened = 0
    for content in cases:
        with suppress(InputError):
            opened += len(read_sheet(town.write(content, path.name)).cells) > 0
    assert opened < len(cases) / 2


def test_a_file_is_closed_when_its_reading_fails(town, monkeypatch):
    streams, opener = [], text_files._open
    monkeypatch.setattr(text_files, "PIECE_BYTES", 1000)
    monkeypatch.setattr(text_files, "_open", lambda path: streams.append(opener(path)) or streams[-1])
    with pytest.raises(InputError) as still_held:
        read_pieces([town.write(town.incidents, "i.csv")], lambda sheet: sheet.require("other", "date"), print)
    assert (still_held.value.options, [stream.closed for stream in streams]) == (("date",), [True])


def test_borders_cross_slivers_and_what_stands_apart_is_named(town):
    exact = town.build()
    shrunk = town.shapes.assign(geometry=shapely.buffer(town.shapes.geometry.to_numpy(), -3e-6, join_style="mitre"))
    assert len(exact.borders) == 2 * 5 * 6 + 2 * 5 * 5
    assert town.build(areas=town.write(shrunk, "gaps.geojson")).borders.equals(exact.borders)
    assert not any("neighbor" in note or "parts" in note for note in exact.notes)

    kept = [0, 2, 3, *range(12, 36)]
    assert town.build(areas=town.write(town.shapes.iloc[kept], "apart.geojson")).notes[-2:] == [
        "1 area with no neighbor by border: Tract 1-1.",
        "The map is in 2 separate parts. Apart from the largest: 2 areas with Tract 3-1.",
    ]
