"""The textbook spatial lag and error regressions of log(count + 0.5) - log expected, by spreg, as a Fit."""

import warnings
from threading import Lock

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from spatialcrime.engine.fit import SCORES, Fit, Risks, normal_coefficients, quantile_table
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.model import Model
from spatialcrime.engine.running import checked, numerical_guard
from spatialcrime.engine.spillover import spillover_effects
from spatialcrime.errors import FitError

ENGINE = "maximum likelihood"
# spreg's standard errors need a dense inverse.
MOST_AREAS = 3000
ADDED_COUNT, LEAST_FITTED = 0.5, 0.01
WIDEST_RHO = 0.999
_DRAWS = 20_000
# Its dense matrices are large, and the filter on warnings belongs to the whole process.
_SPREG = Lock()


def fit_linear(model: Model, graph: Graph, lag: bool) -> Fit:
    """Unobserved areas leave the graph."""
    graph = graph.among(model.observed)
    if graph.size > MOST_AREAS:
        raise FitError(f"The linear models take at most {MOST_AREAS:,} areas. Use the spatial lag or error model.")
    if not len(graph.pairs):
        raise FitError("No two areas are neighbors, so there is no spatial regression to fit. Use other neighbors.")
    response = np.log(model.y + ADDED_COUNT) - model.offset
    with numerical_guard():
        _check_peaks_inside(response, model.fixed_design, graph, lag)
        estimates, covariance, noise, residuals, log_likelihood = _regress(response, model.fixed_design, graph, lag)
        sd, width = np.sqrt(covariance.diagonal()), len(model.fixed)
        draws = np.random.default_rng(0).multivariate_normal(estimates, covariance, _DRAWS, method="cholesky")
        rho = draws[:, -1].clip(-WIDEST_RHO, WIDEST_RHO)

        # Back on the scale of counts, a prediction can fall below zero.
        counts = np.exp((response - residuals + model.offset)[:, None] + np.sqrt(noise) * SCORES) - ADDED_COUNT
        quantiles = np.log(counts.clip(min=LEAST_FITTED)) - model.offset[:, None]
        median = np.exp(quantiles[:, np.abs(SCORES).argmin()])
        hyperparameters = quantile_table({"rho": rho})
        hyperparameters.loc["rho", "median"], hyperparameters.loc["sigma2", "median"] = estimates[-1], noise
        fit = Fit(
            engine=ENGINE,
            coefficients=normal_coefficients(model.names, estimates[:width], sd[:width]),
            hyperparameters=hyperparameters,
            risks=Risks(median, median * np.sqrt(noise), quantiles),
            leave_one_out=None,
            criteria={"log_likelihood": log_likelihood, "aic": 2 * (width + 2 - log_likelihood)},
            size=np.inf,
            effects=spillover_effects(graph, model.names, rho, draws[:, :width]) if lag else None,
        )
        return checked(fit)


def _check_peaks_inside(response: np.ndarray, design: np.ndarray, graph: Graph, lag: bool) -> None:
    """At the edge of rho's range, standard errors mean nothing and spreg sums a series for minutes."""

    def log_likelihood(rho: float) -> float:
        spread = sparse.eye_array(graph.size) - rho * graph.averaging
        y, x = spread @ response, design if lag else spread @ design
        squares = ((y - x @ np.linalg.lstsq(x, y)[0]) ** 2).sum()
        return np.log(np.abs(splu(spread.tocsc()).U.diagonal())).sum() - graph.size / 2 * np.log(squares)

    if not all(log_likelihood(edge * (1 - 1e-4)) > log_likelihood(edge) for edge in (-WIDEST_RHO, WIDEST_RHO)):
        raise FitError(
            "The linear model’s spatial parameter runs to the edge of its range, where its errors mean nothing. "
            "Use other neighbors, or the spatial lag or error model."
        )


def _regress(
    response: np.ndarray, design: np.ndarray, graph: Graph, lag: bool
) -> tuple[np.ndarray, np.ndarray, float, np.ndarray, float]:
    """The coefficients and rho, their covariance, the noise's variance, the noise, and the log likelihood."""
    with _SPREG, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # These take two seconds to import.
        from libpysal.weights import W
        from spreg.ml_error import BaseML_Error
        from spreg.ml_lag import BaseML_Lag

        neighbors = np.split(graph.adjacency.indices, graph.adjacency.indptr[1:-1])
        weights = W({area: others.tolist() for area, others in enumerate(neighbors)}, silence_warnings=True)
        weights.transform = "r"
        try:
            # The default method takes a determinant that underflows in a large city.
            found = (BaseML_Lag if lag else BaseML_Error)(response[:, None], design, weights, method="LU")
        except Exception as error:
            # spreg raises a bare Exception when its power series does not shrink.
            raise FitError(
                "The linear model did not settle on an answer. Use the spatial lag or error model."
            ) from error
    noise = found.u if lag else found.e_filtered
    return found.betas.ravel(), found.vm, float(np.squeeze(found.sig2)), noise.ravel(), float(found.logll)
