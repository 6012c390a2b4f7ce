"""The Mobility and Districts pages in headless Chromium."""

from playwright.sync_api import expect

from spatialcrime import import_city, load_city
from tests.analyses.test_districts import strips, two_years
from tests.helpers.dashboard import needs_chromium
from tests.importing.test_trips import by_point, rides
from tests.ui.browser.test_cities import press, upload, view

pytestmark = needs_chromium


def test_trips_go_in_on_the_cities_page_and_come_out_as_flows(dashboard, town):
    import_city("Riders", town.sources(two_years(town)))
    page = dashboard.open("mobility", city="Riders").page
    expect(page.get_by_role("alert")).to_contain_text("Riders has no trips")
    page.get_by_role("link", name="Cities").click()
    view(dashboard, "Update")
    page.get_by_text("Trips, for the Mobility page").filter(visible=True).click()
    upload(dashboard, "Trip files", town.write(by_point(rides(4000, days=200)), "rides.csv"))
    press(dashboard, "Read the files")
    expect(page.get_by_text("4,000 of 4,000 trips counted")).to_be_visible()
    press(dashboard, "Save the update")
    expect(page.locator(".sc-success").first).to_contain_text("Stored Riders")
    assert load_city("Riders").trips["trips"].sum() == 4000

    dashboard.link_to("Mobility").click()
    expect(page.locator(".sc-headline")).to_contain_text("there are too few people passing through to tell")
    expect(page.get_by_role("alert")).to_contain_text("Prediction needs trips and crime for two calendar years")
    page.get_by_role("slider", name="Hour of the week").press("End")
    expect(dashboard.map.locator(".legend b")).to_have_text("Trips passing through, Sun 11 PM")
    dashboard.choose("Network", "Shortest paths")
    expect(dashboard.map.locator(".legend")).to_contain_text("Routed trips")
    dashboard.map.locator("canvas").first.click(position={"x": 420, "y": 200})
    expect(page.locator(".sc-title")).to_contain_text("Tract")
    assert dashboard.clipped() == {}


def test_districts_are_outlined_zoomed_to_and_stay_text(dashboard, town):
    names = ["<b>", "{{ 1+1 }}", "Świerczów"]
    layers = [
        strips(town, "beats.geojson", names, [0, 2, 4, 6]),
        strips(town, "wards.geojson", ["=1+1", "../x"], [0, 3, 6]),
    ]
    import_city("Layers", town.sources(two_years(town), districts=layers))
    page = dashboard.open("districts", city="Layers").page
    expect(page.locator(".sc-verdict").last).to_contain_text("Świerczów is highest")
    expect(page.locator(".sc-sheet").nth(2).locator("td:first-child")).to_have_text([*sorted(names), "Whole city"])
    expect(dashboard.map.locator(".district")).to_have_text(sorted(names))
    assert dashboard.clipped() == {}
    dashboard.choose("Layer of districts", "Wards")
    expect(dashboard.map.locator(".district")).to_have_text(["../x", "=1+1"])
    before = dashboard.map.evaluate("areaMap.map.getCenter().lng")
    dashboard.map.locator(".finder").select_option(label="Świerczów")
    assert dashboard.map.evaluate("areaMap.map.getCenter().lng") > before + 0.01
