"""Proofs about answers to: minimise ‖c‖₁ subject to ‖Ac − y‖ ≤ ε and c ≥ floor.

They use only the problem and the claimed answer, whatever solver gave it. A and y have norm at
most 1; floor ≤ 0, or None for no floor. Every argument but the matrix has a row for each signal.
"""

import numpy as np

from csbench.core.linalg import multiply_each
from csbench.solvers.reduction import FEASIBILITY_TOLERANCE

RESIDUAL_TOLERANCE = 1e-9
GAP_TOLERANCE = 1e-7


def is_optimal(
    matrix: np.ndarray,
    targets: np.ndarray,
    radii: np.ndarray,
    floors: np.ndarray | None,
    answers: np.ndarray,
    duals: np.ndarray,
) -> np.ndarray:
    """Whether each answer is feasible, and as small as its dual vector's lower bound.

    For any u with g = Aᵀu ≤ 1, every feasible c has ‖c‖₁ ≥ uᵀy − ε‖u‖ − Σ floorⱼ · min(gⱼ + 1, 0).
    Without a floor, u must have |g| ≤ 1, and the sum is zero. That also holds for complex values,
    with g = Aᴴu and the real part of uᴴy.
    """
    distances = np.linalg.norm(targets - multiply_each(answers, matrix.T), axis=1)
    feasible = distances <= radii + RESIDUAL_TOLERANCE
    correlations = multiply_each(duals.conj(), matrix)
    excess = (np.abs(correlations) if floors is None else correlations).max(axis=1, initial=1)
    bounds = ((duals.conj() * targets).real.sum(1) - radii * np.linalg.norm(duals, axis=1)) / excess
    sizes = np.abs(answers).sum(axis=1)
    if floors is not None:
        feasible &= (answers >= floors).all(axis=1)
        # No better answer goes below −size, and a far floor would only amplify rounding.
        floors = np.maximum(floors, -sizes[:, None])
        bounds -= (floors * np.minimum(correlations / excess[:, None] + 1, 0)).sum(axis=1)
    # A size below the bound means an answer that gained from the residual's tolerance.
    return feasible & (np.abs(sizes - bounds) <= GAP_TOLERANCE * sizes + 1e-14)


def is_infeasible(
    matrix: np.ndarray,
    targets: np.ndarray,
    radii: np.ndarray,
    floors: np.ndarray,
    answers: np.ndarray,
) -> np.ndarray:
    """Whether each answer is a closest fit, and its residual proves the radius out of reach.

    For a unit vector r with Aᵀr ≤ 0, every c ≥ floor has ‖Ac − y‖ ≥ rᵀ(y − A · floor).
    """
    residuals = targets - multiply_each(answers, matrix.T)
    distances = np.linalg.norm(residuals, axis=1)
    correlations = multiply_each(residuals, matrix)
    rounding = 1e-13 * (1 + np.abs(answers).sum(axis=1))
    bounds = (residuals * targets).sum(axis=1) - (correlations * floors).sum(axis=1)
    return (
        (answers >= floors).all(axis=1)
        & (correlations.max(axis=1) <= np.minimum(rounding, 1e-9 * distances))
        & (bounds > distances * (radii + FEASIBILITY_TOLERANCE))
        & (bounds >= distances * (distances - FEASIBILITY_TOLERANCE))
    )
