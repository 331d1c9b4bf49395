"""Default settings give no number that flatters: units, baselines, blanks, leaks and counts."""

import functools
import sys
import warnings
from pathlib import Path

import cloudpickle
import hydra
import numpy as np
import pandas as pd
import pytest
import scipy.io.wavfile
import scipy.ndimage
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import csbench
from csbench import Dataset, InputError, Wholes
from csbench.cli.main import main
from csbench.data import copies


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def smooth(seed, *shape):
    """Between 0 and 1."""
    values = scipy.ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return (values - values.min()) / np.ptp(values)


def walks(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=-1)


IMAGES = [smooth(seed, 24, 24) for seed in range(6)]
BLOCKS = {"block": 8, "ratio": 0.25, "pieces": 400, "secants": 200}
BLOCKS |= {"designers": ["pca"], "decoders": ["lmmse", "least_squares"]}
FLAT = {"rows": 8, "snr_db": 20, "trials": 1, "secants": 200, "test_secants": 200}
FLAT |= {"designers": ["pca"], "decoders": ["lmmse"]}


def images_run(train, test, **more):
    return csbench.run("reconstruct", data=Wholes(train, test), **BLOCKS | more)


@pytest.mark.parametrize("eight_bits", [False, True])
def test_psnr_and_ssim_do_not_depend_on_the_unit(eight_bits):
    images = [np.rint(240 * image) / 255 for image in IMAGES] if eight_bits else IMAGES
    runs = {
        unit: images_run([unit * a for a in images[:3]], [unit * a for a in images[3:]]).trials
        for unit in (1, 0.07, 12, 24, 255, 4095)
    }
    for unit, rows in runs.items():
        np.testing.assert_allclose(rows[["psnr_db", "ssim"]], runs[1][["psnr_db", "ssim"]], 1e-6)
        assert rows["peak"][0] == pytest.approx(unit)


@pytest.mark.parametrize(
    ("kind", "top", "peak"),
    [("u1", 60, 255), ("f8", 60, 60), ("u2", 4000, 4000), ("u2", 6e4, 65535)],
)
def test_a_stored_type_gives_the_peak_only_where_it_shows_one(kind, top, peak):
    images = [np.rint(top * image).astype(kind) for image in IMAGES]
    results = images_run(images[:3], images[3:])
    assert results.trials["peak"][0] == peak
    assert "peak" in str(results)


@pytest.mark.parametrize("change", [lambda x: 255 * x, lambda x: x / 255, lambda x: x + 1024])
def test_test_signals_on_another_scale_are_asked_about(change):
    test = [change(image) for image in IMAGES[3:]]
    with pytest.raises(InputError, match=r"one scale.*set peak"):
        images_run(IMAGES[:3], test)
    with pytest.raises(InputError, match="one scale"):
        csbench.run("recovery", data=Dataset(IMAGES[0], test=test[0]), **FLAT)
    assert images_run(IMAGES[:3], test, peak=2000).trials["peak"][0] == 2000


@pytest.mark.parametrize("blank", [0, 0.5, 1e-4 * IMAGES[0].T])
def test_a_blank_image_is_in_no_mean(blank):
    test = dict(zip("abc", IMAGES[3:], strict=True))
    without = images_run(IMAGES[:3], test).trials
    results = images_run(IMAGES[:3], test | {"dark": np.zeros((24, 24)) + blank})
    scores = ["psnr_db", "ssim", "prd", "output_snr_db", "nmse_db", "exact_rate"]
    scores += ["mse"] * np.isscalar(blank)
    np.testing.assert_allclose(results.trials[scores], without[scores], rtol=1e-9)
    assert "dark" in str(results)
    assert "dark" in results.recovered(0)


def test_a_blank_flat_signal_is_in_no_mean():
    train, test = walks(0, 60, 16), walks(1, 9, 16)
    more = FLAT | {"snr_db": np.inf, "decoders": ["least_squares"]}
    first, second = (
        csbench.run("recovery", data=Dataset(train, test=own), **more).trials
        for own in (test, np.vstack([test, np.zeros(16)]))
    )
    scores = ["mse", "psnr_db", "nmse_db", "exact_rate"]
    np.testing.assert_allclose(first[scores], second[scores])


def test_an_image_that_one_method_recovers_exactly_does_not_decide_the_ranking():
    halves = np.kron([[0.2, 0.8, 0.2]] * 3, np.ones((8, 8)))
    rows = images_run(IMAGES[:3], [*IMAGES[3:], halves], designers=["dct"]).trials
    assert rows["psnr_db"].max() < 45
    assert rows["psnr_db"][0] > rows["psnr_db"][1] - 2


