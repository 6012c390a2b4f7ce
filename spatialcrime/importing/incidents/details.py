"""What an incident file says beyond type, time and place: its descriptive columns and the street."""

import re

import numpy as np
import pandas as pd

from spatialcrime.city.details import BLANK, NOT_READ, PREFIX, digest, is_digest, kind_of, stored_details
from spatialcrime.city.records import constant
from spatialcrime.importing.geography.street_text import has_house_number, streets_in
from spatialcrime.importing.tables.piecewise import categories
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.text import listed, squash

# Matches a whole heading. A victim's or suspect's address is never read.
_ADDRESS = (
    r"(hundred|location)?block|(block|incident|offen[cs]e|crime|street|full)?address|\w{0,8}street(name)?"
    r"|(nearest|incident)?intersection|(incident)?location|calle|direccion|logradouro|adresse|strasse"
)
MOST_VALUES, LONGEST_VALUE = 3000, 100
# A value that is written on fewer occasions could be somebody's own words. Above this share of those, all could be.
FEWEST_OCCASIONS, MOST_RARE = 3, 0.2
# A repeat offender or address recurs too, so a value is stored in words only this often, or in this share of the rows.
OFTEN, OFTEN_SHARE = 10, 0.02
_PERSON = r"(?i)\b([WBHA]/[MF]|DOB|age[d:]? ?\d\d?\b(?! (to|or|and|through)\b|-)|\d\d? ?(y/?o|y\.o\.)[MF]?)(?!\w)"
SAMPLE_ROWS = 2000


def detail_columns(sheet: Sheet, crime_type: str | None) -> list[str]:
    return [
        column
        for column in sheet.columns
        if kind_of(column) and column != crime_type and sheet.cells[column].nunique() <= MOST_VALUES
    ]


def address_column(sheet: Sheet) -> str | None:
    """The first whose cells are mostly streets, since "Location" may as well hold coordinates or premises."""
    for column in sheet.matching(_ADDRESS):
        cells = sheet.cells[column].head(SAMPLE_ROWS)
        is_personal = squash(column).startswith(
            ("vic", "susp", "home", "offender", "arrest", "mail", "caller", "cross")
        )
        if not is_personal and (streets_in(cells) != "").sum() > (cells != "").sum() / 2:
            return column
    return None


def read_details(sheet: Sheet, columns: list[str], address: str | None) -> dict[str, pd.Categorical]:
    """The stored columns."""
    found = {PREFIX + " ".join(column.replace("=", " ").split()): categories(sheet[column]) for column in columns}
    return found | ({"street": streets_in(sheet.cells[address])} if address else {})


def align_details(frames: list[pd.DataFrame]) -> None:
    """Gives every frame the same columns. Headings that differ in case or punctuation are spelled as the first."""
    spellings: dict[str, str] = {}
    for frame in frames:
        for column in stored_details(frame).values():
            frame[spellings.setdefault(squash(column), column)] = frame.pop(column)
    for column, absent in {**dict.fromkeys(spellings.values(), NOT_READ), "street": "", "duration": None}.items():
        if any(column in frame for frame in frames):
            for frame in (frame for frame in frames if column not in frame):
                frame[column] = np.int32(0) if absent is None else constant(absent, len(frame))


def keep_vocabularies(rows: pd.DataFrame, stored: pd.DataFrame | None) -> list[str]:
    """Takes out of the rows whatever could be a narrative, a name or an address. Returns notes on it."""
    known, kept, worded, originals = stored_details(stored), [], [], _originals(rows)
    for heading, column in stored_details(rows).items():
        values = _readable(rows[column].array.take(originals))
        occasions = _occasions(values, rows["time"].to_numpy())
        is_written = ~values.categories.isin([BLANK, NOT_READ])
        uses = np.bincount(values.codes, minlength=len(values.categories))
        is_rare = occasions < np.clip(OFTEN_SHARE * len(rows), FEWEST_OCCASIONS, OFTEN)
        if stored is not None and heading in known:
            is_rare &= ~values.categories.isin([v for v in stored[column].cat.categories if not is_digest(v)])
        elif uses[(occasions < FEWEST_OCCASIONS) & is_written].sum() >= MOST_RARE * uses[is_written].sum():
            del rows[column]
            worded += [heading] if is_written.any() else []
            continue
        names = [
            digest(name) if hide else name for name, hide in zip(values.categories, is_rare & is_written, strict=True)
        ]
        rows[column] = _renamed(values, names)
        kept.append(heading)
    notes = [f"Incidents can be filtered by {listed(kept)}."] if set(kept) - set(known) else []
    return notes + ([f"Not kept, since few of its values repeat: {listed(worded)}."] if worded else [])


def without_digests(rows: pd.DataFrame) -> pd.DataFrame:
    """A digest would let a guess at a rare value be confirmed."""
    columns = {column: rows[column].array for column in stored_details(rows).values()}
    return rows.assign(
        **{
            column: _renamed(own, [BLANK if is_digest(v) else v for v in own.categories])
            for column, own in columns.items()
        }
    )


def _originals(rows: pd.DataFrame) -> np.ndarray:
    """Each row's own position, but for a withdrawal that of its report, which it must cancel under any filter."""
    positions, is_withdrawal = np.arange(len(rows)), (rows["weight"] < 0) & (rows["report"] != 0)
    if is_withdrawal.any():
        keys = rows[["report", "type"]].assign(position=positions)
        filed = keys[(rows["weight"] > 0) & rows["report"].isin(rows["report"][is_withdrawal])]
        pairs = keys[is_withdrawal].merge(filed, on=["report", "type"], suffixes=("", "_filed"))
        positions[pairs["position"]] = pairs["position_filed"]
    return positions


def _readable(values: pd.Categorical) -> pd.Categorical:
    """One spelling for each value: the commonest, which also takes the place of its digest."""
    uses = np.bincount(values.codes, minlength=len(values.categories))
    names = [" ".join(name.split()) for name in values.categories]
    names = [
        BLANK if not name or len(name) > LONGEST_VALUE or has_house_number(name) or re.search(_PERSON, name) else name
        for name in names
    ]
    spellings: dict[str, str] = {}
    for _, _, name in sorted(zip(map(is_digest, names), -uses, names, strict=True)):
        spellings.setdefault(digest(name), name)
    return _renamed(values, [spellings[digest(name)] for name in names]).remove_unused_categories()


def _occasions(values: pd.Categorical, times: np.ndarray) -> np.ndarray:
    """By category. The rows of one report, or of overlapping files, share a time and are one occasion."""
    uses = np.bincount(values.codes, minlength=len(values.categories))
    few = np.flatnonzero((uses < 100)[values.codes])
    is_again = pd.DataFrame({"value": values.codes[few], "time": times[few]}).duplicated() & ~np.isnat(times[few])
    return uses - np.bincount(values.codes[few], is_again, len(uses))


def _renamed(values: pd.Categorical, names: list[str]) -> pd.Categorical:
    return pd.Categorical(pd.array(names, str)).take(values.codes)
