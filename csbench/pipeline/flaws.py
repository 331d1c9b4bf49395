"""What a run can put between the true instrument and the one that its decoder assumes."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from csbench.noise.converter import Converted
from csbench.noise.measurement import Matrix, Measurement, Noise


@dataclass(frozen=True)
class Flaws:
    """The defaults are an ideal instrument's. docs/hardware.md says what each one means."""

    gain: float = 1.0
    offset: float = 0.0
    drift: float = 0.0
    blur: float = 0.0
    shift: float = 0.0

    @property
    def has_filter(self) -> bool:
        return bool(self.blur or self.shift)

    @property
    def has_row_flaws(self) -> bool:
        return bool(self.gain != 1 or self.offset or self.drift)

    def seen(self, signals: np.ndarray) -> np.ndarray:
        """Signals, (count, channels, height, width), as they reach the matrix."""
        for axis in (axis for axis in (2, 3) if signals.shape[axis] > 1):
            if self.blur:
                signals = scipy.ndimage.gaussian_filter1d(signals, self.blur, axis, mode="nearest")
            if self.shift:
                places = np.arange(length := signals.shape[axis]) - self.shift
                line = scipy.interpolate.make_interp_spline(range(length), signals, 1, axis=axis)
                signals = line(places.clip(0, length - 1))
        return signals

    def spoiled(self, noise: Noise, rows: int, typical: float, seed: int) -> Noise:
        """With the rows' gains and offsets, before any converter. `typical` is a reading's size."""
        if isinstance(noise, Converted):
            return replace(noise, analogue=self.spoiled(noise.analogue, rows, typical, seed))
        offsets = self.offset * typical * np.random.default_rng(seed).standard_normal(rows)
        return _Spoiled(noise.sigma, noise, self.gain * (1 + self.drift * ramp(rows)), offsets)


# By the names of their config keys, which are also those of their columns.
IDEAL = {f"flaws.{name}": value for name, value in vars(Flaws()).items()}


def ramp(rows: int) -> np.ndarray:
    """Each row's place in time, from −½ to ½."""
    return np.linspace(-0.5, 0.5, rows) if rows > 1 else np.zeros(1)


@dataclass(frozen=True, eq=False)
class _Spoiled(Noise):
    ideal: Noise
    gains: np.ndarray
    offsets: np.ndarray

    def read(self, matrix: Matrix, signals: np.ndarray, seed: int) -> Measurement:
        readings = self.ideal.read(matrix, signals, seed)
        return readings._replace(y=self.gains * readings.y + self.offsets)
