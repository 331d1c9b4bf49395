"""Compiled loops over pairs, for sets so large that they repay numba's import."""

import numpy as np

from csbench.core.compiled import compiled


@compiled
def squared_distances(points: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = np.empty(len(first), points.dtype)
    for pair in range(len(first)):
        i, j, total = first[pair], second[pair], points.dtype.type(0)
        for k in range(points.shape[1]):
            difference = points[i, k] - points[j, k]
            total += difference * difference
        distances[pair] = total
    return distances


@compiled
def laplacian_times(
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
