"""Brings the constraint ‖Ac − y‖ ≤ ε to full row rank and unit scale, as solvers need it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csbench.core.linalg import multiply_each, norms, truncated_svd
from csbench.core.types import Recovery

# How far a residual may exceed its radius, as a share of the measurements' norm.
FEASIBILITY_TOLERANCE = 4e-7


@dataclass(frozen=True, eq=False)
class Synthesis:
    """Signal = mean + basis @ coefficients. `means` has a row for each signal, or one for all.

    `basis` is None for pixels, which need no n × n matrix. With `is_real` the signals are real,
    even if the atoms are not.
    """

    means: np.ndarray
    basis: np.ndarray | None = None
    orthonormal: bool = True
    is_real: bool = True

    def measured(self, matrix: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The matrix that measures the coefficients, and their part of y."""
        atoms = matrix if self.basis is None else matrix @ self.basis
        return atoms, y - multiply_each(self.means, matrix.T)

    def signals(self, coefficients: np.ndarray) -> np.ndarray:
        sums = coefficients if self.basis is None else multiply_each(coefficients, self.basis.T)
        return self.means + (sums.real if self.is_real else sums)


class Reduced:
    """For signal i: ‖matrix · c − targets[i]‖ ≤ radii[i], where matrix = diag(gains) · directions.

    The directions are orthonormal rows, the largest gain is 1, and each target has length 1 or 0.
    The signal's coefficients are units[i] · c. Where the part of y outside the matrix's range
    already exceeds the radius, the constraint is that of the closest fit.
    """

    def __init__(
        self, matrix: np.ndarray, y: np.ndarray, radius: float, synthesis: Synthesis
    ) -> None:
        atoms, centred = synthesis.measured(matrix, y)
        left, values, directions = truncated_svd(atoms)
        if values.size == 0:  # Solvers need an equation, so a zero matrix becomes 0 · c = 0.
            left, values = np.zeros((len(matrix), 1)), np.ones(1)
            directions = np.zeros((1, directions.shape[1]))
        kind = np.result_type(atoms, centred)
        left, self.directions = left.astype(kind, copy=False), directions.astype(kind, copy=False)
        inside = multiply_each(centred, left.conj())
        outside = norms(centred - multiply_each(inside, left.T))
        # The second term is the rounding that subtracting a large mean leaves behind.
        slack = FEASIBILITY_TOLERANCE * norms(centred) + 1e-13 * norms(y)
        self._is_unreachable = outside > radius + slack

        lengths, peaks = norms(inside), values[0] * np.abs(synthesis.means).max(axis=1)
        lengths = np.where(lengths > 0, lengths, np.where(peaks > 0, peaks, 1.0))
        self.synthesis, self.gains, self.units = synthesis, values / values[0], lengths / values[0]
        self.matrix, self.targets = self.gains[:, None] * self.directions, inside / lengths[:, None]
        self.radii = np.sqrt(np.maximum(radius - outside, 0)) * np.sqrt(radius + outside) / lengths

    def signals(self, coefficients: np.ndarray) -> np.ndarray:
        return self.synthesis.signals(coefficients * self.units[:, None])

    def recovery(self, coefficients: np.ndarray, statuses: Sequence[str]) -> Recovery:
        """The solver's statuses are overruled where no signal at all meets the original radius."""
        overruled = (
            "infeasible" if is_unreachable and status != "failed" else status
            for status, is_unreachable in zip(statuses, self._is_unreachable, strict=True)
        )
        return Recovery(self.signals(coefficients), tuple(overruled))
