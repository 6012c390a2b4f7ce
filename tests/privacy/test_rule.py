"""The rule as a whole: swapping records, subtracting answers, what it costs a fit, and one number on every page."""

import io
import json
import re
import zipfile
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, districts, fit, import_city, recent
from spatialcrime.analyses.kinds import make_view
from spatialcrime.analyses.registry import ANALYSES
from spatialcrime.analyses.spots.classes import find_spots
from spatialcrime.briefing import pin_format, report
from spatialcrime.briefing.handout import Handout
from spatialcrime.city import initiatives
from spatialcrime.cli import commands, main
from spatialcrime.engine.diagnostics import agreement
from spatialcrime.errors import FitError, SpatialCrimeError
from spatialcrime.question.model_data import prepare_model_data
from spatialcrime.results.answer import fit_model
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe
from tests.briefing.test_handouts import sheets
from tests.helpers.shared import DATA, needs_shared
from tests.helpers.town import Town, offenses
from tests.helpers.twins import INITIATIVE, VIEWS, Twins

QUESTIONS = {
    "fit": [],
    "sweep": ["--cutoffs", "3"],
    "compare": ["--models", "leroux,glm,gwpr"],
    "spots": [],
    "recent": [],
    "when": ["--district", "1", "--hours", "18-6"],
    "outlook": ["--backtest"],
    "evaluate": ["--initiative", INITIATIVE.name],
    "backtest": ["--by", "quarter"],
    "screen": [],
    "districts": ["--layer", "Beats"],
    "mobility": [],
}
OTHER_COMMANDS = {"import", "update", "export", "group", "describe", "remove", "cities", "report"}


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    return Twins(Town(tmp_path_factory.mktemp("twins")))


@pytest.fixture
def city(twins):
    return import_city("Twin", twins.sources(0))


def for_both(twins, outputs):
    return [outputs(import_city("Twin", twins.sources(twin))) for twin in (0, 1)]


def unzipped(content):
    """An office file's properties have the time that it was made."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist() if name != "docProps/core.xml"}


def test_the_twins_differ_and_every_view_and_command_is_tried(twins):
    assert (twins.areas[0] != twins.areas[1]).sum() > 100
    assert (np.bincount(twins.areas[0]) != np.bincount(twins.areas[1])).sum() > 20
    assert {kind for kind, _ in VIEWS} == {key for entry in ANALYSES.values() for key in entry.load().kinds}
    assert set(QUESTIONS) | OTHER_COMMANDS == set(commands())


@pytest.mark.filterwarnings("ignore:File /vsimem.*non conformant file extension")
@pytest.mark.slow
def test_swap_changes_no_view_or_handout(twins):
    def outputs(city):
        run, views = Runner(city), []
        for kind, options in VIEWS:
            period = {"start": "2023-01-01", "end": "2023-12-31"} if kind == "prediction" else {}
            question = Question("Twin", "all", by="quarter" if kind == "backtest" else None, **period)
            views.append(replace(make_view(run, Recipe(kind, question, options)), fingerprint=""))
        files = {suffix: report.render(Handout(city, views), suffix) for suffix in report.FORMATS}
        return {
            **{number: pin_format.to_json(view) for number, view in enumerate(views)},
            **{suffix: unzipped(files.pop(suffix)) for suffix in (".pptx", ".xlsx")},
            ".gpkg": {name: table.to_csv() for name, table in sheets(files.pop(".gpkg"), ".gpkg").items()},
            ".pdf": re.sub(rb"D:\d{14}|\d{4}-\d\d-\d\dT[\d:]{8}|[\w+/]{22}==", b"", files.pop(".pdf")),
            **files,
        }

    first, second = for_both(twins, outputs)
    assert [name for name in first if first[name] != second[name]] == []


@pytest.mark.parametrize("crime", ["Rape", "Assault"])
def test_swap_changes_no_command(twins, crime, capsys, empty_home):
    def outputs(_):
        found = {}
        if not initiatives.stored("Twin"):
            initiatives.add("Twin", INITIATIVE)
        for command, options in QUESTIONS.items():
            try:
                main([command, "Twin", "--crime", crime, *options, "--json"])
            except SystemExit:
                assert (command, crime) in [(name, "Rape") for name in ("mobility", "outlook", "evaluate")]
            found[command] = re.sub(r'"seconds": [\d.e-]+', "", str(capsys.readouterr()))
        return found

    first, second = for_both(twins, outputs)
    assert first == second


def test_swap_changes_neither_the_description_nor_the_copy_for_sharing(twins, tmp_path, capsys):
    def outputs(_):
        main(["describe", "Twin", "--left-out", str(rows := tmp_path / "rows.csv")])
        main(["describe", "Twin", "--json"])
        main(["export", "Twin", "--out", str(copy := tmp_path / "copy.spatialcrime")])
        main(["export", "Twin", "--out", str(backup := tmp_path / "backup.spatialcrime"), "--backup"])
        return capsys.readouterr().out, rows.read_bytes(), copy.read_bytes(), backup.read_bytes()

    first, second = for_both(twins, outputs)
    assert first[:3] == second[:3]
    assert first[3] != second[3]


def limits(crimes, start, end):
    areas = fit(Question("Twin", crimes, start, end, model="glm")).areas
    return areas[["observed_lower", "observed_upper"]].to_numpy().T


def test_subtract_a_day_apart_shows_no_day(city):
    """Less the ordinary records, an area's limits change only on the day that completes a month."""
    start, days = date(2023, 1, 1), [date(2023, 3, 25) + timedelta(n) for n in range(40)]
    bands = [limits(["Burglary", "Rape"], start, day) - limits("Burglary", start, day) for day in days]
    changes = [day for day, now, before in zip(days[1:], bands[1:], bands, strict=False) if (now != before).any()]
    assert changes == [date(2023, 3, 31), date(2023, 4, 30)]


