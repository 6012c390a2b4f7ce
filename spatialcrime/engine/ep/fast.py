"""The fast engine: expectation propagation nested in an integral over hyperparameters, in the manner of INLA."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from spatialcrime.engine.criteria import Pointwise, criteria, hold_out
from spatialcrime.engine.ep import lattice, skew_correction
from spatialcrime.engine.ep.hyperparameters import Hyperparameters
from spatialcrime.engine.ep.joint import Redrawn
from spatialcrime.engine.ep.marginals import RiskGrid
from spatialcrime.engine.ep.propagation import Conditional, Mixture, Propagation
from spatialcrime.engine.fit import FAST, INTERVAL, Fit, LocalCoefficients, Progress, Risks
from spatialcrime.engine.likelihood import log_likelihood
from spatialcrime.engine.models.model import Model
from spatialcrime.engine.running import UNSETTLED, checked, numerical_guard
from spatialcrime.engine.spillover import spillover_effects
from spatialcrime.errors import FitError

NEGLIGIBLE_WEIGHT = 1e-3
MOST_LATTICE_VARIANCES = 3
# Of the fitted total over the observed one.
MOST_INFLATION = 3
UNBOUNDED = (
    "The incidents are so few and so bunched that a negative binomial model puts no upper bound on some areas’ "
    "risk. Use the Leroux model with the Poisson family, fewer factors or a longer period."
)


def fit_fast(model: Model, progress: Progress | None = None) -> Fit:
    with numerical_guard():
        return checked(_summarize(*integrate(model, progress)))


def warm_up() -> None:
    """Load the numba kernels, compiling them the first time after installing."""
    fit_fast(Model(np.arange(skew_correction.ENOUGH_AREAS) + 20.0, np.full(skew_correction.ENOUGH_AREAS, 30.0), (), ()))


def integrate(model: Model, progress: Progress | None = None) -> tuple[Propagation, Mixture]:
    hyperparameters = Hyperparameters(model)
    if hyperparameters.dimension > MOST_LATTICE_VARIANCES and not hyperparameters.has_shapes:
        # scipy.stats would add half a second to every other model's start.
        from spatialcrime.engine.ep import importance

        propagation = Propagation(hyperparameters, progress, importance.USUAL_SWEEPS)
        return propagation, importance.integrate(propagation)
    propagation = Propagation(hyperparameters, progress, 2 * 5**hyperparameters.dimension)
    return propagation, lattice.integrate(propagation)


def _summarize(propagation: Propagation, mixture: Mixture) -> Fit:
    model, kept = propagation.model, mixture.weights > NEGLIGIBLE_WEIGHT * mixture.weights.max()
    cells = [cell for cell, keep in zip(mixture.cells, kept, strict=True) if keep]
    weights = mixture.weights[kept] / mixture.weights[kept].sum()
    if not cells or not all(cell.converged for cell in cells):
        raise FitError(UNSETTLED)

    # Without an outlier's count, a setting of no weight can carry much of it, so all that can be trusted are used.
    settled = [cell for cell in mixture.cells if cell.converged]
    settled_weights = np.maximum(mixture.weights[[cell.converged for cell in mixture.cells]], np.finfo(float).tiny)
    leave_one_out = hold_out(
        settled_weights,
        np.array([cell.log_predictive for cell in settled]),
        np.array([cell.cavity_mean for cell in settled]),
        np.array([cell.cavity_variance for cell in settled]),
    )

    size = float(np.exp(weights @ np.log([cell.setting.size for cell in cells])))
    if skew_correction.is_thin(model):
        cells, weights = skew_correction.resample(propagation, settled, settled_weights)
    risks, pointwise = _areas(model, cells, weights)
    # Only Poisson's likelihood cuts off high rates sharply enough to keep every posterior mean finite.
    if model.family == "negbin" and not _is_bounded(model, risks):
        raise FitError(UNBOUNDED)
    means = np.array([cell.coefficient_mean for cell in cells])
    variances = np.array([cell.coefficient_variance for cell in cells])
    shared = len(model.fixed)
    values, dic_by_area = criteria(model, pointwise, leave_one_out, size)
    return Fit(
        engine=FAST,
        coefficients=mixed_coefficients(model, weights, means[:, :shared], variances[:, :shared]),
        hyperparameters=mixture.hyperparameters,
        risks=risks,
        leave_one_out=leave_one_out,
        criteria=values,
        size=size,
        dic_by_area=dic_by_area,
        local=_local(model, *mix(weights, means[:, shared:], variances[:, shared:])),
        effects=_effects(model, cells, weights, means[:, :shared], variances[:, :shared]),
        joint=Redrawn.of(model, mixture),
    )


def _is_bounded(model: Model, risks: Risks) -> bool:
    """False too for a mean that has overflowed."""
    total = risks.mean @ np.exp(model.offset)
    return bool(total <= MOST_INFLATION * model.y.sum() and (risks.mean <= risks.interval()[1]).all())


def mix(
    weights: np.ndarray, means: Iterable[np.ndarray], variances: Iterable[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation of a mixture."""
    stacked = np.array(list(means))
    mean = weights @ stacked
    return mean, np.sqrt(weights @ (np.array(list(variances)) + (stacked - mean) ** 2))


