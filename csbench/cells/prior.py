"""What a method learns from the training signals, as a cell that many designs and decodes share."""

import time
from dataclasses import dataclass, replace

from csbench.cells.cell import Cell, Inputs, Outcome
from csbench.core.seeds import seed_global_generators
from csbench.core.signals import Signals
from csbench.pipeline.fitted import Arrays, learned
from csbench.pipeline.task import Trial
from csbench.plugins.parts import Part


@dataclass(frozen=True, eq=False)
class PriorCell(Cell):
    kind = "prior"
    path_column = "prior"
    trial: Trial
    learner: Part

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        task = self.trial.task(data)
        _ = task.dataset  # All learners share it, so none is timed on making it.
        seed_global_generators(self.trial.seed_for("prior"))
        started = time.perf_counter()
        arrays = learned(self.learner, task)
        return Outcome({"prior_seconds": time.perf_counter() - started}, arrays)


def prior_for(method: Part, trial: Trial) -> PriorCell | None:
    """Methods with equal learners get cells with one key, and so one prior."""
    return PriorCell(as_seen_by(method, trial), method.learner) if method.learner else None


def as_seen_by(method: Part, trial: Trial) -> Trial:
    return replace(trial, zero_level=0.0) if method.traits.nonnegative else trial


def prior_in(inputs: Inputs) -> Arrays | None:
    return inputs["prior"].arrays if "prior" in inputs else None
