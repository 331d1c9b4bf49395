"""What all of csbench's operators share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse.linalg import LinearOperator

from csbench.core.errors import InputError
from csbench.core.linalg import energy_of

# The entries that are held at once, where all of an operator's must be visited.
CHUNK = 2**21
# The products that an estimate of the energy takes.
PROBES = 64


class Operator(LinearOperator, ABC):
    """A subclass works on batches of rows, as the rest of csbench does. SciPy's are columns."""

    # Whether it is held as one array.
    is_dense = False
    # Whether it is linear over the reals alone, so that it says nothing of complex signals.
    needs_real_signals = False
    # What it sees with less than this share of its usual gain counts as unseen.
    resolution = 0.0

    def __init__(self, rows: int, dimension: int, is_complex: bool = False) -> None:
        super().__init__(np.dtype(complex if is_complex else float), (rows, dimension))

    @abstractmethod
    def measure(self, signals: np.ndarray) -> np.ndarray:
        """Φx for each row x."""

    @abstractmethod
    def back_project(self, y: np.ndarray) -> np.ndarray:
        """Φᴴy, with the adjoint Φᴴ, for each row y."""

    @abstractmethod
    def scaled(self, gain: float) -> "Operator":
        """gain · Φ."""

    def energy(self) -> float:
        """‖Φ‖_F², by Hutchinson's estimate on the shorter side: exact if that is orthogonal."""
        side = min(self.shape)
        apply = self.back_project if side == self.shape[0] else self.measure
        if side <= PROBES:
            return sum(energy_of(apply(unit[None])) for unit in np.eye(side, dtype=self.dtype))
        rng = np.random.default_rng(0)
        probes = (rng.choice([-1.0, 1.0], (1, side)).astype(self.dtype) for _ in range(PROBES))
        return sum(energy_of(apply(probe)) for probe in probes) / PROBES

    def check_complex_linear(self) -> None:
        if self.needs_real_signals:
            raise InputError(
                "The operator is linear only over the reals, so it takes no complex signals. For "
                "real ones, pass csbench.operators.on_real_signals(operator) and y.view(float)."
            )

    def dense(self) -> np.ndarray:
        """Φ as an array."""
        rows, dimension = self.shape
        if rows <= dimension:
            return self.back_project(np.eye(rows)).conj()
        return self.measure(np.eye(dimension)).T

    def absolute(self) -> "Operator":
        """|Φ|, entry by entry."""
        return Absolute(self)

    def largest_entry(self) -> float:
        """The largest entry of |Φ|."""
        return max(float(sizes.max()) for _, sizes in self.absolute_rows())

    def absolute_rows(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows of |Φ|, a few at a time, each time with their numbers."""
        rows, step = self.shape[0], max(CHUNK // max(self.shape), 1)
        for start in range(0, rows, step):
            units = np.eye(min(step, rows - start), rows, start)
            yield slice(start, start + step), np.abs(self.back_project(units))

    def _by_parts(self, apply: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        """A real product that is written for real rows, on any rows."""
        return apply(rows.real) + 1j * apply(rows.imag) if np.iscomplexobj(rows) else apply(rows)

    def _matmat(self, columns: np.ndarray) -> np.ndarray:
        return self.measure(_as_rows(columns)).T

    def _rmatmat(self, columns: np.ndarray) -> np.ndarray:
        return self.back_project(_as_rows(columns)).T

    def _rmatvec(self, column: np.ndarray) -> np.ndarray:
        return self._rmatmat(column.reshape(-1, 1))


class Absolute(Operator):
    """gain · |Φ| for a Φ of no known structure. Each product computes all its rows anew."""

    def __init__(self, operator: Operator, gain: float = 1.0) -> None:
        self.operator, self.gain = operator, gain
        super().__init__(*operator.shape)

    def measure(self, signals: np.ndarray) -> np.ndarray:
        return self.gain * np.hstack([signals @ a.T for _, a in self.operator.absolute_rows()])

    def back_project(self, y: np.ndarray) -> np.ndarray:
        return np.multiply(self.gain, sum(y[:, at] @ a for at, a in self.operator.absolute_rows()))

    def energy(self) -> float:
        return self.gain**2 * self.operator.energy()

    def scaled(self, gain: float) -> "Absolute":
        return type(self)(self.operator, gain * self.gain)


def _as_rows(columns: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(columns.T, np.result_type(columns.dtype, float))
