"""Importing Chicago against pandas with geopandas, and then ten times as many incidents, in one file.

python -m benchmarks.importing
"""

import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import pandas as pd

from spatialcrime import import_city
from tests.helpers.shared import REAL_CITIES

CHICAGO = replace(REAL_CITIES["Chicago"], table=())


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


def write_tenfold(path):
    """Each copy has ids of its own."""
    with path.open("wb") as file:
        for number, source in enumerate(CHICAGO.incidents):
            header, _, body = gzip.decompress(source.read_bytes()).partition(b"\n")
            file.write(b"" if number else header + b"\n")
            for copy in range(10):
                file.write((b"\n" + body.strip()).replace(b"\n", b"\n%d" % (10 + copy))[1:] + b"\n")


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPATIALCRIME_HOME"] = home
        # First, since a child starts with its parent's memory.
        write_tenfold(big := Path(home, "tenfold.csv"))
        command = [sys.executable, "-m", "spatialcrime", "import", "Big", "--areas", CHICAGO.areas, "--incidents", big]
        started = time.perf_counter()
        read = json.loads(subprocess.check_output([*command, "--json"]))["incidents"]["read"]
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
        print(f"{read:,} incidents: {time.perf_counter() - started:.0f} s and {peak:.1f} GB (target 30 s and 2 GB)")
        ours, peer = seconds(import_city, "Chicago", CHICAGO), seconds(read_and_join)
        print(f"Chicago: {ours:.1f} s; read_csv + sjoin {peer:.1f} s: {peer / ours:.1f} times as fast (target 2)")


if __name__ == "__main__":
    main()
