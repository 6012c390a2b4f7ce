"""A shared server in the real browser, with a local provider."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from spatialcrime.paths import DASHBOARD
from tests.helpers.dashboard import Dashboard, free_port, needs_chromium, serve
from tests.helpers.provider import ANA, BEN, events, needs_provider, provider, share, sign_in
from tests.ui.browser.test_cities import upload, view

pytestmark = [needs_chromium, needs_provider]
CITY = "St. Louis region"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """The server's URL, its data folder, and a way to change its settings."""
    home, port = tmp_path_factory.mktemp("shared"), free_port()
    with provider() as issuer, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPATIALCRIME_HOME", str(home))

        def settings(**changes):
            share(home, f"http://127.0.0.1:{port}", issuer, **changes)

        settings()
        with serve(port=port) as url:
            yield url, home, settings


def visit(browser, url, path="", **parameters):
    dashboard = Dashboard(browser, url)
    # The provider's own page would fetch a style sheet from the internet.
    dashboard.page.route(re.compile("^https:"), lambda route: route.abort())
    return dashboard.open(path, **parameters)


def test_a_cold_deep_link_survives_sign_in_and_nothing_is_served_before_it(browser, shared):
    url, home, _ = shared
    ana = visit(browser, url, "cities", city=CITY, model="bym")
    expect(ana.page.get_by_text("Sign in with your work account")).to_be_visible()
    assert len(ana.requests) == 1
    page = sign_in(ana, "cy@police.example")
    expect(page.get_by_text("cy@police.example has no access")).to_be_visible()
    sign_in(ana, ANA, "Use another account")
    expect(page.locator(".sc-headline")).to_have_text(CITY)
    expect(page.get_by_test_id("stSidebar")).to_contain_text(ANA)

    ana.link_to("Risk map").click()
    expect(page.locator(".st-key-top .sc-detail")).to_contain_text("BYM")
    assert ana.pixels()[1] > 40_000
    with page.expect_download() as download:
        page.get_by_role("button", name="Download areas (CSV)").click()
    last = events(home)[-1]
    assert (last["user"], last["action"], last["city"], last["file"]) == (ANA, "export", CITY, "areas.csv")

    files = [download.value.url, next(request for request in ana.requests if request.endswith(".json"))]
    stranger = browser.new_context().request
    assert [(page.request.get(file).status, stranger.get(file).status) for file in files] == [(200, 401)] * 2
    assert ana.errors == []

    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="End session").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    assert page.request.get(files[1]).status == 401
    page.close()


@pytest.mark.slow
def test_changes_are_logged_by_name_and_access_ends_with_the_listing(browser, shared, town):
    url, home, settings = shared
    ben = visit(browser, url, "cities", city=CITY)
    page = sign_in(ben, BEN)
    view(ben, "Add a city")
    page.get_by_label("Name", exact=True).fill("Town")
    upload(ben, "Boundaries", town.areas)
    upload(ben, "Incident files", town.sources().incidents)
    page.get_by_role("button", name="Read the files").click()
    page.get_by_role("button", name="Save the city").click()
    expect(page.locator(".sc-headline")).to_have_text("Town")
    page.get_by_role("radio", name="Export or remove").click()
    page.get_by_role("button", name="Remove this city").click()
    page.get_by_role("button", name="Remove it").click()
    expect(page.get_by_text("Removed Town.")).to_be_visible()
    assert [(e["user"], e["action"]) for e in events(home) if e["city"] == "Town"] == [(BEN, "import"), (BEN, "remove")]

    settings(allow=[ANA])
    with page.expect_request("**/_stcore/health"):
        ben.link_to("Risk map").click()
    expect(page.locator("iframe")).to_have_count(0)
    assert page.reload().status == 403
    settings()
    page.close()


@pytest.mark.long
def test_long_runs_wait_in_line_and_only_their_owner_sees_them(browser, shared):
    pages = [sign_in(visit(browser, shared[0], city=CITY, model=m), who) for who, m in ((ANA, "bym"), (BEN, "leroux"))]
    sidebars = [page.get_by_test_id("stSidebar") for page in pages]
    for page, sidebar in zip(pages, sidebars, strict=True):
        page.get_by_role("tab", name="Check with PyMC").click()
        expect(sidebar.get_by_role("progressbar")).to_have_count(0)
        page.get_by_role("button", name="Check with PyMC").click()
        expect(sidebar.get_by_role("progressbar")).to_be_visible()
    pages[1].reload()
    expect(sidebars[1]).to_contain_text("number 1 in line")
    sidebars[0].get_by_role("button", name="Cancel").click()
    expect(sidebars[1]).to_contain_text(re.compile("Compiling|Sampling"))
    expect(sidebars[0].get_by_role("progressbar")).to_have_count(0)


def test_streamlit_refuses_to_listen_beyond_this_machine_without_sign_in(empty_home):
    options = ["--server.address=0.0.0.0", f"--server.port={free_port()}", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", DASHBOARD / "app.py", *options]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    assert "Sign-in is not set up" in ended.stderr
    assert "Traceback" not in ended.stderr
