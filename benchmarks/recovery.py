"""Recovery error of the mixture decoder and of the designs made for it, beside PCA and lmmse.

    python benchmarks/recovery.py DATA
    python benchmarks/recovery.py DATA --cases mnist ecg

DATA is a folder with t10k-images-idx3-ubyte.gz, ucr_SwedishLeaf_TRAIN and _TEST, T91/, mitdb/train/
and mitdb/test/. Each case records to recovery_CASE.csv. Times are CPU time on one thread.
"""

import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
import scipy.io
import scipy.stats
from common import record_cases

import csbench
from csbench import Dataset, Secants
from csbench.core.linalg import with_energy
from csbench.core.split import split_indices
from csbench.data import Digits, File, Sparse, Squares
from csbench.data.pieces import Pieces
from csbench.data.split import split, without_duplicates
from csbench.decoders import LinearMmse, Mixture, Omp
from csbench.designers import Amuse, Gaussian, LeastError, Minimax, Pca, WaterFilling
from csbench.noise import CommonVariance

SNRS = (0, 10, 20, 30, 40)
# For each data set: the row counts, up to near n or the rank, and the number of splits.
GRID = {
    "digits": ((2, 8, 24, 60), 1),
    "squares": ((2, 8, 24, 58), 3),
    "subpixel squares": ((2, 8, 24, 78), 1),
    "leaves": ((2, 12, 48, 124), 1),
    "ECG windows": ((4, 24, 96, 250), 1),
    "image patches": ((4, 24, 96, 250), 1),
}


def recordings(folder):
    paths = sorted(folder.glob("*.mat"))
    return [scipy.io.loadmat(path)["val"].ravel() - 1024.0 for path in paths]


def windows(sources, length, stride):
    pieces = Pieces(sources, (length,), (stride,))
    signals, regions = pieces.cut(np.arange(pieces.count()))
    return Dataset(signals, regions=regions)


