"""Files as people really save them."""

import gzip
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from spatialcrime.errors import InputError
from spatialcrime.importing.tables.dates import DAY_FIRST, Stamps, resolve_order
from spatialcrime.importing.tables.numbers import read_numbers
from spatialcrime.importing.tables.sheet import Sheet
from tests.helpers.town import IDS, asks, per_area


def column(values, separator=","):
    return Sheet("file.csv", pd.DataFrame({"c": values}, dtype=str, index=range(2, len(values) + 2)), separator)


def dates(values):
    stamps = Stamps(column(values), "c")
    return stamps.local_times(resolve_order([stamps.order()]) == DAY_FIRST, "America/New_York")[0].tolist()


SAVED_AS = {
    "semicolons and decimal commas": lambda rows: rows.to_csv(index=False, sep=";", decimal=","),
    "tabs in UTF-16": lambda rows: rows.to_csv(index=False, sep="\t").encode("utf-16"),
    "Windows": lambda rows: rows.to_csv(index=False, lineterminator="\r\n").encode("cp1252"),
    "byte order mark": lambda rows: rows.to_csv(index=False).encode("utf-8-sig"),
    "title": lambda rows: "Offenses, 2024\nPrinted by records\n\n" + rows.to_csv(index=False),
    "padded title": lambda rows: "Offenses,,,,,\n,,,,,\n" + rows.to_csv(index=False),
    "empty rows": lambda rows: rows.to_csv(index=False).replace("\n", "\n\n,,,,,\n", 3),
    "total and footer": lambda rows: rows.to_csv(index=False) + "Total,,,99,,\nEnd of report\n",
    "upper case": lambda rows: rows.rename(columns=lambda name: name.upper().replace(" ", "_")).to_csv(index=False),
    "US dates": lambda rows: rows.to_csv(index=False, date_format="%m/%d/%Y %I:%M %p"),
    "day first": lambda rows: rows.to_csv(index=False, date_format="%d.%m.%y %H:%M"),
    "row numbers": lambda rows: rows.to_csv(),
    "stacked": lambda rows: rows[:50].to_csv(index=False) + rows[50:].to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_form_gives_the_same_incidents(town, form):
    rows = town.incidents.assign(Neighborhood="Peña Park")
    city = town.build(town.write(SAVED_AS[form](rows), "saved.csv"))
    assert per_area(city) == town.counts.tolist()
    assert city.incidents["time"].tolist() == rows["Date Occurred"].tolist()
    assert city.tally == {"Burglary": {"counted": len(rows)}}
    assert set(city.areas["district"]) == {"Peña Park"}


@pytest.mark.parametrize("name", ["<b>{{ 1+1 }}</b> `Świerczów`", "Café", "Зути", "董箍"])
def test_utf8_is_never_taken_for_another_encoding(town, name):
    assert list(town.build(town.incidents.assign(Offense=name)).crime_types) == [name]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv.gz"])
def test_other_containers(town, suffix):
    path = town.folder / f"saved.{suffix}"
    writer = {"xlsx": "to_excel", "parquet": "to_parquet", "csv.gz": "to_csv"}[suffix]
    getattr(town.incidents, writer)(path, index=False)
    city = town.build(path)
    assert per_area(city) == town.counts.tolist()
    assert city.incidents["time"].tolist() == town.incidents["Date Occurred"].tolist()


@pytest.mark.parametrize(
    ("damage", "name", "message"),
    [
        (lambda text: gzip.compress(text)[:900], "cut.csv.gz", "cut short"),
        (lambda text: text[: text.rindex(b",Burglary")], "cut.csv", "cut short"),
        (lambda text: text[:300], "cut.xlsx", "cut short"),
        (lambda text: b"", "empty.csv", "is empty"),
        (lambda text: text.split(b"\n")[0] + b"\n", "header.csv", "no rows"),
        (lambda text: text.replace(b"Burglary", b"Burglary, home", 1), "comma.csv", "line 2: 6 values under 5"),
        (lambda text: text.replace(b"Burglary", b'"Burglary', 1), "quote.csv", "line 2: a quotation mark"),
        (lambda text: bytes(range(256)) * 9, "binary.csv", "not a text table"),
    ],
)
def test_a_damaged_file_is_named(town, damage, name, message):
    path = town.write(damage(town.incidents.to_csv(index=False).encode()), name)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        town.build(path)


def test_missing_and_truncated_boundaries(town):
    with pytest.raises(InputError, match="There is no file"):
        town.build(areas=town.folder / "nowhere.zip")
    with pytest.raises(InputError, match="cut short"):
        town.build(areas=town.write(town.areas.read_bytes()[:2000], "cut.geojson"))


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234", "$56,789.50", "12%", "(5)", "7-", "−3"], ",", [1234, 56789.5, 12, -5, -7, -3]),
        (["250,000+", "2,500-", "-", "(X)", "-666666666", ""], ",", [250_000, 2500, *[np.nan] * 4]),
        (["1.234", "0,5", "1.234,5"], ";", [1234, 0.5, 1234.5]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
    ],
)
def test_numbers(cells, separator, expected):
    values, unreadable = read_numbers(column(cells, separator), "c")
    np.testing.assert_array_equal(values, expected)
    assert not unreadable.any()


def test_an_ambiguous_number_is_not_guessed():
    with pytest.raises(InputError, match=r"line 2.*thousands or a decimal"):
        read_numbers(column(["1.234", "12"], ";"), "c")


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-15 17:30",
        "2024/03/15 21:30:00+00",
        "2024-03-15T21:30:00.000Z",
        "2024-03-15T16:30:00-05:00",
        "3/15/24 5:30 PM",
        "15/03/2024 17:30:00",
        "15-Mar-2024 17:30",
        "Friday, March 15, 2024 5:30 pm",
        "20240315 1730",
        "202403151730",
        "202403151730.0",
        "20240315173000",
        "1710538200",
        "1710538200000",
        "45366.729166667",
    ],
)
def test_one_moment_in_every_spelling(text):
    assert dates([text]) == [datetime(2024, 3, 15, 17, 30)]


def test_dates_that_need_care():
    assert dates(["2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"]) == [datetime(2024, 1, 1), datetime(2024, 1, 2)]
    assert dates(["2018-01", "2023-02-30", "soon", "1/13/2024 12:05 AM"]) == [
        datetime(2018, 1, 1),
        None,
        None,
        datetime(2024, 1, 13, 0, 5),
    ]
    with asks("date_order", "month-first", "day-first"):
        dates(["01/02/2024", "03/04/2024"])
    with pytest.raises(InputError, match=r"line 3.*day first"):
        dates(["01/20/2024", "20/01/2024"])


@pytest.mark.parametrize(
    "spell",
    [lambda id: id.lstrip("0"), lambda id: f"{int(id)}.0", lambda id: f"1500000US{id}", lambda id: f"{int(id):,}"],
)
def test_ids_in_other_spellings_join(town, spell):
    table = town.table.assign(GEOID=list(map(spell, IDS))).sample(frac=1, random_state=1)
    assert town.build(table=[table]).values["income"].tolist() == town.table["income"].tolist()


def test_ids_rounded_by_a_spreadsheet_are_named(town):
    with pytest.raises(InputError, match="spreadsheet has rounded"):
        town.build(table=[town.table.assign(GEOID="1.07301E+10")])
