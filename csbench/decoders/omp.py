"""Orthogonal matching pursuit."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from csbench.core import validate
from csbench.core.complex import is_complex
from csbench.core.linalg import RANK_TOLERANCE, single_thread
from csbench.core.progress import Ticker
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.batch import check_measurements, check_radius, finite_recovery, noise_radius
from csbench.decoders.reduction import FEASIBILITY_TOLERANCE, Reduced
from csbench.decoders.synthesis import Synthesis, check_synthesis, has_prior, learn_synthesis
from csbench.priors.bases import Basis
from csbench.priors.stored import Prior

# A residual of this share of ‖y‖ counts as an exact fit.
EXACT_FIT = 1e-10
# scikit-learn gives up on correlations below a fixed 1.5e-8; at this length of y they are rounding.
TARGET_LENGTH = 1e6
# It takes only real numbers, and allocates atoms × atoms of them: 128 MB at this size.
MAX_SCIKIT_ATOMS = 4096
# Our own pursuit ends at an atom that lies this near the span of the chosen ones.
DEPENDENT = 1.5e-8
# The second answer wins only below this share of the first one's size, so never by rounding.
CLEARLY = 0.99


@dataclass(frozen=True)
class Omp:
    """Add the atom that best matches the residual and refit, until ‖Φx − y‖₂ ≤ ε.

    x = μ + Ψc and ε are as in `BasisPursuit`. Atoms compete at unit length after measurement, so
    one that the matrix hardly sees can win, and then needs a huge coefficient. With `guard`, they
    also compete at their measured lengths, and of the two answers that of less Σ √|c| is kept.
    """

    takes_complex = True
    radius: float | None = None
    quantile: float = 0.95
    subtract_mean: bool = False
    basis: Basis = "pixels"
    image_shape: Sequence[int] | None = None
    guard: bool = True

    def __post_init__(self) -> None:
        check_radius(self.radius, self.quantile)
        check_synthesis(self)
        validate.flag("guard", self.guard)

    @property
    def traits(self) -> Traits:
        return Traits(complex=True, learner=self if has_prior(self) else None)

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
            reduced = Reduced.of(matrix, y, radius, synthesis)
            lengths = np.linalg.norm(reduced.matrix, axis=0)
            # An atom that the matrix cannot see is all rounding, and must not be scaled up.
            lengths[lengths <= RANK_TOLERANCE] = np.inf
            atoms = np.asfortranarray(reduced.matrix / lengths)
            measured = np.asfortranarray(reduced.matrix)

            coefficients = np.empty((len(y), len(lengths)), atoms.dtype)
            statuses, ticker = [], Ticker("OMP")
            for i, (target, limit) in enumerate(zip(reduced.targets, reduced.radii, strict=True)):
                ticker.update(f"{i} of {len(y)} signals")
                found, fits = _pursue(atoms, target, limit)
                found = found / lengths
                if self.guard and not _is_exact_and_sparse(measured, found, target):
                    other, other_fits = _pursue(measured, target, limit)
                    if other_fits >= fits and _size(other) < CLEARLY * _size(found):
                        found, fits = other, other_fits
                coefficients[i] = found
                statuses.append("ok" if fits else "inaccurate")
            signals = synthesis.signals(coefficients * reduced.units[:, None])
        return finite_recovery(signals, reduced.statuses(statuses))


def _size(coefficients: np.ndarray) -> float:
    """Σ √|c|, which counts against both many coefficients and huge ones."""
    return float(np.sqrt(np.abs(coefficients)).sum())


def _is_exact_and_sparse(atoms: np.ndarray, coefficients: np.ndarray, target: np.ndarray) -> bool:
    """Half as many atoms as measurements fit exactly only if they are the signal's own."""
    is_exact = np.linalg.norm(atoms @ coefficients - target) <= EXACT_FIT
    return bool(is_exact and 2 * np.count_nonzero(coefficients) <= len(atoms))


def _pursue(atoms: np.ndarray, target: np.ndarray, radius: float) -> tuple[np.ndarray, bool]:
    """The coefficients, and whether they bring the residual within the radius."""
    if np.linalg.norm(target) <= radius:  # scikit-learn always takes at least one atom.
        return np.zeros(atoms.shape[1]), True
    is_beyond = is_complex(atoms) or atoms.shape[1] > MAX_SCIKIT_ATOMS
    found = (_by_gram_schmidt if is_beyond else _by_scikit)(atoms, target, max(radius, EXACT_FIT))
    return found, bool(np.linalg.norm(atoms @ found - target) <= radius + FEASIBILITY_TOLERANCE)


def _by_scikit(atoms: np.ndarray, target: np.ndarray, radius: float) -> np.ndarray:
    from sklearn.linear_model import orthogonal_mp

    squared_radius = (radius * TARGET_LENGTH) ** 2
    with warnings.catch_warnings():
        # The status reports an early stop, if it matters.
        warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")
        return orthogonal_mp(atoms, target * TARGET_LENGTH, tol=squared_radius) / TARGET_LENGTH


def _by_gram_schmidt(atoms: np.ndarray, target: np.ndarray, radius: float) -> np.ndarray:
    chosen: list[int] = []
    rank, residual = len(atoms), target
    # The chosen atoms are basis.T @ triangle, with orthonormal rows in the basis.
    basis, triangle = np.zeros((2, rank, rank), atoms.dtype)
    while len(chosen) < rank and np.linalg.norm(residual) > radius:
        best, count = int(np.abs(residual.conj() @ atoms).argmax()), len(chosen)
        new = atoms[:, best]
        for _ in range(2):  # One pass leaves the rounding of what it removed.
            overlaps = (basis[:count] @ new.conj()).conj()
            new = new - overlaps @ basis[:count]
            triangle[:count, count] += overlaps
        if (length := np.linalg.norm(new)) <= DEPENDENT:
            break
        chosen.append(best)
        basis[count], triangle[count, count] = new / length, length
        residual = residual - np.vdot(basis[count], residual) * basis[count]
    found, count = np.zeros(atoms.shape[1], atoms.dtype), len(chosen)
    if chosen:
        seen = basis[:count].conj() @ target
        found[chosen] = scipy.linalg.solve_triangular(triangle[:count, :count], seen)
    return found
