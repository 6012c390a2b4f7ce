"""A weighted Poisson regression around every area, solved for many windows at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from spatialcrime.inference.kernels import Kernel
from spatialcrime.models.model import Model

WINDOWS_AT_ONCE = 64
MOST_STEPS = 25
# A window cannot measure a coefficient if it leaves the rate ratio uncertain by more than e^3.
LARGEST_SD = 3.0
# Such windows are held near the city-wide coefficients, by a prior with this standard deviation.
HOLDING_SD = 1.0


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
