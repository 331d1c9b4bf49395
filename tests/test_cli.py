import subprocess
import sys

import numpy as np
import pytest
import scipy.io
from running import SMALL, rows_of, run

import csbench
from csbench.cli.main import main


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("rows=0", "rows must be a whole number"),
        ("rows=abc", "rows must be a whole number"),
        ("rows=1e3", "rows must be a whole number"),
        ("rows=[]", "empty list"),
        ("rows=10,20", "'rows=[10,20]'"),
        ("rows=[10,", "Cannot read"),
        ("energy=-1", "above 0"),
        ("energy=nan", "finite"),
        ("holdout=1", "below 1"),
        ("holdout=0.001", "each side needs two"),
        ("secants=some", "unless it is all"),
        ("trials=100000000", "past the limit"),
        ("trials=1000000 designers=[pca] rows=2", "past the limit"),
        ("data=digits rows=1500000", "a signal has only 64 values"),
        ("designers=[1]", "names no config"),
        ("designers=[[pca]]", "names no config"),
        ("experiment=[ric]", "names no config"),
        ("-m rows=range(2,8,0)", "a step that is not 0"),
        ("-m energy=range(1,2,0.0)", "a step that is not 0"),
        ("-m energy=range(1,inf)", "finite ends"),
        ("rows=range(8,2)", "has 0 values"),
        ("rows=range(1,1000000000000)", "from 1 to 10,000"),
        ("-m data=glob(none*)", "from 1 to 10,000 jobs"),
        ("jobs=0", "jobs must be"),
        ("rowz=3", "Did you mean rows?"),
        ("+rowz=3", "no key 'rowz'"),
        ("snr_db=3", "experiment=ric has no key 'snr_db'"),
        ("figure1", "KEY=VALUE"),
        ("--frobnicate", "unrecognized"),
        ("designers=[amuze]", "Did you mean amuse?"),
        ("designers=[]", "at least one"),
        ("designers.pca.of=rows", "designers.pca: of must be one of"),
        ("designers.pca.off=signals", "Did you mean of?"),
        ("+designers.pca.off=signals", "Its settings are: of"),
        ("designers.minimax.effort=2", "list minimax first"),
        ("designers.pca.label=a designers.amuse.label=a", "Two designers have the label"),
        ("experiment=figure3", "Choose from"),
        ("experiment=recovery energy_rule=at_most", "energy_rule=exact"),
        ("experiment=decode", "matrix.path is required"),
        ("data=file", "data.path is required"),
        ("data=my/faces.npy", "data=file data.path=my/faces.npy"),
        ("data.path=x.npy", "add data=file"),
        ("data=file data.path=absent.npy", "absent.npy"),
        ("baseline=nobody", "baseline must be one of"),
        ("x=colour", "x must be one of"),
        ("-m rows=5,0", "rows must be a whole number"),
        ("-m holdout=0.5,0.001", "each side needs two"),
        ("-m jobs=1,2", "cannot be swept"),
        ("report nowhere", "not a csbench run"),
    ],
)
def test_bad_input_gets_a_short_message_before_any_work(
    arguments, words, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    message = capsys.readouterr().err
    assert words in message
    assert len(message.splitlines()) == 1
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import csbench; csbench.designers.Amuse", "cvxpy matplotlib numba hydra"),
        ("from csbench.designers import *; from csbench.decoders import *", "cvxpy numba hydra"),
        ("from csbench.cli.main import main; main(['--help'])", "numpy hydra"),
        (
            "from csbench.cli.main import main; main(['experiment=recovery', 'snr_db=x'])",
            "cvxpy matplotlib numba pandas scipy.linalg sklearn joblib",
        ),
        ("import csbench.report.kinds.recommend", "matplotlib pandas"),
    ],
)
def test_start_up_loads_nothing_heavy(code, heavy):
    script = f"{code}\nimport sys; sys.exit(' '.join(set({heavy.split()}) & set(sys.modules)) or 0)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_dry_run_counts_the_cells_and_writes_nothing(tmp_path):
    output = run(tmp_path, "experiment=recovery", "rows=[5,6]", "trials=2", "dry_run=true")
    assert "81 signals of length 256" in output
    assert "72 cells (12 design, 60 decode)" in output
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("flags", [[], ["-m"]])
def test_awkward_paths_work_as_typed(tmp_path, flags):
    home = tmp_path / "mes données, [v2] it's"
    (home / "conf" / "designers").mkdir(parents=True)
    (home / "conf/designers/mine.yaml").write_text("mine:\n  _target_: csbench.designers.Pca\n")
    name = "é (a=1), ${b} ~[c].npy"
    np.save(home / name, np.random.default_rng(0).standard_normal((12, 5)))
    arguments = ["data=file", f"data.path={name}", "designers=[mine]", "rows=2", "report=false"]
    assert "12 signals of length 5" in run(home, *flags, *arguments, "out=résultats, (1)")
    assert len(rows_of(home / "résultats, (1)")) == 5


