"""Trips as their publishers write them."""

from dataclasses import replace
from datetime import date

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime import Sources, import_city, load_city, update_city
from spatialcrime.city import store
from spatialcrime.errors import InputError
from spatialcrime.importing.archive import read_archive, write_archive
from spatialcrime.views.city.summary import summary, trip_sentence
from tests.helpers.town import IDS, center

pytestmark = pytest.mark.usefixtures("empty_home")


def rides(count=600, first="2024-01-01", days=60, seed=0):
    random = np.random.default_rng(seed)
    offsets = random.integers(days, size=count) * 1440 + random.integers(6 * 60, 23 * 60, count)
    times = pd.Timestamp(first) + pd.to_timedelta(offsets, "min")
    return pd.DataFrame({"time": times, "a": random.integers(36, size=count), "b": random.integers(36, size=count)})


def by_point(trips, names="start_time start_lng start_lat end_lng end_lat"):
    return pd.DataFrame(
        dict(zip(names.split(), [trips["time"], *center(trips["a"]), *center(trips["b"])], strict=True))
    )


def stored(city):
    return city.trips.set_index(["origin", "destination", "hour_of_week"])["trips"].to_dict()


def wanted(trips):
    return (
        trips.assign(hour=trips["time"].dt.day_of_week * 24 + trips["time"].dt.hour)
        .value_counts(["a", "b", "hour"])
        .to_dict()
    )


def build(town, *frames, **options):
    return town.build(trips=[town.write(frame, f"trips{n}.csv") for n, frame in enumerate(frames)], **options)


def epoch(times):
    return (times - pd.Timestamp(0, tz=times.dt.tz)) // pd.Timedelta(seconds=1)


def in_utc(trips):
    return trips["time"] + pd.Timedelta(hours=6)


