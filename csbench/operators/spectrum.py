"""An operator's singular value decomposition, where its structure or its size makes that cheap."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from csbench.core.complex import on_real_signals
from csbench.core.linalg import PADDED_TOLERANCE, RANK_TOLERANCE, truncated_svd
from csbench.operators import transforms
from csbench.operators.base import Operator
from csbench.operators.blocks import BlockDiagonal, Tiling
from csbench.operators.channels import PerChannel
from csbench.operators.chosen import Chosen, ChosenSpectrum
from csbench.operators.real import RealForm
from csbench.operators.shapes import as_grid, with_channels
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


class _Hartley(_Orthogonal):
    """Partial Fourier on real signals, where a frequency also tells of its negative.

    The directions are Hartley's patterns, cosine plus sine, at the kept frequencies and theirs.
    """

    def __init__(self, real_form: RealForm, fourier: Subsampled) -> None:
        kept = np.bincount(fourier.kept, minlength=fourier.shape[1])
        kept = kept.reshape(with_channels(fourier.signal_shape))
        counts = (kept + transforms.negated(kept)).ravel()
        self._operator, seen = real_form, np.flatnonzero(counts)
        self._rows = Subsampled("hartley", fourier.signal_shape, seen)
        self.gains = abs(fourier.gain) * np.sqrt(counts[seen] / 2)

    def split(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside = self.analyse(self._operator.rmatvec(y)) / self.gains
        return inside, y - self._operator.matvec(self.synthesise(inside / self.gains))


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
        _, tall, wide = with_channels(tiling.block)
        # Whether a block is whole across, down and through the channels.
        labels = inside[:, [wide - 1, (tall - 1) * wide, -tall * wide]] @ [1, 2, 4]
        for label in np.unique(labels):
            blocks = np.flatnonzero(labels == label)
            used = inside[blocks[0]]
            left, gains, right = truncated_svd(
                matrix[:, used], RANK_TOLERANCE if used.all() else PADDED_TOLERANCE
            )
            directions = np.zeros((len(gains), tiling.size), right.dtype)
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


class _Channelwise:
    """The spectra of a `PerChannel`'s parts, one after the other."""

    def __init__(self, operator: PerChannel, parts: list["Spectrum"]) -> None:
        self._operator, self._parts = operator, parts
        self.gains: np.ndarray = np.concatenate([part.gains for part in parts])
        self._ends = np.cumsum([len(part.gains) for part in parts])

    def split(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        splits = [part.split(own) for part, own in self._each(y, self._operator.row_ends)]
        inside, outside = map(np.concatenate, zip(*splits, strict=True))
        return inside, outside

    def analyse(self, signal: np.ndarray) -> np.ndarray:
        channels = self._each(signal, self._operator.column_ends)
        return np.concatenate([part.analyse(own) for part, own in channels])

    def synthesise(self, coordinates: np.ndarray) -> np.ndarray:
        channels = self._each(coordinates, self._ends)
        return np.concatenate([part.synthesise(own) for part, own in channels])

    def _each(self, values: np.ndarray, ends: np.ndarray) -> list[tuple["Spectrum", np.ndarray]]:
        return list(zip(self._parts, np.split(values, ends[:-1]), strict=True))


# Φ = U · diag(gains) · Vᴴ with positive gains. `analyse` applies Vᴴ and `synthesise` V, and
# `split(y)` gives Uᴴy and the part of y outside Φ's range.
Spectrum = _Orthogonal | _Blockwise | _Channelwise | ChosenSpectrum


def spectrum_of(operator: Operator, is_complex: bool) -> Spectrum | None:
    """`is_complex` says whether the signals are."""
    if type(operator) is RealForm and not is_complex:
        inner = operator.operator
        if type(inner) is PerChannel:
            return spectrum_of(PerChannel([RealForm(part) for part in inner.parts]), False)
        if type(inner) is Subsampled and inner.transform == "fourier" and inner.gain:
            return _Hartley(operator, inner)
        if type(inner) is BlockDiagonal and not scipy.sparse.issparse(inner.matrix):
            return _Blockwise(on_real_signals(inner.matrix), inner.tiling)
    elif type(operator) is PerChannel:
        parts = [spectrum_of(part, is_complex) for part in operator.parts]
        return _Channelwise(operator, list(filter(None, parts))) if all(parts) else None
    elif type(operator) is Subsampled and operator.gain:
        if transforms.is_orthonormal(operator.transform, as_grid(operator.signal_shape)):
            return _Orthogonal(operator)
    elif type(operator) is Chosen:
        return ChosenSpectrum(operator)
    elif type(operator) is BlockDiagonal:
        if not scipy.sparse.issparse(matrix := operator.matrix):
            return _Blockwise(matrix, operator.tiling)
        if math.prod(matrix.shape) <= SMALL:
            return _Blockwise(matrix.toarray(), operator.tiling)
    rows, dimension = operator.shape
    if rows * dimension > SMALL or operator.resolution:
        return None
    return _Blockwise(operator.dense(), Tiling((dimension,), (dimension,)))
