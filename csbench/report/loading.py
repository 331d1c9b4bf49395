"""Folders of runs and multiruns, read into one study for each kind of experiment."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from csbench.core.errors import InputError
from csbench.report import words
from csbench.report.presentation import Presentation
from csbench.report.study import ALIASES, METHODS, Source, Study, ordered_levels
from csbench.report.view import View
from csbench.results import table
from csbench.results.folders import Folder
from csbench.results.format import read_manifest, settings
from csbench.results.loading import read_trials

NOT_SWEPT = "–"
_METHOD_KEYS = ("designers", "decoders")
_SCORES = ("ric", "ric_test", "mse", "residual")


@dataclass(frozen=True)
class Collection:
    """`manifests` are the folders' own, by their names; `waiting` are the jobs with no rows yet."""

    studies: list[Study]
    manifests: dict[str, dict[str, Any]]
    waiting: list[str]


def load(
    folders: Sequence[Folder], view: View, presentation_of: Callable[[str], Presentation]
) -> Collection:
    """Raises InputError if the view names a key or a method that the folders do not have."""
    parts: dict[str, list[tuple[Source, pd.DataFrame]]] = defaultdict(list)
    manifests, waiting = {}, []
    for path, folder in _named(folders).items():
        name = words.one_line(path)
        manifests[name] = facts = read_manifest(folder)
        for source, rows in _jobs(name, folder, facts):
            if rows is None:
                waiting.append(" ".join(f"{key}={value}" for key, value in source.swept.items()))
            else:
                parts[source.manifest["kind"]].append((source, rows))
    studies = [
        _study(kind, presentation_of(kind), found, view, len(manifests) > 1)
        for kind, found in parts.items()
    ]
    if not waiting:  # What the view names may belong to a job that has yet to run.
        view.check(
            columns=[name for study in studies for name in _accepted_names(study)],
            methods=[m for study in studies for r in METHODS for m in study.levels.get(r, [])],
            scores=[score for study in studies for score in study.offered_scores],
        )
    return Collection(studies, manifests, waiting)


def _accepted_names(study: Study) -> list[str]:
    swept = [key for source in study.sources for key in source.swept]
    return [*study.keys, *study.presentation.other_labels, *swept]


def _named(folders: Sequence[Folder]) -> dict[str, Folder]:
    """Each folder once, under as much of its path as tells it from the others."""
    by_path = {folder.path.resolve(): folder for folder in folders}
    if len({path.name for path in by_path}) == len(by_path):
        return {path.name: folder for path, folder in by_path.items()}
    shared = os.path.commonpath([path.parent for path in by_path])
    return {path.relative_to(shared).as_posix(): folder for path, folder in by_path.items()}


def _jobs(
    name: str, folder: Folder, facts: dict[str, Any]
) -> list[tuple[Source, pd.DataFrame | None]]:
    if facts["kind"] == "report":
        raise InputError(f"{folder} holds no results of its own. Name the folders of the runs.")
    if facts["kind"] != "multirun":
        return [(Source(name, folder, facts, {}), read_trials(folder))]
    started = (folder.path / table.NAME).exists()
    tables = dict(iter(read_trials(folder).groupby("job"))) if started else {}
    jobs = []
    for job in facts["jobs"]:
        rows = tables.get(job["folder"])
        own = {} if rows is None else read_manifest(folder / job["folder"])
        jobs.append((Source(name, folder, own, job["swept"]), rows))
    return jobs


def _study(
    kind: str,
    presentation: Presentation,
    parts: list[tuple[Source, pd.DataFrame]],
    view: View,
    several_folders: bool,
) -> Study:
    sources = [source for source, _ in parts]
    # Some keys, such as a converter's bits, are in the grid only of the runs that set them.
    grid = tuple(key for key in presentation.grid if any(key in part for _, part in parts))
    swept = [
        key for source in sources for key in source.swept if not _in_grid(key, presentation.grid)
    ]
    outer = [*(["run"] if several_folders else []), *dict.fromkeys(swept)]
    rows = pd.concat(
        [part.dropna(axis=1, how="all").assign(_source=i) for i, (_, part) in enumerate(parts)],
        ignore_index=True,
    )
    runs = _run_names(sources, presentation)
    for key in outer:
        values = [runs[s.name] if key == "run" else _swept_value(s, key) for s in sources]
        rows[key] = pd.Series(values).to_numpy()[rows["_source"]]
    for key in set(grid) - {*METHODS, "budget"}:
        numbers = pd.to_numeric(rows[key], errors="coerce")  # A swept list or null makes it text.
        if numbers.isna().any():
            numbers = (
                numbers.fillna(math.inf)
                if key == "bits"
                else numbers.astype(object).fillna(NOT_SWEPT)
            )
        rows[key] = numbers
    if "budget" in grid:
        rows["budget"] = rows["budget"].map({b: _budget(b) for b in rows["budget"].unique()})
    if "trial" not in rows:
        rows["trial"] = 0
    study = Study(kind, presentation, grid, rows, outer, sources, view)
    return replace(study, rows=_in_order(_without_repeats(study), study.keys))


def _in_grid(key: str, grid: Sequence[str]) -> bool:
    return key in grid or ALIASES.get(key) in grid


def _budget(text: str) -> float | str:
    return text if text in ("free", "rows", "search") else float(text)


def _swept_value(source: Source, key: str) -> Any:
    """Another folder may sweep a key that this one sets once."""
    if key in source.swept:
        return source.swept[key]
    if key == "data":
        return source.data.get("name") or NOT_SWEPT
    node: Any = source.config
    for step in key.split("."):
        node = node.get(step) if isinstance(node, dict) else None
    return node if type(node) in (int, float, str) else NOT_SWEPT


def _run_names(sources: list[Source], presentation: Presentation) -> dict[str, str]:
    """Folders that differ only in their methods and the extent of their grid count as one run."""
    ignored = (*_METHOD_KEYS, "scores", "data", "trials", "floor_trials")
    protocols = defaultdict(set)
    for source in sources:
        shared = {
            key: value
            for key, value in settings(source.config).items()
            if key not in ignored and not _in_grid(key, presentation.grid)
        }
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
    origin = rows["_source"].map(dict(enumerate(map(_origin, study.sources))))

    def add_origin(role: str, clashing: pd.Series) -> None:
        alike = [rows[key] for key in ("run", role) if key in study.keys]
        renamed = clashing.groupby(alike).transform("any")
        rows.loc[renamed, role] = rows[role] + " (" + origin + ")"

    roles = [role for role in METHODS if role in study.keys]
    for role in roles:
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
        add_origin(roles[0 if score.startswith("ric") else -1], pd.Series(~same))
    best_first = rows.iloc[np.lexsort([rows.isna().sum(axis=1), rows["status"] != "ok"])]
    return best_first.drop_duplicates(place).sort_index()


def _origin(source: Source) -> str:
    swept = [str(source.swept[key]) for key in _METHOD_KEYS if key in source.swept]
    return " ".join([source.name, *swept])


def _in_order(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    places = [
        rows[key].map({level: place for place, level in enumerate(ordered_levels(rows[key]))})
        for key in (*keys, "trial")
    ]
    return rows.iloc[np.lexsort(places[::-1])].reset_index(drop=True)
