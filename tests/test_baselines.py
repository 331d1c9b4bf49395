"""Neither a level nor a faulty signal decides the baseline, the peak, the noise or a score."""

import numpy as np
import pytest
import scipy.ndimage

import csbench
from csbench import Dataset, Wholes

METHODS = {"designers": ["water_filling"], "decoders": ["lmmse"], "snr_db": 20, "secants": 200}
SCORES = ["mse", "prd", "psnr_db", "peak", "sigma", "rank"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def smooth(seed, *shape, axes=(-1,)):
    """With mean 0 and standard deviation 1."""
    values = np.random.default_rng(seed).normal(size=shape)
    values = scipy.ndimage.gaussian_filter(values, 2, mode="wrap", axes=axes)
    return (values - values.mean()) / values.std()


def changed(values, places, new):
    values = values.copy()
    values[places] = new
    return values


def whole_run(train, test, channel_axis=None, **more):
    data, blocks = Wholes(train, test, channel_axis=channel_axis), {"ratio": 0.25, "pieces": 1500}
    return csbench.run("reconstruct", data=data, **METHODS | blocks | {"block": 32} | more)


def flat_run(train, test, **more):
    more = METHODS | {"rows": 8, "trials": 1, "test_secants": 50} | more
    return csbench.run("recovery", data=Dataset(train, test=test), **more)


def assert_alike(first, second, share, scores=SCORES):
    np.testing.assert_allclose(first.trials[scores], second.trials[scores], rtol=share)


RECORDINGS = [1024 + 30 * smooth(seed, 800) for seed in range(8)]
TRAIN, TEST = RECORDINGS[:6], RECORDINGS[6:]
WINDOWS = 1024 + 30 * smooth(9, 240, 32)
FRAMES = smooth(10, 120, 12, 12, axes=(1, 2))


@pytest.mark.parametrize(
    "fault", [np.zeros(800), np.full(800, 4095.0), 1024 + 3000 * smooth(20, 800)]
)
@pytest.mark.parametrize("zero_level", ["auto", 1024])
def test_a_constant_or_wild_training_recording_changes_nothing(fault, zero_level):
    runs = (whole_run(own, TEST, zero_level=zero_level) for own in (TRAIN, [fault, *TRAIN]))
    assert_alike(*runs, 1e-9, [*SCORES, "zero_level", "mse_mean_guess"])


@pytest.mark.parametrize("reading", [0, 4095, -32768])
@pytest.mark.parametrize("lost", [slice(100, 300), 100])
def test_a_dropout_in_a_training_recording_sets_no_scale(reading, lost):
    results = whole_run([changed(TRAIN[0], lost, reading), *TRAIN[1:]], TEST)
    assert_alike(results, whole_run(TRAIN, TEST), 0.08)
    assert results.trials["zero_level"][0] == pytest.approx(1024, abs=1)


def test_a_dropout_in_a_test_recording_does_not_shrink_its_prd():
    tested = changed(TEST[0], slice(100, 200), 0)
    results = whole_run(TRAIN, [tested], zero_level=1024)
    error, signal = results.recovered(0)["0"] - tested, tested[tested > 0] - 1024
    prd = 100 * np.linalg.norm(error) / np.linalg.norm(signal)
    assert results.trials["prd"][0] == pytest.approx(prd)


@pytest.mark.parametrize(
    ("places", "new", "share"),
    [(7, 0, 0.03), (np.s_[5:9, 10:20], 0, 0.03), (7, 1024 + 3000 * smooth(20, 32), 0.3)],
    ids=["blank", "dropouts", "wild"],
)
def test_a_faulty_flat_signal_sets_no_scale(places, new, share):
    results = flat_run(changed(WINDOWS[:200], places, new), WINDOWS[200:])
    plain = flat_run(WINDOWS[:200], WINDOWS[200:])
    assert_alike(results, plain, 0.03, ["peak", "sigma", "zero_level", "rank"])
    assert_alike(results, plain, share)


def test_a_dead_pixel_in_every_frame_is_learned_and_sets_no_scale():
    frames = 40_000 + 50 * FRAMES
    runs = (flat_run(own[:100], own[100:]) for own in (frames, changed(frames, np.s_[:, 2, 3], 0)))
    assert_alike(*runs, 0.1)


def test_zeros_and_spikes_that_are_the_signal_set_the_scale():
    rng = np.random.default_rng(0)
    for signals in (rng.random((60, 16)) < 0.9, rng.poisson(3, (60, 16)), 9 * np.eye(60)):
        signals = signals.astype(float)
        row = flat_run(signals[:50], signals[50:]).trials.loc[0]
        train = np.unique(signals[:50], axis=0)
        assert row["peak"] == np.ptp(train)
        assert row["sigma"] == pytest.approx(np.sqrt(np.mean(train**2)) / 10)


@pytest.mark.parametrize(
    ("kind", "spread", "levels"), [("u2", 50, (1024, 40_000)), ("f8", 5, (100, 200, 300))]
)
def test_a_baseline_is_not_taken_for_a_formats_scale(kind, spread, levels):
    frames = np.rint(spread * FRAMES)
    first, *others = (flat_run(*np.split((frames + up).astype(kind), [100])) for up in levels)
    for other in others:
        assert_alike(first, other, 1e-6)
    assert first.trials["peak"][0] == np.ptp(frames[:100])


def test_eight_bits_keep_their_peak_and_only_a_dwarfing_level_is_a_baseline():
    def row(spread, kind):
        frames = np.rint(160 + spread * FRAMES).astype(kind)
        return flat_run(frames[:100], frames[100:]).trials.loc[0, ["peak", "zero_level", "rank"]]

    assert list(row(3, "u1")) == pytest.approx([255, 160, 8], abs=0.5)
    for kind in ("u1", "f8"):  # As pale as a photograph of the sky.
        assert list(row(20, kind))[:2] == [255, 0]


@pytest.mark.parametrize("step", [1024, 1e6])
def test_recordings_are_scored_about_their_own_baselines(step):
    recordings = [each + step * (number % 2) for number, each in enumerate(RECORDINGS)]
    results = whole_run(recordings[:6], recordings[6:])
    assert_alike(results, whole_run(TRAIN, TEST), 0.1)
    pairs = list(zip(results.recovered(0).values(), recordings[6:], strict=True))
    prds = [100 * np.linalg.norm(found - x) / np.linalg.norm(x - x.mean()) for found, x in pairs]
    assert results.trials["prd"][0] == pytest.approx(np.mean(prds))
    codec = results.codec(0)
    misses = [codec.recover_whole(codec.measure_whole(x), x.shape) - x for _, x in pairs]
    assert np.mean(np.square(misses)) < results.trials["mse"][0]


@pytest.mark.parametrize("every", [2, 60])
def test_windows_own_baselines_set_no_noise(every):
    windows = WINDOWS + 1024 * (np.arange(240) % every == 0)[:, None]
    row = flat_run(windows[:180], windows[180:]).trials.loc[0]
    plain = flat_run(WINDOWS[:180], WINDOWS[180:]).trials.loc[0]
    assert row["sigma"] == pytest.approx(3, rel=0.2)
    assert row["rank"] == 8
    assert row["prd"] > 0.9 * plain["prd"]


def test_a_complex_baseline_is_taken_off_and_kept_by_the_codec():
    signals = smooth(0, 120, 32) + 1j * smooth(1, 120, 32)
    plain = flat_run(signals[:100], signals[100:])
    for level in (1000, 1000j, 1000 + 1000j):
        results = flat_run(signals[:100] + level, signals[100:] + level)
        assert_alike(results, plain, 0.01)
    results.codec(0).save("codec.npz")
    codec, new = csbench.Codec.load("codec.npz"), signals[100:] + level
    found = codec.recover(codec.measure(new)).signals
    assert np.mean(np.abs(found - new) ** 2) < results.trials["mse"][0]


def test_the_peak_and_the_ssim_leave_out_each_channels_baseline():
    images = [smooth(seed, 3, 16, 16, axes=(1, 2)) for seed in range(6)]

    def run(*levels):
        lifted = [image + np.reshape(levels, (3, 1, 1)) for image in images]
        return whole_run(lifted[:4], lifted[4:], channel_axis=0, block=4)

    results = run(100, 200, 400)
    assert_alike(results, run(50, 50, 50), 1e-6, [*SCORES, "ssim"])
    assert_alike(results, run(0, 0, 0), 0.05, [*SCORES, "ssim"])


@pytest.mark.parametrize("width", [40, 20, 13, 5])
def test_empty_tails_are_blank_beside_the_training_signals(width):
    pulse = np.exp(-(((np.arange(1000) - 400) / width) ** 2))
    with pytest.warns(UserWarning, match="last 25%"):
        results = whole_run([pulse], None)
    assert results.trials["blank"][0] == 1
    assert results.trials.reindex(columns=["prd", "psnr_db"]).isna().all(axis=None)
    assert "count in no score" in str(results)
