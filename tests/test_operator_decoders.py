"""The decoders of whole signals, against cvxpy, closed forms and a literal algorithm."""

import cvxpy as cp
import numpy as np
import pylops
import pytest
import scipy.linalg
import scipy.ndimage
from scipy.sparse.linalg import aslinearoperator

import csbench
from csbench import Dataset, InputError, Wholes
from csbench.cli.main import main
from csbench.data import Photos
from csbench.decoders import Bsbl, LeastSquares, PatchPrior, TotalVariation, WaveletL1
from csbench.designers import Fourier, Hadamard
from csbench.operators import BlockDiagonal, on_real_signals, spectrum
from csbench.priors.bases import basis_matrix

SHAPE, SIZE = (6, 8), 48
PHOTOS = Photos(8).wholes()
SMALL = Wholes(PHOTOS.train, {"camera": PHOTOS.test["camera"][8:40, 16:48]})
QUICK = {"patch_prior": {"components": 8, "patch": 5, "rounds": 24}}


def normal(*shape, kind=float):
    values = np.random.default_rng(shape).normal(size=(2, *shape))
    return values[0] if kind is float else values[0] + 1j * values[1]


# Each with the type of its signals. The last two stand for operators too large to make dense.
SENSORS = {
    "hadamard": (Hadamard("random").operator(SHAPE, 20), float),
    "blocks": (BlockDiagonal(normal(7, 20), SHAPE, (4, 5)), float),
    "fourier": (Fourier().operator(SHAPE, 20), complex),
    "complex blocks": (BlockDiagonal(normal(7, 20, kind=complex), SHAPE, (4, 5)), complex),
    "real matrix, complex signal": (aslinearoperator(normal(20, SIZE)), complex),
    "fourier, real signal": (on_real_signals(Fourier().operator(SHAPE, 14)), float),
    "complex blocks, real signal": (
        on_real_signals(BlockDiagonal(normal(3, 20, kind=complex), SHAPE, (4, 5))),
        float,
    ),
    "iterative": (pylops.MatrixMult(normal(20, SIZE)), float),
    "iterative complex": (pylops.MatrixMult(normal(20, SIZE, kind=complex), dtype="c16"), complex),
}


@pytest.fixture(params=SENSORS)
def problem(request, monkeypatch):
    """An operator, its dense form, and measurements whose noise has the norm 0.2."""
    if "iterative" in request.param:
        monkeypatch.setattr(spectrum, "SMALL", 0)
    operator, kind = SENSORS[request.param]
    matrix, noise = operator @ np.eye(SIZE), normal(operator.shape[0], kind=kind)
    signal = normal(*SHAPE, kind=kind).cumsum(axis=1).ravel()
    return operator, matrix, matrix @ signal + 0.2 * noise / np.linalg.norm(noise)


def variation(x, isotropic=True):
    down, across = (np.diff(np.eye(n), axis=0, append=np.eye(n)[-1:]) for n in SHAPE)
    steps = cp.abs(cp.vstack([np.kron(down, np.eye(8)) @ x, np.kron(np.eye(6), across) @ x]))
    return cp.sum(cp.norm(steps, 2, axis=0)) if isotropic else cp.sum(steps)


PENALTIES = {
    "tv": (TotalVariation(0.3, image_shape=SHAPE, backend="fast"), variation),
    "anisotropic": (
        TotalVariation(0.3, isotropic=False, image_shape=SHAPE, backend="fast"),
        lambda x: variation(x, isotropic=False),
    ),
    "wavelet": (
        WaveletL1(0.3, basis="db2", image_shape=SHAPE),
        lambda x: cp.norm1(basis_matrix("db2", SIZE, SHAPE).T @ x),
    ),
}


@pytest.mark.parametrize(("decoder", "penalty"), PENALTIES.values(), ids=list(PENALTIES))
def test_the_least_penalty_is_cvxpys(problem, decoder, penalty):
    operator, matrix, y = problem
    x = cp.Variable(SIZE, complex=np.iscomplexobj(y))
    limit = cp.norm(cp.abs(matrix @ x - y)) <= 0.3
    best = cp.Problem(cp.Minimize(penalty(x)), [limit]).solve("CLARABEL")
    found = decoder.decode(operator, y)
    assert (found.status, found.signals.dtype) == (("ok",), y.dtype)
    assert np.linalg.norm(matrix @ found.signals[0] - y) <= 0.3 * (1 + 1e-6)
    share = 1e-4 if spectrum.SMALL else 5e-4  # Conjugate gradients are rough along the way.
    assert penalty(found.signals[0]).value == pytest.approx(best, rel=share)


def test_least_squares_is_the_pseudoinverse_of_an_operator_or_a_matrix(problem):
    operator, matrix, y = problem
    for sensor in (operator, matrix):
        found = LeastSquares().decode(sensor, y).signals[0]
        np.testing.assert_allclose(found, np.linalg.pinv(matrix, rtol=1e-9) @ y, atol=1e-8)


