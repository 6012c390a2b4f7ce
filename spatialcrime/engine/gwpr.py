"""Geographically weighted Poisson regression: a regression around every area, solved for many windows at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import stdtrit, xlogy

from spatialcrime.engine.criteria import leave_one_out_criteria
from spatialcrime.engine.fit import (
    INTERVAL,
    SCORES,
    Fit,
    LeaveOneOut,
    LocalCoefficients,
    Progress,
    Risks,
    normal_coefficients,
    point_estimates,
)
from spatialcrime.engine.kernels import Kernel, search
from spatialcrime.engine.likelihood import tilt
from spatialcrime.engine.models.model import Model
from spatialcrime.engine.running import checked, numerical_guard, reporter
from spatialcrime.errors import FitError, InputError

ENGINE = "local regression"
USUAL_BANDWIDTHS_TRIED = 14
# With a larger share of windows that cannot measure a coefficient, a bandwidth is too small.
MOST_UNMEASURED = 0.5

WINDOWS_AT_ONCE = 64
MOST_STEPS = 25
# A window cannot measure a coefficient if it leaves the rate ratio uncertain by more than e^3.
LARGEST_SD = 3.0
# Such windows are held near the city-wide coefficients, by a prior with this standard deviation.
HOLDING_SD = 1.0


def fit_gwpr(
    model: Model, points: np.ndarray, kernel: Kernel, bandwidth: float | None = None, progress: Progress | None = None
) -> Fit:
    """`points` has a row per area, in meters. Without a bandwidth, the one with the lowest AICc is found."""
    points, notes = points[model.observed], []
    if bandwidth is not None and kernel.adaptive and not len(model.fixed) + 2 <= bandwidth <= len(points):
        raise InputError(f"The bandwidth must be from {len(model.fixed) + 2} to {len(points):,} areas.")
    with numerical_guard():
        on_batch = reporter(progress, USUAL_BANDWIDTHS_TRIED * len(points) / WINDOWS_AT_ONCE)
        windows = Windows(model, points, kernel, on_batch)
        if bandwidth is None:
            lowest, highest = kernel.limits(points, len(model.fixed))
            bandwidth = search(lambda b: _aicc(model, windows.regress(b))[0], lowest, highest, kernel.adaptive)
            notes += _edge_notes(kernel, bandwidth, lowest, highest)
        return checked(_summarize(model, windows, bandwidth, notes))


def _summarize(model: Model, windows: Windows, bandwidth: float, notes: list[str]) -> Fit:
    found, rows = windows.regress(bandwidth), len(model.y)
    aicc, trace = _aicc(model, found)
    if not np.isfinite(aicc):
        raise FitError(
            f"Most windows of {windows.kernel.describe(bandwidth)} have too few areas or incidents, or a factor "
            "that is constant. Choose a larger bandwidth, a longer period or fewer factors."
        )
    log_risk, variance = _at_centers(model, found)
    dispersion = _dispersion(model, log_risk, trace)
    sd = np.sqrt(dispersion * variance)
    risks = Risks(np.exp(log_risk), np.exp(log_risk) * sd, log_risk[:, None] + sd[:, None] * SCORES)

    local_sd = np.sqrt(dispersion * np.einsum("ijj->ij", found.covariances))
    mean, local_sd = (
        pd.DataFrame(values, model.observed, model.names).mask(found.unmeasured)
        for values in (found.coefficients, local_sd)
    )
    # Da Silva and Fotheringham's correction for testing in many overlapping windows.
    critical_t = -stdtrit(rows - 1, INTERVAL[0] * min(len(model.fixed) / trace, 1))
    if held := found.unmeasured.any(axis=1).sum():
        notes.append(
            f"In {held:,} of {rows:,} windows a factor is constant or there are too few incidents. Those lean on "
            "the city-wide regression, and what they cannot measure is left blank."
        )

    leave_one_out, size = _leave_one_out(model, windows.regress(bandwidth, leave_center_out=True), dispersion)
    overall_dispersion = _dispersion(model, model.fixed_design @ windows.overall, len(model.fixed))
    overall_sd = np.sqrt(overall_dispersion * windows.overall_covariance.diagonal())
    return Fit(
        engine=ENGINE,
        coefficients=normal_coefficients(model.names, windows.overall, overall_sd),
        hyperparameters=point_estimates({"bandwidth": bandwidth, "dispersion": dispersion}),
        risks=risks,
        leave_one_out=leave_one_out,
        criteria={"aicc": aicc, "p_d": trace} | leave_one_out_criteria(model.y, model.offset, leave_one_out, size),
        size=size,
        local=LocalCoefficients(mean, local_sd, critical_t),
        notes=tuple(notes),
    )


def _at_centers(model: Model, found: Regressions) -> tuple[np.ndarray, np.ndarray]:
    """Each window's log risk for its own area, and its variance under Poisson noise."""
    x = model.fixed_design
    return (x * found.coefficients).sum(axis=1), np.einsum("ij,ijk,ik->i", x, found.covariances, x)


