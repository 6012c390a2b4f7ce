"""Updating a city: what is added, what stays, and what stays private."""

import subprocess
import sys
import time
from datetime import date

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Sources, import_city, load_city, update_city
from spatialcrime.city import catalog, groups
from spatialcrime.city.city import Group
from spatialcrime.errors import InputError
from spatialcrime.importing.archive import for_sharing
from spatialcrime.question.counts import count_crimes
from spatialcrime.question.question import Selection
from tests.helpers.town import center, mixed, offenses, per_area
from tests.importing.test_period_tables import panel

pytestmark = pytest.mark.usefixtures("empty_home")


def update(town, rows, name="new.csv", **options):
    return update_city("Town", Sources(incidents=[town.write(rows, name, **options)]))


@pytest.mark.parametrize("numbered", [True, False])
def test_an_export_without_the_flag_column_neither_doubles_nor_exposes_flagged_rows(town, numbered):
    rows = mixed() if numbered else mixed().drop(columns="Case Number")
    before = import_city("Town", town.sources(rows.assign(Domestic=np.where(rows.index % 7, "N", "Y"))))
    after = update(town, rows[2500:])
    assert per_area(after) == per_area(before)
    assert after.incidents["flagged"].sum() == before.incidents["flagged"].sum()
    assert after.incidents["longitude"].count() == before.incidents["longitude"].count()


@pytest.mark.parametrize("numbered", [True, False])
def test_an_overlapping_export_updates_and_does_not_double(town, numbered):
    rows = mixed() if numbered else mixed().drop(columns="Case Number")
    import_city("Town", town.sources(rows[:3000]))
    for changes in ("added 660 records and replaced 500", "added 0 records and replaced 1,160"):
        city = update(town, rows[2500:])
        assert [note for note in city.notes if "replaced" in note] == [f"The latest incident files {changes}."]
        assert per_area(city) == per_area(town.build(rows))
    assert city.crime_types == town.build(rows).crime_types
    assert city.incidents["longitude"][city.incidents["type"] == "Rape"].isna().all()


def test_a_reclassified_and_moved_report_replaces_its_record(town):
    rows = mixed()
    import_city("Town", town.sources(rows))
    rows.loc[3650, ["Offense", "Longitude"]] = "Homicide", center(0)[0]
    city = update(town, rows[3600:])
    assert (city.tally["Homicide"], sum(per_area(city))) == ({"counted": 1}, 3660)


def test_a_small_export_extends_every_type_and_is_read_as_before(town):
    import_city("Town", town.sources(town.write(mixed(), "old.csv", date_format="%d/%m/%Y %H:%M")))
    week = offenses(np.arange(70) % 36, first="2025-01-01", last="2025-01-07 22:00", prefix="25")
    city = update(town, week.assign(Offense=["THEFT", "Assault"] * 35), date_format="%d/%m/%Y %H:%M")
    assert {kind.spans for kind in city.crime_types.values()} == {((date(2024, 1, 1), date(2025, 1, 7)),)}
    assert "THEFT" not in city.crime_types
    only_thefts = update(town, offenses([1] * 70, "Theft", "2025-01-08", "2025-01-14 22:00", "26")).crime_types
    assert (only_thefts["Theft"].spans[-1][1].day, only_thefts["Assault"].spans[-1][1].day) == (14, 7)


def test_a_signed_export_withdraws_once_however_often_it_is_sent(town):
    first = offenses(range(30), last="2024-01-31").assign(Count=1)
    second = pd.concat(
        [
            offenses(range(30), first="2024-02-01", last="2024-02-29", prefix="25").assign(Count=1),
            first[:1].assign(Count=-1, Latitude=0, Longitude=0),
        ]
    )
    import_city("Town", town.sources(first))
    for _ in range(2):
        city = update(town, second)
        assert (city.tally["Burglary"], per_area(city)[0]) == ({"counted": 59, "withdrawn": 2}, 1)


@pytest.mark.parametrize("change", [{"Offense": "Robbery"}, {"Longitude": center(5)[0]}])
def test_a_file_of_corrections_adds_nothing(town, change):
    import_city("Town", town.sources(mixed()))
    assert sum(per_area(update(town, mixed()[:3600:360].assign(**change)))) == 3660


def test_other_kinds_of_crime_and_placeholder_numbers_replace_nothing(town):
    rows = offenses(np.arange(300) % 36, "Assault")
    rows.loc[::5, "Case Number"] = ["N/A", "PENDING", "0"] * 20
    import_city("Town", town.sources(rows))
    assert update(town, rows[280:]).tally["Assault"]["counted"] == 300
    others = pd.concat([offenses(np.arange(200) % 36, "Theft"), rows[1:31].assign(Offense="Vandalism")])
    assert sum(per_area(update(town, others))) == 530


