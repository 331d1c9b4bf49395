"""Which whole signals are copies or crops of each other, in any type or unit.

Short stretches around each signal's steepest steps are hashed by their form. Signals that share
hashes at one offset are then compared there, each with a few others at most, so the time is about
linear in the data.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

STRETCH = 13
# A stretch's form is rounded to these shares of its deviation: one survives rounding to integers,
# and the other tells smooth stretches apart.
RESOLUTIONS = (4, 1024)
CANDIDATES = 4
# Signals that only overlap must share so many distinct values: any two may have a blank margin.
LEAST_DISTINCT = 16


def copies(items: Sequence[np.ndarray]) -> Iterator[tuple[int, int]]:
    """Pairs of numbers of signals, each (channels, height, width), that share their values."""
    order = np.argsort([-item.size for item in items], kind="stable")  # A crop after its source.
    planes = [_plane(items[at]) for at in order]
    for later, earlier, down, across in _candidates(planes):
        if _agree(planes[earlier], planes[later], down, across):
            yield int(order[earlier]), int(order[later])


def _plane(item: np.ndarray) -> np.ndarray:
    plane = item[0] if len(item) == 1 else item.mean(axis=0)
    plane = plane.real + plane.imag if np.iscomplexobj(plane) else plane
    return np.nan_to_num(plane) if np.isnan(plane).any() else plane


def _candidates(planes: list[np.ndarray]) -> Iterator[Sequence[int]]:
    """A signal, an earlier one, and where in that one it may start."""
    firsts: dict[object, int] = {}
    for number, plane in enumerate(planes):  # Short or plain signals have no telling stretch.
        form = plane.shape, _hashes(plane.reshape(1, -1), RESOLUTIONS[0])[0]
        if (first := firsts.setdefault(form, number)) != number:
            yield number, first, 0, 0
    marks = np.hstack([_marks(number, plane) for number, plane in enumerate(planes)])
    _, first_marks, kinds = np.unique(marks[0], return_index=True, return_inverse=True)
    owners = marks[:, first_marks[kinds]]
    votes = np.vstack([marks[1], owners[1], owners[2:] - marks[2:]])[:, owners[1] != marks[1]]
    _, places, counts = np.unique(_mixed(votes.T), return_index=True, return_counts=True)
    ranked = votes[:, places[np.lexsort([-counts, votes[0, places]])]]
    ranks = np.arange(ranked.shape[1]) - np.searchsorted(ranked[0], ranked[0])
    yield from ranked[:, ranks < CANDIDATES].T.tolist()


def _marks(number: int, plane: np.ndarray) -> np.ndarray:
    """Rows of hashes, the signal's number, and the row and the column of each stretch."""
    if plane.shape[1] < STRETCH:
        return np.zeros((4, 0), np.int64)
    steps, half = np.abs(np.diff(plane)), STRETCH // 2
    is_steepest = (steps == scipy.ndimage.maximum_filter1d(steps, STRETCH - 2)) & (steps > 0)
    places = np.nonzero(is_steepest[:, half : plane.shape[1] - half])
    stretches, numbers = sliding_window_view(plane, STRETCH, 1)[places], places[0] * 0 + number
    return np.hstack([[_hashes(stretches, fine), numbers, *places] for fine in RESOLUTIONS])


def _hashes(stretches: np.ndarray, resolution: int) -> np.ndarray:
    forms = stretches - stretches.mean(axis=1, keepdims=True)
    sizes = np.abs(forms).mean(axis=1, keepdims=True)
    # The offset keeps simple ratios, as integers give, off the steps of the rounding.
    return _mixed(np.floor(forms / np.where(sizes > 0, sizes, 1) * resolution + 0.3183))


def _mixed(rows: np.ndarray) -> np.ndarray:
    """One integer for each row of whole numbers. The sums wrap around."""
    return rows.astype(np.int64) @ np.cumprod(np.full(rows.shape[1], 0x5851F42D4C957F2D))


def _agree(larger: np.ndarray, smaller: np.ndarray, down: int, across: int) -> bool:
    first = larger[max(down, 0) :, max(across, 0) :]
    second = smaller[max(-down, 0) :, max(-across, 0) :]
    height, width = np.minimum(first.shape, second.shape)
    first, second = first[:height, :width], second[:height, :width]
    if not (_is_rounded(first, second) or _is_rounded(second, first) or _is_scaled(first, second)):
        return False
    return first.size == smaller.size or len(np.unique(first)) >= LEAST_DISTINCT


def _is_rounded(copy: np.ndarray, source: np.ndarray) -> bool:
    """To half or single precision, or to integers that keep most of its detail."""
    with np.errstate(over="ignore"):
        if any(np.array_equal(copy, source.astype(kind)) for kind in (np.float16, np.float32)):
            return bool(np.ptp(copy) > 0)
    return bool(np.ptp(copy) > 32 and np.abs(copy - source).max() < 1 and not (copy % 1).any())


def _is_scaled(first: np.ndarray, second: np.ndarray) -> bool:
    if not np.ptp(first) or not np.ptp(second):
        return False
    first, second = ((values - values.min()) / np.ptp(values) for values in (first, second))
    is_ramp = np.abs(np.diff(first, 2)).max(initial=0) < 1e-9  # Any two ramps would pass.
    return bool(np.abs(first - second).max() < 1e-5 and not is_ramp)
