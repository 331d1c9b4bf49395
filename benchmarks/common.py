"""What every benchmark shares: printing a table, and recording it beside the machine's name."""

import os
import platform
from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parent / "results"


def record(name: str, rows: list[dict]) -> None:
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="{:.4g}".format))
    RESULTS.mkdir(exist_ok=True)
    table.assign(machine=_machine()).to_csv(
        RESULTS / f"{name}.csv", index=False, float_format="%.6g"
    )


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        names = [line for line in cpuinfo.read_text().splitlines() if "model name" in line]
        processor = names[0].partition(": ")[2] if names else processor
    return f"{processor} / {os.cpu_count()} cores / Python {platform.python_version()}"
