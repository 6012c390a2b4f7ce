"""The latent field's posterior at fixed hyperparameters, by expectation propagation.

Each count is stood in for by a normal "site". A sweep solves the resulting Gaussian model, removes each
site to get that area's leave-one-out ("cavity") belief, and refits the site so that it has the same effect
on that belief as the true likelihood. Sites hardly depend on the hyperparameters, so one or two sweeps
suffice at each new setting.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from spatialcrime.engine.cholesky import Factor, Layout, minimum_degree
from spatialcrime.engine.ep.design import Design
from spatialcrime.engine.ep.hyperparameters import Hyperparameters, Setting, Structure
from spatialcrime.engine.fit import Progress
from spatialcrime.engine.likelihood import tilt
from spatialcrime.engine.models.model import PERIOD_VARIANCE
from spatialcrime.engine.running import check_size, reporter, room_for

MOST_SWEEPS = 80
# Converged when one more sweep would move the whole field by less than this, in squared standard deviations.
TOLERANCE = 0.05
# In a small field, that movement would fall on a few elements.
TOLERANCE_PER_ELEMENT = 1e-4
LEAST_PRECISION = 1e-10
# Of its cavity's variance. Removing a sharper site, for a count of millions, would leave only rounding error.
SHARPEST_SITE = 1e-6
_SIZE_STEP = 1e-3


@dataclass(frozen=True)
class Conditional:
    """The posterior given one setting. Per-area values are on the scale of log relative risk."""

    setting: Setting
    log_density: float
    """Of the setting, up to a constant."""
    slopes: np.ndarray
    """Of the log evidence along each log variance, if asked for."""
    converged: bool
    sites: np.ndarray
    """Two rows: precision, and precision times mean."""
    coefficient_mean: np.ndarray
    """The model's coefficients, then its combination, or each varying coefficient's value in every observed row."""
    coefficient_variance: np.ndarray
    cavity_mean: np.ndarray
    cavity_variance: np.ndarray
    log_predictive: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class Mixture:
    """The whole posterior: conditionals with weights that sum to 1, and the hyperparameters' quantiles."""

    cells: list[Conditional]
    weights: np.ndarray
    hyperparameters: pd.DataFrame


