"""Basis pursuit with complex coefficients, whose ℓ1 norm is the sum of their moduli.

Its path is not piecewise linear, so the fast backend iterates: cheap rounds of splitting first, and
where those are slow, Newton's method from their answer. A duality gap proves the result.
"""

import dataclasses

import numpy as np
import scipy

from csbench.core.complex import interleaved, paired
from csbench.core.progress import Ticker
from csbench.solvers import optimality
from csbench.solvers.complex_l1_splitting import correction, split

# The splitting's step is chosen anew after each of these runs. Together they cost about as much as
# ten Newton steps.
ROUNDS = (60, 60, 60, 100, 200)
# The first step, as a share of the shortest feasible answer's typical part along a direction.
FIRST_STEP = 0.3
NEWTON_STEPS = 200


def solve(
    directions: np.ndarray, gains: np.ndarray, targets: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """An answer and a dual vector for each target."""
    matrix, columns = gains[:, None] * directions, np.ascontiguousarray(_side_by_side(directions.T))
    answers, duals = np.empty((len(targets), len(columns)), complex), np.empty_like(targets)
    ticker = Ticker("BPDN")
    for i, (target, radius) in enumerate(zip(targets, radii, strict=True)):
        ticker.update(f"{i} of {len(targets)} signals")
        answers[i], duals[i] = _solve(_Problem(directions, matrix, gains, target, radius), columns)
    return answers, duals


@dataclasses.dataclass(frozen=True, eq=False)
class _Problem:
    """Minimise Σ|c| subject to ‖matrix · c − target‖ ≤ radius; matrix = gains · directions."""

    directions: np.ndarray
    matrix: np.ndarray
    gains: np.ndarray
    target: np.ndarray
    radius: float

    def is_solved_by(self, answer: np.ndarray, dual: np.ndarray) -> bool:
        problem = self.matrix, self.target[None], np.array([self.radius]), None
        return bool(optimality.is_optimal(*problem, answer[None], dual[None])[0])

    def nearest_feasible(self, point: np.ndarray) -> np.ndarray:
        misfit = _side_by_side(self.matrix @ point - self.target)
        dual = np.zeros_like(misfit)
        correction(self.gains, misfit, self.radius, 0.0, dual)
        return point + (_joined(dual).conj() @ self.matrix).conj()


def _side_by_side(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values.real, values.imag], axis=-1)


