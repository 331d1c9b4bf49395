"""Networks on tiny problems: their algebra against closed forms, and their place in a run."""

import importlib.metadata
import subprocess
import sys

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from running import needs_torch, run

import csbench
from csbench import Codec, Dataset, InputError, Secants, Wholes, operators
from csbench.decoders import LinearMmse, Network, PatchPrior
from csbench.designers import EndToEnd, Hadamard
from csbench.priors.gaussian import learn_gaussian

torch = needs_torch()
from csbench.networks import training  # noqa: E402
from csbench.networks.estimates import Estimator, Gaussian  # noqa: E402
from csbench.networks.matrix import LearnedMatrix  # noqa: E402
from csbench.networks.optimiser import _orthogonal  # noqa: E402
from csbench.networks.sensors import BlockSensor, view_of  # noqa: E402

pytestmark = pytest.mark.slow

TINY = {"stages": 2, "width": 16, "steps": 120}


def steps(count, shape, seed=0):
    """Piecewise constant signals, which a network recovers better than any linear decoder."""
    rng = np.random.default_rng(seed)
    noise, axes = rng.standard_normal((count, *shape)), tuple(range(-min(len(shape), 2), 0))
    smooth = scipy.ndimage.gaussian_filter(noise, 2.5, axes=axes)
    signs = np.sign(smooth - smooth.mean(axes, keepdims=True))
    return signs * rng.uniform(0.8, 1.2, (count,) + (1,) * len(shape))


IMAGES = Wholes(list(steps(24, (16, 16))), list(steps(3, (13, 18), 1)))
FLAT = Dataset(steps(400, (24,)), test=steps(40, (24,), 1))


def compared(data, designers, decoders=None, experiment="recovery", **settings):
    decoders = decoders or {"network": TINY, "lmmse": "lmmse"}
    settings = {"snr_db": "inf", "trials": 1, "secants": 100, "pieces": 1500} | settings
    return csbench.run(experiment, data=data, designers=designers, decoders=decoders, **settings)


@pytest.fixture
def trainings(monkeypatch):
    calls, real = [], training.Training.run
    monkeypatch.setattr(training.Training, "run", lambda *given: calls.append(1) or real(*given))
    return calls


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.3]), st.booleans())
def test_both_views_are_the_closed_forms(seed, sigma, is_complex):
    rng = np.random.default_rng(seed)

    def drawn(*shape):
        return rng.normal(size=shape) + (1j * rng.normal(size=shape) if is_complex else 0)

    train, matrix, signal, other = drawn(40, 12), drawn(5, 12), drawn(2, 4, 6), drawn(2, 4, 6)
    gaussian, block = Gaussian(**learn_gaussian(train)), (2, 2, 3)
    operator = operators.BlockDiagonal(matrix, signal.shape, block)
    y = operator.measure(signal.reshape(1, -1))
    start = LinearMmse().decode(matrix, y.reshape(4, 5), sigma, train).signals
    start = operators.from_blocks(start, signal.shape, block)
    dense = operator.dense()
    damped = dense @ dense.conj().T + (sigma / 0.5) ** 2 * np.eye(20)
    seen = (dense.conj().T @ np.linalg.solve(damped, dense @ other.ravel())).reshape(other.shape)

    class Silent:
        def standard_normal(self, shape):
            return np.zeros(shape)

    def tensor(array):
        return torch.tensor(array, dtype=torch.complex64 if is_complex else torch.float32)

    estimator = Estimator(operator, sigma, signal.shape, 0 * train[0, :2], gaussian)
    sensor = BlockSensor(lambda: tensor(matrix), sigma, block, gaussian)
    for view in (
        view_of(estimator, y, (1, *signal.shape), 0.5),
        sensor(tensor(signal[None]), 0.5, Silent()),
    ):
        np.testing.assert_allclose(view.start[0], start, atol=1e-3)
        np.testing.assert_allclose(view.seen(tensor(other[None]))[0], seen, atol=1e-3)


@pytest.mark.parametrize("kind", ["hadamard", "circulant"])
def test_gradients_pass_through_an_operator(kind):
    rng = np.random.default_rng(0)
    operator = Hadamard().operator((64, 64), 400)
    if kind == "circulant":  # It has no decomposition, and is solved iteratively.
        operator = operators.Circulant(rng.normal(size=4096), np.arange(0, 4096, 10))
    estimator = Estimator(operator, 0.0, (1, 64, 64), np.zeros(1), None)
    view = view_of(estimator, np.zeros((1, operator.shape[0])), (1, 1, 64, 64), 1.0)
    given, weights = torch.randn(1, 1, 64, 64, requires_grad=True), rng.normal(size=4096)
    (view.seen(given).ravel() @ torch.tensor(weights).float()).backward()
    rows = np.linalg.qr(operator.dense().T)[0]
    np.testing.assert_allclose(given.grad.ravel(), rows @ (rows.T @ weights), atol=2e-3)


