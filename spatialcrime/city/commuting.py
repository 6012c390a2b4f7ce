"""Commuting flows -> ties between areas."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.errors import InputError


class Segment(NamedTuple):
    column: str
    label: str


SEGMENTS = {
    "low-wage": Segment("SE01", "Earning $1,250 a month or less"),
    "mid-wage": Segment("SE02", "Earning $1,251 to $3,333 a month"),
    "high-wage": Segment("SE03", "Earning over $3,333 a month"),
    "young": Segment("SA01", "Aged 29 or younger"),
    "middle-aged": Segment("SA02", "Aged 30 to 54"),
    "older": Segment("SA03", "Aged 55 or older"),
    "goods": Segment("SI01", "In goods-producing industries"),
    "trade": Segment("SI02", "In trade, transportation and utilities"),
    "services": Segment("SI03", "In other services"),
}
FINE_CUTOFFS = tuple(range(1, 16))
_WIDER_CUTOFFS = [20, 25, 30, 40, 50, 75, *(step * 10**power for power in range(1, 5) for step in (10, 15, 20, 30, 50))]


def segments_of(city: City) -> list[str]:
    return [key for key, segment in SEGMENTS.items() if city.commuting is not None and segment.column in city.commuting]


def flows(city: City, segment: str = "") -> tuple[np.ndarray, np.ndarray]:
    """Pairs of home and workplace, and how many people make each trip."""
    if city.commuting is None:
        raise InputError(
            f"{city.name} has no commuting data. Use border or soi neighbors, or import it again with a "
            "LODES origin-destination file.",
            "commuting",
        )
    if segment and segment not in segments_of(city):
        raise InputError(
            f"The commuting file of {city.name} has no column {SEGMENTS[segment].column}, so it cannot tell "
            f"{segment} commuters from the rest."
        )
    people = city.commuting[SEGMENTS[segment].column if segment else "commuters"].to_numpy()
    return city.commuting[["home", "work"]].to_numpy(np.int64)[people > 0], people[people > 0]


def pairs_above(city: City, cutoff: int, segment: str = "") -> np.ndarray:
    pairs, people = flows(city, segment)
    return pairs[people > cutoff]


def commuting_ties(city: City, segment: str = "") -> pd.DataFrame:
    """a, b, commuters: the pairs that only commuting can join, with their busier direction, strongest first."""
    (pairs, people), size = flows(city, segment), len(city.areas)
    ends = np.sort(pairs, axis=1)
    ties = pd.DataFrame({"a": ends[:, 0], "b": ends[:, 1], "commuters": people})
    ties = ties[~np.isin(ends @ [size, 1], city.borders.to_numpy(np.int64) @ [size, 1])]
    return ties.sort_values("commuters", ascending=False, kind="stable").drop_duplicates(["a", "b"], ignore_index=True)


def cutoff_stops(ties: pd.DataFrame) -> list[int]:
    """Every cutoff from 1 to 15, then wider steps until the ties run out."""
    strongest = ties["commuters"].max()
    return [*FINE_CUTOFFS, *(cutoff for cutoff in _WIDER_CUTOFFS if cutoff < strongest)]
