"""Minimises a norm under the measurement constraint, through cvxpy and Clarabel."""

import contextlib
import warnings
from collections.abc import Callable, Sequence

import cvxpy as cp
import numpy as np
import scipy

from csbench.core.complex import interleaved, on_interleaved
from csbench.core.layout import Shape
from csbench.core.progress import Ticker
from csbench.solvers.reduction import FEASIBILITY_TOLERANCE, Reduced

# Clarabel aims at 1e-8. When it stalls short of that, it says "almost solved" only within these.
_SETTINGS = {
    "max_threads": 1,
    "tol_gap_abs": 1e-9,
    "reduced_tol_gap_abs": 1e-6,
    "reduced_tol_gap_rel": 1e-6,
    "reduced_tol_feas": 1e-6,
    # Twice as fast on one thread as the default, which is faer on problems this dense.
    "direct_solve_method": "qdldl",
}


def sum_of_moduli(parts: cp.Variable) -> cp.Expression:
    return cp.sum(cp.norm(cp.vstack([parts[0::2], parts[1::2]]), axis=0))


def total_variation(signal: cp.Variable, shape: Shape, isotropic: bool) -> cp.Expression:
    channels, height, width = shape
    down = scipy.sparse.kron(_steps(height), scipy.sparse.eye_array(width), format="csr")
    across = scipy.sparse.kron(scipy.sparse.eye_array(height), _steps(width), format="csr")
    axes = [down, across] if min(height, width) > 1 else [down + across]
    planes = [signal[c * height * width : (c + 1) * height * width] for c in range(channels)]
    groups = [axes] if isotropic else [[axis] for axis in axes]
    steps = [[axis @ plane for axis in group for plane in planes] for group in groups]
    return cp.sum(
        [cp.sum(cp.norm(cp.vstack(own), axis=0)) if own[1:] else cp.norm1(own[0]) for own in steps]
    )


def _steps(length: int) -> scipy.sparse.dia_array:
    """Forward differences; the last sample has no neighbour, and so a step of zero."""
    ones = np.ones(length - 1)
    return scipy.sparse.diags_array([np.append(-ones, 0), ones], offsets=[0, 1])


