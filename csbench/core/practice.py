"""The signals that a network is trained and validated on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from csbench.core.errors import InputError

# A batch has about so many values a channel, and training takes so many steps by default.
BATCH_VALUES, STEPS = 10_000, 2500
# In a design's `info`, the start of the names of what a network learned with the matrix.
TRAINED = "decoder."


@dataclass(frozen=True, eq=False)
class Practice:
    """What a method that trains gets: signals of (channels, height, width), less their baseline.

    `pieces` are blocks of `train`, one a row. For an adaptive instrument, `chosen` takes the blocks
    of one signal and a seed, and says for each which rows of the bank would measure it.
    """

    train: Sequence[np.ndarray] | np.ndarray
    validation: Sequence[np.ndarray] | np.ndarray
    pieces: np.ndarray
    seed: int = 0
    chosen: Callable[[np.ndarray, int], np.ndarray] | None = None

    @classmethod
    def of(cls, signals: np.ndarray, shape: tuple[int, ...], seed: int = 0) -> Practice:
        """From flat signals. The last ones validate, since neighbours are often alike."""
        if (kept := len(signals) - max(round(spared_share(signals.size) * len(signals)), 2)) < 2:
            raise InputError("There are too few training signals to spare some for validation.")
        items = signals.reshape(-1, *shape)
        return cls(items[:kept], items[kept:], signals[:kept], seed)

    @property
    def is_whole(self) -> bool:
        return not isinstance(self.train, np.ndarray)


def spared_share(values: int) -> float:
    """Of training signals with so many values, the share that a `Practice` validates on."""
    return float(np.clip(2**19 / values, 0.02, 0.15))


def usual_steps(values: int) -> float:
    """For batches of so many values. There are fewer if one signal overfills a batch."""
    return STEPS * min(BATCH_VALUES / values, 1) ** 0.75
