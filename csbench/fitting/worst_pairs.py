"""Finding the most distorted secants of a whole set, in bounded memory."""

from collections.abc import Iterator

import numpy as np

from csbench.core.progress import Ticker
from csbench.fitting.frame import Frame
from csbench.fitting.working_set import (
    Pairs,
    WorkingSet,
    distance_factors,
    images_of,
    listed_pairs,
    loops_for,
    pair_distances,
    union,
)
from csbench.secants.cloud import squared_norms

TILE = 384
# The distances between all pairs are kept while they fit in this much memory.
CACHE_BYTES = 600_000_000
# Sets up to this size are searched as a list, and longer lists in pieces of this size.
LISTED_UP_TO = 20_000
PIECE = 1_000_000
# Past the cache, a full scan is dear: it fills a pool this large, which quick searches then use.
POOL = 3_000_000
# At first that scan takes the points' faint coordinates, past this share of the spectrum, as
# uncorrelated. The pool's own lengths are exact.
HEAD_SHARE, LEAST_HEAD = 0.97, 64
# A pair whose length lies much in those coordinates has an uncertain gain, and one that moves fast
# between scans. So this multiple of their share is added to its distortion.
CAUTION = 3.0


def is_pooled(frame: Frame) -> bool:
    """Whether the set is too large to search in full every round."""
    secants = frame.secants
    return secants.is_complete and len(secants) * frame.points.itemsize > CACHE_BYTES


