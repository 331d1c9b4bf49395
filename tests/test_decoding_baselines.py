"""A baseline that dwarfs the signal, as from a converter, changes no decoder's error."""

from dataclasses import replace

import numpy as np
import pytest

from csbench import Dataset
from csbench.decoders import BasisPursuit, Bsbl, Muse, Omp, PatchPrior, TotalVariation, WaveletL1
from csbench.designers import Hadamard
from csbench.operators import BlockDiagonal, PerChannel

SHAPE, SIZE = (7, 11), 77  # A constant is many wavelets at such a size.
RNG = np.random.default_rng(0)
IMAGES = RNG.normal(size=(41, *SHAPE)).cumsum(axis=1).cumsum(axis=2).reshape(41, SIZE)
SIGNAL, TRAIN = IMAGES[0] - IMAGES[0].mean(), IMAGES[1:]
SENSORS = {
    "gaussian": RNG.normal(size=(36, SIZE)),
    "zeros and ones": RNG.integers(2, size=(36, SIZE)) * 1.0,
    "hadamard": Hadamard("random").operator(SHAPE, 36),
    "blocks": BlockDiagonal(RNG.normal(size=(8, 16)), SHAPE, (4, 4)),
}
DECODERS = [
    PatchPrior(2, 3, 12),
    WaveletL1(),
    WaveletL1(basis="dct"),
    TotalVariation(backend="fast"),
    TotalVariation(nonnegative=True),
    BasisPursuit(backend="fast", basis="haar"),
    BasisPursuit(basis="haar", nonnegative=True),
    Omp(basis="haar"),
    Muse(rounds=300, basis="dct"),
    Bsbl(11, 10),
]


def error(decoder, sensor, signal, train):
    found = decoder.decode(sensor, sensor @ signal, 0.3, train)
    assert set(found.status) <= {"ok", "fallback"}
    return np.sqrt(np.mean((found.signals[0] - signal) ** 2))


@pytest.mark.parametrize("sensor", SENSORS.values(), ids=list(SENSORS))
@pytest.mark.parametrize("decoder", DECODERS, ids=repr)
def test_the_error_is_that_without_the_baseline(decoder, sensor):
    decoder = replace(decoder, image_shape=SHAPE)
    plain = replace(decoder, nonnegative=False) if decoder.traits.nonnegative else decoder
    without = error(plain, sensor, SIGNAL, None if isinstance(decoder, Muse) else TRAIN)
    small, vast = (error(decoder, sensor, SIGNAL + by, TRAIN + by) for by in (1024, 1e9))
    assert vast == pytest.approx(small, rel=0.05)
    assert small < 1.3 * without


def test_where_a_constant_is_one_atom_the_answer_is_still_that_of_least_norm():
    matrix, settings = SENSORS["gaussian"], {"basis": "dct", "image_shape": SHAPE}
    exact = BasisPursuit(**settings).decode(matrix, matrix @ (SIGNAL + 100), 0.3).signals - 100
    found = WaveletL1(**settings).decode(matrix, matrix @ (SIGNAL + 1e8), 0.3).signals - 1e8
    np.testing.assert_allclose(found, exact, atol=0.02 * SIGNAL.std())


def test_the_patch_prior_needs_no_training_at_that_baseline():
    decoder, sensor = PatchPrior(2, 3, 12, image_shape=SHAPE), SENSORS["gaussian"]
    assert error(decoder, sensor, SIGNAL + 1e7, TRAIN) < 1.1 * error(decoder, sensor, SIGNAL, TRAIN)


def test_a_users_denoiser_sees_the_baseline():
    means = []

    def denoise(image, sigma):
        means.append(image.mean())
        return image

    decoder = PatchPrior(rounds=2, levels=(1, 1), denoiser=denoise)
    assert error(decoder, SENSORS["gaussian"], SIGNAL + 1024, None) < SIGNAL.std()
    assert means == pytest.approx([1024] * 2, abs=SIGNAL.std())


@pytest.mark.parametrize("decoder", DECODERS[:4], ids=repr)
def test_each_channel_may_have_its_own(decoder):
    decoder, signal = replace(decoder, image_shape=(2, *SHAPE)), np.tile(SIGNAL, 2)
    sensor = PerChannel([SENSORS["gaussian"], SENSORS["hadamard"]])
    prior = decoder.learn(Dataset(np.tile(TRAIN, 2)))
    errors = [
        np.linalg.norm(decoder.decode(sensor, sensor @ x, 0.3, prior=prior).signals - x)
        for x in (signal, signal + np.repeat([1e6, -3e4], SIZE))
    ]
    assert errors[1] < 1.3 * errors[0]


def test_no_baseline_is_made_up_where_the_matrix_hardly_sees_constants():
    matrix = SENSORS["gaussian"] - SENSORS["gaussian"].mean(axis=1, keepdims=True)
    along = matrix @ SIGNAL  # What a constant gives is tiny, and just like these measurements.
    matrix = matrix + 1e-6 * along[:, None]
    y = along + 0.01 * along.std() * np.random.default_rng(1).normal(size=36)
    assert (
        abs(WaveletL1(image_shape=SHAPE).decode(matrix, y, 0.3).signals).max()
        < 9 * abs(SIGNAL).max()
    )


@pytest.mark.parametrize("decoder", [WaveletL1(), Omp(basis="haar"), Bsbl(11, 5)], ids=repr)
def test_each_signal_of_a_batch_has_its_own(decoder):
    y = (SIGNAL + np.array([[0], [1e3], [-1e6]])) @ SENSORS["gaussian"].T
    alone = [decoder.decode(SENSORS["gaussian"], row, 0.3).signals[0] for row in y]
    np.testing.assert_array_equal(decoder.decode(SENSORS["gaussian"], y, 0.3).signals, alone)
