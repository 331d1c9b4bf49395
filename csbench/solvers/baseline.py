"""What measurements say of a signal's levels: the constant part of each of its channels."""

import numpy as np

from csbench import operators
from csbench.core.linalg import norms
from csbench.solvers.data_step import length, typical_gain

# An operator whose gain on constants is below this share of its usual gain does not see them.
BLIND = 1e-9
# A level that is this many times the variation about it is a baseline, and no part of the signal.
DOMINANT = 10.0
# With fewer measurements left to show the variation, it could look small by chance.
FEWEST_SPARE_ROWS = 4


class Levels:
    """The rows of `axes` are the mixes of the channels' levels that Φ sees and tells apart.

    A mix of size 1 gives measurements of length `sizes`. Its estimate is off by about `doubts` for
    each unit of white variation in the signal.
    """

    def __init__(self, operator: "operators.Operator", channels: int) -> None:
        self._gain, self._pixels = typical_gain(operator) or 1.0, operator.shape[1] // channels
        self._operator = operator.scaled(1 / self._gain)
        gram = np.vstack([self._sums(self._echo(level)) for level in np.eye(channels)])
        squares, axes = np.linalg.eigh(gram)
        seen = squares > max(BLIND**2 * self._pixels, 1e-14 * squares[-1])
        self.axes, self._squares = axes.T[seen].conj(), squares[seen]
        self.sizes = self._gain * np.sqrt(self._squares)
        self.doubts = np.array([length(self._echo(axis)) for axis in self.axes]) / self._squares

    def fit(self, y: np.ndarray) -> np.ndarray:
        """For each row of y, the amounts of the mixes that explain it best."""
        sums = self._sums(self._operator.back_project(y / self._gain))
        return sums @ self.axes.T.conj() / self._squares

    def signals(self, levels: np.ndarray) -> np.ndarray:
        """A flat signal for each row of channels' levels."""
        return np.repeat(levels, self._pixels, axis=-1)

    def baselines(self, y: np.ndarray, only_excess: bool = False) -> np.ndarray:
        """For each row of y, the flat signal that dwarfs the rest; one zero row if none does.

        With `only_excess`, it leaves as much of a level as would not count as a baseline.
        """
        levels = self._dominant(y, only_excess)
        if y.shape[1] < len(self.axes) + FEWEST_SPARE_ROWS or not levels.any():
            return np.zeros((1, self._operator.shape[1]))
        # Again one at a time, so that no answer's rounding depends on its batch.
        for index in np.flatnonzero(levels.any(axis=1)):
            levels[index] = self._dominant(y[index, None], only_excess)
        return self.signals(levels)

    def nearest(self, signals: np.ndarray, means: np.ndarray, nonnegative: bool) -> np.ndarray:
        """The signals, with the levels that Φ does not see moved to those of `means`."""
        levels = self._sums(signals - means) / self._pixels
        if len(self.axes) == levels.shape[1]:
            return signals
        move = self.signals(levels @ self.axes.T.conj() @ self.axes - levels)
        if nonnegative:  # Only so far that no value falls below zero.
            room = np.where(move < 0, np.maximum(signals, 0) / -move, 1)
            move *= room.min(axis=1, keepdims=True, initial=1)
        return signals + move

    def _dominant(self, y: np.ndarray, only_excess: bool) -> np.ndarray:
        amounts = self.fit(y)
        explained = self._operator.measure(self.signals(amounts @ self.axes))
        energy_left = self._operator.energy() - self.doubts**2 @ self._squares
        variations = norms(y / self._gain - explained) / np.sqrt(energy_left)
        least = DOMINANT * np.outer(variations, np.maximum(self.doubts, 1) ** 2)
        taken = amounts - only_excess * least * np.sign(amounts)
        return np.where(np.abs(amounts) > least, taken, 0) @ self.axes

    def _echo(self, levels: np.ndarray) -> np.ndarray:
        return self._operator.back_project(self._operator.measure(self.signals(levels[None])))

    def _sums(self, signals: np.ndarray) -> np.ndarray:
        return signals.reshape(len(signals), -1, self._pixels).sum(axis=2)
