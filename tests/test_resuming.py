"""A sweep never loses finished work, and never reuses stale work."""

import json
import resource
import signal

import numpy as np
import psutil
import pytest
from running import PROBE, SMALL, assert_same_rows, lines, rows_of, run, start, wait_until

pytestmark = pytest.mark.slow

SWEEP = ["experiment=recovery", *SMALL, *PROBE, "decoders=[lmmse]", "snr_db=[10,30]"]
SLOW = [*SWEEP, "rows=[5,6,7,8,9,10]", "+designers.probe.pause=0.1"]


def stored_keys(folder):
    return [json.loads(line)["key"] for line in lines(folder / "cells.jsonl")]


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_killed_again_and_again_ends_like_an_undisturbed_one(project):
    run(project, *SLOW, "out=calm")
    out, kept = project / "killed", []
    for moment in (0, 3, 12, 30):
        process = start(project, *SLOW, "out=killed", "jobs=2")
        wait_until(lambda at=moment: out.exists() and len(stored_keys(out)) >= at)
        process.kill()
        process.communicate()
        assert stored_keys(out)[: len(kept)] == kept
        kept = stored_keys(out)
    assert rows_of(out)["ric"].notna().any()
    with open(out / "cells.jsonl", "a") as journal:
        journal.write('{"key": "torn in the mid')
    assert f"{len(kept)} stored" in run(project, *SLOW, "out=killed")
    assert_same_rows(out, project / "calm")
    assert sorted(stored_keys(out)) == sorted(stored_keys(project / "calm"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("jobs", [1, 2])
def test_stopping_a_run_stops_a_cell_that_would_take_minutes(project, how, jobs):
    (project / "misbehave").touch()
    process = start(project, *SWEEP, "rows=4", "out=o", f"jobs={jobs}")
    wait_until(lambda: lines(project / "calls.log"))
    if how == signal.SIGINT and jobs == 1:
        assert "Another csbench is writing" in run(project, *SWEEP, "rows=5", "out=o", status=2)
    process.send_signal(how)
    output = process.communicate(timeout=60)[0]
    wait_until(lambda: has_ended(int(lines(project / "calls.log")[0].split()[2])), 60)
    assert "pending" in set(rows_of(project / "o")["status"])
    if how != signal.SIGKILL:
        assert process.returncode == 130
        assert "same command again" in output
        assert "Traceback" not in output


def test_a_full_disk_gives_a_clear_error_and_a_resumable_folder(project):
    arguments = [*SWEEP, "rows=[5,6,7]"]
    run(project, *arguments, "out=roomy")

    def shrink_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    output = run(project, *arguments, "out=full", status=1, preexec_fn=shrink_disk)
    assert "File too large" in output
    assert "resume" in output
    kept = len(stored_keys(project / "full"))
    assert kept > 0
    assert f"{kept} stored" in run(project, *arguments, "out=full")
    assert_same_rows(project / "full", project / "roomy")


def test_failures_leave_rows_and_a_rerun_retries_just_those(project):
    (project / "misbehave").touch()
    arguments = [*SWEEP, "rows=[2,3,4,5]", "trials=1", "out=o"]
    output = run(project, *arguments, "time_limit=5", status=1)
    rows = rows_of(project / "o").set_index(["designer", "rows", "snr_db"])
    failed = rows.loc["probe"].xs(10, level="snr_db")
    assert list(failed["status"]) == ["error", "crashed", "timeout", "ok"]
    for cause, words in zip(
        failed["cause"], ["probes.py, line", "signal 9", "5 sec"], strict=False
    ):
        assert words in cause
        assert cause in output
    assert set(rows.loc["gaussian", "status"]) == {"ok"}

    (project / "misbehave").unlink()
    (project / "calls.log").unlink()
    run(project, *arguments)
    assert [line.split()[0] for line in lines(project / "calls.log")] == ["2", "3", "4"]
    assert not (project / "o" / "failures.log").exists()


def test_a_larger_grid_computes_only_what_is_new_and_changes_no_old_row(project):
    run(project, *SWEEP, "rows=5", "out=o")
    before = rows_of(project / "o")
    assert len(lines(project / "calls.log")) == 2  # One design a trial, for both noise levels.
    grown = ["rows=[6,5]", "trials=3", "designers=[pca,gaussian]", "decoders=[least_squares,lmmse]"]
    assert "14 stored" in run(project, *SWEEP, *grown, "out=o")
    assert len(lines(project / "calls.log")) == 6
    run(project, *SWEEP, *grown, "out=fresh")
    assert_same_rows(project / "o", project / "fresh")
    old = "rows == 5 and trial < 2 and designer != 'pca' and decoder == 'lmmse'"
    assert_same_rows(rows_of(project / "fresh").query(old), before)


def test_edits_recompute_what_they_affect(project):
    rng = np.random.default_rng(0)
    for name, shape in (("signals", (20, 6)), ("phi", (3, 6)), ("weights", (6,))):
        np.save(project / f"{name}.npy", rng.standard_normal(shape))
    (project / "lab").mkdir()
    (project / "lab" / "tools.py").write_text("POWER = 1\n")
    (project / "lab" / "mine.py").write_text(
        "import numpy as np, csbench\nfrom . import tools\nW = np.load('weights.npy')\n"
        "class Mine:\n    def design(self, secants, rows, energy, seed):\n"
        "        return csbench.Design(secants.signals[:rows] * W**tools.POWER)\n"
    )
    arguments = ["experiment=recovery", "data=file", "data.path=signals.npy", "rows=3", "trials=2"]
    arguments += ["designers=[gaussian,file]", "designers.file.path=phi.npy", "decoders=[lmmse]"]
    arguments += ["+designers.mine._target_=lab.mine.Mine", "snr_db=20", "report=false", "out=o"]
    run(project, *arguments)

    def changed_by(edit):
        before = rows_of(project / "o")
        edit()
        output = run(project, *arguments)
        changed = before["mse"] != rows_of(project / "o")["mse"]
        priors = 2 * changed.all()  # The decoder learns again only from new signals.
        assert f"{2 * changed.sum() + priors} to compute" in output
        return set(before.loc[changed, "designer"])

    def save(name, shape):
        return lambda: np.save(project / name, rng.standard_normal(shape))

    assert changed_by(lambda: None) == set()
    assert changed_by(lambda: (project / "lab" / "tools.py").write_text("POWER = 2\n")) == {"mine"}
    assert changed_by(save("weights.npy", 6)) == {"mine"}
    assert changed_by(save("phi.npy", (3, 6))) == {"file"}
    assert changed_by(save("signals.npy", (20, 6))) == {"gaussian", "file", "mine"}


def test_a_damaged_matrix_is_computed_again(project):
    run(project, *SWEEP, "rows=5", "out=o")
    matrix = project / "o" / rows_of(project / "o")["matrix"][0]
    content = matrix.read_bytes()
    matrix.write_bytes(content[:100])
    assert "1 to compute" in run(project, *SWEEP, "rows=5", "out=o")
    assert matrix.read_bytes() == content


def test_other_files_and_other_experiments_are_never_overwritten(project):
    assert "holds other files" in run(project, *SMALL, "out=.", status=2)
    assert [path.name for path in project.iterdir()] == ["probes.py"]
    run(project, *SMALL, "rows=5", "out=o")
    table = (project / "o" / "trials.csv").read_bytes()
    assert "another experiment (ric)" in run(project, *SWEEP, "out=o", status=2)
    assert "other data (squares)" in run(project, "data=sparse", "out=o", status=2)
    assert "a single run" in run(project, "-m", *SMALL, "seed=0,1", "out=o", status=2)
    assert (project / "o" / "trials.csv").read_bytes() == table


def test_a_refused_multirun_writes_nothing(project):
    arguments = ["-m", "designers=[gaussian]", "rows=4", "trials=1", "report=false", "out=o"]
    run(project, *arguments, "seed=0,1")
    before = {path: path.stat().st_mtime_ns for path in project.glob("o/**/*.json")}
    assert "other data" in run(project, *arguments, "data=sparse", "seed=2,0", status=2)
    assert {path: path.stat().st_mtime_ns for path in project.glob("o/**/*.json")} == before


def test_a_file_that_a_plug_in_missed_counts_when_it_appears(project):
    (project / "optional.py").write_text(
        "import numpy as np, csbench\nclass Optional:\n"
        "    def design(self, secants, rows, energy, seed):\n"
        "        try: return csbench.Design(np.load('w.npy'))\n"
        "        except OSError: return csbench.Design(secants.signals[:rows])\n"
    )
    arguments = [*SMALL, "designers=[pca]", "+designers.o._target_=optional.Optional", "rows=4"]
    run(project, *arguments)
    assert "4 stored" in run(project, *arguments)
    np.save(project / "w.npy", np.eye(4, 64))
    assert "2 stored" in run(project, *arguments)


def test_a_report_lasts_exactly_as_long_as_its_rows(project):
    arguments = [*SMALL, "designers=[pca]", "rows=4", "out=o"]
    run(project, *arguments, "report=true")
    run(project, *arguments)
    assert (project / "o" / "report.html").exists()
    run(project, *arguments, "seed=1")
    assert not (project / "o" / "report.html").exists()


def test_a_multirun_shares_cells_between_jobs_and_shows_them_all_when_stopped(project):
    arguments = ["-m", *SMALL, *PROBE, "trials=1", "out=o"]
    run(project, *arguments, "rows=5,6", "seed=0")
    run(project, *arguments, "rows=5,6", "holdout=0.25,0.5", "+designers.gaussian.label=G")
    assert len(lines(project / "calls.log")) == 4
    (project / "misbehave").touch()
    process = start(project, *arguments, "rows=4,5,6")
    wait_until(lambda: len(lines(project / "calls.log")) == 5)
    process.kill()
    process.communicate()
    statuses = rows_of(project / "o").query("designer == 'probe'")["status"]
    assert list(statuses) == ["pending", "ok", "ok"]


def test_a_failed_floor_is_listed_and_costs_its_rows_nothing_else(project):
    (project / "spoiler.py").write_text(
        "import csbench.fitting.certificate\nfrom csbench.designers import Pca\n"
        "csbench.fitting.certificate.lower_bound = lambda *_: 1 / 0\n"
    )
    spoiled = ["designers=[]", "+designers.pca._target_=spoiler.Pca", "rows=4", "energy=5"]
    assert "floor_trials=0" in run(project, *SMALL, *spoiled, "out=o", status=1)
    rows = rows_of(project / "o")
    assert set(rows["status"]) == {"ok"}
    assert rows["ric"].notna().all()
    assert rows["cause"].str.contains("ZeroDivisionError").all()
