"""Water-filling against a numerical optimum, and the descent on the mixture decoder's error."""

import numpy as np
import pytest
import scipy.optimize
from hypothesis import given
from hypothesis import strategies as st

from csbench import Dataset, InputError, Secants, translating_squares
from csbench.core.linalg import energy_of, with_energy
from csbench.decoders import LinearMmse, Mixture
from csbench.designers import LeastError, Pca, WaterFilling
from csbench.fitting.descent import descend
from csbench.priors.clipping import Clipping
from csbench.priors.ensemble import Member
from csbench.priors.mixture_choice import Choice
from csbench.priors.mixture_error import MixtureError
from csbench.priors.posterior import Weighing

both = pytest.mark.parametrize("designer", [WaterFilling(), LeastError(steps=20)], ids=repr)


def coloured(seed, count=40, dimension=5):
    rng = np.random.default_rng(seed)
    return 3 + rng.normal(size=(count, dimension)) @ rng.normal(size=(dimension, dimension))


def linear_mse(matrix, covariance, sigma):
    precision = np.linalg.inv(covariance) + matrix.T @ matrix / sigma**2
    return np.trace(np.linalg.inv(precision)) / len(covariance)


@given(st.integers(0, 1000), st.integers(1, 6), st.sampled_from([0.3, 2, 10]))
def test_water_filling_is_the_numerical_optimum(seed, rows, sigma):
    signals = coloured(seed)
    covariance, design = (
        np.cov(signals.T),
        WaterFilling().design(Secants(signals), rows, 2.0, sigma=sigma),
    )
    found = scipy.optimize.minimize(
        lambda flat: linear_mse(with_energy(flat.reshape(rows, 5), 2.0), covariance, sigma),
        np.random.default_rng(seed).normal(size=rows * 5),
        tol=1e-7,
    )
    ours = linear_mse(design.matrix, covariance, sigma)
    assert energy_of(design.matrix) == pytest.approx(2)
    assert design.info["predicted_mse"] == pytest.approx(ours)
    assert ours * (1 - 1e-9) <= found.fun <= ours * (1 + 1e-4)


def test_the_predicted_error_is_the_linear_decoders():
    signals, rng = coloured(0, 20_000), np.random.default_rng(1)
    design = WaterFilling().design(Secants(signals, 10), 3, sigma=1.5)
    y = signals @ design.matrix.T + 1.5 * rng.normal(size=(20_000, 3))
    errors = LinearMmse().decode(design.matrix, y, 1.5, signals).signals - signals
    assert np.mean(errors**2) == pytest.approx(design.info["predicted_mse"], rel=0.02)


def test_without_noise_water_filling_is_pca():
    secants = Secants(coloured(0))
    design = WaterFilling().design(secants, 3)
    np.testing.assert_allclose(design.matrix, Pca("signals").design(secants, 3).matrix, atol=1e-9)
    tail = np.linalg.eigvalsh(np.cov(secants.signals.T))[:2]
    assert design.info["predicted_mse"] == pytest.approx(tail.sum() / 5)


@both
@pytest.mark.parametrize(("sigma", "used"), [(None, 5), (1e3, 1), (1e200, 1)])
def test_rows_without_energy_are_zero(designer, sigma, used):
    matrix = designer.design(Secants(coloured(0)), 7, sigma=sigma).matrix
    assert matrix.any(axis=1).tolist() == [True] * used + [False] * (7 - used)
    assert energy_of(matrix) == pytest.approx(7)


@both
def test_without_noise_the_rows_are_orthonormal(designer, squares):
    matrix = designer.design(Secants(squares), 6).matrix
    np.testing.assert_allclose(matrix @ matrix.T, np.eye(6), atol=1e-9)


@both
def test_a_prior_or_other_units_give_the_same_design(designer):
    signals = coloured(0) ** 3
    expected = designer.design(Secants(signals), 2, 3.0, sigma=5).matrix
    prior = Mixture().learn(Dataset(signals))
    given = designer.design(Secants(coloured(1)), 2, 3.0, sigma=5, prior=prior).matrix
    np.testing.assert_allclose(given, expected, atol=1e-12)
    scaled = designer.design(Secants(1e-9 * signals), 2, 3e6, sigma=5e-6).matrix
    np.testing.assert_allclose(scaled / 1e3, expected, atol=1e-4)


@both
@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"sigma": -1}, "sigma"),
        ({"prior": {}}, "prior has no"),
        ({"prior": np.eye(5)}, "prior must"),
    ],
)
def test_bad_keywords_are_refused(designer, wrong, message):
    with pytest.raises(InputError, match=message):
        designer.design(Secants(coloured(0)), 2, **wrong)


@pytest.mark.parametrize(
    "member",
    [Member(0, 0.3), Member(2, 0.0, 0.1), Member(3, 0.2, 0.3, Weighing(4, 0.5))],
    ids=["linear", "Bayes", "regularised"],
)
def test_the_gradient_matches_differences(member):
    prior = Mixture().learn(Dataset(coloured(0, 120) ** 2))
    prior["signals"] = prior["signals"].astype(float)
    loss = MixtureError(prior, Choice([member], np.ones(1), np.ones(1), 1, Clipping()), 0.05)
    matrix = np.random.default_rng(0).normal(size=(3, 5))
    differences = scipy.optimize.approx_fprime(
        matrix.ravel(),
        lambda flat: loss.slope(flat.reshape(3, 5), 1, np.random.default_rng(1))[0],
        1e-7,
    )
    gradient = loss.slope(matrix, 1, np.random.default_rng(1))[1].ravel()
    assert np.linalg.norm(gradient - differences) < 1e-5 * np.linalg.norm(gradient)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_descent_finds_the_nearest_allowed_matrix_through_noise(scale):
    target = np.random.default_rng(0).normal(size=(3, 4))

    def loss(matrix, progress, rng):
        offset = matrix - target + 0.1 * rng.normal(size=(3, 4))
        return scale * energy_of(offset), 2 * scale * offset

    found = descend(loss, np.ones((3, 4)), lambda m: m.clip(0), 400, 0.1, np.random.default_rng(0))
    np.testing.assert_allclose(found, target.clip(0), atol=0.05)


def test_least_error_beats_water_filling_on_a_curved_set():
    signals = np.random.default_rng(0).permutation(translating_squares(12, 6, 0.25))
    train, test = signals[:450], signals[450:]
    noise, errors = 0.05 * np.random.default_rng(0).normal(size=(len(test), 2)), []
    for designer in (WaterFilling(), LeastError()):
        matrix = designer.design(Secants(train), 2, sigma=0.05).matrix
        recovery = Mixture().decode(matrix, test @ matrix.T + noise, 0.05, train)
        errors.append(np.mean((recovery.signals - test) ** 2))
    assert errors[1] < 0.6 * errors[0]


def test_on_gaussian_data_least_error_is_water_filling():
    secants = Secants(coloured(0, 500))
    ours, linear = (d.design(secants, 3, sigma=1).matrix for d in (LeastError(), WaterFilling()))
    np.testing.assert_allclose(ours, linear, atol=1e-9)
