"""The incidents' columns of districts, and their names: which are districts at all, and which boundary each is."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd

from spatialcrime.city.city import UNPLACED, City
from spatialcrime.city.locating import Locator
from spatialcrime.text import squash

# A column describes a boundary file's districts if it agrees on this share of the incidents, or on less by name.
AGREEING, AGREEING_BY_NAME, SAMPLE_ROWS = 0.88, 0.6, 10_000
# A 0 or a 99 stands for "unknown", unless this many incidents make it the commonest district of an area.
FEWEST_FOR_A_CODE = 3
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")

PREFIX = "district: "
"""A stored incident has a column for each layer, named with this in front. It is blank where the row names none."""
_POLICE = "(police|patrol)?"
# What one district is called -> the headings, without case or punctuation. The first that is found names the areas.
DISTRICT_KINDS = {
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


def named_in(rows: pd.DataFrame, column: str) -> pd.Index:
    """The districts in a column, without the numbers that stand for none."""
    names, codes = rows[column].cat.categories, rows[column].cat.codes.to_numpy()
    is_district = (np.bincount(codes, minlength=len(names)) > 0) & (names != "")
    # A 99 that follows a 98 is a number like any other.
    is_nines = names.str.fullmatch(r"\D+ 99+") & ~(names.str[:-1] + "8").isin(names)
    is_doubtful = is_district & (is_nines | names.str.fullmatch(r"\D+ 0"))
    if is_doubtful.any():
        area = rows["area"].to_numpy()
        votes = crossed(area, codes, (area.max() + 1, len(names))) * is_district
        leaders = votes.argmax(axis=1)[votes.max(axis=1) >= FEWEST_FOR_A_CODE]
        is_district &= ~is_doubtful | np.isin(np.arange(len(names)), leaders)
    return names[is_district]


def matching_column(
    city: City, districts: gpd.GeoDataFrame, columns: dict[str, pd.Index]
) -> tuple[str | None, dict[str, str]]:
    """Of these columns and their names, the one that describes the districts, and which district each name is."""
    if not columns:
        return None, {}
    rows, located = _located_sample(city, districts)
    best: tuple[float, str | None, dict[str, str]] = 0, None, {}
    for column, names in columns.items():
        stated = names.get_indexer(rows[column].cat.categories)[rows[column].cat.codes]
        votes = crossed(stated, located, (len(names), len(districts) + 1))
        inside, elsewhere = votes[:, :-1], votes[:, -1]
        alike = district_keys(names)[:, None] == district_keys(districts["name"])
        alike &= (alike.sum(axis=0) == 1) & (alike.sum(axis=1, keepdims=True) == 1)
        mutual = (inside > votes.sum(axis=1, keepdims=True) / 2) & (inside > inside.sum(axis=0) / 2)
        unnamed = mutual & ~alike.any(axis=0) & ~alike.any(axis=1, keepdims=True)
        for evidence, pairs, needed in ((alike, alike | unnamed, AGREEING_BY_NAME), (mutual, mutual, AGREEING)):
            agreement = inside[evidence].sum() / max(inside.sum() + elsewhere[pairs.any(axis=1)].sum(), 1)
            if agreement >= needed and agreement > best[0]:
                renamed = {names[own]: districts["name"][drawn] for own, drawn in np.argwhere(pairs)}
                best = agreement, column, renamed
    return best[1:]


def crossed(these: np.ndarray, those: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """How many rows have each pair of positions. A row with either one UNPLACED is left out."""
    both = (these != UNPLACED) & (those != UNPLACED)
    return np.bincount(these[both].astype(int) * shape[1] + those[both], minlength=shape[0] * shape[1]).reshape(shape)


def with_digits(name: str) -> str:
    """A name in lower case, and with "first" and "1st" as 1."""
    name = re.sub(rf"\b({'|'.join(_ORDINALS)})\b", lambda word: str(_ORDINALS.index(word[0]) + 1), name.casefold())
    return re.sub(r"(\d)(st|nd|rd|th)\b", r"\1", name)


def _located_sample(city: City, districts: gpd.GeoDataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Some incidents, and the district that holds each. One past the last is none."""
    assert city.incidents is not None
    rows = city.incidents[city.incidents["area"] != UNPLACED]
    with_points = rows[rows["longitude"].notna()]
    rows = with_points if len(with_points) > len(rows) / 2 else rows
    rows = rows.sample(min(len(rows), SAMPLE_ROWS), random_state=0)
    points = rows[["longitude", "latitude"]].to_numpy()
    if np.isnan(points).any():
        centers = city.areas.representative_point().get_coordinates().to_numpy()
        points = np.where(np.isnan(points), centers[rows["area"]], points)
    located = Locator(districts)(*points.T)
    return rows, np.where(located == UNPLACED, len(districts), located)


def district_keys(names: pd.Index | pd.Series) -> np.ndarray:
    """Equal for "District 1", "01" and "First District", and for names that differ in case or punctuation."""
    plain = pd.Series(map(with_digits, names), dtype=str)
    return plain.str.extract(r"^\D*?0*(\d+[a-z]?)\b\D*$")[0].fillna(plain.map(squash)).to_numpy(object)


def kind_of(heading: str) -> str | None:
    """What one district is called in a column with this heading."""
    squashed = squash(heading)
    return next((kind for kind, own in DISTRICT_KINDS.items() if re.fullmatch(f"({own}){_ENDING}", squashed)), None)


def column_for(kind: str) -> str:
    return f"{PREFIX}{kind}s"


def stored_columns(rows: pd.DataFrame) -> list[str]:
    """The rows' district columns, in order of preference."""
    return [column for column in map(column_for, DISTRICT_KINDS) if column in rows]
