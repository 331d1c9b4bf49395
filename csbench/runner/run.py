"""Carrying out a plan in a folder: compute what is not stored yet, and write the table."""

import contextlib
import functools
import hashlib
import json
import logging
import os
import pickle
import platform
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager

from csbench.cells.cell import Cell, Choice, Row
from csbench.core.errors import InputError
from csbench.core.types import Config
from csbench.results import table
from csbench.results.folders import Folder, MemoryFolder
from csbench.results.format import LAYOUT, write_manifest
from csbench.results.store import Record, Store, Stored, npz
from csbench.runner import local
from csbench.runner.display import Progress
from csbench.runner.identity import code_digest, provenance
from csbench.runner.plan import Plan
from csbench.runner.reads import file_hash
from csbench.runner.tasks import Compute, Context, Failure, Result, Task

FAILURES = "failures.log"
# trials.csv follows the store during a run, for this share of the time at most.
TABLE_SHARE = 0.03

log = logging.getLogger("csbench")


class Run:
    """The caller holds the folder's lock. `rows` is the table as last written.

    `shared` has the cells of a multirun's other jobs, which this one copies from and adds to.
    """

    def __init__(self, plan: Plan, folder: Folder, shared: dict[str, Record] | None = None) -> None:
        self._plan, self.folder = plan, folder
        self._shared = {} if shared is None else shared
        self._done: set[str] = set()
        self._sought: set[str] = set()
        self._failed: dict[str, Failure] = {}
        self._decided: dict[Row, tuple[Config, tuple[Cell, ...] | Choice]] = {}
        self._table_due = 0.0
        self.rows: list[Config] = []

    def conflict(self, held: Config) -> str | None:
        """What a folder with this manifest holds, if that is not an earlier state of this run."""
        job = self._plan.job
        if held["kind"] == "multirun":
            return "a multirun"
        if held["experiment"] != job.name:
            return f"another experiment ({held['experiment']})"
        before, now = held["data"] or {}, self._plan.data_facts or {}
        paths = [(config.get("data") or {}).get("path") for config in (held["config"], job.config)]
        # An edited file or a moved one is still the same run's data.
        if before.get("hash") != now.get("hash") and (
            before.get("name") != now.get("name") or paths[0] != paths[1]
        ):
            return f"a run on other data ({paths[0] or before.get('name')})"
        return None

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Make the folder show this config at once, so that a kill leaves nothing of another."""
        self._describe()
        with contextlib.closing(Store(self.folder)) as self._store:
            self._sought = set(self._done)  # Another job may have stored more since.
            self._decide()
            self._write_table()
            yield

    def execute(self, progress: bool | None = None) -> None:
        plan = self._plan
        with self.opened():
            self._stored = len(self._done)
            remaining = len(plan) - self._stored
            log.info("%s: %d stored, %d to compute", plan.describe(), self._stored, remaining)
            try:
                if remaining:
                    self._progress = Progress(remaining, progress)
                    with contextlib.closing(self._progress), self._executor() as compute:
                        while len(self._done) + len(self._failed) < len(plan):
                            for stage in plan.stages:
                                self._compute_stage(stage, compute)
                            self._decide()
            finally:
                self._write_table()

    def _decide(self) -> None:
        """Make each choice whose cells have all ended, and plan what follows from it."""
        self._obtain_planned()
        for row in self._plan.rows:
            values, step = self._decided.get(row, ({}, row.choice or ()))
            while isinstance(step, Choice):
                keys = list(map(self._plan.key, step.awaits))
                if not all(key in self._done or key in self._failed for key in keys):
                    break
                more, step = step.decide(list(map(self._ending, keys)))
                self._decided[row] = (values := values | more), step
                self._plan.add(step.awaits if isinstance(step, Choice) else step)
                if isinstance(step, Choice):
                    self._obtain_planned()
        self._obtain_planned()

    def _obtain_planned(self) -> None:
        planned = {key for stage in self._plan.stages for key in stage}
        self._done |= set(filter(self._obtain, planned - self._sought))
        self._sought = planned

    def _ending(self, key: str) -> Config | str:
        return self._failed[key].cause if key in self._failed else self._store.records[key].values

    def _obtain(self, key: str) -> bool:
        """Whether the cell is stored here and current, if need be by a copy from another job."""
        own = self._store.records.get(key)
        for record in filter(None, (own, self._shared.get(key))):
            is_current = all(file_hash(path) == sha for path, sha in record.reads.items())
            if is_current and (cell := record.load()):
                self._shared[key] = record if record is own else self._store.add(key, cell)
                return True
        return False

    def _describe(self) -> None:
        import yaml

        job = self._plan.job
        facts = {"kind": job.config["kind"], "experiment": job.name, "command": job.command}
        facts |= {"config": job.config, "data": self._plan.data_facts}
        facts |= {"table_rows": len(self._plan.rows), **job.experiment.facts(), **provenance()}
        write_manifest(self.folder, facts)
        if self._plan.layout:
            self.folder.write(LAYOUT, npz(self._plan.layout.arrays()))
        plain = json.loads(json.dumps(job.config, default=repr))
        self.folder.write("config.yaml", yaml.safe_dump(plain, sort_keys=False, allow_unicode=True))

    def _executor(self) -> AbstractContextManager[Compute]:
        job, note = self._plan.job, self._progress.note
        jobs, scheduler, limit = (job.config[key] for key in ("jobs", "scheduler", "time_limit"))
        in_memory = isinstance(self.folder, MemoryFolder)
        owner = os.getpid() if in_memory else self.folder.path.resolve()
        place = os.fsencode(f"{platform.node()}:{owner}")
        name = f"csbench-{hashlib.sha256(place).hexdigest()[:16]}"
        context = Context(name, self._plan.data(), job.snapshot, code_digest(), os.getcwd(), limit)
        # Only a worker notes the files that a method reads, which stored cells need.
        if in_memory and (jobs, scheduler, limit) == (1, None, None):
            return local.inline(context, note)
        # An object that cannot travel is refused here, and not once for each of its cells.
        pickle.dumps({key: value for key, value in job.config.items() if key != "data"})
        if scheduler is None:
            return local.in_processes(context, jobs, note)
        try:
            from csbench.runner.cluster import on_cluster
        except ModuleNotFoundError:
            raise InputError(
                "scheduler needs Dask: install csbench with its [dask] extra."
            ) from None
        return on_cluster(context, scheduler)

    def _compute_stage(self, stage: dict[str, Cell], compute: Compute) -> None:
        ready = {}
        for key, cell in stage.items():
            if key in self._done or key in self._failed:
                continue
            inputs = {name: self._plan.key(source) for name, source in cell.inputs().items()}
            if broken := [self._failed[k] for k in inputs.values() if k in self._failed]:
                self._record(key, broken[0])
            else:
                ready[key] = inputs

        @functools.lru_cache(maxsize=4)
        def load(key: str) -> Stored:
            if (cell := self._store.records[key].load()) is None:
                raise InputError(f"A file in {self.folder} changed during the run. Run it again.")
            return cell

        tasks = (
            Task(key, stage[key], {name: load(source) for name, source in inputs.items()})
            for key, inputs in ready.items()
        )
        with contextlib.closing(compute(tasks)) as results:
            for key, result in results:
                self._record(key, result)

    def _record(self, key: str, result: Result) -> None:
        if isinstance(result, Failure):
            self._failed[key] = result
        else:
            self._shared[key] = self._store.add(key, result)
            self._done.add(key)
        self._progress.advance(len(self._plan) - self._stored)
        if time.monotonic() > self._table_due:
            self._write_table()

    def _write_table(self) -> None:
        started = time.monotonic()
        # Cells run trial by trial; the table reads better with each setting's trials together.
        places: dict[tuple[object, ...], list[Row]] = {}
        for row in self._plan.rows:
            place = tuple(value for name, value in row.labels.items() if name != "trial")
            places.setdefault(place, []).append(row)
        self.rows = [self._filled(row) for trials in places.values() for row in trials]
        self._plan.job.experiment.publish(self.rows, self.folder)
        table.write(self.folder, self.rows)
        if tracebacks := dict.fromkeys(f.traceback or f.cause for f in self._failed.values()):
            self.folder.write(FAILURES, "\n\n".join(tracebacks) + "\n")
        else:
            self.folder.remove(FAILURES)
        self._table_due = started + (time.monotonic() - started) / TABLE_SHARE

    def _filled(self, row: Row) -> Config:
        decided, chosen = self._decided.get(row, ({}, row.choice or ()))
        if isinstance(chosen, Choice):
            decided, chosen = decided | {"status": "pending"}, ()
        filled: Config = row.labels | {"status": "ok", "cause": None} | decided
        filled |= dict.fromkeys(name for cell in (*row.cells, *chosen) for name in cell.columns)
        for cell in (*row.cells, *chosen):
            if (key := self._plan.key(cell)) in self._done:
                record = self._store.records[key]
                paths = {cell.path_column or kind: path for kind, path in record.paths().items()}
                filled |= record.values | paths
            elif cell.advice_if_failed:
                if key in self._failed and not filled["cause"]:
                    filled["cause"] = f"{self._failed[key].cause} {cell.advice_if_failed}"
            elif filled["status"] == "ok":
                failure = self._failed.get(key, Failure("pending", ""))
                filled |= {"status": failure.status, "cause": failure.cause}
        return filled
