"""Filters: what is stored to filter by, and that every count agrees with the file's own columns."""

import json
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, Sources, districts, fit, import_city, load_city, recent, update_city
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pin_format
from spatialcrime.city.choices import as_group, crime_choices
from spatialcrime.city.details import is_digest, stored_details
from spatialcrime.city.groups import with_group
from spatialcrime.cli import main
from spatialcrime.errors import FitError, InputError
from spatialcrime.filters import Filter
from spatialcrime.importing.archive import for_sharing
from spatialcrime.question.counts import count_crimes
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe
from tests.helpers.shared import DATA, needs_shared
from tests.helpers.town import offenses
from tests.helpers.twins import VIEWS, Twins

PREMISES = ["STREET", "Streets, Roads", "<b>Bar</b>", ""]


def described(size=3000, first="2023-01-01", last="2024-12-31 23:00", seed=0, **options):
    random = np.random.default_rng(seed)
    areas = random.integers(36, size=size)
    rows = offenses(areas, "Assault", first, last, **options)
    return rows.assign(
        area=areas, Weapon=random.choice(["GUN", "KNIFE", "NONE"], size), Premises=random.choice(PREMISES, size)
    )


def counted(city, crime="Assault", start=date(2023, 1, 1), end=None, **narrowing):
    selection = name_selection(city, Question(city.name, crime, **narrowing)).selection
    return count_crimes(city, selection, start, end)


def test_any_filter_counts_what_the_file_has(town):
    rows, random = described(), np.random.default_rng(1)
    city, times = town.build(rows.drop(columns="area")), rows["Date Occurred"].dt
    for _ in range(25):
        weapons, places = (random.choice(values, 2).tolist() for values in (["GUN", "KNIFE", "NONE"], PREMISES[:3]))
        (first, end), days = random.choice(24, 2, replace=False), random.choice(times.day_name().unique(), 3).tolist()
        where = [f"weapon={','.join(weapons).lower()}", f"PREMISES = {', '.join(places)}"]
        in_hours = times.hour.between(first, end - 1) if first < end else ~times.hour.between(end, first - 1)
        kept = rows[
            rows["Weapon"].isin(weapons) & rows["Premises"].isin(places) & in_hours & times.day_name().isin(days)
        ]
        found = counted(city, where=where, hours=f"{first}-{end}", days=days)
        assert found.lower.tolist() == np.bincount(kept["area"], minlength=36).tolist()
    assert counted(city, where="Premises=(blank)").total == (rows["Premises"] == "").sum()


def test_spellings_of_hours_and_days():
    assert [Question("", hours=text).hours for text in ("22-4", "22:00-04:00", "18-0", "0-24")] == [
        "22-4",
        "22-4",
        "18-24",
        None,
    ]
    assert Question("", days="Sunday,fri-Sat").days == ("fri", "sat", "sun")
    assert Question("", days=["weekdays", "weekend"]).days == ()
    for wrong in ({"hours": "4-4"}, {"hours": "night"}, {"hours": "22:30-4"}, {"hours": "1-25"}, {"days": "s"}):
        with pytest.raises(InputError, match="is not a"):
            Question("", **wrong)


@pytest.mark.parametrize(
    ("where", "message"),
    [("Weapon", "is not a filter"), ("Color=red", "It has: Weapon, Premises"), ("Weapon=GUM", "Choose from: GUN")],
)
def test_a_wrong_filter_is_explained(town, where, message):
    with pytest.raises(InputError, match=message):
        counted(town.build(described().drop(columns="area")), where=where)


