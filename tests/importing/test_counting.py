"""The counting rules, and the dates that a record covers."""

from datetime import date

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from spatialcrime.city.choices import crime_choices
from spatialcrime.city.coverage import covered_spans
from spatialcrime.city.groups import suggest_groups
from spatialcrime.city.locating import MANY_POINTS, Locator
from spatialcrime.errors import AmbiguityError, FitError, InputError
from spatialcrime.privacy.records import is_sensitive_type
from spatialcrime.question.counts import count_crimes
from spatialcrime.question.question import Selection
from tests.helpers.town import IDS, SIDE, SOUTH, STEP, WEST, asks, center, corner, offenses, per_area

METER = 1 / 111_000


@pytest.mark.parametrize("seed", range(4))
def test_borders_and_near_misses_count_once_in_any_order(town, seed):
    points = [
        (corner(7), 0),
        ((corner(8)[0], center(8)[1]), 7),
        ((center(2)[0], SOUTH - 5 * METER), 2),
        ((corner(4)[0], SOUTH - 5 * METER), None),
        ((center(3)[0], SOUTH - 200 * METER), -1),
    ]
    rows = offenses([0] * len(points))
    rows[["Longitude", "Latitude"]] = [point for point, _ in points]
    areas = town.write(town.shapes.sample(frac=1, random_state=seed), "shuffled.geojson")
    city = town.build(rows.sample(frac=1, random_state=seed), areas=areas)
    placed = city.incidents.sort_values("time")["area"].tolist()
    assert placed == town.build(rows).incidents["area"].tolist()
    assert [found for found, (_, area) in zip(placed, points, strict=True) if area is not None] == [0, 7, 2, -1]
    assert city.tally["Burglary"] == {"counted": 4, "outside the boundaries": 1}


def test_every_row_has_a_reason(town):
    rows = offenses([1] * 20).assign(Count=1).astype({"Date Occurred": str})
    rows.loc[0, ["Latitude", "Longitude"]] = 0
    rows.loc[1, "Latitude"] = np.nan
    rows.loc[2, "Date Occurred"] = ""
    rows.loc[3, "Count"] = 0
    rows.loc[4, "Longitude"] = WEST - 1
    withdrawal = rows.loc[[5]].assign(Count=-1, Latitude=0, Longitude=0)
    city = town.build(pd.concat([rows, withdrawal]))
    assert city.tally["Burglary"] == {
        "counted": 14,
        "no location": 2,
        "no readable date": 1,
        "count of zero": 1,
        "outside the boundaries": 1,
        "withdrawn": 2,
    }
    assert per_area(city)[1] == 14


@pytest.mark.parametrize("numbered", [True, False])
def test_repeats_go_across_files_and_stay_within_one(town, numbered):
    rows = offenses(range(30))
    rows = rows if numbered else rows.drop(columns="Case Number")
    two_victims = pd.concat([rows[:20], rows[19:20]])
    for files in ([two_victims, rows[15:]], [rows[15:], two_victims]):
        city = town.build(*files)
        assert city.tally["Burglary"] == {"counted": 31, "repeated in another file": 5}
        assert per_area(city)[19] == 2


@pytest.mark.parametrize("other", [lambda rows: rows.assign(ID=range(len(rows))), lambda rows: rows.drop(columns="ID")])
def test_overlapping_files_without_shared_numbers(town, other):
    rows = town.incidents.drop(columns="Case Number").assign(ID=range(len(town.incidents)))
    assert per_area(town.build(rows[:200], other(rows[150:]))) == town.counts.tolist()


def test_a_report_withdrawn_and_filed_again_in_a_later_export(town):
    first, second = offenses(range(30)).assign(Count=1), offenses(range(30), prefix="25").assign(Count=1)
    second["Date Occurred"] += pd.Timedelta(hours=1)
    second = pd.concat([second, first[:1].assign(Count=-1), first[:1]])
    assert town.build(first, second).tally["Burglary"] == {"counted": 60, "withdrawn": 2}


def test_files_that_each_number_their_own_rows_are_not_repeats(town):
    years = [offenses(range(30), first=f"{year}-01-01", last=f"{year}-12-31") for year in (2023, 2024)]
    assert town.build(*years).tally["Burglary"] == {"counted": 60}


def test_the_files_own_area_wins_unless_overridden(town):
    rows = offenses([0, 0, 0, 0]).assign(BLOCK_GROUP=["000100 1", "000100 1", "000200 1", "999999 9"])
    city = town.build(rows)
    assert per_area(city)[:2] == [3, 1]
    assert "disagrees with the coordinates in 33%" in city.notes[-1]
    assert per_area(town.build(rows, place="coordinates"))[:2] == [4, 0]