@pytest.mark.parametrize("shape", [(3, 8, 30), (2, 30, 8)])
def test_a_muon_step_is_near_the_polar_factor(shape):
    slopes = np.random.default_rng(0).normal(size=shape)
    for slope, move in zip(slopes, _orthogonal(torch.tensor(slopes)).numpy(), strict=True):
        assert np.linalg.norm(move - scipy.linalg.polar(slope)[0], 2) < 0.35


TINT = np.array([1, 0.5])[:, None, None]
COLOUR = Wholes(
    list(steps(24, (1, 16, 16)) * TINT), list(steps(2, (1, 16, 16), 1) * TINT), channel_axis=0
)
COMPLEX = Dataset(FLAT.signals * (2 + 1j), test=FLAT.test * (2 + 1j))
LARGE = Wholes(list(steps(8, (65, 65))), list(steps(2, (65, 65), 1)))
INSTRUMENTS = {
    "flat": (FLAT, "pca", {"rows": 8}),
    "noisy": (FLAT, "pca", {"rows": 12, "snr_db": 8}),
    "complex": (COMPLEX, "pca", {"rows": 8}),
    "blocks": (IMAGES, "gaussian", {"block": 4, "rows": 5}),
    "channels": (COLOUR, "gaussian", {"block": 4, "rows": 5}),
    "recordings": (Wholes(list(steps(8, (600,)))), "gaussian", {"block": 16, "rows": 5}),
    "k-space": (LARGE, "fourier", {"ratio": 0.1, "experiment": "reconstruct"}),
    "adaptive, flat": (FLAT, "adaptive", {"rows": 8}),
    "adaptive": (IMAGES, "adaptive", {"block": 4, "rows": 4}),
}


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_it_learns_any_instrument_and_its_codec_gives_the_runs_error(name, tmp_path):
    data, designer, settings = INSTRUMENTS[name]
    decoders = {"network": TINY, "linear": Network(steps=0)}
    compared(data, [designer], decoders, out=tmp_path / "run", report=False, **settings)
    rows = csbench.load_results(tmp_path / "run")
    network, linear = rows["mse"]
    assert network < 0.98 * linear
    assert list(rows["kept_step"] > 0) == [True, False]
    if name in ("flat", "blocks", "k-space"):
        run(tmp_path, "export", "run", "codec.npz", "row=0")
        with np.load(tmp_path / "codec.npz", allow_pickle=False) as arrays:
            assert any("weights." in key and arrays[key].any() for key in arrays)
        codec = Codec.load(tmp_path / "codec.npz")
        misses = [codec.recover_whole(codec.measure_whole(x), x.shape) - x for x in data.test]
        assert np.mean([np.mean(each**2) for each in misses]) == pytest.approx(network, rel=1e-3)


@pytest.mark.parametrize(
    ("experiment", "designer"), [("recovery", "adaptive"), ("reconstruct", "hadamard")]
)
def test_small_signals_start_from_lmmse_under_any_design(experiment, designer):
    data = Wholes(list(steps(60, (8, 8))), list(steps(4, (8, 8), 1)))
    decoders = {"network": {"steps": 0}, "lmmse": "lmmse"}
    network, linear = compared(data, [designer], decoders, experiment, rows=12, snr_db=30).trials[
        "mse"
    ]
    assert network == pytest.approx(linear, rel=1e-4)


def test_complex_images_pass_through_coils():
    images = list(steps(6, (65, 65)) * (2 + 1j))
    maps = np.exp(1j * np.arange(2)[:, None, None] * np.linspace(0, 3, 65) * np.ones((65, 1)))
    decoders, data = {"network": TINY | {"steps": 2}}, Wholes(images[:5], images[5:])
    trials = compared(data, ["fourier"], decoders, "reconstruct", ratio=0.2, coils=maps).trials
    assert trials["mse"][0] < trials["mse_mean_guess"][0]


def test_error_bars_are_not_taken_from_signals_that_a_learned_matrix_has_overfitted(plenty):
    signals = scipy.ndimage.gaussian_filter1d(np.random.default_rng(0).normal(size=(260, 300)), 1)
    data, decoders = Dataset(signals[:60], test=signals[60:]), {"network": {"steps": 0}}
    results = compared(data, ["water_filling"], decoders, rows=30, snr_db=30)
    codec = results.codec(0)
    expected = codec.recover(codec.measure(data.test, 0)).expected_mse.mean()
    assert expected == pytest.approx(results.trials["mse"][0], rel=0.2)


