"""Instruments with flaws: in a sweep, and found again from known signals."""

import numpy as np
import pytest
import scipy

import csbench
from csbench.cli.main import main
from csbench.decoders import LinearMmse
from csbench.operators.imperfect import EDGES, Imperfect

SIGMA, ROWS = 0.05, 40


def images(count, seed=0, side=12):
    noise = np.random.default_rng(seed).standard_normal((count, side, side))
    return 2 + 6 * scipy.ndimage.gaussian_filter(noise, (0, 1.3, 1.3))


@pytest.fixture(scope="module")
def codec():
    matrix = np.random.default_rng(1).choice([-1, 1], (ROWS, 144)) / 12
    train = csbench.Dataset(images(1500).reshape(-1, 144), (12, 12))
    return csbench.Codec(matrix, LinearMmse(), SIGMA, train)


def reading(matrix, signals, offsets=0.0, seed=5):
    noise = SIGMA * np.random.default_rng(seed).standard_normal((len(signals), len(matrix)))
    return signals.reshape(len(signals), -1) @ matrix.T + offsets + noise


def blurred(matrix):
    line = scipy.ndimage.gaussian_filter1d(np.eye(12), 0.7, 0, mode="nearest")
    line = scipy.ndimage.shift(line, (0.5, 0), order=1, mode="nearest")
    return matrix @ np.kron(line, line)


FLAWED = {
    "gain": lambda matrix: 0.7 * matrix,
    "drift": lambda matrix: np.linspace(0.9, 1.1, ROWS)[:, None] * matrix,
    "each row": lambda matrix: np.random.default_rng(2).uniform(0.7, 1.3, (ROWS, 1)) * matrix,
    "blur": lambda matrix: 0.8 * blurred(matrix),
}


@pytest.mark.parametrize("flaw", FLAWED)
def test_thirty_references_give_the_true_instrument(codec, flaw):
    true, offsets = FLAWED[flaw](codec.matrix), np.random.default_rng(3).standard_normal(ROWS)
    known, test = images(30, 7), images(200, 8).reshape(200, -1)
    new = codec.calibrate(known, reading(true, known, offsets))
    best = csbench.Codec(true, LinearMmse(), SIGMA, images(1500).reshape(-1, 144))
    y = reading(true, test, offsets, 6)
    before, after = (np.mean((own.recover(y).signals - test) ** 2) for own in (codec, new))
    assert after < 1.1 * np.mean((best.recover(y - offsets).signals - test) ** 2) < before / 2
    assert new.sigma == pytest.approx(SIGMA, rel=0.15)
    assert np.mean(np.abs(new.recover(y).signals - test) <= new.recover(y).margin) > 0.82


@pytest.mark.parametrize("count", [1, 3, 30])
def test_an_ideal_instrument_is_left_as_it_is(codec, count):
    known = images(count, 7)
    new = codec.calibrate(known, reading(codec.matrix, known))
    np.testing.assert_array_equal(new.matrix, codec.matrix)
    np.testing.assert_allclose(new.measure(known), codec.measure(known), atol=1e-12)


def test_bad_references_are_refused(codec):
    y = reading(codec.matrix, known := images(30, 7))
    for signals, readings, cause in [
        (known, y[::-1], "same order"),
        (known.swapaxes(1, 2), y, "same order"),
        (known, y.T, "30 × 40 measurements"),
        (known, np.where(y > 1, np.nan, y), "finite"),
    ]:
        with pytest.raises(csbench.InputError, match=cause):
            codec.calibrate(signals, readings)


