"""How far a record runs, records dated by month, and times of day."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, Sources, fit, import_city, recent, spots, update_city
from spatialcrime.analyses.mobility.weekly import _by_hour
from spatialcrime.city.city import BY_DAY, BY_MONTH, BY_TIME
from spatialcrime.cli import main
from spatialcrime.errors import FitError, InputError
from spatialcrime.importing.tables.clock import times_of_day
from spatialcrime.question.counts import count_crimes
from spatialcrime.question.question import Selection
from spatialcrime.views import sentences
from tests.helpers.town import offenses

pytestmark = pytest.mark.usefixtures("empty_home")
DATE = "Date Occurred"


def spread(count, kind, first, last):
    return offenses(np.arange(count) % 36, kind, first, last, first)


def ends(city):
    return {name: str(kind.spans[-1][1]) for name, kind in city.crime_types.items()}


def written(rows, pattern):
    return rows.assign(**{DATE: rows[DATE].dt.strftime(pattern)})


BURGLARY = spread(1800, "Burglary", "2023-01-01", "2024-08-23 20:00")


@pytest.mark.parametrize(
    ("count", "last", "end"),
    [
        (240, "2024-08-13", "2024-08-23"),
        (30, "2024-08-21", "2024-08-23"),
        (30, "2024-06-20", "2024-08-23"),
        (900, "2024-08-05", "2024-08-05"),
        (240, "2024-03-10", "2024-03-10"),
        (8, "2023-12-05", "2023-12-31"),
    ],
)
def test_a_file_ends_with_its_sisters_unless_its_silence_is_beyond_chance(town, count, last, end):
    city = town.build(BURGLARY, spread(count, "Homicide", "2023-01-01", last))
    assert ends(city) == {"Burglary": "2024-08-23", "Homicide": end}


def test_a_rare_crime_starts_with_its_sisters_unless_its_file_is_of_a_later_year(town):
    for first, start in (("2023-03-20", date(2023, 1, 1)), ("2024-01-20", date(2024, 1, 1))):
        city = town.build(BURGLARY, spread(4, "Homicide", first, "2024-08-01"))
        assert city.crime_types["Homicide"].spans == ((start, date(2024, 8, 23)),)


def test_quiet_spells_are_kept_at_random(town):
    random, found = np.random.default_rng(0), []
    for rate in np.geomspace(0.02, 1, 12):
        rows = spread(random.poisson(rate * 601), "Homicide", "2023-01-01", "2024-08-23")
        rows[DATE] = pd.Timestamp("2023") + pd.to_timedelta(random.integers(0, 601 * 24, len(rows)), "h")
        found.append(ends(town.build(BURGLARY, rows))["Homicide"])
    assert set(found) == {"2024-08-23"}


def test_an_update_of_sister_files_moves_them_on_together(town):
    import_city("Town", town.sources(BURGLARY, spread(240, "Homicide", "2023-01-01", "2024-08-13")))
    later = spread(90, "Burglary", "2024-08-24", "2024-09-22"), spread(5, "Homicide", "2024-09-03", "2024-09-12")
    city = update_city("Town", Sources(incidents=[town.write(rows, f"{n}.csv") for n, rows in enumerate(later)]))
    assert {kind.spans for kind in city.crime_types.values()} == {((date(2023, 1, 1), date(2024, 9, 22)),)}


def test_no_record_runs_into_the_future(town):
    last = date.today() - timedelta(1)
    city = town.build(spread(12, "Homicide", str(last - timedelta(700)), str(last)))
    assert ends(city) == {"Homicide": str(last)}
    with pytest.raises(InputError, match="still to come"):
        town.build(complete_through=last + timedelta(2))


@pytest.mark.parametrize("stated", ["2024-08-20", "2024-09-05", "2024-10-31"])
def test_a_stated_date_holds_for_the_latest_files(town, stated):
    rare, old = spread(240, "Homicide", "2023-01-01", "2024-07-25"), spread(900, "Theft", "2024-01-01", "2024-03-17")
    city = import_city("Town", town.sources(BURGLARY, rare, old, complete_through=stated))
    assert ends(city) == {"Burglary": stated, "Homicide": stated, "Theft": "2024-03-17"}
    assert recent(Question("Town", "Burglary")).details["today"] == stated
    counted = count_crimes(city, Selection(("Burglary",)), date(2024, 8, 1), None).estimate.sum()
    assert counted == BURGLARY[DATE].dt.normalize().between("2024-08-01", stated).sum()


def test_a_stated_date_is_for_one_import_and_can_be_given_alone(town, capsys):
    import_city("Town", town.sources(BURGLARY, complete_through=date(2024, 8, 25)))
    week = town.write(spread(21, "Burglary", "2024-08-26", "2024-09-01 20:00"), "week.csv")
    assert ends(update_city("Town", Sources(incidents=week))) == {"Burglary": "2024-09-01"}
    for stated, shown in (("2024-09-03", "Sep 3, 2024"), ("2024-08-30", "Aug 30, 2024")):
        main(["update", "Town", "--complete-through", stated])
        assert f"The record runs to {shown}." in capsys.readouterr().out
    with pytest.raises(InputError, match="begins after 2022-12-31"):
        update_city("Town", Sources(complete_through="2022-12-31"))
    with pytest.raises(InputError, match="have no dates"):
        town.build(town.incidents.drop(columns=DATE), complete_through="2024-12-31")


MONTHLY = spread(1440, "Burglary", "2023-01-01", "2025-02-28 23:00")
BY_MONTHS = {
    "a year and a month": lambda rows: [written(rows, "%Y-%m")],
    "in words": lambda rows: [written(rows, "%b %Y")],
    "saved by a spreadsheet": lambda rows: [written(rows, "%Y-%m-01 00:00:00")],
    "the fifteenth": lambda rows: [written(rows, "%Y-%m-15")],
    "two columns": lambda rows: [rows.assign(Year=rows[DATE].dt.year, Month=rows[DATE].dt.month).drop(columns=DATE)],
    "with an hour": lambda rows: [written(rows, "%Y-%m").assign(Hour=rows[DATE].dt.hour)],
    "a file a month": lambda rows: [own for _, own in written(rows, "%Y-%m-01").groupby(DATE)],
}


@pytest.mark.parametrize("form", BY_MONTHS)
def test_a_record_by_month_answers_for_whole_months(town, form):
    city = town.build(*BY_MONTHS[form](MONTHLY))
    assert city.crime_types["Burglary"].spans == ((date(2023, 1, 1), date(2025, 2, 28)),)
    with pytest.raises(FitError, match="at least one whole month"):
        count_crimes(city, Selection(("Burglary",)), date(2024, 2, 1), date(2024, 2, 7))
    counts = count_crimes(city, Selection(("Burglary",)), date(2024, 1, 15), date(2024, 3, 20))
    assert (counts.spans, counts.shortened) == (((date(2024, 2, 1), date(2024, 2, 29)),), True)
    assert counts.estimate.sum() == (MONTHLY[DATE].dt.to_period("M") == "2024-02").sum()
    with pytest.raises(FitError, match="no times of day"):
        _by_hour(city, Selection(("Burglary",)), counts.spans)


def test_every_analysis_of_a_record_by_month_keeps_to_whole_months(town):
    import_city("Town", town.sources(written(MONTHLY, "%Y-%m")))
    question = Question("Town", start="2024-01-15", end="2024-06-20", covariates=())
    whole = MONTHLY[DATE].between("2024-02", "2024-06", "left").sum()
    assert sentences.provenance(fit(question)).startswith(f"Town · Feb 2024 to May 2024 · {whole} incidents")
    assert "Feb 2024 to May 2024" in str(spots(question))
    assert recent(question).details["today"] == "2024-05-31"
    (change,) = recent(Question("Town")).details["comparisons"]
    january_and_february = MONTHLY[DATE][MONTHLY[DATE].dt.month <= 2].dt.year.value_counts()
    assert (change["city"]["now"], change["city"]["earlier"]) == tuple(january_and_february[[2025, 2024]])


def test_months_and_days_in_one_record(town):
    is_old = MONTHLY[DATE] < "2024-07"
    import_city("Town", town.sources(pd.concat([written(MONTHLY[is_old], "%Y-%m"), written(MONTHLY[~is_old], "%F")])))
    week = fit(Question("Town", start="2024-08-01", end="2024-08-07", covariates=(), model="glm", family="poisson"))
    assert week.total == MONTHLY[DATE].between("2024-08-01", "2024-08-08", "left").sum()
    known = {
        (c["window"], c["against"]) for c in recent(Question("Town")).details["comparisons"] if c["city"]["earlier"]
    }
    assert ("Last 7 days", "the period before") in known
    assert ("Last 7 days", "a year earlier") not in known


def test_one_date_is_a_month_only_in_a_record_by_month(town):
    first = town.write(written(spread(40, "Burglary", "2025-03-01", "2025-03-01"), "%F"), "first.csv")
    for pattern, end, precision in (("%F", "2025-03-01", BY_DAY), ("%Y-%m", "2025-03-31", BY_MONTH)):
        import_city("Town", town.sources(written(MONTHLY, pattern)))
        city = update_city("Town", Sources(incidents=first))
        assert (ends(city), set(city.incidents["precision"])) == ({"Burglary": end}, {precision})


def test_a_stray_month_among_days_is_not_the_first(town):
    rows = written(town.incidents, "%F %R")
    rows.loc[100, DATE] = "2024-04"
    assert town.build(rows).tally["Burglary"]["no readable date"] == 1


def clock(cells):
    seconds = times_of_day(pd.Series(cells, dtype=str))
    return [None if np.isnan(s) else f"{s // 3600:02.0f}:{s % 3600 // 60:02.0f}" for s in seconds]


@pytest.mark.parametrize(
    "column",
    [
        {"0.75": "18:00", "0,5": "12:00", ".25": "06:00", "6.94444E-04": "00:01", "0": "00:00", "1": None, "1.5": None},
        {"17:30": "17:30", "0.75": "18:00", "9.30": "09:30", "1.5": None, "25:70": None, "noon": "12:00"},
        {"10:75": None, "24:00": "23:59", "24:01": None, "13:00 AM": None, "10:00 - 12:00": None, "night": None},
        {"5 pm": "17:00", "12 a.m.": "00:00", "Midnight": "00:00", "17h30": "17:30", "1730 hrs": "17:30", "": None},
        {"1899-12-30 18:00:00": "18:00", "12/30/1899 6:05 PM": "18:05", "1900-01-01T07:00": "07:00"},
        {"45366.75": "18:00", "1899-12-30": None},
        {"1730": "17:30", "930.0": "09:30", "15": "00:15", "2570": None, "9999": None},
        {"17": "17:00", "0": "00:00", "9": "09:00", "99": None},
        {"173000": "17:30", "93000": "09:30", "120000": "12:00", "1500": "00:15"},
        {"9.30": "09:30", "0.30": "00:30", "17.05": "17:05", "8.00": "08:00", "21,45": "21:45", "6.15": "06:15"},
    ],
)
def test_a_time_is_right_or_unknown(column):
    assert dict(zip(column, clock(list(column)), strict=True)) == column


@pytest.mark.parametrize(
    ("spell", "is_readable"),
    [
        (lambda minute: f"{minute / 1440:.10G}", True),
        (lambda minute: f"{minute / 1440:.9f}".replace(".", ","), True),
        (lambda minute: f"{minute // 60}.{minute % 60:02}", True),
        (lambda minute: f"{minute // 60 + minute % 60 / 100:g}", True),
        (lambda minute: f"{minute / 60:.5f}", True),
        (lambda minute: f"{minute // 60 * 100 + minute % 60}", True),
        (lambda minute: f"{datetime(1899, 12, 30) + timedelta(minutes=minute):%m/%d/%Y %I:%M:%S %p}", True),
        (lambda minute: f"{minute}", False),
        (lambda minute: f"{minute * 60}", False),
    ],
)
def test_a_column_of_times_in_any_spelling(spell, is_readable):
    minutes = np.random.default_rng(0).integers(0, 1440, 300)
    seconds = times_of_day(pd.Series(map(spell, minutes.tolist()), dtype=str))
    np.testing.assert_array_equal(seconds, 60 * minutes if is_readable else np.nan)


@pytest.mark.parametrize("apart", [True, False])
def test_an_unreadable_time_keeps_its_date_and_is_in_no_hour(town, apart):
    rows = written(town.incidents, "%F").assign(Time=town.incidents[DATE].dt.strftime("%R"))
    rows.loc[[10, 20], "Time"] = "25:70", "10:75"
    city = town.build(rows if apart else rows.assign(**{DATE: rows[DATE] + " " + rows.pop("Time")}))
    assert city.incidents["time"].dt.date.tolist() == town.incidents[DATE].dt.date.tolist()
    assert np.flatnonzero(city.incidents["precision"] != BY_TIME).tolist() == [10, 20]
    assert ("cannot be read, first on line 12" in city.notes[-1]) == apart
    timed = town.incidents[DATE].drop([10, 20])
    hours = np.bincount(timed.dt.day_of_week * 24 + timed.dt.hour, minlength=168)
    counts, untimed, _ = _by_hour(city, Selection(("Burglary",)), ())
    assert (counts.sum(axis=0).tolist(), untimed) == (hours.tolist(), 2)
