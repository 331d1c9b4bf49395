"""What a calibration from a few references wins back, and what flaws cost with none.

    python benchmarks/calibration.py DATA

DATA is a folder with the UCR leaves, T91, Set11 and BSD68. Each case records to
calibration_CASE.csv.
"""

import itertools

import numpy as np
import scipy
from common import record_cases
from PIL import Image

import csbench
from csbench.data import Digits, File
from csbench.decoders import LinearMmse

SIDE = 64


def gain_and_offsets(data):
    """Gain 0.8 or 1.3, and offsets half as large as a reading varies. The references are unseen."""
    sides = (csbench.load_signals(data / f"ucr_SwedishLeaf_{side}") for side in ("TRAIN", "TEST"))
    sets = {"digits": (Digits().load().signals, 24), "leaves": (np.vstack(list(sides)), 32)}
    for (name, (signals, rows)), decoder, snr_db in itertools.product(
        sets.items(), ("lmmse", "mixture"), (20, 40)
    ):
        rng = np.random.default_rng(0)
        train, pool, test = np.split(rng.permutation(signals), [500, 700])
        settings = {"designers": ["pca"], "decoders": [decoder], "rows": rows, "snr_db": snr_db}
        codec, ratios = csbench.run("recommend", data=train, **settings).codec(), []
        for gain in (0.8, 1.3) * 3:
            offsets = 0.5 * codec.measure(train).std() * rng.standard_normal(rows)
            known = rng.permutation(pool)[:30]
            noise, own = (codec.sigma * rng.standard_normal((len(x), rows)) for x in (test, known))
            y = gain * codec.measure(test) + offsets + noise
            new = codec.calibrate(known, gain * codec.measure(known) + offsets + own)
            best = codec.recover((y - offsets) / gain, codec.sigma / gain)
            errors = [np.mean((r.signals - test) ** 2) for r in (codec.recover(y), new.recover(y))]
            ratios.append(np.divide(errors, np.mean((best.signals - test) ** 2)))
        before, after = np.transpose(ratios)
        yield {"data": name, "decoder": decoder, "snr_db": snr_db} | {
            "uncalibrated": before.mean(),
            "calibrated": after.mean(),
            "worst": after.max(),
        }


def thumbnails(folder):
    images = (Image.fromarray(image) for image in File(folder).wholes().train.values())
    return np.array([image.convert("F").resize((SIDE, SIDE), Image.LANCZOS) for image in images])


def camera(data):
    """Gain 0.8, a Gaussian blur, half a pixel's shift along each axis, and noise at 40 dB."""
    rng, train = np.random.default_rng(0), File(data / "T91", patch=SIDE, stride=16, count=5000)
    train = csbench.Dataset(train.load().signals, (SIDE, SIDE))
    pool, test = (thumbnails(data / name).reshape(-1, SIDE**2) for name in ("BSD68", "Set11"))
    matrix = rng.choice([-1.0, 1.0], (410, SIDE**2)) / SIDE
    sigma = 0.01 * np.sqrt(np.mean(train.signals**2))
    codec = csbench.Codec(matrix, LinearMmse(), sigma, train)

    def psnr(own, y):
        return np.mean(10 * np.log10(255**2 / np.mean((own.recover(y).signals - test) ** 2, 1)))

    for blur in (0.6, 1.0):
        line = scipy.ndimage.gaussian_filter1d(np.eye(SIDE), blur, 0)
        line = scipy.ndimage.shift(line, (0.5, 0), order=3, mode="nearest")
        true = 0.8 * (line.T @ matrix.reshape(-1, SIDE, SIDE) @ line).reshape(matrix.shape)
        y, seen = (x @ true.T + sigma * rng.standard_normal((len(x), 410)) for x in (test, pool))
        row = {
            "blur": blur,
            "true_matrix": psnr(csbench.Codec(true, LinearMmse(), sigma, train), y),
        }
        row["uncalibrated"] = psnr(codec, y)
        yield row | {
            f"references_{count}": psnr(codec.calibrate(pool[:count], seen[:count]), y)
            for count in (2, 5, 20)
        }


class Given:
    def __init__(self, matrix):
        self.matrix = matrix

    def design(self, secants, rows, energy, seed):
        return csbench.Design(self.matrix)


def drift(data):
    """The same random patterns, as 0 and 1 or as ±1, on patches of T91 and Set11."""
    source = File(data / "T91", test_path=data / "Set11", patch=32, count=4000, stride=16)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (256, 1024))
    signs[0] = 1
    designers = {"0/1": Given((signs + 1) / 2), "±1": Given(signs)}
    settings = {"rows": 256, "snr_db": 40, "decoders": ["lmmse"], "trials": 1, "test_signals": 500}
    flaws = {"flaws.drift": [0, 0.01, 0.03]}
    trials = csbench.run("recovery", data=source, designers=designers, **settings, **flaws).trials
    for name, rows in trials.groupby("designer"):
        each = zip(rows["flaws.drift"], rows["psnr_db"], strict=True)
        yield {"patterns": name} | {f"drift_{100 * at:g}": psnr for at, psnr in each}


if __name__ == "__main__":
    record_cases("calibration", {f.__name__: f for f in (gain_and_offsets, camera, drift)}, __doc__)
