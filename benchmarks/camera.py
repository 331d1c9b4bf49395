"""Decoding with no word on the noise or the gain: a real camera, and simulated cases.

    python benchmarks/camera.py DATA
    python benchmarks/camera.py DATA --cases noise misfits

DATA is a folder with T91/, Set11/, BSD68/, mitdb/train/, mitdb/test/, t10k-images-idx3-ubyte.gz,
tecator.npz, and camera/. That holds the block camera of Kerviche, Zhu and Ashok, as published with
ReconNet: matrix.npy, and for each scene an array with a row for each of its 8 × 8 blocks. Each case
records to camera_CASE.csv.
"""

import itertools
import warnings

import numpy as np
from common import record_cases
from PIL import Image
from whole import Trained, images, learned

import csbench
from csbench import Dataset, Wholes
from csbench.data import File
from csbench.designers import Hadamard
from csbench.operators import to_blocks

SIDE, SCORED, MOST_SHIFT = 264, 240, 3


def psnr(answer, photo):
    """Of the middle, after the best shift, gain and offset: the scene was a print of the photo."""
    truth = np.array(Image.fromarray(photo.astype("f4")).resize((SIDE, SIDE), Image.BICUBIC))
    edge, errors = (SIDE - SCORED) // 2, []
    truth = truth[edge:-edge, edge:-edge].ravel()
    for shift in itertools.product(range(-MOST_SHIFT, MOST_SHIFT + 1), repeat=2):
        middle = np.roll(answer, shift, (0, 1))[edge:-edge, edge:-edge].ravel()
        errors.append(truth.var() * (1 - np.corrcoef(middle, truth)[0, 1] ** 2))
    return 10 * np.log10(255**2 / min(errors))


def scenes(data):
    matrix, rows = np.load(data / "camera/matrix.npy"), []
    photos = {name.partition(".")[0]: photo for name, photo in images(data).test.items()}
    settings = {"data": Wholes(images(data).train), "matrix": matrix, "shape": [SIDE, SIDE]}
    settings["decoders"] = {"lmmse": "lmmse", "patch_prior": Trained(learned(data)[0])}
    for path in sorted((data / "camera").glob("*.npy"), key=lambda path: path.name.lower()):
        if path.stem in photos:
            default = csbench.run("decode", measurements=np.load(path), **settings)
            exact = csbench.run("decode", measurements=np.load(path), sigma=0, **settings)
            found = default.trials.loc[0]
            row = {"scene": path.stem, "gain": found["gain"], "sigma": found["sigma"]}
            row["warned"] = int(found.notna()["misfit"])
            for at, name in enumerate(settings["decoders"]):
                row[name] = psnr(default.recovered(at), photos[path.stem])
                row[f"{name}_exact"] = psnr(exact.recovered(at), photos[path.stem])
            rows.append(row)
    means = {name: np.mean([row[name] for row in rows]) for name in list(rows[0])[3:]}
    return [*rows, {"scene": "mean"} | means]


def problems(data):
    """A name, the settings of `decode`, and sets of test signals, with a block or signal a row."""
    rng, train = np.random.default_rng(0), Wholes(images(data).train)

    def gaussian(rows, columns):
        return rng.normal(size=(rows, columns)) / np.sqrt(columns)

    def problem(matrix, train, **more):
        return {"matrix": matrix, "data": train, "decoders": ["lmmse"], **more}

    photos = [x[:256, :256] for x in File(data / "BSD68").wholes().train.values()][::17]
    blocks, whole = [to_blocks(x, (16, 16)) for x in photos], {"shape": [256, 256]}
    yield "photos, Gaussian", problem(gaussian(64, 256), train, **whole), blocks
    yield "photos, 0/1", problem(rng.integers(2, size=(64, 256)) / 16, train, **whole), blocks
    camera = Hadamard().operator((128, 128), 1638)
    at_once = problem(camera, train, shape=[128, 128], decoders=["tv_fast"])
    yield "photos at once, Hadamard", at_once, [x[::2, ::2].reshape(1, -1) for x in photos]

    ecg = File(data / "mitdb/train", test_path=data / "mitdb/test").wholes()
    records = [x[:25_600].reshape(-1, 256) for x in ecg.test.values()]
    yield "ECG", problem(gaussian(64, 256), Wholes(ecg.train), shape=25_600), records

    digits = File(data / "t10k-images-idx3-ubyte.gz").load().signals
    known, matrix = Dataset(digits[:4000], (28, 28)), gaussian(100, 784)
    yield "MNIST, 500 vectors", problem(matrix, known), np.split(digits[-2000:], 4)
    yield "MNIST, one vector", problem(matrix, known), np.split(digits[-4:], 4)
    few = Dataset(digits[:40], (28, 28))
    yield "MNIST, 40 training signals", problem(matrix, few), np.split(digits[-400:], 4)

    spectra = np.load(data / "tecator.npz")
    yield "Tecator", problem(gaussian(10, 100), spectra["x_train"]), [spectra["x_test"]]


