"""Integration over many variances, where a full lattice would need too many points: importance sampling.

The first term and the negative binomial's noise explain the same spread, so their posterior is a long, bent
ridge that can have two modes. A small lattice maps it. Each other variance gets a skewed marginal, traced from
the posterior. Evenly spread normal scores, carried through those and weighted exactly, do the rest.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy.special import ndtr, ndtri, softmax
from scipy.stats import qmc

from spatialcrime.engine.ep.hyperparameters import Hyperparameters, Setting
from spatialcrime.engine.ep.lattice import explore
from spatialcrime.engine.ep.propagation import Conditional, Mixture, Propagation
from spatialcrime.engine.fit import quantile_table
from spatialcrime.engine.likelihood import rough_sites
from spatialcrime.errors import FitError

USUAL_SWEEPS = 300
POINTS_PER_ROUND, MOST_ROUNDS = 64, 10
FEWEST_EFFECTIVE_POINTS = 70
MOST_CLIMBS, LONGEST_JUMP = 40, 1.5
# Sampling error is far larger than that of stopping the sweeps this much sooner.
SLACK = 8.0
# The ridge is mapped with the other variances held still, which makes it too narrow.
RIDGE_TEMPERING = 0.85
# Where each marginal is traced, in standard deviations of the normal approximation.
TRACED_AT = (-2.0, 1.5)
_QUANTILE_POINTS = 4096
_PRIOR_STEP = 1e-4


@dataclass(frozen=True)
class _Marginal:
    """A discrete proposal for some of the log variances, with a row per point in the order of its first score."""

    axes: list[int]
    values: np.ndarray
    chances: np.ndarray

    def pick(self, shares: np.ndarray) -> np.ndarray:
        """Rows for points in the unit cube, which has a column per axis."""
        ends = np.cumsum(self.chances)
        return np.searchsorted(ends, shares[:, 0] * ends[-1]).clip(max=len(ends) - 1)


@dataclass(frozen=True)
class _Ridge(_Marginal):
    """The first score picks a slice across the ridge, and the second a point within it."""

    slices: np.ndarray

    def pick(self, shares: np.ndarray) -> np.ndarray:
        chosen, edges = self.slices[super().pick(shares)], np.concatenate([[0], np.cumsum(self.chances)])
        low, high = (edges[np.searchsorted(self.slices, chosen, side)] for side in ("left", "right"))
        return super().pick(((low + (high - low) * shares[:, 1]) / edges[-1])[:, None])


class _Posterior:
    """The log density of the log variances. It remembers its sites, which change smoothly, to guess the next."""

    def __init__(self, propagation: Propagation) -> None:
        self.propagation, self.variances = propagation, propagation.model.variances
        self._seen: list[Conditional] = []

    def at(self, point: np.ndarray, with_slopes: bool = False) -> Conditional:
        setting = self.propagation.hyperparameters.plain_setting(point)
        here = self.propagation.condition(setting, self._guess_sites(point), with_slopes, SLACK)
        if here.converged:
            self._seen.append(here)
        elif with_slopes:
            raise np.linalg.LinAlgError("The sweeps did not converge.")
        return here

    def log_priors(self, points: np.ndarray) -> np.ndarray:
        return np.array([variance.log_prior(value) for variance, value in zip(self.variances, points, strict=True)])

    def gradient(self, here: Conditional) -> np.ndarray:
        point = here.setting.log_variances
        return here.slopes + (self.log_priors(point + _PRIOR_STEP) - self.log_priors(point)) / _PRIOR_STEP

    def _guess_sites(self, point: np.ndarray) -> np.ndarray:
        """A linear regression of their log precisions and means, weighted toward the nearest points seen."""
        if not self._seen:
            return rough_sites(self.propagation.model.y, self.propagation.model.offset)
        away = np.array([self._place(cell.setting.log_variances) for cell in self._seen]) - self._place(point)
        distances = (away**2).sum(axis=1) + 1e-8
        chosen = np.argsort(distances)[: 4 * len(point)]
        closeness, basis = distances.min() / distances[chosen], np.column_stack([np.ones(len(chosen)), away[chosen]])
        ridge = np.diag([0, *[1e-3 * distances.min()] * len(point)])
        shares = closeness * (basis @ np.linalg.inv((basis.T * closeness) @ basis + ridge)[0])
        precisions, shifts = np.array([self._seen[index].sites for index in chosen]).transpose(1, 0, 2)
        precision = np.exp(shares @ np.log(precisions))
        trusted = np.abs(np.log(precision / precisions[0])) < 1.5
        return np.where(trusted, [precision, precision * (shares @ (shifts / precisions))], [precisions[0], shifts[0]])

    def _place(self, point: np.ndarray) -> np.ndarray:
        """Coordinates in which sites change evenly: a term's standard deviation, but the log of the noise."""
        terms = len(self.propagation.model.terms)
        return np.concatenate([np.exp(point[:terms] / 2), point[terms:] / 4])


