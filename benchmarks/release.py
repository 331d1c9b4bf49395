"""Speed and quality as ratios to an earlier release, with both in the same run.

    python benchmarks/release.py DATA RELEASE

DATA holds T91/, Set11/ and t10k-images-idx3-ubyte.gz. RELEASE is a checkout of commit ccee33d.
Times are CPU seconds on one thread, after compiling. The figures go to release.csv.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import record

SHARED = """
import json, sys, time
import numpy as np
import csbench
from csbench import Dataset, Secants, decoders, designers
from csbench.data import File
from csbench.operators import BlockDiagonal
data, found = sys.argv[1], {}
def timed(function, *arguments, **keywords):
    started = time.process_time()
    return function(*arguments, **keywords), time.process_time() - started
"""
IMAGES = """
wholes, rng = File(f"{data}/T91", test_path=f"{data}/Set11").wholes(), np.random.default_rng(0)
def piece(image):
    top, left = rng.integers(np.subtract(image.shape, 32))
    return image[top : top + 33, left : left + 33].ravel()
pieces = np.array([piece(image) for image in wholes.train.values() for _ in range(100)], float)
axes = np.linalg.eigh(np.cov(pieces.T))[1].T[::-1]
def recovered(kind, prior, image, rows):
    operator = BlockDiagonal(axes[:rows], image.shape, (33, 33))
    decode = kind(image_shape=image.shape).decode
    answer, seconds = timed(decode, operator, operator @ image.ravel(), prior=prior)
    error = np.mean((answer.signals[0].clip(0, 255) - image.ravel()) ** 2)
    return seconds, 10 * np.log10(255**2 / error)
small = decoders.PatchPrior(components=2).learn(Dataset(pieces[:50], (33, 33)))
recovered(decoders.PatchPrior, small, pieces[0].reshape(33, 33), 109)
prior, seconds = timed(decoders.PatchPrior().learn, Dataset(pieces, sources=wholes.train))
found["patch_prior learns from T91"] = seconds, None
images = [image for image in wholes.test.values() if image.shape == (256, 256)]
for rows in (109, 272):
    each = [recovered(decoders.PatchPrior, prior, image, rows) for image in images]
    found[f"patch_prior decodes 256 × 256, {rows} rows (PSNR)"] = np.mean(each, axis=0).tolist()
kind = decoders.PatchPrior
if hasattr(decoders, "Network"):  # Its time does not depend on how long it was trained.
    kind = decoders.Network
    prior = kind(steps=100, image_shape=(33, 33)).fit(axes[:109], 0.0, pieces)
    assert prior["step"]
    seconds = np.mean([recovered(kind, prior, image, 109)[0] for image in images])
else:
    seconds = found["patch_prior decodes 256 × 256, 109 rows (PSNR)"][0]
found["network decodes 256 × 256, against patch_prior"] = seconds, None
"""
SIGNS = """
digits = csbench.load_signals(f"{data}/t10k-images-idx3-ubyte.gz") / 255
train, test, rng = digits[:8000], digits[8000:], np.random.default_rng(0)
design = designers.LeastError(constraint="sign").design
answer, seconds = timed(design, Secants(train, 2000), 25, 25.0, 0, sigma=0.1)
y = test @ answer.matrix.T + 0.1 * rng.standard_normal((len(test), 25))
error = np.mean((decoders.Mixture().decode(answer.matrix, y, 0.1, train).signals - test) ** 2)
found["least_error with signs, MNIST, with its prior (MSE)"] = seconds, error
"""


def outcome(version, program, data):
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(
            [sys.executable, "-c", f"{SHARED}{program}print(json.dumps(found))", data],
            cwd=folder,
            env=os.environ | threads | {"PYTHONPATH": str(version)},
        )
    return json.loads(output)


def compared(data, release):
    for program in (IMAGES, SIGNS):
        old, new = (
            outcome(own, program, data) for own in (release, Path(__file__).resolve().parents[1])
        )
        for work, (seconds, score) in new.items():
            row = {"work": work, "seconds": seconds, "old_seconds": old[work][0]}
            yield row | {
                "speedup": old[work][0] / seconds,
                "score": score,
                "old_score": old[work][1],
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("data", "release"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    record("release", list(compared(options.data, options.release)))