def test_a_column_that_matches_ids_by_accident_is_ignored(town):
    areas = town.write(town.shapes.rename(columns={"GEOID": "id"}).assign(id=range(1, 37)), "numbered.geojson")
    city = town.build(offenses([0] * 10).assign(Beat=5), areas=areas, table=[])
    assert city.areas["id"][city.incidents["area"]].unique().tolist() == ["1"]


def test_incidents_with_only_an_area_id(town):
    rows = offenses([0, 0, 0]).drop(columns=["Latitude", "Longitude"]).assign(GEOID=[IDS[4], IDS[4] + "007", ""])
    assert town.build(rows).tally["Burglary"] == {"counted": 2, "no location": 1}


def test_projected_coordinates_are_tried_in_the_local_systems(town):
    rows = town.incidents
    feet = gpd.points_from_xy(rows["Longitude"], rows["Latitude"], crs=4326).to_crs(3435)
    rows = rows.drop(columns=["Latitude", "Longitude"]).assign(X=feet.x, Y=feet.y)
    assert per_area(town.build(rows, crs="EPSG:3435")) == town.counts.tolist()
    found = town.build(rows)
    assert per_area(found) == town.counts.tolist()
    assert "Illinois East" in found.notes[-1]
    with pytest.raises(InputError, match=r"(?s)None that is known.*option: crs"):
        town.build(rows.assign(X=rows["X"] * 7))
    with pytest.raises(InputError, match="Hardly any row"):
        town.build(rows, crs="EPSG:2263")


def test_unknown_columns_name_the_candidates_and_the_flag(town):
    with asks("date", "Logged"):
        town.build(town.incidents.rename(columns={"Date Occurred": "Logged"}))
    with asks("type", "Nature"):
        town.build(town.incidents.rename(columns={"Offense": "Nature"}))


def test_only_what_analyses_need_is_kept(town):
    rows = pd.concat([offenses([1, 2]), offenses([3], "Rape")]).assign(Victim="A name", Domestic=["N", "Y", "N"])
    incidents = town.build(rows).incidents
    assert set(incidents) == {"type", "time", "area", "weight", "flagged", "report", "longitude", "latitude"} | {
        "concerns",
        "precision",
        "reported",
        "source",
        "line",
        "outcome",
    }
    assert incidents["longitude"].notna().tolist() == [True, False, False]


def test_areas_are_named_by_district(town):
    halves = town.shapes.assign(name=np.where(np.arange(36) % SIDE < 3, "West", "East"))[["name", "geometry"]]
    halves = halves.dissolve("name", as_index=False)
    halves.geometry = halves.translate(STEP / 4)
    labels = town.build(districts=town.write(halves, "districts.geojson")).areas["label"]
    assert labels[[2, 3]].tolist() == ["West, tract 3-1", "East, tract 4-1"]


def days(first, last, count):
    return pd.date_range(first, last, count).to_numpy()


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (
            [
                days("1900-01-01", "1900-01-01", 1),
                days("2017-09-01", "2017-12-20", 40),
                days("2018", "2018-12-31", 9000),
            ],
            [("2018-01-01", "2018-12-31")],
        ),
        ([days("2024-01-29", "2024-06-12", 9000), days("2042", "2042", 1)], [("2024-01-29", "2024-06-12")]),
        (
            [days("2018-05-01", "2018-05-31", 300), days("2018-06", "2018-07", 4000)[:-1]],
            [("2018-06-01", "2018-06-30")],
        ),
        ([days("2024", "2024-03-09", 900), days("2024-04-28", "2024-04-28", 1)], [("2024-01-01", "2024-03-09")]),
        (
            [days("2017", "2017-06-04", 9000), days("2017-07-25", "2017-12-31", 9000)],
            [("2017-01-01", "2017-06-04"), ("2017-07-25", "2017-12-31")],
        ),
        ([days("2015", "2017", 700), days("2017", "2018-12-31", 5000)], [("2015-01-01", "2018-12-31")]),
        ([days("2020-01-20", "2022-12-05", 40)], [("2020-01-01", "2022-12-31")]),
        (
            [days("2020", "2020-12-31", 900), days("2022", "2022-12-31", 900)],
            [("2020-01-01", "2020-12-31"), ("2022-01-01", "2022-12-31")],
        ),
    ],
)
def test_covered_dates(times, expected):
    assert [(str(first), str(last)) for first, last in covered_spans(np.concatenate(times))] == expected


