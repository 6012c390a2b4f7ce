"""Integration over a panel's hyperparameters: one mode, and a line of points through it along each axis.

With a row per area and period, a setting costs more and the hyperparameters are nearly independent. So each axis is
integrated alone, and the changes that it makes to the answer at the mode are added up. The mode's own weight is
what is left over, which can be negative.
"""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import softmax

from spatialcrime.inference import lattice
from spatialcrime.inference.fast import MOST_LATTICE_VARIANCES
from spatialcrime.inference.fit import quantile_table
from spatialcrime.inference.lattice import DEPTH, Evaluate, Mode, climb, forecast
from spatialcrime.inference.likelihood import rough_sites
from spatialcrime.inference.propagation import Conditional, Mixture, Propagation

LONGEST_ARM, SAMPLES = 12, 4000
HIGHER_MODE = 1.0


def integrate(propagation: Propagation, near: Mode | None = None) -> tuple[Mixture, Mode]:
    """The mode that is returned can start the search for a similar model of the same rows."""
    hyperparameters, model = propagation.hyperparameters, propagation.model

    def evaluate(point: np.ndarray, sites: np.ndarray) -> Conditional:
        return propagation.condition(hyperparameters.setting(point), sites)

    if near:
        mode = climb(evaluate, near.point, near.conditional.sites, near.steps)
    else:
        mode = climb(evaluate, hyperparameters.starts()[0], rough_sites(model.y, model.offset))
    if not np.isfinite(mode.conditional.log_density):
        raise np.linalg.LinAlgError("The posterior density is not finite.")

    cells, weights, offsets, random = [], [], [], np.random.default_rng(0)
    for axis in range(len(mode.point)):
        line = _line(evaluate, mode, axis)
        places, heights = np.array(list(line)), np.array([cell.log_density for cell in line.values()])
        # With few incidents BYM has two modes, and lines through the lower one miss much of the higher.
        is_lower_mode = heights.max() > line[0].log_density + HIGHER_MODE
        if is_lower_mode and not near and len(mode.point) <= MOST_LATTICE_VARIANCES:
            return lattice.integrate(propagation), mode
        cells += [cell for place, cell in line.items() if place]
        weights += softmax(heights)[places != 0].tolist()
        fine = np.linspace(places[0] - 0.7, places[-1] + 0.7, 200)
        offsets.append(random.choice(fine, SAMPLES, p=softmax(CubicSpline(places, heights)(fine))))
    table = quantile_table(hyperparameters.reported(mode.point + np.transpose(offsets) * mode.steps))
    return Mixture([*cells, mode.conditional], np.array([*weights, 1 - sum(weights)]), table), mode


def _line(evaluate: Evaluate, mode: Mode, axis: int) -> dict[int, Conditional]:
    """By steps from the mode, in order, until the next would have no weight."""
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
    if not np.isfinite([cell.log_density for cell in line.values()]).all():
        raise np.linalg.LinAlgError("The posterior density is not finite.")
    return dict(sorted(line.items()))
