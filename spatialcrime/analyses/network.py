"""What the commuting network looks like, before any model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spatialcrime.cities.city import City
from spatialcrime.neighbors.commuting import flows
from spatialcrime.neighbors.graph import Graph
from spatialcrime.neighbors.rules import EQUAL, ONLY, Neighbors, build_graph

TABULATED_CUTOFFS = (1, 3, 5, 10, 15)


def structures(city: City, ties: Neighbors) -> dict[str, Graph]:
    return {
        "Border": build_graph(city, Neighbors()),
        "Commuting": build_graph(city, replace(ties, weight=ONLY)),
        "Border and commuting": build_graph(city, replace(ties, weight=EQUAL)),
    }


def describe_structures(graphs: dict[str, Graph]) -> pd.DataFrame:
    """A link is one direction of a pair, and an area counts if it has one."""
    rows = []
    for name, graph in graphs.items():
        areas, links = int((~graph.islands).sum()), 2 * len(graph.pairs)
        rows.append((name, areas, links, 100 * links / max(areas, 1) ** 2, links / max(areas, 1)))
    return pd.DataFrame(rows, columns=["Neighbors", "Areas", "Links", "% of possible", "Links per area"])


def shares_above(city: City, segment: str, cutoffs: list[int]) -> pd.DataFrame:
    """A flow is one home area and one work area with anyone commuting from the first to the second."""
    pairs, people = flows(city, segment)
    rows = [
        (
            cutoff,
            100 * (people > cutoff).sum() / max(len(people), 1),
            100 * people[people > cutoff].sum() / max(people.sum(), 1),
            100 * len(np.unique(pairs[people > cutoff])) / len(city.areas),
        )
        for cutoff in cutoffs
    ]
    return pd.DataFrame(rows, columns=["Cutoff", "% of flows", "% of commuters", "% of areas"])


def top_tied_to_bottom(graph: Graph, crime: pd.Series) -> float:
    """The share of the third of areas with the most crime that has a neighbor in the third with the least."""
    order = crime.dropna().sort_values(kind="stable").index.to_numpy()
    third = len(order) // 3
    return float((graph.adjacency[order[-third:]][:, order[:third]].sum(axis=1) > 0).mean())
