"""A user's matrix and measurements in, recovered signals out."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from csbench.cells.parts import Part
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.seeds import derive_seed
from csbench.core.types import Dataset
from csbench.experiments.cells import Cell, Outcome, Row
from csbench.experiments.decoding import run_decoder
from csbench.experiments.options import Options
from csbench.files.read import read_matrix
from csbench.noise import Measurement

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

    def check(self, data: Dataset | None) -> None:
        if data is not None and data.signals.shape[1] != self.matrix.shape[1]:
            raise InputError(
                f"The training signals have length {data.signals.shape[1]}, "
                f"but the matrix has {self.matrix.shape[1]} columns."
            )

    def compute(self, data: Dataset | None, inputs: dict[str, Outcome]) -> Outcome:
        decoder = self.decoder.build(data.image_shape if data else None)
        measured = Measurement(self.matrix.copy(), self.y.copy(), self.sigma)
        train = data.signals.copy() if data else None
        recovered, outcome = run_decoder(decoder, measured, train, self.seed)
        residuals = np.linalg.norm(recovered @ self.matrix.T - self.y, axis=1)
        outcome.values["residual"] = float(residuals.mean())
        outcome.details.update(recovered=recovered, residual=residuals)
        return outcome


def rows(options: Options) -> list[Row]:
    decoders = options.labelled_parts("decoders", "decode")
    sigma = validate.number("sigma", options.get("sigma"), minimum=0)
    seed = derive_seed(options.whole("seed", minimum=0), 0, "decode")
    matrix = _read(options, "matrix")
    validate.flag("matrix.transpose", transposed := options.get("matrix")["transpose"])
    matrix = matrix.T if transposed else matrix
    y = _read(options, "measurements")
    y = _one_vector_a_row(y, options.get("measurements")["transpose"], len(matrix))
    log.info("%d measurement vectors from a %d × %d matrix", len(y), *matrix.shape)
    return [
        Row(
            {"decoder": label, "rows": len(matrix), "sigma": sigma},
            (DecodeCell(matrix, y, sigma, decoder, seed),),
            export=label,
        )
        for label, decoder in decoders.items()
    ]


def _read(options: Options, key: str) -> np.ndarray:
    node = options.get(key)
    if not isinstance(node, dict) or set(node) != set(_FILE_KEYS):
        raise InputError(f"Set {key}.path. The keys under {key} are: {', '.join(_FILE_KEYS)}.")
    reading = {name: value for name, value in node.items() if name != "transpose"}
    try:
        return read_matrix(**reading, config_key=key)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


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
