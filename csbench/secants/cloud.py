"""Signals prepared so that differences between them are accurate at any scale and offset."""

import hashlib
from collections.abc import Iterator

import numpy as np

from csbench.core.linalg import leading_directions

# A pair is "close" when its squared length is below this share of its points' squared norms.
# Shortcuts through projected points cancel there, so close pairs are subtracted explicitly.
CLOSE = 1e-5
BLOCK_ENTRIES = 1 << 17


def blocks(count: int, width: int) -> Iterator[slice]:
    """Cut `count` rows of this width into slices that fit the processor's cache."""
    step = max(16, BLOCK_ENTRIES // width)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def squared_distances(points: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """‖points[first] − points[second]‖² for each pair, by subtraction."""
    distances = np.empty(len(first), points.dtype)
    for block in blocks(len(first), 2 * points.shape[1]):
        differences = points.take(first[block], axis=0)
        differences -= points.take(second[block], axis=0)
        distances[block] = squared_norms(differences)
    return distances


def first_occurrences(signals: np.ndarray) -> np.ndarray:
    """Indices of the signals that equal no earlier one, in order."""
    seen: dict[bytes, int] = {}
    for index, signal in enumerate(signals):
        # Adding zero turns -0.0 into 0.0.
        seen.setdefault(hashlib.sha256((signal + 0.0).tobytes()).digest(), index)
    return np.fromiter(seen.values(), dtype=np.intp, count=len(seen))


class Cloud:
    """Distinct `signals`, and `points`: the same, centred and scaled to entries within ±1."""

    def __init__(self, signals: np.ndarray) -> None:
        self.signals = signals
        # A median, because one far outlier would drag a mean away from all the other signals.
        self.points = signals - np.median(signals[:: max(1, len(signals) // 64)], axis=0)
        _, exponent = np.frexp(max(self.points.max(), -self.points.min()))
        np.ldexp(self.points, -exponent, out=self.points)
        self.norms = squared_norms(self.points)

    def secants(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Unit secants, one a row, from the signals as given."""
        differences = self.signals[first] - self.signals[second]
        differences /= np.abs(differences).max(axis=1, keepdims=True)
        return differences / np.sqrt(squared_norms(differences))[:, None]

    def secant_blocks(
        self, first: np.ndarray, second: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """`secants` in bounded memory: a few at a time, with their places among the pairs."""
        for block in blocks(len(first), self.points.shape[1]):
            yield block, self.secants(first[block], second[block])

    def span(self) -> np.ndarray:
        """An orthonormal basis, one vector a row, of the space that the secants lie in."""
        count, dimension = self.points.shape
        # Any chain through the signals spans that space. Sorting along a generic direction makes
        # near-equal signals neighbours, so that their tiny differences count in full.
        order = np.argsort(self.points @ np.random.default_rng(0).standard_normal(dimension))
        first, second = order[:-1], order[1:]
        if count <= dimension:
            _, values, vectors = np.linalg.svd(self.secants(first, second), full_matrices=False)
            return vectors[values > values[0] * 1e-10]
        moment = np.zeros((dimension, dimension))
        for start in range(0, count - 1, 4096):
            chain = self.secants(first[start : start + 4096], second[start : start + 4096])
            moment += chain.T @ chain
        return leading_directions(moment)[1]
