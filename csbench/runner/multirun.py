"""Several jobs, each in a folder of its own, and one table of all their rows."""

import logging
import time

from csbench.core.types import Config
from csbench.files.csv_output import file_stem
from csbench.results import store, table
from csbench.results.claims import check, claimed
from csbench.results.folders import Folder
from csbench.results.format import REPORT_KEYS, write_manifest
from csbench.runner.identity import provenance
from csbench.runner.plan import Plan
from csbench.runner.run import Run

JOIN_SECONDS = 10

log = logging.getLogger("csbench")


class Multirun:
    """The caller holds the folder's lock."""

    def __init__(self, plans: list[Plan], folder: Folder) -> None:
        self.folder = folder
        self._plans = {file_stem(plan.job.label): plan for plan in plans}
        self._experiment = ",".join(sorted({plan.job.name for plan in plans}))

    def conflict(self, held: Config) -> str | None:
        if held["kind"] != "multirun":
            return "a single run"
        if held["experiment"] != self._experiment:
            return f"another experiment ({held['experiment']})"
        return None

    def execute(self, progress: bool | None = None) -> None:
        earlier = sorted(path.parent for path in self.folder.path.glob(f"*/{store.JOURNAL}"))
        shared = {cell.key: cell for path in earlier for cell in store.read_journal(Folder(path))}
        runs = {name: Run(plan, self.folder / name, shared) for name, plan in self._plans.items()}
        for run in runs.values():
            check(run.folder, run.conflict, recover=True)
        self._describe()
        # Every job shows what it has stored before any computes, so a stop hides no finished row.
        for run in runs.values():
            with claimed(run.folder, run.conflict, recover=True), run.opened():
                pass
        joined = -float("inf")
        try:
            for name, run in runs.items():
                if time.monotonic() - joined > JOIN_SECONDS:
                    self._join(runs)
                    joined = time.monotonic()
                log.info("Job %s", self._plans[name].job.label)
                with claimed(run.folder, run.conflict, recover=True):
                    run.execute(progress)
        finally:
            self._join(runs)

    def _describe(self) -> None:
        first = next(iter(self._plans.values())).job
        jobs = {name: plan.job.swept for name, plan in self._plans.items()}
        text_keys = {k for swept in jobs.values() for k, v in swept.items() if isinstance(v, str)}
        facts = {
            "kind": "multirun",
            "experiment": self._experiment,
            "command": first.command,
            "config": {key: first.config[key] for key in REPORT_KEYS},
            "jobs": [{"folder": name, "swept": swept} for name, swept in jobs.items()],
            "table_rows": sum(len(plan.rows) for plan in self._plans.values()),
            "text_keys": sorted(text_keys),
        }
        write_manifest(self.folder, facts | provenance())

    def _join(self, runs: dict[str, Run]) -> None:
        rows = [
            {"job": name}
            | self._plans[name].job.swept
            | row
            | {column: f"{name}/{row[column]}" for column in table.PATH_COLUMNS if row.get(column)}
            for name, run in runs.items()
            for row in run.rows
        ]
        table.write(self.folder, rows)
