"""A Gaussian mixture as a matrix sees it. No covariance Σ is ever formed, only ΦΣ."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

# The weight of the one broad component, which catches signals unlike every cluster.
BROAD_WEIGHT = 0.02
# Members are fetched this many at a time, to stay in the processor's cache.
BLOCK = 256

# A component's weight, the numbers of its members, and their shares.
Part = tuple[float, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Measured:
    """For each component, along the first axis: π, μ, Φμ, ΦΣ, ΦΣΦᵀ and trace Σ.

    `means` and `crosses` are the large ones, and may be in single precision.
    """

    matrix: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    centres: np.ndarray
    crosses: np.ndarray
    grams: np.ndarray
    traces: np.ndarray

    @classmethod
    def of(
        cls,
        matrix: np.ndarray,
        weights: np.ndarray,
        means: np.ndarray,
        factors: Iterable[np.ndarray],
    ) -> Measured:
        """The components with covariances factorᵀ · factor."""
        parts = []
        for factor in factors:
            seen = matrix @ factor.T
            parts.append((seen @ factor, seen @ seen.T, np.vdot(factor, factor)))
        crosses, grams, traces = map(np.array, zip(*parts, strict=True))
        return cls(matrix, weights, means, means @ matrix.T, crosses, grams, traces)

    def whitened(self, share: float) -> Measured:
        """Each covariance moved by this share toward the multiple of I with the same trace."""
        level = share * self.traces[:, None, None] / self.matrix.shape[1]
        return replace(
            self,
            crosses=(1 - share) * self.crosses + level * self.matrix,
            grams=(1 - share) * self.grams + level * (self.matrix @ self.matrix.T),
        )

    def shrunk(self, broad: Measured, share: float) -> Measured:
        """The single Gaussian `broad`, then these components with covariances moved toward its."""

        def blend(own: np.ndarray, target: np.ndarray) -> np.ndarray:
            blended = np.empty((1 + len(own), *own.shape[1:]), own.dtype)
            blended[:1] = target
            np.multiply(own, 1 - share, out=blended[1:])
            blended[1:] += share * blended[0]
            return blended

        return Measured(
            self.matrix,
            np.append(BROAD_WEIGHT, (1 - BROAD_WEIGHT) * self.weights),
            np.vstack([broad.means, self.means], dtype=self.means.dtype),
            np.vstack([broad.centres, self.centres]),
            blend(self.crosses, broad.crosses),
            blend(self.grams, broad.grams),
            blend(self.traces, broad.traces),
        )


class Clusters:
    """The mixture whose components have the mean and the covariance of their members.

    Held so, covariances keep their full rank, and take no more room than the signals.
    """

    def __init__(self, signals: np.ndarray, components: np.ndarray, shares: np.ndarray) -> None:
        """Signal i belongs to components[i, j] by shares[i, j]; with no share it takes no part."""
        members, places = np.nonzero(shares)
        order = np.argsort(components[members, places], kind="stable")
        members, places = members[order], places[order]
        starts = np.flatnonzero(np.diff(components[members, places])) + 1
        amounts = np.split(shares[members, places].astype(float), starts)
        totals = np.array([amount.sum() for amount in amounts])
        self.signals, self.weights = signals, totals / totals.sum()
        self.members = np.split(members, starts)
        self.shares = [amount / total for amount, total in zip(amounts, totals, strict=True)]

    @classmethod
    def of_parts(cls, signals: np.ndarray, parts: list[Part]) -> Clusters:
        weights, members, shares = zip(*parts, strict=True)
        clusters = cls.__new__(cls)
        clusters.signals, clusters.weights = signals, np.divide(weights, sum(weights))
        clusters.members, clusters.shares = list(members), [own / own.sum() for own in shares]
        return clusters

    def parts(self) -> Iterator[Part]:
        return zip(self.weights, self.members, self.shares, strict=True)

    def measured(
        self, matrix: np.ndarray, images: np.ndarray, precision: type = np.float64
    ) -> Measured:
        """`images` is signals @ matrix.T, which several mixtures can share."""
        count, (rows, dimension) = len(self.weights), matrix.shape
        centres, grams = np.empty((count, rows)), np.empty((count, rows, rows))
        sums: np.ndarray = np.zeros((count, 1 + rows, dimension), precision)
        squares = np.zeros(count)
        for k, (_, members, shares) in enumerate(self.parts()):
            seen = images[members]
            centres[k] = shares @ seen
            seen -= centres[k]
            weighted = seen.T * shares
            grams[k] = weighted @ seen
            weighted = np.vstack([shares, weighted], dtype=precision)
            for start in range(0, len(members), BLOCK):
                block = slice(start, start + BLOCK)
                points: np.ndarray = np.asarray(self.signals[members[block]], precision)
                sums[k] += weighted[:, block] @ points
                squares[k] += shares[block] @ np.vecdot(points, points)
        means, crosses = sums[:, 0], sums[:, 1:]
        traces = np.maximum(squares - np.vecdot(means, means), 0)
        return Measured(matrix, self.weights, means, centres, crosses, grams, traces)

    def summed_products(self, matrices: np.ndarray) -> np.ndarray:
        """The sum over the components of matrices[k] @ Σₖ."""
        mixes = np.zeros((len(self.signals), matrices.shape[1]), self.signals.dtype)
        for matrix, members, shares in zip(matrices, self.members, self.shares, strict=True):
            blocks = np.split(members, range(BLOCK, len(members), BLOCK))
            seen = np.vstack([self.signals[block] @ matrix.T for block in blocks])
            mixes[members] += (seen - shares @ seen) * shares[:, None]
        return mixes.T @ self.signals
