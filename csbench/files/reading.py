"""What every reader takes and returns."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError

MAX_GIGABYTES = 2

say = logging.getLogger("csbench").info


@dataclass(frozen=True)
class Options:
    """How to read a file. `csbench.data.File` explains the options that users set.

    `plain` asks for a matrix as stored, in which no row of numbers is a total or an axis.
    `config_key` is where the options stand on the command line, for messages.
    """

    variable: str | None = None
    label_column: Any = None
    header: bool | str = "auto"
    footer: bool | str = "auto"
    decimal: str = "auto"
    max_gigabytes: float = MAX_GIGABYTES
    plain: bool = False
    config_key: str | None = None
    variable_option: str = "variable"

    def __post_init__(self) -> None:
        if not isinstance(self.variable, str | int | None):
            raise InputError(f"{self.variable_option} must be a name, not {self.variable!r}.")
        for name in ("header", "footer"):
            value = getattr(self, name)
            if not isinstance(value, bool) and value != "auto":
                raise InputError(f"{name} must be auto, true or false, not {value!r}.")
        validate.choice("decimal", self.decimal, ("auto", "point", "comma"))
        validate.number("max_gigabytes", self.max_gigabytes, above=0)
        for column in self.label_columns:
            if isinstance(column, bool) or not isinstance(column, str | Integral):
                raise InputError(
                    "label_column must be auto, none, a column's name, its position from 0, "
                    f"or a list of columns, not {self.label_column!r}."
                )

    @property
    def label_columns(self) -> list[Any]:
        """The columns that the user named."""
        given = self.label_column
        if given is None or (isinstance(given, str) and given.lower() in ("auto", "none")):
            return []
        return list(given) if is_list(given) else [given]

    def advice(self, option: str, choices: str, example: object) -> str:
        """A sentence that serves both Python and the command line."""
        spelled = f" ({self.config_key}.{option}={example} on the command line)"
        return f"Set {option} to {choices}{spelled if self.config_key else ''}."

    def check_bytes(self, size: int, what: str) -> None:
        if size > self.max_gigabytes * 1e9:
            raise InputError(
                f"{what} {size / 1e9:.3g} GB, past the limit of {self.max_gigabytes:g} GB. "
                + self.advice("max_gigabytes", "a higher limit", math.ceil(size / 1e9))
            )

    def check_shape(self, shape: Sequence[int]) -> None:
        """Refuse an array that would be too large as float64."""
        size = 8 * math.prod(map(int, shape))
        self.check_bytes(size, f"{shape_text(shape)} values would take")


@dataclass(frozen=True, eq=False)
class Stored:
    """What a file holds: one array, or a list of grey images whose sizes may differ.

    `sample_axis` is set where the format fixes it. `columns` gives, for a table, each kept
    column's position in the file and its name, if it has one.
    """

    values: np.ndarray | list[np.ndarray]
    sample_axis: int | None = None
    columns: list[tuple[int, str]] | None = None
    image_names: Sequence[str] = ()


@dataclass(frozen=True)
class Variable:
    """An array that a file declares, not yet loaded.

    `unusable` says what it holds instead of numbers. A `part` of another variable is read only
    when asked for by name.
    """

    name: str
    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]
    unusable: str | None = None
    sample_axis: int | None = None
    part: bool = False


def is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def as_path(name: str, value: Any) -> Path:
    # The command line turns a name such as 2024 into a number.
    if isinstance(value, bool) or not isinstance(value, str | int | os.PathLike) or value == "":
        raise InputError(f"{name} must be a file's path, not {value!r}.")
    path = Path(os.path.expanduser(str(value) if isinstance(value, int) else value))
    if not os.path.exists(path):
        raise InputError(f"There is no file {os.path.abspath(path)}. Check {name}.")
    return path


def shape_text(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape)) or "1"


def listing(items: Sequence[str], most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def column_positions(options: Options, names: Sequence[str]) -> set[int]:
    """Where the columns stand that `label_column` names. A column without a name has ""."""
    folded = [name.casefold() for name in names]
    positions = set()
    for column in options.label_columns:
        if isinstance(column, str) and column and column.casefold() in folded:
            is_exact = column in names
            positions.add(names.index(column) if is_exact else folded.index(column.casefold()))
        elif not isinstance(column, str) and -len(names) <= column < len(names):
            positions.add(int(column) % len(names))
        else:
            choices = f"a position from 0 to {len(names) - 1}"
            if any(names):
                choices += f" or one of: {listing([name for name in names if name])}"
            advice = options.advice("label_column", choices, 0)
            raise InputError(f"It has no column {column!r}. {advice}")
    if len(positions) == len(names):
        raise InputError("label_column leaves no column for the signals. Name fewer columns.")
    return positions
