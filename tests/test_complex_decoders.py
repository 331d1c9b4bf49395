"""Decoders on complex problems and in the user's own bases, against real-valued forms."""

import itertools
import tracemalloc
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
import scipy.stats
from sklearn.linear_model import orthogonal_mp

import csbench
from csbench import InputError
from csbench.decoders import BasisPursuit, Bsbl, LinearMmse, Muse, Omp
from csbench.designers import Elad
from csbench.priors.bases import basis_matrix
from csbench.solvers import complex_l1


def circular(rng, *shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) / np.sqrt(2)


def sparse(rng, count, length, sparsity):
    values = np.pad(circular(rng, count, sparsity), ((0, 0), (0, length - sparsity)))
    return rng.permuted(values, axis=1)


def stacked(values):
    return np.concatenate([values.real, values.imag], axis=-1)


def as_real(matrix):
    return np.block([[matrix.real, -matrix.imag], [matrix.imag, matrix.real]])


def least_sum_of_moduli(real_matrix, y, radius, signs=None):
    """The optimum and its coefficients, whose real and imaginary parts are stacked."""
    parts = cp.Variable(real_matrix.shape[1])
    size = cp.sum(cp.norm(cp.reshape(parts, (2, -1), order="C"), axis=0))
    limits = [cp.norm(real_matrix @ parts - y) <= radius if radius else real_matrix @ parts == y]
    limits += [] if signs is None else [signs @ parts >= 0]
    return cp.Problem(cp.Minimize(size), limits).solve(solver="CLARABEL"), parts.value


RNG = np.random.default_rng(0)
PHI, TRAIN = circular(RNG, 10, 16), circular(RNG, 40, 16).cumsum(axis=1) + 2j
MATRICES = {
    "gaussian": circular(RNG, 12, 32),
    "real": RNG.normal(size=(12, 32)),
    "coherent": np.exp(1j * np.pi * np.outer(np.arange(8), np.linspace(-1, 1, 65))),
    "ill-conditioned": np.logspace(0, -3, 12)[:, None] * circular(RNG, 12, 32),
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "decoder",
    [getattr(csbench.decoders, name)() for name in csbench.decoders.__all__]
    + [BasisPursuit(backend="fast"), csbench.decoders.TotalVariation(backend="fast")],
    ids=repr,
)
def test_every_decoder_is_blind_to_a_common_phase_or_refuses(decoder):
    y = TRAIN[:2] @ PHI.T
    if not decoder.traits.complex:
        with pytest.raises(InputError, match="real"):
            decoder.decode(PHI, y, 0.0, TRAIN)
        return
    plain, turned = (decoder.decode(PHI, t * y, 0.0, t * TRAIN).signals for t in (1, np.exp(0.7j)))
    np.testing.assert_allclose(plain @ PHI.T, y, atol=1e-2)
    np.testing.assert_allclose(turned, np.exp(0.7j) * plain, atol=1e-2)


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize(("sparsity", "sigma"), [(2, 0), (9, 0), (2, 1e-4), (4, 0.05)])
def test_basis_pursuit_meets_the_real_cone_program(name, sparsity, sigma, monkeypatch):
    matrix, rng = MATRICES[name], np.random.default_rng(1)
    y = matrix @ sparse(rng, 1, matrix.shape[1], sparsity)[0] + sigma * circular(rng, len(matrix))
    radius = sigma * np.sqrt(scipy.stats.gamma.ppf(0.95, len(matrix)))
    optimum, _ = least_sum_of_moduli(as_real(matrix), stacked(y), radius)
    recoveries = [BasisPursuit(None, each).decode(matrix, y, sigma) for each in ("cvxpy", "fast")]
    monkeypatch.setattr(complex_l1, "ROUNDS", (20,))  # Newton's method is left to do the work.
    for recovery in (*recoveries, BasisPursuit(None, "fast").decode(matrix, y, sigma)):
        assert recovery.status == ("ok",)
        assert abs(recovery.signals).sum() == pytest.approx(optimum, rel=1e-6)
        assert np.linalg.norm(matrix @ recovery.signals[0] - y) <= radius + 1e-6


