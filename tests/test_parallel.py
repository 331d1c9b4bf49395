"""The rows do not depend on how a sweep is run. The Dask servers are real, and on 127.0.0.1."""

import contextlib
import json
import subprocess
import sys

import distributed
import pytest
from running import PROBE, PROBES, SMALL, assert_same_rows, lines, rows_of, run, start, wait_until

pytestmark = pytest.mark.slow

SWEEP = ["experiment=recovery", *SMALL, *PROBE[1:], "+designers.probe.pause=0.2", "rows=[6,12,24]"]
SWEEP += ["designers=[amuse,pca]", "decoders=[least_squares,lmmse]", "snr_db=20", "test_signals=2"]
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    (folder / "probes.py").write_text(PROBES)
    run(folder, *SWEEP, "out=o")
    return folder / "o"


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address, and two workers that cannot import the user's plug-in themselves."""
    home = tmp_path_factory.mktemp("cluster")
    contact = home / "scheduler.json"
    with contextlib.ExitStack() as stack:

        def launch(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        launch("scheduler", "--port", "0", "--scheduler-file", str(contact))
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        workers = [launch("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_two_jobs_give_the_serial_rows(project, serial):
    run(project, *SWEEP, "jobs=2", "out=o")
    assert len({line.split()[2] for line in lines(project / "calls.log")}) == 2
    assert_same_rows(project / "o", serial)


def test_dask_gives_the_serial_rows_and_survives_a_crashing_cell(project, serial, cluster):
    run(project, *SWEEP, f"scheduler={cluster[0]}", "out=o")
    assert_same_rows(project / "o", serial)

    (project / "misbehave").touch()
    run(project, *SMALL, *PROBE, "rows=[2,3,5]", f"scheduler={cluster[0]}", "out=bad", status=1)
    statuses = rows_of(project / "bad").query("designer == 'probe' and trial == 0")["status"]
    assert list(statuses) == ["error", "crashed", "ok"]
    assert all(worker.poll() is None for worker in cluster[1])


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_dask_gives_the_serial_rows_after_losing_a_worker(project, serial, cluster, how):
    address, workers = cluster
    process = start(project, *SWEEP, f"scheduler={address}", "out=o")
    wait_until(lambda: len(lines(project / "calls.log")) >= 2)
    getattr(workers[0], how)()
    assert process.poll() is None
    output = process.communicate(timeout=200)[0]
    assert process.returncode == 0, output
    assert_same_rows(project / "o", serial)


def test_each_cell_has_one_blas_thread(project, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    (project / "threads.py").write_text(
        "import csbench, scipy.linalg, threadpoolctl\nclass Counter:\n"
        "    def design(self, secants, rows, energy, seed):\n"
        "        most = max(pool['num_threads'] for pool in threadpoolctl.threadpool_info())\n"
        "        return csbench.Design(secants.signals[:rows], {'status': f'{most} thread'})\n"
    )
    run(project, *SMALL, "designers=[]", "+designers.t._target_=threads.Counter", "rows=2", "out=o")
    assert set(rows_of(project / "o")["designer_status"]) == {"1 thread"}
