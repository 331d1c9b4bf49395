"""An instrument in integer arithmetic, which gives the same on a device as on any computer."""

import contextlib
import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.layout import Shape
from csbench.core.patterns import integer_pattern
from csbench.noise.converter import Converted, Levels
from csbench.pipeline.instrument import Instrument

# An operator of more entries is not made into a table.
MOST_ENTRIES = 2**24
# Two integers of this many bits still add up within 64.
BITS = 61


class Thresholds(NamedTuple):
    """A row's code is (sum × `unit` − `low`) // `step`, clipped to lie from 0 to `top`.

    A sum beyond ±`limit` is out of every row's range, and is clipped first, lest it overflow.
    """

    top: int
    unit: int
    limit: int
    low: np.ndarray
    step: np.ndarray

    @classmethod
    def of(cls, bits: int, low: np.ndarray, step: np.ndarray) -> "Thresholds":
        """From each row's lower end and step, in the unit of the sums."""
        limit = 2 ** math.ceil(np.abs([low, low + 2**bits * step]).max() + 1).bit_length()
        unit = 2**BITS // limit
        if not unit:
            raise InputError("The converter's range is too wide for integers of 64 bits.")
        low, step = np.rint([unit * low, unit * step]).astype(np.int64)
        return cls(2**bits - 1, unit, limit, low, np.maximum(step, 1))

    def codes(self, sums: np.ndarray) -> np.ndarray:
        above = sums.clip(-self.limit, self.limit) * self.unit - self.low
        return (above // self.step).clip(0, self.top)


@dataclass(frozen=True, eq=False)
class Encoder:
    """The matrix is `gain` times the `table`, whose products with raw samples are the sums."""

    instrument: Instrument
    table: np.ndarray
    gain: float
    levels: Levels | None

    @property
    def padding(self) -> np.ndarray:
        """For each channel, the integer that is nearest to its baseline."""
        return np.rint(self.instrument.zero_level)

    @functools.cached_property
    def thresholds(self) -> Thresholds | None:
        if self.levels is None:
            return None
        # With no BLAS, whose last bits depend on the processor.
        level = self.instrument.zero_level
        at_rest = (self.table.reshape(len(self.table), len(level), -1).sum(axis=2) * level).sum(1)
        low, step = np.broadcast_arrays(self.levels.low, self.levels.step)
        return Thresholds.of(self.levels.bits, low / self.gain + at_rest, step / self.gain)

    def largest_sum(self, largest_sample: float) -> int:
        """No sum is larger in size, nor is any part of one."""
        largest = int(np.abs(self.table).sum(axis=1).max()) * int(largest_sample)
        if largest >= 2**63:
            raise InputError("The sums of such large samples could overflow 64 bits.")
        return largest

    def encode(self, signals: np.ndarray) -> np.ndarray:
        """Signals are (count, channels, height, width). Each block gives a row."""
        if not _is_whole(signals):
            raise InputError("A device encodes integers. Give the samples as it counts them.")
        tiling = self.instrument.tiling(signals.shape[1:])
        padding = self.padding.repeat(tiling.size // len(self.padding))
        blocks = np.where(tiling.inside(), tiling.cut(signals), padding).reshape(-1, tiling.size)
        self.largest_sum(np.abs(blocks).max())
        sums = blocks.astype(np.int64) @ self.table.T
        return self.thresholds.codes(sums) if self.thresholds else sums

    def measurements(self, codes: ArrayLike, shape: Shape | None = None) -> np.ndarray:
        """With the signal's `shape`, they are as if its padding had been the very baseline."""
        instrument, rows, given = self.instrument, len(self.table), validate.array("codes", codes)
        is_stream = given.ndim == 1 and not given.size % rows
        given = validate.any_rows("codes", given.reshape(-1, rows) if is_stream else given, rows)
        top = self.thresholds.top if self.thresholds else None
        if not _is_whole(given) or (top and not 0 <= given.min() <= given.max() <= top):
            what = f"converter's codes, from 0 to {top}" if top else "sums: it has no converter"
            raise InputError(f"codes must be integers. This codec takes its encoder's {what}.")
        y = self.gain * given
        if self.levels:
            y = self.levels.values(given) + instrument.offsets(instrument.matrix)
        tiling = instrument.tiling(shape or instrument.block)
        if len(y) % tiling.count:
            raise InputError(f"That shape has {tiling.count:,} blocks, but codes has {len(y):,}.")
        lack = (instrument.zero_level - self.padding).repeat(tiling.size // len(self.padding))
        return y + np.resize(self.gain * (lack * ~tiling.inside()) @ self.table.T, y.shape)


def encoder_of(instrument: Instrument) -> Encoder:
    matrix, noise = instrument.matrix, instrument.noise
    instrument.require_fixed("An encoder")
    if np.ndim(instrument.bias):
        raise InputError(
            "A calibration does not change what a device holds. Use the codec as it was designed "
            "for the encoder and for from_codes, and this one to recover."
        )
    if not isinstance(matrix, np.ndarray) and math.prod(matrix.shape) > MOST_ENTRIES:
        raise InputError(
            f"An encoder holds a table, and this operator has over {MOST_ENTRIES:,} entries. "
            "Measure in blocks, as with block=512 for recordings or block=32 for images."
        )
    if (parted := _table(instrument)) is None:
        raise InputError(
            "An encoder needs a matrix that is a multiple of a table of integers, and this is "
            "none. Use sparse_binary, bernoulli or hadamard, or a constraint, as in "
            "designers.least_error.constraint=bits:8; and not noise=before_sensing."
        )
    levels = noise.levels if isinstance(noise, Converted) else None
    if levels and len(levels.low) != matrix.shape[0]:
        raise InputError("An encoder takes real signals, and this converter is for complex ones.")
    return Encoder(instrument, *parted, levels)


def as_a_device_rounds(instrument: Instrument, signals: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The noiseless `y` of these signals, where no code hangs on floating-point rounding."""
    if isinstance(instrument.noise, Converted) and _is_whole(signals):
        with contextlib.suppress(InputError):  # No device of ours measures with this instrument.
            encoder = encoder_of(instrument)
            # A device cannot pad with a baseline that is no integer.
            is_alike = instrument.tiling(signals.shape[1:]).inside().all(axis=1)
            is_alike |= _is_whole(instrument.zero_level)
            exact = encoder.measurements(encoder.encode(signals))
            return np.where(np.resize(is_alike, (len(y), 1)), exact, y)
    return y


@functools.lru_cache(maxsize=2)
def _table(instrument: Instrument) -> tuple[np.ndarray, float] | None:
    matrix = instrument.matrix
    return integer_pattern(matrix if isinstance(matrix, np.ndarray) else matrix.dense())


def _is_whole(values: np.ndarray) -> bool:
    return np.isrealobj(values) and bool((values == np.rint(values)).all())
