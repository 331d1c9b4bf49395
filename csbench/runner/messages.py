"""What passes between a run and its workers."""

from dataclasses import dataclass, field
from typing import Any

from csbench.core.types import Dataset
from csbench.experiments.cells import Cell
from csbench.runner.sources import Snapshot


@dataclass(frozen=True)
class Context:
    """All that a worker needs besides the cells. `name` tells runs on one cluster apart."""

    name: str
    data: Dataset | None
    snapshot: Snapshot
    code_digest: str
    working_folder: str
    time_limit: float | None


@dataclass(frozen=True)
class Result:
    """A cell's end: "ok", "error", "timeout" or "crashed".

    `files` are ready to be stored. `reads` has the hash of each outside file that it rests on.
    """

    status: str
    values: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    reads: dict[str, str | None] = field(default_factory=dict)
    cause: str = ""
    traceback: str = ""


@dataclass(frozen=True)
class Task:
    key: str
    cell: Cell
    inputs: dict[str, Result]
