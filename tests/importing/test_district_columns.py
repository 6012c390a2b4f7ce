"""Layers from the incidents' own district columns, alone and beside boundary files."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime import Question, Sources, districts, import_city, report, update_city
from spatialcrime.analyses.districts import compstat, compstat_view, risk_view
from spatialcrime.analyses.districts.compstat import count_compstat
from spatialcrime.analyses.districts.roll_up import roll_up
from spatialcrime.city.districts.layers import district_layers, name_layer
from spatialcrime.city.districts.shares import area_shares, as_areas
from spatialcrime.question.counts import counter_for
from spatialcrime.question.question import Selection
from spatialcrime.runner import Runner
from spatialcrime.views import maps
from tests.analyses.test_districts import strips
from tests.helpers.town import IDS, SIDE, SOUTH, STEP, WEST, center, offenses

pytestmark = pytest.mark.usefixtures("empty_home")
EDGES = [0, 2.1, 2.4, 4.5, 6]
"""Of four beats, in area widths. The second holds most of no area."""


def scattered(seed=0, count=3000, kind="Burglary"):
    random = np.random.default_rng(seed)
    rows = offenses(random.integers(0, 36, count), kind, "2023-01-01", "2024-12-31", seed)
    rows[["Longitude", "Latitude"]] += random.uniform(-0.49, 0.49, (count, 2)) * STEP
    return rows.assign(Beat=np.searchsorted(EDGES, (rows["Longitude"] - WEST) / STEP))


def names(city):
    return {layer: rows["name"].tolist() for layer, rows in district_layers(city).items()}


def placed(city, layer):
    return np.append(names(city)[layer], "none")[as_areas(city, layer).incidents["area"]].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_each_district_has_what_the_column_gives_it_wherever_the_points_are(town, seed):
    rows, random = scattered(seed), np.random.default_rng(seed)
    rows.loc[rows.sample(60, random_state=random).index, "Beat"] = random.integers(1, 6, 60)
    rows.loc[rows.sample(60, random_state=random).index, ["Longitude", "Latitude"]] = np.nan
    import_city("Town", town.sources(rows))
    found = districts(Question("Town", covariates=()))
    wanted = ("Beat " + rows["Beat"][rows["Date Occurred"] >= "2024"].astype(str)).value_counts().to_dict()
    assert found.table.set_index("District")["Observed"].to_dict() == wanted
    sheet = {row["District"]: row["YTD"] for row in found.details["compstat"]["by_district"]}
    assert sheet == wanted | {"Whole city": sum(wanted.values())}


def test_a_district_that_holds_most_of_no_area_has_a_risk_an_outline_and_a_handout(town, tmp_path):
    city = import_city("Town", town.sources(scattered()))
    assert "Beat 2" not in set(city.areas["district"])
    found = roll_up(Runner(city).fit(Question("Town", covariates=())), "Beats")
    np.testing.assert_allclose(found.districts["fitted"], found.districts["observed"], rtol=0.06)
    assert [fill["name"] for fill in risk_view.district_map(found)["districtFills"]] == names(city)["Beats"]
    (layer,) = json.loads(maps.geometry_json(city))["layers"]
    for district, west, east in zip(layer["districts"], EDGES, EDGES[1:], strict=False):
        outline = shapely.multipolygons(list(map(shapely.Polygon, district["rings"])))
        strip = shapely.box(WEST + STEP * west, -90, WEST + STEP * east, 90)
        assert (outline & strip).area > 0.75 * max(outline.area, (east - west) * SIDE * STEP**2)
    report(Question("Town", covariates=()), out := tmp_path / "briefing.html")
    assert "Beat 2" in out.read_text(encoding="utf-8")


def test_a_district_does_not_borrow_the_crimes_of_the_areas_that_it_shares(town):
    burglaries = scattered(1, 4000)
    is_middle = ((burglaries["Longitude"] - WEST) / STEP).between(2, 3)
    burglaries = burglaries[(burglaries["Beat"] != 2) & (is_middle | (burglaries.index % 4 == 0))]
    city = town.build(pd.concat([scattered(kind="Theft", count=9000), burglaries]))
    answer = Runner(city).fit(Question("Town", "Burglary", covariates=(), exposure="none"))
    park = roll_up(answer, "Beats").districts.iloc[1]
    assert (answer.result.areas["risk"][2::SIDE] > 1.5).all()
    assert (park["observed"], park["flag"]) == (0, "Below")


def test_every_district_column_is_a_layer_under_any_spelling(town):
    rows = scattered()
    side = np.where(rows["Beat"] < 3, "West End", "East Side")
    first = rows.assign(**{"Police District": rows["Beat"] // 3 + 1.0, "Hood_ID": 7, "NEIGHBOURHOOD_NAME": side})
    first = first.assign(**{"School Zone": "Y", "Distance": 3, "Ward": "N/A"})
    second = scattered(1, 50).rename(columns={"Beat": "BEAT_NO"}).assign(district="02", Neighborhood="EAST_SIDE")
    city = town.build(first, second)
    assert names(city) == {
        "Neighborhoods": ["East Side", "West End"],
        "Districts": ["District 1", "District 2"],
        "Beats": ["Beat 1", "Beat 2", "Beat 3", "Beat 4"],
    }
    assert city.areas["label"][0] == "West End, tract 1-1"
    assert [name_layer(city, wanted) for wanted in ("beat", "Police District")] == ["Beats", "Districts"]


@pytest.mark.parametrize("code", ["", "0", "99", "-1", "N/A", "UNKNOWN", "Out of County", "not assigned"])
def test_a_row_that_names_no_district_goes_by_its_point_and_then_its_area(town, code):
    rows = scattered().astype({"Beat": str})
    inside = rows.index[((rows["Longitude"] - WEST) / STEP).between(2.22, 2.28)][:3]
    rows.loc[inside, "Beat"] = code
    rows["GEOID"] = np.array(IDS)[
        ((rows["Longitude"] - WEST) // STEP + (rows["Latitude"] - SOUTH) // STEP * SIDE).astype(int)
    ]
    rows.loc[inside[1:], ["Longitude", "Latitude"]] = np.nan
    rows.loc[inside[2], "GEOID"] = ""
    city = town.build(rows)
    assert names(city) == {"Beats": ["Beat 1", "Beat 2", "Beat 3", "Beat 4"]}
    assert [placed(city, "Beats")[row] for row in inside] == ["Beat 2", "Beat 3", "none"]


def test_a_zero_that_has_land_of_its_own_is_a_district(town):
    rows = scattered()
    assert names(town.build(rows.assign(Beat=rows["Beat"] - 1)))["Beats"][0] == "Beat 0"


def test_a_column_may_cover_a_part_of_the_city(town):
    rows = scattered()
    rows["Ward"] = np.where(rows["Longitude"] < WEST + 2 * STEP, "Old Town", "")
    assert placed(town.build(rows), "Wards") == rows["Ward"].replace("", "none").tolist()


@pytest.mark.parametrize("drawn", [["First", "Second", "Third", "Fourth"], ["Oak", "Elm", "Fir", "Ash"]])
def test_a_column_and_a_file_of_the_same_districts_are_one_layer(town, drawn):
    rows = scattered().assign(Ward=lambda rows: np.where(rows["Longitude"] < WEST + 3 * STEP, 1, 2))
    wanted = np.array(drawn, object)[rows["Beat"] - 1]
    rows.loc[:9, "Beat"], wanted[:10] = 4, drawn[3]
    rows.loc[10, "Beat"], wanted[10] = 31, "Beat 31"
    rows.loc[11:99, "Beat"] = np.nan
    city = town.build(rows, districts=strips(town, "patrol.geojson", drawn, EDGES))
    assert list(names(city)) == ["Patrol", "Wards"]
    assert placed(city, "Patrol") == wanted.tolist()
    assert name_layer(city, "Beat") == "Patrol"
    assert [len(layer["districts"]) for layer in json.loads(maps.geometry_json(city))["layers"]] == [4, 2]


def test_a_file_of_other_districts_with_the_same_numbers_is_another_layer(town):
    city = town.build(scattered(), districts=strips(town, "beats.geojson", list("4321"), [0, 1, 3.3, 5.2, 6]))
    assert list(names(city)) == ["Beats", "Beats (as recorded)"]


def test_an_update_keeps_the_stored_rows_districts_and_adds_its_own(town):
    rows = scattered()
    import_city("Town", town.sources(rows[:2500]))
    later = rows[2400:].assign(Beat=rows["Beat"].replace(4, 9), Ward=1)
    city = update_city("Town", Sources(incidents=town.write(later, "later.csv")))
    assert placed(city, "Beats") == [f"Beat {n}" for n in [*rows["Beat"][:2400], *later["Beat"]]]
    assert set(placed(city, "Wards")) == {"Ward 1"}


def test_a_redrawn_area_divides_as_it_did_in_the_period(town):
    rows = scattered()
    city = town.build(rows.assign(Beat=rows["Beat"].mask((rows["Beat"] == 4) & (rows["Date Occurred"] >= "2024"), 5)))
    assert area_shares(city, "Beats", ((date(2024, 1, 1), date(2024, 12, 31)),))[5].tolist() == [0, 0, 0, 0, 1]


def test_homicide_is_on_the_sheet_however_rare(town, monkeypatch):
    for module in (compstat, compstat_view):
        monkeypatch.setattr(module, "MOST_CRIMES", 1)
    city = town.build(pd.concat([scattered(), scattered(1, 300, "Arson"), scattered(2, 20, "Homicide")]))
    sheet = Runner(city).need(count_compstat(Question("Town"), "Beats"))
    assert compstat_view.by_crime(sheet, "a year earlier", "Whole city")["Crime"].tolist() == ["Burglary", "Homicide"]


def test_a_column_that_only_one_later_week_has_is_no_layer_yet(town):
    week = offenses([0, 1, 2, 3], first="2025-01-01", last="2025-01-07", prefix="25").assign(Ward=1)
    assert district_layers(town.build(town.incidents, week)) == {}


def test_sensitive_incidents_without_a_location_are_banded_in_their_own_districts(town):
    public = town.incidents.assign(District=np.where(town.incidents["Longitude"] < center(3)[0], 1, 2))
    private = offenses([0] * 60, "Rape").assign(District=[1] * 3 + [2] * 57, Latitude=np.nan, Longitude=np.nan)
    city = town.build(pd.concat([public, private]), table=[])
    counts = counter_for(city, Selection(("Rape",)), "Districts").count(())
    assert (counts.limits.T.tolist(), counts.whole_city) == ([[1, 4], [55, 59]], 60)
