"""Compiled loops over pairs, for sets so large that they repay numba's import."""

import numpy as np

from csbench.core.compiled import compiled


def squared_distances(points: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return _squared_distances(_padded(points), first, second)


def laplacian_times(
    edges: np.ndarray, first: np.ndarray, second: np.ndarray, values: np.ndarray
) -> np.ndarray:
    return _laplacian_times(edges, first, second, _padded(values))[:, : values.shape[1]]


def _padded(rows: np.ndarray) -> np.ndarray:
    """What does not fill a processor's vector would be summed one value at a time."""
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % 16)))


@compiled
def _squared_distances(points: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = np.empty(len(first), points.dtype)
    for pair in range(len(first)):
        i, j, total = first[pair], second[pair], points.dtype.type(0)
        for k in range(points.shape[1]):
            difference = points[i, k] - points[j, k]
            total += difference * difference
        distances[pair] = total
    return distances


@compiled
def _laplacian_times(
    edges: np.ndarray, first: np.ndarray, second: np.ndarray, values: np.ndarray
) -> np.ndarray:
    product, pull = np.zeros_like(values), np.empty(values.shape[1], values.dtype)
    for pair in range(len(edges)):
        i, j, edge = first[pair], second[pair], edges[pair]
        if edge != 0:
            # Three loops, each writing one row: only then does the compiler vectorise them.
            for k in range(len(pull)):
                pull[k] = edge * (values[i, k] - values[j, k])
            for k in range(len(pull)):
                product[i, k] += pull[k]
            for k in range(len(pull)):
                product[j, k] -= pull[k]
    return product


@compiled
def to_distortions(
    values: np.ndarray, inverse_lengths: np.ndarray, top_doubts: np.ndarray, side_doubts: np.ndarray
) -> None:
    """A tile's squared distances become |gain − 1| plus its doubt, in place and in one pass."""
    one = values.dtype.type(1)
    for i in range(len(top_doubts)):
        row, inverses, doubt = values[i], inverse_lengths[i], top_doubts[i]
        for j in range(len(side_doubts)):
            row[j] = abs(row[j] * inverses[j] - one) + (doubt + side_doubts[j]) * inverses[j]
