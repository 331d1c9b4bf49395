"""The RIC as a term of a `Goal`: its worst pairs share the gradient."""

import numpy as np

from csbench.core.complex import from_interleaved, on_interleaved, paired
from csbench.core.linalg import energy_of
from csbench.fitting.best_scale import best_factor
from csbench.fitting.frame import Frame
from csbench.fitting.ric_fit import Penalty
from csbench.fitting.working_set import WorkingSet, listed_pairs, union
from csbench.fitting.worst_pairs import Search, is_pooled

# A pair's weight falls by e over this share of half the gains' range, first and last. A pattern's
# gains jump from step to step, and those of a free matrix, in the frame, do not.
SOFTNESS, FREE_SOFTNESS = (0.1, 0.03), (0.3, 0.01)
# A pair further than this many such widths from the worst has no weight.
REACH = 7.0
# Added to every RIC. Among prefixes, halving a tiny RIC then counts less than halving a large one.
OFFSET = 0.2
# A survey keeps a pair for each entry of the matrix, within these limits, and finds twice as many.
FEWEST_PAIRS, MOST_PAIRS = 8000, 300_000
# Those that it finds may lie this share of half the range below those that it keeps.
MARGIN = 0.2
# A set too large to search at each survey gets so many scans, exact ones from this progress on.
FULL_SCANS, EXACT_FROM = 12, 0.7
# The move of an entry is judged on so many of the lowest pairs, and of the highest.
LOW_PAIRS, HIGH_PAIRS = 300, 150


