"""Writing trials.csv."""

from csbench.core.atomic import as_bytes
from csbench.core.types import Config
from csbench.files.csv_output import csv_text
from csbench.results import report_files
from csbench.results.folders import Folder

NAME = "trials.csv"
PATH_COLUMNS = (
    "matrix",
    "details",
    "recovered",
    "margin",
    "originals",
    "operators",
    "prior",
    "codec",
)
TEXT_COLUMNS = (
    "job",
    "designer",
    "decoder",
    "predictor",
    "budget",
    "status",
    "designer_status",
    "designer_note",
    "cause",
    *PATH_COLUMNS,
    "tuned",
    "tuned_edge",
)
_LAST = ("tuned", "tuned_edge", "designer_status", "designer_note", *PATH_COLUMNS, "cause")
_FIRST_SCORES = ("ric", "ric_test", "mse")


def write(folder: Folder, rows: list[Config]) -> None:
    """Columns come as: the place in the grid, status, scores, timings, files, cause."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    labels = names[: names.index("status") + 1]

    def place(name: str) -> tuple[int, str]:
        if name in _FIRST_SCORES:
            return _FIRST_SCORES.index(name) - len(_FIRST_SCORES), name
        return (2 + _LAST.index(name) if name in _LAST else name.endswith("seconds")), name

    columns = labels + sorted(names[len(labels) :], key=place)
    if (content := as_bytes(csv_text(columns, rows))) != folder.read(NAME):
        report_files.remove(folder)  # No figure outlives its rows.
        folder.write(NAME, content)
