"""A config turned into a checked job, before any data is read or any cell computed."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csbench.cells.parts import Part
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.experiments import KINDS
from csbench.experiments.cells import Row
from csbench.experiments.options import Options
from csbench.files.spreadsheet import file_stem
from csbench.runner.sources import Snapshot

MAX_JOBS = 512
MAX_TIME_LIMIT = 1e6
# These say how and where to run, or how to show the results. No number depends on them.
EXECUTION_KEYS = ("out", "jobs", "scheduler", "time_limit", "dry_run")
REPORT_KEYS = ("report", "baseline", "target_ric", "x", "panels")


@dataclass(frozen=True)
class Job:
    """`experiment` and `data_name` are the names that were chosen; `command` repeats the job."""

    experiment: str
    data_name: str | None
    command: str
    config: dict[str, Any]
    snapshot: Snapshot
    data: Part | None
    rows: list[Row]

    def settings(self) -> dict[str, Any]:
        return {k: v for k, v in self.config.items() if k not in EXECUTION_KEYS + REPORT_KEYS}


def prepare(
    config: dict[str, Any], choices: dict[str, Any], command: str, snapshot: Snapshot
) -> Job:
    def read_sources(part: Part) -> None:
        for member in part.family():
            snapshot.digest(member.module)

    options = Options(config, read_sources)
    validate.whole_number("jobs", options.get("jobs"), maximum=MAX_JOBS)
    options.flag("dry_run")
    if options.get("time_limit") is not None:
        validate.number("time_limit", config["time_limit"], above=0, maximum=MAX_TIME_LIMIT)
    for key in ("out", "scheduler"):
        if not isinstance(options.get(key), str | None) or config[key] == "":
            raise InputError(f"{key} must be some text or null, not {config[key]!r}.")
    kind = options.get("kind")
    validate.choice("kind", kind, tuple(KINDS))
    has_data = kind != "phase_transition" and "data" in config
    data = options.part("data", "load") if has_data else None
    rows = KINDS[kind](options)
    if unknown := [key for key in options.unread() if key not in REPORT_KEYS]:
        raise InputError(f"experiment={choices['experiment']} has no key {unknown[0]!r}.")
    return Job(choices["experiment"], choices.get("data"), command, config, snapshot, data, rows)


def output_folder(jobs: list[Job], multirun: bool) -> Path:
    """`out`, or else a name that is the same for the same settings, so that a rerun resumes."""
    if (out := jobs[0].config["out"]) is not None:
        return Path(out).expanduser()
    settings = json.dumps([multirun, *(job.settings() for job in jobs)], default=repr)
    stem = file_stem(jobs[0].experiment)
    return Path("outputs", f"{stem}-{hashlib.sha256(settings.encode()).hexdigest()[:8]}")
