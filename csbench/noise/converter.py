"""An analogue-to-digital converter, after any noise model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from csbench.core import validate
from csbench.core.complex import interleaved, is_complex, paired
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of
from csbench.noise.gaussian import CommonVariance
from csbench.noise.measurement import Measurement, checked

MAX_BITS = 32
CALIBRATION_SIGNALS = 4096
# The range is tried at these multiples of that of the training measurements.
WIDTHS = np.geomspace(1 / 8, 2, 17)


@dataclass(frozen=True)
class Converter:
    """Rounds the measurements of `noise` to 2^bits evenly spaced levels, and clips the rest.

    One range serves all the rows. It is the one of least error on training measurements that did
    not set it, and the decoder is told the whole error that was seen there. A complex value
    has `bits` for each of its two parts.
    """

    takes_complex = True
    bits: int = 8
    noise: Any = field(default_factory=CommonVariance)

    def __post_init__(self) -> None:
        validate.whole_number("bits", self.bits, maximum=MAX_BITS)
        if not callable(getattr(self.noise, "measure", None)):
            raise InputError(f"noise must be a noise model with measure(), not {self.noise!r}.")

    def measure(
        self, matrix: np.ndarray, signals: np.ndarray, train: np.ndarray, snr_db: float, seed: int
    ) -> Measurement:
        matrix, signals, train = checked(matrix, signals, train)
        analogue = Measurement(*self.noise.measure(matrix, signals, train, snr_db, seed))
        # A fixed draw: the converter is one instrument, whichever signals it then meets.
        known = np.random.default_rng(0).permutation(train)[:CALIBRATION_SIGNALS]
        known = np.resize(known, (max(len(known), 2), known.shape[1]))
        noisy = Measurement(*self.noise.measure(matrix, known, train, snr_db, 0)).y
        halves = np.array_split(noisy, 2)

        def error(width: float) -> float:
            crossed = zip(halves, halves[::-1], strict=True)
            return sum(energy_of(self._rounded(y, other, width) - y) for y, other in crossed)

        width = min(WIDTHS, key=error)
        sigma = np.hypot(analogue.sigma, np.sqrt(error(width) / noisy.size))
        return Measurement(analogue.matrix, self._rounded(analogue.y, noisy, width), float(sigma))

    def _rounded(self, y: np.ndarray, known: np.ndarray, width: float) -> np.ndarray:
        """To the middles of equal steps, over the range of `known` stretched about its mean."""
        if is_complex(y):
            return paired(self._rounded(interleaved(y), interleaved(known), width))
        low, high = (
            known.mean() + width * (end - known.mean()) for end in (known.min(), known.max())
        )
        if high <= low:
            return np.full_like(y, low)
        step = (high - low) / 2**self.bits
        return low + step * (np.clip(np.floor((y - low) / step), 0, 2**self.bits - 1) + 0.5)
