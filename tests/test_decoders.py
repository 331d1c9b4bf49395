"""What every decoder promises, then each against a closed form or another algorithm."""

import dataclasses

import cvxpy as cp
import numpy as np
import pytest
import scipy.optimize
import yaml
from hydra.utils import instantiate
from hypothesis import given
from hypothesis import strategies as st

from csbench import Dataset, InputError, Secants
from csbench.cli.main import main
from csbench.data import Digits
from csbench.decoders import (
    BasisPursuit,
    Bsbl,
    LeastSquares,
    LinearMmse,
    Mixture,
    Muse,
    Omp,
    PatchPrior,
    TotalVariation,
    WaveletL1,
)
from csbench.designers import LeastError, Pca
from csbench.priors.bases import basis_matrix

DECODERS = {
    "bpdn": BasisPursuit(),
    "bpdn_fast": BasisPursuit(backend="fast"),
    "omp": Omp(),
    "tv": TotalVariation(),
    "muse": Muse(),
    "least_squares": LeastSquares(),
    "lmmse": LinearMmse(),
    "mixture": Mixture(),
    "tv_fast": TotalVariation(backend="fast"),
    "wavelet_l1": WaveletL1(),
    "patch_prior": PatchPrior(),
    "bsbl": Bsbl(),
}
WITH_OPTIONS = {
    "bpdn_options": BasisPursuit(nonnegative=True, subtract_mean=True, basis="dct"),
    "bpdn_fast_options": BasisPursuit(backend="fast", nonnegative=True, subtract_mean=True),
    "omp_options": Omp(subtract_mean=True, basis="haar", image_shape=[4, 5]),
    "tv_options": TotalVariation(nonnegative=True, subtract_mean=True, image_shape=[4, 5]),
    "muse_options": Muse(rounds=50, basis="dictionary"),
}
every_decoder = pytest.mark.parametrize(
    "decoder", (DECODERS | WITH_OPTIONS).values(), ids=list(DECODERS | WITH_OPTIONS)
)


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    matrix, train = rng.normal(size=(9, 20)), rng.random((30, 20))
    y = rng.random((3, 20)) @ matrix.T
    for array in (matrix, y, train):
        array.flags.writeable = False
    return matrix, y, train


def decoder_configs(capsys, names, *overrides):
    assert main(["--cfg", "experiment=recovery", f"decoders=[{names}]", *overrides]) == 0
    return next(yaml.safe_load_all(capsys.readouterr().out))["decoders"]


@pytest.mark.parametrize("name", DECODERS)
def test_config_lists_every_field_with_its_default(name, capsys):
    config = decoder_configs(capsys, name)[name]
    assert instantiate(config) == DECODERS[name]
    assert set(config) == {"_target_", *dataclasses.asdict(DECODERS[name])}


