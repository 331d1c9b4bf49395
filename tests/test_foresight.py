"""What a run says before it starts: of hours of work, and of methods that cannot take part."""

import sys

import numpy as np
import pytest
from running import run

import csbench
from csbench import InputError
from csbench.cli.main import main

SMALL = {"rows": 4, "secants": 50, "test_secants": 50, "test_signals": 3}


@pytest.mark.parametrize(
    ("settings", "slow"),
    [
        (["block=128", "decoders=[bsbl,lmmse]"], "bsbl"),
        (["block=128", "decoders=[tv,tv_fast]"], "tv"),
        (["block=16", "decoders=[bsbl,tv,patch_prior]"], None),
        (["decoders=[patch_prior]", "decoders.patch_prior.rounds=100000"], "patch_prior"),
    ],
)
def test_hours_of_decoding_are_announced_before_any_work(tmp_path, settings, slow):
    output = run(tmp_path, "experiment=reconstruct", "dry_run=true", "pieces=20", *settings)
    assert output.count("hours on one core") == bool(slow)
    assert not slow or f"{slow} will take roughly" in output


def test_decode_announces_hours_too(tmp_path):
    np.save(tmp_path / "phi.npy", np.eye(50, 100))
    np.save(tmp_path / "y.npy", np.ones((40, 50)))
    files = ["matrix.path=phi.npy", "measurements.path=y.npy", "decoders=[bsbl]", "dry_run=true"]
    assert "hours" in run(tmp_path, "experiment=decode", *files, "decoders.bsbl.rounds=100000000")


def test_recommend_leaves_out_what_cannot_take_complex_signals(tmp_path):
    with pytest.warns(UserWarning, match="least_error, which takes only real.*; mixture, which"):
        results = csbench.run("recommend", data="steering", out=tmp_path, report=False, **SMALL)
    assert set(results.trials["designer"]) == {"water_filling", "pca", "gaussian"}
    assert set(results.trials["status"]) == {"ok"}
    assert results.codec().matrix.dtype == complex
    assert "Left out of the shortlist: least_error" in str(results)
    run(tmp_path, "export", ".", "again.npz", "row=0")


def test_recommend_leaves_out_what_cannot_take_long_signals():
    signals = np.random.default_rng(0).normal(size=(16, 9000)).cumsum(axis=1)
    methods = {"designers": ["pca", "elad", "lda"], "decoders": ["lmmse", "bpdn_dct"]}
    with pytest.warns(UserWarning, match="elad, .* 8,192 values; lda, .* targets; bpdn_dct, "):
        trials = csbench.run("recommend", data=signals, **methods, **SMALL).trials
    assert trials[["designer", "decoder", "status"]].values.tolist() == [["pca", "lmmse", "ok"]]


def test_recommend_leaves_out_dense_methods_for_whole_signals_unless_none_is_left():
    signals = [np.random.default_rng(n).normal(size=n).cumsum() for n in range(60, 70)]
    methods = {"designers": ["pca", "dct"], "decoders": ["lmmse", "least_squares"]}
    with pytest.warns(UserWarning, match="pca, which needs a block"):
        assert len(csbench.run("recommend", data=signals, **methods, **SMALL).trials) == 1
    with pytest.raises(InputError, match="Set block"):
        csbench.run("recommend", data=signals, **SMALL)


@pytest.mark.parametrize("method", ["decoders=[network]", "designers=[end_to_end]"], ids="de")
def test_without_pytorch_its_methods_say_how_to_get_it(method, monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.chdir(tmp_path)
    assert main(["experiment=recovery", method]) == 2
    assert "pip install '.[torch]'" in capsys.readouterr().err