def test_the_shell_calibrates_and_replaces_no_file(codec, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    y = reading(0.7 * codec.matrix, known := images(10, 7), 0.3)
    codec.save("old.npz")
    np.save("known.npy", known)
    np.savetxt("y.csv", y, delimiter=",")
    command = ["calibrate", "old.npz", "known.npy", "y.csv", "new.npz"]
    assert main(command) == 0
    assert "gain of 0.70" in capsys.readouterr().out.replace("0.69", "0.70").replace("0.7,", "0.70")
    new, own = csbench.Codec.load("new.npz"), codec.calibrate(known, y)
    np.testing.assert_allclose(new.recover(y).signals, own.recover(y).signals)
    assert main(command) == 2
    with pytest.raises(csbench.InputError, match="as it was designed"):
        new.from_codes(np.ones(ROWS))


@pytest.mark.parametrize("block", [8, None])
def test_whole_images_calibrate_blocks_and_operators(block, tmp_path):
    side = 20 if block else 72
    data = csbench.Wholes(list(images(3, 0, side)), list(images(1, 1, side)))
    own = csbench.run(
        "reconstruct", data=data, block=block, ratio=0.4, decoders=["least_squares"]
    ).codec(0)
    known, test = images(3, 7, side), images(1, 8, side)[0]
    drift = np.linspace(0.7, 0.8, own.matrix.shape[0])

    def read(image):
        return drift * own.measure_whole(image) + 0.2

    own.calibrate(list(known), [read(image) for image in known]).save(tmp_path / "new.npz")
    found = csbench.Codec.load(tmp_path / "new.npz").recover_whole(read(test), test.shape)
    np.testing.assert_allclose(
        found, own.recover_whole(own.measure_whole(test), test.shape), atol=0.02
    )


@pytest.mark.parametrize("edges", EDGES)
def test_an_imperfect_operator_is_a_correlation_and_has_its_adjoint(edges):
    rng = np.random.default_rng(0)
    matrix, gains, kernel = (rng.standard_normal(shape) for shape in ((9, 42), 9, (3, 5)))
    ideal = csbench.operators.as_operator(matrix)
    operator, x = Imperfect(ideal, gains, (1, 6, 7), kernel, edges), rng.standard_normal((6, 7))
    mode = {"edge": "nearest", "symmetric": "reflect"}.get(edges, edges)
    y = gains * (matrix @ scipy.ndimage.correlate(x, kernel, mode=mode).ravel())
    np.testing.assert_allclose(operator.measure(x.reshape(1, -1))[0], y)
    assert operator.back_project(y[None])[0] @ x.ravel() == pytest.approx(y @ y)


class Given:
    def __init__(self, matrix):
        self.matrix = matrix

    def design(self, secants, rows, energy, seed):
        return csbench.Design(self.matrix)


def sweep(designers, flaws, **settings):
    data = csbench.Dataset(images(600).reshape(-1, 144), (12, 12))
    settings = {"rows": 144, "snr_db": "inf", "decoders": ["least_squares"], "trials": 1} | settings
    flaws = {f"flaws.{name}": values for name, values in flaws.items()}
    return csbench.run("recovery", data=data, designers=designers, **flaws, **settings)


@pytest.mark.parametrize(
    ("flaw", "value", "seen"),
    [
        ("gain", 0.8, lambda x: 0.8 * x),
        ("drift", 0.2, lambda x: np.linspace(0.9, 1.1, 144).reshape(12, 12) * x),
        ("blur", 1.0, lambda x: scipy.ndimage.gaussian_filter(x, (0, 1, 1), mode="nearest")),
        ("shift", 0.5, lambda x: scipy.ndimage.shift(x, (0, 0.5, 0.5), order=1, mode="nearest")),
    ],
)
def test_a_flaw_is_what_its_name_says(flaw, value, seen):
    results = sweep(
        {"all": Given(np.eye(144))}, {flaw: [float(flaw == "gain"), value]}, zero_level=0
    )
    assert results.trials[f"flaws.{flaw}"].tolist() == [flaw == "gain", value]
    np.testing.assert_allclose(results.recovered(1), seen(results.recovered(0)), atol=1e-9)


def test_offsets_have_the_stated_size_and_a_figure():
    results = sweep({"all": Given(np.eye(144))}, {"offset": [0, 0.1]}, zero_level=0)
    assert results.trials["mse"][1] == pytest.approx(0.01 * np.mean(images(600) ** 2), rel=0.3)
    assert "mse_offset" in results.figures


def test_flaws_that_make_no_sense_are_refused():
    with pytest.raises(csbench.InputError, match="noise=common"):
        sweep(["gaussian"], {"gain": 0.5}, noise="before_sensing")
    with pytest.raises(csbench.InputError, match=r"flaws\.blur"):
        sweep(["gaussian"], {"blur": -1})
