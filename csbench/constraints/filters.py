"""Rows that optical filters can be: smooth ones, or those of a catalogue."""

import functools
from dataclasses import dataclass, field
from os import PathLike
from typing import Annotated

import numpy as np
import scipy

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.settings import Check, Settings, number
from csbench.files.read import read_matrix

# So many bells have their tops within one bandwidth.
BELLS_A_BANDWIDTH = 3


def _table(name: str, given: object) -> np.ndarray:
    is_file = isinstance(given, str | PathLike)
    return validate.real_matrix(name, read_matrix(given) if is_file else given)  # type: ignore[arg-type]


# An array, or the file that holds it.
Table = Check(_table, converts=True)


@dataclass(frozen=True)
class Smooth(Settings):
    """Each row is a sum of Gaussian bells, `bandwidth` values wide at half their height.

    None is subtracted, so no entry is negative and no peak is narrower than that.
    """

    bandwidth: Annotated[float, number(minimum=1, maximum=1e6)]

    def project(self, matrix: np.ndarray) -> np.ndarray:
        bells, basis, triangle = _bells(matrix.shape[1], self.bandwidth)
        most = 100 * len(triangle)
        heights = [scipy.optimize.nnls(triangle, row, maxiter=most)[0] for row in matrix @ basis]
        return np.array(heights) @ bells.T

    def holds(self, pattern: np.ndarray) -> bool:
        if np.iscomplexobj(pattern) or pattern.min() < 0:
            return False
        return bool(np.abs(self.project(pattern) - pattern).max() <= 1e-6 * pattern.max())


@functools.lru_cache(maxsize=4)
def _bells(length: int, bandwidth: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One a column, and their QR decomposition."""
    count = min(int(np.ceil(BELLS_A_BANDWIDTH * (length - 1) / bandwidth)) + 1, length)
    distances = np.arange(length)[:, None] - np.linspace(0, length - 1, count)
    bells = 0.5 ** (2 * distances / bandwidth) ** 2
    bells[bells < 1e-12] = 0
    return bells, *np.linalg.qr(bells)


@dataclass(frozen=True, eq=False)
class Catalogue(Settings):
    """Each row is one of these `rows`, and no two are the same."""

    rows: Annotated[np.ndarray, Table] = field(repr=False)

    def project(self, matrix: np.ndarray) -> np.ndarray:
        if matrix.shape[1] != self.rows.shape[1] or len(matrix) > len(self.rows):
            raise InputError(
                "The catalogue has {:,} rows of {:,} values, but the matrix needs {:,} of {:,}. "
                "Give one filter a line, sampled like the signals.".format(
                    *self.rows.shape, *matrix.shape
                )
            )
        costs = np.vecdot(self.rows, self.rows) - 2 * matrix.real @ self.rows.T
        return self.rows[scipy.optimize.linear_sum_assignment(costs)[1]]

    def holds(self, pattern: np.ndarray) -> bool:
        return pattern.shape[1] == self.rows.shape[1] and np.array_equal(
            self.project(pattern), pattern
        )
