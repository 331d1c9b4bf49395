"""Computing cells on a Dask cluster. Only the process that runs the command writes results."""

import contextlib
import itertools
import logging
from collections.abc import Generator, Iterable, Iterator
from typing import Any

import distributed

from csbench.core.errors import InputError
from csbench.plugins.parts import describe
from csbench.runner.supervisor import Supervisor
from csbench.runner.tasks import Compute, Context, Failure, Result, Task

TASKS_IN_FLIGHT = 1024

log = logging.getLogger("csbench")


class _RunPlugin(distributed.WorkerPlugin):
    """Brings the data and the plug-ins to each worker once, also to those that join later."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def setup(self, worker: Any) -> None:
        self.supervisor = Supervisor(self.context, logging.getLogger("distributed.worker").info)

    def teardown(self, worker: Any) -> None:
        self.supervisor.close()


def _run_on_worker(name: str, task: Task) -> tuple[str, Result]:
    plugin = distributed.get_worker().plugins[name]
    assert isinstance(plugin, _RunPlugin)
    answer = plugin.supervisor.run(task)
    if plugin.supervisor.closed:
        # The worker is being retired, which is no fault of the cell.
        raise distributed.Reschedule
    return answer


@contextlib.contextmanager
def on_cluster(context: Context, address: str) -> Iterator[Compute]:
    # Its tracebacks would bury the one-line errors below.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from None

    def compute(tasks: Iterable[Task]) -> Generator[tuple[str, Result], None, None]:
        keys: dict[Any, str] = {}
        running = distributed.as_completed(loop=client.loop)
        waiting = iter(tasks)

        def submit(count: int) -> None:
            for task in itertools.islice(waiting, count):
                future = client.submit(_run_on_worker, context.name, task, pure=False)
                keys[future] = task.key
                running.add(future)

        submit(TASKS_IN_FLIGHT)
        for future in running:
            key = keys.pop(future)
            try:
                answer = future.result()
            except distributed.KilledWorker:
                answer = key, Failure("crashed", "Every Dask worker that tried it died.")
            except Exception as error:
                cause = f"the Dask cluster at {address} failed ({describe(error)})"
                raise ConnectionError(f"{cause}; restart it or leave out scheduler") from None
            yield answer
            submit(1)

    with client:
        if not client.nthreads():
            log.info("Waiting for workers to join %s.", address)
        client.register_plugin(_RunPlugin(context), name=context.name)
        try:
            yield compute
        finally:
            if client.status == "running":
                with contextlib.suppress(OSError, ValueError):
                    client.unregister_worker_plugin(context.name)
