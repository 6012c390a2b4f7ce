"""The dashboard in headless Chromium."""

import json
import re
import subprocess
import sys
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pandas as pd
import pytest
from playwright.sync_api import expect

from spatialcrime import import_city
from spatialcrime.paths import DASHBOARD
from tests.helpers.dashboard import MAP_FRAME, Dashboard, needs_chromium, serve
from tests.helpers.shared import needs_shared
from tests.helpers.town import offenses

pytestmark = needs_chromium


def click_map(dashboard):
    """On the area nearest the middle of the view."""
    point = dashboard.map.evaluate("""() => {
      const { map } = areaMap, away = (place) => map.distance(place, map.getCenter());
      const centers = Object.values(map._layers).filter((layer) => layer.feature).map((layer) => layer.getCenter());
      return map.latLngToContainerPoint(centers.sort((a, b) => away(a) - away(b))[0]);
    }""")
    dashboard.page.locator(MAP_FRAME).click(position=point)


def assert_refuses_relayed_visitors(url):
    with pytest.raises(HTTPError, match="403"):
        urlopen(Request(url, headers={"X-Real-IP": "192.0.2.7"}), timeout=30)


def test_pick_slide_and_click(dashboard):
    page = dashboard.open(city="Demo City").page
    assault, painted = dashboard.pixels()
    assert painted > 100_000
    expect(page.locator(".sc-badge")).to_have_text("Simulated data")
    box = page.locator(MAP_FRAME).bounding_box()
    assert box["y"] + box["height"] < 768

    dashboard.choose("Period", "2022")
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text("2022")
    assert dashboard.pixels()[0] != assault

    page.get_by_role("combobox", name="Crime").press("Backspace")
    expect(page.get_by_role("alert")).to_contain_text("Choose a crime")
    page.keyboard.press("Escape")
    dashboard.choose("Crime", "Theft")
    page.keyboard.press("Escape")
    expect(page.locator(".sc-headline")).to_contain_text("Theft")
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text("2022")

    frame = dashboard.map
    frame.locator(".leaflet-control-zoom-in").click()
    dashboard.settle()
    view = "() => [areaMap.map.getZoom(), areaMap.map.getCenter(), document.querySelector('.legend').innerText]"
    before, border = frame.evaluate(view), dashboard.pixels()[0]
    dashboard.slider.press("Home")
    expect(page.get_by_text("vs. border only")).to_be_visible()
    dashboard.settle()
    assert dashboard.pixels()[0] != border
    # The same frame still answers, so the map was not rebuilt.
    assert frame.evaluate(view) == before
    assert "commuting%3A1" in page.url

    seen = {dashboard.pixels()[0]}
    for control in ("Observed", "Relative risk", "Chance well above", "Residual", "Commuting ties"):
        page.get_by_text(control, exact=True).first.click()
        dashboard.settle()
        seen.add(dashboard.pixels()[0])
    dashboard.choose("Outline", "No outlines")
    assert len(seen | {dashboard.pixels()[0]}) == 7

    for _ in range(2):
        click_map(dashboard)
        expect(page.get_by_text(re.compile(r"neighbors · ID \d+"))).to_be_visible()
        page.get_by_role("button", name="Close").first.click()
        expect(page.locator(".sc-title")).to_have_count(0)
        dashboard.settle()

    page.get_by_role("combobox", name="Find an area").press_sequentially("Docklands 1")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".sc-title")).to_contain_text(" & ")
    page.go_back()
    expect(page.locator(".sc-title")).to_have_count(0)
    dashboard.settle()

    ranked = page.get_by_test_id("stDataFrame").first
    ranked.hover(position={"x": 60, "y": 50})
    ranked.click(position={"x": 60, "y": 50}, delay=100)
    picked = page.locator(".sc-title").inner_text()

    with page.expect_download() as download:
        page.get_by_role("button", name="Download areas").click()
    areas = pd.read_csv(download.value.path())
    assert (len(areas), areas["Area"][0]) == (600, picked)
    assert "(simulated) · 2022" in areas["Source"][0]


@pytest.mark.slow
def test_the_question_follows_page_switches_and_reloads(dashboard):
    page = dashboard.open(city="Demo City", crime="Robbery", neighbors="commuting:17", model="bym").page
    for action in (page.get_by_role("link", name="Cities").click, page.reload):
        dashboard.settle()
        action()
        expect(page.locator(".sc-headline")).to_have_text("Demo City")
    dashboard.link_to("Risk map").click()
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text(
        "BYM model · border neighbors and commuting above 17"
    )
    expect(page.locator(".sc-headline")).to_contain_text("Robbery")
    dashboard.choose("City", "St. Louis region")
    expect(page.locator(".sc-headline")).to_contain_text("Homicide")
    expect(page.get_by_text("no commuting data")).to_be_visible()
    assert dashboard.map.evaluate("Object.values(areaMap.map._layers).filter(layer => layer.feature).length") == 78
    dashboard.choose("City", "Demo City")
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text(
        "BYM model · border neighbors and commuting above 17"
    )
    dashboard.choose("Period", "2022")
    for step, shown in [
        (page.go_back, "Robbery.* 2025 .*BYM"),
        (page.go_back, "Homicide"),
        (page.go_forward, "Robbery.* 2025 .*BYM"),
        (page.go_forward, "Robbery.* 2022 .*BYM"),
        (partial(page.evaluate, "history.go(-4)"), "^Demo City"),
    ]:
        step()
        expect(page.locator(".st-key-top")).to_contain_text(re.compile(shown, re.DOTALL))
        dashboard.settle()


