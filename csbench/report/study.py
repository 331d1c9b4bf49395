"""The rows of one kind of experiment, and the keys that place them in the grid."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from csbench.report.presentation import HIGHER_IS_BETTER, Presentation
from csbench.report.view import View
from csbench.results.folders import Folder
from csbench.results.store import load_array

METHODS = ("designer", "decoder", "pair")
# Other names under which a user may know a key, and the key that stands for them here.
ALIASES = {
    "energy": "budget",
    "noise.photons": "photons",
    "designers": "designer",
    "decoders": "decoder",
    "rows": "undersampling",
    "sparsity": "sparsity_ratio",
}


@dataclass(frozen=True, eq=False)
class Source:
    """A run, or a job of a multirun. The paths in its rows start from `root`."""

    name: str
    root: Folder
    manifest: dict[str, Any]
    swept: dict[str, Any]

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest["config"]

    @property
    def data(self) -> dict[str, Any]:
        return self.manifest["data"] or {}

    @property
    def tests_on_training_signals(self) -> bool:
        return self.config.get("holdout") == 0 and not self.data.get("test_signals")

    def methods(self, role: str) -> dict[str, tuple[str, dict[str, Any]]]:
        """The config's name and the settings of each designer or decoder, by its label."""
        nodes = self.config.get(f"{role}s") or {}
        return {str(node.get("label") or name): (name, node) for name, node in nodes.items()}


@dataclass(frozen=True, eq=False)
class Study:
    """No two `rows` agree in all `keys` and in `trial`. Their `_source` indexes `sources`.

    `outer` holds the keys that come from outside one run's grid: `run`, and the swept keys.
    """

    kind: str
    presentation: Presentation
    grid: tuple[str, ...]
    rows: pd.DataFrame
    outer: list[str]
    sources: list[Source]
    view: View

    @property
    def keys(self) -> list[str]:
        return [*self.outer, *self.grid]

    @functools.cached_property
    def levels(self) -> dict[str, list[Any]]:
        return {key: ordered_levels(self.rows[key]) for key in self.keys}

    def varying(self, keys: Sequence[str] | None = None) -> list[str]:
        keys = self.keys if keys is None else keys
        return [key for key in keys if len(self.levels.get(key, ())) > 1]

    def without(self, *dropped: str | None) -> list[str]:
        return [key for key in self.keys if key not in dropped]

    def key_named(self, name: str | None) -> str | None:
        """The key that the view's `x` or `panels` means, if this kind of experiment has it."""
        return next((key for key in (name, ALIASES.get(name or "")) if key in self.keys), None)

    @functools.cached_property
    def role(self) -> str:
        """The column whose methods are compared: one of METHODS."""
        varying = self.varying(METHODS)
        named = [role for role in varying if self.view.baseline in self.levels[role]]
        return [*named, *varying, *(role for role in METHODS if role in self.keys)][0]

    @property
    def baseline(self) -> str | None:
        """None if there is only one method."""
        labels = self.levels[self.role]
        if len(labels) < 2:
            return None
        gaussians = [label for label in labels if self.config_names.get(label) == "gaussian"]
        choices = (self.view.baseline, "gaussian", *gaussians, labels[0])
        return next(label for label in choices if label in labels)

    @functools.cached_property
    def config_names(self) -> dict[str, str]:
        return {
            label: name
            for source in self.sources
            for role in METHODS
            for label, (name, _) in source.methods(role).items()
        }

    @property
    def is_complex(self) -> bool:
        """Whether the signals are."""
        return any((source.data or {}).get("is_complex") for source in self.sources)

    def has(self, score: str) -> bool:
        return score in self.rows and bool(self.rows[score].notna().any())

    @property
    def scores(self) -> list[str]:
        """Those that rank the methods, the main one first."""
        chosen = [self.view.score] if self.view.score in self.offered_scores else []
        ranked = chosen or self.presentation.ranking_scores(self)
        return [score for score in ranked if score and self.has(score)]

    @property
    def offered_scores(self) -> list[str]:
        return [*self.presentation.ranked, *self.presentation.other_scores, *self.plug_in_scores]

    @functools.cached_property
    def plug_in_scores(self) -> dict[str, bool]:
        """Whether higher is better, by each one's name."""
        found = (source.manifest.get("higher_is_better", {}) for source in self.sources)
        return {name: is_higher for scores in found for name, is_higher in scores.items()}

    def higher_is_better(self, score: str) -> bool:
        return self.plug_in_scores.get(score, score in HIGHER_IS_BETTER)

    def by_pairs(self) -> "Study":
        """The same rows, with each designer and its decoder as one method."""
        rows = self.rows.assign(pair=self.rows["designer"] + " + " + self.rows["decoder"])
        baseline = rows.loc[rows[self.role] == self.baseline, "pair"].iloc[0]
        grid = (*(key for key in self.grid if key not in METHODS), "pair")
        return replace(self, rows=rows, grid=grid, view=replace(self.view, baseline=baseline))

    def sources_of(self, rows: pd.DataFrame) -> list[Source]:
        return [self.sources[index] for index in rows["_source"].unique()]

    def array(self, row: Any, column: str, name: str | None = None) -> np.ndarray | None:
        """What a row's `matrix` or `details` holds; None if the file is gone or damaged."""
        return load_array(self.sources[row["_source"]].root, row.get(column), name)


def ordered_levels(column: pd.Series) -> list[Any]:
    """Numbers in rising order, then text in the order of its first appearance."""
    values = column.unique().tolist()
    text = [value for value in values if isinstance(value, str)]
    return sorted(value for value in values if not isinstance(value, str)) + text


def groups(rows: pd.DataFrame, keys: Sequence[str]) -> Iterator[tuple[dict, pd.DataFrame]]:
    """Each combination of the keys' values with its rows. With no keys, there is one."""
    if not keys:
        yield {}, rows
        return
    for values, group in rows.groupby(list(keys), sort=False):
        yield dict(zip(keys, values, strict=True)), group
