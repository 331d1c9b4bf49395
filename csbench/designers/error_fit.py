"""A pattern of least error under the linear decoder, for `WaterFilling` and `LeastError`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csbench.core.contracts import largest_gain
from csbench.core.linalg import energy_of
from csbench.core.traits import Constraint
from csbench.fitting.goal import Goal, Prefix, Term
from csbench.priors.linear_error import LinearError

# Without noise, a descent assumes this share of a typical measurement, and never under the next.
LITTLE_NOISE, LEAST_NOISE = 1e-3, 1e-5
# There are fewer steps where they would take more multiplications than MAX_WORK.
MOST_STEPS, FEWEST_STEPS, MAX_WORK = 2000, 200, 6e10
# Ten times that work is never passed, down to so many steps. They leave under 0.1 dB to gain.
LAST_RESORT = 30


@dataclass(frozen=True)
class ErrorProblem:
    """Signals with these `deviations` along these `axes`, and `noise` at an energy of 1.

    Each of the `counts` of first rows is judged with its share of the `energy`.
    """

    deviations: np.ndarray
    axes: np.ndarray
    noise: float
    counts: list[int]
    energy: float
    constraint: Constraint

    @property
    def assumed_noise(self) -> float:
        typical = float(self.deviations[0] / np.sqrt(self.counts[-1]))
        return float(
            np.clip(self.noise or LITTLE_NOISE * typical, LEAST_NOISE * typical, 1e4 * typical)
        )

    @property
    def steps(self) -> int:
        work = 2 * self.axes.size * sum(self.counts)
        fewest = np.clip(10 * MAX_WORK / work, LAST_RESORT, FEWEST_STEPS)
        return int(np.clip(MAX_WORK / work, fewest, MOST_STEPS))

    def goal(self, terms: Sequence[Term] | None = None) -> Goal:
        """Of these terms, one a count, or else of the linear decoder's error."""
        top = self.deviations[0]
        linear = LinearError(self.deviations / top, self.axes, self.assumed_noise / top)
        prefixes = [
            Prefix(count, term, count / self.counts[-1])
            for count, term in zip(self.counts, terms or [linear] * len(self.counts), strict=True)
        ]
        return Goal(prefixes, largest_gain(self.constraint) / self.energy**0.5)

    def gain(self, pattern: np.ndarray) -> float:
        return min((self.energy / energy_of(pattern)) ** 0.5, largest_gain(self.constraint))
