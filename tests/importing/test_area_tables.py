"""Measures, ready-made counts and commuting."""

import numpy as np
import pandas as pd
import pytest

from spatialcrime.errors import InputError
from spatialcrime.question.covariates import default_covariates
from tests.helpers.town import IDS, asks


def census_download(town, table, lines):
    header = ["GEO_ID", "NAME", *(f"{table}_{line:03}{kind}" for line in lines for kind in "EM")]
    labels = ["Geography", "Geographic Area Name", *["Estimate!!Total"] * 2 * len(lines)]
    rows = [[f"1500000US{id}", "Block Group 1", *(v for value in lines.values() for v in (value, "**"))] for id in IDS]
    text = "".join("".join(f'"{cell}",' for cell in row) + "\n" for row in [header, labels, *rows])
    return town.write(text.encode("utf-8-sig"), f"ACSDT5Y2022.{table}-Data.csv")


def test_census_downloads_become_named_measures(town):
    city = town.build(
        table=[
            census_download(town, "B19013", {1: "250,000+"}),
            census_download(town, "B23025", {1: 1000, 2: 650, 3: 600, 4: 540, 5: 60, 6: 50, 7: 350}),
            census_download(town, "B02001", {1: 100, 2: 50, 3: 30, 4: 0, 5: 20, 6: 0, 7: 0, 8: 0, 9: 7}),
        ]
    )
    expected = {"population": 100, "income": 250_000, "unemployment": 10, "diversity": 0.62}
    expected |= {"white": 50, "black": 30, "asian": 20}
    assert city.values.drop(columns="land_km2").iloc[0].to_dict() == pytest.approx(expected)


def test_race_is_never_a_default(town):
    random = np.random.default_rng(0)
    table = town.table.assign(**{name: random.random(36) for name in ("black", "pct_hispanic", "diversity")})
    assert default_covariates(town.build(table=[table])) == ("income",)


def test_long_tables_and_split_ids(town):
    long = town.table.melt("GEOID", var_name="measure").sample(frac=1, random_state=0)
    assert town.build(table=[long]).values["bars"].tolist() == town.table["bars"].tolist()
    parts = {"state": 1, "county": 73, "tract": [int(id[5:11]) for id in IDS], "block group": 1}
    split = town.table.drop(columns="GEOID").assign(**parts)
    assert town.build(table=[split]).values["bars"].tolist() == town.table["bars"].tolist()


def test_small_ids_are_joined_by_name_and_never_by_row_number(town):
    beats = np.random.default_rng(0).permutation(36) + 1
    shapes = town.shapes.drop(columns="GEOID").assign(id=range(1, 37), beat=beats)
    areas = town.write(shapes, "beats.geojson")
    table = pd.DataFrame({"OBJECTID": range(1, 37), "beat": beats[::-1], "population": 1000 * beats[::-1]})
    city = town.build(areas=areas, table=[table])
    assert city.values["population"].tolist() == (1000 * beats[city.areas["id"].astype(int) - 1]).tolist()
    with asks("id", "first", "second"):
        town.build(areas=areas, table=[table.set_axis(["first", "second", "population"], axis=1)])


def test_measures_are_not_mistaken_for_census_codes(town):
    columns = dict.fromkeys(["distance", "police", "price2020", "TRACTCE10", "STATEFP"], town.table["income"])
    assert list(town.build(table=[town.table.assign(**columns)]).measures)[4:] == ["distance", "police", "price2020"]


def test_an_age_band_is_not_the_population(town):
    table = town.table.rename(columns={"income": "total_pop", "population": "pop_20_64"})
    assert town.build(table=[table]).measure_for("population") == "total_pop"


def test_an_area_without_a_row_of_counts_is_unknown(town):
    city = town.build(table=[town.table.assign(calls=town.counts)[1:]], counts=["CALLS"])
    np.testing.assert_array_equal(city.counts["calls"], [np.nan, *town.counts[1:]])
    assert "calls" not in city.measures


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(calls=2.5), "is not a count"),
        (lambda table: table.assign(calls=-1), "is not a count"),
        (lambda table: table.drop(columns="calls"), 'No file has a column "calls"'),
        (lambda table: pd.concat([table, table[:1].assign(calls=9)]), "line 38: area 010730001001 appears again"),
        (lambda table: table.assign(GEOID=[id[:11] for id in IDS]), "holds the areas' ids"),
    ],
)
def test_bad_tables(town, change, message):
    with pytest.raises(InputError, match=message):
        town.build(table=[change(town.table.assign(calls=1))], counts=["calls"])


def test_lodes_blocks_are_summed_to_areas(town):
    lodes = pd.DataFrame(
        [
            (IDS[20] + "001", IDS[0] + "001", 2),
            (IDS[20] + "002", IDS[0] + "005", 3),
            (IDS[20] + "001", IDS[20] + "002", 7),
            (IDS[20] + "001", "060750001001000", 11),
            ("060750001001000", IDS[1] + "001", 13),
        ],
        columns=["w_geocode", "h_geocode", "S000"],
    )
    city = town.build(commuting=[lodes])
    assert city.commuting.to_numpy().tolist() == [[0, 20, 5]]
    np.testing.assert_array_equal(city.values["jobs"][[20, 0, 1, 2]], [23, 0, 0, np.nan])


def test_a_blank_table_adds_no_measure_and_says_so(town):
    blank = town.table[["GEOID"]].assign(B19013_001E="", B99999_001E="-", bars="")
    city = town.build(table=[blank])
    assert (list(city.measures), city.warnings) == (
        ["land_km2"],
        ["table0.csv has no numbers for these areas, so it adds nothing."],
    )
    with pytest.raises(InputError, match='"bars" is blank for every area'):
        town.build(table=[blank], counts=["bars"])
