"""Measuring held-out signals with noise, recovering them, and scoring the answers."""

import math
import time
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from csbench.cells.cell import Cell, Inputs, Outcome
from csbench.cells.design import DesignCell, shape_prefix
from csbench.cells.prior import PriorCell, as_seen_by, prior_in
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.layout import Shape
from csbench.core.linalg import norms
from csbench.core.seeds import seed_global_generators
from csbench.core.signals import Signals
from csbench.core.types import Config, Recovery
from csbench.data import scale
from csbench.data.pieces import filled
from csbench.noise.converter import Converted, Converter
from csbench.noise.measurement import Measurement, fitted_noise, power_of, product
from csbench.pipeline import scores
from csbench.pipeline.fitted import Fitted
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.task import Task, Trial
from csbench.plugins.parts import Part

EXAMPLES = 8
# In a cell's details, the start of the names under which `Fitted.state` is kept.
STATE = "state/"
# A shorter call had no start-up worth the name, and a longer one is not worth repeating.
START_UP_SECONDS = (0.1, 5.0)

_used: set[str] = set()


@dataclass(frozen=True, eq=False)
class OriginalsCell(Cell):
    """Whole test signals, stored so that the folder alone can show them."""

    kind = "originals"
    path_column = "originals"
    trial: Trial
    test_signals: int | None

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        return Outcome(wholes=self.trial.task(data).tested(self.test_signals).named())


@dataclass(frozen=True, eq=False)
class RecoveryCell(Cell):
    """`bits` is infinite for no converter. With no `peak`, the training signals give it."""

    kind = "decode"
    columns: ClassVar[tuple[str, ...]] = ("mse",)
    design: DesignCell
    decoder: Part
    noise: Part
    snr_db: float
    bits: float
    test_signals: int | None
    scores: dict[str, Part]
    prior: PriorCell | None
    peak: float | None

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        trial = self.design.trial
        task, fits, fit_seconds = trial.task(data), dict[Shape | None, Fitted](), 0.0
        tested, batches, spent = task.tested(self.test_signals), [], {}
        peak = self.peak or data.layout.full_scale or scale.largest_range(task.train)
        for number, (shape, numbers) in enumerate(tested.by_shape().items()):
            if (block := task.layout(shape).shape) not in fits:
                instrument, spent[block] = self._instrument(task, shape, inputs)
                started = time.perf_counter()
                seed_global_generators(trial.seed_for("fit"))
                own = as_seen_by(self.decoder, trial).task(data)
                fits[block] = Fitted.to(instrument, self.decoder, own, prior_in(inputs))
                fits[block].ceiling = self._ceiling(task, peak)
                fit_seconds += time.perf_counter() - started
            seed = (trial.seed_for("noise") + number) % 2**32
            originals = np.asarray(tested.take(numbers).items)
            batches.append(self._batch(task, fits[block], originals, peak, seed))
            batches[-1].values["numbers"] = batches[-1].values.pop("blocks") * spent[block]

        order = np.argsort(np.concatenate(list(tested.by_shape().values())))
        each = {
            name: np.concatenate([b.arrays[name] for b in batches])[order]
            for name in batches[0].arrays
        }
        recovered = [signal for batch in batches for signal in batch.wholes["recovered"]]
        recovered = [recovered[at] for at in order]
        said = Recovery(np.empty(0), tuple(each.pop("status")), each.pop("expected_mse", None))
        values, arrays = scores.solves(said)
        each, values["blank"] = scores.without_degenerate(each, tested)
        for name in self.scores:
            if np.isfinite(each[name]).sum() < len(tested) - values["blank"]:
                raise InputError(f"The score {name} must be finite for every signal.")
        values |= scores.means(each) | _totals([batch.values for batch in batches])
        values |= {"peak": peak, "zero_level": task.zero_level.mean()}
        values |= {"decode_seconds": sum(fitted.seconds for fitted in fits.values())}
        values |= {"fit_seconds": fit_seconds} if self.decoder.traits.fits else {}
        if trial.validation is not None:
            return Outcome(values, each | arrays)
        return _with_signals(
            Outcome(values, each | arrays), tested, recovered, list(fits.values()), trial
        )

    def _instrument(self, task: Task, shape: Shape, inputs: Inputs) -> tuple[Instrument, int]:
        """And the measurements of a block, counted in the kind of number that its values are."""
        layout, design = task.layout(shape), inputs["design"]
        matrix, model = (
            self.design.matrix(task, shape, design),
            self.noise.build(layout.image_shape),
        )
        if not isinstance(matrix, np.ndarray) and not self.noise.traits.operators:
            matrix = matrix.dense()
        # A matrix that its constraint keeps below the budget must not get less noise for that.
        share, snr_db = (
            design.values.get("energy_used", 1) / design.values.get("energy", 1),
            self.snr_db,
        )
        if share < 1 - 1e-9 and self.noise.traits.noise_level:
            snr_db += 10 * math.log10(share)
        model = model if math.isinf(self.bits) else Converter(int(self.bits), model)
        scores.check_scale("The signals", task.dataset.signals, "Multiply the data by a constant.")
        seed_global_generators(task.trial.seed_for("noise"))
        power, examples = power_of(task.dataset.signals), task.examples(layout)
        seen, noise = fitted_noise(model, matrix, examples, power, snr_db)
        is_real = not task.train.is_complex
        numbers = matrix.shape[0] * (2 if is_real and is_complex(matrix) else 1)
        return Instrument(seen, noise, layout, task.zero_level, is_real), numbers

    def _ceiling(self, task: Task, peak: float) -> float | None:
        """Whole images are clipped to their scale, if the training images keep within it."""
        train = task.train
        if not train.is_whole or not train.layout.is_image or train.is_complex:
            return None
        low, high = scale.ends(train)
        return (
            peak
            if (self.peak or train.layout.full_scale) and 0 <= low < high <= peak * (1 + 1e-9)
            else None
        )

    def _batch(
        self, task: Task, fitted: Fitted, originals: np.ndarray, peak: float, seed: int
    ) -> Outcome:
        """Signals of one shape: sums, each one's scores, and their recoveries."""
        instrument, shape, level = fitted.instrument, originals.shape[1:], task.zero_level
        signals = np.array(list(map(filled, originals))) if task.train.is_whole else originals
        scores.check_scale("The signals", signals, "Multiply the data by a constant.")
        seed_global_generators(seed)
        readings = instrument.measure(signals, seed)
        recovery = timed_recovery(fitted, readings, shape, task.trial.seed_for("decode"))
        recovered = recovery.signals.reshape(originals.shape)

        own = scores.errors(originals, recovered, level, peak)
        own["mse_mean_guess"] = np.nanmean(np.abs(originals - task.mean) ** 2, axis=(1, 2, 3))
        layout = instrument.layout.of_block(shape) if task.train.is_whole else instrument.layout
        if task.train.is_whole and layout.is_image:
            pairs = zip(originals, recovered, strict=True)
            lift = level[:, None, None]
            own["ssim"] = np.array([scores.similarity(a - lift, b - lift, peak) for a, b in pairs])
        own |= scores.own_scores(
            self.scores, originals.reshape(len(originals), -1), recovery.signals, layout
        )
        own |= scores.solves(recovery)[1]

        blocks = instrument.blocks(signals)
        clean = product(readings.matrix, blocks)
        error = readings._replace(y=readings.y - instrument.offsets(readings.matrix) - clean)
        sizes = norms(clean.reshape(1, -1)), norms(error.without_zero_rows().y.reshape(1, -1))
        sums = {"sigma": readings.sigma, "clean": sizes[0][0], "noise": sizes[1][0]}
        sums |= {"blocks": len(blocks), "values": np.isfinite(originals).sum()}
        if isinstance(instrument.noise, Converted):
            sums["clipped"] = instrument.noise.clipped(instrument.matrix, blocks, seed).sum()
        return Outcome(sums, own, {"recovered": np.where(np.isnan(originals), np.nan, recovered)})