def test_a_few_old_offenses_do_not_hide_the_new_dates_of_a_rare_crime(town):
    import_city("Town", town.sources(offenses(np.arange(600) % 36, "Homicide", "2022-01-01", "2025-06-30")))
    old = offenses([1, 2, 3], "Homicide", "2022-03-15", "2024-06-15", "old")
    city = update(town, pd.concat([old, offenses(range(20), "Homicide", "2025-07-02", "2025-08-20", "new")]))
    assert count_crimes(city, Selection(("Homicide",)), date(2025, 7, 1), date(2025, 8, 31)).estimate.sum() == 20


def test_late_reports_and_one_type_cover_no_other_dates(town):
    rows = offenses(np.arange(1000) % 36, "Theft")
    before = import_city("Town", town.sources(rows.assign(Offense=np.where(rows.index % 12, "Theft", "Burglary"))))
    late = offenses([1, 2, 3], "Theft", "2022-03-15", "2023-06-15", "22")
    assert update(town, late).crime_types == before.crime_types
    thefts = offenses(np.arange(400) % 36, "Theft", "2025-01-01", "2025-06-30", "25")
    assert update(town, thefts).crime_types["Burglary"] == before.crime_types["Burglary"]


def test_no_option_or_missing_column_exposes_a_sensitive_row(town):
    import_city("Town", town.sources(town.incidents.drop(columns="Offense"), type_name="Burglary"))
    rapes = offenses(range(20), "Rape")
    assert update(town, rapes).crime_types["Rape"].sensitive
    assert town.build(rapes, type_name="Calls").incidents["longitude"].isna().all()

    rows = offenses(range(30)).assign(Domestic=["-1", "DV", "No", "", "Non-domestic", "0"] * 5)
    import_city("Town", town.sources(rows))
    assert update(town, rows.drop(columns="Domestic")).incidents["longitude"].isna().sum() == 10
    with pytest.raises(InputError, match='no column "Famly"'):
        town.build(rows, flag=["Famly"])

    both = town.build(pd.concat([offenses(range(30)), offenses(range(3)).assign(Offense="Rape")]), count="reports")
    assert for_sharing(both).tally == {"Burglary": {"counted": 27}}


def test_files_of_places_keep_their_whole_names(town):
    import_city("Town", town.sources(points=town.write(offenses([1, 1]), "St. Louis bars.csv.gz")))
    city = update_city("Town", Sources(points=town.write(offenses([1]), "St. Louis parks.csv")))
    assert city.values.loc[1, ["st_louis_bars", "st_louis_parks"]].tolist() == [2, 1]


def test_a_column_of_counts_cannot_take_the_name_of_a_stored_type(town):
    import_city("Town", town.sources())
    with pytest.raises(InputError, match="both a column of counts and a type"):
        update_city("Town", Sources(table=town.write(town.table.assign(Burglary=1), "new.csv"), counts=["Burglary"]))


def test_a_table_gains_its_next_year(town):
    import_city("Town", town.sources(table=[panel()[:108]], counts=["thefts"]))
    city = update_city("Town", Sources(table=[town.write(panel()[108:], "next.csv")]))
    whole = town.build(table=[panel()], counts=["thefts"])
    for name in ("count_history", "measure_history", "counts", "values"):
        pd.testing.assert_frame_equal(getattr(city, name), getattr(whole, name), check_dtype=False)


def test_a_racing_update_loses_nothing(town):
    loaded = import_city("Town", town.sources())
    newer = update(town, offenses([0] * 9, first="2025-01-01", last="2025-01-09", prefix="25"))
    with pytest.raises(InputError, match="changed by someone else"):
        catalog.save_city(groups.with_group(loaded, "Mine", Group(("Burglary",))))
    assert load_city("Town").fingerprint == newer.fingerprint


def test_imports_that_race_or_are_killed_leave_a_whole_city(town):
    small = town.write(town.incidents[:99], "small.csv")
    import_city("Town", town.sources())
    script = (
        "import sys; from spatialcrime import *; from spatialcrime.cities import build, catalog\n"
        "city = build.build_city('Town', Sources(sys.argv[1], incidents=[sys.argv[2]])); print(flush=True)\n"
        "while True: catalog.save_city(city)"
    )
    files = (small, town.sources().incidents[0])
    writers = [
        subprocess.Popen([sys.executable, "-c", script, town.areas, file], stdout=subprocess.PIPE) for file in files
    ]
    for writer in writers:
        writer.stdout.readline()
    time.sleep(0.3)
    for writer in writers:
        writer.kill()
        writer.communicate()
    assert len(load_city("Town").incidents) in (99, len(town.incidents))
