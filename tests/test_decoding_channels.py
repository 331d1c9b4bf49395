"""Signals with channels: every method takes them, and decoding together beats decoding apart."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
import scipy.fft
from skimage import data

from csbench import Dataset, InputError, Secants, decoders, designers
from csbench.decoders import BasisPursuit, PatchPrior, TotalVariation, WaveletL1
from csbench.operators import BlockDiagonal, PerChannel
from csbench.priors.bases import basis_matrix


def colours(photo, step):
    return photo[::step, ::step].transpose(2, 0, 1) * 1.0


def leads(seed, count, length):
    """Two sources with sharp steps, each mixed into all the channels."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(2, length)) * (rng.random(length) < 0.04)
    mixing = 1 + 0.5 * np.cos(np.outer(np.linspace(0, 3, count), [1, 2]) + rng.normal(size=2))
    return (mixing @ steps.cumsum(axis=1))[:, None]


# A training signal, a test signal and a block.
KINDS = {
    "colour": (colours(data.coffee(), 6), colours(data.astronaut(), 8)[:, :24, 16:40], (8, 8)),
    "leads": (leads(0, 12, 2000), leads(1, 12, 128), (1, 64)),
    "bands": (leads(2, 60, 400), leads(3, 60, 64), (1, 64)),
}


@pytest.mark.parametrize(
    ("decoder", "kind"),
    [(PatchPrior(6, rounds=12), kind) for kind in KINDS]
    + [(WaveletL1(basis="haar"), "colour"), (TotalVariation(backend="fast"), "leads")],
    ids=repr,
)
def test_together_beats_apart(decoder, kind):
    train, signal, block = KINDS[kind]
    matrices = np.random.default_rng(0).normal(size=(len(signal), 12, 64))
    sensor = PerChannel([BlockDiagonal(matrix, signal.shape[1:], block) for matrix in matrices])
    prior = decoder.learn(Dataset(np.eye(2), sources={"one": train}))

    def squared_error(operator, x):
        found = replace(decoder, image_shape=x.shape).decode(
            operator, operator @ x.ravel(), 0.1 * signal.std(), prior=prior
        )
        return np.sum((found.signals - x.ravel()) ** 2)

    assert squared_error(sensor, signal) < 0.85 * sum(map(squared_error, sensor.parts, signal))


@pytest.mark.parametrize("name", decoders.__all__)
@pytest.mark.parametrize("shape", [(3, 2, 4), (2, 1, 12)])
def test_every_decoder_explains_the_measurements_of_channels(name, shape):
    rng, decoder = np.random.default_rng(0), getattr(decoders, name)()
    own = {"image_shape": shape, "basis": "haar"}
    decoder = replace(decoder, **{key: own[key] for key in own if hasattr(decoder, key)})
    matrix, train = rng.normal(size=(10, 24)), rng.normal(size=(60, 24)).cumsum(axis=1)
    found = decoder.decode(matrix, matrix @ train[0], 0.0, train)
    assert found.status == ("ok",)
    misfit = np.linalg.norm(matrix @ (found.signals[0] - train[0]))
    assert misfit < (0.2 if name == "Muse" else 1e-3) * np.linalg.norm(matrix @ train[0])


@pytest.mark.parametrize("name", ["Elad", "DuarteSapiro", "Hadamard", "Dct", "Fourier"])
def test_designers_take_channels(name):
    secants = Secants(np.random.default_rng(0).normal(size=(30, 24)))
    matrix = getattr(designers, name)(image_shape=(3, 2, 4)).design(secants, 9).matrix
    assert np.linalg.matrix_rank(matrix) == 9
    assert abs(matrix).reshape(9, 3, 8).sum(axis=(0, 2)).all()


def test_a_basis_has_cosines_across_the_channels():
    cube = np.random.default_rng(0).normal(size=(3, 4, 5))
    expected = scipy.fft.dctn(cube, norm="ortho").ravel()
    np.testing.assert_allclose(cube.ravel() @ basis_matrix("dct", 60, cube.shape), expected)
    matrix = np.random.default_rng(1).normal(size=(25, 60))
    dense, fast = (
        kind(basis="haar", image_shape=cube.shape).decode(matrix, matrix @ cube.ravel()).signals
        for kind in (BasisPursuit, WaveletL1)
    )
    np.testing.assert_allclose(fast, dense, atol=0.02)


@pytest.mark.parametrize("isotropic", [True, False])
@pytest.mark.parametrize("shape", [(3, 3, 4), (3, 1, 12)])
@pytest.mark.parametrize("backend", ["cvxpy", "fast"])
def test_total_variation_joins_the_channels_steps(backend, shape, isotropic):
    rng, x = np.random.default_rng(0), cp.Variable(36)
    matrix, y = rng.normal(size=(14, 36)), rng.normal(size=14)
    pixels = np.eye(36).reshape(*shape, 36)
    down, across = (np.diff(pixels, axis=a, append=pixels.take([-1], a)) for a in (1, 2))
    groups = [np.vstack([down, across])] if isotropic else [down, across]
    variation = sum(cp.norm(g[:, i, j] @ x) for g in groups for i, j in np.ndindex(shape[1:]))
    least = cp.Problem(cp.Minimize(variation), [cp.norm(matrix @ x - y) <= 0.3]).solve("CLARABEL")
    decoder = TotalVariation(0.3, isotropic=isotropic, image_shape=shape, backend=backend)
    x.value = decoder.decode(matrix, y).signals[0]
    assert variation.value == pytest.approx(least, rel=2e-4)


@pytest.mark.parametrize("backend", ["cvxpy", "fast"])
def test_a_level_that_no_measurement_sees_is_zero_in_that_channel_alone(backend):
    step, matrices = np.repeat([0.0, 1], 10), np.random.default_rng(0).normal(size=(2, 10, 20))
    matrices[1] -= matrices[1].mean(axis=1, keepdims=True)
    sensor, decoder = PerChannel(matrices), TotalVariation(image_shape=(2, 1, 20), backend=backend)
    found = decoder.decode(sensor, sensor @ np.tile(step, 2)).signals[0]
    np.testing.assert_allclose(found, np.r_[step, step - 0.5], atol=1e-4)


def test_a_patch_prior_must_have_seen_as_many_channels():
    decoder = PatchPrior(1, image_shape=(2, 1, 8))
    prior = decoder.learn(Dataset(np.eye(2), sources={"a": leads(0, 3, 99)}))
    with pytest.raises(InputError, match="'channels' must have shape"):
        decoder.decode(np.eye(16), np.arange(16), prior=prior)
    with pytest.raises(InputError, match="same number of channels"):
        decoder.learn(Dataset(np.eye(2), sources={"a": leads(0, 3, 99), "b": leads(0, 2, 99)}))
