"""Spatial crime models on a live map."""

from importlib import import_module
from typing import Any

__version__ = "0.6.0"

# Imported on first use: reading files and sampling each pull in libraries that take seconds to load.
_PUBLIC = {
    "Bar": "results.result",
    "City": "city.city",
    "Question": "question.question",
    "Report": "present.reports",
    "Result": "results.result",
    "Sources": "importing.sources",
    "SpatialCrimeError": "errors",
    "backtest": "api",
    "city_names": "city.catalog",
    "compare": "api",
    "districts": "api",
    "export_city": "importing.cities",
    "fit": "api",
    "import_city": "importing.cities",
    "load_city": "city.catalog",
    "mobility": "api",
    "recent": "api",
    "remove_city": "city.catalog",
    "report": "api",
    "screen": "api",
    "spots": "api",
    "sweep": "api",
    "update_city": "importing.cities",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'spatialcrime' has no attribute {name!r}")
    return getattr(import_module(f"spatialcrime.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
