"""An Excel workbook -> a Sheet."""

import warnings
from contextlib import closing
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

import pandas as pd

from spatialcrime.errors import InputError
from spatialcrime.importing.tables.headers import OPENING_ROWS, find_header, tidy
from spatialcrime.importing.tables.limits import refusing_damage
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.text import squash

MOST_CELLS = 2**26
_ERRORS = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"}


def read_workbook(path: Path, may_be_list: bool) -> Sheet:
    """The sheet with the most cells is the data, and so is any with the same header. The others are notes."""
    from openpyxl import load_workbook

    # openpyxl remarks on styles and extensions, which are not read. It leaves a damaged file open if it opened it.
    with refusing_damage(path.name), warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        with closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook:
            sheets = [_cells(path.name, worksheet) for worksheet in workbook.worksheets]
        largest = max(sheets, key=lambda cells: (cells != "").sum().sum())
    last_row, names = find_header(path.name, _opening(largest), may_be_list)
    spellings = {squash(name): name for name in reversed(names) if squash(name)}
    parts: list[pd.DataFrame] = []
    for cells in sheets:
        found = [(last_row, names)] if cells is largest else enumerate(_opening(cells))
        row, header = next((one for one in found if set(map(squash, one[1])) - {""} == spellings.keys()), (None, []))
        if row is not None and (row + 1 < len(cells) or len(sheets) == 1):
            # Lines are numbered on through the sheets.
            rows = cells.set_axis(cells.index + (parts[-1].index[-1] if parts else 0)).iloc[row + 1 :]
            parts.append(
                tidy(path.name, rows, header if header == names else [spellings.get(squash(n), "") for n in header])
            )
    if not parts:
        raise InputError(f"{path.name} has a header and no rows.")
    return Sheet(path.name, pd.concat(parts))


def _opening(cells: pd.DataFrame) -> list[list[str]]:
    return cells.head(OPENING_ROWS).to_numpy().tolist()


def _cells(name: str, worksheet: Any) -> pd.DataFrame:
    """By line. Only columns that begin near the top can have a name, so a stray cell far away costs nothing."""
    worksheet.reset_dimensions()
    lines = dropwhile(lambda line: not any(line[1]), enumerate(worksheet.values, 1))
    opening = dict(islice(lines, OPENING_ROWS))
    used = sorted({place for row in opening.values() for place, value in enumerate(row) if value is not None})

    def texts(row: tuple[Any, ...]) -> list[str]:
        return [_text(row[place]) if place < len(row) else "" for place in used]

    rows = {line: texts(row) for line, row in opening.items()}
    for line, row in lines:
        if row:
            rows[line] = texts(row)
        if len(rows) * len(used) > MOST_CELLS:
            raise InputError(f"{name} has over {MOST_CELLS:,} cells on one sheet, which is the limit. Save it as CSV.")
    return pd.DataFrame(list(rows.values()), list(rows), dtype=str)


def _text(value: object) -> str:
    if value is None or value in _ERRORS:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
