"""What all of csbench's operators share."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator


class Operator(LinearOperator, ABC):
    """A subclass works on batches of rows, as the rest of csbench does. SciPy's are columns."""

    def __init__(self, rows: int, dimension: int, is_complex: bool = False) -> None:
        super().__init__(np.dtype(complex if is_complex else float), (rows, dimension))

    @abstractmethod
    def measure(self, signals: np.ndarray) -> np.ndarray:
        """Φx for each row x."""

    @abstractmethod
    def back_project(self, y: np.ndarray) -> np.ndarray:
        """Φᴴy, with the adjoint Φᴴ, for each row y."""

    @abstractmethod
    def energy(self) -> float:
        """‖Φ‖_F²."""

    @abstractmethod
    def scaled(self, gain: float) -> "Operator":
        """gain · Φ."""

    def _by_parts(self, apply: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        """A real product that is written for real rows, on any rows."""
        return apply(rows.real) + 1j * apply(rows.imag) if np.iscomplexobj(rows) else apply(rows)

    def _matmat(self, columns: np.ndarray) -> np.ndarray:
        return self.measure(_as_rows(columns)).T

    def _rmatmat(self, columns: np.ndarray) -> np.ndarray:
        return self.back_project(_as_rows(columns)).T

    def _rmatvec(self, column: np.ndarray) -> np.ndarray:
        return self._rmatmat(column.reshape(-1, 1))


def _as_rows(columns: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(columns.T, np.result_type(columns.dtype, float))
