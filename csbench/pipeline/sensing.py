"""The conditions under which a run measures, and the instrument that they make of a design."""

import math
from dataclasses import dataclass, replace

import numpy as np

from csbench.core.layout import Layout
from csbench.core.linalg import energy_of
from csbench.core.seeds import seed_global_generators
from csbench.noise import Poisson
from csbench.noise.converter import Converter
from csbench.noise.measurement import Matrix, fitted_noise, power_of
from csbench.pipeline.flaws import Flaws
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.schedule import Schedule
from csbench.pipeline.scores import check_scale
from csbench.pipeline.task import Task
from csbench.plugins.parts import Part


@dataclass(frozen=True, eq=False)
class Sensing:
    """`bits` is infinite for no converter."""

    noise: Part
    snr_db: float
    bits: float
    flaws: Flaws

    def instrument(
        self, task: Task, matrix: Matrix, layout: Layout, share: float, schedule: Schedule | None
    ) -> Instrument:
        """`share` is the part of its budget that the matrix uses."""
        model, traits, snr_db = self.noise.build(layout.image_shape), self.noise.traits, self.snr_db
        if not isinstance(matrix, np.ndarray) and not traits.operators:
            matrix = matrix.dense()
        if schedule and isinstance(model, Poisson):  # Only the rows that are shown share the light.
            model = replace(model, photons=model.photons * matrix.shape[0] / schedule.rows)
        # A matrix that its constraint keeps below the budget must not get less noise for that.
        if share < 1 - 1e-9 and traits.noise_level:
            snr_db += 10 * math.log10(share)
        if math.isfinite(self.bits):
            model = Converter(int(self.bits), model)
        check_scale("The signals", task.dataset.signals, "Multiply the data by a constant.")
        seed_global_generators(task.trial.seed_for("noise"))
        power = power_of(task.variation)
        matrix, noise = fitted_noise(model, matrix, task.examples(layout), power, snr_db)
        if self.flaws.has_row_flaws:
            energy = energy_of(matrix) if isinstance(matrix, np.ndarray) else matrix.energy()
            rows, seed = matrix.shape[0], task.trial.seed_for("flaws")
            noise = self.flaws.spoiled(noise, rows, math.sqrt(energy / share / rows * power), seed)
        is_real = not task.train.is_complex
        return Instrument(
            matrix, noise, layout, task.zero_level, is_real, 0.0, self.flaws, schedule
        )
