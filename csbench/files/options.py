"""What every reader takes and returns."""

import importlib
import logging
import math
import os
import shlex
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from types import ModuleType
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
    `guesses` collects what was dropped or kept on a guess, to be told once the file is read.
    """

    variable: str | None = None
    label_column: Any = None
    header: bool | int | str = "auto"
    footer: bool | int | str = "auto"
    decimal: str = "auto"
    max_gigabytes: float = MAX_GIGABYTES
    plain: bool = False
    config_key: str | None = None
    variable_option: str = "variable"
    sample_axis: int | None = None
    gaps: str = "refuse"
    guesses: list[str] = field(default_factory=list, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.variable, str | int | None):
            raise InputError(f"{self.variable_option} must be a name, not {self.variable!r}.")
        for name in ("header", "footer"):
            value = getattr(self, name)
            is_count = isinstance(value, Integral) and int(value) > 0
            if not (is_count or isinstance(value, bool) or value == "auto"):
                raise InputError(f"{name} must be auto, true, false or a count, not {value!r}.")
        validate.choice("gaps", self.gaps, ("refuse", "drop_signals", "drop_positions"))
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

    @property
    def by_column(self) -> bool:
        """Whether a table's signals are its columns."""
        return self.sample_axis in (1, -1)

    def advice(self, option: str, choices: str, example: object) -> str:
        """A sentence that serves both Python and the command line."""
        argument = shlex.quote(f"{self.config_key}.{option}={example}")
        spelled = f" ({argument} on the command line)"
        return f"Set {option} to {choices}{spelled if self.config_key else ''}."

    def guess(self, text: str) -> None:
        self.guesses.append(text)

    def gap_advice(self) -> str:
        if self.plain:
            return "Fill in or remove such values."
        choices = "drop_signals or drop_positions to leave out those with gaps"
        return self.advice("gaps", choices, "drop_signals")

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

    `sample_axis` is set where the format fixes it. A table comes without its labels.
    Gaps are NaN.
    """

    values: np.ndarray | list[np.ndarray]
    sample_axis: int | None = None
    is_table: bool = False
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


def import_extra(module: str, extra: str, what: str) -> ModuleType:
    """A library that only some users need, or a message that says how to get it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Its deprecations are not the user's.
            return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"Reading {what} needs {module.partition('.')[0]}, from csbench's extra '{extra}'. "
            f"In a clone of csbench, run: pip install '.[{extra}]'"
        ) from None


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


def listing(items: Sequence[Any] | np.ndarray, most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def place(kind: str, number: int, name: str) -> str:
    """A line or a column as a spreadsheet's user counts it, from 1."""
    return f"{kind} {number}" + (f" ({quoted(name)})" if name else "")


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
