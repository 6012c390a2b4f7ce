"""The pages other than the Risk map and Cities, and the model settings, in headless Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from spatialcrime import import_city
from tests.helpers.dashboard import Dashboard, needs_chromium
from tests.helpers.town import IDS, offenses

pytestmark = needs_chromium
VIEW = "() => [areaMap.map.getZoom(), areaMap.map.getCenter().lat.toFixed(3)]"


def headline(page):
    return expect(page.locator(".sc-headline"))


def finish(dashboard):
    expect(dashboard.page.get_by_role("progressbar")).to_have_count(0, timeout=180_000)
    dashboard.settle()


@pytest.mark.slow
def test_commuting(dashboard):
    page = dashboard.open("commuting", city="Demo City", crime="Assault").page
    headline(page).to_contain_text("commuting ties help")
    expect(page.get_by_text(re.compile(r"at \d+ of the 2\d cutoffs,"))).to_be_visible(timeout=180_000)
    finish(dashboard)
    assert dashboard.clipped() == {}
    before = [dashboard.pixels(number)[0] for number in range(3)]
    assert len(set(before)) == 3

    page.get_by_role("slider", name="Tie two areas").press("End")
    expect(page.get_by_text("With ties of more than 3 commuters")).to_have_count(0)
    dashboard.settle()
    assert [dashboard.pixels(number)[0] == before[number] for number in range(3)] == [True, False, False]
    expect(page.get_by_role("radio", name="Shared border")).to_be_checked()
    assert "neighbors" not in page.url
    assert page.get_by_role("progressbar").count() == 0

    view = dashboard.map_at(2).evaluate(VIEW)
    dashboard.map_at(0).locator(".leaflet-control-zoom-in").click()
    page.wait_for_timeout(1000)
    assert dashboard.map_at(2).evaluate(VIEW) == dashboard.map_at(0).evaluate(VIEW) != view

    explored = page.get_by_text("With ties of more than").inner_text().split()[-2]
    page.get_by_role("button", name="Use these ties on every page").click()
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text(f"commuting above {explored}")
    dashboard.link_to("Commuting").click()
    page.get_by_role("button", name="Map it with these ties").click()
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text("commuting above 3, at a learned weight")
    headline(page).to_contain_text("well above")


@pytest.mark.slow
def test_hot_and_cold_spots(dashboard):
    page = dashboard.open("spots", city="Demo City", crime="Theft").page
    headline(page).to_contain_text(re.compile(r"Theft: \d+ hot spots.*There are \d+ cold spots"))
    expect(page.get_by_role("combobox", name=re.compile("Period$"))).to_have_value("The whole record")
    expect(page.get_by_text("It was tested on 3 years, 2023 to 2025")).to_be_visible(timeout=120_000)
    finish(dashboard)
    assert dashboard.clipped() == {}
    before = dashboard.pixels(1)[0]
    page.get_by_role("slider", name="Step through the periods").press("End")
    expect(page.get_by_text("Relative risk, 2025")).to_be_visible()
    dashboard.settle()
    assert dashboard.pixels(1)[0] != before

    page.get_by_test_id("stDataFrame").first.click(position={"x": 60, "y": 50})
    expect(page.get_by_role("combobox", name="Find an area")).to_have_value(re.compile(" & .* · Docklands"))
    expect(page.get_by_text("Hot spot. Chance that it is high")).to_be_visible()
    page.get_by_role("radio", name="By quarter").click()
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text("by quarter")
    assert "by=quarter" in page.url
    page.get_by_role("button", name="Cancel").click()


@pytest.mark.slow
def test_comparing_can_be_canceled_and_resumed(dashboard):
    page = dashboard.open("compare_models", city="St. Louis region", covariates="deprivation").page
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("canceled")
    headline(page).to_contain_text("still to be fitted")
    page.get_by_role("button", name="Resume").click()
    headline(page).to_contain_text("Homicide: use the ", timeout=180_000)
    assert len({dashboard.pixels(number)[0] for number in range(3)}) == 3
    expect(page.get_by_text(re.compile("spatial confounding"))).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download model comparison").click()
    table = pd.read_csv(download.value.path())
    assert len(table) == 22
    assert table["Source"].str.contains("St. Louis region").all()
    assert list(table)[:2] == page.locator(".sc-sheet th").all_text_contents()[:2]
    assert dashboard.clipped() == {}


def test_controls_that_load_after_a_rerun_keep_the_links_neighbors(dashboard):
    held = []
    dashboard.page.route(re.compile(r"/(Slider|Radio)\..*\.js"), lambda route: held.append(route))
    page = dashboard.open("compare_models", city="Demo City", crime="Burglary", neighbors="commuting:17").page
    page.get_by_role("button", name="Cancel").wait_for()
    headline(page).not_to_have_text(page.locator(".sc-headline").inner_text())
    for route in held:
        route.continue_()
    dashboard.slider.wait_for()
    page.get_by_role("link", name="Cities").click()
    headline(page).to_have_text("Demo City")
    assert "commuting%3A17" in page.url


@pytest.mark.slow
def test_risk_factors(dashboard):
    page = dashboard.open("risk_factors", city="Demo City", crime="Theft", covariates=["liquor_outlets", "income"]).page
    headline(page).to_contain_text(
        "“Liquor outlets”. Where it is higher, crime is higher. No factor’s", timeout=180_000
    )
    finish(dashboard)
    expect(page.locator(".sc-verdict").first).to_contain_text("does not really vary")
    smooth = dashboard.pixels(0)[0]
    dashboard.choose("Local model", "Geographically weighted (GWPR)")
    expect(page.get_by_text("bisquare windows of the nearest")).to_be_visible()
    assert dashboard.pixels(0)[0] != smooth
    heat = dashboard.map_at(2)
    expect(heat.locator(".leaflet-image-layer")).to_be_visible()
    expect(heat.locator(".legend")).to_contain_text("Liquor outlets")
    expect(
        page.get_by_text(re.compile(r"of 8 measures ha\w+ a clear link with it.* Liquor outlets \(more"))
    ).to_be_visible()
    page.get_by_role("tab", name="Prior sensitivity").click()
    expect(page.get_by_text("same under each of these priors")).to_be_visible()
    assert dashboard.clipped() == {}


@pytest.mark.long
def test_model_settings_reach_the_fit_and_the_link(dashboard):
    page = dashboard.open(city="St. Louis region").page
    detail = expect(page.locator(".st-key-top .sc-detail"))
    page.get_by_text("Model settings").click()
    dashboard.choose("Model", "Spatial lag")
    expect(page.get_by_text("Spillover is what an area gets")).to_be_visible()
    dashboard.choose("Model", "Geographically weighted (GWPR)")
    page.get_by_role("spinbutton", name="Bandwidth, in areas").fill("60")
    page.keyboard.press("Enter")
    detail.to_contain_text("the nearest 60 areas")
    dashboard.choose("Model", "Besag")
    page.get_by_text("Complete areas only").click()
    detail.to_contain_text("complete areas only")
    page.get_by_text("Priors", exact=True).click()
    page.get_by_label("Bound", exact=True).fill("0.5")
    page.keyboard.press("Enter")
    detail.to_contain_text("own priors")
    dashboard.settle()
    page.reload()
    detail.to_contain_text("complete areas only · Besag model · border neighbors · own priors")
    page.locator(".sc-about summary").click()
    expect(page.locator(".sc-about").get_by_text("Besag, negative binomial")).to_be_visible()
    page.get_by_text("Priors", exact=True).click()
    page.get_by_role("button", name="Restore the usual priors").click()
    detail.not_to_contain_text("own priors")


def test_a_slow_fit_can_be_canceled(dashboard):
    page = dashboard.open(city="Demo City", crime="Burglary", model="svc", neighbors="commuting:1").page
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("The fit was canceled")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    page.get_by_role("button", name="Fit it after all").click()
    page.get_by_role("button", name="Cancel").click()


@pytest.mark.parametrize("path", ["commuting", "risk_factors"])
def test_names_stay_text(dashboard, town, path):
    name = "<i>{{ 1+1 }}</i> ![x](x.png) a/b"
    flows = pd.DataFrame({"home": IDS[:9], "work": IDS[20:29], "commuters": 6})
    table = town.table.rename(columns={"bars": name})
    import_city(name, town.sources(town.incidents.assign(Offense=name), table=[table], commuting=[flows]))
    page = dashboard.open(path, city=name, crime=name, covariates=name).page
    headline(page).to_contain_text(name)
    expect(page.locator(".js-plotly-plot").filter(has_text="<i>{{ 1+1 }}</i>").first).to_be_visible(timeout=120_000)
    finish(dashboard)


@pytest.mark.slow
def test_pin_present_and_hand_out(dashboard, town, tmp_path):
    name, note = "<b>{{ 1+1 }}</b> ../Świerczów", "![x](x.png) </script> =1+1"
    flows = pd.DataFrame({"home": IDS[:18], "work": IDS[18:], "commuters": range(2, 20)})
    counts = offenses(np.repeat(range(36), np.arange(36) % 7 * 6)).assign(Neighborhood=name)
    import_city(name, town.sources(counts, commuting=[flows]))
    page = dashboard.open(city=name).page
    headline(page).to_contain_text("well above")
    on_screen = [page.locator(part).first.inner_text() for part in (".sc-headline", ".sc-figures b", ".sc-list li")]
    for number in range(2):
        page.get_by_test_id("stPopoverButton").filter(has_text="Pin", visible=True).nth(number).click()
        page.get_by_role("textbox", name="Note").fill(note)
        page.get_by_role("button", name="Pin to the briefing").click()
        expect(page.get_by_text(f"It is number {number + 1}")).to_be_visible()
        if not number:
            with page.expect_download() as download:
                page.get_by_role("button", name="Download risk map").click()
            assert download.value.suggested_filename == "b-1-1-b-świerczów-burglary-risk-map.png"
        page.keyboard.press("Escape")
        expect(page.get_by_role("textbox", name="Note")).to_have_count(0)

    import_city(name, town.sources(counts[60:], commuting=[flows]))
    dashboard.open("briefing", city=name)
    expect(page.get_by_role("alert")).to_contain_text(["changed since"] * 2)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download web page").click()
    download.value.save_as(tmp_path / "briefing.html")

    page.get_by_role("button", name="Present").click()
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    slide = page.locator(".st-key-slide")
    expect(slide.locator(".sc-headline")).to_have_text(on_screen[0])
    expect(slide.locator(".sc-lead")).to_have_text(note)
    dashboard.settle()
    pinned = dashboard.pixels()
    dashboard.slider.press("Home")
    expect(page.get_by_text("+18 vs. border only")).to_be_visible()
    expect(page.locator(".sc-kicker")).to_contain_text("What if?")
    dashboard.settle()
    assert dashboard.pixels() != pinned
    page.keyboard.press("PageDown")
    expect(page.locator(".sc-lead").last).to_have_text(on_screen[2])
    page.keyboard.press("PageUp")
    dashboard.map.locator(".leaflet-control-zoom-in").click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Refresh").filter(has_not_text="Refresh all", visible=True).first.click()
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(page.locator(".sc-source")).to_contain_text(f"{len(counts) - 60} incidents")
    page.get_by_role("button", name="Down", exact=False).filter(has_not_text="Download", visible=True).first.click()
    expect(page.locator(".sc-kicker").first).to_contain_text("1. What goes with it")
    page.get_by_role("button", name="Show the standard briefing").click()
    page.get_by_role("button", name="Pin all of these").click()
    headline(page).to_contain_text("9 pinned views")
    assert dashboard.clipped() == {}

    handout = Dashboard(page.context.browser, "file:")
    handout.page.context.set_offline(True)
    handout.page.goto((tmp_path / "briefing.html").as_uri())
    shown = [handout.page.locator(part).inner_text() for part in ("#view-1 h3", "#view-1 .tiles b >> nth=0")]
    assert (shown, handout.page.locator(".lead").all_inner_texts()) == (on_screen[:2], [note, note, on_screen[2]])
    frame = handout.page.locator("iframe").content_frame
    frame.locator(".legend b").wait_for()
    frame.locator("#map").hover()
    expect(frame.locator(".leaflet-tooltip")).to_contain_text(name)
    assert (handout.errors, handout.outside_requests()) == ([], [])
    handout.page.close()