def timed_recovery(fitted: Fitted, readings: Measurement, shape: Shape, seed: int) -> Recovery:
    """A decoder may import and compile on first use, which must not be charged to one designer.

    So its first call in a process is made again, if it took long enough for that to matter.
    """
    plain = {k: v for k, v in fitted.decoder.settings.items() if isinstance(v, str | int | float)}
    key, before = f"{fitted.decoder.target} {plain}", fitted.seconds
    seed_global_generators(seed)
    recovery, is_first = fitted.recover(readings, shape), key not in _used
    _used.add(key)
    if is_first and START_UP_SECONDS[0] < fitted.seconds - before < START_UP_SECONDS[1]:
        fitted.seconds = before
        return timed_recovery(fitted, readings, shape, seed)
    return recovery


def _totals(batches: list[Config]) -> Config:
    clean, noise = (math.hypot(*(batch[name] for batch in batches)) for name in ("clean", "noise"))
    sums = {name: sum(batch[name] for batch in batches) for name in batches[0]}
    totals = {
        "sigma": float(np.median([batch["sigma"] for batch in batches])),
        "measured_snr_db": scores.decibels(np.float64(clean / noise))
        if sums["sigma"] and noise
        else None,
        "true_ratio": sums["numbers"] / sums["values"],
    }
    return totals | ({"clipped": sums["clipped"]} if "clipped" in sums else {})


def _with_signals(
    outcome: Outcome, tested: Signals, recovered: list[np.ndarray], fits: list[Fitted], trial: Trial
) -> Outcome:
    """With what a report shows and a codec needs, beyond the row's own values."""
    arrays, first = outcome.arrays, fits[0]
    if (
        tested.is_whole
        or tested.channels > 1
        or first.is_fit
        or isinstance(first.instrument.noise, Converted)
    ):
        for fitted in fits:
            prefix = STATE + shape_prefix(fitted.instrument.block)
            arrays |= {prefix + name: array for name, array in fitted.state().items()}
    if tested.is_whole:
        arrays["name"] = np.asarray(tested.names)
        return replace(outcome, wholes=replace(tested, items=recovered).named())
    if trial.number == 0:
        arrays["originals"] = tested.vectors[:EXAMPLES]
        arrays["recovered"] = np.reshape(recovered[:EXAMPLES], arrays["originals"].shape)
    return outcome
