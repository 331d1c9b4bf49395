"""A checked config, before any data is read or any cell computed."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from csbench.cells.cell import Row
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.signals import Signals
from csbench.core.types import Config
from csbench.files.csv_output import file_stem
from csbench.plugins.parts import Part
from csbench.results.folders import Folder
from csbench.results.format import settings
from csbench.runner.sources import Snapshot

MAX_JOBS = 512
MAX_TIME_LIMIT = 1e6


class Work(Protocol):
    """What the runner asks of an experiment."""

    def source(self) -> tuple[Part, bool] | None: ...
    def load(self) -> Signals | None: ...
    def suited(self, data: Signals) -> "Work": ...
    def check(self, data: Signals) -> None: ...
    def grid(self, data: Signals) -> list[Row]: ...
    def layout(self, data: Signals) -> Layout: ...
    def facts(self) -> Config: ...
    def publish(self, rows: list[Config], folder: Folder) -> None: ...


@dataclass(frozen=True)
class Job:
    """`name` and `data_name` are the configs that were chosen; `command` repeats the job."""

    name: str
    data_name: str | None
    command: str
    config: Config
    swept: Config
    snapshot: Snapshot
    experiment: Work

    @property
    def label(self) -> str:
        """Made of the swept values, so that a job keeps its folder when the sweep grows."""
        return ",".join(f"{key}={value}" for key, value in sorted(self.swept.items())) or "job"


def check_execution(config: Config) -> None:
    validate.whole_number("jobs", config.get("jobs"), maximum=MAX_JOBS)
    validate.flag("dry_run", config.get("dry_run"))
    validate.flag("report", config.get("report"))
    if config.get("time_limit") is not None:
        validate.number("time_limit", config["time_limit"], above=0, maximum=MAX_TIME_LIMIT)
    for key in ("out", "scheduler"):
        if not isinstance(config.get(key, 0), str | None) or config[key] == "":
            raise InputError(f"{key} must be some text or null, not {config.get(key)!r}.")


def output_folder(jobs: list[Job], multirun: bool) -> Path:
    """`out`, or else a name that is the same for the same settings, so that a rerun resumes."""
    if (out := jobs[0].config["out"]) is not None:
        return Path(out).expanduser()
    text = json.dumps([multirun, *(settings(job.config) for job in jobs)], default=repr)
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    return Path("outputs", f"{file_stem(jobs[0].name)}-{digest}")
