"""Streets on the live map, the zoom that a pin keeps, and an initiative drawn by hand."""

import re

import numpy as np
from playwright.sync_api import expect

from spatialcrime import import_city, load_city
from spatialcrime.briefing import pins
from spatialcrime.city import initiatives
from tests.helpers.dashboard import MAP_FRAME, needs_chromium
from tests.helpers.town import center, lake, offenses, streets

pytestmark = needs_chromium


def street_town(town, name):
    lines = streets().replace("Oak Ave", "<i>{{ 1+1 }} Ave")
    rows = offenses(np.random.default_rng(0).integers(36, size=2000), first="2022-01-01")
    import_city(name, town.sources(rows, streets=town.write(lines, "s.geojson"), water=town.write(lake(), "w.geojson")))


def test_a_street_is_found_and_named_and_a_pin_keeps_the_zoom(dashboard, town):
    street_town(town, "Streets")
    page = dashboard.open(city="Streets").page
    dashboard.map.evaluate("at => { areaMap.map.setView(at, 16, { animate: false }); }", center(16)[::-1])
    expect(dashboard.map.locator(".street").filter(has_text="<i>{{ 1+1 }} Ave").first).to_have_count(1)
    dashboard.settle()
    page.get_by_role("button", name="Pin").first.click()
    page.get_by_role("button", name="Pin to the briefing").click()
    expect(page.get_by_text("Pinned.")).to_be_visible()
    (south, west), (north, east) = pins.read(load_city("Streets"))[0].view.map["bounds"]
    assert center(15)[0] < west < center(16)[0] < east < center(17)[0]
    assert south < center(16)[1] < north

    page.keyboard.press("Escape")
    dashboard.choose("Find an area, district or street", "Ash Ave · street")
    assert abs(dashboard.map.evaluate("areaMap.map.getCenter().lng") - center(0)[0]) < 0.02


def test_an_initiative_is_drawn_and_saved(dashboard, town):
    street_town(town, "Drawn")
    page = dashboard.open("initiatives", city="Drawn", places="drawn", began="2024-06-01").page
    expect(page.locator(".sc-headline")).to_contain_text("Click the shape’s corners")
    for number, corner in enumerate(np.add(center(14), [(-0.002, -0.002), (0.004, -0.002), (-0.002, 0.004)]), 1):
        at = dashboard.map.evaluate("at => areaMap.map.latLngToContainerPoint(at)", corner[::-1].tolist())
        page.locator(MAP_FRAME).click(position=at)
        page.wait_for_url(lambda url, count=number: url.count("corner=") == count)
        dashboard.settle()
    expect(page.locator(".sc-headline")).to_contain_text("Burglary in the place: the data cannot tell")
    assert dashboard.clipped() == {}
    page.get_by_role("button", name="Save it").click()
    page.get_by_role("textbox", name="Name").fill("<b>Patrol")
    page.get_by_role("button", name="Save the initiative").click()
    expect(page.locator(".sc-headline")).to_contain_text(re.compile("^<b>Patrol. "))
    assert list(initiatives.stored("Drawn")) == ["<b>Patrol"]
