"""Test signals of one shape, on their way through the pipeline: measured, recovered and scored."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from csbench.core.linalg import norms
from csbench.core.seeds import seed_global_generators
from csbench.core.types import Config, Recovery
from csbench.data.pieces import filled
from csbench.noise.converter import Converted
from csbench.noise.measurement import Measurement, product
from csbench.pipeline import scores
from csbench.pipeline.fitted import Fitted
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.scores import Scores
from csbench.pipeline.task import Task
from csbench.plugins.parts import Part


@dataclass(frozen=True, eq=False)
class Batch:
    """`originals` is (count, channels, height, width). What was `measured` has its holes filled."""

    instrument: Instrument
    originals: np.ndarray
    measured: np.ndarray
    seed: int
    readings: Measurement
    recovery: Recovery

    @classmethod
    def of(cls, task: Task, fitted: Fitted, originals: np.ndarray, number: int = 0) -> "Batch":
        """`number` gives each batch of a trial its own noise."""
        measured = np.array(list(map(filled, originals))) if task.train.is_whole else originals
        sizes = np.array([np.abs(measured).max(), task.range])  # Fainter ones are only blank.
        scores.check_scale("The signals", sizes, "Multiply the data by a constant.")
        seed_global_generators(seed := (task.trial.seed_for("noise") + number) % 2**32)
        readings = fitted.instrument.measure(measured, seed)
        recovery = fitted.timed(readings, originals.shape[1:], task.trial.seed_for("decode"))
        if fitted.forecast:
            recovery = fitted.forecast.applied(
                recovery, originals.shape[1:], fitted.instrument.block
            )
        return cls(fitted.instrument, originals, measured, seed, readings, recovery)

    @property
    def recovered(self) -> np.ndarray:
        signals = self.recovery.signals.reshape(self.originals.shape)
        return np.where(np.isnan(self.originals), np.nan, signals)

    @property
    def counts(self) -> np.ndarray:
        """How many rows measured each block of each signal."""
        return np.count_nonzero(~np.isnan(self.readings.y), axis=1).reshape(len(self.originals), -1)

    def scores(self, task: Task, peak: float, own: Mapping[str, Part]) -> Scores:
        """Each signal's, with its status and what the decoder expected."""
        originals, recovery, layout = self.originals, self.recovery, self.instrument.layout
        recovered = recovery.signals.reshape(originals.shape)
        levels = task.levels.under(originals)
        found = scores.errors(originals, recovered, levels, peak)
        found["mse_mean_guess"] = scores.squared_errors(originals, task.mean)
        if task.train.is_whole:
            layout = layout.of_block(originals.shape[1:])
        if task.train.is_whole and layout.is_image:
            pairs = zip(originals - levels, recovered - levels, strict=True)
            found["ssim"] = np.array([scores.similarity(*pair, peak) for pair in pairs])
        flat = originals.reshape(recovery.signals.shape)
        found |= scores.own_scores(own, flat, recovery.signals, layout)
        found["status"] = np.array(recovery.status)
        is_expected = recovery.expected_mse is not None
        return found | ({"expected_mse": np.asarray(recovery.expected_mse)} if is_expected else {})


def noise_values(batches: Sequence[Batch]) -> Config:
    """The noise's level, the SNR that the readings really had, and how many a converter clipped."""
    clean, noise, values, clipped = 0.0, 0.0, Config(), []
    for batch in batches:
        instrument, (matrix, y, _) = batch.instrument, batch.readings
        exact = product(matrix, instrument.blocks(batch.measured))
        is_read = ~np.isnan(y)
        exact, y = exact * is_read, np.nan_to_num(y - instrument.offsets(matrix))
        misses = Measurement(matrix, y - exact, 0).without_zero_rows()
        clean = math.hypot(clean, norms(exact.reshape(1, -1))[0])
        noise = math.hypot(noise, norms(misses.y.reshape(1, -1))[0])
        if isinstance(instrument.noise, Converted):
            blocks = instrument.blocks(instrument.flaws.seen(batch.measured))
            each = instrument.noise.clipped(instrument.matrix, blocks, batch.seed)
            clipped.append(each[is_read] if instrument.schedule else each.ravel())
    if clipped:
        is_clipped = np.concatenate(clipped)
        values = {"clipped": is_clipped.sum(), "clipped_share": is_clipped.mean()}
    sigma = sorted(batch.readings.sigma for batch in batches)[len(batches) // 2]
    snr_db = scores.decibels(np.array(clean / noise)).item() if sigma and noise else None
    return values | {"sigma": sigma, "measured_snr_db": snr_db}
