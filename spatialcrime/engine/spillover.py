"""What a covariate does once a spatial lag has passed it on: the average direct, indirect and total effects."""

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from spatialcrime.engine.cholesky import Factor, Layout, inverse_diagonal
from spatialcrime.engine.fit import quantile_table
from spatialcrime.engine.graph import Graph

DIRECT, INDIRECT, TOTAL = "direct", "indirect", "total"
_NODES = 9


def spillover_effects(
    graph: Graph, names: list[str], rho: np.ndarray, coefficients: np.ndarray, weights: np.ndarray | None = None
) -> pd.DataFrame:
    """The effects from joint draws: `coefficients` has a row per entry of `rho` and a column per name, the
    intercept first."""
    direct = _mean_diagonal(graph, rho)
    total = graph.islands.mean() + (~graph.islands).mean() / (1 - rho)
    multipliers = {DIRECT: direct, INDIRECT: total - direct, TOTAL: total}
    pairs = pd.MultiIndex.from_product([names[1:], multipliers])
    samples = {f"{name} {kind}": coefficients[:, names.index(name)] * multipliers[kind] for name, kind in pairs}
    return quantile_table(samples, weights).set_axis(pairs)


def _mean_diagonal(graph: Graph, rho: np.ndarray) -> np.ndarray:
    """The mean diagonal of the inverse of I - rho W, which is the inverse of D - rho A, times D."""
    degrees = graph.degrees.clip(min=1).astype(float)
    parts = [sparse.diags_array(degrees), graph.adjacency]
    layout = Layout(parts[0] + parts[1])
    flat = layout.flatten(parts, [0, 0])
    stretched = np.arctanh(rho)
    nodes = np.linspace(stretched.min() - 0.01, stretched.max() + 0.01, _NODES)
    means = [
        (inverse_diagonal(Factor(layout, flat @ np.array([1, -np.tanh(node)]))) * degrees).mean() for node in nodes
    ]
    return np.exp(scipy.interpolate.PchipInterpolator(nodes, np.log(means))(stretched))
