"""Area ids as other files spell them -> row numbers."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spatialcrime.city.city import UNPLACED
from spatialcrime.importing.tables.sheet import Sheet

# Digits in the Census's ids for a county, tract, block group and block. Each extends the one before.
CENSUS_LENGTHS = (5, 11, 12, 15)
VINTAGE_SHARE = 0.02
# New York City numbers its tracts by borough, where the Census has a state and county.
_BOROUGH_COUNTIES = {"1": "36061", "2": "36005", "3": "36047", "4": "36081", "5": "36085"}


def clean_ids(text: pd.Series) -> pd.Series:
    """The ids without the Census's "1500000US" prefix, or a spreadsheet's ".0" and quoting."""
    return (
        text.str.strip()
        .str.replace(r"^=?\"|\"$|^'", "", regex=True)
        .str.replace(r"(?i)^\d{7}US|^(\d+)[.,]0+$", r"\1", regex=True)
    )


def id_keys(text: pd.Series) -> pd.Series:
    """Equal for ids that differ in case, spaces, leading zeros or number format."""
    is_plain = text.str.isdecimal().all()
    keys = text if is_plain else clean_ids(text).str.replace(" ", "").str.lower()
    if not is_plain and keys.str.contains("[.,]").any():
        keys = keys.mask(keys.str.fullmatch(r"\d{1,3}([.,]\d{3}){2,}"), keys.str.replace("[.,]", "", regex=True))
        in_full = keys.str.fullmatch(r"\d\.\d{6,}e\+?\d\d?")
        keys[in_full] = [f"{Decimal(key):.0f}" for key in keys[in_full]]
    return keys.str.replace(r"^0+(.)", r"\1", regex=True) if keys.str.startswith("0").any() else keys


def areas_reached(areas: np.ndarray) -> int:
    return len(np.setdiff1d(areas, UNPLACED))


def check_not_rounded(sheet: Sheet, column: str) -> None:
    """Excel saves a long id as 2.95101E+10, which no longer says which area it was."""
    rounded = sheet[column].str.fullmatch(r"\d([.,]\d{1,5})?[eE]\+?1\d")
    if rounded.any():
        raise sheet.fault(column, rounded, "is an id that a spreadsheet has rounded. Save that column as text.")


class AreaIds:
    def __init__(self, ids: pd.Series, column: str = "") -> None:
        """`column` is the ids' own name."""
        self.ids = ids
        if re.fullmatch(r"(?i)boro_?(code|ct\d*)", column) and ids.str.fullmatch(r"[1-5]\d{6}").all():
            ids = ids.str[0].map(_BOROUGH_COUNTIES) + ids.str[1:]
        self.census_ids, self._own, self._census = ids, _Lookup(self.ids), _Lookup(ids)
        longest = int(ids.str.len().max())
        is_census = ids.str.isdigit().all()
        self._length = next((n for n in CENSUS_LENGTHS if is_census and longest in (n - 1, n)), None)
        self._local = _Lookup(ids.str[5 - self._length :]) if self._length and self._length > 5 else None

    def exact(self, text: pd.Series) -> np.ndarray:
        """UNPLACED where there is no such area."""
        codes, distinct = pd.factorize(text)
        return self._either(id_keys(pd.Series(distinct)))[codes]

    def containing(self, text: pd.Series) -> np.ndarray:
        """Also takes the ids of smaller census areas, and a tract or block group without its state and county."""
        codes, distinct = pd.factorize(text)
        keys = id_keys(pd.Series(distinct))
        found = self._either(keys)
        if self._length:
            lengths = keys.str.len()
            for finer in (length for length in CENSUS_LENGTHS if length > self._length):
                if (fitting := (found == UNPLACED) & lengths.between(finer - 1, finer).to_numpy()).any():
                    found[fitting] = self._census(id_keys(keys[fitting].str.zfill(finer).str[: self._length]))
        if self._local:
            found = np.where(found == UNPLACED, self._local(keys), found)
        return found[codes]

    def vintage_warning(self, name: str, text: pd.Series, found: np.ndarray) -> list[str]:
        """Where a file lacks some of the areas and has others in their counties, the two are of different censuses."""
        missing = len(self.ids) - areas_reached(found)
        if self._length not in (11, 12) or missing < VINTAGE_SHARE * len(self.ids):
            return []
        others = id_keys(pd.Series(text[found == UNPLACED].unique()))
        others = others[others.str.len() >= self._length - 1]
        others = pd.Series(
            [key.zfill(next((n for n in CENSUS_LENGTHS if n >= max(len(key), self._length)), 0)) for key in others],
            dtype=str,
        )
        others = others[others.str[:5].isin(self.census_ids.str.zfill(self._length).str[:5])].str[: self._length]
        # A tract that is split keeps its first four digits.
        lacking = self.census_ids.drop(np.setdiff1d(found, UNPLACED)).str.zfill(self._length)
        if not lacking.str[:9].isin(others.str[:9]).any():
            return []
        return [
            f"{name} lacks {missing:,} of the areas, and has others in their place, such as {others.iloc[0]}. It looks "
            "like another census year: data up to 2019 use the 2010 areas, and later data the 2020 areas."
        ]

    def _either(self, keys: pd.Series) -> np.ndarray:
        found = self._own(keys)
        return found if self.census_ids is self.ids else np.where(found == UNPLACED, self._census(keys), found)


class _Lookup:
    """A key that several areas share matches none."""

    def __init__(self, ids: pd.Series) -> None:
        keys = id_keys(ids).reset_index(drop=True).drop_duplicates(keep=False)
        self._keys, self._areas = pa.array(keys, pa.large_string()), np.append(keys.index, UNPLACED)

    def __call__(self, wanted: pd.Series) -> np.ndarray:
        return self._areas[pc.index_in(pa.array(wanted, pa.large_string()), self._keys).fill_null(-1).to_numpy()]
