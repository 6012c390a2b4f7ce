"""Geographically weighted Poisson regression, as a Fit."""

import numpy as np
import pandas as pd
import scipy
from scipy.special import stdtrit, xlogy

from spatialcrime.errors import FitError, InputError
from spatialcrime.inference.criteria import held_out_criteria
from spatialcrime.inference.fit import (
    INTERVAL,
    SCORES,
    Fit,
    HeldOut,
    Local,
    Progress,
    Risks,
    normal_coefficients,
    point_estimates,
)
from spatialcrime.inference.kernels import Kernel, search
from spatialcrime.inference.likelihood import tilt
from spatialcrime.inference.running import checked, numerics, reporter
from spatialcrime.inference.windows import WINDOWS_AT_ONCE, Regressions, Windows
from spatialcrime.models.model import Model

ENGINE = "local regression"
USUAL_BANDWIDTHS_TRIED = 14
# With a larger share of windows that cannot measure a coefficient, a bandwidth is too small.
MOST_UNMEASURED = 0.5


def fit_gwpr(
    model: Model, points: np.ndarray, kernel: Kernel, bandwidth: float | None = None, progress: Progress | None = None
) -> Fit:
    """`points` has a row per area, in meters. Without a bandwidth, the one with the lowest AICc is found."""
    points, notes = points[model.observed], []
    if bandwidth is not None and kernel.adaptive and not len(model.fixed) + 2 <= bandwidth <= len(points):
        raise InputError(f"The bandwidth must be from {len(model.fixed) + 2} to {len(points):,} areas.")
    with numerics():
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

    held_out, size = _leave_one_out(model, windows.regress(bandwidth, leave_center_out=True), dispersion)
    overall_dispersion = _dispersion(model, model.fixed_design @ windows.overall, len(model.fixed))
    overall_sd = np.sqrt(overall_dispersion * windows.overall_covariance.diagonal())
    return Fit(
        engine=ENGINE,
        coefficients=normal_coefficients(model.names, windows.overall, overall_sd),
        hyperparameters=point_estimates({"bandwidth": bandwidth, "dispersion": dispersion}),
        risks=risks,
        held_out=held_out,
        criteria={"aicc": aicc, "p_d": trace} | held_out_criteria(model.y, model.offset, held_out, size),
        size=size,
        local=Local(mean, local_sd, critical_t),
        notes=tuple(notes),
    )


def _at_centers(model: Model, found: Regressions) -> tuple[np.ndarray, np.ndarray]:
    """Each window's log risk for its own area, and its variance under Poisson noise."""
    x = model.fixed_design
    return (x * found.coefficients).sum(axis=1), np.einsum("ij,ijk,ik->i", x, found.covariances, x)


def _aicc(model: Model, found: Regressions) -> tuple[float, float]:
    """And the trace of the hat matrix."""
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


def _leave_one_out(model: Model, without: Regressions, dispersion: float) -> tuple[HeldOut, float]:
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
    return HeldOut(scores(size), mean, variance), size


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
