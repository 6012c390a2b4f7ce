"""What a visitor chooses is in the address, and is not thrown away."""

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import spatialcrime
from spatialcrime import Question, city_names, import_city, load_city
from spatialcrime.briefing import pins
from spatialcrime.city import catalog, groups
from spatialcrime.city.city import Group
from spatialcrime.engine.fit import PYMC
from spatialcrime.errors import FitError
from spatialcrime.runner import Runner, fit_request
from spatialcrime.ui.jobs import cache
from spatialcrime.ui.jobs.job import Job
from spatialcrime.ui.widgets import map_widget
from tests.helpers.pages import control, said
from tests.helpers.town import offenses

THEFT = {"city": "Demo City", "crime": "Theft"}


@pytest.fixture
def maps(monkeypatch):
    """The state of each map that is drawn."""
    drawn, paint = [], map_widget.paint
    monkeypatch.setattr(map_widget, "paint", lambda state: drawn.append(state) or paint(state))
    return drawn


@pytest.mark.parametrize(("outline", "words"), [("well", "{} of 600 areas are well above"), ("spots", "{} hot spots")])
def test_the_headline_tiles_list_and_marks_are_of_one_set(visit, maps, outline, words):
    page = visit("risk_map", **THEFT, **({"outline": outline} if outline == "spots" else {}))
    marked = maps[-1]["overlays"][0]["areas"]
    assert said(page, "headline")[0].startswith("Theft: " + words.format(len(marked)))
    assert f"<b>{len(marked)}" in next(h.proto.body for h in page.get("html") if "sc-figures" in h.proto.body)
    listed = page.dataframe[0].value
    assert set(listed.index if outline == "well" else listed.query("Class == 'Hot'").index) == set(marked)


def test_a_link_shows_its_reader_what_its_sender_sees(visit, maps):
    sender = visit("risk_map", **THEFT)
    usual = said(sender, "headline")
    control(sender.select_slider, "Times the city’s rate").set_value(3.0).run()
    control(sender.select_slider, "Certainty").set_value(0.99).run()
    control(sender.selectbox, "Find an area, district or street").set_value("area:018").run()
    sender.segmented_control[0].set_value("residual").run()
    sent = maps[-1]

    reader = visit("risk_map", **sender.query_params)
    assert said(reader, "headline") == said(sender, "headline") != usual
    assert (said(reader, "title"), maps[-1]) == ([load_city("Demo City").areas["label"][17]], sent)


def test_a_link_holds_the_district(visit):
    sender = visit("districts", **THEFT)
    control(sender.selectbox, "Place").set_value("Docklands").run()
    assert said(visit("districts", **sender.query_params), "headline")[0].startswith("Theft in Docklands: ")


def test_a_link_holds_the_filter_until_it_is_cleared(visit):
    sender = visit("risk_map", **THEFT)
    usual = said(sender, "headline")
    control(sender.multiselect, "Premises").set_value(["Store", "Bar"]).run()
    control(sender.selectbox, "From hour").set_value(18).run()
    reader = visit("risk_map", **sender.query_params)
    assert said(reader, "headline") == said(sender, "headline")
    assert said(reader, "headline")[0].startswith("Theft (Bar or Store, 6 PM to midnight): ")
    control(reader.button, "Clear the filter").click().run()
    assert (said(reader, "headline"), "where" in reader.query_params) == (usual, False)


def test_a_filter_is_saved_as_a_crime(visit, town):
    import_city("Armed", town.sources(town.incidents.assign(Weapon=lambda rows: np.resize(["GUN", "NONE"], len(rows)))))
    page = visit("risk_map", city="Armed", where="weapon=gun")
    filtered = said(page, "headline")[0]
    control(page.text_input, "Save it as a crime group").set_value("Gun burglary")
    control(page.button, "Save the group").click().run()
    assert said(page, "headline") == [filtered.replace("Burglary (gun)", "Gun burglary")]


def test_a_link_with_nonsense_gets_the_usual_choices(visit):
    nonsense = dict.fromkeys(["ratio", "outline", "area", "color", "ties"], "<7>")
    assert said(visit("risk_map", **THEFT, **nonsense), "headline") == said(visit("risk_map", **THEFT), "headline")


def test_a_choice_outlasts_a_change_of_the_usual_one():
    def script():
        import streamlit as st

        from spatialcrime import load_city
        from spatialcrime.ui import address
        from spatialcrime.ui.widgets.controls import choose_linked

        city = load_city("St. Louis region")
        if address.new_link() is not None:
            address.follow(city.name, {})
        st.text(choose_linked(city, "factor", "Factor", {n: n for n in "abc"}, st.session_state["usual"], ""))

    page = AppTest.from_function(script, default_timeout=60)
    for usual, chosen, shown in (("a", None, "a"), ("b", None, "b"), ("b", "c", "c"), ("a", None, "c")):
        page.session_state["usual"] = usual
        (page.selectbox[0].set_value(chosen) if chosen else page).run()
        assert page.text[0].value == shown


def test_a_period_that_has_to_move_says_so(visit, town):
    thefts = offenses(list(range(36)) * 4, "Theft", "2021-01-01", "2022-12-31", "22")
    import_city("Moving", town.sources(town.incidents, thefts))
    page = visit("risk_map", **{"city": "Moving", "crime": "Theft", "from": "2022-01-01", "to": "2022-12-31"})
    assert not [notice for notice in said(page, "notice") if "moved" in notice]
    page.sidebar.multiselect[0].set_value(["Burglary"]).run()
    assert "This crime has no record for 2022, so the period has moved." in said(page, "notice")


