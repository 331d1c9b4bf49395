"""What measures: a matrix or an operator, and its noise."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from csbench import operators
from csbench.core.complex import check_real_signals, interleaved, is_complex, on_real_signals
from csbench.core.layout import Layout, Shape
from csbench.noise.measurement import Matrix, Measurement, Noise, product
from csbench.pipeline.flaws import Flaws


@dataclass(frozen=True, eq=False)
class Instrument:
    """`matrix` measures one block of `layout` at a time.

    A flat signal is one block, and so is a whole one that is measured at once. Others are padded to
    whole blocks with their `zero_level`, which has an entry for each channel. `noise` meets the
    signals less that level. `bias` is what a calibration found on top of each row's reading, and
    `flaws` are those of a simulation, which no decoder is told.
    """

    matrix: Matrix
    noise: Noise
    layout: Layout
    zero_level: np.ndarray
    real_signals: bool
    bias: np.ndarray | float = 0.0
    flaws: Flaws = Flaws()  # noqa: RUF009

    @property
    def block(self) -> Shape:
        assert self.layout.shape
        channels, is_full = self.layout.shape[0], self.layout.mask is None
        return self.layout.shape if is_full else (channels, 1, self.layout.length // channels)

    def blocks(self, signals: np.ndarray) -> np.ndarray:
        """Signals, (count, channels, height, width), less their zero level, as a block a row."""
        flat = (signals - self.zero_level[:, None, None]).reshape(len(signals), -1)
        if signals.shape[1:] == self.block:
            return flat
        return self.tiling(signals.shape[1:]).cut(flat).reshape(-1, self.layout.length)

    def tiling(self, shape: Shape) -> operators.Tiling:
        return operators.Tiling(shape, self.block)

    def measure(self, signals: np.ndarray, seed: int) -> Measurement:
        """y has a row for each block of each signal in turn."""
        matrix, y, sigma = self.noise.read(self.matrix, self.blocks(self.flaws.seen(signals)), seed)
        return Measurement(matrix, y + self.offsets(matrix), sigma)

    def offsets(self, matrix: Matrix) -> np.ndarray | float:
        """What a block at the zero level reads."""
        return self.bias + (product(matrix, self._level[None])[0] if self.zero_level.any() else 0.0)

    def outward(self, signal: np.ndarray) -> np.ndarray:
        """A recovered signal with the axes that the user's arrays have, and NaN in any holes."""
        is_full = self.layout.mask is None
        return self.layout.outward(
            signal if is_full else self.layout.on_grid(signal.reshape(1, -1))[0]
        )

    def for_a_decoder(self, readings: Measurement) -> Measurement:
        """Without zero rows; and for real signals in real numbers, two for each complex one."""
        matrix, y, sigma = readings
        if self.real_signals and is_complex(matrix, y):
            check_real_signals(matrix, y)
            as_real = (
                on_real_signals if isinstance(matrix, np.ndarray) else operators.on_real_signals
            )
            readings = Measurement(as_real(matrix), interleaved(y), sigma / np.sqrt(2))
        return readings.without_zero_rows()

    @functools.cached_property
    def _level(self) -> np.ndarray:
        return self.zero_level.repeat(self.layout.length // len(self.zero_level))
