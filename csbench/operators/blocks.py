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
from csbench.operators.shapes import checked_shape, with_channels


class Tiling:
    """Signals of `shape`, padded with zeros at the end of each axis to whole blocks."""

    def __init__(self, shape: Sequence[int], block: Sequence[int]) -> None:
        self.shape, self.block = checked_shape("shape", shape), checked_shape("block", block)
        if {len(self.shape), len(self.block)} == {1, 2}:
            raise InputError(f"block {self.block} needs one side for each side of {self.shape}.")
        self._grid, self._tile = with_channels(self.shape), with_channels(self.block)
        self._counts = [-(-a // b) for a, b in zip(self._grid, self._tile, strict=True)]
        self._padded = np.multiply(self._counts, self._tile)
        self._own = np.s_[:, : self._grid[0], : self._grid[1], : self._grid[2]]
        self.count, self.size = math.prod(self._counts), math.prod(self.block)

    def cut(self, signals: np.ndarray) -> np.ndarray:
        """(signals, values) to (signals, blocks, values of a block)."""
        padded = np.zeros((len(signals), *self._padded), signals.dtype)
        padded[self._own] = signals.reshape(-1, *self._grid)
        tiles = padded.reshape(-1, *np.ravel([self._counts, self._tile], "F"))
        return tiles.transpose(0, 1, 3, 5, 2, 4, 6).reshape(-1, self.count, self.size)

    def join(self, blocks: np.ndarray) -> np.ndarray:
        """The adjoint of `cut`, which drops the padding."""
        tiles = blocks.reshape(-1, *self._counts, *self._tile).transpose(0, 1, 4, 2, 5, 3, 6)
        return tiles.reshape(-1, *self._padded)[self._own].reshape(-1, math.prod(self._grid))

    def inside(self) -> np.ndarray:
        """For each block, which of its values are the signal's and not padding."""
        return self.cut(np.ones((1, math.prod(self.shape)), bool))[0]


def to_blocks(signal: ArrayLike, block: Sequence[int]) -> np.ndarray:
    """A signal's blocks in row-major order, each flattened into a row, channel by channel."""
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

    def __init__(self, matrix: object, shape: Sequence[int], block: Sequence[int]) -> None:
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
        self.is_dense = self.signal_shape == self.block and isinstance(self.matrix, np.ndarray)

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

    def dense(self) -> np.ndarray:
        return self.matrix if self.is_dense else super().dense()

    def absolute(self) -> "BlockDiagonal":
        return BlockDiagonal(abs(self.matrix), self.signal_shape, self.block)

    def largest_entry(self) -> float:
        return float(abs(self.matrix[:, self.tiling.inside()[0]]).max())


def checked_matrix(matrix: Any) -> Any:
    """As `validate.any_matrix`, but a sparse matrix stays sparse."""
    if not scipy.sparse.issparse(matrix) or matrix.ndim != 2 or 0 in matrix.shape:
        return np.ascontiguousarray(validate.any_matrix("matrix", matrix))
    sparse = scipy.sparse.csr_array(matrix)
    if sparse.dtype.kind not in "biufc" or not np.isfinite(sparse.data).all():
        raise InputError("matrix must hold finite numbers.")
    return sparse.astype(complex if sparse.dtype.kind == "c" else float)
