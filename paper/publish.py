"""From the runs' folders to the files of results/, which hold no timing and no machine's name."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd

from csbench import experiments, load_results, report
from csbench.results import table
from csbench.results.folders import Folder
from csbench.results.format import MANIFEST, read_manifest

# For each run, or each family of runs, the figures to publish.
FIGURES = {
    "figure1": ("ric",),
    "figure2": ("mse_snr", "recoveries"),
    "energy_map": ("ric_difference_map",),
    "figure2_regimes": ("mse_snr",),
    "theory": ("ric_bounds",),
    "proposition": ("perturbations",),
    "fountain": (),
    "fair_ric": ("ric",),
    "fair_recovery": ("mse_snr",),
    "learned": ("mse_snr",),
    "photos": ("wholes",),
    "prefixes": ("ric",),
    "stopping": ("mse_stopping",),
    "designers": ("ric",),
    "trade_off": ("ric_map",),
    "decoders": ("mse_snr",),
    "transition": ("phase_transition",),
}
DIGITS = 6


class Publication:
    """`files` by their paths; `tables` are the rows as published, which the verdicts rest on."""

    def __init__(self, runs: Path) -> None:
        self.files: dict[str, bytes | str] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        self.figures: dict[str, list[report.Picture]] = {}
        self.manifests = {}
        for folder in sorted(path.parent for path in runs.glob(f"*/{MANIFEST}")):
            name = folder.name
            if wanted := [FIGURES[k] for k in (name, name.rpartition("_")[0]) if k in FIGURES]:
                self.manifests[name] = read_manifest(Folder(folder))
                self._add_run(name, folder, wanted[0])

    def _add_run(self, name: str, folder: Path, wanted: tuple[str, ...]) -> None:
        view = report.View.from_config(self.manifests[name]["config"])
        (study,) = experiments.collect([Folder(folder)], view).studies
        rows = load_results(folder).dropna(axis=1, how="all")
        private = [c for c in rows if c.endswith("seconds") or c in table.PATH_COLUMNS]
        self._add_table(name, f"{name}/trials.csv", rows.drop(columns=private))
        summary = study.presentation.summary(study)[0]
        self.files[f"{name}/summary.md"] = summary.as_markdown()
        self.files[f"{name}/summary.tex"] = summary.as_latex()
        self._add_table(f"{name} summary", f"{name}/summary.csv", summary.frame)
        if name == "fountain":
            self._add_table("nesting", f"{name}/nesting.csv", _nesting(folder, rows))
        self.figures[name] = [
            picture
            for picture in report.pictures(study)
            if picture.name.rstrip("_0123456789") in wanted
        ]
        for picture in self.figures[name]:
            self.files[f"{name}/{picture.name}.png"] = picture.png
            self.files[f"{name}/{picture.name}.pdf"] = picture.figure.as_bytes("pdf")

    def _add_table(self, name: str, path: str, frame: pd.DataFrame) -> None:
        rounded = frame.map(lambda v: float(f"{v:.{DIGITS}g}") if isinstance(v, float) else v)
        self.tables[name] = rounded
        self.files[path] = report.Table(name, "", "", rounded, []).as_csv()


def _nesting(folder: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """How far the rows of each design have turned in the next larger one."""
    lines = []
    for (designer, trial), designs in rows.sort_values("rows").groupby(["designer", "trial"]):
        matrices = [np.load(folder / path) for path in designs["matrix"]]
        units = [matrix / np.linalg.norm(matrix, axis=1, keepdims=True) for matrix in matrices]
        for short, long in itertools.pairwise(units):
            same = long[: len(short)]
            across = short - same * (short * same).sum(axis=1, keepdims=True)
            sine = round(float(np.linalg.norm(across, axis=1).max()), 9)
            place = {"designer": designer, "trial": trial, "rows": len(short), "to": len(long)}
            lines.append(place | {"largest_sine": sine})
    return pd.DataFrame(lines)