def test_an_embedding_trains_its_own_network_once(trainings):
    embedding = csbench.Embedding("end_to_end", rows=8, decoder=Network(**TINY)).fit(FLAT.signals)
    assert embedding.inverse_transform(embedding.transform(FLAT.test)).shape == FLAT.test.shape
    assert len(trainings) == 1


def test_a_module_that_only_cleans_up_learns_a_matrix_too():
    decoders = {"mine": Network(module=torch.nn.Conv2d(1, 1, 1), steps=10)}
    assert compared(FLAT, ["end_to_end"], decoders, rows=8).trials["status"][0] == "ok"


def test_on_gaussian_signals_it_stays_the_linear_estimate_and_says_so():
    signals = np.random.default_rng(0).normal(size=(400, 24)).cumsum(axis=1)
    results = compared(signals, ["gaussian"], rows=8, snr_db=20)
    assert results.trials["mse"][0] == pytest.approx(results.trials["mse"][1], rel=1e-5)
    assert "did not beat the linear estimate" in " ".join(str(results).split())
    assert "decode a signal" in str(results)


def test_a_seed_and_the_steps_fix_the_result_in_any_unit():
    def error(unit=1, seed=0):
        data = Dataset(unit * FLAT.signals, test=unit * FLAT.test)
        matrix = {"given": operators.as_operator(np.eye(24)[::3])}
        return (
            compared(data, matrix, {"network": TINY}, rows=8, seed=seed).trials["mse"][0] / unit**2
        )

    state, threads = torch.get_rng_state(), torch.get_num_threads()
    assert error(2.0**-40) == pytest.approx(usual := error(), rel=1e-6)
    assert error(seed=1) != pytest.approx(usual, rel=1e-6)
    assert torch.equal(state, torch.get_rng_state())
    assert threads == torch.get_num_threads()


def test_test_signals_change_no_weight(plenty):
    def codec(test):
        results = compared(Dataset(FLAT.signals, test=test), ["end_to_end"], rows=6)
        return results.codec(0).fitted[0]

    first, second = codec(FLAT.test), codec(3 * FLAT.test[:9])
    np.testing.assert_array_equal(first.instrument.matrix, second.instrument.matrix)
    np.testing.assert_equal(first.prior, second.prior)


@pytest.fixture
def plenty(monkeypatch):
    """The error bars then come from the signals that training spared."""
    monkeypatch.setattr("csbench.pipeline.error_bars.PLENTY_OF_VALUES", 1)


@pytest.mark.parametrize("constraint", [None, "sign", "bounded:0.1", "sensors"])
def test_end_to_end_trains_the_pair_once_within_the_budget(constraint, trainings, plenty):
    designers = {"end_to_end": {"constraint": constraint}}
    results = compared(FLAT, designers, rows=8, energy=3, snr_db=25)
    rows, codec = results.trials, results.codec(0)
    assert len(trainings) == 1
    assert rows["mse"][0] < rows["mse"][1]
    assert rows["matrix"][0] == rows["matrix"][1]
    energy = np.sum(codec.matrix**2)
    assert energy <= 8 * 24 * 0.01 if constraint == "bounded:0.1" else energy == pytest.approx(3)
    found = codec.recover(codec.measure(FLAT.test, noise_seed=0))
    assert found.expected_mse.mean() == pytest.approx(rows["mse"][0], rel=0.4)


def test_the_matrixs_gradient_is_that_of_the_loss():
    rng = np.random.default_rng(0)
    start, direction = rng.normal(size=(2, 6, 24))
    gaussian, batch = Gaussian(**learn_gaussian(FLAT.signals)), torch.tensor(FLAT.test).float()

    def loss(values):
        matrix = LearnedMatrix(values, 2.0, None)
        sensor = BlockSensor(matrix, 0.1, (1, 1, 24), gaussian)
        view = sensor(batch[:, None, None], 0.5, np.random.default_rng(0))
        sharpened = view.start.tanh()
        answer = sharpened - view.seen(sharpened - view.start)
        (found := (answer[:, 0, 0] - batch).square().mean()).backward()
        sensor.release()
        return found.item(), matrix.values.grad.numpy()

    change = loss(start + 0.01 * direction)[0] - loss(start - 0.01 * direction)[0]
    assert change / 0.02 == pytest.approx(np.sum(loss(start)[1] * direction), rel=0.02)


def test_weights_for_another_noise_are_not_taken(trainings):
    compared(FLAT, ["end_to_end"], {"network": TINY}, rows=8, snr_db=[0, 40], design_snr_db=40)
    assert len(trainings) == 2


