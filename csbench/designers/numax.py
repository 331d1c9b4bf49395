"""NuMax (Hegde, Sankaranarayanan, Yin and Baraniuk): the least energy for a given RIC."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from csbench import validate
from csbench.linalg import energy_of, fix_signs, pad_rows
from csbench.progress import Ticker
from csbench.secants import Secants
from csbench.secants.fitting.convex import adapt_rank, dual_of, principal_rows
from csbench.secants.fitting.finish import best_scaled, check_request, check_secants
from csbench.secants.fitting.fit import Fit
from csbench.secants.fitting.frame import Frame
from csbench.secants.fitting.search import is_pooled
from csbench.types import Design

STEPS, SOFTNESS = 25, 0.08
# Converged: the RIC is at most this far above δ, and the dual proves the trace to this share.
OVERSHOOT, TRACE_GAP = 5e-4, 5e-3
# The search for a row count ends with δ known to this share, and tries none below the least.
DELTA_PRECISION, LEAST_DELTA = 0.02, 1e-3
# Beyond this δ no upper limit on the gains binds in practice, so the rank falls no further.
GREATEST_DELTA = 0.9


class _Solution(NamedTuple):
    matrix: np.ndarray
    delta: float
    converged: bool


@dataclass(frozen=True)
class NuMax:
    """Minimises trace(B) over B ⪰ 0 with |vᵀBv − 1| ≤ δ; the rows are B's scaled eigenvectors.

    Solved by column generation: each round fits the active secants and adds the worst of the rest.
    `iterations` limits the work for one δ.
    """

    iterations: int = 3000

    def __post_init__(self) -> None:
        validate.whole_number("iterations", self.iterations)

    def solve(self, secants: Secants, delta: float) -> Design:
        """The published form. The matrix has as many rows as B has rank."""
        check_secants(secants)
        delta = validate.number("delta", delta, minimum=0, below=1)
        path = _Path(secants, 16, self.iterations)
        solution = path.solve(delta)
        matrix = fix_signs(solution.matrix @ path.frame.basis)
        return Design(matrix, {**_describe(solution), "ric": secants.ric(matrix)})

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        """The solution for the least δ that needs at most these rows and this energy.

        When every δ needs more rows, it is the leading rows of the solution of lowest rank, at
        their best scale, with the status "truncated". The seed is not used.
        """
        check_request(secants, rows, energy, seed)
        path = _Path(secants, rows, self.iterations)
        solution = path.least_delta(rows, energy)
        matrix = solution.matrix[:rows] @ path.frame.basis
        info = _describe(solution)
        if len(solution.matrix) > rows:
            return best_scaled(secants, matrix, rows, energy, **info | {"status": "truncated"})
        if energy is not None and energy_of(matrix) > energy * (1 - 1e-5):
            return best_scaled(secants, matrix, rows, energy, **info)
        return Design(pad_rows(fix_signs(matrix), rows), {**info, "ric": secants.ric(matrix)})


def _describe(solution: _Solution) -> dict:
    return {
        "status": "converged" if solution.converged else "iteration_limit",
        "delta": solution.delta,
        "rank": len(solution.matrix),
    }


def _trace(matrix: np.ndarray) -> tuple[float, np.ndarray]:
    return energy_of(matrix), 2 * matrix


class _Path:
    """Solutions for one δ after another, each started from the last."""

    def __init__(self, secants: Secants, rows: int, iterations: int) -> None:
        self.frame = Frame(secants, seed=0)
        self._start = np.eye(min(rows + 3, self.frame.dimension), self.frame.dimension)
        self._iterations = iterations
        self._fit: Fit | None = None
        self._ticker = Ticker("numax")

    def least_delta(self, rows: int, energy: float | None) -> _Solution:
        """Bisection, since the rank falls as δ grows, if not strictly. The trace always does."""
        dimension = self.frame.dimension
        if dimension <= min(rows, energy or np.inf) and self.frame.secants._is_complete:
            return _Solution(np.eye(dimension), 0.0, True)
        low, high = LEAST_DELTA, GREATEST_DELTA
        best = None
        if energy is not None and energy < dimension:
            best = self._spend(energy)
            if len(best.matrix) <= rows or best.delta >= high:
                return best
            low = max(low, best.delta)
        delta = max(0.2, (low * high) ** 0.5)
        while high > low * (1 + DELTA_PRECISION):
            solution = self.solve(delta, most_rows=rows)
            if len(solution.matrix) <= rows:
                best, high = solution, delta
            else:
                low = delta
                if best is None or len(solution.matrix) < len(best.matrix):
                    best = solution
            delta = max((low * high) ** 0.5, high / 3)
        assert best is not None
        return best

    def solve(self, delta: float, most_rows: int | None = None) -> _Solution:
        """With `most_rows`, gives up on accuracy once the rank is clearly higher."""
        if self._fit is None:
            self._fit = Fit(self.frame, self._start, delta=delta, penalty=_trace)
        self._fit.delta = delta
        converged = self._converge(self._fit, most_rows)
        return _Solution(principal_rows(self._fit.matrix), delta, converged)

    def _spend(self, energy: float) -> _Solution:
        """The solution whose trace is `energy`: it has the least RIC of all with that trace."""
        # Below an energy of 1 no gain can pass 1, so the solution changes only in scale.
        fit = Fit(self.frame, self._start, max(energy, 1.0))
        converged = self._converge(fit, None)
        self._start = fit.matrix
        shrink = min(energy, 1.0)
        matrix = principal_rows(fit.matrix) * shrink**0.5
        return _Solution(matrix, 1 - shrink * (1 - fit.ric), converged)

    def _converge(self, fit: Fit, most_rows: int | None) -> bool:
        bound, rank = 0.0, 0
        for number, done in enumerate(range(0, self._iterations, STEPS)):
            thorough = number % 4 == 0 or not is_pooled(self.frame)
            fit.advance(min(STEPS, self._iterations - done), SOFTNESS, thorough)
            self._ticker.update(f"RIC {fit.ric:.4f}, trace {energy_of(fit.matrix):.4g}")
            if number % 2:
                continue
            dual = dual_of(fit)
            rows, last_rank = principal_rows(fit.matrix), rank
            rank, ric = len(rows), fit.ric_of(rows)
            if fit.delta is None:
                bound = max(bound, dual.least_ric(fit.energy or 0.0))
                error = (ric - bound) / max(TRACE_GAP * min(1 - bound, 0.5), 1e-9)
            else:
                bound = max(bound, dual.least_energy(fit.delta))
                overshoot = (ric - fit.delta) / min(OVERSHOOT, TRACE_GAP * (1 - fit.delta))
                error = max(overshoot, (1 - bound / energy_of(rows)) / TRACE_GAP)
            if thorough and rank == last_rank and error <= 1:
                return True
            if most_rows is not None and rank > 1.2 * most_rows + 2 and error <= 20:
                return False
            if done + 2 * STEPS < self._iterations:
                adapt_rank(fit, dual, self.frame.dimension)
        return False
