"""Several receivers that each see the image through a sensitivity map of their own."""

import numpy as np
from numpy.typing import ArrayLike

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.operators.base import Operator
from csbench.operators.convert import as_operator
from csbench.operators.subsampled import Subsampled


class Coils(Operator):
    """Φ(S x) for each map S in turn. `maps` is (coils, height, width)."""

    # Smooth maps tell some images apart only barely, and no map is known well enough for that.
    resolution = 0.01

    def __init__(self, operator: object, maps: ArrayLike) -> None:
        self.operator, self.maps = as_operator(operator), validate.array("maps", maps)
        if self.maps.ndim < 2 or self.maps[0].size != self.operator.shape[1]:
            raise InputError(
                f"The maps must be (coils, height, width) for images of {self.operator.shape[1]:,} "
                f"pixels, not {self.maps.shape}."
            )
        self._flat = validate.any_matrix("maps", self.maps.reshape(len(self.maps), -1)) + 0j
        super().__init__(len(self.maps) * self.operator.shape[0], self.operator.shape[1], True)

    def measure(self, signals: np.ndarray) -> np.ndarray:
        return np.array([self.operator.measure(self._flat * x).ravel() for x in signals])

    def back_project(self, y: np.ndarray) -> np.ndarray:
        seen = map(self.operator.back_project, y.reshape(len(y), len(self.maps), -1))
        return np.array([np.einsum("ci,ci->i", self._flat.conj(), each) for each in seen])

    def energy(self) -> float:
        if isinstance(self.operator, Subsampled) and self.operator.transform == "fourier":
            return self.operator.energy() * np.sum(np.abs(self._flat) ** 2) / self.shape[1]
        return super().energy()

    def scaled(self, gain: float) -> "Coils":
        return Coils(self.operator.scaled(gain), self.maps)
