"""Basis pursuit with complex coefficients, whose ℓ1 norm is the sum of their moduli.

Its path is not piecewise linear, so the fast backend iterates: cheap rounds of splitting first, and
where those are slow, Newton's method from their answer. A duality gap proves the result.
"""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

import numpy as np
import scipy

from csbench.core.complex import interleaved, on_interleaved, paired
from csbench.core.linalg import norms
from csbench.core.progress import Ticker
from csbench.decoders import optimality
from csbench.decoders.reduction import Reduced
from csbench.decoders.synthesis import Synthesis

if TYPE_CHECKING:
    from csbench.decoders.conic import ConicSolver

# The splitting's step is chosen anew after each of these runs. Together they cost about as much as
# ten Newton steps.
ROUNDS = (60, 60, 60, 100, 200)
# The first step, as a share of the shortest feasible answer's typical part along a direction.
FIRST_STEP = 0.3
NEWTON_STEPS = 200


def solve_and_prove(
    reduced: Reduced, synthesis: Synthesis, nonnegative: bool
) -> tuple[np.ndarray, list[str]]:
    """Reduced coefficients and a status for each signal: "failed" where nothing was proved."""
    directions, matrix = reduced.directions, reduced.matrix
    columns = np.ascontiguousarray(_side_by_side(directions.T))
    answers = np.zeros((len(reduced.targets), len(columns)), complex)
    statuses, ticker = [], Ticker("BPDN")
    for i, (target, radius) in enumerate(zip(reduced.targets, reduced.radii, strict=True)):
        ticker.update(f"{i} of {len(answers)} signals")
        # At radius 0, orthonormal rows state the same equations without the ill-conditioning.
        if radius > 0:
            problem = _Problem(directions, matrix, reduced.gains, target, radius)
            unit = 1.0
        else:
            unit = max(float(np.linalg.norm(target / reduced.gains)), 1.0)
            ones = np.ones(len(target))
            problem = _Problem(directions, directions, ones, target / reduced.gains / unit, 0.0)
        with np.errstate(all="ignore"):  # A breakdown gives NaN, which proves nothing.
            answer = _solve(problem, columns)
        if answer is not None and nonnegative:  # It stands only if it came out so anyway.
            signal = synthesis.signals(unit * reduced.units[i] * answer[None])
            answer = answer if signal.min() >= -1e-10 * norms(signal)[0] else None
        statuses.append("failed" if answer is None else "ok")
        answers[i] = 0 if answer is None else unit * answer
    return answers, statuses


def conic_solver(reduced: Reduced, synthesis: Synthesis, nonnegative: bool) -> ConicSolver:
    """For the same problem in real numbers: its answers are the interleaved coefficients."""
    import cvxpy as cp

    from csbench.decoders.conic import ConicSolver

    real_form = dataclasses.replace(
        reduced,
        gains=np.repeat(reduced.gains, 2),
        directions=on_interleaved(reduced.directions),
        targets=interleaved(reduced.targets),
    )
    # Only x ≥ 0 needs the signal, which then is real.
    atoms = synthesis.basis
    basis = interleaved(atoms.conj()) if nonnegative and atoms is not None else None
    return ConicSolver(
        real_form,
        Synthesis(synthesis.mean.real, basis, orthonormal=False),
        nonnegative,
        lambda c: cp.sum(cp.norm(cp.vstack([c[0::2], c[1::2]]), axis=0)),
    )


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
        from csbench.decoders.splitting import correction

        misfit = _side_by_side(self.matrix @ point - self.target)
        dual = np.zeros_like(misfit)
        correction(self.gains, misfit, self.radius, 0.0, dual)
        return point + (_joined(dual).conj() @ self.matrix).conj()


def _side_by_side(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values.real, values.imag], axis=-1)


def _joined(parts: np.ndarray) -> np.ndarray:
    return parts[: len(parts) // 2] + 1j * parts[len(parts) // 2 :]


def _solve(problem: _Problem, columns: np.ndarray) -> np.ndarray | None:
    from csbench.decoders.splitting import split

    rank, atoms = problem.matrix.shape
    if np.linalg.norm(problem.target) <= problem.radius:
        return np.zeros(atoms, complex)
    shortest = problem.nearest_feasible(np.zeros(atoms, complex))
    step = FIRST_STEP * float(np.linalg.norm(shortest)) / np.sqrt(rank)
    found = np.zeros(2 * atoms), np.zeros(2 * rank)
    given = columns, problem.gains, _side_by_side(problem.target), problem.radius
    start, first = np.zeros(2 * (atoms + rank)), step
    for rounds in ROUNDS:
        met = split(*given, step, rounds, optimality.GAP_TOLERANCE / 2, start, *found)
        answer, dual = map(_joined, found)
        if met and problem.is_solved_by(answer, dual):
            return answer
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
) -> np.ndarray | None:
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
            return feasible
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
            return None
        change = paired(solution)
        dual = dual + _line_minimum(problem, point, reach, dual, change) * change
    return None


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