def test_no_name_narrative_or_house_number_is_stored(town):
    rows = described().drop(columns="area").assign(**{"Victim Sex": "F", "Victim Description": "adult"})
    rows["Description"] = [f"Caller {row} was struck" for row in rows.index]
    rows.loc[:1, "Weapon"], rows.loc[:9, "Premises"] = "knife of Jane Doe", "1234 Main St"
    rows.loc[5:9, ["Weapon", "Date Occurred"]] = "John Roe's bat", rows["Date Occurred"][5]
    rows.loc[20:22, "Premises"], rows.loc[30:59, "Premises"] = "JANE DOE RESIDENCE", "4512 N BROADWAY APT 3"
    rows.loc[30:59, "Weapon"], rows.loc[60:99, "Weapon"] = "FISTS OF ROE W/M AGE 34", "GUN W/IN 1000 FT OF PUBLIC WAY"
    city = town.build(rows)
    assert "GUN W/IN 1000 FT OF PUBLIC WAY" in city.incidents["detail: Weapon"].cat.categories
    assert not any(map(is_digest, for_sharing(city).incidents["detail: Weapon"].cat.categories))
    assert list(stored_details(city.incidents)) == ["Weapon", "Premises"]
    stored = " ".join(" ".join(own.cat.categories) for _, own in city.incidents.select_dtypes("category").items())
    assert [word for word in ("DOE", "ROE", "1234 ", "4512 ", "CALLER") if word in stored.upper()] == []
    assert counted(city, where="Weapon=KNIFE OF JANE DOE").total == 2


def test_a_rare_value_adds_up_over_updates(town, empty_home):
    rows = described().drop(columns="area")
    rows.loc[[*range(10, 18), 2990, 2995], "Weapon"] = "RIFLE"
    import_city("Town", town.sources(rows[:2980]))
    city = update_city(
        "Town", Sources(incidents=town.write(rows[2980:].rename(columns={"Weapon": "WEAPON"}), "new.csv"))
    )
    assert "RIFLE" in city.incidents["detail: Weapon"].cat.categories
    assert counted(city, where="weapon=rifle").total == 10


def test_a_withdrawal_cancels_its_report_under_a_filter(town):
    rows = described().drop(columns="area").assign(Count=1)
    city = town.build(pd.concat([rows, rows[-60:].assign(Count=-1, Weapon="")]))
    assert counted(city, where="weapon=gun").total == (rows["Weapon"][:-60] == "GUN").sum()


def test_dates_stored_without_the_column_are_unknown_and_not_zero(town, empty_home):
    old, new = described(), described(400, "2025-01-01", "2025-03-31 23:00", 1, prefix="25")
    city = import_city("Town", town.sources(old.drop(columns=["area", "Weapon", "Premises"])))
    with pytest.raises(InputError, match="need a new import"):
        counted(city, where="Weapon=GUN")
    assert counted(city, days="sat").total == (old["Date Occurred"].dt.day_of_week == 5).sum()
    city = update_city("Town", Sources(incidents=town.write(new.drop(columns="area"), "new.csv")))
    found = counted(city, where="Weapon=GUN")
    assert (found.spans, found.shortened) == (((date(2025, 1, 1), date(2025, 3, 31)),), True)
    assert found.total == (new["Weapon"] == "GUN").sum()


def test_placeholder_times_are_in_no_hour(town, empty_home):
    rows = described().drop(columns="area")
    times = rows["Date Occurred"]
    rows.loc[::5, "Date Occurred"] = times.dt.normalize() + pd.Timedelta(minutes=1)
    import_city("Town", town.sources(rows))
    result = fit(Question("Town", "Assault", "2023-01-01", hours="22-4", model="glm"))
    real = rows["Date Occurred"].dt
    assert result.total == (~real.hour.between(4, 21) & ~real.strftime("%H:%M").isin(["23:59", "00:00", "00:01"])).sum()
    assert "the 20% of these incidents that have no time of day" in result.cautions[0]
    with pytest.raises(FitError, match="no time of day"):
        counted(town.build(rows.assign(**{"Date Occurred": times.dt.date})), hours="22-4")


def test_a_filter_leaves_sensitive_records_out_of_small_places(town, empty_home):
    rows = described().assign(Domestic=np.arange(3000) % 4 == 0)
    city = import_city("Town", town.sources(rows.drop(columns="area")))
    guns, grouped = (
        rows[rows["Weapon"] == "GUN"],
        with_group(city, "Guns", as_group(city, ("Assault",), Filter(("weapon=gun",)))),
    )
    for found in (counted(city, where="Weapon=GUN"), counted(grouped, "Guns")):
        assert (found.total, found.left_out) == (len(guns), guns["Domestic"].sum())
        assert found.limits.tolist() == [np.bincount(guns["area"][~guns["Domestic"]], minlength=36).tolist()] * 2


