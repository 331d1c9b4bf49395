"""Brings the constraint ‖Ac − y‖ ≤ ε to full row rank and unit scale, as solvers need it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csbench.core.complex import is_complex
from csbench.core.linalg import multiply_each, norms, truncated_svd
from csbench.decoders.synthesis import Synthesis

# How far a residual may exceed its radius, as a share of the measurements' norm.
FEASIBILITY_TOLERANCE = 4e-7


@dataclass(frozen=True, eq=False)
class Reduced:
    """For signal i: ‖diag(gains) · directions · c − targets[i]‖ ≤ radii[i].

    The directions are orthonormal rows, the largest gain is 1, and each target has length 1 or 0.
    The signal's coefficients are units[i] · c. Where `unreachable`, the part of y outside the
    matrix's range already exceeds the radius, and the constraint is that of the closest fit.
    """

    gains: np.ndarray
    directions: np.ndarray
    targets: np.ndarray
    radii: np.ndarray
    units: np.ndarray
    unreachable: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray, y: np.ndarray, radius: float, synthesis: Synthesis) -> Reduced:
        atoms = synthesis.measured_atoms(matrix)
        left, values, directions = truncated_svd(atoms)
        if values.size == 0:  # Solvers need an equation, so a zero matrix becomes 0 · c = 0.
            left, values = np.zeros((len(matrix), 1)), np.ones(1)
            directions = np.zeros((1, directions.shape[1]))
        centred = y - matrix @ synthesis.mean
        if is_complex(atoms, centred):
            left, directions = left.astype(complex), directions.astype(complex)
        inside = multiply_each(centred, left.conj())
        outside = norms(centred - multiply_each(inside, left.T))
        # The second term is the rounding that subtracting a large mean leaves behind.
        slack = FEASIBILITY_TOLERANCE * norms(centred) + 1e-13 * norms(y)
        radii = np.sqrt(np.maximum(radius - outside, 0)) * np.sqrt(radius + outside)

        largest = values[0]
        lengths = norms(inside)
        lengths[lengths == 0] = largest * np.abs(synthesis.mean).max() or 1.0
        return cls(
            gains=values / largest,
            directions=directions,
            targets=inside / lengths[:, None],
            radii=radii / lengths,
            units=lengths / largest,
            unreachable=outside > radius + slack,
        )

    @property
    def matrix(self) -> np.ndarray:
        return self.gains[:, None] * self.directions

    def statuses(self, solved: list[str]) -> tuple[str, ...]:
        """The solver's statuses, overruled where no signal at all meets the original radius."""
        return tuple(
            "infeasible" if unreachable and status != "failed" else status
            for status, unreachable in zip(solved, self.unreachable, strict=True)
        )