def mixed_coefficients(model: Model, weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> pd.DataFrame:
    mean, sd = mix(weights, means, variances)
    grid = mean + sd * np.linspace(-4, 4, 161)[:, None]
    below = ndtr((grid[:, None] - means) / np.sqrt(variances)).transpose(2, 0, 1) @ weights
    lower, upper = np.array([np.interp(INTERVAL, cdf, nodes) for cdf, nodes in zip(below, grid.T, strict=True)]).T
    return pd.DataFrame({"mean": mean, "sd": sd, "lower": lower, "upper": upper}, index=model.names)


def _local(model: Model, mean: np.ndarray, sd: np.ndarray) -> LocalCoefficients | None:
    names = [term.varies for term in model.terms if term.varies]
    if not names:
        return None
    return LocalCoefficients(
        *(pd.DataFrame(values.reshape(len(names), -1).T, model.observed, names) for values in (mean, sd))
    )


def _effects(
    model: Model, cells: list[Conditional], weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> pd.DataFrame | None:
    if not model.terms or (term := model.terms[-1]).spillover is None:
        return None
    scores = ndtri((np.arange(200) + 0.5) / 200)
    rho = np.array([term.shapes[0].reported(cell.setting.logits[-1][0]) for cell in cells])
    draws = np.concatenate(means[:, None] + np.sqrt(variances)[:, None] * scores[:, None])
    return spillover_effects(term.spillover, model.names, rho.repeat(len(scores)), draws, weights.repeat(len(scores)))


def _areas(model: Model, cells: list[Conditional], weights: np.ndarray) -> tuple[Risks, Pointwise]:
    grid = RiskGrid(*mix(weights, (cell.mean for cell in cells), (cell.variance for cell in cells)))
    masses, moments = np.zeros(grid.nodes.shape), np.zeros((3, len(model.y)))
    for size in {cell.setting.size for cell in cells}:
        log_p = np.maximum(log_likelihood(model.y_limits, grid.nodes + model.offset, size), -1e100)
        share = sum(
            weight * grid.masses(cell.cavity_mean, cell.cavity_variance, log_p)
            for cell, weight in zip(cells, weights, strict=True)
            if cell.setting.size == size
        )
        masses += share
        moments += [(share * value).sum(axis=0) for value in (np.exp(log_p), log_p, log_p**2)]
    pointwise = Pointwise((masses * grid.nodes).sum(axis=0), moments[0], moments[1], moments[2] - moments[1] ** 2)
    return grid.risks(masses), pointwise
