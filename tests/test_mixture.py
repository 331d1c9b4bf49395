"""The mixture decoder: exact for a known mixture, and safe when it learns one."""

import tracemalloc

import numpy as np
import pytest
import scipy.special
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from csbench import Dataset, InputError, Secants
from csbench.data import Digits
from csbench.data.pieces import Pieces
from csbench.decoders import LinearMmse, Mixture
from csbench.designers import LeastError, WaterFilling
from csbench.priors import mixture_learner
from csbench.priors.folds import folds
from csbench.priors.mixture import Clusters


def known_mixture(rng, size, dimension, rank):
    roots = rng.normal(size=(size, dimension, rank))
    means = 2 * rng.normal(size=(size, dimension))
    weights = rng.dirichlet(np.full(size, 5))
    return {"weights": weights, "means": means, "covariances": roots @ roots.mT}, roots


def draw(rng, prior, roots, count):
    which = rng.choice(len(roots), count, p=prior["weights"])
    codes = rng.normal(size=(count, roots.shape[2]))
    return prior["means"][which] + np.einsum("ijk,ik->ij", roots[which], codes)


def measured(signals, rows, sigma):
    rng = np.random.default_rng(7)
    matrix = rng.normal(size=(rows, signals.shape[1])) / np.sqrt(signals.shape[1])
    return matrix, signals @ matrix.T + sigma * rng.normal(size=(len(signals), rows)), sigma


def mse(recovery, signals):
    return np.mean((recovery.signals - signals) ** 2)


@pytest.fixture(scope="module")
def digits():
    signals = np.random.default_rng(0).permutation(Digits().load().signals)
    return Mixture().learn(Dataset(signals[:1200])), signals[1200:]


@given(st.integers(0, 1000), st.integers(1, 4), st.integers(1, 6), st.sampled_from([0, 0.01, 3]))
def test_a_known_mixture_gives_bayes_rule(seed, size, rows, sigma):
    rng = np.random.default_rng(seed)
    prior, roots = known_mixture(rng, size, 7, 9)
    matrix, y, _ = measured(draw(rng, prior, roots, 5), rows, sigma)
    scores, estimates = [], []
    for weight, mean, covariance in zip(*prior.values(), strict=True):
        gram = matrix @ covariance @ matrix.T + sigma**2 * np.eye(rows)
        scores.append(
            np.log(weight) + scipy.stats.multivariate_normal(matrix @ mean, gram).logpdf(y)
        )
        estimates.append(mean + (y - matrix @ mean) @ np.linalg.solve(gram, matrix @ covariance))
    expected = np.einsum("ki,kij->ij", scipy.special.softmax(scores, axis=0), estimates)
    found = Mixture().decode(matrix, y, sigma, prior=prior).signals
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_a_known_mixture_gives_the_posteriors_moments_by_quadrature():
    prior, _ = known_mixture(np.random.default_rng(1), 3, 2, 4)
    points = np.mgrid[-20:20:500j, -20:20:500j].reshape(2, -1).T
    parts = zip(*prior.values(), strict=True)
    density = sum(w * scipy.stats.multivariate_normal(m, c).pdf(points) for w, m, c in parts)
    density *= scipy.stats.norm(points @ [1, -2], 0.7).pdf(1.5)
    mean = density @ points / density.sum()
    recovery = Mixture().decode([[1, -2]], [1.5], 0.7, prior=prior)
    np.testing.assert_allclose(recovery.signals[0], mean, atol=1e-7)
    variance = density @ np.mean((points - mean) ** 2, axis=1) / density.sum()
    assert recovery.expected_mse[0] == pytest.approx(variance)


def test_one_row_past_the_rank_recovers_a_union_of_subspaces():
    rng = np.random.default_rng(0)
    prior, roots = known_mixture(rng, 4, 12, 3)
    signals = draw(rng, prior, roots, 20)
    recovery = Mixture().decode(*measured(signals, 4, 0), prior=prior)
    np.testing.assert_allclose(recovery.signals, signals, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": [-1, 2]}, "negative"),
        ({"means": np.zeros((2, 4))}, r"'means' must have shape \(2, 3\)"),
        ({"covariances": np.ones((2, 3))}, r"shape \(2, 3, 3\)"),
        ({"covariances": -np.ones((2, 3, 3))}, "semidefinite"),
        ({"covariances": np.triu(np.ones((2, 3, 3)))}, "symmetric"),
        ({"means": np.full((2, 3), np.nan)}, "finite"),
    ],
)
def test_a_malformed_mixture_is_refused(change, message):
    prior, _ = known_mixture(np.random.default_rng(0), 2, 3, 3)
    with pytest.raises(InputError, match=message):
        Mixture().decode(np.eye(3), np.ones(3), prior=prior | change)


