"""Progress lines from inside long computations."""

import sys
import time
from collections.abc import Callable

QUIET_SECONDS = 5.0


def to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


# A worker process replaces this, to send its lines to the run's progress display.
sink: Callable[[str], None] = to_stderr


class Ticker:
    """Says how a computation is going, at most once every few seconds: short work is silent."""

    def __init__(self, name: str, say: Callable[[str], None] | None = None) -> None:
        self._name, self._say = name, say
        self._started = self._last_shown = time.monotonic()

    def update(self, state: str) -> None:
        now = time.monotonic()
        if now - self._last_shown >= QUIET_SECONDS:
            self._last_shown = now
            (self._say or sink)(f"{self._name}: {state} ({now - self._started:.0f} s)")
