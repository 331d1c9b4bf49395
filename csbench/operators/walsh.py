"""The Walsh–Hadamard transform at any size. Coefficient (u, v) has sequency u down and v across.

A side of n samples is padded with zeros to a power of two, and keeps the sequencies below n. The
zeros are spread evenly: at the end they would make neighbouring patterns nearly equal. The n
patterns are then linearly independent, as is every leading part of Sylvester's matrix.
"""

import functools

import numpy as np
import scipy

# Sylvester's matrix is a Kronecker power, applied as small dense factors of at most 2^this rows.
FACTOR_BITS = 4


def analyse(images: np.ndarray) -> np.ndarray:
    pixels, patterns, size = _places(*images.shape[1:])
    return _transform(images, pixels, patterns, size)


def synthesise(coefficients: np.ndarray) -> np.ndarray:
    pixels, patterns, size = _places(*coefficients.shape[1:])
    return _transform(coefficients, patterns, pixels, size)


def _transform(
    values: np.ndarray, columns: np.ndarray | None, rows: np.ndarray | None, size: int
) -> np.ndarray:
    """The product with these rows and columns of Sylvester's matrix, which is symmetric."""
    padded = flat = values.reshape(len(values), -1)
    if columns is not None:
        padded = np.zeros((len(values), size), values.dtype)
        for target, source in zip(padded, flat, strict=True):
            target[columns] = source
    done, scale = 1, flat.shape[1] ** -0.5
    while done < size:
        factor = _sylvester(min(2**FACTOR_BITS, size // done))
        if done == 1:
            padded = padded.reshape(len(values), -1, len(factor)) @ (scale * factor)
        else:
            padded = factor @ padded.reshape(-1, len(factor), done)
        done *= len(factor)
    padded = padded.reshape(len(values), size)
    return (padded if rows is None else padded.take(rows, axis=1)).reshape(values.shape)


@functools.cache
def _sylvester(size: int) -> np.ndarray:
    return scipy.linalg.hadamard(size, float)


@functools.lru_cache(maxsize=4)
def _places(height: int, width: int) -> tuple[np.ndarray | None, np.ndarray, int]:
    """The pixels' columns (None for all), the coefficients' rows, and the matrix's size."""
    pixels = patterns = np.zeros(1, np.intp)
    size = 1
    for side in (height, width):
        bits, counts = (side - 1).bit_length(), np.arange(side)
        pixels = np.add.outer(pixels << bits, np.sort(_reversed(counts, bits))).ravel()
        patterns = np.add.outer(patterns << bits, _reversed(counts ^ (counts >> 1), bits)).ravel()
        size <<= bits
    return None if size == len(pixels) else pixels, patterns, size


def _reversed(numbers: np.ndarray, bits: int) -> np.ndarray:
    result = np.zeros_like(numbers)
    for bit in range(bits):
        result = (result << 1) | ((numbers >> bit) & 1)
    return result
