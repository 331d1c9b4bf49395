"""Orthogonal matching pursuit, through scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csbench.core.linalg import RANK_TOLERANCE, single_thread
from csbench.core.progress import Ticker
from csbench.core.types import Dataset, Recovery
from csbench.decoders.batch import check_measurements, check_radius, finite_recovery, noise_radius
from csbench.decoders.reduction import FEASIBILITY_TOLERANCE, Reduced
from csbench.decoders.synthesis import (
    Synthesis,
    check_synthesis,
    learn_synthesis,
)
from csbench.priors.stored import Prior

# A residual of this share of ‖y‖ counts as an exact fit.
EXACT_FIT = 1e-10
# scikit-learn gives up on correlations below a fixed 1.5e-8; at this length of y they are rounding.
TARGET_LENGTH = 1e6


@dataclass(frozen=True)
class Omp:
    """Add the atom that best matches the residual and refit, until ‖Φx − y‖₂ ≤ ε.

    x = μ + Ψc and ε are as in `BasisPursuit`. Atoms compete at unit length after measurement.
    """

    radius: float | None = None
    quantile: float = 0.95
    subtract_mean: bool = False
    basis: str = "pixels"
    image_shape: Sequence[int] | None = None

    def __post_init__(self) -> None:
        check_radius(self.radius, self.quantile)
        check_synthesis(self)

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
        matrix, y = check_measurements(matrix, y, sigma, train)
        radius = noise_radius(self.radius, self.quantile, sigma, len(matrix))
        with single_thread():
            synthesis = Synthesis.of(self, matrix.shape[1], train, prior)
            reduced = Reduced.of(matrix, y, radius, synthesis)
            lengths = np.linalg.norm(reduced.matrix, axis=0)
            # An atom that the matrix cannot see is all rounding, and must not be scaled up.
            lengths[lengths <= RANK_TOLERANCE] = np.inf
            atoms = np.asfortranarray(reduced.matrix / lengths)

            coefficients, statuses, ticker = np.empty((len(y), len(lengths))), [], Ticker("OMP")
            for i, (target, limit) in enumerate(zip(reduced.targets, reduced.radii, strict=True)):
                ticker.update(f"{i} of {len(y)} signals")
                coefficients[i] = _pursue(atoms, target, limit)
                distance = np.linalg.norm(atoms @ coefficients[i] - target)
                statuses.append("ok" if distance <= limit + FEASIBILITY_TOLERANCE else "inaccurate")
            signals = synthesis.signals(coefficients / lengths * reduced.units[:, None])
        return finite_recovery(signals, reduced.statuses(statuses))


def _pursue(atoms: np.ndarray, target: np.ndarray, radius: float) -> np.ndarray:
    from sklearn.linear_model import orthogonal_mp

    if np.linalg.norm(target) <= radius:  # scikit-learn always takes at least one atom.
        return np.zeros(atoms.shape[1])
    squared_radius = (max(radius, EXACT_FIT) * TARGET_LENGTH) ** 2
    with warnings.catch_warnings():
        # The status reports an early stop, if it matters.
        warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")
        return orthogonal_mp(atoms, target * TARGET_LENGTH, tol=squared_radius) / TARGET_LENGTH
