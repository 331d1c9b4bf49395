"""Designs under hardware's constraints, and nested ones, beside random and rounded matrices.

    python benchmarks/hardware.py DATA
    python benchmarks/hardware.py DATA --cases speed

DATA is a folder with t10k-images-idx3-ubyte.gz, ucr_SwedishLeaf_TRAIN and _TEST, mitdb/train/ and
mitdb/test/. Each case records to hardware_CASE.csv. Only speed has times: CPU time on one thread.
"""

from functools import partial

import numpy as np
from common import record_cases
from recovery import errors, load, measure, timed

import csbench
from csbench import Dataset, Secants
from csbench.constraints import Bounded, resolve
from csbench.core.complex import is_complex, standard_noise
from csbench.core.contracts import largest_gain
from csbench.core.linalg import energy_of, with_energy
from csbench.data import Steering
from csbench.decoders import Mixture
from csbench.designers import Bernoulli, LeastError, Minimax, QrSensors, WaterFilling
from csbench.fitting.constrained import Fitter
from csbench.fitting.goal import Goal

CONSTRAINTS = ["sign", "binary", "nonnegative", "bounded", "bits:3", "per_column:2"]
CONSTRAINTS += ["ones_per_column:2", "per_row:8", "sensors"]
ROWS, SNR_DB, RANDOM_DRAWS = 16, 20, 3
# The bound on the entries, over the root mean square of the free design's.
BOUND = 1.25
# The RIC is taken over all pairs of so many signals.
SIGNALS = 300


def mnist_images(data):
    return csbench.load_signals(data / "t10k-images-idx3-ubyte.gz") / 255


def best_ric(secants, matrix):
    gains = secants.gains(matrix)
    return np.ptp(gains) / (gains.max() + gains.min())


def speed(data):
    """By the plain calls, so the first design pays for the prior."""
    train, test = np.split(mnist_images(data), [8000])
    secants, noise = Secants(train, 20_000), np.random.default_rng(0).normal(size=(2000, 25))
    designers = {
        "least_error, ±1": partial(LeastError(constraint="sign").design, sigma=0.1),
        "water_filling, ±1": partial(WaterFilling("sign").design, sigma=0.1),
        "random ±1": Bernoulli().design,
    }
    for name, design in designers.items():
        made, seconds = timed(design, secants, 25, 25.0)
        y = test @ made.matrix.T + 0.1 * noise
        recovery, decode_seconds = timed(Mixture().decode, made.matrix, y, 0.1, train)
        times = {"design_seconds": seconds, "decode_seconds": decode_seconds}
        yield {"matrix": name, "mse": errors(recovery, test).mean()} | times


def signs(data):
    images = mnist_images(data)
    sets = {"squares": csbench.translating_squares(), "first 400 MNIST": images[:400]}
    for name, signals in (sets | {"last 400 MNIST": images[-400:]}).items():
        secants = Secants(signals)
        free = Minimax().design(secants, 30).matrix
        matrices = {
            "random": Bernoulli().design(secants, 30).matrix,
            "rounded": resolve("sign").project(free),
            "learned": Minimax(constraint="sign").design(secants, 30).matrix,
            "free": free,
        }
        yield {"data": name} | {key: best_ric(secants, each) for key, each in matrices.items()}


def nested(data):
    for name, signals, counts in (
        ("squares", csbench.translating_squares(), (10, 15, 20, 30, 40)),
        ("first 400 MNIST", mnist_images(data)[:400], (10, 20, 30, 40)),
    ):
        secants = Secants(signals)
        own = {rows: Minimax().design(secants, rows).matrix for rows in counts}
        wholes = {
            "cut": own[40],
            "nested": Minimax(prefixes=counts).design(secants, 40).matrix,
            "signs": Minimax(constraint="sign", prefixes=counts).design(secants, 40).matrix,
        }
        for rows in counts:
            row = {"data": name, "rows": rows, "own": best_ric(secants, own[rows])}
            row |= {key: best_ric(secants, whole[:rows]) for key, whole in wholes.items()}
            yield row | {"ratio": round(row["nested"] / row["own"], 2)}


def splits(data):
    """Each data set's name, training Dataset, test signals and constraints."""
    for name in ("digits", "leaves", "ECG windows"):
        yield name, *load(name, data), CONSTRAINTS
    vectors = Steering(count=399).load().signals
    yield "steering", Dataset(vectors[::2]), vectors[1::2], ["unit_modulus", "sign", "sensors"]