def test_periods_follow_each_types_own_dates(town):
    burglary = offenses([0] * 731, first="2023-01-01")
    robbery = offenses([1] * 91, "Robbery", last="2024-03-31")
    city = town.build(burglary, robbery)
    assert count_crimes(city, Selection(("Burglary",)), None, None).estimate[0] == 366
    assert count_crimes(city, Selection(("Burglary",)), date(2024, 2, 1), date(2024, 2, 29)).estimate[0] == 29
    both = count_crimes(city, Selection(("Burglary", "Robbery")), None, None)
    assert (both.estimate[:2].tolist(), both.shortened) == ([91, 91], True)
    with pytest.raises(FitError, match="unknown, not zero"):
        count_crimes(city, Selection(("Robbery",)), date(2023, 1, 1), date(2023, 12, 31))


def test_a_type_that_stops_is_unknown_afterwards(town):
    rows = pd.concat([offenses([0] * 731, first="2023-01-01"), offenses([1] * 365, "Robbery", "2023", "2023-12-31")])
    city = town.build(rows)
    assert count_crimes(city, Selection(("Robbery",)), None, None).spans == ((date(2023, 1, 1), date(2023, 12, 31)),)


def test_a_group_carries_on_when_its_offenses_are_renamed(town):
    city = town.build(offenses([0] * 99, "ASSAULT", "2023", "2023-12-31", "23"), offenses([0] * 90, "Simple Assault"))
    assert (
        count_crimes(city, Selection(("Assault (all kinds)",)), date(2023, 1, 1), date(2024, 12, 31)).estimate[0] == 189
    )


@pytest.mark.parametrize(
    ("offense", "group", "sensitive"),
    [
        ("THEFT F/AUTO", "Theft from vehicles", False),
        ("Vehicle - stolen", "Vehicle theft", False),
        ("ASSAULT W/DANGEROUS WEAPON", "Assault", False),
        ("Assault, minor injury", "Assault", False),
        ("Theft of scrap, Essex St", "Theft", False),
        ("Break and Enter Commercial", "Burglary", False),
        ("ASSLT-AGGRAV-3RD-ADULT-DOMESTIC", "Assault", True),
        ("CRIM SEXUAL ASSAULT", "Sexual offenses", True),
        ("sexual_assault", "Sexual offenses", True),
        ("ForcibleRape2023", "Sexual offenses", True),
        ("AGG ASSAULT FV", "Assault", True),
        ("Non-Domestic Assault", "Assault", False),
        ("BURGLARY SINGLE FAMILY", "Burglary", False),
        ("Burglary - Auto", "Theft from vehicles", False),
        ("GRAND LARCENY OF MOTOR VEHICLE", "Vehicle theft", False),
        ("Child abuse", "Offenses against children", True),
    ],
)
def test_suggested_groups(offense, group, sensitive):
    assert (suggest_groups(offense)[0], is_sensitive_type(offense)) == (group, sensitive)


def test_a_group_never_hides_a_type_of_the_same_name(town):
    choices = crime_choices(town.build(pd.concat([offenses([0], "ASSAULT"), offenses([0], "Battery")])))
    assert choices["ASSAULT"].whole == {"ASSAULT"}
    assert choices["Assault (all kinds)"].whole == {"ASSAULT", "Battery"}


def test_many_points_are_placed_as_they_are_one_by_one(demo):
    locate, random = Locator(demo[0].areas), np.random.default_rng(0)
    anywhere = random.uniform(locate.box[:2] - 0.01, locate.box[2:] + 0.01, (MANY_POINTS, 2))
    corners = demo[0].areas.get_coordinates().to_numpy()
    points = np.vstack([anywhere, corners, corners + random.normal(0, 1e-4, corners.shape), [[np.nan, np.inf]]])
    few = [locate(*part.T) for part in np.array_split(points, len(points) // MANY_POINTS + 1)]
    np.testing.assert_array_equal(locate(*points.T), np.concatenate(few))


def test_reports_count_once_under_their_most_serious_offense(town):
    rows = offenses(range(30), "Theft")
    rows = pd.concat([rows, rows[:4].assign(Offense="Robbery"), rows[4:5]]).assign(ID=range(35))
    assert town.build(rows, count="reports").tally == {
        "Robbery": {"counted": 4},
        "Theft": {"counted": 26, "further offense in a report": 5},
    }


def test_an_ambiguity_comes_with_its_choices(town):
    with pytest.raises(AmbiguityError) as caught:
        town.build(town.write(offenses(range(9), last="2024-01-09"), "short.csv", date_format="%m/%d/%Y"))
    assert (*caught.value.options, list(caught.value.choices)) == ("date_order", ["month-first", "day-first"])