def searches(frame: Frame, count: int) -> list["Search"]:
    """For several matrices. They share the distances, but a pool serves one matrix only."""
    distinct = [Search(frame, in_span=True) for _ in range(count if is_pooled(frame) else 1)]
    return distinct * (count // len(distinct))


class Worst:
    """Keeps the `count` pairs of largest distortion above a floor, out of all that it is shown."""

    def __init__(self, count: int, floor: float) -> None:
        self.count, self.floor = count, floor
        self._parts: list[tuple[np.ndarray, ...]] = []
        self._held = 0

    def add(self, pairs: Pairs, distortions: np.ndarray) -> None:
        self._parts.append((*pairs, distortions))
        self._held += len(distortions)
        if self._held > 2 * self.count:
            self.result()

    def result(self) -> Pairs:
        keys, inverse_lengths, distortions = map(np.concatenate, zip(*self._parts, strict=True))
        if len(keys) > self.count:
            kept = np.argpartition(distortions, -self.count)[-self.count :]
            keys, inverse_lengths = keys[kept], inverse_lengths[kept]
            distortions = distortions[kept]
            self.floor = float(distortions.min())
        self._parts, self._held = [(keys, inverse_lengths, distortions)], len(keys)
        return Pairs(keys, inverse_lengths)


class Search:
    """Finds the worst pairs of a frame's secants under a matrix.

    A scan's lengths are exact only if it takes the points' norms `in_span`. Otherwise they are a
    little long where the cloud's centre lies off the signals' span, as it can for few signals.
    """

    def __init__(self, frame: Frame, in_span: bool = False) -> None:
        self._frame = frame
        self._norms = squared_norms(frame.points) if in_span else frame.cloud.norms
        secants = frame.secants
        self._is_listed = not secants.is_complete or len(secants) <= LISTED_UP_TO
        self._is_pooled = is_pooled(frame)
        self._head = frame.points
        if self._is_pooled:
            width = int(np.searchsorted(np.cumsum(frame.spectrum), HEAD_SHARE)) + 1
            self._head = frame.points[:, : max(width, LEAST_HEAD)]
        self._tiles: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}
        self._pool = listed_pairs(frame, secants.listed if self._is_listed else frame.sample)

    def make_exact(self) -> None:
        """From now on scan with all the coordinates: slower, but no bad pair stays hidden."""
        self._head = self._frame.points

    def worst(self, matrix: np.ndarray, count: int, floor: float, thorough: bool) -> Pairs:
        """Up to `count` pairs with |gain − 1| > floor, the worst of the set.

        A pooled search looks beyond its pool only when it is `thorough`.
        """
        if self._is_pooled and thorough:
            # Pairs that were bad once tend to come back, so some of the old pool stays.
            old = self._search_pool(matrix, Worst(POOL // 2, -1))
            self._pool = union(old, self._measured(self._scan(matrix, Worst(POOL, floor / 2))))
        if self._is_listed or self._is_pooled:
            return self._search_pool(matrix, Worst(count, floor))
        return self._scan(matrix, Worst(count, floor))

    def _measured(self, pairs: Pairs) -> Pairs:
        """The same pairs, with lengths from all the coordinates."""
        frame, keys = self._frame, np.sort(pairs.keys)
        first, second = np.divmod(keys, len(frame.points))
        lengths = pair_distances(frame, frame.points, first, second)
        return Pairs(keys, frame.inverse_lengths(first, second, lengths))

    def _search_pool(self, matrix: np.ndarray, worst: Worst) -> Pairs:
        for start in range(0, len(self._pool.keys), PIECE):
            pairs = Pairs(*(column[start : start + PIECE] for column in self._pool))
            distortions = np.abs(WorkingSet(self._frame, pairs).gains(matrix) - 1)
            found = np.flatnonzero(distortions > worst.floor)
            worst.add(pairs.take(found), distortions[found])
        return worst.result()

    def _scan(self, matrix: np.ndarray, worst: Worst) -> Pairs:
        frame, count = self._frame, len(self._frame.points)
        left, right = distance_factors(images_of(frame, frame.points, matrix))
        whole_matrix, loops = matrix @ frame.basis, loops_for(frame)
        faint = CAUTION * squared_norms(frame.points[:, self._head.shape[1] :])
        for top, side, inverse_lengths, close in self._each_tile():
            values = left[top : top + TILE] @ right[side : side + TILE].T
            width = values.shape[1]
            doubts = faint[top : top + TILE], faint[side : side + TILE]
            if loops and not len(close):
                loops.to_distortions(values, inverse_lengths, *doubts)
            else:
                values *= inverse_lengths
                ends = top + close // width, side + close % width
                for block, secants in frame.cloud.secant_blocks(*ends):
                    values.flat[close[block]] = squared_norms(secants @ whole_matrix.T)
                np.abs(values - 1, out=values)
                if self._head.shape != frame.points.shape:
                    values += np.add.outer(*doubts) * inverse_lengths
            values = values.ravel()
            found = np.flatnonzero(values > worst.floor)
            first, second = np.divmod(found, width)
            keys = (first + top) * count + (second + side)
            worst.add(Pairs(keys, inverse_lengths.take(found)), values[found])
        return worst.result()

    def _each_tile(self) -> Iterator[tuple[int, int, np.ndarray, np.ndarray]]:
        """Each tile's corner, inverse lengths (NaN where there is no pair) and close pairs."""
        points = self._frame.points
        norms = self._norms.astype(points.dtype)
        ticker = Ticker("searching all pairs")
        for top in range(0, len(points), TILE):
            ticker.update(f"{1 - (1 - top / len(points)) ** 2:.0%}")
            for side in range(top, len(points), TILE):
                tile = self._tiles.get((top, side)) or self._measure_tile(top, side, norms)
                if not self._is_pooled:
                    self._tiles[top, side] = tile
                yield top, side, *tile

    def _measure_tile(
        self, top: int, side: int, norms: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        frame = self._frame
        rows, columns = slice(top, top + TILE), slice(side, side + TILE)
        lengths = self._head[rows] @ self._head[columns].T
        lengths *= -2
        lengths += norms[rows, None]
        lengths += norms[columns]
        if top != side and lengths.min() > frame.close_below(
            norms[rows].max() + norms[columns].max()
        ):
            return np.reciprocal(lengths, out=lengths), np.empty(0, np.intp)
        indices = np.arange(len(norms))
        inverse_lengths = frame.inverse_lengths(indices[rows, None], indices[columns], lengths)
        if top == side:
            inverse_lengths[np.tri(len(lengths), dtype=bool)] = np.nan
        return inverse_lengths, np.flatnonzero(inverse_lengths == 0)
