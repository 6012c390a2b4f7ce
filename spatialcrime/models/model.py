"""A model bound to data: all that an engine needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from spatialcrime.models.priors import Shape, Variance, inverse_gamma
from spatialcrime.models.terms import Term

FAMILIES = {"poisson": "Poisson", "negbin": "negative binomial"}
VAGUE_COEFFICIENT_VARIANCE = 100_000.0
NEGBIN_SIZE = Variance("size", inverse_gamma(1, 0.01), inverted=True)


@dataclass(frozen=True, eq=False)
class Covariate:
    name: str
    values: np.ndarray
    prior_variance: float = VAGUE_COEFFICIENT_VARIANCE


@dataclass(frozen=True, eq=False)
class Model:
    """log mean = log expected + intercept + covariates + terms.

    A row whose count is NaN is unobserved: it keeps its place in the terms and adds no likelihood.
    """

    counts: np.ndarray
    expected: np.ndarray
    covariates: tuple[Covariate, ...]
    terms: tuple[Term, ...]
    family: str = "poisson"

    @cached_property
    def observed(self) -> np.ndarray:
        """Positions of the rows that have a count."""
        return np.flatnonzero(np.isfinite(self.counts))

    @cached_property
    def y(self) -> np.ndarray:
        return self.counts[self.observed].astype(float)

    @cached_property
    def offset(self) -> np.ndarray:
        return np.log(self.expected[self.observed].astype(float))

    @cached_property
    def fixed(self) -> tuple[Covariate, ...]:
        return (Covariate("intercept", np.ones(len(self.counts))), *self.covariates)

    @cached_property
    def fixed_design(self) -> np.ndarray:
        return np.column_stack([covariate.values[self.observed] for covariate in self.fixed])

    def design(self, term: Term) -> sparse.csr_array:
        """From the term's elements to the observed rows."""
        full = sparse.eye_array(term.size, format="csr") if term.design is None else term.design
        return full[self.observed]

    @property
    def variances(self) -> list[Variance]:
        """One per term, then the negative binomial's."""
        return [term.variance for term in self.terms] + ([NEGBIN_SIZE] if self.family == "negbin" else [])

    @property
    def hyperparameters(self) -> list[Variance | Shape]:
        return [*self.variances, *(shape for term in self.terms for shape in term.shapes)]
