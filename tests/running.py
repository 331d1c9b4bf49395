"""Running the command as a user does, with plug-ins that misbehave on demand."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time

import pandas as pd

import csbench
from csbench.cli.main import main

COMMAND = [sys.executable, "-P", "-m", "csbench"]
SMALL = ["data.image_size=8", "data.square_size=4", "trials=2", "report=false"]

PROBES = """
import os, signal, time
from dataclasses import dataclass
import numpy as np
import csbench

@dataclass(frozen=True)
class Probe:
    pause: float = 0.0
    log_path: str = "calls.log"

    def design(self, secants, rows, energy, seed):
        with open(self.log_path, "a") as log:
            log.write(f"{rows} {seed} {os.getpid()}\\n")
        print("chatter on standard output")
        time.sleep(self.pause)
        if os.path.exists("misbehave"):
            if rows == 2:
                raise RuntimeError("the probe broke")
            if rows == 3:
                os.kill(os.getpid(), signal.SIGKILL)
            if rows == 4:
                time.sleep(600)
        return csbench.Design(np.random.standard_normal((rows, secants.dimension)))
"""
PROBE = ["designers=[gaussian]", "+designers.probe._target_=probes.Probe"]


# Importing these takes most of a small run's time, so runs are forked from a process that has.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["csbench.cli.run", "csbench.report.build", "scipy.special", "rich"])


def run(folder, *arguments, status=0, **options):
    """The command's output. With options for `subprocess.run`, it starts afresh."""
    with tempfile.NamedTemporaryFile("a+") as log:
        if options:
            streams = {"stdout": log, "stderr": log, "timeout": 300}
            ended = subprocess.call([*COMMAND, *arguments], cwd=folder, **streams, **options)
        else:
            process = FORKS.Process(
                target=_main, args=(folder, arguments, log.name, {**os.environ})
            )
            process.start()
            process.join(300)
            process.kill()
            ended = process.exitcode
        log.seek(0)
        output = log.read()
    assert ended == status, output
    assert "Traceback" not in output
    return output


def _main(folder, arguments, log, environment):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with open(log, "a") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    sys.exit(main(list(map(str, arguments))))


def start(folder, *arguments):
    return subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def rows_of(folder):
    rows = csbench.load_results(folder)
    return rows.drop(columns=[name for name in rows if name.endswith("seconds")])


def assert_same_rows(first, second):
    tables = [rows if isinstance(rows, pd.DataFrame) else rows_of(rows) for rows in (first, second)]
    assert len(tables[0]) > 0
    pd.testing.assert_frame_equal(*(t.reset_index(drop=True) for t in tables), check_exact=True)


def lines(path):
    """The whole lines of a file that may be absent or half written."""
    return path.read_text().split("\n")[:-1] if path.exists() else []


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
