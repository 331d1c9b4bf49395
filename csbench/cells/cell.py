"""The units of work and of results that experiments hand to the runner."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from csbench.core.signals import Signals
from csbench.core.types import Config


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a cell computed: `values` for the table, and `arrays` and `wholes` to store, by name."""

    values: Config = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    wholes: dict[str, np.ndarray] = field(default_factory=dict)


Inputs = dict[str, Outcome]


@dataclass(frozen=True, eq=False)
class Cell:
    """One computation, fixed by its fields and the data. Fields that are cells are its inputs."""

    # The word that counts these cells, and the columns that a row has even if the cell fails.
    kind: ClassVar[str]
    columns: ClassVar[tuple[str, ...]] = ()
    # The column for the path of its arrays, if that is not `matrix` and `details`.
    path_column: ClassVar[str] = ""
    # A cell with this advice is an extra: its row stays ok without it, and gets only the cause.
    advice_if_failed: ClassVar[str] = ""

    def inputs(self) -> dict[str, "Cell"]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Cell)}

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        """`inputs` holds the outcome of each input cell, by its field's name.

        `data` is None in an experiment that reads none.
        """
        raise NotImplementedError


def computed(cells: dict[str, Cell], data: Signals) -> Inputs:
    """Here and now, with nothing stored."""
    return {name: cell.compute(data, computed(cell.inputs(), data)) for name, cell in cells.items()}


@dataclass(frozen=True, eq=False)
class Choice:
    """The part of a row that is known only once other cells have ended.

    `decide` gets the values of each cell that it `awaits`, or the cause of its failure. It returns
    values for the row, and further cells or a further choice.
    """

    awaits: tuple[Cell, ...]
    decide: Callable[[list[Config | str]], tuple[Config, "tuple[Cell, ...] | Choice"]]


@dataclass(frozen=True, eq=False)
class Row:
    """A row of trials.csv: its place in the grid, then the values of its cells."""

    labels: Config
    cells: tuple[Cell, ...]
    choice: Choice | None = None
