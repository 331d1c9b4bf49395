"""Adaptive sensing against fixed designs, at equal measurements.

    python benchmarks/adaptive.py DATA

DATA is a folder with T91, Set11, BSD68, mitdb and the UCR leaves. Each case records to
adaptive_CASE.csv. The cases `speed` and `search` hold times, which are CPU time on one thread.
"""

import numpy as np
from common import record_cases
from whole import images, scores, timed

import csbench
from csbench.data import File
from csbench.designers import Adaptive, Hadamard, WaterFilling


def set11(data):
    yield from scores(data, images(data), "adaptive", Adaptive(), [], block=32, rows=[102, 256])


def bsd68(data):
    """The images are 481 × 321. Without their last line and column, they are whole blocks."""
    test = File(data / "BSD68").wholes().train
    wholes = csbench.Wholes(images(data).train, {k: x[:-1, :-1] for k, x in test.items()})
    for name, designer in (("designed", WaterFilling()), ("adaptive", Adaptive())):
        yield from scores(data, wholes, name, designer, [], block=32, rows=102)


def hadamard(data):
    """The fixed order is the best of four on the test images, under lmmse."""
    settings = {"block": 32, "rows": 102, "snr_db": 20}
    orders = {o: Hadamard(o) for o in ("zigzag", "sequency", "cake_cutting", "variance")}
    trials = csbench.run(
        "reconstruct", data=images(data), designers=orders, decoders=["lmmse"], **settings
    ).trials
    best = trials["designer"][trials["psnr_db"].idxmax()]
    for name, designer in ((best, orders[best]), ("adaptive", Adaptive("hadamard"))):
        yield from scores(data, images(data), name, designer, ["lmmse"], **settings)


def ecg(data):
    wholes = File(data / "mitdb/train", test_path=data / "mitdb/test").wholes()
    causal = Adaptive(causal=True)
    for name, designer, block, rows in [
        ("pca", "pca", 512, [64, 102]),
        ("adaptive, causal", causal, 64, 8),
        ("adaptive, causal", causal, 60, 12),
    ]:
        settings = {"designers": [designer], "decoders": ["lmmse"], "zero_level": 1024}
        trials = csbench.run("reconstruct", data=wholes, block=block, rows=rows, **settings).trials
        for row in trials.to_dict("records"):
            found = {"true_percent": round(100 * row["true_ratio"], 2), "prd": round(row["prd"], 2)}
            yield {"design": name, "block": block} | found


def speed(data):
    image = images(data).test["cameraman"]
    wholes = csbench.Wholes(images(data).train, [image])
    settings = {"designers": ["adaptive"], "decoders": ["least_squares"], "block": 32, "rows": 102}
    codec = csbench.run("reconstruct", data=wholes, **settings).codec(0)
    for times in (1, 10):
        large = np.pad(image, [(0, 0), (0, 256 * (times - 1))], "symmetric")
        seconds = min(timed(codec.measure_whole, large)[1] for _ in range(3))
        yield {"pixels": large.size, "seconds": seconds, "seconds_a_65536": seconds / times}


def search(data):
    """The sweep tries every count from four below the answer, for the default shortlist."""
    source = File(data / "ucr_SwedishLeaf_TRAIN", test_path=data / "ucr_SwedishLeaf_TEST")
    results, seconds = timed(csbench.run, "recommend", data=source, target_mse=0.02)
    chosen = results.trials.query("chosen").iloc[0]
    row = {"rows": chosen["rows"], "seconds": seconds, "test_mse": chosen["mse"]}
    for rows in range(int(chosen["rows"]) - 4, 129):
        if csbench.run("recommend", data=source, rows=rows).trials["mse_validation"].min() <= 0.02:
            yield row | {"sweep_rows": rows}
            return


if __name__ == "__main__":
    cases = (set11, hadamard, bsd68, ecg, speed, search)
    record_cases("adaptive", {case.__name__: case for case in cases}, __doc__, ["speed", "search"])
