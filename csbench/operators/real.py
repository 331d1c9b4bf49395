"""A complex operator that measures real signals, as a real operator."""

import numpy as np

from csbench.core import complex as parts
from csbench.operators.base import Operator
from csbench.operators.convert import as_operator


def on_real_signals(operator: object) -> Operator:
    """The real operator with two rows for each of Φ's: its real part, then its imaginary part.

    Its measurements are `y.view(float)`, and its noise level is σ/√2.
    """
    return RealForm(as_operator(operator))


class RealForm(Operator):
    def __init__(self, operator: Operator) -> None:
        self.operator, self.resolution = operator, operator.resolution
        super().__init__(2 * operator.shape[0], operator.shape[1])

    def measure(self, signals: np.ndarray) -> np.ndarray:
        return self._by_parts(lambda x: parts.interleaved(self.operator.measure(x)), signals)

    def back_project(self, y: np.ndarray) -> np.ndarray:
        return self._by_parts(lambda y: self.operator.back_project(parts.paired(y)).real, y)

    def energy(self) -> float:
        return self.operator.energy()

    def scaled(self, gain: float) -> "RealForm":
        return RealForm(self.operator.scaled(gain))
