"""Placebo ties: the real ones rewired, so that each area keeps its number of ties and the ties their lengths."""

import numpy as np
from numba import njit

from spatialcrime.neighbors.graph import Graph

LENGTH_CLASSES = 8
SWAPS_TRIED_PER_TIE = 100


def rewired(ties: Graph, borders: Graph, centroids: np.ndarray, seed: int) -> Graph:
    """Two ties of one length class swap ends if both new ties are in that class too."""
    if len(ties.pairs) < 2:
        return ties
    lengths = np.linalg.norm(centroids[ties.pairs[:, 0]] - centroids[ties.pairs[:, 1]], axis=1)
    order, random = np.argsort(lengths), np.random.default_rng(seed)
    pairs, taken = ties.pairs[order], np.concatenate([ties.keys, borders.keys])
    for members in np.array_split(np.arange(len(pairs)), min(LENGTH_CLASSES, len(pairs) // 2)):
        shortest, longest = lengths[order[members[[0, -1]]]]
        swapped = _swap(pairs[members], taken, centroids, shortest, longest, random)
        pairs[members], taken = swapped, np.concatenate([taken, swapped @ [ties.size, 1]])
    return Graph.from_pairs(ties.size, pairs)


@njit(cache=True, nogil=True)
def _swap(
    pairs: np.ndarray,
    taken_keys: np.ndarray,
    centroids: np.ndarray,
    shortest: float,
    longest: float,
    random: np.random.Generator,
) -> np.ndarray:
    size, taken = len(centroids), set(taken_keys)
    for _ in range(SWAPS_TRIED_PER_TIE * len(pairs)):
        first, second = int(random.random() * len(pairs)), int(random.random() * len(pairs))
        flip = int(random.random() < 0.5)
        a, b, c, d = pairs[first, 0], pairs[first, 1], pairs[second, flip], pairs[second, 1 - flip]
        proposed = ((min(a, d), max(a, d)), (min(c, b), max(c, b)))
        allowed = proposed[0] != proposed[1]
        for low, high in proposed:
            east, north = centroids[low, 0] - centroids[high, 0], centroids[low, 1] - centroids[high, 1]
            fits = low != high and shortest**2 <= east**2 + north**2 <= longest**2
            allowed = allowed and fits and low * size + high not in taken
        if allowed:
            for row, (low, high) in zip((first, second), proposed):  # noqa: B905
                taken.remove(pairs[row, 0] * size + pairs[row, 1])
                taken.add(low * size + high)
                pairs[row, 0], pairs[row, 1] = low, high
    return pairs
