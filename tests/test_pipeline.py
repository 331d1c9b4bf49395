"""Every kind of signal meets every kind of instrument in every experiment, on one pipeline."""

import ast
import itertools
import json
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
import scipy.ndimage
from PIL import Image

import csbench
from csbench import Codec, Dataset, InputError, Traits, Wholes
from csbench.cli.main import main
from csbench.decoders import LinearMmse, PatchPrior


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def smooth(seed, *shape, blur=1.5):
    values = scipy.ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur)
    return (values - values.min()) / np.ptp(values)


def many(count, *shape):
    return [smooth(seed, *shape) for seed in range(count)]


LAND = np.add.outer(np.arange(8), np.arange(8)) < 4
FIELDS = np.where(LAND, np.nan, many(24, 8, 8))
SIZES = [(17, 20), (16, 16), (20, 18), (18, 24)]
SIGNALS = {
    "vectors": Dataset(np.array(many(24, 32))),
    "complex": Dataset(np.array(many(24, 32)) * np.exp(0.3j * np.arange(32))),
    "groups": Dataset(np.array(many(24, 32)), groups=np.arange(24) % 6),
    "images": Dataset(np.array(many(24, 8, 8))),
    "fields": Dataset(FIELDS),
    "colour": Wholes(many(24, 8, 8, 3), channel_axis=-1),
    "recordings": Wholes([smooth(size, size) for size in (90, 100, 110, 120)]),
    "leads": Wholes([smooth(size, 2, size) for size in (90, 100, 110, 120)], channel_axis=0),
    "photos": Wholes([smooth(seed, *size) for seed, size in enumerate(SIZES)]),
    "colour photos": Wholes([smooth(k, *size, 3) for k, size in enumerate(SIZES)], channel_axis=2),
}
RAGGED = ("recordings", "leads", "photos", "colour photos")
OPERATOR = {"designers": ["hadamard"], "decoders": ["least_squares"]}
BLOCKS = {"block": 4}
INSTRUMENTS = {
    "matrix": {},
    "blocks": BLOCKS,
    "blocks, decoded across": BLOCKS | {"decoders": ["least_squares", PatchPrior(2, 3, 4)]},
    "operator": OPERATOR,
    "operator, dense decoder": {"designers": ["hadamard"]},
    "each channel apart": BLOCKS | {"measure_channels": "apart"},
    "photons": BLOCKS | {"noise": "poisson"},
    "operator, photons": OPERATOR | {"noise": "poisson", "noise.photons": 1e10},
    "converter": BLOCKS | {"bits": 8},
    "operator, converter": OPERATOR | {"bits": 8, "noise": "own_snr"},
    "operator, noise before": OPERATOR | {"noise": "before_sensing", "energy": 9},
    "tuned": BLOCKS | {"designers": {"pca": {"of": {"candidates": ["secants", "signals"]}}}},
}


def refusal(signals, instrument, kind):
    """The mathematics that rules a case out, as its message puts it."""
    is_whole = signals in RAGGED or (signals == "fields" and kind == "reconstruct")
    if signals == "complex" and "photons" in instrument:
        return "take only real ones"
    if is_whole and instrument in ("matrix", "operator, dense decoder"):
        return "dense matrix"
    return None


CASES = itertools.product(SIGNALS, INSTRUMENTS, ["recovery", "reconstruct", "recommend"])


@pytest.mark.parametrize(("signals", "instrument", "kind"), list(CASES))
def test_every_signal_meets_every_instrument_in_every_experiment(signals, instrument, kind):
    settings = {"designers": ["pca"], "decoders": ["lmmse"], "ratio": 0.5, "snr_db": 40}
    settings |= {"trials": 1, "secants": 50, "test_secants": 50, "pieces": 200, "test_signals": 2}
    settings |= INSTRUMENTS[instrument] | {"data": SIGNALS[signals]}
    if reason := refusal(signals, instrument, kind):
        with pytest.raises(InputError, match=reason):
            csbench.run(kind, **settings)
        return
    results = csbench.run(kind, **settings)
    rows = results.trials
    assert set(rows["status"]) == {"ok"}, list(rows["cause"])
    assert rows["mse"].min() < 0.7 * rows["mse_mean_guess"][0]
    assert 0.45 < rows["true_ratio"][0] < 0.7

    # Its codec, and the experiment `decode` with that, recover one more signal alike.
    results.codec(0).save("codec.npz")
    found = results.recovered(0)
    signal = next(iter(found.values())) if isinstance(found, dict) else found[0]
    codec = Codec.load("codec.npz")
    y = codec.measure_whole(signal)
    again = codec.recover_whole(y, signal.shape)
    assert np.nanmean(abs(again - signal) ** 2) < rows["mse_mean_guess"][0]
    if kind == "recommend":
        decoded = csbench.run("decode", codec=codec, measurements=y, shape=signal.shape)
        np.testing.assert_allclose(decoded.recovered(0).reshape(signal.shape), again)


