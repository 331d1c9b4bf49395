"""A user's matrix and measurements in, recovered signals out."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np

from csbench import operators, report
from csbench.cells.cell import Cell, Outcome, Row
from csbench.cells.decoding import run_decoder
from csbench.cells.live import Live
from csbench.cells.parts import OBJECT, Part
from csbench.cells.prior import PriorCell, as_keyword, prior_for
from csbench.cells.wholes import (
    Collection,
    Shape,
    WholeTrial,
    block_count,
    recover_from_blocks,
    sides_of,
)
from csbench.core import saving, validate
from csbench.core.complex import check_real_signals, is_complex
from csbench.core.errors import InputError
from csbench.core.linalg import norms
from csbench.core.seeds import derive_seed
from csbench.core.types import TARGET, Dataset, Recovery
from csbench.experiments.common import keys
from csbench.experiments.common.experiment import Experiment
from csbench.files.csv_output import file_stem
from csbench.files.options import as_path
from csbench.files.read import read_matrix
from csbench.noise import Measurement
from csbench.noise.measurement import of_real_signals
from csbench.report.presentation import Presentation
from csbench.results.codec import Codec, solve
from csbench.results.folders import Folder
from csbench.results.store import load_array

_FILE_KEYS = ("path", "variable", "transpose", "header", "decimal", "max_gigabytes")

log = logging.getLogger("csbench")


@dataclass(frozen=True, eq=False)
class DecodeCell(Cell):
    kind = "decode"

    matrix: np.ndarray
    y: np.ndarray
    sigma: float
    decoder: Part
    seed: int
    prior: PriorCell | None

    def compute(self, data: Dataset | None, inputs: dict[str, Outcome]) -> Outcome:
        decoder = self.decoder.build(data.image_shape if data else None)
        measured = Measurement(self.matrix.copy(), self.y.copy(), self.sigma)
        train = data.signals.copy() if data else None
        recovered, outcome = run_decoder(decoder, measured, train, self.seed, **as_keyword(inputs))
        residuals = norms(recovered @ self.matrix.T - self.y)
        outcome.values["residual"] = float(residuals.mean())
        outcome.arrays.update(recovered=recovered, residual=residuals)
        return outcome


@dataclass(frozen=True, eq=False)
class BlocksCell(DecodeCell):
    """`y` has a row for each block of one or more whole signals."""

    shape: Shape
    block: Shape
    zero_level: float
    trial: WholeTrial

    def compute(self, data: Any, inputs: dict[str, Outcome]) -> Outcome:
        measured = Measurement(self.matrix.copy(), self.y.copy(), self.sigma)
        shapes = [self.shape] * (len(self.y) // block_count(self.shape, self.block))
        train = self.trial.split(data).train.signals if data else None
        wholes, outcome = recover_from_blocks(
            self.decoder, measured, shapes, self.block, train, self.seed, **as_keyword(inputs)
        )
        blocks = np.vstack([operators.to_blocks(whole, self.block) for whole in wholes])
        residuals = norms((blocks @ self.matrix.T - self.y).reshape(len(wholes), -1))
        outcome.values["residual"] = float(residuals.mean())
        outcome.arrays.update(recovered=np.stack(wholes) + self.zero_level, residual=residuals)
        return outcome


class DecodeReport(Presentation):
    title = "Decoding"
    grid = ("decoder",)
    other_labels = ("rows", "sigma")
    pools = False

    def remarks(self, study: report.Study) -> list[str]:
        assumed = dict.fromkeys(_assumptions(study))
        return [
            f"Assumed: {'; '.join(assumed)}.",
            "A small residual proves nothing: with fewer rows than values, wrong signals fit the "
            "measurements too. Try the decoder on signals that you know, with experiment=recovery.",
        ]

    def summary(self, study: report.Study) -> list[report.Table]:
        caption = "The residual is the mean over signals of the norm of the misfit."
        return [report.summary(study, ["residual"], caption=caption, counts=["signals"])]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        has_images = len(np.atleast_1d(study.sources[0].config["shape"])) == 2
        return report.decoded_images(study) if has_images else report.decoded(study)

    def protocol(self, source: report.Source) -> dict[str, str]:
        config = source.config
        return {
            "Input": f"The matrix in {_codec_in(config['codec']) or config['matrix']['path']} and "
            f"the measurements in {config['measurements']['path']}.",
            "Scores": "The true signals are unknown, so a small residual shows only that an answer "
            "fits the measurements.",
        }


def _assumptions(study: report.Study) -> Iterator[str]:
    for sigma in study.rows["sigma"].unique():
        yield (
            f"noise with sigma={sigma:.4g}"
            if sigma
            else "no noise (sigma=0), so answers fit exactly"
        )
    for source in study.sources:
        for label, (name, settings) in source.methods("decoder").items():
            if label in study.levels["decoder"] and isinstance(basis := settings.get("basis"), str):
                yield f"for {label}, signals that are sparse in {basis} (decoders.{name}.basis)"


def _array(key: str, node: Any) -> tuple[np.ndarray, Any]:
    """The array as it is stored, and its `transpose` setting."""
    if not isinstance(node, dict) or set(node) != set(_FILE_KEYS):
        raise InputError(f"Set {key}.path. The keys under {key} are: {', '.join(_FILE_KEYS)}.")
    reading = {name: value for name, value in node.items() if name != "transpose"}
    if isinstance(given := reading["path"], Live):
        return validate.any_matrix(key, given.value), node["transpose"]
    try:
        return read_matrix(**reading, config_key=key), node["transpose"]
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _codec_in(node: Any) -> Any:
    return node.get("path") if isinstance(node, dict) else node


@dataclass(frozen=True)
class _ByCodec:
    codec: Codec
    takes_complex = True

    def decode(self, matrix: np.ndarray, y: np.ndarray, sigma: float, train: Any) -> Recovery:
        return solve(self.codec, Measurement(matrix, y, sigma))


def _matrix(key: str, node: Any) -> np.ndarray:
    matrix, transpose = _array(key, node)
    return matrix.T if validate.flag(f"{key}.transpose", transpose) else matrix


@dataclass(frozen=True, kw_only=True)
class Decode(Experiment):
    presentation = DecodeReport()

    data: keys.Data = None
    decoders: keys.Decoders
    sigma: Annotated[float, keys.number(minimum=0)]
    matrix: Annotated[np.ndarray, _matrix]
    measurements: Annotated[tuple[np.ndarray, Any], _array]
    shape: keys.Sides = None
    block: keys.Sides = None
    zero_level: keys.Number = 0.0
    real_signals: keys.Flag = False

    @classmethod
    def from_config(cls, config: dict[str, Any], name: str) -> Self:
        """A codec stands for the matrix, the noise level and the default decoder."""
        config, node = dict(config), config.get("codec")
        config.pop("codec", None)
        if (given := _codec_in(node)) is None:
            return super().from_config(config, name)
        if config["matrix"].get("path") != "???":
            raise InputError("A codec has its own matrix. Leave out matrix.path, or the codec.")
        codec = given.value if isinstance(given, Live) else Codec.load(as_path("codec", given))
        others = config.get("decoders", {})
        own = {"codec": {TARGET: "csbench.Codec", OBJECT: Live(_ByCodec(codec))}}
        config["real_signals"] |= codec.real_signals and is_complex(codec.matrix)
        config["decoders"] = own | ({} if list(others) == ["bpdn_fast"] else others)
        config["matrix"] = config["matrix"] | {"path": Live(codec.matrix), "transpose": False}
        return super().from_config(config | {"sigma": config["sigma"] or codec.sigma}, name)

    def load(self) -> Any:
        if self.shape and self.data:
            return Collection.load(self.data, self._block(), self.zero_level)
        return super().load()

    def loading(self) -> Any:
        return self.shape and (self._block(), self.zero_level)

    def grid(self, data: Any) -> list[Row]:
        y = _one_vector_a_row(*self.measurements, len(self.matrix))
        log.info("%d measurement vectors from a %d × %d matrix", len(y), *self.matrix.shape)
        place = {"rows": len(self.matrix), "sigma": self.sigma}
        return [
            Row({"decoder": label} | place, (self._cell(y, decoder),))
            for label, decoder in self.decoders.items()
        ]

    def _cell(self, y: np.ndarray, decoder: Part) -> Cell:
        measured = Measurement(self.matrix, y, self.sigma)
        measured = of_real_signals(measured) if self.real_signals else measured
        problem = (*measured, decoder, derive_seed(self.seed, 0, "decode"))
        if not self.shape:
            return DecodeCell(*problem, prior_for(decoder, None) if self.data else None)
        shape, block, trial = tuple(self.shape), self._block(), WholeTrial(self.seed, 0, 0, None)
        if len(y) % (count := block_count(shape, block)):
            raise InputError(
                f"A signal of shape {list(shape)} has {count:,} blocks of {list(block)}, edges "
                f"included, but there are {len(y):,} measurement vectors. Check shape and block."
            )
        prior = prior_for(decoder, trial) if self.data else None
        return BlocksCell(*problem, prior, shape, block, self.zero_level, trial)

    def _block(self) -> Shape:
        shape, size = self.shape or [], self.matrix.shape[1]
        square = [size] if len(shape) == 1 else [math.isqrt(size)]
        block = sides_of(self.block or (shape if math.prod(shape) == size else square), len(shape))
        if math.prod(block) != size:
            raise InputError(
                f"The matrix has {size:,} columns. Set block=[height,width] to that many pixels."
            )
        return block

    def check(self, data: Any) -> None:
        signals = data and (data.signals if isinstance(data, Dataset) else data.everything[0])
        is_real = self.real_signals or (data is not None and not is_complex(signals))
        if is_real:
            check_real_signals(self.matrix, self.measurements[0])
        elif is_complex(self.matrix, self.measurements[0], signals):
            self.require_complex_support()
        if not self.shape and (self.block or self.zero_level):
            raise InputError("block and zero_level are for whole signals. Set shape as well.")
        if self.shape and data is not None and data.has_images != (len(self.shape) == 2):
            raise InputError("shape and data must both be of images, or both of recordings.")
        if isinstance(data, Dataset) and data.signals.shape[1] != self.matrix.shape[1]:
            raise InputError(
                f"The training signals have length {data.signals.shape[1]}, "
                f"but the matrix has {self.matrix.shape[1]} columns."
            )

    def publish(self, rows: list[dict[str, Any]], folder: Folder) -> None:
        for row in rows:
            if (signals := load_array(folder, row.get("details"), "recovered")) is not None:
                stem = f"recovered/{file_stem(row['decoder'])}"
                signals = signals[0] if signals.ndim == 3 and len(signals) == 1 else signals
                folder.write(f"{stem}.npy", saving.encoded(".npy", signals, {}))
                table = signals.reshape(len(signals), -1)
                folder.write(f"{stem}.csv", saving.encoded(".csv", table, {}))
                row["recovered"] = f"{stem}.npy"


def _one_vector_a_row(y: np.ndarray, transpose: Any, rows: int) -> np.ndarray:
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
