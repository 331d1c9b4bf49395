"""Complex arrays as real ones. A value becomes its real and imaginary part, side by side."""

from typing import Any

import numpy as np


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


def on_interleaved(matrix: np.ndarray) -> np.ndarray:
    """The real matrix R with R interleaved(x) = interleaved(Φx)."""
    return on_real_signals(np.stack([matrix, 1j * matrix], axis=2).reshape(len(matrix), -1))


def hermitian(moment: np.ndarray) -> np.ndarray:
    """Σ w v vᴴ from the same sum over the interleaved vectors."""
    even, odd = moment[0::2], moment[1::2]
    return even[:, 0::2] + odd[:, 1::2] + 1j * (odd[:, 0::2] - even[:, 1::2])
