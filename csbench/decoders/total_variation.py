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
from csbench.core.types import Dataset, Recovery
from csbench.decoders.batch import (
    check_measurements,
    check_radius,
    finite_recovery,
    noise_radius,
)
from csbench.decoders.reduction import Reduced
from csbench.decoders.synthesis import Synthesis, training_mean
from csbench.priors import bases
from csbench.priors.stored import Prior


@dataclass(frozen=True)
class TotalVariation:
    """Minimise TV(x − μ) subject to ‖Φx − y‖₂ ≤ ε, and x ≥ 0 if `nonnegative`.

    TV sums, over the pixels, the steps to the next pixel down and across: their Euclidean length
    if `isotropic`, else their absolute values. μ and ε are as in `BasisPursuit`. If Φ is blind to
    constants, so is the whole problem, and the answer is the minimiser nearest to μ.
    """

    radius: float | None = None
    quantile: float = 0.95
    isotropic: bool = True
    nonnegative: bool = False
    subtract_mean: bool = False
    image_shape: Sequence[int] | None = None

    def __post_init__(self) -> None:
        check_radius(self.radius, self.quantile)
        for name in ("isotropic", "nonnegative", "subtract_mean"):
            validate.flag(name, getattr(self, name))
        bases.check_image_shape(self.image_shape)

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        return {"mean": checked_dataset(train).signals.mean(axis=0)} if self.subtract_mean else {}

    def decode(
        self,
        matrix: np.ndarray,
        y: np.ndarray,
        sigma: float = 0.0,
        train: np.ndarray | None = None,
        *,
        prior: Prior | None = None,
    ) -> Recovery:
        from csbench.decoders.conic import ConicSolver

        matrix, y = check_measurements(matrix, y, sigma, train)
        rows, dimension = matrix.shape
        height, width = bases.grid_shape(dimension, self.image_shape)
        radius = noise_radius(self.radius, self.quantile, sigma, rows)
        mean = training_mean(dimension, train, prior) if self.subtract_mean else np.zeros(dimension)

        offsets, statuses, ticker = np.empty((len(y), dimension)), [], Ticker("Total variation")
        with single_thread():
            reduced = Reduced.of(matrix, y, radius, Synthesis(mean))
            solver = ConicSolver(
                reduced, Synthesis(mean), self.nonnegative, lambda x: self._norm(x, height, width)
            )
            for index, unit in enumerate(reduced.units):
                ticker.update(f"{index} of {len(y)} signals")
                offset, status = solver.solve(index)
                offsets[index] = offset * unit
                statuses.append(status)

        if np.linalg.norm(reduced.matrix.sum(axis=1)) <= 1e-9 * np.sqrt(dimension):
            offsets -= offsets.mean(axis=1, keepdims=True)
            if self.nonnegative:
                offsets -= np.minimum((mean + offsets).min(axis=1, keepdims=True), 0)
        signals = np.maximum(mean + offsets, 0) if self.nonnegative else mean + offsets
        return finite_recovery(signals, reduced.statuses(statuses))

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
