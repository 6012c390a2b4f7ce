"""Importing against pandas with geopandas, and fitting from Python and the command line, small and large.

python -m benchmarks.interfaces
"""

import os
import subprocess
import sys
import tempfile
import time

import geopandas as gpd
import pandas as pd

from spatialcrime import Question, fit, import_city
from tests.shared import REAL_CITIES

CHICAGO = REAL_CITIES["Chicago"]


def seconds(work, *arguments, **options):
    """The best of three."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work(*arguments, **options)
        times.append(time.perf_counter() - started)
    return min(times)


def read_and_join():
    """The peer only reads and places: it parses no dates, checks nothing and stores nothing."""
    rows, areas = pd.concat(map(pd.read_csv, CHICAGO.incidents)), gpd.read_file(CHICAGO.areas)
    points = gpd.GeoDataFrame(rows, geometry=gpd.points_from_xy(rows["Longitude"], rows["Latitude"]), crs=areas.crs)
    return points.sjoin(areas)


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPATIALCRIME_HOME"] = home
        ours, peer = seconds(import_city, "Chicago", CHICAGO), seconds(read_and_join)
        print(f"Import Chicago: {ours:.1f} s; read_csv + sjoin {peer:.1f} s; {peer / ours:.1f} times as fast")
        for name, crime in (
            ("St. Louis", "Robbery"),
            ("DC", "Assault"),
            ("Chicago", "Theft"),
            ("New York", "Shooting"),
        ):
            city = import_city(name, REAL_CITIES[name])
            command = [sys.executable, "-m", "spatialcrime", "fit", name, "--crime", crime]
            print(
                f"Fit {name} ({len(city.areas):,} areas): Python {seconds(fit, Question(name, crime)):.2f} s, "
                f"command line {seconds(subprocess.run, command, check=True, capture_output=True):.1f} s"
            )


if __name__ == "__main__":
    main()
