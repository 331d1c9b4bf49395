"""Faults that could give a wrong number without a word, or a traceback in place of a message."""

import errno
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from running import COMMAND, SMALL, rows_of, run

import csbench
from csbench import InputError
from csbench.cli.main import main
from csbench.data.given import signals_of
from csbench.pipeline.task import Trial

SIGNALS = np.random.default_rng(0).standard_normal((40, 16)).cumsum(axis=1)
RELEASED = Path(__file__).parent / "released" / "format1"
TINY = [*SMALL, "designers=[pca]", "rows=[3,4]", "out=o"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    run(folder := tmp_path_factory.mktemp("finished"), *TINY)
    return folder / "o"


@pytest.fixture
def stored(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "o")


@pytest.mark.usefixtures("workers")
def test_a_file_counts_for_every_plug_in_that_may_have_used_it(tmp_path):
    uses = {
        "first": "import helper; W = helper.W",
        "second": "import helper; W = helper.W",
        "mapped": "W = np.memmap('w.raw', float)",
        "dynamic": "import importlib; W = importlib.import_module('hidden').W",
    }
    (tmp_path / "helper.py").write_text("import numpy as np\nW = np.load('w.npy')")
    for name, code in uses.items():
        (tmp_path / f"{name}.py").write_text(
            f"import numpy as np, csbench\n{code}\nclass D:\n"
            "    def design(self, secants, rows, energy, seed):\n"
            "        return csbench.Design(secants.signals[:rows] * W)"
        )
    designers = {name: {"_target_": f"{name}.D"} for name in uses}
    weights, edits = np.arange(1.0, 17), []

    def changed():
        settings = {"rows": 3, "trials": 1, "report": False, "out": "o"}
        rows = csbench.run("ric", data=SIGNALS, designers=designers, **settings).trials
        edits.append(rows.set_index("designer")["ric"])
        return len(edits) > 1 and set(rows["designer"][(edits[-1] != edits[-2]).to_numpy()])

    np.save("w.npy", weights)
    weights.tofile("w.raw")
    Path("hidden.py").write_text("W = 1")
    changed()
    np.save("w.npy", weights**2)
    assert changed() == {"first", "second"}
    (weights**2).tofile("w.raw")
    assert changed() == {"mapped"}
    Path("hidden.py").write_text("W = range(1, 17)")
    assert changed() == {"dynamic"}


def test_every_solver_is_in_the_manifest(finished):
    assert {"scs", "clarabel"} <= set(
        json.loads((finished / "manifest.json").read_text())["versions"]
    )


@dataclass
class Scaled:
    factor: float

    def design(self, secants, rows, energy, seed):
        return csbench.Design(self.factor * secants.signals[:rows])


@pytest.mark.parametrize("energy", [None, 4])
def test_a_matrix_of_any_size_gets_the_same_scores(energy):
    designers = [Scaled(factor) for factor in (1, 1e200, 1e-200)]
    rows = csbench.run("ric", data=SIGNALS, designers=designers, rows=4, energy=energy, trials=1)
    for score in ("ric", "ric_test", "centred_p99", "energy_used"):
        np.testing.assert_allclose(rows.trials[score], rows.trials[score][0], equal_nan=False)


def test_a_ric_too_large_to_hold_is_a_failure_or_infinite():
    settings = {"designers": [Scaled(1e200), "pca"], "energy_rule": "exact", "trials": 1}
    with pytest.warns(UserWarning, match="cannot be scored"):
        results = csbench.run("ric", data=SIGNALS, rows=4, **settings)
    assert list(results.trials["status"]) == ["error", "ok"]
    assert "pca ranks first" in str(results)
    with np.errstate(over="ignore"):
        assert csbench.Secants(SIGNALS).ric(1e200 * SIGNALS) == np.inf
    assert csbench.Secants(SIGNALS).ric(1e-200 * SIGNALS) == 1


def test_a_decoder_that_diverges_once_loses_to_one_that_never_does():
    class Diverging:
        def decode(self, matrix, y, sigma, train):
            signals = csbench.decoders.LinearMmse().decode(matrix, y, sigma, train).signals
            signals[0] += 1e160 * np.array_equal(train, first_train)
            return csbench.Recovery(signals, ("ok",) * len(y))

    first_train = Trial(0, 0, 0.25, None).sides(signals_of(csbench.Dataset(SIGNALS)))[0].vectors
    settings = {"designers": ["gaussian"], "decoders": [Diverging(), "least_squares"]}
    with pytest.warns(UserWarning, match="1e\\+160"):
        results = csbench.run("recovery", data=SIGNALS, rows=4, snr_db=20, trials=3, **settings)
    assert list(results.trials["status"]) == ["error", *["ok"] * 5]
    assert results.summary["mse"].idxmin() == 0
    assert results.summary["verdict"][1] == "baseline failed"
    assert "least_squares ranks first" in str(results)


def test_data_on_any_scale_is_scored_rightly_or_fails():
    def recovered(unit):
        settings = {"designers": ["pca"], "decoders": ["lmmse"], "snr_db": 20, "trials": 1}
        return csbench.run("recovery", data=unit * SIGNALS, rows=4, **settings).trials.iloc[0]

    usual = recovered(1)
    for unit in (1e-120, 1e120):
        row = recovered(unit)
        assert row["mse"] / unit**2 == pytest.approx(usual["mse"])
        for score in ("nmse_db", "psnr_db", "measured_snr_db", "ric"):
            assert row[score] == pytest.approx(usual[score])
    for unit in (1e-170, 1e170):
        with pytest.warns(UserWarning, match="Multiply the data"):
            assert recovered(unit)["status"] == "error"


@pytest.mark.parametrize("run", ["new", "recovery0", "multi"])
@pytest.mark.parametrize(
    "damage", ["last line", "a middle line", "last bytes", "twice a line", "a copy", "last cells"]
)
def test_a_table_with_rows_missing_is_noticed(finished, run, damage, capsys):
    table = shutil.copytree(finished if run == "new" else RELEASED / run, Path("o")) / "trials.csv"
    lines = table.read_text().splitlines(keepends=True)
    spoilt = {
        "last line": lines[:-1],
        "a middle line": lines[:2] + lines[3:],
        "last bytes": [*lines[:-1], lines[-1][:40]],
        "twice a line": lines + lines[-1:],
        "a copy": lines[:-1] + lines[-2:-1],
        "last cells": [*lines[:-1], lines[-1].rsplit(",", 5)[0] + "\n"],
    }
    table.write_text("".join(spoilt[damage]))
    assert main(["report", "o"]) == 2
    assert f"the run has {len(lines) - 1} rows" in capsys.readouterr().err
    with pytest.raises(InputError, match="stored cells"):
        csbench.load_results("o")


def test_an_edited_or_incomplete_journal_line_is_computed_again(stored, capsys):
    before, journal = rows_of(stored), stored / "cells.jsonl"
    lines = [json.loads(line) for line in journal.read_text().splitlines()]
    lines[0]["values"]["ric"] = 0.001
    del lines[1]["values"]["ric"], lines[2]["files"]
    journal.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    assert main(TINY) == 0
    said = capsys.readouterr().out
    assert "3 of the lines" in said
    assert "1 stored" in said
    assert rows_of(stored).equals(before)


@pytest.mark.parametrize("content", [None, "", '{"csbench_format": 2, "kind', "[]", "{}"])
def test_stored_cells_outlive_the_manifest(stored, content, capsys):
    (stored / "manifest.json").unlink()
    if content is not None:
        (stored / "manifest.json").write_text(content)
    assert main(["report", "o"]) == 2
    assert "stored cells are kept" in capsys.readouterr().err
    assert main(TINY) == 0
    assert "4 stored" in capsys.readouterr().out


@pytest.mark.slow
def test_no_key_missing_from_a_manifest_gives_a_traceback(stored, monkeypatch, capsys):
    monkeypatch.setattr("csbench.report.build.pictures", lambda study: [])
    monkeypatch.setattr("csbench.report.build.Section.files", lambda section: [])
    whole = (stored / "manifest.json").read_text()
    keys = [(key,) for key in json.loads(whole)]
    keys += [(top, key) for top in ("config", "data", "machine") for key in json.loads(whole)[top]]
    for *parents, key in keys:
        node = manifest = json.loads(whole)
        del (node[parents[0]] if parents else node)[key]
        (stored / "manifest.json").write_text(json.dumps(manifest))
        assert main(["report", "o"]) == 0 or repr(key) in capsys.readouterr().err


@pytest.mark.parametrize(
    ("sweep", "key", "values"),
    [
        ("-m holdout=range(0.1,0.4,0.1)", "holdout", [0.1, 0.2, 0.3]),
        ("-m energy=sort(range(1.3,0,-0.5))", "energy", [0.3, 0.8, 1.3]),
        ("-m energy=range(start=0.7,stop=1,step=0.1)", "energy", [0.7, 0.8, 0.9]),
        ("-m rows=range(2,8,2)", "rows", [2, 4, 6]),
        ("rows=range(2,8,2)", "rows", [[2, 4, 6]]),
        ("energy=sort(range(0.3,0,-0.1))", "energy", [[0.1, 0.2, 0.3]]),
    ],
)
def test_a_range_has_the_values_that_it_says(sweep, key, values, capsys):
    assert main(["--cfg", *sweep.split()]) == 0
    found = [config[key] for config in yaml.safe_load_all(capsys.readouterr().out)]
    assert repr(found) == repr(values)


def test_a_glob_sweeps_the_configs_that_it_matches(capsys):
    assert main(["--cfg", "-m", "data=glob(*squares)"]) == 0
    assert [c["data"]["step"] for c in yaml.safe_load_all(capsys.readouterr().out)] == [1, 0.25]


@pytest.mark.slow
def test_text_that_cannot_be_encoded_ends_no_run(tmp_path):
    name = os.fsdecode(b"caf\xe9.npy")
    np.save(name, SIGNALS)
    Path("sour.py").write_text("class D:\n    def design(self, *_): raise OSError('\\ud800')")
    arguments = ["-m", "data=file", f"data.path={name},{name}", "rows=3", "trials=2"]
    arguments += ["designers=[pca]", f"designers.pca.label={name}", "+designers.s._target_=sour.D"]
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, *arguments, f"out=o{name}"], capture_output=True, env=env)
    assert (done.returncode, b"Traceback" in done.stderr) == (1, False), done.stderr
    assert b"\\u2264 0.2" in done.stdout
    assert list(rows_of(f"o{name}")["cause"].str.contains("ud800", na=False)) == [
        False,
        False,
        True,
        True,
    ]
    assert Path(f"o{name}", "report.html").exists()


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_used_without_them(stored, code, monkeypatch, capsys):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", refuse)
    assert main(TINY) == main(TINY) == 0
    assert "4 stored" in capsys.readouterr().out


