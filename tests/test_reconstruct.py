"""Whole images and recordings: measured, recovered, stored and scored as wholes."""

from pathlib import Path

import numpy as np
import pylops
import pytest
import scipy.io
import scipy.ndimage
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import csbench
from csbench import InputError, Wholes, operators
from csbench.cli.main import main
from csbench.data import File

RNG = np.random.default_rng(0)


def smooth(*shape):
    values = scipy.ndimage.gaussian_filter(RNG.standard_normal(shape), 2)
    return np.rint(255 * (values - values.min()) / np.ptp(values))


TRAIN = {"a": smooth(40, 36), "b": smooth(30, 50)}
# np.savez would take "file" for its own argument.
TEST = {"file": smooth(21, 27), "two <b>": smooth(16, 16)}
IMAGES = {"data": Wholes(TRAIN, TEST), "pieces": 600, "secants": 200}
BLOCKS = IMAGES | {"block": 8, "ratio": 0.25, "designers": ["pca"], "decoders": ["lmmse"]}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(folder, images):
    Path(folder).mkdir()
    for name, image in images.items():
        Image.fromarray(image.astype(np.uint8)).save(f"{folder}/{name}.png")


def stored(folder, column="recovered", row=0):
    return dict(np.load(Path(folder, csbench.load_results(folder)[column][row])))


def test_the_scores_are_scikit_images_on_the_stored_images():
    save("train", TRAIN), save("test", TEST)
    arguments = ["experiment=reconstruct", "data=file", "data.path=train", "data.test_path=test"]
    arguments += ["block=8", "ratio=[0.05,0.25]", "designers=[gaussian]", "decoders=[lmmse]"]
    assert main([*arguments, "pieces=600", "snr_db=20", "out=o"]) == 0
    rows, each = csbench.load_results("o"), csbench.load_results("o", per_signal=True)
    assert list(rows["rows"]) == [3, 16]
    assert list(each["signal_name"]) == 2 * list(TEST)
    for number, row in rows.iterrows():
        pairs = [(TEST[name], image) for name, image in stored("o", row=number).items()]
        assert all(0 <= image.min() <= image.max() <= 255 for _, image in pairs)
        for name, score in (("psnr_db", peak_signal_noise_ratio), ("ssim", structural_similarity)):
            values = [score(*pair, data_range=255) for pair in pairs]
            assert row[name] == pytest.approx(np.mean(values), rel=1e-12)
            np.testing.assert_allclose(each[name][each["ratio"] == row["ratio"]], values)
    assert "two &lt;b&gt;" in Path("o/report.html").read_text()
    assert {"wholes.png", "wholes_2.png", "psnr_db.png"} <= {
        p.name for p in Path("o/figures").iterdir()
    }
    assert "\\textbf" not in Path("o/tables/signals.tex").read_text()


def test_recordings_are_scored_about_their_zero_level():
    Path("records").mkdir()
    records = {name: 1024 + smooth(size) / 8 for name, size in (("p", 700), ("q", 333), ("r", 501))}
    for name, record in records.items():
        scipy.io.savemat(f"records/{name}.mat", {"val": record[None]})
    Path("records/README.txt").write_text("Three records.")
    settings = {"data": "./records", "block": 32, "rows": 8, "designers": ["sparse_binary"]}
    settings |= {"decoders": ["lmmse"], "secants": 200}
    results = csbench.run("reconstruct", **settings, zero_level=1024, out="o")
    ((name, found),) = stored("o").items()
    share = np.linalg.norm(found - records[name]) / np.linalg.norm(records[name] - 1024)
    assert results.trials["prd"][0] == pytest.approx(100 * share)
    assert results.trials["output_snr_db"][0] == pytest.approx(-20 * np.log10(share))
    assert {"prd", "wholes"} <= set(results.figures)


@pytest.mark.parametrize("block", [8, [5, 9], None])
def test_with_as_many_rows_as_values_the_edges_come_back_too(block):
    settings = {"designers": ["dct"], "decoders": ["least_squares"], "block": block, "ratio": 1}
    csbench.run("reconstruct", **IMAGES, **settings, out="o", report=False)
    for name, image in stored("o").items():
        np.testing.assert_allclose(image, TEST[name], atol=1e-6)


def test_a_block_at_an_edge_gets_the_linear_estimate_of_what_was_seen():
    class Keeping(csbench.decoders.LinearMmse):
        def decode(self, matrix, y, sigma, train):
            learned.append(train)
            return super().decode(matrix, y, sigma, train)

    learned = []
    results = csbench.run("reconstruct", **BLOCKS | {"decoders": [Keeping()]}, snr_db=60, peak=1e3)
    matrix, train = results.matrix(0), learned[0]
    results.report("o")
    inside = np.zeros((8, 8), bool)
    inside[:5, :3] = True
    mean, covariance = train.mean(axis=0)[inside.ravel()], np.cov(train.T[inside.ravel()])
    seen, truth = matrix[:, inside.ravel()], TEST["file"][16:, 24:].ravel()
    # 16 rows see all 15 pixels of the corner, which a decoder that expects 64 would blur.
    spread = covariance @ seen.T
    gain = spread @ np.linalg.inv(seen @ spread + results.trials["sigma"][0] ** 2 * np.eye(16))
    expected = mean + gain @ seen @ (truth - mean)
    np.testing.assert_allclose(stored("o")["file"][16:, 24:].ravel(), expected, atol=3)


