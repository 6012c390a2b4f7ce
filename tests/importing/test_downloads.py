"""The download clients, against a local stand-in for each service."""

import gzip
import logging
import socket
import ssl
import sys
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import shapely
import trustme

from spatialcrime import Question, Sources, SpatialCrimeError, city_names, fit, import_city, load_city, update_city
from spatialcrime.importing import cities
from spatialcrime.importing.downloads import lodes, portals, recipes, web
from spatialcrime.importing.downloads.census import CensusOrder
from spatialcrime.importing.downloads.geography import split_place
from spatialcrime.importing.incidents.columns import recognize
from spatialcrime.importing.tables.sheet import as_sheet
from tests.helpers.services import DROPPED, HTML, INCOME, KEY, POPULATION, Services, as_json
from tests.helpers.town import IDS, SOUTH, STEP, WEST, asks, per_area

pytestmark = pytest.mark.usefixtures("empty_home")
SPRINGFIELD = Sources(census="springfield, al")
SOCRATA, ARCGIS = "/Public-Safety/Crimes/abcd-1234/about_data", "/rest/services/Crime/FeatureServer/0"
NO_LOCAL_JOBS = gzip.compress(f"{','.join(lodes.ENDS + lodes.COUNTS)}\n{'019990001001001,' * 2}{'1,' * 9}1".encode())


@pytest.fixture
def services(town, monkeypatch):
    with Services(town) as server:
        for name in ("CENSUS_FILES", "CENSUS_API", "LODES"):
            monkeypatch.setenv(f"SPATIALCRIME_{name}_URL", server.url)
        monkeypatch.delenv("CENSUS_API_KEY", raising=False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        server.waits = []
        monkeypatch.setattr(web, "sleep", server.waits.append)
        yield server
        server.shutdown()


def cached_files(home):
    return sorted(path.name for path in (home / "cache/downloads").iterdir())


@pytest.mark.parametrize(("key", "year"), [("", 2023), (KEY, 2019)], ids=["keyless", "by API"])
def test_a_place_by_name(services, town, monkeypatch, caplog, empty_home, key, year):
    monkeypatch.setenv("CENSUS_API_KEY", key)
    with caplog.at_level(logging.DEBUG):
        city = import_city("Springfield", replace(SPRINGFIELD, year=year, incidents=town.sources().incidents))
    assert city.areas["id"].tolist() == IDS[:30]
    assert city.values["population"].tolist() == POPULATION[:30].tolist()
    assert np.flatnonzero(city.values["income"].isna()).tolist() == [2]
    assert {"poverty", "unemployment", "bachelors", "vacancy", "diversity", "young_men"} < set(city.measures)
    assert city.values["jobs"][20] == 25 * 6
    assert city.commuting[["work", "commuters", "SE01"]].drop_duplicates().to_numpy().tolist() == [[20, 12, 4]]
    assert (city.areas["label"][0], len(city.water)) == ("Ash Ave & 4th St", 1)
    assert ("Commuting is from 2021" in " ".join(city.notes)) == (year == 2023)
    assert all(("LODES7" if year == 2019 else "LODES8") in path for path in services.requests if "lodes" in path)
    assert KEY not in caplog.text + str(cached_files(empty_home)) + str(city.mapping) + str(city.notes)
    assert ("key=..." in caplog.text) == bool(key)

    services.requests.clear()
    import_city("Again", replace(SPRINGFIELD, year=year))
    assert all(path.endswith(("2022.csv.gz", "2023.csv.gz")) for path in services.requests)


def test_a_county_of_tracts_awaits_its_incidents(services, town):
    city = import_city("County", Sources(census="Jefferson County, Alabama", level="tract"))
    assert (city.areas["id"].tolist(), city.crime_types) == ([id[:11] for id in IDS], {})
    with pytest.raises(SpatialCrimeError, match="no incidents yet"):
        fit(Question("County"))
    update_city("County", Sources(incidents=town.sources().incidents))
    assert fit(Question("County", neighbors="commuting:3")).total == len(town.incidents)


def test_census_figures_carry_over_to_beats(services, town):
    """Each beat is a column and a half of block groups, in the south or the north."""
    boxes = [
        shapely.box(
            WEST + 1.5 * x * STEP, SOUTH + 3 * y * STEP, WEST + 1.5 * (x + 1) * STEP, SOUTH + 3 * (y + 1) * STEP
        )
        for y in (0, 1)
        for x in range(4)
    ]
    beats = town.write(town.shapes[:8].drop(columns="GEOID").assign(beat=range(1, 9), geometry=boxes), "beats.geojson")
    city = import_city("Beats", town.sources(areas=beats, table=[], census="Springfield, AL"))
    first = POPULATION[[0, 6, 12]].sum() + POPULATION[[1, 7, 13]].sum() / 2
    assert city.values["population"][0] == pytest.approx(first, rel=1e-4)
    assert city.values["population"].sum() == pytest.approx(POPULATION.sum(), rel=1e-4)
    parts = [0, 6, 12, 1, 7, 13]
    residents = POPULATION[parts] * [1, 1, 1, 0.5, 0.5, 0.5]
    assert city.values["income"][0] == pytest.approx(np.average(INCOME[parts], weights=residents), abs=1)
    assert city.values["income"].notna().all()
    assert city.commuting.to_numpy()[:, :3].tolist() == [[beat, 5, 36] for beat in range(4)]
    assert city.values["jobs"].sum() == 150


@pytest.mark.parametrize(
    ("options", "key", "message"),
    [
        ({"census": "Springfield"}, "", "not a US place and state"),
        ({"year": 2019}, "", "need a free API key"),
        ({"year": 2025}, "", "has no cb_2025_01_place_500k.zip"),
        ({}, "wrong", "the key is invalid"),
    ],
)
def test_what_the_census_lacks_is_named(services, monkeypatch, options, key, message):
    monkeypatch.setenv("CENSUS_API_KEY", key)
    with pytest.raises(SpatialCrimeError, match=message):
        import_city("Springfield", replace(SPRINGFIELD, **options))
    assert "Springfield" not in city_names()


@pytest.mark.parametrize(
    ("name", "match", "areas"),
    [
        ("Carson", "Carson City", 30),
        ("Macon-Bibb County", "Macon-Bibb County", 30),
        ("01510", "Jefferson", 30),
        ("Ventura", "San Buenaventura (Ventura)", 30),
        ("honolulu", "Urban Honolulu", 30),
        ("Saint Paul", "St. Paul", 30),
        ("Nashville", "Nashville-Davidson metropolitan government (balance)", 30),
        ("Louisville", "Louisville and Louisville/Jefferson County metro government (balance)", 36),
        ("01073", "Jefferson County", 36),
    ],
)
def test_a_place_goes_by_its_everyday_name_and_the_match_is_named(services, tmp_path, name, match, areas):
    _, sentence = CensusOrder.of(Sources(census=f"{name}, AL")).write_areas(tmp_path, lambda _: None)
    assert sentence == f"The areas are the {areas} block groups of {match}, Alabama."


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("Jefferson", ["Jefferson County, AL"]),
        ("Boise", ["Boise City, AL", "Boise County, AL"]),
        ("Springfeld", ["Springfield, AL"]),
        ("Salem", ["0100002, AL", "0100003, AL"]),
    ],
)
def test_a_county_or_a_doubtful_place_is_asked_about(services, name, choices):
    with asks("census", *choices):
        import_city("Town", Sources(census=f"{name}, AL"))


