"""An operator's singular value decomposition, where its structure or its size makes that cheap."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from csbench.core.linalg import truncated_svd
from csbench.operators import transforms
from csbench.operators.base import Operator
from csbench.operators.blocks import BlockDiagonal, Tiling
from csbench.operators.shapes import as_grid
from csbench.operators.subsampled import Subsampled

# An operator with at most this many entries is simply made dense.
SMALL = 2**20


class _Orthogonal:
    """A multiple of orthonormal rows."""

    def __init__(self, operator: Subsampled) -> None:
        self.gains = np.full(operator.shape[0], abs(operator.gain))
        sign = math.copysign(1, operator.gain)
        self._rows = Subsampled(operator.transform, operator.signal_shape, operator.kept, sign)

    def split(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y, np.zeros(1)

    def analyse(self, signal: np.ndarray) -> np.ndarray:
        return self._rows.measure(signal[None])[0]

    def synthesise(self, coordinates: np.ndarray) -> np.ndarray:
        return self._rows.back_project(coordinates[None])[0]


@dataclass(frozen=True, eq=False)
class _Kind:
    """The blocks that are padded alike, and the decomposition of the columns that they use."""

    blocks: np.ndarray
    left: np.ndarray
    gains: np.ndarray
    directions: np.ndarray


class _Blockwise:
    """An image has up to four kinds of block: whole, on the right, below, and in the corner."""

    def __init__(self, matrix: np.ndarray, tiling: Tiling) -> None:
        inside, self._tiling, self._kinds = tiling.inside(), tiling, []
        labels = 2 * inside.sum(axis=1) + inside[:, as_grid(tiling.block)[1] - 1]
        for label in np.unique(labels):
            blocks = np.flatnonzero(labels == label)
            used = inside[blocks[0]]
            left, gains, right = truncated_svd(matrix[:, used])
            directions = np.zeros((len(gains), tiling.size))
            directions[:, used] = right
            self._kinds.append(_Kind(blocks, left, gains, directions))
        gains_by_kind = [np.tile(kind.gains, len(kind.blocks)) for kind in self._kinds]
        self.gains = np.concatenate(gains_by_kind)
        self._starts = np.cumsum([len(each) for each in gains_by_kind])[:-1]

    def split(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outside, inside = y.reshape(self._tiling.count, -1).copy(), []
        for kind in self._kinds:
            inside.append(outside[kind.blocks] @ kind.left.conj())
            outside[kind.blocks] -= inside[-1] @ kind.left.T
        return np.concatenate(inside, axis=None), outside.ravel()

    def analyse(self, signal: np.ndarray) -> np.ndarray:
        blocks = self._tiling.cut(signal[None])[0]
        return np.concatenate([blocks[k.blocks] @ k.directions.T for k in self._kinds], axis=None)

    def synthesise(self, coordinates: np.ndarray) -> np.ndarray:
        blocks = np.empty((self._tiling.count, self._tiling.size), coordinates.dtype)
        for kind, part in zip(self._kinds, np.split(coordinates, self._starts), strict=True):
            rows = part.reshape(len(kind.blocks), len(kind.gains))
            blocks[kind.blocks] = (rows.conj() @ kind.directions).conj()
        return self._tiling.join(blocks)[0]


# Φ = U · diag(gains) · Vᴴ with positive gains. `analyse` applies Vᴴ and `synthesise` V, and
# `split(y)` gives Uᴴy and the part of y outside Φ's range.
Spectrum = _Orthogonal | _Blockwise


def spectrum_of(operator: Operator) -> Spectrum | None:
    if type(operator) is Subsampled and operator.gain:
        if transforms.is_orthonormal(operator.transform, as_grid(operator.signal_shape)):
            return _Orthogonal(operator)
    elif type(operator) is BlockDiagonal:
        if not scipy.sparse.issparse(matrix := operator.matrix):
            return _Blockwise(matrix, operator.tiling)
        if math.prod(matrix.shape) <= SMALL:
            return _Blockwise(matrix.toarray(), operator.tiling)
    rows, dimension = operator.shape
    if rows * dimension > SMALL:
        return None
    if rows < dimension:
        matrix = operator.back_project(np.eye(rows)).conj()
    else:
        matrix = operator.measure(np.eye(dimension)).T
    return _Blockwise(matrix, Tiling((dimension,), (dimension,)))
