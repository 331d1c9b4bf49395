"""Complex basis pursuit, designs for steering vectors, and frames of least coherence.

    python benchmarks/complex_signals.py SLOANES
    python benchmarks/complex_signals.py --cases speed

SLOANES is the Game of Sloanes' table as a CSV file with the columns d, n and coherence. Only the
case `packings` needs it. Only `speed` records times, which are CPU time on one thread.
"""

import argparse
import itertools
import logging
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import scipy.stats
import spgl1
from common import RESULTS, record
from decoders import l1, timed

import csbench
from csbench import Secants
from csbench.core.coherence import coherence, welch_bound
from csbench.core.complex import standard_noise
from csbench.core.linalg import single_thread
from csbench.data import Sparse, Steering
from csbench.decoders import BasisPursuit
from csbench.designers import Gaussian, Grassmannian, Minimax, Pca
from csbench.fitting.best_scale import best_factor
from csbench.report.transition import half_success
from csbench.theory import donoho_tanner

BATCH = 10
# The table has eight decimals.
LAST_DECIMAL = Fraction(1, 10**8)


def matrices():
    rng = np.random.default_rng(100)
    gaussian = standard_noise(rng, (100, 256), True)
    return {
        "gaussian": gaussian,
        "partial Fourier": np.fft.fft(np.eye(256))[rng.permutation(256)[:100]],
        "steering": Steering(antennas=100, count=256).load().signals.T,
        "condition 10,000": np.logspace(0, -4, 100)[:, None] * gaussian,
    }


def problem(matrix, sparsity, snr_db, count):
    source = Sparse(length=256, sparsity=sparsity, count=max(count, 2), complex=True, seed=sparsity)
    clean = source.load().signals[:count] @ matrix.T
    sigma = np.sqrt(np.mean(abs(clean) ** 2)) * 10 ** (-snr_db / 20)
    y = clean + sigma * standard_noise(np.random.default_rng(101), clean.shape, True)
    return y, sigma * np.sqrt(scipy.stats.gamma.ppf(0.95, len(matrix)))


def pursuit(_):
    rows = []
    for name, matrix in matrices().items():
        statuses, differences = [], []
        for sparsity, snr_db in itertools.product((5, 20, 45, 80), (10, 30, 60, np.inf)):
            y, radius = problem(matrix, sparsity, snr_db, BATCH)
            fast = BasisPursuit(radius, "fast").decode(matrix, y)
            conic = BasisPursuit(radius).decode(matrix, y[:1])
            statuses += fast.status
            differences += [abs(l1(conic.signals) / l1(fast.signals[:1]) - 1).max()]
        counts = {"problems": len(statuses), "proved": statuses.count("ok")}
        rows.append({"matrix": name, **counts, "objective_difference": max(differences)})
    record("complex_pursuit", rows)


def steering(_):
    secants, rows = Secants(Steering().load().signals), []
    for count in (8, 16):
        rows.append({"rows": count})
        for designer in (Minimax(), Gaussian(), Pca()):
            gains = secants.gains(designer.design(secants, count).matrix)
            scaled = best_factor(gains.min(), gains.max()) * gains
            rows[-1][type(designer).__name__.lower()] = abs(scaled - 1).max()
    record("complex_steering", rows)


def frame(rows, length, circular=True):
    return Grassmannian().design(Secants(np.eye(2, length) * (1j if circular else 1)), rows).matrix


def exact_squared_coherence(matrix):
    """In rational arithmetic, so with no rounding at all."""
    real, imaginary = (np.frompyfunc(Fraction, 1, 1)(part) for part in (matrix.real, matrix.imag))
    same, crossed = real.T @ real + imaginary.T @ imaginary, real.T @ imaginary
    squares = (same**2 + (crossed - crossed.T) ** 2) / np.outer(same.diagonal(), same.diagonal())
    return squares[np.triu_indices(len(squares), 1)].max()


def packings(path):
    table = pd.read_csv(path).query("n <= 64")
    sample = table.iloc[np.sort(np.random.default_rng(0).choice(len(table), 60, replace=False))]
    rows, beaten = [], {}
    for d, n, best in sample[["d", "n", "coherence"]].itertuples(index=False):
        matrix = frame(d, n)
        square = exact_squared_coherence(matrix)
        row = {"size": f"{d} × {n}", "coherence": math.sqrt(square)}
        rows.append(row | {"percent_above": 100 * (row["coherence"] / best - 1)})
        if square < (Fraction(best) - LAST_DECIMAL) ** 2:
            beaten[row["size"]] = matrix
    above = np.array([row["percent_above"] for row in rows])
    summary = {"sizes": len(rows), "within_1": sum(above <= 1), "within_01": sum(above <= 0.1)}
    summary |= {"median": np.median(above), "worst": above.max(), "beaten": len(beaten)}
    record("complex_packings_each", rows)
    record("complex_packings", [summary])
    apart = [row for row in rows if row["percent_above"] > 1]
    record("complex_packings_apart", apart + [row for row in rows if row["size"] in beaten])
    named = {size.replace(" × ", "x"): matrix for size, matrix in beaten.items()}
    np.savez(RESULTS / "complex_packings_beaten.npz", **named)


