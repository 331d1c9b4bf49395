"""The LASSO path, compiled: lower λ in ½‖Ac − y‖² + λ Σ wⱼ|cⱼ|, c ≥ floor, until ‖Ac − y‖ = ε.

Between two events (a column joins or leaves the active set S) everything is affine in λ:

    correlations Aᵀ(y − Ac) = base[:n] + λ · slope[:n]
    residual     y − Ac     = base[n:first_slot] + λ · slope[n:first_slot]
    the active c            = base[first_slot:] + λ · slope[first_slot:]

The table has a row [Aᵀq | q | −u] for each vector q = A_S u of an orthonormal basis of the active
columns. An event adds or drops one row, and moves `base` and `slope` along that row.

The quick mode gets new rows from the Gram matrix and leaves the q part out. The careful mode
orthogonalises explicitly, which does not square the condition number. Nothing here is trusted:
the caller checks every answer.
"""

from collections.abc import Callable

import numba
import numpy as np

from csbench.core.compiled import OPTIONS, compiled

# Stands for "no limit"; unlike infinity, it never turns into NaN.
_FAR = 1e100
# Python never calls a helper, and leaving its wrappers out shortens the compilation.
_NO_WRAPPERS: dict = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
helper: Callable = numba.njit(**_NO_WRAPPERS, **OPTIONS)


