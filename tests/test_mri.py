"""Masks of k-space, coils, and decoding what a scanner gives."""

import numpy as np
import pandas as pd
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from running import run

import csbench
from csbench import InputError, operators
from csbench.decoders import PatchPrior
from csbench.designers import Fourier, Kspace, MaskFile
from csbench.operators.transforms import negated

SIDE = 32
GRID = (SIDE, SIDE)
REAL = [np.ones(GRID)]
SMALL_PRIOR = PatchPrior(components=8, rounds=12)


def heads(count, seed=0, side=SIDE, phase=False):
    """A few ellipses inside a larger one, on black."""
    rng, found = np.random.default_rng(seed), np.zeros((count, side, side), complex)
    down, across = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    for image in found:
        image += 0.4 * (down**2 / 0.6 + across**2 / 0.45 < 1)
        for y, x, tall, wide, value in rng.uniform(-0.4, 0.4, (6, 5)):
            is_inside = ((down - y) / (0.5 + tall)) ** 2 + ((across - x) / (0.5 + wide)) ** 2 < 0.2
            image += value * is_inside / 2
        image *= np.exp(1j * phase * (rng.normal() + down - across**2))
    return found if phase else found.real


def wholes(phase=False):
    return csbench.Wholes(list(heads(16, phase=phase)), list(heads(3, 1, phase=phase)))


def mask_of(operator):
    shape = operator.signal_shape[-2:]
    return np.isin(np.arange(np.prod(shape)), operator.kept).reshape(shape)


def sensitivities(count=3):
    down, across = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    angles = 2 * np.pi * np.arange(count)[:, None, None] / count
    maps = np.exp((1 + 1j) * (down * np.sin(angles) + across * np.cos(angles)))
    return maps / np.linalg.norm(maps, axis=0)


def scanned(images):
    """As scanners have it: the zero frequency and the image's origin both lie in the middle."""
    return np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(images, (-2, -1)), norm="ortho"), (-2, -1))


@given(
    st.tuples(st.integers(4, 21), st.integers(4, 21)),
    st.sampled_from(["variable", "uniform", "equispaced", "low"]),
    st.integers(0, 1),
    st.floats(0.25, 1),
    st.booleans(),
)
def test_lines_are_whole_and_as_many_as_fit(shape, density, axis, ratio, is_real):
    rows, train = int(np.ceil(ratio * np.prod(shape))), [np.ones(shape)] if is_real else None
    made = Fourier(density, sampling="lines", axis=axis).operator(shape, rows, 1, train)
    lines = np.moveaxis(mask_of(made), axis, 0)
    assert (lines == lines[:, :1]).all()
    assert lines[0].all()
    assert lines[:, 0].sum() == rows // lines.shape[1]
    if is_real:  # All but the last line come with their negatives.
        assert (negated(mask_of(made)) & ~mask_of(made)).sum() <= lines.shape[1]


def test_equispaced_lines_have_a_full_centre_and_even_gaps():
    made = Fourier("equispaced", sampling="lines").operator((256, 4), 64 * 4)
    lines = np.flatnonzero(np.fft.fftshift(mask_of(made)[:, 0])) - 128
    assert set(range(-10, 11)) <= set(lines)
    assert set(np.diff(lines[lines > 10])) | set(np.diff(lines[lines < -10])) == {5, 6}


@pytest.mark.parametrize("train", [None, [np.ones((64, 64))]])
@pytest.mark.parametrize("sampling", ["points", "radial", "poisson"])
def test_points_have_an_exact_count_and_thin_out(sampling, train):
    mask = mask_of(Fourier(sampling=sampling).operator((64, 64), 701, 0, train))
    radii = np.hypot(*np.meshgrid(*[np.fft.fftfreq(64)] * 2))
    assert mask.sum() == 701
    assert mask[0, 0]
    assert mask[radii < 0.1].mean() > 1.5 * mask[radii > 0.3].mean() > 0
    assert train is None or (negated(mask) != mask).sum() <= 2


