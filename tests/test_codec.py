"""`experiment=recommend`, codecs, and exporting a run's rows."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import csbench
from csbench import Codec, InputError
from csbench.cli.main import main
from csbench.decoders import LeastSquares, LinearMmse
from csbench.pipeline.task import Trial

SIGNALS = np.random.default_rng(0).standard_normal((160, 16)).cumsum(axis=1)
TRAIN, TEST = SIGNALS[:120], SIGNALS[120:]
DECODERS = sorted(path.stem for path in (Path(__file__).parents[1] / "conf/decoders").glob("[!_]*"))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def error_of(codec, signals=TEST):
    """With the signals' order and the noise that trial 0 had."""
    trial = Trial(0, 0, 0.25, None)
    signals = np.random.default_rng(trial.seed_for("test signals")).permutation(signals)
    draws = np.random.default_rng(trial.seed_for("noise")).standard_normal((6, len(signals))).T
    recovered = codec.recover(codec.measure(signals) + codec.sigma * draws).signals
    return np.mean((recovered - signals) ** 2)


@pytest.fixture(scope="module")
def recommended(tmp_path_factory):
    out = tmp_path_factory.mktemp("recommended") / "best"
    data = csbench.Dataset(TRAIN, test=TEST)
    quick = {"designers.least_error.steps": 10, "decoders.mixture.mixtures": 2, "report": False}
    return csbench.run("recommend", data=data, rows=6, snr_db=10, out=out, **quick)


def test_the_pair_that_is_best_on_validation_signals_is_saved(recommended):
    rows = recommended.trials
    (place,) = rows.index[rows["chosen"]]
    assert (len(rows), set(rows["status"])) == (16, {"ok"})
    assert place == rows["mse_validation"].idxmin()
    assert f"Deploy {rows['designer'][place]} + {rows['decoder'][place]}" in str(recommended)
    for codec in (Codec.load(recommended.folder / "codec.npz"), recommended.codec()):
        assert error_of(codec) == pytest.approx(rows["mse"][place], rel=1e-9)


def test_a_codec_needs_nothing_else_and_holds_no_pickle(recommended):
    shutil.copy(recommended.folder / "codec.npz", "alone.npz")
    codec = recommended.codec()
    np.save("y.npy", y := codec.measure(TEST, noise_seed=1))
    assert (y - TEST @ codec.matrix.T).std() == pytest.approx(codec.sigma, rel=0.15)
    script = "import csbench, numpy as np; codec = csbench.Codec.load('alone.npz');"
    script += "np.save('x.npy', codec.recover(np.load('y.npy')).signals)"
    subprocess.run([sys.executable, "-c", script], check=True)
    np.testing.assert_allclose(np.load("x.npy"), codec.recover(y).signals)
    assert all(array.dtype != object for array in np.load("alone.npz").values())

    for key in ("codec", "codec.path"):
        files = [f"{key}=alone.npz", "measurements.path=y.npy", "report=false", f"out={key}"]
        assert main(["experiment=decode", *files]) == 0
        np.testing.assert_allclose(np.load(f"{key}/recovered/codec.npy"), np.load("x.npy"))


def test_the_test_signals_have_no_say_in_a_recommendation():
    methods = {"designers": ["pca", "gaussian"], "decoders": ["lmmse", "least_squares"]}
    first, second = (
        csbench.run("recommend", data=csbench.Dataset(TRAIN, test=test), rows=6, **methods)
        for test in (TEST, np.random.default_rng(1).random((9, 16)))
    )
    assert first.trials["mse_validation"].equals(second.trials["mse_validation"])
    assert bytes(first.codec()) == bytes(second.codec())


def test_any_row_of_a_recovery_run_is_a_codec_with_that_rows_error():
    decoders = {name: {} for name in DECODERS if name != "network"} | {"muse": {"rounds": 20}}
    decoders |= {"patch_prior": {"components": 3, "rounds": 4}, "mixture": {"mixtures": 2}}
    decoders |= {"omp": {"basis": {"candidates": ["pixels", "dictionary"]}, "subtract_mean": True}}
    data = csbench.Dataset(TRAIN, (4, 4), TEST[:5])
    settings = {"designers": ["pca"], "rows": 6, "snr_db": 20, "trials": 1}
    results = csbench.run("recovery", data=data, decoders=decoders, **settings)
    for place, row in results.trials.iterrows():
        results.codec(place).save("codec.npz")
        assert error_of(Codec.load("codec.npz"), TEST[:5]) == pytest.approx(row["mse"], rel=1e-6)


