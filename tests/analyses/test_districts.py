"""Layers of districts, and results rolled up to them."""

import gc
import json
import weakref
from dataclasses import replace
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime import Question, Sources, districts, import_city, update_city
from spatialcrime.analyses.districts import compstat, compstat_view
from spatialcrime.analyses.districts.compstat import ELSEWHERE, count_compstat
from spatialcrime.analyses.districts.roll_up import roll_up
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pins
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.city.districts.shares import area_shares
from spatialcrime.errors import FitError, InputError
from spatialcrime.runner import Runner
from spatialcrime.views import maps
from spatialcrime.views.view import Recipe
from tests.helpers.town import SIDE, SOUTH, STEP, WEST, offenses

pytestmark = pytest.mark.usefixtures("empty_home")


def strips(town, file, names, edges):
    """Upright strips, between these edges in area widths."""
    boxes = [shapely.box(WEST + STEP * a, SOUTH, WEST + STEP * b, SOUTH + STEP * SIDE) for a, b in pairwise(edges)]
    return town.write(gpd.GeoDataFrame({"name": names}, geometry=boxes, crs=4326), file)


def two_years(town, kind="Burglary", rate=40):
    random = np.random.default_rng(1)
    areas = random.permutation(np.repeat(range(36), random.poisson(rate * (1 + 2 * (np.arange(36) % 6 >= 3)))))
    return offenses(areas, kind, "2023-01-01", "2024-12-31")


def test_layers_add_up_and_the_first_names_the_areas(town):
    import_city("Town", town.sources(districts=strips(town, "wards.geojson", ["Ward 10", "Ward 2"], [0, 3, 6])))
    beats = strips(town, "police_beats.geojson", ["Fifth", "First", "<b>"], [0, 2.25, 4, 6])
    city = update_city("Town", Sources(districts=beats))
    layers = {layer: rows["name"].tolist() for layer, rows in district_layers(city).items()}
    assert layers == {"Wards": ["Ward 2", "Ward 10"], "Police beats": ["First", "Fifth", "<b>"]}
    assert city.areas["district"][[0, 5]].tolist() == ["Ward 10", "Ward 2"]
    np.testing.assert_allclose(area_shares(city, "Police beats")[1:4], [[0, 1, 0], [0.75, 0.25, 0], [1, 0, 0]])
    assert [len(layer["districts"]) for layer in json.loads(maps.geometry_json(city))["layers"]] == [2, 3]
    city = update_city("Town", Sources(districts=strips(town, "wards.geojson", ["A", "B", "C"], [0, 2, 4, 6])))
    assert {layer: len(rows) for layer, rows in district_layers(city).items()} == {"Wards": 3, "Police beats": 3}
    with pytest.raises(InputError, match="Wards, Police beats"):
        districts(Question("Town"), "sectors")


def test_a_layer_must_overlap_the_areas_if_only_a_little(town):
    with pytest.raises(InputError, match="do not overlap"):
        town.build(districts=strips(town, "next_door.geojson", ["A", "B"], [6, 7, 8]))
    city = town.build(districts=strips(town, "edge.geojson", ["A", "B"], [5.6, 6, 8]))
    np.testing.assert_allclose(area_shares(city, "Edge")[4:6], [[0, 0], [0.4, 0]])


def test_a_district_has_its_areas_fitted_counts_and_a_narrower_range_than_their_sum(town):
    city = town.build(two_years(town), districts=strips(town, "wards.geojson", ["West", "East"], [0, 3, 6]))
    answer = Runner(city).fit(Question("Town", covariates=()))
    found = roll_up(answer, "Wards").districts.set_index("name")
    sums = answer.result.areas.groupby("district")[["observed", "fitted", "fitted_lower", "fitted_upper"]].sum()
    np.testing.assert_allclose(found[["observed", "fitted"]], sums[["observed", "fitted"]])
    width = found["fitted_upper"] - found["fitted_lower"]
    np.testing.assert_allclose(width, 2 * 1.96 * np.sqrt(sums["observed"]), rtol=0.1)
    assert (width < (sums["fitted_upper"] - sums["fitted_lower"]) / 3).all()
    assert found["flag"].to_dict() == {"East": "Above", "West": "Below"}
    with pytest.raises(FitError, match="Bayesian"):
        roll_up(Runner(city).fit(Question("Town", model="gwpr")), "Wards")


