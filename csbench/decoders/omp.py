"""Orthogonal matching pursuit, through scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csbench.core import validate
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
# The second answer wins only below this share of the first one's ‖c‖₁, so never by rounding.
CLEARLY = 0.9


@dataclass(frozen=True)
class Omp:
    """Add the atom that best matches the residual and refit, until ‖Φx − y‖₂ ≤ ε.

    x = μ + Ψc and ε are as in `BasisPursuit`. Atoms compete at unit length after measurement, so
    one that the matrix hardly sees can win, and then needs a huge coefficient. With `guard`, they
    also compete at their measured lengths, and of the two answers that of less ‖c‖₁ is kept.
    """

    radius: float | None = None
    quantile: float = 0.95
    subtract_mean: bool = False
    basis: str = "pixels"
    image_shape: Sequence[int] | None = None
    guard: bool = True

    def __post_init__(self) -> None:
        check_radius(self.radius, self.quantile)
        check_synthesis(self)
        validate.flag("guard", self.guard)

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

            measured = np.asfortranarray(reduced.matrix)

            coefficients, statuses, ticker = np.empty((len(y), len(lengths))), [], Ticker("OMP")
            for i, (target, limit) in enumerate(zip(reduced.targets, reduced.radii, strict=True)):
                ticker.update(f"{i} of {len(y)} signals")
                found, fits = _pursue(atoms, target, limit)
                found = found / lengths
                if self.guard and not _is_exact_and_sparse(measured, found, target):
                    other, other_fits = _pursue(measured, target, limit)
                    if (not other_fits, np.abs(other).sum()) < (
                        not fits,
                        CLEARLY * np.abs(found).sum(),
                    ):
                        found, fits = other, other_fits
                coefficients[i] = found
                statuses.append("ok" if fits else "inaccurate")
            signals = synthesis.signals(coefficients * reduced.units[:, None])
        return finite_recovery(signals, reduced.statuses(statuses))


def _is_exact_and_sparse(atoms: np.ndarray, coefficients: np.ndarray, target: np.ndarray) -> bool:
    """Half as many atoms as measurements fit exactly only if they are the signal's own."""
    is_exact = np.linalg.norm(atoms @ coefficients - target) <= EXACT_FIT
    return bool(is_exact and 2 * np.count_nonzero(coefficients) <= len(atoms))


def _pursue(atoms: np.ndarray, target: np.ndarray, radius: float) -> tuple[np.ndarray, bool]:
    """The coefficients, and whether they bring the residual within the radius."""
    from sklearn.linear_model import orthogonal_mp

    if np.linalg.norm(target) <= radius:  # scikit-learn always takes at least one atom.
        return np.zeros(atoms.shape[1]), True
    squared_radius = (max(radius, EXACT_FIT) * TARGET_LENGTH) ** 2
    with warnings.catch_warnings():
        # The status reports an early stop, if it matters.
        warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")
        found = orthogonal_mp(atoms, target * TARGET_LENGTH, tol=squared_radius) / TARGET_LENGTH
    return found, bool(np.linalg.norm(atoms @ found - target) <= radius + FEASIBILITY_TOLERANCE)
