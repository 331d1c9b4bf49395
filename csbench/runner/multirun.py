"""Several jobs, each in a folder of its own, and one table of all their rows."""

import logging
import time
from pathlib import Path
from typing import Any

from csbench.files.spreadsheet import file_stem
from csbench.runner import manifest, run, store, table
from csbench.runner.folder import check, claimed
from csbench.runner.job import REPORT_KEYS
from csbench.runner.plan import Plan

JOIN_SECONDS = 10

log = logging.getLogger("csbench")


def job_name(swept: dict[str, Any]) -> str:
    """Made of the swept values, so that a job keeps its folder when the sweep grows."""
    return ",".join(f"{key}={value}" for key, value in sorted(swept.items())) or "job"


class Multirun:
    """The caller holds the folder's lock. `rows` is the joined table as last written."""

    def __init__(
        self, plans: list[Plan], sweeps: list[dict[str, Any]], folder: Path, display: run.Display
    ) -> None:
        self._folder, self._display = folder, display
        names = [file_stem(job_name(swept)) for swept in sweeps]
        self._plans = dict(zip(names, plans, strict=True))
        self._sweeps = dict(zip(names, sweeps, strict=True))
        self._experiment = ",".join(sorted({plan.job.experiment for plan in plans}))
        self.rows: list[dict[str, Any]] = []

    def conflict(self, held: dict[str, Any]) -> str | None:
        if held.get("kind") != "multirun":
            return "a single run"
        if held.get("experiment") != self._experiment:
            return f"another experiment ({held.get('experiment')})"
        return None

    def execute(self) -> None:
        journals = sorted(self._folder.glob(f"*/{store.JOURNAL}"))
        shared = {cell.key: cell for path in journals for cell in store.read_journal(path.parent)}
        runs = {
            name: run.Run(plan, self._folder / name, self._display, shared)
            for name, plan in self._plans.items()
        }
        for name, job in runs.items():
            check(self._folder / name, job.conflict)
        self._describe()
        # Every job shows what it has stored before any computes, so a stop hides no finished row.
        for name, job in runs.items():
            with claimed(self._folder / name, job.conflict), job.opened():
                pass
        joined = -float("inf")
        try:
            for name, job in runs.items():
                if time.monotonic() - joined > JOIN_SECONDS:
                    self._join(runs)
                    joined = time.monotonic()
                log.info("Job %s", job_name(self._sweeps[name]))
                with claimed(self._folder / name, job.conflict):
                    job.execute()
        finally:
            self._join(runs)

    def _describe(self) -> None:
        job, sweeps = next(iter(self._plans.values())).job, self._sweeps
        text_keys = {k for swept in sweeps.values() for k, v in swept.items() if isinstance(v, str)}
        facts = {"kind": "multirun", "experiment": self._experiment, "command": job.command}
        manifest.write(
            self._folder,
            {
                **facts,
                "config": {key: job.config[key] for key in REPORT_KEYS},
                "jobs": [{"folder": name, "swept": swept} for name, swept in sweeps.items()],
                "text_keys": sorted(text_keys),
                **manifest.provenance(),
            },
        )

    def _join(self, runs: dict[str, run.Run]) -> None:
        self.rows = [
            {"job": name}
            | self._sweeps[name]
            | row
            | {column: f"{name}/{row[column]}" for column in table.PATH_COLUMNS if row.get(column)}
            for name, job in runs.items()
            for row in job.rows
        ]
        table.write(self._folder, self.rows, self._display.outdate)
