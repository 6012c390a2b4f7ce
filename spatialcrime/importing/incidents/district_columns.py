"""The columns in which an incident file names each row's district, beat or neighborhood. Each is a layer."""

import re
from unicodedata import normalize

import pandas as pd

from spatialcrime.city.districts.columns import _KINDS, column_for, kind_of, stored_columns
from spatialcrime.city.outcomes import constant
from spatialcrime.importing.geography.boundaries import place_name
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.text import squash

# More names, or longer ones, are addresses or narratives.
MOST_NAMES, LONGEST_NAME = 3000, 100
_is_none = re.compile(
    r"(?i)|[\s?.*_–—-]+|-\d+(\.0+)?|xx+|#?n/?a|nan|nsa|ooj|ooc|\W?(none|null|blank)\W?|other|missing|tbd|pending|invalid"
    r"|unk|un(known|assigned|defined|determined|specified|mapped)\b.*|out|outside( .*)?|out of .*"
    r"|not (a\w+|known|found|recorded|specified|stated|geocoded|mapped|in .*)"
    r"|no (data|match|value|location|district|precinct|beat|zone|ward|neighbou?rhood).*"
).fullmatch


def district_columns(sheet: Sheet) -> dict[str, str]:
    """What one district is called -> its column. A column of names is taken before one of codes."""
    found: dict[str, str] = {}
    for column in sorted(sheet.columns, key=lambda column: not squash(column).endswith(("name", "nm"))):
        if kind := kind_of(column):
            names = [name.strip() for name in sheet.cells[column].unique().tolist()]
            if len(names) <= MOST_NAMES and max(map(len, names)) <= LONGEST_NAME and not all(map(_is_none, names)):
                found.setdefault(kind, column)
    return {kind: found[kind] for kind in _KINDS if kind in found}


def read_districts(sheet: Sheet, columns: dict[str, str]) -> dict[str, pd.Categorical]:
    """The stored columns."""
    found = {}
    for kind, column in columns.items():
        codes, distinct = pd.factorize(sheet.cells[column])
        texts = [normalize("NFKC", text).strip() for text in distinct.tolist()]
        word = kind if kind.isupper() else kind.title()
        names = ["" if _is_none(t.replace("_", " ")) or len(t) > LONGEST_NAME else place_name(t, word) for t in texts]
        found[column_for(kind)] = pd.Categorical(pd.array(names, str)).take(codes)
    return found


def fill_in_layers(frames: list[pd.DataFrame]) -> None:
    """Gives each frame a blank column for the layers that only the others have."""
    for column in {column for frame in frames for column in stored_columns(frame)}:
        for frame in frames:
            if column not in frame:
                frame[column] = constant("", len(frame))
