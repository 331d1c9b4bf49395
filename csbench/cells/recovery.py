"""Measuring held-out signals with noise, recovering them, and scoring the answers."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from csbench.cells import metrics
from csbench.cells.cell import Cell, Outcome
from csbench.cells.decoding import run_decoder, scored
from csbench.cells.design import DesignCell, seed_global_generators
from csbench.cells.parts import Part
from csbench.cells.prior import PriorCell, as_keyword
from csbench.core.linalg import norms
from csbench.core.types import Dataset
from csbench.noise import Converter, Measurement

EXAMPLES = 8


def shortfall_db(noise: Any, design: dict[str, Any]) -> float:
    """A matrix that its constraint keeps below the budget must not get less noise for that."""
    is_common = hasattr(noise.noise if isinstance(noise, Converter) else noise, "sigma")
    share = design["energy_used"] / design["energy"]
    return 10 * math.log10(share) if is_common and share < 1 - 1e-9 else 0.0


@dataclass(frozen=True, eq=False)
class RecoveryCell(Cell):
    kind = "decode"
    columns: ClassVar[tuple[str, ...]] = ("mse",)

    design: DesignCell
    decoder: Part
    noise: Part
    snr_db: float
    test_signals: int | None
    scores: dict[str, Part]
    prior: PriorCell | None

    def compute(self, data: Dataset, inputs: dict[str, Outcome]) -> Outcome:
        trial = self.design.trial
        training, held_out = trial.split(data)
        train = training.signals
        pool = train if held_out is None else held_out
        order = np.random.default_rng(trial.seed_for("test signals")).permutation(len(pool))
        signals = pool[order[: self.test_signals]]
        signals.flags.writeable = False

        for side in (train, signals):
            metrics.check_scale("The signals", side, "Multiply the data by a constant.")
        seed = trial.seed_for("noise")
        seed_global_generators(seed)
        noise = self.noise.build(data.image_shape)
        matrix, snr_db = inputs["design"].arrays["matrix"], self.snr_db
        snr_db += shortfall_db(noise, inputs["design"].values)
        measured = Measurement(*noise.measure(matrix, signals, train, snr_db, seed))
        clean = signals @ measured.matrix.T
        signal, error = norms(np.stack([clean.ravel(), (measured.y - clean).ravel()]))
        snr = float(metrics.decibels(signal / error)) if measured.sigma and error else None

        decoder = self.decoder.build(data.image_shape)
        seed = trial.seed_for("decode")
        recovered, solves = run_decoder(decoder, measured, train, seed, **as_keyword(inputs))
        plug_ins = {name: score.build(data.image_shape) for name, score in self.scores.items()}
        outcome = scored(solves, signals, recovered, train, plug_ins)
        outcome.values.update(
            mse_mean_guess=float((np.abs(signals - train.mean(axis=0)) ** 2).mean()),
            sigma=measured.sigma,
            measured_snr_db=snr,
        )
        if trial.number == 0 and trial.validation is None:
            outcome.arrays.update(originals=signals[:EXAMPLES], recovered=recovered[:EXAMPLES])
        return outcome
