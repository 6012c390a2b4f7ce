"""Tables with a row per area and period."""

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, SpatialCrimeError, fit, import_city, spots
from spatialcrime.importing.build import build_city
from spatialcrime.importing.sources import Sources
from spatialcrime.question.covariates import values_during
from spatialcrime.question.panel import prepare_panel
from tests.helpers.shared import DATA, files, needs_shared
from tests.helpers.town import IDS

YEARS, QUARTERS, MONTHS = (pd.period_range("2019-01", periods=4, freq=unit) for unit in "YQM")


def panel(periods=YEARS, written=str, column="year"):
    step, area = np.divmod(np.arange(36 * len(periods)), 36)
    columns = {"thefts": 10 + area + step, "population": 1000 + 100 * step, "bars": area % 7}
    return pd.DataFrame({"GEOID": np.array(IDS)[area], column: [written(periods[n]) for n in step], **columns})


def build(town, *tables, **options):
    return town.build(table=list(tables), counts=["thefts"], **options)


def assert_reads(city, periods=YEARS):
    found = prepare_panel(city, Question("Town", by={"Y": "year", "Q": "quarter", "M": "month"}[periods.freqstr[0]]))
    assert list(found.periods.index) == list(periods)
    assert found.counts.ravel().tolist() == panel(periods)["thefts"].tolist()
    assert found.exposure.values.ravel().tolist() == panel(periods)["population"].tolist()


@pytest.mark.parametrize(
    ("periods", "written", "column"),
    [
        (YEARS, str, "year"),
        (YEARS, lambda p: f"{p}.0", "YEAR"),
        (YEARS, lambda p: f"12/31/{p}", "Date"),
        (YEARS, lambda p: f"{p}-01-01 00:00:00", "period"),
        (QUARTERS, str, "quarter"),
        (QUARTERS, lambda p: p.strftime("q%q %Y"), "period"),
        (QUARTERS, lambda p: p.strftime("%Y-Q%q"), "period"),
        (MONTHS, str, "month"),
        (MONTHS, lambda p: p.strftime("%b %Y"), "month"),
        (MONTHS, lambda p: p.strftime("%b-%y"), "month"),
        (MONTHS, lambda p: p.strftime("%Y%m"), "period"),
        (MONTHS, lambda p: p.strftime("01/%m/%Y"), "month"),
        (MONTHS, lambda p: p.strftime("%m/1/%Y"), "month"),
    ],
)
def test_periods_are_read_however_they_are_written(town, periods, written, column):
    assert_reads(build(town, panel(periods, written, column).sample(frac=1, random_state=0)), periods)


def test_other_layouts_give_the_same_city(town):
    assert_reads(build(town, *(rows for _, rows in panel().groupby("year"))))
    assert_reads(build(town, panel().melt(["GEOID", "year"], var_name="measure")))
    assert_reads(build(town, panel(column="reported in"), period="Reported in"))
    assert_reads(build(town, panel(MONTHS, lambda p: p.strftime("%B"), "month").assign(year=2019)), MONTHS)
    assert_reads(build(town, panel(QUARTERS, lambda p: p.quarter, "quarter").assign(year=2019)), QUARTERS)
    assert_reads(build(town, pd.concat([panel(), panel().head(1).assign(year=1900)])))
    assert_reads(build(town, panel(MONTHS, lambda p: p.month, "month").assign(year=2019, quarter=1)), MONTHS)
    assert_reads(build(town, panel()[:36].assign(parks=1), *(rows for _, rows in panel()[36:].groupby("year"))))
    mistyped = panel(written=lambda p: f"{p}-01-01", column="date")
    mistyped.loc[40, "date"] = "2020-02-01"
    assert_reads(build(town, mistyped))
    julys = build(town, panel(written=lambda p: f"Jul {p}", column="month")).crime_types["thefts"].spans
    assert [(last - first).days + 1 for first, last in julys] == [31] * 4


def test_one_period_of_a_table_is_fitted_with_its_own_measures(town):
    import_city("Panel", town.sources(table=[panel()], counts=["thefts"]))
    latest, earlier = fit(Question("Panel")), fit(Question("Panel", start="2019-01-01", end="2021-06-30"))
    assert (latest.areas["observed"][0], latest.areas["exposure"][0]) == (13, 1300)
    assert (earlier.areas["observed"][0], earlier.areas["exposure"][0]) == (21, pytest.approx(1050, abs=0.1))
    with pytest.raises(SpatialCrimeError, match="at least one whole year"):
        fit(Question("Panel", start="2019-02-01", end="2019-06-30"))
    with pytest.raises(SpatialCrimeError, match='cannot be split by "month"'):
        spots(Question("Panel", by="month"))


