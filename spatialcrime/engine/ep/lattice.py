"""Integration over hyperparameters: climb to each mode, then flood a lattice outward from all of them.

A fixed design around one mode misses long tails and second modes, and BYM has both.
"""

import heapq
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from spatialcrime.engine.ep.hyperparameters import Hyperparameters, Setting
from spatialcrime.engine.ep.propagation import LEAST_PRECISION, Conditional, Mixture, Propagation
from spatialcrime.engine.fit import quantile_table
from spatialcrime.engine.likelihood import rough_sites
from spatialcrime.errors import FitError

# Lattice spacing in conditional standard deviations: the trapezoid rule's error is then about 0.5%.
SPACING = 1.8
WIDEST_STEP = 1.2
# How far below the highest log density the lattice reaches.
DEPTH = 5.0
# Where the step in the log of the total variance is wider than this, the data hardly rule out a variance near zero.
# The prior then holds a plateau or a mode there that is low, but broad enough to carry a sixth of the weight.
VAGUE_STEP, VAGUE_DEPTH, NEAR_ZERO = 0.5, 8.0, np.log(0.01)
LONGEST_JUMP = 2.5
MOST_CLIMBS = 12
MOST_CELLS = 6000
SAMPLES_PER_CELL = 32

Cell = tuple[int, ...]
Evaluate = Callable[[np.ndarray, np.ndarray], Conditional]
"""Takes a point, and sites to start from."""


@dataclass(frozen=True)
class Lattice:
    origin: np.ndarray
    steps: np.ndarray
    cells: dict[Cell, Conditional]

    def weights(self) -> np.ndarray:
        return softmax(np.array([conditional.log_density for conditional in self.cells.values()]))

    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """Weighted points inside the cells, for quantiles finer than the lattice."""
        dimension = len(self.origin)
        offsets = _even_offsets(dimension)
        log_densities = []
        for cell, conditional in self.cells.items():
            slopes, curvatures = np.array([self._parabola(cell, axis) for axis in range(dimension)]).T
            log_densities.append(conditional.log_density + offsets @ slopes + offsets**2 @ curvatures / 2)
        points = (np.array(list(self.cells))[:, None] + offsets).reshape(-1, dimension)
        return self.origin + points * self.steps, softmax(np.concatenate(log_densities))

    def _parabola(self, cell: Cell, axis: int) -> tuple[float, float]:
        """Slope and curvature of the log density, through the nearest three cells in line."""
        for middle in (0, 1, -1):
            line = [self.cells.get(_moved(cell, axis, middle + side)) for side in (-1, 0, 1)]
            heights = [conditional.log_density for conditional in line if conditional]
            if len(heights) == 3:
                curvature = heights[0] - 2 * heights[1] + heights[2]
                return (heights[2] - heights[0]) / 2 - middle * curvature, curvature
        return 0.0, 0.0


@dataclass(frozen=True)
class Mode:
    point: np.ndarray
    steps: np.ndarray
    conditional: Conditional


def integrate(propagation: Propagation) -> Mixture:
    hyperparameters, table = propagation.hyperparameters, quantile_table({})
    lattice = explore(hyperparameters, propagation.condition)
    if hyperparameters.dimension:
        points, weights = lattice.samples()
        table = quantile_table(hyperparameters.reported(points), weights)
    return Mixture(list(lattice.cells.values()), lattice.weights(), table)


def explore(hyperparameters: Hyperparameters, condition: Callable[[Setting, np.ndarray], Conditional]) -> Lattice:
    """`condition` takes a setting, and sites to start from."""

    def evaluate(point: np.ndarray, sites: np.ndarray) -> Conditional:
        return condition(hyperparameters.setting(point), sites)

    rough = rough_sites(hyperparameters.model.y, hyperparameters.model.offset)
    modes = [climb(evaluate, start, rough) for start in hyperparameters.starts()]
    highest = max(modes, key=lambda mode: mode.conditional.log_density)
    if not (highest.steps[:1] > VAGUE_STEP).any():
        return flood(evaluate, modes)
    # Bunched counts can rule out that corner so firmly that its sweeps diverge.
    with suppress(np.linalg.LinAlgError):
        if (smooth := climb(evaluate, np.array([NEAR_ZERO, *highest.point[1:]]), rough)).conditional.converged:
            modes.append(smooth)
    return flood(evaluate, modes, VAGUE_DEPTH)


