"""The runner: the gain from a second job, the overhead of a cell, growth, and start-up times."""

import os
import subprocess
import sys
import tempfile
import time

from common import record

import csbench

PARALLEL = "experiment=figure2 energy=40 trials=8 test_signals=20"
# So small that the harness is nearly all of the cost.
TINY = "experiment=ric data.image_size=4 data.square_size=2 designers=[gaussian] rows=2"


def measure(arguments, python=sys.executable):
    """Wall seconds, the peak megabytes of the largest process, and seconds inside the designers."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        command = [python, "-m", "csbench", *arguments.split(), "report=false", "out=run"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, **quiet).pid, 0)
        seconds = time.perf_counter() - started
        if not os.path.exists(f"{folder}/run"):
            return seconds, None, None
        if status:
            sys.exit(f"csbench {arguments} failed")
        designing = csbench.load_results(f"{folder}/run")["design_seconds"].sum()
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), designing


def main():
    serial, parallel = (measure(f"{PARALLEL} jobs={jobs}")[0] for jobs in (1, 2))
    times = {"serial_seconds": serial, "two_jobs_seconds": parallel, "speedup": serial / parallel}
    record("sweeps_parallel", [{"sweep": PARALLEL} | times])

    rows, start_up = [], measure(f"{TINY} trials=1")[0]
    for cells in (1000, 3000, 10_000):
        seconds, megabytes, designing = measure(f"{TINY} trials={cells}")
        overhead = 1000 * (seconds - start_up - designing) / cells
        times = {"seconds": seconds, "start_up_seconds": start_up, "overhead_ms": overhead}
        rows.append({"cells": cells, **times, "mb": megabytes})
    record("sweeps_cells", rows)

    commands = ("--help", "rows=0", "designers=[unknown]", "experiment=recovery rowz=1")
    rows = [
        {"arguments": c, "seconds": sorted(measure(c)[0] for _ in range(5))[2]} for c in commands
    ]
    record("start_up", rows)


if __name__ == "__main__":
    main()
