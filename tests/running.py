"""Running the command as a user does, with plug-ins that misbehave on demand."""

import importlib
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
import time

import pandas as pd
import pytest

import csbench
from csbench.cli.main import main
from csbench.runner import local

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
_SLOW = "cli.run cli.export report.build report.kinds.recovery operators.spectrum api.embedding"
_OTHERS = "cvxpy numba rich scipy.signal skimage.metrics sklearn.cluster sklearn.datasets running"
FORKS.set_forkserver_preload([*(f"csbench.{name}" for name in _SLOW.split()), *_OTHERS.split()])
# Starting a worker takes as long again. While this variable is set, a plain run does without.
NO_WORKERS = "CSBENCH_TESTS_NO_WORKERS"
_in_processes = local.in_processes


def _in_processes_if_wanted(context, jobs, note):
    is_plain = jobs == 1 and not context.time_limit and NO_WORKERS in os.environ
    return local.inline(context, note) if is_plain else _in_processes(context, jobs, note)


local.in_processes = _in_processes_if_wanted


def needs_torch():
    """PyTorch. Without it the test is skipped, except in CI."""
    return importlib.import_module("torch") if "CI" in os.environ else pytest.importorskip("torch")


def run(folder, *arguments, status=0, **options):
    """The command's output. With options for `subprocess.run`, it starts afresh."""
    return _output(folder, main, list(map(str, arguments)), status, options)


def run_script(folder, path):
    return _output(folder, _script, str(path), 0, {})


def _script(path):
    global FORKS  # Only the process that started a fork server may use it.
    FORKS = multiprocessing.get_context("fork")
    sys.path.insert(0, os.getcwd())
    runpy.run_path(path, run_name="__main__")


def _output(folder, function, arguments, status, options):
    with tempfile.NamedTemporaryFile("a+") as log:
        if options:
            streams = {"stdout": log, "stderr": log, "timeout": 300}
            ended = subprocess.call([*COMMAND, *arguments], cwd=folder, **streams, **options)
        else:
            process = FORKS.Process(
                target=_main, args=(folder, function, arguments, log.name, {**os.environ})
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


def _main(folder, function, arguments, log, environment):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with open(log, "a") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    sys.exit(function(arguments))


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
