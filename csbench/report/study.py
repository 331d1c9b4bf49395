"""The rows of one kind of experiment, and the keys that place them in the grid."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from csbench import report
from csbench.core.layout import Layout
from csbench.pipeline.flaws import Flaws
from csbench.pipeline.scores import HIGHER_IS_BETTER, TARGETS
from csbench.plugins.roles import ROLE_KEYS, ROLES
from csbench.report.formatting import Level, setting, span, spelled
from csbench.report.presentation import Presentation
from csbench.report.statistics import differ
from csbench.report.view import View
from csbench.results.folders import Folder
from csbench.results.format import LAYOUT, implied_layout
from csbench.results.store import load_array

# A row of a table, or a node of a manifest; and values of some keys of the grid.
Record = dict[str, Any]
Place = dict[str, Level]

METHODS = (*ROLES, "pair")
# Another name under which a user may know a key.
ALIASES = {
    "budget": "energy",
    "photons": "noise.photons",
    **dict(zip(ROLES, ROLE_KEYS, strict=True)),
    "ratio": "rows",
    "undersampling": "rows",
    "sparsity_ratio": "sparsity",
}


@dataclass(frozen=True, eq=False)
class Source:
    """A run, or a multirun's job in the folder `job`. The paths in its rows start from `root`."""

    name: str
    root: Folder
    manifest: Record
    swept: Place
    job: str = "."

    @property
    def config(self) -> Record:
        return self.manifest["config"]

    @property
    def data(self) -> Record:
        return self.manifest["data"] or {}

    @property
    def overrides(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.swept.items())

    @property
    def tests_on_training_signals(self) -> bool:
        return self.config.get("holdout") == 0 and not self.data.get("test_signals")

    @property
    def has_flaws(self) -> bool:
        return self.config.get("flaws") not in (None, {}, vars(Flaws()))

    @cached_property
    def layout(self) -> Layout:
        """Of what one matrix measures."""
        arrays = self.arrays(f"{self.job}/{LAYOUT}".removeprefix("./"))
        return Layout.from_arrays(arrays) if arrays else implied_layout(self.manifest)

    def layout_of(self, length: int) -> Layout:
        """Of flat signals or a matrix's rows that have this many values."""
        layout = self.layout
        if layout.shape == (length, 1, 1):  # The channels of one place are a spectrum.
            along = {name: values.ravel() for name, values in layout.coordinates.items()}
            return Layout((1, 1, length), coordinates=along)
        return layout if layout.shape and layout.length == length else Layout((1, 1, length))

    def arrays(self, path: object) -> dict[str, np.ndarray]:
        """Empty if the file is gone or damaged."""
        try:
            return dict(load_array(self.root, path) or {})
        except (ValueError, zipfile.BadZipFile):
            return {}

    def methods(self, role: str) -> dict[str, tuple[str, Record]]:
        """The config's name and the settings of each designer or decoder, by its label."""
        nodes = self.config.get(f"{role}s") or {}
        return {str(node.get("label") or name): (name, node) for name, node in nodes.items()}


