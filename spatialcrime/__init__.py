"""Spatial crime models on a live map."""

from importlib import import_module
from typing import Any

from spatialcrime.analyses.registry import ANALYSES

__version__ = "0.6.0"

# Imported on first use: reading files and sampling each pull in libraries that take seconds to load.
_PUBLIC = {
    "Bar": "results.result",
    "City": "city.city",
    "Question": "question.question",
    "Report": "analyses.declaration",
    "Result": "results.result",
    "Sources": "importing.sources",
    "SpatialCrimeError": "errors",
    "city_names": "city.catalog",
    "export_city": "importing.cities",
    "import_city": "importing.cities",
    "load_city": "city.catalog",
    "remove_city": "city.catalog",
    "report": "api",
    "update_city": "importing.cities",
}
__all__ = [*_PUBLIC, *ANALYSES]


def __getattr__(name: str) -> Any:
    if name in ANALYSES:
        return import_module("spatialcrime.api").call_for(name)
    if name not in _PUBLIC:
        raise AttributeError(f"module 'spatialcrime' has no attribute {name!r}")
    return getattr(import_module(f"spatialcrime.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
