"""Adaptive sensing, and targets in place of row counts."""

from dataclasses import replace

import numpy as np
import pytest
import scipy

import csbench
from csbench.designers import Adaptive
from csbench.experiments.common.fewest_rows import fewest
from csbench.operators import Tiling, spectrum_of, to_blocks
from csbench.operators.chosen import Chosen


def scene(seed, shape=(40, 48)):
    """Smooth, but for two patches of stripes."""
    rng = np.random.default_rng(seed)
    image = 4 * scipy.ndimage.gaussian_filter(rng.standard_normal(shape), 5)
    for axis in (0, 1):
        top, left = rng.integers(0, np.subtract(shape, 10))
        image[top : top + 10, left : left + 10] += np.sin(2 * np.indices((10, 10))[axis] + seed)
    return image


def beats(seed, length=4000):
    rng = np.random.default_rng(seed)
    spikes = (rng.random(length) < 0.01) * 30.0
    drift = scipy.ndimage.gaussian_filter1d(rng.standard_normal(length), 12)
    return 5 * drift + scipy.ndimage.gaussian_filter1d(spikes, 1)


SCENES = csbench.Wholes([scene(seed) for seed in range(12)], [scene(20), scene(21, (37, 43))])
BEATS = csbench.Wholes([beats(seed) for seed in range(3)], [beats(9, 6400)])


def run(data=SCENES, designers=("adaptive",), decoders=("lmmse",), **settings):
    settings = {"block": 8 if data is SCENES else 16, "ratio": 0.25, "pieces": 2000} | settings
    listed = designers if isinstance(designers, dict) else list(designers)
    return csbench.run(
        "reconstruct", data=data, designers=listed, decoders=list(decoders), **settings
    )


@pytest.fixture(scope="module")
def results():
    return run(designers=["adaptive", "water_filling"], decoders=["lmmse", "least_squares"])


@pytest.fixture(scope="module")
def codec(results):
    return results.codec(0)


def test_it_wins_at_the_very_same_count_and_energy(results, codec):
    rows = results.trials.set_index(["designer", "decoder"])
    assert rows["true_ratio"].nunique() == rows["energy"].nunique() == 1
    assert rows["psnr_db"]["adaptive", "lmmse"] > rows["psnr_db"]["water_filling", "lmmse"] + 3
    assert rows["rounds"]["adaptive", "lmmse"] == 12
    np.testing.assert_allclose(np.linalg.norm(codec.matrix, axis=1), 1)
    assert "feedback" in repr(results)
    assert "allocation" in results.figures


@pytest.mark.parametrize("row", [0, 1])
def test_a_codec_recovers_the_run_s_answers_from_the_readings_alone(results, row, tmp_path):
    results.codec(row).save(tmp_path / "codec.npz")
    own = csbench.Codec.load(tmp_path / "codec.npz")
    for image, answer in zip(SCENES.test, results.recovered(row).values(), strict=True):
        y = own.measure_whole(image)
        assert y.shape == (30 * 16,)
        np.testing.assert_allclose(own.recover_whole(y, image.shape), answer, atol=1e-8)
        found = own.recover_whole(y.astype(np.float32), image.shape)
        np.testing.assert_allclose(found, answer, atol=0.05)
    with pytest.raises(csbench.InputError, match="would have asked for more"):
        own.recover_whole(y[:-1], image.shape)
    decoded = csbench.run("decode", codec=own, measurements=y[None], shape=list(image.shape))
    np.testing.assert_allclose(decoded.recovered(), answer, atol=1e-8)


def device(codec, signal, block, asked):
    def read(blocks, rows):
        asked.append((blocks, rows))
        return np.sum(to_blocks(signal, block)[blocks] * codec.matrix[rows], axis=1)

    return read


def test_a_device_is_driven_round_by_round(codec):
    image, asked = scene(30), []
    y = codec.acquire(device(codec, image, (8, 8), asked), image.shape)
    np.testing.assert_allclose(y, codec.measure_whole(image), atol=1e-12)
    assert len(asked) == 12
    assert len({*zip(*map(np.concatenate, zip(*asked, strict=True)), strict=True)}) == len(y)
    with pytest.raises(csbench.InputError, match="readings"):
        codec.acquire(lambda blocks, rows: [1.0], image.shape)


