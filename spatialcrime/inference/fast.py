"""The fast engine: expectation propagation nested in a lattice of hyperparameters, in the manner of INLA."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import ndtr
from threadpoolctl import ThreadpoolController

from spatialcrime.errors import FitError
from spatialcrime.inference.criteria import Pointwise, criteria, hold_out
from spatialcrime.inference.fit import INTERVAL, Fit, Risks, quantile_table
from spatialcrime.inference.hyperparameters import Hyperparameters
from spatialcrime.inference.lattice import explore
from spatialcrime.inference.likelihood import log_likelihood
from spatialcrime.inference.marginals import RiskGrid
from spatialcrime.inference.propagation import Conditional, Propagation
from spatialcrime.models.model import Model

NEGLIGIBLE_WEIGHT = 1e-3
UNSETTLED = (
    "The model did not settle on an answer, so none is shown. This happens when the incidents fall in very "
    "few areas. Use fewer covariates, a longer period or more crime types."
)
_THREADS = ThreadpoolController()


def fit_fast(model: Model) -> Fit:
    # The dense blocks are small enough that BLAS threads cost more than they save.
    with _THREADS.limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
        try:
            fit = _fit(model)
        except np.linalg.LinAlgError as error:
            raise FitError(UNSETTLED) from error
    if not np.isfinite([*fit.criteria.values(), *fit.risks.mean, *fit.coefficients["sd"]]).all():
        raise FitError(UNSETTLED)
    return fit


def warm_up() -> None:
    """Load the numba kernels, compiling them the first time after installing."""
    fit_fast(Model(np.array([3.0, 5.0]), np.full(2, 4.0), (), ()))


def _fit(model: Model) -> Fit:
    hyperparameters = Hyperparameters(model)
    lattice = explore(Propagation(hyperparameters))
    weights = lattice.weights()
    everywhere = list(lattice.cells.values())
    held_out = hold_out(
        np.maximum(weights, np.finfo(float).tiny),
        np.array([cell.log_predictive for cell in everywhere]),
        np.array([cell.cavity_mean for cell in everywhere]),
        np.array([cell.cavity_variance for cell in everywhere]),
    )

    kept = weights > NEGLIGIBLE_WEIGHT * weights.max()
    cells = [cell for cell, keep in zip(everywhere, kept, strict=True) if keep]
    weights = weights[kept] / weights[kept].sum()
    if not cells or not all(cell.converged for cell in cells):
        raise FitError(UNSETTLED)

    size = float(np.exp(weights @ np.log([cell.size for cell in cells])))
    risks, pointwise = _areas(model, cells, weights)
    table = quantile_table({})
    if hyperparameters.dimension:
        points, point_weights = lattice.samples()
        table = quantile_table(hyperparameters.reported(points), point_weights)
    return Fit(
        engine="fast",
        coefficients=_coefficients(model, cells, weights),
        hyperparameters=table,
        risks=risks,
        held_out=held_out,
        criteria=criteria(model, pointwise, held_out, size),
        size=size,
    )


def _mix(
    weights: np.ndarray, means: Iterable[np.ndarray], variances: Iterable[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation of a mixture."""
    stacked = np.array(list(means))
    mean = weights @ stacked
    return mean, np.sqrt(weights @ (np.array(list(variances)) + (stacked - mean) ** 2))


def _coefficients(model: Model, cells: list[Conditional], weights: np.ndarray) -> pd.DataFrame:
    means = np.array([cell.coefficient_mean for cell in cells])
    variances = np.array([cell.coefficient_variance for cell in cells])
    mean, sd = _mix(weights, means, variances)
    grid = mean + sd * np.linspace(-4, 4, 161)[:, None]
    below = ndtr((grid[:, None] - means) / np.sqrt(variances)).transpose(2, 0, 1) @ weights
    lower, upper = np.array([np.interp(INTERVAL, cdf, nodes) for cdf, nodes in zip(below, grid.T, strict=True)]).T
    names = [covariate.name for covariate in model.fixed]
    return pd.DataFrame({"mean": mean, "sd": sd, "lower": lower, "upper": upper}, index=names)


def _areas(model: Model, cells: list[Conditional], weights: np.ndarray) -> tuple[Risks, Pointwise]:
    grid = RiskGrid(*_mix(weights, (cell.mean for cell in cells), (cell.variance for cell in cells)))
    masses, moments = np.zeros(grid.nodes.shape), np.zeros((3, len(model.y)))
    for size in {cell.size for cell in cells}:
        log_p = np.maximum(log_likelihood(model.y, grid.nodes + model.offset, size), -1e100)
        share = sum(
            weight * grid.masses(cell.cavity_mean, cell.cavity_variance, log_p)
            for cell, weight in zip(cells, weights, strict=True)
            if cell.size == size
        )
        masses += share
        moments += [(share * value).sum(axis=0) for value in (np.exp(log_p), log_p, log_p**2)]
    pointwise = Pointwise((masses * grid.nodes).sum(axis=0), moments[0], moments[1], moments[2] - moments[1] ** 2)
    return grid.risks(masses), pointwise
