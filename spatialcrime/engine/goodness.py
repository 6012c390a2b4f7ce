"""How closely fitted counts follow the observed ones, and whether what they miss is clustered."""

from dataclasses import dataclass

import numpy as np

from spatialcrime.engine.graph import Graph
from spatialcrime.engine.likelihood import log_likelihood

PERMUTATIONS = 999


@dataclass(frozen=True)
class Moran:
    value: float
    p: float
    """The chance of this much clustering or more, were the values shuffled between areas."""


def in_sample(counts: np.ndarray, fitted: np.ndarray) -> dict[str, float]:
    """R² is Cameron and Windmeijer's, on Pearson residuals."""
    misses, spread = counts - fitted, ((counts - counts.mean()) ** 2).sum() / counts.mean()
    measures = {"mad": float(np.abs(misses).mean()), "mse": float((misses**2).mean())}
    return measures | ({"r2": float(1 - (misses**2 / fitted).sum() / spread)} if spread else {})


def saturated_dic(dic: float, limits: np.ndarray, size: float) -> float:
    """Measured from a model that fits every count exactly, as INLA reports it."""
    return float(dic + 2 * log_likelihood(limits, np.log(limits.mean(axis=0).clip(min=1e-300)), size).sum())


def morans_i(values: np.ndarray, graph: Graph) -> float:
    """Moran's I with binary weights. NaN if there are no pairs."""
    return float(_morans_i(values[:, None], graph)[0])


def moran_test(values: np.ndarray, graph: Graph) -> Moran:
    shuffled = np.random.default_rng(0).permuted(np.tile(values, (PERMUTATIONS, 1)), axis=1)
    value = morans_i(values, graph)
    as_high = (_morans_i(shuffled.T, graph) >= value).sum()
    return Moran(value, float((as_high + 1) / (PERMUTATIONS + 1)) if np.isfinite(value) else np.nan)


def _morans_i(columns: np.ndarray, graph: Graph) -> np.ndarray:
    centered = columns - columns.mean(axis=0)
    with np.errstate(invalid="ignore"):
        crossed = (centered * (graph.adjacency @ centered)).sum(axis=0) * graph.size
        return crossed / ((centered**2).sum(axis=0) * graph.adjacency.nnz)