def test_a_fixed_codec_is_driven_in_one_round(results):
    own, image, asked = results.codec(2), scene(30), []
    y = own.acquire(device(own, image, (8, 8), asked), image.shape)
    np.testing.assert_allclose(y, own.measure_whole(image), atol=1e-12)
    assert len(asked) == 1


@pytest.mark.parametrize("seed", range(3))
def test_what_was_not_measured_changes_no_choice(codec, seed):
    image, asked, again = scene(30 + seed), [], []
    codec.acquire(device(codec, image, (8, 8), asked), image.shape)
    hidden = 10 * np.random.default_rng(seed).standard_normal((30, 64))
    for blocks, rows in asked:
        hidden[blocks, rows] = 0
    other = image + csbench.operators.from_blocks(hidden @ codec.matrix, image.shape, (8, 8))
    codec.acquire(device(codec, other, (8, 8), again), image.shape)
    np.testing.assert_array_equal(np.hstack(asked), np.hstack(again))


def test_rounding_as_on_another_processor_changes_no_choice(codec):
    (fitted,), rng = codec.fitted, np.random.default_rng(0)

    class Jittered:
        def errors(self, model, y, sigma):
            exact = fitted.instrument.schedule.policy.errors(model, y, sigma)
            return exact * (1 + 1e-13 * rng.standard_normal(y.shape))

    schedule = replace(fitted.instrument.schedule, policy=Jittered())
    other = codec.of([replace(fitted, instrument=replace(fitted.instrument, schedule=schedule))])
    for image in (scene(30), np.ones((40, 48)), np.tile(scene(31)[:8, :8], (5, 6))):
        np.testing.assert_array_equal(other.measure_whole(image), codec.measure_whole(image))


def test_a_causal_design_never_looks_ahead_nor_overspends():
    found = run(BEATS, {"adaptive": {"causal": True}, "pca": {}})
    own, asked, again = found.codec(0), [], []
    assert 0.24 < found.trials["true_ratio"][0] <= 0.25
    assert found.trials["prd"][0] < 0.6 * found.trials["prd"][1]
    signal = beats(5, 1600)
    own.acquire(device(own, signal, (16,), asked), signal.shape)
    own.acquire(device(own, np.append(signal[:800], beats(6, 800)), (16,), again), signal.shape)
    first, second = np.hstack(asked), np.hstack(again)
    assert (np.diff(first[0]) >= 0).all()
    assert (np.bincount(first[0]).cumsum() <= 4 * np.arange(1, 101)).all()
    np.testing.assert_array_equal(first[:, first[0] < 50], second[:, second[0] < 50])


@pytest.mark.parametrize(
    ("bank", "decoder", "settings"),
    [
        ("hadamard", "lmmse", {"snr_db": 20, "bits": 10}),
        ("learned", "mixture", {"snr_db": 30, "test_signals": 1, "pieces": 300}),
        ("dct", "tv_fast", {}),
        ("amuse", "least_squares", {"secants": 300}),
    ],
)
def test_banks_noise_and_decoders_combine(bank, decoder, settings):
    (row,) = run(SCENES, {"adaptive": {"bank": bank}}, [decoder], **settings).trials.itertuples()
    assert row.status == "ok"
    assert row.rows_used <= 16
    assert row.mse < 0.5 * row.mse_mean_guess


def test_noise_and_light_are_those_of_a_fixed_design():
    data = csbench.Wholes([3 + image for image in SCENES.train], [3 + scene(20)])
    designers = {"adaptive": {"bank": "hadamard"}, "hadamard": {}}
    for noise in ({"snr_db": 20}, {"noise": "poisson"}):
        sigmas = run(data, designers, block=8, **noise).trials["sigma"]
        assert sigmas[0] == pytest.approx(sigmas[1], rel=0.02)


