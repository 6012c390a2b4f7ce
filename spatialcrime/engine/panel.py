"""A model of counts by area and period -> its coefficients and its one figure per area, by either engine."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from spatialcrime.engine.ep import axial
from spatialcrime.engine.ep.fast import NEGLIGIBLE_WEIGHT, mix, mixed_coefficients
from spatialcrime.engine.ep.hyperparameters import Hyperparameters
from spatialcrime.engine.ep.lattice import Mode
from spatialcrime.engine.ep.marginals import RiskGrid
from spatialcrime.engine.ep.propagation import Propagation
from spatialcrime.engine.fit import FAST, PYMC, Progress, Risks, drawn_coefficients, quantile_table
from spatialcrime.engine.models.model import SIZE, Model
from spatialcrime.engine.running import UNSETTLED, numerical_guard
from spatialcrime.errors import FitError

USUAL_SWEEPS = 100


@dataclass(frozen=True)
class PanelFit:
    coefficients: pd.DataFrame
    hyperparameters: pd.DataFrame
    areas: Risks
    """The model's combination, as a ratio."""
    diagnostics: dict[str, float] = field(default_factory=dict)
    mode: Mode | None = None

    @property
    def size(self) -> float:
        return float(self.hyperparameters["median"].get(SIZE, np.inf))


def fit_panel(
    model: Model, engine: str = FAST, progress: Progress | None = None, near: PanelFit | None = None
) -> PanelFit:
    """`near`, a similar model's fit of the same rows, shortens the fast engine's search."""
    if engine == PYMC:
        return _by_pymc(model, progress)
    with numerical_guard():
        propagation = Propagation(Hyperparameters(model), progress, USUAL_SWEEPS)
        mixture, mode = axial.integrate(propagation, near.mode if near else None)
        weights, shared = mixture.weights, len(model.fixed)
        if np.abs(weights) @ [not cell.converged for cell in mixture.cells] > NEGLIGIBLE_WEIGHT:
            raise FitError(UNSETTLED)
        means = np.array([cell.coefficient_mean for cell in mixture.cells])
        variances = np.array([cell.coefficient_variance for cell in mixture.cells])
        areas = _mixed_ratios(weights, means[:, shared:], variances[:, shared:])
        coefficients = mixed_coefficients(model, weights, means[:, :shared], variances[:, :shared])
    if not np.isfinite([*areas.sd, *coefficients["sd"]]).all():
        raise FitError(UNSETTLED)
    return PanelFit(coefficients, mixture.hyperparameters, areas, mode=mode)


def _mixed_ratios(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Risks:
    if not means.size:
        return Risks.from_draws(means)
    grid = RiskGrid(*mix(weights, means, variances))
    masses = sum(w * grid.masses(m, v, np.zeros(1)) for w, m, v in zip(weights, means, variances, strict=True))
    masses = np.maximum(masses, 0)
    return grid.risks(masses / masses.sum(axis=0))


def _by_pymc(model: Model, progress: Progress | None) -> PanelFit:
    # PyMC takes seconds to import.
    from spatialcrime.engine.pymc.nuts import sample
    from spatialcrime.engine.pymc.translation import READOUT

    draws, diagnostics = sample(model, progress)
    return PanelFit(
        drawn_coefficients(model.names, draws["beta"]),
        quantile_table({p.name: draws[p.name] for p in model.hyperparameters}),
        Risks.from_draws(draws.get(READOUT, draws["beta"][:, :0])),
        diagnostics,
    )
