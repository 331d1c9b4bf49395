"""The matrix of least RIC for given rows and energy."""

from dataclasses import dataclass

from csbench.core import validate
from csbench.core.progress import Ticker
from csbench.core.types import Design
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
    """

    takes_complex = True
    effort: float = 1.0
    regularise: bool = False

    def __post_init__(self) -> None:
        validate.number("effort", self.effort, above=0, maximum=1000)
        validate.flag("regularise", self.regularise)

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        pairs = checked_request(secants, rows, energy, seed, self)
        problem = Problem(pairs, rows, energy, seed, self.effort)
        ticker = Ticker("minimax")
        tuning = tune_strength(problem, ticker) if self.regularise else {}
        solution = solve(problem, ticker, tuning.get("strength", 0.0))
        design = best_scaled(pairs, solution.matrix, rows, energy, **tuning)
        # The scan in double precision has the last word.
        missed = max(0.0, design.info["ric"] - solution.ric)
        converged = solution.converged and missed <= TOLERANCE * solution.ric + 1e-4
        status = "converged" if converged else "iteration_limit"
        return Design(design.matrix, {"status": status, "gap": solution.gap + missed} | design.info)
