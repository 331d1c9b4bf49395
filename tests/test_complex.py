"""Complex signals and matrices, against their real-valued forms and closed forms."""

import h5py
import numpy as np
import pytest
import scipy.io
import yaml
from hypothesis import given
from hypothesis import strategies as st

import csbench
from csbench import InputError, Secants, designers, noise
from csbench.api.catalogue import BUILT_IN
from csbench.cli.main import main
from csbench.core import complex as parts
from csbench.data import Steering
from csbench.plugins.parts import Part
from csbench.theory import donoho_tanner

RNG = np.random.default_rng(0)


def circular(*shape, rng=RNG):
    return rng.standard_normal(shape) + 1j * rng.standard_normal(shape)


SIGNALS = circular(40, 8).cumsum(axis=1)
PHI = circular(3, 8)
QUICK = {"data": SIGNALS, "rows": 4, "trials": 1, "designers": ["pca"]}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def unit_secants(secants):
    differences = np.subtract(*secants.signals[secants.pairs.T])
    return differences / np.linalg.norm(differences, axis=1, keepdims=True)


@given(st.integers(0, 999), st.booleans(), st.booleans(), st.sampled_from([None, 9]))
def test_gains_and_moments_are_those_of_the_explicit_secants(seed, real_data, real_matrix, count):
    rng = np.random.default_rng(seed)
    signals, matrix = circular(7, 5, rng=rng), circular(2, 5, rng=rng)
    secants = Secants(signals.real if real_data else signals, count)
    matrix, explicit = matrix.real if real_matrix else matrix, unit_secants(secants)
    gains = np.linalg.norm(explicit @ matrix.T, axis=1) ** 2
    np.testing.assert_allclose(secants.gains(matrix), gains)
    assert secants.ric(matrix) == pytest.approx(abs(gains - 1).max())
    moment = explicit.T @ explicit.conj() / len(explicit)
    np.testing.assert_allclose(secants.second_moment(), moment, atol=1e-12)
    np.testing.assert_allclose(parts.from_interleaved(parts.on_interleaved(matrix)), matrix)


@pytest.mark.parametrize(
    "path", sorted((BUILT_IN / "designers").glob("*.yaml")), ids=lambda p: p.stem
)
def test_every_designer_is_blind_to_a_common_phase_or_refuses(path):
    (node,) = yaml.safe_load(path.read_text()).values()
    np.save("phi.npy", [[1, 1, 0, 0, 0, 0, 0, 1]] if path.stem == "mask" else PHI)
    node |= {"path": "phi.npy"} if "path" in node else {}
    node |= {"ones": 2} if "ones" in node else {}
    designer = Part.from_config(
        "designer", node | ({"effort": 0.3} if "effort" in node else {})
    ).build()
    sets = [Secants(turn * SIGNALS[:16]) for turn in (1, np.exp(0.7j))]
    if not designer.traits.complex:
        with pytest.raises(InputError, match=f"{type(designer).__name__} takes only real"):
            designer.design(sets[0], 3, 3.0, 0)
        return
    matrices = [designer.design(secants, 3, 3.0, 0).matrix for secants in sets]
    assert np.linalg.norm(matrices[0]) ** 2 <= 3 * (1 + 1e-9)
    rics = [secants.ric(matrix) for secants, matrix in zip(sets, matrices, strict=True)]
    assert rics[0] == pytest.approx(rics[1], abs=1e-6)


@pytest.mark.parametrize("length", [8, 1100])
@pytest.mark.parametrize("of", ["signals", "secants"])
@pytest.mark.parametrize("kind", [np.real, np.asarray])
def test_pca_spans_the_leading_singular_vectors(length, of, kind):
    secants = Secants(kind(circular(12, length)))
    points = unit_secants(secants) if of == "secants" else secants.signals - secants.signals.mean(0)
    leading = np.linalg.svd(points, full_matrices=False)[2][:3]
    matrix = designers.Pca(of).design(secants, 3).matrix
    np.testing.assert_allclose(abs(matrix @ leading.T), np.eye(3), atol=1e-8)


def test_amuse_plays_the_literal_complex_game():
    secants, energy, eta = Secants(SIGNALS[:10]), 2.0, 0.5
    vectors, losses, rows = unit_secants(secants), 0, []
    rate = eta / (1 + abs(vectors).max() ** 2)
    weights = -np.ones(len(vectors))
    for _ in range(4):
        values, found = np.linalg.eigh((vectors.T * weights) @ vectors.conj())
        assert values[0] < 0
        rows.append(found[:, 0].conj())
        losses += energy * abs(vectors @ rows[-1]) ** 2 - 1
        weights = np.sinh(rate * losses)
    matrix = designers.Amuse(eta=eta).design(secants, 4, energy).matrix
    expected = np.sqrt(energy / 4) * np.array(rows)
    np.testing.assert_allclose(matrix.conj().T @ matrix, expected.conj().T @ expected, atol=1e-8)


def test_minimax_and_the_lower_bound_meet_the_hermitian_relaxation():
    import cvxpy as cp

    secants = Secants(SIGNALS[:9, :5])
    vectors, gram = unit_secants(secants), cp.Variable((5, 5), hermitian=True)
    gains = cp.real(cp.diag(vectors.conj() @ gram @ vectors.T))
    limits = [gram >> 0, cp.real(cp.trace(gram)) <= 3]
    optimum = cp.Problem(cp.Minimize(cp.norm_inf(gains - 1)), limits).solve(solver="CLARABEL")
    assert optimum - 2e-3 < csbench.lower_bound(secants, 3) <= optimum + 1e-7
    assert secants.ric(designers.Minimax().design(secants, 5, 3.0).matrix) < optimum + 3e-3


