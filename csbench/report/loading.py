"""Folders of runs and multiruns, read into one study for each kind of experiment."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from csbench.core.errors import InputError
from csbench.pipeline.flaws import IDEAL
from csbench.plugins.roles import ROLE_KEYS
from csbench.report.formatting import MISSING, Level, joined, one_line
from csbench.report.presentation import Presentation
from csbench.report.statistics import differ
from csbench.report.study import ALIASES, METHODS, Record, Source, Study, ordered_levels
from csbench.report.view import View
from csbench.results import table
from csbench.results.folders import Folder
from csbench.results.format import read_manifest, settings
from csbench.results.loading import read_trials

_SCORES = ("ric", "ric_test", "mse", "residual", "error_rate", "rmse")


@dataclass(frozen=True)
class Collection:
    """`manifests` are the folders' own, by their names; `waiting` are the jobs with no rows yet."""

    studies: list[Study]
    manifests: dict[str, Record]
    waiting: list[str]


def load(
    folders: Sequence[Folder], view: View, presentation_of: Callable[[str], Presentation]
) -> Collection:
    """Raises InputError if the view names a key or a method that the folders do not have."""
    parts: dict[str, list[tuple[Source, pd.DataFrame]]] = defaultdict(list)
    manifests, waiting = {}, []
    for path, folder in _named(folders).items():
        name = one_line(path)
        manifests[name] = facts = read_manifest(folder)
        for source, rows in _jobs(name, folder, facts):
            if rows is None:
                waiting.append(source.overrides)
            else:
                parts[source.manifest["kind"]].append((source, _completed(source, rows)))
    studies = [
        _study(kind, presentation_of(kind), found, view, len(manifests) > 1)
        for kind, found in parts.items()
    ]
    if not waiting:  # What the view names may belong to a job that has yet to run.
        view.check(
            columns=[name for s in studies for name in (*s.keys, *s.presentation.other_labels)]
            + [key for study in studies for source in study.sources for key in source.swept],
            methods=[m for study in studies for role in study.roles for m in study.levels[role]],
            scores=[score for study in studies for score in study.offered_scores],
        )
    return Collection(studies, manifests, waiting)


def _named(folders: Sequence[Folder]) -> dict[str, Folder]:
    """Each folder once, under as much of its path as tells it from the others."""
    by_path = {folder.path.resolve(): folder for folder in folders}
    if len({path.name for path in by_path}) == len(by_path):
        return {path.name: folder for path, folder in by_path.items()}
    shared = os.path.commonpath([path.parent for path in by_path])
    return {path.relative_to(shared).as_posix(): folder for path, folder in by_path.items()}


def _jobs(name: str, folder: Folder, facts: Record) -> Iterator[tuple[Source, pd.DataFrame | None]]:
    if facts["kind"] == "report":
        raise InputError(f"{folder} holds no results of its own. Name the folders of the runs.")
    if facts["kind"] != "multirun":
        yield Source(name, folder, facts, {}), read_trials(folder)
        return
    started = (folder.path / table.NAME).exists()
    tables = dict(iter(read_trials(folder).groupby("job"))) if started else {}
    for job in facts["jobs"]:
        rows = tables.get(job["folder"])
        own = {} if rows is None else read_manifest(folder / job["folder"])
        yield Source(name, folder, own, job["swept"], job["folder"]), rows


def _completed(source: Source, rows: pd.DataFrame) -> pd.DataFrame:
    """With the columns that some kinds of experiment, and released folders, do not store."""
    if (
        "true_ratio" not in rows
        and source.data.get("whole")
        and source.config["zero_level"] != "auto"
    ):
        rows = rows.assign(zero_level=source.config["zero_level"])
    if "true_ratio" not in rows and source.data and "designer" in rows:
        length = source.data["length"]
        ratio = pd.to_numeric(rows["rows"]) / length if length else rows["ratio"]
        if "complex_matrix" in rows and not source.data.get("is_complex"):
            ratio = ratio * (1 + rows["complex_matrix"].eq(True))
        if length and "originals" in rows:
            paths = rows["originals"].dropna().unique()
            ratio = ratio * rows["originals"].map({path: _padding(source, path) for path in paths})
        rows = rows.assign(true_ratio=ratio.where(rows["status"] == "ok"))
    return rows.assign(trial=rows.get("trial", 0))


def _padding(source: Source, originals: str) -> float:
    """The values in all the blocks, over those in the signals."""
    block = np.array(source.layout.shape)
    shapes = [source.layout.inward(whole).shape for whole in source.arrays(originals).values()]
    padded = sum(np.prod(np.ceil(shape / block) * block) for shape in shapes)
    return padded / sum(map(math.prod, shapes)) if shapes else math.nan


