"""Pinned views: what they keep, and what they outlast."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, import_city, load_city, remove_city, update_city
from spatialcrime.analyses.compare.ranking import plan_comparison
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pin_format, pins, report
from spatialcrime.briefing.handout import Handout
from spatialcrime.briefing.publishing import ReportOptions, pinned, write_report
from spatialcrime.briefing.what_if import what_if
from spatialcrime.errors import InputError
from spatialcrime.importing.sources import Sources
from spatialcrime.runner import Runner, fit_request
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.views.view import Recipe
from tests.helpers.town import IDS, offenses

pytestmark = pytest.mark.usefixtures("empty_home")
QUESTION = Question("Town", "Burglary")


def by_area(view):
    return next(table.frame for table in view.tables.values() if table.by_area)


def view_of(city, kind="risk", **options):
    return make_view(Runner(city), Recipe(kind, QUESTION, options))


def titles(city):
    return [pin.view.title for pin in pins.read(city)]


@pytest.fixture
def city(town):
    return import_city("Town", town.sources())


def test_a_pin_opens_as_it_was_made(city):
    for kind in ("risk", "factors", "trend", "change"):
        view = replace(view_of(city, kind), note="Świerczów")
        report.render(Handout(city, [view]), ".xlsx")  # A view that has been drawn holds cached properties.
        pins.add(city, view)
        pin = pins.read(load_city("Town"))[-1]
        assert (pin.obstacle, pin.news, pin.view.recipe, pin.view.note) == ("", "", view.recipe, "Świerczów")
        assert (pin.view.headline, pin.view.tiles, pin.view.maps) == (view.headline, list(view.tiles), view.maps)
        assert [table.cells for table in pin.view.tables.values()] == [table.cells for table in view.tables.values()]
        assert list(map(pin_format.plain_chart, pin.view.charts)) == list(map(pin_format.plain_chart, view.charts))


def test_a_pin_keeps_its_numbers_through_an_update_until_it_is_refreshed(city, town):
    pins.add(city, replace(before := view_of(city), title="Mine", note="Kept"))
    later = town.write(offenses([7] * 200, first="2025-01-01", last="2025-03-31", prefix="25"), "later.csv")
    city = update_city("Town", Sources(incidents=[later]))
    (pin,) = pins.read(city)
    assert (pin.view.provenance, pin.news) == (before.provenance, "There is newer data, up to Mar 31, 2025.")

    pins.refresh(city, pin.key, make_view(Runner(city), pin.view.recipe))
    (pin,) = pins.read(city)
    assert (pin.view.title, pin.view.note, pin.news) == ("Mine", "Kept", "")
    assert "Apr 2024 to Mar 2025" in pin.view.provenance
    assert pin.view.printed_tables[0].frame.index[0] == 7


def test_a_pin_keeps_its_areas_when_the_city_gets_others(city, town):
    pins.add(city, view_of(city, area_id=IDS[35]))
    city = import_city("Town", town.sources(areas=town.write(town.shapes[:24], "fewer.geojson")))
    (pin,) = pins.read(city)
    assert "changed since" in pin.news
    assert (len(json.loads(pin.view.boundaries.geometry)["features"]), pin.view.map["selected"]) == (36, 35)
    assert report.render(pinned(city), ".gpkg").count(IDS[35].encode())
    fresh = make_view(Runner(city), pin.view.recipe)
    assert (len(fresh.map["classes"]), fresh.map["selected"]) == (24, None)


def test_a_pin_is_withheld_once_its_crime_is_sensitive(town, tmp_path):
    incidents = offenses(np.repeat(range(36), [3, *[9] * 35]))
    city = import_city("Town", town.sources(incidents))
    pins.add(city, view_of(city))
    city = import_city("Town", town.sources(incidents, sensitive=["Burglary"]))
    with pytest.raises(InputError, match=r"Pin 1 .* sensitive records"):
        write_report(city, Question(city.name), tmp_path / "out.xlsx", ReportOptions(pins=True))
    (pin,) = pins.read(city)
    pins.refresh(city, pin.key, make_view(Runner(city), pin.view.recipe))
    assert by_area(pinned(city).views[0])["Observed"][0] == "1 to 4"


def test_a_pin_is_withheld_when_some_of_its_records_turn_sensitive_and_not_when_more_come_in(town):
    rows = town.incidents.assign(DV=town.incidents.index % 9 == 0, Vulnerable=town.incidents.index % 9 == 1)
    city = import_city("Town", town.sources(rows))
    pins.add(city, view_of(city))
    late = offenses([1, 2, 3], first="2024-12-01", prefix="x").assign(DV=[True, True, False])
    assert not pins.read(update_city("Town", Sources(incidents=town.write(late, "late.csv"))))[0].obstacle
    longer = pd.concat([offenses(np.arange(900) % 36, first="2022-01-01", last="2023-12-31", prefix="22"), rows])
    assert not pins.read(import_city("Town", town.sources(longer)))[0].obstacle
    assert "sensitive" in pins.read(import_city("Town", town.sources(longer, flag=["Vulnerable"])))[0].obstacle


def test_a_pin_is_withheld_when_its_large_areas_turn_small(town):
    rows = town.incidents.assign(DV=town.incidents.index % 9 == 0)
    city = import_city("Town", town.sources(rows, table=[town.table.assign(population=30_000)]))
    pins.add(city, view := view_of(city))
    assert (view.tables["areas"].frame["Observed"].sum(), pins.read(city)[0].obstacle) == (len(rows), "")
    assert "sensitive" in pins.read(import_city("Town", town.sources(rows)))[0].obstacle


def test_a_pin_of_format_1_is_withheld_only_if_it_counts_a_sensitive_record(town):
    rape = offenses([1] * 9, "Rape")
    city = import_city("Town", town.sources(pd.concat([town.incidents, rape])))
    pins.add(city, pin_format.from_json((Path(__file__).parent / "stored" / "pin-1.json").read_bytes()))
    assert not pins.read(city)[0].obstacle
    city = import_city("Town", town.sources(town.incidents.assign(DV=town.incidents.index == 7)))
    assert "sensitive" in pins.read(city)[0].obstacle


def test_pins_go_with_their_city(city, town):
    pins.add(city, view_of(city))
    remove_city("Town")
    assert pins.read(import_city("Town", town.sources())) == []


def test_colleagues_changes_add_up(city):
    view = view_of(city)
    pins.add(city, view)
    first = pins.read(city)[0].key
    changes = [lambda n=n: pins.add(city, replace(view, title=str(n))) for n in range(12)]
    changes[3:3] = [lambda: pins.reword(city, first, "Reworded", ""), lambda: pins.refresh(city, first, view)]
    with ThreadPoolExecutor(8) as pool:
        places = list(pool.map(lambda change: change(), changes))
    assert sorted(filter(None, places)) == list(range(2, 14))
    assert sorted(titles(city)) == sorted(["Reworded", *map(str, range(12))])


def test_moving_and_removing(city):
    view = view_of(city)
    for title in "abc":
        pins.add(city, replace(view, title=title))
    a, b, c = (pin.key for pin in pins.read(city))
    for key, steps in ((c, -1), (a, -1), (b, 1)):
        pins.move(city, key, steps)
    assert titles(city) == ["a", "c", "b"]
    pins.remove(city, c)
    with pytest.raises(InputError, match="just removed"):
        pins.reword(city, c, "Back", "")
    assert titles(city) == ["a", "b"]


def test_an_unreadable_pin_spares_the_others(city, empty_home):
    view = view_of(city)
    for note in "abc":
        pins.add(city, replace(view, note=note))
    damaged, newer, _ = sorted(empty_home.glob("cities/*/pins/*.json"))
    damaged.write_text("{")
    newer.write_text('{"format_version": 99}')
    obstacles = [pin.obstacle for pin in pins.read(city)]
    assert ["damaged" in obstacles[0], "newer" in obstacles[1], obstacles[2]] == [True, True, ""]


def test_a_view_with_fits_still_running_is_not_pinned(city):
    page = PageRunner(city)
    baseline = fit_request(plan_comparison(city, QUESTION).baseline)
    page.outcomes[baseline] = baseline.outcome(city)
    with pytest.raises(InputError, match="still being fitted"):
        pins.add(city, make_view(page, Recipe("models", QUESTION)))


def test_a_what_if_refits_at_that_cutoff(town):
    flows = pd.DataFrame({"home": IDS[:9], "work": IDS[20:29], "commuters": range(2, 11)})
    city = import_city("Town", town.sources(commuting=[flows]))
    view = view_of(city)
    other = what_if(Runner(city), view, 6)
    assert other.tiles[0][2] == "+4 vs. border only"
    assert other.note == f"As briefed: {view.headline}"


def test_a_pin_keeps_its_engine_and_its_complete_cases(city):
    recipe = Recipe("risk", replace(QUESTION, complete_cases=True), engine="pymc")
    pins.add(city, replace(view_of(city), recipe=recipe))
    assert pins.read(city)[0].view.recipe == recipe


@pytest.mark.parametrize(("named", "engine"), [("", "fast"), (" · by PyMC", "pymc")])
def test_a_pin_of_format_1_takes_its_engine_from_its_source_line(named, engine):
    stored = json.loads((Path(__file__).parent / "stored" / "pin-1.json").read_bytes())
    stored["source"] = stored["source"].replace("Poisson", f"Poisson{named}")
    assert pin_format.from_json(json.dumps(stored).encode()).recipe.engine == engine


def test_a_pin_of_format_1_still_opens_and_refreshes(city):
    view = pin_format.from_json((Path(__file__).parent / "stored" / "pin-1.json").read_bytes())
    pins.add(city, view)
    assert report.render(pinned(city), ".pdf").startswith(b"%PDF")
    assert (
        make_view(Runner(city), view.recipe).tables["areas"].frame["Observed"].sum()
        == city.tally["Burglary"]["counted"]
    )