class SoftRic:
    """The RIC of a matrix's best multiple, which is no larger than it unless it `may_grow`.

    Matrices are in the signals' coordinates, or else `in_frame`. A `penalty` of that multiple, in
    the frame's coordinates, is added.
    """

    def __init__(
        self,
        frame: Frame,
        search: Search,
        may_grow: bool,
        in_frame: bool = False,
        penalty: Penalty | None = None,
    ) -> None:
        self._frame, self._search, self._may_grow, self._penalty = frame, search, may_grow, penalty
        self._basis = None if in_frame else frame.basis.astype(frame.dtype)
        self._working = WorkingSet(frame, listed_pairs(frame, frame.sample))
        self._softness = FREE_SOFTNESS if in_frame else SOFTNESS
        self._scanned, self._is_complex = -1, frame.secants.is_complex

    def slope(
        self, matrix: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        unit, size = self._unit(matrix)
        images = self._working.images(unit)
        gains = self._working.gains(unit, images)
        factor, width = self._factor(gains, size), self._width(gains, progress)
        cost, slope = self._cost(unit, factor)
        weights = lowest = _softmax(-gains, width)
        if factor < size or self._may_grow:
            # The RIC is (high − low) / (high + low), and the factor is 2 / (high + low).
            highest = _softmax(gains, width)
            weights = factor / 2 * (lowest * (highest @ gains) - highest * (lowest @ gains))
            weights += float(np.vdot(slope, unit)) * factor**0.5 / 4 * (lowest + highest)
        gradient = slope - 2 * factor**0.5 * self._working.times_moment(unit, images, weights)
        if self._basis is not None:
            gradient = gradient.astype(self._basis.dtype) @ self._basis
        value = 1 - factor * float(gains.min()) + cost
        gradient = gradient.astype(float) * (factor / size) ** 0.5
        return value, 2 * from_interleaved(gradient) if self._is_complex else gradient

    def survey(self, matrix: np.ndarray, progress: float) -> float:
        """It also renews the working set."""
        unit, size = self._unit(matrix)
        count = min(max(unit.size, FEWEST_PAIRS), MOST_PAIRS)
        if len(self._frame.secants) > 2 * count or len(self._frame.secants) > len(self._working):
            self._renew(unit, size, count, progress)
        gains = self._working.gains(unit)
        factor = self._factor(gains, size)
        return 1 - factor * float(gains.min()) + self._cost(unit, factor)[0]

    def placements(self, matrix: np.ndarray, row: int, place: int) -> np.ndarray:
        unit, size = self._unit(matrix)
        gains = self._working.gains(unit)
        own = self._working.gains(np.split(unit, len(matrix))[row])
        others, width = gains - own, self._width(gains, 1)
        at_risk = np.union1d(_least(others, LOW_PAIRS), _least(-gains, HIGH_PAIRS))
        ends = np.divmod(self._working.pairs.keys[at_risk], len(self._frame.points))
        secants, entries = self._frame.cloud.secants(*ends), matrix[row] / size**0.5
        secants, single = (paired(secants), "c8") if self._is_complex else (secants, "f4")
        # Each pair's gain, with the entry in each column.
        moved = (entries[place] * secants).astype(single)
        moved += (secants @ entries - moved[:, place]).astype(single)[:, None]
        moved = (moved * moved.conj()).real
        moved += others[at_risk, None].astype(np.float32)
        factors = 2 / (_soft_maxima(moved, width) + moved.min(axis=0).clip(0) + 1e-30)
        factors = np.minimum(factors, np.inf if self._may_grow else size)
        return 1 + factors * _soft_maxima(-moved, width) + OFFSET

    def _renew(self, unit: np.ndarray, size: float, count: int, progress: float) -> None:
        gains = self._working.gains(unit)
        # Tiny gains could not be told apart once 1 is subtracted.
        factor = max(self._factor(gains, size), 0.1 / max(float(gains.max()), 1e-20))
        distortions = np.abs(factor * gains - 1)
        kept, stage = _least(-distortions, count), int(FULL_SCANS * progress)
        thorough = not is_pooled(self._frame) or stage != self._scanned or progress == 1
        self._scanned = stage
        if progress >= EXACT_FROM:
            self._search.make_exact()
        floor = float(distortions[kept].min()) - MARGIN * factor * float(np.ptp(gains)) / 2
        found = self._search.worst(unit * factor**0.5, 2 * count, floor, thorough)
        self._working = WorkingSet(self._frame, union(self._working.pairs.take(kept), found))

    def _unit(self, matrix: np.ndarray) -> tuple[np.ndarray, float]:
        """The matrix with an energy of 1, as the frame sees it; and the energy that it had."""
        matrix = on_interleaved(matrix) if self._is_complex else matrix
        size = energy_of(matrix)
        unit = (matrix / size**0.5).astype(self._frame.dtype)
        return unit if self._basis is None else unit @ self._basis.T, size

    def _factor(self, gains: np.ndarray, size: float) -> float:
        factor = best_factor(max(float(gains.min()), 0), float(gains.max()))
        return factor if self._may_grow else min(factor, size)

    def _cost(self, unit: np.ndarray, factor: float) -> tuple[float, np.ndarray]:
        cost, slope = self._penalty(unit * factor**0.5) if self._penalty else (0.0, 0 * unit)
        return cost + OFFSET, slope

    def _width(self, gains: np.ndarray, progress: float) -> float:
        first, last = self._softness
        half_range = max(float(np.ptp(gains)) / 2, 1e-6 * float(gains.max()), 1e-20)
        return half_range * first * (last / first) ** progress


def _softmax(values: np.ndarray, width: float) -> np.ndarray:
    shortfalls = values - values.max()
    near = np.flatnonzero(shortfalls > -REACH * width)
    shares, sizes = np.zeros_like(values), np.exp(shortfalls[near] / width)
    shares[near] = sizes / sizes.sum()
    return shares


def _soft_maxima(values: np.ndarray, width: float) -> np.ndarray:
    """Of each column."""
    peaks = values.max(axis=0)
    sizes = np.exp(np.maximum(values - peaks, -4 * REACH * width) / width)
    return peaks + width * np.log(sizes.sum(axis=0), dtype=float)


def _least(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, min(count, len(values)) - 1)[:count]
