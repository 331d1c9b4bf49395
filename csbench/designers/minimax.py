"""The matrix of least RIC for given rows and energy."""

from dataclasses import dataclass

import numpy as np

from csbench import validate
from csbench.secants import Secants
from csbench.secants.fitting.convex import principal_rows
from csbench.secants.fitting.finish import best_scaled
from csbench.secants.fitting.fit import Fit
from csbench.secants.fitting.frame import Frame
from csbench.types import Design


@dataclass(frozen=True)
class Minimax:
    """Minimises max |‖Φv‖² − 1| over Φ (rows × n) with ‖Φ‖_F² ≤ energy: the paper's (4)."""

    effort: float = 1.0
    regularise: bool = False

    def __post_init__(self) -> None:
        validate.number("effort", self.effort, above=0, maximum=1000)
        validate.flag("regularise", self.regularise)

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        validate.design_request(rows, energy)
        frame = Frame(secants, seed)
        used = min(rows, frame.dimension)
        start = np.eye(used, frame.dimension)
        start += frame.rng.standard_normal(start.shape) * 0.3 / used**0.5
        start /= ((start**2).sum(axis=0) @ frame.spectrum) ** 0.5
        fit = Fit(frame, start, energy and max(energy, 1))
        for softness in np.geomspace(0.15, 0.004, int(50 * self.effort) + 2):
            fit.descend(15, softness)
            fit.refresh()
        matrix = principal_rows(fit.matrix, 1e-12) @ frame.basis
        return best_scaled(secants, matrix, rows, energy, status="budget")