def test_the_compstat_sheet_counts_each_incident_where_its_point_is(town):
    rows = two_years(town)
    rows["Longitude"] += np.random.default_rng(0).uniform(-0.45, 0.45, len(rows)) * STEP
    rows.loc[len(rows) - 3, ["Longitude", "Latitude"]] = np.nan
    city = town.build(rows, districts=strips(town, "beats.geojson", ["A", "B"], [0, 2.3, 6]))
    sheet = Runner(city).need(count_compstat(Question("Town"), "Beats"))
    table = compstat_view.by_district(sheet, "a year earlier").set_index("District")
    beat = pd.Series(np.where(rows["Longitude"] < WEST + 2.3 * STEP, "A", "B")).mask(
        rows["Longitude"].isna(), ELSEWHERE
    )
    windows = {
        "7 days": ("2024-12-25", "2025"),
        "28 days, last year": ("2023-12-04", "2024"),
        "YTD": ("2024", "2025"),
    }
    for column, (first, end) in windows.items():
        counts = beat[rows["Date Occurred"].between(first, end, "left")].value_counts()
        assert table[column].to_dict() == {ELSEWHERE: 0, **counts, "Whole city": counts.sum()}
    assert compstat_view.by_crime(sheet, "a year earlier", "A").iloc[0].tolist() == ["Burglary", *table.loc["A"]]
    assert compstat_view.in_full(sheet, "a year earlier").set_index("District").drop(columns="Crime").equals(table)


def test_the_sheet_names_the_crimes_that_it_leaves_out(town, monkeypatch):
    for module in (compstat, compstat_view):
        monkeypatch.setattr(module, "MOST_CRIMES", 2)
    beats = strips(town, "beats.geojson", list("AB"), [0, 3, 6])
    ended = town.write(offenses(np.tile(range(36), 20), "Robbery", "2023-01-01", "2024-06-30", "r"), "robbery.csv")
    current = town.write(pd.concat([two_years(town), two_years(town, "Arson", 2)]), "current.csv")
    city = import_city("Town", replace(town.sources(districts=beats), incidents=[ended, current]))
    view = make_view(Runner(city), Recipe("compstat", Question("Town", "Burglary"), {"place": "A"}))
    assert view.tables["sheet"].frame["Crime"].tolist() == ["Burglary"]
    assert view.footnotes[1].endswith("2 largest: Arson.")
    assert view.footnotes[2].endswith("lacks these dates: Robbery.")


def test_a_planted_rise_is_marked_in_its_district_alone(town):
    spree = offenses([0, 1, 6] * 20, first="2024-12-10", last="2024-12-30", prefix="x")
    city = town.build(
        pd.concat([two_years(town), spree]), districts=strips(town, "beats.geojson", list("ABC"), [0, 2, 4, 6])
    )
    sheet = Runner(city).need(count_compstat(Question("Town"), "Beats"))
    assert ". A rose beyond chance." in compstat_view.headline(sheet, "a year earlier")


def test_a_pinned_sheet_is_withheld_once_any_of_its_types_is_marked_sensitive(town):
    rows = pd.concat([two_years(town), two_years(town, "Arson", 2)])
    city = import_city("Town", town.sources(rows, districts=strips(town, "beats.geojson", list("AB"), [0, 3, 6])))
    pins.add(city, make_view(Runner(city), Recipe("compstat", Question("Town", "Burglary"))))
    assert not pins.read(city)[0].obstacle
    assert "sensitive" in pins.read(update_city("Town", Sources(sensitive=["Arson"])))[0].obstacle


def test_a_city_that_was_worked_on_is_freed(town):
    city = town.build(two_years(town), districts=strips(town, "beats.geojson", list("AB"), [0, 3, 6]))
    for kind in ("risk", "districts", "compstat", "heat"):
        make_view(Runner(city), Recipe(kind, Question("Town")))
    alive, city = weakref.ref(city), None
    gc.collect()
    assert alive() is None


def test_a_layer_may_cover_a_part_of_the_city_but_no_place_twice(town):
    rows = two_years(town)
    rows["Longitude"] += np.random.default_rng(0).choice([-0.4, -0.2, 0.4], len(rows)) * STEP
    city = town.build(rows, districts=strips(town, "St. Louis zones.geojson", ["Mall"], [0, 1.2]))
    answer = Runner(city).fit(Question("Town", covariates=()))
    mall = roll_up(answer, "St. Louis zones").districts.iloc[0]
    assert mall["observed"] == ((rows["Longitude"] < WEST + 1.2 * STEP) & (rows["Date Occurred"] >= "2024")).sum()
    assert mall["expected"] == pytest.approx(answer.result.areas["expected"] @ np.tile([1, 0.2, 0, 0, 0, 0], 6))
    assert mall["fitted"] == pytest.approx(mall["observed"], rel=0.05)
    with pytest.raises(InputError, match="100% of Old Town is also in West"):
        town.build(districts=strips(town, "both.geojson", ["West", "Old Town"], [0, 4, 3]))


def test_a_city_without_districts_says_how_to_add_them(town, demo):
    import_city("Town", town.sources())
    with pytest.raises(InputError, match="Cities page"):
        districts(Question("Town"))
    assert len(district_layers(demo[0])["Districts"]) == demo[0].areas["district"].nunique()