def test_four_spokes_are_the_axes_and_the_diagonals():
    mask = np.fft.fftshift(mask_of(Fourier(sampling="radial").operator((9, 9), 33)))
    down, across = np.abs(np.mgrid[-4:5, -4:5])
    assert np.array_equal(mask, (down == 0) | (across == 0) | (down == across))


@pytest.mark.parametrize("settings", [{"sampling": "radial"}, {"sampling": "lines"}, {}])
@pytest.mark.parametrize("shift", [np.fft.fftshift, np.asarray])
@pytest.mark.parametrize("suffix", [".png", ".mat", ".csv"])
def test_a_mask_file_is_read_centred_or_not(tmp_path, settings, shift, suffix):
    mask, path = mask_of(Fourier(**settings).operator(GRID, 9 * SIDE)), tmp_path / f"m{suffix}"
    if suffix == ".png":
        Image.fromarray(shift(mask)).save(path)
    elif suffix == ".mat":
        scipy.io.savemat(path, {"mask": shift(mask)})
    else:
        np.savetxt(path, shift(mask), "%d", ",")
    assert np.array_equal(mask_of(MaskFile(path).operator(GRID, 9 * SIDE)), mask)


def test_an_unclear_mask_is_asked_about_and_a_lopsided_one_counts_double(tmp_path):
    mask, path = np.indices(GRID).sum(axis=0) % 2, tmp_path / "mask.npy"
    np.save(path, mask)
    with pytest.raises(InputError, match=r"designers\.mask\.centred"):
        MaskFile(path).operator(GRID, 512)
    np.save(path, np.pad(np.ones((3, 3)), (1, 28)))
    with pytest.raises(InputError, match="Set rows=18"):
        MaskFile(path, centred=False).operator(GRID, 12, train=REAL)


def test_zero_filling_under_a_mask_is_numpys(tmp_path):
    mask = mask_of(Fourier(sampling="radial").operator(GRID, 301, train=REAL))
    np.save(tmp_path / "mask.npy", np.fft.fftshift(mask := mask | negated(mask)))
    designers = {"mask": {"path": tmp_path / "mask.npy"}}
    settings = {"designers": designers, "decoders": ["least_squares"], "rows": mask.sum()}
    (mse,) = csbench.run("reconstruct", data=wholes(), **settings).trials["mse"]
    filled = np.fft.ifft2(mask * np.fft.fft2(test := heads(3, 1))).real
    assert mse == pytest.approx(np.mean((filled - test) ** 2))


def test_for_zero_filling_the_strongest_frequencies_are_best():
    train = heads(8)
    power = np.abs(np.fft.fft2(train)) ** 2
    power = (power / power.sum(axis=(1, 2), keepdims=True)).mean(axis=0)
    mask = mask_of(Kspace().operator(GRID, 101, train=list(train)))
    assert power[mask].min() >= power[~mask].max() * (1 - 1e-6)


class Knowing:
    """It is told all the frequencies of low row numbers, so a mask should spend nothing there."""

    def __init__(self):
        self.train, self.validation = heads(8).reshape(8, -1), heads(4, 2).reshape(4, -1)
        self.known = np.abs(np.fft.fftfreq(SIDE, 1 / SIDE))[:, None] <= 5

    def recovered(self, matrix, signals):
        seen = np.fft.fft2(signals.reshape(-1, *GRID)) * (mask_of(matrix) | self.known)
        return np.fft.ifft2(seen).real.reshape(signals.shape)


@pytest.mark.parametrize("sampling", ["points", "lines"])
def test_a_mask_is_learned_for_the_decoder(sampling):
    rehearsal = Knowing()
    mask = mask_of(Kspace(sampling).operator(GRID, 11 * SIDE, 0, REAL, rehearsal=rehearsal))
    assert mask.sum() == 11 * SIDE
    assert (mask & rehearsal.known).sum() < 0.12 * mask.sum()
    assert "dB ahead of" in rehearsal.note


def test_it_says_when_learning_gains_nothing():
    rehearsal = Knowing()
    rehearsal.recovered = lambda matrix, signals: signals + 1
    mask = Kspace().operator(GRID, 99, 5, REAL, rehearsal=rehearsal)
    assert "did not beat" in rehearsal.note
    assert np.array_equal(mask_of(mask), mask_of(Fourier().operator(GRID, 99, 5, REAL)))


