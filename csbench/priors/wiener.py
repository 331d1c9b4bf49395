"""A mixture of mean zero under white noise: each point's likeliest component, and its filter.

It is `Posterior` with Φ = I and only the likeliest component. In that case one eigendecomposition
serves every noise level, and one product scores every component, which is several times quicker.
"""

from collections.abc import Sequence

import numpy as np

# Points are scored this many at a time, to stay in the processor's cache.
BATCH = 256


class Wiener:
    """`variances` and `axes` are the covariances' eigenvalues and vectors; `noise` is σ²."""

    def __init__(
        self, weights: np.ndarray, variances: np.ndarray, axes: np.ndarray, noise: float
    ) -> None:
        signal = np.maximum(variances, 0)
        gains = signal / (signal + noise)
        matrices = (axes * gains[:, None, :]) @ axes.swapaxes(1, 2)
        # The log-likelihood is linear in the products of pairs of values. In it,
        # (Σ + σ²I)⁻¹ = (I − filter) / σ², and all the components share the term with I.
        self._pairs = first, second = np.triu_indices(axes.shape[1])
        slopes = matrices[:, first, second] * np.where(first == second, 0.5, 1.0) / noise
        constants = np.log(weights) - np.log1p(signal / noise).sum(axis=1) / 2
        self._matrices, self._slopes, self._constants = (
            np.ascontiguousarray(part, np.float32) for part in (matrices, slopes.T, constants)
        )
        self.freedoms, self.log_weights = gains.sum(axis=1), np.log(weights)

    def scores(self, points: np.ndarray) -> np.ndarray:
        """Each point's log-likelihood under each component, with the component's weight."""
        columns = np.ascontiguousarray(points.T, np.float32)
        products = columns[self._pairs[0]]
        products *= columns[self._pairs[1]]
        return products.T @ self._slopes + self._constants

    def filtered(self, points: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        order, estimates = np.argsort(chosen), np.empty_like(points)
        for members in np.split(order, np.flatnonzero(np.diff(chosen[order])) + 1):
            estimates[members] = points[members] @ self._matrices[chosen[members[0]]]
        return estimates


def likeliest(wieners: Sequence[Wiener], views: Sequence[np.ndarray]) -> np.ndarray:
    """Each point's component, from independent views of it that each have their own noise."""
    chosen = np.empty(len(views[0]), np.intp)
    for start in range(0, len(chosen), BATCH):
        batch = slice(start, start + BATCH)
        scores = wieners[0].scores(views[0][batch])
        for wiener, view in zip(wieners[1:], views[1:], strict=True):
            scores += wiener.scores(view[batch]) - wiener.log_weights
        chosen[batch] = scores.argmax(axis=1)
    return chosen