def test_a_missing_row_is_unknown_and_a_measure_borrows_from_the_nearest_period(town):
    city = build(town, panel().drop(index=36 * 3))
    assert np.isnan(prepare_panel(city, Question("Town")).counts[3, 0])
    spans = [[(pd.Timestamp(year, 1, 1).date(), pd.Timestamp(year, 12, 31).date())] for year in (2010, 2022)]
    assert values_during(city, spans)["population"][[0, 36, 37]].tolist() == [1000, 1200, 1300]
    assert values_during(city, spans, fill=False)["population"][[0, 36]].isna().all()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (panel(column="when"), {}, "(?s)appears again.*option: period"),
        (panel(), {"period": "week"}, '(?s)No file has a column "week".*option: period'),
        (panel().replace({"year": {"2020": "n/a"}}), {}, 'line 38: "n/a" in year is not a period'),
        (panel(written=lambda p: f"{p}/{p.year - 1999}"), {}, "looks like a fiscal year"),
        (panel(pd.period_range("2019-01-14", periods=4, freq="D"), column="date"), {}, "finer than months"),
        (pd.concat([panel(), panel().head(1).assign(thefts=99)]), {}, "line 146.*appears again"),
    ],
)
def test_unclear_tables_are_refused(town, table, options, message):
    with pytest.raises(SpatialCrimeError, match=message):
        build(town, table, **options)


@needs_shared
def test_poland_matches_its_published_totals(real_city):
    city, rows = real_city("Poland"), pd.read_csv(DATA / "poland/panel.csv")
    found = prepare_panel(city, Question("Poland"))
    assert found.question.crimes == ("crimes_criminal",)
    assert found.counts.sum(axis=1)[:2].tolist() == [727_718, 589_147]
    assert found.exposure.values.sum(axis=1).tolist() == rows.groupby("year")["population"].sum().tolist()
    values = values_during(city, found.periods.spans[:5])
    assert values["XA21"].tolist() == values["unemployment_pct"].tolist()


WIDE_YEARS = [2021, 2022, 2023]
WIDE_COUNTS = np.arange(108).reshape(36, 3)


def assert_by_year(city, name):
    history = city.count_history.query("name == @name").pivot(index="area", columns="start", values="value")
    assert (history.columns.year.tolist(), history.to_numpy().tolist()) == (WIDE_YEARS, WIDE_COUNTS.tolist())


@pytest.mark.parametrize("heading", ["{}", "Y{}", "theft_{}", "{} Theft", "theft;{};[-]"])
def test_a_column_for_each_year(town, heading):
    table = town.table.join(pd.DataFrame(WIDE_COUNTS, columns=[heading.format(year) for year in WIDE_YEARS]))
    city = town.build(table=[town.write(table, "theft.csv")], counts=["theft"])
    assert_by_year(city, next(iter(city.crime_types)))
    assert city.values["population"].tolist() == town.table["population"].tolist()

    one_year = town.build(table=[table], counts=[heading.format(2022)])
    assert (one_year.count_history, one_year.counts.iloc[:, 0].tolist()) == (None, WIDE_COUNTS[:, 1].tolist())


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "header",
    [
        [["Kod", "theft", "", "", "bars", "", ""], ["", *WIDE_YEARS * 2], ["", *["[-]"] * 6]],
        [["Crime by year", *[""] * 6], ["", "theft", "", "", "bars", "", ""], ["Kod", *WIDE_YEARS * 2]],
    ],
)
def test_years_under_their_variable(town, header, suffix):
    rows = pd.DataFrame([*header, *([id, *own, *own + 0.5] for id, own in zip(IDS, WIDE_COUNTS, strict=True))])
    save = rows.to_csv if suffix == "csv" else rows.to_excel
    save(path := town.folder / f"wide.{suffix}", index=False, header=False)
    city = town.build(table=[path], counts=["theft"])
    assert_by_year(city, "theft")
    assert city.values["bars"].tolist() == (WIDE_COUNTS[:, 2] + 0.5).tolist()


def test_a_first_row_of_years_under_an_ordinary_header_is_data(town):
    table = town.table[["GEOID"]].assign(GEOID=[f"1500000US{id}" for id in IDS], built=1990, renovated=1991)
    city = town.build(table=[table.assign(**{"": ""})])
    assert city.values[["built", "renovated"]].sum().tolist() == [36 * 1990, 36 * 1991]


def test_a_title_is_no_part_of_the_years_headings(town):
    rows = pd.DataFrame(WIDE_COUNTS, pd.Index(IDS, name="GEOID"), WIDE_YEARS).to_csv()
    path = town.write(f"Thefts,,,Printed today\n\n{rows}", "theft.csv")
    assert_by_year(town.build(table=[path], counts=["theft"]), "theft")


@pytest.mark.parametrize("names", ["pop2010 pop2020 pop2090", "built_1970s built_1980s built_1990s", "P2001 P2002"])
def test_columns_that_only_look_like_years_stay_apart(town, names):
    city = town.build(table=[town.table[["GEOID"]].assign(**{name: range(len(IDS)) for name in names.split()})])
    assert (list(city.measures)[1:], city.measure_history) == (names.split(), None)


@needs_shared
def test_polands_raw_downloads_give_the_tidy_panel():
    poland, name = DATA / "poland", "o charakterze kryminalnym"
    panel = pd.read_csv(poland / "panel.csv", dtype={"Kod": str}).set_index(["Kod", "year"])["crimes_criminal"]
    for tables, size in ((files("poland/bdl_*.xlsx"), 380 * 12), (files("poland/bdl_*.csv"), 23 * 11)):
        city = build_city("Poland", Sources(poland / "areas.gpkg", table=tables, counts=[name]))
        rows = city.count_history.dropna()
        keys = list(zip(city.areas["id"][rows["area"]], rows["start"].dt.year, strict=True))
        assert (len(rows), rows["value"].tolist()) == (size, panel[keys].tolist())
    assert "these names fit no area, or several: " in city.warnings[0]
