"""Computing cells on this machine, through joblib."""

import contextlib
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator

from csbench.runner.messages import Context, Result, Task
from csbench.runner.supervisor import Supervisor

Compute = Callable[[Iterable[Task]], Generator[tuple[str, Result], None, None]]


@contextlib.contextmanager
def on_this_machine(
    context: Context, jobs: int, on_progress: Callable[[str], None]
) -> Iterator[Compute]:
    """A function from tasks to their results, in the order in which they finish."""
    import joblib

    supervisor = Supervisor(context, on_progress)
    parallel = joblib.Parallel(
        jobs, backend="threading", return_as="generator_unordered", batch_size=1
    )
    with warnings.catch_warnings(), parallel, contextlib.closing(supervisor):
        # A run that is stopped leaves tasks undone on purpose.
        warnings.filterwarnings("ignore", module="joblib")
        yield lambda tasks: parallel(joblib.delayed(supervisor.run)(task) for task in tasks)
