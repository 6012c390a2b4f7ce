"""An undirected graph over a city's areas."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True, eq=False)
class Graph:
    """Areas are numbered by their position in the city. Each pair appears once, lower number first."""

    size: int
    pairs: np.ndarray
    learned: Graph | None = None
    """The pairs whose weight, from 0 to 1, is left to the model."""

    @classmethod
    def from_pairs(cls, size: int, *pair_lists: np.ndarray) -> Graph:
        """The union of the lists, whatever their direction, repeats or self-pairs."""
        pairs = np.sort(np.concatenate(pair_lists).astype(np.int64), axis=1)
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        keys = np.unique(pairs[:, 0] * size + pairs[:, 1])
        return cls(size, np.column_stack(np.divmod(keys, size)))

    @property
    def keys(self) -> np.ndarray:
        return self.pairs @ [self.size, 1]

    def joined(self, other: Graph, learn_weight: bool = False) -> Graph:
        pairs = Graph.from_pairs(self.size, self.pairs, other.pairs).pairs
        return Graph(self.size, pairs, other if learn_weight and len(other.pairs) else None)

    def without(self, other: Graph) -> Graph:
        return Graph(self.size, self.pairs[~np.isin(self.keys, other.keys)])

    def among(self, areas: np.ndarray) -> Graph:
        """The graph of only these areas, numbered anew in their rising order."""
        return Graph(len(areas), np.searchsorted(areas, self.pairs[np.isin(self.pairs, areas).all(axis=1)]))

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        upper = sparse.coo_array((np.ones(len(self.pairs)), self.pairs.T), shape=(self.size, self.size))
        return (upper + upper.T).tocsr()

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr)

    @cached_property
    def laplacian(self) -> sparse.csr_array:
        """R = D - W."""
        return (sparse.diags_array(self.degrees.astype(float)) - self.adjacency).tocsr()

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """W, row-standardized. An island's row is zero."""
        return (sparse.diags_array(1 / self.degrees.clip(min=1)) @ self.adjacency).tocsr()

    @property
    def islands(self) -> np.ndarray:
        return self.degrees == 0

    @cached_property
    def components(self) -> np.ndarray:
        """The number of the connected component that each area lies in. An island is a component of its own."""
        return connected_components(self.adjacency, directed=False)[1]

    def __repr__(self) -> str:
        return (
            f"Graph({self.size} areas, {len(self.pairs)} pairs, "
            f"{self.components.max() + 1} components, {self.islands.sum()} islands)"
        )
