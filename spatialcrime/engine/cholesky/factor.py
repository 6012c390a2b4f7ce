"""The arithmetic, panel by panel."""

from collections.abc import Callable

import numpy as np
from numba.extending import register_jitable

from spatialcrime.engine.cholesky.fortran import (
    LEFT,
    LOWER,
    PLAIN,
    RIGHT,
    TRANSPOSED,
    dgemm,
    dlauum,
    dpotrf,
    dsymm,
    dsyrk,
    dtrmm,
    dtrtri,
)
from spatialcrime.engine.cholesky.layout import Layout, Panels
from spatialcrime.engine.compiling import compiled


class Factor:
    """L with L L' = the matrix, and each panel's top triangle inverted.

    Overwrites `values`; raises LinAlgError unless positive definite. `pause` is called before each stage of work.
    """

    def __init__(self, layout: Layout, values: np.ndarray, pause: Callable[[], None] = lambda: None) -> None:
        self.layout, self.values, self._pause = layout, values, pause
        self._log_det, scratch = 0.0, _scratch(layout)
        for stage in layout.stages:
            pause()
            self._log_det += _eliminate(layout.panels, stage, values, *scratch)
            if not np.isfinite(self._log_det):
                raise np.linalg.LinAlgError("The matrix is not positive definite.")

    def log_det(self) -> float:
        return self._log_det

    def solve(self, right: np.ndarray) -> np.ndarray:
        x, scratch = right[self.layout.order], np.empty(len(right))
        _forward(self.layout.panels, self.values, x, scratch)
        _backward(self.layout.panels, self.values, x, scratch)
        return x[self.layout.place]

    def correlate(self, normals: np.ndarray) -> np.ndarray:
        """Rows of independent normals, overwritten -> rows whose covariance is the matrix's inverse."""
        for row in normals:
            _backward(self.layout.panels, self.values, row, np.empty(len(row)))
        return normals[:, self.layout.place]

    def selected_inverse(self) -> np.ndarray:
        """The inverse's entries on the factor's pattern, by Takahashi's recursion, as a flat array."""
        inverse, scratch = self.values.copy(), _scratch(self.layout)
        for stage in reversed(self.layout.stages):
            self._pause()
            _takahashi(self.layout.panels, stage, inverse, *scratch)
        return inverse


def inverse_diagonal(factor: Factor) -> np.ndarray:
    rows = np.arange(factor.layout.size)
    return factor.selected_inverse()[factor.layout.positions(rows, rows)]


def _scratch(layout: Layout) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for values, rows and LAPACK's verdict. Allocating within numba would lengthen the first start."""
    return np.empty(layout.scratch_length), np.empty(layout.size, np.uint64), np.zeros(1, np.intc)


# The inner loops count with unsigned integers, which spares numba's check for negative indices.
@register_jitable
def _exchange(
    panels: Panels, panel: int, values: np.ndarray, square: np.ndarray, down: np.ndarray, subtract: np.bool_
) -> None:
    """Subtract a lower triangle from the later panels that this one reaches, or else fill it from them."""
    reached = panels.rows[panels.row_start[panel] + panels.width[panel] :]
    count, target = panels.height[panel] - panels.width[panel], -1
    for across in range(count):
        column = reached[across]
        if panels.owner[column] != target:
            target = panels.owner[column]
            at = panels.row_start[target] + column - panels.first[target]
            for entry in range(across, count):
                while panels.rows[np.uint64(at)] != reached[entry]:
                    at += 1
                down[entry] = at - panels.row_start[target]
        top = np.uint64(panels.start[target] + (column - panels.first[target]) * panels.height[target])
        own = np.uint64(across * count)
        if subtract:
            for entry in range(np.uint64(across), np.uint64(count)):
                values[top + down[entry]] -= square[own + entry]
        else:
            for entry in range(np.uint64(across), np.uint64(count)):
                square[own + entry] = values[top + down[entry]]


@compiled()
def _eliminate(
    panels: Panels, stage: tuple[int, int], values: np.ndarray, update: np.ndarray, down: np.ndarray, failed: np.ndarray
) -> float:
    """These panels' part of the log determinant, or NaN."""
    log_det = 0.0
    for panel in range(stage[0], stage[1]):
        width, height = panels.width[panel], panels.height[panel]
        top, below = values[panels.start[panel] :], height - width
        dpotrf((LOWER, width, top, height, failed))
        if failed[0]:
            return np.nan
        for column in range(width):
            log_det += 2 * np.log(top[column * (height + 1)])
        dtrtri((LOWER, PLAIN, width, top, height, failed))
        if below:
            dtrmm((RIGHT, LOWER, TRANSPOSED, PLAIN, below, width, 1.0, top, height, top[width:], height))
            dsyrk((LOWER, PLAIN, below, width, 1.0, top[width:], height, 0.0, update, below))
            _exchange(panels, panel, values, update, down, np.bool_(True))
    return log_det


@compiled()
def _takahashi(
    panels: Panels, stage: tuple[int, int], values: np.ndarray, known: np.ndarray, down: np.ndarray, failed: np.ndarray
) -> None:
    for panel in range(stage[1] - 1, stage[0] - 1, -1):
        width, height = panels.width[panel], panels.height[panel]
        top, below = values[panels.start[panel] :], height - width
        pull = known[below * below :]
        if below:
            for column in range(width):
                for row in range(below):
                    pull[np.uint64(column * below + row)] = top[np.uint64(column * height + width + row)]
            dtrmm((RIGHT, LOWER, PLAIN, PLAIN, below, width, 1.0, top, height, pull, below))
        dlauum((LOWER, width, top, height, failed))
        if below:
            _exchange(panels, panel, values, known, down, np.bool_(False))
            dsymm((LEFT, LOWER, below, width, -1.0, known, below, pull, below, 0.0, top[width:], height))
            dgemm((TRANSPOSED, PLAIN, width, width, below, -1.0, pull, below, top[width:], height, 1.0, top, height))


@compiled(fastmath={"reassoc", "contract"})
def _forward(panels: Panels, values: np.ndarray, x: np.ndarray, sums: np.ndarray) -> None:
    for panel in range(len(panels.first)):
        width, height = panels.width[panel], panels.height[panel]
        first, start, row_start = panels.first[panel], panels.start[panel], panels.row_start[panel]
        for row in range(height):
            sums[row] = 0
        for column in range(width):
            top, own = np.uint64(start + column * height), x[first + column]
            for row in range(np.uint64(column), np.uint64(width)):
                sums[row] += values[top + row] * own
            x[first + column] = solved = sums[column]
            for row in range(np.uint64(width), np.uint64(height)):
                sums[row] += values[top + row] * solved
        for row in range(width, height):
            x[panels.rows[np.uint64(row_start + row)]] -= sums[row]


@compiled(fastmath={"reassoc", "contract"})
def _backward(panels: Panels, values: np.ndarray, x: np.ndarray, near: np.ndarray) -> None:
    for panel in range(len(panels.first) - 1, -1, -1):
        width, height = panels.width[panel], panels.height[panel]
        first, start, row_start = panels.first[panel], panels.start[panel], panels.row_start[panel]
        for row in range(height):
            near[row] = x[panels.rows[np.uint64(row_start + row)]]
        for column in range(width - 1, -1, -1):
            top, later, solved = np.uint64(start + column * height), 0.0, 0.0
            for row in range(np.uint64(width), np.uint64(height)):
                later += values[top + row] * near[row]
            near[column] -= later
            for row in range(np.uint64(column), np.uint64(width)):
                solved += values[top + row] * near[row]
            x[first + column] = solved
