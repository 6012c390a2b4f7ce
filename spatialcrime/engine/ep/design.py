"""Linear combinations of the latent vector, and their traffic with a flattened precision or covariance."""

import numpy as np
from scipy import sparse

from spatialcrime.engine.cholesky import Layout


class Design:
    """A row per combination. The last `dense_columns`, which the layout keeps last too, go through BLAS."""

    def __init__(self, matrix: sparse.csr_array, layout: Layout, dense_columns: int) -> None:
        matrix.sort_indices()
        self.matrix, self.transposed, self._layout = matrix, matrix.T, layout
        first_dense = layout.size - dense_columns
        self._dense = matrix[:, first_dense:].toarray()
        self._corner = slice(layout.tail - dense_columns, None)
        self._mirror = np.tril(np.full((dense_columns, dense_columns), 2.0), -1) + np.eye(dense_columns)

        # Every product of two entries in a row, at least one of them in a sparse column.
        widths, sparse_widths = np.diff(matrix.indptr), np.diff(matrix[:, :first_dense].indptr)
        row_first = np.repeat(matrix.indptr[:-1], widths)
        partners = np.minimum(np.arange(matrix.nnz) - row_first + 1, np.repeat(sparse_widths, widths))
        ends = np.concatenate([[0], np.cumsum(partners)])
        left = np.repeat(np.arange(matrix.nnz), partners)
        right = np.arange(len(left)) - np.repeat(ends[:-1] - row_first, partners)
        products = matrix.data[left] * matrix.data[right]
        where = (layout.positions(matrix.indices[left], matrix.indices[right]), ends[matrix.indptr])
        shape = (matrix.shape[0], layout.length)
        self._outer = sparse.csr_array((products, *where), shape=shape).T
        self._mirrored = sparse.csr_array((np.where(left == right, products, 2 * products), *where), shape=shape)

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """The sum of the rows' weighted outer products, flattened."""
        values = self._outer @ weights
        self._layout.block(values)[self._corner, self._corner] += (self._dense.T * weights) @ self._dense
        return values

    def variances(self, covariance: np.ndarray, removed: np.ndarray) -> np.ndarray:
        """The variance of each combination, under a flattened covariance less `removed @ removed.T`."""
        corner = self._layout.block(covariance)[self._corner, self._corner] * self._mirror
        variances = self._mirrored @ covariance + np.einsum("ij,ij->i", self._dense @ corner, self._dense)
        return variances - ((self.matrix @ removed) ** 2).sum(axis=1) if removed.size else variances
