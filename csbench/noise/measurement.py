"""What every noise model takes and returns."""

from typing import Any, NamedTuple

import numpy as np

from csbench.core import validate


class Measurement(NamedTuple):
    """What a decoder gets: y = signals @ matrix.T + white noise of standard deviation sigma."""

    matrix: np.ndarray
    y: np.ndarray
    sigma: float


def checked(matrix: Any, signals: Any, train: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    matrix = validate.real_matrix("matrix", matrix)
    signals = validate.real_matrix("signals", signals, matrix.shape[1])
    return matrix, signals, validate.real_matrix("train", train, matrix.shape[1])
