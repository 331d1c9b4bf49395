"""What a method learns from the training signals, as a cell that many designs and decodes share."""

import dataclasses
import functools
import time
from dataclasses import dataclass
from typing import Any

from csbench.cells.cell import Cell, Outcome
from csbench.cells.live import Live
from csbench.cells.parts import OBJECT, Part, declares
from csbench.cells.trial import Trial
from csbench.core.types import Dataset
from csbench.priors.bases import is_own


@dataclass(frozen=True, eq=False)
class PriorCell(Cell):
    """With no `trial`, it learns from all of the data."""

    kind = "prior"
    path_column = "prior"

    trial: Trial | None
    learner: Part

    def compute(self, data: Dataset, inputs: dict[str, Outcome]) -> Outcome:
        train = self.trial.split(data).train if self.trial else dataclasses.replace(data, test=None)
        learner, started = self.learner.build(train.image_shape), time.perf_counter()
        arrays = dict(learner.learn(train))
        return Outcome({"prior_seconds": time.perf_counter() - started}, arrays)


def prior_for(method: Part, trial: Trial | None) -> PriorCell | None:
    """Methods with equal learners get cells with one key, and so one prior."""
    learner = _learner_of(method)
    return PriorCell(trial, learner) if learner else None


def as_keyword(inputs: dict[str, Outcome]) -> dict[str, Any]:
    return {"prior": inputs["prior"].arrays} if "prior" in inputs else {}


@functools.lru_cache(maxsize=64)
def _learner_of(method: Part) -> Part | None:
    instance = method.build()
    if method.module == "csbench.decoders" and is_own(getattr(instance, "basis", "")):
        # The folder then keeps the user's atoms as the run saw them, for a codec made later.
        return method if hasattr(instance, "learn") else None
    calls = (getattr(instance, name) for name in ("design", "decode") if hasattr(instance, name))
    learner = getattr(instance, "learner", None)
    if learner is None and hasattr(instance, "traits"):
        own = instance.traits.learner
        learner = own if type(own).__name__ in ("MixtureLearner", "PatchLearner") else None
    if learner is None or not any(declares(call, "prior") for call in calls):
        return None
    target = f"{type(learner).__module__}.{type(learner).__name__}"
    is_built_in = target.startswith("csbench.")
    return Part(target, vars(learner) if is_built_in else {OBJECT: Live(learner)})
