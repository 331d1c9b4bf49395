"""The matrix of least RIC for given rows and energy."""

from dataclasses import dataclass
from typing import Annotated

from csbench.constraints import resolve
from csbench.core.linalg import blas_threads, single_thread
from csbench.core.progress import Ticker
from csbench.core.settings import number, one_of, whole
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.hardware import ConstrainedDesigner, Hardware, Prefixes
from csbench.designers.minimax.patterned import Patterned
from csbench.designers.minimax.regulariser import needed, tune_strength
from csbench.designers.minimax.solver import TOLERANCE, Problem, solve
from csbench.fitting.best_scale import best_scaled
from csbench.secants import Secants

__all__ = ["Minimax"]


@dataclass(frozen=True)
class Minimax(ConstrainedDesigner):
    """Minimises max |‖Φv‖² − 1| over Φ (rows × n) with ‖Φ‖_F² ≤ energy: the paper's problem (4).

    `effort` scales the number of iterations. `regularise` adds the distortion expected of unseen
    secants to the objective, with a strength that is tuned on some of `secants.signals`.
    Graded non-negative patterns get a fixed strength even without it, unless it is "never".
    Φ keeps to a `constraint` of `csbench.constraints`, given by name or as an object. With
    `prefixes`, its first k rows are good for each listed k, at a scale of their own. `threads`
    cores share the products of a design that has neither.
    """

    effort: Annotated[float, number(above=0, maximum=1000)] = 1.0
    regularise: Annotated[bool | str, one_of(False, True, "never")] = False
    constraint: Hardware = None
    prefixes: Prefixes = None
    threads: Annotated[int | None, whole(maximum=512)] = None

    @property
    def traits(self) -> Traits:
        constraint = resolve(self.constraint)
        return Traits(complex=True, prefixes=self.prefixes or (), constraint=constraint)

    def design(
        self,
        secants: Secants,
        rows: int,
        energy: float | None = None,
        seed: int = 0,
        *,
        share_energy: bool = False,
    ) -> Design:
        """Each prefix may spend all the energy, or with `share_energy` its share by its rows."""
        pairs = self._checked(secants, rows, energy, seed)
        constraint, counts = self.traits.constraint, self._row_counts(secants, rows)
        problem, ticker = Problem(pairs, counts[-1], energy, seed, self.effort), Ticker("minimax")
        tuning = {}
        if self.regularise != "never":
            tuning = (
                tune_strength(problem, secants.groups, ticker)
                if self.regularise
                else needed(problem, constraint)
            )
        if constraint is None and counts == [rows]:
            with blas_threads(self.threads):
                return _free(problem, ticker, tuning)
        # The free design comes first, so that two searches never hold their memory at once.
        matrix = _free(problem, ticker, tuning).matrix if len(counts) == 1 else None
        patterned = Patterned(problem, counts, tuning.get("strength", 0.0), share_energy)
        with single_thread():
            matrix = patterned.nested() if matrix is None else matrix
            if constraint is not None:
                matrix = patterned.constrained(matrix, constraint)
        design = patterned.design(matrix, rows, constraint)
        return Design(design.matrix, design.info | tuning)


def _free(problem: Problem, ticker: Ticker, tuning: dict) -> Design:
    solution = solve(problem, ticker, tuning.get("strength", 0.0))
    design = best_scaled(problem.secants, solution.matrix, problem.rows, problem.energy, **tuning)
    # The scan in double precision has the last word.
    missed = max(0.0, design.info["ric"] - solution.ric)
    converged = solution.converged and missed <= TOLERANCE * solution.ric + 1e-4
    status = "converged" if converged else "iteration_limit"
    return Design(design.matrix, {"status": status, "gap": solution.gap + missed} | design.info)
