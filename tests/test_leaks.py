"""Related signals stay on one side of a split and count once in a verdict; distinct ones stay."""

import logging
import shutil
import warnings
from pathlib import Path

import netCDF4
import nibabel
import numpy as np
import pandas as pd
import pytest
import scipy.ndimage
import scipy.stats
import tifffile
from PIL import Image

import csbench
from csbench import Dataset, InputError, Wholes
from csbench.cli.main import main
from csbench.data import File
from csbench.data.given import Given
from csbench.data.loading import load_from
from csbench.designers import Minimax
from csbench.designers.minimax import regulariser
from csbench.results.format import data_hash


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def walks(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=-1)


def smooth(seed, *shape):
    """From 0 to 255."""
    values = scipy.ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return 255 * (values - values.min()) / np.ptp(values)


class Spy:
    """Keeps what it was given to learn from."""

    train = None

    def learn(self, train):
        Spy.train = train
        return {"mean": train.signals.mean(axis=0)}

    def decode(self, matrix, y, sigma, train, prior=None):
        return csbench.Recovery(y @ np.linalg.pinv(matrix).T, ("ok",) * len(y))


ONCE = {"trials": 1, "secants": 100, "test_secants": 100, "snr_db": np.inf, "zero_level": 0}
SPIED = ONCE | {"designers": ["gaussian"], "decoders": [Spy()], "rows": 2, "test_signals": "all"}
RIVALS = ONCE | {"designers": ["dct", "gaussian"], "decoders": ["least_squares"], "rows": 4}
RIVALS |= {"test_signals": "all", "out": "o", "report": False}


def counts(data, experiment="recovery", **more):
    """Of the signals trained on, and of those tested."""
    rows = csbench.run(experiment, data=data, **SPIED | more).trials
    return len(Spy.train.sources or Spy.train.signals), rows["signals"][0]


def assert_paired_by(results, groups, score="mse"):
    each = csbench.load_results("o", per_signal=True).pivot_table(score, "signal", "designer")
    means = each.groupby(groups).mean()
    interval = scipy.stats.ttest_rel(means["dct"], means["gaussian"]).confidence_interval()
    line = results.summary.iloc[0]
    assert (line["difference_low"], line["difference_high"]) == pytest.approx(tuple(interval))
    assert "paired by test group" in " ".join(str(results).split())


def stored_groups(results):
    return np.load(Path("o", results.trials["details"][0]))["group"]


