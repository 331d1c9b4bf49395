"""What `csbench.run` returns."""

from __future__ import annotations

import functools
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from csbench import report
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.types import Config
from csbench.experiments.common.codecs import codec_of
from csbench.pipeline.codec import Codec
from csbench.results.claims import claimed, locked
from csbench.results.folders import Folder, MemoryFolder
from csbench.results.format import MANIFEST, read_layout, read_manifest, write_manifest
from csbench.results.store import load_array, load_pattern

if TYPE_CHECKING:
    import pandas as pd

    from csbench.experiments.common.experiment import Experiment
    from csbench.runner.plan import Plan


class Results:
    """A run's rows, and the summary and figures that are made of them.

    `trials` is a DataFrame with a row for each point of the grid, as trials.csv is.
    `folder` is where the run is stored, or None.
    """

    def __init__(self, folder: Folder, collection: report.Collection, plan: Plan | None) -> None:
        from csbench.results.loading import read_trials

        self._folder, self._collection, self._plan = folder, collection, plan
        self._study = collection.studies[0]
        self.folder = None if isinstance(folder, MemoryFolder) else folder.path
        self.trials: pd.DataFrame = read_trials(folder)

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """Means over the trials, with intervals and verdicts, as summary.csv has them."""
        return self._study.presentation.summary(self._study)[0].frame

    @functools.cached_property
    def figures(self) -> dict[str, report.Figure]:
        """The report's matplotlib figures, by the names of their files."""
        return {picture.name: picture.figure for picture in report.pictures(self._study)}

    def matrix(self, row: int) -> np.ndarray:
        """The matrix behind the row of `trials` that has this index."""
        matrix = load_array(self._folder, self._row(row).get("matrix"))
        if matrix is None:
            raise InputError(f"Row {row} has no matrix.")
        return matrix

    def pattern(self, row: int) -> np.ndarray:
        """That matrix without its gain: exact integers, if it is a multiple of such."""
        pattern = load_pattern(self._folder, str(self._row(row).get("matrix")))
        return self.matrix(row) if pattern is None else pattern

    def recovered(self, row: int = 0) -> np.ndarray | dict[str, np.ndarray]:
        """That row's signals: an array for `decode`, and a dict by name for whole signals.

        Of flat signals it is an array of the first few of trial 0, on their grid.
        """
        own = self._row(row)
        if (content := load_array(self._folder, own.get("recovered"))) is not None:
            return content if isinstance(content, np.ndarray) else dict(content)
        if (examples := load_array(self._folder, own.get("details"), "recovered")) is None:
            raise InputError(f"Row {row} has no recovered signals.")
        layout = self._layout()
        return np.array([layout.outward(signal) for signal in layout.on_grid(examples)])

    def sensors(self, row: int = 0) -> pd.DataFrame:
        """Where that row's point sensors lie: along each axis from 0, and in any coordinates."""
        return sensor_table(self.matrix(row), self._layout())

    def codec(self, row: int | None = None) -> Codec:
        """That row's instrument, decoder and error bars; by default the recommended row's."""
        if row is None and "chosen" in self.trials:
            row = next(iter(self.trials.query("chosen == True and trial == 0").index), None)
        own, plan = self._row(row), self._plan
        if not plan:
            return codec_of(own, self._folder)
        return cast("Experiment", plan.job.experiment).codec_for(
            own, self._folder, plan.data, row or 0
        )

    def report(self, folder: str | PathLike[str]) -> Path:
        """Write report.html, the figures and the tables, and return the page's path.

        A run that had no `out` is saved there whole, so that `load_results` can read it.
        """
        target, own = Folder(Path(folder).expanduser()), self._folder
        if not isinstance(own, MemoryFolder):
            write_report([own], target, self._collection)
            return target.path / "report.html"

        def conflict(held: Config) -> str | None:
            return None if held.get("saved_from_memory") else "a run that may resume, or a report"

        with claimed(target, conflict):
            write_manifest(target, read_manifest(own) | {"saved_from_memory": True})
            for name in own.files.keys() - {MANIFEST}:
                target.write(name, own.read(name) or b"")
            report.write_report(self._collection, target)
        return target.path / "report.html"

    def __repr__(self) -> str:
        return report.terminal_summary(self._collection)

    def _repr_html_(self) -> str:
        return report.notebook_summary(self._study)

    def _layout(self) -> Layout:
        return read_layout(self._folder, read_manifest(self._folder))

    def _row(self, row: int | None) -> Config:
        if not isinstance(row, int | np.integer) or row not in self.trials.index:
            raise InputError(f"row must be an index of trials, 0 to {len(self.trials) - 1}.")
        return self.trials.loc[row].to_dict()


def write_report(runs: list[Folder], target: Folder, collection: report.Collection) -> None:
    """Into the one run's own folder, or into one that holds nothing but a report."""
    in_place = [run.path.resolve() for run in runs] == [target.path.resolve()]
    with locked(target) if in_place else claimed(target, _unless_a_report):
        if not in_place:
            write_manifest(target, {"kind": "report", "runs": list(map(str, runs))})
        report.write_report(collection, target)


def _unless_a_report(held: Config) -> str | None:
    return None if held.get("kind") == "report" else "a run"


def sensor_table(matrix: np.ndarray, layout: Layout) -> pd.DataFrame:
    import pandas as pd

    rows, columns = np.nonzero(matrix)
    if len(set(rows)) < len(rows):
        raise InputError(
            "That matrix's rows are no point sensors: some weigh several values. Use the designer "
            "qr_sensors, or constraint=sensors."
        )
    return pd.DataFrame({"sensor": rows} | layout.positions(columns))
