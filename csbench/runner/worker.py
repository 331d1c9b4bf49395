"""The process in which cells run, so that a crash or a hang costs one cell and nothing else.

It reads a Context and then Tasks from standard input, and answers each on standard output.
"""

import contextlib
import io
import math
import os
import pickle
import queue
import sys
import threading
import traceback
from typing import IO, Any

import numpy as np

from csbench.cells.parts import describe
from csbench.core import progress
from csbench.core.errors import InputError
from csbench.experiments.cells import Outcome
from csbench.runner.identity import code_digest
from csbench.runner.messages import Context, Result, Task
from csbench.runner.reads import ReadWatcher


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
    send(Result("ok"))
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
        inputs = {name: _unpack(result) for name, result in task.inputs.items()}
        watcher.begin(task.cell)
        try:
            outcome = task.cell.compute(context.data, inputs)
        finally:
            reads = watcher.end(task.cell)
        for result in task.inputs.values():
            reads |= result.reads
        return _pack(outcome, reads)
    except BaseException as error:
        return Result(
            "error", cause=describe(error) or type(error).__name__, traceback=traceback.format_exc()
        )


def _unpack(result: Result) -> Outcome:
    if "matrix" not in result.files:
        return Outcome(result.values)
    return Outcome(result.values, matrix=np.load(io.BytesIO(result.files["matrix"])))


def _pack(outcome: Outcome, reads: dict[str, str | None]) -> Result:
    buffers: dict[str, io.BytesIO] = {}
    if outcome.matrix is not None:
        np.save(buffers.setdefault("matrix", io.BytesIO()), np.ascontiguousarray(outcome.matrix))
    if outcome.details:
        details: dict[str, Any] = outcome.details
        np.savez(buffers.setdefault("details", io.BytesIO()), **details)
    values = {name: _plain(value) for name, value in outcome.values.items()}
    return Result(
        "ok", values, {name: buffer.getvalue() for name, buffer in buffers.items()}, reads
    )


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