def test_no_method_sees_a_test_signal():
    def outcome(test):
        decoders = {"omp": {"basis": {"candidates": ["dct", "haar"]}}}
        changed = {"data": Wholes(TRAIN, test), "decoders": decoders}
        results = csbench.run("reconstruct", **BLOCKS | changed)
        return results.matrix(0).tolist(), results.trials["mse_validation"][0]

    assert outcome(TEST) == outcome([smooth(9, 9)])
    with pytest.warns(UserWarning, match="Not trained on, as test signals: file"):
        csbench.run(
            "reconstruct", **BLOCKS | {"data": Wholes(TRAIN | {"file": TEST["file"]}, TEST)}
        )


def test_a_run_stores_its_operators_and_takes_a_users_own():
    image, kept = TEST["two <b>"], np.arange(0, 256, 4)
    designers = {"mine": pylops.Restriction(256, kept), "hadamard": "hadamard"}
    settings = {"designers": designers, "decoders": ["least_squares"], "rows": 64}
    csbench.run("reconstruct", data=Wholes(TRAIN, [image]), **settings, out="o", report=False)
    masked = np.where(np.isin(np.arange(256), kept), image.ravel(), 0)
    np.testing.assert_allclose(stored("o")["0"].ravel(), masked, atol=1e-6)
    arrays = {k.removeprefix("16x16/"): a for k, a in stored("o", "operators", 1).items()}
    operator = operators.rebuilt(arrays)
    projected = operator.rmatvec(operator.matvec(image.ravel())).clip(0, 255)
    np.testing.assert_allclose(stored("o", row=1)["0"].ravel(), projected, atol=1e-6)


def test_least_squares_on_padded_blocks_is_the_plain_baseline_also_in_noise():
    image = 255 * np.random.default_rng(0).random((40, 40))
    settings = {"designers": ["dct"], "decoders": ["least_squares"], "holdout": 0, "block": 33}
    results = csbench.run("reconstruct", data=[image], **settings, ratio=0.25, snr_db=[40, np.inf])
    noisy, clean = results.trials["psnr_db"]
    assert noisy == pytest.approx(clean, abs=0.05)


def test_the_ratio_of_given_rows_is_that_of_the_signal_tested():
    settings = {"designers": ["dct", "fourier"], "decoders": ["least_squares"], "rows": 100}
    with pytest.warns(UserWarning, match="one signal"):
        results = csbench.run("reconstruct", data=np.sin(np.arange(1600.0)), **settings)
    assert set(results.trials["ratio"]) == set(results.trials["true_ratio"]) == {0.25}


@pytest.mark.parametrize(("top", "test_top"), [(255, 10), (1, 1.01)])
def test_test_images_take_the_training_images_scale(top, test_top):
    first, second = np.random.default_rng(0).random((2, 16, 16))
    data = csbench.Wholes([np.rint(200 * first) * top / 255], [test_top * second / second.max()])
    results = csbench.run("reconstruct", data=data, decoders=["least_squares"], ratio=0.5)
    assert results.trials["peak"][0] == pytest.approx(top)


def test_a_colour_array_is_not_taken_for_a_stack_of_images():
    with pytest.raises(csbench.InputError, match="colour image"):
        csbench.run("reconstruct", data=np.random.default_rng(0).random((48, 56, 3)))


def test_noise_on_a_whole_signal_has_the_stated_variance():
    signal = np.sin(np.arange(8000) / 9)
    settings = {"designers": ["dct"], "decoders": ["least_squares"], "ratio": 1, "holdout": 0}
    row = csbench.run("reconstruct", data=signal, **settings, snr_db=20).trials.iloc[0]
    assert row["sigma"] ** 2 == pytest.approx(0.005, rel=0.02)
    assert row["mse"] == pytest.approx(0.005, rel=0.05)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"block": None}, "pca: a dense matrix cannot .* Set block"),
        ({"block": None, "designers": ["dct"]}, "lmmse: this decoder needs a dense matrix"),
        ({"block": 64}, "fewer than two blocks of 64 × 64"),
        ({"ratio": [0.25, 0.251]}, "same rows"),
        ({"ratio": 10}, "ratio"),
        ({"data": Wholes(TRAIN, [np.ones(99)])}, "is a recording, but .* is an image"),
        ({"data": Wholes(TRAIN, TRAIN)}, "holdout=0"),
        ({"data": [np.ones((9, 9, 3))]}, "grey image"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(changed, message):
    with pytest.raises(InputError, match=message):
        csbench.run("reconstruct", **BLOCKS | changed)


def test_files_are_named_by_their_stems_unless_those_clash():
    Path("d/sub").mkdir(parents=True)
    np.save("d/one.npy", smooth(50))
    np.save("d/sub/one.npy", smooth(60))
    np.savetxt(
        "d/leads.csv",
        np.c_[smooth(70), smooth(70)] + 0.5,
        delimiter=",",
        header="I,II",
        comments="",
    )
    shapes = {name: whole.shape for name, whole in File("d").signals(whole=True).named().items()}
    assert shapes == {"leads_0": (70,), "leads_1": (70,), "one.npy": (50,), "sub/one.npy": (60,)}


@pytest.mark.parametrize("decoder", ["lmmse", "least_squares"])
def test_decode_puts_blocks_together_as_reconstruct_does(decoder):
    results = csbench.run(
        "reconstruct", **BLOCKS | {"decoders": [decoder], "pieces": 20000}, out="o"
    )
    matrix = results.matrix(0)
    y = operators.to_blocks(TEST["file"], (8, 8)) @ matrix.T
    problem = {"matrix": matrix, "measurements": y, "data": Wholes(TRAIN), "decoders": [decoder]}
    assert "recovered" in csbench.run("decode", **problem, shape=[21, 27], out="d").figures
    image = np.load(f"d/recovered/{decoder}.npy")
    np.testing.assert_allclose(image.clip(0, 255), stored("o")["file"], atol=1e-6)
    with pytest.raises(InputError, match="has 16 blocks"):
        csbench.run("decode", **problem, shape=[27, 27])
