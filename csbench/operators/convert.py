"""Any matrix or operator as one of ours, with its energy and its scale."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from csbench.core import validate
from csbench.core.complex import is_complex, standard_noise
from csbench.core.errors import InputError
from csbench.core.linalg import norms
from csbench.operators.base import Operator
from csbench.operators.blocks import BlockDiagonal, checked_matrix

# Loose enough for an operator that computes in single precision.
ADJOINT_TOLERANCE = 1e-4


def as_operator(value: object) -> Operator:
    """An array, a sparse matrix, or an operator of SciPy or PyLops, in double precision."""
    if isinstance(value, Operator):
        return value
    if validate.is_operator(value):
        return _wrapped(value)
    matrix = checked_matrix(value)
    return BlockDiagonal(matrix, matrix.shape[1:], matrix.shape[1:])


def energy(operator: object) -> float:
    """‖Φ‖_F². For a foreign operator of more than 64 rows and columns it is a seeded estimate."""
    return as_operator(operator).energy()


def scaled(operator: object, gain: float) -> Operator:
    """gain · Φ, as an operator of the same kind."""
    return as_operator(operator).scaled(validate.number("gain", gain))


class Foreign(Operator):
    """Someone else's operator. It gets one vector at a time, and a copy, which it may overwrite."""

    def __init__(self, operator: Any, gain: float = 1.0) -> None:
        self.operator, self.gain = operator, gain
        super().__init__(int(operator.shape[0]), int(operator.shape[1]), is_complex(operator))

    def measure(self, signals: np.ndarray) -> np.ndarray:
        return self._each(self.operator.matvec, signals)

    def back_project(self, y: np.ndarray) -> np.ndarray:
        return self._each(self.operator.rmatvec, y)

    def scaled(self, gain: float) -> "Foreign":
        return type(self)(self.operator, gain * self.gain)

    def _each(self, apply: Callable[[np.ndarray], np.ndarray], vectors: np.ndarray) -> np.ndarray:
        if np.iscomplexobj(vectors) and not is_complex(self):  # It might drop an imaginary part.
            return self._each(apply, vectors.real) + 1j * self._each(apply, vectors.imag)
        answers = [np.array(apply(row.astype(self.dtype))).ravel() for row in vectors]
        return np.float64(self.gain) * np.array(answers)


class _RealLinear(Foreign):
    """The complex matrix that agrees on real signals with an operator such as the real FFT."""

    needs_real_signals = True

    def measure(self, signals: np.ndarray) -> np.ndarray:
        if np.imag(signals).any():
            self.check_complex_linear()
        return self._each(lambda x: self.operator.matvec(x.real.copy()), signals) + 0j

    def back_project(self, y: np.ndarray) -> np.ndarray:
        """Its own adjoint is right only in the real part, which for −iy is Φᴴy's imaginary part."""
        return super().back_project(y).real + 1j * super().back_project(-1j * y).real


def _wrapped(operator: Any) -> Foreign:
    """A wrong adjoint would not stop a solver: it would give a wrong answer."""
    if len(operator.shape) != 2 or min(operator.shape) < 1:
        raise InputError(f"An operator needs rows and columns, not the shape {operator.shape}.")
    # NumPy's real FFT, for one, refuses a complex vector.
    with contextlib.suppress(TypeError) if is_complex(operator) else contextlib.nullcontext():
        if _has_its_adjoint(linear := Foreign(operator)):
            return linear
    if is_complex(operator) and _has_its_adjoint(real_linear := _RealLinear(operator)):
        return real_linear
    raise InputError("The operator's rmatvec is not the adjoint of its matvec.")


def _has_its_adjoint(operator: Foreign) -> bool:
    (rows, dimension), rng = operator.shape, np.random.default_rng(0)
    y = standard_noise(rng, (1, rows), is_complex(operator))
    x = standard_noise(rng, (1, dimension), is_complex(y) and not operator.needs_real_signals)
    forward = validate.any_matrix("What the operator measures", operator.measure(x), rows)
    try:
        backward = operator.back_project(y)
    except (NotImplementedError, AttributeError):
        raise InputError("The operator has no adjoint. Give it rmatvec, for Φᴴy.") from None
    backward = validate.any_matrix("What the operator's adjoint gives", backward, dimension)
    if is_complex(forward, backward) and not is_complex(operator):
        raise InputError("The operator gives complex values. Set its dtype to complex.")
    size = norms(forward)[0] + norms(backward)[0]
    return bool(abs(np.vdot(y, forward) - np.vdot(backward, x)) <= ADJOINT_TOLERANCE * size)