def load(name, data, seed=0):
    """The training signals as a Dataset, and the test signals."""
    if name == "ECG windows":
        test = windows(recordings(data / "mitdb/test"), 256, 2600).signals
        return windows(recordings(data / "mitdb/train"), 256, 1300), test
    if name == "image patches":
        patches = File(data / "T91", patch=16, stride=8, count=5000, shuffle_seed=0).load()
        patches = without_duplicates(patches)
        train, test = split_indices(len(patches.signals), patches.regions, 0.2, seed)
        return Dataset(patches.signals[train], regions=patches.regions[train]), patches.signals[
            test
        ]
    leaves = [data / f"ucr_SwedishLeaf_{part}" for part in ("TRAIN", "TEST")]
    source = {
        "digits": Digits(),
        "squares": Squares(),
        "subpixel squares": Squares(step=0.25),
        "sparse": Sparse(128, 6),
        "leaves": File(leaves[0], test_path=leaves[1], label_column=0),
    }[name]
    train, test = split(source.load(), 0.25, seed)
    # Few test signals are repeated, each time with new noise.
    return train, np.tile(test, (max(1, 400 // len(test)), 1))


def timed(function, *arguments, **keywords):
    started = time.process_time()
    return function(*arguments, **keywords), time.process_time() - started


def errors(recovery, signals):
    return np.mean((recovery.signals - signals) ** 2, axis=1)


def measure(matrix, signals, train, snr_db):
    return CommonVariance().measure(matrix, signals, train, snr_db, seed=1)


def mnist(data):
    """By the plain calls, so the first design pays for the prior. It runs first, for the memory."""
    images = csbench.load_signals(data / "t10k-images-idx3-ubyte.gz") / 255
    train, test = images[:8000], images[8000:]
    secants, noise = Secants(train, 20_000), np.random.default_rng(0).normal(size=(2000, 25))
    designers = [("least_error", LeastError()), ("water_filling", WaterFilling())]
    for name, designer in [*designers, ("pca", Pca()), ("gaussian", Gaussian())]:
        told = {"sigma": 0.1} if name in dict(designers) else {}
        design, seconds = timed(designer.design, secants, 25, 25.0, 0, **told)
        arguments = design.matrix, test @ design.matrix.T + 0.1 * noise, 0.1, train
        recovery, first_seconds = timed(Mixture().decode, *arguments)
        yield {
            "designer": name,
            "lmmse": errors(LinearMmse().decode(*arguments), test).mean(),
            "mixture": errors(recovery, test).mean(),
            "expected": recovery.expected_mse.mean(),
            "design_seconds": seconds,
            "first_seconds": first_seconds,
            "later_seconds": timed(Mixture().decode, *arguments)[1],
            "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
        }


def grid(data):
    for name, (row_counts, splits) in GRID.items():
        totals = np.zeros((len(row_counts), len(SNRS), 2))
        for seed in range(splits):
            train, test = load(name, data, seed)
            secants, prior = Secants(train.signals, 20_000), Mixture().learn(train)
            for i, j in np.ndindex(totals.shape[:2]):
                rows = row_counts[i]
                theirs = measure(
                    Pca().design(secants, rows, rows).matrix, test, train.signals, SNRS[j]
                )
                design = LeastError().design(secants, rows, rows, sigma=theirs.sigma, prior=prior)
                ours = measure(design.matrix, test, train.signals, SNRS[j])
                totals[i, j] += [
                    errors(Mixture().decode(*ours, prior=prior), test).mean(),
                    errors(LinearMmse().decode(*theirs, train.signals), test).mean(),
                ]
        for rows, ratios in zip(row_counts, totals[..., 0] / totals[..., 1], strict=True):
            columns = {f"db{snr}": round(r, 3) for snr, r in zip(SNRS, ratios, strict=True)}
            yield {"data": name, "rows": rows, **columns}


def matrices(secants, rows):
    designers = {"gaussian": Gaussian(), "pca": Pca(), "amuse": Amuse(), "minimax": Minimax(0.3)}
    for name, designer in designers.items():
        yield name, with_energy(designer.design(secants, rows, rows / 2).matrix, rows)


def awkward_data(data):
    """(name, training signals, test signals) where a mixture has little to gain or is misled."""
    rng = np.random.default_rng(1)
    train, test = load("digits", data)
    train = train.signals
    gaussian = rng.normal(size=(2500, 64)) * 0.9 ** np.arange(64)
    heavy = gaussian / np.sqrt(rng.chisquare(3, (2500, 1)) / 3)
    yield "digits", train, test
    yield "10 digits", train[:10], test
    yield "70 digits", train[:70], test
    yield "Gaussian", gaussian[:500], gaussian[500:]
    yield "Gaussian, offset 1e6", gaussian[:500] + 1e6, gaussian[500:] + 1e6
    yield "Student's t, 3 degrees", heavy[:500], heavy[500:]
    yield "digits, 10 outliers", np.vstack([train, 30 * rng.normal(size=(10, 64))]), test
    yield "test digits × 3", train, 3 * test
    yield "test digits − 0.2", train, test - 0.2
    yield "test digits inverted", train, 1 - test
    recording = recordings(data / "mitdb/train")[1]
    overlapping = np.unique(windows([recording[:2000]], 64, 1).signals, axis=0)
    later = windows([recording[100_000:160_000]], 64, 64).signals
    yield "ECG at stride 1, shuffled", rng.permutation(overlapping), later


def awkward(data):
    for name, train, test in awkward_data(data):
        secants, prior, ratios = Secants(train, 2000), Mixture().learn(Dataset(train)), {}
        for rows in (4, 16, 48):
            for designer, matrix in matrices(secants, rows):
                for snr in (0, 20, 40):
                    # The noise follows the signals' spread, or an offset would drown them.
                    measured = measure(matrix, test, train - train.mean(axis=0), snr)
                    ratios[f"{designer}, {rows} rows, {snr} dB"] = (
                        errors(Mixture().decode(*measured, prior=prior), test).mean()
                        / errors(LinearMmse().decode(*measured, train), test).mean()
                    )
        low, middle, high = np.quantile(list(ratios.values()), [0, 0.5, 1]).round(3)
        worst = max(ratios, key=ratios.get)
        yield {"data": name, "best": low, "median": middle, "worst": high, "where": worst}


def calibration(data):
    for name, (row_counts, _) in GRID.items():
        train, test = load(name, data)
        secants, prior = Secants(train.signals, 20_000), Mixture().learn(train)
        row = {"data": name, "rows": row_counts[2]}
        for label, designer in (("gaussian", Gaussian()), ("pca", Pca())):
            matrix = designer.design(secants, row["rows"], row["rows"]).matrix
            recovery = Mixture().decode(*measure(matrix, test, train.signals, 20), prior=prior)
            expected, actual = recovery.expected_mse, errors(recovery, test)
            row[f"{label}_ratio"] = round(expected.mean() / actual.mean(), 2)
            row[f"{label}_rank"] = round(scipy.stats.spearmanr(expected, actual).statistic, 2)
        yield row


def ecg(data):
    train, rng = windows(recordings(data / "mitdb/train"), 512, 256), np.random.default_rng(0)
    prior, fit_seconds = timed(Mixture().learn, train)
    tests = [windows([whole], 512, 512).signals for whole in recordings(data / "mitdb/test")]
    for rows in (102, 256):
        matrix = (rng.random((rows, 512)).argsort(axis=0) < 4).astype(float)
        row = {"rows": rows, "fit_seconds": fit_seconds}
        for name, decoder in (("lmmse", LinearMmse()), ("mixture", Mixture())):
            found = (decoder.decode(matrix, test @ matrix.T, prior=prior).signals for test in tests)
            pairs = zip(found, tests, strict=True)
            row[name] = 100 * np.mean([np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in pairs])
        yield row


def omp(data):
    cases = [("squares", 60, "dct", (16, 16)), ("digits", 24, "pixels", None)]
    for name, rows, basis, shape in [
        *cases,
        ("leaves", 24, "dct", None),
        ("sparse", 40, "pixels", None),
    ]:
        train, test = load(name, data)
        for designer, matrix in matrices(Secants(train.signals, 2000), rows):
            measured = measure(matrix, test[:200], train.signals, 20)
            row = {"data": name, "basis": basis, "rows": rows, "designer": designer}
            for label, guard in (("unguarded", False), ("guarded", True)):
                recovery = Omp(basis=basis, image_shape=shape, guard=guard).decode(*measured)
                row[label] = errors(recovery, test[:200]).mean()
            yield row


REPLAY = """
import sys, csbench
codec, test = csbench.Codec.load(sys.argv[1]), csbench.load_signals(sys.argv[2], label_column=0)
print(((codec.recover(codec.measure(test, noise_seed=1)).signals - test) ** 2).mean())
"""


def recommend(data):
    """Timed by the wall clock."""
    train, test = (data / f"ucr_SwedishLeaf_{part}" for part in ("TRAIN", "TEST"))
    command = [sys.executable, "-m", "csbench", "experiment=recommend", "rows=20", "snr_db=20"]
    command += ["data=file", f"data.path={train}", f"data.test_path={test}", "data.label_column=0"]
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        subprocess.run([*command, f"out={out}"], check=True, capture_output=True)
        seconds = time.perf_counter() - started
        fresh = subprocess.check_output([sys.executable, "-c", REPLAY, f"{out}/codec.npz", test])
        rows = csbench.load_results(out).set_index(["designer", "decoder"])
    (pair,) = rows.index[rows["chosen"].eq(True)]
    errors = {"reported": rows["mse"][pair], "pca_lmmse": rows["mse"]["pca", "lmmse"]}
    yield {"pair": " + ".join(pair), "seconds": seconds, "fresh": float(fresh)} | errors


CASES = {f.__name__: f for f in (mnist, grid, awkward, calibration, ecg, omp, recommend)}

if __name__ == "__main__":
    record_cases("recovery", CASES, __doc__)
