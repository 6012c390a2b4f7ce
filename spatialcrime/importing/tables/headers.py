"""Finding a table's header among its opening rows, and leaving out what is not data."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialcrime.errors import InputError
from spatialcrime.importing.tables.dates import Stamps
from spatialcrime.importing.tables.ids import id_keys
from spatialcrime.importing.tables.sheet import Sheet

OPENING_ROWS = 60
YEAR = r"(?:19|20)\d\d"
_TOTALS = [f"{kind}total{end}" for kind in ("", "grand ", "sub") for end in ("", "s", ":", "s:")]

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    last_row: int
    """From 0."""
    names: list[str]


def find_header(name: str, rows: Rows, may_be_list: bool = False) -> Header:
    filled = [[bool(cell.strip()) for cell in row] for row in rows]
    if may_be_list and max(map(sum, filled), default=0) == 1:
        # A list need have no header, so every row is kept.
        return Header(-1, ["the list" if cell else "" for cell in next(filter(any, filled))])
    if stacked := _over_years(rows):
        return stacked
    row = _header_row(name, rows)
    return Header(row, list(rows[row]))


def _over_years(rows: Rows) -> Header | None:
    """A header of several rows, as statistical offices write it: a variable above its years, and units below them."""
    rows = [[cell.strip() for cell in row] for row in rows]
    places = (
        (n, place) for n, cells in enumerate(rows) for place, cell in enumerate(cells) if re.fullmatch(YEAR, cell)
    )
    row, start = next(places, (0, 0))
    years = [cell for cell in rows[row][start:] if cell] if row and start else []
    if not all(re.fullmatch(YEAR, year) for year in years) or not any(int(b) - int(a) == 1 for a, b in pairwise(years)):
        return None
    first = row
    while first and any(rows[first - 1][start : start + 1]):
        first -= 1
    has_units = row + 1 < len(rows) and not any(rows[row + 1][:start])
    block = [[*cells, *[""] * len(rows[row])][: len(rows[row])] for cells in rows[first : row + 1 + has_units]]
    # Under an ordinary header, which names each of them, they are a row of data.
    is_named = all(name for name, year in zip(block[0][start:], rows[row][start:], strict=True) if year)
    if first == row or (is_named and any(rows[row][:start])):
        return None
    for cells in block[: row - first]:
        for place in range(start + 1, len(cells)):
            cells[place] = cells[place] or cells[place - 1]
    return Header(row + has_units, [";".join(filter(None, parts)) for parts in zip(*block, strict=True)])


def _header_row(name: str, rows: Rows) -> int:
    """The first row that is as full as the data. Titles are shorter, or have a blank line below them."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if max(filled, default=0) < 2:
        raise InputError(f"{name} needs a header and at least two columns, separated by commas, semicolons or tabs.")
    typical = np.median([count for count in filled if count > 1])
    full = [i for i, row in enumerate(rows) if filled[i] > 1 and filled[i] + (not row[0].strip()) >= typical]
    wordy = [i for i in full if not any(re.fullmatch(r"[\d\s.,:/+-]+", cell.strip()) for cell in rows[i])]
    if len(wordy) > 1 and wordy[:2] == full[:2] and 0 in filled[wordy[0] : wordy[1]] and len(wordy) < len(full):
        return wordy[1]
    return wordy[0] if wordy and len(wordy) < min(len(full), 4) else full[0]


def tidy(name: str, cells: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """Name the columns; drop unnamed ones, blank rows, totals, repeats of the header and closing remarks."""
    names = [" ".join(column.split()) for column in header]
    cells = cells.set_axis(names, axis=1)
    repeated = {column: _fullest(name, cells[column]) for column in names if column and names.count(column) > 1}
    cells = cells.loc[:, (cells.columns != "") & ~cells.columns.duplicated()].assign(**repeated)

    bare = cells
    for column in cells.columns[1:]:
        is_bare = bare[column].str.strip().isin(["", column]).to_numpy() if len(bare) else []
        bare = bare if np.all(is_bare) else bare.iloc[np.flatnonzero(is_bare)]
    opening = bare.iloc[:, 0].str.strip().str.lstrip("\ufeff")
    is_remark = (bare.index > cells.index[~cells.index.isin(bare.index)].max()) & opening.str.contains(" ")
    junk = bare.index[opening.isin(["", cells.columns[0]]) | is_remark]
    junk = junk.union(cells.index[cells.iloc[:, 0].str.strip().str.lower().isin(_TOTALS)])
    if len(junk) == len(cells):
        raise InputError(f"{name} has a header and no rows.")
    return cells.drop(junk) if len(junk) else cells


def _fullest(name: str, twins: pd.DataFrame) -> pd.Series:
    """Of columns with one name, the one that says the most. They may differ in spelling, or in lacking the time."""
    column = twins.columns[0]
    fullest, *others = sorted((cells for _, cells in twins.items()), key=lambda cells: -cells.str.len().sum())
    for other in others:
        differ = (id_keys(other) != id_keys(fullest)) & (other != "")
        if differ.any() and not _same_days(Sheet(name, pd.DataFrame({"a": fullest[differ], "b": other[differ]}))):
            raise InputError(f'{name} has two different columns named "{column}". Rename one.')
    return fullest


def _same_days(pair: Sheet) -> bool:
    def days(column: str, day_first: bool) -> np.ndarray:
        return Stamps(pair, column).local_times(day_first, "UTC").times.astype("datetime64[D]")

    return any(np.array_equal(days("a", day_first), days("b", day_first)) for day_first in (False, True))
