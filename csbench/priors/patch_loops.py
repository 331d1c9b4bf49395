"""The patch prior's inner loops. numba is slow to import: import this module inside functions."""

import numpy as np

from csbench.core.compiled import compiled

# So many points are multiplied at once, to stay in the processor's nearest cache.
CACHED = 96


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
def products(coordinates: np.ndarray, leading: int) -> np.ndarray:
    """Those of all pairs of leading rows, as `tril_indices` lists them; then all squares."""
    size, count = coordinates.shape
    found, place = np.empty((leading * (leading - 1) // 2 + size, count), np.float32), 0
    for i in range(leading):
        for j in range(i):
            for number in range(count):
                found[place, number] = coordinates[i, number] * coordinates[j, number]
            place += 1
    for i in range(size):
        for number in range(count):
            found[place + i, number] = coordinates[i, number] * coordinates[i, number]
    return found


@compiled
def largest(scores: np.ndarray, constants: np.ndarray, count: int) -> np.ndarray:
    """For each row, the columns with the `count` largest sums of score and constant.

    A sum's bits become an integer in the same order, whose last bits give way to the column.
    Then plain maxima, which the processor takes many at a time, find the columns too.
    """
    found, sums = np.empty((len(scores), count), np.intp), np.empty(scores.shape[1], np.float32)
    keys, lowest, last_bits = sums.view(np.int32), np.int32(-(2**31)), 1
    while last_bits < len(keys) - 1:
        last_bits = 2 * last_bits + 1
    for number in range(len(scores)):
        for column in range(len(keys)):
            sums[column] = scores[number, column] + constants[column]
        for column in range(len(keys)):
            ordered = keys[column] ^ (keys[column] >> 31 & 2**31 - 1)
            keys[column] = ordered & ~last_bits | column
        for rank in range(count):
            best = lowest
            for column in range(len(keys)):
                best = max(best, keys[column])
            found[number, rank] = best & last_bits
            keys[best & last_bits] = lowest
    return found


@compiled
def multiplied(
    points: np.ndarray, chosen: np.ndarray, matrices: np.ndarray, in_place: bool
) -> np.ndarray:
    """xᵀMx for each point x and each of its `chosen` matrices M; or x becomes Mx, `in_place`.

    A choice past the last matrix gives 0.
    """
    count, size, listed = chosen.shape[1], points.shape[1], chosen.ravel()
    ends = np.cumsum(np.bincount(listed))
    starts, order, forms = ends.copy(), np.empty(len(listed), np.intp), np.zeros(len(listed))
    for place in range(len(listed)):
        starts[listed[place]] -= 1
        order[starts[listed[place]]] = place
    gathered, found = np.empty((CACHED, size), np.float32), np.empty((CACHED, size), np.float32)
    for index in range(min(len(ends), len(matrices))):
        for start in range(starts[index], ends[index], CACHED):
            places = order[start : min(start + CACHED, ends[index])]
            for row in range(len(places)):
                number = places[row] // count
                for i in range(size):
                    gathered[row, i] = points[number, i]
            np.dot(gathered[: len(places)], matrices[index], found[: len(places)])
            for row in range(len(places)):
                place, form = places[row], np.float32(0)
                if in_place:
                    for i in range(size):
                        points[place // count, i] = found[row, i]
                else:
                    for i in range(size):
                        form += found[row, i] * gathered[row, i]
                    forms[place] = form
    return forms.reshape(chosen.shape)