class Mine(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = (
            torch.nn.Conv2d(*own, (1, 5), padding="same") for own in ((1, 8), (8, 1))
        )
        self.norm = torch.nn.BatchNorm2d(8)
        torch.nn.init.zeros_(self.last.weight)

    def forward(self, start, agree):
        return agree(start + self.last(self.norm(self.first(start)).tanh()))


def test_a_users_module_is_trained_stored_and_left_as_it_was(tmp_path, plenty):
    module = Mine()
    mine = Network(module=module, steps=300)
    results = compared(FLAT, ["end_to_end"], {"mine": mine, "lmmse": "lmmse"}, rows=8)
    assert results.trials["mse"][0] < 0.95 * results.trials["mse"][1]
    assert not module.last.weight.any()
    results.codec(0).save(tmp_path / "codec.npz")
    with pytest.raises(InputError, match="decoder of your own"):
        Codec.load(tmp_path / "codec.npz")
    codec = Codec.load(tmp_path / "codec.npz", decoder=Network(module=Mine()))
    error = np.mean((codec.recover(codec.measure(FLAT.test)).signals - FLAT.test) ** 2)
    assert error == pytest.approx(results.trials["mse"][0], rel=1e-3)
    other = Codec.load(tmp_path / "codec.npz", decoder=Network(module=torch.nn.Conv2d(1, 1, 1)))
    with pytest.raises(InputError, match="do not fit this network"):
        other.recover(np.zeros(8))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"module": torch.nn.Conv2d(1, 2, 1)}, r"keep the shape of its input, \(\d+, 1, 1, 24\)"),
        ({"module": torch.nn.ReLU()}, "no weights to train"),
        (
            {
                "module": torch.nn.Sequential(
                    torch.nn.Conv2d(1, 1, 1), torch.nn.Threshold(1e9, np.nan)
                )
            },
            "not finite",
        ),
        ({"module": Mine}, "an instance of torch.nn.Module"),
        *[({"device": "cuda"}, "finds no GPU")] * (not torch.cuda.is_available()),
    ],
)
def test_what_cannot_be_trained_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Network(steps=2, **settings).fit(np.eye(8, 24), 0.0, FLAT.signals)


def test_it_uses_the_threads_that_it_is_given():
    class Spy(Mine):
        def forward(self, start, agree):
            raise InputError(f"{torch.get_num_threads()} threads")

    with pytest.raises(InputError, match="3 threads"):
        Network(module=Spy(), threads=3).fit(np.eye(8, 24), 0.0, FLAT.signals)


def test_too_few_signals_are_named():
    with pytest.raises(InputError, match="too few training signals"):
        EndToEnd().design(Secants(FLAT.signals[:3]), 2)


def test_a_cells_identity_holds_pytorchs_version_and_a_modules_weights(tmp_path, monkeypatch):
    def details(seed=0):
        torch.manual_seed(seed)
        decoders = {"mine": Network(module=Mine(), steps=0), "lmmse": "lmmse"}
        return compared(FLAT, ["pca"], decoders, rows=4).trials["details"]

    before, real = details(), importlib.metadata.version
    assert list(before == details()) == [True, True]
    assert list(before == details(seed=1)) == [False, True]
    monkeypatch.setattr(importlib.metadata, "version", lambda n: "9" if n == "torch" else real(n))
    assert list(before == details()) == [False, True]


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("kind", ["told", "blind", "wrapped", "traced"])
def test_a_pretrained_denoiser_gets_values_from_0_to_1(kind):
    class Blind(torch.nn.Module):
        def forward(self, image, flag=False):
            assert flag is False
            return torch.nn.functional.avg_pool2d(image.clamp(0, 1), 3, 1, 1, False, False)

    class Told(Blind):
        def forward(self, image, sigma):
            assert 0.04 < sigma.item() < 1
            return super().forward(image)

    def by_hand(image, sigma):
        sums, counts = (
            scipy.ndimage.uniform_filter(x, 3, mode="constant")
            for x in (image.clip(10, 250), np.ones(image.shape))
        )
        return sums / counts

    modules = {"told": Told(), "blind": Blind(), "wrapped": torch.nn.DataParallel(Told())}
    modules["traced"] = torch.jit.trace(Blind(), torch.zeros(1, 1, 16, 16))
    train = 130 + 120 * np.sign(steps(5, (16, 16))).reshape(5, -1)
    operator = Hadamard().operator((16, 16), 80)
    found, expected = (
        PatchPrior(denoiser=denoiser, rounds=6, image_shape=(16, 16))
        .decode(operator, operator @ train[0], 0.0, train)
        .signals
        for denoiser in (modules[kind], by_hand)
    )
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_other_methods_do_not_import_pytorch(tmp_path):
    code = """if True:
        import sys, csbench
        csbench.run("recovery", designers=["pca"], decoders=["lmmse"], snr_db=20, trials=1)
        csbench.decoders.Network(), csbench.designers.EndToEnd()
        assert "torch" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
