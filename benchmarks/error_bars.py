"""Whether a codec's forecast is the true error, and its intervals cover 90% of the values.

    python benchmarks/error_bars.py DATA

DATA is a folder with the UCR leaves, Tecator, MNIST, the sea-surface field, mitdb and ecg12. Each
case records to error_bars_CASE.csv.
"""

import functools
import warnings

import numpy as np
from common import record_cases

import csbench
from csbench.data import Digits, File
from csbench.decoders import LinearMmse, Mixture
from csbench.designers import Pca

SHORTLIST = {"designers": ["water_filling", "pca", "gaussian"], "decoders": ["mixture", "lmmse"]}
MOST_TESTED = 1000


def judged(found, truth):
    errors = np.abs(found.signals - truth)
    return {
        "forecast_over_true": found.expected_mse.mean() / np.mean(errors**2),
        "coverage": np.mean(errors <= found.margin),
    }


def flat(load, rows, counts, data):
    """The signals are shuffled. The first are for training, and the last for the test."""
    signals = np.random.default_rng(0).permutation(load(data))
    for count in counts:
        train, test = signals[:count], signals[count:][-MOST_TESTED:]
        for snr_db in (10, 25, 40):
            results = csbench.run("recommend", data=train, rows=rows, snr_db=snr_db, **SHORTLIST)
            codec, chosen = results.codec(), results.trials.query("chosen").iloc[0]
            place = {"signals": count, "rows": rows, "snr_db": snr_db}
            found = judged(codec.recover(codec.measure(test, 1)), test)
            yield place | {"codec": f"{chosen['designer']} + {chosen['decoder']}"} | found
        # A matrix that the user learned from the same signals, outside any run.
        matrix = Pca().design(csbench.Secants(train), rows, rows).matrix
        for decoder in (LinearMmse(), Mixture()):
            own = csbench.Codec(matrix, decoder, codec.sigma, train)
            found = judged(own.recover(own.measure(test, 1)), test)
            yield place | {"codec": f"Codec(pca, {type(decoder).__name__})"} | found


def patients(load, block, rows, data):
    """Each test record by itself, and then all together."""
    wholes = load(data)
    settings = {"designers": ["sparse_binary"], "decoders": ["lmmse"], "snr_db": 40}
    codec = csbench.run("reconstruct", data=wholes, block=block, rows=rows, **settings).codec(0)
    sums = np.zeros(3)
    for name, signal in wholes.test.items():
        found = codec.recover(codec.measure_whole(signal, 1), shape=signal.shape)
        own, mse = judged(found, signal), np.mean((found.signals - signal) ** 2)
        sums += found.expected_mse[0], mse, own["coverage"] / len(wholes.test)
        yield {"record": name} | own
    yield {"record": "all", "forecast_over_true": sums[0] / sums[1], "coverage": sums[2]}


def leaves(data):
    parts = (csbench.load_signals(data / f"ucr_SwedishLeaf_{side}") for side in ("TRAIN", "TEST"))
    return np.vstack(list(parts))


def mitdb(data):
    return File(data / "mitdb/train", test_path=data / "mitdb/test").wholes()


def leads(data):
    records = File(data / "ecg12", channels=True).wholes().train
    names = np.random.default_rng(0).permutation(list(records))
    test, train = ({name: records[name][1] for name in part} for part in np.split(names, [10]))
    return csbench.Wholes(train, test)


def spectra(data):
    stored = np.load(data / "tecator.npz")
    return np.vstack([stored["x_train"], stored["x_test"]])


def sea(data):
    stored = np.load(data / "sst.npz")
    return stored["anomaly"].reshape(len(stored["anomaly"]), -1)[:, ~stored["land"].ravel()]


def mnist(data):
    return csbench.load_signals(data / "t10k-images-idx3-ubyte.gz", count=2000)


CASES = {
    "digits": functools.partial(flat, lambda data: Digits().load().signals, 16, (60, 150, 700)),
    "leaves": functools.partial(flat, leaves, 32, (60, 150, 500)),
    "tecator": functools.partial(flat, spectra, 6, (60, 120)),
    "sea": functools.partial(flat, sea, 10, (60, 200)),
    "mnist": functools.partial(flat, mnist, 40, (60, 1000)),
    "mitdb": functools.partial(patients, mitdb, 512, 154),
    "ecg12": functools.partial(patients, leads, 128, 32),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    record_cases("error_bars", CASES, __doc__)
