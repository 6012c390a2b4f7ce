"""Fitting from Python and from the command line, in small and large cities.

python -m benchmarks.interfaces
"""

import os
import subprocess
import sys
import tempfile

from benchmarks.importing import seconds
from spatialcrime import Question, fit, import_city
from tests.shared import REAL_CITIES


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPATIALCRIME_HOME"] = home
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