@pytest.mark.parametrize("signals", SIGNALS)
def test_every_signal_is_reported_and_has_a_ric_if_it_has_one_size(signals):
    settings = {
        "designers": ["pca", "gaussian"],
        "trials": 1,
        "secants": 50,
        "data": SIGNALS[signals],
    }
    block = 4 if signals in RAGGED else None
    results = csbench.run(
        "recovery", **settings, decoders=["lmmse"], ratio=0.5, snr_db=40, block=block
    )
    assert len(results.figures) > 1
    assert "one trial" not in set(results.summary["verdict"]) or signals in RAGGED
    if block:
        with pytest.raises(InputError, match="Resize them, or cut them"):
            csbench.run("ric", **settings, rows=4)
    else:
        assert csbench.run("ric", **settings, rows=4).trials["ric_test"].notna().all()


def test_channels_decoded_together_beat_channels_decoded_apart():
    def leads(seed):
        return np.array([[1, 0], [0.5, 1], [1, -1], [0.3, 0.2]]) @ smooth(seed, 2, 300, blur=(0, 2))

    settings = {"block": 16, "ratio": 0.25, "designers": ["gaussian"], "decoders": ["lmmse"]}
    sides = [leads(seed) for seed in range(5)], [leads(9)]
    apart = csbench.run("reconstruct", data=Wholes(*sides), **settings).trials
    for way in ("together", "apart"):
        data = Wholes(*sides, channel_axis=0)
        results = csbench.run("reconstruct", data=data, **settings, measure_channels=way)
        assert results.trials["true_ratio"][0] == apart["true_ratio"][0]
        assert results.trials["mse"][0] < apart["mse"][0] / 4
    touched = results.matrix(0).reshape(16, 4, 16).any(axis=2)
    np.testing.assert_array_equal(touched, np.tile(np.eye(4), (4, 1)))


def test_image_files_are_grey_unless_their_channels_are_asked_for():
    Path("d").mkdir()
    for seed in range(4):
        Image.fromarray((255 * smooth(seed, 16, 20, 3)).astype("u1")).save(f"d/{seed}.png")
    settings = {"block": 4, "ratio": 1, "designers": ["dct"], "decoders": ["least_squares"]}
    (grey,) = csbench.run("reconstruct", data="./d", **settings).recovered(0).values()
    assert grey.shape == (16, 20)
    results = csbench.run("reconstruct", data={"path": "d", "channels": True}, **settings)
    ((name, colour),) = results.recovered(0).items()
    np.testing.assert_allclose(colour, Image.open(f"d/{name}.png"), atol=1e-9)


def test_a_field_with_a_land_mask_gives_sensors_on_a_map(capsys):
    latitudes, longitudes = np.linspace(10, -10, 8), np.linspace(100, 170, 8)
    with netCDF4.Dataset("sea.nc", "w") as file:
        for name, values in (("time", np.arange(24)), ("lat", latitudes), ("lon", longitudes)):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
        file.createVariable("sst", "f8", tuple(file.dimensions))[:] = np.ma.masked_invalid(FIELDS)
    command = "experiment=recovery data=file data.path=sea.nc designers=[qr_sensors] rows=10 "
    assert main([*command.split(), "decoders=[lmmse]", "snr_db=inf", "trials=1", "out=o"]) == 0
    assert Path("o/figures/sensors.png").exists()
    assert main(["export", "o", "sensors.csv", "positions=true"]) == 0
    sensors = pd.read_csv("sensors.csv")
    assert len(sensors) == 10
    assert not LAND[sensors["y"], sensors["x"]].any()
    np.testing.assert_allclose(sensors["lat"], latitudes[sensors["y"]])
    np.testing.assert_allclose(sensors["lon"], longitudes[sensors["x"]])

    assert main(["export", "o", "codec.npz"]) == 0
    codec, field = Codec.load("codec.npz"), FIELDS[0]
    y = codec.measure_whole(field)
    np.testing.assert_allclose(y[0], field[sensors["y"], sensors["x"]])
    np.testing.assert_array_equal(np.isnan(codec.recover_whole(y, (8, 8))), LAND)


