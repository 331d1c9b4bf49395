"""Some of the rows of a square matrix that has a fast product."""

import math
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of
from csbench.operators import transforms
from csbench.operators.base import Absolute, Operator
from csbench.operators.shapes import as_grid, checked_shape

# The sizes of the cosines along a side are kept as a square array up to this length.
MAX_SIDE = 4096


class Subsampled(Operator):
    """`gain` times the coefficients `kept` of a transform of signals of `shape`.

    `transform` is "pixels", "dct", "hadamard", "fourier", "hartley", "wavelet" or a wavelet's name.
    It acts on each channel. Its coefficients have the signal's shape and are numbered row by row;
    None keeps them all.
    """

    def __init__(
        self, transform: str, shape: Sequence[int], kept: ArrayLike | None = None, gain: float = 1.0
    ) -> None:
        names = ("pixels", "dct", "hadamard", "fourier", "hartley")
        transforms.check_name("transform", transform, names)
        self.transform, self.signal_shape = transform, checked_shape("shape", shape)
        self.gain, dimension = validate.number("gain", gain), math.prod(self.signal_shape)
        self.kept = _checked_indices(kept, dimension)
        super().__init__(len(self.kept), dimension, transform == "fourier")

    def measure(self, signals: np.ndarray) -> np.ndarray:
        images = signals.reshape(-1, *as_grid(self.signal_shape))
        coefficients = transforms.analyse(self.transform, images).reshape(signals.shape)
        return self.gain * coefficients.take(self.kept, axis=1)

    def back_project(self, y: np.ndarray) -> np.ndarray:
        coefficients = _scattered(self.gain * y, self.kept, self.shape[1])
        grids = coefficients.reshape(-1, *as_grid(self.signal_shape))
        return transforms.synthesise(self.transform, grids).reshape(coefficients.shape)

    def energy(self) -> float:
        return self.gain**2 * len(self.kept)

    def scaled(self, gain: float) -> "Subsampled":
        return Subsampled(self.transform, self.signal_shape, self.kept, gain * self.gain)

    def absolute(self) -> Operator:
        if self.transform == "pixels":
            return self.scaled(np.sign(self.gain))
        is_short = max(as_grid(self.signal_shape)) <= MAX_SIDE
        is_separable = self.transform == "hadamard" or (self.transform == "dct" and is_short)
        return _Separable(self) if is_separable else Absolute(self)

    def largest_entry(self) -> float:
        height, width = as_grid(self.signal_shape)
        match self.transform:
            case "pixels":
                return abs(self.gain)
            case "hadamard":
                return abs(self.gain) / math.sqrt(height * width)
            case "dct":
                peaks = np.outer(_cosine_peaks(height), _cosine_peaks(width))
                return abs(self.gain) * float(peaks.take(self.kept, mode="wrap").max())
        return super().largest_entry()


class _Separable(Absolute):
    """|Φ| for Hadamard's or cosine patterns: each is one down the image times one across it."""

    def __init__(self, operator: Subsampled, gain: float = 1.0) -> None:
        super().__init__(operator, gain)
        grid, self._factor = as_grid(operator.signal_shape), gain * abs(operator.gain)
        if operator.transform == "dct":
            sides = [np.abs(scipy.fft.dct(np.eye(side), axis=0, norm="ortho")) for side in grid]
            self._kept = operator.kept
        else:  # All of a channel's patterns have the same sizes.
            sides = [np.full((1, side), side**-0.5) for side in grid]
            self._kept = operator.kept // math.prod(grid)
        self._down, self._across = sides

    def measure(self, signals: np.ndarray) -> np.ndarray:
        images = signals.reshape(len(signals), -1, self._down.shape[1], self._across.shape[1])
        sums = (self._down @ images @ self._across.T).reshape(len(signals), -1)
        return self._factor * sums[:, self._kept]

    def back_project(self, y: np.ndarray) -> np.ndarray:
        channels = self.shape[1] // (self._down.shape[1] * self._across.shape[1])
        sums = np.zeros((channels * len(self._down) * len(self._across), len(y)), y.dtype)
        np.add.at(sums, self._kept, y.T)
        grids = sums.T.reshape(-1, len(self._down), len(self._across))
        return self._factor * (self._down.T @ grids @ self._across).reshape(len(y), -1)


def _cosine_peaks(length: int) -> np.ndarray:
    """Each DCT pattern's largest size. Its angles are the odd multiples of a step, modulo π."""
    frequencies = np.arange(length)
    steps = np.gcd(frequencies, 2 * length) / (2 * length)
    peaks = np.where(np.rint(1 / steps) % 2, 1, np.cos(np.pi * steps))
    return peaks * np.sqrt(np.where(frequencies, 2, 1) / length)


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

    def absolute(self) -> "Circulant":
        return Circulant(np.abs(self.pattern), self.kept)

    def largest_entry(self) -> float:
        return float(np.abs(self.pattern).max())

    def _filtered(self, signals: np.ndarray, spectrum: np.ndarray) -> np.ndarray:
        return self._by_parts(
            lambda x: scipy.fft.irfft(scipy.fft.rfft(x) * spectrum, self.shape[1]), signals
        )


def _checked_indices(kept: ArrayLike | None, dimension: int) -> np.ndarray:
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
