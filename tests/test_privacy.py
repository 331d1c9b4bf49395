"""No array in a codec is a training signal, and the codec still gives the run's answers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import csbench
from csbench import Codec, Dataset
from csbench.core import saving
from csbench.decoders import LinearMmse, Mixture, Omp, PatchPrior, TotalVariation
from csbench.designers import LeastError, WaterFilling
from csbench.priors.mixture import Clusters
from csbench.priors.widening import widened

pytestmark = pytest.mark.slow

LENGTH, ROWS = 40, 12
MATRIX = np.random.default_rng(0).standard_normal((ROWS, LENGTH))
RELEASED = Path(__file__).parent / "released"
# A blend of three signals of a cluster comes to about 0.95 with one of them.
MATCH = 0.97
DECODERS = {
    "mixture": Mixture(mixtures=3),
    "lmmse": LinearMmse(),
    "dictionary": Omp(basis="dictionary", subtract_mean=True),
    "tv": TotalVariation(subtract_mean=True),
    "patch_prior": PatchPrior(components=40, rounds=4),
}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def signals(count, seed=1, outlier=False):
    """Five clusters, in which no two signals are much alike."""
    centres = np.random.default_rng(0).standard_normal((5, LENGTH))
    rng = np.random.default_rng(seed)
    found = centres[np.arange(count) % 5] + rng.standard_normal((count, LENGTH))
    found[3] *= 100 if outlier else 1
    return found


def closest(path, train):
    """The largest |cosine| of a stored vector with a signal, less the mean or not."""
    info, length = saving.load(path, "codec")[1], train.shape[1]
    arrays = [a for a in info.values() if isinstance(a, np.ndarray) and a.dtype.kind == "f"]
    if (basis := info.get("instrument0.fit.factor")) is not None:
        arrays += [a @ basis for a in arrays if a.shape[-1:] == (len(basis),)]
    arrays += [a.T for a in arrays]
    rows = np.vstack([a.reshape(-1, length) for a in arrays if a.shape[-1:] == (length,)])
    stored = [a for name, a in info.items() if name.endswith(".mean")]
    known = np.vstack([train - mean for mean in (0, train.mean(axis=0), *stored)])
    rows, known = (x - x.mean(axis=1, keepdims=True) for x in (rows.astype(float), known))
    rows, known = (x / (np.linalg.norm(x, axis=1)[:, None] + 1e-30) for x in (rows, known))
    return np.abs(rows @ known.T).max()


@pytest.mark.parametrize(("count", "outlier"), [(30, False), (30, True), (200, True)])
@pytest.mark.parametrize("name", DECODERS)
def test_no_array_matches_a_training_signal(name, count, outlier):
    train = signals(count, outlier=outlier)
    Codec(MATRIX, DECODERS[name], 0.1, train).save("codec.npz")
    assert closest("codec.npz", train) < MATCH


@pytest.mark.parametrize("name", ["mixture", "dictionary"])
def test_copies_of_a_signal_do_not_hide_each_other(name):
    train = np.tile(signals(20), (4, 1))
    Codec(MATRIX, DECODERS[name], 0.1, train).save("codec.npz")
    assert closest("codec.npz", train) < MATCH


@pytest.mark.parametrize("designer", [WaterFilling(), LeastError(components=2, mixtures=1)])
def test_no_row_of_a_design_for_recovery_is_an_outlier(designer):
    train = signals(30, outlier=True)
    matrix = designer.design(csbench.Secants(train), 3).matrix
    cosines = matrix @ train[3] / np.linalg.norm(matrix, axis=1) / np.linalg.norm(train[3])
    assert np.abs(cosines).max() < MATCH


def test_no_component_is_all_the_signals_but_one():
    """Its mean, less the overall mean, would be that signal."""
    train = np.random.default_rng(0).standard_normal((40, LENGTH))
    train -= train.mean(axis=0)
    alone = (np.arange(40) == 3).astype(int)[:, None]
    mixture = widened(Clusters(train, alone, np.ones((40, 1))), np.arange(40))
    for _, members, shares in mixture.parts():
        mean = shares @ train[members]
        assert abs(mean @ train[3]) <= MATCH * np.linalg.norm(mean) * np.linalg.norm(train[3])


def test_lmmse_takes_only_the_gaussian_from_a_mixtures_prior():
    train = signals(30)
    codec = Codec(MATRIX, LinearMmse(), 0.1, Mixture().learn(Dataset(train)))
    codec.save("codec.npz")
    assert closest("codec.npz", train) < MATCH
    y = codec.measure(signals(5, 2))
    assert np.allclose(Codec.load("codec.npz").recover(y).signals, codec.recover(y).signals)


def test_too_few_signals_to_hide_are_warned_of():
    with pytest.warns(UserWarning, match="only 5 signals"):
        Codec(MATRIX, LinearMmse(), 0.1, signals(5))


def test_a_runs_codecs_hide_the_signals_and_give_its_answers():
    train, test = signals(40, outlier=True), signals(8, 2)
    decoders = [DECODERS[name] for name in ("mixture", "lmmse", "dictionary")]
    settings = {"designers": ["gaussian"], "decoders": decoders, "rows": ROWS, "snr_db": np.inf}
    settings |= {"out": "out", "report": False}
    results = csbench.run("recommend", data=Dataset(train, test=test), **settings)
    assert closest("out/codec.npz", train) < MATCH
    for place, row in results.trials.iterrows():
        results.codec(place).save("codec.npz")
        assert closest("codec.npz", train) < MATCH
        codec, details = Codec.load("codec.npz"), np.load(f"out/{row['details']}")
        found = codec.recover(codec.measure(details["originals"])).signals
        np.testing.assert_allclose(found, details["recovered"], rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", ["codec1/mixture.npz", "format2/recommend/codec.npz"])
def test_an_older_codec_is_saved_again_without_its_signals(name):
    old, info = Codec.load(RELEASED / name), saving.load(RELEASED / name, "codec")[1]
    train = info["prior.mean"] + info["prior.scale"] * info["prior.signals"]
    old.save("codec.npz")
    assert closest(RELEASED / name, train) > 0.99999
    assert not any("signals" in key.split(".")[1:] for key in saving.load("codec.npz", "codec")[1])
    assert closest("codec.npz", train) < 0.9999
    y = old.measure(train)
    before, after = (codec.recover(y).signals for codec in (old, Codec.load("codec.npz")))
    assert np.mean((after - before) ** 2) < 0.05 * train.var(axis=0).mean()


def test_an_older_factor_is_saved_again_without_its_signals():
    train = signals(30)
    prior = {"mean": train.mean(axis=0), "factor": (train - train.mean(axis=0)) / 29**0.5}
    Codec(MATRIX, LinearMmse(), 0.1, prior).save("codec.npz")
    assert closest("codec.npz", train) < MATCH


class Watcher:
    """Answers with ones if it is given the matrix that it was fitted to, and otherwise zeros."""

    traits = csbench.Traits(fits=True)

    def fit(self, matrix, sigma, train):
        return {"matrix": matrix}

    def decode(self, matrix, y, sigma, train, prior=None):
        is_same = np.array_equal(matrix, prior["matrix"])
        return csbench.Recovery(np.full((len(y), LENGTH), float(is_same)), ("ok",) * len(y))


class Adapting(Watcher):
    traits = replace(Watcher.traits, fit_adapts=True)


@pytest.mark.parametrize(("decoder", "at_the_edge"), [(Watcher(), 1), (Adapting(), 0)])
def test_a_fit_meets_another_matrix_at_an_edge_only_if_it_adapts(decoder, at_the_edge):
    found = Codec(MATRIX, decoder).recover_whole(np.zeros((2, ROWS)), [LENGTH + 7])
    assert found.tolist() == [1] * LENGTH + [at_the_edge] * 7


def test_the_mixtures_codec_gives_the_runs_edge_blocks_and_does_as_well_there_as_lmmse():
    rng = np.random.default_rng(0)
    train = {f"a{k}": rng.standard_normal(800).cumsum() for k in range(3)}
    test = {f"b{k}": rng.standard_normal(LENGTH + 25).cumsum() for k in range(12)}
    settings = {"designers": ["gaussian"], "decoders": [Mixture(4, 2), "lmmse"], "report": False}
    settings |= {"block": LENGTH, "rows": ROWS, "snr_db": np.inf}
    results = csbench.run("reconstruct", data=csbench.Wholes(train, test), **settings)
    results.codec(0).save("codec.npz")
    codec = Codec.load("codec.npz")
    errors = [codec.recover_whole(codec.measure_whole(x), x.shape) - x for x in test.values()]
    assert np.mean(np.square(errors)) == pytest.approx(results.trials["mse"][0], rel=1e-9)
    assert results.trials["mse"][0] < 1.1 * results.trials["mse"][1]
