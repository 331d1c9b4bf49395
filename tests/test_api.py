"""`csbench.run` and `csbench.Embedding`, as a notebook uses them."""

import io
import random
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import hydra
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from matplotlib.figure import Figure
from running import assert_same_rows, rows_of, run
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import csbench
from csbench import InputError
from csbench.decoders import LeastSquares, LinearMmse
from csbench.designers import Gaussian, Pca

pytestmark = pytest.mark.slow

SIGNALS = np.random.default_rng(0).standard_normal((40, 16)).cumsum(axis=1)
QUICK = {"data": SIGNALS, "rows": 4, "trials": 2}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def untimed(results):
    return results.trials.filter(regex="^(?!.*seconds)")


@dataclass
class Sketch:
    power: int = 1
    calls: int = 0

    def design(self, secants, rows, energy, seed):
        self.calls += 1
        mixer = np.random.standard_normal((rows, secants.dimension)) + self.calls  # noqa: NPY002
        return csbench.Design(mixer @ np.linalg.matrix_power(secants.second_moment(), self.power))


def test_python_and_the_command_line_give_the_same_rows(tmp_path):
    settings = {"data": "digits", "rows": [4, 8], "snr_db": [10, np.inf], "trials": 2}
    methods = {"designers": ["amuse", Pca(of="signals")], "decoders": {"linear": LinearMmse()}}
    results = csbench.run("recovery", secants=300, noise="own_snr", **settings, **methods)
    assert not any(tmp_path.iterdir())
    command = "experiment=recovery data=digits rows=[4,8] snr_db=[10,inf] trials=2 secants=300 "
    command += "noise=own_snr designers=[amuse,pca] designers.pca.of=signals decoders=[lmmse] "
    run(tmp_path, *command.split(), "decoders.lmmse.label=linear", "out=o")
    assert_same_rows(untimed(results), tmp_path / "o")
    pd.testing.assert_frame_equal(results.summary, pd.read_csv("o/summary.csv"), check_dtype=False)
    assert set(results.figures) == {path.stem for path in Path("o/figures").iterdir()}
    assert np.array_equal(results.matrix(3), np.load(f"o/{results.trials['matrix'][3]}"))


def test_objects_give_the_same_rows_inline_and_in_workers():
    class Local:
        image_shape = None

        def decode(self, matrix, y, sigma, train):
            return csbench.Recovery(y @ matrix / self.image_shape[0], ("ok",) * len(y))

    settings = QUICK | {"data": SIGNALS.reshape(40, 2, 8), "snr_db": 20, "decoders": [Local()]}
    settings["designers"] = [Sketch(), "pca", Sketch(power=2)]
    inline, parallel = (csbench.run("recovery", **settings, jobs=jobs) for jobs in (1, 2))
    assert list(inline.trials["designer"].unique()) == ["Sketch", "pca", "Sketch (power=2)"]
    assert set(inline.trials["status"]) == {"ok"}
    assert_same_rows(untimed(inline), untimed(parallel))
    assert settings["designers"][0] == Sketch()


SCRIPT = """
import dataclasses, numpy as np, csbench, helper
WEIGHTS = np.arange(1.0, 7)

@dataclasses.dataclass(frozen=True)
class Mine:
    power: int = 1
    def design(self, secants, rows, energy, seed):
        print("designing", "a" in {"a", "b", "c"})
        return csbench.Design(secants.signals[:rows] * WEIGHTS**self.power + helper.SHIFT)

data = np.random.default_rng(0).random((12, 6))
csbench.run("ric", data=data, designers=[Mine()], rows=2, trials=1, out="o", report=False)
"""


