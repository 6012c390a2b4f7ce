"""The columns in which an incident file names each row's district, beat or neighborhood. Each is a layer."""

import re
from unicodedata import normalize

import pandas as pd

from spatialcrime.cities.boundaries import place_name
from spatialcrime.cities.piecewise import constant
from spatialcrime.cities.sheet import Sheet, squash

PREFIX = "district: "
"""A stored incident has a column for each layer, named with this in front. It is blank where the row names none."""
# More names, or longer ones, are addresses or narratives.
MOST_NAMES, LONGEST_NAME = 3000, 100
_POLICE = "(police|patrol)?"
# What one district is called -> the headings, without case or punctuation. The first that is found names the areas.
_KINDS = {
    "Neighborhood": r".*neighbou?rhood|n?hood|nbhd?|nhd",
    "Neighborhood cluster": r"neighbou?rhoodcluster",
    "Community area": r"community(area)?",
    "Area": r"(police|patrol|command)area|area(?=name)",
    "District": rf"{_POLICE}district|(police|patrol|dc)dist|dist(?=no|num)",
    "Precinct": rf"{_POLICE}precinct|(addr)?pct",
    "Division": rf"{_POLICE}division",
    "Ward": r"(city|council)?ward",
    "Beat": rf"{_POLICE}beat",
    "PSA": r"psa|policeservicearea",
    "Sector": rf"{_POLICE}sector",
    "Zone": rf"{_POLICE}zone",
    "Scout car area": r"scoutcararea",
    "Reporting district": r"(reporting|report|rpt)dist(rict)?",
    "Borough": r"boro(ugh)?",
    "Council district": r"(city)?council(dist(rict)?)",
    "Supervisor district": r"supervisor(ial)?dist(rict)?",
    "ANC": r"anc",
    "Voting precinct": r"(voting|election)precinct",
}
_ENDING = r"(name|nm|id|no|num|number|code|cd|\d{3,4})?"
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


def kind_of(heading: str) -> str | None:
    """What one district is called in a column with this heading."""
    squashed = squash(heading)
    return next((kind for kind, own in _KINDS.items() if re.fullmatch(f"({own}){_ENDING}", squashed)), None)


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


def column_for(kind: str) -> str:
    return f"{PREFIX}{kind}s"


def stored_columns(rows: pd.DataFrame) -> list[str]:
    """In order of preference."""
    return [column for column in map(column_for, _KINDS) if column in rows]


def fill_in_layers(frames: list[pd.DataFrame]) -> None:
    """Gives each frame a blank column for the layers that only the others have."""
    for column in {column for frame in frames for column in stored_columns(frame)}:
        for frame in frames:
            if column not in frame:
                frame[column] = constant("", len(frame))