class Spy:
    """It keeps what it learns from."""

    seen = ()

    def learn(self, train):
        Spy.seen += (train,)
        return {"mean": train.signals.mean(axis=0)}

    def decode(self, matrix, y, sigma, train, prior=None):
        return csbench.Recovery(np.tile(prior["mean"], (len(y), 1)), ("ok",) * len(y))


@pytest.mark.parametrize("form", ["arrays", "table", "frame", "folders"])
def test_groups_and_targets_travel_and_no_group_is_on_both_sides(form):
    patients, signals = np.arange(48) // 4, np.array(many(48, 16))
    signals[:, 0] = np.arange(48) / 48
    frame = (
        pd.DataFrame(signals)
        .add_prefix("x")
        .assign(who=[f"p{n}" for n in patients], age=patients * 2.5)
    )
    data, more = Dataset(signals, targets=patients * 2.5, groups=patients), {}
    if form in ("table", "frame"):
        frame.to_csv("t.csv", index=False)
        data = "t.csv" if form == "table" else frame
        more = {
            "data.group_column": "who",
            "data.target_column": "age",
            "data.label_column": "none",
        }
    if form == "folders":
        for number, signal in enumerate(signals):
            Path(f"d/p{patients[number]}").mkdir(parents=True, exist_ok=True)
            np.save(f"d/p{patients[number]}/{number}.npy", signal)
        np.save("ages.npy", patients * 2.5)
        data, more = "./d", {"data.group_column": "folder", "data.target_path": "ages.npy"}
    Spy.seen = ()
    csbench.run(
        "recommend", data=data, **more, designers=["pca"], decoders=[Spy()], rows=2, trials=2
    )
    # For validation, for the error bars, and for the test.
    assert {len(train.signals) for train in Spy.seen} == {28, 32, 36}
    for train in Spy.seen:
        own = patients[np.rint(48 * train.signals[:, 0]).astype(int)]
        assert set(np.bincount(own)) <= {0, 4}
        np.testing.assert_array_equal(train.targets, own * 2.5)
        assert len(set(train.groups)) == len(set(own))


def test_a_group_of_the_test_signals_is_not_trained_on():
    signals = np.array(many(30, 16))
    data = Dataset(signals[:24], test=signals[24:], groups=np.arange(24) % 4, test_groups=[3] * 6)
    Spy.seen = ()
    with pytest.warns(UserWarning, match="Not trained on"):
        csbench.run("recovery", data=data, designers=["pca"], decoders=[Spy()], rows=2, trials=1)
    assert [set(train.groups) for train in Spy.seen] == [{0, 1, 2}]
    with pytest.raises(InputError, match="an entry for each of the 30"):
        csbench.run("ric", data=Dataset(signals, groups=[1, 2]))


PLUG_IN = """
import numpy as np, csbench

class Linear:
    @property
    def traits(self):
        return csbench.Traits(learner=self, fits=True)

    def learn(self, train):
        return {"mean": train.signals.mean(axis=0), "covariance": np.cov(train.signals.T)}

    def fit(self, matrix, sigma, train, prior):
        spread = matrix @ prior["covariance"]
        weights = np.linalg.solve(spread @ matrix.T + sigma**2 * np.eye(len(matrix)), spread)
        return {"weights": weights, "offset": prior["mean"] - matrix @ prior["mean"] @ weights}

    def decode(self, matrix, y, sigma, train, prior=None):
        return csbench.Recovery(prior["offset"] + y @ prior["weights"], ("ok",) * len(y))
"""