def test_a_scripts_class_resumes_until_its_code_or_what_it_uses_changes(tmp_path):
    def computes(script, helper="SHIFT = 0"):
        (tmp_path / "helper.py").write_text(helper)
        (tmp_path / "script.py").write_text(script)
        done = subprocess.run([sys.executable, "-B", "script.py"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return "designing" in done.stderr

    assert computes(SCRIPT)
    assert not computes(f"# A comment moves every line.\n{SCRIPT}")
    assert computes(SCRIPT.replace("[:rows]", "[-rows:]"))
    assert computes(SCRIPT.replace("1.0, 7", "2.0, 8"))
    assert computes(SCRIPT, "SHIFT = 1")


def test_a_notebook_shows_the_results_and_a_figure():
    import nbclient
    import nbformat

    cells = [
        "import csbench\nclass Mine:\n    def design(self, secants, rows, energy, seed):\n"
        "        return csbench.Design(secants.signals[:rows])",
        "results = csbench.run('ric', designers={'<b>': Mine()}, trials=1, jobs=2)\nresults",
        "results.figures['ric']",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    _, running, figure = nbclient.execute(notebook).cells
    assert "0/3" in "".join(output.get("text", "") for output in running.outputs)
    page = running.outputs[-1].data["text/html"]
    assert "&lt;b&gt;" in page
    assert "<img" in page
    assert "image/png" in figure.outputs[-1].data


@pytest.mark.parametrize(
    "data",
    [
        lambda: csbench.Dataset(SIGNALS),
        lambda: pd.DataFrame(SIGNALS),
        lambda: SIGNALS.tolist(),
        lambda: scipy.sparse.csr_array(SIGNALS),
        lambda: "x.npy",
        lambda: Path("x.npy"),
        lambda: {"path": "x.npy", "count": 40},
        lambda: csbench.data.File("x.npy"),
    ],
)
def test_data_comes_in_any_form(data):
    np.save("x.npy", SIGNALS)
    settings = QUICK | {"designers": ["pca"]}
    expected = csbench.run("ric", **settings).trials["ric_test"]
    found = csbench.run("ric", **settings | {"data": data()}).trials["ric_test"]
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_settings_reach_methods_by_key_by_mapping_and_by_object():
    forms = [
        {"designers": ["pca"], "designers.pca.of": "signals"},
        {"designers": {"pca": {"of": "signals"}}},
        {"designers": Pca(of="signals")},
        {"designers": "pca"},
    ]
    *alike, default = (csbench.run("ric", **QUICK, **form).trials["ric"][0] for form in forms)
    assert len(set(alike)) == 1
    assert default != alike[0]
    twice = csbench.run("ric", **QUICK, designers={"b": "pca", "a": "pca", "pca": "gaussian"})
    scores = twice.trials.groupby("designer", sort=False)["ric"].first()
    assert list(scores.index) == ["b", "a", "pca"]
    assert scores["a"] == scores["b"] == default != scores["pca"]


def test_decode_takes_arrays():
    matrix = np.random.default_rng(0).standard_normal((16, 16))
    arrays = {"matrix": scipy.sparse.csr_array(matrix), "measurements": SIGNALS[:16] @ matrix.T}
    csbench.run("decode", **arrays, decoders=[LeastSquares()]).report("o")
    np.testing.assert_allclose(np.load("o/recovered/least_squares.npy"), SIGNALS[:16])


def test_a_report_saves_the_run_and_overwrites_nothing_else(tmp_path):
    results = csbench.run("ric", **QUICK, designers={"$a$ <b>": Sketch()})
    assert results.report("saved") == Path("saved/report.html")
    assert "csbench.run(&#39;ric&#39;, data=&lt;ndarray&gt;" in results.report("saved").read_text()
    assert_same_rows(untimed(results), tmp_path / "saved")
    run(tmp_path, "report", "saved")
    stored = csbench.run("ric", **QUICK, designers=["pca"], out="stored", report=False)
    with pytest.raises(InputError, match="holds a run"):
        results.report("stored")
    assert set(rows_of("stored")["designer"]) == {"pca"}
    assert stored.report("elsewhere").exists()

    figure = results.figures["ric"]
    assert isinstance(figure, Figure)
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/FontFile2" in pdf.getvalue()


def test_a_failure_is_a_row_and_a_warning():
    with pytest.warns(UserWarning, match=r"2 of 4 rows(?s:.*)TypeError.*integer"):
        results = csbench.run("ric", **QUICK, designers=["pca", Sketch(power=0.5)])
    assert list(results.trials["status"]) == ["ok", "ok", "error", "error"]


def holding_a_lock():
    sketch = Sketch()
    sketch.lock = threading.Lock()
    return sketch


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"rowz": 3}, "Did you mean rows?"),
        ({"rows": 2.5}, "rows must be a whole number"),
        ({"rows": object()}, "rows must be a whole number"),
        ({"designers": ["pcaa"]}, "Did you mean pca?"),
        ({"designers": [Sketch]}, r"not its class: Sketch\(\)"),
        ({"designers": [3]}, "names and objects"),
        ({"designers": []}, "at least one"),
        ({"designers": [LinearMmse()]}, r"no method design\(\)"),
        ({"designers": [holding_a_lock()]}, "lock"),
        ({"decoders": [LinearMmse()]}, "no key 'decoders'"),
        ({"data": SIGNALS[0]}, "one signal.*Set window"),
        ({"data": [[1, 2], [3]]}, "is 1, but 0 is 2"),
        ({"data": "absent.npy"}, "no file"),
        ({"config_dir": "absent"}, "no folder"),
    ],
)
def test_a_wrong_argument_is_named_before_any_work(settings, words, tmp_path):
    with pytest.raises(InputError, match=words):
        csbench.run("ric", **QUICK | settings, out="o")
    assert not any(tmp_path.iterdir())