def _aicc(model: Model, found: Regressions) -> tuple[float, float]:
    """The AICc, and the trace of the hat matrix."""
    x, y = model.fixed_design, model.y
    fitted = np.exp((x * found.coefficients).sum(axis=1) + model.offset)
    trace = float(fitted @ np.einsum("ij,ijk,ik->i", x, found.inverse_information, x))
    deviance = 2 * (xlogy(y, y / fitted) - y + fitted).sum()
    if not trace < len(y) - 1 or found.unmeasured.any(axis=1).mean() > MOST_UNMEASURED:
        return np.inf, trace
    return float(deviance + 2 * trace + 2 * trace * (trace + 1) / (len(y) - trace - 1)), trace


def _dispersion(model: Model, log_risk: np.ndarray, parameters: float) -> float:
    if model.family == "poisson":
        return 1.0
    fitted = np.exp(log_risk + model.offset)
    return max(float(((model.y - fitted) ** 2 / fitted).sum() / (len(fitted) - parameters)), 1.0)


def _leave_one_out(model: Model, without: Regressions, dispersion: float) -> tuple[LeaveOneOut, float]:
    """Quasi-Poisson has no likelihood, so its predictions are scored as negative binomial, with the best size."""
    mean, variance = _at_centers(model, without)
    variance = np.maximum(dispersion * variance, 1e-10)

    def scores(size: float) -> np.ndarray:
        return tilt(model.y_limits, mean + model.offset, variance, size, mean + model.offset)[0]

    size = np.inf
    if model.family != "poisson":
        size = float(
            np.exp(
                scipy.optimize.minimize_scalar(lambda s: -scores(np.exp(s)).sum(), bounds=(-3, 7), method="bounded").x
            )
        )
    return LeaveOneOut(scores(size), mean, variance), size


def _edge_notes(kernel: Kernel, bandwidth: float, lowest: float, highest: float) -> list[str]:
    if np.isclose(bandwidth, highest):
        return [
            f"The best bandwidth is the largest allowed, {kernel.describe(bandwidth)}: the local regressions find "
            "little that differs across the city."
        ]
    if np.isclose(bandwidth, lowest):
        return [
            f"The best bandwidth is the smallest allowed, {kernel.describe(bandwidth)}: counts vary more between "
            "neighbors than a local regression can follow, so its local coefficients are mostly noise."
        ]
    return []


@dataclass(frozen=True)
class Regressions:
    """A row per window."""

    coefficients: np.ndarray
    inverse_information: np.ndarray
    covariances: np.ndarray
    """Under Poisson noise."""
    unmeasured: np.ndarray
    """The coefficients that the window's own data do not bound."""


