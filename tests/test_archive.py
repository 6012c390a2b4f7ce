"""A city as one file, for another computer."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, Sources, export_city, fit, import_city, load_city
from spatialcrime.cities import catalog, groups
from spatialcrime.cities.city import Group
from spatialcrime.errors import InputError
from tests.town import mixed

pytestmark = pytest.mark.usefixtures("empty_home")


def test_a_city_travels_as_one_file(town, tmp_path):
    rows = mixed().assign(Domestic=np.arange(3660) % 10 == 0)
    city = import_city("Town", town.sources(rows))
    export_city("Town", tmp_path / "all.spatialcrime", with_sensitive=True)
    export_city("Town", tmp_path / "public.spatialcrime")
    whole = import_city("Whole", Sources(archive=tmp_path / "all.spatialcrime"))
    pd.testing.assert_frame_equal(whole.incidents, load_city(city.name).incidents)
    public = import_city("Public", Sources(archive=tmp_path / "public.spatialcrime"))
    assert len(public.incidents) == (~rows["Domestic"] & (rows["Offense"] != "Rape")).sum()
    assert not any(
        b"Rape" in zipfile.ZipFile(tmp_path / "public.spatialcrime").read(name)
        for name in zipfile.ZipFile(tmp_path / "public.spatialcrime").namelist()
    )
    assert "were not exported" in fit(Question("Public", "Theft")).cautions[0]


def test_a_district_that_only_sensitive_rows_name_is_not_exported(town, tmp_path):
    import_city("Town", town.sources(mixed().assign(Beat=lambda rows: np.where(rows["Offense"] == "Rape", 7, 1))))
    export_city("Town", path := tmp_path / "public.spatialcrime")
    assert list(import_city("Public", Sources(archive=path)).incidents["district: Beats"].cat.categories) == ["Beat 1"]


def test_an_archive_does_not_undo_sensitive_marks_or_groups(town, tmp_path):
    city = import_city("Town", town.sources(mixed()))
    export_city("Town", path := tmp_path / "city.spatialcrime")
    catalog.save_city(groups.with_sensitive(groups.with_group(city, "Mine", Group(("Theft",))), ["Assault"]))
    city = import_city("Town", Sources(archive=path, sensitive=["rare 1"]))
    assert (set(city.sensitive_types), list(city.groups)) == ({"Assault", "Rare 1"}, ["Mine"])
    assert city.incidents["longitude"][city.incidents["type"] == "Assault"].isna().all()


def test_a_failed_export_leaves_no_copy(town, tmp_path):
    import_city("Town", town.sources())
    (taken := tmp_path / "out" / "city.spatialcrime").mkdir(parents=True)
    with pytest.raises(InputError, match="could not be written"):
        export_city("Town", taken, with_sensitive=True)
    assert list(taken.parent.iterdir()) == [taken]


def test_an_archive_cannot_write_or_read_elsewhere(town, tmp_path, empty_home):
    import_city("Town", town.sources())
    export_city("Town", path := tmp_path / "city.spatialcrime")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("../../escaped.txt", "x")
        manifest = archive.read("city.json").replace(b'"borders-', b'"../borders-')
    assert len(import_city("Copy", Sources(archive=path)).areas) == 36
    assert not list(tmp_path.parent.rglob("escaped.txt"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("city.json", manifest)
    with pytest.raises(InputError, match="not a whole spatialcrime export"):
        import_city("Copy", Sources(archive=path))
