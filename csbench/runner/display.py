"""Progress: a bar when someone is watching, plain lines in a log. And what failed."""

import sys
from collections import defaultdict
from typing import Any

from csbench.core.progress import Ticker, to_stderr

LISTED_CAUSES = 10


class Progress:
    """`shown` is True for a bar, False for nothing, and None for whatever suits the output."""

    def __init__(self, total: int, shown: bool | None) -> None:
        from tqdm import tqdm

        has_bar = (sys.stderr.isatty() or "ipykernel" in sys.modules) if shown is None else shown
        self._bar = tqdm(total=total, unit="cell", leave=False, disable=not has_bar)
        self._has_lines = shown is None and not has_bar
        self._done, self._ticker = 0, Ticker("cells", self.note)

    def advance(self, total: int) -> None:
        self._done, self._bar.total = self._done + 1, total
        self._bar.set_postfix_str("", refresh=False)
        self._bar.update()
        if self._has_lines:
            self._ticker.update(f"{self._done} of {total}")

    def note(self, line: str) -> None:
        (to_stderr if self._has_lines else self._bar.set_postfix_str)(line)

    def close(self) -> None:
        self._bar.close()


def failure_lines(trials: Any) -> list[str]:
    """For a DataFrame of rows: a count, then each cause with the first row that it struck."""
    struck, rows = defaultdict(list), trials.dropna(subset="cause").to_dict("records")
    for row in rows:
        struck[row["status"], row["cause"]].append(row)
    lines = [f"{len(rows)} of {len(trials)} rows had a failure:"] if rows else []
    for (status, cause), failed in list(struck.items())[:LISTED_CAUSES]:
        names = list(failed[0])
        place = (name for name in names[: names.index("status")] if name not in ("job", "energy"))
        first = " ".join(f"{name}={failed[0][name]}" for name in place)
        more = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
        verdict = "" if status == "ok" else f"{status}: "
        lines.append(f"  {first}{more}\n    {verdict}{cause}")
    if len(struck) > LISTED_CAUSES:
        lines.append(f"  ... and {len(struck) - LISTED_CAUSES} more causes, all in the table")
    return lines
