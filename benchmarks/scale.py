"""Time and memory as problems grow. Each figure comes from a fresh process with one BLAS thread.

python benchmarks/scale.py long growth camera
"""

import argparse
import os
import subprocess
import sys
import tempfile

from common import record

from csbench.api.catalogue import BUILT_IN, choices

LENGTHS = (5_000, 50_000)
# These need files or targets, or are among the newer methods, which have a table of their own.
ELSEWHERE = {
    "file",
    "mask",
    "adaptive",
    "kspace",
    "supervised",
    "lda",
    "pls",
    "end_to_end",
    "network",
}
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
RUN = """
import sys, time, numpy as np, csbench, skimage
from csbench.data import Photos
from sklearn.datasets import load_digits
times, rng = int(sys.argv[1]), np.random.default_rng(0)
photos, SHOWN = Photos().wholes(), ["psnr_db", "design_seconds"]
def scenes(pixels):
    side = round(pixels**0.5 / 32) * 32
    photo = photos.test["camera"]
    return csbench.Wholes(photos.train, [np.pad(photo, (0, side), "symmetric")[:side, :side]])
def slices(pixels):
    side = round(pixels**0.5 / 2) * 2
    return [skimage.transform.resize(photo, (side, side)) for photo in photos.train.values()]
def digits(count):
    own, drawn = load_digits(), rng.integers(1797, size=count)
    noisy = own.data[drawn] / 16 + rng.normal(0, 0.05, (count, 64))
    return csbench.Dataset(noisy, (8, 8), targets=own.target[drawn])
def run(experiment, designers, **settings):
    own = dict(trials=1, secants=2000, test_secants=2000, snr_db=30) | settings
    results = csbench.run(experiment, designers=designers, **own)
    assert (results.trials["status"] == "ok").all()
    return results
started = time.process_time()
results = {call}
print(time.process_time() - started, *results.trials.reindex(columns=SHOWN).iloc[0])
"""
_BLOCKS = "data=scenes(65536 * times), block=16, ratio=0.1"
_DIGITS = "data=digits(1500 * times), rows=8"
_SMALL = "decoders={'network': {'steps': 100}}"
GROWTH = {
    ("network, 100 steps", "an image of 256 × 256, in blocks"): (
        f"run('reconstruct', ['pca'], {_SMALL}, {_BLOCKS})"
    ),
    ("network, 30 steps", "an image of 128 × 128, at once"): (
        "run('reconstruct', ['hadamard'], decoders={'network': {'steps': 30}}, ratio=0.1, "
        "data=scenes(16384 * times))"
    ),
    ("end_to_end, 100 steps", "a block of 16 × 16, and its rows"): (
        f"run('reconstruct', ['end_to_end'], {_SMALL}, data=scenes(65536), ratio=0.1, "
        "block=round(16 * times**0.5))"
    ),
    ("adaptive, with least_squares", "an image of 256 × 256"): (
        f"run('reconstruct', ['adaptive'], decoders=['least_squares'], {_BLOCKS})"
    ),
    ("kspace, with least_squares", "images of 128 × 128"): (
        "run('reconstruct', ['kspace'], decoders=['least_squares'], data=slices(16384 * times), "
        "ratio=0.1)"
    ),
    ("supervised, with perceptron", "1,500 digits"): f"run('predict', ['supervised'], {_DIGITS})",
    ("lda and pls, with perceptron", "1,500 digits"): f"run('predict', ['lda', 'pls'], {_DIGITS})",
    ("a codec's error bars and calibration", "1,500 digits, and 30 references"): (
        f"run('recovery', ['pca'], decoders=['lmmse'], {_DIGITS}); codec = results.codec(0); "
        "known = digits(30 * times).signals; codec.calibrate(known, codec.measure(known, 0))"
    ),
}
CAMERA = "run('reconstruct', {}, decoders=['lmmse'], data=photos, block=64, rows=512)"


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
        for name in sorted(set(choices(group, [BUILT_IN])) - ELSEWHERE):
            row, definition = {"method": name}, METHOD.format(group=group, name=name)
            for length in LENGTHS:
                found = timed(sys.executable, definition, 64, length, folder)
                row |= {f"{key}_{length}": value for key, value in found.items()}
            yield row


def whole_run(call, times, folder):
    line, megabytes = measure(
        sys.executable, "-c", RUN.format(call=call), str(times), folder=folder
    )
    seconds, psnr_db, design = map(float, line.split())
    return {"seconds": seconds, "mb": megabytes, "psnr_db": psnr_db, "design_seconds": design}


def growth(folder):
    for (method, grows), call in GROWTH.items():
        found = {times: whole_run(call, times, folder) for times in (1, 10)}
        sizes = {f"{k}_{times}": found[times][k] for k in ("seconds", "mb") for times in found}
        yield {"method": method, "grows": grows} | sizes


def camera(folder):
    designers = {name: {"constraint": "sign"} for name in ("water_filling", "least_error")}
    for name, settings in (designers | {"hadamard": {}}).items():
        yield {"designer": name} | whole_run(CAMERA.format({name: settings}), 1, folder)


def main():
    parts = {"long": long_signals, "growth": growth, "camera": camera}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    with tempfile.TemporaryDirectory() as folder:
        for name in parser.parse_args().parts:
            record(f"scale_{name}", list(parts[name](folder)))


if __name__ == "__main__":
    main()