NOISE, OTHER = 300 * np.random.default_rng(0).normal(size=(2, 400))
RECORDINGS = {"block": 64, "ratio": 0.25, "designers": ["pca"], "decoders": ["lmmse"]}


@pytest.mark.parametrize(
    "copy",
    [
        NOISE.copy(),
        NOISE.astype("f4"),
        NOISE.astype("f2"),
        NOISE.astype("i2"),
        NOISE[100:170],
        NOISE / 2 + 5,
        np.r_[OTHER[::-1][:200], NOISE[:100]],
    ],
    ids=["copy", "single", "half", "integers", "crop", "unit", "overlap"],
)
def test_no_copy_of_a_test_signal_is_trained_on(copy):
    alone = csbench.run("reconstruct", data=Wholes([OTHER], [copy]), **RECORDINGS)
    data = Wholes({"source": NOISE, "other": OTHER}, [copy])
    with pytest.warns(UserWarning, match="Not trained on, as test signals: source"):
        results = csbench.run("reconstruct", data=data, **RECORDINGS)
    np.testing.assert_array_equal(results.matrix(0), alone.matrix(0))
    # In a random split they stay together.
    results = csbench.run("reconstruct", data=[NOISE, copy, OTHER], **RECORDINGS, trials=4)
    assert {tuple(results.recovered(row)) for row in range(4)} <= {("0", "1"), ("2",)}


def test_a_crop_of_an_image_is_found_and_other_images_are_not():
    large = np.rint(255 * smooth(9, 60, 70))
    images = [255 * image for image in IMAGES] + [large[20:44, 31:55], large, large.T]
    assert set(copies.copies([image[None] for image in images])) == {(7, 6)}
    squares = csbench.translating_squares().reshape(-1, 1, 16, 16)
    assert not list(copies.copies(list(squares)))


def test_each_signal_is_compared_with_only_a_few_others(monkeypatch):
    compared, agree = [], copies._agree
    monkeypatch.setattr(copies, "_agree", lambda *pair: compared.append(1) or agree(*pair))
    signals = np.rint(scipy.ndimage.gaussian_filter1d(3 * walks(0, 300, 1, 1, 500), 3))
    assert not list(copies.copies(list(signals)))
    assert len(compared) <= 10 * len(signals)


def test_a_flat_signal_in_single_precision_is_a_duplicate():
    train, test = walks(0, 40, 16), walks(1, 5, 16)
    first, second = (
        csbench.run("recovery", data=Dataset(train, test=own), **FLAT).trials
        for own in (test, np.vstack([test, train[:9].astype("f4")]))
    )
    assert (second["signals"][0], second["mse"][0]) == (5, first["mse"][0])


def test_the_channels_of_a_file_stay_on_one_side():
    Path("songs").mkdir()
    for seed in range(3):
        scipy.io.wavfile.write(f"songs/{seed}.wav", 8000, walks(seed, 2, 500).T.astype("f4"))
    results = csbench.run("reconstruct", data="./songs", **RECORDINGS, trials=4)
    for row in range(4):
        (stem,) = {name.split("_")[0] for name in results.recovered(row)}
        assert list(results.recovered(row)) == [f"{stem}_0", f"{stem}_1"]
    with pytest.warns(UserWarning, match="last 25%"):
        results = csbench.run("reconstruct", data="songs/0.wav", **RECORDINGS)
    assert [len(each) for each in results.recovered(0).values()] == [125, 125]
    channels = {"path": "songs/0.wav", "variable": "1", "test_variable": "2"}
    with pytest.raises(InputError, match="other channel"):
        csbench.run("reconstruct", data=channels, **RECORDINGS)


def test_windows_of_two_channels_are_split_in_time():
    class Spy(csbench.designers.Gaussian):
        def design(self, secants, rows, energy, seed):
            seen.append(secants.signals)
            return super().design(secants, rows, energy, seed)

    seen, times = [], np.arange(400.0)
    scipy.io.wavfile.write("a.wav", 8000, np.c_[times, -1 - times**2].astype("f4"))
    csbench.run(
        "ric",
        data={"path": "a.wav", "window": 10},
        designers=[Spy()],
        rows=2,
        trials=1,
        zero_level=0,
    )
    starts = seen[0][:, 0]
    assert len(starts) < 70
    assert set(starts[starts >= 0]) == set(np.sqrt(-1 - starts[starts < 0]))


