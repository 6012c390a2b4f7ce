"""A CSV file, plain or packed -> pieces, so that a large one never has to fit in memory."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip
from pyarrow import csv as arrow_csv

from spatialcrime.errors import InputError
from spatialcrime.importing.tables.headers import OPENING_ROWS, find_header, tidy
from spatialcrime.importing.tables.limits import LARGEST_FILE_BYTES, check_unpacked, refusing_damage
from spatialcrime.importing.tables.sheet import Piece, Sheet
from spatialcrime.text import listed

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
SEPARATORS = ",;\t|"
OPENING_CHARACTERS, PIECE_BYTES = 2**19, 2**25
_ABOUT_THE_DATA = r"(?i)read.?me|disclaimer|meta.?data|dictionary|code.?book"


@dataclass(frozen=True)
class _Layout:
    separator: str
    header_line: int
    names: list[str]


def text_pieces(path: Path, may_be_list: bool) -> Iterator[Piece]:
    with _open(path) as stream:
        content, size, first_line = stream.read(PIECE_BYTES), 0, 1
        opening = content[: content.rfind(b"\n", 0, OPENING_CHARACTERS) + 1 or OPENING_CHARACTERS]
        layout = _layout(path.name, _decode(opening), may_be_list)
        if _encoding_of(opening) == "utf-16":
            # Its line breaks are not single bytes, so it is one piece.
            content += stream.read(LARGEST_FILE_BYTES)
        while content:
            # Reading ahead keeps the last piece from being too small to judge by.
            ahead = stream.read(PIECE_BYTES // 4)
            cut = _last_row_end(content) if len(ahead) == PIECE_BYTES // 4 else None
            content, rest = (content[:cut], content[cut:] + ahead) if cut is not None else (content + ahead, b"")
            check_unpacked(path, (size := size + len(content)) + len(rest))
            if content:
                yield partial(_parse, path.name, content, layout, first_line)
            first_line += content.count(b"\n") if rest else 0
            content = rest and rest + stream.read(PIECE_BYTES * 3 // 4)


def _open(path: Path) -> IO[bytes]:
    if path.suffix.lower() != ".zip":
        return igzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")
    with ZipFile(path) as archive:
        tables = [n for n in archive.namelist() if n.lower().endswith((".csv", ".txt", ".tsv")) and "__MACOSX" not in n]
        tables = [name for name in tables if _is_table(archive, name)] or tables
        tables = [name for name in tables if not re.search(_ABOUT_THE_DATA, name)] or tables
        if len(tables) != 1:
            raise InputError(f"{path.name} must hold one table, and it has: {listed(tables) or 'no CSV file'}.")
        return archive.open(tables[0])


def _is_table(archive: ZipFile, name: str) -> bool:
    """Whether most of its opening lines have the same number of cells, as prose does not."""
    with archive.open(name) as member:
        lines = [line for line in _decode(member.read(OPENING_CHARACTERS // 8)).splitlines() if line.strip()]
    text = "\n".join(lines[:OPENING_ROWS])
    return any(2 * _regularity(rows := list(_rows(text, mark)))[0] > max(len(rows), 2) for mark in SEPARATORS)


def _last_row_end(content: bytes) -> int:
    """Just past the last line break that is not inside quotes. A stray quotation mark is let pass."""
    last = end = content.rfind(b"\n") + 1
    quotes = content.count(b'"', 0, end)
    for _ in range(OPENING_ROWS):
        if quotes % 2 == 0:
            return end
        start = content.rfind(b"\n", 0, max(end - 1, 0)) + 1
        end, quotes = start, quotes - content.count(b'"', start, end)
    return last


def _encoding_of(content: bytes) -> str | None:
    """The encoding, or None for what is not text."""
    return chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS, compat_names=False)[
        "encoding"
    ]


def _decode(content: bytes) -> str:
    return content.decode(encoding, "replace") if (encoding := _encoding_of(content)) else ""


def _layout(name: str, text: str, may_be_list: bool) -> _Layout:
    if not text.strip():
        raise InputError(f"{name} is not a text table. Save it as CSV (UTF-8) or as an Excel workbook.")
    openings = {s: list(islice(_rows(text, s), OPENING_ROWS)) for s in SEPARATORS}
    separator = max(SEPARATORS, key=lambda s: _regularity(openings[s]))
    header = find_header(name, openings[separator], may_be_list)
    return _Layout(separator, header.last_row + 1, header.names)


def _parse(name: str, content: bytes, layout: _Layout, first_line: int) -> Sheet:
    names, separator = layout.names, layout.separator
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number + first_line - 1] = row.text
        return "skip"

    positions = [str(position) for position in range(len(names))]
    content = content if content.isascii() else _decode(content).encode()
    with refusing_damage(name):
        cells = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=positions, use_threads=False, block_size=2 * PIECE_BYTES + 2**20),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(positions, pa.large_string())),
        ).to_pandas()
        lines = np.arange(len(cells) + len(ragged)) + first_line
        cells.index = np.delete(lines, [line - first_line for line in ragged])
        mended: dict[int, Any] = {}
        for line, row_text in ragged.items():
            row = next(_rows(row_text, separator), [])
            if line <= layout.header_line or not any(cell.strip() for cell in row):
                continue
            if any(cell.strip() for cell in row[len(names) :]):
                raise InputError(
                    f"{name}, line {line}: {len(row)} values under {len(names)} column names. "
                    f'A value that contains "{separator}" needs quotes around it.'
                )
            if "\n" in row_text.strip() and row_text.count('"') % 2:
                raise InputError(f"{name}, line {line}: a quotation mark is never closed.")
            if line == lines[-1] and len(row) < len(names) and not content.endswith((b"\n", b"\r")):
                raise InputError(f"{name} is cut short: its last line, {line}, stops partway. Export it again.")
            mended[line] = [*row, *[""] * len(names)][: len(names)]
    _check_quotes_close(name, cells, layout)
    if mended:
        cells = pd.concat([cells, pd.DataFrame.from_dict(mended, "index", str, positions)]).sort_index()
    return Sheet(name, tidy(name, cells.loc[layout.header_line + 1 :], names), separator)


def _check_quotes_close(name: str, cells: pd.DataFrame, layout: _Layout) -> None:
    """A quotation mark that opens a cell by mistake swallows the rows after it."""
    swallowed = rf"\n([^\n]*{re.escape(layout.separator)}){{{max(len(layout.names) - 1, 2)}}}"
    for _, column in cells.items():
        if (pc.max(pc.binary_length(pa.array(column))).as_py() or 0) > 100:
            rows = column.str.count(swallowed)
            if (found := (rows > 0) & (rows >= column.str.count("\n") - 1) & (column.str.count("\n") > 1)).any():
                raise InputError(f"{name}, line {found.idxmax()}: a quotation mark is never closed.")


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator)


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
