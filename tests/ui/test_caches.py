"""What is kept in memory and on disk stays within its size."""

import os
import weakref

import numpy as np
import pandas as pd
import pytest

from spatialcrime import __version__, import_city, update_city
from spatialcrime.disk_cache import trim, version_folder
from spatialcrime.ui.jobs import cache


def test_size_counts_arrays_once_and_leaves_out_the_city(demo):
    table = pd.DataFrame({"risk": np.ones(500_000), "name": "eight ch"})
    value = {"tables": [table, table], "draws": np.ones((1000, 1000)), "city": demo[0]}
    assert cache.bytes_held(value) == pytest.approx(table.memory_usage(deep=True).sum() + 8e6, rel=0.05)


def test_outcomes_are_dropped_by_size_and_the_used_ones_stay(demo):
    city, piece = demo[0], cache.OUTCOME_BYTES // 4
    for number in range(6):
        cache.remember(city, number, np.empty(piece, "uint8"))
        cache.recall(city, 0)
    assert [number for number in range(6) if cache.recall(city, number) is not None] == [0, 4, 5]
    whole = cache.remember(city, "too large", np.empty(5 * piece, "uint8"))
    assert cache.recall(city, "too large") is whole


def test_an_updated_city_takes_its_outcomes_with_it(town, empty_home):
    import_city("Town", town.sources())
    before = cache.open_city("Town")
    outcome = weakref.ref(cache.remember(before, "question", np.ones(3)))
    assert cache.open_city("Town") is before
    assert outcome() is not None
    update_city("Town", town.sources(areas=None, sensitive=["Burglary"]))
    assert cache.open_city("Town").crime_types["Burglary"].sensitive
    assert outcome() is None


def test_a_folder_keeps_the_files_used_last(tmp_path):
    for age, name in enumerate("abcd"):
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (1000 - age, 1000 - age))
    trim(tmp_path, 250, tmp_path / "d")
    assert sorted(os.listdir(tmp_path)) == ["a", "d"]
    trim(tmp_path, 50, tmp_path / "a")
    assert os.listdir(tmp_path) == ["a"]


def test_other_versions_are_cleared_and_downloads_stay(empty_home):
    for name in ("0.0.9/demo", "downloads"):
        (empty_home / "cache" / name).mkdir(parents=True)
    version_folder().mkdir()
    assert sorted(os.listdir(empty_home / "cache")) == [__version__, "downloads"]
