"""An instrument that measures each of a signal's channels by itself."""

from collections.abc import Sequence

import numpy as np

from csbench.core.complex import is_complex
from csbench.operators.base import Operator
from csbench.operators.convert import as_operator


class PerChannel(Operator):
    """Operator k measures channel k. The measurements follow each other, as the channels do."""

    def __init__(self, operators: Sequence[object]) -> None:
        self.parts = [as_operator(operator) for operator in operators]
        self.row_ends, self.column_ends = np.cumsum([part.shape for part in self.parts], axis=0).T
        super().__init__(int(self.row_ends[-1]), int(self.column_ends[-1]), is_complex(*self.parts))
        self.needs_real_signals = any(part.needs_real_signals for part in self.parts)

    def measure(self, signals: np.ndarray) -> np.ndarray:
        channels = zip(self.parts, np.hsplit(signals, self.column_ends[:-1]), strict=True)
        return np.hstack([part.measure(channel) for part, channel in channels])

    def back_project(self, y: np.ndarray) -> np.ndarray:
        channels = zip(self.parts, np.hsplit(y, self.row_ends[:-1]), strict=True)
        return np.hstack([part.back_project(own) for part, own in channels])

    def energy(self) -> float:
        return sum(part.energy() for part in self.parts)

    def scaled(self, gain: float) -> "PerChannel":
        return PerChannel([part.scaled(gain) for part in self.parts])

    def absolute(self) -> "PerChannel":
        return PerChannel([part.absolute() for part in self.parts])

    def largest_entry(self) -> float:
        return max(part.largest_entry() for part in self.parts)
