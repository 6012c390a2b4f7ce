"""A city as one file, for another computer."""

import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime import Question, Sources, export_city, fit, import_city, load_city
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pins
from spatialcrime.city import catalog, groups
from spatialcrime.city.city import Group
from spatialcrime.cli import main
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.boundaries import find_borders
from spatialcrime.runner import Runner
from spatialcrime.views.city.summary import tally_sentence
from spatialcrime.views.view import Recipe
from tests.helpers.town import center, mixed, offenses
from tests.helpers.twins import VIEWS, Twins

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
    assert (public.incidents[["line", "report"]] == 0).all(axis=None)


@pytest.mark.slow
def test_every_answer_that_a_copy_for_sharing_changes_says_what_it_lacks(town, tmp_path):
    import_city("Town", Twins(town).sources(0))
    export_city("Town", path := tmp_path / "copy.spatialcrime")
    copy, rows = import_city("Copy", Sources(archive=path)), load_city("Town").incidents
    copy = groups.with_group(copy, "Later", Group(kinds=("Assault",)))
    lacking = ((rows["type"] == "Battery") & (rows["concerns"] > 0)).sum() + (rows["type"] == "Domestic assault").sum()
    run = Runner(copy)
    for kind, options in VIEWS:
        if kind not in ("models", "prediction"):
            view = make_view(run, Recipe(kind, Question("Copy", "Assault", by="quarter"), options))
            assert f"Assault lacks {lacking}" in " ".join(view.warnings), kind
    assert f"Assault lacks {lacking}" in run.fit(Question("Copy", "Later")).result.cautions[0]
    assert run.fit(Question("Copy", "Burglary")).result.cautions == ()
    with pytest.raises(InputError, match="shared without its sensitive records"):
        fit(Question("Copy", "Rape"))


def test_a_copy_of_one_ordinary_type_has_the_whole_tally_and_says_what_all_crime_lacks(town, tmp_path):
    import_city("Town", town.sources(pd.concat([town.incidents, offenses([1] * 30, "Rape")])))
    export_city("Town", path := tmp_path / "copy.spatialcrime")
    assert "342 of 372 offenses" in tally_sentence(import_city("Copy", Sources(archive=path)))
    assert "All crime lacks 30" in fit(Question("Copy", "all")).cautions[0]
    import_city("Town", town.sources(offenses([1] * 30, "Rape")))
    with pytest.raises(InputError, match="would be empty"):
        export_city("Town", path)


def test_a_copy_of_a_grid_has_no_hexagon_that_only_a_sensitive_record_made(town, tmp_path):
    rows = pd.concat([town.incidents, offenses([-7], "Rape")])
    city = import_city("Grid", Sources(hexagons=500, incidents=town.write(rows, "rows.csv")))
    export_city("Grid", path := tmp_path / "copy.spatialcrime")
    copy = import_city("Copy", Sources(archive=path))
    assert [bool(own.areas.contains(shapely.Point(center(-7))).any()) for own in (city, copy)] == [True, False]
    assert copy.areas["label"].tolist() == [f"Hexagon {number + 1}" for number in copy.areas.index]
    points = shapely.points(copy.incidents[["longitude", "latitude"]])
    assert shapely.contains(copy.areas.geometry.to_numpy()[copy.incidents["area"]], points).all()
    pd.testing.assert_frame_equal(copy.borders, find_borders(copy.areas), check_dtype=False)


def test_a_full_backup_has_the_pins_and_gives_the_same_answers(town, tmp_path, monkeypatch, capsys):
    city = import_city("Town", town.sources(mixed()))
    for title in "BA":
        pins.add(city, replace(make_view(Runner(city), Recipe("risk", Question("Town", "all"))), title=title))
    pins.move(city, pins.read(city)[1].key, -1)
    before = fit(Question("Town", "all")).areas
    monkeypatch.chdir(tmp_path)
    main(["export", "town", "--backup"])
    main(["export", "town"])
    main(["remove", "town"])
    assert "with all its records, its import settings, 2 pinned views and 1 sensitive mark." in capsys.readouterr().out

    restored = import_city("Restored", Sources(archive="town-full-backup.spatialcrime"))
    assert [(pin.view.title, pin.news, pin.obstacle) for pin in pins.read(restored)] == [("A", "", ""), ("B", "", "")]
    pd.testing.assert_frame_equal(fit(Question("Restored", "all")).areas, before)
    assert pins.read(import_city("Shared", Sources(archive="town-for-sharing.spatialcrime"))) == []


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
        archive.writestr("pins/../../../escaped.txt", "x")
        manifest = archive.read("city.json").replace(b'"borders-', b'"../borders-')
    assert len(import_city("Copy", Sources(archive=path)).areas) == 36
    assert not list(tmp_path.parent.rglob("escaped.txt"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("city.json", manifest)
    with pytest.raises(InputError, match="not a whole spatialcrime export"):
        import_city("Copy", Sources(archive=path))
