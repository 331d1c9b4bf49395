"""Progress on the terminal: a bar when someone is watching, plain lines in a log."""

import contextlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from csbench.core import progress
from csbench.report import outputs

LISTED_CAUSES = 10


class TerminalDisplay:
    def outdate(self, folder: Path) -> None:
        outputs.remove(folder)

    @contextlib.contextmanager
    def cells(self, total: int) -> Iterator[None]:
        self._total, self._done, self._bar = total, 0, None
        self._ticker = progress.Ticker("cells")
        if not sys.stderr.isatty():
            yield
            return
        from rich import progress as bars
        from rich.console import Console

        with bars.Progress(
            bars.SpinnerColumn(),
            bars.BarColumn(20),
            bars.MofNCompleteColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
        ) as self._bar:
            self._task = self._bar.add_task("cells", total=total)
            yield

    def advance(self) -> None:
        self._done += 1
        if self._bar:
            self._bar.update(self._task, advance=1, description="cells")
        else:
            self._ticker.update(f"{self._done} of {self._total}")

    def note(self, line: str) -> None:
        if self._bar:
            self._bar.update(self._task, description=line)
        else:
            progress.sink(line)


def failure_lines(rows: list[dict[str, Any]]) -> list[str]:
    """One entry for each cause, with the first row that it struck."""
    struck = defaultdict(list)
    for row in rows:
        if row["cause"]:
            struck[row["status"], row["cause"]].append(row)
    lines = []
    for (status, cause), failed in list(struck.items())[:LISTED_CAUSES]:
        names = list(failed[0])
        place = (name for name in names[: names.index("status")] if name not in ("job", "energy"))
        first = " ".join(f"{name}={failed[0][name]}" for name in place)
        more = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
        verdict = "" if status == "ok" else f"{status}: "
        lines.append(f"  {first}{more}\n    {verdict}{cause}")
    if len(struck) > LISTED_CAUSES:
        lines.append(f"  ... and {len(struck) - LISTED_CAUSES} more causes, all in trials.csv")
    return lines
