"""The two promises: released programs keep working, and what a release stored keeps opening."""

import ast
import csv
import inspect
import json
import pkgutil
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import csbench
from csbench.cli.main import main
from csbench.designers import Amuse

RELEASED = Path(__file__).parent / "released"
SURFACE = yaml.safe_load((RELEASED / "surface.yaml").read_text())
RUNS = {
    "format1/ric": "ric",
    "format1/recovery0": "mse",
    "format1/theory": "theorem_1",
    "format1/phase": "exact_rate",
    "format1/decode": "residual",
    "format1/multi": "ric",
    "format2/ric": "ric",
    "format2/recovery": "mse",
    "format2/recommend": "mse_validation",
    "format2/complex": "mse",
    "format2/photons": "mse",
    "format2/decode": "residual",
    "format2/multi": "ric",
    "format2/blocks": "psnr_db",
    "format2/operators": "ssim",
}
# Their input files were not kept, so they cannot run again.
WITHOUT_INPUTS = ("format2/blocks", "format2/operators")
# An iterative lower bound stops within this of its optimum, wherever rounding leads it.
OF_THE_BOUND, BOUND_TOLERANCE = ["ric_floor", "theorem_1", "corollary_1", "regret_bound"], 1e-3
# These descend from random batches to a local optimum, which the last bit of a product can change.
SEARCHING = ("minimax", "least_error", "mixture")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    for name in ("format1", "format2"):
        shutil.copytree(RELEASED / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stored1(stored, monkeypatch):
    monkeypatch.chdir("format1")


def released_parameters(text):
    """Each parameter's name, whether it may be given by position, and its default as text."""
    arguments = ast.parse(f"def f{text.replace('<factory>', '...')}: pass").body[0].args
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
    every = zip(
        arguments.args + arguments.kwonlyargs, defaults + arguments.kw_defaults, strict=True
    )
    return [(a.arg, a in arguments.args, default and ast.unparse(default)) for a, default in every]


@pytest.mark.parametrize("name", SURFACE["names"])
def test_a_released_name_takes_its_released_arguments(name):
    found = pkgutil.resolve_name(name)
    if (text := SURFACE["names"][name]) is None:
        return
    now = dict(inspect.signature(found).parameters)
    order = list(now)
    for place, (parameter, is_positional, default) in enumerate(released_parameters(text)):
        current = now.pop(parameter)
        if is_positional:
            assert (order[place], current.kind) == (parameter, current.POSITIONAL_OR_KEYWORD)
        if default is not None:
            assert repr(current.default) == default.replace("...", "<factory>")
    assert all(p.default is not p.empty or p.kind is p.VAR_KEYWORD for p in now.values())


def assert_within(released, current):
    if not isinstance(released, dict):
        assert current == released
        return
    for key, value in released.items():
        assert_within(value, current[key])


@pytest.mark.parametrize("command", SURFACE["commands"])
def test_a_released_command_keeps_its_config(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("phi.npy", np.eye(4, 256))
    np.save("y.npy", np.eye(2, 4))
    released = SURFACE["commands"][command]
    assert main(["--cfg", *command.split()]) == 0
    assert_within(released["config"], next(yaml.safe_load_all(capsys.readouterr().out)))


@pytest.mark.parametrize("run", RUNS)
def test_a_released_folder_loads_whole(stored, run):
    rows = csbench.load_results(run)
    with open(f"{run}/trials.csv", newline="") as file:
        lines = list(csv.DictReader(file))
    assert list(rows) == list(lines[0])
    assert rows[RUNS[run]].tolist() == [float(line[RUNS[run]]) for line in lines]
    for column in rows.columns.intersection(
        ["matrix", "details", "recovered", "operators", "originals"]
    ):
        assert all(len(np.load(Path(run, path))) for path in rows[column])
    if "signals" in rows:
        assert len(csbench.load_results(run, per_signal=True)) == rows["signals"].sum()


def assert_same_scores(old, new):
    assert set(old) <= set(new)
    methods = old[old.columns.intersection(["designer", "decoder"])]
    searches = methods.isin(SEARCHING).any(axis=1)
    is_changed = old["bits"] < np.inf if "bits" in old else False  # Rows have their own ranges now.
    for name in old.select_dtypes(float):
        if not name.endswith("seconds"):
            exact, tolerance = ~(searches | is_changed), 1e-6
            tolerance = BOUND_TOLERANCE if name in OF_THE_BOUND else tolerance
            np.testing.assert_allclose(
                new[name][exact], old[name][exact], tolerance, 1e-9, True, name
            )
    for name in old.columns.intersection(["ric", "mse"]):
        is_useful = old[name] < old.get("mse_mean_guess", np.inf)
        assert (new[name] < 1.25 * old[name] + 1e-9)[is_useful].all()


@pytest.mark.parametrize("run", WITHOUT_INPUTS)
def test_a_released_folder_of_whole_signals_reports(stored, run):
    assert main(["report", run]) == 0
    assert Path(run, "figures/wholes.png").exists()


@pytest.mark.parametrize("run", [run for run in RUNS if run not in WITHOUT_INPUTS])
@pytest.mark.slow
def test_a_released_folder_reports_and_pools_with_a_new_run(stored, run, monkeypatch):
    command = shlex.split(json.loads(Path(run, "manifest.json").read_text())["command"])
    if run.startswith("format1"):
        monkeypatch.chdir("format1")
        run = run.removeprefix("format1/")
    assert main([*command[1:-1], "out=new", "report=false"]) == 0
    old = csbench.load_results(run)
    assert_same_scores(old, csbench.load_results("new"))

    assert main(["report", run, "new", "out=both"]) == 0
    assert list(Path("both/figures").glob("*.png"))
    summary = pd.read_csv("both/summary.csv")
    name = Path(run).name
    # Runs of `decode` have no data set in common, so they stand side by side.
    assert set(summary["run"]) == ({name, "new"} if name == "decode" else {f"{name} + new"})
    for role in summary.columns.intersection(["designer", "decoder"]):
        # A method whose results differ at all is shown once for each folder.
        assert {label.split(" (")[0] for label in summary[role]} == set(old[role])


@pytest.mark.slow
def test_released_runs_with_other_seeds_stay_apart(stored1):
    assert main(["report", "recovery0", "recovery1", "out=both"]) == 0
    assert set(pd.read_csv("both/summary.csv")["run"]) == {"recovery0", "recovery1"}


def test_a_released_command_goes_on_in_its_released_folder(stored1):
    before = csbench.load_results("recovery0")
    command = shlex.split(json.loads(Path("recovery0/manifest.json").read_text())["command"])
    assert main([*command[1:], "trials=3"]) == 0
    after = csbench.load_results("recovery0").query("trial < 2")
    np.testing.assert_allclose(after["mse"], before["mse"], rtol=1e-6)


def test_a_released_design_loads_whole(stored1):
    design = csbench.Design.load("design.npz")
    with np.load("design.npz") as archive:
        assert np.array_equal(design.matrix, archive["matrix"])
        assert np.array_equal(design.info["losses"], archive["info.losses"])
    fresh = Amuse().design(csbench.Secants(np.eye(4)), 2, 1.0)
    assert set(design.info) == set(fresh.info)


@pytest.mark.parametrize("name", ["lmmse", "mixture", "omp", "complex"])
def test_a_stored_codec_gives_its_stored_answers(name):
    folder = Path(__file__).parent / "released/codec1"
    codec, known = csbench.Codec.load(folder / f"{name}.npz"), np.load(folder / "answers.npz")
    found = codec.recover(codec.measure(known["signals"])).signals
    np.testing.assert_allclose(found, known[name], atol=0.02 if name == "mixture" else 1e-8)


def test_the_codec_of_a_released_run_gives_its_stored_answers():
    folder = RELEASED / "format2"
    codec, expected = (
        csbench.Codec.load(folder / "recommend/codec.npz"),
        np.load(folder / "recovered.npy"),
    )
    # Its blend is chosen anew on validation signals, in single precision.
    np.testing.assert_allclose(
        codec.recover(np.load(folder / "y.npy")).signals, expected, atol=0.02
    )
