"""The stored incidents' columns of districts, beats or neighborhoods. Each is a layer."""

import re

import pandas as pd

from spatialcrime.text import squash

PREFIX = "district: "
"""A stored incident has a column for each layer, named with this in front. It is blank where the row names none."""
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


def kind_of(heading: str) -> str | None:
    """What one district is called in a column with this heading."""
    squashed = squash(heading)
    return next((kind for kind, own in _KINDS.items() if re.fullmatch(f"({own}){_ENDING}", squashed)), None)


def column_for(kind: str) -> str:
    return f"{PREFIX}{kind}s"


def stored_columns(rows: pd.DataFrame) -> list[str]:
    """The rows' district columns, in order of preference."""
    return [column for column in map(column_for, _KINDS) if column in rows]
