"""The latent field's posterior at fixed hyperparameters, by expectation propagation.

Each count is stood in for by a normal "site". A sweep solves the resulting Gaussian model, removes each
site to get that area's leave-one-out ("cavity") belief, and refits the site so that it has the same effect
on that belief as the true likelihood. Sites hardly depend on the hyperparameters, so one or two sweeps
suffice at each new setting.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spatialcrime.errors import FitError
from spatialcrime.inference.cholesky import Factor, Layout
from spatialcrime.inference.hyperparameters import Hyperparameters, Setting
from spatialcrime.inference.likelihood import tilt

MOST_SWEEPS = 80
# Converged when one more sweep would move the whole field by less than this, in squared standard deviations.
TOLERANCE = 0.05
# In a small field, that movement would fall on a few elements.
TOLERANCE_PER_ELEMENT = 1e-4
LEAST_PRECISION = 1e-10
MOST_INTERLOCKED = 3000


@dataclass(frozen=True)
class Conditional:
    """The posterior given one setting. Per-area values are on the scale of log relative risk."""

    log_density: float
    """Of the setting, up to a constant."""
    converged: bool
    size: float
    sites: np.ndarray
    """Two rows: precision, and precision times mean."""
    coefficient_mean: np.ndarray
    coefficient_variance: np.ndarray
    cavity_mean: np.ndarray
    cavity_variance: np.ndarray
    log_predictive: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


class Propagation:
    """Holds what all settings of one model share. The latent vector is each term, then the coefficients."""

    def __init__(self, hyperparameters: Hyperparameters) -> None:
        self.hyperparameters = hyperparameters
        self.model = model = hyperparameters.model
        structures = hyperparameters.structures
        self.design = sparse.hstack([*map(model.design, model.terms), sparse.csr_array(model.fixed_design)], "csr")
        self.design_t = self.design.T
        corners = np.cumsum([0, *(term.size for term in model.terms)]).tolist()
        self.coefficients = np.arange(corners[-1], self.design.shape[1])

        fixed_prior = sparse.diags_array([1 / covariate.prior_variance for covariate in model.fixed])
        pattern = sparse.block_diag([*(s.pattern for s in structures), fixed_prior], "csr")
        self.layout = Layout(pattern + abs(self.design_t) @ abs(self.design), len(self.coefficients))
        if self.layout.tail > MOST_INTERLOCKED:
            raise FitError(
                f"These neighbors tie {self.layout.tail:,} areas all to one another, and the limit is "
                f"{MOST_INTERLOCKED:,}. Raise the commuting cutoff or use larger areas."
            )
        self.prior_parts = self.layout.flatten(
            [*(part for s in structures for part in s.parts), fixed_prior],
            [*(corner for s, corner in zip(structures, corners, strict=False) for _ in s.parts), corners[-1]],
        )
        self.site_parts, self.variance_parts = _outer_products(self.design, self.layout)
        self.coefficient_positions = self.layout.positions(self.coefficients, self.coefficients)

        self.constraints = np.zeros((0, self.layout.size))
        for term, corner in zip(model.terms, corners, strict=False):
            if term.zero_sums is not None:
                margins = ((0, 0), (corner, self.layout.size - corner - term.size))
                self.constraints = np.vstack([self.constraints, np.pad(term.zero_sums.toarray(), margins)])

    def condition(self, point: np.ndarray, sites: np.ndarray) -> Conditional:
        setting = self.hyperparameters.setting(point)
        prior, log_density = self._prior(setting)
        damping, last_movement = 1.0, np.inf
        for _ in range(MOST_SWEEPS):
            result, movement = self._sweep(prior, log_density, setting.size, sites)
            if result.converged or not np.isfinite(movement):
                break
            damping = max(damping / 2, 0.1) if movement > last_movement else min(damping * 1.25, 1.0)
            sites, last_movement = sites + damping * (result.sites - sites), movement
        return result

    def _prior(self, setting: Setting) -> tuple[np.ndarray, float]:
        """The flat prior precision, and the log of the priors' normalizers."""
        weights, log_density = [], self.hyperparameters.log_prior(setting)
        for index, structure in enumerate(self.hyperparameters.structures):
            logits, log_variance = list(setting.logits[index]), setting.log_variances[index]
            weights.append(structure.weights(logits) * np.exp(-log_variance))
            log_density += (structure.log_det(logits) - structure.term.rank * log_variance) / 2
        return self.prior_parts @ np.concatenate([*weights, [1.0]]), log_density

    def _sweep(self, prior: np.ndarray, log_prior: float, size: float, sites: np.ndarray) -> tuple[Conditional, float]:
        precision, shift = sites
        values = self.site_parts @ precision
        values += prior
        field = _ConstrainedField(Factor(self.layout, values), self.constraints)
        latent = field.solve(self.design_t @ shift)
        inverse = field.factor.selected_inverse()
        mean = self.design @ latent
        variance = self.variance_parts @ inverse - ((self.design @ field.removed) ** 2).sum(axis=1)

        cavity_variance = 1 / np.maximum(1 / variance - precision, LEAST_PRECISION)
        cavity_mean = mean + cavity_variance * (precision * mean - shift)
        offset = self.model.offset
        log_predictive, new_mean, new_variance = tilt(
            self.model.y, cavity_mean + offset, cavity_variance, size, mean + offset
        )
        new_mean -= offset
        new_precision = np.maximum(1 / new_variance - 1 / cavity_variance, LEAST_PRECISION)
        new_shift = new_precision * new_mean + (new_mean - cavity_mean) / cavity_variance

        # Log of each site's integral against its cavity, which the true likelihood's replaces.
        site_mass = (
            np.log(variance / cavity_variance) - (mean - cavity_mean) ** 2 / cavity_variance - precision * mean**2
        ) / 2 + shift * mean
        log_evidence = (shift @ mean - field.log_det) / 2 + (log_predictive - site_mass).sum()

        pull = self.design_t @ ((new_mean - mean) / variance)
        step = field.solve(pull)
        movement = float(pull @ step + (np.log(new_variance / variance) ** 2).sum() / 2)
        result = Conditional(
            log_density=log_prior + log_evidence,
            converged=movement < min(TOLERANCE, TOLERANCE_PER_ELEMENT * self.layout.size),
            size=size,
            sites=np.array([new_precision, new_shift]),
            coefficient_mean=(latent + step)[self.coefficients],
            coefficient_variance=inverse[self.coefficient_positions]
            - (field.removed[self.coefficients] ** 2).sum(axis=1),
            cavity_mean=cavity_mean,
            cavity_variance=cavity_variance,
            log_predictive=log_predictive,
            mean=new_mean,
            variance=new_variance,
        )
        return result, movement


