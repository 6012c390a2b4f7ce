"""Cities that need no file: each is a data file in assets/recipes."""

import tomllib
from dataclasses import dataclass
from typing import Any

from spatialcrime.errors import InputError
from spatialcrime.paths import ASSETS


@dataclass(frozen=True)
class CityRecipe:
    name: str
    note: str
    options: dict[str, Any]
    """Fields of Sources."""
    feed: dict[str, Any] | None = None
    """Fields of Feed."""


def recipes() -> dict[str, CityRecipe]:
    files = sorted((ASSETS / "recipes").glob("*.toml"))
    return {path.stem: CityRecipe(**tomllib.loads(path.read_text(encoding="utf-8"))) for path in files}


def recipe_named(wanted: str) -> CityRecipe:
    if recipe := recipes().get("-".join(wanted.casefold().split())):
        return recipe
    raise InputError(f'There is no recipe "{wanted}". Choose from: {", ".join(recipes())}.')
