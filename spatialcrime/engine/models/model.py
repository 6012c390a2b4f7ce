"""A model bound to data, with its latent terms: all that an engine needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.priors import ROLES, Prior, Shape, Variance

FAMILIES = {"poisson": "Poisson", "negbin": "negative binomial", "quasipoisson": "quasi-Poisson", "normal": "normal"}
INTERCEPT, SIZE = "intercept", "size"
# Expected counts already follow the city from period to period, so this leaves a period's effect all but free.
PERIOD_VARIANCE = 1.0


@dataclass(frozen=True, eq=False)
class Covariate:
    name: str
    values: np.ndarray
    prior_variance: float = ROLES["slope"].default.numbers[0]
    is_measure: bool = True
    """False for a marker of a few areas, whose effect cannot vary across the city."""


@dataclass(frozen=True, eq=False)
class LinearCombination:
    """Figures to estimate, as combinations of each term's elements, the period effects and the coefficients."""

    matrix: sparse.csr_array
    benchmark: np.ndarray | None = None
    """Weights for an average of the figures, which is subtracted from each."""


@dataclass(frozen=True, eq=False)
class Model:
    """log mean = log expected + intercept + covariates + terms + period effects.

    A row whose count is NaN is unobserved: it keeps its place in the terms and adds no likelihood.
    """

    counts: np.ndarray
    expected: np.ndarray
    covariates: tuple[Covariate, ...]
    terms: tuple[Term, ...]
    family: str = "poisson"
    size_prior: Prior = ROLES["size"].default
    periods: np.ndarray | None = None
    """Each row's, numbered from 0. Every one but the first has an effect."""
    combination: LinearCombination | None = None
    limits: np.ndarray | None = None
    """For interval-censored counts, a row of lower and a row of upper limits. `counts` then has a value between them,
    for starting points and for the methods that have no likelihood of an interval."""

    @cached_property
    def observed(self) -> np.ndarray:
        """Positions of the rows that have a count."""
        return np.flatnonzero(np.isfinite(self.counts))

    @cached_property
    def y(self) -> np.ndarray:
        return self.counts[self.observed].astype(float)

    @cached_property
    def y_limits(self) -> np.ndarray:
        """The lower and upper limits of each observed count, which are equal where it is exact."""
        return np.array([self.y, self.y]) if self.limits is None else self.limits[:, self.observed].astype(float)

    @cached_property
    def offset(self) -> np.ndarray:
        return np.log(self.expected[self.observed].astype(float))

    @cached_property
    def fixed(self) -> tuple[Covariate, ...]:
        return (Covariate(INTERCEPT, np.ones(len(self.counts))), *self.covariates)

    @cached_property
    def fixed_design(self) -> np.ndarray:
        return np.column_stack([covariate.values[self.observed] for covariate in self.fixed])

    @cached_property
    def period_design(self) -> sparse.csr_array:
        if self.periods is None:
            return sparse.csr_array((len(self.y), 0))
        return sparse.eye_array(self.periods.max() + 1, format="csr")[self.periods[self.observed]][:, 1:]

    def design(self, term: Term) -> sparse.csr_array:
        """The matrix from the term's elements to the observed rows."""
        full = sparse.diags_array(self.multiplier(term), format="csr") if term.design is None else term.design
        return full[self.observed]

    def multiplier(self, term: Term) -> np.ndarray:
        """What each row's own element is multiplied by."""
        return self.fixed[self.position(term.varies or INTERCEPT)].values

    def position(self, coefficient: str) -> int:
        return self.names.index(coefficient)

    @property
    def names(self) -> list[str]:
        return [covariate.name for covariate in self.fixed]

    @property
    def variances(self) -> list[Variance]:
        """One per term, then the negative binomial's."""
        noise = [Variance(SIZE, self.size_prior.log_density, inverted=True)] if self.family == "negbin" else []
        return [term.variance for term in self.terms] + noise

    @property
    def hyperparameters(self) -> list[Variance | Shape]:
        return [*self.variances, *(shape for term in self.terms for shape in term.shapes)]


@dataclass(frozen=True, eq=False)
class Term:
    """A field with mean zero and precision `sum(weight * part) / variance`."""

    variance: Variance
    parts: tuple[sparse.csr_array, ...]
    shapes: tuple[Shape, ...] = ()
    weights: Callable[..., Sequence[Any]] = lambda: (1.0,)
    """From the values of `shapes` to one weight per part, in arithmetic operators only."""
    zero_sums: sparse.csr_array | None = None
    """One row of ones for each set of elements that must sum to zero. The sets do not overlap."""
    design: sparse.csr_array | None = None
    """From elements to observations. None means that each observation has its own element."""
    varies: str = ""
    """The coefficient that each observation's own element is added to, making it a local one."""
    spillover: Graph | None = None
    """The graph along which covariates act on other areas. The parts then span the elements and, after them,
    the model's coefficients, so the term must come last."""

    @property
    def size(self) -> int:
        return self.spillover.size if self.spillover else self.parts[0].shape[0]

    @property
    def rank(self) -> int:
        return self.size - (0 if self.zero_sums is None else self.zero_sums.shape[0])

    @cached_property
    def own_parts(self) -> tuple[sparse.csr_array, ...]:
        """The parts that span the elements alone."""
        return tuple(part[: self.size, : self.size] for part in self.parts) if self.spillover else self.parts

    def weights_at(self, logits: Sequence[Any]) -> Sequence[Any]:
        return self.weights(*(shape.reported(logit) for shape, logit in zip(self.shapes, logits, strict=True)))