def test_an_answer_without_a_proof_goes_to_cvxpy(monkeypatch):
    y = PHI @ TRAIN[0]
    expected = BasisPursuit(backend="fast").decode(PHI, y).signals
    monkeypatch.setattr(complex_l1, "ROUNDS", (10,))
    monkeypatch.setattr(complex_l1, "NEWTON_STEPS", 1)
    recovery = BasisPursuit(backend="fast").decode(PHI, y)
    assert recovery.status == ("fallback",)
    np.testing.assert_allclose(recovery.signals, expected, atol=1e-2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("decoder", [BasisPursuit(), BasisPursuit(backend="fast"), Omp()], ids=repr)
def test_units_batches_and_lost_rank(decoder):
    y = TRAIN[:3] @ PHI.T
    together = decoder.decode(PHI, y, 0.1).signals
    np.testing.assert_array_equal(decoder.decode(PHI, y[1], 0.1).signals[0], together[1])
    scaled = decoder.decode(1e-9 * PHI, 1e9 * y, 1e8).signals
    np.testing.assert_allclose(scaled / 1e18, together, atol=1e-3)
    assert not decoder.decode(PHI, 0 * y).signals.any()
    assert decoder.decode(0 * PHI, y[0]).status == ("infeasible",)
    recovery = decoder.decode(PHI[[0, 0]], [[1j, 1j], [1j, 3j]])
    assert recovery.status == ("ok", "infeasible")
    np.testing.assert_allclose(recovery.signals @ PHI[0], [1j, 2j], atol=1e-6)


@pytest.mark.parametrize("sigma", [0, 0.5])
@pytest.mark.parametrize("count", [14, 40])
def test_lmmse_is_the_real_one_on_signals_turned_four_ways(sigma, count):
    train, y = TRAIN[:count], TRAIN[-3:] @ PHI.T
    mean = train.mean(axis=0)
    turned = np.vstack([mean + 1j**k * (train - mean) for k in range(4)])
    share = 4 * (count - 1) / (4 * count - 1)  # The two sample covariances' divisors differ.
    real = LinearMmse().decode(
        as_real(PHI), stacked(y), sigma * np.sqrt(share / 2), stacked(turned)
    )
    prior = LinearMmse().learn(csbench.Dataset(train))
    for given in ({"train": train}, {"prior": prior}):
        found = LinearMmse().decode(PHI, y, sigma, **given).signals
        np.testing.assert_allclose(stacked(found), real.signals, atol=1e-9)


def test_lmmse_keeps_real_signals_real():
    signals = TRAIN.real
    found = LinearMmse().decode(PHI[:8], signals[:2] @ PHI[:8].T, 0.0, signals).signals
    np.testing.assert_allclose(found, signals[:2], atol=1e-8, strict=True)


@pytest.mark.parametrize("radius", [1e-6, 8.0])
def test_omp_is_the_real_pursuit_of_pairs_of_columns(radius):
    y, lengths = PHI @ TRAIN[0], np.linalg.norm(PHI, axis=0)
    real, residual, chosen = as_real(PHI), stacked(y), []
    while np.linalg.norm(residual) > radius:
        best = (np.hypot(*(residual @ real).reshape(2, -1)) / lengths).argmax()
        chosen += [best, best + 16]
        fit = np.linalg.lstsq(real[:, chosen], stacked(y))[0]
        residual = stacked(y) - real[:, chosen] @ fit
    found = stacked(Omp(radius, guard=False).decode(PHI, y).signals[0])
    np.testing.assert_allclose(found[chosen], fit, atol=1e-9)
    assert np.count_nonzero(found) == len(chosen)


def test_omp_is_scikit_learns():
    rng = np.random.default_rng(0)
    matrix, y = rng.normal(size=(20, 300)), rng.normal(size=(2, 20))
    matrix /= np.linalg.norm(matrix, axis=0)
    expected = orthogonal_mp(matrix, y.T, tol=0.25).T
    np.testing.assert_allclose(
        Omp(0.5, guard=False).decode(matrix, y).signals, expected, atol=1e-10
    )


def test_omp_on_long_signals_makes_no_square_array():
    rng = np.random.default_rng(0)
    matrix, y = rng.normal(size=(20, 50_000)), rng.normal(size=(2, 20))
    tracemalloc.start()
    statuses, peak = Omp().decode(matrix, y, 0.1).status, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert statuses == ("ok", "ok")
    assert peak < 10 * matrix.nbytes


def test_the_fourier_basis_is_the_unitary_inverse_transform():
    image = circular(np.random.default_rng(0), 3, 4)
    spectrum = np.fft.fft2(image, norm="ortho").ravel()
    np.testing.assert_allclose(basis_matrix("fourier", 12, (3, 4)) @ spectrum, image.ravel())


@pytest.mark.parametrize("kind", [np.real, np.asarray])
@pytest.mark.parametrize("method", [Omp, lambda basis: BasisPursuit(backend="fast", basis=basis)])
def test_tones_are_recovered_from_a_few_samples(method, kind):
    signal = kind(np.exp(2j * np.pi * np.outer(np.arange(64), [5, 17]) / 64) @ [1 + 2j, -1j])
    matrix = np.eye(64)[np.random.default_rng(0).permutation(64)[:24]]
    found = method(basis="fourier").decode(matrix, matrix @ signal).signals[0]
    np.testing.assert_allclose(found, signal, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    ("backend", "nonnegative"), list(itertools.product(["cvxpy", "fast"], [False, True]))
)
def test_a_real_signal_is_the_real_part_of_its_complex_atoms(backend, nonnegative):
    rng = np.random.default_rng(0)
    atoms, matrix = circular(rng, 16, 20), rng.normal(size=(6, 16))
    y, real_part = matrix @ rng.random(16), stacked(atoms.conj())
    _, parts = least_sum_of_moduli(matrix @ real_part, y, 0, real_part if nonnegative else None)
    found = BasisPursuit(None, backend, nonnegative=nonnegative, basis=atoms).decode(matrix, y)
    np.testing.assert_allclose(found.signals[0], real_part @ parts, atol=2e-3, strict=True)


@pytest.mark.parametrize("method", [BasisPursuit, Omp, Bsbl, lambda basis: Muse(5.0, basis=basis)])
def test_an_array_or_a_file_gives_what_the_named_basis_gives(method):
    atoms, matrix, y = basis_matrix("dct", 16), PHI.real, TRAIN.real[:2, :10]
    np.savetxt("atoms.csv", atoms, delimiter=",")
    expected = method(basis="dct").decode(matrix, y).signals
    for basis in (atoms, "atoms.csv", Path("atoms.csv")):
        np.testing.assert_allclose(method(basis=basis).decode(matrix, y).signals, expected)


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.usefixtures("workers")
def test_a_rerun_notices_other_atoms_and_a_codec_keeps_its_own(as_file):
    rng = np.random.default_rng(0)
    atoms = circular(rng, 16, 24)
    signals = sparse(rng, 12, 24, 1) @ atoms.T

    def run(basis):
        np.save("atoms.npy", basis)
        decoder = Omp(basis="atoms.npy" if as_file else basis)
        settings = {"rows": 8, "trials": 1, "snr_db": np.inf, "out": "o", "report": False}
        return decoder, csbench.run(
            "recovery", data=signals, designers=["gaussian"], decoders=[decoder], **settings
        )

    assert run(np.eye(16))[1].trials["exact_rate"][0] == 0
    decoder, results = run(atoms)
    assert results.trials["exact_rate"][0] == 1
    direct = csbench.Codec(PHI, decoder)
    Path("atoms.npy").unlink()
    for codec in (direct, results.codec(0)):
        codec.save("codec.npz")
        codec = csbench.Codec.load("codec.npz")
        np.testing.assert_allclose(codec.recover(codec.measure(signals)).signals, signals)


@pytest.mark.parametrize(
    ("decoder", "message"),
    [
        (BasisPursuit(nonnegative=True), "no sign"),
        (Omp(basis="dictionary"), "only from real"),
        (Omp(basis=np.ones((3, 16))), "Transpose"),
        (Omp(basis=np.zeros((16, 3))), "all zeros"),
        (Omp(basis="gone.npy"), "gone.npy"),
    ],
)
def test_bad_requests_are_refused(decoder, message):
    with pytest.raises(InputError, match=message):
        decoder.decode(PHI, PHI @ TRAIN[0], 0.0, TRAIN)


def test_real_methods_refuse_complex_atoms():
    with pytest.raises(InputError, match="Bsbl takes only a real basis"):
        Bsbl(basis="fourier").decode(PHI.real, np.ones(10))
    with pytest.raises(InputError, match="Elad takes only a real basis"):
        Elad("fourier").design(csbench.Secants(TRAIN.real), 4)


def test_the_complex_phase_transition_lies_above_the_real_one():
    # Theory has them at k/m = 0.39 and 0.46.
    settings = {"length": 200, "undersampling": 0.5, "sparsity_ratio": 0.42, "test_signals": 30}
    settings |= {"designers": ["gaussian"], "decoders": ["bpdn_fast"], "trials": 1, "report": False}
    real, complex_ = (
        csbench.run("phase_transition", complex=flag, **settings).trials["exact_rate"][0]
        for flag in (False, True)
    )
    assert real < 0.5 < complex_
