"""Basis pursuit denoising (BPDN)."""

from dataclasses import dataclass, replace

import numpy as np

from csbench.core.errors import InputError
from csbench.core.settings import Flag
from csbench.core.traits import Traits
from csbench.core.types import Recovery
from csbench.decoders.base import Backend, Problem, Quantile, Radius
from csbench.decoders.sparse_base import SparseDecoder
from csbench.operators.shapes import ImageShape
from csbench.priors.bases import Basis
from csbench.solvers.least_l1 import least_l1
from csbench.solvers.reduction import Reduced, Synthesis


@dataclass(frozen=True)
class BasisPursuit(SparseDecoder):
    """Minimise ‖c‖₁ subject to ‖Φx − y‖₂ ≤ ε, where x = μ + Ψc, and x ≥ 0 if `nonnegative`.

    Ψ is the `basis`; μ is the training mean if `subtract_mean`, else zero. ε is `radius`, or else
    the `quantile` of the noise's norm, so that sigma = 0 gives plain basis pursuit. If no signal
    is feasible, the status says so and the answer is the one at the smallest feasible radius.

    The "fast" backend follows the LASSO path and proves each answer by its duality gap. What it
    cannot prove goes to cvxpy, with the status "fallback". For complex c, ‖c‖₁ sums the moduli.
    """

    radius: Radius = None
    backend: Backend = "cvxpy"
    quantile: Quantile = 0.95
    nonnegative: Flag = False
    subtract_mean: Flag = False
    basis: Basis = "pixels"
    image_shape: ImageShape = None

    @property
    def traits(self) -> Traits:
        return replace(super().traits, complex=True, nonnegative=self.nonnegative)

    def _seconds(self, rows: int, length: int, count: int) -> float:
        return super()._seconds(rows, length, count) * (40 if self.backend == "cvxpy" else 1)

    def _solve(self, problem: Problem, synthesis: Synthesis) -> Recovery:
        if self.nonnegative and not synthesis.is_real:
            raise InputError("Complex signals have no sign. Set nonnegative to false.")
        if self.nonnegative and synthesis.basis is None:
            # For x ≥ 0 > μ, |x − μ| is |x| plus a constant: the same minimiser, and c = 0
            # becomes a non-negative signal, where the path can start.
            synthesis = Synthesis(np.maximum(synthesis.means, 0))
        radius = problem.radius(self.radius, self.quantile)
        reduced = Reduced(problem.matrix(), problem.y, radius, synthesis)
        found = reduced.recovery(*least_l1(reduced, self.nonnegative, self.backend == "fast"))
        return replace(found, signals=np.maximum(found.signals, 0)) if self.nonnegative else found