def flood(evaluate: Evaluate, modes: list[Mode], depth: float = DEPTH) -> Lattice:
    modes = sorted(modes, key=lambda mode: -mode.conditional.log_density)
    best = modes[0].conditional.log_density
    modes = [mode for mode in modes if mode.conditional.log_density >= best - depth]
    if not np.isfinite(best):
        raise np.linalg.LinAlgError("The posterior density is not finite.")
    origin, steps = modes[0].point, np.min([mode.steps for mode in modes], axis=0)

    cells: dict[Cell, Conditional] = {}
    # Highest forecast first. The counter keeps ties from comparing the site arrays.
    queue = [
        (
            -np.inf,
            -number,
            tuple(np.rint((mode.point - origin) / steps).astype(int).tolist()),
            mode.conditional.sites,
        )
        for number, mode in enumerate(modes)
    ]
    heapq.heapify(queue)
    pushed = 0
    while queue and -queue[0][0] > best - depth:
        _, _, cell, sites = heapq.heappop(queue)
        if cell in cells:
            continue
        if len(cells) == MOST_CELLS:
            raise FitError("The data say too little about this model's variances. Choose a simpler model or family.")
        cells[cell] = here = evaluate(origin + steps * np.array(cell), sites) if any(cell) else modes[0].conditional
        best = max(best, here.log_density)
        for axis in range(len(cell)):
            for direction in (-1, 1):
                height, sites = forecast(here, cells.get(_moved(cell, axis, -direction)), axis)
                pushed += 1
                heapq.heappush(queue, (-height, pushed, _moved(cell, axis, direction), sites))
    return Lattice(origin, steps, cells)


def forecast(here: Conditional, behind: Conditional | None, axis: int) -> tuple[float, np.ndarray]:
    """An optimistic log density for the next cell in line, and sites to start it from."""
    if behind is None:
        return here.log_density, here.sites
    # Only the total variance, the first axis, can be relied on to curve downward.
    bend = SPACING**2 / 2 if axis == 0 else 0.0
    sites = 2 * here.sites - behind.sites
    return 2 * here.log_density - behind.log_density - bend, np.where(sites[0] > LEAST_PRECISION, sites, here.sites)


def climb(evaluate: Evaluate, point: np.ndarray, sites: np.ndarray, steps: np.ndarray | None = None) -> Mode:
    """Parabolic search along each axis in turn. The flood finds the exact top, so near is enough."""
    here = evaluate(point, sites)
    steps = np.where(np.arange(len(point)), WIDEST_STEP, 0.5) if steps is None else steps.copy()
    for _ in range(MOST_CLIMBS):
        before, bracketed = here.log_density, True
        for axis, unit in enumerate(np.eye(len(point))):
            step = steps[axis]
            up = evaluate(point + step * unit, here.sites)
            down = evaluate(point - step * unit, forecast(here, up, axis)[1])
            slope = (up.log_density - down.log_density) / (2 * step)
            curvature = max((2 * here.log_density - up.log_density - down.log_density) / step**2, 1e-3)
            steps[axis] = min(SPACING / np.sqrt(curvature), WIDEST_STEP)
            tried = [(0.0, here), (step, up), (-step, down)]
            jump = float(np.clip(slope / curvature, -LONGEST_JUMP, LONGEST_JUMP))
            bracketed &= abs(jump) <= min(step, steps[axis])
            nearest, neighbor = min(tried, key=lambda trial: abs(trial[0] - jump))
            if abs(nearest - jump) > steps[axis] / 3:
                tried.append((jump, evaluate(point + jump * unit, neighbor.sites)))
            move, here = max(tried, key=lambda trial: trial[1].log_density)
            point = point + move * unit
        if bracketed or not here.log_density - before > 1.5:
            break
    return Mode(point, steps, here)


def _moved(cell: Cell, axis: int, by: int) -> Cell:
    return (*cell[:axis], cell[axis] + by, *cell[axis + 1 :])


def _even_offsets(dimension: int) -> np.ndarray:
    """A rank-1 lattice in the unit cell, evenly spaced along every axis."""
    multipliers = 7 ** np.arange(dimension) + 2 * (np.arange(dimension) // 2)
    return (np.outer(np.arange(SAMPLES_PER_CELL), multipliers) % SAMPLES_PER_CELL + 0.5) / SAMPLES_PER_CELL - 0.5
