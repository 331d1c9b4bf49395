"""`csbench KEY=VALUE ...`: check every job, then run them, then report."""

import argparse
import os
import shlex
import sys
from pathlib import Path
from typing import Any, NoReturn

import yaml

from csbench.cli import overrides
from csbench.cli.config import Composer, require_complete
from csbench.cli.display import TerminalDisplay, failure_lines
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.types import Dataset
from csbench.report.view import View
from csbench.runner.folder import claimed
from csbench.runner.job import Job, output_folder, prepare
from csbench.runner.multirun import Multirun, job_name
from csbench.runner.plan import Plan
from csbench.runner.run import FAILURES, Run
from csbench.runner.sources import Snapshot


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. Settings are written KEY=VALUE; see csbench --help.")


def run(arguments: list[str]) -> int:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("--cfg", action="store_true")
    parser.add_argument("--config-dir", type=Path)
    parser.add_argument("overrides", nargs="*")
    flags = parser.parse_intermixed_args(arguments)
    if flags.config_dir and not flags.config_dir.is_dir():
        raise InputError(f"--config-dir: there is no folder {flags.config_dir}.")
    user_configs = flags.config_dir or Path("conf")
    composer = Composer(user_configs)
    expanded = overrides.expand(flags.overrides, flags.multirun)
    composed = [composer.compose(job_overrides) for job_overrides, _ in expanded]
    if flags.cfg:
        print(yaml.safe_dump_all([config for config, _ in composed], sort_keys=False), end="")
        return 0

    command = shlex.join(["csbench", *arguments])
    snapshot = Snapshot([os.getcwd(), str(user_configs.resolve().parent)])
    jobs = []
    for config, chosen in composed:
        require_complete(config)
        jobs.append(prepare(config, chosen, command, snapshot))
    sweeps = [swept for _, swept in expanded]
    view = _checked_view(jobs, sweeps)
    folder = output_folder(jobs, flags.multirun)

    loaded: dict[str, Dataset | None] = {}
    plans = [Plan(job, loaded) for job in jobs]
    if jobs[0].config["dry_run"]:
        for plan, swept in zip(plans, sweeps, strict=True):
            print(f"Job {job_name(swept)}: " if swept else "", plan.describe(), sep="")
        return 0
    work: Run | Multirun = (
        Multirun(plans, sweeps, folder, TerminalDisplay())
        if flags.multirun
        else Run(plans[0], folder, TerminalDisplay())
    )
    with claimed(folder, work.conflict):
        work.execute()
        return _conclude(folder, work.rows, view, jobs[0].config["report"])


def _checked_view(jobs: list[Job], sweeps: list[dict[str, Any]]) -> View:
    """The report's options are checked now, so that a typo does not surface after hours of work."""
    validate.flag("report", jobs[0].config["report"])
    view = View.from_config(jobs[0].config)
    labels = [row.labels for job in jobs for row in job.rows]
    view.check(
        columns=[*sweeps[0], *(name for job in jobs for name in job.rows[0].labels)],
        methods=[row[name] for row in labels for name in ("designer", "decoder") if name in row],
    )
    return view


def _conclude(folder: Path, rows: list[dict[str, Any]], view: View, with_report: bool) -> int:
    from csbench.report import build

    if with_report:
        build.write_report([folder], folder, view)
    print(f"\n{build.terminal_summary([folder], view)}\n")
    print(f"Results are in {folder}" + (f"; open {folder / 'report.html'}" if with_report else ""))
    failed = sum(bool(row["cause"]) for row in rows)
    if failed:
        sys.stdout.flush()
        logs = folder / ("*" if "job" in rows[0] else "") / FAILURES
        heading = f"{failed} of {len(rows)} rows had a failure (details are in {logs}):"
        advice = "Run the same command again to retry just those."
        print(heading, *failure_lines(rows), advice, sep="\n", file=sys.stderr)
    return 1 if failed else 0
