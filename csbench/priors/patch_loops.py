"""The patch prior's inner loops. numba is slow to import: import this module inside functions."""

import numpy as np

from csbench.core.compiled import compiled


@compiled
def cut(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A patch for each line of `rows` with each of `columns`, less its mean; and the means."""
    height, width = rows.shape[1], columns.shape[1]
    details = np.empty((len(rows) * len(columns), height * width), np.float32)
    means, patch = np.empty(len(details)), np.empty(height * width)
    for number in range(len(details)):
        down, across = rows[number // len(columns)], columns[number % len(columns)]
        for i in range(height):
            for j in range(width):
                patch[i * width + j] = image[down[i], across[j]]
        means[number] = patch.mean()
        for place in range(len(patch)):
            details[number, place] = patch[place] - means[number]
    return details, means


@compiled
def pasted(
    details: np.ndarray,
    means: np.ndarray,
    says: np.ndarray,
    taper: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """The image that `cut` took apart. Overlaps are averaged, with weights of say times taper."""
    sums = np.zeros((rows.max() + 1, columns.max() + 1, 2))
    height, width = taper.shape
    for number in range(len(details)):
        down, across = rows[number // len(columns)], columns[number % len(columns)]
        for i in range(height):
            for j in range(width):
                weight = says[number] * taper[i, j]
                sums[down[i], across[j], 0] += weight * (
                    means[number] + details[number, i * width + j]
                )
                sums[down[i], across[j], 1] += weight
    return sums[..., 0] / sums[..., 1]


@compiled
def products(points: np.ndarray, leading: int) -> np.ndarray:
    """Those of all pairs of leading coordinates, as `tril_indices` lists them; then all squares."""
    pairs = leading * (leading - 1) // 2
    found = np.empty((len(points), pairs + points.shape[1]), np.float32)
    for number in range(len(points)):
        point, place = points[number], 0
        for i in range(leading):
            for j in range(i):
                found[number, place + j] = point[i] * point[j]
            place += i
        for i in range(len(point)):
            found[number, pairs + i] = point[i] * point[i]
    return found


@compiled
def largest(scores: np.ndarray, constants: np.ndarray, count: int) -> np.ndarray:
    """For each row, the columns with the `count` largest sums of score and constant."""
    found, best = np.zeros((len(scores), count), np.intp), np.empty(count, np.float32)
    for number in range(len(scores)):
        bar = np.float32(-np.inf)
        best[:] = bar
        for column in range(scores.shape[1]):
            score = scores[number, column] + constants[column]
            if score > bar:
                place = count - 1
                while place and score > best[place - 1]:
                    best[place], found[number, place] = best[place - 1], found[number, place - 1]
                    place -= 1
                best[place], found[number, place] = score, column
                bar = best[-1]
    return found


@compiled
def multiplied(
    points: np.ndarray, chosen: np.ndarray, matrices: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mx for each point x and each of its `chosen` matrices M, the row that holds it, and xᵀMx."""
    count, size = chosen.shape[1], points.shape[1]
    ends = np.cumsum(np.bincount(chosen.ravel()))
    starts, places = ends.copy(), np.empty(chosen.shape, np.intp)
    gathered = np.empty((chosen.size, size), np.float32)
    for number in range(len(points)):
        for rank in range(count):
            starts[chosen[number, rank]] -= 1
            place = starts[chosen[number, rank]]
            places[number, rank] = place
            for i in range(size):
                gathered[place, i] = points[number, i]
    found, forms = np.empty_like(gathered), np.zeros(chosen.shape)
    for index in range(len(ends)):
        start, end = starts[index], ends[index]
        if start < end:
            np.dot(gathered[start:end], matrices[index], found[start:end])
    for number in range(len(points)):
        for rank in range(count):
            place, form = places[number, rank], np.float32(0)
            for i in range(size):
                form += found[place, i] * points[number, i]
            forms[number, rank] = form
    return found, places, forms
