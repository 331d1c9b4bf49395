"""The convex problems in B = ΦᵀΦ, solved through a factor Φ whose rank follows the solution's."""

from typing import NamedTuple

import numpy as np

from csbench.fitting.ric_fit import Fit

# A row of less than this share of the strongest row's energy is not counted in the rank.
NEGLIGIBLE = 1e-3
SPARE_ROWS = 3


class Dual(NamedTuple):
    """Weights with ‖w‖₁ = 1 on the working set, and the eigenpairs of V diag(w) Vᵀ."""

    weights: np.ndarray
    values: np.ndarray
    vectors: np.ndarray

    def least_ric(self, energy: float) -> float:
        """No matrix of this energy has a lower RIC."""
        return float(energy * min(0, self.values[0]) - self.weights.sum(dtype=float))

    def least_energy(self, delta: float) -> float:
        """No matrix of this RIC has a lower energy."""
        if self.values[0] >= 0:
            return 0.0
        return (float(self.weights.sum(dtype=float)) + delta) / float(self.values[0])


def dual_of(fit: Fit) -> Dual:
    weights: np.ndarray = fit.multipliers / (float(np.abs(fit.multipliers).sum()) or 1.0)
    return Dual(weights, *np.linalg.eigh(fit.working.moment(weights)))


def principal_rows(matrix: np.ndarray, negligible: float = NEGLIGIBLE) -> np.ndarray:
    """Orthogonal rows with the same ΦᵀΦ, strongest first, without the negligible ones."""
    matrix = matrix.astype(float)
    energies, mixing = np.linalg.eigh(matrix @ matrix.T)
    return mixing[:, energies > negligible * energies[-1]].T[::-1] @ matrix


def adapt_rank(fit: Fit, dual: Dual, most: int) -> None:
    """Keep a few spare rows, along the directions that the dual asks for.

    A stationary factor with a row to spare is a global optimum (Burer and Monteiro).
    """
    strong = principal_rows(fit.matrix)
    rank, rows = len(strong), len(fit.matrix)
    covered = np.linalg.norm(strong @ dual.vectors[:, 0] / np.linalg.norm(strong, axis=1))
    if covered > 0.9 and (rank < rows <= rank + 2 * SPARE_ROWS or rank == rows == most):
        return  # Nothing is missing, and a restart would cost the minimiser its memory.
    wanted = min(rank + max(SPARE_ROWS, rank // 4 if rank == rows else 0), most)
    kept = principal_rows(fit.matrix, NEGLIGIBLE / 10)[:wanted]
    if len(kept) < wanted:
        basis = kept / np.linalg.norm(kept, axis=1, keepdims=True)
        lowest = dual.vectors[:, :wanted]
        lowest = lowest - basis.T @ (basis @ lowest)
        # The lowest eigenvectors' span, less the part that the rows cover already.
        fresh = np.linalg.svd(lowest, full_matrices=False)[0].T[: wanted - len(kept)]
        kept = np.vstack([kept, fresh * np.linalg.norm(kept[0]) * (NEGLIGIBLE / 10) ** 0.5])
    fit.restart(kept)
