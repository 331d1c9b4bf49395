"""What a designer tries its matrices with: the run's noise and decoder, and no test signal."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csbench import operators
from csbench.core.layout import Layout
from csbench.core.signals import Signals
from csbench.data.pieces import crops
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
        return self._vectors(self.task.within(VALIDATION).levels.sound)

    @functools.cached_property
    def validation(self) -> np.ndarray:
        return self._vectors(self.task.within(VALIDATION).tested(None))

    def recovered(self, matrix: object, signals: np.ndarray) -> np.ndarray:
        task, own = self.task.within(VALIDATION), operators.as_operator(matrix)
        assert self.layout.shape
        if own.shape[1] < self.layout.length:
            own = operators.PerChannel([own] * self.layout.shape[0])
        instrument = self.sensing.instrument(task, self.built(own), self.layout, 1.0, None)
        if self.decoder.traits.nonnegative:
            task = self.task.within(VALIDATION, keeps_level=True)
        fitted = Fitted.to(instrument, self.decoder, task, _prior(self.decoder, task))
        readings = instrument.measure(signals.reshape(-1, *instrument.block), 0)
        return fitted.recover(readings).signals

    def _vectors(self, signals: Signals) -> np.ndarray:
        if not signals.is_whole:
            return signals.vectors
        assert self.layout.shape
        held = signals.size // math.prod(self.layout.shape)
        count, rng = np.clip(held, len(signals), None).clip(1, MOST), np.random.default_rng(0)
        items = [signals.items[at] for at in rng.permutation(len(signals))]
        return crops(items, self.layout.shape, count, rng).reshape(count, -1)


@functools.lru_cache(maxsize=2)
def _prior(decoder: Part, task: Task) -> Arrays | None:
    return learned(decoder.learner, task) if decoder.learner else None
