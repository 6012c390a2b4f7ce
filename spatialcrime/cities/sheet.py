"""Any tabular file -> a table of text, indexed by line number."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from bs4 import UnicodeDammit
from pyarrow import csv as arrow_csv

from spatialcrime.errors import InputError

LARGEST_FILE_BYTES = 2 * 2**30
SEPARATORS = ",;\t|"
OPENING_ROWS = 60
OPENING_CHARACTERS = 2**19


def squash(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def listed(names: Iterable[object], most: int = 12) -> str:
    shown = [str(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: pd.DataFrame
    separator: str = ","

    def __getitem__(self, column: str) -> pd.Series:
        """A column without padding or typographic variants. Blank cells are empty strings."""
        text = self.cells[column]
        return (text if text.str.isascii().all() else text.str.normalize("NFKC")).str.strip()

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def named(self, name: str) -> str | None:
        exact = [column for column in self.columns if column == name]
        return next(iter(exact or self.matching(re.escape(squash(name)))), None)

    def require(self, name: str, flag: str) -> str:
        if column := self.named(name):
            return column
        raise InputError(f'{self.name} has no column "{name}" ({flag}). Its columns are: {listed(self.columns, 30)}.')

    def matching(self, *patterns: str) -> list[str]:
        """The columns whose squashed names match a pattern, in the order of the patterns."""
        found = [column for pattern in patterns for column in self.columns if re.fullmatch(pattern, squash(column))]
        return list(dict.fromkeys(found))

    def first(self, *patterns: str) -> str | None:
        return next(iter(self.matching(*patterns)), None)

    def fault(self, column: str, where: pd.Series | np.ndarray, problem: str) -> InputError:
        """An error that points at the first cell where `where` is true."""
        row = int(np.argmax(where))
        value = self[column].iloc[row][:60]
        return InputError(f'{self.name}, line {self.cells.index[row]}: "{value}" in {column} {problem}')


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty.")
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise InputError(f"{path.name} is larger than the limit of 2 GB. Split it, for example by year.")


def read_sheet(path: Path) -> Sheet:
    check_file(path)
    try:
        if path.suffix.lower() == ".parquet":
            sheet = as_sheet(path.name, pd.read_parquet(path))
        elif path.suffix.lower() in (".xlsx", ".xlsm"):
            sheet = _read_workbook(path)
        else:
            sheet = _read_delimited(path)
    except (OSError, ValueError, KeyError, BadZipFile, csv.Error, pa.ArrowException) as error:
        raise InputError(f"{path.name} cannot be read; it may be cut short or damaged ({error}).") from error
    if sheet.cells.empty:
        raise InputError(f"{path.name} has a header and no rows.")
    return sheet


def as_sheet(name: str, frame: pd.DataFrame) -> Sheet:
    cells = frame.astype(str).fillna("").set_axis(range(1, len(frame) + 1))
    return Sheet(name, cells.rename(columns=str))


def _read_workbook(path: Path) -> Sheet:
    """The sheet with the most cells is the data; the others are notes."""
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, keep_default_na=False, engine="openpyxl")
    cells = as_sheet(path.name, max(sheets.values(), key=lambda frame: frame.size)).cells
    header = _header_row(path.name, cells.head(OPENING_ROWS).to_numpy().tolist())
    return Sheet(path.name, _tidy(path.name, cells.iloc[header + 1 :], cells.iloc[header].tolist()))


def _read_delimited(path: Path) -> Sheet:
    with pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else None) as stream:
        content = stream.read()
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if not text.strip() or "\0" in text[:OPENING_CHARACTERS]:
        raise InputError(f"{path.name} is not a text table. Save it as CSV (UTF-8) or as an Excel workbook.")

    openings = {s: list(islice(_rows(text[:OPENING_CHARACTERS], s), OPENING_ROWS)) for s in SEPARATORS}
    separator = max(SEPARATORS, key=lambda s: _regularity(openings[s]))
    header = _header_row(path.name, openings[separator])
    names = openings[separator][header]
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    positions = [str(position) for position in range(len(names))]
    cells = arrow_csv.read_csv(
        pa.py_buffer(text.encode()),
        arrow_csv.ReadOptions(column_names=positions, use_threads=False, block_size=2**24),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(positions, pa.large_string())),
    ).to_pandas()
    last_line = len(cells) + len(ragged)
    cells.index = np.delete(np.arange(1, last_line + 1), [line - 1 for line in ragged])

    mended = {}
    for line, row_text in ragged.items():
        row = next(_rows(row_text, separator), [])
        if line <= header + 1 or not any(cell.strip() for cell in row):
            continue
        if any(cell.strip() for cell in row[len(names) :]):
            raise InputError(
                f"{path.name}, line {line}: {len(row)} values under {len(names)} column names. "
                f'A value that contains "{separator}" needs quotes around it.'
            )
        if "\n" in row_text.strip() and row_text.count('"') % 2:
            raise InputError(f"{path.name}, line {line}: a quotation mark is never closed.")
        if line == last_line and len(row) < len(names) and not text.endswith(("\n", "\r")):
            raise InputError(f"{path.name} is cut short: its last line, {line}, stops partway. Export it again.")
        mended[line] = [*row, *[""] * len(names)][: len(names)]
    if mended:
        cells = pd.concat([cells, pd.DataFrame.from_dict(mended, "index", str, positions)]).sort_index()
    return Sheet(path.name, _tidy(path.name, cells.loc[header + 2 :], names), separator)


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator)


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_row(name: str, rows: Sequence[Sequence[str]]) -> int:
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


def _tidy(name: str, cells: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """Name the columns; drop unnamed ones, blank rows, totals, repeats of the header and closing remarks."""
    names = [" ".join(column.split()) for column in header]
    cells = cells.set_axis(names, axis=1)
    for repeated in {column for column in names if column and names.count(column) > 1}:
        if (cells[repeated].nunique(axis=1) > 1).any():
            raise InputError(f'{name} has two different columns named "{repeated}". Rename one.')
    cells = cells.loc[:, (cells.columns != "") & ~cells.columns.duplicated()]

    bare = cells
    for column in cells.columns[1:]:
        bare = bare[bare[column].str.strip().isin(["", column])]
    opening = bare.iloc[:, 0].str.strip().str.lstrip("\ufeff")
    is_remark = (bare.index > cells.index.difference(bare.index).max()) & opening.str.contains(" ")
    junk = bare.index[opening.isin(["", cells.columns[0]]) | is_remark]
    junk = junk.union(cells.index[cells.iloc[:, 0].str.fullmatch(r"(?i)\s*(grand |sub)?totals?:?\s*")])
    return cells.drop(junk) if len(junk) else cells