@pytest.mark.parametrize(("side", "block", "true"), [(16, 32, 1), (40, 8, 0.25), (40, 32, 0.64)])
def test_the_true_ratio_counts_the_padding(side, block, true):
    results = images_run([smooth(0, 50, 50)], [smooth(1, side, side)], block=block)
    assert list(results.trials["true_ratio"]) == [true, true]


@pytest.mark.parametrize("block", [8, None])
def test_fourier_gets_as_many_real_numbers_as_the_others(block):
    more = {"designers": ["fourier", "dct"], "decoders": ["least_squares"], "block": block}
    results = images_run(IMAGES[:3], IMAGES[3:], **more)
    assert list(results.trials["true_ratio"]) == [0.25, 0.25]
    assert results.codec(0).measure_whole(IMAGES[3]).view(float).size == 144


def test_a_complex_matrix_on_real_signals_counts_twice_and_gets_no_verdict():
    np.save("phi.npy", np.fft.fft(np.eye(32))[1:9])
    designers = {"file": {"path": "phi.npy"}, "gaussian": "gaussian"}
    results = csbench.run(
        "recovery", data=walks(0, 60, 32), **FLAT | {"designers": designers, "trials": 3}
    )
    assert list(results.trials["true_ratio"].unique()) == [0.5, 0.25]
    assert not {"better", "worse"} & set(results.summary["verdict"])
    assert "ranks first" not in str(results)


