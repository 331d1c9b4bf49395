"""`decode` finds the noise and the gain of measurements, and warns of those that do not fit."""

import re
import warnings

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import csbench
from csbench import Codec, Dataset, InputError, Wholes
from csbench.cli.main import main
from csbench.decoders import LinearMmse
from csbench.designers import Hadamard
from csbench.operators import to_blocks

MISFIT = "do not fit the matrix"


def smooth(count, *shape, width, seed, level=2.0):
    """Signals of unit variance about a level, blurred over `width` values along each axis."""
    values = np.random.default_rng(seed).normal(size=(count, *shape))
    values = gaussian_filter(values, (0, *np.broadcast_to(width, len(shape))), mode="wrap")
    return level + values / values.std()


def gaussian(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape) / np.sqrt(shape[-1])


def noise(sigma, *shape):
    return sigma * np.random.default_rng(9).normal(size=shape)


TRAIN, TEST = smooth(600, 64, width=3, seed=1), smooth(100, 64, width=3, seed=2)
MATRIX = gaussian(32, 64)
CLEAN = TEST @ MATRIX.T
NOISY = CLEAN + noise(0.1, *CLEAN.shape)
# Alike in both directions, as photographs are, so that only seams can show a wrong order.
SCENES = smooth(7, 64, 64, width=2.5, seed=3)
SCENE, CAMERA = SCENES[0], gaussian(32, 64, seed=4)
BLOCKS = {"matrix": CAMERA, "data": Wholes(list(SCENES[1:])), "shape": [64, 64]}


@pytest.fixture(autouse=True)
def in_an_empty_folder_with_no_false_alarm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", f".*{MISFIT}")
        warnings.filterwarnings("error", category=RuntimeWarning)
        yield


def decode(y, **settings):
    """The row and the answer."""
    usual = {"matrix": MATRIX, "data": TRAIN, "decoders": ["lmmse"]}
    results = csbench.run("decode", measurements=y, **usual | settings)
    assert results.trials["status"][0] == "ok"
    return results.trials.loc[0], results.recovered(0)


def warned(y, **settings):
    with pytest.warns(UserWarning, match=MISFIT) as caught:
        row, answer = decode(y, **settings)
    assert row["misfit"] in [str(warning.message) for warning in caught]
    return row["misfit"], answer


def advised(message, **array):
    """The array after the line of Python that the warning gives for it."""
    (name,) = array
    code = re.search(rf"use ({name}\.reshape\S*(?:, \S+)*\))\.", message)[1]
    return eval(code, {"matrix": CAMERA} | array)


def error(answer, truth):
    return np.mean(np.abs(answer.reshape(truth.shape) - truth) ** 2)


@pytest.mark.parametrize(("gain", "sigma"), [(1, 0.1), (1e-6, 0.03), (700, 0.3), (-5, 0.1)])
def test_the_noise_and_the_gain_are_found(gain, sigma):
    y = CLEAN + noise(sigma, *CLEAN.shape)
    row, answer = decode(gain * y)
    assert row["gain"] == row["gain_estimate"] == pytest.approx(gain, rel=0.1)
    assert row["sigma"] == row["sigma_estimate"] == pytest.approx(abs(gain) * sigma, rel=0.1)
    told, exact = (error(decode(y, sigma=given)[1], TEST) for given in (sigma, 0))
    assert error(answer / gain, TEST) < 1.05 * told < exact / 2
    residual = np.linalg.norm(answer @ MATRIX.T - gain * y, axis=1).mean()
    assert row["residual"] == pytest.approx(residual)


def test_exact_measurements_are_left_alone():
    row, answer = decode(CLEAN)
    assert (row["sigma"], row["gain"]) == (0, 1)
    np.testing.assert_array_equal(answer, decode(CLEAN, sigma=0)[1])


def test_faint_noise_is_believed_only_of_a_device_with_its_own_unit():
    signals = np.vstack([TRAIN, TEST]) + np.random.default_rng(10).normal(0, 0.2, (700, 64))
    y = signals[600:] @ MATRIX.T + noise(0.09, 100, 32)
    assert decode(y, data=signals[:600])[0]["sigma"] == 0
    assert decode(1000 * y, data=signals[:600])[0]["sigma"] == pytest.approx(90, rel=0.4)


def test_signals_that_look_like_noise_are_not_taken_for_it():
    white = noise(1, 700, 64)
    assert decode(white[600:] @ MATRIX.T, data=white[:600])[0]["sigma"] == 0


