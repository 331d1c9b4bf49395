"""The method of multipliers for min δ subject to |gain − 1| ≤ δ, on a changing working set."""

from collections.abc import Callable

import numpy as np

from csbench.core.complex import from_interleaved, on_interleaved
from csbench.core.linalg import energy_of
from csbench.fitting.frame import Frame
from csbench.fitting.lbfgs import Lbfgs
from csbench.fitting.working_set import WorkingSet, listed_pairs, loops_for, union
from csbench.fitting.worst_pairs import Search

# A cost of the matrix, and its gradient.
Penalty = Callable[[np.ndarray], tuple[float, np.ndarray]]

# A search brings in this many pairs for each one with a multiplier, within these limits.
NEW_PER_ACTIVE, FEWEST_NEW, MOST_NEW = 2.5, 2000, 600_000
# How far below δ, in units of δ, a pair may lie to stay in the working set, and to enter it.
STAY_MARGIN, ENTRY_MARGIN = 0.2, 0.4
# While the RIC is this far above δ, pairs stay within a wider margin, and more of them enter.
UNSETTLED, UNSETTLED_MARGIN, UNSETTLED_GROWTH = 0.25, 0.5, 3


class Fit:
    """Minimises δ + penalty(Φ) over matrices of energy ≤ `energy`; or, with `delta`, the penalty.

    With residuals r = gain − 1 and multipliers u, a round minimises the augmented Lagrangian

        mass·(δ + penalty(Φ)) + ½ Σ (|r + u| − δ)₊²

    over Φ and δ, and then sets u to the signed excesses (|r + u| − δ)₊. At the best δ their sizes
    sum to `mass`, so u/mass is a dual point. Only pairs near the worst contribute, and those make
    up the working set. A smaller mass gives a sharper, and slower, stand-in for the maximum.
    """

    def __init__(
        self,
        frame: Frame,
        matrix: np.ndarray,
        energy: float | None = None,
        delta: float | None = None,
        penalty: Penalty | None = None,
    ) -> None:
        self.frame, self.energy, self.delta, self.penalty = frame, energy, delta, penalty
        self.search = Search(frame)
        self.working = WorkingSet(frame, listed_pairs(frame, frame.sample))
        self.multipliers: np.ndarray = np.zeros(len(self.working), frame.dtype)
        self._mass = self._level = 0.0
        # Curvature follows the spectrum. Undoing all of it would spend energy on faint directions.
        scales = (1 + frame.spectrum / (0.3 * frame.spectrum.mean())) ** -0.8
        scales = scales.astype(frame.dtype)
        self._minimiser = Lbfgs(lambda gradient: gradient * scales)
        self.restart(matrix)

    @property
    def ric(self) -> float:
        """The RIC on the working set: that of the whole set, after a thorough round."""
        return float(np.abs(self._residuals).max())

    @property
    def gap(self) -> float:
        """How far the RIC is above the multipliers' mean of the distortions; 0 at a solution."""
        total = float(np.abs(self.multipliers).sum()) or 1.0
        return self.ric - float(self.multipliers @ self._residuals) / total

    @property
    def scale(self) -> float:
        """The size of distortion that matters: δ, or the gains themselves when they are small."""
        if self.delta is not None:
            return min(max(self.delta, 0.01), 1 - self.delta)
        mean_gain = float((self.matrix**2).sum(axis=0) @ self.frame.spectrum)
        return max(min(self._level or self.ric, mean_gain), 1e-9)

    def ric_of(self, matrix: np.ndarray) -> float:
        """The RIC of a nearby matrix on the working set."""
        return float(np.abs(self.working.gains(matrix.astype(self.frame.dtype)) - 1).max())

    def restart(self, matrix: np.ndarray) -> None:
        """Go on from another matrix, of any number of rows, with the same multipliers."""
        self._minimiser.forget()
        self._move_to(matrix.astype(self.frame.dtype))

    def advance(self, steps: int, softness: float, thorough: bool = True) -> None:
        """One round: minimise, update the multipliers, and search for the worst pairs.

        The mass is steered so that the mean excess nears `softness` × `scale`.
        """
        if loops_for(self.frame):  # A NumPy scalar would turn every array to double precision.
            softness = float(softness)
        if not self._mass:
            self._mass = softness * self.scale * min(self.matrix.size, len(self.working) / 4)
            if self.delta is not None:
                self._mass /= energy_of(self.matrix)
        # While searches still find much worse pairs, the working set must guard more of the set.
        is_settled = self.ric <= self._level + UNSETTLED * self.scale
        on_sphere = self._presses_on_budget()
        reached = self._minimiser.minimise(
            lambda matrix: self._objective(matrix, on_sphere), self.matrix, steps
        )
        self._move_to(reached, on_sphere)
        self._update_multipliers(softness)
        self._refresh(thorough, is_settled)

    def _update_multipliers(self, softness: float) -> None:
        excesses, level = self._excesses(self._residuals)
        self._level = max(level, self.ric / 4)
        total = float(np.abs(excesses).sum())
        wanted = softness * self.scale * int(np.count_nonzero(excesses))
        change = min(max(wanted / total, 0.5), 2.0) if total else 1.0
        least = 1e-9
        if self.delta is not None:
            # ‖u‖₁/mass is the slope of the least trace in δ, which convexity keeps below span/δ.
            least = max(least, wanted * max(self.delta, 1e-3) / self.frame.dimension)
        change = max(change, min(least / self._mass, 2.0))
        self._mass *= change
        self.multipliers = excesses * change

    def _refresh(self, thorough: bool, is_settled: bool) -> None:
        margin = STAY_MARGIN if is_settled else UNSETTLED_MARGIN
        near = np.abs(self._residuals) >= min(self._level - margin * self.scale, self.ric)
        staying = np.flatnonzero(near | (self.multipliers != 0))
        kept = self.working.pairs.take(staying)
        count = int(NEW_PER_ACTIVE * np.count_nonzero(self.multipliers)) + FEWEST_NEW
        count *= 1 if is_settled else UNSETTLED_GROWTH
        floor = self._level - ENTRY_MARGIN * self.scale
        pairs = union(kept, self.search.worst(self.matrix, min(count, MOST_NEW), floor, thorough))
        multipliers = np.zeros(len(pairs.keys), self.frame.dtype)
        multipliers[np.searchsorted(pairs.keys, kept.keys)] = self.multipliers[staying]
        self.working, self.multipliers = WorkingSet(self.frame, pairs), multipliers
        self._move_to(self.matrix)

    def _move_to(self, matrix: np.ndarray, on_sphere: bool = False) -> None:
        self.matrix = matrix * self._shrinkage(matrix, on_sphere)
        self._residuals: np.ndarray = self.working.gains(self.matrix) - 1

    def _excesses(self, residuals: np.ndarray) -> tuple[np.ndarray, float]:
        shifted = residuals + self.multipliers
        level = self.delta
        if level is None:
            level = water_level(np.abs(shifted), self._mass, self._level)
        return shifted - shifted.clip(-level, level), level

    def _shrinkage(self, matrix: np.ndarray, on_sphere: bool) -> float:
        if self.energy is None:
            return 1.0
        factor = (self.energy / energy_of(matrix)) ** 0.5
        return factor if on_sphere else min(factor, 1.0)

    def _presses_on_budget(self) -> bool:
        """Whether all the energy is spent and more would help.

        The round then stays on the sphere, which spares it the kink at the edge of the ball.
        """
        if self.energy is None or energy_of(self.matrix) < self.energy * (1 - 1e-4):
            return False
        slope = 2 * float(self._excesses(self._residuals)[0] @ (self._residuals + 1))
        if self.penalty is not None:
            slope += self._mass * float(np.vdot(self.penalty(self.matrix)[1], self.matrix))
        return slope < 0

    def _objective(self, unscaled: np.ndarray, on_sphere: bool) -> tuple[float, np.ndarray]:
        factor = self._shrinkage(unscaled, on_sphere)
        matrix = unscaled * factor
        images = self.working.images(matrix)
        excesses, level = self._excesses(self.working.gains(matrix, images) - 1)
        precise = excesses.astype(float)
        value = level + float(precise @ precise) / (2 * self._mass)
        gradient = self.working.times_moment(matrix, images, excesses * (2 / self._mass))
        if self.penalty is not None:
            cost, slope = self.penalty(matrix)
            value += cost
            gradient += slope
        if self.frame.secants.is_complex:  # A complex-linear matrix then stays so.
            gradient = on_interleaved(from_interleaved(gradient))
        if on_sphere or factor < 1:
            gradient -= float(np.vdot(gradient, matrix)) / energy_of(matrix) * matrix
            gradient *= factor
        return value, gradient


def water_level(sizes: np.ndarray, mass: float, guess: float) -> float:
    """The δ at which Σ (size − δ)₊ = mass, or 0 if that is negative.

    Newton's method: from any guess its first step lands below δ, and it then climbs to it.
    """
    level = guess
    for _ in range(30):
        excesses = np.maximum(sizes - level, 0)
        count, surplus = int(np.count_nonzero(excesses > 0)), float(excesses.sum()) - mass
        level = level + surplus / count if count else float(sizes.max()) - mass
        if abs(surplus) <= 1e-3 * mass:
            break
    return max(level, 0.0)
