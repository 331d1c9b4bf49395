"""From composed configs to results: check every job, then run them, then report."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from csbench import experiments, report
from csbench.api.config import Request
from csbench.api.results import Results
from csbench.core.seeds import global_generators_kept
from csbench.plugins.roles import ROLES
from csbench.results.claims import claimed
from csbench.results.folders import Folder, MemoryFolder
from csbench.runner.job import Job, check_execution, output_folder
from csbench.runner.multirun import Multirun
from csbench.runner.plan import Plan, Shelf
from csbench.runner.reads import forget_hashes
from csbench.runner.run import Run
from csbench.runner.sources import Snapshot


def execute(
    requests: Sequence[Request],
    command: str,
    user_configs: Path,
    *,
    multirun: bool = False,
    in_memory: bool = False,
    progress: bool | None = None,
) -> Results:
    """Nothing is written until every job has passed its checks."""
    forget_hashes()
    snapshot = Snapshot([str(Path.cwd()), str(user_configs.resolve().parent)])
    with contextlib.closing(snapshot), global_generators_kept():
        jobs = [_checked_job(request, command, snapshot) for request in requests]
        config, shelf = jobs[0].config, Shelf()
        plans = [Plan(job, shelf) for job in jobs]
        view = _checked_view(plans)
        if config["dry_run"]:
            for plan in plans:
                print(f"Job {plan.job.label}: " if plan.job.swept else "", plan.describe(), sep="")
            with Run(plans[0], nowhere := MemoryFolder(jobs[0].name)).opened():
                return Results(nowhere, experiments.collect([nowhere]), None)
        folder = MemoryFolder(jobs[0].name) if in_memory else Folder(output_folder(jobs, multirun))
        work = Multirun(plans, folder) if multirun else Run(plans[0], folder)
        with claimed(folder, work.conflict, recover=True):
            work.execute(progress)
            collection = experiments.collect([folder], view)
            if config["report"] and not in_memory:
                report.write_report(collection, folder)
            return Results(folder, collection, plans[0])


def _checked_job(request: Request, command: str, snapshot: Snapshot) -> Job:
    config, name = request.config, request.chosen["experiment"]
    check_execution(config)
    snapshot.read(config)
    experiment = experiments.of_kind(config.get("kind", "")).from_config(
        config, name, request.given
    )
    data_name = request.chosen.get("data")
    return Job(name, data_name, command, config, request.swept, snapshot, experiment)


def _scores(plan: Plan) -> list[str]:
    offered = experiments.of_kind(plan.job.config["kind"]).presentation.offered_scores(
        plan.data_facts or {}
    )
    return [*offered, *plan.job.experiment.facts().get("higher_is_better", ())]


def _checked_view(plans: list[Plan]) -> report.View:
    """The report's options are checked now, so that a typo does not surface after hours of work."""
    jobs = [plan.job for plan in plans]
    view = report.View.from_config(jobs[0].config)
    labels = [row.labels for plan in plans for row in plan.rows]
    view.check(
        columns=[*jobs[0].swept, *(name for plan in plans for name in plan.rows[0].labels)],
        methods=[row[role] for row in labels for role in ROLES if role in row],
        scores=[score for plan in plans for score in _scores(plan)],
    )
    return view
