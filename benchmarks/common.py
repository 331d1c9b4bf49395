"""What every benchmark shares: printing a table, and recording it beside the machine's name."""

import argparse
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


def record_cases(name: str, cases: dict, description: str) -> None:
    """The command line of a script whose cases each take a folder of data, and yield rows."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    arguments = parser.parse_args()
    with single_thread():
        for case in arguments.cases:
            record(f"{name}_{case}", list(cases[case](arguments.data)))


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        names = [line for line in cpuinfo.read_text().splitlines() if "model name" in line]
        processor = names[0].partition(": ")[2] if names else processor
    return f"{processor} / {os.cpu_count()} cores / Python {platform.python_version()}"
