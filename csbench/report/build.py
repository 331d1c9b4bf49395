"""What the command line calls: write a report, remove one, or sum up a run as text."""

from pathlib import Path

from csbench.report.view import View
from csbench.runner.results import load_results

_GRID = ("designer", "decoder", "rows", "budget", "snr_db")
_SCORES = ("ric", "ric_test", "mse", "residual")


def write_report(folders: list[Path], out: Path, view: View) -> None:
    (out / "summary.md").write_text(terminal_summary(folders, view) + "\n", encoding="utf-8")


def remove_report(folder: Path) -> None:
    (folder / "summary.md").unlink(missing_ok=True)


def terminal_summary(folders: list[Path], view: View) -> str:
    rows = load_results(folders[0])
    grid, scores = ([name for name in names if name in rows] for names in (_GRID, _SCORES))
    return rows.groupby(grid)[scores].mean().to_string(max_rows=40)
