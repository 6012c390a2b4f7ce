"""The spatial fields that models are made of."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from spatialcrime.engine.cholesky import Factor, Layout, inverse_diagonal
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.model import Term
from spatialcrime.engine.models.priors import Shape, Variance
from spatialcrime.errors import FitError

TIE_WEIGHT = Shape("tie_weight")
MOST_PATTERNS = 50
MOST_SECOND_NEIGHBORS = 10_000_000
LOOSEN = "Raise the commuting cutoff, or use larger areas or the Leroux model."


def independent(size: int, variance: Variance) -> Term:
    return Term(variance, (_identity(size),))


def intrinsic_car(graph: Graph, variance: Variance) -> Term:
    """Unscaled. Each component of the graph sums to zero, and an island gets an independent effect."""
    joined = np.flatnonzero(~graph.islands)
    components, component = np.unique(graph.components[joined], return_inverse=True)
    zero_sums = sparse.csr_array((np.ones(len(joined)), (component, joined)), shape=(len(components), graph.size))
    structure = (graph.laplacian + sparse.diags_array(graph.islands.astype(float))).tocsr()
    term = Term(variance, (structure,), zero_sums=zero_sums if len(components) else None)
    if graph.learned is None:
        return term
    ties = graph.learned.laplacian
    return replace(term, parts=(structure - ties, ties), shapes=(TIE_WEIGHT,), weights=lambda weight: (1.0, weight))


def scaled_car(graph: Graph, variance: Variance) -> Term:
    """Intrinsic, each component scaled to a geometric mean variance of 1, so a prior means the same on any graph."""
    component, sizes = graph.components, np.bincount(graph.components)
    # Tying one area of each component down makes R invertible, and centering the inverse then gives the pseudoinverse.
    tied_down = np.zeros(graph.size)
    tied_down[np.unique(component, return_index=True)[1]] = 1
    proper = graph.laplacian + sparse.diags_array(tied_down)
    layout = Layout(proper)
    factor = Factor(layout, layout.flatten([proper], [0]) @ np.ones(1))
    row_means = factor.solve(1 / sizes[component])
    variances = inverse_diagonal(factor) - 2 * row_means + (np.bincount(component, row_means) / sizes)[component]
    scales = np.exp(np.bincount(component, np.log(np.where(graph.islands, 1, variances))) / sizes)
    term = intrinsic_car(graph, variance)
    return replace(term, parts=((sparse.diags_array(scales[component]) @ term.parts[0]).tocsr(),))


def leroux_car(graph: Graph, variance: Variance) -> Term:
    """Proper for every rho below 1, so islands and components need no special care."""
    if graph.learned is None:
        return Term(variance, (graph.laplacian, _identity(graph.size)), (Shape("rho"),), lambda rho: (rho, 1 - rho))
    ties = graph.learned.laplacian
    return Term(
        variance,
        parts=(graph.laplacian - ties, ties, _identity(graph.size)),
        shapes=(Shape("rho"), TIE_WEIGHT),
        weights=lambda rho, weight: (rho, rho * weight, 1 - rho),
    )


def spatial_error(graph: Graph, variance: Variance) -> Term:
    """u = rho W u + noise."""
    return _autoregression(_identity(graph.size), graph.averaging, variance)


def spatial_lag(graph: Graph, variance: Variance, fixed: np.ndarray) -> Term:
    """eta = rho W eta + X beta + noise. The field is u = eta - X beta, so u = rho W (u + X beta) + noise."""
    own = sparse.hstack([_identity(graph.size), sparse.csr_array(fixed.shape)], "csr")
    neighbors = sparse.hstack([graph.averaging, sparse.csr_array(graph.averaging @ fixed)], "csr")
    return replace(_autoregression(own, neighbors, variance), spillover=graph)


def moran_patterns(graph: Graph, variance: Variance, fixed: np.ndarray) -> Term:
    """The smoothest patterns that the columns of `fixed` cannot explain: Hughes and Haran's sparse model."""
    explained = np.linalg.qr(fixed)[0]

    def unexplained(vector: np.ndarray) -> np.ndarray:
        return vector - explained @ (explained.T @ vector)

    patterns = np.empty((graph.size, 0))
    if len(graph.pairs):
        moran = LinearOperator((graph.size,) * 2, lambda v: unexplained(graph.adjacency @ unexplained(v)), dtype=float)
        start = np.random.default_rng(0).normal(size=graph.size)
        values, vectors = eigsh(moran, min(MOST_PATTERNS, graph.size - 1), which="LA", v0=start, tol=1e-9)
        patterns = vectors[:, values > 1e-6]
    if not patterns.size:
        raise FitError("These neighbors leave the sparse model no smooth pattern to fit. Choose the Leroux model.")
    # R says nothing about a whole component's level, which therefore gets an independent effect.
    levels = sparse.csr_array(
        (np.bincount(graph.components)[graph.components] ** -0.5, (graph.components, np.arange(graph.size)))
    )
    structure = patterns.T @ (graph.laplacian @ patterns) + (levels @ patterns).T @ (levels @ patterns)
    return Term(variance, (sparse.csr_array(structure),), design=sparse.csr_array(patterns))


def _autoregression(own: sparse.csr_array, neighbors: sparse.csr_array, variance: Variance) -> Term:
    """The noise is (own - rho neighbors) times the field."""
    # Areas with a neighbor in common are tied too, and hubs give nearly all of them one.
    sample = neighbors[:: max(neighbors.shape[0] // 100, 1), : neighbors.shape[0]]
    if (sample @ neighbors).nnz * neighbors.shape[0] / sample.shape[0] > MOST_SECOND_NEIGHBORS:
        raise FitError(
            f"Over {MOST_SECOND_NEIGHBORS // 2:,} pairs of areas have a neighbor in common, which is this model’s "
            f"limit. {LOOSEN}"
        )
    crossed = own.T @ neighbors
    parts = (own.T @ own, crossed + crossed.T, neighbors.T @ neighbors)
    return Term(variance, tuple(map(sparse.csr_array, parts)), (Shape("rho", -1, 1),), lambda rho: (1.0, -rho, rho**2))


def _identity(size: int) -> sparse.csr_array:
    return sparse.eye_array(size, format="csr")
