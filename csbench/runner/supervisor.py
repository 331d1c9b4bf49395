"""Running one cell in a worker process, and saying why when no answer comes back.

joblib and Dask decide which cell runs where and when. Neither can stop a single cell, or tell
which one killed a process, so each of their threads hands its cells to a process of its own.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable

from csbench.runner.identity import PACKAGE
from csbench.runner.tasks import Context, Failure, Result, Task

# One thread in each cell, however the run is spread out, so that the rounding is always the same.
THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
)
# The worker takes the very csbench that the run has, whatever else is installed.
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); import csbench; del sys.path[0]; "
    "from csbench.runner.worker import serve; serve()"
)


class Supervisor:
    """Keeps one worker process for each thread that calls `run`."""

    def __init__(self, context: Context, on_progress: Callable[[str], None]) -> None:
        self._context, self._on_progress = context, on_progress
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self.closed = False

    def run(self, task: Task) -> tuple[str, Result]:
        process = self._processes.get(threading.get_ident())
        if process is None or process.poll() is not None:
            with self._lock:
                if self.closed:
                    return task.key, Failure("crashed", "The run was stopped.")
                process = self._processes[threading.get_ident()] = _start()
            if isinstance(ready := self._exchange(process, self._context, None), Failure):
                return task.key, ready
        return task.key, self._exchange(process, task, self._context.time_limit)

    def close(self) -> None:
        with self._lock:
            self.closed = True
        for process in self._processes.values():
            _kill(process)
            process.wait()

    def _exchange(
        self, process: subprocess.Popen[bytes], message: Context | Task, limit: float | None
    ) -> Result:
        assert process.stdin
        assert process.stdout
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill(process)

        timer = threading.Timer(limit or 0, expire)
        if limit:
            timer.start()
        try:
            pickle.dump(message, process.stdin)
            process.stdin.flush()
            while isinstance(reply := pickle.load(process.stdout), str):
                self._on_progress(reply)
        except (OSError, EOFError, pickle.UnpicklingError):
            reply = None
        finally:
            timer.cancel()
        if limit:
            timer.join()
        if reply is not None and not expired.is_set():
            return reply
        _kill(process)
        code = process.wait()
        with contextlib.suppress(OSError):
            process.stdout.close()
            process.stdin.close()
        if expired.is_set():
            return Failure("timeout", f"Stopped at time_limit={limit:g} seconds.")
        return Failure("crashed", f"The worker process died: {_explain(code)}.")


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, str(PACKAGE.parent)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | dict.fromkeys(THREAD_LIMITS, "1"),
        start_new_session=True,  # Ctrl-C reaches the run alone, which then stops its workers.
    )


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is not None:
        return
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _explain(code: int) -> str:
    if code >= 0:
        return f"exit status {code}"
    hint = "; it may have run out of memory" if code == -9 else ""
    return f"signal {-code} ({signal.strsignal(-code)}){hint}"