@pytest.mark.parametrize(
    "model", [noise.CommonVariance(), noise.OwnSnr(), noise.BeforeSensing(), noise.Converter(4)]
)
def test_noise_is_circular_with_the_stated_sigma(model):
    signals = circular(20_000, 8)
    measured = model.measure(PHI, signals, signals[:4000], 10, 0)
    errors = measured.y - signals @ measured.matrix.T
    assert np.mean(abs(errors) ** 2) == pytest.approx(measured.sigma**2, rel=0.05)
    assert abs(np.mean(errors**2)) < 0.03 * measured.sigma**2


def test_complex_files_give_their_values():
    np.save("a.npy", SIGNALS)
    scipy.io.savemat("a.mat", {"x": SIGNALS})
    with h5py.File("a.h5", "w") as file:
        file["x"] = SIGNALS
    np.savetxt("numpy.txt", SIGNALS)
    csbench.Design(SIGNALS).save("own.csv")
    with open("matlab.csv", "w") as file, open("own.csv") as own:
        file.write("a,b,c,d,e,f,g,h\n" + own.read().replace("j", "i"))
    for name in ("a.npy", "a.mat", "a.h5", "numpy.txt", "own.csv", "matlab.csv"):
        np.testing.assert_array_equal(csbench.load_signals(name), SIGNALS, err_msg=name)
    windows = csbench.load_signals("a.npy", window=4)
    np.testing.assert_array_equal(windows, SIGNALS.reshape(-1, 4))


class Adjoint:
    takes_complex = True

    def decode(self, matrix, y, sigma, train):
        return csbench.Recovery(y @ np.linalg.pinv(matrix).T, ("ok",) * len(y))


def test_a_run_scores_shows_and_exports_complex_results():
    settings = QUICK | {"decoders": [Adjoint()], "snr_db": np.inf, "holdout": 0, "test_signals": 99}
    results = csbench.run("recovery", **settings)
    matrix = results.matrix(0)
    residual = SIGNALS - SIGNALS @ matrix.T @ matrix.conj()
    assert results.trials["mse"][0] == pytest.approx(np.mean(abs(residual) ** 2))
    assert {"rows", "rows_phase", "recoveries", "recoveries_phase"} <= set(results.figures)
    results.report("o")
    assert main(["export", "o", "phi.csv"]) == 0
    np.testing.assert_array_equal(np.loadtxt("phi.csv", complex, delimiter=","), matrix)


def test_methods_that_do_not_declare_support_are_refused_by_name():
    class Mine:
        def design(self, secants, rows, energy, seed):
            raise AssertionError

    with pytest.raises(InputError, match=r"only real ones: Mine, numax, muse, .*Poisson"):
        csbench.run(
            "recovery",
            **QUICK | {"designers": [Mine(), "numax"]},
            decoders=["muse"],
            noise="poisson",
        )
    with pytest.raises(InputError, match="real"):
        csbench.run("theory", **QUICK | {"designers": ["amuse"]})


def test_real_signals_under_a_complex_matrix_come_back_real():
    signals = SIGNALS.real[:, :6]  # Three complex rows are six real ones.
    np.save("phi.npy", PHI[:, :6])
    methods = {"designers": {"file": {"path": "phi.npy"}}, "decoders": ["least_squares"]}
    results = csbench.run("recovery", data=signals, rows=3, trials=1, snr_db=np.inf, **methods)
    assert results.trials["mse"][0] < 1e-20
    results.codec(0).save("codec.npz")
    codec = csbench.Codec.load("codec.npz")
    y = codec.measure(signals)
    known = {"matrix": codec.matrix, "decoders": ["least_squares"], "real_signals": True}
    answers = [
        csbench.run("decode", measurements=y, **given).recovered()
        for given in ({"codec": codec}, known)
    ]
    for answer in (*answers, codec.recover(y).signals):
        np.testing.assert_allclose(answer, signals, strict=True)


def test_steering_vectors_and_the_complex_curve():
    signals = Steering().load().signals
    assert signals.shape == (200, 64)
    assert signals[0, 2] == pytest.approx(np.exp(2j * np.pi * np.sin(-1)))
    shares = np.linspace(0.05, 0.95, 10)
    assert all(donoho_tanner(s, complex=True) > donoho_tanner(s) for s in shares)


def test_complex_measurements_of_real_signals_under_a_real_matrix_are_refused():
    rng = np.random.default_rng(0)
    matrix, train, y = rng.normal(size=(3, 8)), rng.normal(size=(20, 8)), np.full((2, 3), 1 + 1j)
    calls = [
        lambda: csbench.run("decode", matrix=matrix, measurements=y, data=train),
        lambda: csbench.Codec(matrix, csbench.decoders.LeastSquares(), 0, train).recover(y),
        lambda: csbench.decoders.LinearMmse().decode(matrix, y, 0, train),
    ]
    for call in calls:
        with pytest.raises(csbench.InputError, match="measurements are complex"):
            call()
    with pytest.raises(csbench.InputError, match="recovers real signals"):
        csbench.Codec(1j * matrix, csbench.decoders.LinearMmse(), 0, train).measure(1j * train)
