"""What passes between a run and whatever computes its cells, and the computing of one."""

import math
import traceback
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass

import numpy as np

from csbench.cells.cell import Cell, Outcome
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.plugins.parts import describe
from csbench.results.store import Stored, packed, unpacked
from csbench.runner.sources import Snapshot


@dataclass(frozen=True)
class Context:
    """All that a worker needs besides the cells. `name` tells runs on one cluster apart."""

    name: str
    data: Signals
    snapshot: Snapshot
    code_digest: str
    working_folder: str
    time_limit: float | None


@dataclass(frozen=True)
class Failure:
    """`status` is "error", "timeout" or "crashed"."""

    status: str
    cause: str
    traceback: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        cause = describe(error) or type(error).__name__
        return cls("error", cause, "".join(traceback.format_exception(error)))


@dataclass(frozen=True)
class Task:
    key: str
    cell: Cell
    inputs: dict[str, Stored]

    def compute(self, data: Signals) -> Stored:
        inputs = {name: Outcome(s.values, unpacked(s.files)) for name, s in self.inputs.items()}
        outcome = self.cell.compute(data, inputs)
        values = {name: _plain(name, value) for name, value in outcome.values.items()}
        reads = {path: sha for s in self.inputs.values() for path, sha in s.reads.items()}
        return Stored(values, packed(outcome.arrays, outcome.wholes), reads)


def _plain(name: str, value: object) -> object:
    """A score is a number, or its cell fails: an empty one would drop out of the means unseen."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"The score {name} came out as {value}. Some values are too large.")
    return value


Result = Stored | Failure
# From tasks to their keys and results, in the order in which they finish.
Compute = Callable[[Iterable[Task]], Generator[tuple[str, Result], None, None]]
