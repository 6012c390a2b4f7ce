"""Numbers as people and the Census write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spatialcrime.importing.tables.sheet import Sheet

BLANKS = r"(?i)|[-–—.*?]+|n|n/?a|#n/a|nan|null|none|unknown|\(x\)|#div/0!|#value!"
# The Census API's codes for "no estimate".
SENTINELS = [-111111111 * digit for digit in (2, 3, 5, 6, 8, 9)]
# "250,000+" and "2,500-" are the Census's "this or more" and "this or less".
_CENSUS_LIMITS = r"^(.*\d)\+$|^(100|2,?500|10,?000)-$"
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{decimal}\d*)?"
_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


def read_numbers(sheet: Sheet, column: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where there is none, and a mask of the cells that hold something other than a number."""
    unreadable = np.zeros(len(sheet.cells), bool)
    values = _plain(sheet.cells[column]) if sheet.separator == "," else None
    if values is None or np.isinf(values).any():
        text = _standardize(sheet, column)
        is_number = text.str.fullmatch(_NUMBER)
        values, unreadable = _plain(text.where(is_number, "")), (~is_number & ~text.str.fullmatch(BLANKS)).to_numpy()
    assert values is not None
    return np.where(np.isin(values, SENTINELS) | np.isinf(values), np.nan, values), unreadable


def _plain(text: pd.Series) -> np.ndarray | None:
    """None unless every cell is blank or a number as a program writes it."""
    cells = pa.array(text, pa.large_string())
    try:
        return pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def read_whole_numbers(sheet: Sheet, column: str, signed: bool = False) -> np.ndarray:
    """Counts, where any cell that is not one is an error."""
    values, unreadable = read_numbers(sheet, column)
    wrong = unreadable | (values % 1 > 0) | (np.abs(values) > 1e9) | (not signed and values < 0)
    if wrong.any():
        raise sheet.fault(column, wrong, "is not a count. Counts are whole numbers; leave unknown ones blank.")
    return values


def read_weights(sheet: Sheet, column: str | None, signed: bool = False) -> np.ndarray:
    """What each row counts for. A row with a blank count is one, like a row without the column."""
    weights = read_whole_numbers(sheet, column, signed) if column else np.ones(len(sheet.cells))
    return np.nan_to_num(weights, nan=1).astype("int32")


def _bare(text: pd.Series) -> pd.Series:
    """The numbers without currency, percent and spacing, and with a leading minus however it was written."""
    text = text.str.replace("−", "-").str.replace("[\\s$€£%'’\"=]", "", regex=True)
    text = text.str.replace(_CENSUS_LIMITS, r"\1\2", regex=True)
    return text.str.replace(r"^\((.*\d)\)$|^(.*\d)-$", r"-\1\2", regex=True)


def _standardize(sheet: Sheet, column: str) -> pd.Series:
    text = _bare(sheet[column])
    decimal = _decimal_mark(text)
    unclear = text.str.fullmatch(_EITHER_WAY)
    if decimal is None and unclear.any() and sheet.separator != ",":
        decimal = _decimal_mark(_bare(pd.Series(sheet.cells.head(500).to_numpy().ravel(), dtype=str)))
        if decimal is None and sheet.separator == ";":
            raise sheet.fault(column, unclear, "could be thousands or a decimal. Save it without thousands separators.")
    decimal = decimal or "."
    mark = "," if decimal == "." else "."
    grouped = text.str.fullmatch(_GROUPED.format(mark=mark, decimal=decimal))
    return text.mask(grouped, text.str.replace(mark, "")).str.replace(decimal, ".")


def _decimal_mark(text: pd.Series) -> str | None:
    """What the cells that can be read only one way say."""
    clear = text[~text.str.fullmatch(_EITHER_WAY)]
    votes = {
        decimal: clear.str.fullmatch(rf"[+-]?\d*\{decimal}\d+|{_GROUPED.format(mark=mark, decimal=decimal)}")
        & clear.str.contains("[.,]")
        for decimal, mark in (".,", ",.")
    }
    winner = max(votes, key=lambda decimal: votes[decimal].sum())
    return winner if votes[winner].any() else None
