"""Constraints on each entry by itself."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from csbench.core.settings import Flag, Settings, number, whole


class _Entrywise(Settings):
    """A pattern is allowed if projecting leaves it as it is."""

    def project(self, matrix: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def holds(self, pattern: np.ndarray) -> bool:
        return np.isrealobj(pattern) and np.array_equal(self.project(pattern), pattern)


@dataclass(frozen=True)
class Sign(_Entrywise):
    """Every entry is +1 or −1."""

    def project(self, matrix: np.ndarray) -> np.ndarray:
        return 2 * (matrix >= 0).astype(np.int64) - 1


@dataclass(frozen=True)
class Binary(_Entrywise):
    """Every entry is 0 or 1."""

    def project(self, matrix: np.ndarray) -> np.ndarray:
        return (matrix > 0.5).astype(np.int64)


@dataclass(frozen=True)
class Nonnegative(_Entrywise):
    """No entry is negative."""

    def project(self, matrix: np.ndarray) -> np.ndarray:
        return np.maximum(matrix, 0.0)


@dataclass(frozen=True)
class Bounded(_Entrywise):
    """No entry of the matrix itself is larger in size than `limit`, whatever the energy."""

    limit: Annotated[float, number(minimum=1e-12, maximum=1e12)]
    max_gain: ClassVar[float] = 1.0

    def project(self, matrix: np.ndarray) -> np.ndarray:
        return np.clip(matrix, -float(self.limit), float(self.limit))


@dataclass(frozen=True)
class Bits(_Entrywise):
    """Integers from −2^(bits−1) to 2^(bits−1) − 1, or from 0 to 2^bits − 1 if not `signed`.

    One signed bit is the sign alone, ±1.
    """

    bits: Annotated[int, whole(maximum=16)]
    signed: Flag = True

    def project(self, matrix: np.ndarray) -> np.ndarray:
        if self.signed and self.bits == 1:
            return Sign().project(matrix)
        lowest = -(2 ** (self.bits - 1)) if self.signed else 0
        return np.rint(matrix).clip(lowest, lowest + 2**self.bits - 1).astype(np.int64)


@dataclass(frozen=True)
class UnitModulus:
    """Every entry is a complex number of size 1, as a phase shifter makes. For complex signals."""

    is_complex: ClassVar[bool] = True

    def project(self, matrix: np.ndarray) -> np.ndarray:
        return np.exp(1j * np.angle(matrix))

    def holds(self, pattern: np.ndarray) -> bool:
        return bool(np.abs(np.abs(pattern) - 1).max() <= 4 * np.finfo(float).eps)
