"""NuMax (Hegde, Sankaranarayanan, Yin and Baraniuk): the least energy for a given RIC."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from csbench.core import validate
from csbench.core.linalg import energy_of, fix_signs, pad_rows
from csbench.core.progress import Ticker
from csbench.core.settings import Whole
from csbench.core.types import Design
from csbench.designers.base import Designer
from csbench.fitting.best_scale import best_scaled
from csbench.fitting.convex import adapt_rank, dual_of, principal_rows
from csbench.fitting.frame import Frame
from csbench.fitting.ric_fit import Fit
from csbench.secants import Secants, pair_set
from csbench.secants.pairs import PairSet

STEPS = 25
# A sharp penalty meets the constraints sooner, and a soft one gives a better dual.
SHARPEST, SOFTEST = 0.015, 0.08
# Converged: the RIC is at most OVERSHOOT above δ, and either the dual proves the trace to a share
# of TRACE_GAP, or the trace has moved by less than a share of STEADY in six checks.
OVERSHOOT, TRACE_GAP, STEADY = 5e-4, 3e-3, 1e-3
# A trial δ of the search needs only its rank, and gets at most this many iterations.
PROBE_ITERATIONS = 500
# The search for a row count ends with δ known to this share, and tries none below the least.
DELTA_PRECISION, LEAST_DELTA = 0.03, 1e-3
# Beyond this δ no upper limit on the gains binds in practice, so the rank falls no further.
GREATEST_DELTA = 0.9


class _Solution(NamedTuple):
    """Its RIC is `overshoot` above δ, and the dual leaves the share `gap` of its trace unproven."""

    matrix: np.ndarray
    delta: float
    overshoot: float = 0.0
    gap: float = 0.0
    converged: bool = True


@dataclass(frozen=True)
class NuMax(Designer):
    """Minimises trace(B) over B ⪰ 0 with |vᵀBv − 1| ≤ δ; the rows are B's scaled eigenvectors.

    Solved by column generation: each round fits the active secants and adds the worst of the rest.
    `iterations` limits the work for one δ.
    """

    iterations: Whole = 3000

    def solve(self, secants: Secants, delta: float) -> Design:
        """The published form. The matrix has as many rows as B has rank."""
        delta = validate.number("delta", delta, minimum=0, below=1)
        path = _Path(pair_set(secants), 16, self.iterations)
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
        pairs = self._checked(secants, rows, energy, seed)
        path = _Path(pairs, rows, self.iterations)
        solution = path.least_delta(rows, energy)
        matrix = solution.matrix[:rows] @ path.frame.basis
        info = _describe(solution)
        if len(solution.matrix) > rows:
            return best_scaled(pairs, matrix, rows, energy, **info | {"status": "truncated"})
        if energy is not None and energy_of(matrix) > energy * (1 - 1e-5):
            return best_scaled(pairs, matrix, rows, energy, **info)
        return Design(pad_rows(fix_signs(matrix), rows), {**info, "ric": secants.ric(matrix)})


def _describe(solution: _Solution) -> dict:
    return {
        "status": "converged" if solution.converged else "iteration_limit",
        "delta": solution.delta,
        "rank": len(solution.matrix),
        "gap": solution.gap,
    }


def _trace(matrix: np.ndarray) -> tuple[float, np.ndarray]:
    return energy_of(matrix), 2 * matrix


class _Path:
    """Solutions for one δ after another, each started from the last."""

    def __init__(self, secants: PairSet, rows: int, iterations: int) -> None:
        self.frame = Frame(secants, seed=0)
        self._start = np.eye(min(rows + 3, self.frame.dimension), self.frame.dimension)
        self._iterations = iterations
        self._fit: Fit | None = None
        self._ticker = Ticker("numax")

    def least_delta(self, rows: int, energy: float | None) -> _Solution:
        """Bisection, since the rank falls as δ grows, if not strictly. The trace always does."""
        dimension = self.frame.dimension
        if dimension <= min(rows, energy or np.inf) and self.frame.secants.is_complete:
            return self.solve(0.0)
        low, high = LEAST_DELTA, GREATEST_DELTA
        best = None
        if energy is not None and energy < dimension:
            best = self._spend(energy)
            if len(best.matrix) <= rows or best.delta >= high:
                return best
            low = max(low, best.delta)
        delta = max(0.2, (low * high) ** 0.5)
        while best is None or high > low * (1 + DELTA_PRECISION):
            probe = self._probe(delta, rows)
            if probe.converged and len(probe.matrix) <= rows:
                best, high = probe, delta
            else:
                low = delta
                if best is None or max(len(probe.matrix), rows) < len(best.matrix):
                    best = probe
            delta = max((low * high) ** 0.5, high / 3)
        return self.solve(best.delta, best.matrix, max(rows, len(best.matrix)))

    def solve(
        self, delta: float, start: np.ndarray | None = None, most_rows: int | None = None
    ) -> _Solution:
        if delta == 0 and self.frame.secants.is_complete:
            # Only an isometry of the span keeps every distance.
            return _Solution(np.eye(self.frame.dimension), 0.0)
        fit = self._fit_for(delta)
        if start is not None:
            fit.restart(start)
        return self._converge(fit, most_rows or self.frame.dimension)

    def _probe(self, delta: float, rows: int) -> _Solution:
        """A rough solution, good enough to tell whether its rank is at most `rows`."""
        fit, last_rank = self._fit_for(delta), 0
        for check in self._checks(fit, min(PROBE_ITERATIONS, self._iterations), 2 * rows + 8):
            rank = len(check.matrix)
            is_clear = abs(rank - rows) > 2 + 0.1 * rows
            is_near = check.overshoot <= (0.1 if is_clear else 0.01) * fit.scale
            # Rows that the optimum lacks fade slowly, so a rank just too high gets more time.
            if is_near and (abs(rank - last_rank) <= 1 if is_clear else rank == last_rank <= rows):
                break
            last_rank = rank
        return check._replace(converged=check.overshoot <= 0.1 * fit.scale)

    def _spend(self, energy: float) -> _Solution:
        """The solution whose trace is `energy`: it has the least RIC of all with that trace."""
        # Below an energy of 1 no gain can pass 1, so the solution changes only in scale.
        fit = Fit(self.frame, self._start, max(energy, 1.0))
        found = self._converge(fit, self.frame.dimension)
        self._start = fit.matrix
        shrink = min(energy, 1.0)
        delta = 1 - shrink * (1 - found.delta)
        return found._replace(matrix=found.matrix * shrink**0.5, delta=delta)

    def _fit_for(self, delta: float) -> Fit:
        if self._fit is None:
            self._fit = Fit(self.frame, self._start, delta=delta, penalty=_trace)
        self._fit.delta = delta
        return self._fit

    def _converge(self, fit: Fit, most_rows: int) -> _Solution:
        recent: deque[float] = deque(maxlen=6)
        last_rank, converged = 0, False
        for check in self._checks(fit, self._iterations, most_rows):
            recent.append(check.delta if fit.delta is None else energy_of(check.matrix))
            is_steady = len(recent) == 6 and max(recent) <= min(recent) * (1 + STEADY) + 1e-6
            is_feasible = check.overshoot <= _allowance(fit) and len(check.matrix) == last_rank
            if converged := is_feasible and (check.gap <= TRACE_GAP or is_steady):
                break
            last_rank = len(check.matrix)
        return check._replace(converged=converged)

    def _checks(self, fit: Fit, iterations: int, most_rows: int) -> Iterator[_Solution]:
        """Advance the fit, and report on it after every second round and after the last."""
        softness, bound = SOFTEST, 0.0
        for number, done in enumerate(range(0, iterations, STEPS)):
            is_due = number % 2 == 1 or done + STEPS >= iterations
            fit.advance(min(STEPS, iterations - done), softness, thorough=is_due or not number)
            self._ticker.update(f"RIC {fit.ric:.4f}, trace {energy_of(fit.matrix):.4g}")
            if not is_due:
                continue
            dual, matrix = dual_of(fit), principal_rows(fit.matrix)
            ric, trace = fit.ric_of(matrix), energy_of(matrix)
            delta = ric if fit.delta is None else fit.delta
            overshoot = fit.gap if fit.delta is None else ric - delta
            if fit.delta is None:
                bound = 0.0  # It held for the last δ only.
            bound = max(bound, dual.least_energy(delta))
            yield _Solution(matrix, delta, overshoot, max(0.0, 1 - bound / trace))
            factor = 0.5 if overshoot > _allowance(fit) else 2
            softness = min(max(softness * factor, SHARPEST), SOFTEST)
            adapt_rank(fit, dual, min(most_rows, self.frame.dimension))


def _allowance(fit: Fit) -> float:
    """The overshoot allowed: less when δ is near 0 or 1, where it would change the trace more."""
    delta = fit.ric if fit.delta is None else fit.delta
    return min(OVERSHOOT, max(0.02 * delta, 1e-4), max(TRACE_GAP * (1 - delta), 1e-7))