@pytest.mark.parametrize("sigma", [0, 0.5])
def test_a_sigma_that_is_set_is_used(sigma):
    row, answer = decode(1.5 * NOISY, sigma=sigma)
    assert (row["sigma"], row["gain"]) == (sigma, 1)
    assert row["sigma_estimate"] == pytest.approx(0.15, rel=0.1)
    np.testing.assert_allclose(
        answer, LinearMmse().decode(MATRIX, 1.5 * NOISY, sigma, TRAIN).signals
    )


def test_a_sigma_that_is_set_is_in_the_unit_of_the_measurements():
    row, answer = decode(1000 * NOISY, sigma=100)
    assert row["sigma"] == 100
    assert error(answer / 1000, TEST) < 1.05 * error(decode(NOISY, sigma=0.1)[1], TEST)


def test_without_training_signals_nothing_is_estimated():
    row, _ = decode(NOISY, data=None, decoders=["least_squares"])
    assert row["sigma"] == 0
    assert "sigma_estimate" not in row
    with pytest.raises(InputError, match="sigma=auto needs training signals"):
        decode(NOISY, data=None, decoders=["least_squares"], sigma="auto")


def test_a_codec_keeps_its_sigma_unless_asked():
    problem = {"codec": Codec(MATRIX, LinearMmse(), 0.01, TRAIN), "measurements": NOISY}
    own = csbench.run("decode", **problem, data=TRAIN)
    found = csbench.run("decode", **problem, data=TRAIN, sigma="auto")
    assert own.trials["sigma"][0] == 0.01
    assert found.trials["sigma"][0] == pytest.approx(0.1, rel=0.1)
    assert error(found.recovered(), TEST) < error(own.recovered(), TEST) / 1.5


@pytest.mark.parametrize("gain", [1, 50])
@pytest.mark.parametrize("subtracted", [0, 1024])
def test_a_baseline_is_neither_noise_nor_gain(subtracted, gain):
    y = gain * (NOISY + (1024 - subtracted) * MATRIX.sum(axis=1))
    row, answer = decode(y, data=TRAIN + 1024, zero_level=subtracted or "auto")
    assert row["gain"] == pytest.approx(gain, rel=0.1)
    assert row["sigma"] == pytest.approx(gain * 0.1, rel=0.1)
    answer = (answer - subtracted) / gain + subtracted
    assert error(answer, TEST + 1024) < 1.1 * error(decode(NOISY, sigma=0.1)[1], TEST)


@pytest.mark.parametrize("unit", [0, 1j], ids=["real signals", "complex signals"])
def test_complex_measurements(unit):
    train, test = (x + unit * x[::-1] if unit else x for x in (TRAIN, TEST))
    matrix, parts = MATRIX + 1j * gaussian(32, 64, seed=5), noise(0.2 / np.sqrt(2), 2, 100, 32)
    y = test @ matrix.T + parts[0] + 1j * parts[1]
    row, answer = decode(30 * y, matrix=matrix, data=train)
    assert (row["gain"], row["sigma"]) == pytest.approx((30, 6), rel=0.1)
    told = decode(y, matrix=matrix, data=train, sigma=0.2)[1]
    assert answer.dtype == test.dtype
    assert error(answer / 30, test) < 1.05 * error(told, test)


def test_one_vector_shows_a_large_gain_but_no_slight_one():
    assert decode(1.2 * CLEAN[:1])[0]["gain"] == 1
    row, answer = decode(1000 * NOISY[:1])
    assert row["gain"] == pytest.approx(1000, rel=0.5)
    assert error(answer / 1000, TEST[:1]) < error(decode(NOISY[:1], sigma=0)[1], TEST[:1]) / 2


@pytest.mark.parametrize(
    ("y", "train"),
    [(0 * CLEAN, TRAIN), (NOISY, TRAIN[:2])],
    ids=["blank measurements", "two training signals"],
)
def test_with_nothing_to_judge_by_no_noise_is_assumed(y, train):
    row, answer = decode(y, data=train, decoders=["least_squares"])
    assert (row["sigma"], row["gain"]) == (0, 1)
    assert "sigma_estimate" not in row
    np.testing.assert_allclose(answer @ MATRIX.T, y, atol=1e-9)


def test_few_training_signals_raise_no_alarm():
    told = error(decode(NOISY, data=TRAIN[:12], sigma=0.1)[1], TEST)
    assert error(decode(NOISY, data=TRAIN[:12])[1], TEST) < 1.2 * told