def integrate(propagation: Propagation) -> Mixture:
    posterior = _Posterior(propagation)
    mode = _climb(posterior)
    covariance = _covariance(posterior, mode)
    sds, ridge = np.sqrt(covariance.diagonal()), _map_ridge(posterior, mode)
    others = [axis for axis in range(len(sds)) if axis not in ridge.axes]
    marginals = [ridge, *(_trace(posterior, mode, covariance[axis] / sds[axis], axis) for axis in others)]

    center, spread = np.zeros(len(sds)), np.eye(len(sds))
    spread[np.ix_(others, others)] = (covariance / np.outer(sds, sds))[np.ix_(others, others)]
    proposals: list[tuple[np.ndarray, np.ndarray]] = []
    cells: list[Conditional] = []
    scores = np.empty((0, len(sds)))
    for attempt in range(MOST_ROUNDS):
        proposals.append((center, np.linalg.cholesky(spread)))
        scores = np.vstack([scores, _even_normals(POINTS_PER_ROUND, attempt, *proposals[-1])])
        points, log_chances = _carry(marginals, scores)
        cells += [posterior.at(point) for point in points[len(cells) :]]
        log_proposal = np.logaddexp.reduce([_log_normal(scores, *proposal) for proposal in proposals])
        log_proposal += log_chances + (scores**2).sum(axis=1) / 2
        weights = softmax(np.nan_to_num([cell.log_density for cell in cells], nan=-np.inf) - log_proposal)
        effective = 1 / (weights @ weights)
        center = weights @ scores
        sampled = ((scores - center).T * weights) @ (scores - center)
        # Few effective points give a poor covariance, so the last one still counts.
        spread = (effective * sampled + 3 * len(sds) * spread) / (effective + 3 * len(sds))
        if effective >= FEWEST_EFFECTIVE_POINTS:
            many = _carry(marginals, _even_normals(_QUANTILE_POINTS, 0, center, np.linalg.cholesky(spread)))[0]
            reported = {v.name: v.reported(values) for v, values in zip(posterior.variances, many.T, strict=True)}
            return Mixture(cells, weights, quantile_table(reported))
    raise FitError("The data say too little about this model's variances. Use fewer factors, or a longer period.")


