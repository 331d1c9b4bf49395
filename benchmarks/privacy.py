"""What it costs that a codec holds no training signal, against a release whose codecs held them.

    python benchmarks/privacy.py DATA RELEASE

DATA is a folder with t10k-images-idx3-ubyte.gz, ucr_SwedishLeaf_TRAIN and _TEST, mitdb/train/ and
mitdb/test/. RELEASE is a checkout of commit ccee33d. The figures go to privacy.csv.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.io
from common import record

import csbench
from csbench.core import saving
from csbench.data import Digits

PROJECT = Path(__file__).parents[1]
COUNTS, SNRS, TEST_SIGNALS = (30, 200, 1000), (10, 30), 400
DECODERS = {
    "mixture": "Mixture()",
    "lmmse": "LinearMmse()",
    "omp, dictionary": "Omp(basis='dictionary', subtract_mean=True)",
}
# Both versions run this, in a folder that holds the problem.
PROGRAM = """
import sys
import numpy as np
from csbench import Codec, Dataset
from csbench.decoders import *

problem, errors = dict(np.load("problem.npz")), []
decoder, test = eval(sys.argv[1]), problem["test"]
prior = decoder.learn(Dataset(problem["train"]))
for matrix, sigma in zip(problem["matrices"], problem["sigmas"]):
    Codec(matrix, decoder, sigma, prior).save(f"codec{len(errors)}.npz")
    codec = Codec.load(f"codec{len(errors)}.npz")
    y = test @ matrix.T + sigma * np.random.default_rng(1).standard_normal((len(test), len(matrix)))
    errors.append(np.mean((codec.recover(y).signals - test) ** 2))
print(*errors)
"""


def windows(folder):
    records = [scipy.io.loadmat(path)["val"].ravel() for path in sorted(folder.glob("*.mat"))]
    return np.vstack([x[: len(x) // 256 * 256].reshape(-1, 256) - 1024.0 for x in records])


def data_sets(data):
    """A name, the number of measurements, and the signals for training and for the test."""
    digits, mnist = (
        Digits().load().signals,
        csbench.load_signals(data / "t10k-images-idx3-ubyte.gz"),
    )
    files = (data / f"ucr_SwedishLeaf_{part}" for part in ("TRAIN", "TEST"))
    leaves = [np.loadtxt(file, delimiter=",")[:, 1:] for file in files]
    yield "digits", 16, digits[:1400], digits[1400:]
    yield "MNIST", 40, mnist[:8000] / 255, mnist[8000:] / 255
    yield "leaves", 16, *leaves
    yield "ECG", 48, windows(data / "mitdb/train"), windows(data / "mitdb/test")


def stored_rows(path, length):
    """All the file's vectors of a signal's length, with the components written out in full."""
    info = saving.load(path, "codec")[1]
    for name, array in info.items():
        if name.endswith((".means", ".factors")):
            yield array @ info["instrument0.fit.factor"]
        elif np.ndim(array) == 2 and length in array.shape and array.dtype.kind == "f":
            yield array.T if name.endswith("dictionary") else array


def match(rows, train):
    """The largest |cosine| between one of the rows and a training signal less the mean."""
    a, b = (x[x.any(axis=1)].astype(float) for x in (rows, train - train.mean(axis=0)))
    a, b = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (a, b))
    return np.abs(a @ b.T).max()


def outcome(version, decoder, train, folder):
    """The errors, the closest match, and the size in MB of the last codec."""
    errors = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, decoder],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(version.resolve())},
    )
    codecs = sorted(folder.glob("codec*.npz"))
    closest = max(match(rows, train) for c in codecs for rows in stored_rows(c, train.shape[1]))
    return np.array(errors.split(), float), closest, codecs[-1].stat().st_size / 1e6


def compare(data, release, folder):
    for name, rows, pool, test in data_sets(data):
        for count in COUNTS:
            rng = np.random.default_rng(0)
            train, new = rng.permutation(pool)[:count], rng.permutation(test)[:TEST_SIGNALS]
            matrices = rng.standard_normal((len(SNRS), rows, train.shape[1]))
            sigmas = np.sqrt(train.var(axis=0).sum()) * 10 ** (-np.array(SNRS) / 20)
            np.savez(
                folder / "problem.npz", train=train, test=new, matrices=matrices, sigmas=sigmas
            )
            for label, decoder in DECODERS.items():
                old, now = (outcome(own, decoder, train, folder) for own in (release, PROJECT))
                row = {"decoder": label, "data": name, "signals": len(train)}
                row |= {
                    f"error_{snr}": ratio for snr, ratio in zip(SNRS, now[0] / old[0], strict=True)
                }
                row |= {"old_match": old[1], "match": now[1], "old_mb": old[2], "mb": now[2]}
                yield row | {"new_signal_match": match(new - train.mean(axis=0), train)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("release", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        found = compare(options.data, options.release, Path(folder))
        record("privacy", sorted(found, key=lambda row: list(DECODERS).index(row["decoder"])))
