"""Basis pursuit denoising (BPDN)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.complex import is_complex, paired
from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.core.progress import Ticker
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders import moduli
from csbench.decoders.batch import check_measurements, check_radius, finite_recovery, noise_radius
from csbench.decoders.reduction import Reduced
from csbench.decoders.synthesis import Synthesis, check_synthesis, has_prior, learn_synthesis
from csbench.priors.bases import Basis
from csbench.priors.stored import Prior


@dataclass(frozen=True)
class BasisPursuit:
    """Minimise ‖c‖₁ subject to ‖Φx − y‖₂ ≤ ε, where x = μ + Ψc, and x ≥ 0 if `nonnegative`.

    Ψ is the `basis`; μ is the training mean if `subtract_mean`, else zero. ε is `radius`, or else
    the `quantile` of the noise's norm, so that sigma = 0 gives plain basis pursuit. If no signal
    is feasible, the status says so and the answer is the one at the smallest feasible radius.

    The "fast" backend follows the LASSO path and proves each answer by its duality gap. What it
    cannot prove goes to cvxpy, with the status "fallback". For complex c, ‖c‖₁ sums the moduli.
    """

    takes_complex = True
    radius: float | None = None
    backend: str = "cvxpy"
    quantile: float = 0.95
    nonnegative: bool = False
    subtract_mean: bool = False
    basis: Basis = "pixels"
    image_shape: Sequence[int] | None = None

    def __post_init__(self) -> None:
        check_radius(self.radius, self.quantile)
        validate.choice("backend", self.backend, ("cvxpy", "fast"))
        validate.flag("nonnegative", self.nonnegative)
        check_synthesis(self)

    @property
    def traits(self) -> Traits:
        learner = self if has_prior(self) else None
        return Traits(complex=True, learner=learner, nonnegative=self.nonnegative)

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        return learn_synthesis(self, train)

    def decode(
        self,
        matrix: np.ndarray,
        y: np.ndarray,
        sigma: float = 0.0,
        train: np.ndarray | None = None,
        *,
        prior: Prior | None = None,
    ) -> Recovery:
        matrix, y = check_measurements(matrix, y, sigma, train, takes_complex=True)
        radius = noise_radius(self.radius, self.quantile, sigma, len(matrix), is_complex(matrix, y))
        with single_thread():
            synthesis = Synthesis.of(self, matrix.shape[1], train, prior, is_complex(matrix, y))
            if self.nonnegative and not synthesis.is_real:
                raise InputError("Complex signals have no sign. Set nonnegative to false.")
            if self.nonnegative and synthesis.basis is None:
                # For x ≥ 0 > μ, |x − μ| is |x| plus a constant: the same minimiser, and c = 0
                # becomes a non-negative signal, where the path can start.
                synthesis = Synthesis(np.maximum(synthesis.mean, 0))
            reduced = Reduced.of(matrix, y, radius, synthesis)
            coefficients, statuses = self._solve(reduced, synthesis)
            signals = synthesis.signals(coefficients * reduced.units[:, None])
        if self.nonnegative:
            signals = np.maximum(signals, 0)
        return finite_recovery(signals, reduced.statuses(statuses))

    def _solve(self, reduced: Reduced, synthesis: Synthesis) -> tuple[np.ndarray, list[str]]:
        count, atoms = len(reduced.targets), reduced.directions.shape[1]
        coefficients = np.zeros((count, atoms), reduced.directions.dtype)
        statuses, has_phases = ["failed"] * count, is_complex(coefficients)
        if self.backend == "fast" and has_phases:
            coefficients, statuses = moduli.solve_and_prove(reduced, synthesis, self.nonnegative)
        elif self.backend == "fast":
            from csbench.decoders.fast import solve_and_prove

            coefficients, statuses = solve_and_prove(reduced, synthesis, self.nonnegative)

        unsolved = [index for index, status in enumerate(statuses) if status == "failed"]
        if unsolved:
            from csbench.decoders.conic import ConicSolver

            build = moduli.conic_solver if has_phases else ConicSolver
            solver, ticker = build(reduced, synthesis, self.nonnegative), Ticker("BPDN")
            for done, index in enumerate(unsolved):
                ticker.update(f"{done} of {len(unsolved)} signals")
                answer, status = solver.solve(index)
                coefficients[index] = paired(answer) if has_phases else answer
                fell_back = status == "ok" and self.backend == "fast"
                statuses[index] = "fallback" if fell_back else status
        return coefficients, statuses
