"""One small matrix that measures a whole signal block by block."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.operators.base import Operator
from csbench.operators.shapes import as_grid, checked_shape


class Tiling:
    """Signals of `shape`, padded with zeros on the right and below to whole blocks."""

    def __init__(self, shape: Sequence[int], block: Sequence[int]) -> None:
        self.shape, self.block = checked_shape("shape", shape), checked_shape("block", block)
        if len(self.shape) != len(self.block):
            raise InputError(f"block {self.block} needs one side for each side of {self.shape}.")
        self._grid, self._tile = as_grid(self.shape), as_grid(self.block)
        self._down, self._across = (-(-a // b) for a, b in zip(self._grid, self._tile, strict=True))
        self.count, self.size = self._down * self._across, math.prod(self.block)

    def cut(self, signals: np.ndarray) -> np.ndarray:
        """(signals, values) to (signals, blocks, values of a block)."""
        (height, width), (tall, wide) = self._grid, self._tile
        padded = np.zeros((len(signals), self._down * tall, self._across * wide), signals.dtype)
        padded[:, :height, :width] = signals.reshape(-1, height, width)
        tiles = padded.reshape(-1, self._down, tall, self._across, wide).swapaxes(2, 3)
        return tiles.reshape(-1, self.count, self.size)

    def join(self, blocks: np.ndarray) -> np.ndarray:
        """The adjoint of `cut`, which drops the padding."""
        (height, width), (tall, wide) = self._grid, self._tile
        tiles = blocks.reshape(-1, self._down, self._across, tall, wide).swapaxes(2, 3)
        padded = tiles.reshape(-1, self._down * tall, self._across * wide)
        return padded[:, :height, :width].reshape(-1, height * width)

    def inside(self) -> np.ndarray:
        """For each block, which of its values are the signal's and not padding."""
        return self.cut(np.ones((1, math.prod(self.shape)), bool))[0]


def to_blocks(signal: ArrayLike, block: Sequence[int]) -> np.ndarray:
    """The blocks of a recording or an image in row-major order, each flattened into a row."""
    whole = np.asarray(signal)
    return Tiling(whole.shape, block).cut(whole[None])[0]


def from_blocks(blocks: ArrayLike, shape: Sequence[int], block: Sequence[int]) -> np.ndarray:
    """The signal of `shape` that `to_blocks` cut into these rows."""
    tiling, rows = Tiling(shape, block), np.array(blocks)
    if rows.shape != (tiling.count, tiling.size):
        raise InputError(
            f"A signal of shape {tiling.shape} has {tiling.count} blocks of {tiling.size} values, "
            f"one a row, but the blocks have shape {rows.shape}."
        )
    return tiling.join(rows).reshape(tiling.shape)


class BlockDiagonal(Operator):
    """`matrix`, dense or sparse, measures each of `to_blocks(signal, block)` in turn."""

    def __init__(self, matrix: Any, shape: Sequence[int], block: Sequence[int]) -> None:
        self.matrix, self.tiling = checked_matrix(matrix), Tiling(shape, block)
        self.signal_shape, self.block = self.tiling.shape, self.tiling.block
        rows, columns = self.matrix.shape
        if columns != self.tiling.size:
            raise InputError(
                f"The matrix must have a column for each of a block's {self.tiling.size} values, "
                f"not {columns}."
            )
        dimension = math.prod(self.signal_shape)
        super().__init__(self.tiling.count * rows, dimension, np.iscomplexobj(self.matrix))

    def measure(self, signals: np.ndarray) -> np.ndarray:
        blocks = self.tiling.cut(signals).reshape(-1, self.tiling.size)
        return (blocks @ self.matrix.T).reshape(len(signals), self.shape[0])

    def back_project(self, y: np.ndarray) -> np.ndarray:
        is_real = not np.iscomplexobj(self.matrix)  # A sparse matrix's conj() copies it.
        conjugate = self.matrix if is_real else self.matrix.conj()
        return self.tiling.join(y.reshape(-1, self.matrix.shape[0]) @ conjugate)

    def energy(self) -> float:
        return float((abs(self.matrix) ** 2).sum(axis=0) @ self.tiling.inside().sum(axis=0))

    def scaled(self, gain: float) -> "BlockDiagonal":
        return BlockDiagonal(gain * self.matrix, self.signal_shape, self.block)


def checked_matrix(matrix: Any) -> Any:
    """As `validate.any_matrix`, but a sparse matrix stays sparse."""
    if not scipy.sparse.issparse(matrix) or matrix.ndim != 2 or 0 in matrix.shape:
        return np.ascontiguousarray(validate.any_matrix("matrix", matrix))
    sparse = scipy.sparse.csr_array(matrix)
    if sparse.dtype.kind not in "biufc" or not np.isfinite(sparse.data).all():
        raise InputError("matrix must hold finite numbers.")
    return sparse.astype(complex if sparse.dtype.kind == "c" else float)
