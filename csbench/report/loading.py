"""Folders of runs and multiruns, read into one study for each kind of experiment."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from csbench.core.errors import InputError
from csbench.report.study import ALIASES, GRID, METHODS, Source, Study, ordered_levels
from csbench.report.view import View
from csbench.runner import manifest, table
from csbench.runner.job import EXECUTION_KEYS, REPORT_KEYS
from csbench.runner.results import load_results

NOT_SWEPT = "–"
_METHOD_KEYS = ("designers", "decoders")
_AXES = ("rows", "energy", "snr_db", "epsilon", "undersampling", "sparsity_ratio")
_SCORES = ("ric", "ric_test", "mse", "residual")


@dataclass(frozen=True)
class Collection:
    """`manifests` are the folders' own, by their names; `waiting` are the jobs with no rows yet."""

    studies: list[Study]
    manifests: dict[str, dict[str, Any]]
    waiting: list[str]


def load(folders: Sequence[Path], view: View | None = None) -> Collection:
    """Raises InputError if the view names a key or a method that the folders do not have."""
    view = view or View()
    parts: dict[str, list[tuple[Source, pd.DataFrame]]] = defaultdict(list)
    manifests, waiting = {}, []
    for name, folder in _named(folders).items():
        manifests[name] = facts = manifest.read(folder)
        for source, rows in _jobs(name, folder, facts):
            if rows is None:
                waiting.append(" ".join(f"{key}={value}" for key, value in source.swept.items()))
            else:
                parts[source.manifest["kind"]].append((source, rows))
    studies = [_study(kind, found, view, len(manifests) > 1) for kind, found in parts.items()]
    if not waiting:  # What the view names may belong to a job that has yet to run.
        view.check(
            columns=[name for study in studies for name in _accepted_names(study)],
            methods=[m for study in studies for r in METHODS for m in study.levels.get(r, [])],
        )
    return Collection(studies, manifests, waiting)


def _accepted_names(study: Study) -> list[str]:
    labels = {"decode": ["rows", "sigma"], "phase_transition": ["rows", "energy", "sparsity"]}
    swept = [key for source in study.sources for key in source.swept]
    return [*study.keys, *labels.get(study.kind, ["energy"]), *swept]


def _named(folders: Sequence[Path]) -> dict[str, Path]:
    """Each folder once, under as much of its path as tells it from the others."""
    paths = list(dict.fromkeys(Path(folder).expanduser().resolve() for folder in folders))
    if len({path.name for path in paths}) == len(paths):
        return {path.name: path for path in paths}
    shared = Path(os.path.commonpath([path.parent for path in paths]))
    return {path.relative_to(shared).as_posix(): path for path in paths}


def _jobs(
    name: str, folder: Path, facts: dict[str, Any]
) -> list[tuple[Source, pd.DataFrame | None]]:
    if facts.get("kind") in GRID:
        return [(Source(name, folder, facts, {}), load_results(folder))]
    if facts.get("kind") != "multirun":
        raise InputError(f"{folder} holds no results of its own. Name the folders of the runs.")
    started = (folder / table.NAME).exists()
    tables = dict(iter(load_results(folder).groupby("job"))) if started else {}
    jobs = []
    for job in facts["jobs"]:
        rows = tables.get(job["folder"])
        own = {} if rows is None else manifest.read(folder / job["folder"])
        jobs.append((Source(name, folder, own, job["swept"]), rows))
    return jobs


def _study(
    kind: str, parts: list[tuple[Source, pd.DataFrame]], view: View, several_folders: bool
) -> Study:
    sources = [source for source, _ in parts]
    swept = [key for source in sources for key in source.swept if not _in_grid(key, kind)]
    outer = [*(["run"] if several_folders else []), *dict.fromkeys(swept)]
    rows = pd.concat(
        [part.dropna(axis=1, how="all").assign(_source=i) for i, (_, part) in enumerate(parts)],
        ignore_index=True,
    )
    runs = _run_names(sources, kind)
    for key in outer:
        values = [runs[s.name] if key == "run" else _swept_value(s, key) for s in sources]
        rows[key] = pd.Series(values).to_numpy()[rows["_source"]]
    if "budget" in GRID[kind]:
        rows["budget"] = rows["budget"].map({b: _budget(b) for b in rows["budget"].unique()})
    if "trial" not in rows:
        rows["trial"] = 0
    study = Study(kind, rows, outer, sources, view)
    return replace(study, rows=_in_order(_without_repeats(study), study.keys))


def _in_grid(key: str, kind: str) -> bool:
    return key in GRID[kind] or ALIASES.get(key) in GRID[kind]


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


def _run_names(sources: list[Source], kind: str) -> dict[str, str]:
    """Folders that differ only in their methods and the extent of their grid count as one run."""
    ignored = {*EXECUTION_KEYS, *REPORT_KEYS, *_METHOD_KEYS, "data", "trials", "floor_trials"}
    ignored |= {key for key in _AXES if _in_grid(key, kind)}
    protocols = defaultdict(set)
    for source in sources:
        settings = {key: value for key, value in source.config.items() if key not in ignored}
        facts = [settings, source.data.get("hash"), source.name if kind == "decode" else None]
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
        settings = {
            (index, label): json.dumps(node, sort_keys=True)
            for index, source in enumerate(study.sources)
            for label, (_, node) in source.methods(role).items()
        }
        own = pd.Series(map(settings.get, zip(rows["_source"], rows[role], strict=True)))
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
