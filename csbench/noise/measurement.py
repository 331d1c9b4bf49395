"""What every noise model takes and returns."""

from typing import Any, NamedTuple

import numpy as np

from csbench import operators
from csbench.core import validate
from csbench.core.complex import check_real_signals, interleaved, is_complex, on_real_signals


class Measurement(NamedTuple):
    """What a decoder gets: y = signals @ matrix.T + white noise of standard deviation sigma.

    Complex noise is circular, with E|e|² = sigma².
    """

    matrix: Any
    y: np.ndarray
    sigma: float


def of_real_signals(measured: Measurement) -> Measurement:
    """The same problem in real numbers: each complex measurement is two real ones."""
    if not is_complex(measured.matrix, measured.y):
        return measured
    check_real_signals(measured.matrix, measured.y)
    y, sigma = interleaved(measured.y), measured.sigma / np.sqrt(2)
    if validate.is_operator(measured.matrix):
        return Measurement(operators.on_real_signals(measured.matrix), y, sigma)
    matrix = on_real_signals(measured.matrix)
    used = matrix.any(axis=1)
    return Measurement(matrix[used], y[:, used], sigma)


def checked(matrix: Any, signals: Any, train: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    matrix = validate.any_matrix("matrix", matrix)
    signals = validate.any_matrix("signals", signals, matrix.shape[1])
    return matrix, signals, validate.any_matrix("train", train, matrix.shape[1])
