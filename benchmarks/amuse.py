"""AMUSE's tuned path against the literal form of Algorithm 1: time and peak memory, one thread."""

import argparse
import sys
import time
import tracemalloc
from pathlib import Path

from common import record

import csbench
from csbench.core.linalg import single_thread
from csbench.designers import Amuse

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from literal_amuse import literal_amuse


def tuned_amuse(secants, rows, energy):
    return Amuse().design(secants, rows, energy)


def seconds(method, signals, count, rows, energy):
    started = time.perf_counter()
    method(csbench.Secants(signals, count), rows, energy)
    return time.perf_counter() - started


def peak_megabytes(method, signals, count, energy):
    tracemalloc.start()
    method(csbench.Secants(signals, count), 3, energy)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare(name, signals, count, rows, energy, repeats):
    times = [
        min(seconds(method, signals, count, rows, energy) for _ in range(repeats))
        for method in (tuned_amuse, literal_amuse)
    ]
    return {
        "data": name,
        "secants": count,
        "rows": rows,
        "energy": energy,
        "tuned_seconds": times[0],
        "literal_seconds": times[1],
        "speedup": times[1] / times[0],
        "tuned_mb": peak_megabytes(tuned_amuse, signals, count, energy),
        "tuned_mb_10x_secants": peak_megabytes(tuned_amuse, signals, 10 * count, energy),
        "literal_mb": peak_megabytes(literal_amuse, signals, count, energy),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", nargs="?", help="the MNIST test images, in any format")
    path = parser.parse_args().mnist
    with single_thread():
        rows = [compare("squares", csbench.translating_squares(), 2000, 80, 25.0, repeats=5)]
        if path:
            images = csbench.load_signals(path)[:2000]
            rows.append(compare("2,000 MNIST images", images, 20_000, 80, 60.0, repeats=3))
    record("amuse", rows)


if __name__ == "__main__":
    main()
