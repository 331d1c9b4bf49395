"""Computing cells on this machine: in worker processes, or in the caller's own."""

import contextlib
import warnings
from collections.abc import Callable, Iterator

from csbench.core import progress
from csbench.core.linalg import single_thread
from csbench.runner.supervisor import Supervisor
from csbench.runner.tasks import Compute, Context, Failure, Result, Task


@contextlib.contextmanager
def in_processes(context: Context, jobs: int, note: Callable[[str], None]) -> Iterator[Compute]:
    import joblib

    supervisor = Supervisor(context, note)
    parallel = joblib.Parallel(
        jobs, backend="threading", return_as="generator_unordered", batch_size=1
    )
    with warnings.catch_warnings(), parallel, contextlib.closing(supervisor):
        # A run that is stopped leaves tasks undone on purpose.
        warnings.filterwarnings("ignore", module="joblib")
        yield lambda tasks: parallel(joblib.delayed(supervisor.run)(task) for task in tasks)


@contextlib.contextmanager
def inline(context: Context, note: Callable[[str], None]) -> Iterator[Compute]:
    """It starts at once, and a method's prints and breakpoints work; but a crash ends the run."""

    def attempt(task: Task) -> Result:
        try:
            return task.compute(context.data)
        except (Exception, SystemExit) as error:
            return Failure.of(error)

    sink, progress.sink = progress.sink, note
    try:
        with single_thread():
            yield lambda tasks: ((task.key, attempt(task)) for task in tasks)
    finally:
        progress.sink = sink
