"""Complex arrays as real ones. A value becomes its real and imaginary part, side by side."""

from typing import Any

import numpy as np

from csbench.core.errors import InputError


def is_complex(*values: Any) -> bool:
    """Of arrays or operators; None is not."""
    return any(np.dtype(getattr(value, "dtype", float)).kind == "c" for value in values)


def interleaved(vectors: np.ndarray) -> np.ndarray:
    """(count, n) complex as (count, 2n) real, with the same lengths and distances."""
    return np.ascontiguousarray(vectors, np.complex128).view(np.float64)


def paired(vectors: np.ndarray) -> np.ndarray:
    """The inverse of `interleaved`."""
    return np.ascontiguousarray(vectors, np.float64).view(np.complex128)


def on_real_signals(matrix: np.ndarray) -> np.ndarray:
    """The real matrix R with R x = interleaved(Φx) for real x."""
    return np.stack([matrix.real, matrix.imag], axis=1).reshape(2 * len(matrix), -1)


def check_real_signals(matrix: Any, y: np.ndarray) -> None:
    if not is_complex(matrix) and np.imag(y).any():
        raise InputError(
            "The measurements are complex, but real signals under a real matrix give real ones. "
            "Give complex training signals, or decode the real and the imaginary part in turn."
        )


def on_interleaved(matrix: np.ndarray) -> np.ndarray:
    """The real matrix R with R interleaved(x) = interleaved(Φx)."""
    return on_real_signals(np.stack([matrix, 1j * matrix], axis=2).reshape(len(matrix), -1))


def hermitian(moment: np.ndarray) -> np.ndarray:
    """Σ w v vᴴ from the same sum over the interleaved vectors."""
    return 2 * from_interleaved(moment)


def from_interleaved(matrix: np.ndarray) -> np.ndarray:
    """The Φ whose `on_interleaved` is nearest to this real matrix."""
    even, odd = matrix[0::2], matrix[1::2]
    return (even[:, 0::2] + odd[:, 1::2] + 1j * (odd[:, 0::2] - even[:, 1::2])) / 2


def standard_noise(rng: np.random.Generator, shape: tuple[int, ...], circular: bool) -> np.ndarray:
    """Normal values with E|e|² = 1."""
    if not circular:
        return rng.standard_normal(shape)
    return paired(rng.standard_normal((*shape, 2)))[..., 0] / np.sqrt(2)