def decoded(settings, y, **more):
    with warnings.catch_warnings(action="ignore"):
        results = csbench.run("decode", measurements=y, **settings | more)
    return results.trials.loc[0], results.recovered(0)


def measured(matrix, signals, snr_db, rng):
    """The SNR is that of the measurements' variation, so that no baseline counts."""
    y = (matrix @ signals.T).T
    sigma = (matrix @ (signals - signals.mean()).T).std() * 10 ** (-snr_db / 20)
    return y + sigma * rng.normal(size=y.shape), sigma


def noise(data):
    """The oracle is told sigma and the gain."""
    rng, levels = np.random.default_rng(1), [(np.inf, 1), (np.inf, 1000), (20, 1000)]
    for (name, settings, tests), (snr_db, gain) in itertools.product(problems(data), levels):
        found = []
        for signals in tests:
            y, sigma = measured(settings["matrix"], signals, snr_db, rng)
            row, answer = decoded(settings, gain * y)
            told = {s: decoded(settings, y, sigma=s)[1] for s in {sigma, 0}}
            answers = [answer / gain, told[sigma], told[0]]
            if len(signals) > 1 and answer.shape == (256, 256):
                answers = [to_blocks(each, (16, 16)) for each in answers]
            own, oracle, exact = (np.mean((x.ravel() - signals.ravel()) ** 2) for x in answers)
            estimates = row["sigma"] / gain / (sigma or np.nan), row["gain"] / gain
            found.append([*estimates, own / oracle, exact / oracle])
        sigmas, gains, errors, exacts = np.array(found, float).T
        yield {
            "case": name,
            "snr_db": snr_db,
            "true_gain": gain,
            "sigma": round(np.median(sigmas), 2),
            "gain": round(np.median(gains), 2),
            "error": round(errors.mean(), 2),
            "worst": round(errors.max(), 2),
            "exact": round(exacts.mean(), 2),
        }


def misfits(data):
    """How many sets of measurements, at 30 dB, get the warning."""
    rng = np.random.default_rng(2)
    for name, settings, tests in problems(data):
        matrix, row = settings["matrix"], {"case": name, "sets": len(tests)}
        (rows, size), side = matrix.shape, round(np.sqrt(matrix.shape[1]))
        faults = {
            "none": (matrix, np.arange(size)),
            "scrambled": (matrix, rng.permutation(size)),
            "rows": (matrix, np.arange(size)),
        }
        if isinstance(matrix, np.ndarray):
            faults["matrix"] = (rng.permuted(matrix), np.arange(size))
        if name.startswith(("photos", "MNIST")):
            faults["columns"] = (matrix, np.arange(size).reshape(side, side).T.ravel())
        for fault, (used, pixels) in faults.items():
            order = rng.permutation(rows) if fault == "rows" else slice(None)
            ys = (measured(used, signals[:, pixels], 30, rng)[0][:, order] for signals in tests)
            found = (decoded(settings, y, decoders=["least_squares"])[0] for y in ys)
            row[fault] = sum(each.notna()["misfit"] for each in found)
        yield row


if __name__ == "__main__":
    record_cases("camera", {f.__name__: f for f in (scenes, noise, misfits)}, __doc__)
