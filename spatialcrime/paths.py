"""Where things are on disk."""

import os
from pathlib import Path

from platformdirs import user_data_path

PACKAGE = Path(__file__).resolve().parent
DASHBOARD = PACKAGE / "dashboard" if (PACKAGE / "dashboard" / "app.py").exists() else PACKAGE.parent
"""The folder with app.py, pages/ and assets/: inside the package when installed, beside it in a checkout."""
ASSETS = DASHBOARD / "assets"


def home() -> Path:
    return Path(os.environ.get("SPATIALCRIME_HOME") or user_data_path("spatialcrime", appauthor=False))