def compared(names, secants, design, score):
    """By constraint, the scores of random, rounded and learned matrices.

    `design` takes a constraint. `score` takes a matrix and the largest gain that it may be given.
    """
    free, rng = design(None).matrix, np.random.default_rng(0)
    table = {"none": {"learned": score(free, np.inf)}}
    for name in names:
        limit = BOUND * (energy_of(free) / free.size) ** 0.5
        constraint = Bounded(limit) if name == "bounded" else resolve(name)
        most, is_real = largest_gain(constraint), name != "unit_modulus"
        draws = (standard_noise(rng, free.shape, not is_real) for _ in range(RANDOM_DRAWS))
        rounded = Fitter(Goal([], most), constraint, rng).rounded
        random = [rounded(with_energy(draw, energy_of(free))) for draw in draws]
        table[name] = {
            "random": np.mean([score(matrix, most) for matrix in random], axis=0),
            "rounded": score(rounded(free.real if is_real else free), most),
            "learned": score(design(constraint).pattern, most),
        }
    return table | {
        "qr_sensors": {"learned": score(QrSensors().design(secants, ROWS).matrix, np.inf)}
    }


def linear_mse(matrix, train, test, sigma):
    """Of lmmse on the test signals, in the mean over the noise."""
    cross, centred = np.cov(train.T) @ matrix.conj().T, test - train.mean(axis=0)
    weights = cross @ np.linalg.inv(matrix @ cross + sigma**2 * np.eye(len(matrix)))
    missed = energy_of(centred - centred @ matrix.T @ weights.T) / len(test)
    return (missed + sigma**2 * energy_of(weights)) / test.shape[1]


def error_rows(train, test, names):
    secants = Secants(train.signals, 2000)
    sigma = measure(np.eye(ROWS, secants.dimension), test, train.signals, SNR_DB).sigma
    noise = sigma * np.random.default_rng(1).standard_normal((len(test), ROWS))

    def table(designer, error, **prior):
        def design(constraint):
            return designer(constraint=constraint).design(secants, ROWS, sigma=sigma, **prior)

        def score(matrix, most):
            return error(min(most, (ROWS / energy_of(matrix)) ** 0.5) * matrix)

        return compared(names, secants, design, score)

    def mixture_mse(matrix):
        recovery = Mixture().decode(matrix, test @ matrix.T + noise, sigma, prior=prior)
        return errors(recovery, test).mean()

    linear = partial(linear_mse, train=train.signals, test=test, sigma=sigma)
    tables = {"lmmse": table(WaterFilling, linear)}
    if not is_complex(test):
        prior = Mixture().learn(train)
        tables["mixture"] = table(LeastError, mixture_mse, prior=prior)
    for name in tables["lmmse"]:
        yield {"constraint": name} | {
            f"{decoder}_{kind}": round(mse / each["none"]["learned"], 2)
            for decoder, each in tables.items()
            for kind, mse in each[name].items()
        }


def distortion_rows(train, test, names):
    rng = np.random.default_rng(0)
    sides = (rng.permutation(np.unique(side, axis=0))[:SIGNALS] for side in (train.signals, test))
    secants, held_out = map(Secants, sides)

    def design(constraint):
        return Minimax(constraint=constraint).design(secants, ROWS)

    def score(matrix, most):
        gains = secants.gains(matrix)
        matrix = min(most, (2 / (gains.min() + gains.max())) ** 0.5) * matrix
        return secants.ric(matrix), held_out.ric(matrix)

    for name, scores in compared(names, secants, design, score).items():
        yield {"constraint": name} | {
            f"{side}_{kind}": round(ric, 3)
            for kind, rics in scores.items()
            for side, ric in zip(("train", "test"), rics, strict=True)
        }


def on_each_data_set(rows, data):
    return ({"data": name} | row for name, *split in splits(data) for row in rows(*split))


CASES = {f.__name__: f for f in (speed, signs, nested)} | {
    "errors": partial(on_each_data_set, error_rows),
    "distortion": partial(on_each_data_set, distortion_rows),
}

if __name__ == "__main__":
    record_cases("hardware", CASES, __doc__)
