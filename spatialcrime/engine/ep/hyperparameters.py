"""A model's hyperparameters, in coordinates where their posterior is close to round."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from spatialcrime.engine.cholesky import Factor, Layout
from spatialcrime.engine.likelihood import rough_sites
from spatialcrime.engine.models.model import Model, Term

# Makes an intrinsic term invertible; its sum-to-zero constraints then remove the affected direction.
RIDGE = 1e-6
SAMPLED_DIAGONALS = 24
# Where searches start: neighbors are usually much alike, and explain most of the spread in log rates.
STARTING_LOGIT, UNEXPLAINED_SHARE = 1.5, 0.4
SMOOTH_LOGIT = 4.5
# Log ratios to a group's first variance, in that one's corner and in another's own.
MINOR_RATIO, MAJOR_RATIO = -2.0, 3.0


class Structure:
    """A term's precision at variance 1, as a function of the logits of its shapes."""

    def __init__(self, term: Term) -> None:
        self.term = term
        ridge = [] if term.zero_sums is None else [sparse.eye_array(term.size, format="csr")]
        self.parts = [*term.parts, *ridge]
        self._own_parts = [*term.own_parts, *ridge]
        self._ridge_weight = [RIDGE] * len(ridge)
        self._log_dets: dict[tuple[float, ...], float] = {}
        diagonals = np.array([part.diagonal() for part in term.own_parts])
        if term.design is not None:
            diagonals /= term.design.power(2).sum(axis=1).mean()
        ranks = (np.arange(SAMPLED_DIAGONALS) + 0.5) / SAMPLED_DIAGONALS * term.size
        self._diagonals = diagonals[:, np.argsort(diagonals.sum(axis=0))[ranks.astype(int)]]

    def weights(self, logits: Sequence[float]) -> np.ndarray:
        return np.array([*self.term.weights_at(logits), *self._ridge_weight])

    def log_det(self, logits: Sequence[float], pause: Callable[[], None] = lambda: None) -> float:
        """The log determinant, up to a constant."""
        key = tuple(logits)
        if key and key not in self._log_dets:
            layout, flat_parts = self._flattened
            self._log_dets[key] = Factor(layout, flat_parts @ self.weights(logits), pause).log_det()
        return self._log_dets.get(key, 0.0)

    def log_typical_precision(self, logits: np.ndarray) -> np.ndarray:
        """Mean log diagonal. `logits` has a row per shape and may have a column per point."""
        weights = np.array(np.broadcast_arrays(*self.term.weights_at(list(logits))))
        return np.log(weights.T @ self._diagonals).mean(axis=-1)

    @cached_property
    def pattern(self) -> sparse.csr_array:
        return sum((abs(part) for part in self._own_parts), sparse.eye_array(self.term.size, format="csr"))

    @cached_property
    def _flattened(self) -> tuple[Layout, sparse.csc_array]:
        layout = Layout(self.pattern)
        return layout, layout.flatten(self._own_parts, [0] * len(self.parts))


def other_corners(group: np.ndarray) -> list[np.ndarray]:
    """Given a group's log total and ratios: the same total, with each of its lesser variances dominant in turn."""
    corners = np.where(np.eye(len(group)), MAJOR_RATIO, MINOR_RATIO)
    corners[:, 0] = group[0]
    return list(np.delete(corners, np.argmax([0, *group[1:]]), axis=0))


@dataclass(frozen=True)
class Setting:
    """Values of all hyperparameters: a log variance each, and per term the logits of its shapes."""

    log_variances: np.ndarray
    logits: list[np.ndarray]
    size: float


class Hyperparameters:
    """A point is [log total variance, log ratios of the others to the first, logits of the shapes].

    Data pin down the total and say little about how it is shared, so plain log variances lie on a thin,
    bent ridge. The change of coordinates has Jacobian 1. In a panel, only terms with the same design compete
    in this way, so each such group has a total of its own.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.structures = [Structure(term) for term in model.terms]
        self._variances = model.variances
        self._ends = np.cumsum([len(self._variances), *(len(term.shapes) for term in model.terms)])
        self.dimension = int(self._ends[-1])
        firsts = [0] if self._variances else []
        if model.periods is not None:
            designs = [*(term.design for term in model.terms), None][: len(self._variances)]
            firsts = [index for index, design in enumerate(designs) if not index or design is not designs[index - 1]]
        self._groups = list(pairwise([*firsts, len(self._variances)]))
        self.competing = [list(range(first, end)) for first, end in self._groups if end - first > 1]
        """The axes of each group of several variances."""
        self.has_shapes = self.dimension > len(self._variances)

    def starts(self) -> list[np.ndarray]:
        """One start per variance, where it dominates: each such corner can hold a mode."""
        starts = np.zeros((max(len(self._variances), 1), self.dimension))
        precision, shift = rough_sites(self.model.y, self.model.offset)
        spread = np.var(shift / precision) - np.mean(1 / precision)
        starts[:, :1] = np.log(np.clip(UNEXPLAINED_SHARE * spread, 0.2, 2))
        starts[:, len(self._variances) :] = STARTING_LOGIT
        starts[0, 1 : len(self._variances)] = MINOR_RATIO
        for index in range(1, len(self._variances)):
            starts[index, index] = MAJOR_RATIO
        # Where noise explains the most, what is left to the field is its smoothest part.
        starts[1:, len(self._variances) :] = SMOOTH_LOGIT
        return list(starts)

    def setting(self, point: np.ndarray) -> Setting:
        return self._setting(*self.unfold(point))

    def plain_setting(self, log_variances: np.ndarray) -> Setting:
        """The setting of a model without shapes."""
        return self._setting(log_variances, [np.empty(0)] * len(self.structures))

    def _setting(self, log_variances: np.ndarray, logits: list[np.ndarray]) -> Setting:
        size = np.exp(-log_variances[-1]) if self.model.family == "negbin" else np.inf
        return Setting(log_variances, logits, float(size))

    def log_prior(self, setting: Setting) -> float:
        pairs = zip(self._variances, setting.log_variances, strict=True)
        uniform = sum(-(np.logaddexp(0, logits) + np.logaddexp(0, -logits)).sum() for logits in setting.logits)
        return float(sum(variance.log_prior(value) for variance, value in pairs) + uniform)

    def reported(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Each hyperparameter on its own scale, at many points (one per row)."""
        log_variances, logits = self.unfold(points.T)
        values = [*log_variances, *(row for term in logits for row in term)]
        return {p.name: p.reported(value) for p, value in zip(self.model.hyperparameters, values, strict=True)}

    def unfold(self, point: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Log variances and logits. `point` may have a column per point."""
        logits = [point[first:end] for first, end in pairwise(self._ends)]
        log_variances = point[: len(self._variances)].copy()
        for first, end in self._groups:
            ratios = log_variances[first:end]
            ratios[0] = 0
            ratios += point[first] - np.logaddexp.reduce(ratios, axis=0)
        for index, structure in enumerate(self.structures):
            log_variances[index] += structure.log_typical_precision(logits[index])
        return log_variances, logits
