"""Updates that correct stored records, or no longer have them."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Sources, export_city, import_city, load_city, update_city
from spatialcrime.city import checks
from spatialcrime.city.records import DELETED
from spatialcrime.cli import main
from spatialcrime.importing.build import build_city, draft_update
from spatialcrime.views.city import data_check
from tests.helpers.town import IDS, STEP, Town, center, offenses, per_area

pytestmark = pytest.mark.usefixtures("empty_home")
DATE, NUMBER = "Date Occurred", "Case Number"
KINDS = ["Theft", "Assault", "Burglary", "Rape"]


def record(seed=0, count=2100, first="2024-01-01", days=182):
    """In no order, with a district for each column of areas."""
    random = np.random.default_rng(seed)
    areas = random.integers(0, 36, count)
    rows = offenses(areas, prefix=f"{first}-{seed}").assign(District=areas % 6 + 1)
    rows[DATE] = pd.Timestamp(first) + pd.to_timedelta(random.integers(0, days * 1440, count), "min")
    return rows.assign(Offense=random.choice(KINDS, count, p=[0.5, 0.3, 0.18, 0.02]))


STORED, NEXT_WEEK = record(), record(1, 80, "2024-07-01", 7)
CORRECTIONS = {
    "moved": lambda rows: rows.assign(Latitude=rows["Latitude"].rsub(center(0)[1] + center(35)[1])),
    "redated": lambda rows: rows.assign(**{DATE: rows[DATE] - pd.Timedelta(days=5)}),
    "reclassified": lambda rows: rows.assign(Offense="Robbery"),
}


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return Town(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="module")
def city(town):
    return build_city("Town", town.sources(STORED))


def updated(town, city, *files, **options):
    paths = [town.write(rows, f"new{n}.csv") for n, rows in enumerate(files)]
    return draft_update(city, Sources(incidents=paths, **options))


def contents(city):
    return sorted(city.incidents[["type", "time", "area"]].astype(str).itertuples(index=False))


def taken_out(city):
    return sum(outcomes.get(DELETED, 0) for outcomes in city.tally.values())


@pytest.mark.parametrize("new", [NEXT_WEEK, NEXT_WEEK[:0]], ids=["with new rows", "alone"])
@pytest.mark.parametrize("names", [names for n in (1, 2) for names in combinations(CORRECTIONS, n)], ids="+".join)
def test_corrected_records_replace_the_stored_ones(town, city, names, new):
    changed = STORED.sample(12, random_state=1)
    for name in names:
        changed = CORRECTIONS[name](changed)
    draft = updated(town, city, pd.concat([changed, new]))
    assert contents(draft.city) == contents(town.build(pd.concat([STORED.drop(changed.index), changed, new])))
    assert draft.changes.endswith(f"added {len(new)} records and replaced 12.")


@pytest.mark.parametrize("seed", range(5))
def test_weeks_of_new_or_changed_rows_end_as_one_full_export(town, city, seed):
    random, truth = np.random.default_rng(seed), STORED
    for week in range(3):
        picked = truth.sample(random.integers(1, 40), random_state=random)
        how = random.choice(list(CORRECTIONS), len(picked))
        export = pd.concat(
            [
                *(correct(picked[how == name]) for name, correct in CORRECTIONS.items()),
                record(seed + 1, 80, f"2024-07-{1 + 7 * week:02}", 7),
            ]
        )
        truth = pd.concat([truth.drop(picked.index), export], ignore_index=True)
        city = updated(town, city, export.sample(frac=1, random_state=random)).city
    assert contents(city) == contents(town.build(truth))


@pytest.mark.parametrize("newer_first", [False, True])
def test_overlapping_exports_imported_together_count_a_reclassified_record_once(town, newer_first):
    truth = pd.concat([STORED, NEXT_WEEK], ignore_index=True)
    changed = truth[(truth["Offense"] == "Theft") & truth[DATE].between("2024-05", "2024-06")][:5]
    truth.loc[changed.index, "Offense"] = "Burglary"
    files = [STORED, truth[truth[DATE] >= "2024-04"]]
    assert contents(town.build(*files[:: -1 if newer_first else 1])) == contents(town.build(truth))


def test_one_changed_offense_leaves_the_others_of_its_report(town):
    report = STORED[STORED["Offense"] == "Theft"][:1]
    city = town.build(pd.concat([STORED, report, report.assign(Offense="Assault")]))
    for changed in (CORRECTIONS["moved"](report), pd.concat([report, report, report.assign(Offense="Robbery")])):
        assert sum(per_area(updated(town, city, pd.concat([changed, NEXT_WEEK])).city)) == 2102 + 80


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("second", ["the next weeks", "a rolling window", "another district"])
def test_exports_that_number_their_own_rows_are_not_confused(town, second, shuffled):
    rows = record(days=56).assign(Offense="Theft").sort_values(DATE)
    parts = {
        "the next weeks": (rows[:1000], rows[1000:1900]),
        "a rolling window": (rows[:1500], rows[300:1900]),
        "another district": (rows[rows["District"] == 1], rows[rows["District"].isin([2, 3])]),
    }[second]
    one, other = (part.assign(**{NUMBER: range(1, len(part) + 1)}) for part in parts)
    city = updated(town, town.build(one), other.sample(frac=1, random_state=0) if shuffled else other).city
    assert contents(city) == contents(town.build(rows.loc[one.index.union(other.index)]))


@pytest.mark.parametrize("together", [False, True])
def test_rows_whose_own_numbers_shift_partway_overwrite_no_other(town, together):
    rows = STORED.sort_values(DATE)
    part = rows[(rows["District"] != 2) | (rows[DATE] < "2024-05")]
    one, other = (each.assign(**{NUMBER: range(1, len(each) + 1)}) for each in (rows, part))
    city = town.build(one, other) if together else updated(town, town.build(one), other).city
    assert contents(city) == contents(town.build(rows))


def test_another_agencys_reports_under_the_same_numbers_are_added(town):
    ours, theirs = (
        record(seed, count, days=days).assign(Offense="Theft").sort_values(DATE).assign(**{NUMBER: range(1, count + 1)})
        for seed, count, days in ((0, 1500, 182), (5, 400, 60))
    )
    assert sum(per_area(updated(town, town.build(ours), theirs.sample(frac=1, random_state=0)).city)) == 1900


@pytest.mark.parametrize(("picked", "days"), [(slice(-3, None), 1), (slice(1000, 1020), -40)])
def test_a_report_that_changed_in_everything_is_known_by_the_numbers_that_follow(town, city, picked, days):
    changed = CORRECTIONS["moved"](STORED.sort_values(DATE)[picked]).assign(Offense="Robbery")
    changed[DATE] += pd.Timedelta(days=days)
    assert sum(per_area(updated(town, city, pd.concat([changed, NEXT_WEEK])).city)) == 2180


def test_a_report_with_several_victims_loses_none_when_one_is_resent_or_put_back(town):
    report = STORED[STORED[DATE].between("2024-05", "2024-06")][:1]
    city = town.build(pd.concat([STORED, report]))
    assert sum(per_area(updated(town, city, pd.concat([report, NEXT_WEEK])).city)) == 2181
    resent = updated(town, city, STORED).city
    assert (taken_out(resent), sum(per_area(updated(town, resent, restore=True).city))) == (1, 2101)


def without_points(rows):
    areas = ((rows[["Longitude", "Latitude"]] - list(center(0))) / STEP).round().astype(int) @ [1, 6]
    return rows.drop(columns=["Longitude", "Latitude"]).assign(GEOID=np.array(IDS)[areas])


@pytest.mark.parametrize("saved", [lambda rows: rows, lambda rows: rows.drop(columns="District"), without_points])
def test_one_districts_new_dates_extend_the_record_only_once_the_rest_come_in(town, saved):
    month = record(1, 360, "2024-07-01", 31)
    own, rest = (saved(month[(month["District"] == 1) == first]) for first in (True, False))
    draft = updated(town, town.build(saved(STORED)), own)
    assert "After 2024-06-30 they cover only a part of the city" in draft.changes
    ends = [str(each.crime_types["Theft"].spans[-1][1]) for each in (draft.city, updated(town, draft.city, rest).city)]
    assert ends == ["2024-06-30", "2024-07-31"]


def test_the_same_numbers_and_places_a_year_later_are_other_reports(town):
    years = [offenses(range(30), first=f"{year}-01-01", last=f"{year}-12-31") for year in (2023, 2024)]
    assert sum(per_area(updated(town, town.build(years[0]), years[1]).city)) == 60


def test_corrections_of_the_first_lines_are_not_taken_for_rows_numbered_anew(town, city):
    changed = pd.concat([CORRECTIONS["moved"](STORED[:10]), CORRECTIONS["reclassified"](STORED[10:20])])
    for new in (NEXT_WEEK, NEXT_WEEK[:0]):
        after = updated(town, city, pd.concat([changed, new])).city
        assert sum(per_area(after)) == 2100 + len(new)
        assert str(after.crime_types["Theft"].spans[-1][1]) == ("2024-07-07" if len(new) else "2024-06-30")


RESENT = STORED[STORED[DATE] >= "2024-04"]
GONE = RESENT[RESENT[DATE].between("2024-04-10", "2024-06-28")].sample(11, random_state=0)
FULL = pd.concat([RESENT.drop(GONE.index), NEXT_WEEK])


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize(
    "files",
    [
        [FULL],
        [FULL.sort_values(DATE, ascending=False)],
        [FULL[FULL[DATE] < "2024-06-30"]],
        [rows for _, rows in FULL.groupby(FULL["Offense"] == "Theft")],
        [rows for _, rows in FULL.groupby(FULL["District"] < 3)],
        [pd.concat([STORED[STORED[DATE] < "2024-04"][:15], FULL])],
    ],
    ids=["one file", "latest first", "past dates", "by type", "by district", "with older rows"],
)
def test_a_full_export_takes_out_what_it_lacks(town, files, numbered):
    stored, *files = (rows if numbered else rows.drop(columns=NUMBER) for rows in (STORED, *files))
    city = updated(town, town.build(stored), *files).city
    assert checks.left_out(city).query("Reason == @DELETED")["Line"].tolist() == sorted(GONE.index + 2)
    assert {name: outcomes[DELETED] for name, outcomes in city.tally.items() if DELETED in outcomes} == dict(
        GONE["Offense"].value_counts()
    )
    assert sum(per_area(city)) == 2100 - 11 + sum((rows[DATE] >= "2024-07").sum() for rows in files)


def test_a_resend_of_the_whole_record_takes_out_even_its_second_row(town, city):
    rows = STORED.sort_values(DATE)
    assert taken_out(updated(town, city, rows.drop(rows.index[1])).city) == 1


def reported_before(rows, end):
    delay = pd.to_timedelta(np.random.default_rng(0).exponential(1, len(STORED)) ** 4, "D")
    return (STORED[DATE] + delay < end)[rows.index]


PARTIAL = {
    "one district": lambda rows: rows[rows["District"] == 2],
    "all but one area": lambda rows: rows[(rows["Longitude"] != center(7)[0]) | (rows["Latitude"] != center(7)[1])],
    "one shift": lambda rows: rows[rows[DATE].dt.hour.between(7, 14)],
    "all but one hour": lambda rows: rows[rows[DATE].dt.hour != 3],
    "no sensitive crimes": lambda rows: rows[rows["Offense"] != "Rape"],
    "changed rows": lambda rows: CORRECTIONS["moved"](rows[::9]),
    "half": lambda rows: rows.sample(frac=0.5, random_state=0),
    "nine in ten": lambda rows: rows.sample(frac=0.9, random_state=0),
    "cut short": lambda rows: rows[:-8],
    "cut short by date": lambda rows: rows.sort_values(DATE)[:-30],
    "cut short, latest first": lambda rows: rows.sort_values(DATE, ascending=False)[:-30],
    "cut at a limit": lambda rows: rows.sample(1000, random_state=0),
    "a lost page": lambda rows: rows.drop(rows.index[500:530]),
    "a lost weekend": lambda rows: rows[~rows[DATE].between("2024-05-04", "2024-05-07")],
    "an earlier export": lambda rows: rows[reported_before(rows, "2024-06-15")],
    "by date reported": lambda _: STORED[reported_before(STORED, "2024-06") & ~reported_before(STORED, "2024-03")],
    "since a date reported": lambda _: STORED[~reported_before(STORED, "2024-04")],
}


@pytest.mark.parametrize("kind", PARTIAL)
def test_a_partial_export_never_deletes(town, city, kind):
    assert 1000 < len(RESENT) < 1050
    assert sum(per_area(updated(town, city, PARTIAL[kind](RESENT)).city)) == len(STORED)


@pytest.mark.parametrize("seed", range(4))
def test_an_export_by_date_reported_lacks_later_reports_and_takes_out_only_deleted_ones(town, seed):
    delays = pd.to_timedelta(np.random.default_rng(seed).exponential(0.5, len(STORED)) ** 4, "D").floor("min")
    rows = STORED.assign(**{"Date Reported": STORED[DATE] + delays})
    export = rows[rows["Date Reported"].between("2024-03", "2024-06")]
    gone = export[export[DATE].between("2024-04", "2024-05")].sample(seed, random_state=seed)
    city = updated(town, town.build(rows), export.drop(gone.index)).city
    assert checks.left_out(city)["Line"].tolist() == sorted(gone.index + 2)


@pytest.mark.parametrize("kind", ["a day's reports", "some without a location"])
def test_an_export_that_lacks_records_with_something_in_common_takes_out_nothing(town, kind):
    rows = record(count=6000)
    rows["Date Reported"] = rows[DATE] + pd.to_timedelta(np.arange(6000) % 9, "D")
    rows.loc[::20, ["Latitude", "Longitude"]] = np.nan
    gone = rows.index[rows["Date Reported"].dt.strftime("%F") == "2024-05-04"] if "day" in kind else rows.index[::140]
    assert len(gone) > 20
    assert taken_out(updated(town, town.build(rows), rows.drop(gone)).city) == 0


def test_an_export_takes_out_nothing_of_another_agency_or_of_a_signed_record(town):
    other = record(7, 30)
    assert taken_out(updated(town, town.build(STORED, other), FULL).city) == len(GONE)
    signed = pd.concat([STORED.assign(Count=1), STORED[:1].assign(Count=-1)])
    assert taken_out(updated(town, town.build(signed), FULL.assign(Count=1)).city) == 0


def test_the_analyst_sees_what_would_go_and_can_keep_it(town, city):
    private = RESENT[(RESENT["Offense"] == "Rape") & RESENT[DATE].between("2024-05", "2024-06")][:1]
    export = pd.concat([RESENT.drop(GONE.index.union(private.index)), NEXT_WEEK])
    draft = updated(town, city, export)
    assert draft.changes.endswith(f'in full but lack 12 records, now left out as "{DELETED}".')
    shown = data_check.deletions(draft.city, draft.deleted).set_index("Line")
    public = GONE[GONE["Offense"] != "Rape"]
    assert shown["Crime type"][public.index + 2].tolist() == public["Offense"].tolist()
    assert shown.loc[private.index[0] + 2].tolist() == ["hidden", "hidden", "hidden", "incidents0.csv"]
    kept = updated(town, city, export, keep_missing=True)
    assert (kept.deleted, sum(per_area(kept.city))) == (None, 2180)
    assert taken_out(updated(town, kept.city, export).city) == 0


def test_records_that_were_taken_out_stay_out_until_they_are_resent_or_put_back(town, capsys):
    whole = contents(town.build(pd.concat([STORED, NEXT_WEEK])))
    import_city("Town", town.sources(STORED))
    main(["update", "Town", "--incidents", str(town.write(FULL, "full.csv"))])
    assert f'but lack 11 records, now left out as "{DELETED}"' in capsys.readouterr().out
    assert taken_out(update_city("Town", Sources(incidents=town.write(NEXT_WEEK, "week.csv")))) == 11
    resent = updated(town, load_city("Town"), GONE).city
    assert (contents(resent), taken_out(resent)) == (whole, 0)

    export_city("Town", archive := town.folder / "town.spatialcrime", with_sensitive=True)
    import_city("Copy", Sources(archive=archive))
    main(["update", "Copy", "--restore", "--json"])
    assert json.loads(capsys.readouterr().out)["incidents"]["left_out"] == {}
    assert contents(load_city("Copy")) == whole