def workspace(rank: int, atoms: int) -> np.ndarray:
    """Room for the table. Each row starts on a cache line, which vector loads need for speed."""
    width = -(-(atoms + 2 * rank) // 8) * 8
    memory = np.empty(rank * width + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + rank * width].reshape(rank, width)


@helper
def dot(left: np.ndarray, right: np.ndarray, count: int) -> float:
    total = 0.0
    for j in range(count):
        total += left[j] * right[j]
    return total


@helper
def _subtract_rows(
    out: np.ndarray, rows: np.ndarray, factors: np.ndarray, widths: np.ndarray, count: int
) -> None:
    """out −= factors @ rows[:count]. Row i is zero from widths[i] on, and widths never fall."""
    blocks = count // 4
    for block in range(blocks):
        i = 4 * block
        a, b, c, d = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(widths[i + 3]):
            out[j] -= a * rows[i, j] + b * rows[i + 1, j] + c * rows[i + 2, j] + d * rows[i + 3, j]
    for i in range(4 * blocks, count):
        a = factors[i]
        for j in range(widths[i]):
            out[j] -= a * rows[i, j]


@helper
def _rotate_out(
    out: np.ndarray, table: np.ndarray, widths: np.ndarray, count: int, slot: int
) -> None:
    """Rotate the rows until only one uses `slot`, and move that one from the table to `out`."""
    first = 0
    while first < count - 1 and table[first, slot] == 0:
        first += 1
    for j in range(len(out)):
        out[j] = table[first, j]
    for i in range(first + 1, count):
        length = np.sqrt(out[slot] ** 2 + table[i, slot] ** 2)
        cosine, sine = out[slot] / length, table[i, slot] / length
        kept, below = table[i - 1], table[i]
        for j in range(widths[i]):
            carried, entry = out[j], below[j]
            kept[j] = cosine * entry - sine * carried
            out[j] = cosine * carried + sine * entry
        kept[slot] = 0.0
        widths[i - 1] = widths[i]


@helper
def _next_event(
    base: np.ndarray,
    slope: np.ndarray,
    limits: np.ndarray,
    times: np.ndarray,
    atoms: int,
    first_slot: int,
    width: int,
    noise: float,
) -> tuple[int, float]:
    """The entry that first meets a limit as λ falls, and that λ; 0 if none does.

    A correlation stays between λ · limits, a slot between its limits. Only an entry that would
    end up outside at λ = 0 can cross; one that rounding has pushed outside crosses at once.
    """
    for j in range(atoms):
        value, below, above = base[j], slope[j] - limits[0, j], limits[1, j] - slope[j]
        time = abs(value) / max(above if value > 0 else below, 1e-30)
        times[j] = time if abs(value) > noise else 0.0
    for j in range(np.uint64(first_slot), np.uint64(width)):
        above, below, speed = base[j] - limits[1, j], limits[0, j] - base[j], slope[j]
        excess = max(above, below)
        time = excess / max(-speed if above > below else speed, 1e-30)
        times[j] = time if excess > 1e-13 else 0.0
    # Positive floats sort like their bits, and an integer maximum vectorises.
    bits, latest = times.view(np.int64), 0
    for j in range(width):
        latest = max(latest, bits[j])
    entry = 0
    for j in range(width):
        entry = max(entry, j if bits[j] == latest else 0)
    return entry, times[entry] if times[entry] > 1e-50 else 0.0


@helper
def _project_out(
    vector: np.ndarray,
    columns: np.ndarray,
    table: np.ndarray,
    factors: np.ndarray,
    widths: np.ndarray,
    count: int,
) -> float:
    """Make the q part orthogonal to the table's, renew the Aᵀq part, and return ‖q‖²."""
    atoms, rank = columns.shape
    part = vector[atoms : atoms + rank]
    for i in range(count):
        factors[i] = dot(part, table[i, atoms : atoms + rank], rank)
    _subtract_rows(vector, table, factors, widths, count)
    for j in range(atoms):
        vector[j] = dot(part, columns[j], rank)
    return dot(part, part, rank)


@compiled
def follow_path(
    columns: np.ndarray,
    gram: np.ndarray,
    weights: np.ndarray,
    floor: np.ndarray,
    target: np.ndarray,
    radius: float,
    table: np.ndarray,
    answer: np.ndarray,
    dual: np.ndarray,
) -> None:
    """Write the end of the path into `answer`, and the residual over λ into `dual`.

    `columns` is Aᵀ, with ‖A‖₂ ≤ 1 and ‖y‖ ≤ 1; floor ≤ 0. An empty `gram` selects the careful
    mode. If the radius is out of reach, the path ends at λ = 0, on the closest fit.
    """
    atoms, rank = columns.shape
    careful = len(gram) == 0
    first_slot = atoms + rank if careful else atoms
    size = table.shape[1]
    vectors = np.zeros((7, size))
    base, slope, row, times, factors = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    limits = vectors[5:]
    integers = np.zeros((2, size), np.int64)
    widths, owner = integers[0], integers[1]  # owner[slot] is 1 + its column, or 0 if it is free.

    for j in range(atoms):
        base[j], answer[j] = dot(target, columns[j], rank), 0.0
        limits[0, j], limits[1, j] = -weights[j] if floor[j] < 0 else -_FAR, weights[j]
    for j in range(first_slot - atoms):
        base[atoms + j] = target[j]
    # ‖residual‖² = misfit + λ² · growth, as its two parts are orthogonal.
    misfit, growth = dot(target, target, rank), 0.0
    # A literal 0 would have each helper compiled twice.
    count, width, level = np.int64(0), first_slot, 0.0

    for _ in range(50 * rank + 4 * atoms):
        noise = 1e-14 * np.sqrt(misfit) if careful else 1e-12
        if count == rank or (careful and misfit < 1e-28):
            misfit, noise = 0.0, _FAR
        entry, level = _next_event(base, slope, limits, times, atoms, first_slot, width, noise)
        spare = radius**2 - max(misfit, 0.0)
        if level == 0 or level**2 * growth <= spare:
            level = np.sqrt(spare / growth) if spare > 0 and growth > 0 else 0.0
            break

        if entry < atoms:
            slot = first_slot
            while owner[slot]:
                slot += 1
            for j in range(size):
                row[j] = 0.0
            row[slot] = -1.0
            for i in range(count):
                factors[i] = table[i, entry]
            if careful:
                for j in range(rank):
                    row[atoms + j] = columns[entry, j]
                _subtract_rows(row, table, factors, widths, count)
                square = _project_out(row, columns, table, factors, widths, count)
            else:
                for j in range(atoms):
                    row[j] = gram[entry, j]
                _subtract_rows(row, table, factors, widths, count)
                square = row[entry]
            if square <= (1e-27 if careful else 1e-11 * gram[entry, entry]):
                base[entry] = 0.0  # It lies in the active columns' span: this was rounding.
                continue

            scale = 1 / np.sqrt(square)
            limit = limits[1, entry] if base[entry] > 0 else limits[0, entry]
            shift, turn = -base[entry] * scale, (limit - slope[entry]) * scale
            misfit, growth = misfit - shift**2, growth + turn**2
            for j in range(size):
                row[j] *= scale
            for j in range(size):
                table[count, j] = row[j]
            width = max(width, slot + 1)
            widths[count], owner[slot] = width, entry + 1
            count += 1
            base[slot], slope[slot] = answer[entry], 0.0
            limits[0, slot] = 0.0 if limit > 0 else floor[entry]
            limits[1, slot] = _FAR if limit > 0 else 0.0
            limits[0, entry], limits[1, entry] = -_FAR, _FAR
        else:
            slot, entry = entry, owner[entry] - 1
            rest = limits[1, slot] if base[slot] > limits[1, slot] else limits[0, slot]
            _rotate_out(row, table, widths, count, slot)
            count -= 1
            shift, turn = (rest - base[slot]) / row[slot], -slope[slot] / row[slot]
            misfit, growth = misfit + shift**2, growth - turn**2
            answer[entry], owner[slot] = rest, 0
            limits[0, slot], limits[1, slot] = -_FAR, _FAR
            limits[0, entry] = -weights[entry] if floor[entry] < rest else -_FAR
            limits[1, entry] = -weights[entry] if rest < 0 else weights[entry]
        for j in range(width):
            base[j] += shift * row[j]
            slope[j] += turn * row[j]
        if careful:
            misfit = _project_out(base, columns, table, factors, widths, count)
            growth = dot(slope[atoms:first_slot], slope[atoms:first_slot], rank)

    for slot in range(first_slot, width):
        if owner[slot]:
            answer[owner[slot] - 1] = base[slot] + level * slope[slot]
    share = 1 / level if level > 0 and misfit > 0 else 0.0
    if careful:
        for i in range(rank):
            dual[i] = slope[atoms + i] + share * base[atoms + i]
        return
    # Without the q part, dual = (y − Ac) / λ; or its limit, where that would be 0 / 0.
    share = share if misfit > 1e-14 else 0.0
    for j in range(atoms):
        row[j] = share * answer[j]
    for slot in range(first_slot, width):
        if owner[slot] and share == 0:
            row[owner[slot] - 1] = slope[slot]
    for i in range(rank):
        dual[i] = share * target[i]
    for j in range(atoms):
        factor = row[j]
        if factor != 0:
            for i in range(rank):
                dual[i] -= factor * columns[j, i]
