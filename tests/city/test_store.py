import json
import shutil
from datetime import date
from itertools import count
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime import (
    Question,
    Sources,
    city_names,
    export_city,
    files,
    fit,
    import_city,
    load_city,
    remove_city,
    update_city,
)
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pins
from spatialcrime.city import catalog, store
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.errors import FitError, InputError
from spatialcrime.question.counts import count_crimes
from spatialcrime.question.question import Selection
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe
from tests.helpers.town import center, offenses, per_area

pytestmark = pytest.mark.usefixtures("empty_home")


def test_a_city_comes_back_whole(demo, tmp_path):
    city = demo[0]
    store.write(city, tmp_path)
    stored = store.read(tmp_path)
    for table in store.TABLES:
        if getattr(city, table) is not None:
            pd.testing.assert_frame_equal(
                getattr(stored, table), getattr(city, table).reset_index(drop=True), check_dtype=False
            )
    assert (stored.measures, stored.crime_types, stored.tally) == (city.measures, city.crime_types, city.tally)
    assert json.loads((tmp_path / "city.json").read_text())["format_version"] == 5
    assert len(gpd.read_parquet(next(tmp_path.glob("areas-*.parquet")))) == len(city.areas)


def test_a_city_stored_in_format_version_1_opens_whole(empty_home):
    """The archive is the test town, as version 0.1.0 stored it, and the figures are those that it gave."""
    shutil.unpack_archive(Path(__file__).parent / "stored/version-1.zip", empty_home)
    question = Question("Town", "Burglary", neighbors="commuting:3", priors="area=invgamma:1,0.01")
    city, result = load_city("Town"), fit(question)
    assert (len(city.incidents), city.counts["calls"].sum(), len(city.places), len(city.districts)) == (342, 450, 20, 2)
    assert (result.total, len(result.graph.pairs)) == (342, 119)
    assert result.criteria["dic"] == pytest.approx(204.76, abs=0.1)


def test_a_city_stored_in_format_version_2_opens_whole(empty_home):
    """The archive is the test town with a group, two districts and a few trips, as version 0.2.0 stored it."""
    shutil.unpack_archive(Path(__file__).parent / "stored/version-2.zip", empty_home)
    for city in (load_city("Town"), catalog.save_city(load_city("Town")), load_city("Town")):
        assert (len(city.incidents), list(city.groups), city.trips["trips"].tolist()) == (342, ["Mine"], [3, 4])
        assert district_layers(city)["Districts"]["name"].tolist() == ["East", "West"]
        assert city.trip_record.tally == {"2024": {"counted": 7}}


def test_a_city_stored_in_format_version_3_opens_whole(empty_home):
    """The archive is the test town with wards in a column and robberies by month, as version 0.4.0 stored it."""
    shutil.unpack_archive(Path(__file__).parent / "stored/version-3.zip", empty_home)
    for city in (load_city("Town"), catalog.save_city(load_city("Town")), load_city("Town")):
        assert city.tally == {"Burglary": {"counted": 341, "no readable date": 1}, "Robbery": {"counted": 72}}
        assert district_layers(city)["Districts"]["name"].tolist() == ["Ward 1", "Ward 2"]
        assert count_crimes(city, Selection(("Burglary",)), date(2024, 2, 1), date(2024, 2, 7)).estimate.sum() == 7
        with pytest.raises(FitError, match="by month alone"):
            count_crimes(city, Selection(("Robbery",)), date(2024, 2, 1), date(2024, 2, 7))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_earlier_format_can_be_exported_and_updated(town, empty_home, version):
    shutil.unpack_archive(Path(__file__).parent / f"stored/version-{version}.zip", empty_home)
    before = load_city("Town")
    export_city("Town", archive := town.folder / "town.spatialcrime")
    assert per_area(import_city("Copy", Sources(archive=archive))) == per_area(before)
    rows = pd.concat(
        [town.incidents[200:].drop(260), offenses([0] * 9, first="2025-01-01", last="2025-01-09", prefix="25")]
    )
    rows["Ward"] = np.where(rows["Longitude"] < center(3)[0], 1, 2)
    city = update_city("Town", Sources(incidents=town.write(rows, "new.csv")))
    assert city.tally.get("calls") == before.tally.get("calls")
    assert sum(per_area(city)) == sum(per_area(before)) + 9 - 1
    assert list(district_layers(city)) == {1: ["Districts", "Wards"], 2: ["Districts"], 3: ["Wards"]}[version]
    assert city.areas["label"].tolist() == before.areas["label"].tolist()


