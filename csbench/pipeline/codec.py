"""`csbench.Codec`: an instrument and its fitted decoder, in one file."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from csbench import operators
from csbench.core import validate
from csbench.core.atomic import write_atomically
from csbench.core.errors import InputError
from csbench.core.layout import Layout, Shape
from csbench.core.types import Dataset, Recovery
from csbench.data.given import signals_of
from csbench.files.options import shape_text
from csbench.noise.converter import Converted
from csbench.noise.measurement import Matrix, Measurement, Noise
from csbench.pipeline import codec_file, encoder, error_bars, inputs, segments
from csbench.pipeline.fitted import Arrays, Fitted
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.predicting import predicted
from csbench.pipeline.schedule import Ask
from csbench.pipeline.task import Task, Trial
from csbench.plugins import adapter
from csbench.plugins.adapter import Plugin
from csbench.plugins.parts import Part
from csbench.priors import bases, privacy


class Codec:
    """A matrix or an operator, a decoder with what it learned from `train`, and the noise level.

    `sigma` is the standard deviation of the noise on a measurement. `train` is an array of signals
    or a `Dataset`; the codec keeps what the decoder's `learn` takes from it. `real_signals`
    says that a complex matrix measures real signals; by default it does if `train` is real.
    """

    def __init__(
        self,
        matrix: Matrix | ArrayLike,
        decoder: Plugin,
        sigma: float = 0.0,
        train: ArrayLike | Dataset | Arrays | None = None,
        *,
        real_signals: bool | None = None,
    ) -> None:
        is_operator = validate.is_operator(matrix)
        own = (
            operators.as_operator(matrix)
            if is_operator
            else validate.any_matrix("matrix", matrix).copy()
        )
        settings, task = adapter.settings_of(decoder), None
        layout = Layout.of(settings.get("image_shape"), own.shape[1])
        if adapter.is_ours(decoder) and bases.is_own(basis := settings.get("basis", "")):
            # A file may change, or be gone.
            decoder = replace(decoder, basis=bases.own_atoms(basis, own.shape[1]))
        part, prior = Part.of(decoder), train if isinstance(train, Mapping) else None
        if not (codec_file.plain_settings(part) is not None or part.learner or part.traits.fits):
            raise codec_file.NotStorableError(part)  # It may need the training signals themselves.
        if train is not None and prior is None:
            signals = signals_of(
                train
                if isinstance(train, Dataset)
                else Dataset(cast(np.ndarray, train), layout.image_shape)
            )
            trial = Trial(0, 0, 0, None, zero_level=0.0 if part.traits.nonnegative else None)
            task = Task(trial, signals, None)
            if not is_operator or signals.layout.length == own.shape[1]:
                validate.any_matrix("train", signals.vectors, own.shape[1])
                has_shape = signals.layout.is_image or signals.channels > 1
                layout = signals.layout if has_shape else layout
        if real_signals is None:
            real_signals = task is not None and not task.train.is_complex
        noise = Noise(validate.number("sigma", sigma, minimum=0))
        level = task.zero_level if task else np.zeros(1)
        fitted = Fitted.to(Instrument(own, noise, layout, level, real_signals), part, task, prior)
        is_alike = task and task.train.layout.length == own.shape[1]
        forecast = error_bars.rehearsed(fitted, task) if task and is_alike else None
        self.fitted = [replace(fitted, train=None, forecast=forecast)]
        if task and fitted.prior and not part.traits.operators:
            privacy.warn_if_few(len(task.dataset.signals))
        if train is None and part.learner:  # Ask now for the training signals, if it needs any.
            self.recover(np.zeros(own.shape[0]))

    @classmethod
    def of(cls, fitted: Sequence[Fitted]) -> Codec:
        """Operators have one for each shape of whole signal."""
        codec = cls.__new__(cls)
        codec.fitted = list(fitted)
        return codec

    @property
    def matrix(self) -> Matrix:
        return self.fitted[0].instrument.matrix

    @property
    def sigma(self) -> float:
        return self.fitted[0].instrument.noise.sigma

    @property
    def real_signals(self) -> bool:
        return self.fitted[0].instrument.real_signals

    @functools.cached_property
    def decoder(self) -> Plugin:
        return self.fitted[0].decoder.build(self._layout.image_shape)

    def __repr__(self) -> str:
        kind = "matrix" if isinstance(self.matrix, np.ndarray) else "operator"
        name = self.fitted[0].decoder.target.rpartition(".")[2]
        return "<Codec: a {} × {} {}, {}, sigma {:.3g}>".format(
            *self.matrix.shape, kind, name, self.sigma
        )

    def measure(self, signals: ArrayLike, noise_seed: int | None = None) -> np.ndarray:
        """Φx for each signal or block, one a row, after any converter.

        With `noise_seed`, Gaussian noise of the codec's size is added. An adaptive codec gives its
        readings in order, and fills up the shorter lines with NaN.
        """
        instrument = self.fitted[0].instrument
        return _read(instrument, inputs.blocks(instrument, signals), noise_seed)

    def acquire(self, read: Ask, shape: Sequence[int] | None = None) -> np.ndarray:
        """Measure one signal on a device, and return what `measure_whole` or `measure` would.

        Each round calls `read(blocks, rows)`, with two equally long arrays of numbers from 0. It
        shows each of those rows of `matrix` to its block, and returns the readings.
        """
        fitted, own = self._fitted(shape)

        def ask(blocks: np.ndarray, rows: np.ndarray) -> np.ndarray:
            answers = np.ravel(validate.array("The readings", read(blocks.copy(), rows.copy())))
            if fitted.instrument.schedule:
                validate.real_matrix("The readings", [answers])
            return validate.any_rows("The readings", answers, len(rows))[0].copy()

        if fitted.instrument.schedule:
            return fitted.instrument.session(own, ask).readings
        sides = fitted.instrument.tiling(own).count, fitted.instrument.matrix.shape[0]
        return ask(*np.indices(sides).reshape(2, -1)).reshape(sides)

    def recover(
        self, y: ArrayLike, sigma: float | None = None, shape: Sequence[int] | None = None
    ) -> Recovery:
        """The signals behind these measurements, one a row. `sigma` replaces the codec's own.

        With a `shape`, y is of one whole signal, and `signals` and `margin` hold one of that shape.
        """
        fitted, own = self._fitted(shape)
        if shape is None:
            readings = _readings(fitted, self.every_row(y, own), sigma)
        else:
            readings = _readings(fitted, inputs.whole_rows(fitted.instrument, y, own, shape), sigma)
        found = fitted.recover(readings, own)
        found = error_bars.with_error_bars(fitted, found, own, readings.sigma)
        if shape is None:
            return found
        signals, margin = (
            each if each is None else fitted.instrument.outward(each.reshape(own))[None]
            for each in (found.signals, found.margin)
        )
        return replace(found, signals=cast(np.ndarray, signals), margin=margin)

    def predict(self, y: ArrayLike) -> np.ndarray:
        """The class or the quantities behind each line of measurements."""
        return predicted(self.fitted[0], self.every_row(y, self.fitted[0].instrument.block))

    def measure_whole(self, signal: ArrayLike, noise_seed: int | None = None) -> np.ndarray:
        """All that the instrument reads of one image or recording: a row for each block.

        An adaptive codec gives one list of readings, in the order in which it asked for them.
        """
        fitted, own = self._whole(signal)
        y = _read(fitted.instrument, own, noise_seed)
        return y[~np.isnan(y)] if fitted.instrument.schedule else y

    def encode(self, signal: ArrayLike) -> np.ndarray:
        """What the exported C encoder sends for a signal of integers: a row for each block.

        These are the converter's codes, or with no converter the exact sums.
        """
        fitted, own = self._whole(signal)
        return encoder.encoder_of(fitted.instrument).encode(own)

    def from_codes(self, codes: ArrayLike, shape: Sequence[int] | None = None) -> np.ndarray:
        """The measurements that a device's integers stand for. Give a whole signal's `shape`."""
        fitted, own = self._fitted(shape)
        return encoder.encoder_of(fitted.instrument).measurements(codes, own)

    def recover_whole(
        self, y: ArrayLike, shape: Sequence[int], sigma: float | None = None
    ) -> np.ndarray:
        """The signal of that shape behind what `measure_whole` returns; NaN in a grid's holes."""
        fitted, own = self.fitted_for(shape)
        readings = _readings(fitted, inputs.whole_rows(fitted.instrument, y, own, shape), sigma)
        return fitted.instrument.outward(fitted.recover(readings, own).signals.reshape(own))

    def recover_stream(self, chunks: Iterable[ArrayLike]) -> Iterator[np.ndarray]:
        """A recording, a stretch at a time, from chunks that hold a row of y for each block."""
        fitted, rows = self.fitted[0], self.matrix.shape[0]
        channels, _, width = fitted.instrument.block
        fitted.instrument.require_fixed("A stream")
        if self._layout.is_image or self._layout.mask is not None or len(self.fitted) > 1:
            raise InputError("A stream is a recording in blocks. Call recover for each image.")
        checked = (validate.any_rows("A chunk", chunk, rows) for chunk in chunks if np.size(chunk))
        for part in segments.cut(checked, width, fitted.works_across_blocks):
            shape = channels, 1, len(part.y) * width
            found = fitted.recover(_readings(fitted, part.y, None), shape).signals
            yield fitted.instrument.outward(found.reshape(shape)[..., part.kept])

    def calibrate(self, known: ArrayLike | Sequence[ArrayLike], y: ArrayLike) -> Codec:
        """A codec for the instrument as it really is, from what it read of `known` signals.

        They are as `measure` takes them, or else a list of whole signals. y has a row for each
        block of each in turn.
        """
        from csbench.pipeline.calibration import calibrated

        each = list(known) if isinstance(known, list | tuple) else [*np.array(known, ndmin=2)]
        if not each or np.ndim(each[0]) == 0 or {*map(np.size, each)} == {self._layout.length}:
            fitted = self.fitted[0]
            blocks = inputs.blocks(fitted.instrument, np.array(each))
        else:
            wholes = [self._whole(signal) for signal in each]
            if len({id(own) for own, _ in wholes}) > 1:
                raise InputError("This codec measures each size differently. Give signals of one.")
            fitted = wholes[0][0]
            level = fitted.instrument.zero_level[:, None, None]
            cut = np.vstack([fitted.instrument.blocks(signal) for _, signal in wholes])
            blocks = cut.reshape(-1, *fitted.instrument.block) + level
        parts = y if isinstance(y, list | tuple) and len(y) and np.ndim(y[0]) > 1 else [y]
        given = np.vstack([np.atleast_2d(validate.array("y", part)) for part in parts])
        return Codec.of([calibrated(fitted, blocks, given)])

    def every_row(self, y: ArrayLike, shape: Shape) -> np.ndarray:
        return inputs.every_row(self.fitted[0].instrument, y, shape)

    def fitted_for(self, shape: Sequence[int]) -> tuple[Fitted, Shape]:
        """What measures a whole signal of this shape, and its shape as csbench holds it."""
        sides = [
            validate.whole_number("Each side in shape", side) for side in np.ravel(shape).tolist()
        ]
        is_fixed = self._layout.mask is not None
        own = inputs.inward(self._layout, np.broadcast_to(0, sides), not is_fixed).shape
        if isinstance(self.matrix, np.ndarray) and len(self.fitted) == 1:
            return self.fitted[0], self.fitted[0].instrument.block if is_fixed else own
        by_shape = {fitted.instrument.block: fitted for fitted in self.fitted}
        if own not in by_shape:
            known = (inputs.outward_shape(self._layout, each) for each in by_shape)
            raise InputError(
                f"This codec measures signals of {' or '.join(map(shape_text, known))} values at "
                f"once, not of {shape_text(sides)}. For any size, make it with a block."
            )
        return by_shape[own], own

    def save(self, path: str | PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".npz":
            raise InputError(f"Cannot write {path}: a codec's name ends in .npz.")
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(Path(path), bytes(self))

    @classmethod
    def load(
        cls, path: str | PathLike[str], decoder: Plugin = None, policy: Plugin = None
    ) -> Codec:
        """Read a codec. It holds no code: if its decoder or policy is your own, pass that."""
        fitted = codec_file.read(path, [] if decoder is None else [Part.of(decoder)])
        return cls.of([each.with_policy(policy) for each in fitted])

    def __bytes__(self) -> bytes:
        return codec_file.content(self.fitted)

    @property
    def _layout(self) -> Layout:
        return self.fitted[0].instrument.layout

    def _fitted(self, shape: Sequence[int] | None) -> tuple[Fitted, Shape]:
        """As `fitted_for`. With no shape, a signal is one block."""
        first = self.fitted[0]
        return (first, first.instrument.block) if shape is None else self.fitted_for(shape)

    def _whole(self, signal: ArrayLike) -> tuple[Fitted, np.ndarray]:
        """What measures one signal, and that as (1, channels, height, width)."""
        fitted, shape = self.fitted_for(validate.array("signal", signal).shape)
        return fitted, inputs.whole_signal(self._layout, signal).reshape(1, *shape)


def _readings(fitted: Fitted, y: np.ndarray, sigma: float | None) -> Measurement:
    own = fitted.instrument.noise.sigma if sigma is None else sigma
    return Measurement(fitted.instrument.matrix, y, validate.number("sigma", own, minimum=0))


def _read(instrument: Instrument, signals: np.ndarray, noise_seed: int | None) -> np.ndarray:
    if instrument.real_signals and np.imag(signals).any():
        raise InputError("This codec recovers real signals, and these are complex.")
    if instrument.schedule:
        every = _read(replace(instrument, schedule=None), signals, noise_seed)
        lines = [each.readings for each in instrument.sessions(every, signals.shape[1:])]
        longest = max(map(len, lines))
        return np.array([np.append(own, np.full(longest - len(own), np.nan)) for own in lines])
    if noise_seed is None:
        noise = instrument.noise
        quiet = replace(noise, analogue=Noise(0)) if isinstance(noise, Converted) else Noise(0)
        y = replace(instrument, noise=quiet).measure(signals, 0).y
        return encoder.as_a_device_rounds(instrument, signals, y)
    return instrument.measure(signals, validate.whole_number("noise_seed", noise_seed, minimum=0)).y
