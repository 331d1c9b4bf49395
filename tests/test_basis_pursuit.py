"""Both backends against planted solutions, closed forms and a linear-programming solver."""

import numpy as np
import pytest
import scipy.optimize
import scipy.stats

from csbench import Dataset
from csbench.decoders import BasisPursuit
from csbench.priors.bases import basis_matrix

pytestmark = pytest.mark.parametrize("backend", ["cvxpy", "fast"])


def planted(rows=30, dimension=60, sparsity=4):
    rng = np.random.default_rng(0)
    signal = rng.permutation(np.pad(rng.normal(size=sparsity), (0, dimension - sparsity)))
    return rng.normal(size=(rows, dimension)), signal


@pytest.mark.parametrize("data_scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize("matrix_scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_planted_problem_is_solved_at_any_scale(backend, data_scale, matrix_scale, noise):
    # Lorenz's construction: a dual vector for the signal makes it the solution for a known y.
    matrix, signal = planted(rows=60, dimension=80, sparsity=3)
    support = signal != 0
    dual = np.linalg.pinv(matrix[:, support].T) @ np.sign(signal[support])
    assert np.abs(dual @ matrix[:, ~support]).max() < 1
    scale = data_scale * matrix_scale
    decoder = BasisPursuit(scale * noise * np.linalg.norm(dual), backend)
    recovery = decoder.decode(matrix_scale * matrix, scale * (matrix @ signal + noise * dual))
    assert recovery.status == ("ok",)
    np.testing.assert_allclose(recovery.signals[0] / data_scale, signal, atol=1e-6)


def test_denoising_is_soft_thresholding(backend):
    recovery = BasisPursuit(1.5, backend).decode(np.eye(3), [3, -2, 0.5])
    np.testing.assert_allclose(recovery.signals, [[2, -1, 0]], atol=1e-4)


def test_radius_is_the_noises_quantile(backend):
    matrix, signal = planted()
    y = matrix @ signal
    found = BasisPursuit(backend=backend, quantile=0.8).decode(matrix, y, sigma=0.1).signals[0]
    expected = 0.1 * scipy.stats.chi(30).ppf(0.8)
    assert np.linalg.norm(matrix @ found - y) == pytest.approx(expected, rel=1e-5)


def test_radius_above_the_measurements_gives_the_mean(backend):
    matrix, signal = planted()
    decoder = BasisPursuit(1e3, backend, subtract_mean=True)
    recovery = decoder.decode(matrix, matrix @ signal, train=[np.zeros(60), np.ones(60)])
    assert recovery.status == ("ok",)
    np.testing.assert_array_equal(recovery.signals, 0.5)


@pytest.mark.parametrize("basis", ["pixels", "dct", "haar", "dictionary"])
@pytest.mark.parametrize("subtract_mean", [False, True])
@pytest.mark.parametrize("nonnegative", [False, True])
def test_every_option_matches_a_linear_program(backend, basis, subtract_mean, nonnegative):
    rng = np.random.default_rng(1)
    matrix, train = rng.normal(size=(8, 15)), rng.normal(0.1, 1, size=(40, 15))
    y = matrix @ rng.normal(size=15).clip(0)
    mean = train.mean(axis=0) * subtract_mean
    atoms = basis_matrix(basis, 15, (3, 5), train - mean)
    decoder = BasisPursuit(None, backend, 0.95, nonnegative, subtract_mean, basis, (3, 5))
    atoms = decoder.learn(Dataset(train)).get("dictionary", atoms)
    split = np.hstack([atoms, -atoms])
    signs = {"A_ub": -split, "b_ub": mean} if nonnegative else {}
    program = scipy.optimize.linprog(
        np.ones(split.shape[1]), A_eq=matrix @ split, b_eq=y - matrix @ mean, **signs
    )
    recovery = decoder.decode(matrix, y, train=train)
    np.testing.assert_allclose(recovery.signals[0], mean + split @ program.x, atol=1e-5)
    falls_back = backend == "fast" and nonnegative and basis != "pixels"
    assert recovery.status[0] in (("ok", "fallback") if falls_back else ("ok",))


def test_large_offset_costs_no_accuracy(backend):
    matrix, signal = planted()
    decoder = BasisPursuit(backend=backend, subtract_mean=True, nonnegative=True)
    recovery = decoder.decode(matrix, matrix @ (signal + 1e6), train=np.full((1, 60), 1e6))
    assert recovery.status == ("ok",)
    np.testing.assert_allclose(recovery.signals[0] - 1e6, signal, atol=1e-6)


def test_inconsistent_measurements_give_the_closest_fit(backend):
    matrix, _ = planted(rows=20, dimension=6)
    y = np.random.default_rng(1).normal(size=20)
    recovery = BasisPursuit(0.1, backend).decode(matrix, [y, matrix[:, 0]])
    assert recovery.status == ("infeasible", "ok")
    np.testing.assert_allclose(recovery.signals[0], np.linalg.lstsq(matrix, y)[0], atol=1e-7)


@pytest.mark.parametrize("radius", [0, 0.1])
@pytest.mark.parametrize("basis", ["pixels", "dct"])
def test_unreachable_signs_give_the_closest_nonnegative_fit(backend, radius, basis):
    matrix, signal = planted(rows=6, dimension=6)
    y = matrix @ (signal - 1)
    recovery = BasisPursuit(radius, backend, nonnegative=True, basis=basis).decode(matrix, y)
    assert recovery.status == ("infeasible",)
    closest = scipy.optimize.lsq_linear(matrix, y, (0, np.inf), method="bvls").x
    np.testing.assert_allclose(recovery.signals[0], closest, atol=1e-6)
