"""American Community Survey tables -> named measures."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from spatialcrime.city.city import Measure

Lines = Callable[..., np.ndarray]
"""Sums numbered lines of one table. Raises KeyError if one is not there."""


def _share(parts: tuple[int, ...], whole: tuple[int, ...] = (1,)) -> Callable[[Lines], np.ndarray]:
    return lambda lines: 100 * lines(*parts) / lines(*whole)


def _herfindahl(*groups: int) -> Callable[[Lines], np.ndarray]:
    """The chance that two residents belong to different groups."""
    return lambda lines: 1 - np.sum([(lines(group) / lines(1)) ** 2 for group in groups], axis=0)


def _total(lines: Lines) -> np.ndarray:
    return lines(1)


# Measure -> label, unit, and how each table that can supply it does. The first table present wins.
_RECIPES: dict[str, tuple[str, str, dict[str, Callable[[Lines], np.ndarray]]]] = {
    "population": ("Residents", "", dict.fromkeys(("B01003", "B01001", "B02001", "B03002"), _total)),
    "income": ("Median household income", "$", {"B19013": _total}),
    "unemployment": ("Unemployment rate", "%", {"B23025": _share((5,), (4, 5))}),
    "poverty": ("Poverty rate", "%", {"B17001": _share((2,)), "C17002": _share((2, 3))}),
    "bachelors": ("Adults with a college degree", "%", {"B15003": _share((22, 23, 24, 25))}),
    "vacancy": ("Vacant housing", "%", {"B25002": _share((3,))}),
    "renters": ("Renting households", "%", {"B25003": _share((3,))}),
    "home_value": ("Median home value", "$", {"B25077": _total}),
    "rent": ("Median rent", "$", {"B25064": _total, "B25058": _total}),
    "inequality": ("Income inequality (Gini)", "", {"B19083": _total}),
    "median_age": ("Median age", "", {"B01002": _total}),
    "male": ("Male residents", "%", {"B01001": _share((2,))}),
    "young_men": ("Men aged 15 to 24", "%", {"B01001": _share((6, 7, 8, 9, 10))}),
    "diversity": (
        "Racial diversity (Herfindahl index)",
        "",
        {"B02001": _herfindahl(*range(2, 9)), "B03002": _herfindahl(*range(3, 10), 12)},
    ),
    "white": ("White residents", "%", {"B02001": _share((2,)), "B03002": _share((3,))}),
    "black": ("Black residents", "%", {"B02001": _share((3,)), "B03002": _share((4,))}),
    "asian": ("Asian residents", "%", {"B02001": _share((5,)), "B03002": _share((6,))}),
    "hispanic": ("Hispanic residents", "%", {"B03002": _share((12,)), "B03003": _share((3,))}),
}
_TABLE = r"[BC]\d{5}[A-I]?"


def named_measure(role: str) -> Measure:
    label, unit, _ = _RECIPES[role]
    return Measure(label, role, unit)


def is_margin(column: str) -> bool:
    return bool(re.fullmatch(rf"{_TABLE}_\d{{3}}(M|MA|EA)|HD02_VD\d+", column.upper()))


def estimate_code(column: str, file_name: str) -> str | None:
    """A code like B19013_001, for an estimate under any of the Census's spellings."""
    if match := re.fullmatch(rf"({_TABLE}_\d{{3}})E?", column.upper()):
        return match[1]
    # American FactFinder gives every table the same column names, and the table's id only in the file name.
    line, table = re.fullmatch(r"HD01_VD(\d+)", column.upper()), re.search(_TABLE, file_name.upper())
    return f"{table[0]}_{int(line[1]):03}" if line and table else None


def derive(estimates: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], list[str]]:
    """The named measures that the estimates allow, and the codes from tables that yield none."""

    def lines(table: str, *numbers: int) -> np.ndarray:
        return np.sum([estimates[f"{table}_{number:03}"] for number in numbers], axis=0)

    measures: dict[str, np.ndarray] = {}
    understood = set()
    for role, (_, _, recipes) in _RECIPES.items():
        for table, recipe in recipes.items():
            try:
                with np.errstate(divide="ignore", invalid="ignore"):
                    values = recipe(partial(lines, table))
            except KeyError:
                continue
            measures.setdefault(role, np.where(np.isfinite(values), values, np.nan))
            understood.add(table)
    return measures, [code for code in estimates if code.partition("_")[0] not in understood]