def test_positions_are_forced_and_ruled_out():
    designer = Kspace("lines", always=[14], never=[6, 7])
    lines = mask_of(designer.operator(GRID, 9 * SIDE, 0, REAL, rehearsal=Knowing()))[:, 0]
    assert lines.sum() == 9
    assert lines[[14, -14]].all()
    assert not lines[[6, 7, -6, -7]].any()
    outer = np.pad(np.zeros((15, 15)), (9, 8), constant_values=1)
    designer = Kspace(always=[[1, -2]], never=outer, centred=True)
    mask = mask_of(designer.operator(GRID, 99, 0, REAL, rehearsal=Knowing()))
    assert mask[1, -2]
    assert not (np.fft.fftshift(mask) * outer).any()


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"always": [[1, 2]], "never": [[-1, -2]]}, "share a frequency"),
        ({"sampling": "lines", "always": [1, 2, 3]}, "always forces 6"),
        ({"sampling": "lines", "never": [40]}, "up to ±16"),
        ({"always": [1, 2, 3]}, "points as in"),
        ({"never": np.ones(GRID)}, "centred=true"),
    ],
)
def test_impossible_positions_are_refused(settings, advice):
    with pytest.raises(InputError, match=advice):
        Kspace(**settings).operator(GRID, 4 * SIDE, train=REAL)


def test_a_run_learns_a_mask_for_each_decoder_without_the_test_images():
    quick = PatchPrior(components=2, rounds=3)
    settings = {"designers": [Kspace(images=1)], "decoders": ["least_squares", quick]}

    def masks(seed):
        data = csbench.Wholes(list(heads(16)), list(heads(2, seed)))
        results = csbench.run("reconstruct", data=data, ratio=0.2, **settings)
        assert results.trials["true_ratio"].tolist() == [205 / 1024] * 2
        return [mask_of(results.codec(row).matrix) for row in (0, 1)]

    first = masks(1)
    assert not np.array_equal(*first)
    assert np.array_equal(first, masks(2))


@pytest.mark.parametrize("experiment", ["recovery", "reconstruct"])
def test_masks_are_learned_for_blocks_and_channels_too(experiment):
    images = np.stack([heads(12, seed, 16) for seed in range(3)], axis=-1)
    data = csbench.Wholes(list(images), channel_axis=-1)
    settings = {"designers": [Kspace(images=1), "fourier"], "decoders": ["least_squares"]}
    settings |= {"ratio": 0.25, "snr_db": 60, "trials": 1, "pieces": 300}
    block = 8 if experiment == "recovery" else None
    learned, usual = csbench.run(experiment, data=data, block=block, **settings).trials["mse"]
    assert learned < usual


def test_the_patch_prior_takes_complex_images_and_any_constant_phase():
    settings = {"designers": ["fourier"], "decoders": ["least_squares", SMALL_PRIOR], "ratio": 0.3}
    results = csbench.run("reconstruct", data=wholes(phase=True), **settings)
    filled, learned = results.trials["mse"]
    assert learned < 0.5 * filled
    codec, image = results.codec(1), heads(1, 3, phase=True)[0]
    plain, turned = (codec.recover_whole(codec.measure_whole(image * t), GRID) for t in (1, 1j))
    assert np.std(turned - 1j * plain) < 0.2 * np.std(plain - image)


def test_coils_pass_the_adjoint_test_and_agree_with_sigpy():
    from sigpy.mri.linop import Sense

    fourier, rng = Fourier(sampling="lines").operator(GRID, 8 * SIDE), np.random.default_rng(0)
    coils = operators.Coils(fourier, maps := sensitivities())
    x, y = (rng.normal(size=(side, 2)) @ [1, 1j] for side in coils.shape[::-1])
    assert np.vdot(y, coils @ x) == pytest.approx(np.vdot(coils.H @ y, x))
    assert coils.energy() == pytest.approx(np.linalg.norm(coils.dense()) ** 2)
    assert np.array_equal(operators.rebuilt(operators.stored(coils)) @ x, coils @ x)
    # SigPy counts phases from the image's centre, which flips every other sign.
    theirs = np.fft.ifftshift(Sense(maps)(x.reshape(GRID)), (1, 2))
    theirs = (theirs * (-1) ** np.indices(GRID).sum(axis=0)).reshape(3, -1)[:, fourier.kept]
    np.testing.assert_allclose(coils @ x, theirs.ravel(), atol=1e-5)


