"""Basis pursuit's fast backend against cvxpy and spgl1.

Times are CPU time on one thread, set-up and checks included, imports and compilation not.
With --problems, checks both backends on pyCSalgos's 1,000 problems instead.
"""

import argparse
import logging
import time

import numpy as np
import scipy.io
import scipy.stats
import spgl1
from common import record

import csbench
from csbench.core.linalg import single_thread
from csbench.decoders import BasisPursuit
from csbench.designers import Amuse

BATCH = 100


def cases(large_peer_signals):
    """(matrix's name, matrix, signals' name, signals, SNR in dB, signals given to the peers)."""
    rng = np.random.default_rng(0)
    squares = csbench.translating_squares()
    secants = csbench.Secants(squares, count=2000, seed=0)
    matrices = {
        "gaussian": rng.normal(size=(100, 256)),
        "amuse": Amuse().design(secants, rows=100, energy=40.0, seed=0).matrix,
    }
    images = squares[np.arange(BATCH) % len(squares)]
    for name, matrix in matrices.items():
        yield name, matrix, "squares", images, np.inf, BATCH
        yield name, matrix, "squares", images, 30, BATCH
        yield name, matrix, "15-sparse", sparse_signals(rng, 256, 15), 30, BATCH
    large = rng.normal(size=(300, 1024))
    yield "gaussian", large, "50-sparse", sparse_signals(rng, 1024, 50), 30, large_peer_signals


def sparse_signals(rng, dimension, sparsity):
    values = np.pad(rng.normal(size=(BATCH, sparsity)), ((0, 0), (0, dimension - sparsity)))
    return rng.permuted(values, axis=1)


def timed(function, *arguments):
    started = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - started


def solve_with_spgl1(matrix, y, radius):
    return np.array([spgl1.spg_bpdn(matrix, row, radius)[0] for row in y])


def l1(signals):
    return np.abs(signals).sum(axis=1)


def compare_speed(matrix_name, matrix, signals_name, signals, snr_db, peer_signals):
    clean = signals @ matrix.T
    sigma = np.sqrt(np.mean(clean**2)) * 10 ** (-snr_db / 20)
    y = clean + sigma * np.random.default_rng(1).normal(size=clean.shape)
    radius = sigma * np.sqrt(scipy.stats.chi2.ppf(0.95, len(matrix)))

    runs = [timed(BasisPursuit(radius, "fast").decode, matrix, y) for _ in range(5)]
    fast, fast_seconds = runs[0][0], np.median([seconds for _, seconds in runs]) / len(y)
    conic, conic_seconds = timed(BasisPursuit(radius).decode, matrix, y[:peer_signals])
    peer, peer_seconds = timed(solve_with_spgl1, matrix, y[:peer_signals], radius)
    best = l1(fast.signals[:peer_signals])
    return {
        "size": "{} × {}".format(*matrix.shape),
        "matrix": matrix_name,
        "signals": signals_name,
        "snr_db": snr_db,
        "fast_ms": 1e3 * fast_seconds,
        "cvxpy_ms": 1e3 * conic_seconds / len(best),
        "spgl1_ms": 1e3 * peer_seconds / len(best),
        "times_cvxpy": conic_seconds / len(best) / fast_seconds,
        "times_spgl1": peer_seconds / len(best) / fast_seconds,
        "fallback_share": np.mean([status != "ok" for status in fast.status]),
        "cvxpy_objective_difference": np.abs(l1(conic.signals) / best - 1).max(),
        "spgl1_objective_difference": np.abs(l1(peer) / best - 1).max(),
    }


def check_problems(path):
    """Per backend: the worst case over all problems of each relative figure."""
    cells = scipy.io.loadmat(path)
    groups = zip(*(cells[key][0] for key in ("cellA", "cellY", "cellEps", "cellXr")), strict=True)
    problems = [
        (matrix, y, radius, answer)
        for matrix, ys, radii, answers in groups
        for y, radius, answer in zip(ys.T, radii[0], answers.T, strict=True)
    ]
    published = np.array([np.abs(answer).sum() for *_, answer in problems])
    rows, objectives = [], []
    for backend in ("fast", "cvxpy"):
        sizes, excesses, statuses = [], [], []
        for matrix, y, radius, _ in problems:
            recovery = BasisPursuit(radius, backend).decode(matrix, y)
            residual = np.linalg.norm(matrix @ recovery.signals[0] - y)
            excesses.append((residual - radius) / np.linalg.norm(y))
            sizes.extend(l1(recovery.signals))
            statuses.extend(recovery.status)
        objectives.append(np.array(sizes))
        rows.append(
            {
                "backend": backend,
                "problems": len(problems),
                "ok": statuses.count("ok"),
                "residual_over_radius": max(excesses),
                "objective_over_l1magic": (objectives[-1] / published - 1).max(),
            }
        )
    difference = np.abs(objectives[0] / objectives[1] - 1).max()
    return [row | {"backend_objective_difference": difference} for row in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", metavar="PATH", help="pycsalgos_BPtestdata.mat")
    parser.add_argument(
        "--large-peer-signals", type=int, default=5, help="signals for the peers at 300 × 1,024"
    )
    arguments = parser.parse_args()
    logging.getLogger("spgl1").setLevel(logging.ERROR)
    with single_thread():
        if arguments.problems:
            record("decoders_problems", check_problems(arguments.problems))
            return
        for backend in ("fast", "cvxpy"):
            BasisPursuit(backend=backend).decode(np.eye(2), np.ones(2))
        record("decoders", [compare_speed(*case) for case in cases(arguments.large_peer_signals)])


if __name__ == "__main__":
    main()
