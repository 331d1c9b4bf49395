"""A user's matrix and measurements in, recovered signals out."""

from __future__ import annotations

import logging
import math
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np

from csbench import operators
from csbench.cells.cell import Row
from csbench.cells.decode import DecodeCell
from csbench.cells.prior import prior_for
from csbench.core import saving, validate
from csbench.core.complex import check_real_signals, is_complex
from csbench.core.errors import InputError
from csbench.core.layout import Layout, Shape
from csbench.core.linalg import single_thread
from csbench.core.signals import Signals
from csbench.core.types import Config
from csbench.data.joining import as_flat
from csbench.experiments.common import keys, scans
from csbench.experiments.common.duration import warn_of_hours
from csbench.experiments.common.experiment import Experiment, require_complex_support, unable
from csbench.experiments.recovery import MOST_DENSE_VALUES
from csbench.files.csv_output import file_stem
from csbench.files.options import as_path
from csbench.files.read import read_matrix
from csbench.noise.measurement import Matrix, Noise
from csbench.pipeline import codec_file
from csbench.pipeline.codec import Codec
from csbench.pipeline.evidence import Evidence
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.misfit import misfit
from csbench.pipeline.task import Task, Trial
from csbench.plugins.objects import Live
from csbench.plugins.parts import Part
from csbench.report.kinds.decode import DecodeReport
from csbench.results.folders import Folder
from csbench.results.store import load_array

_FILE_KEYS = ("path", "variable", "transpose", "header", "decimal", "max_gigabytes")
# Beside a sigma that the user set, the gain stays 1 unless it is off by more than this factor.
FAR_GAIN = 4

log = logging.getLogger("csbench")


def _array(key: str, node: object) -> tuple[Matrix, object]:
    """The array as it is stored, and its `transpose` setting."""
    if not isinstance(node, dict) or set(node) != set(_FILE_KEYS):
        raise InputError(f"Set {key}.path. The keys under {key} are: {', '.join(_FILE_KEYS)}.")
    reading = {name: value for name, value in node.items() if name != "transpose"}
    if isinstance(given := reading["path"], Live) and validate.is_operator(given.value):
        return operators.as_operator(given.value), False
    if isinstance(given, Live):
        return validate.any_matrix(key, given.value), node["transpose"]
    try:
        return read_matrix(**reading, config_key=key), node["transpose"]
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _matrix(key: str, node: object) -> Matrix:
    matrix, transpose = _array(key, node)
    return matrix.T if validate.flag(f"{key}.transpose", transpose) else matrix


