"""Secants given by a list of pairs: gains and weighted moments without forming the secants."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy

from csbench.secants.cloud import CLOSE, Cloud, squared_distances, squared_norms


class PairList:
    """The secants between `cloud.signals[first]` and `cloud.signals[second]`.

    With `basis` (orthonormal rows), matrices and moments are in that basis' coordinates.
    `lengths` are the pairs' squared distances between `cloud.points`, if already known.
    """

    def __init__(
        self,
        cloud: Cloud,
        first: np.ndarray,
        second: np.ndarray,
        basis: np.ndarray | None = None,
        lengths: np.ndarray | None = None,
    ) -> None:
        self.cloud, self.first, self.second, self.basis = cloud, first, second, basis
        self.points = cloud.points if basis is None else cloud.points @ basis.T
        self.lengths = (
            squared_distances(cloud.points, first, second) if lengths is None else lengths
        )
        is_far = self.lengths > CLOSE * (cloud.norms[first] + cloud.norms[second])
        self.close = np.flatnonzero(~is_far)
        # Zero for close pairs, which every method adds from their explicit secants.
        self.inverse_lengths = np.divide(1, self.lengths, out=np.zeros(len(first)), where=is_far)

    def __len__(self) -> int:
        return len(self.first)

    @property
    def dimension(self) -> int:
        return self.points.shape[1]

    def gains(self, matrix: np.ndarray) -> np.ndarray:
        """‖Φv‖² for each secant v: the paper's A(ΦᵀΦ), equation (3)."""
        images = self.points @ matrix.T
        gains = squared_distances(images, self.first, self.second) * self.inverse_lengths
        for indices, secants in self.close_secants():
            gains[indices] = squared_norms(secants @ matrix.T)
        return gains

    def moment(self, weights: np.ndarray) -> np.ndarray:
        """V diag(w) Vᵀ, as XᵀLX with L the graph Laplacian of the pairs."""
        half, degrees = self._graph(weights)
        cross = self.points.T @ (degrees[:, None] / 2 * self.points - half @ self.points)
        moment = cross + cross.T
        for indices, secants in self.close_secants():
            moment += (secants.T * weights[indices]) @ secants
        return moment

    def moment_operator(self, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Multiplication by `moment(weights)`, of a vector or of columns, without forming it.

        Single-precision vectors get a rough product in half the time.
        """
        laplacian = self._laplacian(weights)

        @functools.cache
        def parts(dtype: np.dtype) -> tuple[np.ndarray, Any]:
            points = self._single_points if dtype == np.float32 else self.points
            return points, laplacian.astype(dtype, copy=False)

        def multiply(vectors: np.ndarray) -> np.ndarray:
            points, graph = parts(vectors.dtype)
            product = points.T @ (graph @ (points @ vectors))
            for indices, secants in self.close_secants():
                product += (secants.T * weights[indices]) @ (secants @ vectors)
            return product

        return multiply

    def close_secants(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Blocks of close pairs: their places in the list, and their unit secants."""
        close = self.close
        for block, secants in self.cloud.secant_blocks(self.first[close], self.second[close]):
            yield close[block], secants if self.basis is None else secants @ self.basis.T

    def _graph(self, weights: np.ndarray) -> tuple[Any, np.ndarray]:
        """Edge weights, each stored once at [first, second], and the nodes' degrees."""
        count = len(self.points)
        edges = weights * self.inverse_lengths
        degrees = np.bincount(self.first, edges, count) + np.bincount(self.second, edges, count)
        if count * count <= 16 * len(self):
            half = np.zeros((count, count))
            half[self.first, self.second] = edges
            return half, degrees
        order, columns, starts = self._sparse_layout
        return scipy.sparse.csr_array((edges[order], columns, starts), (count, count)), degrees

    def _laplacian(self, weights: np.ndarray) -> Any:
        """The whole of L, so that a product with it is a single call."""
        half, degrees = self._graph(weights)
        if isinstance(half, np.ndarray):
            return np.diag(degrees) - half - half.T
        layout = self._laplacian_layout
        entries = np.concatenate([-half.data, -half.data, degrees])[layout.data]
        return scipy.sparse.csr_array((entries, layout.indices, layout.indptr), layout.shape)

    @functools.cached_property
    def _laplacian_layout(self) -> Any:
        """Each entry holds its place in: the edges, the same reversed, and the degrees."""
        order, nodes = self._sparse_layout[0], np.arange(len(self.points))
        first, second = self.first[order], self.second[order]
        rows, columns = np.r_[first, second, nodes], np.r_[second, first, nodes]
        return scipy.sparse.csr_array((np.arange(len(rows)), (rows, columns)))

    @functools.cached_property
    def _single_points(self) -> np.ndarray:
        return self.points.astype(np.float32)

    @functools.cached_property
    def _sparse_layout(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        order = np.argsort(self.first, kind="stable")
        starts = np.searchsorted(self.first[order], np.arange(len(self.points) + 1))
        return order, self.second[order], starts
