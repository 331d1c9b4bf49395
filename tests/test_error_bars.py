"""Forecasts and margins, against a closed form and against new signals."""

import numpy as np
import pytest
import scipy

import csbench
from csbench.cli.main import main
from csbench.decoders import LeastSquares, LinearMmse
from csbench.designers import Pca


def walks(count, length=48, seed=0):
    return np.random.default_rng(seed).standard_normal((count, length)).cumsum(axis=1)


def judged(found, truth):
    errors = np.abs(found.signals - truth)
    return found.expected_mse.mean() / np.mean(errors**2), np.mean(errors <= found.margin)


def assert_honest(found, truth):
    ratio, coverage = judged(found, truth)
    assert 0.7 < ratio < 1.4
    assert 0.85 < coverage < 0.95


@pytest.fixture(scope="module")
def codec():
    matrix = np.random.default_rng(1).standard_normal((12, 48)) / 7
    return csbench.Codec(matrix, LinearMmse(), 0.5, walks(2000))


def test_margins_of_gaussian_signals_are_those_of_the_posterior(codec):
    covariance, matrix = np.minimum.outer(*[np.arange(1.0, 49)] * 2), codec.matrix
    cross = covariance @ matrix.T
    left = covariance - cross @ np.linalg.solve(matrix @ cross + 0.25 * np.eye(12), cross.T)
    found = codec.recover(codec.measure(walks(200, seed=2), 0))
    exact = scipy.stats.norm.ppf(0.95) * np.sqrt(left.diagonal())
    np.testing.assert_allclose(found.margin.mean(axis=0), exact, rtol=0.2)
    assert found.expected_mse.mean() == pytest.approx(left.diagonal().mean(), rel=0.1)


@pytest.mark.parametrize("sigma", [0.1, 3.0])
def test_they_follow_another_noise_level(codec, sigma):
    test = walks(300, seed=2)
    y = codec.measure(test) + sigma * np.random.default_rng(3).standard_normal((300, 12))
    ratio, coverage = judged(codec.recover(y, sigma), test)
    assert 0.65 < ratio < 1.4
    assert 0.8 < coverage < 0.95


def test_they_are_saved_and_do_not_depend_on_the_batch(codec, tmp_path):
    codec.save(tmp_path / "codec.npz")
    y = codec.measure(walks(5, seed=2), 0)
    alone = csbench.Codec.load(tmp_path / "codec.npz").recover(y[3])
    np.testing.assert_allclose(alone.margin[0], codec.recover(y).margin[3])


@pytest.mark.parametrize("way", ["recommend", "recovery", "export", "by hand"])
def test_a_matrix_that_was_learned_from_few_signals_does_not_flatter(way, tmp_path):
    rng = np.random.default_rng(0)
    signals = rng.standard_normal((460, 100)) * 0.97 ** np.arange(100)
    train, test = signals[:60], signals[60:]
    if way == "by hand":
        own = csbench.Codec(
            Pca().design(csbench.Secants(train), 30, 30).matrix, LinearMmse(), 0.01, train
        )
    else:
        np.save(tmp_path / "train.npy", train)
        settings = {"designers": ["pca"], "decoders": ["lmmse"], "rows": 30, "snr_db": 40}
        settings |= {"data": tmp_path / "train.npy", "trials": 1, "out": tmp_path / "run"}
        results = csbench.run(
            "recommend" if way == "recommend" else "recovery", **settings, report=False
        )
        own = results.codec(0)
    if way == "export":
        assert main(["export", str(tmp_path / "run"), str(tmp_path / "codec.npz")]) == 0
        own = csbench.Codec.load(tmp_path / "codec.npz")
    assert_honest(own.recover(own.measure(test, 1)), test)
    # On its training signals the error is far lower, which is the trap.
    assert judged(own.recover(own.measure(train[:40], 1)), train[:40])[0] > 1.6


def test_a_decoder_that_learns_nothing_has_them_too():
    matrix = np.random.default_rng(1).standard_normal((30, 48))
    own, test = csbench.Codec(matrix, LeastSquares(), 0.1, walks(300)), walks(300, seed=2)
    assert_honest(own.recover(own.measure(test, 1)), test)
    assert csbench.Codec(matrix, LeastSquares()).recover(own.measure(test)).margin is None


def test_a_run_does_not_print_the_forecast_of_a_decoder_that_cannot_know():
    settings = {"designers": ["pca"], "decoders": ["mixture"], "rows": 16, "snr_db": 40}
    trials = csbench.run("recovery", data=walks(40), trials=1, **settings).trials
    assert trials["expected_mse"].isna().all()


def test_margins_of_a_recording_are_wide_where_it_is_rough():
    def recording(seed):
        noise = np.random.default_rng(seed).standard_normal(6000)
        return scipy.ndimage.gaussian_filter1d(noise, 1.5) * np.where(
            np.arange(6000) % 1200 < 600, 1, 8
        )

    data = csbench.Wholes([recording(seed) for seed in range(4)], [test := recording(9)])
    settings = {"designers": ["gaussian"], "decoders": ["lmmse"], "pieces": 1000}
    own = csbench.run("reconstruct", data=data, block=32, rows=12, **settings).codec(0)
    found = own.recover(y := own.measure_whole(test), shape=test.shape)
    np.testing.assert_array_equal(found.signals[0], own.recover_whole(y, test.shape))
    assert_honest(found, test)
    assert found.margin[0, 700:1100].mean() > 3 * found.margin[0, 100:500].mean()


@pytest.mark.parametrize("image_shape", [None, (6, 8)])
def test_decode_stores_and_draws_them(codec, image_shape, tmp_path):
    y = codec.measure(test := walks(100, seed=2), 0)
    results = csbench.run(
        "decode",
        data=csbench.Dataset(walks(500), image_shape),
        matrix=codec.matrix,
        measurements=y,
        sigma=0.5,
        decoders=["lmmse"],
        out=tmp_path,
        report=False,
    )
    margin, expected = (
        np.load(tmp_path / name / "lmmse.npy") for name in ("margin", "expected_mse")
    )
    assert_honest(csbench.Recovery(results.recovered(), (), expected, margin), test)
    if image_shape:
        assert "margins" in results.figures
    else:
        assert results.figures["recovered"].axes[0].collections
