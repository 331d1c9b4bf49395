"""Which signals are copies of each other; and of whole ones, crops or in another unit.

Each is compared with a few others at most, so the time is about linear in the data: with its
nearest neighbours, and with those that have stretches of the same form at one offset.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from csbench.core.complex import interleaved, is_complex
from csbench.data.rounding import are_same, is_rescaled
from csbench.files.images import LUMA
from csbench.secants.cloud import blocks

STRETCH = 13
# A stretch's form is rounded to these shares of its deviation: one survives rounding to integers,
# and the other tells smooth stretches apart.
RESOLUTIONS = (4, 1024)
CANDIDATES = 4
# Neighbours are sought among so many random projections.
PROJECTIONS = 6
# Signals that only overlap must share so many distinct values: any two may have a blank margin.
LEAST_DISTINCT = 16
# Unrelated signals may hold a pulse of one form. So the more it takes to make two of them match,
# the more `_detail` they must share: another unit; an overlap, or a crop in another unit; or both.
LEAST_DETAIL = (8, 24, 48)


def rounded_pairs(vectors: np.ndarray) -> np.ndarray:
    """Pairs of numbers of rows, the earlier first, that are equal but for the rounding of one."""
    vectors = interleaved(vectors) if is_complex(vectors) else vectors
    pairs = _neighbours(vectors)
    is_same = np.zeros(len(pairs), bool)
    for block in blocks(len(pairs), vectors.shape[1]):
        is_same[block] = are_same(*vectors[pairs[block].T])
    return pairs[is_same]


def copies(items: Sequence[np.ndarray], plain_only: bool = False) -> Iterator[tuple[int, int]]:
    """Pairs of numbers of signals, each (channels, height, width), that share their values.

    With `plain_only`, one must have all its values in the other, and in the same unit.
    """
    order = np.argsort([-item.size for item in items], kind="stable")  # A crop after its source.
    has_complex = is_complex(*items)
    items = [_real(items[at], has_complex) for at in order]
    for later, earlier, down, across in dict.fromkeys(_candidates(list(map(_plane, items)))):
        if _agree(items[earlier], items[later], down, across, plain_only):
            yield int(order[earlier]), int(order[later])


def _real(item: np.ndarray, in_parts: bool) -> np.ndarray:
    item = np.concatenate([item.real, item.imag]) if in_parts else item
    return np.nan_to_num(item) if np.isnan(item).any() else item


def _is_colour(item: np.ndarray) -> bool:
    return len(item) == 3 and item.shape[1] > 1


def _plane(item: np.ndarray) -> np.ndarray:
    if _is_colour(item):
        return np.tensordot(LUMA, item, 1) / LUMA.sum()
    return item[0] if len(item) == 1 else item.mean(axis=0)


def _neighbours(vectors: np.ndarray) -> np.ndarray:
    """Pairs of numbers, the lesser first. A rough search will do: a copy is by far the nearest."""
    directions = np.random.default_rng(0).standard_normal((vectors.shape[1], PROJECTIONS))
    points = vectors @ (directions / max(vectors.max(), -vectors.min(), 1e-300))
    # A tree cannot part equal points.
    points, firsts, kinds = np.unique(points, axis=0, return_index=True, return_inverse=True)
    ranks = np.arange(min(CANDIDATES, len(points))) + 1
    nearest = firsts[scipy.spatial.KDTree(points).query(points, ranks, eps=2)[1]][kinds.ravel()]
    pairs = np.sort([np.arange(len(vectors)).repeat(len(ranks)), nearest.ravel()], axis=0)
    return np.unique(pairs[:, pairs[0] < pairs[1]].T, axis=0)


def _candidates(planes: list[np.ndarray]) -> Iterator[tuple[int, ...]]:
    """A signal, an earlier one, and where in that one it may start."""
    by_shape = defaultdict(list)
    for number, plane in enumerate(planes):
        by_shape[plane.shape].append(number)
    for numbers in by_shape.values():  # Short or plain signals have no telling stretch.
        vectors = np.array([planes[number].ravel() for number in numbers])
        for pairs in (_neighbours(vectors), _neighbours(_forms(vectors))):
            yield from ((numbers[later], numbers[earlier], 0, 0) for earlier, later in pairs)
    marks = np.hstack([_marks(number, plane) for number, plane in enumerate(planes)])
    _, first_marks, kinds = np.unique(marks[0], return_index=True, return_inverse=True)
    owners = marks[:, first_marks[kinds]]
    votes = np.vstack([marks[1], owners[1], owners[2:] - marks[2:]])[:, owners[1] != marks[1]]
    _, places, counts = np.unique(_mixed(votes.T), return_index=True, return_counts=True)
    ranked = votes[:, places[np.lexsort([-counts, votes[0, places]])]]
    ranks = np.arange(ranked.shape[1]) - np.searchsorted(ranked[0], ranked[0])
    yield from map(tuple, ranked[:, ranks < CANDIDATES].T.tolist())


def _marks(number: int, plane: np.ndarray) -> np.ndarray:
    """Rows of hashes, the signal's number, and the row and the column of each stretch."""
    if plane.shape[1] < STRETCH:
        return np.zeros((4, 0), np.int64)
    steps, half = np.abs(np.diff(plane)), STRETCH // 2
    is_steepest = (steps == scipy.ndimage.maximum_filter1d(steps, STRETCH - 2)) & (steps > 0)
    places = np.nonzero(is_steepest[:, half : plane.shape[1] - half])
    stretches, numbers = sliding_window_view(plane, STRETCH, 1)[places], places[0] * 0 + number
    return np.hstack([[_hashes(stretches, fine), numbers, *places] for fine in RESOLUTIONS])