def test_commuting_is_found_where_counties_have_new_codes(services):
    """As in Connecticut."""
    services.lodes_county = "009"
    city = import_city("Springfield", SPRINGFIELD)
    assert (city.values["jobs"][20], len(city.commuting)) == (150, 12)


@pytest.mark.parametrize(
    ("faults", "years"),
    [({}, set()), ({"od_main": [(503, b"", {})] * 5}, {2023}), ({"od_main": [(200, NO_LOCAL_JOBS, {})]}, {2023})],
    ids=["never published", "out of order", "other areas"],
)
def test_missing_commuting_never_stops_an_import(services, faults, years):
    services.faults, services.lodes_years = {path: [*queue] for path, queue in faults.items()}, years
    city = import_city("Springfield", SPRINGFIELD)
    assert (city.commuting, len(city.areas)) == (None, 30)
    assert "The city has no commuting" in city.notes[-1]


def test_passing_faults_are_waited_out(services):
    services.faults = {
        "_bg_": [(429, b"", {"Retry-After": "7"}), DROPPED, (200, b"PK not a zip", {})],
        "od_main_JT00_2021": [(200, b"\x1f\x8b\x08cut", {})],
    }
    assert import_city("Springfield", SPRINGFIELD).values["jobs"][20] == 150
    assert services.waits == [7, 3, 10, 1]


