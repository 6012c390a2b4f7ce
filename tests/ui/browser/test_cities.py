"""The Cities page in headless Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from spatialcrime import Sources, city_names, import_city, load_city
from tests.helpers.dashboard import needs_chromium
from tests.helpers.services import Services
from tests.helpers.shared import DATA, needs_shared
from tests.helpers.town import offenses

pytestmark = needs_chromium


def view(dashboard, name):
    dashboard.page.get_by_role("radio", name=name).click()
    dashboard.settle()


def upload(dashboard, label, paths):
    dashboard.page.get_by_label(label, exact=True).filter(visible=True).locator("input[type=file]").set_input_files(
        paths
    )
    expect(dashboard.page.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)
    dashboard.settle()


def press(dashboard, name):
    dashboard.page.get_by_role("button", name=name).click()
    dashboard.settle()


def start(dashboard, name, areas, incidents):
    page = dashboard.open("cities", city="Demo City").page
    view(dashboard, "Add a city")
    page.get_by_label("Name", exact=True).fill(name)
    upload(dashboard, "Boundaries", areas)
    upload(dashboard, "Incident files", incidents)
    return page


@needs_shared
@pytest.mark.slow
def test_st_louis_goes_in_and_is_mapped(dashboard):
    page = start(dashboard, "Uploaded", DATA / "st_louis/areas.zip", DATA / "st_louis/incidents_2018.csv.gz")
    page.get_by_text("More files").filter(visible=True).click()
    upload(dashboard, "Area tables", sorted(DATA.glob("st_louis/acs_ACS*")))
    press(dashboard, "Read the files")
    expect(page.locator(".sc-verdict")).to_contain_text("of 46,742 offenses counted")
    expect(page.get_by_role("button", name="Save the city")).to_be_in_viewport()
    expect(page.get_by_role("alert").first).to_contain_text("RAPE -- FORCIBLE")
    expect(dashboard.map.locator(".legend")).to_contain_text("Incidents (a sample)")
    assert "Uploaded" not in city_names()
    assert dashboard.clipped() == {}
    press(dashboard, "Save the city")
    expect(page.locator(".sc-headline")).to_have_text("Uploaded")
    with page.expect_download() as download:
        press(dashboard, "Download the rows left out")
    assert set(pd.read_csv(download.value.path())["File"]) == {"incidents_2018.csv.gz"}
    dashboard.link_to("Risk map").click()
    expect(page.locator(".sc-headline")).to_contain_text(re.compile("Assault.* well above"))


def test_the_review_asks_about_unknown_names_and_lets_the_analyst_change_what_is_sensitive(dashboard, town):
    rows = town.incidents.assign(Offense=np.resize(["Zgwałcenie", "Kradzież", "Rozbój"], 342))
    rows["Description"] = np.resize(["-", "CHILD'S BICYCLE", "-", "-", "-", "STALKING"], 342)
    page = start(dashboard, "Reviewed", town.areas, town.write(rows, "polish.csv"))
    press(dashboard, "Read the files")
    expect(page.get_by_role("alert").first).to_contain_text("3 of 3 offense names could not be recognized")
    expect(page.get_by_role("button", name="Save the city")).to_be_disabled()
    page.get_by_role("button", name=re.compile("Remove Description: child")).click()
    dashboard.settle()
    dashboard.choose("Types whose records are all sensitive", "Zgwałcenie")
    page.keyboard.press("Escape")
    press(dashboard, "Save the city")
    expect(page.locator(".sc-headline")).to_have_text("Reviewed")
    assert load_city("Reviewed").incidents["longitude"].isna().tolist() == [True, False, False, True, False, True] * 57


@pytest.mark.slow
def test_an_update_shows_what_it_takes_out_and_that_can_be_put_back(dashboard, town):
    import_city("Resent", town.sources())
    page, tally = dashboard.open("cities", city="Resent").page, ".st-key-top .sc-detail"
    view(dashboard, "Update")
    upload(dashboard, "Incident files", town.write(town.incidents[100:].drop([150, 222]), "full.csv"))
    for name in ("Crime groups", "Update"):
        view(dashboard, name)
    press(dashboard, "Read the files")
    expect(page.locator(".sc-verdict")).to_contain_text("Left out: 2 missing from a later export")
    for outcome in ("None was left out", "2 missing from a later export"):
        page.get_by_text("Keep the records that these files lack").click()
        expect(page.locator(".sc-verdict")).to_contain_text(outcome)
        dashboard.settle()
    assert len(load_city("Resent").incidents) == 342
    press(dashboard, "Save the update")
    expect(page.locator(tally)).to_contain_text("340 of 342 offenses counted")
    view(dashboard, "Update")
    press(dashboard, "Put them back")
    expect(page.locator(tally)).to_contain_text("342 of 342 offenses counted")

    view(dashboard, "Update")
    page.get_by_role("spinbutton", name=re.compile("^month")).click()
    page.keyboard.type("01052025")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    dashboard.settle()
    press(dashboard, "Read the files")
    press(dashboard, "Save the update")
    expect(page.get_by_text("The record runs to Jan 5, 2025.")).to_be_visible()


def test_a_fetch_that_would_take_records_out_waits_to_be_saved(dashboard, town, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Services(town) as services:
        import_city("Fed", Sources(town.areas, feed=f"{services.url}/resource/abcd-1234.json", since="2024-01-01"))
        services.rows = services.rows.drop([690, 710])
        page = dashboard.open("cities", city="Fed").page
        view(dashboard, "Update")
        press(dashboard, "Fetch the latest incidents")
        expect(page.locator(".sc-verdict")).to_contain_text("2 missing from a later export")
        assert len(load_city("Fed").incidents) == 730
        press(dashboard, "Save the update")
        expect(page.locator(".st-key-top .sc-detail")).to_contain_text("728 of 730 offenses counted")
        services.shutdown()


@pytest.mark.slow
def test_a_city_is_asked_about_updated_grouped_exported_and_removed(dashboard, town):
    name = "<b>{{ 1+1 }}</b> ../Świerczów"
    rows = offenses([*range(36)] * 2, last="2024-01-12")
    page = start(dashboard, name, town.areas, town.write(rows, "a.csv", date_format="%m/%d/%Y %H:%M"))
    press(dashboard, "Read the files")
    expect(page.get_by_role("alert")).to_contain_text("could be month or day first")
    dashboard.choose(r"Which comes first in these dates\?", "Month first: 01/02 is January 2")
    press(dashboard, "Save the city")
    expect(page.locator(".sc-headline")).to_have_text(name)

    view(dashboard, "Update")
    more = pd.concat([rows[60:], offenses([1] * 8, first="2024-01-12", last="2024-01-12 09:00", prefix="x")])
    upload(dashboard, "Incident files", town.write(more, "b.csv", date_format="%m/%d/%Y %H:%M"))
    press(dashboard, "Read the files")
    press(dashboard, "Save the update")
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text("80 of 80 offenses counted")

    view(dashboard, "Crime groups")
    page.get_by_label("Its name", exact=True).fill("Property")
    dashboard.choose("Single types in it", "Burglary")
    page.keyboard.press("Escape")
    press(dashboard, "Save the group")
    expect(page.get_by_text("Saved Property.")).to_be_visible()
    assert load_city(name).groups["Property"].types == ("Burglary",)

    view(dashboard, "Export or remove")
    with page.expect_download() as download:
        press(dashboard, "Download the full backup")
    download.value.save_as(archive := town.folder / download.value.suggested_filename)
    press(dashboard, "Remove this city")
    assert name in city_names()
    press(dashboard, "Remove it")
    expect(page.get_by_text(f"Removed {name}.")).to_be_visible()
    assert name not in city_names()

    view(dashboard, "Add a city")
    page.get_by_label("Name", exact=True).fill("Carried over")
    page.get_by_text("Or a full backup").click()
    upload(dashboard, "Exported city", archive)
    press(dashboard, "Read the files")
    press(dashboard, "Save the city")
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text("80 of 80 offenses counted")
