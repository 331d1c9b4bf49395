"""Predicting held-out signals' targets from their measurements, and scoring the answers."""

import time
from dataclasses import dataclass, replace

import numpy as np

from csbench import operators
from csbench.cells.cell import Cell, Inputs, Outcome
from csbench.cells.design import DesignCell, shape_prefix
from csbench.cells.recovery import STATE
from csbench.core.complex import is_complex
from csbench.core.signals import Signals
from csbench.data.split import independent_groups
from csbench.noise.measurement import Noise
from csbench.pipeline.fitted import Fitted
from csbench.pipeline.flaws import Flaws
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.predicting import errors, fitted_predictor, guessed, predicted, targets_of
from csbench.pipeline.sensing import Sensing
from csbench.pipeline.task import Task, Trial
from csbench.plugins.parts import Part


@dataclass(frozen=True, eq=False)
class PredictionCell(Cell):
    kind = "prediction"

    design: DesignCell
    predictor: Part
    sensing: Sensing
    test_signals: int | None

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        task, fitted = self.design.trial.task(data), self.fitted(data, inputs)
        tested, instrument = task.tested(self.test_signals), fitted.instrument
        if self.sensing.flaws != Flaws():
            instrument = self._instrument(task, self.sensing, inputs)
        y = instrument.measure(np.asarray(tested.items), task.trial.seed_for("noise")).y
        started = time.perf_counter()
        truth, answers = targets_of(tested), predicted(fitted, y)
        seconds = time.perf_counter() - started
        each = errors(truth, answers, known := targets_of(task.train))
        guess = errors(truth, guessed(known, len(truth)), known)
        values = {name: terms.mean() for name, terms in each.items()}
        values |= {f"{name}_guess": terms.mean() for name, terms in guess.items()}
        numbers = np.count_nonzero(~np.isnan(y)) * (1 + (is_complex(y) and not data.is_complex))
        values |= {"signals": len(y), "true_ratio": numbers / tested.vectors.size}
        values |= {"sigma": instrument.noise.sigma, "zero_level": abs(task.zero_level.mean())}
        values |= {"fit_seconds": fitted.fit_seconds, "decode_seconds": seconds}
        if task.trial.validation is not None:
            return Outcome(values, each)
        state = {STATE + shape_prefix(instrument.block) + k: v for k, v in fitted.state().items()}
        own = {"truth": truth, "predicted": answers.reshape(truth.shape)}
        own["group"] = independent_groups(tested, data.test or data)
        return Outcome(values, each | state | own)

    def fitted(self, data: Signals, inputs: Inputs) -> Fitted:
        """To the instrument as it was designed: no predictor is told of flaws."""
        task = self.design.trial.task(data)
        instrument = self._instrument(task, replace(self.sensing, flaws=Flaws()), inputs)
        return fitted_predictor(instrument, self.predictor, task)

    def _instrument(self, task: Task, sensing: Sensing, inputs: Inputs) -> Instrument:
        own, schedule = inputs["design"], self.design.schedule(inputs["design"])
        share = own.values.get("energy_used", own.values["energy"]) / own.values["energy"]
        return sensing.instrument(task, own.arrays["matrix"], task.train.layout, share, schedule)


@dataclass(frozen=True, eq=False)
class FullSignalCell(Cell):
    """What the predictor makes of all of a signal's values, without noise."""

    kind = "full signal"
    advice_if_failed = "Only the full signal's score is missing; full_signal=false leaves it out."

    trial: Trial
    predictor: Part
    test_signals: int | None

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        task = self.trial.task(data)
        every, layout = operators.Subsampled("pixels", (data.layout.length,)), task.train.layout
        instrument = Instrument(every, Noise(0), layout, task.zero_level, not data.is_complex)
        fitted = fitted_predictor(instrument, self.predictor, task)
        tested = task.tested(self.test_signals)
        answers = predicted(fitted, tested.vectors)
        each = errors(targets_of(tested), answers, targets_of(task.train))
        return Outcome({f"{name}_full": terms.mean() for name, terms in each.items()})
