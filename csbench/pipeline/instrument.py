"""What measures: a matrix or an operator, and its noise."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from csbench import operators
from csbench.core.complex import check_real_signals, interleaved, is_complex, on_real_signals
from csbench.core.errors import InputError
from csbench.core.layout import Layout, Shape
from csbench.noise.measurement import Matrix, Measurement, Noise, product
from csbench.pipeline.flaws import Flaws
from csbench.pipeline.schedule import Ask, Schedule, Session

_NOT_A_SESSION = (
    "There are {:,} readings, but this adaptive codec would have asked for {}. Give all of one "
    "signal's, in their order and unrounded, and check its shape."
)


@dataclass(frozen=True, eq=False)
class Instrument:
    """`matrix` measures one block of `layout` at a time.

    A flat signal is one block, and so is a whole one that is measured at once. Others are padded to
    whole blocks with their `zero_level`, which has an entry for each channel. `noise` meets the
    signals less that level. `bias` is what a calibration found on top of each row's reading, and
    `flaws` are those of a simulation, which no decoder is told. With a `schedule`, the matrix is a
    bank of which each block gets only some rows, and y is NaN for the others.
    """

    matrix: Matrix
    noise: Noise
    layout: Layout
    zero_level: np.ndarray
    real_signals: bool
    bias: np.ndarray | float = 0.0
    flaws: Flaws = Flaws()  # noqa: RUF009
    schedule: Schedule | None = None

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
        y = y + self.offsets(matrix)
        if self.schedule:
            y = np.vstack([each.y for each in self.sessions(y, signals.shape[1:])])
        return Measurement(matrix, y, sigma)

    def session(self, shape: Shape, ask: Ask) -> Session:
        assert self.schedule
        bank, sizes = np.asarray(self.matrix), self.tiling(shape).inside().sum(axis=1)
        return Session(self.schedule, bank, self.offsets(bank), self.noise.sigma, sizes, ask)

    def sessions(self, every: np.ndarray, shape: Shape) -> Iterator[Session]:
        """One for each signal, given what every row would read of every block."""
        for own in every.reshape(-1, self.tiling(shape).count, every.shape[1]):
            yield self.session(shape, lambda blocks, rows, own=own: own[blocks, rows])  # type: ignore[misc]

    def chosen(self, blocks: np.ndarray, seed: int) -> np.ndarray:
        """The rows that each block would get if they were one signal's, and all came at once."""
        assert self.schedule
        own = replace(self, schedule=replace(self.schedule, causal=False))
        every = Noise(self.noise.sigma).read(self.matrix, blocks, seed).y + self.offsets(
            self.matrix
        )
        channels, height, width = self.block
        return ~np.isnan(next(own.sessions(every, (channels, height, len(blocks) * width))).y)

    def replayed(self, readings: np.ndarray, shape: Shape) -> np.ndarray:
        """y, from one signal's readings in their order: the policy makes the same choices again."""
        used = 0

        def ask(blocks: np.ndarray, rows: np.ndarray) -> np.ndarray:
            nonlocal used
            used += len(rows)
            if used > len(readings):
                raise InputError(_NOT_A_SESSION.format(len(readings), "more"))
            return readings[used - len(rows) : used]

        y = self.session(shape, ask).y
        if used < len(readings):
            raise InputError(_NOT_A_SESSION.format(len(readings), f"only {used:,}"))
        return y

    def require_fixed(self, what: str) -> None:
        if self.schedule:
            raise InputError(
                f"{what} needs a fixed matrix, and this codec is adaptive. Drive a device with "
                "codec.acquire, and recover with recover or recover_whole."
            )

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
