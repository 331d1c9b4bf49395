"""Sets of normalised secants, the paper's Definition 2."""

import functools
import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from csbench import validate
from csbench.errors import InputError
from csbench.secants import scan
from csbench.secants.cloud import Cloud, first_occurrences
from csbench.secants.listed import PairList

__all__ = ["Secants"]

# Work that keeps a few numbers for each secant stops here, at about 2 GB.
MAX_LISTED = 20_000_000


class Secants:
    """The secants v = (xi − xj)/‖xi − xj‖ of some signals, never formed as an M × n array.

    `count` pairs are drawn without replacement; None, or more than there are, takes every pair.
    Duplicate signals are dropped with a warning. `signals` holds those that remain.
    """

    def __init__(self, signals: ArrayLike, count: int | None = None, seed: int = 0) -> None:
        given = validate.real_matrix("signals", signals)
        self.signals = given[first_occurrences(given)]
        self.signals.flags.writeable = False
        distinct = len(self.signals)
        if distinct < 2:
            raise InputError("Secants need at least two distinct signals, one in each row.")
        if distinct < len(given):
            warnings.warn(
                f"Dropped {len(given) - distinct} duplicate signals; {distinct} remain.",
                stacklevel=2,
            )
        validate.whole_number("seed", seed, minimum=0)
        self._count = total = distinct * (distinct - 1) // 2
        self._sample: np.ndarray | None = None
        if count is not None and validate.whole_number("count", count) < total:
            self._count = _listable(count)
            self._sample = np.sort(np.random.default_rng(seed).choice(total, count, replace=False))

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        count, length = self.signals.shape
        return f"<Secants: {len(self):,} pairs of {count:,} signals of length {length}>"

    @property
    def dimension(self) -> int:
        """The signals' length, n."""
        return self.signals.shape[1]

    @property
    def pairs(self) -> np.ndarray:
        """The (M, 2) indices into `signals`, in the order of `gains`."""
        positions = np.arange(_listable(len(self))) if self._sample is None else self._sample
        return np.column_stack(scan.pairs_at(positions, len(self.signals)))

    def gains(self, matrix: ArrayLike) -> np.ndarray:
        """‖Φv‖² for each secant."""
        matrix = validate.real_matrix("matrix", matrix, self.dimension)
        if self._sample is not None:
            return self._listed.gains(matrix)
        gains = np.empty(len(self))
        for tile, values in scan.gain_tiles(self._cloud, matrix):
            gains[tile.positions(len(self.signals))] = tile.flatten(values)
        return gains

    def ric(self, matrix: ArrayLike) -> float:
        """The restricted isometry constant max |‖Φv‖² − 1|, in bounded memory."""
        lowest, highest = self._gain_range(matrix)
        return max(1 - lowest, highest - 1)

    def second_moment(self) -> np.ndarray:
        """The mean of vvᵀ over the secants, n × n. Its trace is 1."""
        return self._second_moment.copy()

    # The members below serve csbench's own algorithms, and are no part of the public surface.

    @property
    def _is_complete(self) -> bool:
        return self._sample is None

    def _among(self, chosen: np.ndarray) -> "Secants | None":
        """Those of the secants that join two of the chosen signals; None if there is none."""
        chosen = np.sort(chosen)
        if len(chosen) < 2:
            return None
        part = Secants(self.signals[chosen])
        if self._sample is not None:
            pairs = self.pairs
            first, second = np.searchsorted(chosen, pairs[np.isin(pairs, chosen).all(axis=1)]).T
            part._sample = scan.row_starts(first, len(chosen)) + second - first - 1
            part._count = len(first)
        return part if len(part) else None

    def _gain_blocks(self, matrix: ArrayLike) -> Iterator[np.ndarray]:
        """All the gains, a block at a time, in no stated order."""
        matrix = validate.real_matrix("matrix", matrix, self.dimension)
        if self._sample is not None:
            yield self._listed.gains(matrix)
            return
        for tile, values in scan.gain_tiles(self._cloud, matrix):
            if (gains := tile.flatten(values)).size:
                yield gains

    def _gain_range(self, matrix: ArrayLike) -> tuple[float, float]:
        ranges = np.array([(gains.min(), gains.max()) for gains in self._gain_blocks(matrix)])
        return float(ranges[:, 0].min()), float(ranges[:, 1].max())

    @functools.cached_property
    def _second_moment(self) -> np.ndarray:
        if self._sample is None:
            return scan.total_moment(self._cloud) / len(self)
        return self._listed.moment(np.full(len(self), 1 / len(self)))

    @functools.cached_property
    def _cloud(self) -> Cloud:
        """The signals that some secant touches."""
        return Cloud(self.signals if self._sample is None else self.signals[np.unique(self.pairs)])

    @functools.cached_property
    def _span(self) -> np.ndarray:
        return self._cloud.span()

    @functools.cached_property
    def _listed(self) -> PairList:
        """The secants as an explicit list, in the order of `gains`."""
        _, renumbered = np.unique(self.pairs.ravel(), return_inverse=True)
        first, second = renumbered[0::2].copy(), renumbered[1::2].copy()
        lengths = None
        if self._sample is None:
            lengths = np.empty(len(self))
            for tile in scan.tiles(self._cloud):
                tile.lengths[tile.close] = 0
                lengths[tile.positions(len(self.signals))] = tile.flatten(tile.lengths)
        return PairList(self._cloud, first, second, lengths=lengths)

    @functools.cached_property
    def _reduced(self) -> PairList:
        """`_listed` in the coordinates of `_span`."""
        listed = self._listed
        return PairList(self._cloud, listed.first, listed.second, self._span, listed.lengths)


def _listable(count: int) -> int:
    if count > MAX_LISTED:
        raise InputError(
            f"This step lists its secants, and {count:,} is past the limit of {MAX_LISTED:,}. "
            "Draw a sample: secants=100000 on the command line, count=100_000 in Python."
        )
    return count
