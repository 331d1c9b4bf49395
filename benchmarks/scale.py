"""Time and memory as problems grow. Each figure comes from a fresh process with one BLAS thread.

    python benchmarks/scale.py long
    python benchmarks/scale.py release --python PYTHON --mnist MNIST

PYTHON is the interpreter of an environment that holds the release to compare with.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import sweeps
from common import record

from csbench.api.catalogue import BUILT_IN, choices

LENGTHS = (5_000, 50_000)
# The first call is small, and pays for imports and compilation.
TIMED = """
import time, numpy as np, csbench
from csbench import designers
def walks(length):
    return np.random.default_rng(0).standard_normal((40, length)).cumsum(axis=1)
{definition}
work({small})
started = time.process_time()
try:
    note = work({size})
except csbench.InputError:
    note = "refused"
print(time.process_time() - started, note)
"""
METHOD = """
from csbench.api.catalogue import BUILT_IN
from csbench.plugins.parts import Part
from omegaconf import OmegaConf
config = OmegaConf.to_container(OmegaConf.load(BUILT_IN / "{group}/{name}.yaml"), resolve=True)
method = Part.from_config("{name}", config["{name}"]).build()
def work(length):
    signals = walks(length)
    if hasattr(method, "design"):
        return method.design(csbench.Secants(signals), 10, 10.0, 0).info.get("status", "ok")
    matrix = np.random.default_rng(1).standard_normal((10, length))
    return method.decode(matrix, signals[:1] @ matrix.T, 0.1, signals).status[0]
"""
PCA = """
def work(length):
    designers.Pca().design(csbench.Secants(walks(length)), 10)
"""
MINIMAX = """
images = csbench.load_signals({path!r})
def work(count):
    effort = 1 if count == 4000 else 0.01
    design = designers.Minimax(effort).design(csbench.Secants(images[:count]), 60)
    return f"RIC {{design.info['ric']:.4f}}"
"""


def measure(python, *arguments, folder):
    """The last line of output, and the peak megabytes of the largest process."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    process = subprocess.Popen([python, *arguments], cwd=folder, env=environment, **streams)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed:\n{' '.join(arguments)}")
    return output.splitlines()[-1], usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def timed(python, definition, small, size, folder):
    code = TIMED.format(definition=definition, small=small, size=size)
    line, megabytes = measure(python, "-c", code, folder=folder)
    seconds, note = line.split(" ", 1)
    return {"seconds": float(seconds), "mb": megabytes, "note": note.replace("None", "–")}


def long_signals(folder):
    for group in ("designers", "decoders"):
        for name in sorted(set(choices(group, [BUILT_IN])) - {"file"}):
            row, definition = {"method": name}, METHOD.format(group=group, name=name)
            for length in LENGTHS:
                found = timed(sys.executable, definition, 64, length, folder)
                row |= {f"{key}_{length}": value for key, value in found.items()}
            yield row


def against_release(release, mnist, folder):
    works = {
        "pca, 40 signals of 2,500 values": (PCA, 64, 2500),
        "minimax, 60 rows, 4,000 MNIST images": (MINIMAX.format(path=str(mnist)), 2000, 4000),
    }
    for name, work in works.items():
        old, new = (timed(python, *work, folder) for python in (release, sys.executable))
        speedup = old["seconds"] / new["seconds"]
        yield {"work": name, **new, "speedup": speedup} | {f"old_{k}": v for k, v in old.items()}

    files = [f"{number}.npy" for number in range(10)]
    for number, file in enumerate(files):
        np.save(Path(folder, file), np.random.default_rng(number).standard_normal((500, 10_000)))
    sweep = f"-m data=file data.path={','.join(files)} designers=[gaussian] rows=2 trials=1"
    sweep += " secants=100 test_secants=100 report=false"
    old, new = (
        measure(python, "-m", "csbench", *sweep.split(), f"out={out}", folder=folder)[1]
        for python, out in ((release, "old"), (sys.executable, "new"))
    )
    yield {"work": "a multirun over ten files of 40 MB", "mb": new, "old_mb": old}

    # In turns, so that a slow spell of the machine meets both.
    turns = [[more_cells(python) for python in (release, sys.executable)] for _ in range(9)]
    old, new = np.median(turns, axis=0)
    times = {"seconds": new, "old_seconds": old, "speedup": old / new}
    yield {"work": "2,000 more tiny cells in a run (wall time)"} | times


def more_cells(python):
    """A run of 2,001 cells less a run of one: the harness's overhead."""
    one, many = (sweeps.measure(f"{sweeps.TINY} trials={n}", python)[0] for n in (1, 2001))
    return many - one


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["long", "release"])
    parser.add_argument("--python", type=lambda path: Path(path).absolute())
    parser.add_argument("--mnist", type=lambda path: Path(path).absolute())
    options = parser.parse_args()
    if options.part == "release" and not (options.python and options.mnist):
        parser.error("release needs --python and --mnist")
    with tempfile.TemporaryDirectory() as folder:
        if options.part == "long":
            rows = long_signals(folder)
        else:
            rows = against_release(options.python, options.mnist, folder)
        record(f"scale_{options.part}", list(rows))


if __name__ == "__main__":
    main()
