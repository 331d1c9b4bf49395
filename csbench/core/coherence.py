"""Mutual coherence: the largest |cosine| between two columns of a matrix."""

import math

import numpy as np

from csbench.core.linalg import RANK_TOLERANCE, norms

# Entries of the Gram matrix that are held at once.
BLOCK = 1 << 17


def coherence(matrix: np.ndarray) -> float:
    """It is 1 if a column is zero, since nothing then tells that value from no signal."""
    lengths = norms(matrix.T)
    if lengths.min() <= RANK_TOLERANCE * lengths.max():
        return 1.0
    lines, largest = matrix.T / lengths[:, None], 0.0
    height = max(BLOCK // len(lines), 1)
    for start in range(0, len(lines), height):
        cosines = np.abs(lines[start : start + height].conj() @ lines[start:].T)
        np.fill_diagonal(cosines, 0)
        largest = max(largest, float(cosines.max()))
    return min(largest, 1.0)


def welch_bound(rows: int, columns: int) -> float:
    """No matrix of this shape, real or complex, has a lower coherence."""
    return math.sqrt((columns - rows) / (rows * (columns - 1))) if columns > rows else 0.0
