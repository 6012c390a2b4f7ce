"""Seconds from the command to the first painted map, in headless Chromium.

python -m benchmarks.start
"""

import os
import resource
import statistics
import tempfile
import time

from spatialcrime import import_city
from tests.helpers.dashboard import Dashboard, chromium, serve
from tests.helpers.shared import REAL_CITIES


def start(browser):
    """Seconds on the clock, and the server's seconds of processor time, which other programs hardly change."""
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    with serve() as url:
        dashboard = Dashboard(browser, url).open()
        dashboard.map_at(0)
        seconds = time.perf_counter() - began
        dashboard.page.close()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def show(name, runs, target):
    seconds, processor = map(statistics.median, zip(*runs, strict=True))
    print(f"{name}: {seconds:.1f} s (target {target} s); the server used {processor:.1f} s of processor time")


def main():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        # As after installing: the kernels are not compiled, and the demo city is not made.
        os.environ |= {"SPATIALCRIME_HOME": f"{folder}/home", "NUMBA_CACHE_DIR": f"{folder}/kernels"}
        show("The very first start", [start(browser)], 20)
        import_city("DC", REAL_CITIES["DC"])
        start(browser)
        show("Washington DC, median of 3", [start(browser) for _ in range(3)], 6)


if __name__ == "__main__":
    main()
