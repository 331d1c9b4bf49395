"""An analogue-to-digital converter, after any noise model."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from csbench.core import validate
from csbench.core.complex import interleaved, is_complex, paired
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of
from csbench.core.traits import Traits
from csbench.noise.gaussian import CommonVariance
from csbench.noise.measurement import Matrix, Measurement, Measures, Noise, NoiseModel, fitted_noise
from csbench.plugins import adapter

MAX_BITS = 32
CALIBRATION_SIGNALS = 4096
# The range is tried at these multiples of that of the training measurements.
WIDTHS = np.geomspace(1 / 8, 2, 17)
# New signals may be louder than any in training. Past TIGHT_BITS, the range therefore doubles with
# every few bits, so that more bits mean both less rounding and less clipping.
TIGHT_BITS, BITS_PER_DOUBLING = 8, 3


@dataclass(frozen=True)
class Converter(NoiseModel):
    """Rounds the measurements of `noise` to 2^bits evenly spaced levels, and clips the rest.

    All rows have one step, and each row's range lies about its own mean. A complex value has
    `bits` for each of its two parts. The decoder is told the whole error that training signals had.
    """

    bits: int = 8
    noise: Measures = field(default_factory=CommonVariance)

    def __post_init__(self) -> None:
        validate.whole_number("bits", self.bits, maximum=MAX_BITS)
        if not adapter.can(self.noise, "measure"):
            raise InputError(f"noise must be a noise model with measure(), not {self.noise!r}.")

    @property
    def traits(self) -> Traits:  # type: ignore[override]
        return replace(adapter.traits_of(self.noise), noise_level=False)

    def fit(
        self, matrix: Matrix, train: np.ndarray, power: float, snr_db: float
    ) -> tuple[Matrix, Noise]:
        matrix, analogue = fitted_noise(self.noise, matrix, train, power, snr_db)
        # A fixed draw: the converter is one instrument, whichever signals it then meets.
        known = train[np.random.default_rng(0).permutation(len(train))[:CALIBRATION_SIGNALS]]
        known = np.resize(known, (max(len(known), 2), known.shape[1]))
        levels, error = _levels_for(analogue.read(matrix, known, 0), self.bits)
        return matrix, Converted(float(np.hypot(analogue.sigma, error)), analogue, levels)


@dataclass(frozen=True, eq=False)
class Levels:
    """Code k of a row stands for its `low` + (k + ½) `step`. A complex row counts as two."""

    bits: int
    step: float
    low: np.ndarray

    def codes(self, y: np.ndarray) -> np.ndarray:
        """Before clipping."""
        return np.floor((_real(y) - self.low) / self.step)

    def rounded(self, y: np.ndarray) -> np.ndarray:
        values = self.low + self.step * (self.codes(y).clip(0, 2**self.bits - 1) + 0.5)
        return paired(values) if is_complex(y) else values


@dataclass(frozen=True, eq=False)
class Converted(Noise):
    analogue: Noise
    levels: Levels

    def read(self, matrix: Matrix, signals: np.ndarray, seed: int) -> Measurement:
        seen, y, _ = self.analogue.read(matrix, signals, seed)
        return Measurement(seen, self.levels.rounded(y), self.sigma)

    def clipped(self, matrix: Matrix, signals: np.ndarray, seed: int) -> np.ndarray:
        """Which of the values that `read` gives lay outside the range."""
        codes = self.levels.codes(self.analogue.read(matrix, signals, seed).y)
        return (codes < 0) | (codes >= 2**self.levels.bits)


def _real(y: np.ndarray) -> np.ndarray:
    return interleaved(y) if is_complex(y) else y


def _levels_for(known: Measurement, bits: int) -> tuple[Levels, float]:
    """The levels, and their root mean square error on measurements that did not set them."""
    is_used = np.ones(known.y.shape[1], bool)
    if isinstance(known.matrix, np.ndarray):  # A zero row's noise must not set the range.
        is_used = np.asarray(known.matrix.any(axis=1))
    values, is_used = _real(known.y), is_used.repeat(1 + is_complex(known.y))
    halves = np.array_split(values, 2)

    def error(width: float) -> float:
        crossed = zip(halves, halves[::-1], strict=True)
        misses = (_spanning(other, is_used, width, bits).rounded(y) - y for y, other in crossed)
        return sum(energy_of(miss[:, is_used]) for miss in misses)

    headroom = 2 ** ((bits - TIGHT_BITS) / BITS_PER_DOUBLING) if bits > TIGHT_BITS else 0
    width = max(min(WIDTHS, key=error), headroom)
    typical = np.sqrt(error(width) / known.without_zero_rows().y.size)
    return _spanning(values, is_used, width, bits), float(typical)


def _spanning(values: np.ndarray, is_used: np.ndarray, width: float, bits: int) -> Levels:
    """Over the range of the values about their rows' centres, stretched by `width`."""
    means = values.mean(axis=0)
    # Centres differ by whole eighths of that range, so that rows with like means share theirs.
    unit = np.ptp((values - means)[:, is_used]) / 8 or 1e-12 * np.abs(means).max() or 1.0
    centres = unit * np.rint((means - np.sort(means)[len(means) // 2]) / unit)
    about = (values - centres)[:, is_used]
    low = about.mean() + width * (about.min() - about.mean())
    return Levels(bits, float(width * (np.ptp(about) or unit) / 2**bits), centres + low)
