"""Which neighbor ties to draw and list. Twenty thousand lines would hide the map."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.city.commuting import commuting_ties as find_ties
from spatialcrime.memo import remembered
from spatialcrime.results.result import Result

MOST_DRAWN = 200


class Lines(NamedTuple):
    pairs: list[list[int]]
    label: str
    widths: list[float] | None = None


NO_LINES = Lines([], "")


@remembered
def of_city(city: City, segment: str = "") -> pd.DataFrame | None:
    return None if city.commuting is None else find_ties(city, segment)


def ties_in_use(result: Result, commuting_ties: pd.DataFrame | None, area: int | None = None) -> pd.DataFrame:
    """a, b, commuters: the ties above the cutoff, strongest first; of one area, if given."""
    cutoff = result.neighbors.cutoff
    if cutoff is None or commuting_ties is None:
        return pd.DataFrame({"a": [], "b": [], "commuters": []}, dtype=int)
    ties = commuting_ties[commuting_ties["commuters"] > cutoff]
    return ties if area is None else ties[(ties["a"] == area) | (ties["b"] == area)]


def lines(result: Result, commuting_ties: pd.DataFrame | None, area: int | None) -> Lines:
    if result.neighbors.cutoff is not None:
        ties = ties_in_use(result, commuting_ties, area)
        label = "Commuting ties" if area is None else "This area’s commuting ties"
        label += f" (strongest {MOST_DRAWN})" if len(ties) > MOST_DRAWN else ""
    elif area is not None:
        pairs = result.graph.pairs
        return Lines(pairs[(pairs == area).any(axis=1)].tolist(), "This area’s neighbors")
    elif commuting_ties is not None:
        ties, label = commuting_ties, "Strongest commuting ties (not in this model)"
    else:
        return NO_LINES
    return Lines(ties[["a", "b"]].to_numpy()[:MOST_DRAWN].tolist(), label)


def neighbor_table(result: Result, commuting_ties: pd.DataFrame | None, area: int) -> pd.DataFrame:
    """One area's neighbors, its strongest commuting ties first."""
    ties = ties_in_use(result, commuting_ties, area)
    commuters = pd.Series(ties["commuters"].to_numpy(), np.where(ties["a"] == area, ties["b"], ties["a"]))
    others = np.setdiff1d(result.graph.adjacency[[area]].indices, commuters.index)
    nearby = "nearby" if result.neighbors.rule == "soi" else "border"
    return pd.DataFrame(
        {
            "Neighbor": result.areas["label"].to_numpy()[[*commuters.index, *others]],
            "Tie": [*(f"{count:,} commuters" for count in commuters), *[nearby] * len(others)],
        }
    )
