"""Writing trials.csv."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from csbench.core.atomic import write_atomically
from csbench.files.spreadsheet import csv_text

NAME = "trials.csv"
TEXT_COLUMNS = (
    "job",
    "designer",
    "decoder",
    "budget",
    "status",
    "designer_status",
    "cause",
    "matrix",
    "details",
    "recovered",
)
PATH_COLUMNS = ("matrix", "details", "recovered")
_LAST = ("designer_status", *PATH_COLUMNS, "cause")
_FIRST_SCORES = ("ric", "ric_test", "mse")


def write(
    folder: Path, rows: list[dict[str, Any]], outdate: Callable[[Path], None] = lambda _: None
) -> None:
    """Columns come as: the place in the grid, status, scores, timings, files, cause.

    `outdate(folder)` is called before the file changes, to remove what was made from it.
    """
    names = list(dict.fromkeys(name for row in rows for name in row))
    labels = names[: names.index("status") + 1]

    def place(name: str) -> tuple[int, str]:
        if name in _FIRST_SCORES:
            return _FIRST_SCORES.index(name) - len(_FIRST_SCORES), name
        return (2 + _LAST.index(name) if name in _LAST else name.endswith("seconds")), name

    columns = labels + sorted(names[len(labels) :], key=place)
    content, path = csv_text(columns, rows).encode(), folder / NAME
    if not path.is_file() or path.read_bytes() != content:
        outdate(folder)
        write_atomically(path, content)