def _joined(parts: np.ndarray) -> np.ndarray:
    return parts[: len(parts) // 2] + 1j * parts[len(parts) // 2 :]


def _solve(problem: _Problem, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rank, atoms = problem.matrix.shape
    if np.linalg.norm(problem.target) <= problem.radius:
        return np.zeros(atoms), np.zeros(rank)
    shortest = problem.nearest_feasible(np.zeros(atoms, complex))
    step = FIRST_STEP * float(np.linalg.norm(shortest)) / np.sqrt(rank)
    found = np.zeros(2 * atoms), np.zeros(2 * rank)
    given = columns, problem.gains, _side_by_side(problem.target), problem.radius
    start, first = np.zeros(2 * (atoms + rank)), step
    for rounds in ROUNDS:
        met = split(*given, step, rounds, optimality.GAP_TOLERANCE / 2, start, *found)
        answer, dual = map(_joined, found)
        if met and problem.is_solved_by(answer, dual):
            return answer, dual
        pull = (dual.conj() @ problem.matrix).conj()
        moduli = np.abs(answer + step * pull) - step
        step = _next_step(problem, moduli[moduli > 0], step, first)
        point = answer + step * pull
        start = np.concatenate([_side_by_side(point), _side_by_side(problem.directions @ point)])
    return _newton(problem, answer, dual, step)


def _next_step(problem: _Problem, moduli: np.ndarray, step: float, largest: float) -> float:
    """Splitting is quickest when it shrinks by about the size of the smaller coefficients."""
    if not moduli.size:
        return step / 2
    wanted = 5 * np.sort(moduli)[len(moduli) // 4]
    if problem.radius > 0 and 2 * len(moduli) < len(problem.target):
        wanted = min(wanted, problem.radius)  # Those that fit the noise have yet to appear.
    return float(np.clip(wanted, step / 100, largest))


def _newton(
    problem: _Problem, centre: np.ndarray, dual: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """The proximal point method, with semismooth Newton steps on each subproblem's dual.

    That dual is to minimise ‖c‖² / 2σ − Re uᴴy + ε‖u‖ over u, where c is centre + σAᴴu with its
    moduli shrunk by σ. Near its minimum, c becomes the centre and σ, the `reach`, grows.
    """
    matrix, target, radius = problem.matrix, problem.target, problem.radius
    reach = 30 * step
    for _ in range(NEWTON_STEPS):
        point = centre + reach * (dual.conj() @ matrix).conj()
        answer, length = _shrunk(point, reach), np.linalg.norm(dual)
        gradient = matrix @ answer - target + radius * dual / length
        error = np.linalg.norm(gradient / problem.gains)
        moved = np.linalg.norm(answer - centre)
        if moved < 1e-5 * reach and problem.is_solved_by(
            feasible := problem.nearest_feasible(answer), dual
        ):
            return feasible, dual
        if error <= 0.03 * moved:
            centre, reach = answer, min(5 * reach, 1e7 * step)
            continue
        hessian = _curvature(matrix, point, reach)
        unit = interleaved(dual) / length
        hessian = scipy.linalg.blas.dsyr(-radius / length, unit, a=hessian, overwrite_a=True)
        damping = (0.03 * error + 1e-13 * reach) * np.repeat(problem.gains, 2) ** 2
        hessian[np.diag_indices(len(unit))] += radius / length + damping
        _, solution, failed = scipy.linalg.lapack.dposv(
            hessian, -interleaved(gradient), overwrite_a=True
        )
        if failed or not np.isfinite(solution).all():
            break
        change = paired(solution)
        dual = dual + _line_minimum(problem, point, reach, dual, change) * change
    return np.nan * centre, dual


def _shrunk(point: np.ndarray, by: float) -> np.ndarray:
    return point * (1 - by / np.maximum(np.abs(point), by))


def _curvature(matrix: np.ndarray, point: np.ndarray, reach: float) -> np.ndarray:
    """The upper triangle of the Hessian of ‖c‖² / 2σ in the interleaved dual vector."""
    moduli = np.abs(point)
    active = np.flatnonzero(moduli > reach)
    # Shrinking passes a change of modulus whole, and a change of phase in part.
    along = matrix.T[active] * (point[active] / moduli[active])[:, None]
    across = along * (1j * np.sqrt(1 - reach / moduli[active]))[:, None]
    factor = interleaved(np.vstack([along, across, np.zeros(len(matrix))]))
    return scipy.linalg.blas.dsyrk(reach, factor.T)


def _line_minimum(
    problem: _Problem, point: np.ndarray, reach: float, dual: np.ndarray, change: np.ndarray
) -> float:
    """Roughly, and at most 1. It goes by the slope, as rounding hides the last changes of value."""
    turn, pull = (change.conj() @ problem.matrix).conj(), np.vdot(change, problem.target).real

    def slope(length: float) -> float:
        moved = dual + length * change
        ball = problem.radius * np.vdot(change, moved).real / np.linalg.norm(moved)
        return np.vdot(turn, _shrunk(point + length * reach * turn, reach)).real - pull + ball

    low, high, length, flat = 0.0, 1.0, 1.0, -0.3 * slope(0)
    for _ in range(30):
        found = slope(length)
        if found <= flat and (found >= -flat or length == 1):
            break
        low, high = (low, length) if found > 0 else (length, high)
        length = (low + high) / 2
    return length
