"""An analogue-to-digital converter, after any noise model."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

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
# Rows get steps of their own if that leaves at most this share of the squared error.
CLEARLY_LESS = 0.75
# This share of the rows' mean variance is added to each. Finer steps would gain little, and a row
# that was nearly silent in training need not stay so.
SHARED_VARIANCE = 0.25
# Measurements of integers would lie on thresholds, where a processor's rounding picks the code.
# So the thresholds are lowered by this share of a step.
OFF_TIES = 1e-4 * np.e


@dataclass(frozen=True)
class Converter(NoiseModel):
    """Rounds the measurements of `noise` to 2^bits evenly spaced levels, and clips the rest.

    Each row's range lies about its own mean. Rows share one step unless they differ much in size.
    A complex value has `bits` for each of its two parts. The decoder is told the whole error that
    training signals had, as a root mean square over the rows.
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
    """Code k of a row stands for its own `low` + (k + ½) `step`. A complex row counts as two."""

    bits: int
    step: np.ndarray
    low: np.ndarray

    def codes(self, y: np.ndarray) -> np.ndarray:
        """Before clipping."""
        return np.floor((_real(y) - self.low) / self.step)

    def values(self, codes: np.ndarray) -> np.ndarray:
        return self.low + self.step * (codes + 0.5)

    def rounded(self, y: np.ndarray) -> np.ndarray:
        values = self.values(self.codes(y).clip(0, 2**self.bits - 1))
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
    headroom = 2 ** ((bits - TIGHT_BITS) / BITS_PER_DOUBLING) if bits > TIGHT_BITS else 0
    halves = np.array_split(values, 2)

    def tried(own_steps: bool) -> tuple[Levels, float]:
        spans = [_Span.of(other, is_used, own_steps) for other in halves[::-1]]

        def error(width: float) -> float:
            crossed = zip(spans, halves, strict=True)
            misses = (span.levels(width, bits).rounded(y) - y for span, y in crossed)
            return sum(energy_of(miss[:, is_used]) for miss in misses)

        width = max(min(WIDTHS, key=error), headroom)
        return _Span.of(values, is_used, own_steps).levels(width, bits), error(width)

    shared, own = tried(False), tried(True)
    levels, error = own if own[1] < CLEARLY_LESS * shared[1] else shared
    return levels, float(np.sqrt(error / known.without_zero_rows().y.size))


class _Span(NamedTuple):
    """For each row, a range of `length` that starts so far `below` its `centre`."""

    centre: np.ndarray
    below: np.ndarray
    length: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, is_used: np.ndarray, own_steps: bool) -> _Span:
        """The range of all rows' values together, in units of their rows' sizes."""
        means, sizes = values.mean(axis=0), np.ones(values.shape[1])
        if own_steps and np.ptp(values[:, is_used], axis=0).any():
            variances = values.var(axis=0)
            sizes = np.sqrt(variances / variances[is_used].mean() + SHARED_VARIANCE)
        # Centres differ by whole eighths of the range, so that rows with like means share theirs.
        unit = np.ptp(((values - means) / sizes)[:, is_used]) / 8
        unit = unit or 1e-12 * np.abs(means).max() or 1.0
        median = np.sort(means)[len(means) // 2]
        centres = median + unit * np.rint((means - median) / unit)
        about = ((values - centres) / sizes)[:, is_used]
        below, length = about.mean() - about.min(), np.ptp(about) or unit
        return cls(centres + sizes * about.mean(), sizes * below, sizes * length)

    def levels(self, width: float, bits: int) -> Levels:
        """Over the span, stretched by `width` about its centre."""
        step = width * self.length / 2**bits
        return Levels(bits, step, self.centre - width * self.below - OFF_TIES * step)
