"""Placebo ties: the real ones rewired, so that each area keeps its number of ties and the ties their lengths."""

import numpy as np

from spatialcrime.engine.compiling import compiled
from spatialcrime.engine.graph import Graph

LENGTH_CLASSES = 8
SWAPS_TRIED_PER_TIE = 100


def rewired(ties: Graph, borders: Graph, centroids: np.ndarray, seed: int) -> Graph:
    """Two ties of one length class swap ends if both new ties are in that class too."""
    if len(ties.pairs) < 2:
        return ties
    lengths = np.linalg.norm(centroids[ties.pairs[:, 0]] - centroids[ties.pairs[:, 1]], axis=1)
    order, random = np.argsort(lengths), np.random.default_rng(seed)
    # A bit for every pair of areas: numba takes seconds to compile a set.
    pairs, taken, keys = (
        ties.pairs[order],
        np.zeros(ties.size**2 // 8 + 1, np.uint8),
        np.append(ties.keys, borders.keys),
    )
    np.bitwise_or.at(taken, keys // 8, (1 << keys % 8).astype(np.uint8))
    for members in np.array_split(np.arange(len(pairs)), min(LENGTH_CLASSES, len(pairs) // 2)):
        shortest, longest = lengths[order[members[[0, -1]]]]
        for _ in range(SWAPS_TRIED_PER_TIE):
            tries = (random.random((len(members), 3)) * [len(members), len(members), 2]).astype(np.int64)
            _swap(pairs[members[0] : members[-1] + 1], tries, taken, centroids, shortest, longest)
    return Graph.from_pairs(ties.size, pairs)


@compiled()
def _swap(
    pairs: np.ndarray, tries: np.ndarray, taken: np.ndarray, centroids: np.ndarray, shortest: float, longest: float
) -> None:
    """A try is two ties, and which end of the second to take."""
    size = len(centroids)
    for attempt in range(len(tries)):
        first, second, flip = tries[attempt, 0], tries[attempt, 1], tries[attempt, 2]
        a, b, c, d = pairs[first, 0], pairs[first, 1], pairs[second, flip], pairs[second, 1 - flip]
        proposed = ((first, min(a, d), max(a, d)), (second, min(c, b), max(c, b)))
        allowed = proposed[0][1:] != proposed[1][1:]
        for _, low, high in proposed:
            east, north = centroids[low, 0] - centroids[high, 0], centroids[low, 1] - centroids[high, 1]
            fits, key = low != high and shortest**2 <= east**2 + north**2 <= longest**2, low * size + high
            allowed = allowed and fits and not taken[key // 8] & 1 << key % 8
        if allowed:
            for row, low, high in proposed:
                for key in (pairs[row, 0] * size + pairs[row, 1], low * size + high):
                    taken[key // 8] ^= 1 << key % 8
                pairs[row, 0], pairs[row, 1] = low, high