def test_a_grid_stored_in_format_version_3_grows(town, empty_home):
    shutil.unpack_archive(Path(__file__).parent / "stored/version-3.zip", empty_home)
    rows = offenses([5] * 9, prefix="25").assign(Longitude=center(5)[0] + np.linspace(0, 0.03, 9))
    city = update_city("Grid", Sources(incidents=town.write(rows, "new.csv")))
    assert city.tally == {"Burglary": {"counted": 351}}
    assert shapely.union_all(city.areas.geometry).geom_type == "Polygon"


@pytest.mark.parametrize("files_written", range(5))
def test_a_write_that_dies_leaves_the_earlier_city(town, monkeypatch, files_written):
    earlier = import_city("Town", town.sources())
    replace, allowed = Path.replace, iter(range(files_written))

    def dying(path, target):
        if next(allowed, None) is None:
            raise OSError(28, "No space left on device")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", dying)
        with pytest.raises(InputError, match="No space left"):
            import_city("Town", town.sources(town.incidents[:99], table=[town.table.assign(bars=1)]))
    assert load_city("Town").fingerprint == earlier.fingerprint
    assert len(load_city("Town").incidents) == len(town.incidents)


def test_importing_again_replaces_the_city_and_its_files(town):
    first = import_city("Town", town.sources())
    second = import_city("TOWN", town.sources(town.incidents[:99]))
    assert second.fingerprint != first.fingerprint
    assert city_names() == ["TOWN", *catalog.BUILT_IN]
    assert len(list(catalog.own_folder("town").glob("incidents-*"))) == 1
    remove_city("town")
    assert city_names() == list(catalog.BUILT_IN)


@pytest.mark.parametrize("pattern", ["incidents-*", "city.json"])
def test_a_damaged_city_says_so(town, pattern):
    import_city("Town", town.sources())
    path = next(catalog.own_folder("Town").glob(pattern))
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=r"damaged.*Import it again"):
        load_city(city_names()[0])


def test_a_newer_format_is_refused(town):
    import_city("Town", town.sources())
    manifest = catalog.own_folder("Town") / "city.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="newer spatialcrime"):
        load_city("Town")


@pytest.mark.parametrize("name", ["../x", "Świerczów", "CON", "<b>"])
def test_any_name_stays_inside_the_cities_folder(town, empty_home, name):
    assert import_city(name, town.sources()).name == name
    assert catalog.own_folder(name).resolve().parent == empty_home / "cities"


def test_a_file_that_is_held_for_a_moment_loses_no_import(town, monkeypatch):
    replace, attempts = Path.replace, count()

    def held_twice(source, target):
        if next(attempts) % 3 < 2:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(Path, "replace", held_twice)
    monkeypatch.setattr(files, "sleep", lambda _: None)
    import_city("Town", town.sources())
    assert per_area(load_city("Town")) == town.counts.tolist()
    assert next(attempts) > 3


def test_opening_a_city_and_its_pins_writes_nothing(town, empty_home):
    city = import_city("Town", town.sources())
    pins.add(city, make_view(Runner(city), Recipe("risk", Question("Town"))))
    for lock in empty_home.rglob(".lock"):
        lock.unlink()
    before = {path: path.stat().st_mtime_ns for path in empty_home.rglob("*")}
    assert len(pins.read(load_city("Town"))) == 1
    assert {path: path.stat().st_mtime_ns for path in empty_home.rglob("*")} == before


def test_a_city_that_is_stored_anew_while_it_is_read_opens(town, monkeypatch):
    import_city("Town", town.sources())
    deserialize = store.deserialize

    def overtaken(read_file):
        monkeypatch.setattr(store, "deserialize", deserialize)
        store.write(town.build(town.incidents[:100]), catalog.own_folder("Town"))
        return deserialize(read_file)

    monkeypatch.setattr(store, "deserialize", overtaken)
    assert sum(per_area(load_city("Town"))) == 100
