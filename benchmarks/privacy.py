"""How near the vectors in a codec come to its training signals.

    python benchmarks/privacy.py DATA

DATA is a folder with t10k-images-idx3-ubyte.gz, ucr_SwedishLeaf_TRAIN and _TEST, mitdb/train/ and
mitdb/test/. The figures go to privacy.csv.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import scipy.io
from common import record

import csbench
from csbench.core import saving
from csbench.data import Digits
from csbench.decoders import LinearMmse, Mixture, Omp

COUNTS, SNRS, TEST_SIGNALS = (30, 200, 1000), (10, 30), 400
DECODERS = {
    "mixture": Mixture(),
    "lmmse": LinearMmse(),
    "omp, dictionary": Omp(basis="dictionary", subtract_mean=True),
}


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


def outcome(decoder, train, matrices, sigmas, path):
    """The closest match under any of the noise levels, and the size in MB of the last codec."""
    prior, closest = decoder.learn(csbench.Dataset(train)), 0.0
    for matrix, sigma in zip(matrices, sigmas, strict=True):
        csbench.Codec(matrix, decoder, sigma, prior).save(path)
        closest = max(closest, *(match(rows, train) for rows in stored_rows(path, train.shape[1])))
    return {"match": closest, "mb": path.stat().st_size / 1e6}


def compare(data, folder):
    for name, rows, pool, test in data_sets(data):
        for count in COUNTS:
            rng = np.random.default_rng(0)
            train, new = rng.permutation(pool)[:count], rng.permutation(test)[:TEST_SIGNALS]
            matrices = rng.standard_normal((len(SNRS), rows, train.shape[1]))
            sigmas = np.sqrt(train.var(axis=0).sum()) * 10 ** (-np.array(SNRS) / 20)
            for label, decoder in DECODERS.items():
                row = {"decoder": label, "data": name, "signals": len(train)}
                row |= outcome(decoder, train, matrices, sigmas, folder / "codec.npz")
                yield row | {"new_signal_match": match(new - train.mean(axis=0), train)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        found = compare(options.data, Path(folder))
        record("privacy", sorted(found, key=lambda row: list(DECODERS).index(row["decoder"])))
