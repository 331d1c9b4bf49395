"""Bounds at which the signals' values pile up, such as black and white, and how to use them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

# An extreme is a bound if this share of all the training values equals it.
PILE = 0.05
# Clipping a signal that lies within the bounds removes only a part of its error. One that would
# move by a larger share of its expected squared error than validation signals do probably lies
# outside them. That share is kept within these limits.
MOVE_LIMITS = (0.25, 1.0)
ROUNDS = 4
# More would help on two-level images, and ruin a faint one among them.
MAX_STRETCH = 1.12
# A stretch must remove this share of the validation error.
LEAST_GAIN = 0.01


def piled_bounds(signals: np.ndarray) -> np.ndarray:
    """The least and the greatest value where values pile up at them, and otherwise ∓∞."""
    extremes = np.array([signals.min(), signals.max()])
    piles = np.array([np.count_nonzero(signals == extreme) for extreme in extremes])
    return np.where(piles >= max(PILE * signals.size, 10), extremes, [-np.inf, np.inf])


@dataclass(frozen=True)
class Clipping:
    """clip(stretch · x + shift, low, high). Squared errors are in units of `scale` squared.

    Gaussians blur a pile, so that values at a bound come back a little inside it; the stretch and
    the shift push them out again.
    """

    low: float = -np.inf
    high: float = np.inf
    scale: float = 1.0
    stretch: float = 1.0
    shift: float = 0.0
    move_limit: float = MOVE_LIMITS[0]

    def fitted(self, estimates: np.ndarray, signals: np.ndarray, care: np.ndarray) -> Clipping:
        """With the stretch and shift of least error, by Gauss–Newton. `care` weighs the signals."""
        found, origin = self, signals.mean()
        for _ in range(ROUNDS):
            mapped = found.map(estimates)
            free = np.nonzero((self.low < mapped) & (mapped < self.high))
            given, wanted = (
                (values[free] - origin) / self.scale for values in (estimates, signals)
            )
            terms = np.stack([given, np.ones(len(given))])
            weighted = terms * care[free[0]]
            slope = np.linalg.lstsq(weighted @ terms.T, weighted @ wanted)[0][0]
            slope = np.clip(slope, 1, MAX_STRETCH)
            level = weighted[1] @ (wanted - slope * given) / (weighted[1].sum() or 1)
            found = replace(self, stretch=slope, shift=level * self.scale + origin * (1 - slope))
        before, after = (care @ self._squares(c.map(estimates) - signals) for c in (self, found))
        return found if after < (1 - LEAST_GAIN) * before else self

    def guarded(self, estimates: np.ndarray, expected: np.ndarray) -> Clipping:
        """With the `move_limit` that nearly all of these estimates keep to."""
        shares = self._moves(estimates) / np.maximum(expected, 1e-30)
        return replace(self, move_limit=np.clip(np.quantile(shares, 0.95), *MOVE_LIMITS))

    def map(self, estimates: np.ndarray) -> np.ndarray:
        return np.clip(self.stretch * estimates + self.shift, self.low, self.high)

    def apply(self, estimates: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """`map`, for the signals whose `expected` squared error can explain where they lie."""
        moves = self._moves(estimates)
        # An estimate that passes no bound shows no sign of a pile, and is not stretched.
        within = (moves > 0) & (moves <= self.move_limit * expected)
        return np.where(within[:, None], self.map(estimates), estimates)

    def _moves(self, estimates: np.ndarray) -> np.ndarray:
        return self._squares(np.clip(estimates, self.low, self.high) - estimates)

    def _squares(self, differences: np.ndarray) -> np.ndarray:
        return np.square(differences / self.scale).sum(axis=1)