def test_a_run_leaves_the_callers_process_as_it_was(tmp_path):
    def state():
        generators = (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002
        return generators, list(sys.path), list(sys.meta_path), "plug" in sys.modules

    def ric_with(rows):
        (tmp_path / "plug.py").write_text(
            "import csbench\nclass In:\n    def design(self, secants, rows, energy, seed):\n"
            f"        return csbench.Design(secants.signals[{rows}])"
        )
        designers = {"in": {"_target_": "plug.In"}}
        return csbench.run("ric", **QUICK, designers=designers).trials["ric"][0]

    (tmp_path / "theirs.yaml").write_text("answer: 42")
    before = state()
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert ric_with(":4") != ric_with("4:8")
        assert hydra.compose("theirs").answer == 42
    assert state() == before
    assert SIGNALS.flags.writeable
    assert {"run", "Embedding", "Secants", "designers"} <= set(dir(csbench))


def test_a_new_kind_of_experiment_is_one_file_and_one_config(tmp_path):
    """The example is the one in the manual."""
    root = Path(csbench.__file__).parents[1]
    for name in ("csbench", "conf"):
        shutil.copytree(root / name, tmp_path / name)
    manual = (root / "docs/architecture.md").read_text()
    for name in ("csbench/experiments/condition.py", "conf/experiment/condition.yaml"):
        (tmp_path / name).write_text(manual.split(f"`{name}`:\n\n```text\n")[1].split("```")[0])
    command = [sys.executable, "-m", "csbench", "experiment=condition", "trials=2", "out=o"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "pca ranks first" in done.stdout, done.stderr
    np.testing.assert_allclose(rows_of("o").query("designer == 'pca'")["condition"], 1)
    assert {"condition_rows.png", "ranking.tex"} <= {path.name for path in Path("o").glob("*/*")}


@pytest.mark.parametrize("designer", ["pca", Gaussian(), "minimax"])
def test_embedding_passes_scikit_learns_checks(designer):
    check_estimator(csbench.Embedding(designer, secants=50), on_skip=None)


def test_embedding_in_a_grid_search():
    signals, labels = load_digits(return_X_y=True)
    pipeline = make_pipeline(csbench.Embedding(), KNeighborsClassifier(1))
    grid = {"embedding__designer": ["gaussian", Pca()], "embedding__rows": [2, 12]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(signals, labels)
    assert search.best_params_ == {"embedding__designer": Pca(), "embedding__rows": 12}
    assert search.best_score_ > 0.9


def test_embedding_measures_and_inverts():
    flat = 5 + SIGNALS[:, :3] @ SIGNALS[:3]
    embedding = csbench.Embedding("gaussian", rows=4, energy=9.0).fit(flat[:30])
    assert (embedding.components_**2).sum() == pytest.approx(9)
    np.testing.assert_allclose(embedding.transform(flat), flat @ embedding.components_.T)
    np.testing.assert_allclose(embedding.inverse_transform(embedding.transform(flat)), flat)


WALKS = np.random.default_rng(0).standard_normal((80, 16)).cumsum(axis=1)
SIMPLE = {"data": WALKS, "designers": ["pca"], "decoders": ["lmmse"], "rows": 4, "trials": 1}
SIMPLE["snr_db"] = 20


def test_a_helper_module_travels_as_it_is_in_memory(tmp_path, monkeypatch):
    (tmp_path / "knobs.py").write_text("POWER = 1")
    (tmp_path / "turner.py").write_text(
        "import csbench, knobs\nclass D:\n    def design(self, secants, rows, energy, seed):\n"
        "        return csbench.Design(secants.signals[:rows] ** knobs.POWER)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    turner = __import__("turner")
    settings = {"data": WALKS, "designers": [turner.D()], "rows": 4, "trials": 1, "report": False}
    for power in (2, 3):
        turner.knobs.POWER = power
        here, stored = (csbench.run(**settings, out=out) for out in (None, tmp_path / "o"))
        assert here.trials["ric"][0] == stored.trials["ric"][0]


def test_built_in_objects_as_candidates_give_a_codec_and_a_readable_winner():
    objects = [csbench.decoders.Omp(basis=basis) for basis in ("pixels", "dct")]
    results = csbench.run("recommend", **SIMPLE | {"decoders": {"omp": objects}})
    assert results.trials["tuned"][0] == "omp (basis=dct)"
    assert results.codec().decoder == objects[1]
    assert "results.codec()" in repr(results)
    text = repr(csbench.run("recovery", **SIMPLE | {"decoders": objects}))
    assert "picking on test data" in " ".join(text.split())


def test_tables_of_mixed_types_and_lists_of_images_are_data():
    frame = pd.DataFrame(WALKS).convert_dtypes()
    errors = {
        csbench.run("recovery", **SIMPLE | {"data": data}).trials["mse"][0].round(9)
        for data in (WALKS, frame, list(WALKS.reshape(-1, 4, 4)))
    }
    assert len(errors) == 1
    assert csbench.run("recovery", **SIMPLE, **{"data.window": 8}).matrix(0).shape == (4, 8)


def test_a_ranking_score_joins_the_other_scores_and_decode_returns_its_signals():
    def worst(signals, recovered):
        return np.abs(signals - recovered).max(axis=1)

    assert {"worst", "too"} <= {
        *csbench.run("recovery", **SIMPLE, score=worst, scores={"too": worst}).trials
    }
    results = csbench.run(
        "decode", matrix=2 * np.eye(16), measurements=WALKS, decoders=["least_squares"]
    )
    np.testing.assert_allclose(results.recovered(), WALKS / 2)
