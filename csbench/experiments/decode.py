"""A user's matrix and measurements in, recovered signals out."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from csbench import validate
from csbench.errors import InputError
from csbench.experiments.cells import Cell, Outcome, Row
from csbench.experiments.decoding import run_decoder
from csbench.experiments.options import Options
from csbench.files.read import read_matrix
from csbench.noise import Measurement
from csbench.parts import Part
from csbench.seeds import derive_seed
from csbench.types import Dataset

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
    matrix, y = (_read(key, options.get(key)) for key in ("matrix", "measurements"))
    if y.shape[1] != len(matrix):
        if len(y) != len(matrix):
            raise InputError(
                f"The matrix has {len(matrix)} rows, so each measurement vector needs that many "
                f"values, but the measurements are {y.shape[0]} × {y.shape[1]}."
            )
        log.info("Read the measurements as one vector in each column.")
        y = y.T
    log.info("%d measurement vectors from a %d × %d matrix", len(y), *matrix.shape)
    return [
        Row(
            {"decoder": label, "rows": len(matrix), "sigma": sigma},
            (DecodeCell(matrix, y, sigma, decoder, seed),),
            export=label,
        )
        for label, decoder in decoders.items()
    ]


def _read(key: str, node: Any) -> np.ndarray:
    if not isinstance(node, dict) or set(node) != set(_FILE_KEYS):
        raise InputError(f"Set {key}.path. The keys under {key} are: {', '.join(_FILE_KEYS)}.")
    validate.flag(f"{key}.transpose", node["transpose"])
    reading = {name: value for name, value in node.items() if name != "transpose"}
    try:
        array = read_matrix(**reading, config_key=key)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    return array.T if node["transpose"] else array
