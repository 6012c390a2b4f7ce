"""A grid over the incidents, and its growth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime import Question, Sources, fit, import_city, update_city
from tests.helpers.town import center, offenses, per_area

pytestmark = pytest.mark.usefixtures("empty_home")
KILOMETER = 1 / 111.2


def around(count, north=0, east=0, spread=2, prefix="24"):
    """Incidents in a square, with all lengths in kilometers."""
    offsets = np.random.default_rng(count).uniform(-spread, spread, (count, 2)) + np.array([east, north])
    rows = offenses([0] * count, prefix=prefix).assign(Ward=1 + (offsets[:, 0] > 0))
    rows[["Longitude", "Latitude"]] = center(0) + offsets * KILOMETER * np.array([1 / 0.746, 1])
    return rows


def grid(town, *parts):
    return import_city("Grid", Sources(incidents=town.write(pd.concat(parts), "first.csv"), hexagons=500))


def add(town, *parts):
    return update_city("Grid", Sources(incidents=town.write(pd.concat(parts), "later.csv")))


def test_hexagons_cover_an_outlying_town_but_no_stray(town):
    strays = [around(1, north=-40, prefix="a"), around(9, east=60, spread=0, prefix="b"), around(8, -600, prefix="c")]
    city = grid(town, around(900), around(20, north=25, spread=0.5, prefix="t"), *strays)
    assert city.tally["Burglary"] == {"counted": 920, "outside the boundaries": 18}
    np.testing.assert_allclose(city.values["land_km2"], 0.25 * np.sqrt(3) / 2, rtol=0.005)
    assert np.bincount(city.borders.to_numpy().ravel()).max() == 6


def test_the_grid_grows_and_every_stored_area_stays(town):
    before = grid(town, around(900))
    city = add(
        town, around(300, east=3, prefix="e"), around(20, 25, spread=0.5, prefix="t"), around(1, -40, prefix="a")
    )
    size, shapes = len(before.areas), city.areas.geometry.to_numpy()
    assert city.tally["Burglary"] == {"counted": 1220, "outside the boundaries": 1}
    pd.testing.assert_frame_equal(city.areas[:size], before.areas)
    assert city.areas["id"].is_monotonic_increasing
    assert city.areas["label"].iloc[size] == f"Ward 2, hexagon {size + 1}"
    assert f"The grid grew from {size} to {len(city.areas)} hexagons." in city.notes
    np.testing.assert_allclose(city.values["land_km2"], 0.25 * np.sqrt(3) / 2, rtol=0.005)
    assert shapely.coverage_is_valid(shapes)
    distances = np.linalg.norm(city.centroids[:, None] - city.centroids, axis=2)
    assert sorted(city.borders.to_numpy().tolist()) == np.argwhere(np.triu(distances < 600, 1)).tolist()
    assert fit(Question("Grid")).total == 1220
    assert len(add(town, around(5, spread=0.5, prefix="x")).areas) == len(city.areas)


def test_strays_that_turn_out_to_be_a_town_are_counted_then(town):
    town_rows = around(6, north=25, spread=0.5, prefix="t")
    assert sum(per_area(grid(town, around(900), town_rows[:2]))) == 900
    assert add(town, town_rows[2:]).tally["Burglary"] == {"counted": 906}


def test_new_hexagons_await_their_measures(town):
    size = len((city := grid(town, around(900))).areas)
    update_city("Grid", Sources(table=town.write(pd.DataFrame({"id": city.areas["id"], "population": 900}), "t.csv")))
    city = add(town, around(30, east=3, spread=0.5, prefix="e"))
    assert (city.values["population"].count(), len(city.warnings)) == (size, 1)
    table = town.write(pd.DataFrame({"id": city.areas["id"], "population": 900}), "t.csv")
    assert update_city("Grid", Sources(table=table)).warnings == []


def test_boundaries_from_a_file_never_grow(town):
    import_city("Grid", replace(town.sources(), table=[]))
    assert len(add(town, town.incidents[:20], around(20, north=25, prefix="t")).areas) == 36
