"""Which pairs of some signals count, and the forms of them that the algorithms share."""

import functools
from collections.abc import Iterator

import numpy as np

from csbench.core.complex import on_interleaved, on_real_signals, paired
from csbench.core.errors import InputError
from csbench.secants import scan
from csbench.secants.cloud import Cloud
from csbench.secants.listed import PairList

# Work that keeps a few numbers for each secant stops here, at about 2 GB.
MAX_LISTED = 20_000_000


class PairSet:
    """Every pair of distinct `signals`, or those at the rising positions in `sample`.

    It is real throughout. With `is_complex`, the signals are interleaved complex ones.
    """

    def __init__(
        self, signals: np.ndarray, sample: np.ndarray | None = None, is_complex: bool = False
    ) -> None:
        self.signals, self._sample, self.is_complex = signals, sample, is_complex
        self.dimension = signals.shape[1]
        self.is_complete = sample is None

    def __len__(self) -> int:
        count = len(self.signals)
        return count * (count - 1) // 2 if self._sample is None else len(self._sample)

    @property
    def pairs(self) -> np.ndarray:
        positions = np.arange(listable(len(self))) if self._sample is None else self._sample
        return np.column_stack(scan.pairs_at(positions, len(self.signals)))

    def among(self, chosen: np.ndarray) -> "PairSet | None":
        """Those of the pairs that join two of the chosen signals; None if there is none."""
        chosen, sample = np.sort(chosen), None
        if not self.is_complete:
            pairs = self.pairs
            first, second = np.searchsorted(chosen, pairs[np.isin(pairs, chosen).all(axis=1)]).T
            sample = scan.row_starts(first, len(chosen)) + second - first - 1
        return PairSet(self.signals[chosen], sample, self.is_complex) or None

    def _as_real(self, matrix: np.ndarray) -> np.ndarray:
        if matrix.shape[1] != self.dimension:
            return on_interleaved(matrix)
        return on_real_signals(matrix) if np.iscomplexobj(matrix) else matrix

    def gains(self, matrix: np.ndarray) -> np.ndarray:
        matrix = self._as_real(matrix)
        if not self.is_complete:
            return self.listed.gains(matrix)
        gains = np.empty(len(self))
        for tile, values in scan.gain_tiles(self.cloud, matrix):
            gains[tile.positions(len(self.signals))] = tile.flatten(values)
        return gains

    def gain_blocks(self, matrix: np.ndarray) -> Iterator[np.ndarray]:
        """All the gains, a block at a time, in no stated order."""
        matrix = self._as_real(matrix)
        if not self.is_complete:
            yield self.listed.gains(matrix)
            return
        for tile, values in scan.gain_tiles(self.cloud, matrix):
            if (gains := tile.flatten(values)).size:
                yield gains

    def gain_range(self, matrix: np.ndarray) -> tuple[float, float]:
        ranges = np.array([(gains.min(), gains.max()) for gains in self.gain_blocks(matrix)])
        return float(ranges[:, 0].min()), float(ranges[:, 1].max())

    def ric(self, matrix: np.ndarray) -> float:
        lowest, highest = self.gain_range(matrix)
        return max(1 - lowest, highest - 1)

    @functools.cached_property
    def second_moment(self) -> np.ndarray:
        if self.is_complete:
            return scan.total_moment(self.cloud) / len(self)
        return self.listed.moment(np.full(len(self), 1 / len(self)))

    @functools.cached_property
    def cloud(self) -> Cloud:
        """The signals that some pair touches."""
        return Cloud(self.signals if self.is_complete else self.signals[np.unique(self.pairs)])

    @functools.cached_property
    def span(self) -> np.ndarray:
        """If complex, coordinates along it are interleaved complex ones too."""
        span = self.cloud.span()
        return on_interleaved(_complex_span(paired(span))) if self.is_complex else span

    @functools.cached_property
    def listed(self) -> PairList:
        """The pairs as an explicit list, in the order of `gains`."""
        _, renumbered = np.unique(self.pairs.ravel(), return_inverse=True)
        first, second = renumbered[0::2].copy(), renumbered[1::2].copy()
        lengths = None
        if self.is_complete:
            lengths = np.empty(len(self))
            for tile in scan.tiles(self.cloud):
                tile.lengths[tile.close] = 0
                lengths[tile.positions(len(self.signals))] = tile.flatten(tile.lengths)
        return PairList(self.cloud, first, second, lengths=lengths)

    @functools.cached_property
    def reduced(self) -> PairList:
        """`listed` in the coordinates of `span`."""
        listed = self.listed
        return PairList(self.cloud, listed.first, listed.second, self.span, listed.lengths)


def _complex_span(vectors: np.ndarray) -> np.ndarray:
    """Orthonormal rows that give a vector's coordinates in the span of these."""
    _, values, basis = np.linalg.svd(vectors, full_matrices=False)
    return basis[values > 1e-8].conj()


def listable(count: int) -> int:
    if count > MAX_LISTED:
        raise InputError(
            f"This step lists its secants, and {count:,} is past the limit of {MAX_LISTED:,}. "
            "Draw a sample: secants=100000 on the command line, count=100_000 in Python."
        )
    return count