class ConicSolver:
    """Solves a reduced batch one signal at a time, compiling each form of the problem once.

    `penalty` maps a cvxpy variable to a norm or seminorm of it. Complex coefficients are
    interleaved in that variable.
    """

    def __init__(
        self, reduced: Reduced, nonnegative: bool, penalty: Callable[[cp.Variable], cp.Expression]
    ) -> None:
        self._reduced, self._nonnegative = reduced, nonnegative
        self._gains, self._targets, directions = reduced.gains, reduced.targets, reduced.directions
        self._basis, self._is_orthonormal = reduced.synthesis.basis, reduced.synthesis.orthonormal
        if np.iscomplexobj(directions):
            self._gains, self._targets = np.repeat(self._gains, 2), interleaved(self._targets)
            directions, self._is_orthonormal = on_interleaved(directions), False
            # Only x ≥ 0 needs the signal, which then is real.
            self._basis = None if self._basis is None else interleaved(self._basis.conj())
        self._matrix = self._gains[:, None] * directions
        self._directions, self._means = directions, reduced.synthesis.means.real
        self._coefficients = coefficients = cp.Variable(directions.shape[1])
        self._target = cp.Parameter(len(directions))
        self._radius = cp.Parameter(nonneg=True)
        self._mean = cp.Parameter(self._means.shape[1])

        signs = []
        if nonnegative:
            basis = self._basis
            signal = coefficients if basis is None else scipy.sparse.csr_array(basis) @ coefficients
            signs = [signal + self._mean >= 0]
        objective = cp.Minimize(penalty(coefficients))
        misfit = self._matrix @ coefficients - self._target
        # Orthonormal rows state the same equations without the matrix's ill-conditioning.
        whitened = directions @ coefficients - self._target
        self._within_ball = cp.Problem(objective, [cp.SOC(self._radius, misfit), *signs])
        self._exact = cp.Problem(objective, [whitened == 0, *signs])
        self._closest = cp.Problem(cp.Minimize(cp.norm2(misfit)), signs)

    def solve(self, indices: Sequence[int]) -> tuple[np.ndarray, list[str]]:
        """These signals' reduced coefficients, and their statuses."""
        solved, ticker = list[tuple[np.ndarray, str]](), Ticker("cvxpy")
        for index in indices:
            ticker.update(f"{len(solved)} of {len(indices)} signals")
            solved.append(self._solve(index))
        answers, statuses = zip(*solved, strict=True)
        return np.array(answers).view(self._reduced.directions.dtype), list(statuses)

    def _solve(self, index: int) -> tuple[np.ndarray, str]:
        target, radius = self._targets[index], self._reduced.radii[index]
        mean = self._means[index % len(self._means)] / self._reduced.units[index]
        if np.linalg.norm(target) <= radius and not (self._nonnegative and mean.min() < 0):
            return np.zeros(self._coefficients.size), "ok"
        self._mean.value = mean

        answer, accurate = self._minimise(target, radius)
        if answer is not None and accurate:
            return answer, "ok"

        closest = self._closest_fit(target)
        if closest is None:
            return np.zeros(self._coefficients.size), "failed"
        distance = self._distance(closest, target)
        if answer is not None and distance < radius and self._distance(answer, target) < 2 * radius:
            return answer, "inaccurate"
        # All that is left to choose is among the closest fits.
        best, accurate = self._minimise(self._matrix @ closest, 0.0)
        answer = best if best is not None and accurate else closest
        if distance > radius + FEASIBILITY_TOLERANCE:
            return answer, "infeasible"
        return answer, "ok" if accurate and radius == 0 else "inaccurate"

    def _minimise(self, target: np.ndarray, radius: float) -> tuple[np.ndarray | None, bool]:
        """The solver's answer if it has one, and whether that is optimal and truly feasible."""
        self._radius.value = radius
        self._target.value = target if radius > 0 else target / self._gains
        answer, converged = self._run(self._within_ball if radius > 0 else self._exact)
        if answer is None:
            return None, False
        fits = self._distance(answer, target) <= radius + FEASIBILITY_TOLERANCE
        return answer, converged and fits

    def _closest_fit(self, target: np.ndarray) -> np.ndarray | None:
        if not self._nonnegative:
            return (target / self._gains) @ self._directions
        basis, mean = self._basis, self._mean.value
        if self._is_orthonormal:
            # An active-set method is exact; Clarabel finds a closest fit only to about 1e-4.
            on_signals = self._matrix if basis is None else self._matrix @ basis.T
            with contextlib.suppress(RuntimeError):  # It ran out of iterations.
                offset = _nonnegative_fit(on_signals, target + on_signals @ mean) - mean
                return offset if basis is None else offset @ basis
        self._target.value = target
        return self._run(self._closest)[0]

    def _distance(self, coefficients: np.ndarray, target: np.ndarray) -> float:
        return float(np.linalg.norm(self._matrix @ coefficients - target))

    def _run(self, problem: cp.Problem) -> tuple[np.ndarray | None, bool]:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                # A warm start would make each answer depend on the one before.
                problem.solve(solver=cp.CLARABEL, warm_start=False, **_SETTINGS)
        except cp.SolverError:
            return None, False
        answer = self._coefficients.value
        if answer is None or not np.isfinite(answer).all():
            return None, False
        return answer, problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)


def _nonnegative_fit(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    fit = scipy.optimize.nnls(matrix, target)[0]
    if np.linalg.norm(fit) > 1e9 * np.linalg.norm(target):
        # It built on the rounding in zero or opposite columns, which a faint ridge outweighs.
        damped = np.vstack([matrix, 1e-8 * np.eye(len(fit))])
        fit = scipy.optimize.nnls(damped, np.pad(target, (0, len(fit))))[0]
    return fit