@dataclass(frozen=True, eq=False)
class Study:
    """No two `rows` agree in all `keys` and in `trial`. Their `_source` indexes `sources`, and
    `_unequal` marks those that measured another count of numbers than the methods beside them.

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

    @cached_property
    def levels(self) -> dict[str, list[Any]]:
        return {key: ordered_levels(self.rows[key]) for key in self.keys}

    def varying(self, keys: Sequence[str] | None = None) -> list[str]:
        keys = self.keys if keys is None else keys
        return [key for key in keys if len(self.levels.get(key, ())) > 1]

    def without(self, *dropped: str | None) -> list[str]:
        return [key for key in self.keys if key not in dropped]

    def key_named(self, name: str | None) -> str | None:
        """The key that the view's `x` or `panels` means, if this kind of experiment has it."""
        return next((key for key in self.keys if name in (key, ALIASES.get(key, key))), None)

    @property
    def size_key(self) -> str:
        """The key that says how much is measured, such as the rows or the ratio."""
        return self.key_named("rows") or "rows"

    @property
    def target_key(self) -> str | None:
        return next((key for key in TARGETS if key in self.keys), None)

    @property
    def roles(self) -> list[str]:
        return [role for role in METHODS if role in self.keys]

    @cached_property
    def role(self) -> str:
        """The column whose methods are compared: one of METHODS."""
        varying = self.varying(METHODS)
        named = [role for role in varying if self.view.baseline in self.levels[role]]
        return [*named, *varying, *self.roles][0]

    @property
    def baseline(self) -> str | None:
        """None if there is only one method."""
        labels = self.levels[self.role]
        if len(labels) < 2:
            return None
        gaussians = [label for label in labels if self.config_names.get(label) == "gaussian"]
        choices = (self.view.baseline, "gaussian", *gaussians, labels[0])
        return next(label for label in choices if label in labels)

    @cached_property
    def config_names(self) -> dict[str, str]:
        methods = (source.methods(role) for source in self.sources for role in METHODS)
        return {label: name for found in methods for label, (name, _) in found.items()}

    @property
    def side(self) -> str:
        """Which signals were scored, as in "the test signals"."""
        sides = {"training" if s.tests_on_training_signals else "test" for s in self.sources}
        return " or ".join(sorted(sides))

    @property
    def chosen(self) -> pd.DataFrame:
        """The rows that are deployed: the first trial's choice at each setting."""
        is_chosen = self.rows["chosen"].eq(True) if self.has("chosen") else False
        return self.rows[(self.rows["trial"] == 0) & is_chosen]

    def has(self, score: str) -> bool:
        return score in self.rows and bool(self.rows[score].notna().any())

    @cached_property
    def scores(self) -> list[str]:
        """Those that rank the methods, the main one first."""
        if self.view.score in self.offered_scores and self.has(self.view.score):
            return [self.view.score]
        return list(filter(self.has, self.presentation.ranking_scores(self)))

    @property
    def offered_scores(self) -> list[str]:
        offered = (self.presentation.offered_scores(source.data) for source in self.sources)
        return [*dict.fromkeys(score for each in offered for score in each), *self.plug_in_scores]

    @cached_property
    def plug_in_scores(self) -> dict[str, bool]:
        """Whether higher is better, by each one's name."""
        found = (source.manifest.get("higher_is_better", {}) for source in self.sources)
        return {name: is_higher for scores in found for name, is_higher in scores.items()}

    def higher_is_better(self, score: str) -> bool:
        return (HIGHER_IS_BETTER | self.plug_in_scores).get(score, False)

    @cached_property
    def samples(self) -> pd.DataFrame:
        """What methods are paired over: the rows; or, of a single trial, each row once for each
        independent group of its signals. `signal` numbers those, and `_size` counts their signals.
        The index is that of the rows."""
        if self.rows["trial"].nunique() > 1 or not self.has("signals") or not self.scores:
            return self.rows
        pieces = {}
        for index, row in self.rows.query("status == 'ok'").to_dict("index").items():
            source = self.sources[row["_source"]]
            arrays = source.arrays(row["details"])
            # Releases did not store which signals depend on each other.
            is_unknown = "group" not in arrays and source.data.get("cut_in_pieces")
            if is_unknown or not arrays.keys() & self.scores:
                return self.rows
            scores = pd.DataFrame({s: arrays[s] for s in self.scores if s in arrays})
            grouped = scores.groupby(arrays.get("group", scores.index))
            pieces[index] = grouped.mean().assign(_size=grouped.size())
        each = pd.concat(pieces, names=[None, "signal"]).reset_index("signal")
        if each.groupby(level=0)[self.scores[0]].count().max() < 2:
            return self.rows
        shared = self.rows.filter([*self.keys, "status", "true_ratio", "mse_mean_guess"])
        return shared.join(each).fillna({"signal": 0})

    @property
    def unit(self) -> str:
        """What one of the `samples` is, in words."""
        if "signal" not in self.samples:
            return "trial"
        return f"{self.side} {'group' if self.samples['_size'].max() > 1 else 'signal'}"

    @cached_property
    def rankings(self) -> "tuple[list[report.Table], list[str]]":
        """The presentation's. They are slow to make, and both the page and the terminal ask."""
        return self.presentation.rankings(self)

    def by_pairs(self) -> "Study":
        """The same rows, with each designer and its decoder as one method."""
        rows = self.rows.assign(pair=self.rows["designer"] + " + " + self.rows[self.roles[1]])
        baseline = rows.loc[rows[self.role] == self.baseline, "pair"].iloc[0]
        grid = (*(key for key in self.grid if key not in METHODS), "pair")
        return replace(self, rows=rows, grid=grid, view=replace(self.view, baseline=baseline))

    def source_of(self, rows: pd.DataFrame) -> Source:
        """That of the first of them."""
        return self.sources[rows["_source"].iloc[0]]

    def arrays(self, row: Record, column: str) -> dict[str, np.ndarray]:
        return self.sources[row["_source"]].arrays(row.get(column))

    def array(self, row: Record, column: str, name: str | None = None) -> np.ndarray | None:
        """What a row's `matrix` or `details` holds; None if the file is gone or damaged."""
        return load_array(self.sources[row["_source"]].root, row.get(column), name)

    def sensors(self, row: Record) -> dict[str, np.ndarray]:
        """Their numbers and positions, if no row of the matrix reads more than one value."""
        matrix = self.array(row, "matrix")
        if matrix is None or np.count_nonzero(matrix, axis=1).max() != 1:
            return {}
        layout = self.sources[row["_source"]].layout_of(matrix.shape[1])
        return {"sensor": matrix.nonzero()[0]} | layout.positions(matrix.nonzero()[1])


def ordered_levels(column: pd.Series) -> list[Level]:
    """Numbers in rising order, then text in the order of its first appearance."""
    values = column.unique().tolist()
    text = [value for value in values if isinstance(value, str)]
    return [*sorted(value for value in values if not isinstance(value, str)), *text]


def groups(rows: pd.DataFrame, keys: Sequence[str]) -> Iterator[tuple[Record, pd.DataFrame]]:
    """Each combination of the keys' values with its rows. With no keys, there is one."""
    if not keys:
        yield {}, rows
        return
    for values, group in rows.groupby(list(keys), sort=False):
        yield dict(zip(keys, values, strict=True)), group


def off_ratio(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that did not measure the ratio that was asked for."""
    return rows[differ(rows["true_ratio"], rows["ratio"])] if "ratio" in rows else rows[:0]


def described(place: Place, rows: pd.DataFrame) -> str:
    """The setting of these rows in words, with the ratio that they really measured."""
    if "ratio" not in place or off_ratio(rows).empty:
        return setting(place)
    true = f"{span(rows['true_ratio'].dropna(), 3)} ({spelled(place['ratio'])} asked)"
    return setting({key: place[key] for key in place if key != "ratio"} | {"true_ratio": true})