def test_an_image_in_blocks_with_padded_edges():
    y = to_blocks(SCENE[:60, :60], (8, 8)) @ CAMERA.T + noise(0.1, 64, 32)
    row, answer = decode(y / 255, **BLOCKS | {"shape": [60, 60]})
    assert (255 * row["gain"], 255 * row["sigma"]) == pytest.approx((1, 0.1), rel=0.15)
    assert error(255 * answer, SCENE[:60, :60]) < 0.05


def test_an_image_measured_at_once_by_an_operator():
    camera, scenes = Hadamard().operator((16, 16), 128), smooth(201, 16, 16, width=2, seed=6)
    y = 40 * (camera @ scenes[0].ravel() + noise(0.2, 128))
    problem = {"matrix": camera, "data": Wholes(list(scenes[1:])), "shape": [16, 16]}
    row, _ = decode(y, **problem, decoders=["least_squares"])
    assert (row["gain"], row["sigma"]) == pytest.approx((40, 8), rel=0.3)


@pytest.mark.parametrize(
    "y",
    [
        TEST @ gaussian(32, 64, seed=7).T,
        TEST[:, np.random.default_rng(0).permutation(64)] @ MATRIX.T,
        CLEAN[:, ::-1],
        noise(1, 100, 32),
    ],
    ids=["another matrix", "scrambled samples", "reversed rows", "only noise"],
)
def test_measurements_of_something_else_are_warned_of(y):
    assert "Check that this is the matrix that measured" in warned(y)[0]


@pytest.mark.parametrize(
    ("shape", "width", "order", "words"),
    [
        ((1, 6, 10), (0, 1, 3), (0, 1, 3, 2), "column by column"),
        ((3, 4, 5), (0.4, 2, 2), (0, 2, 3, 1), "channels of each place side by side"),
    ],
)
def test_the_advice_on_the_order_of_pixels_works(shape, width, order, words):
    images, matrix = smooth(460, *shape, width=width, seed=8), gaussian(30, 60)
    data = Dataset(images[60:].reshape(400, -1), shape if shape[0] > 1 else shape[1:])
    y, truth = images[:60].transpose(order).reshape(60, -1) @ matrix.T, images[:60].reshape(60, -1)
    message, wrong = warned(y + noise(0.02, 60, 30), matrix=matrix, data=data)
    assert words in message
    mended = advised(message, matrix=matrix)
    np.testing.assert_allclose(truth @ mended.T, y)
    assert error(decode(y, matrix=mended, data=data)[1], truth) < error(wrong, truth) / 10


def test_one_image_with_its_grain_the_other_way_raises_no_alarm():
    images, matrix = smooth(401, 8, 8, width=(1, 1.5), seed=8), gaussian(30, 64)
    y = images[0].T.ravel() @ matrix.T
    assert not isinstance(decode(y, matrix=matrix, data=images[1:])[0]["misfit"], str)


@pytest.mark.parametrize(("pixels", "blocks"), [(True, False), (False, True), (True, True)])
def test_the_advice_on_blocks_that_do_not_join_works(pixels, blocks):
    scene, problem = SCENE[:48], BLOCKS | {"shape": [48, 64]}
    grid = to_blocks(scene, (8, 8)).reshape(6, 8, 8, 8)
    grid = grid.swapaxes(2, 3) if pixels else grid
    y = (grid.swapaxes(0, 1) if blocks else grid).reshape(48, 64) @ CAMERA.T
    message, wrong = warned(y, **problem)
    assert "do not join" in message
    problem["matrix"] = advised(message, matrix=CAMERA) if pixels else CAMERA
    _, answer = decode(advised(message, y=y) if blocks else y, **problem)
    assert error(answer, scene) < error(wrong, scene) / 100


def test_the_command_and_the_report_say_what_was_found(tmp_path, capsys):
    for name, array in {"phi": MATRIX, "train": TRAIN, "y": 50 * NOISY}.items():
        np.save(f"{name}.npy", array)
    files = ["matrix.path=phi.npy", "measurements.path=y.npy", "data=file", "data.path=train.npy"]
    assert main(["experiment=decode", *files, "decoders=[lmmse]", "out=o"]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "o/report.html").read_text()):
        found = re.search(r"sigma=([\d.]+), and a gain of about ([\d.]+\d)", " ".join(text.split()))
        assert [*map(float, found.groups())] == pytest.approx([5, 50], rel=0.1)
        assert MISFIT not in text

    warned(CLEAN[:, ::-1], out="wrong")
    assert MISFIT in (tmp_path / "wrong/report.html").read_text()