def test_a_learned_mixture_comes_near_the_true_one():
    rng = np.random.default_rng(0)
    prior, roots = known_mixture(rng, 5, 16, 3)
    train, test = draw(rng, prior, roots, 1500), draw(rng, prior, roots, 2000)
    arguments = measured(test, 5, 0.3)
    best = mse(Mixture().decode(*arguments, prior=prior), test)
    assert mse(Mixture().decode(*arguments, train), test) < 1.2 * best
    assert mse(LinearMmse().decode(*arguments, train), test) > 2 * best


def test_clusters_have_their_members_weighted_moments():
    rng = np.random.default_rng(0)
    signals, matrix = rng.normal(size=(600, 5)), rng.normal(size=(3, 5))
    shares = rng.dirichlet([1, 1], 600)
    mixture = Clusters(signals, np.tile([4, 1], (600, 1)), shares).measured(
        matrix, signals @ matrix.T
    )
    for k, share in enumerate(shares.T[::-1]):
        covariance = np.cov(signals.T, aweights=share, ddof=0)
        np.testing.assert_allclose(mixture.crosses[k], matrix @ covariance)
        np.testing.assert_allclose(mixture.grams[k], matrix @ covariance @ matrix.T)
        assert mixture.traces[k] == pytest.approx(np.trace(covariance))
        assert mixture.weights[k] == pytest.approx(share.mean())


def test_on_the_digits_it_beats_lmmse_and_knows_its_error(digits):
    prior, test = digits
    arguments = measured(test, 16, 0.05)
    recovery = Mixture().decode(*arguments, prior=prior)
    assert mse(recovery, test) < 0.65 * mse(LinearMmse().decode(*arguments, prior=prior), test)
    errors = np.mean((recovery.signals - test) ** 2, axis=1)
    assert recovery.expected_mse.mean() == pytest.approx(errors.mean(), rel=0.15)
    assert scipy.stats.spearmanr(recovery.expected_mse, errors).statistic > 0.4


def test_a_blend_of_mixtures_does_not_depend_on_the_batch_or_on_storage(digits, tmp_path):
    prior, test = digits
    matrix, y, sigma = measured(test, 12, 0.05)
    together = Mixture().decode(matrix, y, sigma, prior=prior)
    Mixture().decode(matrix, y[:1], 1.0, prior=prior)  # This displaces the remembered set-up.
    np.savez(tmp_path / "prior.npz", **prior)
    with np.load(tmp_path / "prior.npz", allow_pickle=False) as stored:
        for index in (0, 499, 596):
            alone = Mixture().decode(matrix, y[index], sigma, prior=stored)
            np.testing.assert_array_equal(alone.signals[0], together.signals[index])
            assert alone.expected_mse[0] == together.expected_mse[index]


@pytest.mark.parametrize("unit", [1e-100, 255])
def test_symmetric_data_gives_the_same_answers_in_any_unit(squares, unit):
    matrix, y, sigma = measured(squares[::4], 10, 0.1)
    train = np.delete(squares, np.s_[::4], axis=0)
    scaled = Mixture().decode(matrix, unit * y, unit * sigma, unit * train).signals / unit
    np.testing.assert_allclose(scaled, Mixture().decode(matrix, y, sigma, train).signals, atol=1e-4)


def test_clipping_helps_inside_the_bounds_and_spares_signals_outside(digits):
    prior, test = digits
    inside, outside = measured(test, 32, 0.01), measured(2 * test - 0.5, 60, 0.01)
    clipped, free = (Mixture(clip=clip).decode(*inside, prior=prior) for clip in (True, False))
    assert mse(clipped, test) < 0.95 * mse(free, test)
    clipped, free = (Mixture(clip=clip).decode(*outside, prior=prior) for clip in (True, False))
    np.testing.assert_array_equal(clipped.signals, free.signals)


def test_signals_far_outside_the_training_range_are_recovered_as_by_lmmse(digits):
    prior, test = digits
    arguments = measured(10 * test, 16, 0.3)
    linear = mse(LinearMmse().decode(*arguments, prior=prior), 10 * test)
    assert mse(Mixture().decode(*arguments, prior=prior), 10 * test) == pytest.approx(linear, 0.02)


def awkward(kind, count):
    rng = np.random.default_rng(3)
    signals = rng.normal(size=(count + 1000, 24)) * 0.85 ** np.arange(24)
    if kind == "heavy tails":
        signals /= np.sqrt(rng.chisquare(3, (len(signals), 1)) / 3)
    elif kind == "an outlier":
        signals[0] = 1e4
    elif kind == "low rank":
        signals[:, 4:] = 0
    return np.split(signals + 1e8 * (kind == "an offset"), [count])


