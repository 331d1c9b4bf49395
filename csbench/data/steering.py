"""What an array of antennas receives from a distant source."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.core.errors import InputError
from csbench.core.settings import Settings, number, whole
from csbench.core.types import Dataset
from csbench.data.squares import MAX_VALUES


@dataclass(frozen=True)
class Steering(Settings):
    """exp(iπk sin θ) at antennas k = 0, 1, …, half a wavelength apart, for `count` even angles θ.

    The angles run from −`max_angle` to `max_angle`, in radians.
    """

    antennas: Annotated[int, whole(minimum=2)] = 64
    count: Annotated[int, whole(minimum=2)] = 200
    max_angle: Annotated[float, number(above=0, maximum=np.pi / 2)] = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if int(self.count) * int(self.antennas) > MAX_VALUES:
            raise InputError(f"count × antennas is past the limit of {MAX_VALUES:,} values.")

    def load(self) -> Dataset:
        angles = np.linspace(-self.max_angle, self.max_angle, self.count)
        return Dataset(np.exp(1j * np.pi * np.outer(np.sin(angles), np.arange(self.antennas))))
