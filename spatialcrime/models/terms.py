"""A latent term: a Gaussian field that adds to the log of the mean count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scipy import sparse

from spatialcrime.models.priors import Shape, Variance
from spatialcrime.neighbors.graph import Graph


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
        """Of the elements alone."""
        return tuple(part[: self.size, : self.size] for part in self.parts) if self.spillover else self.parts

    def weights_at(self, logits: Sequence[Any]) -> Sequence[Any]:
        return self.weights(*(shape.reported(logit) for shape, logit in zip(self.shapes, logits, strict=True)))
