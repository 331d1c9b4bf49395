"""Constraints on how many entries are not zero."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
import scipy

from csbench.constraints.entries import Sign
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.settings import Check, Settings, Whole, one_of

Values = Annotated[str, one_of("real", "ones", "signs")]
Positions = Annotated[tuple[int, ...], Check(partial(validate.whole_numbers, minimum=0), True)]
# No non-zero number is nearest to zero. This share of the largest entry stands in for one.
FAINT = 1e-12


@dataclass(frozen=True)
class PerColumn(Settings):
    """Exactly `count` non-zeros in each column: every sample goes into so many measurements.

    Their `values` are "real", "ones", or "signs" (±1).
    """

    count: Whole
    values: Values = "real"

    def project(self, matrix: np.ndarray) -> np.ndarray:
        if self.count > len(matrix):
            raise InputError(
                f"{self.count} non-zeros a column need at least {self.count} rows, "
                f"not {len(matrix)}."
            )
        entries, merits = _non_zeros(matrix, self.values)
        return np.where(_largest(merits.T, self.count).T, entries, 0)

    def holds(self, pattern: np.ndarray) -> bool:
        return _has(pattern.T, self.count, self.values)


@dataclass(frozen=True)
class PerRow(Settings):
    """Exactly `count` non-zeros in each row, and none at the `excluded` positions (from 0).

    Their `values` are "real", "ones", or "signs" (±1). With a count of 1 each row is a point
    sensor, and no two share a position.
    """

    count: Whole
    values: Values = "real"
    excluded: Positions = ()

    def project(self, matrix: np.ndarray) -> np.ndarray:
        self._check_room(*matrix.shape)
        entries, merits = _non_zeros(matrix, self.values)
        merits[:, self.excluded] = -np.inf
        if self.count > 1:
            return np.where(_largest(merits, self.count), entries, 0)
        pattern, places = np.zeros_like(entries), scipy.optimize.linear_sum_assignment(-merits)
        pattern[places] = entries[places]
        return pattern

    def holds(self, pattern: np.ndarray) -> bool:
        uses = np.count_nonzero(pattern, axis=0)
        is_shared = self.count == 1 and uses.max() > 1
        is_ruled_out = np.isin(np.flatnonzero(uses), self.excluded).any()
        return _has(pattern, self.count, self.values) and not is_shared and not is_ruled_out

    def _check_room(self, rows: int, length: int) -> None:
        if self.excluded and self.excluded[-1] >= length:
            raise InputError(
                f"excluded has {self.excluded[-1]}, but the positions run from 0 to {length - 1}."
            )
        free, needed = length - len(self.excluded), rows if self.count == 1 else self.count
        if needed > free:
            what = "point sensors" if self.count == 1 else "non-zeros a row"
            raise InputError(f"{needed} {what} need as many positions, but {free} are allowed.")


def _non_zeros(matrix: np.ndarray, values: str) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's nearest non-zero value, and how much nearer that is than zero, in squares."""
    if values == "real":
        entries = np.where(matrix == 0, FAINT * (np.abs(matrix).max() or 1.0), matrix)
    else:
        entries = Sign().project(matrix) if values == "signs" else np.ones(matrix.shape, np.int64)
    return entries, entries * (2.0 * matrix - entries)


def _largest(merits: np.ndarray, count: int) -> np.ndarray:
    """Marks the `count` largest of each row."""
    marks = np.zeros(merits.shape, bool)
    np.put_along_axis(marks, np.argpartition(-merits, count - 1, axis=1)[:, :count], True, axis=1)
    return marks


def _has(pattern: np.ndarray, count: int, values: str) -> bool:
    """Whether each row has `count` non-zeros, of such values."""
    is_allowed = (pattern == 0) | (pattern == _non_zeros(pattern, values)[0])
    return bool(is_allowed.all() and (np.count_nonzero(pattern, axis=1) == count).all())