@pytest.mark.parametrize("sigma", [0, 0.1])
@pytest.mark.parametrize("options", [{}, {"nonnegative": True, "subtract_mean": True}])
def test_the_backends_of_total_variation_agree(sigma, options):
    matrix, train = normal(20, SIZE), abs(normal(5, SIZE))
    y = matrix @ normal(SIZE).clip(0)
    slow, fast = (
        TotalVariation(image_shape=SHAPE, backend=backend, **options).decode(
            matrix, y, sigma, train
        )
        for backend in ("cvxpy", "fast")
    )
    assert fast.status == slow.status == ("ok",)
    np.testing.assert_allclose(fast.signals, slow.signals, atol=5e-3)


def test_a_decoder_of_dense_matrices_takes_a_small_operator():
    operator, y = SENSORS["hadamard"][0], normal(20)
    found, expected = (
        Bsbl(8).decode(each, y).signals for each in (operator, operator @ np.eye(SIZE))
    )
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_the_radius_of_circular_noise_holds_it_with_the_stated_chance():
    noise = normal(200, 3, kind=complex) / np.sqrt(2)
    found = WaveletL1(quantile=0.8, basis="pixels").decode(np.eye(3), noise, 1.0).signals
    assert np.mean(~found.any(axis=1)) == pytest.approx(0.8, abs=0.05)


def test_measurements_that_no_signal_explains_are_infeasible():
    for decoder in (WaveletL1(), TotalVariation(backend="fast")):
        found = decoder.decode(np.array([[1.0, 0], [1, 0]]), [1, 3])
        assert found.status == ("infeasible",)
        assert found.signals[0, 0] == pytest.approx(2)


def test_bsbl_follows_the_papers_updates():
    matrix, sigma, blocks = normal(10, 24), 0.1, np.arange(24).reshape(6, 4)
    y, scales, shape = matrix @ normal(24).cumsum(), np.ones(6), np.eye(4)
    scales *= np.sum((np.linalg.pinv(matrix) @ y) ** 2) / 10
    for _ in range(6):
        prior = np.kron(np.diag(scales), shape)
        inverse = np.linalg.inv(matrix @ prior @ matrix.T + sigma**2 * np.eye(10))
        mean = prior @ matrix.T @ inverse @ y
        moments = prior - prior @ matrix.T @ inverse @ matrix @ prior + np.outer(mean, mean)
        pooled = sum(moments[np.ix_(b, b)] / scale for b, scale in zip(blocks, scales, strict=True))
        for i, part in enumerate(matrix[:, b] for b in blocks):
            pull = part.T @ inverse @ y
            scales[i] *= np.sqrt(pull @ shape @ pull / np.trace(shape @ part.T @ inverse @ part))
        ratio = np.clip(pooled.diagonal(1).mean() / pooled.diagonal().mean(), -0.99, 0.99)
        shape = scipy.linalg.toeplitz(ratio ** np.arange(4))
    np.testing.assert_allclose(Bsbl(4, 6).decode(matrix, y, sigma).signals[0], mean, rtol=1e-6)


def test_bsbl_recovers_more_values_in_blocks_than_basis_pursuit_can():
    signal, matrix = np.zeros(100), normal(40, 100)
    signal[16:32], signal[88:] = 1 + normal(16), normal(12)
    found = Bsbl(8, 200).decode(matrix, matrix @ signal).signals[0]
    np.testing.assert_allclose(found, signal, atol=1e-3)
    pursued = csbench.decoders.BasisPursuit().decode(matrix, matrix @ signal).signals[0]
    assert abs(pursued - signal).max() > 0.1


@pytest.mark.parametrize("sigma", [0, 0.5])
def test_with_a_wiener_filter_for_a_denoiser_the_rounds_reach_the_posterior_mean(sigma):
    matrix, y = normal(20, SIZE), normal(20)
    covariance = scipy.linalg.toeplitz(0.8 ** np.arange(SIZE))

    def wiener(image, level):
        noisy = covariance + level**2 * np.eye(SIZE)
        return (covariance @ np.linalg.solve(noisy, image.ravel())).reshape(SHAPE)

    decoder = PatchPrior(rounds=200, levels=(0.7, 0.7), denoiser=wiener, image_shape=SHAPE)
    spread = covariance @ matrix.T
    expected = spread @ np.linalg.solve(matrix @ spread + sigma**2 * np.eye(20), y)
    np.testing.assert_allclose(decoder.decode(matrix, y, sigma).signals[0], expected, atol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {"designers": ["hadamard"]},
        {"designers": ["fourier"], "snr_db": 25},
        {"designers": ["gaussian"], "block": 12, "snr_db": 30},
        {"designers": ["fourier"], "block": 12},
        {"designers": [pylops.Restriction(1024, normal(1024).argsort()[:256])]},
    ],
)
def test_the_priors_beat_least_squares_in_a_run(settings):
    decoders = QUICK | {"tv_fast": "tv_fast", "least_squares": "least_squares"}
    small = {"ratio": 0.25, "pieces": 300, "secants": 200}
    results = csbench.run("reconstruct", data=SMALL, decoders=decoders, **small, **settings)
    patches, tv, linear = results.trials["psnr_db"]
    assert min(patches, tv) > linear + 0.5
    assert not results.trials["unsolved"].any()
    assert all(results.recovered(row)["camera"].dtype == float for row in range(3))


