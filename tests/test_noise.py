"""The converter and the photon counter, against their known variances."""

import numpy as np
import pytest

import csbench
from csbench import InputError
from csbench.noise import BeforeSensing, CommonVariance, Converter, Poisson

RNG = np.random.default_rng(0)
UNIFORM = RNG.random((40_000, 4))
NORMAL = RNG.standard_normal((40_000, 4))
SCENES = RNG.random((60, 16)).cumsum(axis=1)


@pytest.mark.parametrize("bits", [2, 5, 8])
def test_a_converter_errs_by_a_twelfth_of_its_squared_step(bits):
    measured = Converter(bits).measure(np.eye(4), UNIFORM[:20_000], UNIFORM[20_000:], np.inf, 1)
    assert len(np.unique(measured.y)) == 2**bits
    step = np.diff(np.unique(measured.y)).max()
    assert step == pytest.approx(2.0**-bits, rel=0.2)
    assert (measured.y - UNIFORM[:20_000]).var() == pytest.approx(step**2 / 12, rel=0.1)
    assert measured.sigma**2 == pytest.approx(step**2 / 12, rel=0.1)


@pytest.mark.parametrize(("bits", "least"), [(1, 0.3634), (2, 0.1188), (4, 0.01154)])
def test_its_range_nearly_reaches_maxs_optimum_for_normal_values(bits, least):
    measured = Converter(bits).measure(np.eye(4), NORMAL[:20_000], NORMAL[20_000:], np.inf, 1)
    assert np.mean((measured.y - NORMAL[:20_000]) ** 2) == pytest.approx(least, rel=0.08)
    assert measured.sigma**2 == pytest.approx(least, rel=0.08)


@pytest.mark.parametrize("noise", [CommonVariance(), BeforeSensing(), Poisson(4000)])
def test_it_tells_the_whole_error_on_top_of_any_noise_and_takes_its_range_from_training(noise):
    matrix, signals, train = RNG.standard_normal((3, 4)), UNIFORM[:20_000], UNIFORM[20_000:]
    measured = Converter(4, noise).measure(matrix, signals, train, 25, 1)
    error = measured.y - signals @ measured.matrix.T
    assert measured.sigma == pytest.approx(np.sqrt(np.mean(error**2)), rel=0.05)
    assert measured.sigma > 1.1 * noise.measure(matrix, signals, train, 25, 1).sigma
    louder = Converter(4, noise).measure(matrix, 9 * signals, train, 25, 1)
    assert np.ptp(louder.y) < 1.5 * np.ptp(measured.y)


@pytest.mark.parametrize("gain", [1, 0.01])
def test_photon_counts_have_the_variance_of_their_means(gain):
    scene, photons = np.array([1.0, 2, 3, 4]), 6000
    pattern = np.array([[1, 0, 1, 0], [1, -1, -1, 1], [0, 0.5, 0, 0], [0, 0, 0, 0]])
    measured = Poisson(photons).measure(gain * pattern, np.tile(scene, (50_000, 1)), [scene], 0, 1)
    # Three rows share the light, and the signed one has half the time for each of its parts.
    per_unit = photons / 3 / scene.sum() * np.array([1, 0.5, 1])
    variances = np.array([4, 10, 1]) / per_unit
    np.testing.assert_allclose(measured.y.mean(axis=0) / gain, [4, 0, 1], atol=0.01)
    np.testing.assert_allclose(measured.y.var(axis=0) / gain**2, variances, rtol=0.02)
    assert measured.sigma == pytest.approx(gain * np.sqrt(variances.mean()))
    with pytest.raises(InputError, match="non-negative"):
        Poisson().measure(pattern, [-scene], [scene], 0, 1)


def test_a_run_trades_rows_for_bits():
    methods = {"designers": ["pca"], "decoders": ["lmmse"], "trials": 2}
    results = csbench.run(
        "recovery", data=SCENES, rows=[2, 8], bits=[2, 8, None], snr_db=60, **methods
    )
    errors = results.summary.set_index(["bits", "rows"])["mse"]
    assert errors[2, 8] > errors[8, 2] > errors[8, 8] > errors[np.inf, 8]
    lines = results.figures["mse_bits"].axes[0].lines
    assert [list(line.get_ydata()) for line in lines] == [list(errors[2]), list(errors[8])]
    assert results.trials["matrix"].nunique() == 4


def test_designs_are_compared_at_equal_light_whatever_their_energy():
    settings = {"data": SCENES, "rows": 4, "trials": 1, "decoders": ["lmmse"], "noise": "poisson"}
    settings |= {"designers": ["bernoulli"], "noise.photons": [100, 1e6]}
    results = csbench.run("recovery", **settings, energy=[1, 400])
    errors = results.trials.pivot_table("mse", "photons", "energy").to_numpy()
    np.testing.assert_allclose(errors[:, 0], errors[:, 1])
    assert errors[0, 0] > errors[1, 0]
    assert "at equal light" in str(results)
    assert "mse_photons" in results.figures

    settings["designers"] = ["water_filling"]
    with pytest.raises(InputError, match="design_snr_db"):
        csbench.run("recovery", **settings)
    assert csbench.run("recovery", **settings, design_snr_db=20).trials["matrix"].nunique() == 1
