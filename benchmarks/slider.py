"""Seconds from releasing the cutoff slider to the repainted Washington DC map, in headless Chromium.

python -m benchmarks.slider
"""

import os
import statistics
import tempfile
import time

from spatialcrime import import_city
from spatialcrime.neighbors.commuting import commuting_ties, cutoff_stops
from tests.dashboard import Dashboard, chromium, serve
from tests.shared import REAL_CITIES

# Both clocks are the browser's. The second animation frame after a paint comes once it is on the screen.
WATCH_RELEASE = "() => addEventListener('pointerup', () => { window.released = Date.now(); }, true)"
WATCH_PAINT = """() => {
  const paint = window.areaMap.paint;
  window.areaMap.paint = (state) => {
    paint(state);
    requestAnimationFrame(() => requestAnimationFrame(() => { window.painted = Date.now(); }));
  };
}"""


def slide(dashboard, frame, share):
    """Click the track at this share of its length."""
    page = dashboard.page
    track = page.locator('[data-testid="stSidebar"] [data-testid="stSlider"]').bounding_box()
    thumb = dashboard.slider.bounding_box()
    frame.evaluate("window.painted = 0")
    page.mouse.click(track["x"] + 6 + share * (track["width"] - 12), thumb["y"] + thumb["height"] / 2)
    frame.wait_for_function("window.painted", polling=100)
    seconds = (frame.evaluate("window.painted") - page.evaluate("window.released")) / 1000
    dashboard.settle()
    return seconds


def main():
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        os.environ["SPATIALCRIME_HOME"] = home
        stops = cutoff_stops(commuting_ties(import_city("DC", REAL_CITIES["DC"])))
        started = time.perf_counter()
        with serve() as url:
            dashboard = Dashboard(browser, url).open(city="DC", crime="Assault")
            frame = dashboard.map
            print(f"Start to first painted map: {time.perf_counter() - started:.1f} s")
            dashboard.settle()
            dashboard.page.evaluate(WATCH_RELEASE)
            frame.evaluate(WATCH_PAINT)
            for name, target in (("New cutoff", 1.0), ("Seen cutoff", 0.3)):
                seconds = {}
                for position, cutoff in enumerate(stops):
                    seconds[cutoff] = slide(dashboard, frame, position / len(stops))
                    assert dashboard.page.url.endswith(f"commuting%3A{cutoff}"), dashboard.page.url
                slowest = max(seconds, key=seconds.get)
                print(
                    f"{name}: median {statistics.median(seconds.values()):.2f} s, slowest {seconds[slowest]:.2f} s "
                    f"at cutoff {slowest}, over {len(stops)} stops (target {target} s)"
                )


if __name__ == "__main__":
    main()
