"""The coordinates in which matrices are fitted: the secants' principal directions."""

import numpy as np

from csbench.core.complex import hermitian, on_interleaved
from csbench.secants import scan
from csbench.secants.cloud import CLOSE
from csbench.secants.listed import PairList
from csbench.secants.pairs import PairSet

SAMPLE = 40_000
# CLOSE for single precision: a gain from a Gram matrix is then good to about 1e-4 at worst.
CLOSE_SINGLE = 2e-3
# Below this many coordinates, single precision saves no time.
SINGLE_FROM = 20_000


class Frame:
    """A set's signals as `points` in an orthonormal `basis` of their span.

    The basis diagonalises the second moment of `sample`, some of the secants, and `spectrum` is
    that diagonal, largest first. Points are in single precision where that is safe.
    For complex secants, the points are interleaved complex coordinates.
    """

    def __init__(self, secants: PairSet, seed: int) -> None:
        self.secants, self.cloud = secants, secants.cloud
        self.rng = np.random.default_rng(seed)
        self.sample = self._draw_sample()
        span = secants.span
        sample = self.sample
        reduced = PairList(self.cloud, sample.first, sample.second, span, sample.lengths)
        moment = reduced.moment(np.full(len(sample), 1 / len(sample)))
        values, vectors = _paired_eigh(moment) if secants.is_complex else np.linalg.eigh(moment)
        self.spectrum = values[::-1].clip(min=0)
        self.basis = vectors.T[::-1] @ span

        count = len(self.cloud.points)
        norms = self.cloud.norms[sample.first] + self.cloud.norms[sample.second]
        close_pairs = np.mean(sample.lengths <= CLOSE_SINGLE * norms) * len(secants)
        is_single = (
            count * len(span) >= SINGLE_FROM
            and close_pairs <= count
            and np.median(norms) > 1e-12  # A far outlier would make the other points underflow.
        )
        self.dtype = np.float32 if is_single else np.float64
        self._close = CLOSE_SINGLE if is_single else CLOSE
        self.points = (reduced.points @ vectors[:, ::-1].copy()).astype(self.dtype, copy=False)

    @property
    def dimension(self) -> int:
        return len(self.basis)

    def close_below(self, norms: np.ndarray) -> np.ndarray:
        """The squared length under which a pair is close, given its points' summed norms."""
        return np.maximum(self._close * norms, np.finfo(self.dtype).tiny ** 0.75)

    def inverse_lengths(
        self, first: np.ndarray, second: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray:
        """1/‖xi − xj‖², or zero for a pair so close that it needs its explicit secant."""
        is_far = lengths > self.close_below(self.cloud.norms[first] + self.cloud.norms[second])
        return np.divide(1, lengths, out=np.zeros(lengths.shape, self.dtype), where=is_far)

    def _draw_sample(self) -> PairList:
        total = len(self.secants)
        if total <= SAMPLE:
            return self.secants.listed
        chosen = np.sort(self.rng.choice(total, SAMPLE, replace=False))
        if self.secants.is_complete:
            return PairList(self.cloud, *scan.pairs_at(chosen, len(self.cloud.points)))
        listed = self.secants.listed
        return PairList(
            self.cloud, listed.first[chosen], listed.second[chosen], None, listed.lengths[chosen]
        )


def _paired_eigh(moment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rising, as `eigh`. Read from the end, the vectors pair up as real and imaginary parts."""
    values, vectors = np.linalg.eigh(hermitian(moment))
    return np.repeat(values / 2, 2), on_interleaved(vectors.T[::-1].conj())[::-1].T
