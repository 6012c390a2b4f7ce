"""Seconds from a click to the repainted Washington DC page, in headless Chromium: cutoffs, layers and pages.

python -m benchmarks.slider
"""

import os
import statistics
import tempfile
from contextlib import contextmanager

from playwright.sync_api import expect

from spatialcrime import import_city
from spatialcrime.city.commuting import commuting_ties, cutoff_stops
from spatialcrime.views.layers import LAYERS
from tests.helpers.dashboard import Dashboard, chromium, serve
from tests.helpers.shared import REAL_CITIES

# Both clocks are the browser's. The second animation frame after a paint comes once it is on the screen.
WATCH_RELEASE = "() => addEventListener('pointerup', () => { window.released = Date.now(); }, true)"
WATCH_PAINT = """() => {
  const paint = window.areaMap.paint;
  window.areaMap.paint = (state) => {
    paint(state);
    requestAnimationFrame(() => requestAnimationFrame(() => { window.painted = Date.now(); }));
  };
}"""
# Until a headline other than the present one is on the screen.
WATCH_HEADLINE = """() => {
  const headline = () => document.querySelector(".sc-headline")?.textContent, before = headline();
  const look = () => requestAnimationFrame(
    headline() && headline() !== before ? () => { window.painted = Date.now(); } : look);
  look();
}"""
PAGES = ["Hot and cold spots", "Commuting", "Risk factors", "Cities", "Risk map"]


@contextmanager
def washington():
    """Yields the browser, the server's URL and the slider's stops."""
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        os.environ["SPATIALCRIME_HOME"] = home
        stops = cutoff_stops(commuting_ties(import_city("DC", REAL_CITIES["DC"])))
        with serve() as url:
            yield browser, url, stops


def watched(browser, url, crime):
    dashboard = Dashboard(browser, url).open(city="DC", crime=crime)
    dashboard.map.evaluate(WATCH_PAINT)
    dashboard.page.evaluate(WATCH_RELEASE)
    dashboard.settle()
    return dashboard


def until_painted(dashboard, frame, click):
    frame.evaluate("window.painted = 0")
    click()
    frame.wait_for_function("window.painted", polling=100)
    seconds = (frame.evaluate("window.painted") - dashboard.page.evaluate("window.released")) / 1000
    dashboard.settle()
    return seconds


def slide(dashboard, stops, cutoff):
    page, thumb = dashboard.page, dashboard.slider.bounding_box()
    track = page.locator('[data-testid="stSidebar"] [data-testid="stSlider"]').first.bounding_box()
    x, y = track["x"] + 6 + stops.index(cutoff) / len(stops) * (track["width"] - 12), thumb["y"] + thumb["height"] / 2
    seconds = until_painted(dashboard, dashboard.map, lambda: page.mouse.click(x, y))
    assert page.url.endswith(f"commuting%3A{cutoff}"), page.url
    return seconds


def change_layer(dashboard, layer):
    return until_painted(dashboard, dashboard.map, dashboard.page.get_by_role("radio", name=layer, exact=True).click)


def switch_page(dashboard, title):
    page = dashboard.page
    page.evaluate(WATCH_HEADLINE)
    seconds = until_painted(dashboard, page, dashboard.link_to(title).click)
    expect(page.get_by_role("progressbar")).to_have_count(0, timeout=600_000)
    dashboard.settle()
    return seconds


def show(name, seconds, target):
    slowest = max(seconds, key=seconds.get)
    print(
        f"{name}: median {statistics.median(seconds.values()):.2f} s, slowest {seconds[slowest]:.2f} s ({slowest}), "
        f"over {len(seconds)} clicks (target {target} s)",
        flush=True,
    )


def main():
    with washington() as (browser, url, stops):
        dashboard, layers = watched(browser, url, "Assault"), list(LAYERS.values())
        show("Layer", {layer: change_layer(dashboard, layer) for layer in [*layers[1:], layers[0]]}, 0.5)
        for name, target in (("New cutoff", 1.0), ("Seen cutoff", 0.3)):
            show(name, {cutoff: slide(dashboard, stops, cutoff) for cutoff in stops}, target)
        for name in ("New page, with its first fit", "Seen page"):
            show(name, {title: switch_page(dashboard, title) for title in PAGES}, 0.5)


if __name__ == "__main__":
    main()