def test_coils_recover_what_one_receiver_cannot():
    designers = {"fourier": {"sampling": "lines", "density": "equispaced"}}
    settings = {"designers": designers, "decoders": ["least_squares"], "ratio": 0.5}
    one, three = (
        csbench.run("reconstruct", data=wholes(phase=True), coils=maps, **settings).trials.iloc[0]
        for maps in (None, np.moveaxis(sensitivities(), 0, -1))
    )
    assert three["mse"] < 1e-4 * one["mse"]
    assert three["true_ratio"] == 3 * one["true_ratio"]


@pytest.mark.parametrize("style", ["scanner", "numpy", "matlab", "coils", "one line of flags"])
def test_decode_takes_kspace_and_its_mask(style):
    images = heads(2, phase=True)
    mask = mask_of(Fourier("equispaced", sampling="lines").operator(GRID, 16 * SIDE))
    wanted = np.fft.ifft2(np.fft.fft2(images) * mask)
    given = {"mask": (centred := np.fft.fftshift(mask)), "measurements": scanned(images) * centred}
    if style == "numpy":
        given = {"mask": mask, "measurements": np.fft.fft2(images, norm="ortho") * mask}
    elif style == "matlab":
        given["measurements"] = np.moveaxis(given["measurements"], 0, -1)
    elif style == "coils":
        wanted, given["coils"] = images, sensitivities()
        given["measurements"] = scanned(images[:, None] * sensitivities()) * centred
    elif style == "one line of flags":
        given["mask"] = centred[:, :1]
    results = csbench.run("decode", decoders=["least_squares"], **given)
    np.testing.assert_allclose(
        results.recovered(0), wanted, atol=2e-3 if style == "coils" else 1e-9
    )


def test_kspace_that_does_not_go_with_its_mask_is_refused():
    mask = np.fft.fftshift(mask_of(Fourier(sampling="lines").operator(GRID, 8 * SIDE)))
    kspace = scanned(heads(1)) * mask
    with pytest.raises(InputError, match="neither is transposed"):
        csbench.run("decode", mask=mask.T, measurements=kspace)
    with pytest.raises(InputError, match="Is it an image"):
        csbench.run("decode", mask=mask, measurements=1 + heads(1) / 100)
    with pytest.raises(InputError, match=r"mask\.origin"):
        csbench.run("decode", mask=mask, measurements=scanned(1 + heads(1) / 100) * mask)


def test_the_report_shows_masks_and_errors_and_the_lines_export(tmp_path):
    np.save(tmp_path / "heads.npy", heads(12))
    settings = ["experiment=reconstruct", "data=file", "data.path=heads.npy", "ratio=0.26"]
    settings += ["designers=[kspace,fourier]", "designers.kspace.sampling=lines", "out=run"]
    said = run(tmp_path, *settings, "decoders=[least_squares]", "designers.fourier.sampling=lines")
    assert "validation images" in " ".join(said.split())
    assert {"masks.png", "errors.png"} <= {path.name for path in (tmp_path / "run").rglob("*.png")}
    run(tmp_path, "export", "run", "lines.csv", "what=lines", "row=0")
    run(tmp_path, "export", "run", "mask.npy", "what=mask", "centred=true", "row=0")
    lines, mask = pd.read_csv(tmp_path / "lines.csv"), np.load(tmp_path / "mask.npy")
    assert lines["centred_row"].tolist() == np.flatnonzero(mask.all(axis=1)).tolist()
    assert mask.sum() == 8 * SIDE
    assert lines.set_index("frequency")["centred_row"][0] == SIDE // 2
    again = MaskFile(tmp_path / "mask.npy").operator(GRID, 8 * SIDE, train=REAL)
    assert np.array_equal(np.fft.fftshift(mask_of(again)), mask)