def _study(
    kind: str,
    presentation: Presentation,
    parts: list[tuple[Source, pd.DataFrame]],
    view: View,
    several_folders: bool,
) -> Study:
    sources = [source for source, _ in parts]
    swept = [key for s in sources for key in s.swept if not _in_grid(key, presentation.grid)]
    outer = [*(["run"] if several_folders else []), *dict.fromkeys(swept)]
    filled = [part.dropna(axis=1, how="all").assign(_source=i) for i, (_, part) in enumerate(parts)]
    rows = pd.concat(filled, ignore_index=True)
    rows["true_ratio"] = rows.get("true_ratio", np.nan)
    # Some keys, such as a converter's bits, are in the grid only of the runs that set them.
    grid = [key for key in presentation.grid if key in rows]
    runs = _run_names(sources, presentation)
    for key in outer:
        values = [runs[s.name] if key == "run" else _swept_value(s, key) for s in sources]
        rows[key] = pd.Series(values).to_numpy()[rows["_source"]]
    for key in set(grid) - {*METHODS, "budget"}:
        numbers = pd.to_numeric(rows[key], errors="coerce")  # A swept list or null makes it text.
        rows[key] = numbers.fillna((IDEAL | {"bits": math.inf}).get(key, math.nan))
    if "ratio" in grid and "rows" in grid:  # The two are one key. Other runs may have only rows.
        lengths = pd.Series([source.layout.length for source in sources])
        rows["ratio"] = rows["ratio"].fillna(rows["rows"] / rows["_source"].map(lengths))
        grid.remove("rows")
    for key in rows[grid].columns[rows[grid].isna().any()]:
        rows[key] = rows[key].astype(object).fillna(MISSING)
    if "budget" in grid:
        words = ("free", "rows", "search")
        rows["budget"] = rows["budget"].map(lambda text: text if text in words else float(text))
    study = Study(kind, presentation, tuple(grid), rows, outer, sources, view)
    rows = _without_repeats(study)
    order = [pd.Index(ordered_levels(rows[k])).get_indexer(rows[k]) for k in (*study.keys, "trial")]
    rows = rows.iloc[np.lexsort(order[::-1])].reset_index(drop=True)
    beside = rows.groupby([*study.without(*METHODS), "trial"], sort=False)["true_ratio"]
    usual = beside.transform("quantile", 0.5, interpolation="lower")
    return replace(study, rows=rows.assign(_unequal=differ(rows["true_ratio"], usual)))


def _in_grid(key: str, grid: Sequence[str]) -> bool:
    return key in grid or key in map(ALIASES.get, grid)


def _swept_value(source: Source, key: str) -> Level:
    """Another folder may sweep a key that this one sets once."""
    if key in source.swept:
        return source.swept[key]
    if key == "data":
        return source.data.get("name") or MISSING
    node: object = source.config
    for step in key.split("."):
        node = node.get(step) if isinstance(node, dict) else None
    return node if isinstance(node, Level | int) and not isinstance(node, bool) else MISSING


def _run_names(sources: list[Source], presentation: Presentation) -> dict[str, str]:
    """Folders that differ only in their methods and the extent of their grid count as one run."""
    ignored = (*ROLE_KEYS, "scores", "flaws", "data", "trials", "floor_trials")
    protocols = defaultdict(set)
    for source in sources:
        own = settings(source.config)
        shared = {k: own[k] for k in own if k not in ignored and not _in_grid(k, presentation.grid)}
        facts = [shared, source.data.get("hash"), presentation.pools or source.name]
        protocols[source.name].add(json.dumps(facts, sort_keys=True))
    return {
        name: " + ".join(other for other in protocols if protocols[other] == protocols[name])
        for name in protocols
    }


def _without_repeats(study: Study) -> pd.DataFrame:
    """Keep once what several runs computed alike; tell apart methods that share only a label."""
    rows, place = study.rows.copy(), [*study.keys, "trial"]
    if len(study.sources) == 1:
        return rows
    names = [joined(s.name, *(str(s.swept.get(k, "")) for k in ROLE_KEYS)) for s in study.sources]
    origin = rows["_source"].map(names.__getitem__)

    def add_origin(role: str, clashing: pd.Series) -> None:
        alike = [rows[key] for key in ("run", role) if key in study.keys]
        renamed = clashing.groupby(alike).transform("any")
        rows.loc[renamed, role] = rows[role] + " (" + origin + ")"

    for role in study.roles:
        nodes = {
            (index, label): json.dumps(node, sort_keys=True)
            for index, source in enumerate(study.sources)
            for label, (_, node) in source.methods(role).items()
        }
        own = pd.Series(map(nodes.get, zip(rows["_source"], rows[role], strict=True)))
        alike = [rows[key] for key in (*study.outer, role)]
        add_origin(role, own.groupby(alike, sort=False).transform("nunique") > 1)
    # The same settings give other results once a plug-in's code or a matrix's file has changed.
    for score in rows.columns.intersection(_SCORES):
        repeats = rows.groupby(place, sort=False)[score]
        same = np.isclose(repeats.transform("min"), repeats.transform("max"), 1e-6, 1e-20, True)
        add_origin(study.roles[0 if score.startswith("ric") else -1], pd.Series(~same))
    best_first = rows.iloc[np.lexsort([rows.isna().sum(axis=1), rows["status"] != "ok"])]
    return best_first.drop_duplicates(place).sort_index()