@dataclass(frozen=True, kw_only=True)
class Decode(Experiment):
    presentation = DecodeReport()

    data: keys.Data = None
    decoders: keys.Decoders
    sigma: Annotated[float | None, keys.unless_auto(minimum=0)]
    matrix: Annotated[Any, _matrix]
    measurements: Annotated[tuple[np.ndarray, object], _array]
    codec: Annotated[Codec | None, lambda key, node: None] = None
    shape: keys.Sides = None
    block: keys.Sides = None
    zero_level: keys.Level = None
    real_signals: keys.Flag = False
    mask: scans.IsSet = False
    coils: Annotated[None, lambda key, node: None] = None

    @classmethod
    def from_config(cls, config: Config, name: str, given: Collection[str] = ()) -> Self:
        """A codec stands for the matrix, and for the default noise level and decoder."""
        node = config.get("codec")
        if (source := node.get("path") if isinstance(node, dict) else node) is None:
            # In k-space, a phase that the training images lack would pass for noise.
            can_estimate = config.get("data") and not scans.is_set(config.get("mask"))
            if can_estimate and config.get("sigma") == 0 and "sigma" not in given:
                config["sigma"] = "auto"  # In place, for the manifest and the folder's name.
            scanned = scans.as_decode_keys(config, given)
            return super().from_config(config | scanned, name)
        if config["matrix"].get("path") != "???" or scans.is_set(config.get("mask")):
            raise InputError(
                "A codec has its own matrix. Leave out matrix.path and mask.path, or the codec."
            )
        stand_in = {"matrix": config["matrix"] | {"path": Live(np.ones((1, 1)))}}
        found = super().from_config(config | stand_in, name)
        if isinstance(source, Live):
            codec = source.value
        else:
            codec = Codec.of(codec_file.read(as_path("codec", source), [*found.decoders.values()]))
        if codec.fitted[0].predicts:
            raise InputError("This codec predicts. Run: csbench predict CODEC MEASUREMENTS NEW.csv")
        if found.block or found.zero_level:
            raise InputError("A codec has its own block and zero_level. Leave them out.")
        fitted = codec.fitted_for(found.shape)[0] if found.shape else codec.fitted[0]
        is_listed = "decoders" in given or list(found.decoders) != ["bpdn_fast"]
        others = {k: v for k, v in found.decoders.items() if is_listed and v is not fitted.decoder}
        is_set = found.sigma != 0 or "sigma" in given
        sigma = found.sigma if is_set else fitted.instrument.noise.sigma
        own = {"codec": Codec.of([fitted]), "matrix": fitted.instrument.matrix, "sigma": sigma}
        return replace(found, decoders=others, **own)

    def source(self) -> tuple[Part, bool] | None:
        is_whole = self.shape and not (
            self.codec and self.codec.fitted[0].instrument.layout.mask is not None
        )
        return (self.data, bool(is_whole)) if self.data else None

    def layout(self, data: Signals) -> Layout:
        if self.codec:
            return self.codec.fitted[0].instrument.layout
        if not self.shape:
            return data.layout if data else Layout.of(None, self.matrix.shape[1])
        sides, size = len(self.shape), self.matrix.shape[1]
        layout = data.layout if data else Layout(None, sides > 1, -1 if sides > 2 else None)
        if sides != 1 + layout.is_image + (layout.channel_axis is not None):
            raise InputError("shape and data must both be of images, or both of recordings.")
        channels, *grid = layout.inward(np.broadcast_to(0, self.shape)).shape
        block = self.block or [
            math.isqrt(size // channels) if layout.is_image else size // channels
        ]
        block = [block[0] if layout.is_image else 1, block[-1]]
        block = grid if math.prod(self.shape) == size and not self.block else block
        if channels * math.prod(block) != size:
            raise InputError(
                f"The matrix has {size:,} columns. Set block=[height,width] to that many pixels."
            )
        return layout.of_block((channels, block[0], block[1]))

    def check(self, data: Signals) -> None:
        if self.sigma is None and not data:
            raise InputError("sigma=auto needs training signals. Set data, or give sigma a number.")
        if self._is_real(data):
            check_real_signals(self.matrix, self.measurements[0])
        elif is_complex(self.matrix, self.measurements[0]) or (data and data.is_complex):
            require_complex_support(self.decoders)
        if not self.shape and self.block:
            raise InputError("block is for whole signals. Set shape as well.")
        if data and not self.shape and as_flat(data).layout.length != self.matrix.shape[1]:
            raise InputError(
                f"The training signals have length {data.layout.length}, "
                f"but the matrix has {self.matrix.shape[1]} columns."
            )
        if not self._is_dense() and (names := unable(self.decoders, lambda own: own.operators)):
            raise InputError(
                f"{names}: this decoder needs a dense matrix, and the operator is too large for "
                "that. Use patch_prior, network, tv_fast, wavelet_l1 or least_squares."
            )

    def grid(self, data: Signals) -> list[Row]:
        layout = self.layout(data)
        if self.codec and (own := self.codec.fitted[0].instrument).schedule:
            if self.decoders or data:
                raise InputError(
                    "An adaptive codec decodes by itself. Leave out decoders and data."
                )
            given, whole = self.measurements[0], self.shape and self.codec.fitted_for(self.shape)[1]
            y = self.codec.every_row(given.ravel() if whole else given, whole or own.block)
        else:
            y = _one_vector_a_row(*self.measurements, self.matrix.shape[0])
        log.info("%d measurement vectors from a %d × %d matrix", len(y), *self.matrix.shape)
        warn_of_hours(self.decoders, [(y.shape[1], self.matrix.shape[1], len(y))])
        block = layout.shape if self.shape and self._is_dense() else None
        trial = Trial(self.seed, 0, 0, None, block=block, zero_level=self.zero_level)
        level = np.full((layout.shape or [1])[0], self.zero_level or 0.0)
        if self.codec:
            level = self.codec.fitted[0].instrument.zero_level
            trial = replace(trial, zero_level=tuple(level))
        elif data:
            level = trial.task(data).zero_level
        instrument = Instrument(self.matrix, Noise(0), layout, level, self._is_real(data))

        shape = None
        if self.shape:
            shape = (
                self.codec.fitted_for(self.shape)[1]
                if self.codec
                else layout.inward(np.broadcast_to(0, self.shape)).shape
            )
            if len(y) % (count := instrument.tiling(shape).count):
                raise InputError(
                    f"A signal of shape {self.shape} has {count:,} blocks, edges included, but "
                    f"there are {len(y):,} measurement vectors. Check shape and block."
                )
        found = self._diagnosis(y, instrument, shape, trial.task(data) if data else None)
        gain, sigma = found["gain"], found["sigma"]
        instrument = replace(instrument, noise=Noise(sigma / abs(gain)))
        y = y + gain * instrument.offsets(self.matrix) if self.zero_level else y
        problem = (y, sigma, gain, self.zero_level or 0.0, shape, trial)
        cells = {
            label: DecodeCell(
                Live(instrument), part, *problem, prior_for(part, trial) if data else None
            )
            for label, part in self.decoders.items()
        }
        if fitted := self.codec and self.codec.fitted[0]:
            cells = {"codec": DecodeCell(Live(fitted), fitted.decoder, *problem, None)} | cells
        place = {"rows": self.matrix.shape[0]} | found
        return [Row({"decoder": label} | place, (cell,)) for label, cell in cells.items()]

    def publish(self, rows: list[Config], folder: Folder) -> None:
        for row in rows:
            places = load_array(folder, row.get("details"), "places")
            for name in ("recovered", "margin", "expected_mse"):
                if (values := load_array(folder, row.get("details"), name)) is not None:
                    stem = f"{name}/{file_stem(row['decoder'])}"
                    if places is not None and name != "expected_mse":
                        values = values[:, places]
                    values = values[0] if values.ndim > 2 and len(values) == 1 else values
                    folder.write(f"{stem}.npy", saving.encoded(".npy", values, {}))
                    table = values.reshape(len(values), -1)
                    folder.write(f"{stem}.csv", saving.encoded(".csv", table, {}))
                    row |= {name: f"{stem}.npy"} if name != "expected_mse" else {}

    def _diagnosis(
        self, y: np.ndarray, instrument: Instrument, shape: Shape | None, task: Task | None
    ) -> Config:
        """Columns: the sigma and gain to use, and what was found. It warns before any cell runs."""
        plain = {"sigma": self.sigma or 0.0, "gain": 1.0}
        if self.zero_level:  # y does not hold it.
            instrument = replace(instrument, zero_level=0 * instrument.zero_level)
        with single_thread():
            if not (evidence := task and Evidence(y, instrument, shape or instrument.block, task)):
                return plain
            (gain, sigma), fault = evidence.estimate(), misfit(evidence)
        if fault:
            warnings.warn(fault, stacklevel=2)
        found = {"sigma_estimate": sigma, "gain_estimate": gain, "misfit": fault}
        if self.sigma is None:
            return {"sigma": sigma, "gain": gain} | found
        is_far = not (self.codec or fault or 1 / FAR_GAIN < gain < FAR_GAIN)
        return plain | {"gain": gain if is_far else 1.0} | found

    def _is_real(self, data: Signals) -> bool:
        is_known = self.codec.real_signals if self.codec else bool(data) and not data.is_complex
        return self.real_signals or (is_known and not self.mask)  # A scanner's images have a phase.

    def _is_dense(self) -> bool:
        return isinstance(self.matrix, np.ndarray) or self.matrix.shape[1] <= MOST_DENSE_VALUES


def _one_vector_a_row(y: np.ndarray, transpose: object, rows: int) -> np.ndarray:
    validate.choice("measurements.transpose", transpose, ("auto", True, False))
    if transpose == "auto":
        if y.shape == (rows, rows) and rows > 1:
            raise InputError(
                f"The measurements are {rows} × {rows}, so a vector may be a row or a column. "
                "Set measurements.transpose=false for rows, or true for columns (Y = ΦX)."
            )
        if transpose := y.shape[1] != rows == len(y):
            log.info("Read the measurements as one vector in each column.")
    y = y.T if transpose else y
    if y.shape[1] != rows:
        raise InputError(
            f"The matrix has {rows} rows, so each measurement vector needs that many values, but "
            f"they have {y.shape[1]}. Check matrix.transpose and measurements.transpose."
        )
    return y
