"""Windows of long signals and patches of large images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csbench.core.complex import is_complex


@dataclass(frozen=True, eq=False)
class Pieces:
    """Every piece of `size` that fits in a source, numbered by source and then row by row.

    Nothing is copied until `cut`, so a subset of very many pieces is cheap.
    """

    sources: Sequence[np.ndarray] | np.ndarray
    size: tuple[int, ...]
    stride: tuple[int, ...]

    def count(self) -> int:
        return sum(math.prod(self._grid(source)) for source in self.sources)

    def have_gaps(self) -> np.ndarray:
        """For each piece, whether it holds a value that is not finite."""
        found = []
        for source in self.sources:
            counts = ~np.isfinite(source)
            for size, stride in zip(self.size, self.stride, strict=True):  # An axis at a time.
                sums = np.insert(counts.cumsum(axis=0), 0, 0, axis=0)
                counts = (sums[size:] - sums[:-size])[::stride].T
            found.append(counts.ravel() > 0)
        return np.concatenate(found)

    def cut(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pieces with these ascending numbers, flattened, and their `Dataset.regions`."""
        signals = np.empty(
            (len(numbers), math.prod(self.size)), complex if is_complex(*self.sources) else float
        )
        starts = np.empty((len(numbers), 1 + len(self.size)), dtype=np.int64)
        first = 0
        for at, source in enumerate(self.sources):
            grid = self._grid(source)
            low, high = np.searchsorted(numbers, [first, first + math.prod(grid)])
            if high > low:
                corners = np.transpose(np.unravel_index(numbers[low:high] - first, grid))
                corners = corners * self.stride
                pieces = sliding_window_view(source, self.size)[tuple(corners.T)]
                signals[low:high] = pieces.reshape(high - low, -1)
                starts[low:high, 0], starts[low:high, 1:] = at, corners
            first += math.prod(grid)
        return signals, np.stack([starts, starts + np.array([1, *self.size])], axis=-1)

    def _grid(self, source: np.ndarray) -> list[int]:
        spans = zip(source.shape, self.size, self.stride, strict=True)
        return [(side - size) // stride + 1 for side, size, stride in spans]
