"""Designs for a class or a quantity, and point sensors beside PySensors'.

    python benchmarks/prediction.py DATA --jobs 2
    python benchmarks/prediction.py DATA --cases mnist

DATA is a folder with mnist/, t10k-images-idx3-ubyte.gz, tecator.npz, sst.npz and the UCR leaves.
Each case records to prediction_CASE.csv. Only `mnist` holds times: CPU time on one thread.
"""

import functools
import warnings

import numpy as np
import scipy
from common import record_cases
from whole import timed

import csbench
from csbench.data import File
from csbench.data.given import signals_of
from csbench.designers import Supervised, WaterFilling
from csbench.pipeline.task import Trial

RIVALS = ["pca", "lda", "pls"]


def snr_for(sigma, signals):
    """The SNR at which rows of unit energy get this noise."""
    variation = Trial(0, 0, 0, None, zero_level=None).task(signals).variation
    return 10 * np.log10(np.mean(variation**2) / sigma**2)


def images(data, **settings):
    return File(
        data / "mnist/train-images-idx3-ubyte.gz",
        target_path=data / "mnist/train-labels-idx1-ubyte.gz",
        **settings,
    )


def spectra(data):
    own = np.load(data / "tecator.npz")
    targets = {"targets": own["fat_train"], "test_targets": own["fat_test"]}
    return csbench.Dataset(own["x_train"], test=own["x_test"], **targets)


def mnist(data):
    """Each time is that of a whole run, with the reading of the files and the full signal."""
    test = {"test_path": data / "t10k-images-idx3-ubyte.gz"}
    source = images(data, **test, test_target_path=data / "mnist/t10k-labels-idx1-ubyte.gz")
    pixels = source.load().signals
    settings = {"data": source, "trials": 1}
    settings["snr_db"] = 10 * np.log10(np.mean((pixels / pixels.max()) ** 2) / 0.1**2)
    rivals = csbench.run("predict", designers=RIVALS, rows=[4, 8], full_signal=False, **settings)
    errors = 100 * rivals.trials.set_index(["rows", "designer"])["error_rate"]
    for rows, constraint in ((8, None), (8, "sign"), (4, None)):
        designers = [Supervised(constraint)]
        found, seconds = timed(csbench.run, "predict", designers=designers, rows=rows, **settings)
        own = 100 * found.trials.iloc[0][["error_rate", "error_rate_full"]]
        row = {"rows": rows, "entries": "±1" if constraint else "any", "seconds": seconds}
        row |= {"supervised": own["error_rate"], "full": own["error_rate_full"]}
        yield row | ({} if constraint else errors[rows].to_dict())


def tecator(data):
    given = spectra(data)
    designers = {name: name for name in RIVALS} | {"supervised": Supervised()}
    designers |= {f"supervised, {c}": Supervised(c) for c in ("nonnegative", "smooth:10")}
    snr_db = snr_for(0.01, signals_of(csbench.Dataset(given.signals)))
    settings = {"designers": designers, "rows": [2, 3], "snr_db": snr_db, "trials": 3}
    trials = csbench.run("predict", data=given, **settings).trials
    assert np.allclose(trials["sigma"], 0.01, rtol=0.02)
    means = trials.pivot_table("rmse", "designer", "rows", sort=False).add_prefix("rows_")
    yield from means.reset_index().to_dict("records")


def grid(name, load, data):
    """`excess` is how far the paired 95% interval lies above 1.1 times the best rival."""
    settings = {"rows": [1, 4, 16], "snr_db": [10, 25, 40], "trials": 3, "full_signal": False}
    trials = csbench.run(
        "predict", data=load(data), designers=["supervised", *RIVALS], **settings
    ).trials
    score = "rmse" if "rmse" in trials else "error_rate"
    for (rows, snr_db), own in trials.groupby(["rows", "snr_db"]):
        table = own.pivot(index="trial", columns="designer", values=score)
        rival = table[RIVALS].mean().idxmin()
        gaps = table["supervised"] - 1.1 * table[rival]
        low = gaps.mean() - scipy.stats.t.ppf(0.975, len(gaps) - 1) * gaps.sem()
        yield {"data": name, "rows": rows, "snr_db": snr_db, "rival": rival} | {
            "supervised": table["supervised"].mean(),
            "best": table[rival].mean(),
            "ratio": table["supervised"].mean() / table[rival].mean(),
            "excess": max(low, 0),
        }


def leaves(data):
    return File(
        data / "ucr_SwedishLeaf_TRAIN", test_path=data / "ucr_SwedishLeaf_TEST", target_column=0
    )


class PySensors:
    """Its sensors for recovery, or for classes, on a basis of principal directions."""

    def design(self, secants, rows, energy, seed):
        import pysensors

        model = pysensors.SSPOR(pysensors.basis.SVD(rows, random_state=0), n_sensors=rows)
        model.fit(secants.signals - secants.signals.mean(axis=0), seed=0)
        return csbench.Design(np.eye(secants.dimension)[model.get_selected_sensors()])


class PySensorsForClasses:
    def __init__(self, modes):
        self.modes = modes

    def design(self, secants, rows, energy, seed, targets):
        import pysensors

        model = pysensors.SSPOC(pysensors.basis.SVD(self.modes, random_state=0), n_sensors=rows)
        model.fit(secants.signals, targets, quiet=True)
        return csbench.Design(np.eye(secants.dimension)[model.get_selected_sensors()])


def sensors(data):
    """The last quarter of the months is tested. PySensors' basis for classes is tuned."""
    stored = np.load(data / "sst.npz")
    fields = stored["anomaly"].reshape(len(stored["anomaly"]), -1)[:, ~stored["land"].ravel()]
    shared = {"rows": [4, 8, 16], "snr_db": 20, "trials": 3, "test_signals": "all"}
    designers = {"pysensors": PySensors(), "qr": "qr_sensors", "ours": WaterFilling("sensors")}
    sea = csbench.Dataset(fields[:300], test=fields[300:])
    first = csbench.run("recovery", data=sea, designers=designers, decoders=["lmmse"], **shared)
    tuned = [PySensorsForClasses(modes) for modes in (10, 20, 40)]
    designers |= {"pysensors": tuned, "ours": Supervised("sensors")}
    second = csbench.run("predict", data="digits", designers=designers, full_signal=False, **shared)
    for job, score, results in (
        ("sea, MSE", "mse", first),
        ("digits, errors", "error_rate", second),
    ):
        assert (results.trials["status"] == "ok").all()
        means = results.trials.pivot_table(score, "rows", "designer").reset_index()
        yield from means.assign(job=job).to_dict("records")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    loads = {"mnist": functools.partial(images, count=6000), "digits": lambda data: "digits"}
    loads |= {"leaves": leaves, "tecator": spectra}
    cases = {f"grid_{name}": functools.partial(grid, name, load) for name, load in loads.items()}
    cases |= {"sensors": sensors, "tecator": tecator, "mnist": mnist}
    record_cases("prediction", cases, __doc__, timed=["mnist"])
