"""What the commuting network looks like, before any model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.city.commuting import flows
from spatialcrime.city.neighbors import EQUAL, ONLY, Neighbors, build_graph
from spatialcrime.engine.graph import Graph
from spatialcrime.memo import remembered
from spatialcrime.results.result import Result

TABULATED_CUTOFFS = (1, 3, 5, 10, 15)

TITLES = {
    "structures": "Neighbors at this cutoff. A pair of neighbors is two links.",
    "flows": "What each cutoff keeps. A flow is a home area and a work area with anyone going between them.",
}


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


@remembered
def describe(city: City, ties: Neighbors, border: Result) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """The neighbor structures, the shares above each cutoff, and how high-crime areas are tied to low-crime ones."""
    graphs, cutoffs = structures(city, ties), sorted({*TABULATED_CUTOFFS, ties.cutoff or 0})
    by_border, by_commuting, _ = (top_tied_to_bottom(graph, border.areas["fitted"]) for graph in graphs.values())
    thirds = (
        f"Of the third of areas with the most crime, {by_commuting:.0%} exchange more than {ties.cutoff:,} commuters "
        f"with an area in the third with the least, and {by_border:.0%} border one."
    )
    return describe_structures(graphs), shares_above(city, ties.segment, cutoffs), thirds