def _carry(marginals: list[_Marginal], scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Normal scores -> log variances, and the log of their chances under the marginals."""
    points, log_chances = np.empty(scores.shape), np.zeros(len(scores))
    for marginal in marginals:
        rows = marginal.pick(ndtr(scores[:, marginal.axes]))
        points[:, marginal.axes] = marginal.values[rows]
        log_chances += np.log(marginal.chances[rows])
    return points, log_chances


def _map_ridge(posterior: _Posterior, mode: Conditional) -> _Marginal:
    model = posterior.propagation.model
    reduced = Hyperparameters(replace(model, terms=model.terms[:1]))
    axes = [0, len(model.terms)][: reduced.dimension]

    def condition(setting: Setting, _: np.ndarray) -> Conditional:
        point = mode.setting.log_variances.copy()
        point[axes] = setting.log_variances
        return posterior.at(point)

    lattice = explore(reduced, condition)
    points, weights = lattice.samples()
    slices = np.rint((points[:, -1] - lattice.origin[-1]) / lattice.steps[-1] * 3)
    order = np.lexsort((points[:, 0], slices))
    values, chances = reduced.unfold(points[order].T)[0].T, weights[order] ** RIDGE_TEMPERING
    return _Ridge(axes, values, chances, slices[order]) if len(axes) == 2 else _Marginal(axes, values, chances)


def _climb(posterior: _Posterior) -> Conditional:
    """BFGS with bounded steps. It starts low, where a prior that favors no variation may hold a mode."""
    point = np.full(len(posterior.variances), -4.0)
    point[[0, -1]] = -1.5
    here = posterior.at(point, with_slopes=True)
    gradient = posterior.gradient(here)
    inverse = np.diag(1 / (0.5 + np.abs(gradient)))
    for _ in range(MOST_CLIMBS):
        step = inverse @ gradient
        if step @ gradient < 0.03:
            break
        step *= min(1, LONGEST_JUMP / np.abs(step).max())
        tried = posterior.at(point + step, with_slopes=True)
        change = gradient - posterior.gradient(tried)
        if step @ change > 0:
            update = np.eye(len(point)) - np.outer(step, change) / (step @ change)
            inverse = update @ inverse @ update.T + np.outer(step, step) / (step @ change)
        if tried.log_density > here.log_density - 0.1:
            point, here, gradient = point + step, tried, gradient - change
        else:
            inverse /= 1.5
    return here


def _covariance(posterior: _Posterior, mode: Conditional) -> np.ndarray:
    point, step = mode.setting.log_variances, 0.2
    moved = [posterior.gradient(posterior.at(point + step * unit, with_slopes=True)) for unit in np.eye(len(point))]
    curvature = (posterior.gradient(mode) - np.array(moved)) / step
    values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
    return (vectors / values.clip(min=0.2)) @ vectors.T


def _trace(posterior: _Posterior, mode: Conditional, direction: np.ndarray, axis: int) -> _Marginal:
    """Along the line on which the other variances follow this one. Its own prior is known exactly."""
    point, variance = mode.setting.log_variances, posterior.variances[axis]
    cells = [posterior.at(point + distance * direction, with_slopes=True) for distance in TRACED_AT]
    cells.insert(1, mode)
    knots = np.array([cell.setting.log_variances[axis] for cell in cells])
    heights = np.array([cell.log_density for cell in cells]) - variance.log_prior(knots)
    prior_slopes = [(posterior.gradient(cell) - cell.slopes)[axis] for cell in cells]
    slopes = np.array([posterior.gradient(cell) @ direction / direction[axis] for cell in cells]) - prior_slopes

    values = point[axis] + direction[axis] * np.linspace(-8, 5, 1301)
    below, above = np.minimum(values - knots[0], 0), np.maximum(values - knots[-1], 0)
    # The evidence levels off as a variance vanishes, at the latest in proportion to its standard deviation.
    reach = 1e3 if slopes[0] > 1 else 2.0 if slopes[0] > 0 else 1.0
    tails = slopes[0] * reach * np.expm1(below / reach) + min(slopes[-1], 0) * above
    log_density = (
        scipy.interpolate.CubicHermiteSpline(knots, heights, slopes)(values - below - above)
        + tails
        + variance.log_prior(values)
    )
    return _Marginal([axis], values[:, None], softmax(log_density))


def _even_normals(count: int, seed: int, center: np.ndarray, root: np.ndarray) -> np.ndarray:
    return center + ndtri(qmc.Sobol(len(center), rng=seed).random(count)) @ root.T


def _log_normal(points: np.ndarray, center: np.ndarray, root: np.ndarray) -> np.ndarray:
    return -(np.linalg.solve(root, (points - center).T) ** 2).sum(axis=0) / 2 - np.log(root.diagonal()).sum()
