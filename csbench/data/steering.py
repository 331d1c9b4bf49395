"""What an array of antennas receives from a distant source."""

from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.types import Dataset
from csbench.data.squares import MAX_VALUES


@dataclass(frozen=True)
class Steering:
    """exp(iπk sin θ) at antennas k = 0, 1, …, half a wavelength apart, for `count` even angles θ.

    The angles run from −`max_angle` to `max_angle`, in radians.
    """

    antennas: int = 64
    count: int = 200
    max_angle: float = 1.0

    def __post_init__(self) -> None:
        validate.whole_number("antennas", self.antennas, minimum=2)
        validate.whole_number("count", self.count, minimum=2)
        validate.number("max_angle", self.max_angle, above=0, maximum=np.pi / 2)
        if int(self.count) * int(self.antennas) > MAX_VALUES:
            raise InputError(f"count × antennas is past the limit of {MAX_VALUES:,} values.")

    def load(self) -> Dataset:
        angles = np.linspace(-self.max_angle, self.max_angle, self.count)
        return Dataset(np.exp(1j * np.pi * np.outer(np.sin(angles), np.arange(self.antennas))))