@pytest.mark.slow
def test_pymc_runs_in_the_background(dashboard, home):
    page = dashboard.open(city="St. Louis region").page
    tab, start = page.get_by_role("tab", name="Check with PyMC"), page.get_by_role("button", name="Check with PyMC")
    tab.click()
    start.click()
    page.get_by_test_id("stSidebar").get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("The run was canceled.")).to_be_visible()

    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_test_id("stSidebar").get_by_role("progressbar")).to_be_visible()
    page.get_by_role("link", name="Cities").click()
    expect(page.locator(".sc-headline")).to_have_text("St. Louis region")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_count(0, timeout=300_000)
    dashboard.link_to("Risk map").click()
    tab.click()
    expect(page.get_by_text("PyMC converged")).to_be_visible()
    expect(page.get_by_text("The two engines agree")).to_be_visible()
    page.get_by_text("Show PyMC’s result").click()
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text("by PyMC")

    page.get_by_test_id("stPopoverButton").filter(has_text="Pin", visible=True).first.click()
    page.get_by_role("button", name="Pin to the briefing").click()
    expect(page.get_by_text("It is number 1")).to_be_visible()
    (pin,) = home.glob("cities/st*louis*region*/pins/*.json")
    pin.write_text(json.dumps(json.loads(pin.read_text()) | {"fingerprint": "earlier", "provenance": "earlier"}))
    dashboard.open("briefing", city="St. Louis region")
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator(".sc-detail").filter(has_text="by PyMC").first).to_be_visible(timeout=300_000)
    pin.unlink()


def test_names_stay_text_and_failures_stay_plain(dashboard, town):
    name = "<b>{{ 1+1 }}</b> ![x](x.png) `Świerczów` map_div2"
    rows = pd.concat([town.incidents.assign(Offense=name), offenses([1, 2, 3], "Arson")]).assign(Neighborhood=name)
    import_city(name, town.sources(rows, table=[town.table.rename(columns={"bars": name})]))
    page = dashboard.open(city=name, crime=name, covariates=name).page
    expect(page.locator(".sc-headline")).to_contain_text(name)
    expect(page.get_by_test_id("stMain").locator(".sc-list").first).to_contain_text(name)
    expect(dashboard.map.locator(".district")).to_have_text(name)
    click_map(dashboard)
    expect(dashboard.map.locator(".leaflet-tooltip")).to_contain_text(name)
    expect(page.locator(".sc-title")).to_contain_text(name)

    dashboard.open(**{"city": name, "crime": "Arson", "from": "2024-02-03", "to": "2024-11-05"})
    expect(page.get_by_role("alert")).to_contain_text("fewer than 10 incidents")
    dashboard.open(city="Demo City", neighbors="nonsense")
    expect(page.get_by_role("alert")).to_contain_text("This link could not be followed")
    assert dashboard.pixels()[1] > 0


@needs_shared
def test_a_real_city_is_drawn(dashboard, real_city):
    real_city("DC")
    page = dashboard.open(city="DC").page
    border, painted = dashboard.pixels()
    assert painted > 40_000
    expect(page.locator(".sc-headline")).to_contain_text(re.compile("^Assault: .* well above"))
    assert dashboard.clipped() == {}
    click_map(dashboard)
    expect(page.locator(".sc-title")).to_contain_text(" & ")
    page.get_by_text("Sphere of influence").click()
    expect(page.get_by_text("vs. border only")).to_be_visible()
    dashboard.settle()
    assert dashboard.pixels()[0] != border


def test_a_basemap_loads_only_from_the_server_that_is_set(browser, monkeypatch):
    asked = []

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as tiles:
        Thread(target=tiles.serve_forever, daemon=True).start()
        monkeypatch.setenv("SPATIALCRIME_BASEMAP", f"http://127.0.0.1:{tiles.server_port}/{{z}}/{{x}}/{{y}}.png")
        with serve() as url:
            dashboard = Dashboard(browser, url).open(city="St. Louis region")
            assert dashboard.pixels()[1] > 40_000
            dashboard.settle()
        tiles.shutdown()
    assert asked
    assert all(f":{tiles.server_port}/" in request for request in dashboard.outside_requests())


def test_a_checkout_refuses_other_machines(url):
    assert_refuses_relayed_visitors(url)


@pytest.mark.long
def test_a_wheel_opens_the_same_dashboard_from_another_folder(browser, tmp_path, monkeypatch, empty_home):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=DASHBOARD, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    with serve(cwd=tmp_path) as url:
        dashboard = Dashboard(browser, url).open()
        assert dashboard.pixels()[1] > 100_000
        expect(dashboard.page.locator(".sc-badge")).to_be_visible()
        assert dashboard.outside_requests() == []
        assert_refuses_relayed_visitors(url)
    assert list(tmp_path.glob("installed/spatialcrime/engine/__pycache__/*.nbi")), "the checkout ran, not the wheel"
