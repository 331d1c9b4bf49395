"""What every benchmark shares: printing a table, and recording it beside the machine's name."""

import argparse
import multiprocessing
import os
import platform
from pathlib import Path

import pandas as pd

from csbench.core.linalg import single_thread

RESULTS = Path(__file__).parent / "results"


def record(name: str, rows: list[dict]) -> None:
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="{:.4g}".format))
    RESULTS.mkdir(exist_ok=True)
    table.assign(machine=_machine()).to_csv(
        RESULTS / f"{name}.csv", index=False, float_format="%.6g"
    )


def record_cases(name: str, cases: dict, description: str, timed=()) -> None:
    """The command line of a script whose cases each take a folder of data, and yield rows.

    The `timed` cases run last and alone, whatever the number of jobs.
    """
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--jobs", type=int, default=1, help="cases at once")
    arguments = parser.parse_args()
    work = {case: (f"{name}_{case}", cases[case], arguments.data) for case in arguments.cases}
    with multiprocessing.get_context("fork").Pool(arguments.jobs) as pool:
        pool.starmap(_run, [own for case, own in work.items() if case not in timed], 1)
    for case in filter(work.__contains__, timed):
        _run(*work[case])


def _run(name: str, case, data: Path) -> None:
    with single_thread():
        record(name, list(case(data)))


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        names = [line for line in cpuinfo.read_text().splitlines() if "model name" in line]
        processor = names[0].partition(": ")[2] if names else processor
    return f"{processor} / {os.cpu_count()} cores / Python {platform.python_version()}"