def test_a_nested_bank_is_measured_in_its_order():
    own = run(SCENES, [Adaptive(csbench.designers.Gaussian())]).codec(0)
    own.acquire(device(own, image := scene(30), (8, 8), asked := []), image.shape)
    blocks, rows = np.hstack(asked)
    assert all(rows[blocks == b].tolist() == [*range(np.sum(blocks == b))] for b in range(30))
    assert np.ptp(np.bincount(blocks)) > 8


class Neighbourly:
    """A row is thought as large as the last answer before it."""

    def learn(self, bank, signals, sigma):
        return {"variances": (signals @ bank.T).var(axis=0)}

    def errors(self, model, y, sigma):
        return model["variances"] * (1 + np.nansum(y[:, 1:] ** 2, axis=1, keepdims=True))


def test_a_policy_of_the_user_s_own(tmp_path):
    found = run(SCENES, [Adaptive(policy=Neighbourly())])
    found.codec(0).save(path := tmp_path / "codec.npz")
    own, image = csbench.Codec.load(path, policy=Neighbourly()), SCENES.test[0]
    answer = own.recover_whole(own.measure_whole(image), image.shape)
    np.testing.assert_allclose(answer, found.recovered(0)["0"], atol=1e-8)
    with pytest.raises(csbench.InputError, match="policy="):
        csbench.Codec.load(path).measure_whole(image)


@pytest.mark.parametrize("bank", ["learned", "amuse"])
def test_each_signal_stops_near_its_target(bank):
    rng = np.random.default_rng(0)
    signals = rng.standard_normal((1400, 24)).cumsum(axis=1) * rng.choice([0.5, 1.5], (1400, 1))
    designers = {"adaptive": {"bank": bank}, "pca": {}}
    settings = {"rows": [3, 24], "snr_db": 60, "trials": 1, "test_signals": 200, "secants": 500}
    found = csbench.run(
        "recovery",
        data=signals,
        designers=designers,
        decoders=["lmmse"],
        target_mse=[0.4, 0.8],
        **settings,
    )
    stopped = found.trials.query("designer == 'adaptive' and rows == 24")
    np.testing.assert_allclose(stopped["mse"], stopped["target_mse"], rtol=0.35)
    assert stopped["rows_used"].is_monotonic_decreasing
    assert "mse_stopping" in found.figures
    assert "signals met" in repr(found)
    own = found.codec(stopped.index[0])
    y = own.measure(signals[:40], 0)
    assert np.ptp(np.isfinite(y).sum(axis=1)) > 3
    assert np.mean((own.recover(y).signals - signals[:40]) ** 2) < 0.6


@pytest.mark.parametrize(("key", "value", "best"), [("psnr_db", 35, 41), ("prd", 15, 7.5)])
def test_other_targets_stop_whole_signals(key, value, best):
    """Easy blocks do better than the target with their first row, and so does the whole."""
    (row,) = run(ratio=1, **{f"target_{key}": value}).trials.to_dict("records")
    assert min(value, best) < row[key] < max(value, best)
    assert row["true_ratio"] < 0.8


@pytest.mark.parametrize("seed", range(30))
def test_the_search_finds_what_a_full_sweep_does(seed):
    rng, tried = np.random.default_rng(seed), set()
    most = int(rng.integers(1, 200))
    needs = rng.integers(1, 2 * most + 1, 5)

    def shortfall(candidate, rows):
        assert 1 <= rows <= most
        tried.add((candidate, rows))
        return needs[candidate] - rows

    assert fewest(shortfall, 5, most) == min(*needs, most)
    assert len(tried) <= 5 * (2 * np.log2(most) + 2)
    assert fewest(lambda _, rows: abs(rows - 30) + 1, 2, 100) == 32
    assert fewest(lambda own, rows: abs(rows - 30) - 5 * own, 2, 100) == 25


