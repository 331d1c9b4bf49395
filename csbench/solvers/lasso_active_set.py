"""The LASSO path in a few leaps: an active-set method that takes many columns at a time.

For an active set S with signs s, and G = A_SᵀA_S, the solution at any λ is

    c_S = fit − λ · pull,    G · fit = A_Sᵀy,    G · pull = s.

A leap adds the columns whose correlation exceeds λ, halves λ, and drops those whose coefficient
has the wrong sign. It looks at all the columns about as often as the path does for one event.
It need not end, so it gives up early. Nothing here is trusted: the caller checks every answer.
"""

import numpy as np

from csbench.core.compiled import compiled
from csbench.solvers.lasso_path import dot, helper

# A leap fills at most this share of the room left in the active set.
GROWTH = 0.15
# Near a full set, each leap undoes the last one, and the path does better.
FULLEST = 0.75
MAX_SOLVES = 120


@helper
def _combine(
    out: np.ndarray, rows: np.ndarray, chosen: np.ndarray, factors: np.ndarray, count: int
) -> None:
    """out −= factors[:count] @ rows[chosen[:count]]."""
    for i in range(0, count - 3, 4):
        a, b, c, d = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        p, q, r, s = chosen[i], chosen[i + 1], chosen[i + 2], chosen[i + 3]
        for j in range(len(out)):
            out[j] -= a * rows[p, j] + b * rows[q, j] + c * rows[r, j] + d * rows[s, j]
    for i in range(count - count % 4, count):
        a, p = factors[i], chosen[i]
        for j in range(len(out)):
            out[j] -= a * rows[p, j]


@helper
def _append(
    columns: np.ndarray,
    gram: np.ndarray,
    factor: np.ndarray,
    active: np.ndarray,
    count: int,
    known: int,
) -> bool:
    """Finish row `count` of G's Cholesky factor, from column `known`; False if G gets singular.

    The diagonal holds reciprocals.
    """
    row, column = factor[count], active[count]
    for j in range(known, count + 1):
        other = active[j]
        row[j] = (
            gram[column, other]
            if len(gram)
            else dot(columns[column], columns[other], columns.shape[1])
        )
    for j in range(known, count):
        row[j] = (row[j] - dot(row, factor[j], j)) * factor[j, j]
    square = row[count] - dot(row, row, count)
    is_independent = square > 1e-11 * row[count]
    row[count] = 1 / np.sqrt(square)
    return is_independent


@helper
def _solve(factor: np.ndarray, vector: np.ndarray, out: np.ndarray, count: int) -> float:
    """out = G⁻¹ · vector. Returns vectorᵀ · out."""
    for i in range(count):
        out[i] = (vector[i] - dot(factor[i], out, i)) * factor[i, i]
    square = dot(out, out, count)
    for i in range(count - 1, -1, -1):
        value = out[i] * factor[i, i]
        out[i] = value
        for j in range(i):
            out[j] -= value * factor[i, j]
    return square


@compiled
def leap_to_end(
    columns: np.ndarray,
    gram: np.ndarray,
    nonnegative: bool,
    target: np.ndarray,
    radius: float,
    factor: np.ndarray,
    answer: np.ndarray,
    dual: np.ndarray,
) -> None:
    """Write what `lasso_path.follow_path` would into `answer` and `dual`, or zeros on giving up.

    `gram` may be empty, which is slower. `factor` is room for rank × rank numbers.
    """
    atoms, rank = columns.shape
    wide, narrow = np.zeros((3, atoms)), np.zeros((6, rank))
    initial, correlations, excess = wide[0], wide[1], wide[2]
    signs, overlaps, fit = narrow[0], narrow[1], narrow[2]
    pull, values, residual = narrow[3], narrow[4], narrow[5]
    integers = np.zeros((2, max(atoms, rank)), np.int64)
    active, violators = integers[0], integers[1]
    # A literal 0 would have each helper compiled twice.
    count, zero, level, end = np.int64(0), np.int64(0), 0.0, -1.0
    solves, is_exact = 0, False
    for j in range(atoms):
        initial[j] = correlations[j] = dot(target, columns[j], rank)
        level = max(level, initial[j] if nonnegative else abs(initial[j]))
        answer[j] = 0.0
    for i in range(rank):
        dual[i] = 0.0
    level, length = level / 2, dot(target, target, rank)
    if level == 0 or length <= radius**2:
        return

    while True:
        for i in range(count):
            correlations[active[i]] = 0.0
        found = 0
        for j in range(atoms):
            size = correlations[j] if nonnegative else abs(correlations[j])
            if size > level * (1 + 1e-8) + 1e-14:
                violators[found], excess[found] = j, size
                found += 1
        if found == 0 and level == end:
            break
        room = max(1, int(GROWTH * (rank - count)))
        for _ in range(min(found, room)):
            worst = 0
            for i in range(found):
                worst = i if excess[i] > excess[worst] else worst
            column, excess[worst] = violators[worst], 0.0
            active[count], overlaps[count] = column, initial[column]
            signs[count] = 1.0 if correlations[column] > 0 else -1.0
            count += _append(columns, gram, factor, active, count, zero)
        aim = level / 2 if found <= room else level

        while True:
            solves += 1
            if solves > MAX_SOLVES or not 0 < count < FULLEST * rank:
                return
            misfit = length - _solve(factor, overlaps, fit, count)
            growth = _solve(factor, signs, pull, count)
            is_exact = radius == 0 and misfit < 1e-13
            # An exact fit ends at λ = 0, and a tiny λ shows the signs on the way there.
            end = 1e-8 if is_exact else np.sqrt(max(radius**2 - misfit, 0.0) / growth)
            level = end if is_exact else max(aim, end)
            kept, known = zero, count
            for i in range(count):
                values[kept] = fit[i] - level * pull[i]
                if values[kept] * signs[i] <= 0:
                    known = min(known, np.int64(i))
                elif known == count:
                    kept += 1
                else:  # The factor's columns before the first drop stay as they are.
                    active[kept], overlaps[kept], signs[kept] = active[i], overlaps[i], signs[i]
                    for j in range(known):
                        factor[kept, j] = factor[i, j]
                    kept += _append(columns, gram, factor, active, kept, known)
            if kept == count:
                break
            count = kept

        for i in range(rank):
            residual[i] = target[i]
        if len(gram):
            for j in range(atoms):
                correlations[j] = initial[j]
            _combine(correlations, gram, active, values, count)
        else:
            _combine(residual, columns, active, values, count)
            for j in range(atoms):
                correlations[j] = dot(residual, columns[j], rank)

    for i in range(count):
        answer[active[i]] = fit[i] if is_exact else values[i]
        values[i] = -pull[i] if is_exact else values[i] / level
    for i in range(rank):
        dual[i] = 0.0 if is_exact else target[i] / level
    _combine(dual, columns, active, values, count)