def test_equal_methods_seldom_differ_on_a_few_subjects():
    class Pixels:
        def __init__(self, start):
            self.start = start

        def design(self, secants, rows, energy, seed):
            return csbench.Design(np.eye(32)[self.start :][:rows])

    more = ONCE | {"designers": [Pixels(0), Pixels(8)], "decoders": ["least_squares"], "rows": 8}
    verdicts = []
    for rng in map(np.random.default_rng, range(10)):
        signals = rng.normal(size=(8, 32)).repeat(30, 0) + 0.1 * rng.normal(size=(240, 32))
        data = Dataset(signals, groups=np.arange(240) // 30)
        verdicts += list(csbench.run("recovery", data=data, **more).summary["verdict"].dropna())
    assert verdicts.count("within spread") >= 8


def test_one_trial_is_paired_over_the_groups_means_and_stores_no_name():
    # Each signal's size tells its patient, whatever the order in which they are tested.
    patients = np.repeat(np.arange(4), [2, 3, 5, 8])
    test = walks(1, 18, 16)
    test *= 2.0 ** patients[:, None] / test.std(axis=1, keepdims=True)
    data = Dataset(walks(0, 20, 16), test=test, test_groups=[f"Smith {k}" for k in patients])
    results = csbench.run("recovery", data=data, **RIVALS)
    groups, stored = stored_groups(results), np.load(Path("o", results.trials["details"][0]))
    np.testing.assert_allclose(stored["originals"].std(axis=1), 2.0 ** groups[:8])
    assert list(np.bincount(groups)) == [2, 3, 5, 8]
    assert_paired_by(results, groups)


def test_the_leads_of_a_record_count_once():
    records = [walks(seed, 3, 96) for seed in range(7)]
    results = csbench.run("reconstruct", data=Wholes(records[:3], records[3:]), block=16, **RIVALS)
    assert_paired_by(results, np.arange(12) // 3, "prd")
    results = csbench.run("reconstruct", data=Wholes(records[:3], records[3:4]), block=16, **RIVALS)
    assert results.summary["verdict"][0] == "one trial"


@pytest.mark.parametrize(("sources", "length", "units"), [(3, 300, 3), (1, 3000, 10), (1, 70, 2)])
def test_windows_count_by_their_source_or_by_the_stretches_of_the_only_one(sources, length, units):
    np.save("train.npy", walks(0, 600))
    np.save("test.npy", walks(1, sources, length))
    data = {"path": "train.npy", "test_path": "test.npy", "window": 16, "stride": 2}
    results = csbench.run("recovery", data=data, **RIVALS, peak=1)
    groups = stored_groups(results)
    assert len(set(groups)) == units
    assert_paired_by(results, groups)


def test_one_long_recording_gets_a_verdict_unless_an_old_folder_lacks_its_stretches():
    np.save("long.npy", walks(0, 6000))
    more = RIVALS | {"designers": ["pca", "gaussian"]}
    results = csbench.run("recovery", data={"path": "long.npy", "window": 16}, **more)
    assert results.summary["verdict"][0] == "better"
    for path in (Path("o", each) for each in results.trials["details"]):
        np.savez(path, **{name: x for name, x in np.load(path).items() if name != "group"})
    assert main(["report", "o"]) == 0
    assert pd.read_csv("o/summary.csv")["verdict"][0] == "one trial"


def save_netcdf(path, stack):
    with netCDF4.Dataset(path, "w") as file:
        for name, size in zip(("time", "lat", "lon"), stack.shape, strict=True):
            file.createDimension(name, size)
        file.createVariable("time", "f8", "time")[:] = np.arange(len(stack))
        file.createVariable("warmth", "f8", ("time", "lat", "lon"))[:] = stack


STACKS = {
    "nii": lambda path, stack: nibabel.save(nibabel.Nifti1Image(stack.T, np.eye(4)), path),
    "tif": lambda path, stack: tifffile.imwrite(path, stack.astype("f4"), photometric="minisblack"),
    "nc": save_netcdf,
    "npy": np.save,
    "csv": lambda path, stack: np.savetxt(path, stack.reshape(len(stack), -1), delimiter=","),
}


def save_subjects(folder, suffix="npy", seeds=range(4)):
    """Subject k's six images all have a mean of about 10 k."""
    Path(folder).mkdir()
    for number, seed in enumerate(seeds):
        stack = 10 * seed + np.random.default_rng(seed).normal(size=(6, 8, 8))
        STACKS[suffix](f"{folder}/s{number}.{suffix}", stack)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", STACKS)
def test_each_stack_of_a_folder_stays_on_one_side(suffix):
    save_subjects("stacks", suffix)
    assert counts("stacks") == (18, 6)
    assert len(set(np.rint(Spy.train.signals.mean(axis=1) / 10))) == 3
    if suffix != "csv":
        results = csbench.run("reconstruct", data="stacks", **SPIED, block=4)
        assert len({name.split("_")[0] for name in results.recovered(0)}) == 1


def test_files_that_are_no_subjects_can_be_parted_and_a_name_alone_relates_none():
    save_subjects("train")
    assert counts({"path": "train", "group_column": "none"}) == (18, 6)
    assert len(set(np.rint(Spy.train.signals.mean(axis=1) / 10))) == 4
    save_subjects("test", seeds=(4, 5))
    assert counts({"path": "train", "test_path": "test"}) == (24, 12)


def test_groups_do_not_tie_the_datas_hash_to_a_place():
    save_subjects("here")
    shutil.copytree("here", "there")
    here, there = (data_hash(load_from(File(path), True)) for path in ("here", "there"))
    assert here == there
    lists = [[walks(seed, 2, 99) for seed in range(4)] for _ in range(2)]
    assert len({data_hash(load_from(Given(values=each), True)) for each in lists}) == 1


FRAME = pd.DataFrame(walks(0, 60, 16)).add_prefix("x")
FRAME = FRAME.assign(patient=np.arange(60) // 6, fat=np.arange(60) * 0.37)
COLUMNS = {"data.group_column": "patient", "data.target_column": "fat"}


def test_a_dataset_takes_the_options_that_a_file_takes():
    with pytest.warns(UserWarning, match="Not trained on"):
        assert counts(Dataset(FRAME[:51], test=FRAME[51:]), **COLUMNS) == (48, 9)
    np.testing.assert_array_equal(Spy.train.signals, FRAME.iloc[:48, :16])
    np.testing.assert_array_equal(Spy.train.targets, FRAME["fat"][:48])
    np.save("fat.npy", FRAME["fat"])
    more = {"data.target_path": "fat.npy", "holdout": 0}
    counts(Wholes(list(walks(0, 60, 16))), "reconstruct", **more, block=16)
    np.testing.assert_array_equal(Spy.train.targets, FRAME["fat"])
    more |= {"data.label_column": [16, 17], "data.image_shape": [2, 8]}
    counts(Dataset(FRAME.to_numpy()), **more)
    np.testing.assert_array_equal(Spy.train.targets, FRAME["fat"])
    assert Spy.train.image_shape == (2, 8)
    counts(Dataset(FRAME.to_numpy()), **more | {"data.image_shape": 4})
    assert Spy.train.image_shape == (4, 4)
    with pytest.raises(InputError, match="not both"):
        counts(Dataset(FRAME, groups=np.arange(60)), **COLUMNS)
    with pytest.raises(InputError, match="sample_axis"):
        counts(Dataset(FRAME), **{"data.sample_axis": 1})


@pytest.mark.parametrize("eight", [8.0, np.float32(8), "8", "08"])
def test_a_group_is_the_same_in_any_type(eight):
    signals, groups = walks(0, 60, 16), np.arange(51) // 6
    data = Dataset(signals[:51], test=signals[51:], groups=groups, test_groups=[eight] * 9)
    with pytest.warns(UserWarning, match="Not trained on"):
        assert counts(data) == (48, 9)


def printed(form):
    return lambda values: np.char.mod(form, values).astype(float)


ROUNDINGS = {form: printed(form) for form in ("%.6f", "%.2f", "%.5g", "%.3e", "%.15g", "%.0f")}
ROUNDINGS |= {kind: lambda values, kind=kind: values.astype(kind) for kind in ("f2", "f4", "i2")}
ROUNDINGS["twice"] = lambda values: printed("%.5f")(values.astype("f4"))


@pytest.mark.parametrize("rounded", ROUNDINGS.values(), ids=ROUNDINGS)
def test_a_flat_signal_that_was_saved_again_is_a_duplicate(rounded):
    train, test = 40 * walks(0, 200, 32), 40 * walks(1, 5, 32)
    assert counts(Dataset(train, test=np.vstack([test, rounded(train[:50])]))) == (200, 5)
    assert counts(Dataset(rounded(train), test=np.vstack([test, train[:50]]))) == (200, 5)


@pytest.mark.parametrize("stored", [np.asarray, np.float32, np.rint, printed("%.2f")])
def test_signals_that_are_merely_close_all_stay(stored):
    drift = np.random.default_rng(0).normal(size=(200, 144)).cumsum(axis=0)
    fields = stored(smooth(0, 12, 12).ravel() + (0.2 if stored is np.rint else 0.002) * drift)
    assert counts(Dataset(fields[::2], test=fields[1::2])) == (100, 100)
    images = list(fields[:40].reshape(-1, 12, 12))
    assert counts(Wholes(images[::2], images[1::2]), "reconstruct", block=4) == (20, 20)


def assert_source_is_left_out(wholes, copy, channel_axis=None):
    data = Wholes(wholes, [copy], channel_axis)
    with pytest.warns(UserWarning, match=r"Not trained on, as test signals: 0\. "):
        assert counts(data, "reconstruct", block=4, peak=1, rows=3) == (len(wholes) - 1, 1)


CONVERSIONS = {
    "rounded": lambda x: np.round(200 * x).astype("i2"),
    "cut": lambda x: (200 * x).astype("i2"),
    "lifted": lambda x: np.round(7 * x + 1024),
    "printed": lambda x: np.round(x / 9, 3),
    "cropped": lambda x: np.round(200 * x)[..., 100:400],
}


@pytest.mark.parametrize("converted", CONVERSIONS.values(), ids=CONVERSIONS)
@pytest.mark.parametrize("channels", [(), (3,)])
def test_a_recording_in_a_converters_unit_is_a_copy(converted, channels):
    recordings, axis = list(walks(0, 3, *channels, 600)), 0 if channels else None
    assert_source_is_left_out(recordings, converted(recordings[0]), axis)
    assert_source_is_left_out([converted(each) for each in recordings], recordings[0], axis)


@pytest.mark.parametrize(
    "weights", [(0.299, 0.587, 0.114), (0.2125, 0.7154, 0.0721), (1 / 3, 1 / 3, 1 / 3), (0, 1, 0)]
)
def test_a_grey_version_is_a_copy_of_a_colour_image(weights):
    for side in ("train", "test"):
        Path(side).mkdir()
    for number in range(3):
        colour = np.stack([smooth(3 * number + k, 32, 40) for k in range(3)], -1).astype("u1")
        Image.fromarray(colour).save(f"train/{number}.png")
    Image.fromarray(np.rint(colour @ weights).astype("u1")).save("test/grey.png")
    data = {"path": "train", "test_path": "test", "channels": True}
    with pytest.warns(UserWarning, match=r"Not trained on, as test signals: 2\. "):
        assert counts(data, "reconstruct", block=4) == (2, 1)


TIMES = np.arange(1000.0)
EVENTS = {
    "peak": lambda t: np.exp(-((t / 20) ** 2)),
    "echo": lambda t: np.exp(-((t / 30) ** 2)) * np.cos(t / 2),
    "line": lambda t: 1 / (1 + (t / 10) ** 2),
    "ringing": lambda t: (t > 0) * np.exp(-t / 80) * np.sin(0.3 * t),
    "tone": lambda t: np.sin(t / 9),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("event", EVENTS.values(), ids=EVENTS)
@pytest.mark.parametrize("growth", [0.1, 0])
def test_simulated_events_are_distinct_signals(event, growth):
    signals = [(1 + growth * k) * event(TIMES - 200 - 53 * k) for k in range(12)]
    assert counts(Wholes(signals[:9], signals[9:]), "reconstruct", block=32) == (9, 3)
    assert counts(signals[:4], "reconstruct", block=32) == (3, 1)


def test_given_groups_overrule_a_likeness_but_no_plain_copy():
    code, other = walks(0, 2, 300)
    with pytest.raises(InputError, match="group_column=none"):
        counts(Wholes([code, 2 * code], [3 * code]), "reconstruct", block=8)
    data = Wholes([code, 2 * code], [3 * code], groups=[1, 2], test_groups=[3])
    assert counts(data, "reconstruct", block=8) == (2, 1)
    advised = {"block": 8, "data.group_column": "none"}
    assert counts(Wholes([code, 2 * code], [3 * code]), "reconstruct", **advised) == (2, 1)
    data = Wholes([code, other], [code[50:].astype("f4")], groups=[1, 2], test_groups=[3])
    with pytest.warns(UserWarning, match="Not trained on"):
        assert counts(data, "reconstruct", block=8) == (1, 1)


def test_an_embedding_leaves_out_the_columns_that_a_run_does():
    signals = FRAME.iloc[:, :16]
    frame = signals.assign(label=np.arange(60) % 3, kind="oak", id=1000 + np.arange(60))
    with pytest.warns(UserWarning, match="named like labels"):
        embedding = csbench.Embedding("pca", 4).fit(frame)
    expected = csbench.Embedding("pca", 4).fit_transform(signals.to_numpy())
    for new in (frame, signals):
        np.testing.assert_allclose(embedding.transform(new[7:8]), expected[7:8])
    named = csbench.Embedding("pca", 4, label_column=["patient", "fat"])
    np.testing.assert_allclose(named.fit_transform(FRAME), expected)


def test_an_embedding_gives_y_to_the_methods_that_learn():
    class Regression(Spy):
        def design(self, secants, rows, energy, seed, prior=None):
            return csbench.Design(prior["weights"][None])

        def learn(self, train):
            return {"weights": np.linalg.lstsq(train.signals, train.targets)[0]}

    signals = walks(0, 30, 8)[[0, *range(30)]]
    y = signals @ np.arange(8)
    embedding = csbench.Embedding(Regression(), 1, decoder=Spy()).fit(signals, y)
    np.testing.assert_allclose(embedding.transform(signals).ravel(), y)
    embedding.inverse_transform([[1.0]])
    np.testing.assert_array_equal(Spy.train.targets, y[1:])


def test_minimax_validates_on_other_groups(monkeypatch):
    def score(trial, strength, validation, ticker):
        sides.append([set(np.rint(each.signals[:, 0])) for each in (trial.secants, validation)])
        return strength

    sides, patients = [], np.arange(96) // 8
    monkeypatch.setattr(regulariser, "_score", score)
    data = Dataset(np.c_[patients, walks(0, 96, 7)], groups=patients)
    designers = [Minimax(effort=0.05, regularise=True)]
    csbench.run("ric", data=data, designers=designers, rows=3, trials=1, zero_level=0)
    assert sides
    assert all(fitted and validated and not fitted & validated for fitted, validated in sides)


def test_a_field_with_land_is_read_once(caplog):
    fields = walks(0, 9, 5, 6)
    fields[:, :2, :2] = np.nan
    save_netcdf("sea.nc", fields)
    with caplog.at_level(logging.INFO, "csbench"):
        assert csbench.load_signals("sea.nc").shape == (9, 26)
    assert caplog.text.count("Took the variable") == 1


def test_infinity_is_a_gap():
    np.save("a.npy", [[1, 2, 3], [4, np.inf, 6], [7, 8, 0]])
    assert csbench.load_signals("a.npy", gaps="drop_signals").tolist() == [[1, 2, 3], [7, 8, 0]]
    with pytest.raises(InputError, match="infinite"):
        csbench.load_signals("a.npy")


def test_a_built_in_set_wins_over_a_folder_of_its_name(capsys):
    save_subjects("squares")
    with warnings.catch_warnings(action="error"):
        assert sum(counts("squares")) == 81
    save_subjects("scans")
    assert main(["experiment=ric", "data=scans"]) == 2
    assert "data=file data.path=scans" in capsys.readouterr().err
