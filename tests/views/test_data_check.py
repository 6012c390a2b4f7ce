"""The data check: piles, rows left out, gaps and census years."""

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Sources, import_city, update_city
from spatialcrime.city import checks
from spatialcrime.city.city import WITHDRAWN
from spatialcrime.importing.build import draft_update
from spatialcrime.importing.cities import with_exclusions
from spatialcrime.views.city import data_check
from tests.helpers.town import IDS, center, mixed, offenses, per_area

pytestmark = pytest.mark.usefixtures("empty_home")


def test_a_pile_is_found_and_can_be_excluded_and_restored(town):
    rows, random = mixed(), np.random.default_rng(0)
    rows[["Latitude", "Longitude"]] += random.uniform(-0.003, 0.003, (len(rows), 2))
    rows.loc[::10, ["Longitude", "Latitude"]] = center(8)
    city = import_city("Town", town.sources(rows, sensitive=["Rape"]))
    (point,) = data_check.piles(city)["Point"]
    assert "pile up on 1 point" in data_check.findings(city)[0]
    assert sum(per_area(town.build(rows, exclude=[point]))) == 3660 - 366
    excluded = with_exclusions(city, [point])
    assert excluded.tally["Theft"]["at an excluded point"] == (rows["Offense"][::10] == "Theft").sum()
    assert [text[:26] for text in data_check.findings(excluded)] == ["Stored sensitive incidents"]
    assert draft_update(excluded, Sources(table=town.write(town.table, "new.csv"))).city.warnings == excluded.warnings
    restored = with_exclusions(excluded, [])
    assert (restored.tally, restored.warnings) == (city.tally, [])


def test_a_few_equally_busy_points_are_no_piles(town):
    rows = mixed()
    rows[["Longitude", "Latitude"]] = [center(n % 5) for n in range(len(rows))]
    assert checks.piles(town.build(rows)).empty
    rows.loc[::2, ["Longitude", "Latitude"]] = center(8)
    assert len(checks.piles(town.build(rows))) == 1


def test_rows_left_out_are_listed_by_file_and_line(town):
    rows = offenses(range(30))
    rows.loc[3, "Latitude"], rows.loc[7, "Date Occurred"] = np.nan, pd.NaT
    found = checks.left_out(town.build(town.write(rows, "a.csv"), town.write(rows[20:21], "b.csv")))
    assert found.to_numpy().tolist() == [
        ["a.csv", 5, "no location", 1],
        ["a.csv", 9, "no readable date", 1],
        ["a.csv", 22, "repeated in another file", 1],
    ]


def test_the_rows_left_out_add_up_to_the_tally(town):
    rows = offenses(range(30)).assign(Count=1)
    rows.loc[:4, "Latitude"] = np.nan
    withdrawals = rows.loc[[0, 1, 9]].assign(Count=-1)
    withdrawals.loc[1, "Case Number"] = "23-1"
    city = town.build(pd.concat([rows, withdrawals]))
    found = checks.left_out(city)
    assert found.groupby("Reason")["Offenses"].sum().to_dict() == {"no location": 3, WITHDRAWN: 6}
    assert city.tally["Burglary"] == {"no location": 3, WITHDRAWN: 6, "counted": 24}
    assert found.query("Reason == @WITHDRAWN")["Line"].tolist() == [2, 11, 32, 33, 34]


def test_the_check_names_gaps_unmapped_types_and_other_census_years(town):
    rows = mixed()
    rows.loc[rows["Offense"] == "Rape", ["Latitude", "Longitude"]] = 0
    rows = rows[rows["Date Occurred"].dt.month != 6]
    split = town.table.assign(GEOID=[id[:9] + "011" if n < 5 else id for n, id in enumerate(IDS)])
    vintage, unmapped, gap = data_check.findings(town.build(rows, table=[split], sensitive=["Rape"]))[:3]
    assert "lacks 5 of the areas" in vintage
    assert "another census year" in vintage
    assert "Rape (58)" in unmapped
    assert "no data for Jun 2024" in gap
    assert town.build(table=[town.table[5:]]).warnings == []


def test_a_warning_about_a_table_lasts_until_a_newer_table(town):
    split = town.table.assign(GEOID=[id[:9] + "011" if n < 5 else id for n, id in enumerate(IDS)])
    bars = town.write(offenses([1]), "pubs.csv")
    import_city("Town", town.sources(table=[split], points=bars))
    assert len(update_city("Town", Sources(points=bars)).warnings) == 1
    assert update_city("Town", Sources(table=town.write(town.table, "right.csv"))).warnings == []
