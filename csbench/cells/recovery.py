"""Measuring held-out signals with noise, recovering them, and scoring the answers."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from csbench.cells.cell import Cell, Inputs, Outcome, computed
from csbench.cells.design import DesignCell, OperatorCell, shape_prefix
from csbench.cells.prior import PriorCell, as_seen_by, prior_in
from csbench.core.complex import is_complex
from csbench.core.layout import Layout, Shape, under
from csbench.core.practice import TRAINED
from csbench.core.signals import Signals
from csbench.data import scale
from csbench.data.split import independent_groups
from csbench.noise.converter import Converted
from csbench.noise.measurement import Matrix
from csbench.pipeline import error_bars, scores
from csbench.pipeline.batch import Batch, noise_values
from csbench.pipeline.fitted import Fitted
from csbench.pipeline.forecast import Forecast
from csbench.pipeline.scores import Target
from csbench.pipeline.sensing import Sensing
from csbench.pipeline.task import Task, Trial
from csbench.plugins import adapter
from csbench.plugins.parts import Part

EXAMPLES = 8
# In a cell's details, the start of the names under which `Fitted.state` is kept.
STATE = "state/"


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
    """With no `peak`, the training signals give it. If it `forecasts`, it keeps error bars."""

    kind = "decode"
    columns: ClassVar[tuple[str, ...]] = ("mse",)
    design: DesignCell
    decoder: Part
    sensing: Sensing
    test_signals: int | None
    scores: dict[str, Part]
    prior: PriorCell | None
    peak: float | None
    forecasts: bool = False
    # For an adaptive design, the error at which a block has been measured enough.
    target: Target | None = None

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        task = self.design.trial.task(data)
        tested = task.tested(self.test_signals)
        peak = self._peak(data)
        fits: dict[Shape | None, Fitted] = {}
        batches, numbers = [], 0
        for number, (shape, places) in enumerate(tested.by_shape().items()):
            matrix = self.design.matrix(task, shape, inputs["design"])
            if (block := task.layout(shape).shape) not in fits:
                fits[block] = self._fitted(data, matrix, task.layout(shape), inputs)
                fits[block].ceiling = self._ceiling(task.levels.sound, peak)
                if self.forecasts:
                    fits[block].forecast = self.forecast(data, fits[block])
            originals = np.asarray(tested.take(places).items)
            batches.append(Batch.of(task, fits[block], originals, number))
            # A complex row measures two numbers of a real signal.
            numbers += batches[-1].counts.sum() * (1 + (is_complex(matrix) and not data.is_complex))

        order = np.argsort(np.concatenate(list(tested.by_shape().values())))
        found = [batch.scores(task, peak, self.scores) for batch in batches]
        each = {name: np.concatenate([own[name] for own in found])[order] for name in found[0]}
        values, arrays = scores.solves(each.pop("status"), each.pop("expected_mse", None))
        if "expected_mse" in values and self._is_too_hopeful(task, next(iter(fits.values()))):
            values["expected_mse"] = None
            del arrays["expected_mse"]
        each, values["blank"] = scores.without_degenerate(each, tested, task, list(self.scores))
        values |= scores.means(each) | noise_values(batches)
        level = np.abs(task.zero_level) if data.is_complex else task.zero_level
        values |= {"peak": peak, "zero_level": level.mean()}
        values["true_ratio"] = numbers / sum(np.isfinite(b.originals).sum() for b in batches)
        values["decode_seconds"] = sum(fitted.seconds for fitted in fits.values())
        if self.design.designer.traits.policy:
            counts = [own for batch in batches for own in batch.counts]
            arrays["counts"] = np.concatenate([counts[at] for at in order])
            values["rows_used"] = arrays["counts"].mean()
        if self.decoder.traits.fits:
            values["fit_seconds"] = sum(fitted.fit_seconds for fitted in fits.values())
        if self.decoder.traits.trains:
            values["kept_step"] = min(int((own.prior or {})["step"]) for own in fits.values())
        if task.trial.validation is not None:
            return Outcome(values, each | arrays)

        arrays |= each | _states(tested, list(fits.values()))
        arrays["group"] = independent_groups(tested, data.test or data)
        recovered = [signal for batch in batches for signal in batch.recovered]
        if tested.is_whole:
            wholes = replace(tested, items=[recovered[at] for at in order]).named()
            return Outcome(values, arrays | {"name": np.array(list(wholes))}, wholes)
        if task.trial.number == 0:
            arrays["originals"] = tested.vectors[:EXAMPLES]
            arrays["recovered"] = np.reshape(recovered[:EXAMPLES], arrays["originals"].shape)
            if (margin := batches[0].recovery.margin) is not None:
                arrays["margin"] = margin[:EXAMPLES]
        return Outcome(values, arrays)

    def forecast(self, data: Signals, fitted: Fitted) -> Forecast | None:
        """Of what this cell fitted to the data. Where it matters, the matrix is designed again."""

        def redesign(fold: Signals) -> Fitted:
            inputs, layout = computed(self.inputs(), fold), fitted.instrument.layout
            return self._fitted(fold, inputs["design"].arrays["matrix"], layout, inputs)

        is_matrix = not isinstance(self.design, OperatorCell)
        task = self.design.trial.task(data)
        return error_bars.rehearsed(fitted, task, redesign if is_matrix else None)

    def _is_too_hopeful(self, task: Task, fitted: Fitted) -> bool:
        """A built-in decoder checks its own forecast on signals that the matrix has seen."""
        is_raw = self.decoder.is_built_in and fitted.forecast is None
        return is_raw and error_bars.may_overfit(fitted, task)

    def _fitted(self, data: Signals, matrix: Matrix, layout: Layout, inputs: Inputs) -> Fitted:
        trial, design = self.design.trial, inputs["design"].values
        share = design["energy_used"] / design["energy"] if "energy_used" in design else 1.0
        if (schedule := self.design.schedule(inputs["design"])) and self.target:
            score, value = self.target
            value = self._peak(data) ** 2 / 10 ** (value / 10) if score == "psnr_db" else value
            schedule = (
                replace(schedule, prd=value) if score == "prd" else replace(schedule, mse=value)
            )
        instrument = self.sensing.instrument(trial.task(data), matrix, layout, share, schedule)
        task = as_seen_by(self.decoder, trial).task(data)
        is_paired = self.design.decoder is self.decoder
        trained = under(TRAINED, inputs["design"].arrays) if is_paired else {}
        return Fitted.to(instrument, self.decoder, task, trained or prior_in(inputs))

    def _peak(self, data: Signals) -> float:
        return self.peak or data.layout.full_scale or self.design.trial.task(data).range

    def _ceiling(self, train: Signals, peak: float) -> float | None:
        """Whole images are clipped to their scale, if the training images keep within it."""
        has_scale = train.layout.is_image and (self.peak or train.layout.full_scale)
        if not has_scale or not train.is_whole or train.is_complex:
            return None
        low, high = scale.ends(train)
        return peak if low >= 0 and high <= peak * (1 + 1e-9) else None


def _states(tested: Signals, fits: list[Fitted]) -> dict[str, np.ndarray]:
    """What a codec needs, if that is more than the row's own values."""
    has_converter = isinstance(fits[0].instrument.noise, Converted)
    decoder = fits[0].decoder
    if adapter.is_public(decoder.target, "decoders") and decoder.learner:  # A codec fits it again.
        fits = [replace(fitted, is_fit=False) for fitted in fits]
    has_levels = tested.channels > 1 or (tested.is_complex and fits[0].instrument.zero_level.any())
    has_more = fits[0].is_fit or fits[0].forecast or fits[0].instrument.schedule
    if not (tested.is_whole or has_levels or has_converter or has_more):
        return {}
    return {
        STATE + shape_prefix(fitted.instrument.block) + name: array
        for fitted in fits
        for name, array in fitted.state().items()
    }