def test_results_read_back_exactly(finished):
    journal = map(json.loads, (finished / "cells.jsonl").read_text().splitlines())
    rows = csbench.load_results(finished).set_index("matrix")
    for line in journal:
        values = {name: value for name, value in line["values"].items() if value is not None}
        assert rows.loc[f"matrices/{line['key']}.npy", list(values)].to_dict() == values


@pytest.mark.slow
def test_too_many_pairs_are_refused_and_many_are_announced():
    signals = np.random.default_rng(0).random((600_000, 1))
    with pytest.raises(InputError, match=r"test_secants=all is 11,249,925,000 pairs.*Set test_sec"):
        csbench.run("ric", data=signals, rows=1)
    with pytest.warns(UserWarning, match="each matrix is scored on all"):
        csbench.run("ric", data=signals[:90_000], rows=1, dry_run=True)


@pytest.mark.usefixtures("workers")
def test_a_cache_a_search_and_a_file_that_compiled_code_opens_count_too():
    uses = {
        "cached": "os.path.exists('c.npy') or np.save('c.npy', np.ones(16)); W = np.load('c.npy')",
        "newest": "W = np.load(max(glob.glob('w_*.npy')))",
        "unseen": "W = h5py.File('w.h5')['w'][()]",
    }
    for name, code in uses.items():
        Path(f"{name}.py").write_text(
            f"import glob, os, h5py, numpy as np, csbench\nclass D:\n"
            f"    def design(self, secants, rows, energy, seed):\n        {code}\n"
            "        return csbench.Design(secants.signals[:rows] * W)"
        )

    def rics(weights, number):
        np.save(f"w_{number}.npy", weights)
        with h5py.File("w.h5", "w") as file:
            file["w"] = weights
        settings = {"data": SIGNALS, "rows": 3, "trials": 1, "report": False}
        # A folder each: in one run, a file of one plug-in counts for the others too.
        runs = (
            csbench.run("ric", designers={n: {"_target_": f"{n}.D"}}, out=f"o_{n}", **settings)
            for n in uses
        )
        return {results.trials["ric"][0] for results in runs}

    before = rics(np.ones(16), 1)
    np.save("c.npy", np.arange(16.0))
    after = rics(np.arange(16.0), 2)
    assert len(before) == len(after) == 1
    assert before != after


def test_an_altered_matrix_is_not_exported(stored, capsys):
    path = stored / csbench.load_results(stored)["matrix"][0]
    np.save(path, 2 * np.load(path))
    assert main(["export", "o", "phi.npy", "row=0"]) == 2
    assert "has changed" in capsys.readouterr().err


def test_a_manifest_without_its_data_is_damaged(stored, capsys):
    manifest = json.loads((stored / "manifest.json").read_text())
    (stored / "manifest.json").write_text(json.dumps(manifest | {"data": None}))
    assert (main(["report", "o"]), main(TINY)) == (2, 0)
    assert "4 stored" in capsys.readouterr().out
