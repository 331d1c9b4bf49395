"""Whole images and recordings, on the benchmarks that the field publishes.

    python benchmarks/whole.py DATA
    python benchmarks/whole.py DATA --cases speed_images speed_tv

DATA is a folder with T91/, Set11/, mitdb/train/, mitdb/test/, and ISTA-Net's matrices as
istanet_phi_0_4_1089.mat and istanet_phi_0_10_1089.mat. Each case records to whole_CASE.csv. Only
the cases named speed_ hold times, which are CPU time on one thread.
"""

import functools
import resource
import time
from dataclasses import dataclass

import numpy as np
from common import record_cases
from whole_peers import speed_tv

import csbench
from csbench import Dataset, Wholes
from csbench.data import File
from csbench.decoders import Bsbl, PatchPrior
from csbench.designers import Hadamard, MatrixFile, SparseBinary, WaterFilling
from csbench.operators import BlockDiagonal

# The rows for a block of 33 × 33 that papers call 4, 10 and 25%.
ROWS = [43, 109, 272]
# bsbl fits each window anew, so it is also run on one window in this many.
THINNING = 8


@functools.cache
def images(data):
    return File(data / "T91", test_path=data / "Set11").wholes()


@functools.cache
def learned(data):
    """The prior that a run learns from T91, and the time that this takes."""
    train = images(data).train
    rows = np.array([image[0, :8] for image in train.values()])  # Only `sources` is used.
    return timed(PatchPrior().learn, Dataset(rows, sources=train))


@dataclass
class Trained:
    """`patch_prior` with its prior, so that several runs need not each learn it."""

    takes_operators = True

    prior: dict
    image_shape: tuple | None = None

    def decode(self, matrix, y, sigma, train):
        return PatchPrior(image_shape=self.image_shape).decode(matrix, y, sigma, prior=self.prior)


def timed(function, *arguments, **keywords):
    started = time.process_time()
    return function(*arguments, **keywords), time.process_time() - started


def scores(data, wholes, matrix, designer, others, **settings):
    decoders = {name: name for name in others} | {"patch_prior": Trained(learned(data)[0])}
    trials = csbench.run(
        "reconstruct", data=wholes, designers=[designer], decoders=decoders, peak=255, **settings
    ).trials
    for ratio, found in trials.set_index("decoder").groupby("ratio"):
        row = {"matrix": matrix, "percent": round(100 * ratio)}
        best = found.loc["patch_prior"]
        row["true_percent"] = round(100 * best["true_ratio"], 2)
        yield row | found["psnr_db"].round(2).to_dict() | {"ssim": round(best["ssim"], 4)}


def designed(data):
    return scores(data, images(data), "designed", WaterFilling(), ["lmmse"], block=33, rows=ROWS)


def designed_32(data):
    """The protocol of CSNet+ and DGUNet+."""
    rows = [41, 102, 256]
    return scores(data, images(data), "designed", WaterFilling(), ["lmmse"], block=32, rows=rows)


def signs(data):
    designer = WaterFilling(constraint="sign")
    return scores(data, images(data), "designed ±1", designer, ["lmmse"], block=33, rows=ROWS)


def gaussian(data):
    for percent, rows in ((4, 43), (10, 109)):
        designer = MatrixFile(data / f"istanet_phi_0_{percent}_1089.mat")
        yield from scores(
            data, images(data), "ISTA-Net's Gaussian", designer, ["lmmse"], block=33, rows=rows
        )


def camera(data):
    small = {name: image for name, image in images(data).test.items() if image.shape == (256, 256)}
    wholes, others = Wholes(images(data).train, small), ["least_squares", "wavelet_l1", "tv_fast"]
    for order in ("zigzag", "variance"):
        yield from scores(data, wholes, order, Hadamard(order), others, ratio=0.1)


def ecg(data):
    whole = File(data / "mitdb/train", test_path=data / "mitdb/test").wholes()
    thinned = {
        name: record[: len(record) // 512 * 512].reshape(-1, 512)[::THINNING].ravel()
        for name, record in whole.test.items()
    }
    for windows, test, more in (("all", whole.test, []), (f"1 in {THINNING}", thinned, ["bsbl"])):
        trials = csbench.run(
            "reconstruct",
            data=Wholes(whole.train, test),
            designers=["sparse_binary"],
            decoders=["lmmse", "mixture", *more],
            block=512,
            rows=[102, 256],
            zero_level=1024,
        ).trials
        for rows, found in trials.set_index("decoder").groupby("rows"):
            yield {"rows": rows, "windows": windows} | found["prd"].round(2).to_dict()


def as_sent(y):
    """What ecg-codec's encoder leaves of 32 windows' sums: it drops low bits, and then clips."""

    def first_within(share, exact, tries):
        errors = [np.linalg.norm(each - exact) / np.linalg.norm(exact) for each in tries]
        return next((index for index, error in enumerate(errors) if error <= share), -1)

    floors = [y // step * step for step in (64, 32, 16, 8, 4, 2)]
    y = floors[first_within(0.01, y, floors)]
    clips = [y.clip(y.mean() - k * y.std(), y.mean() + k * y.std()) for k in range(3, 8)]
    return clips[first_within(0.02, y, clips)]


def ecg_quantised(data):
    """`bsbl` under the published protocol: quantised sums, and 20 rounds."""
    records = File(data / "mitdb/train", test_path=data / "mitdb/test").wholes().test.values()
    cut = [record[: len(record) // 512 * 512].reshape(-1, 512) - 1024 for record in records]
    for rows, published in ((102, 18.85), (256, 4.87)):
        matrix = SparseBinary().design(csbench.Secants(cut[0]), rows).pattern
        prds = {"exact": [], "quantised": []}
        for windows in cut:
            y, chosen = windows @ matrix.T, windows[::THINNING]
            sent = np.vstack([as_sent(y[top : top + 32]) for top in range(0, len(y), 32)])
            for name, sums in (("exact", y), ("quantised", sent)):
                found = Bsbl(rounds=20).decode(matrix, sums[::THINNING]).signals
                prds[name].append(100 * np.linalg.norm(found - chosen) / np.linalg.norm(chosen))
        yield {"rows": rows, "published": published} | {k: np.mean(v) for k, v in prds.items()}


def speed_images(data):
    """The larger images are mirrored copies of the smallest."""

    def row(work, seconds, pixels):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        each = seconds * 256**2 / pixels if pixels else np.nan
        return {"work": work, "seconds": seconds, "seconds_a_65536": each, "peak_mb": peak}

    prior, seconds = learned(data)
    yield row("learning from T91", seconds, None)
    small, matrix = (
        images(data).test["cameraman"],
        np.random.default_rng(0).normal(size=(109, 1089)),
    )
    sensors = {"256 × 256, in blocks": (BlockDiagonal(matrix, small.shape, (33, 33)), 256)} | {
        f"{side:,} × {side:,}, Hadamard": (Hadamard().operator((side, side), side**2 // 10), side)
        for side in (256, 1024)
    }
    for work, (operator, side) in sensors.items():
        y = operator @ np.pad(small, (0, side - 256), "symmetric").ravel()
        decoder = PatchPrior(image_shape=(side, side))
        yield row(work, timed(decoder.decode, operator, y, prior=prior)[1], side**2)


CASES = {
    f.__name__: f
    for f in (
        speed_images,
        speed_tv,
        designed,
        designed_32,
        signs,
        gaussian,
        camera,
        ecg,
        ecg_quantised,
    )
}

if __name__ == "__main__":
    record_cases("whole", CASES, __doc__, timed=["speed_images", "speed_tv"])
