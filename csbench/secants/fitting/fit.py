"""The method of multipliers for min δ subject to |gain − 1| ≤ δ, on a changing working set."""

from collections.abc import Callable

import numpy as np

from csbench.linalg import energy_of
from csbench.secants.fitting.frame import Frame
from csbench.secants.fitting.lbfgs import Lbfgs
from csbench.secants.fitting.search import Search
from csbench.secants.fitting.working import WorkingSet, listed_pairs, union

Penalty = Callable[[np.ndarray], tuple[float, np.ndarray]]
MAX_NEW_PAIRS = 600_000
T = dict(damp=1.0, power=1.0, grow=2.5, floor=0.6, keep=1.0, least=2000)


class Fit:
    """Minimises δ + penalty(Φ) over matrices of energy ≤ `energy`; or, with `delta`, the penalty.

    With residuals r = gain − 1 and multipliers u, a round minimises the augmented Lagrangian

        mass·(δ + penalty(Φ)) + ½ Σ (|r + u| − δ)₊²

    over Φ and δ, and then sets u to the signed excesses (|r + u| − δ)₊. At the best δ they sum
    to `mass`, so u/mass is a dual point. Only pairs near the worst contribute, and those make up
    the working set. A smaller mass gives a sharper, and slower, approximation of the maximum.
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
        self.multipliers = np.zeros(len(self.working), frame.dtype)
        self.mass = 0.0
        self.level = 0.0
        spectrum = frame.spectrum
        damping = T["damp"] * spectrum.mean()
        scales = ((spectrum / damping + 1) ** -T["power"]).astype(frame.dtype)
        self._minimiser = Lbfgs(lambda gradient: gradient * scales)
        self.restart(matrix)

    def restart(self, matrix: np.ndarray) -> None:
        """Go on from another matrix, of any number of rows, with the same multipliers."""
        self._minimiser.forget()
        self._move_to(matrix.astype(self.frame.dtype))

    @property
    def ric(self) -> float:
        """The RIC on the working set: that of the whole set, just after a thorough `refresh`."""
        return float(np.abs(self._residuals).max())

    def descend(self, steps: int, softness: float, memory: float = 1.0) -> None:
        """One round, with a mean excess near `softness` × the RIC.

        `memory` is the share of the multipliers that is carried over: 0 gives a plain soft maximum.
        """
        self._update_multipliers(softness, memory)
        on_sphere = self._presses_on_budget()
        self._move_to(
            self._minimiser.minimise(
                lambda matrix: self._objective(matrix, on_sphere), self.matrix, steps
            ),
            on_sphere,
        )

    def refresh(self, thorough: bool = True) -> None:
        """Replace the working set by the pairs that have a multiplier and the worst of all."""
        held = np.flatnonzero(self.multipliers != 0)
        kept = self.working.pairs.take(held)
        active = np.count_nonzero(self.weights()) if self.mass else self.matrix.size
        count = min(int(T["grow"] * active) + T["least"], MAX_NEW_PAIRS)
        floor = self.level - (1 - T["floor"]) * self._scale()
        pairs = union(kept, self.search.worst(self.matrix, count, floor, thorough))
        if not len(pairs.keys):
            return
        multipliers = np.zeros(len(pairs.keys), self.frame.dtype)
        multipliers[np.searchsorted(pairs.keys, kept.keys)] = self.multipliers[held]
        self.working, self.multipliers = WorkingSet(self.frame, pairs), multipliers
        self._residuals = self.working.gains(self.matrix) - 1

    def weights(self) -> np.ndarray:
        """The next multipliers: one for each working pair, positive where the gain is too high."""
        return self._excesses(self._residuals)[0]

    def _move_to(self, matrix: np.ndarray, on_sphere: bool = False) -> None:
        self.matrix = matrix * self._shrinkage(matrix, on_sphere)
        self._residuals = self.working.gains(self.matrix) - 1

    def _scale(self) -> float:
        """The size of distortion that matters: δ, or the gains themselves when they are small."""
        mean_gain = float((self.matrix**2).sum(axis=0) @ self.frame.spectrum)
        size = self.level or self.ric if self.delta is None else max(self.delta, 0.05)
        return max(min(size, mean_gain), 1e-9)

    def _update_multipliers(self, softness: float, memory: float) -> None:
        if not self.mass:
            self.mass = softness * self._scale() * min(self.matrix.size, len(self.working) / 4)
            self.mass *= 1 if self.delta is None else 1 / energy_of(self.matrix)
            return
        weights, level = self._excesses(self._residuals)
        self.level = max(level, self.ric / 4)
        total = float(np.abs(weights).sum())
        wanted = softness * self._scale() * np.count_nonzero(weights)
        change = min(max(wanted / total, 0.5), 2) if total else 1.0
        self.mass *= change
        self.multipliers = weights * float(change * memory)

    def _excesses(self, residuals: np.ndarray) -> tuple[np.ndarray, float]:
        shifted = residuals + self.multipliers
        level = (
            _water_level(np.abs(shifted), self.mass, self.level)
            if self.delta is None
            else self.delta
        )
        return shifted - shifted.clip(-level, level), level

    def _shrinkage(self, matrix: np.ndarray, on_sphere: bool) -> float:
        if self.energy is None:
            return 1.0
        factor = (self.energy / energy_of(matrix)) ** 0.5
        return factor if on_sphere else min(factor, 1.0)

    def _presses_on_budget(self) -> bool:
        """Whether all the energy is spent and more would help. The round then stays on the
        sphere, which spares it the kink at the edge of the ball."""
        if self.energy is None or energy_of(self.matrix) < self.energy * (1 - 1e-4):
            return False
        slope = 2 * float(self.weights() @ (self._residuals + 1))
        if self.penalty is not None:
            slope += self.mass * float(np.vdot(self.penalty(self.matrix)[1], self.matrix))
        return slope < 0

    def _objective(self, unscaled: np.ndarray, on_sphere: bool) -> tuple[float, np.ndarray]:
        factor = self._shrinkage(unscaled, on_sphere)
        matrix = unscaled * factor
        images = self.working.images(matrix)
        weights, level = self._excesses(self.working.gains(matrix, images) - 1)
        precise = weights.astype(float)
        value = float(precise @ precise) / (2 * self.mass) + level
        gradient = self.working.times_moment(matrix, images, weights * (2 / self.mass))
        if self.penalty is not None:
            cost, slope = self.penalty(matrix)
            value += cost
            gradient += slope
        if on_sphere or factor < 1:
            gradient -= float(np.vdot(gradient, matrix)) / energy_of(matrix) * matrix
            gradient *= factor
        return value, gradient


def _water_level(sizes: np.ndarray, mass: float, guess: float) -> float:
    """The δ ≥ 0 at which Σ (size − δ)₊ = mass, by Newton's method, which ends exactly."""
    above = sizes[sizes > 0.9 * guess]
    level = (float(above.sum(dtype=float)) - mass) / max(len(above), 1)
    if level < 0.9 * guess:
        above = sizes
    while len(higher := above[above > level]):
        level = (float(higher.sum(dtype=float)) - mass) / len(higher)
        if len(higher) == len(above):
            break
        above = higher
    return max(level, 0.0)