def test_presets_stand_by_themselves(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    found = decoder_configs(capsys, "bpdn,bpdn_fast,bpdn_dct", "decoders.bpdn_fast.basis=haar")
    assert [instantiate(config) for config in found.values()] == [
        BasisPursuit(),
        BasisPursuit(backend="fast", basis="haar"),
        BasisPursuit(backend="fast", basis="dct", subtract_mean=True),
    ]
    (tmp_path / "conf/decoders").mkdir(parents=True)
    (tmp_path / "conf/decoders/bpdn.yaml").write_text("bpdn: {_target_: csbench.decoders.Omp}")
    found = decoder_configs(capsys, "bpdn,bpdn_fast")
    assert [instantiate(each) for each in found.values()] == [Omp(), BasisPursuit(backend="fast")]


@every_decoder
def test_answer_does_not_depend_on_the_batch(decoder, problem):
    matrix, y, train = problem
    together = decoder.decode(matrix, y, 0.1, train)
    assert together.signals.shape == (3, 20)
    assert together.status == ("ok",) * 3
    backwards = decoder.decode(matrix, y[::-1], 0.1, train)
    np.testing.assert_array_equal(backwards.signals[::-1], together.signals)
    alone = decoder.decode(matrix, y[1], 0.1, train)
    np.testing.assert_array_equal(alone.signals, together.signals[1:2])


@every_decoder
@pytest.mark.parametrize(("gain", "unit"), [(1e-9, 1e-9), (1e9, 1e9), (1e-9, 1e9)])
def test_answer_does_not_depend_on_units(decoder, problem, gain, unit):
    matrix, y, train = problem
    expected = decoder.decode(matrix, y, 0.1, train)
    scaled = decoder.decode(gain * matrix, gain * unit * y, gain * unit * 0.1, unit * train)
    assert scaled.status == expected.status
    np.testing.assert_allclose(scaled.signals / unit, expected.signals, atol=1e-5)


@every_decoder
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gain", [0, 1])
def test_zero_matrix_or_measurements_give_finite_answers(decoder, problem, gain):
    matrix, y, train = problem
    recovery = decoder.decode(gain * matrix, [0 * y[0], y[0]], 0.0, train)
    assert np.isfinite(recovery.signals).all()
    assert set(recovery.status) <= {"ok", "infeasible"}


@pytest.mark.parametrize("decoder", DECODERS.values(), ids=list(DECODERS))
@pytest.mark.parametrize(
    ("y", "sigma", "message"),
    [
        (np.ones((9, 1)), 0, "Transpose"),
        (np.full(9, np.nan), 0, "finite"),
        ([[1], [1, 2]], 0, "equally long"),
        (np.ones(9), -1, "sigma"),
    ],
)
def test_bad_measurements_are_refused(decoder, problem, y, sigma, message):
    with pytest.raises(InputError, match=message):
        decoder.decode(problem[0], y, sigma, problem[2])


@pytest.mark.parametrize("decoder", [LinearMmse(), Mixture(), *WITH_OPTIONS.values()])
def test_missing_training_signals_are_named(decoder, problem):
    with pytest.raises(InputError, match="pass train"):
        decoder.decode(*problem[:2])


LEARNERS = {name: d for name, d in (DECODERS | WITH_OPTIONS).items() if d.traits.learner}
LEARNERS["muse_centred"] = Muse(rounds=50, subtract_mean=True, basis="dct")
LEARNERS["omp_dictionary"] = Omp(subtract_mean=True, basis="dictionary")


@pytest.mark.parametrize(
    "decoder", [*(DECODERS | LEARNERS).values(), Muse(1.0), Omp(basis=np.eye(20))]
)
def test_a_decoder_has_a_learner_if_it_learns_anything(decoder, problem):
    learner, prior = decoder.traits.learner, decoder.learn(Dataset(problem[2]))
    np.testing.assert_equal(learner.learn(Dataset(problem[2])) if learner else {}, prior)
    assert bool(learner) == bool(prior)


def test_the_mixture_and_its_designer_share_a_learner():
    assert len({Mixture(clip=False).traits.learner, LeastError(steps=3).traits.learner}) == 1


@pytest.mark.parametrize("decoder", LEARNERS.values(), ids=list(LEARNERS))
def test_a_stored_prior_stands_in_for_the_training_signals(decoder, problem, tmp_path):
    matrix, y, train = problem
    np.savez(tmp_path / "prior.npz", **decoder.learn(Dataset(train)))
    with np.load(tmp_path / "prior.npz", allow_pickle=False) as prior:
        found = decoder.decode(matrix, y, 0.1, prior=prior)
    expected = decoder.decode(matrix, y, 0.1, train)
    np.testing.assert_allclose(found.signals, expected.signals, rtol=0, atol=1e-12)
    assert (found.expected_mse is None) != isinstance(decoder, Mixture)


@pytest.mark.parametrize("decoder", [LinearMmse(), Mixture(), Muse(), *WITH_OPTIONS.values()])
def test_a_prior_of_other_signals_or_settings_is_refused(decoder, problem):
    matrix, y, train = problem
    with pytest.raises(InputError, match="prior has no"):
        decoder.decode(matrix, y, prior={})
    if decoder != Muse():
        with pytest.raises(InputError, match="must have shape"):
            decoder.decode(matrix, y, prior=decoder.learn(Dataset(train[:, :7])))


@pytest.mark.parametrize("decoder", DECODERS.values(), ids=list(DECODERS))
def test_bad_fields_are_refused(decoder):
    for field in dataclasses.fields(decoder):
        for value in ("abc", -1, [1]):
            with pytest.raises(InputError, match=field.name):
                dataclasses.replace(decoder, **{field.name: value})


@pytest.mark.parametrize("shape", [(5, 9), (9, 5)])
def test_least_squares_is_the_pseudoinverse(shape):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    y = rng.normal(size=(2, shape[0]))
    expected = y @ np.linalg.pinv(matrix, rtol=1e-12).T
    np.testing.assert_allclose(LeastSquares().decode(matrix, y).signals, expected)


@pytest.mark.parametrize("sigma", [0, 2])
def test_linear_mmse_meets_its_closed_form_error(sigma):
    rng = np.random.default_rng(0)
    root, matrix = rng.normal(size=(12, 12)), rng.normal(size=(6, 12))
    train, signals = 5 + rng.normal(size=(2, 20_000, 12)) @ root.T
    y = signals @ matrix.T + sigma * rng.normal(size=(20_000, 6))
    errors = LinearMmse().decode(matrix, y, sigma, train).signals - signals
    cross = matrix @ root @ root.T
    explained = cross.T @ np.linalg.solve(cross @ matrix.T + sigma**2 * np.eye(6), cross)
    expected = np.trace(root @ root.T - explained) / 12
    assert np.mean(errors**2) == pytest.approx(expected, rel=0.02)


def test_linear_mmse_is_exact_on_a_subspace_without_noise(squares):
    matrix = np.random.default_rng(0).normal(size=(100, 256))
    recovery = LinearMmse().decode(matrix, squares @ matrix.T, 0.0, squares)
    np.testing.assert_allclose(recovery.signals, squares, atol=1e-9)


def test_linear_mmse_gives_the_mean_when_the_matrix_sees_no_variance(squares):
    train = 0.1 * squares  # All the images have the same sum.
    recovery = LinearMmse().decode(np.ones((1, 256)), [7.0], 0.0, train)
    np.testing.assert_allclose(recovery.signals[0], train.mean(axis=0))


@given(st.integers(0, 1000), st.sampled_from([1, 30, 1000]), st.floats(0.2, 3))
def test_muse_meets_its_regret_bound(seed, rounds, ball):
    rng = np.random.default_rng(seed)
    matrix, y = rng.normal(size=(8, 14)), rng.normal(size=8)
    # Variables: the positive part, the negative part and the largest residual.
    split, ones = np.hstack([matrix, -matrix]), np.ones((8, 1))
    constraints = np.block([[split, -ones], [-split, -ones], [np.ones(28), 0]])
    best = scipy.optimize.linprog(np.eye(29)[-1], constraints, [*y, *-y, ball]).fun

    signal = Muse(ball, rounds).decode(matrix, y).signals[0]
    loss_bound = ball * np.abs(matrix).max() + np.abs(y).max()
    regret = (1 + np.sqrt(2)) * loss_bound * np.sqrt(np.log(16) / rounds)
    assert best - 1e-9 <= np.abs(matrix @ signal - y).max() <= best + regret
    assert np.abs(signal).sum() <= ball * (1 + 1e-12)
    assert np.count_nonzero(signal) <= rounds


@pytest.mark.parametrize("train", [None, 3 * np.eye(40)])
def test_muse_finds_its_own_ball(train):
    matrix = np.random.default_rng(0).normal(size=(25, 40))
    signal = np.pad([2.0, -1.0], (0, 38))
    recovery = Muse().decode(matrix, matrix @ signal, train=train)
    np.testing.assert_allclose(recovery.signals[0], signal, atol=0.2)


def test_omp_recovers_sparse_coefficients_of_very_different_sizes():
    matrix = np.random.default_rng(0).normal(size=(30, 64))
    signal = 2 + basis_matrix("dct", 64, (8, 8))[:, [3, 20, 41]] @ [1, -1e-3, 1e-8]
    decoder = Omp(subtract_mean=True, basis="dct", image_shape=(8, 8))
    recovery = decoder.decode(matrix, matrix @ signal, train=np.full((1, 64), 2))
    np.testing.assert_allclose(recovery.signals[0], signal, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("radius", "expected"), [(4, [0, 0, 0]), (3, [3, 0, 0]), (1.1, [3, 0, -2])]
)
def test_omp_stops_as_soon_as_the_residual_is_within_the_radius(radius, expected):
    recovery = Omp(radius).decode(np.diag([1, 10, 1]), [3, 1, -2])
    np.testing.assert_allclose(recovery.signals[0], expected, atol=1e-12)


def test_omp_does_not_blow_up_on_a_learned_matrix():
    digits = Digits().load().signals
    matrix, test = Pca().design(Secants(digits, 2000), 24).matrix, digits[:50]
    guarded, unguarded = (
        np.mean((Omp(guard=guard).decode(matrix, test @ matrix.T).signals - test) ** 2)
        for guard in (True, False)
    )
    assert guarded < 0.5 < 10 < unguarded


@pytest.mark.parametrize(("guard", "expected"), [(True, [1, 1, 0]), (False, [0, 0, 1e4])])
def test_omp_passes_over_an_atom_that_the_matrix_hardly_sees(guard, expected):
    matrix = np.array([[1, 0, 1e-4], [0, 1, 1e-4]])
    np.testing.assert_allclose(
        Omp(0.1, guard=guard).decode(matrix, [1, 1.01]).signals[0], expected, rtol=0.02
    )


@given(st.integers(0, 1000))
def test_omp_finds_exactly_sparse_signals_whatever_the_columns_lengths(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(40, 60)) * 10 ** rng.uniform(-2, 0, 60)
    signal = rng.permutation(np.pad(rng.normal(size=3), (0, 57)))
    np.testing.assert_allclose(Omp().decode(matrix, matrix @ signal).signals[0], signal, atol=1e-8)


def test_total_variation_in_one_dimension_matches_cvxpys_own(problem):
    matrix, y, _ = problem
    signal = cp.Variable(20)
    best = cp.Problem(cp.Minimize(cp.tv(signal)), [cp.norm(matrix @ signal - y[0]) <= 0.5]).solve()
    found = TotalVariation(0.5).decode(matrix, y[0]).signals[0]
    assert np.abs(np.diff(found)).sum() == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("isotropic", [False, True])
def test_total_variation_recovers_a_rectangle(isotropic):
    image = 1 + np.pad(np.ones((4, 6)), ((2, 2), (1, 4))).ravel()
    matrix = np.random.default_rng(0).normal(size=(44, 88))
    decoder = TotalVariation(isotropic=isotropic, image_shape=(8, 11))
    np.testing.assert_allclose(decoder.decode(matrix, matrix @ image).signals[0], image, atol=1e-5)


@pytest.mark.parametrize(("nonnegative", "level"), [(False, -0.25), (True, 0)])
def test_total_variation_settles_a_level_that_the_matrix_cannot_see(nonnegative, level):
    signal = np.repeat([0, 1, 0, 0], 10)
    matrix = np.random.default_rng(0).normal(size=(20, 40))
    matrix -= matrix.mean(axis=1, keepdims=True)
    recovery = TotalVariation(nonnegative=nonnegative).decode(matrix, matrix @ signal)
    np.testing.assert_allclose(recovery.signals[0], signal + level, atol=1e-6)