class Propagation:
    """Holds what all settings of one model share. The latent vector is as `Readout` describes."""

    def __init__(
        self, hyperparameters: Hyperparameters, progress: Progress | None = None, usual_sweeps: float = 1
    ) -> None:
        self.hyperparameters = hyperparameters
        self.model = model = hyperparameters.model
        structures = hyperparameters.structures
        self._corners = corners = np.cumsum([0, *(term.size for term in model.terms)]).tolist()
        shared = sparse.hstack([model.period_design, sparse.csr_array(model.fixed_design)], "csr")
        design = sparse.hstack([*map(model.design, model.terms), shared], "csr")
        size = design.shape[1]

        elements, first_fixed = sparse.eye_array(size, format="csr"), size - len(model.fixed)
        readouts = [elements[first_fixed:], *([model.combination.matrix] if model.combination else [])]
        for term, corner in zip(model.terms, corners, strict=False):
            if term.varies:
                overall = np.full(len(model.observed), first_fixed + model.position(term.varies))
                readouts.append(elements[corner + model.observed] + elements[overall])
        combination = sparse.vstack(readouts, "csr")

        # Trailing columns that most rows use, such as the sparse model's patterns, are as dense as coefficients.
        thin = np.flatnonzero(np.bincount(design.indices, minlength=size)[: corners[-1]] <= len(model.y) / 2)
        free = thin[-1] + 1 if len(thin) else 0
        dense_columns, links = size - free, abs(design[:, :free])
        variances = [*[PERIOD_VARIANCE] * model.period_design.shape[1], *(c.prior_variance for c in model.fixed)]
        fixed_prior = sparse.diags_array(1 / np.array(variances, float))
        within = sparse.block_diag([*(structure.pattern for structure in structures), fixed_prior], "csr")
        if model.combination:
            # An area without any count still needs its own elements' covariances.
            links = sparse.vstack([links, abs(model.combination.matrix[:, :free])], "csr")
        order = _area_by_area(structures, corners, free)
        self.layout = Layout(within[:free, :free] + links.T @ links, dense_columns, order)
        check_size(self.layout, usual_sweeps)
        self._pause = reporter(progress, usual_sweeps * 2 * len(self.layout.stages))
        self.prior_parts = self.layout.flatten(
            [*(part for s in structures for part in s.parts), fixed_prior],
            [*(corner for s, corner in zip(structures, corners, strict=False) for _ in s.parts), corners[-1]],
        )
        # A period's effect touches every area, but few of the rows.
        self.design = Design(design, self.layout, dense_columns if model.periods is None else len(model.fixed))
        self.combination = Design(combination, self.layout, dense_columns)

        self.constraints = np.zeros((0, size))
        for term, corner in zip(model.terms, corners, strict=False):
            if term.zero_sums is not None:
                margins = ((0, 0), (corner, size - corner - term.size))
                self.constraints = np.vstack([self.constraints, np.pad(term.zero_sums.toarray(), margins)])

    def condition(
        self, setting: Setting, sites: np.ndarray, with_slopes: bool = False, slack: float = 1.0
    ) -> Conditional:
        """`slack` multiplies the tolerance."""
        prior, log_prior = self._prior(setting)
        tolerance = slack * min(TOLERANCE, TOLERANCE_PER_ELEMENT * self.layout.size)
        damping, last_movement = 1.0, np.inf
        for _ in range(MOST_SWEEPS):
            with room_for(self.layout):
                result, movement = self._sweep(setting, prior, log_prior, sites, tolerance, with_slopes)
            if result.converged or not np.isfinite(movement):
                break
            damping = max(damping / 2, 0.1) if movement > last_movement else min(damping * 1.25, 1.0)
            sites, last_movement = sites + damping * (result.sites - sites), movement
        return result

    def draw(self, given: Conditional, count: int, random: np.random.Generator) -> np.ndarray:
        """Log risks from the Gaussian model, a row per draw."""
        field = self._field(self._prior(given.setting)[0], given.sites[0])
        return given.mean + (self.design.matrix @ field.draw(count, random)).T

    def coefficient_loadings(self, given: Conditional) -> np.ndarray:
        """How the latent vector moves with the coefficients: a column for each independent normal score of theirs."""
        with room_for(self.layout):
            field, width = self._field(self._prior(given.setting)[0], given.sites[0]), len(self.model.fixed)
            covariances = np.array([field.solve(unit) for unit in self.combination.matrix[:width].toarray()])
        return np.linalg.solve(np.linalg.cholesky(covariances[:, -width:]), covariances).T

    def _field(self, prior: np.ndarray, site_precision: np.ndarray) -> ConstrainedField:
        values = self.design.gram(site_precision)
        values += prior
        return ConstrainedField(Factor(self.layout, values, self._pause), self.constraints)

    def _prior(self, setting: Setting) -> tuple[np.ndarray, float]:
        """The flat prior precision, and the log of the priors' normalizers."""
        weights, log_density = [], self.hyperparameters.log_prior(setting)
        for index, structure in enumerate(self.hyperparameters.structures):
            logits, log_variance = list(setting.logits[index]), setting.log_variances[index]
            weights.append(structure.weights(logits) * np.exp(-log_variance))
            log_density += (structure.log_det(logits, self._pause) - structure.term.rank * log_variance) / 2
        return self.prior_parts @ np.concatenate([*weights, [1.0]]), log_density

    def _sweep(
        self,
        setting: Setting,
        prior: np.ndarray,
        log_prior: float,
        sites: np.ndarray,
        tolerance: float,
        with_slopes: bool,
    ) -> tuple[Conditional, float]:
        precision, shift = sites
        field = self._field(prior, precision)
        latent = field.solve(self.design.transposed @ shift)
        inverse = field.factor.selected_inverse()
        mean, variance = self.design.matrix @ latent, self.design.variances(inverse, field.removed)

        cavity_mean, cavity_variance, site_mass = without_sites(mean, variance, sites)
        y, offset = self.model.y_limits, self.model.offset
        log_predictive, new_mean, new_variance = tilt(
            y, cavity_mean + offset, cavity_variance, setting.size, mean + offset
        )
        new_mean -= offset
        matched_variance = np.maximum(new_variance, SHARPEST_SITE * np.minimum(cavity_variance, 1))
        new_precision = np.maximum(1 / matched_variance - 1 / cavity_variance, LEAST_PRECISION)
        new_shift = new_precision * new_mean + (new_mean - cavity_mean) / cavity_variance

        log_evidence = (shift @ mean - field.log_det) / 2 + (log_predictive - site_mass).sum()

        pull = self.design.transposed @ ((new_mean - mean) / variance)
        step = field.solve(pull)
        latent += step
        movement = float(pull @ step + (np.log(matched_variance / variance) ** 2).sum() / 2)
        slopes = []
        if with_slopes and movement < tolerance:
            slopes = self._term_slopes(setting, np.column_stack([latent, field.removed]), inverse)
            if np.isfinite(setting.size):
                noisier = tilt(
                    y, cavity_mean + offset, cavity_variance, setting.size / np.exp(_SIZE_STEP), mean + offset
                )
                slopes.append((noisier[0] - log_predictive).sum() / _SIZE_STEP)
        coefficient_mean, coefficient_variance = self._read_out(field, latent, inverse)
        result = Conditional(
            setting=setting,
            log_density=log_prior + log_evidence,
            slopes=np.array(slopes),
            converged=movement < tolerance,
            sites=np.array([new_precision, new_shift]),
            coefficient_mean=coefficient_mean,
            coefficient_variance=coefficient_variance,
            cavity_mean=cavity_mean,
            cavity_variance=cavity_variance,
            log_predictive=log_predictive,
            mean=new_mean,
            variance=new_variance,
        )
        return result, movement

    def _read_out(
        self, field: ConstrainedField, latent: np.ndarray, inverse: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        mean, variance = self.combination.matrix @ latent, self.combination.variances(inverse, field.removed)
        if (combination := self.model.combination) and (weights := combination.benchmark) is not None:
            with_average = combination.matrix @ field.solve(combination.matrix.T @ weights)
            mean[-len(weights) :] -= weights @ mean[-len(weights) :]
            variance[-len(weights) :] += weights @ with_average - 2 * with_average
        return mean, variance

    def _term_slopes(self, setting: Setting, vectors: np.ndarray, inverse: np.ndarray) -> list[float]:
        """The gradients from each term's expected sum of squares.

        `vectors` is the mean, then what the constraints remove.
        """
        slopes = []
        for index, structure in enumerate(self.hyperparameters.structures):
            weights, own = structure.weights([]), vectors[self._corners[index] : self._corners[index + 1]]
            squares = weights @ np.array([(own * (part @ own)).sum(axis=0) for part in structure.parts])
            expected = squares[0] - squares[1:].sum() + weights @ (self._traces[index] @ inverse)
            slopes.append((expected * np.exp(-setting.log_variances[index]) - structure.term.rank) / 2)
        return slopes

    @cached_property
    def _traces(self) -> list[sparse.csr_array]:
        """Per term, a row per part that gives the trace of its product with a flat symmetric matrix."""
        return [
            self.layout.flatten([part + sparse.tril(part, -1) for part in s.parts], [corner] * len(s.parts)).T
            for s, corner in zip(self.hyperparameters.structures, self._corners, strict=False)
        ]


def without_sites(mean: np.ndarray, variance: np.ndarray, sites: np.ndarray) -> tuple[np.ndarray, ...]:
    """The cavities' means and variances, and the log of each site's integral against its cavity."""
    precision, shift = sites
    cavity_variance = 1 / np.maximum(1 / variance - precision, LEAST_PRECISION)
    cavity_mean = mean + cavity_variance * (precision * mean - shift)
    spread = np.log(variance / cavity_variance) - (mean - cavity_mean) ** 2 / cavity_variance
    return cavity_mean, cavity_variance, (spread - precision * mean**2) / 2 + shift * mean


def _area_by_area(structures: list[Structure], corners: list[int], free: int) -> np.ndarray | None:
    """With several terms, ordering the areas once is as good as ordering all their elements, and far quicker."""
    fields = {corner: s.pattern for s, corner in zip(structures, corners, strict=False) if s.pattern.nnz > s.term.size}
    if len(structures) < 2 or not fields or free < corners[-1]:
        return None
    spatial = (minimum_degree(sum(fields.values()))[:, None] + list(fields)).ravel()
    return np.concatenate([np.setdiff1d(np.arange(free), spatial), spatial])


class ConstrainedField:
    """A Gaussian conditioned on `constraints @ x = 0`: its covariance loses `removed @ removed.T`."""

    def __init__(self, factor: Factor, constraints: np.ndarray) -> None:
        self.factor, self._constraints = factor, constraints
        self.log_det = factor.log_det()
        self.removed = constraints.T
        if len(constraints):
            covariances = np.array([factor.solve(row) for row in constraints])
            root = np.linalg.cholesky(covariances @ constraints.T)
            self.removed = np.linalg.solve(root, covariances).T
            self.log_det += 2 * np.log(root.diagonal()).sum()

    def solve(self, right: np.ndarray) -> np.ndarray:
        return self.factor.solve(right) - self.removed @ (right @ self.removed)

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Draws about a mean of zero, a column per draw."""
        free = self.factor.correlate(random.standard_normal((count, self.factor.layout.size))).T
        return free - self.removed @ np.linalg.solve(self._constraints @ self.removed, self._constraints @ free)
