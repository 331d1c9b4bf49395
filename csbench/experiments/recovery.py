"""The error of recovering signals from noisy measurements, for each design and decoder."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from csbench.cells import metrics
from csbench.cells.parts import Part
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of
from csbench.core.types import Dataset
from csbench.experiments.cells import Cell, Outcome, Row
from csbench.experiments.decoding import run_decoder, scored
from csbench.experiments.design import DesignCell, design_grid, seed_global_generators
from csbench.experiments.options import Options
from csbench.noise import Measurement

EXAMPLES = 8


@dataclass(frozen=True, eq=False)
class RecoveryCell(Cell):
    kind = "decode"
    columns = ("mse",)

    design: DesignCell
    decoder: Part
    noise: Part
    snr_db: float
    test_signals: int | None

    def compute(self, data: Dataset, inputs: dict[str, Outcome]) -> Outcome:
        trial = self.design.trial
        train, held_out = trial.signals(data)
        pool = train if held_out is None else held_out
        order = np.random.default_rng(trial.seed_for("test signals")).permutation(len(pool))
        signals = pool[order[: self.test_signals]]
        signals.flags.writeable = False

        seed = trial.seed_for("noise")
        seed_global_generators(seed)
        noise = self.noise.build(data.image_shape)
        measured = Measurement(
            *noise.measure(inputs["design"].matrix, signals, train, self.snr_db, seed)
        )
        clean = signals @ measured.matrix.T
        noise_power = energy_of(measured.y - clean)
        snr = metrics.decibels(energy_of(clean) / np.array(noise_power)) if measured.sigma else None

        decoder = self.decoder.build(data.image_shape)
        recovered, solves = run_decoder(decoder, measured, train, trial.seed_for("decode"))
        outcome = scored(solves, signals, recovered, train)
        outcome.values.update(
            mse_mean_guess=float(((signals - train.mean(axis=0)) ** 2).mean()),
            sigma=measured.sigma,
            measured_snr_db=None if snr is None else float(snr),
        )
        if trial.number == 0:
            outcome.details.update(originals=signals[:EXAMPLES], recovered=recovered[:EXAMPLES])
        return outcome


def rows(options: Options) -> list[Row]:
    if options.get("energy_rule") != "exact":
        raise InputError(
            "A recovery run needs energy_rule=exact: at one noise level, more energy is more SNR."
        )
    decoders = options.labelled_parts("decoders", "decode")
    noise = options.part("noise", "measure")
    levels = options.axis("snr_db", _snr)
    count = options.count_or_all("test_signals")
    return [
        Row(
            labels | {"decoder": label, "snr_db": snr_db},
            (design, RecoveryCell(design, decoders[label], noise, snr_db, count)),
        )
        for labels, design in design_grid(options, "common", decoders, levels)
        for label, snr_db in itertools.product(decoders, levels)
    ]


def _snr(key: str, value: Any) -> float:
    if value in (math.inf, "inf"):
        return math.inf
    return validate.number(f"{key}, unless it is inf (no noise),", value, minimum=-100, maximum=300)