def equiangular(_):
    real = [(3, 6), (5, 10), (6, 16), (7, 14), (7, 28), (9, 18), (13, 26), (15, 36)]
    circular = [(3, 9), (4, 13), (4, 16), (5, 21), (5, 25), (6, 31), (6, 36), (7, 49), (8, 64)]
    rows = []
    for field, sizes in (("real", real), ("complex", circular)):
        for d, n in sizes:
            excess = coherence(frame(d, n, field == "complex")) / welch_bound(d, n) - 1
            rows.append({"field": field, "size": f"{d} × {n}", "excess": excess})
    summary = []
    for field, found in pd.DataFrame(rows).groupby("field", sort=False):
        met = found["excess"] < 1e-5
        missed = [f"{row.size} by {row.excess:.1%}" for row in found[~met].itertuples()]
        summary.append({"field": field, "met": ", ".join(found["size"][met])})
        summary[-1]["missed"] = ", ".join(missed)
    record("complex_equiangular", summary)


def transition(_):
    rows = []
    for share in (0.25, 0.5, 0.75):
        rows.append({"undersampling": share})
        for field in ("real", "complex"):
            theory = donoho_tanner(share, complex=field == "complex")
            settings = {"undersampling": share, "sparsity_ratio": np.arange(0.15, 0.8, 0.05)}
            settings |= {"complex": field == "complex", "report": False}
            found = csbench.run("phase_transition", **settings).trials
            columns = found["sparsity"] / found["rows"], found["exact_rate"] * found["signals"]
            half = half_success(*(column.to_numpy() for column in (*columns, found["signals"])))
            rows[-1] |= {field: half, f"{field}_theory": theory}
    record("complex_transition", rows)


def solve_with_spgl1(matrix, y, radius):
    return np.array([spgl1.spg_bpdn(matrix, row, radius, iscomplex=True)[0] for row in y])


def speed(_):
    for backend in ("fast", "cvxpy"):
        BasisPursuit(backend=backend).decode(np.eye(2), 1j * np.ones(2))
    cases = [("gaussian", *case) for case in [(5, 20), (15, np.inf), (15, 30), (15, 60), (45, 30)]]
    cases += [("gaussian", 60, np.inf), ("partial Fourier", 15, 30), ("steering", 5, 30)]
    rows = []
    for name, sparsity, snr_db in cases:
        matrix = matrices()[name]
        y, radius = problem(matrix, sparsity, snr_db, BATCH)
        runs = [timed(BasisPursuit(radius, "fast").decode, matrix, y) for _ in range(5)]
        best, seconds = l1(runs[0][0].signals), np.median([seconds for _, seconds in runs])
        conic, conic_seconds = timed(BasisPursuit(radius).decode, matrix, y)
        peer, peer_seconds = timed(solve_with_spgl1, matrix, y, radius)
        rows.append(
            {"matrix": name, "sparsity": sparsity, "snr_db": snr_db}
            | {"fast_ms": 1e3 * seconds / BATCH, "times_cvxpy": conic_seconds / seconds}
            | {"times_spgl1": peer_seconds / seconds}
            | {"cvxpy_objective_difference": abs(l1(conic.signals) / best - 1).max()}
            | {"spgl1_objective_difference": abs(l1(peer) / best - 1).max()}
        )
    record("complex_speed", rows)
    sizes = [(3, 20), (7, 20), (5, 48), (8, 60), (40, 256)]
    seconds = [{"size": f"{d} × {n}", "seconds": timed(frame, d, n)[1]} for d, n in sizes]
    record("complex_speed_frames", seconds)


CASES = {f.__name__: f for f in (pursuit, steering, packings, equiangular, transition, speed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sloanes", nargs="?")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    if "packings" in arguments.cases and arguments.sloanes is None:
        parser.error("The case packings needs SLOANES.")
    logging.getLogger("spgl1").setLevel(logging.ERROR)
    with single_thread():
        for case in arguments.cases:
            CASES[case](arguments.sloanes)
