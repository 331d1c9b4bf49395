"""Carrying out a plan in a folder: compute what is not stored yet, and write the table."""

import contextlib
import hashlib
import logging
import os
import platform
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from csbench.core import saving
from csbench.core.atomic import write_atomically
from csbench.core.errors import InputError
from csbench.experiments.cells import Cell, Row
from csbench.files.spreadsheet import file_stem
from csbench.runner import manifest, table
from csbench.runner.identity import code_digest
from csbench.runner.local import Compute, on_this_machine
from csbench.runner.messages import Context, Result, Task
from csbench.runner.plan import Plan
from csbench.runner.store import Record, Store

FAILURES = "failures.log"
# trials.csv follows the store during a run, for this share of the time at most.
TABLE_SHARE = 0.03

log = logging.getLogger("csbench")


class Display(Protocol):
    """What shows a run to its user: progress, and a report that a change of the table outdates."""

    def outdate(self, folder: Path) -> None: ...
    def cells(self, total: int) -> AbstractContextManager[object]: ...
    def advance(self) -> None: ...
    def note(self, line: str) -> None: ...


class Run:
    """The caller holds the folder's lock. `rows` is the table as last written."""

    def __init__(
        self, plan: Plan, folder: Path, display: Display, shared: dict[str, Record] | None = None
    ) -> None:
        self._plan, self._folder, self._display = plan, folder, display
        self._shared = {} if shared is None else shared
        self._done: set[str] = set()
        self._failed: dict[str, Result] = {}
        self._table_due = 0.0
        self.rows: list[dict[str, Any]] = []

    def conflict(self, held: dict[str, Any]) -> str | None:
        """What a folder with this manifest holds, if that is not an earlier state of this run."""
        plan = self._plan
        if held.get("kind") == "multirun":
            return "a multirun"
        if held.get("experiment") != plan.job.experiment:
            return f"another experiment ({held.get('experiment')})"
        before, now = held.get("data") or {}, plan.data_facts() or {}
        paths = [
            (config.get("data") or {}).get("path") for config in (held["config"], plan.job.config)
        ]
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
        with contextlib.closing(Store(self._folder, self._shared)) as self._store:
            stages = self._plan.stages
            self._done = {key for stage in stages for key in stage if self._store.obtain(key)}
            self._write_table()
            yield

    def execute(self) -> None:
        plan = self._plan
        with self.opened():
            remaining = len(plan) - len(self._done)
            log.info("%s: %d stored, %d to compute", plan.describe(), len(self._done), remaining)
            if not remaining:
                return
            try:
                with self._display.cells(remaining), self._backend() as compute:
                    for stage in plan.stages:
                        self._compute_stage(stage, compute)
            finally:
                self._write_table()

    def _describe(self) -> None:
        import yaml

        job = self._plan.job
        facts = {"kind": job.config["kind"], "experiment": job.experiment, "command": job.command}
        facts |= {"config": job.config, "data": self._plan.data_facts(), **manifest.provenance()}
        manifest.write(self._folder, facts)
        text = yaml.safe_dump(job.config, sort_keys=False, allow_unicode=True)
        write_atomically(self._folder / "config.yaml", text)

    def _backend(self) -> AbstractContextManager[Compute]:
        job = self._plan.job
        place = os.fsencode(f"{platform.node()}:{self._folder.resolve()}")
        context = Context(
            name=f"csbench-{hashlib.sha256(place).hexdigest()[:16]}",
            data=self._plan.data,
            snapshot=job.snapshot,
            code_digest=code_digest(),
            working_folder=os.getcwd(),
            time_limit=job.config["time_limit"],
        )
        if job.config["scheduler"] is None:
            return on_this_machine(context, job.config["jobs"], self._display.note)
        try:
            from csbench.runner.cluster import on_cluster
        except ModuleNotFoundError:
            raise InputError(
                "scheduler needs Dask: install csbench with its [dask] extra."
            ) from None
        return on_cluster(context, job.config["scheduler"])

    def _compute_stage(self, stage: dict[str, Cell], compute: Compute) -> None:
        ready = {}
        for key, cell in stage.items():
            if key in self._done:
                continue
            inputs = {name: self._plan.key(source) for name, source in cell.inputs().items()}
            if broken := [self._failed[k] for k in inputs.values() if k in self._failed]:
                self._record(key, broken[0])
            else:
                ready[key] = inputs

        def tasks() -> Iterator[Task]:
            for key, inputs in ready.items():
                stored = {name: self._store.as_input(source) for name, source in inputs.items()}
                yield Task(key, stage[key], stored)

        with contextlib.closing(compute(tasks())) as results:
            for key, result in results:
                self._record(key, result)

    def _record(self, key: str, result: Result) -> None:
        if result.status == "ok":
            self._store.add(key, result)
            self._done.add(key)
        else:
            self._failed[key] = result
        self._display.advance()
        if time.monotonic() > self._table_due:
            self._write_table()

    def _write_table(self) -> None:
        started = time.monotonic()
        # Cells run trial by trial; the table reads better with each setting's trials together.
        places: dict[tuple[Any, ...], list[Row]] = {}
        for row in self._plan.job.rows:
            place = tuple(value for name, value in row.labels.items() if name != "trial")
            places.setdefault(place, []).append(row)
        self.rows = [self._filled(row) for trials in places.values() for row in trials]
        table.write(self._folder, self.rows, self._display.outdate)
        tracebacks = dict.fromkeys(r.traceback or r.cause for r in self._failed.values())
        if tracebacks:
            write_atomically(self._folder / FAILURES, "\n\n".join(tracebacks) + "\n")
        else:
            (self._folder / FAILURES).unlink(missing_ok=True)
        self._table_due = started + (time.monotonic() - started) / TABLE_SHARE

    def _filled(self, row: Row) -> dict[str, Any]:
        filled: dict[str, Any] = row.labels | {"status": "ok", "cause": None}
        filled |= dict.fromkeys(name for cell in row.cells for name in cell.columns)
        for cell in row.cells:
            if (key := self._plan.key(cell)) in self._done:
                filled |= self._store.columns(key)
            elif cell.advice_if_failed:
                if key in self._failed and not filled["cause"]:
                    filled["cause"] = f"{self._failed[key].cause} {cell.advice_if_failed}"
            elif filled["status"] == "ok":
                failure = self._failed.get(key, Result("pending"))
                filled |= {"status": failure.status, "cause": failure.cause}
        if row.export is not None and filled["status"] == "ok":
            filled["recovered"] = self._export(filled["details"], row.export)
        return filled

    def _export(self, details: str, name: str) -> str:
        stem = f"recovered/{file_stem(name)}"
        (self._folder / stem).parent.mkdir(exist_ok=True)
        with np.load(self._folder / details) as archive:
            for suffix in (".npy", ".csv"):
                saving.save(self._folder / (stem + suffix), archive["recovered"], {})
        return stem + ".npy"
