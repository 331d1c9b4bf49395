"""Complex basis pursuit by Douglas-Rachford splitting, with Anderson's extrapolation. Compiled.

The problem is: minimise Σ|c| subject to ‖gains · Vc − target‖ ≤ radius, for orthonormal rows V.
A round shrinks the moduli of a point w to get c, and projects 2c − w onto the constraint. Vw is
carried along with w, so that a round costs one product with Vᴴ and one with a few columns of V.
"""

import numba
import numpy as np

from csbench.core.compiled import OPTIONS, compiled

# The rounds that the extrapolation combines.
MEMORY = 8

_part = numba.njit(**OPTIONS)


@_part
def correction(
    gains: np.ndarray, misfit: np.ndarray, radius: float, weight: float, dual: np.ndarray
) -> float:
    """Adding Vᴴ(gains · dual) is the least move that brings this misfit within the radius.

    What remains is misfit / (1 + weight · gains²). Returns that weight, starting from the last.
    """
    rank = len(gains)
    if radius == 0:
        for i in range(2 * rank):
            dual[i] = -misfit[i] / gains[i % rank] ** 2
        return weight
    for _ in range(60):  # Newton's method on 1 / length, which is nearly linear in the weight.
        square, slope = 0.0, 0.0
        for i in range(rank):
            kept = 1 / (1 + weight * gains[i] ** 2)
            left = (misfit[i] ** 2 + misfit[rank + i] ** 2) * kept * kept
            square += left
            slope += left * kept * gains[i] ** 2
        excess = np.sqrt(square) / radius - 1
        weight = max(weight + excess * square / slope, 0.0) if slope > 0 else 0.0
        if (weight == 0 and excess < 0) or abs(excess) < 1e-6:
            break
    for i in range(rank):
        share = -weight / (1 + weight * gains[i] ** 2)
        dual[i], dual[rank + i] = share * misfit[i], share * misfit[rank + i]
    return weight


@_part
def _extrapolate(
    images: np.ndarray, moves: np.ndarray, gram: np.ndarray, done: int, point: np.ndarray
) -> None:
    """Set the point to the affine mix of the latest images whose mixed move is shortest."""
    count, newest = min(done + 1, MEMORY), done % MEMORY
    for i in range(count):
        gram[i, newest] = gram[newest, i] = np.dot(moves[i], moves[newest])
    system = np.empty((count, count + 1))
    for i in range(count):
        for j in range(count):
            system[i, j] = gram[i, j]
        system[i, i], system[i, count] = gram[i, i] * (1 + 1e-8), 1.0
    for i in range(count):  # Gauss-Jordan, which needs no pivoting on a positive matrix.
        for j in range(count):
            share = system[j, i] / system[i, i] if j != i else 0.0
            for k in range(count + 1):
                system[j, k] -= share * system[i, k]
    total = 0.0
    for i in range(count):
        total += system[i, count] / system[i, i]
    for j in range(len(point)):
        point[j] = 0.0
    for i in range(count):
        share = system[i, count] / system[i, i] / total
        for j in range(len(point)):
            point[j] += share * images[i, j]


@compiled
def split(
    columns: np.ndarray,
    gains: np.ndarray,
    target: np.ndarray,
    radius: float,
    step: float,
    rounds: int,
    tolerance: float,
    point: np.ndarray,
    answer: np.ndarray,
    dual: np.ndarray,
) -> bool:
    """Fill in a feasible answer and a dual vector. Returns whether their gap met the tolerance.

    `point` is the start: w, and then Vw.
    Each vector, and each of V's `columns`, holds its real parts and then its imaginary parts.
    """
    atoms, rank = len(columns), len(gains)
    size = 2 * atoms
    images = np.zeros((MEMORY, len(point)))
    moves, gram = np.zeros((MEMORY, size)), np.zeros((MEMORY, MEMORY))
    kept, misfit, push = np.zeros(atoms), np.zeros(2 * rank), np.zeros(2 * rank)
    weight, gap = 0.0, np.inf
    for done in range(rounds):
        image, move = images[done % MEMORY], moves[done % MEMORY]
        seen = image[size:]
        for i in range(2 * rank):
            seen[i] = 0.0
        for j in range(atoms):
            kept[j] = 1 - step / max(np.sqrt(point[j] ** 2 + point[atoms + j] ** 2), step)
        for j in range(atoms):
            real, imaginary = kept[j] * point[j], kept[j] * point[atoms + j]
            image[j], image[atoms + j] = real, imaginary
            if kept[j] > 0:
                for i in range(rank):
                    seen[i] += columns[j, i] * real - columns[j, rank + i] * imaginary
                for i in range(rank):
                    seen[rank + i] += columns[j, i] * imaginary + columns[j, rank + i] * real
        for half in (0, rank):
            for i in range(rank):
                at = half + i
                misfit[at] = gains[i] * (2 * seen[at] - point[size + at]) - target[at]
        weight = correction(gains, misfit, radius, weight, dual)
        for half in (0, rank):
            for i in range(rank):
                push[half + i] = gains[i] * dual[half + i]
                seen[half + i] += push[half + i]

        total, peak = 0.0, 0.0
        for j in range(atoms):
            real, imaginary = 0.0, 0.0
            for i in range(rank):
                real += columns[j, i] * push[i] + columns[j, rank + i] * push[rank + i]
                imaginary += columns[j, i] * push[rank + i] - columns[j, rank + i] * push[i]
            peak = max(peak, real * real + imaginary * imaginary)
            for at, change in ((j, real), (atoms + j, imaginary)):
                move[at] = image[at] + change - point[at]
                answer[at] = image[at] + move[at]
                image[at] += change
            total += np.sqrt(answer[j] ** 2 + answer[atoms + j] ** 2)
        scale = 1 / np.sqrt(peak) if peak > 0 else 0.0
        for i in range(2 * rank):
            dual[i] *= scale
        gap = 1 - (np.dot(dual, target) - radius * np.sqrt(np.dot(dual, dual))) / total
        if not gap > tolerance:
            break
        _extrapolate(images, moves, gram, done, point)
    return gap <= tolerance
