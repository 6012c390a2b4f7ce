"""Spatial crime models on a live map."""

from importlib import import_module
from typing import Any

__version__ = "0.6.0"

# Imported on first use: reading files and sampling each pull in libraries that take seconds to load.
_PUBLIC = {
    "Bar": "present.result",
    "City": "cities.city",
    "Question": "analyses.question",
    "Report": "present.reports",
    "Result": "present.result",
    "Sources": "cities.sources",
    "SpatialCrimeError": "errors",
    "backtest": "api",
    "city_names": "cities.catalog",
    "compare": "api",
    "districts": "api",
    "export_city": "downloads.importing",
    "fit": "api",
    "import_city": "downloads.importing",
    "load_city": "cities.catalog",
    "mobility": "api",
    "recent": "api",
    "remove_city": "cities.catalog",
    "report": "api",
    "screen": "api",
    "spots": "api",
    "sweep": "api",
    "update_city": "downloads.importing",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'spatialcrime' has no attribute {name!r}")
    return getattr(import_module(f"spatialcrime.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