def test_a_plug_in_learns_fits_and_is_saved_and_no_file_can_import_it(capsys):
    Path("linear.py").write_text(PLUG_IN)
    command = "experiment=recovery data=digits designers=[pca] decoders=[lmmse] rows=8 snr_db=20 "
    mine = "+decoders.mine._target_=linear.Linear"
    assert main([*command.split(), mine, "trials=1", "report=false", "out=o"]) == 0
    rows = csbench.load_results("o")
    assert rows["mse"][1] == pytest.approx(rows["mse"][0], rel=1e-9)
    assert rows.loc[1, ["prior_seconds", "fit_seconds", "decode_seconds"]].min() > 0

    Path("linear.py").write_text("raise SystemExit('imported')")
    assert (
        main(["export", "o", "mine.npz", "row=1"])
        == main(["export", "o", "ours.npz", "row=0"])
        == 0
    )
    with pytest.raises(InputError, match=r"decoder=Linear\(...\)"):
        Codec.load("mine.npz")
    assert "linear" not in sys.modules
    exec(PLUG_IN, scope := {})
    y = np.random.default_rng(0).normal(size=(3, 8))
    expected = Codec.load("ours.npz").recover(y).signals
    np.testing.assert_allclose(
        Codec.load("mine.npz", scope["Linear"]()).recover(y).signals, expected
    )
    csbench.checks.check_decoder(scope["Linear"]())

    Path("linear.py").write_text(PLUG_IN)
    np.save("y.npy", y)
    files = ["experiment=decode", "codec=mine.npz", "measurements.path=y.npy", "report=false"]
    assert main([*files, mine, "out=d"]) == 0
    np.testing.assert_allclose(np.load("d/recovered/codec.npy"), expected)


def test_no_setting_in_a_codec_names_a_class():
    signals = np.array(many(24, 16))
    Codec(signals[:4], csbench.decoders.PatchPrior(components=1), 0.1, signals).save("a.npz")
    arrays = dict(np.load("a.npz"))
    header = json.loads(str(arrays["header"]))
    header["info"]["setting.denoiser"] = {"_target_": "this.Nothing"}
    np.savez("b.npz", **arrays | {"header": json.dumps(header)})
    with pytest.raises(InputError, match="denoiser"):
        Codec.load("b.npz")
    assert "this" not in sys.modules


def test_a_plug_in_takes_operators_and_learns_once_a_trial():
    class Adjoint(Spy):
        traits = Traits(operators=True)

        def decode(self, matrix, y, sigma, train, prior=None):
            assert "mean" in prior
            return csbench.Recovery((matrix.H @ y.T).T, ("ok",) * len(y))

    Spy.seen = ()
    methods = {"designers": ["dct", "pixels"], "decoders": [Adjoint(), "least_squares"]}
    rows = csbench.run("reconstruct", data=SIGNALS["photos"], **methods, trials=2).trials
    by_decoder = rows.groupby("decoder")["mse"].apply(list)
    np.testing.assert_allclose(*by_decoder)
    assert len(Spy.seen) == 2


def test_a_subclass_of_a_built_in_and_a_method_named_fit_keep_their_short_contract():
    class Short(LinearMmse):
        def fit(self, something):
            raise AssertionError

        def decode(self, matrix, y, sigma, train):
            return super().decode(matrix, y, sigma, train)

    methods = {"designers": ["pca"], "decoders": [Short(), "lmmse"], "snr_db": 20, "trials": 1}
    rows = csbench.run("recovery", data=SIGNALS["vectors"], rows=6, **methods).trials
    assert rows["mse"][0] == pytest.approx(rows["mse"][1], rel=1e-9)


def test_only_the_adapter_looks_at_attributes_signatures_and_modules():
    package = Path(csbench.__file__).parent
    for room in ("api", "cells", "cli", "experiments", "pipeline", "results", "runner"):
        for path in (package / room).rglob("*.py"):
            nodes = list(ast.walk(ast.parse(path.read_text())))
            names = {getattr(node, "id", getattr(node, "attr", None)) for node in nodes}
            assert not names & {"hasattr", "getattr", "signature", "__module__"}, path
