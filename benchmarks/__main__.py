"""Every command and every page, with peak memory, on five cities; then the jobs that have a peer.

python -m benchmarks [CITY ...]

It takes about 40 minutes. Naming cities runs only those, without the peers.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import commands, metropolis, pages
from tests.helpers.shared import REAL_CITIES

CITIES = {
    "St. Louis": ("St. Louis", "Robbery"),
    "Detroit": ("Detroit", "crime_freq"),
    "Chicago": ("Chicago with trips", "Theft"),
    "New York": ("New York with trips", "Shooting"),
    "Metropolis": (None, "Assault"),
}
WITH_PEERS = ("engines", "models", "trends", "importing", "mobility", "own_kernels")


def main(wanted):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPATIALCRIME_HOME"] = f"{folder}/home"
        for name in wanted or CITIES:
            files, crime = CITIES[name]
            if files is None:
                # Apart, since a child's peak memory starts at its parent's.
                subprocess.run([sys.executable, "-m", "benchmarks.metropolis", folder], check=True)
            print(f"\n{name}, {crime} ({time.strftime('%H:%M')})")
            commands.main(
                name, crime, REAL_CITIES[files] if files else metropolis.sources(Path(folder), "hubs"), folder
            )
            pages.main(name, crime)
    for module in () if wanted else WITH_PEERS:
        print(f"\n{module}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