@pytest.mark.parametrize("fault", ["rare", "long ago", "unlocated", "sensitive"])
def test_a_new_city_opens_on_a_crime_that_can_be_mapped(visit, town, fault):
    thefts = offenses(list(range(36)) * 9, "Theft", "2024-11-15", "2024-12-31")
    assaults = offenses(list(range(36)) * 20, "Assault", "2024-11-15", "2024-12-31")
    assaults = {
        "rare": assaults[::100],
        "long ago": pd.concat([offenses(list(range(36)) * 2, "Assault", "2020-01-01", "2023-06-01"), assaults[::200]]),
        "unlocated": assaults.assign(Latitude=assaults["Latitude"].where(assaults.index % 7 == 0)),
        "sensitive": assaults.assign(Offense="Domestic assault"),
    }[fault]
    import_city("Opening", town.sources(pd.concat([thefts, assaults])))
    assert said(visit("risk_map", city="Opening"), "headline")[0].startswith("Theft: no area is clearly")


def test_pymc_can_be_tried_again_and_its_result_stays_on_the_next_page(visit, monkeypatch):
    city = cache.open_city("Demo City")
    request = fit_request(Question("Demo City", "Robbery"), PYMC)
    outcomes = [Runner(city).fit(request.question), FitError("It ran out of memory.")]
    monkeypatch.setattr(Job, "_work", lambda *_: outcomes.pop())
    monkeypatch.setattr("spatialcrime.ui.panels.pymc_check.convergence_verdict", str)
    page = visit("risk_map", city="Demo City", crime="Robbery")
    for label in ("Check with PyMC", "Try again"):
        control(page.button, label).click().run()
        while page.session_state["pymc-job"].running:
            page.run()
        page.run()
    control(page.toggle, "Show PyMC’s result on this page").set_value(True).run()
    assert control(visit("risk_map", **page.query_params).toggle, "Show PyMC’s result on this page").value
    cache.forget(city, request)


def test_a_pins_words_are_for_one_view_and_a_double_click_pins_once(visit, town):
    city = import_city("Pinning", town.sources(town.incidents, offenses(list(range(36)) * 3, "Assault")))
    page = visit("risk_map", city="Pinning", crime="Burglary")
    page.text_input[0].set_value("Burglary hot spots")
    for _ in range(2):
        control(page.button, "Pin to the briefing").click().run()
    page.sidebar.multiselect[0].set_value(["Assault"]).run()
    control(page.button, "Pin to the briefing").click().run()
    assert [pin.view.title for pin in pins.read(city)] == ["Burglary hot spots", "Where it is high"]


@pytest.mark.parametrize(("name", "taken"), [("property ", "group"), ("BURGLARY", "group"), ("Bin fire", "crime type")])
def test_a_new_group_takes_no_name_that_is_in_use(visit, town, name, taken):
    city = import_city("Grouping", town.sources(town.incidents, offenses(range(9), "Bin fire")))
    city = catalog.save_city(groups.with_group(city, "Property", Group(("Burglary",))))
    page = visit("cities", city="Grouping")
    page.segmented_control[0].set_value("Crime groups").run()
    control(page.text_input, "Its name").set_value(name)
    control(page.multiselect, "Single types in it").set_value(["Bin fire"])
    control(page.button, "Save the group").click().run()
    assert f"Grouping already has a {taken} called" in " ".join(said(page, "notice"))
    assert load_city("Grouping").fingerprint == city.fingerprint


def test_an_upload_outlasts_another_view_and_a_colleagues_change(visit, town):
    city = import_city("Updating", town.sources())
    newer = offenses(range(36), first="2025-01-01", last="2025-01-31", prefix="25").to_csv(index=False).encode()
    page = visit("cities", city="Updating")
    page.segmented_control[0].set_value("Update").run()
    page.file_uploader(key="update-Updating-0-incidents").set_value([("new.csv", newer, "text/csv")]).run()
    for view in ("Crime groups", "Update"):
        page.segmented_control[0].set_value(view).run()
    page.button(key="read").click().run()

    catalog.save_city(groups.with_group(city, "Property", Group(("Burglary",))))
    control(page.button, "Save the update").click().run()
    assert said(page, "notice")[0].startswith("Updating was changed meanwhile")
    control(page.button, "Save the update").click().run()
    stored = load_city("Updating")
    assert (list(stored.groups), len(stored.incidents)) == (["Property"], len(town.incidents) + 36)
    assert spatialcrime.fit(Question("Updating", "Property")).spans[-1][1].year == 2025


def test_a_damaged_city_can_be_removed(visit, town):
    import_city("Broken", town.sources())
    next(catalog.own_folder("Broken").glob("incidents-*")).write_bytes(b"cut")
    page = visit("cities", city="Broken")
    assert said(page, "headline") == ["Broken cannot be opened."]
    page.button[0].click().run()
    control(page.button, "Remove it").click()
    control(page.button, "Remove this city").click().run()
    assert "Broken" not in city_names()


def test_the_commuting_pages_cutoff_and_the_address_start_over_together(visit):
    page = visit("commuting", **THEFT, cutoff="1")
    assert page.main.select_slider[0].value == 1
    page.sidebar.radio[0].set_value("soi").run()
    assert (page.main.select_slider[0].value, "cutoff" in page.query_params) == (3, False)