def on_a_baseline(kind, baseline):
    """Each kind of data with its settings, on a baseline of that size."""
    blocks = {"pieces": 300, "ratio": 0.25, "snr_db": 20, "secants": 200}
    flat, recordings = walks(0, 80, 16), [walks(seed, 200) for seed in range(8)]
    if kind == "recordings":
        return [each + baseline for each in recordings], blocks | {"block": 24}
    if kind == "dropouts":
        lost = [np.where(np.arange(200) // 9 == 4, 0, each + baseline) for each in recordings[:6]]
        tested = [each + baseline for each in recordings[6:]]
        return Wholes([*lost, np.zeros(200)], tested), blocks | {"block": 24}
    if kind == "leads":
        leads = [walks(seed, 2, 200) + baseline * np.c_[[1, 3]] for seed in range(8)]
        return Wholes(leads, channel_axis=0), blocks | {"block": 12}
    images = np.rint(flat).reshape(-1, 4, 4) + round(baseline)
    own = {"flat": flat + baseline, "images": images}
    return own.get(kind, flat + 1j * flat[::-1] + (1 + 2j) * baseline), FLAT | {"rows": 5}


@functools.cache
def verdicts(kind, unit, baseline):
    data, more = on_a_baseline(kind, baseline)
    if isinstance(data, Wholes):
        sides = (side and [unit * each for each in side] for side in (data.train, data.test))
        data = Wholes(*sides, channel_axis=data.channel_axis)
    else:
        data = [unit * each for each in data] if isinstance(data, list) else unit * data
    more |= {
        "designers": ["water_filling", "gaussian"],
        "decoders": ["lmmse", "bpdn_dct"],
        "trials": 3,
    }
    results = csbench.run("reconstruct" if "block" in more else "recovery", data=data, **more)
    scores = results.trials[["mse", "prd", "peak"]] / [unit**2, 1, unit]
    return list(results.summary["verdict"]), scores


@pytest.mark.parametrize("kind", ["flat", "recordings", "dropouts", "leads", "images", "complex"])
@settings(max_examples=3)
@given(st.floats(-6, 6), st.floats(2.3, 6), st.booleans())
def test_no_verdict_changes_with_the_unit_or_the_size_of_a_baseline(kind, unit, size, is_low):
    for baseline, usual in ((0, 0), ((-1) ** is_low * 10**size, 1000)):
        found, expected = verdicts(kind, 10**unit, baseline), verdicts(kind, 1, usual)
        assert found[0] == expected[0]
        np.testing.assert_allclose(found[1], expected[1], rtol=1e-4)


def test_a_baseline_is_taken_off_named_and_kept_by_the_codec():
    signals, more = (
        walks(0, 200, 32),
        {"designers": ["pca", "water_filling"], "decoders": ["lmmse"]},
    )
    plain, lifted = (
        csbench.run("recommend", data=signals + up, rows=8, **more) for up in (0, 1024)
    )
    np.testing.assert_allclose(lifted.trials["mse"], plain.trials["mse"], rtol=0.02)
    assert lifted.trials["zero_level"][0] == pytest.approx(1024, abs=1)
    assert "baseline" in str(lifted)
    codec, new = lifted.codec(), walks(1, 50, 32) + 1024
    assert np.linalg.matrix_rank(codec.matrix) > 4
    np.testing.assert_allclose(codec.measure(new), new @ codec.matrix.T)
    assert np.mean((codec.recover(codec.measure(new, 0)).signals - new) ** 2) < 1


def test_light_keeps_its_level_and_so_does_a_decoder_that_needs_it():
    bright, more = 50 + walks(0, 60, 16), FLAT | {"designers": ["bernoulli"]}
    assert (
        csbench.run("recovery", data=bright, **more, noise="poisson").trials["zero_level"][0] == 0
    )
    spikes = 9 * csbench.data.Sparse(32, 2, 60, nonnegative=True).load().signals
    more |= {"rows": 20, "snr_db": np.inf, "decoders": {"bpdn_fast": {"nonnegative": True}}}
    assert csbench.run("recovery", data=spikes, **more, zero_level=3).trials["mse"][0] < 1e-12


def test_data_in_memory_give_what_the_same_data_give_from_a_file():
    signals = walks(0, 60, 16)

    def error(data, **more):
        return csbench.run("recovery", data=data, **FLAT, **more).trials["mse"][0]

    frame = pd.DataFrame(signals).add_prefix("x").assign(label=np.arange(60) % 3)
    frame.insert(0, "id", 1000 + np.arange(60))
    for data in (frame, Dataset(frame)):
        with pytest.warns(UserWarning, match="label"):
            assert error(data) == error(signals)
    masked = np.ma.masked_equal(np.where(np.eye(60, 16), -9999, signals), -9999)
    for data in (masked, Dataset(masked), list(masked)):
        with pytest.raises(InputError, match=r"not finite|must be finite"):
            error(data)
    assert error(masked, **{"data.gaps": "drop_signals"}) == error(signals[16:])
    for call in (csbench.Secants, csbench.Embedding("pca", 2).fit):
        with pytest.raises(InputError, match="masked"):
            call(masked)


def test_a_list_of_recordings_with_channels_is_read_as_their_files_are():
    recordings = [walks(seed, 2, 300) for seed in range(4)]
    Path("d").mkdir()
    for number, recording in enumerate(recordings):
        np.save(f"d/{number}.npy", recording)
    first, second = (csbench.run("reconstruct", data=d, **RECORDINGS) for d in (recordings, "./d"))
    assert list(first.recovered(0)) == list(second.recovered(0))
    assert first.trials["prd"][0] == second.trials["prd"][0]


def test_a_gap_in_a_recording_is_left_out_on_the_messages_advice():
    np.save("lead.npy", np.where(np.arange(1000) == 900, np.nan, walks(0, 1000)))
    with pytest.raises(InputError, match="drop_signals"):
        csbench.run("reconstruct", data="lead.npy", **RECORDINGS)
    with pytest.warns(UserWarning, match="one signal"):
        results = csbench.run(
            "reconstruct", data={"path": "lead.npy", "gaps": "drop_signals"}, **RECORDINGS
        )
    found, truth = results.recovered(0)["lead"], np.load("lead.npy")[750:]
    assert np.flatnonzero(np.isnan(found)).tolist() == [150]
    assert results.trials["mse"][0] == pytest.approx(np.nanmean((found - truth) ** 2))


class Shrunk:
    def __init__(self, share=1.0):
        self.share = share

    def decode(self, matrix, y, sigma, train):
        return csbench.Recovery(self.share * y @ np.linalg.pinv(matrix).T, ("ok",) * len(y))


def test_tuning_follows_the_score_and_says_when_an_edge_wins():
    def size(signals, recovered):
        return np.abs(recovered).max(axis=1)

    more = FLAT | {"decoders": {"shrunk": [Shrunk(share) for share in (0.0003, 1, 2)]}}
    by_error = csbench.run("recovery", data=walks(0, 60, 16), **more)
    assert "share=1" in by_error.trials["tuned"][0]
    assert "tuned_edge" not in by_error.trials
    by_size = csbench.run("recovery", data=walks(0, 60, 16), **more, score=size)
    assert by_size.trials["tuned_edge"][0] == "share=0.0003"
    assert "share=0.0003" in str(by_size)
    both = csbench.run("recovery", data=walks(0, 60, 16), **more, score=size, choose_by="mse")
    assert both.trials["tuned"][0] == by_error.trials["tuned"][0]
    candidates = {"pca": {"of": {"candidates": ["secants", "signals"]}}}
    ric = csbench.run("ric", designers=candidates, rows=4, trials=1, score="centred_p99_test")
    assert "centred_p99_validation" in ric.trials


def test_two_filters_that_are_as_good_as_equal_count_once():
    matrix = np.random.default_rng(0).random((4, 256))
    np.save("phi.npy", np.vstack([matrix, matrix[0] + 1e-5 * matrix[1] ** 2]))
    rows = csbench.run("ric", designers={"file": {"path": "phi.npy"}}, rows=5, trials=1).trials
    assert rows["rank"][0] == 4


def test_a_rerun_that_fails_keeps_the_codec():
    class Broken:
        def design(self, secants, rows, energy, seed):
            raise RuntimeError

    more = FLAT | {"data": walks(0, 60, 16), "out": "best", "report": False}
    csbench.run("recommend", **more)
    before = Path("best/codec.npz").read_bytes()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        csbench.run("recommend", **more | {"designers": [Broken()]})
    assert Path("best/codec.npz").read_bytes() == before
    assert any("that of an earlier one" in str(warning.message) for warning in caught)


def test_no_setting_is_dropped_in_silence(capsys):
    signals = walks(0, 60, 16)
    codec = csbench.Codec(signals[:6], csbench.decoders.LinearMmse(), 0.1, signals)
    problem = {"codec": codec, "measurements": codec.measure(signals[:3])}
    assert list(csbench.run("decode", **problem).trials["decoder"]) == ["codec"]
    rows = csbench.run("decode", **problem, decoders=["bpdn_fast"], sigma=0).trials
    assert (list(rows["decoder"]), rows["sigma"][0]) == (["codec", "bpdn_fast"], 0)
    assert main(["experiment=recovery", "target_ric=0.1"]) == 2
    assert "target_ric" in capsys.readouterr().err


def test_a_designer_that_leaves_its_scale_to_the_run_passes_the_check():
    code = (Path(__file__).parents[1] / "docs/tutorials/my-method.md").read_text()
    exec(code.split("```python")[1].split("```")[0], scope := {})
    assert csbench.checks.check_designer(scope["Examples"]()) is None


def test_a_run_leaves_hydras_version_and_cloudpickles_registry_alone(tmp_path, monkeypatch):
    (tmp_path / "cached.py").write_text(
        "import functools, csbench\n@functools.lru_cache\ndef first():\n    return 1\nclass D:\n"
        "    def design(self, secants, rows, energy, seed):\n"
        "        return csbench.Design(secants.signals[first() :][:rows])"
    )
    monkeypatch.syspath_prepend(tmp_path)
    cloudpickle.register_pickle_by_value(module := __import__("cached"))
    with hydra.initialize(config_path=None, version_base="1.2"):
        results = csbench.run(
            "ric", designers=[module.D()], rows=2, trials=1, out="o", report=False
        )
        assert str(hydra.version.getbase()) == "1.2"
    assert results.trials["status"][0] == "ok"
    cloudpickle.unregister_pickle_by_value(sys.modules.pop("cached"))  # It raises if that is gone.


def test_a_damaged_codec_is_bad_input_and_fourier_inverts():
    signals = walks(0, 60, 16)
    content = bytearray(
        bytes(csbench.Codec(signals[:4], csbench.decoders.LinearMmse(), 0, signals))
    )
    content[content.rfind(b"PK\x01\x02") + 10] ^= 1
    Path("flip.npz").write_bytes(content)
    with pytest.raises(InputError, match="not a whole codec"):
        csbench.Codec.load("flip.npz")
    embedding = csbench.Embedding("fourier", 16).fit(signals)
    np.testing.assert_allclose(embedding.inverse_transform(embedding.transform(signals)), signals)


def test_eight_bit_files_keep_their_peak_however_dark():
    for side, images in (("train", IMAGES[:3]), ("test", IMAGES[3:])):
        Path(side).mkdir()
        for number, image in enumerate(images):
            colour = np.stack([image, image.T, image[::-1]], axis=-1)
            Image.fromarray((40 * colour).astype("u1")).save(f"{side}/{number}.png")
    results = csbench.run("reconstruct", data={"path": "train", "test_path": "test"}, **BLOCKS)
    assert results.trials["peak"][0] == 255