def _forms(rows: np.ndarray) -> np.ndarray:
    """The same in any unit."""
    forms = rows - rows.mean(axis=1, keepdims=True)
    sizes = np.abs(forms).mean(axis=1, keepdims=True)
    return forms / np.where(sizes > 0, sizes, 1)


def _hashes(stretches: np.ndarray, resolution: int) -> np.ndarray:
    # The offset keeps simple ratios, as integers give, off the steps of the rounding.
    return _mixed(np.floor(_forms(stretches) * resolution + 0.3183))


def _mixed(rows: np.ndarray) -> np.ndarray:
    """One integer for each row of whole numbers. The sums wrap around."""
    return rows.astype(np.int64) @ np.cumprod(np.full(rows.shape[1], 0x5851F42D4C957F2D))


def _agree(
    larger: np.ndarray, smaller: np.ndarray, down: int, across: int, plain_only: bool
) -> bool:
    first = larger[:, max(down, 0) :, max(across, 0) :]
    second = smaller[:, max(-down, 0) :, max(-across, 0) :]
    _, height, width = np.minimum(first.shape, second.shape)
    first, second = first[:, :height, :width], second[:, :height, :width]
    is_within, plane = first.size == smaller.size, _plane(first)
    if not np.ptp(plane):  # Blank signals are equal, but that relates them to nothing.
        return False
    is_plain = are_same(first.reshape(1, -1), second.reshape(1, -1)).item()
    if plain_only or (is_plain and is_within):
        return is_plain and is_within
    if not (is_plain or _is_converted(first, second) or _is_converted(second, first)):
        return False
    least = LEAST_DETAIL[0 if first.size == larger.size else 1 if is_plain or is_within else 2]
    return _detail(plane) >= least and (is_within or len(np.unique(plane)) >= LEAST_DISTINCT)


def _is_converted(copy: np.ndarray, source: np.ndarray) -> bool:
    """To another unit; or with its channels in another order, or its colours as any grey."""
    mixed = source.reshape(3, -1) if _is_colour(source) else _plane(source).reshape(1, -1)
    if is_rescaled(_plane(copy).ravel(), mixed):
        return True
    return len(copy) > 1 and is_rescaled(copy.ravel(), source.reshape(1, -1))


def _detail(plane: np.ndarray) -> float:
    """About how many numbers describe it: the share of it that changes, times its bandwidth.

    A pulse is brief and a tone is narrow, so both have little, as have steps, ramps and decays.
    """
    steps = np.diff(_forms(plane.reshape(1, -1)).reshape(plane.shape))
    spectrum = np.fft.fftn(steps * np.hanning(steps.shape[1] + 2)[1:-1])
    extents = (np.abs(each).sum() ** 2 / np.vdot(each, each).real for each in (steps, spectrum))
    return float(np.prod(list(extents)) / steps.size) if steps.any() else 0.0
