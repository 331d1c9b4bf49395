"""What a constrained or nested fit minimises: one loss for each count of first rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, cast

import numpy as np

from csbench.core.linalg import energy_of

# A loss below this is rounding.
TINY = 1e-30


class Term(Protocol):
    """A positive loss of a matrix. `progress` runs from 0 to 1 in a descent.

    A complex gradient holds the derivatives by the entries' real and imaginary parts.
    """

    def slope(
        self, matrix: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        """The loss and its gradient, which may be noisy or smoothed."""

    def survey(self, matrix: np.ndarray, progress: float) -> float:
        """The loss, without noise. At a progress of 1 it is exact."""


class PlacingTerm(Term, Protocol):
    """What a term must add for a sparse pattern's entries to be moved."""

    def placements(self, matrix: np.ndarray, row: int, place: int) -> np.ndarray:
        """For each column, about the loss once matrix[row, place] has moved there."""


class Prefix(NamedTuple):
    """The first `rows` rows, judged by `term` at the largest gain that `energy` allows."""

    rows: int
    term: Term
    energy: float = np.inf


@dataclass(frozen=True)
class Goal:
    """The sum of the logarithms of the prefixes' losses, so that each counts by its ratio."""

    prefixes: list[Prefix]
    max_gain: float = np.inf

    def gain(self, pattern: np.ndarray, energy: float) -> float:
        """The largest gain allowed; 1 if there is no limit."""
        gain = min(self.max_gain, (energy / energy_of(pattern)) ** 0.5)
        return gain if gain < np.inf else 1.0

    def sees(self, pattern: np.ndarray) -> bool:
        """Whether every prefix has a non-zero entry."""
        return bool(pattern[: self.prefixes[0].rows].any())

    def slope(
        self, pattern: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        total, gradient = 0.0, np.zeros_like(pattern)
        for prefix, gain, matrix in self.scaled(pattern):
            value, slope = prefix.term.slope(matrix, progress, rng)
            if np.isrealobj(pattern):  # It cannot follow the slope along its imaginary parts.
                slope = slope.real
            if prefix.energy < np.inf and gain < self.max_gain:  # Growing only lowers the gain.
                slope = slope - np.vdot(slope, matrix).real / prefix.energy * matrix
            total += np.log(max(value, TINY))
            gradient[: prefix.rows] += gain / max(value, TINY) * slope
        return total, gradient

    def survey(self, pattern: np.ndarray, progress: float = 1.0) -> float:
        if not self.sees(pattern):
            return np.inf
        values = [each.term.survey(matrix, progress) for each, _, matrix in self.scaled(pattern)]
        return float(np.log(np.maximum(values, TINY)).sum())

    def placements(self, pattern: np.ndarray, row: int, place: int) -> np.ndarray:
        values = [
            cast(PlacingTerm, prefix.term).placements(matrix, row, place)
            for prefix, _, matrix in self.scaled(pattern)
            if row < prefix.rows
        ]
        return np.log(np.maximum(values, TINY)).sum(axis=0)

    def scaled(self, pattern: np.ndarray) -> Iterator[tuple[Prefix, float, np.ndarray]]:
        """Each prefix, its gain, and its matrix."""
        for prefix in self.prefixes:
            first_rows = pattern[: prefix.rows]
            gain = self.gain(first_rows, prefix.energy)
            yield prefix, gain, gain * first_rows
