"""Several jobs, each in a folder of its own, and one table of all their rows."""

from pathlib import Path
from typing import Any

from csbench.files.spreadsheet import file_stem
from csbench.runner import manifest, table
from csbench.runner.job import REPORT_KEYS, Job


def job_folder(swept: dict[str, Any]) -> str:
    """Named by the swept values, so that a job keeps its folder when the sweep grows."""
    return file_stem(",".join(f"{key}={value}" for key, value in sorted(swept.items())) or "job")


class Multirun:
    """The caller holds the folder's lock."""

    def __init__(self, folder: Path, jobs: list[Job], sweeps: list[dict[str, Any]]) -> None:
        self._folder = folder
        self._facts = {
            "kind": "multirun",
            "experiment": ",".join(sorted({job.experiment for job in jobs})),
            "command": jobs[0].command,
            "config": {key: jobs[0].config[key] for key in REPORT_KEYS},
            "jobs": [{"folder": job_folder(swept), "swept": swept} for swept in sweeps],
            "text_keys": sorted({k for s in sweeps for k, v in s.items() if isinstance(v, str)}),
        }
        self.rows: list[dict[str, Any]] = []

    def conflict(self, held: dict[str, Any]) -> str | None:
        if held.get("kind") != "multirun":
            return "a single run"
        if held.get("experiment") != self._facts["experiment"]:
            return f"another experiment ({held.get('experiment')})"
        return None

    def begin(self) -> None:
        (self._folder / table.NAME).unlink(missing_ok=True)
        manifest.write(self._folder, self._facts | manifest.provenance())

    def add(self, swept: dict[str, Any], rows: list[dict[str, Any]]) -> None:
        job = job_folder(swept)
        for row in rows:
            paths = {name: f"{job}/{row[name]}" for name in table.PATH_COLUMNS if row.get(name)}
            self.rows.append({"job": job} | swept | row | paths)
        if self.rows:
            table.write(self._folder, self.rows)
