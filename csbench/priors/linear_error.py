"""The linear decoder's expected squared error as a function of the matrix."""

import functools
from dataclasses import dataclass

import numpy as np

# Axes of more entries are multiplied in single precision, which is twice as fast.
MANY = 2**18


@dataclass(frozen=True, eq=False)
class LinearError:
    """trace(Σ − ΣΦᴴA⁻¹ΦΣ) with A = ΦΣΦᴴ + σ²I, as a term of a `csbench.fitting.goal.Goal`.

    Σ has these standard `deviations` along these orthonormal `axes`.
    """

    deviations: np.ndarray
    axes: np.ndarray
    sigma: float

    def slope(
        self, matrix: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        seen, solved = self._solved(matrix)
        weighted = solved * self.deviations**2
        gradient = 2 * (weighted @ solved.conj().T @ seen - weighted) * self.deviations
        return self._error(seen, solved), _product(gradient, self._quick.conj())

    def survey(self, matrix: np.ndarray, progress: float = 1.0) -> float:
        return self._error(*self._solved(matrix))

    def placements(self, matrix: np.ndarray, row: int, place: int) -> np.ndarray:
        """Exact: one more row φ takes ‖Sφ‖² / (φᵀSφ + σ²) off the others' error covariance S."""
        seen, solved = self._solved(np.delete(matrix, row, axis=0))
        moved = matrix[row, place] * self.axes.T
        moved += matrix[row] @ self.axes.T - moved[place]
        moved *= self.deviations
        unseen = moved - moved @ seen.conj().T @ solved
        variances = np.vecdot(unseen, moved).real + self.sigma**2
        return self._error(seen, solved) - self._told(unseen) / variances

    @functools.cached_property
    def _quick(self) -> np.ndarray:
        is_large = self.axes.size > MANY and np.isrealobj(self.axes)
        return self.axes.astype(np.float32) if is_large else self.axes

    def _told(self, unseen: np.ndarray) -> np.ndarray:
        return np.abs(unseen) ** 2 @ self.deviations**2

    def _solved(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """B = ΦΣ^½ along the axes, and A⁻¹B."""
        seen = _product(matrix, self._quick.T) * self.deviations
        gram = seen @ seen.conj().T + self.sigma**2 * np.eye(len(seen))
        return seen, np.linalg.inv(gram) @ seen

    def _error(self, seen: np.ndarray, solved: np.ndarray) -> float:
        return float((1 - np.vecdot(seen.T, solved.T).real) @ self.deviations**2)


def _product(rows: np.ndarray, axes: np.ndarray) -> np.ndarray:
    if axes.dtype == np.float32 and np.isrealobj(rows):
        return (rows.astype(np.float32) @ axes).astype(float)
    return rows @ axes