@pytest.mark.parametrize("end", ["2023-03-31", "2023-12-31"])
def test_subtract_a_group_with_and_without_a_type_leaves_every_count_open(twins, city, end):
    rows = twins.rows(0).query("Offense == 'Rape' and '2023-01-01' <= Date.dt.normalize() <= @end")
    true = np.bincount(rows["area"], minlength=36)
    for others in (["Burglary"], ["Assault"], ["Burglary", "Assault"]):
        both, rest = limits([*others, "Rape"], "2023-01-01", end), limits(others, "2023-01-01", end)
        least, most = (both[0] - rest[1]).clip(min=0), both[1] - rest[0]
        assert ((least <= true) & (true <= most)).all()
        assert (most - least)[true > 0].min() >= 3


def test_subtract_the_tally_leaves_a_lone_small_count_open(town, capsys):
    published = set()
    for small in range(1, 5):
        import_city(
            "Lone",
            town.sources(
                offenses(np.repeat(range(4), [small, 43 - small // 2, 43 - (small + 1) // 2, 37]), "Rape").assign(
                    **{"Date Occurred": pd.date_range("2024-01-01", "2024-12-31", 123)}
                )
            ),
        )
        main(["describe", "Lone", "--json"])
        assert json.loads(capsys.readouterr().out)["crimes"] == {"Rape": 123}
        published.add(fit(Question("Lone", "Rape")).areas.to_json())
    assert len(published) == 1


def test_subtract_the_large_districts_from_the_city_leaves_no_lone_small_one(town):
    """Two districts are large, and the third is one area."""
    areas, table = np.arange(720) % 36, town.table.assign(population=1500)
    rows = offenses(areas, "Rape").assign(District=np.where(areas == 0, 3, 1 + (areas >= 16)))
    import_city("Three", town.sources(rows, table=[table]))
    week = {row["District"]: row["7 days"] for row in districts(Question("Three")).details["compstat"]["by_district"]}
    in_week = rows[rows["Date Occurred"] >= "2024-12-25"]
    assert week == {
        "District 1": None,
        "District 2": (in_week["District"] == 2).sum(),
        "District 3": None,
        "Sensitive, in small places": (in_week["District"] != 2).sum(),
        "Whole city": len(in_week),
    }


def test_subtract_the_districts_leaves_no_count_for_an_area_outside_them(town):
    rows, beats = offenses(np.arange(720) % 36, "Rape"), town.shapes.assign(name=["West", "East"] * 18)
    layer = town.write(beats[1:].dissolve("name", as_index=False)[["name", "geometry"]], "beats.geojson")
    import_city("Edge", town.sources(rows, districts=layer))
    sheet = pd.DataFrame(districts(Question("Edge")).details["compstat"]["by_district"]).set_index("District")[
        "28 days"
    ]
    assert "No district or location" not in sheet
    assert sheet[["East", "West"]].isna().sum() == 1
    assert sheet.drop("Whole city").sum() == sheet["Whole city"] == (rows["Date Occurred"] >= "2024-12-04").sum()


def test_subtract_a_large_area_from_its_district_leaves_no_lone_small_one(town):
    areas, table = np.arange(720) % 36, town.table.assign(population=[25_000, *[2000] * 35])
    rows = offenses(areas, "Rape").assign(District=np.digitize(areas, [2, 14]) + 1)
    import_city("Nested", town.sources(rows, table=[table]))
    assert fit(Question("Nested")).areas["observed"][0] == 20
    observed = districts(Question("Nested")).table.set_index("District")["Observed"].sort_index()
    assert observed.tolist() == ["40 to 44", "240 to 244", "440"]


@needs_shared
def test_cost_on_st_louis_domestic_offenses(real_city):
    city = real_city("St. Louis")
    data = prepare_model_data(city, Question(city.name, "Domestic and family"))
    names = pd.read_csv(DATA / "st_louis/incidents_2018.csv.gz")["Description"].drop_duplicates()
    names = [" ".join(name.split()) for name in names[names.str.contains("DOMESTIC|FAMILY")]]
    rows = city.incidents.query("type in @names and area >= 0 and time.dt.year == 2018")
    true = np.bincount(rows["area"], rows["weight"], len(city.areas))
    assert (data.counts.total, data.counts.is_range.sum()) == (true.sum(), (true > 0).sum())
    protected, exact = (
        fit_model(data),
        fit_model(replace(data, regression=replace(data.regression, counts=true, limits=None))),
    )
    assert agreement(protected, exact).slopes < 0.25
    assert np.quantile(np.abs(protected.risks.mean - exact.risks.mean) / exact.risks.sd, 0.95) < 0.5


@pytest.mark.parametrize("crime", ["all", "Assault", "Rape"])
def test_one_number_on_every_page(twins, city, crime):
    rows = twins.rows(0)
    rows = rows[rows["Offense"].str.contains({"all": "", "Assault": "Battery|assault", "Rape": "Rape"}[crime])]
    question, sheets = Question("Twin", crime), {}
    changes = {c["window"]: c for c in recent(question).details["comparisons"] if c["against"] == "a year earlier"}
    for layer in ("Districts", "Beats"):
        found = districts(question, layer)
        sheets[layer] = pd.DataFrame(found.details["compstat"]["by_district"]).set_index("District")
        observed = found.table.set_index("District")["Observed"]
        assert observed.astype(str).to_dict() == sheets[layer]["YTD"][observed.index].astype(str).to_dict()

    for window, column, first in (("Last 28 days", "28 days", "2024-12-04"), ("Year to date", "YTD", "2024-01-01")):
        inside, change = rows[rows["Date"] >= first], changes[window]
        assert {float(str(sheet[column]["Whole city"]).replace(",", "")) for sheet in sheets.values()} == {len(inside)}
        assert sheets["Districts"][column][:2].tolist() == inside["District"].value_counts().sort_index().tolist()
        assert change["city"]["now"] == len(inside)
        by_area = pd.DataFrame(change["areas"]).T[["now_lower", "now_upper"]].to_numpy(float).T
        if (crime, column) == ("Rape", "28 days"):
            assert np.isnan(by_area).all()
            with pytest.raises(FitError, match=f"The city had {len(inside)},"):
                fit(replace(question, start=first))
        else:
            assert fit(replace(question, start=first, model="glm")).total == len(inside)
            np.testing.assert_array_equal(limits(crime, first, None), by_area)


def test_a_period_of_a_trend_has_the_range_of_its_own_map(city):
    history = Runner(city).need(find_spots(Question("Twin", "Assault", by="quarter"))).limits
    np.testing.assert_array_equal(history[:, 5], limits("Assault", "2023-04-01", "2023-06-30"))


def test_a_short_period_leaves_sensitive_records_out_and_says_how_many(twins, city):
    rows = twins.rows(0).query("Date >= '2024-11-01'")
    ordinary = rows.query("Description in ['FORCED ENTRY', 'SIMPLE'] and Offense != 'Domestic assault'")
    question, left_out = Question("Twin", "all", "2024-11-01"), f"{len(rows) - len(ordinary)} sensitive records"
    assert fit(question).areas["observed"].tolist() == np.bincount(ordinary["area"], minlength=36).tolist()
    for kind in ("risk", "heat", "districts"):
        view = make_view(Runner(city), Recipe(kind, question))
        assert " ".join([*view.warnings, *view.footnotes]).count(left_out) == 1, kind
    with pytest.raises(SpatialCrimeError, match="by quarter or by year"):
        make_view(Runner(city), Recipe("spots", Question("Twin", "Rape", by="month")))
