"""Any tabular file -> Sheets. A large text file comes in pieces, so that it never has to fit in memory."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip, isal_zlib
from pyarrow import csv as arrow_csv
from pyarrow import parquet

from spatialcrime.errors import InputError
from spatialcrime.importing.tables.limits import LARGEST_FILE_BYTES, check_file, check_parquet, check_unpacked
from spatialcrime.importing.tables.sheet import Sheet, as_sheet
from spatialcrime.text import listed, squash

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
SEPARATORS = ",;\t|"
OPENING_ROWS = 60
OPENING_CHARACTERS = 2**19
PIECE_BYTES, PIECE_ROWS = 2**25, 200_000
MOST_CELLS = 2**29
_DAMAGED_GZIP: Any = isal_zlib.error
_TOTALS = [f"{kind}total{end}" for kind in ("", "grand ", "sub") for end in ("", "s", ":", "s:")]

Piece = Callable[[], Sheet]
"""Does the slow part of reading, on any thread."""


@dataclass(frozen=True)
class _Layout:
    separator: str
    header_line: int
    names: list[str]


def read_sheet(path: Path) -> Sheet:
    sheets = [piece() for piece in pieces(path)]
    return Sheet(path.name, pd.concat([sheet.cells for sheet in sheets]), sheets[0].separator)


def pieces(path: Path) -> Iterator[Piece]:
    with _plain_failure(path.name):
        check_file(path)
        if path.suffix.lower() == ".parquet":
            yield from _parquet_pieces(path)
        elif path.suffix.lower() in (".xlsx", ".xlsm"):
            yield partial(_read_workbook, path)
        else:
            yield from _text_pieces(path)


@contextmanager
def _plain_failure(name: str) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        ValueError,
        KeyError,
        RuntimeError,
        BadZipFile,
        csv.Error,
        _DAMAGED_GZIP,
        pa.ArrowException,
    ) as error:
        raise InputError(f"{name} cannot be read; it may be cut short or damaged ({error}).") from error


def _parquet_pieces(path: Path) -> Iterator[Piece]:
    with parquet.ParquetFile(path) as file:
        about, first_line = file.metadata, 1
        check_parquet(path, about)
        if not 0 < about.num_rows * about.num_columns <= MOST_CELLS:
            raise InputError(
                f"{path.name} has {about.num_rows:,} rows. It needs some, and at most {MOST_CELLS:,} cells."
            )
        for batch in file.iter_batches(-(-about.num_rows // max(about.num_rows // PIECE_ROWS, 1))):
            yield partial(as_sheet, path.name, batch.to_pandas(ignore_metadata=True), first_line)
            first_line += len(batch)


def _read_workbook(path: Path) -> Sheet:
    """The sheet with the most cells is the data, and so is any with the same header. The others are notes."""
    with _plain_failure(path.name):
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, keep_default_na=False, engine="openpyxl")
    largest = as_sheet(path.name, max(sheets.values(), key=lambda frame: frame.size)).cells
    names = largest.iloc[_header_row(path.name, largest.head(OPENING_ROWS).to_numpy().tolist())].tolist()
    parts: list[pd.DataFrame] = []
    wanted = set(map(squash, names)) - {""}
    for frame in sheets.values():
        # Lines are numbered on through the sheets.
        cells = as_sheet(path.name, frame, 1 + (parts[-1].index[-1] if parts else 0)).cells
        for row, header in enumerate(cells.head(OPENING_ROWS).to_numpy().tolist()):
            if set(map(squash, header)) - {""} == wanted and (row + 1 < len(cells) or len(sheets) == 1):
                spelled = [next((name for name in names if squash(name) == squash(own)), "") for own in header]
                parts.append(_tidy(path.name, cells.iloc[row + 1 :], header if header == names else spelled))
                break
    if not parts:
        raise InputError(f"{path.name} has a header and no rows.")
    return Sheet(path.name, pd.concat(parts))


def _open(path: Path) -> IO[bytes]:
    if path.suffix.lower() != ".zip":
        return igzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")
    with ZipFile(path) as archive:
        tables = [n for n in archive.namelist() if n.lower().endswith((".csv", ".txt", ".tsv")) and "__MACOSX" not in n]
        if len(tables) != 1:
            raise InputError(f"{path.name} must hold one CSV file, and it has: {listed(tables) or 'none'}.")
        return archive.open(tables[0])


def _text_pieces(path: Path) -> Iterator[Piece]:
    with _open(path) as stream:
        content, size, first_line = stream.read(PIECE_BYTES), 0, 1
        opening = content[: content.rfind(b"\n", 0, OPENING_CHARACTERS) + 1 or OPENING_CHARACTERS]
        layout = _layout(path.name, _decode(opening))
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


def _layout(name: str, text: str) -> _Layout:
    if not text.strip():
        raise InputError(f"{name} is not a text table. Save it as CSV (UTF-8) or as an Excel workbook.")
    openings = {s: list(islice(_rows(text, s), OPENING_ROWS)) for s in SEPARATORS}
    separator = max(SEPARATORS, key=lambda s: _regularity(openings[s]))
    header = _header_row(name, openings[separator])
    return _Layout(separator, header + 1, openings[separator][header])


def _parse(name: str, content: bytes, layout: _Layout, first_line: int) -> Sheet:
    names, separator = layout.names, layout.separator
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number + first_line - 1] = row.text
        return "skip"

    positions = [str(position) for position in range(len(names))]
    content = content if content.isascii() else _decode(content).encode()
    with _plain_failure(name):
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
    return Sheet(name, _tidy(name, cells.loc[layout.header_line + 1 :], names), separator)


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
        is_bare = bare[column].str.strip().isin(["", column]).to_numpy() if len(bare) else []
        bare = bare if np.all(is_bare) else bare.iloc[np.flatnonzero(is_bare)]
    opening = bare.iloc[:, 0].str.strip().str.lstrip("\ufeff")
    is_remark = (bare.index > cells.index[~cells.index.isin(bare.index)].max()) & opening.str.contains(" ")
    junk = bare.index[opening.isin(["", cells.columns[0]]) | is_remark]
    junk = junk.union(cells.index[cells.iloc[:, 0].str.strip().str.lower().isin(_TOTALS)])
    if len(junk) == len(cells):
        raise InputError(f"{name} has a header and no rows.")
    return cells.drop(junk) if len(junk) else cells