def blurred(image, sigma):
    return scipy.ndimage.gaussian_filter(image, 1)


def test_a_command_fits_the_prior_once_and_takes_a_users_denoiser(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "nothing.py").write_text("class Kept:\n def denoise(self, x, sigma): return x\n")
    words = ["experiment=reconstruct", "data.shrink=16", "designers=[dct,pixels]", "report=false"]
    words += ["decoders=[patch_prior,least_squares]", "decoders.patch_prior.rounds=2"]
    assert main([*words, "decoders.patch_prior.components=2", "out=a"]) == 0
    assert csbench.load_results("a")["prior"].value_counts().tolist() == [4]
    assert main([*words, "decoders.patch_prior.denoiser={_target_:nothing.Kept}", "out=b"]) == 0
    kept, linear = csbench.load_results("b").query("designer == 'dct' and ratio == 0.1")["mse"]
    assert kept == pytest.approx(linear)


def test_a_run_measures_complex_images_with_circular_noise():
    images = [image * np.exp(1j * image / 99) for image in (*SMALL.train.values(),)][:3]
    settings = {"data": Wholes(images[:2], images[2:]), "designers": ["fourier"], "ratio": 1}
    for block in (4, None):
        results = csbench.run(
            "reconstruct", **settings, decoders=["least_squares"], snr_db=20, block=block
        )
        error, row = results.recovered(0)["0"] - images[2], results.trials.iloc[0]
        assert row["mse"] == pytest.approx(np.mean(abs(error) ** 2))
        assert row["mse"] == pytest.approx(row["sigma"] ** 2, rel=0.1)
        assert abs(np.mean(error**2)) < 0.1 * row["mse"]
    assert {"wholes", "wholes_phase"} <= set(results.figures)
    with pytest.raises(InputError, match="only real ones: tv"):
        csbench.run("reconstruct", **settings, decoders=["tv_fast", "tv"], block=4)


@pytest.mark.parametrize(
    "decoder", [PatchPrior(2, 3, 4, (1, 0.1), image_shape=SHAPE), WaveletL1(), Bsbl(8)], ids=repr
)
def test_a_codec_keeps_the_decoder(decoder, tmp_path):
    matrix, train, y = normal(20, SIZE), normal(30, SIZE), normal(20)
    csbench.Codec(matrix, decoder, 0.1, train).save(tmp_path / "codec.npz")
    found = csbench.Codec.load(tmp_path / "codec.npz").recover(y).signals
    np.testing.assert_allclose(found, decoder.decode(matrix, y, 0.1, train).signals)


def own(denoiser):
    return PatchPrior(levels=(1, 1), denoiser=denoiser).decode(np.eye(4), np.ones(4))


FOURIER = Fourier().operator((8,), 4), np.ones(4)
IMAGE_PRIOR = PatchPrior(1, 2).learn(Dataset(normal(9, SIZE), SHAPE))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: own(lambda image, sigma: image[1:]), r"shape \(4,\)"),
        (lambda: own(lambda image, sigma: image * np.nan), "finite"),
        (lambda: own(lambda image, sigma: image * 1j), "real numbers"),
        (lambda: own(PatchPrior), "denoiser must"),
        (lambda: Bsbl().decode(*FOURIER), "on_real_signals"),
        (lambda: Bsbl().decode(np.eye(4), 1j * np.ones(4)), "real numbers"),
        (lambda: TotalVariation(nonnegative=True, backend="fast").decode(*FOURIER), "only real"),
        (lambda: Bsbl().decode(Hadamard().operator((2**16,), 4096), np.ones(4096)), "dense matrix"),
        (lambda: WaveletL1(image_shape=(3, 3)).decode(*FOURIER), "does not fit"),
        (lambda: WaveletL1(basis="dictionary"), "basis must"),
        (lambda: PatchPrior().decode(np.eye(4), np.ones(4), prior=IMAGE_PRIOR), "image_shape"),
        (lambda: PatchPrior().learn(Dataset(np.ones((3, 9)))), "constant"),
        (lambda: csbench.Codec(np.eye(4), PatchPrior(levels=(1, 1), denoiser=blurred)), "no code"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
