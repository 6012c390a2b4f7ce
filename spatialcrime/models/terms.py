"""Latent terms: Gaussian fields that add to the log of the mean count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from spatialcrime.models.priors import Shape, Variance, inverse_gamma
from spatialcrime.neighbors.graph import Graph

VAGUE_VARIANCE = inverse_gamma(1, 0.01)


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

    @property
    def size(self) -> int:
        return self.parts[0].shape[0]

    @property
    def rank(self) -> int:
        return self.size - (0 if self.zero_sums is None else self.zero_sums.shape[0])

    def weights_at(self, logits: Sequence[Any]) -> Sequence[Any]:
        return self.weights(*(shape.reported(logit) for shape, logit in zip(self.shapes, logits, strict=True)))


def independent(size: int, name: str) -> Term:
    return Term(Variance(name, VAGUE_VARIANCE), (sparse.eye_array(size, format="csr"),))


def intrinsic_car(graph: Graph, name: str) -> Term:
    """Unscaled. Each piece of the graph sums to zero, and an island gets an independent effect."""
    joined = np.flatnonzero(~graph.islands)
    pieces, piece = np.unique(graph.pieces[joined], return_inverse=True)
    zero_sums = sparse.csr_array((np.ones(len(joined)), (piece, joined)), shape=(len(pieces), graph.size))
    structure = (graph.laplacian + sparse.diags_array(graph.islands.astype(float))).tocsr()
    return Term(Variance(name, VAGUE_VARIANCE), (structure,), zero_sums=zero_sums if len(pieces) else None)


def leroux_car(graph: Graph, name: str) -> Term:
    """Proper for every rho below 1, so islands and pieces need no special care."""
    return Term(
        Variance(name, VAGUE_VARIANCE),
        parts=(graph.laplacian, sparse.eye_array(graph.size, format="csr")),
        shapes=(Shape("rho"),),
        weights=lambda rho: (rho, 1 - rho),
    )
