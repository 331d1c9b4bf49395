"""Windows of long signals and patches of large images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.layout import Shape
from csbench.core.signals import Signals
from csbench.operators.shapes import mirrored
from csbench.secants.cloud import first_occurrences

MAX_PIECE_VALUES = 25_000_000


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
                counts = np.moveaxis((sums[size:] - sums[:-size])[::stride], 0, -1)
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


def pieces_as_signals(sources: Signals, pieces: Pieces, numbers: np.ndarray) -> Signals:
    """Each piece has the group and the target of its source."""
    vectors, regions = pieces.cut(numbers)
    origins, layout = regions[:, 0, 0], sources.layout
    groups, targets = (e if e is None else e[origins] for e in (sources.groups, sources.targets))
    regions = regions[:, [0, 2, 3] if layout.is_image else [0, 3]]
    if sources.groups is not None and len(set(sources.groups)) == 1 < len(sources):
        regions[:, 0] = 0, 1  # The channels of one recording: a stretch is held out from them all.
    items = vectors.reshape(-1, *pieces.size)
    return Signals(items, layout.of_block(items.shape[1:]), None, groups, targets, regions)


def random_pieces(wholes: Signals, size: Shape, count: int, seed: int) -> Signals:
    """Up to `count` distinct pieces without holes, from random places. They may overlap."""
    fits = [all(np.greater_equal(item.shape, size)) for item in wholes.items]
    large = wholes.take(np.flatnonzero(fits))
    pieces = Pieces(large.items, size, (1, 1, 1))
    has_holes = any(np.isnan(item).any() for item in large.items)
    usable = np.flatnonzero(~pieces.have_gaps()) if has_holes else None
    if (total := pieces.count() if usable is None else len(usable)) < 2:
        sides = " × ".join(map(str, size[1:] if wholes.layout.is_image else size[2:]))
        raise InputError(
            f"The training signals hold fewer than two blocks of {sides} values. Lower block."
        )
    count = min(count, total, max(MAX_PIECE_VALUES // math.prod(size), 2))
    numbers = np.sort(np.random.default_rng(seed).choice(total, count, replace=False))
    found = pieces_as_signals(large, pieces, numbers if usable is None else usable[numbers])
    if len(kept := first_occurrences(found.vectors)) < 2:
        raise InputError("The training signals are constant, so nothing can be learned from them.")
    # Methods know a single channel as a plain image or recording.
    plain = replace(wholes.layout, channel_axis=None).outward
    sources = [item if len(item) > 1 else plain(item) for item in map(filled, wholes.items)]
    return replace(found.take(kept), sources=dict(zip(wholes.named(), sources, strict=True)))


def crops(
    wholes: Sequence[np.ndarray], shape: Shape, count: int, rng: np.random.Generator
) -> np.ndarray:
    """From random places of each signal in turn. One that is too small is mirrored."""
    sources, found = [filled(whole) for whole in wholes[:count]], []
    for number in range(count):
        crop = sources[number % len(sources)]
        for axis in (1, 2):
            length, side = crop.shape[axis], shape[axis]
            start = rng.integers(max(length - side, 0) + 1)
            crop = crop.take(mirrored(start + np.arange(side), length), axis)
        found.append(crop)
    return np.array(found)


def filled(signal: np.ndarray) -> np.ndarray:
    """Each hole takes the nearest value of its channel."""
    if not (holes := np.isnan(signal)).any():
        return signal
    nearest = scipy.ndimage.distance_transform_edt(holes, (signal.size, 1, 1), False, True)
    return signal[tuple(nearest)]
