"""The orders in which a transform's patterns are shown. Pattern (u, v) has u changes of sign down
the image and v across it, and the number u · width + v.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.operators import transforms
from csbench.operators.shapes import as_grid, mirrored

# Training signals of other shapes give pieces: about this many values, in at most so many pieces.
PIECE_VALUES = 2**26
MOST_PIECES = 4096


def ordered(
    order: str, transform: str, shape: Sequence[int], seed: int, train: Sequence[np.ndarray] | None
) -> np.ndarray:
    """The numbers of one channel's patterns, first to last. Ties fall in zigzag order."""
    height, width = grid = as_grid(shape)
    if order == "random":  # The constant pattern stays first: no other measures the level.
        return np.append(0, 1 + np.random.default_rng(seed).permutation(height * width - 1))
    down, across = np.divmod(np.arange(height * width), width)
    # By spatial frequency, which on a square is JPEG's path along the diagonals.
    keys = [np.where((down + across) % 2, down, across), down * width + across * height]
    if order == "sequency":
        # A row that ends on the other sign adds a change wherever the next row is not negated.
        keys.append(across * height + np.where(across % 2, height - 1 - down, down))
    elif order == "cake_cutting":
        keys.append((down + 1) * (across + 1))
    elif order == "variance":
        keys.append(-_variances(transform, grid, _checked(train, len(shape))))
    return np.lexsort(keys)


def _checked(train: Sequence[np.ndarray] | None, axes: int) -> list[np.ndarray]:
    if train is None or not len(train):
        raise InputError("order=variance needs training signals: pass train.")
    signals = [validate.whole_signal("Each signal in train", signal) for signal in train]
    if any({signal.ndim, axes} == {1, 2} for signal in signals):
        raise InputError(f"Each signal in train must have {axes} axes, as the shape has.")
    return [plane for signal in signals for plane in signal.reshape(-1, *as_grid(signal.shape))]


def _variances(transform: str, grid: tuple[int, int], signals: list[np.ndarray]) -> np.ndarray:
    """In proportion, and in single precision, so that rounding breaks no tie."""
    unit = max(np.abs(signal).max() for signal in signals) or 1.0
    mean, squares = np.zeros((2, *grid))
    for count, piece in enumerate(_pieces(signals, grid), start=1):
        step = transforms.analyse(transform, piece[None] / unit)[0] - mean
        mean = mean + step / count
        squares += np.abs(step) ** 2 * (1 - 1 / count)
    shares = squares.ravel() / (squares.max() or 1.0)
    return np.where(shares > 1e-20, shares, 0).astype(np.float32)


def _pieces(signals: list[np.ndarray], grid: tuple[int, int]) -> Iterator[np.ndarray]:
    """The signals if they all fit the grid; else pieces at seeded places, mirrored as needed."""
    if all(signal.shape == grid for signal in signals):
        yield from signals
        return
    rng, wanted = np.random.default_rng(0), min(PIECE_VALUES / math.prod(grid), MOST_PIECES)
    for signal in signals:
        for _ in range(math.ceil(wanted / len(signals))):
            piece = signal
            for axis in (1, 0):
                length, side = signal.shape[axis], grid[axis]
                start = rng.integers(length - side + 1 if length >= side else 2 * length)
                piece = piece.take(mirrored(start + np.arange(side), length), axis)
            yield piece
