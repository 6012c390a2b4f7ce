"""Each page of one city in headless Chromium: seconds to its answer, to its last figure, and to come back to it."""

import re
import time
from pathlib import Path

import psutil
from playwright.sync_api import expect

from benchmarks.commands import LONGEST_SECONDS
from tests.helpers.dashboard import Dashboard, chromium, serve

PAGES = (
    "Hot and cold spots",
    "Districts",
    "Outlook",
    "Initiatives",
    "Commuting",
    "Risk factors",
    "Compare models",
    "Mobility",
    "Briefing",
    "Cities",
)
ANSWER = ".sc-headline, .sc-notice"
# Both clocks are the browser's, and an answer counts only once its words differ from the last page's.
WATCH = f"""() => {{
  const words = () => document.querySelector("{ANSWER}")?.textContent, before = words();
  addEventListener("pointerup", () => (window.clicked = performance.now()), {{ once: true, capture: true }});
  window.answered = 0;
  const isNew = () => words() && words() !== before;
  const look = () => (isNew() ? (window.answered = performance.now()) : requestAnimationFrame(look));
  look();
}}"""


def switch(dashboard, name):
    dashboard.page.evaluate(WATCH)
    dashboard.link_to(name).click()
    dashboard.page.wait_for_function("window.answered", polling=100)
    return dashboard.page.evaluate("(answered - clicked) / 1000")


def finish(dashboard):
    """False if its background fits take too long. They are then canceled."""
    dashboard.settle()
    try:
        expect(dashboard.page.get_by_role("progressbar")).to_have_count(0, timeout=1000 * LONGEST_SECONDS)
    except AssertionError:
        while (cancel := dashboard.page.get_by_role("button", name="Cancel")).count():
            cancel.first.click()
            dashboard.settle()
        return False
    return True


def change_layer(dashboard, name):
    legend = dashboard.map.locator(".legend b")
    before, started = legend.inner_text(), time.perf_counter()
    dashboard.page.get_by_role("radio", name=name).click()
    dashboard.map.wait_for_function("text => document.querySelector('.legend b').textContent != text", arg=before)
    return time.perf_counter() - started


def main(city, crime):
    with chromium() as browser:
        started = time.perf_counter()
        with serve() as url:
            dashboard = Dashboard(browser, url).open(city=city, crime=crime)
            dashboard.page.set_default_timeout(1000 * LONGEST_SECONDS)
            dashboard.map_at(0)
            print(f"  {'start to painted map':28}{time.perf_counter() - started:6.1f} s")
            finish(dashboard)
            slowest = max(change_layer(dashboard, name) for name in ("Observed", "Relative risk", "Residual", "Fitted"))
            print(f"  {'slowest layer change':28}{slowest:6.2f} s")
            for name in PAGES:
                started, first = time.perf_counter(), switch(dashboard, name)
                whole = f"{time.perf_counter() - started:.0f} s" if finish(dashboard) else "stopped"
                home = switch(dashboard, "Risk map")
                dashboard.settle()
                again = switch(dashboard, name)
                print(
                    f"  {name:28}{first:6.2f} s  all of it {whole}, again {again:.2f} s, to the Risk map {home:.2f} s",
                    flush=True,
                )
                dashboard.settle()
                switch(dashboard, "Risk map")
                dashboard.settle()
            server = [process for process in psutil.Process().children() if "spatialcrime" in process.cmdline()]
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server[0].pid}/status").read_text())[1]
            print(f"  {'the server at its peak':28}{int(peak) / 2**20:6.2f} GB")