@pytest.mark.parametrize(
    ("kind", "count"),
    [("Gaussian", count) for count in (1, 2, 3, 8, 30, 300)]
    + [(kind, 150) for kind in ("heavy tails", "an outlier", "low rank", "an offset")],
)
def test_it_is_never_much_worse_than_lmmse(kind, count):
    train, test = awkward(kind, count)
    for rows, sigma in ((3, 0.3), (8, 0), (22, 0.01), (30, 0)):
        arguments = *measured(test, rows, sigma), train
        linear = mse(LinearMmse().decode(*arguments), test)
        assert mse(Mixture().decode(*arguments), test) < 1.1 * linear + 1e-10


def test_overlapping_windows_need_no_regions():
    rng = np.random.default_rng(0)
    noise = np.convolve(rng.normal(size=40_000), np.hanning(12), "valid")
    windows = np.lib.stride_tricks.sliding_window_view(noise, 32)
    train, test = windows[:600], windows[1000::32]
    arguments = *measured(test, 6, 0.01), train
    assert mse(Mixture().decode(*arguments), test) < 1.05 * mse(
        LinearMmse().decode(*arguments), test
    )


def test_equal_training_signals_give_that_signal():
    recovery = Mixture().decode(np.eye(2, 5), [1, 2], 0, np.full((30, 5), 0.1))
    np.testing.assert_array_equal(recovery.signals, np.full((1, 5), 0.1))


def test_a_matrix_that_sees_no_variance_gives_the_mean(squares):
    train = 0.1 * squares  # All the images have the same sum.
    recovery = Mixture(mixtures=1, components=1, clip=False).decode(
        np.ones((1, 256)), [6.4], 0, train
    )
    np.testing.assert_allclose(recovery.signals[0], train.mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("lengths", [[900], [900, 60], [400, 300], [200] * 8])
def test_validation_shares_no_sample_with_its_fit(lengths):
    # Every sample has a value of its own.
    sources = [1000 * index + np.arange(length) for index, length in enumerate(lengths)]
    pieces = Pieces(sources, (20,), (3,))
    signals, regions = pieces.cut(np.arange(pieces.count()))
    found = folds(len(signals), regions, 500)
    assert len(found) >= 2
    for kept, held_out in found:
        assert not np.intersect1d(signals[kept], signals[held_out]).size
        if lengths[0] < 900:
            assert not np.intersect1d(regions[kept, 0, 0], regions[held_out, 0, 0]).size


@pytest.mark.parametrize("sizes", [[25] * 8, [170, 20, 10]])
def test_no_group_is_on_both_sides_of_a_fold(sizes):
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat([f"patient {k}" for k in range(len(sizes))], sizes))
    prior = Mixture(2, 1).learn(Dataset(rng.normal(size=(200, 5)), groups=groups))
    assert len(prior["shares"]) > 2
    for fit, shares in enumerate(prior["shares"][1:], start=1):
        assert not set(groups[shares.any(axis=(0, 2))]) & set(groups[prior["validates"] == fit])


def test_no_fit_has_a_share_in_its_validation_signals(digits):
    prior, _ = digits
    assert len(prior["shares"]) > 1
    np.testing.assert_allclose(prior["shares"][0].sum(axis=2), 1, rtol=1e-6)
    for fit, shares in enumerate(prior["shares"][1:], start=1):
        assert (prior["validates"] == fit).any()
        assert not shares[:, prior["validates"] == fit].any()


def test_a_design_and_its_decodes_share_one_fit(monkeypatch):
    train = np.random.default_rng(5).normal(size=(30, 8))
    matrix = LeastError().design(Secants(train), 3).matrix
    monkeypatch.setattr(mixture_learner, "memberships", None)
    assert Mixture().decode(matrix, np.ones(3), 0.1, train).status == ("ok",)
    with pytest.raises(TypeError):
        Mixture().decode(matrix, np.ones(3), 0.1, train + 1)


def test_many_signals_are_sampled_but_all_count_in_the_covariance(monkeypatch):
    monkeypatch.setattr(mixture_learner, "SAMPLE_LIMITS", (50, 50))
    train = np.random.default_rng(0).normal(size=(400, 6))
    prior = Mixture().learn(Dataset(train))
    assert len(prior["signals"]) == 50
    np.testing.assert_allclose(prior["factor"].T @ prior["factor"], np.cov(train.T))


def test_long_signals_need_no_square_array():
    rng = np.random.default_rng(0)
    train = rng.normal(size=(12, 4)) @ rng.normal(size=(4, 20_000))
    tracemalloc.start()
    for designer in (WaterFilling(), LeastError(steps=3)):
        matrix = designer.design(Secants(train), 4, sigma=1e-3).matrix
        assert mse(Mixture().decode(matrix, train @ matrix.T, 1e-3, train), train) < 1e-6
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.1 * 8 * 20_000**2
