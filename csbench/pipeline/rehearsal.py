"""What a designer tries its matrices with: the run's noise and decoder, and no test signal."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from csbench import operators
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.signals import Signals
from csbench.data.pieces import crops
from csbench.data.split import split
from csbench.noise.measurement import Matrix
from csbench.pipeline.fitted import Arrays, Fitted, learned
from csbench.pipeline.sensing import Sensing
from csbench.pipeline.task import Task
from csbench.plugins.parts import Part

VALIDATION = 0.25
# Each side has at most so many signals or crops.
MOST = 128


@dataclass(eq=False)
class Stage:
    """A `Rehearsal`. `built` makes of a designer's operator the one that would measure."""

    task: Task
    layout: Layout
    decoder: Part
    sensing: Sensing
    built: Callable[["operators.Operator"], Matrix]
    note: str = ""

    @functools.cached_property
    def train(self) -> np.ndarray:
        return self._vectors(_within(self.task).levels.sound)

    @functools.cached_property
    def validation(self) -> np.ndarray:
        return self._vectors(_within(self.task).tested(None))

    def recovered(self, matrix: object, signals: np.ndarray) -> np.ndarray:
        task, own = _within(self.task), operators.as_operator(matrix)
        assert self.layout.shape
        if own.shape[1] < self.layout.length:
            own = operators.PerChannel([own] * self.layout.shape[0])
        instrument = self.sensing.instrument(task, self.built(own), self.layout, 1.0, None)
        if self.decoder.traits.nonnegative:
            task = _within(self.task, keeps_level=True)
        fitted = Fitted.to(instrument, self.decoder, task, _prior(self.decoder, task))
        readings = instrument.measure(signals.reshape(-1, *instrument.block), 0)
        return fitted.recover(readings).signals

    def _vectors(self, signals: Signals) -> np.ndarray:
        if not signals.is_whole:
            return signals.vectors
        assert self.layout.shape
        held = sum(item.size for item in signals.items) // math.prod(self.layout.shape)
        count, rng = np.clip(held, len(signals), None).clip(1, MOST), np.random.default_rng(0)
        items = [signals.items[at] for at in rng.permutation(len(signals))]
        return crops(items, self.layout.shape, count, rng).reshape(count, -1)


@functools.lru_cache(maxsize=2)
def _within(task: Task, keeps_level: bool = False) -> Task:
    try:
        sides = split(task.train, VALIDATION, task.trial.seed_for("rehearsal"), "validation")
    except InputError:
        raise InputError(
            "There are too few training signals to spare some for validation."
        ) from None
    return Task(
        replace(task.trial, zero_level=0.0 if keeps_level else tuple(task.zero_level)), *sides
    )


@functools.lru_cache(maxsize=2)
def _prior(decoder: Part, task: Task) -> Arrays | None:
    return learned(decoder.learner, task) if decoder.learner else None
