"""The process in which cells run, so that a crash or a hang costs one cell and nothing else.

It reads a Context and then Tasks from standard input, and answers each on standard output.
"""

import contextlib
import os
import pickle
import queue
import sys
import threading
import traceback
from typing import IO, Any

from csbench.core import progress
from csbench.core.errors import InputError
from csbench.results.store import Stored
from csbench.runner.identity import code_digest
from csbench.runner.reads import ReadWatcher
from csbench.runner.tasks import Context, Failure, Result, Task


def serve() -> None:
    # The pipes move aside, so that a plug-in's print() or input() cannot corrupt them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(message: Result | str) -> None:
        sys.stdout.flush()
        try:
            pickle.dump(message, replies)
            replies.flush()
        except BrokenPipeError:
            os._exit(0)

    progress.sink = send
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    context: Context = inbox.get()
    with contextlib.suppress(OSError):  # Another machine may have no such folder.
        os.chdir(context.working_folder)
    context.snapshot.install()
    code_digest()
    watcher = ReadWatcher()
    send(Stored({}, {}, {}))
    while True:
        send(_attempt(inbox.get(), context, watcher))


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    """The pipe closes when the run ends or is killed; then stop, even in the middle of a cell."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    except (EOFError, pickle.UnpicklingError):
        os._exit(0)
    except Exception:
        traceback.print_exc()
        os._exit(1)


def _attempt(task: Task, context: Context, watcher: ReadWatcher) -> Result:
    try:
        if code_digest() != context.code_digest:
            raise InputError(
                "This worker's csbench or numerical libraries differ from the run's. "
                "Install the same versions on every machine."
            )
        watcher.begin(task.cell)
        try:
            cell = task.compute(context.data)
        finally:
            reads = watcher.end(task.cell)
        return cell._replace(reads=reads | cell.reads)
    except BaseException as error:
        return Failure.of(error)
