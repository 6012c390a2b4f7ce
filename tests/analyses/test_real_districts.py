"""Counts by district in real cities, against each file's own column."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question
from spatialcrime.analyses.districts import compstat_view
from spatialcrime.analyses.districts.compstat import count_compstat
from spatialcrime.analyses.districts.roll_up import roll_up
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.question.counts import counter_for
from spatialcrime.question.question import Selection
from spatialcrime.runner import Runner
from tests.helpers.shared import DATA, needs_shared

pytestmark = needs_shared


def counted(city, layer, crime, first, last):
    """With every record taken as ordinary."""
    city = replace(city, incidents=city.incidents.assign(flagged=False, concerns=0))
    found = counter_for(city, Selection((crime,)), layer).count([(first, last)])
    counts = [*found.lower, found.unplaced]
    return {
        name: count
        for name, count in zip([*district_layers(city)[layer]["name"], "none"], counts, strict=False)
        if count
    }


def by_column(rows, column, word, weights=None):
    totals = (pd.Series(1, rows.index) if weights is None else rows[weights]).groupby(rows[column].astype(int)).sum()
    return {f"{word} {number}": count for number, count in totals.items() if count}


@pytest.mark.parametrize(("column", "size"), [("Neighborhood", 88), ("District", 6)])
def test_st_louis_burglary_is_as_the_file_has_it(real_city, column, size):
    rows = pd.read_csv(DATA / "st_louis/incidents_2018.csv.gz")
    rows = rows[rows["Description"].str.startswith("BURGLARY") & rows["DateOccur"].str.contains("/2018")]
    city = real_city("St. Louis")
    found = roll_up(Runner(city).fit(Question("St. Louis", "Burglary")), f"{column}s").districts
    assert len(found) == size
    assert found.query("observed > 0").set_index("name")["observed"].to_dict() == by_column(
        rows, column, column, "Count"
    )


def test_new_york_shootings_are_as_the_file_has_them(real_city):
    rows = pd.read_csv(DATA / "new_york/incidents_shootings.csv.gz")
    found = counted(real_city("New York"), "Precincts", "Shooting", date(2019, 1, 1), date(2019, 12, 31))
    assert found == by_column(rows[rows["OCCUR_DATE"].str.endswith("2019")], "PRECINCT", "Precinct")
    assert found["Precinct 81"] == 30


@pytest.mark.parametrize("word", ["District", "Beat", "Ward", "Community Area"])
def test_chicago_assault_is_as_the_file_has_it(real_city, word):
    rows = pd.read_csv(DATA / "chicago/incidents_2017.csv.gz").query("`Primary Type` == 'ASSAULT'")
    found = counted(real_city("Chicago"), f"{word.capitalize()}s", "Assault", date(2017, 1, 1), date(2017, 12, 31))
    stated = by_column(named := rows[rows[word] > 0], word, word)
    extra = pd.Series(found).sub(pd.Series(stated), fill_value=0)
    assert (extra.min(), extra.sum()) == (0, len(rows) - len(named))
    assert extra.sum() <= 1


def test_dcs_last_28_days_are_as_the_files_have_them(real_city):
    city = real_city("DC")
    assert [layer for layer in district_layers(city) if "istrict" in layer] == ["Police districts"]
    sheet = Runner(city).need(count_compstat(Question("DC", "Homicide"), "Police districts"))
    assert sheet.chosen.today == date(2025, 8, 23)
    assert city.crime_types["ROBBERY"].spans[-1][1] == date(2024, 3, 17)
    table = compstat_view.in_full(sheet, "a year earlier")
    for crime in ("Assault", "Burglary", "Homicide"):
        rows = pd.read_csv(DATA / f"dc/incidents_2019_2025_{crime.lower()}.csv.gz")
        times = pd.to_datetime(rows["START_DATE"].fillna(rows["REPORT_DATE"])).dt.tz_convert("America/New_York")
        stated = rows["DISTRICT"][times.between("2025-07-27", "2025-08-24", "left")].astype(int)
        assert table["28 days"][table["Crime"] == crime].tolist()[:7] == np.bincount(stated, minlength=8)[1:].tolist()