def test_a_saved_filter_is_a_crime_with_a_row_on_the_sheet(town, empty_home, capsys):
    rows = described().assign(District=lambda rows: 1 + rows["area"] // 18)
    import_city("Town", town.sources(rows.drop(columns="area")))
    main(["group", "Town", "Night guns", "--include", "assault", "--where", "weapon=gun", "--hours", "18-6"])
    import_city("Town", town.sources(rows.drop(columns="area")))
    assert crime_choices(load_city("Town"))["Night guns"].filter == Filter(("Weapon=GUN",), "18-6")
    times = rows["Date Occurred"].dt
    true = ((rows["Weapon"] == "GUN") & ~times.hour.between(6, 17) & (times.year == 2024)).sum()
    capsys.readouterr()
    main(["fit", "Town", "--crime", "night guns", "--years", "2024", "--model", "glm", "--json"])
    assert sum(area["observed"] for area in json.loads(capsys.readouterr().out)["areas"].values()) == true
    sheet = pd.DataFrame(districts(Question("Town", "Assault")).details["compstat"]["by_crime"])
    assert sheet.query("District == 'Whole city'").set_index("Crime")["YTD"].to_dict() == {
        "Assault": (times.year == 2024).sum(),
        "Night guns": true,
    }


@pytest.mark.slow
def test_every_view_takes_the_filter_and_says_so(town, empty_home):
    run = Runner(import_city("Twin", Twins(town).sources(0)))
    question = Question("Twin", "Burglary", where="weapon=gun,knife", hours="6-24", days="mon-sat", model="glm")
    for kind, options in {kind: options for kind, options in VIEWS if kind not in ("local", "models", "side")}.items():
        period = (
            {"start": "2023-01-01", "end": "2023-12-31"}
            if kind == "prediction"
            else {"by": "quarter" if kind == "backtest" else None}
        )
        view = pin_format.from_json(
            pin_format.to_json(make_view(run, Recipe(kind, replace(question, **period), options)))
        )
        assert "Weapon: GUN or KNIFE, 6 AM to midnight, Mon, Tue" in view.source, kind
        assert view.recipe.question.selection.filter == Filter(("Weapon=GUN", "Weapon=KNIFE"), "6-24", question.days)


def test_the_kind_behind_a_change_is_named_only_if_there_is_one(town, empty_home):
    rows = described(6000).drop(columns="area")
    is_dropped = (rows["Date Occurred"].dt.year == 2024) & (np.arange(6000) % 2 == 0)
    import_city("Even", town.sources(rows[~is_dropped]))
    import_city("Guns", town.sources(kept := rows[~(is_dropped & (rows["Weapon"] == "GUN"))]))
    before, after = kept[kept["Weapon"] == "GUN"].groupby(kept["Date Occurred"].dt.year).size()
    change = Recipe("change", Question("", "Assault"), {"comparison": "Year to date, against a year earlier"})
    assert (
        f"most of the fall is in gun incidents, from {before:,} to {after:,}."
        in make_view(Runner(load_city("Guns")), change).findings[0]
    )
    assert not make_view(Runner(load_city("Even")), change).findings


@needs_shared
def test_dcs_gun_assaults(real_city):
    real_city("DC")
    rows = pd.read_csv(DATA / "dc/incidents_2019_2025_assault.csv.gz").query("METHOD == 'GUN'")
    days = pd.to_datetime(rows["START_DATE"]).dt.tz_convert("America/New_York").dt.strftime("%Y-%m-%d")
    found = recent(Question("DC", "assault", where="weapon=gun")).details["comparisons"][-1]
    assert found["city"]["now"] == days.between(*found["dates"]).sum()
    assert (
        f"gun incidents, from {found['city']['earlier']} to {found['city']['now']}"
        in recent(Question("DC", "assault")).text
    )
