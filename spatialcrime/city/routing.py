"""Trips -> the areas and borders that they cross, by shortest paths.

A trip is split equally over its tied shortest paths, so the order of rows and areas cannot matter. This is Brandes's
betweenness with trips as weights; graph libraries offer it only for one trip between every pair.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.city.city import UNPLACED
from spatialcrime.engine.compiling import compiled


@dataclass(frozen=True)
class Routes:
    through: np.ndarray
    """The trips that cross each area without stopping: a row per area and a column per time slot."""
    loads: np.ndarray
    """The trips along each link, in either direction."""
    routed: float
    """The trips between two areas that have a path."""


def route(
    size: int,
    links: pd.DataFrame,
    origin: np.ndarray,
    destination: np.ndarray,
    trips: np.ndarray,
    slot: np.ndarray | int = 0,
    slots: int = 1,
) -> Routes:
    """`links` has each pair of joined areas once, as a and b."""
    tails, heads = (np.concatenate([links[x], links[y]]).astype(np.int64) for x, y in ("ab", "ba"))
    by_tail = np.argsort(tails, kind="stable")
    moving = np.flatnonzero((origin != destination) & (origin != UNPLACED) & (destination != UNPLACED))
    rows = moving[np.argsort(origin[moving], kind="stable")]
    through, loads = np.zeros((size, slots)), np.zeros(len(tails))
    routed = _accumulate(
        np.searchsorted(tails[by_tail], np.arange(size + 1)),
        heads[by_tail],
        np.searchsorted(origin[rows], np.arange(size + 1)),
        destination[rows].astype(np.int64),
        np.broadcast_to(slot, len(origin))[rows].astype(np.int64),
        trips[rows].astype(float),
        through,
        loads,
    )
    return Routes(through, np.bincount(by_tail % max(len(links), 1), loads, len(links)), routed)


@compiled()
def _accumulate(
    first_link: np.ndarray,
    heads: np.ndarray,
    first_row: np.ndarray,
    destination: np.ndarray,
    slot: np.ndarray,
    trips: np.ndarray,
    through: np.ndarray,
    loads: np.ndarray,
) -> float:
    size, slots = through.shape
    steps, queue, paths = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    arriving, total, routed = np.zeros((size, slots)), np.zeros(size), 0.0
    for origin in range(size):
        if first_row[origin] == first_row[origin + 1]:
            continue
        for area in range(size):
            steps[area], paths[area] = -1, 0.0
        steps[origin], paths[origin], queue[0], done, reached = 0, 1.0, origin, 0, 1
        while done < reached:
            area, done = queue[done], done + 1
            for link in range(first_link[area], first_link[area + 1]):
                onward = heads[link]
                if steps[onward] < 0:
                    steps[onward], queue[reached], reached = steps[area] + 1, onward, reached + 1
                if steps[onward] == steps[area] + 1:
                    paths[onward] += paths[area]

        for row in range(first_row[origin], first_row[origin + 1]):
            if steps[destination[row]] > 0:
                arriving[destination[row], slot[row]] += trips[row]
                total[destination[row]] += trips[row]
                routed += trips[row]
        # From the far end inward, each area hands all that reaches it to the areas one step nearer the origin.
        for place in range(reached - 1, 0, -1):
            area = queue[place]
            if total[area] == 0:
                continue
            for link in range(first_link[area], first_link[area + 1]):
                before = heads[link]
                if steps[before] == steps[area] - 1:
                    share = paths[before] / paths[area]
                    loads[link] += share * total[area]
                    if before != origin:
                        total[before] += share * total[area]
                        for time in range(slots):
                            passing = share * arriving[area, time]
                            arriving[before, time] += passing
                            through[before, time] += passing
            total[area] = 0.0
            for time in range(slots):
                arriving[area, time] = 0.0
    return routed
