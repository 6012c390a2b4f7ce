"""The standard Washington DC briefing in each format, and a pinned view reopened in headless Chromium.

python -m benchmarks.briefing
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from spatialcrime import Question, import_city
from spatialcrime.briefing import pins
from spatialcrime.briefing.report import FORMATS
from spatialcrime.briefing.standard import standard_briefing
from spatialcrime.runner import Runner
from tests.helpers.dashboard import MAP_FRAME, Dashboard, chromium, serve
from tests.helpers.shared import REAL_CITIES

PAINTED = f"""() => [...document.querySelectorAll('.st-key-view-KEY {MAP_FRAME}')]
  .some((frame) => frame.contentDocument?.querySelector('.legend b'))"""


def time_report(out):
    """In a new process, so that nothing comes from a cache."""
    command = [sys.executable, "-m", "spatialcrime", "report", "DC", "--crime", "Assault", "--out", out, "--json"]
    started, before = time.perf_counter(), os.times()
    work = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["seconds"]
    whole, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])
    print(f"{out.suffix:6} {work:4.1f} s of work (target 10 s); with start-up {whole:.1f} s, or {cpu:.1f} s of CPU")


def time_opening(dashboard, button, key):
    """From a click to the pin's painted map."""
    button.hover()
    started = time.perf_counter()
    button.dispatch_event("click")
    dashboard.page.wait_for_function(PAINTED.replace("KEY", key))
    seconds = time.perf_counter() - started
    dashboard.settle()
    return seconds


def main():
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        os.environ["SPATIALCRIME_HOME"] = home
        city = import_city("DC", REAL_CITIES["DC"])
        for view in standard_briefing(Runner(city), Question("DC", "Assault"), studies=True).views:
            pins.add(city, view)
        for suffix in FORMATS:
            time_report(Path(home, "briefing" + suffix))

        # A server that has fitted nothing, and has not read the pins.
        keys = [pin.key for pin in pins.read(city) if len(pin.view.maps) == 1]
        with serve() as url:
            dashboard = Dashboard(browser, url).open("cities", city="DC")
            dashboard.page.locator(".sc-headline").wait_for()
            dashboard.settle()
            first = time_opening(dashboard, dashboard.link_to("Briefing"), keys[0])
            others = [
                time_opening(dashboard, dashboard.page.locator(f".st-key-open-{key} button:visible"), key)
                for key in (keys[1:] + keys[:1]) * 3
            ]
        print(f"The Briefing page with its first pin, after a restart: {first:.2f} s")
        print(f"Another pin: median {statistics.median(others):.2f} s, slowest {max(others):.2f} s (target 1 s)")


if __name__ == "__main__":
    main()