@pytest.mark.parametrize(
    ("path", "fault", "message"),
    [
        ("_bg_", DROPPED, "failed 5 times: its reply was cut short"),
        ("_bg_", (302, b"", {"Location": "/maintenance.html"}), "web page in place of data"),
        ("_bg_", (403, *HTML[1:]), "answered 403"),
        ("b19013", (200, b"GEO_ID|other\n1|2\n", {}), "cut short or damaged"),
        ("acs5", (503, b"", {}), "answered 503"),
        ("acs5", (400, f"error: bad request key={KEY}".encode(), {}), "answered 400"),
    ],
)
def test_a_lasting_fault_leaves_nothing_bad_in_the_cache(services, monkeypatch, empty_home, path, fault, message):
    monkeypatch.setenv("CENSUS_API_KEY", KEY * (path == "acs5"))
    services.faults = {path: [fault] * 5}
    with pytest.raises(SpatialCrimeError, match=message) as caught:
        import_city("Springfield", SPRINGFIELD)
    assert KEY not in str(caught.value)
    assert not any(
        path.lower() in name.lower() or name.startswith("spatialcrime-") for name in cached_files(empty_home)
    )
    services.faults = {}
    assert len(import_city("Springfield", SPRINGFIELD).areas) == 30


def test_a_server_that_never_answers_times_out(services, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUTS", (0.05, 0.05))
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(SpatialCrimeError, match="could not be reached"),
    ):
        web.ask_json(f"http://127.0.0.1:{silent.getsockname()[1]}/", {})


@pytest.mark.parametrize("path", [SOCRATA, ARCGIS])
def test_a_feed_is_read_through_short_pages_and_kept_current(services, town, path):
    later, services.rows = services.rows, services.rows[:700].copy()
    services.faults = {path[-9:] if path == ARCGIS else "resource": [None, (202, b"", {}), None, DROPPED]}
    city = import_city("Town", Sources(town.areas, feed=services.url + path, since="2024-01-01"))
    assert per_area(city)[:30] == np.bincount(np.arange(700) % 30).tolist()
    assert (city.incidents["time"] == later["incident_datetime"][:700]).mean() > 0.99

    services.rows = later.assign(offense_category=later["offense_category"].mask(later.index == 695, "Robbery"))
    city = update_city("Town")
    assert city.tally == {"Burglary": {"counted": 729}, "Robbery": {"counted": 1}}
    assert city.crime_types["Burglary"].spans == ((date(2024, 1, 1), date(2025, 12, 31)),)

    services.rows = services.rows.drop([690, 710])
    assert update_city("Town").tally["Burglary"] == {"counted": 727, "missing from a later export": 2}


@pytest.mark.parametrize(
    ("path", "faults", "message"),
    [
        (
            ARCGIS,
            {"query": [as_json({"error": {"code": 499, "message": "Token Required", "details": []}})]},
            "Token Required",
        ),
        (ARCGIS[:-2], {}, "/41 for Crime - 2025"),
        (
            SOCRATA,
            {"resource": [as_json({"code": "x", "error": True, "message": "No such column"}, 400)]},
            "No such column",
        ),
        (SOCRATA, {"resource": [None, None, None, as_json([{":id": "row-149"}])]}, "sent 150 of 730 rows"),
        (SOCRATA, {"resource": [None, None, as_json([{":id": "1"}] * 2)] * 2}, "keep changing"),
        (ARCGIS, {"query": [None, None, *[as_json({"features": [{"attributes": {"OBJECTID": 1}}]})] * 2]}, "same rows"),
        (f"{SOCRATA}?$query=SELECT *", {}, "holds a whole query"),
        (SOCRATA, {"resource": [None, as_json({"other": 1})]}, "not in the form"),
        (SOCRATA, {"resource": [(301, b"", {"Location": "/resource/wxyz-9876.json"})]}, "has moved"),
        ("/crimes.html", {}, "is not a feed"),
    ],
)
def test_a_bad_feed_leaves_the_stored_city(services, town, path, faults, message):
    before = import_city("Town", town.sources()).fingerprint
    services.faults = faults
    with pytest.raises(SpatialCrimeError, match=message):
        update_city("Town", Sources(feed=services.url + path, since="2024-01-01"))
    assert load_city("Town").fingerprint == before


@pytest.mark.parametrize(
    ("path", "more"), [("/api/v2/sql", {"table": "incidents"}), (ARCGIS[:-2], {"layers": "Crime - {year}"})]
)
def test_a_recipe_needs_no_file(services, monkeypatch, path, more):
    recipe = recipes.CityRecipe(
        "Springfield", "A note.", {"census": "Springfield, AL"}, {"url": services.url + path, **more}
    )
    monkeypatch.setattr(cities, "recipe_named", lambda _: recipe)
    city = import_city("Springfield", Sources(recipe="springfield", since="2024-01-01"))
    assert (sum(per_area(city)), "A note." in city.notes) == (730, True)
    assert sum(per_area(update_city("Springfield"))) == 730


