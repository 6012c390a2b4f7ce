"""What streets cost Washington DC's map in headless Chromium, and a filter beside a change of period.

python -m benchmarks.streets
"""

import os
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from benchmarks.slider import WATCH_PAINT, WATCH_RELEASE, change_layer
from spatialcrime import Question, fit, import_city
from spatialcrime.views.layers import LAYERS
from tests.helpers.dashboard import Dashboard, chromium, serve
from tests.helpers.shared import REAL_CITIES

SEGMENTS, VISITS = 100_000, 5


def many_streets(bounds, path):
    """A crooked grid, a block at a time, in which every twelfth street is a main one."""
    side, random = int((SEGMENTS / 2) ** 0.5) + 1, np.random.default_rng(0)
    grid = np.stack(np.meshgrid(*np.linspace(bounds[:2], bounds[2:], side + 1).T), -1)
    grid += random.normal(0, 1e-4, grid.shape)
    frames = [np.stack([lines[:-1, :-1], lines[:-1, 1:]], 2).reshape(-1, 2, 2) for lines in (grid, grid.swapaxes(0, 1))]
    number = np.arange(2 * side**2) // side
    columns = {"FULLNAME": [f"Route {own} St" for own in number], "MTFCC": np.where(number % 12, "S1400", "S1200")}
    gpd.GeoDataFrame(columns, geometry=shapely.linestrings(np.vstack(frames)), crs=4326).to_file(path)
    return path


def visit(browser, url, city):
    """Seconds to a new visitor's painted map, and for the slowest change of layer."""
    dashboard, layers = Dashboard(browser, url), list(LAYERS.values())
    started = time.perf_counter()
    frame = dashboard.open(city=city, crime="Assault").map
    first = time.perf_counter() - started
    frame.evaluate(WATCH_PAINT)
    dashboard.page.evaluate(WATCH_RELEASE)
    dashboard.settle()
    slowest = max(change_layer(dashboard, layer) for layer in [*layers[1:], layers[0]])
    dashboard.page.close()
    return first, slowest


def seconds_of(question):
    started = time.perf_counter()
    fit(question)
    return time.perf_counter() - started


def main(home):
    bare = replace(REAL_CITIES["DC"], streets=None, water=None)
    bounds = import_city("No streets", bare).areas.total_bounds
    cities = {
        "Own streets": REAL_CITIES["DC"],
        "Many streets": replace(REAL_CITIES["DC"], streets=many_streets(bounds, Path(home, "streets.gpkg"))),
    }
    for name, sources in cities.items():
        started = time.perf_counter()
        import_city(name, sources)
        print(f"{name}: imported in {time.perf_counter() - started:.1f} s")
    whole = Question("Own streets", "Assault", "2019-01-01", "2024-12-31")
    fit(whole)
    periods = [seconds_of(replace(whole, start=f"{year}-01-01")) for year in range(2020, 2025)]
    filters = [seconds_of(replace(whole, where="method=gun", hours=f"{hour}-6")) for hour in range(15, 20)]
    ratio = statistics.median(filters) / statistics.median(periods)
    print(f"A fit after a new filter takes {ratio:.2f} times a new period's")
    with chromium() as browser, serve() as url:
        visit(browser, url, "No streets")
        for name in ("No streets", *cities):
            firsts, layers = zip(*(visit(browser, url, name) for _ in range(VISITS)), strict=True)
            print(
                f"{name}: the first map in {firsts[0]:.2f} s, then a median of {statistics.median(firsts[1:]):.2f} s; "
                f"the slowest layer in {statistics.median(layers):.2f} s"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPATIALCRIME_HOME"] = folder
        main(folder)
