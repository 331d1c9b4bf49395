"""The RIC as a term of a `Goal`: its worst pairs share the gradient."""

import numpy as np

from csbench.core.linalg import energy_of
from csbench.fitting.finish import best_factor
from csbench.fitting.frame import Frame
from csbench.fitting.search import Search, is_pooled
from csbench.fitting.working import WorkingSet, listed_pairs, union

# A pair's weight falls by e over this share of half the gains' range: at the start, and at the end.
SOFTNESS = (0.1, 0.03)
# A pair further than this many such widths from the worst has no weight.
REACH = 7.0
# A survey brings in as many pairs as the matrix has entries, within these limits, and keeps as many.
FEWEST_PAIRS, MOST_PAIRS = 8000, 300_000
# A set too large to search at each survey is searched this many times, and exactly from here on.
FULL_SCANS, EXACT_FROM = 12, 0.7
# A move of one entry is judged on this many pairs.
PLACEMENT_PAIRS = 600
PSOFT=.03


class SoftRic:
    """The RIC of a matrix's best multiple, or of the best that `may_grow` no larger than it.

    Matrices are in the signals' coordinates, or else `in_frame`.
    """

    def __init__(self, frame: Frame, search: Search, may_grow: bool, in_frame: bool) -> None:
        self._frame, self._search, self._may_grow = frame, search, may_grow
        self._basis = None if in_frame else frame.basis.astype(frame.dtype)
        self._working = WorkingSet(frame, listed_pairs(frame, frame.sample))
        self._scanned = -1

    def slope(
        self, matrix: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        unit, size = self._unit(matrix)
        images = self._working.images(unit)
        gains = self._working.gains(unit, images)
        low, high = float(gains.min()), float(gains.max())
        factor = self._factor(low, high, size)
        softness = SOFTNESS[0] * (SOFTNESS[1] / SOFTNESS[0]) ** progress
        width = softness * max((high - low) / 2, 1e-6 * high, 1e-20)
        weights = -_shares(low - gains, width)
        if factor < size or self._may_grow:
            # The RIC is (high − low) / (high + low). With soft ends too, no scale is preferred.
            highest = _shares(gains - high, width)
            weights = (weights * (highest @ gains) - highest * (weights @ gains)) * (factor / 2)
        gradient = self._working.times_moment(unit, images, weights)
        gradient = gradient if self._basis is None else gradient @ self._basis
        return 1 - factor * low, gradient.astype(float) * (2 * factor / size**0.5)

    def survey(self, matrix: np.ndarray, progress: float) -> float:
        """It also renews the working set."""
        unit, size = self._unit(matrix)
        count = min(max(unit.size, FEWEST_PAIRS), MOST_PAIRS)
        if len(self._frame.secants) > len(self._working) or len(self._working) > 2 * count:
            self._renew(unit, size, count, progress)
        gains = self._working.gains(unit)
        low, high = float(gains.min()), float(gains.max())
        return 1 - self._factor(low, high, size) * low

    def placements(self, matrix: np.ndarray, row: int, place: int) -> np.ndarray:
        unit, size = self._unit(matrix)
        gains = self._working.gains(unit)
        low, high = float(gains.min()), float(gains.max())
        # The pairs at risk: the lowest without this row, and the highest with it.
        others = gains - self._working.gains(unit[row : row + 1])
        chosen = np.union1d(_least(others, PLACEMENT_PAIRS), _least(-gains, PLACEMENT_PAIRS // 3))
        ends = np.divmod(self._working.pairs.keys[chosen], len(self._frame.points))
        secants = self._frame.cloud.secants(*ends) / size**0.5
        moved = matrix[row, place] * secants
        moved += (secants @ matrix[row] - moved[:, place])[:, None]
        gains = (moved**2 + others[chosen, None]).astype(gains.dtype)
        width = PSOFT * max((high - low) / 2, 1e-6 * high, 1e-20)
        factors = 2 / (_soft_maxima(gains, width) + gains.min(axis=0))
        factors = np.minimum(factors, np.inf if self._may_grow else size)
        return 1 + factors * _soft_maxima(-gains, width).astype(float)

    def _renew(self, unit: np.ndarray, size: float, count: int, progress: float) -> None:
        gains = self._working.gains(unit)
        factor = self._factor(float(gains.min()), float(gains.max()), size)
        # Single precision could not tell tiny gains apart once 1 is subtracted.
        factor = max(factor, 0.1 / max(float(gains.max()), 1e-20))
        distortions = np.abs(factor * gains - 1)
        kept = _least(-distortions, count)
        stage = int(FULL_SCANS * progress)
        thorough = not is_pooled(self._frame) or stage != self._scanned or progress == 1
        self._scanned = stage
        if progress >= EXACT_FROM:
            self._search.make_exact()
        floor = float(distortions[kept].min())
        found = self._search.worst(unit * factor**0.5, 2 * count, floor, thorough)
        self._working = WorkingSet(self._frame, union(self._working.pairs.take(kept), found))

    def _unit(self, matrix: np.ndarray) -> tuple[np.ndarray, float]:
        """The matrix over the root of its energy, in the frame; and that energy."""
        size = energy_of(matrix)
        unit = (matrix / size**0.5).astype(self._frame.dtype)
        return unit if self._basis is None else unit @ self._basis.T, size

    def _factor(self, low: float, high: float, size: float) -> float:
        return min(best_factor(low, high), np.inf if self._may_grow else size)


def _shares(shortfalls: np.ndarray, width: float) -> np.ndarray:
    """The softmax of values that are at most 0."""
    near = np.flatnonzero(shortfalls > -REACH * width)
    shares, sizes = np.zeros_like(shortfalls), np.exp(shortfalls[near] / width)
    shares[near] = sizes / sizes.sum()
    return shares


def _soft_maxima(values: np.ndarray, width: float) -> np.ndarray:
    peaks = values.max(axis=0)
    return peaks + width * np.log(np.exp(np.maximum((values - peaks) / width, -30)).sum(axis=0))


def _least(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, min(count, len(values)) - 1)[:count]
