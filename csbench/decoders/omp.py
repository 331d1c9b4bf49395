"""Orthogonal matching pursuit."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from csbench.core.linalg import RANK_TOLERANCE
from csbench.core.progress import Ticker
from csbench.core.settings import Flag
from csbench.core.traits import Traits
from csbench.core.types import Recovery
from csbench.decoders.base import Problem, Quantile, Radius
from csbench.decoders.sparse_base import SparseDecoder
from csbench.operators.shapes import ImageShape
from csbench.priors.bases import Basis
from csbench.solvers.reduction import FEASIBILITY_TOLERANCE, Reduced, Synthesis

# A residual of this share of ‖y‖ counts as an exact fit.
EXACT_FIT = 1e-10
# The pursuit ends at an atom that lies this near the span of the chosen ones.
DEPENDENT = 2e-7
# The second answer wins only below this share of the first one's size, so never by rounding.
CLEARLY = 0.99


@dataclass(frozen=True)
class Omp(SparseDecoder):
    """Add the atom that best matches the residual and refit, until ‖Φx − y‖₂ ≤ ε.

    x = μ + Ψc and ε are as in `BasisPursuit`. Atoms compete at unit length after measurement, so
    one that the matrix hardly sees can win, and then needs a huge coefficient. With `guard`, they
    also compete at their measured lengths, and of the two answers that of less Σ √|c| is kept.
    """

    radius: Radius = None
    quantile: Quantile = 0.95
    subtract_mean: Flag = False
    basis: Basis = "pixels"
    image_shape: ImageShape = None
    guard: Flag = True

    @property
    def traits(self) -> Traits:
        return replace(super().traits, complex=True)

    def _solve(self, problem: Problem, synthesis: Synthesis) -> Recovery:
        radius = problem.radius(self.radius, self.quantile)
        reduced = Reduced(problem.matrix(), problem.y, radius, synthesis)
        lengths = np.linalg.norm(reduced.matrix, axis=0)
        # An atom that the matrix cannot see is all rounding, and must not be scaled up.
        lengths[lengths <= RANK_TOLERANCE] = np.inf
        atoms = np.asfortranarray(reduced.matrix / lengths)
        measured = np.asfortranarray(reduced.matrix)

        coefficients = np.empty((len(problem.y), len(lengths)), atoms.dtype)
        statuses, ticker = [], Ticker("OMP")
        for i, (target, limit) in enumerate(zip(reduced.targets, reduced.radii, strict=True)):
            ticker.update(f"{i} of {len(problem.y)} signals")
            found, fits = _pursue(atoms, target, limit)
            found = found / lengths
            if self.guard and not _is_exact_and_sparse(measured, found, target):
                other, other_fits = _pursue(measured, target, limit)
                if other_fits >= fits and _size(other) < CLEARLY * _size(found):
                    found, fits = other, other_fits
            coefficients[i] = found
            statuses.append("ok" if fits else "inaccurate")
        return reduced.recovery(coefficients, statuses)


def _size(coefficients: np.ndarray) -> float:
    """Σ √|c|, which counts against both many coefficients and huge ones."""
    return float(np.sqrt(np.abs(coefficients)).sum())


def _is_exact_and_sparse(atoms: np.ndarray, coefficients: np.ndarray, target: np.ndarray) -> bool:
    """Half as many atoms as measurements fit exactly only if they are the signal's own."""
    is_exact = np.linalg.norm(atoms @ coefficients - target) <= EXACT_FIT
    return bool(is_exact and 2 * np.count_nonzero(coefficients) <= len(atoms))


def _pursue(atoms: np.ndarray, target: np.ndarray, radius: float) -> tuple[np.ndarray, bool]:
    """The coefficients, and whether they bring the residual within the radius."""
    chosen: list[int] = []
    rank, residual = len(atoms), target
    # The chosen atoms are basis.T @ triangle, with orthonormal rows in the basis.
    basis, triangle = np.zeros((2, rank, rank), atoms.dtype)
    while len(chosen) < rank and np.linalg.norm(residual) > max(radius, EXACT_FIT):
        best, count = int(np.abs(residual.conj() @ atoms).argmax()), len(chosen)
        new = atoms[:, best]
        for _ in range(2):  # One pass leaves the rounding of what it removed.
            overlaps = (basis[:count] @ new.conj()).conj()
            new = new - overlaps @ basis[:count]
            triangle[:count, count] += overlaps
        if (size := np.linalg.norm(new)) <= DEPENDENT:
            break
        chosen.append(best)
        basis[count], triangle[count, count] = new / size, size
        residual = residual - np.vdot(basis[count], residual) * basis[count]
    found, count = np.zeros(atoms.shape[1], atoms.dtype), len(chosen)
    if chosen:
        seen = basis[:count].conj() @ target
        found[chosen] = scipy.linalg.solve_triangular(triangle[:count, :count], seen)
    return found, bool(np.linalg.norm(atoms @ found - target) <= radius + FEASIBILITY_TOLERANCE)