def test_export_lists_a_runs_rows_and_writes_one(capsys):
    np.savez("x.npz", a=TRAIN, b=TEST)
    run = (
        "experiment=recovery data=file data.path=x.npz data.variable=a data.test_variable=b rows=6 "
    )
    run += "designers=[pca,gaussian] decoders=[lmmse] snr_db=[10,30] trials=1 report=false out=o"
    assert main(run.split()) == 0
    rows = csbench.load_results("o")
    capsys.readouterr()
    assert main(["export", "o"]) == 0
    assert capsys.readouterr().out.count("gaussian") == 2
    assert main(["export", "o", "phi.mat"]) == 2
    assert "There are 2 to choose from" in capsys.readouterr().err
    assert main(["export", "o", "phi.mat", "designer=gaussian"]) == 0
    assert np.array_equal(scipy.io.loadmat("phi.mat")["Phi"], np.load(f"o/{rows['matrix'][2]}"))

    Path("x.npz").unlink()
    assert main(["export", "o", "codec.npz", "designer=pca", "snr_db=30"]) == 0
    assert error_of(Codec.load("codec.npz")) == pytest.approx(rows["mse"][1])


def test_an_older_folder_learns_again_from_the_same_data_and_no_other(capsys):
    folder = shutil.copytree(Path(__file__).parent / "released/format2/photons", "old")
    np.save("other.npy", TRAIN)
    np.save("digits.npy", csbench.data.Digits().load().signals.reshape(-1, 8, 8))
    export = ["export", folder, "codec.npz", "row=0"]
    assert main([*export, "data.path=other.npy"]) == 2
    assert "Add data.path=FILE" in capsys.readouterr().err
    assert main([*export, "data.path=digits.npy"]) == 0
    assert capsys.readouterr().out.count("signals of length 64") == 1
    assert Codec.load("codec.npz").sigma == csbench.load_results(folder)["sigma"][0]


def test_a_released_row_is_a_codec_too():
    folder = Path(__file__).parent / "released/format1/recovery0"
    assert main(["export", str(folder), "codec.npz", "row=0"]) == 0
    row, codec = csbench.load_results(folder).iloc[0], Codec.load("codec.npz")
    assert (codec.decoder, codec.sigma) == (LinearMmse(), row["sigma"])
    assert np.array_equal(codec.matrix, np.load(folder / row["matrix"]))


def test_a_codec_keeps_zero_rows_and_ignores_what_they_measure():
    codec = Codec(np.pad(np.eye(16), ((0, 2), (0, 0))), LeastSquares())
    np.testing.assert_allclose(codec.recover([*TEST[0], 9, 9]).signals, TEST[:1])


def test_a_whole_recording_with_dropped_positions_must_come_with_them():
    signals = np.where(np.arange(16) == 3, np.nan, TRAIN)
    settings = {"designers": ["pca"], "decoders": ["lmmse"], "rows": 6, "snr_db": 20, "trials": 1}
    results = csbench.run("recovery", data=signals, **settings, **{"data.gaps": "drop_positions"})
    codec = results.codec(0)
    y = codec.measure_whole(signals[0])
    np.testing.assert_array_equal(np.isnan(codec.recover_whole(y, [16])), np.isnan(signals[0]))
    with pytest.raises(InputError, match="those of 16 values, not of 15"):
        codec.recover_whole(y, [15])


def test_what_is_no_codec_is_refused_by_name():
    class Mine(LeastSquares):
        pass

    with pytest.raises(InputError, match="holds no code"):
        Codec(TRAIN[:6], Mine())
    with pytest.raises(InputError, match="training signals"):
        Codec(TRAIN[:6], LinearMmse())
    results = csbench.run("recommend", data=TRAIN, designers=["pca"], decoders=[Mine()], rows=6)
    assert "there is no codec" in " ".join(str(results).split())
    with pytest.raises(InputError, match="one value of rows"):
        csbench.run("recommend", rows=[4, 8])

    Codec(TRAIN[:6], LinearMmse(), 0.1, TRAIN).save("whole.npz")
    arrays = dict(np.load("whole.npz"))
    edits = {"Upgrade": {"codec_format": 3}, "needs the decoder": {"decoder": "os.system"}}
    for words, edit in edits.items():
        header = json.loads(str(arrays["header"]))
        np.savez(
            "x.npz", **arrays | {"header": json.dumps(header | {"info": header["info"] | edit})}
        )
        with pytest.raises(InputError, match=words):
            Codec.load("x.npz")
    csbench.Design(TRAIN).save("design.npz")
    Path("cut.npz").write_bytes(Path("whole.npz").read_bytes()[:-40])
    for name in ("design.npz", "cut.npz"):
        with pytest.raises(InputError, match="not a whole codec"):
            Codec.load(name)
