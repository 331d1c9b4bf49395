"""Minimises a norm under the measurement constraint, through cvxpy and Clarabel."""

import contextlib
import warnings
from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np
import scipy

from csbench.decoders.reduction import FEASIBILITY_TOLERANCE, Reduced
from csbench.decoders.synthesis import Synthesis

# Clarabel aims at 1e-8. When it stalls short of that, it says "almost solved" only within these.
_SETTINGS: dict[str, Any] = {
    "max_threads": 1,
    "tol_gap_abs": 1e-9,
    "reduced_tol_gap_abs": 1e-6,
    "reduced_tol_gap_rel": 1e-6,
    "reduced_tol_feas": 1e-6,
    # Twice as fast on one thread as the default, which is faer on problems this dense.
    "direct_solve_method": "qdldl",
}


class ConicSolver:
    """Solves a reduced batch one signal at a time, compiling each form of the problem once.

    `penalty` maps a cvxpy variable to a norm or seminorm of it.
    """

    def __init__(
        self,
        reduced: Reduced,
        synthesis: Synthesis,
        nonnegative: bool,
        penalty: Callable[[cp.Variable], cp.Expression] = cp.norm1,
    ) -> None:
        self._reduced, self._synthesis, self._nonnegative = reduced, synthesis, nonnegative
        self._matrix = reduced.matrix
        rank, atoms = self._matrix.shape
        self._coefficients = coefficients = cp.Variable(atoms)
        self._target = cp.Parameter(rank)
        self._radius = cp.Parameter(nonneg=True)
        self._mean = cp.Parameter(len(synthesis.mean))

        signs = []
        if nonnegative:
            basis = synthesis.basis
            signal = coefficients if basis is None else scipy.sparse.csr_array(basis) @ coefficients
            signs = [signal + self._mean >= 0]
        objective = cp.Minimize(penalty(coefficients))
        misfit = self._matrix @ coefficients - self._target
        # Orthonormal rows state the same equations without the matrix's ill-conditioning.
        whitened = reduced.directions @ coefficients - self._target
        self._within_ball = cp.Problem(objective, [cp.SOC(self._radius, misfit), *signs])
        self._exact = cp.Problem(objective, [whitened == 0, *signs])
        self._closest = cp.Problem(cp.Minimize(cp.norm2(misfit)), signs)

    def solve(self, index: int) -> tuple[np.ndarray, str]:
        """Signal `index`'s reduced coefficients, and their status."""
        target, radius = self._reduced.targets[index], self._reduced.radii[index]
        mean = self._synthesis.mean / self._reduced.units[index]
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
        self._target.value = target if radius > 0 else target / self._reduced.gains
        answer, converged = self._run(self._within_ball if radius > 0 else self._exact)
        if answer is None:
            return None, False
        fits = self._distance(answer, target) <= radius + FEASIBILITY_TOLERANCE
        return answer, converged and fits

    def _closest_fit(self, target: np.ndarray) -> np.ndarray | None:
        if not self._nonnegative:
            return (target / self._reduced.gains) @ self._reduced.directions
        basis, mean = self._synthesis.basis, self._mean.value
        if self._synthesis.orthonormal:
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