def test_recommend_finds_the_fewest_rows_or_says_what_can_be_reached(tmp_path):
    signals = np.random.default_rng(0).standard_normal((800, 24)).cumsum(axis=1)
    settings = {"data": signals, "designers": ["gaussian", "pca"], "decoders": ["lmmse"]}
    settings |= {"snr_db": 30, "secants": 500, "test_secants": 100, "report": False}
    found = csbench.run("recommend", target_mse=0.5, out=tmp_path, **settings)
    rows = len(found.codec().matrix)
    at, below = (csbench.run("recommend", rows=r, **settings).trials for r in (rows, rows - 1))
    assert at["mse_validation"].min() <= 0.5 < below["mse_validation"].min()
    assert found.trials["mse"].tolist() == at["mse"].tolist()
    assert f"{rows} rows" in repr(found)
    assert csbench.run("recommend", target_mse=0.5, out=tmp_path, **settings).trials.equals(
        found.trials
    )
    assert "No pair reaches" in repr(csbench.run("recommend", target_mse=1e-9, **settings))


@pytest.mark.parametrize("is_orthogonal", [True, False])
def test_a_chosen_operator_has_its_adjoint_and_its_decomposition(is_orthogonal):
    rng = np.random.default_rng(0)
    bank = rng.standard_normal((12, 12))
    bank = 2 * np.linalg.qr(bank)[0] if is_orthogonal else bank
    operator = Chosen(bank, Tiling((7, 9), (3, 4)), rng.random((9, 12)) < 0.4)
    dense, y = operator.measure(np.eye(63)).T, rng.standard_normal(operator.shape[0])
    np.testing.assert_allclose(operator.back_project(y[None])[0], y @ dense)
    assert operator.energy() == pytest.approx(np.sum(dense**2))
    spectrum = spectrum_of(operator, False)
    inside, outside = spectrum.split(y)
    shortest = spectrum.synthesise(inside / spectrum.gains)
    np.testing.assert_allclose(shortest, np.linalg.pinv(dense) @ y, atol=1e-8)
    np.testing.assert_allclose(spectrum.analyse(shortest) * spectrum.gains, inside, atol=1e-8)
    assert np.linalg.norm(outside) == pytest.approx(np.linalg.norm(y - dense @ shortest))


def test_what_needs_a_fixed_matrix_is_refused(codec):
    for attempt, cause in [
        (lambda: csbench.run("ric", designers=["adaptive"]), "experiment=recovery"),
        (lambda: run(noise="own_snr"), "noise=common"),
        (lambda: run(block=None), "Set block"),
        (lambda: run(target_mse=1, target_prd=1), "only one"),
        (lambda: csbench.run("recommend", rows=3, target_mse=1), "Leave out rows"),
        (lambda: codec.encode(np.ones((8, 8))), "acquire"),
        (lambda: codec.calibrate(np.ones((2, 64)), np.ones((2, 16))), "acquire"),
    ]:
        with pytest.raises(csbench.InputError, match=cause):
            attempt()


@pytest.mark.parametrize("decoder", ["lmmse", "tv_fast"])
def test_readings_in_single_precision_leave_a_padded_block_alone(decoder):
    records = 1024 + np.random.default_rng(0).standard_normal((4, 640)).cumsum(axis=1)
    settings = {"designers": {"adaptive": {"bank": "dct"}}, "decoders": [decoder], "pieces": 500}
    settings |= {"block": 64, "rows": 20, "zero_level": 1024}
    codec = csbench.run("reconstruct", data=list(records), **settings).codec(0)
    y = codec.measure_whole(signal := records[0, :150])
    exact, rounded = (codec.recover_whole(own, signal.shape) for own in (y, y.astype("f4")))
    assert np.abs(rounded - exact).max() < 0.5
    assert codec.recover(codec.measure(signal[:64])).margin is None


def test_the_bank_and_the_policy_show_no_outlier():
    signals = np.random.default_rng(0).standard_normal((300, 40))
    signals[11] *= 60
    info = csbench.designers.Adaptive("learned").design(csbench.Secants(signals, 100), 8).info
    bank = info["bank"] / np.linalg.norm(info["bank"], axis=1, keepdims=True)
    shown = np.vstack([bank, info["policy.mean"] @ bank])
    cosines = shown @ signals[11] / np.linalg.norm(shown, axis=1) / np.linalg.norm(signals[11])
    assert np.abs(cosines).max() < 0.9
    assert info["policy.weights"].min() * 300 > 2