class _ConstrainedField:
    """A Gaussian conditioned on `constraints @ x = 0`: its covariance loses `removed @ removed.T`."""

    def __init__(self, factor: Factor, constraints: np.ndarray) -> None:
        self.factor = factor
        self.log_det = factor.log_det()
        self.removed = constraints.T
        if len(constraints):
            covariances = np.array([factor.solve(row) for row in constraints])
            root = np.linalg.cholesky(covariances @ constraints.T)
            self.removed = np.linalg.solve(root, covariances).T
            self.log_det += 2 * np.log(root.diagonal()).sum()

    def solve(self, right: np.ndarray) -> np.ndarray:
        return self.factor.solve(right) - self.removed @ (right @ self.removed)


def _outer_products(design: sparse.csr_array, layout: Layout) -> tuple[sparse.csc_array, sparse.csr_array]:
    """Each row's outer product, flattened: once to add sites to a precision, once to read variances back."""
    widths = np.diff(design.indptr)
    row_first = np.repeat(design.indptr[:-1], widths)
    partners = np.arange(design.nnz) - row_first + 1
    left = np.repeat(np.arange(design.nnz), partners)
    right = np.arange(len(left)) - np.repeat(np.cumsum(partners) - partners - row_first, partners)
    products = design.data[left] * design.data[right]
    found = layout.positions(design.indices[left], design.indices[right])
    starts = np.concatenate([[0], np.cumsum(widths * (widths + 1) // 2)])
    shape = (design.shape[0], layout.length)
    mirrored = np.where(left == right, products, 2 * products)
    return sparse.csr_array((products, found, starts), shape=shape).T, sparse.csr_array(
        (mirrored, found, starts), shape=shape
    )
