"""The order of elimination, and the panels that it gives."""

from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from scipy import sparse
from scipy.sparse.linalg import spilu

from spatialcrime.engine.compiling import compiled

# In LAPACK operations: storing an entry, passing one on to later panels, and starting on a panel.
ENTRY_COST, PASSING_COST, PANEL_COST = 200.0, 40.0, 1e4
# A row with more entries than this many square roots of the size goes last, as in AMD: ordering it is slow.
HUB_FACTOR = 10
# The work pauses after about this many operations, a third of a second, and a panel is never much more.
STAGE_COST, WIDEST_PANEL = 1e10, 256


class Panels(NamedTuple):
    """Each array but the last two has an entry per panel."""

    first: np.ndarray
    """Its first column."""
    width: np.ndarray
    height: np.ndarray
    start: np.ndarray
    """Where its values begin. They are in column order; those above the diagonal mean nothing."""
    row_start: np.ndarray
    rows: np.ndarray
    """Panel after panel: its own columns, then the later ones that it reaches, rising."""
    owner: np.ndarray
    """Each column's panel."""


class Layout:
    """Where each entry of a symmetric pattern, and of its factor, lives in one flat array."""

    def __init__(self, pattern: sparse.sparray, dense_rows: int = 0, order: np.ndarray | None = None) -> None:
        """The matrix is `pattern` with that many full rows and columns added after it. They stay last.

        `order` is the one in which to eliminate the pattern's rows.
        """
        pattern, free = sparse.csr_array(pattern), pattern.shape[0]
        self.size = size = free + dense_rows
        starts = np.concatenate([pattern.indptr, pattern.nnz + size * np.arange(1, dense_rows + 1)]).astype(np.int64)
        columns = np.concatenate([pattern.indices, np.tile(np.arange(size), dense_rows)])

        def trace(order: np.ndarray, owner: np.ndarray, cursor: np.ndarray, rows: np.ndarray) -> np.ndarray:
            parent = np.full(len(cursor), size)
            _trace(starts, np.argsort(order)[columns], order, owner, parent, np.full(size, -1), cursor, rows)
            return parent

        order = np.concatenate([minimum_degree(pattern) if order is None else order, np.arange(free, size)])
        heights = np.zeros(size, np.int64)
        parent, last = trace(order, np.arange(size), heights, np.empty(0, np.uint32)), np.arange(size)
        # The tallest child of each column first: it brings the fewest zeros.
        _amalgamate(parent, heights - 1.0, np.lexsort((-heights, parent)), free, np.ones(size), last)
        self.order = order[np.argsort(last, kind="stable")]
        self.place = np.argsort(self.order)

        lasts, width = np.unique(last, return_counts=True)
        height, numbers = width + heights[lasts] - 1, np.arange(len(lasts))
        first, start, row_start = (np.cumsum(counts) - counts for counts in (width, width * height, height))
        rows, owner = np.empty(height.sum(), np.uint32), numbers.repeat(width)
        trace(self.order, owner, row_start.copy(), rows)
        self.panels = Panels(first, width, height, start, row_start, rows, owner)
        self.length, self.tail = int(width @ height), int(width[-1])
        self.scratch_length = int((height * (height - width)).max())
        work = np.cumsum(_cost(width.astype(float), height - width))
        self.work = float(work[-1])
        """Of a factor and its selected inverse, in LAPACK operations."""
        self.stages = list(pairwise([*np.unique(work // STAGE_COST, return_index=True)[1].tolist(), len(work)]))
        """Runs of panels."""
        self._keys = numbers.repeat(height) * size + rows

    def positions(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Flat positions of entries of the pattern. An entry and its mirror image share one."""
        panels, ends = self.panels, (self.place[rows], self.place[columns])
        row, column = np.maximum(*ends), np.minimum(*ends)
        panel = panels.owner[column]
        down = np.searchsorted(self._keys, panel * self.size + row) - panels.row_start[panel]
        return panels.start[panel] + (column - panels.first[panel]) * panels.height[panel] + down

    def flatten(self, matrices: list[sparse.sparray], corners: list[int]) -> sparse.csc_array:
        """A column per symmetric matrix, each set on the diagonal at its corner.

        The result times a vector of weights is the flat array of the weighted sum.
        """
        lowers = [sparse.tril(matrix, format="coo") for matrix in matrices]
        found = [self.positions(m.row + at, m.col + at) for m, at in zip(lowers, corners, strict=True)]
        starts = np.cumsum([0, *map(len, found)])
        entries = np.concatenate([lower.data for lower in lowers])
        return sparse.csc_array((entries, np.concatenate(found), starts), shape=(self.length, len(found)))

    def block(self, values: np.ndarray) -> np.ndarray:
        """The last panel, which is square and ends in the full rows."""
        return values[-(self.tail**2) :].reshape((self.tail, self.tail), order="F")


def minimum_degree(pattern: sparse.csr_array) -> np.ndarray:
    """An order of elimination that fills in little."""
    if pattern.shape[0] == 0:
        return np.empty(0, np.int64)
    pattern.sort_indices()
    return _ordering(pattern.indices.astype(np.intc).tobytes(), pattern.indptr.astype(np.intc).tobytes())


# A term's prior and the posterior usually have the same pattern.
@lru_cache(maxsize=2)
def _ordering(columns: bytes, row_starts: bytes) -> np.ndarray:
    """SuperLU's. An incomplete factorization that keeps nothing gives it cheaply."""
    indices, indptr = (np.frombuffer(part, np.intc) for part in (columns, row_starts))
    size, degrees = len(indptr) - 1, np.diff(indptr)
    ones = sparse.csc_array((np.ones(len(indices)), indices, indptr), shape=(size, size))
    is_hub = degrees > HUB_FACTOR * np.sqrt(size)
    plain = np.flatnonzero(~is_hub)
    dominant = (ones[:, plain][plain] if is_hub.any() else ones) + 2.0 * size * sparse.eye_array(
        len(plain), format="csc"
    )
    options = {"SymmetricMode": True}
    found = spilu(dominant, drop_tol=1, fill_factor=1, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
    return np.concatenate([plain[np.argsort(found.perm_c)], np.argsort(degrees, kind="stable")[len(plain) :]])


@compiled()
def _trace(
    starts: np.ndarray,
    columns: np.ndarray,
    order: np.ndarray,
    owner: np.ndarray,
    parent: np.ndarray,
    seen: np.ndarray,
    cursor: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Grow the panels' elimination tree, advancing a panel's cursor for each row that it reaches and noting the row."""
    for row in range(len(order)):
        for entry in range(starts[order[row]] - 1, starts[order[row] + 1]):
            column = row if entry < starts[order[row]] else columns[entry]
            panel = owner[column]
            while column <= row and seen[panel] != row:
                seen[panel] = row
                if len(rows):
                    rows[cursor[panel]] = row
                cursor[panel] += 1
                if panel != owner[row]:
                    if parent[panel] > owner[row]:
                        parent[panel] = owner[row]
                    panel = parent[panel]


@register_jitable
def _cost(width: Any, below: Any) -> Any:
    operations = width * (width + below) * (width + 3 * below)
    return operations + ENTRY_COST * width * (width + below) + PASSING_COST * below * below + PANEL_COST


@compiled()
def _amalgamate(
    parent: np.ndarray, below: np.ndarray, children: np.ndarray, free: int, widths: np.ndarray, last: np.ndarray
) -> None:
    """Find the last column of each column's panel. A panel joins its parent's if that saves more than zeros cost."""
    for child in children:
        above = parent[child]
        if above < len(parent):
            apart = _cost(widths[child], below[child]) + _cost(widths[above], below[above])
            joined = widths[child] + widths[above]
            if child >= free or (joined <= WIDEST_PANEL and _cost(joined, below[above]) < apart):
                last[child] = above
                widths[above] += widths[child]
    for column in range(len(parent) - 1, -1, -1):
        last[column] = last[last[column]]
