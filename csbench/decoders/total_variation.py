"""Total-variation decoding, for piecewise-constant signals and images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from csbench.core import validate
from csbench.core.contracts import checked_dataset
from csbench.core.linalg import single_thread
from csbench.core.progress import Ticker
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.batch import (
    check_measurements,
    check_operator,
    check_radius,
    finite_recovery,
    noise_radius,
)
from csbench.decoders.consistency import Consistency, length, typical_gain
from csbench.decoders.iteration import Say, recover_each
from csbench.decoders.least_norm import minimise
from csbench.decoders.reduction import Reduced
from csbench.decoders.synthesis import Synthesis, training_mean
from csbench.priors import bases
from csbench.priors.stored import Prior

# A matrix whose gain on constants is below this share of its usual gain does not see them.
BLIND = 1e-9


@dataclass(frozen=True)
class TotalVariation:
    """Minimise TV(x − μ) subject to ‖Φx − y‖₂ ≤ ε, and x ≥ 0 if `nonnegative`.

    TV sums, over the pixels, the steps to the next pixel down and across: their Euclidean length
    if `isotropic`, else their absolute values. μ and ε are as in `BasisPursuit`. If Φ is blind to
    constants, so is the whole problem, and the answer is the minimiser nearest to μ.

    The "fast" backend needs only products with Φ, which may be an operator. It also takes
    complex signals, whose steps count by their moduli.
    """

    radius: float | None = None
    quantile: float = 0.95
    isotropic: bool = True
    nonnegative: bool = False
    subtract_mean: bool = False
    image_shape: Sequence[int] | None = None
    backend: str = "cvxpy"

    def __post_init__(self) -> None:
        check_radius(self.radius, self.quantile)
        for name in ("isotropic", "nonnegative", "subtract_mean"):
            validate.flag(name, getattr(self, name))
        bases.check_image_shape(self.image_shape)
        validate.choice("backend", self.backend, ("cvxpy", "fast"))

    @property
    def takes_operators(self) -> bool:
        """A training mean is that of a block, so with it a run works block by block."""
        return self.backend == "fast" and not self.subtract_mean

    @property
    def takes_complex(self) -> bool:
        return self.takes_operators and not self.nonnegative

    @property
    def traits(self) -> Traits:
        return Traits(
            complex=self.takes_complex,
            operators=self.takes_operators,
            learner=self if self.subtract_mean else None,
            nonnegative=self.nonnegative,
        )

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        return {"mean": checked_dataset(train).signals.mean(axis=0)} if self.subtract_mean else {}

    def decode(
        self,
        matrix: Any,
        y: np.ndarray,
        sigma: float = 0.0,
        train: np.ndarray | None = None,
        *,
        prior: Prior | None = None,
    ) -> Recovery:
        sensing, y = (
            check_operator(matrix, y, sigma, train, self.takes_complex)
            if self.backend == "fast"
            else check_measurements(matrix, y, sigma, train)
        )
        dimension = sensing.shape[1]
        grid = bases.grid_shape(dimension, self.image_shape)
        radius = noise_radius(self.radius, self.quantile, sigma, y.shape[1], np.iscomplexobj(y))
        mean = training_mean(dimension, train, prior) if self.subtract_mean else np.zeros(dimension)

        solve = self._by_splitting if self.backend == "fast" else self._by_cvxpy
        with single_thread():
            offsets, statuses, is_blind = solve(sensing, y, radius, mean, grid)
        if is_blind:
            offsets -= offsets.mean(axis=1, keepdims=True)
            if self.nonnegative:
                offsets -= np.minimum((mean + offsets).min(axis=1, keepdims=True), 0)
        signals = np.maximum(mean + offsets, 0) if self.nonnegative else mean + offsets
        return finite_recovery(signals, statuses)

    def _by_cvxpy(
        self, matrix: Any, y: np.ndarray, radius: float, mean: np.ndarray, grid: tuple[int, int]
    ) -> tuple[np.ndarray, Sequence[str], bool]:
        """Each x − μ, their statuses, and whether Φ is blind to constants."""
        from csbench.decoders.conic import ConicSolver

        offsets, statuses, ticker = np.empty((len(y), len(mean))), [], Ticker("Total variation")
        reduced = Reduced.of(matrix, y, radius, Synthesis(mean))
        solver = ConicSolver(
            reduced, Synthesis(mean), self.nonnegative, lambda x: self._norm(x, *grid)
        )
        for index, unit in enumerate(reduced.units):
            ticker.update(f"{index} of {len(y)} signals")
            offset, status = solver.solve(index)
            offsets[index] = offset * unit
            statuses.append(status)
        is_blind = np.linalg.norm(reduced.matrix.sum(axis=1)) <= BLIND * np.sqrt(len(mean))
        return offsets, reduced.statuses(statuses), bool(is_blind)

    def _by_splitting(
        self, operator: Any, y: np.ndarray, radius: float, mean: np.ndarray, grid: tuple[int, int]
    ) -> tuple[np.ndarray, Sequence[str], bool]:
        from csbench.decoders.variation import Variation

        flat = operator.measure(np.ones((1, len(mean))))[0]
        size = length(flat)
        is_blind = size <= BLIND * np.sqrt(len(mean)) * typical_gain(operator)

        def solve(fit: Consistency, say: Say) -> tuple[np.ndarray, str]:
            floor = -mean / fit.unit if self.nonnegative else np.full(len(mean), -np.inf)
            # If any flat image fits y, this one does, and nothing has less variation.
            level = 0.0 if is_blind else np.vdot(flat / size, fit.y) / size / fit.unit
            start = np.full(grid, max(level, floor.max()) if self.nonnegative else level, y.dtype)
            penalty = Variation(floor.reshape(grid), self.isotropic, np.iscomplexobj(y))
            return minimise(penalty, fit, radius, start, say)

        centred = y - operator.measure(mean[None]) if mean.any() else y
        recovery = recover_each("Total variation", operator, centred, solve)
        return recovery.signals, recovery.status, is_blind

    def _norm(self, signal: Any, height: int, width: int) -> Any:
        import cvxpy as cp

        down = scipy.sparse.kron(_steps(height), scipy.sparse.eye_array(width), format="csr")
        across = scipy.sparse.kron(scipy.sparse.eye_array(height), _steps(width), format="csr")
        if min(height, width) == 1:
            return cp.norm1((down + across) @ signal)
        if self.isotropic:
            return cp.sum(cp.norm(cp.vstack([down @ signal, across @ signal]), 2, axis=0))
        return cp.norm1(down @ signal) + cp.norm1(across @ signal)


def _steps(length: int) -> Any:
    """Forward differences; the last sample has no neighbour, and so a step of zero."""
    ones = np.ones(length - 1)
    return scipy.sparse.diags_array([np.append(-ones, 0), ones], offsets=[0, 1])