def test_a_multirun_combines_its_jobs_with_the_swept_keys_as_columns(tmp_path):
    sweep = ["data.step=1,0.5", "designers.pca.of=secants,signals", "designers=[pca]", "rows=5"]
    run(tmp_path, "-m", *SMALL, *sweep, "out=o")
    rows = rows_of(tmp_path / "o")
    assert rows.groupby(["data.step", "designers.pca.of"])["ric"].count().tolist() == [2] * 4
    assert rows["ric"].nunique() == 8
    for _, row in rows.iterrows():
        assert np.load(tmp_path / "o" / row["matrix"]).shape == (5, 64)
        assert row["ric"] in set(rows_of(tmp_path / "o" / row["job"])["ric"])


def test_one_method_under_two_labels_that_look_like_other_things(tmp_path):
    twin = "+designers.twin={_target_:csbench.designers.Pca,of:signals,label:NA}"
    label = "designers.pca.label==SUM(1)"
    run(tmp_path, *SMALL, "designers=[pca]", twin, label, "rows=5", "out=o")
    rows = rows_of(tmp_path / "o")
    assert list(rows["designer"].unique()) == ["=SUM(1)", "NA"]
    assert rows["ric"].nunique() == 4
    assert "\n'=SUM(1)," in (tmp_path / "o" / "trials.csv").read_text()


def test_an_exported_matrix_comes_back_as_a_designer(tmp_path):
    common = [*SMALL, "rows=5", "trials=1"]
    run(tmp_path, *common, "designers=[pca]", "out=made")
    made = rows_of(tmp_path / "made").iloc[0]
    for name in ("phi.mat", "phi.csv"):
        run(tmp_path, "export", f"made/{made['matrix']}", name)
    matrix = np.load(tmp_path / "made" / made["matrix"])
    assert np.array_equal(scipy.io.loadmat(tmp_path / "phi.mat")["Phi"], matrix)
    assert np.array_equal(np.loadtxt(tmp_path / "phi.csv", delimiter=","), matrix)
    assert "exists already" in run(tmp_path, "export", "phi.mat", "phi.csv", status=2)
    run(tmp_path, *common, "designers=[file]", "designers.file.path=phi.csv", "out=read")
    assert rows_of(tmp_path / "read")["ric_test"][0] == pytest.approx(made["ric_test"])


def test_decode_recovers_sparse_signals_from_a_users_files(tmp_path):
    rng = np.random.default_rng(0)
    matrix, signals = rng.standard_normal((20, 40)), np.eye(40)[:3] + 2 * np.eye(40)[7:10]
    scipy.io.savemat(tmp_path / "phi.mat", {"A": matrix})
    np.savetxt(tmp_path / "y.csv", matrix @ signals.T, delimiter=",")
    files = ["matrix.path=phi.mat", "measurements.path=y.csv"]
    assert "each column" in run(tmp_path, "experiment=decode", *files, "decoders=[omp]", "out=o")
    square = ["experiment=decode", "matrix.path=phi.mat", "measurements.path=square.npy"]
    np.save(tmp_path / "square.npy", matrix[:, :20])
    assert "measurements.transpose" in run(tmp_path, *square, status=2)
    np.testing.assert_allclose(np.load(tmp_path / "o/recovered/omp.npy"), signals, atol=1e-6)
    assert (
        list(csbench.load_results(tmp_path / "o", per_signal=True)["signal_status"]) == ["ok"] * 3
    )
