"""Sparse Cholesky factors and selected inverses.

Columns that fill in alike are stored together as a dense panel, a "supernode", and handed to LAPACK, which is many
times faster than sparse loops. No library with wheels for every platform offers that, nor the selected inverse.
"""

from spatialcrime.engine.cholesky.factor import Factor, inverse_diagonal
from spatialcrime.engine.cholesky.layout import Layout, minimum_degree

__all__ = ["Factor", "Layout", "inverse_diagonal", "minimum_degree"]
