"""The pairs that one iteration visits, laid out for fast gains and gradients."""

import functools
import importlib
from types import ModuleType
from typing import NamedTuple

import numpy as np
import scipy

from csbench.fitting.frame import Frame
from csbench.secants.cloud import squared_distances, squared_norms
from csbench.secants.listed import PairList

# A whole Gram matrix is quicker than gathering rows while it has under this many entries a pair.
GRAM_ENTRIES_PER_PAIR = 30
# Sets with this many coordinates in all use compiled loops.
COMPILED_FROM = 500_000


class Pairs(NamedTuple):
    """Pairs as keys, first × points + second, with their `Frame.inverse_lengths`."""

    keys: np.ndarray
    inverse_lengths: np.ndarray

    def take(self, where: np.ndarray) -> "Pairs":
        return Pairs(self.keys[where], self.inverse_lengths[where])


def listed_pairs(frame: Frame, listed: PairList) -> Pairs:
    """The pairs of a `PairList` over the frame's cloud."""
    keys = listed.first.astype(np.int64) * len(frame.points) + listed.second
    return Pairs(keys, frame.inverse_lengths(listed.first, listed.second, listed.lengths))


def union(*parts: Pairs) -> Pairs:
    """Each pair once, in the order of the keys."""
    joined = Pairs(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(joined.keys)
    return joined.take(order[np.diff(joined.keys[order], prepend=-1) != 0])


class WorkingSet:
    """Some secants of a frame, with sorted keys. Matrices are in the frame's coordinates."""

    def __init__(self, frame: Frame, pairs: Pairs) -> None:
        self.frame, self.pairs = frame, pairs
        self._points = frame.points
        self._first, self._second = np.divmod(pairs.keys, len(frame.points))
        self._close = np.flatnonzero(pairs.inverse_lengths == 0)
        self._close_ends = self._first[self._close], self._second[self._close]
        touched = np.zeros(len(frame.points), bool)
        touched[self._first] = touched[self._second] = True
        if touched.mean() < 0.8:
            place = np.cumsum(touched) - 1
            self._points = frame.points[touched]
            self._first, self._second = place[self._first], place[self._second]
        count = len(self._points)
        self._loops, self._gram_places = loops_for(frame), None
        if not self._loops and count * count <= min(GRAM_ENTRIES_PER_PAIR * len(self), 1 << 24):
            self._gram_places = self._first * count + self._second

    def __len__(self) -> int:
        return len(self.pairs.keys)

    def images(self, matrix: np.ndarray) -> np.ndarray:
        return images_of(self.frame, self._points, matrix)

    def gains(self, matrix: np.ndarray, images: np.ndarray | None = None) -> np.ndarray:
        """‖Φv‖² for each secant; `images` saves a product when the caller has them."""
        images = self.images(matrix) if images is None else images
        if self._gram_places is not None:
            left, right = distance_factors(images)
            gains = (left @ right.T).take(self._gram_places)
        else:
            gains = pair_distances(self.frame, images, self._first, self._second)
        gains *= self.pairs.inverse_lengths
        if len(self._close):
            gains[self._close] = squared_norms(self._close_secants @ matrix.T)
        return gains

    def times_moment(
        self, matrix: np.ndarray, images: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Φ · V diag(w) Vᵀ: half the gradient of Σ w·gain."""
        product = self._laplacian_times(weights, images).T @ self._points
        if len(self._close):
            secants = self._close_secants
            product += (matrix @ secants.T * weights[self._close]) @ secants
        return product

    def moment(self, weights: np.ndarray) -> np.ndarray:
        """V diag(w) Vᵀ, to the frame's precision."""
        identity = np.eye(self.frame.dimension, dtype=self.frame.dtype)
        moment = self.times_moment(identity, self._points, weights).astype(float)
        return (moment + moment.T) / 2

    def _laplacian_times(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        count = len(values)
        edges = weights * self.pairs.inverse_lengths
        if self._loops:
            edges = edges.astype(values.dtype, copy=False)
            return self._loops.laplacian_times(edges, self._first, self._second, values)
        if self._gram_places is not None and count <= 256:
            half = np.zeros((count, count), values.dtype)
            half.ravel()[self._gram_places] = edges
            whole = half + half.T
            return whole.sum(axis=1)[:, None] * values - whole @ values
        used = np.flatnonzero(edges != 0)
        edges, first, second = edges[used], self._first[used], self._second[used]
        starts = np.searchsorted(first, np.arange(count + 1))
        sparse = scipy.sparse.csr_array((edges, second, starts), (count, count))
        degrees = np.bincount(first, edges, count) + np.bincount(second, edges, count)
        product = degrees.astype(values.dtype)[:, None] * values
        product -= sparse @ values
        product -= sparse.T @ values
        return product

    @functools.cached_property
    def _close_secants(self) -> np.ndarray:
        secants = np.empty((len(self._close), self.frame.dimension), self.frame.dtype)
        for block, explicit in self.frame.cloud.secant_blocks(*self._close_ends):
            secants[block] = explicit @ self.frame.basis.T
        return secants


def loops_for(frame: Frame) -> ModuleType | None:
    is_large = frame.points.size >= COMPILED_FROM
    return importlib.import_module("csbench.fitting.compiled_pairs") if is_large else None


def images_of(frame: Frame, points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """In a large set, a double-precision matrix must not have all the points converted."""
    return points @ (matrix.astype(points.dtype, copy=False) if loops_for(frame) else matrix).T


def pair_distances(
    frame: Frame, points: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    loops = loops_for(frame)
    return (loops.squared_distances if loops else squared_distances)(points, first, second)


def distance_factors(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose rows' inner products are the squared distances between the points."""
    count, width = points.shape
    left, right = np.ones((2, count, width + 2), points.dtype)
    np.multiply(points, -2, out=left[:, :width])
    right[:, :width] = points
    left[:, width] = right[:, width + 1] = squared_norms(points)
    return left, right
