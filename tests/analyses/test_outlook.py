"""The outlook against planted truth, the file's own rows, and what came after."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import shapely
from shapely.geometry import shape

from spatialcrime import Question, import_city, outlook
from spatialcrime.analyses.outlook.backtest import ALL_PAST, BASELINES, KERNEL, LAST_YEAR, OUTLOOK, TrackRecord
from spatialcrime.analyses.outlook.record_view import verdict
from spatialcrime.engine.mixture import fit_weights
from spatialcrime.engine.seasonal import next_band
from spatialcrime.errors import FitError, InputError
from tests.helpers.shared import needs_shared
from tests.helpers.town import IDS, SIDE, SOUTH, STEP, WEST, offenses, streets

CORNERS = np.random.default_rng(0).uniform(0, SIDE * STEP, (400, 2)) + np.array([WEST, SOUTH])
RATES = np.random.default_rng(1).gamma(0.3, size=len(CORNERS))
RATES /= RATES.sum()
WEAPONS = np.random.default_rng(2).permutation(RATES)


def at_corners(size, kind, seed, rates=RATES, first="2021-01-01", last="2024-12-31 23:00"):
    points = CORNERS[np.random.default_rng(seed).choice(len(CORNERS), size, p=rates)]
    rows = offenses(np.zeros(size, int), kind, first, last, f"{seed}")
    return rows.assign(Longitude=points[:, 0], Latitude=points[:, 1], District=1 + (points[:, 0] > WEST + 3 * STEP))


def shapes_of(report):
    return np.array([shape(place["geometry"]) for place in report.details["places"]])


def true_share(report):
    return RATES @ shapely.contains_xy(shapely.union_all(shapes_of(report)), *CORNERS.T)


def test_the_weights_are_the_likeliest():
    random = np.random.default_rng(0)
    parts = random.gamma(0.5, size=(3000, 4))
    counts = random.poisson(parts @ [2, 0, 0.5, 1]).astype(float)

    def loss(weights):
        return (parts @ weights).sum() - counts @ np.log(parts @ weights)

    best = scipy.optimize.minimize(loss, np.ones(4), bounds=[(1e-9, None)] * 4).x
    found = fit_weights(parts[counts > 0], counts[counts > 0], parts.sum(axis=0), prior=0.01)
    np.testing.assert_allclose(found, best, atol=0.005)


@pytest.mark.parametrize(("rate", "spells"), [(8, 60), (60, 60), (2000, 60), (60, 5)])
def test_a_range_allows_for_season_and_drift(rate, spells):
    random, held = np.random.default_rng(rate), []
    for _ in range(250):
        waves = 1 + 0.25 * np.sin(2 * np.pi * (np.arange(spells) + random.integers(13)) * 28 / 365.25)
        parts = random.poisson(rate * np.outer(waves * np.exp(random.normal(0, 0.04, spells).cumsum()), [0.3, 0.7]))
        counts = np.column_stack([parts.sum(axis=1), parts]).astype(float)
        band = next_band(counts[:-1], 28, 0.95)
        held.append((band.lower <= counts[-1]) & (counts[-1] <= band.upper))
    assert 0.9 <= np.mean(held) <= 0.985


def test_the_places_hold_what_they_are_said_to(town, empty_home):
    rows = at_corners(5000, "Burglary", 3)
    import_city("Town", town.sources(rows, streets=town.write(streets(), "s.geojson")))
    found = outlook(Question("Town"))
    places, table = shapes_of(found), found.table
    assert true_share(found) > 0.95 * np.sort(RATES)[-20:].sum()
    assert found.details["incident_share"] == pytest.approx(true_share(found), rel=0.1)
    assert table["Expected"].sum() == pytest.approx(5000 * 28 / 1461 * true_share(found), rel=0.12)
    assert shapely.union_all(places).area == pytest.approx(shapely.area(places).sum())
    assert np.ptp(shapely.bounds(places)[:, 1::2], axis=1) * 111_200 == pytest.approx(150, rel=0.01)
    latest = rows[rows["Date Occurred"] >= "2024-12-04"]
    assert table["Last 28 days"].tolist() == [
        shapely.contains_xy(own, latest["Longitude"], latest["Latitude"]).sum() for own in places
    ]
    assert table["Place"].is_unique

    east = outlook(Question("Town"), land=0.05, district="2")
    assert shapely.get_x(shapely.centroid(shapes_of(east))).min() > WEST + 3 * STEP - 0.001
    assert shapely.area(shapes_of(east)).sum() / (18 * STEP**2) == pytest.approx(0.05, rel=0.08)
    assert outlook(Question("Town", end="2021-06-30")).table["Last year"].isna().all()


def test_a_rare_crime_borrows_from_reported_crime_and_not_from_patrols_finds(town, empty_home):
    killings, robberies = at_corners(60, "Homicide", 4), at_corners(4000, "Robbery", 5)
    cities = {"Alone": [], "Borrowing": [robberies], "Patrolled": [robberies.assign(Offense="Narcotics")]}
    for name, others in cities.items():
        import_city(name, town.sources(killings, *others))
    alone, borrowing, patrolled = (outlook(Question(name, "Homicide")) for name in cities)
    assert true_share(borrowing) > true_share(alone) + 0.05
    assert patrolled.details["places"] == alone.details["places"]
    assert "sends officers back" in outlook(Question("Patrolled", "Narcotics")).text


def test_later_records_cannot_change_an_earlier_outlook(town, empty_home):
    files = [at_corners(2000, "Burglary", 6), at_corners(2000, "Theft", 7)]
    later = [at_corners(3000, kind, 8, WEAPONS, "2024-07-01") for kind in ("Burglary", "Theft", "Robbery")]
    import_city("Then", town.sources(*(rows[rows["Date Occurred"] < "2024-07-01"] for rows in files)))
    import_city("Now", town.sources(*files, *later))
    then, now = (
        outlook(Question(name, "Burglary", end="2024-06-30"), backtest=True).details for name in ("Then", "Now")
    )
    assert [key for key in ("city", "districts", "places", "backtest") if then[key] != now[key]] == []


def test_a_place_that_flares_up_is_new(town, empty_home):
    spells = pd.date_range("2021-01-06", periods=52, freq="28D")
    # Each flare lasts two spells, so the last one's is worth following.
    flares = [
        at_corners(25, "Burglary", 100 + n, np.eye(400)[(n + 1) // 2 * 7], day, day + pd.Timedelta(days=27.9))
        for n, day in enumerate(spells)
    ]
    import_city("Town", town.sources(pd.concat([at_corners(3000, "Burglary", 9), *flares])))
    found = outlook(Question("Town"))
    assert shapes_of(found)[0].contains(shapely.Point(CORNERS[26 * 7]))
    assert found.table.loc[0, ["New", "Rank rests on"]].tolist() == ["New", "Recent incidents"]


def test_without_coordinates_areas_are_ranked(town, empty_home):
    areas = np.random.default_rng(0).choice(36, 3000, p=np.where(np.arange(36) == 7, 15, 1) / 50)
    import_city(
        "Town", town.sources(offenses(areas).drop(columns=["Latitude", "Longitude"]).assign(GEOID=np.array(IDS)[areas]))
    )
    found = outlook(Question("Town"), top=3)
    assert (found.table["Place"][0], "3 areas on" in found.headline) == ("Tract 8-1", True)
    assert found.table["Expected"][0] == pytest.approx(0.3 * 3000 * 28 / 366, rel=0.15)


def test_what_cannot_be_foretold_is_explained(town, empty_home):
    import_city("Town", town.sources(town.incidents, offenses(range(36), "Rape")))
    for question, options, message in [
        (Question("Town", "Rape"), {}, "is sensitive"),
        (Question("Town", "Burglary", end="2024-02-10"), {}, "8 weeks of record"),
        (Question("Town", "Burglary", end="2024-04-10"), {"backtest": True}, "is untested"),
        (Question("Town", "Burglary"), {"land": 5}, "of the land"),
        (Question("St. Louis region"), {}, "dated by day"),
    ]:
        with pytest.raises((FitError, InputError), match=message):
            outlook(question, **options)


def test_it_says_when_a_baseline_wins():
    caught = {OUTLOOK: (4, 5, 4), LAST_YEAR: (2, 2, 2), ALL_PAST: (3, 3, 3), KERNEL: (6, 6, 6)}
    rows = [(date(2024, n + 1, 1), method, 0.05, own[n], 10) for method, own in caught.items() for n in range(3)]
    record = TrackRecord(pd.DataFrame(rows, columns=["ending", "method", "land", "caught", "incidents"]))
    assert verdict(record) == "kernel density did better than the outlook, by 16.7 points."


@needs_shared
@pytest.mark.parametrize(("crime", "least"), [("Homicide", 0.521), ("Burglary", 0.487), ("Assault", 0.514)])
def test_in_dc_it_is_never_behind_a_baseline(real_city, crime, least):
    real_city("DC")
    scores = pd.DataFrame(outlook(Question("DC", crime), backtest=True).details["backtest"]["scores"])
    rates = scores.pivot(index="method", columns="land", values="hit_rate")
    assert (rates.loc[OUTLOOK] >= rates.loc[list(BASELINES)].max()).all()
    assert rates.loc[OUTLOOK, 0.05] >= least


@needs_shared
def test_a_quiet_districts_places_expect_their_share_of_it(real_city):
    real_city("DC")
    found = outlook(Question("DC", "homicide"), district="2")
    whole = next(own["expected"] for own in found.details["districts"] if own["name"] == "Second District")
    assert found.table["Expected"].sum() / whole == pytest.approx(found.details["incident_share"], rel=0.1)
