"""Integration over a panel's hyperparameters: the highest mode, and a line of points through it along each axis.

With a row per area and period, a setting costs more and the hyperparameters are nearly independent. So each axis is
integrated alone, and the changes that it makes to the answer at the mode are added up. The mode's own weight is
what is left over, which can be negative.

Variances that act on the same rows are not independent, and with few incidents each can hold a mode. The search
climbs from each one's corner, and a lattice over their axes takes the place of their lines.
"""

from dataclasses import replace
from itertools import chain

import numpy as np
import scipy
from scipy.special import softmax

from spatialcrime.engine.ep.hyperparameters import other_corners
from spatialcrime.engine.ep.lattice import DEPTH, Evaluate, Mode, climb, flood, forecast
from spatialcrime.engine.ep.propagation import Conditional, Mixture, Propagation
from spatialcrime.engine.fit import quantile_table
from spatialcrime.engine.likelihood import rough_sites

LONGEST_ARM, SAMPLES = 12, 4000
HIGHER_MODE = 1.0

Part = tuple[list[Conditional], np.ndarray, np.ndarray]
"""The integral over some axes: its cells, their weights, and a row per random point."""


def integrate(propagation: Propagation, near: Mode | None = None) -> tuple[Mixture, Mode]:
    """The mode that is returned can start the search for a similar model of the same rows."""
    hyperparameters, model = propagation.hyperparameters, propagation.model

    def evaluate(point: np.ndarray, sites: np.ndarray) -> Conditional:
        # A panel has no use for each row's beliefs, and in a large one they would take gigabytes.
        cell, none = propagation.condition(hyperparameters.setting(point), sites), np.empty(0)
        return replace(cell, cavity_mean=none, cavity_variance=none, log_predictive=none, mean=none, variance=none)

    if near:
        mode = climb(evaluate, near.point, near.conditional.sites, near.steps)
    else:
        mode = climb(evaluate, hyperparameters.starts()[0], rough_sites(model.y, model.offset))
    if not np.isfinite(mode.conditional.log_density):
        raise np.linalg.LinAlgError("The posterior density is not finite.")
    mode, rivals = _highest(evaluate, mode, hyperparameters.competing)

    random, parts, joint = np.random.default_rng(0), [], []
    for axes, found in rivals:
        modes = _contending(evaluate, mode, axes, found)
        # Around a single mode, lines are enough for coefficients, but not for the areas' own figures.
        if model.combination or len(modes) > 1:
            parts.append(_lattice(_along(evaluate, mode, axes), modes, random))
            joint += axes
    alone = [axis for axis in range(len(mode.point)) if axis not in joint]
    cells, weights, points = zip(*parts, *(_line(evaluate, mode, axis, random) for axis in alone), strict=True)
    table = quantile_table(hyperparameters.reported(np.hstack(points)[:, np.argsort(joint + alone)]))
    return Mixture([*chain(*cells), mode.conditional], np.array([*chain(*weights), 1 - len(weights)]), table), mode


def _highest(
    evaluate: Evaluate, mode: Mode, groups: list[list[int]]
) -> tuple[Mode, list[tuple[list[int], list[Mode]]]]:
    """The highest mode, and each group's modes along its own axes."""
    rivals = []
    for axes in groups:
        here, within = _seen_along(mode, axes), _along(evaluate, mode, axes)
        modes = [here, *(climb(within, corner, mode.conditional.sites) for corner in other_corners(here.point))]
        best = max(modes, key=lambda rival: rival.conditional.log_density)
        if best.conditional.log_density > here.conditional.log_density + HIGHER_MODE:
            mode = climb(evaluate, _with(mode.point, axes, best.point), best.conditional.sites)
        rivals.append((axes, modes))
    return mode, rivals


def _with(point: np.ndarray, axes: list[int], values: np.ndarray) -> np.ndarray:
    changed = point.copy()
    changed[axes] = values
    return changed


def _along(evaluate: Evaluate, mode: Mode, axes: list[int]) -> Evaluate:
    """The evaluation along these axes, with the other axes held at the mode."""
    return lambda values, sites: evaluate(_with(mode.point, axes, values), sites)


def _seen_along(mode: Mode, axes: list[int]) -> Mode:
    return Mode(mode.point[axes], mode.steps[axes], mode.conditional)


def _contending(evaluate: Evaluate, mode: Mode, axes: list[int], rivals: list[Mode]) -> list[Mode]:
    """The mode, and the others that have any weight. The remaining axes may have moved since those were found."""
    here, within = _seen_along(mode, axes), _along(evaluate, mode, axes)
    apart = [rival for rival in rivals if (np.abs(rival.point - here.point) > here.steps).any()]
    apart = [replace(rival, conditional=within(rival.point, rival.conditional.sites)) for rival in apart]
    return [here, *(rival for rival in apart if rival.conditional.log_density > here.conditional.log_density - DEPTH)]


def _lattice(evaluate: Evaluate, modes: list[Mode], random: np.random.Generator) -> Part:
    lattice = flood(evaluate, modes)
    points, chances = lattice.samples()
    return list(lattice.cells.values()), lattice.weights(), random.choice(points, SAMPLES, p=chances)


def _line(evaluate: Evaluate, mode: Mode, axis: int, random: np.random.Generator) -> Part:
    """The integral along one axis, by steps from the mode, until the next would have no weight."""
    step, line = mode.steps[axis] * np.eye(len(mode.point))[axis], {0: mode.conditional}
    for place in (1, -1):
        line[place] = evaluate(mode.point + place * step, forecast(line[0], line.get(-place), axis)[1])
    for direction in (1, -1):
        for place in range(2 * direction, LONGEST_ARM * direction, direction):
            last, before, earlier = (line[place - back * direction] for back in (1, 2, 3))
            along_parabola = 3 * (last.log_density - before.log_density) + earlier.log_density
            if not along_parabola > max(cell.log_density for cell in line.values()) - DEPTH:
                break
            line[place] = evaluate(mode.point + place * step, forecast(last, before, axis)[1])
    places = sorted(line)
    heights = np.array([line[place].log_density for place in places])
    if not np.isfinite(heights).all():
        raise np.linalg.LinAlgError("The posterior density is not finite.")
    fine = np.linspace(places[0] - 0.7, places[-1] + 0.7, 200)
    offsets = random.choice(fine, (SAMPLES, 1), p=softmax(scipy.interpolate.CubicSpline(places, heights)(fine)))
    return [line[place] for place in places], softmax(heights), mode.point[axis] + offsets * mode.steps[axis]
