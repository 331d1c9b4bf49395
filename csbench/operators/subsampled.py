"""Some of the rows of a square matrix that has a fast product."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of
from csbench.operators import transforms
from csbench.operators.base import Operator
from csbench.operators.shapes import as_grid, checked_shape


class Subsampled(Operator):
    """`gain` times the coefficients `kept` of a transform of signals of `shape`.

    `transform` is "pixels", "dct", "hadamard", "fourier", "wavelet" or a wavelet's name.
    Its coefficients have the signal's shape and are numbered row by row; None keeps them all.
    """

    def __init__(
        self, transform: str, shape: Sequence[int], kept: ArrayLike | None = None, gain: float = 1.0
    ) -> None:
        transforms.check_name("transform", transform, ("pixels", "dct", "hadamard", "fourier"))
        self.transform, self.signal_shape = transform, checked_shape("shape", shape)
        self.gain, dimension = validate.number("gain", gain), math.prod(self.signal_shape)
        self.kept = _checked_indices(kept, dimension)
        super().__init__(len(self.kept), dimension, transform == "fourier")

    def measure(self, signals: np.ndarray) -> np.ndarray:
        images = signals.reshape(len(signals), *as_grid(self.signal_shape))
        coefficients = transforms.analyse(self.transform, images).reshape(signals.shape)
        return self.gain * coefficients.take(self.kept, axis=1)

    def back_project(self, y: np.ndarray) -> np.ndarray:
        coefficients = _scattered(self.gain * y, self.kept, self.shape[1])
        grids = coefficients.reshape(len(y), *as_grid(self.signal_shape))
        return transforms.synthesise(self.transform, grids).reshape(coefficients.shape)

    def energy(self) -> float:
        return self.gain**2 * len(self.kept)

    def scaled(self, gain: float) -> "Subsampled":
        return Subsampled(self.transform, self.signal_shape, self.kept, gain * self.gain)


class Circulant(Operator):
    """Row i is `pattern`, rolled to the right by kept[i] places. None keeps every shift."""

    def __init__(self, pattern: ArrayLike, kept: ArrayLike | None = None) -> None:
        if np.ndim(pattern) != 1:
            raise InputError(f"pattern must be a vector, not of shape {np.shape(pattern)}.")
        self.pattern = validate.real_matrix("pattern", [np.array(pattern)])[0]
        self.kept = _checked_indices(kept, len(self.pattern))
        self._spectrum = scipy.fft.rfft(self.pattern)
        super().__init__(len(self.kept), len(self.pattern))

    def measure(self, signals: np.ndarray) -> np.ndarray:
        return self._filtered(signals, self._spectrum.conj()).take(self.kept, axis=1)

    def back_project(self, y: np.ndarray) -> np.ndarray:
        return self._filtered(_scattered(y, self.kept, self.shape[1]), self._spectrum)

    def energy(self) -> float:
        return energy_of(self.pattern) * len(self.kept)

    def scaled(self, gain: float) -> "Circulant":
        return Circulant(gain * self.pattern, self.kept)

    def _filtered(self, signals: np.ndarray, spectrum: np.ndarray) -> np.ndarray:
        return self._by_parts(
            lambda x: scipy.fft.irfft(scipy.fft.rfft(x) * spectrum, self.shape[1]), signals
        )


def _checked_indices(kept: Any, dimension: int) -> np.ndarray:
    indices = np.arange(dimension) if kept is None else np.array(kept)
    if indices.ndim != 1 or not indices.size or indices.dtype.kind not in "iu":
        raise InputError("kept must list whole numbers. For a mask, pass np.flatnonzero(mask).")
    ordered = np.sort(indices)
    if ordered[0] < 0 or ordered[-1] >= dimension or not np.diff(ordered).all():
        raise InputError(f"kept must hold distinct indices from 0 to {dimension - 1:,}.")
    return indices.astype(np.int64)


def _scattered(y: np.ndarray, kept: np.ndarray, dimension: int) -> np.ndarray:
    full = np.zeros((len(y), dimension), y.dtype)
    full[:, kept] = y
    return full
