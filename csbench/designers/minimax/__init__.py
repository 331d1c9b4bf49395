"""The matrix of least RIC for given rows and energy."""

from dataclasses import dataclass
from typing import Any

from csbench.constraints import resolve
from csbench.core import validate
from csbench.core.linalg import blas_threads, single_thread
from csbench.core.progress import Ticker
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.hardware import check_fits, checked_prefixes, row_counts
from csbench.designers.minimax.patterned import Patterned
from csbench.designers.minimax.regulariser import tune_strength
from csbench.designers.minimax.solver import TOLERANCE, Problem, solve
from csbench.fitting.finish import best_scaled
from csbench.secants import Secants, checked_request

__all__ = ["Minimax"]


@dataclass(frozen=True)
class Minimax:
    """Minimises max |‖Φv‖² − 1| over Φ (rows × n) with ‖Φ‖_F² ≤ energy: the paper's problem (4).

    `effort` scales the number of iterations. `regularise` adds the distortion expected of unseen
    secants to the objective, with a strength that is tuned on some of `secants.signals`.
    Φ keeps to a `constraint` of `csbench.constraints`, given by name or as an object. With
    `prefixes`, its first k rows are good for each listed k, at a scale of their own. `threads`
    cores share the products of a design that has neither.
    """

    takes_complex = True
    effort: float = 1.0
    regularise: bool = False
    constraint: Any = None
    prefixes: tuple[int, ...] | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        validate.number("effort", self.effort, above=0, maximum=1000)
        validate.flag("regularise", self.regularise)
        if self.threads is not None:
            validate.whole_number("threads", self.threads, maximum=512)
        object.__setattr__(self, "prefixes", checked_prefixes(self.prefixes, self.constraint))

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
        pairs = checked_request(secants, rows, energy, seed, self)
        constraint, counts = resolve(self.constraint), row_counts(self.prefixes, rows)
        if constraint is not None:
            check_fits(constraint, counts, rows, secants)
        problem, ticker = Problem(pairs, counts[-1], energy, seed, self.effort), Ticker("minimax")
        tuning = tune_strength(problem, ticker) if self.regularise else {}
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


def _free(problem: Problem, ticker: Ticker, tuning: dict[str, Any]) -> Design:
    solution = solve(problem, ticker, tuning.get("strength", 0.0))
    design = best_scaled(problem.secants, solution.matrix, problem.rows, problem.energy, **tuning)
    # The scan in double precision has the last word.
    missed = max(0.0, design.info["ric"] - solution.ric)
    converged = solution.converged and missed <= TOLERANCE * solution.ric + 1e-4
    status = "converged" if converged else "iteration_limit"
    return Design(design.matrix, {"status": status, "gap": solution.gap + missed} | design.info)
