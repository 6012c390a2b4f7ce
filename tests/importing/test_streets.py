"""Streets and water: reading them, and the names that areas get from them or from addresses."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime import Sources, import_city, load_city, update_city
from spatialcrime.city.city import HIGHWAY, LOCAL, MAJOR
from spatialcrime.city.groups import with_sensitive
from spatialcrime.city.store import serialize
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.street_text import streets_in
from spatialcrime.views.finding import findable, with_found
from spatialcrime.views.streets import UNITS_PER_DEGREE, streets_json
from tests.helpers.shared import DATA, needs_shared
from tests.helpers.town import IDS, SIDE, STEP, TREES, center, lake, offenses, streets

CROSSINGS = [{f"{TREES[area % SIDE]} Ave", f"{area // SIDE + 4}th St"} for area in range(len(IDS))]


def crossings(city):
    return [set(label.split(" & ")) for label in city.areas["label"]]


def in_blocks(lines):
    """As a department has them: a line per block, in capitals, the name in parts, and in feet."""
    rows = [
        (*name.upper().replace("AVE", "AVENUE").split(), shapely.LineString(ends))
        for name, line in zip(lines["FULLNAME"], lines.segmentize(STEP), strict=True)
        for ends in zip(line.coords, line.coords[1:], strict=False)
    ]
    return (
        gpd.GeoDataFrame(rows, columns=["ST_NAME", "ST_TYPE", "geometry"], crs=4326)
        .sample(frac=1, random_state=0)
        .to_crs(3435)
    )


@pytest.mark.parametrize("form", [lambda lines: lines, in_blocks, lambda lines: pd.concat([lines, lines])])
def test_an_area_is_named_for_the_streets_that_cross_in_it(town, form):
    city = town.build(streets=town.write(form(streets()), "streets.gpkg"))
    assert crossings(city) == CROSSINGS
    assert (len(city.streets), city.areas["designation"][0]) == (2 * SIDE, "Tract 1-1")


def test_ranks_come_from_the_class_column_and_footpaths_are_dropped(town):
    lines = streets().assign(MTFCC=["S1100", "S1200", "S1200", "S1200", "S1710", *["S1400"] * 7])
    ranks = town.build(streets=town.write(lines, "s.geojson")).streets.set_index("name")["rank"]
    assert (ranks["Ash Ave"], ranks["Birch Ave"], ranks["4th St"], "Oak Ave" in ranks) == (HIGHWAY, MAJOR, LOCAL, False)


def test_an_update_adds_streets_and_later_ones_keep_every_name(town, empty_home):
    import_city("Town", town.sources())
    update_city("Town", Sources(streets=town.write(streets(), "s.geojson"), water=town.write(lake(), "w.geojson")))
    named = load_city("Town").areas["label"].tolist()
    halves = town.shapes.assign(name=["West", "East"] * 18).dissolve("name", as_index=False)
    later = town.write(offenses(range(36), first="2025-01-01", last="2025-01-31", prefix="25"), "later.csv")
    city = update_city("Town", Sources(incidents=later, districts=town.write(halves, "halves.geojson")))
    assert (crossings(city), city.areas["label"].tolist(), len(city.water)) == (CROSSINGS, named, 1)
    assert city.areas["designation"][0] == "West, tract 1-1"


def test_named_areas_keep_their_names(town):
    areas = town.write(town.shapes.assign(GEOID=range(36), name=[f"Parish {id}" for id in IDS]), "named.geojson")
    city = town.build(areas=areas, table=[], streets=town.write(streets(), "s.geojson"))
    assert city.areas["label"].str.startswith("Parish").all()


@pytest.mark.parametrize(
    ("option", "shapes", "message"),
    [
        ("streets", lake(), "has no lines"),
        ("water", streets(), "has no polygons"),
        ("streets", streets().set_geometry(streets().translate(5)), "No street in x.geojson lies in the city"),
    ],
)
def test_the_wrong_file_is_refused(town, option, shapes, message):
    with pytest.raises(InputError, match=message):
        town.build(**{option: town.write(shapes, "x.geojson")})


def test_the_street_in_an_address():
    expected = {
        "3301 - 3699 BLOCK OF 6TH STREET SE": "6th St SE",
        "033XX N HALSTED ST": "N Halsted St",
        "10XX ALBERNI ST": "Alberni St",
        "071XX S AVENUE O": "S Avenue O",
        "1100 W  39TH       PL": "W 39th Pl",
        "12B Main Street Apt 4, Springfield IL 60000": "Main St",
        "100 BLOCK N BROADWAY": "N Broadway",
        "1200 5 AVE": "5 Ave",
        "On or near Charterhouse Street": "Charterhouse St",
        "BOSWORTH ST \\ DIAMOND ST": "Bosworth St",
        "UNIT BLOCK OF K STREET NORTHWEST": "K St NW",
        "Hauptstraße 12a": "Hauptstraße",
        "SMITH RESIDENCE 123 MAIN ST": "",
        "12 OAK ST - MARY JONES PLACE": "Oak St",
        "123 OAK ST SMITH RESIDENCE REAR ALLEY": "Oak St",
        "0000X N ST LOUIS AVE": "N St Louis Ave",
        "1400 N ST NW": "N St NW",
        "MARY JONES DRIVEWAY": "",
        "4512BROADWAY AVE": "",
        "On or near Supermarket": "",
        "(41.9, -87.6)": "",
        "Jane Doe": "",
        "": "",
    }
    assert dict(zip(expected, streets_in(pd.Series(list(expected))), strict=True)) == expected


def test_without_a_file_names_come_from_ordinary_addresses_and_no_number_is_stored(town):
    areas = np.arange(720) % 36
    blocks = [
        f"98{row:03} {TREES[area % SIDE]} Ave" if row < 500 else f"98{row:03} {area // SIDE + 4}th St"
        for row, area in enumerate(areas)
    ]
    ordinary = offenses(areas).assign(Address=blocks)
    city = town.build(
        ordinary,
        offenses([0] * 60, "Rape").assign(Address="5 Secret Ln"),
        offenses([1] * 60, "Arson").assign(Address="7 Ember Rd"),
    )
    assert city.areas["label"][:3].tolist() == ["Ash Ave / 4th St", "Ember Rd / Birch Ave", "Cedar Ave / 4th St"]
    assert set(city.incidents["street"].cat.categories) == {"", "Ember Rd"}.union(*CROSSINGS)
    marked = with_sensitive(city, ["Rape", "Arson"])
    assert marked.areas["label"][1] == "Birch Ave / 4th St"
    assert b"Ember" not in b"".join(serialize(marked).values())


def test_a_name_goes_when_its_one_record_turns_sensitive(town, empty_home):
    rows = offenses(np.arange(360) % 35 + 1).assign(Address="1 Oak Ave", Domestic="N")
    rows.loc[350, ["Address", "Longitude", "Latitude"]] = "5 Secret Ln", *center(0)
    assert import_city("Town", town.sources(rows)).areas["label"][0] == "Secret Ln"
    rows.loc[350, "Domestic"] = "Y"
    assert update_city("Town", Sources(incidents=town.write(rows, "again.csv"))).areas["label"][0] == "Tract 1-1"


@pytest.mark.parametrize("heading", ["LINEAR_NAME_FULL", "STNAME_ORD", "FEANME", "StreetName"])
def test_names_are_found_under_other_headings(town, heading):
    lines = streets().assign(**{heading: streets()["FULLNAME"].str.upper(), "FULLNAME": ["Ash Ave", *[""] * 11]})
    assert crossings(town.build(streets=town.write(lines, "s.geojson"))) == CROSSINGS


def test_names_lie_on_their_streets_and_follow_them(town):
    city = town.build(streets=town.write(streets(), "s.geojson"), water=town.write(lake(), "w.geojson"))
    drawn, lines = json.loads(streets_json(city)), streets().set_index("FULLNAME").geometry
    labels = drawn["labels"]
    names = np.array(labels["names"])[labels["street"]]
    points = shapely.points(np.array([labels["x"], labels["y"]]).T / UNITS_PER_DEGREE)
    assert set(names) == set(lines.index)
    assert shapely.distance(points, lines[names].to_numpy()).max() < 1e-5
    assert np.abs(labels["angle"]).tolist() == [90 * name.endswith("Ave") for name in names]
    assert (len(drawn["water"]["ends"]), labels["minor"]) == (1, sorted(labels["minor"]))


def test_an_area_a_district_and_a_street_are_found(town):
    rows = offenses(np.arange(720) % 36).assign(District=1 + (np.arange(720) % 36 >= 18))
    city = town.build(rows, streets=town.write(streets(), "s.geojson"))
    keys = {listed.split(" · ")[0]: key for key, listed in findable(city).items()}
    for name, inside, outside in (("Oak Ave", 4, 0), ("District 2", 30, 0), (city.areas["label"][35], 35, 0)):
        box = shapely.box(*np.fliplr(with_found(city, {}, keys[name])["bounds"]).ravel())
        assert shapely.contains_xy(box, *np.transpose([center(inside), center(outside)])).tolist() == [True, False]
    assert with_found(city, {}, "street:Nowhere") == {}


@needs_shared
def test_every_name_in_dc_is_a_street_at_its_area(real_city):
    areas = real_city("DC").areas.to_crs(26985)
    roads = gpd.read_file(DATA / "dc/tl_2018_11001_roads.zip").dropna(subset="FULLNAME").to_crs(26985)
    nearby = gpd.sjoin(areas, roads, predicate="dwithin", distance=25).groupby("label")["FULLNAME"].agg(" ".join)
    assert areas["label"].is_unique
    assert areas["label"].str.contains(" & ").mean() > 0.97
    words = {
        label: {side.split()[0] for side in label.replace("/", "&").split(" & ")} - {"MLK"} for label in nearby.index
    }
    assert [
        label for label, first in words.items() if not all(word.split("-")[0] in nearby[label] for word in first)
    ] == []
