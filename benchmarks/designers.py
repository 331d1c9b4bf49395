"""Quality, time and memory of the optimising designers, beside PCA from the same run.

    python benchmarks/designers.py t10k-images-idx3-ubyte.gz
    python benchmarks/designers.py t10k-images-idx3-ubyte.gz --cases mnist4000 mnist10000

Each case records to designers_CASE.csv. Each measurement has its own process.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from common import record
from scipy.spatial.distance import cdist, pdist

import csbench
from csbench.core.linalg import energy_of, single_thread
from csbench.designers import Minimax, NuMax, Pca, Sdp
from csbench.fitting.best_scale import best_scaled
from csbench.secants import pair_set

# Past this many signals, the RIC is checked on the pairs of these signals with all the others.
CHECKED_SIGNALS = 10_000
PARTLY_CHECKED = 500
# δ and the trace that the code of NuMax's authors reaches.
PUBLISHED = {"squares": {0.4: 17.17, 0.2: 24.04, 0.1: 27.58}, "mnist800": {0.2: 63.11}}


def load(name, mnist):
    if name == "squares":
        return csbench.translating_squares()
    if name == "small_squares":
        return csbench.translating_squares(8, 4)
    if name == "subpixel":
        return csbench.translating_squares(step=0.5)
    if name == "digits":
        from sklearn.datasets import load_digits

        return np.unique(load_digits().data, axis=0)
    images, count = csbench.load_signals(mnist), int(name.removeprefix("mnist"))
    if count <= len(images):
        return images[:count].copy()
    shifts = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1)][: -(-count // len(images))]
    copies = [np.roll(images.reshape(-1, 28, 28), shift, axis=(1, 2)) for shift in shifts]
    return np.concatenate(copies).reshape(-1, 784)[:count]


def gain_range(signals, matrix):
    """The least and the greatest gain, by SciPy's distances and none of csbench's code."""
    images = signals @ matrix.T
    checked = len(signals) if len(signals) <= CHECKED_SIGNALS else PARTLY_CHECKED
    lowest, highest = np.inf, 0.0
    for top in range(0, checked, 100):
        for side in range(top, len(signals), 100):
            rows, columns = slice(top, top + 100), slice(side, side + 100)
            lengths = cdist(signals[rows], signals[columns], "sqeuclidean")
            apart = lengths > 0
            gains = cdist(images[rows], images[columns], "sqeuclidean")[apart] / lengths[apart]
            lowest, highest = gains.min(initial=lowest), gains.max(initial=highest)
    return lowest, highest


def independent_ric(signals, matrix):
    lowest, highest = gain_range(signals, matrix)
    return max(1 - lowest, highest - 1)


def distortions(signals, matrix):
    return np.abs(pdist(signals @ matrix.T, "sqeuclidean") / pdist(signals, "sqeuclidean") - 1)


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def scaled_pca(secants, rows, energy):
    """PCA at its best scale within the budget, and its RIC."""
    design = best_scaled(pair_set(secants), Pca().design(secants, rows).matrix, rows, energy)
    return design.matrix, design.info["ric"]


def describe(signals, design, seconds, rows, energy):
    """A row of the table. Beyond the checked size, PCA is fitted and scored on a sample."""
    row = {
        "rows": len(design.matrix),
        "ric": design.info["ric"],
        "ric_checked": independent_ric(signals, design.matrix),
        "checked": "all pairs" if len(signals) <= CHECKED_SIGNALS else "some pairs",
        "energy": energy_of(design.matrix),
        "status": design.info["status"],
        "seconds": seconds,
        "peak_mb": peak_megabytes(),
    }
    count = None if len(signals) <= CHECKED_SIGNALS else 1_000_000
    (_, ric), taken = timed(lambda: scaled_pca(csbench.Secants(signals, count), rows, energy))
    return row | {"pca_ric": ric, "pca_pairs": count or "all", "pca_seconds": taken}


def minimax(signals, rows, energy, target, threads=1):
    designer = Minimax(threads=threads)
    design, seconds = timed(lambda: designer.design(csbench.Secants(signals), rows, energy))
    row = describe(signals, design, seconds, rows, energy)
    return {"budget": energy, "target_ric": target, "threads": threads} | row


def numax(signals, delta, published):
    design, seconds = timed(lambda: NuMax().solve(csbench.Secants(signals), delta))
    row = describe(signals, design, seconds, len(design.matrix), None)
    return {"delta": delta, "published_energy": published} | row


def numax_for_rows(signals, rows):
    design, seconds = timed(lambda: NuMax().design(csbench.Secants(signals), rows))
    return {"delta": design.info["delta"]} | describe(signals, design, seconds, rows, None)


def bound(signals, energy, with_sdp):
    floor, seconds = timed(lambda: csbench.lower_bound(csbench.Secants(signals), energy))
    row = {"budget": energy, "lower_bound": floor, "seconds": seconds, "peak_mb": peak_megabytes()}
    secants = csbench.Secants(signals)
    design, seconds = timed(lambda: Minimax().design(secants, 40, energy))
    row |= {"minimax_40_rows": independent_ric(signals, design.matrix), "minimax_seconds": seconds}
    if with_sdp:
        design, seconds = timed(lambda: Sdp().design(secants, 40, energy))
        row |= {"sdp_optimum": design.info["optimum"], "sdp_seconds": seconds}
    return row


def held_out(signals, training, count, rows, shuffle):
    """Distortion among the signals after the first `training`, which no designer sees."""
    if shuffle:
        signals = np.random.default_rng(0).permutation(signals)
    secants = csbench.Secants(signals[:training], count)
    row = {"signals": training, "secants": len(secants), "rows": rows}
    for name in ("pca", "minimax", "regularised"):
        started = time.perf_counter()
        if name == "pca":
            matrix, ric = scaled_pca(secants, rows, None)
        else:
            design = Minimax(regularise=name == "regularised").design(secants, rows)
            matrix, ric = design.matrix, design.info["ric"]
        row[f"{name}_seconds"] = time.perf_counter() - started
        unseen = distortions(signals[training:], matrix)
        row[f"{name}_ric"], row[f"{name}_test_ric"] = ric, unseen.max()
        row[f"{name}_test_p99"] = np.quantile(unseen, 0.99)
        centred = matrix / np.median(secants.gains(matrix)) ** 0.5
        row[f"{name}_centred_p99"] = np.quantile(distortions(signals[training:], centred), 0.99)
    return row | {"strength": design.info["strength"]}


CASES = {
    "squares": [
        (minimax, "squares", 10, None, 0.15),
        (minimax, "squares", 20, None, 0.045),
        (minimax, "squares", 10, 25.0, 0.176),
    ],
    "mnist800": [(minimax, "mnist800", 25, None, 0.2), (minimax, "mnist800", 42, None, 0.1)],
    "numax": [
        *[(numax, data, *pair) for data, table in PUBLISHED.items() for pair in table.items()],
        (numax_for_rows, "squares", 20),
    ],
    "bound": [
        *[(bound, "squares", energy, False) for energy in (15.0, 20.0, 25.0)],
        *[(bound, "small_squares", energy, True) for energy in (5.0, 10.0)],
    ],
    "held_out": [
        (held_out, "mnist1600", 800, None, 42, False),
        (held_out, "mnist1600", 800, 3000, 30, False),
        (held_out, "mnist1000", 200, None, 30, False),
        (held_out, "digits", 1350, 2000, 20, True),
        (held_out, "digits", 100, None, 20, True),
        (held_out, "subpixel", 200, 1000, 15, True),
        (held_out, "squares", 60, None, 12, True),
    ],
    "mnist4000": [(minimax, "mnist4000", 60, None, 0.115, threads) for threads in (1, 2)],
    "mnist10000": [(minimax, "mnist10000", 60, None, None)],
    "mnist60000": [(minimax, "mnist60000", 60, None, None)],
}


def measure(mnist, function, data, *arguments):
    signals = load(data, mnist)
    with single_thread():
        return {"data": data} | function(signals, *arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("mnist", help="the MNIST test images")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES)[:5])
    options = parser.parse_args()
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for case in options.cases:
            rows = [pool.submit(measure, options.mnist, *job).result() for job in CASES[case]]
            record(f"designers_{case}", rows)


if __name__ == "__main__":
    main()