def feed_rows(services, folder, path):
    feed = portals.Feed(services.url + path, "incident_datetime")
    return pd.read_parquet(portals.download(feed, date(2024, 1, 1), folder, lambda _: None))


def test_an_error_inside_a_200_is_tried_again(services, tmp_path):
    busy = [as_json({"error": {"code": code, "message": "Busy.", "details": []}}) for code in (429, 500, 504)]
    services.faults = {"query": [None, None, *busy]}
    assert feed_rows(services, tmp_path, ARCGIS)["OBJECTID"].tolist() == [str(n + 1) for n in range(730)]
    assert services.waits == [1, 3, 10]


@pytest.mark.parametrize(("before", "after"), [(73, 0), (0, 73)], ids=["rows added", "rows deleted"])
def test_rows_that_move_between_pages_are_neither_repeated_nor_lost(services, tmp_path, before, after):
    every, services.rows = services.rows, services.rows[before:]
    services.before_page = lambda: setattr(services, "rows", every[after:])
    rows = feed_rows(services, tmp_path, SOCRATA)
    assert rows["case_number"].tolist() == every["case_number"][after:].tolist()
    assert ":id" not in rows


@pytest.mark.parametrize(
    "path",
    [
        f"{ARCGIS}/query?outFields=*&where=offense_category+%3D+%27Robbery%27&f=geojson",
        "/resource/abcd-1234.csv?$limit=5&$where=offense_category = 'Robbery'",
        "/resource/abcd-1234.json?offense_category=Robbery",
    ],
)
def test_a_filter_in_a_pasted_address_holds(services, tmp_path, path):
    services.rows.loc[::10, "offense_category"] = "Robbery"
    assert feed_rows(services, tmp_path, path)["offense_category"].tolist() == ["Robbery"] * 73


def test_socratas_two_kinds_of_point_are_read(services, town):
    west, south = WEST + STEP / 2, SOUTH + STEP / 2
    places = [
        {"type": "Point", "coordinates": [west, south]},
        {"latitude": str(south), "longitude": str(west + STEP), "human_address": '{"address": "1 MAIN ST"}'},
        {"human_address": '{"address": "2 MAIN ST"}'},
    ]
    rows = [{":id": str(n), "date": "2024-03-01", "offense": "Theft", "place": place} for n, place in enumerate(places)]
    services.faults = {"resource": [as_json([{"n": "3"}]), as_json(rows), as_json(rows[-1:])]}
    city = import_city("Town", Sources(town.areas, feed=services.url + SOCRATA, date="date", since="2024-01-01"))
    assert (per_area(city)[:3], city.tally["Theft"]["no location"]) == ([1, 1, 0], 1)


@pytest.fixture
def secure(services, monkeypatch):
    """The same services over TLS, under an authority that nobody knows."""
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (authority := trustme.CA()).issue_cert("127.0.0.1").configure_cert(context)
    services.tls = context
    return authority, services.url.replace("http:", "https:") + ARCGIS


def test_an_unknown_certificate_is_refused_at_once(services, secure):
    with pytest.raises(SpatialCrimeError, match=r"certificate of \S+ could not be verified"):
        web.ask_json(secure[1], {})
    assert services.waits == []


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a process be given its own system certificates")
def test_the_systems_certificates_are_trusted_and_a_dropped_handshake_is_tried_again(services, secure, monkeypatch):
    services.dropped_handshakes = 2
    with secure[0].cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        assert web.ask_json(secure[1], {})["maxRecordCount"] == 2000
    assert services.waits == [1, 3]


def test_each_recipes_columns_are_recognized():
    found = recipes.recipes()
    assert [key for key, recipe in found.items() if not recipe.feed] == ["arlington", "paterson"]
    assert len(found) == 7
    for recipe in found.values():
        split_place(recipe.options["census"])
        if recipe.feed:
            feed = portals.Feed(**recipe.feed)
            sheet = as_sheet("feed", pd.DataFrame({column.split()[-1]: ["THEFT"] for column in feed.columns}))
            columns = recognize(sheet, Sources(**recipe.options))
            assert feed.date in columns.dates
            assert columns.type
            assert columns.report_id
