"""What every reader takes and returns, and the words of their messages."""

import logging
import math
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from types import ModuleType

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.extras import imported

MAX_GIGABYTES = 2
_CODE_PAGES = [f"cp{number}" for number in (*range(1250, 1259), 874, 932, 936, 949, 950)]

say = logging.getLogger("csbench").info


@dataclass(frozen=True)
class Options:
    """How to read a file. `csbench.data.File` explains the options that users set.

    `plain` asks for a matrix as stored, in which no row of numbers is a total or an axis.
    `targets` asks for labels or quantities, which may be text.
    `channels` keeps an image's colours or bands together.
    `side_columns` are left out of the signals, and returned in `Stored.columns`.
    `config_key` is where the options stand on the command line, for messages.
    `guesses` collects what was dropped or kept on a guess, to be told once the file is read.
    """

    variable: str | None = None
    label_column: int | str | Sequence[int | str] | None = None
    header: bool | int | str = "auto"
    footer: bool | int | str = "auto"
    decimal: str = "auto"
    max_gigabytes: float = MAX_GIGABYTES
    plain: bool = False
    config_key: str | None = None
    variable_option: str = "variable"
    sample_axis: int | None = None
    gaps: str = "refuse"
    targets: bool = False
    channels: bool = False
    side_columns: tuple[int | str, ...] = ()
    guesses: list[str] = field(default_factory=list, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.variable, str | int | None):
            raise InputError(f"{self.variable_option} must be a name, not {self.variable!r}.")
        for name, value in (("header", self.header), ("footer", self.footer)):
            is_count = isinstance(value, Integral) and int(value) > 0
            if not (is_count or isinstance(value, bool) or value == "auto"):
                raise InputError(f"{name} must be auto, true, false or a count, not {value!r}.")
        validate.choice("gaps", self.gaps, ("refuse", "drop_signals", "drop_positions"))
        validate.choice("decimal", self.decimal, ("auto", "point", "comma"))
        validate.number("max_gigabytes", self.max_gigabytes, above=0)
        for column in (*self.label_columns, *self.side_columns):
            if isinstance(column, bool) or not isinstance(column, str | Integral):
                raise InputError(
                    "label_column and other columns are given by a name or a position from 0, "
                    f"not {column!r}."
                )

    @property
    def label_columns(self) -> list[int | str]:
        """The columns that the user named."""
        given = self.label_column
        if given is None or (isinstance(given, str) and given.lower() in ("auto", "none")):
            return []
        return [given] if isinstance(given, str) or not isinstance(given, Sequence) else [*given]

    @property
    def by_column(self) -> bool:
        """Whether a table's signals are its columns."""
        return self.sample_axis in (1, -1)

    def advice(self, option: str, choices: str, example: object, **more: object) -> str:
        """A sentence that serves both Python and the command line."""
        settings = {option: example, **more}.items()
        words = shlex.join(f"{self.config_key}.{name}={value}" for name, value in settings)
        spelled = f" ({words} on the command line)"
        return f"Set {option} to {choices}{spelled if self.config_key else ''}."

    def guess(self, text: str) -> None:
        self.guesses.append(text)

    def gap_advice(self, gaps: np.ndarray) -> str:
        """`gaps` marks them, a signal a row. Holes that all signals share are positions."""
        if self.plain:
            return "Fill in or remove such values."
        best = "drop_positions" if len(gaps) > 1 and gaps.all(axis=0).any() else "drop_signals"
        other = "drop_signals" if best == "drop_positions" else "drop_positions"
        return self.advice("gaps", f"{best} or {other} to leave out those with gaps", best)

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
    """What a file holds: one array, or a list of images whose sizes may differ. Gaps are NaN.

    `sample_axis` is set where the format fixes it. A table comes without its labels.
    `full_scale` is the top of an unsigned type of at most 16 bits, if no scaling was applied.
    `channel_axis` is the axis of `values`, or of each image, that holds one signal's channels.
    `coordinates` broadcast against `values`, or an image, and are named as "lat (degrees_north)".
    `columns` has, for each of `Options.side_columns`, a number or a text for each signal.
    `kept` numbers the columns of a table that `values` holds.
    """

    values: np.ndarray | list[np.ndarray]
    sample_axis: int | None = None
    is_table: bool = False
    image_names: Sequence[str] = ()
    full_scale: float | None = None
    channel_axis: int | None = None
    is_recording: bool = False
    coordinates: dict[str, np.ndarray] = field(default_factory=dict)
    columns: dict[int | str, np.ndarray] = field(default_factory=dict)
    kept: Sequence[int] = ()


def import_extra(module: str, extra: str, what: str) -> ModuleType:
    return imported(module, extra, f"Reading {what}")


def as_path(name: str, value: object) -> Path:
    # The command line turns a name such as 2024 into a number.
    if isinstance(value, bool) or not isinstance(value, str | int | os.PathLike) or value == "":
        raise InputError(f"{name} must be a file's path, not {value!r}.")
    path = Path(os.path.expanduser(str(value) if isinstance(value, int) else value))
    if not os.path.exists(path):
        raise InputError(f"There is no file {os.path.abspath(path)}. Check {name}.")
    return path


def shape_text(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape)) or "1"


def listing(items: Sequence[object] | np.ndarray, most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def place(kind: str, number: int, name: str) -> str:
    """A line or a column as a spreadsheet's user counts it, from 1."""
    return f"{kind} {number}" + (f" ({quoted(name)})" if name else "")


def position_of(column: int | str, names: Sequence[str], options: Options) -> int:
    """Where a column stands, by its name or its number. One without a name has ""."""
    if isinstance(column, str) and column:
        # Text that is not Unicode is read as cp1252: a few names cannot show their code page.
        saved = (column.encode(page, "backslashreplace") for page in _CODE_PAGES)
        spellings = [column, *(name.decode("cp1252", "backslashreplace") for name in saved)]
        folded = {spelling.casefold() for spelling in spellings}
        if found := [at for at, name in enumerate(names) if name.casefold() in folded]:
            return names.index(column) if column in names else found[0]
    if not isinstance(column, str) and -len(names) <= column < len(names):
        return int(column) % len(names)
    choices = f"a position from 0 to {len(names) - 1}"
    if any(names):
        choices += f" or one of: {listing([name for name in names if name])}"
    if column in options.label_columns:
        raise InputError(f"It has no column {column!r}. Set label_column to {choices}.")
    kind = "row" if options.by_column else "column"
    raise InputError(f"It has no {kind} {column!r}. Give {choices}.")


def column_positions(options: Options, names: Sequence[str]) -> set[int]:
    """Where the columns stand that `label_column` names."""
    positions = {position_of(column, names, options) for column in options.label_columns}
    if len(positions) == len(names):
        raise InputError("label_column leaves no column for the signals. Name fewer columns.")
    return positions