class Windows:
    def __init__(self, model: Model, points: np.ndarray, kernel: Kernel, on_batch: Callable[[], None]) -> None:
        self.model, self.points, self.kernel, self._on_batch = model, points, kernel, on_batch
        self.x = x = model.fixed_design
        self._products = (x[:, :, None] * x[:, None]).reshape(len(x), -1)
        # Nearby windows share their areas, which keeps each batch's matrices small.
        self._batches = np.array_split(KDTree(points).indices, -(-len(x) // WINDOWS_AT_ONCE))
        self._scale = np.array([c.values[model.observed].std() if c.is_measure else 1 for c in model.fixed])
        self._scale[0] = 1
        self._ridge = np.array([1e-8 if c.is_measure else 1 / c.prior_variance for c in model.fixed]) * self._scale**2

        start, self._center = np.zeros((1, x.shape[1])), np.zeros(x.shape[1])
        start[0, 0] = np.log(model.y.sum() / np.exp(model.offset).sum())
        everywhere, inverse = self._newton(np.ones((1, len(x))), np.arange(len(x)), start, self._ridge)[:2]
        self._center, self.overall_covariance = everywhere[0], inverse[0]
        self.overall = self._center
        self._start = np.tile(self._center, (len(x), 1))

    def regress(self, bandwidth: float, leave_center_out: bool = False) -> Regressions:
        """Each call starts from the last one's answer."""
        rows, width = self.x.shape
        found = Regressions(
            np.empty((rows, width)),
            np.empty((rows, width, width)),
            np.empty((rows, width, width)),
            np.zeros((rows, width), bool),
        )
        for batch in self._batches:
            self._on_batch()
            weights = self.kernel.weights(cdist(self.points[batch], self.points, "sqeuclidean"), bandwidth)
            if leave_center_out:
                weights[np.arange(len(batch)), batch] = 0
            areas = np.flatnonzero(weights.any(axis=0))
            weights = weights[:, areas]
            beta, inverse, rates, settled = self._newton(weights, areas, self._start[batch], self._ridge)
            loose = ~(np.einsum("ijj->ij", inverse) * self._scale**2 <= LARGEST_SD**2)
            loose[~settled | (weights @ self.model.y[areas] == 0)] = True
            if (held := loose.any(axis=1)).any():
                ridge = self._ridge + (self._scale / HOLDING_SD) ** 2
                start = np.tile(self._center, (held.sum(), 1))
                beta[held], inverse[held], rates[held], _ = self._newton(weights[held], areas, start, ridge)
            noise = ((rates * weights) @ self._products[areas]).reshape(inverse.shape)
            covariances = np.where(held[:, None, None], inverse, inverse @ noise @ inverse)
            found.coefficients[batch], found.inverse_information[batch] = beta, inverse
            found.covariances[batch], found.unmeasured[batch] = covariances, loose
        self._start = found.coefficients
        return found

    def _newton(
        self, weights: np.ndarray, areas: np.ndarray, beta: np.ndarray, ridge: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Coefficients, inverse information, weighted rates, and which windows converged."""
        x, products, offset = self.x[areas], self._products[areas], self.model.offset[areas]
        observed, width = weights @ (x * self.model.y[areas, None]), x.shape[1]
        beta, rates, inverse = beta.copy(), np.empty(weights.shape), np.empty((len(beta), width, width))
        active = np.arange(len(beta))
        for _ in range(MOST_STEPS):
            # A window's fit can be wild far outside it, where a zero weight must not meet infinity.
            rates[active] = weighted = np.exp(np.minimum(beta[active] @ x.T + offset, 30)) * weights[active]
            information = (weighted @ products).reshape(-1, width, width) + np.diag(ridge)
            information[:, range(width), range(width)] *= 1 + 1e-12
            gradient = observed[active] - weighted @ x - (beta[active] - self._center) * ridge
            inverse[active] = np.linalg.inv(information)
            step = np.einsum("ijk,ik->ij", inverse[active], gradient)
            beta[active] += step / np.abs(step * self._scale).max(axis=1, keepdims=True).clip(min=1)
            active = active[~((step * gradient).sum(axis=1) < 1e-6)]
            if not len(active):
                break
        return beta, inverse, rates, ~np.isin(np.arange(len(beta)), active)