LAYOUTS = {
    "bike share": by_point,
    "taxi": lambda t: by_point(
        t, "tpep_pickup_datetime pickup_longitude pickup_latitude dropoff_longitude dropoff_latitude"
    ).assign(total_amount=9),
    "words last": lambda t: by_point(t, "DATE_TIME LON_FROM LAT_FROM LON_TO LAT_TO"),
    "area ids": lambda t: pd.DataFrame(
        {"Started At": t["time"], "Origin": np.take(IDS, t["a"]), "Destination": np.take(IDS, t["b"])}
    ),
    "zones": lambda t: pd.DataFrame(
        {"time": t["time"], "PULocationID": np.take(IDS, t["a"]), "DOLocationID": np.take(IDS, t["b"])}
    ),
    "date and time": lambda t: by_point(t).assign(
        start_date=t["time"].dt.strftime("%d/%m/%Y"), start_time=t["time"].dt.strftime("%I:%M %p")
    ),
    "UTC": lambda t: by_point(t).assign(start_time=t["time"].dt.tz_localize("America/Chicago").dt.tz_convert("UTC")),
    "named UTC": lambda t: by_point(
        t.assign(time=in_utc(t)), "start_time_utc start_location.lng start_location.lat end_longitude end_latitude"
    ).assign(bike_id=7),
    "local beside UTC": lambda t: by_point(t.assign(time=in_utc(t))).assign(**{"Start Time (US/Central)": t["time"]}),
    "year last": lambda t: by_point(t).assign(start_time=in_utc(t).dt.strftime("%a %b %d %H:%M:%S +0000 %Y")),
    "UTC seconds": lambda t: by_point(t).assign(start_time=epoch(t["time"].dt.tz_localize("America/Chicago"))),
    "local seconds": lambda t: by_point(t).assign(start_time=epoch(t["time"])),
    "projected": lambda t: pd.DataFrame(
        {"start_time": t["time"]}
        | {
            f"{end}_{axis}": values
            for end, area in (("start", t["a"]), ("end", t["b"]))
            for axis, values in gpd.GeoSeries.from_xy(*center(area), crs=4326).to_crs(3435).get_coordinates().items()
        }
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_totals(town, layout):
    city = build(town, LAYOUTS[layout](trips := rides()), crs="EPSG:3435")
    assert stored(city) == wanted(trips)
    assert city.trip_record.spans == ((date(2024, 1, 1), date(2024, 2, 29)),)


@pytest.mark.parametrize("key", ["id", "name"])
def test_stations_place_the_trips_that_name_them(town, key):
    trips, (x, y) = rides(), center(np.arange(36))
    stations = pd.DataFrame(
        {
            "station_id": range(100, 136),
            "station_name": [f"Stop {n}" for n in range(36)],
            "station_latt": y,
            "station_long": x,
        }
    )
    table = pd.DataFrame(
        {"starttime": trips["time"]}
        | {
            f"{end}_station_{key}": stations[f"station_{key}"].to_numpy()[trips[c]]
            for end, c in (("from", "a"), ("to", "b"))
        }
    )
    assert stored(build(town, table, stations=town.write(stations, "stations.csv"))) == wanted(trips)
    with pytest.raises(InputError, match="option: stations"):
        build(town, table)
    moved = pd.concat([stations, stations[:1].assign(station_latt=y[-1])])
    with pytest.raises(InputError, match="two different areas"):
        build(town, table, stations=town.write(moved, "stations.csv"))


def test_divvys_numbered_headers_are_recognized(town):
    trips, (x, y) = rides(), center(np.arange(36))
    stations = town.write(pd.DataFrame({"id": range(100, 136), "latitude": y, "longitude": x}), "stations.csv")
    columns = {
        "01 - Rental Details Rental ID": trips.index,
        "01 - Rental Details Local Start Time": trips["time"],
        "01 - Rental Details Local End Time": trips["time"] + pd.Timedelta(hours=1),
        "01 - Rental Details Bike ID": 7,
        "01 - Rental Details Duration In Seconds Uncapped": "3,600.0",
        "03 - Rental Start Station ID": trips["a"] + 100,
        "03 - Rental Start Station Name": "Here",
        "02 - Rental End Station ID": trips["b"] + 100,
        "02 - Rental End Station Name": "There",
        "User Type": "Subscriber",
        "05 - Member Details Member Birthday Year": 1980,
    }
    assert stored(build(town, pd.DataFrame(columns), stations=stations)) == wanted(trips)


def test_odd_columns_can_be_named(town):
    table = by_point(trips := rides()).rename(columns={"start_time": "unlocked"}).assign(people=2)
    city = build(town, table, trip_date="unlocked", trip_count="People")
    assert stored(city) == {key: 2 * count for key, count in wanted(trips).items()}


def test_strays_in_one_month_do_not_keep_out_the_next(town):
    january, february = rides(3000, days=31), rides(3000, "2024-02-01", 29)
    import_city(
        "Town", town.sources(trips=town.write(by_point(pd.concat([january, rides(2, "2024-02-01", 1)])), "1.csv"))
    )
    city = update_city("Town", Sources(trips=town.write(by_point(february), "2.csv")))
    assert stored(city) == wanted(pd.concat([january, february]))


def test_remarks_and_spellings_change_nothing(town):
    table = by_point(rides()).assign(purpose=["Work", "shopping"] * 300)
    untidy = table.astype(str).assign(purpose=["WORK.", " Shopping", "work", "shopping"] * 150)
    untidy.loc[-1] = ["local", "degrees", "degrees", "degrees", "degrees", ""]
    clean, found = build(town, table), build(town, untidy.sort_index())
    assert (found.trips.to_csv(), found.trip_record) == (clean.trips.to_csv(), clean.trip_record)


def test_the_tally_adds_up(town):
    table = by_point(rides()).astype({"start_time": str})
    table.loc[0, "start_time"], table.loc[1, "start_time"] = "", "1999-01-01 10:00:00"
    table.iloc[2, 1:], table.iloc[3, 1:], table.iloc[4, 3:] = np.nan, 45.0, np.nan
    city = build(town, table, table[10:30], trip_sample=50)
    assert summary(city)["trips"] | {"dates": None} == {
        "read": 620,
        "counted": 596,
        "left_out": {
            "no readable date": 1,
            "outside the dates that the files cover": 1,
            "no location": 1,
            "outside the boundaries": 1,
            "repeated in another file": 20,
        },
        "dates": None,
        "fraction": 0.02,
    }
    assert (city.trips["trips"].sum(), (city.trips["destination"] == -1).sum()) == (596, 1)
    assert "one in 50: 596 of 620 trips counted" in trip_sentence(city)


def test_check_ins_pair_within_three_hours_and_no_id_is_stored(town):
    visits = [
        ("ann-secret", "08:00", 0, "Office"), ("ann-secret", "11:00", 2, "Cafe"), ("ann-secret", "11:30", 2, "Cafe"),
        ("ann-secret", "12:00", 9, "Office"), ("ann-secret", "15:01", 4, "Cafe"), ("bo-secret", "15:30", 5, "Office"),
        ("bo-secret", "16:00", 6, "Cafe"), ("", "09:00", 1, "Cafe"), ("", "09:30", 3, "Cafe"),
    ]  # fmt: skip
    table = pd.DataFrame(
        [(who, f"2024-01-16 {at}", *center(area), kind) for who, at, area, kind in visits],
        columns=["user_id", "timestamp", "lon", "lat", "venue_category"],
    )
    city = build(town, table.sample(frac=1, random_state=1))
    assert city.trips.drop(columns="year").to_numpy().tolist() == [
        [0, 2, 32, "Office", "Cafe", 1],
        [2, 9, 35, "Cafe", "Office", 1],
        [5, 6, 39, "Office", "Cafe", 1],
    ]
    assert summary(city)["trips"]["read"] == len(visits)
    assert not any(b"secret" in content for content in store.serialize(city).values())


def test_many_categories_become_five_kinds(town):
    venues = [
        "Thai Restaurant",
        "Coffee Shop",
        "Shoe Store",
        "Airport",
        "Gym",
        "Office",
        "Dive Bar",
        "Museum",
        "Jo’s home",
    ]
    city = build(town, by_point(rides(630)).assign(purpose=venues * 70))
    totals = city.trips.groupby("origin_activity")["trips"].sum() // 70
    assert totals.to_dict() == {
        "Restaurants and bars": 3,
        "Shopping": 1,
        "Travel": 1,
        "Leisure": 2,
        "Work and study": 1,
        "Other": 1,
    }


def test_an_update_never_doubles_or_loses_a_trip(town):
    trips = rides(2000, days=120)
    early, late = trips[trips["time"] < "2024-03-01"], trips[trips["time"] >= "2024-02-01"]
    import_city("Town", town.sources(trips=town.write(by_point(early), "early.csv")))
    city = update_city("Town", Sources(trips=town.write(by_point(late), "late.csv")))
    assert stored(load_city("Town")) == wanted(trips)
    assert summary(city)["trips"]["left_out"] == {"on dates already stored": len(early) + len(late) - len(trips)}
    with pytest.raises(InputError, match="sampled differently"):
        update_city("Town", Sources(trips=town.write(by_point(rides(first="2025-01-01")), "next.csv"), trip_sample=10))
    corrected = rides(900, days=120, seed=5)
    city = update_city("Town", Sources(trips=town.write(by_point(corrected), "all.csv")))
    assert (stored(city), summary(load_city("Town"))["trips"]["read"]) == (wanted(corrected), 900)


@pytest.mark.parametrize("column", ["origin", "hour_of_week"])
def test_an_export_carries_its_trips_and_a_damaged_one_is_refused(town, column):
    city, path = build(town, by_point(rides())), town.folder / "town.spatialcrime"
    with path.open("wb") as file:
        write_archive(city, file)
    assert (stored(read_archive(path)), read_archive(path).trip_record) == (stored(city), city.trip_record)
    with path.open("wb") as file:
        write_archive(replace(city, trips=city.trips.assign(**{column: 999})), file)
    with pytest.raises(InputError, match="not a whole"):
        read_archive(path)


def test_a_transit_line_joins_the_areas_along_it(town):
    line = gpd.GeoDataFrame(geometry=[shapely.LineString([center(0), center(3), center(15)])], crs=4326).to_crs(3435)
    city = town.build(transit=town.write(line, "rail.gpkg"))
    assert city.transit.to_numpy().tolist() == [[0, 1], [1, 2], [2, 3], [3, 9], [9, 15]]
    with pytest.raises(InputError, match="has no lines"):
        town.build(transit=town.areas)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns=["end_lng", "end_lat"]), "needs both ends"),
        (lambda t: t.drop(columns="start_time"), "needs the date and time"),
        (lambda t: t.assign(start_time=t["start_time"].dt.date), "without times of day"),
        (lambda t: t.assign(start_lat=10.0, end_lat=10.0), "Hardly any row"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(town, spoil, message):
    with pytest.raises(InputError, match=message):
        build(town, spoil(by_point(rides())))
