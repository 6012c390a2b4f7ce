"""A table with a column for each year -> a row for each area and year."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from spatialcrime.importing.measures.joining import Joined
from spatialcrime.importing.tables.headers import YEAR

# Two columns such as pop2010 and pop2020 are two measures.
FEWEST_YEARS = 3
_DATED = re.compile(rf"(?P<before>\D*|.*[^\d])(?P<year>{YEAR})(?P<after>([\W_]\D*)?)")


def by_year(joined: Joined, counts: Sequence[str]) -> list[Joined]:
    """The table's series, if any, and its other columns. It has none if `counts` names a single year's column."""
    sheet = joined.sheet
    series: dict[str, dict[str, str]] = defaultdict(dict)
    for column in sheet.columns if joined.periods is None else []:
        # A projection is no year on record.
        if (found := _DATED.fullmatch(column)) and int(found["year"]) <= date.today().year:
            series[_variable(found["before"], found["after"])][found["year"]] = column
    series = {name: own for name, own in series.items() if len(own) >= (FEWEST_YEARS if name else 2)}
    dated = [column for own in series.values() for column in own.values()]
    if not series or any(sheet.named(name) in dated for name in counts):
        return [joined]

    years, unnamed = sorted({year for own in series.values() for year in own}), sheet.name.partition(".")[0]
    cells = pd.concat(
        pd.DataFrame({name or unnamed: sheet.cells.get(own.get(year), "") for name, own in series.items()})
        for year in years
    )
    periods = pd.PeriodIndex(years, freq="Y").repeat(len(joined.areas))
    return [
        replace(joined, sheet=replace(sheet, cells=cells), areas=np.tile(joined.areas, len(years)), periods=periods),
        replace(joined, sheet=replace(sheet, cells=sheet.cells.drop(columns=dated))),
    ]


def _variable(before: str, after: str) -> str:
    """A heading without its year. "[-]" stands for no unit, and a lone X or Y only makes the year a name."""
    parts = (part.strip(" _-.,;:()") for part in (before.replace(";", ", "), after.replace("[-]", "")))
    name = " ".join(filter(None, parts))
    return "" if name.upper() in ("X", "Y") else name
