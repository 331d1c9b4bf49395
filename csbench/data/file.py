"""The user's own signals, from a file or a folder."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from os import PathLike
from pathlib import PurePath
from typing import Annotated, Any

import numpy as np

from csbench.core import settings, validate
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.types import Config, Dataset, Wholes
from csbench.data import gaps
from csbench.data.arranging import Arrangement
from csbench.data.joining import as_flat, checked_entries, joined, paired, sides_of
from csbench.data.labels import without_labels
from csbench.data.pieces import Pieces, pieces_as_signals
from csbench.data.split import with_copies_grouped, without_crops, without_tested_groups
from csbench.files.folders import files_of
from csbench.files.options import MAX_GIGABYTES, Options, Stored, as_path, shape_text
from csbench.files.read import blamed_on, read_column, read_stored

FilePath = str | PathLike[str]
Column = int | str
# As a column, this stands for the name of the folder that each file lies in.
FOLDER = "folder"
# As the column of groups, this makes each signal a group of its own.
NONE = "none"
# NumPy's integers hold no setting much larger than this.
LARGEST = 2**62


def load_signals(path: FilePath, **options: Any) -> np.ndarray:
    """Read signals as a (count, n) float64 array. The options are those of `csbench.data.File`."""
    return File(path, **options).load().signals


@dataclass(frozen=True)
class File(settings.Settings):
    """Signals from a file of arrays, recordings or images, a table, or a folder of these.

    Values keep their stored scale. Numbers that are dropped or kept on a guess give a
    `UserWarning`; what cannot be decided raises an `InputError` that names the option to set.

    test_path, test_variable: test signals in another file or variable, read alike.
    variable: the array, sheet or channel to read, where a file has several.
    sample_axis: the axis that counts the signals.
    label_column: columns to leave out, by name or position from 0; "none" keeps every number.
    header, footer: whether a table's first or last row is not data, or how many are not.
    decimal: a table's decimal mark, "point" or "comma".
    window, patch, stride: cut signals or images into pieces, by default without overlap.
    image_shape: (height, width) of signals that are stored flat, row by row.
    offset, count, shuffle_seed: pass over `offset` signals and keep `count`, in the file's order
        or in a seeded random one. Of the test signals, at most `count` are kept.
    max_gigabytes: the limit on the file, unpacked, and on its values as float64.
    gaps: "refuse" NaN, fill values and empty cells, "drop_signals" that have them, or
        "drop_positions" at which any signal has one. Windows and patches count as signals.
    channels, channel_axis: keep colours, leads or bands together; and their axis in an array.
    target_column, group_column: a table's columns for `Dataset.targets` and `groups`, or "folder".
        By default each of several files is a group; with "none", each signal is.
    target_path, test_target_path: files of targets, one for each signal.
    target_variable, test_target_variable: their array in that file, or else in the signals' own.
    """

    path: FilePath
    _: KW_ONLY
    test_path: FilePath | None = None
    variable: str | None = None
    test_variable: str | None = None
    sample_axis: Annotated[int | None, settings.whole(-32, LARGEST)] = None
    label_column: Column | list[Column] | None = "auto"
    header: bool | int | str = "auto"
    footer: bool | int | str = "auto"
    decimal: str = "auto"
    window: Annotated[int | None, settings.whole(1, LARGEST)] = None
    patch: int | list[int] | tuple[int, int] | None = None
    stride: Annotated[int | None, settings.whole(1, LARGEST)] = None
    image_shape: list[int] | tuple[int, int] | None = None
    offset: Annotated[int, settings.whole(0)] = 0
    count: Annotated[int | None, settings.whole(2, LARGEST)] = None
    shuffle_seed: Annotated[int | None, settings.whole(0, LARGEST)] = None
    max_gigabytes: float = MAX_GIGABYTES
    gaps: str = "refuse"
    channels: settings.Flag = False
    channel_axis: Annotated[int | None, settings.whole(-32, LARGEST)] = None
    target_column: Column | list[Column] | None = None
    group_column: Column | None = None
    target_path: FilePath | None = None
    test_target_path: FilePath | None = None
    target_variable: str | None = None
    test_target_variable: str | None = None

    def __post_init__(self) -> None:
        self._check_paths()
        self._options(for_test=False)
        self._options(for_test=True)
        super().__post_init__()
        _sides("patch", self.patch)
        self._image_sides()
        if self.window is not None and self.patch is not None:
            raise InputError("Set window (for signals) or patch (for images), not both.")
        if self.stride is not None and self.window is None and self.patch is None:
            raise InputError("stride is the step between pieces: set window or patch as well.")
        if self.target_column is not None and self.target_path is not None:
            raise InputError("Set target_column or target_path, not both.")

    def load(self) -> Dataset:
        signals = self.signals(whole=False)
        with blamed_on(str(self.path), self._options(for_test=False)):
            return as_flat(signals).as_dataset()

    def wholes(self) -> Wholes:
        """Each image or recording whole, by its name."""
        train = self.signals(whole=True).as_whole()
        own: Config = {"targets": train.targets, "groups": train.groups}
        if (test := train.test) is not None:
            own |= {"test": test.named(), "test_targets": test.targets, "test_groups": test.groups}
        return Wholes(train.named(), channel_axis=train.layout.channel_axis, **own)

    def signals(self, whole: bool) -> Signals:
        """With `whole`, a 2-D array may be one image. Signals of several sizes are always whole."""
        is_cut = bool(self.window or self.patch)
        plane = "image" if self.patch else "either" if whole and not is_cut else "rows"
        sides = [self._side(for_test, plane) for for_test in (False, True)[: 1 + self._has_test()]]
        with blamed_on(str(self.path), self._options(for_test=False)):
            if is_cut:
                found = paired(*(side.as_whole() for side in sides))
                found = with_copies_grouped(found, self.has_given_groups())
                found = without_crops(without_tested_groups(found))
                return self._flat(paired(*map(self._cut, sides_of(found), (False, True))))
            if whole or any(len(side.by_shape()) > 1 for side in sides):
                return paired(*map(self._subset, (s.as_whole() for s in sides), (False, True)))
            return self._flat(paired(*map(self._complete, map(as_flat, sides), (False, True))))

    def has_given_groups(self) -> bool:
        return self.group_column is not None

    def _check_paths(self) -> None:
        for name in ("path", "test_path", "target_path", "test_target_path"):
            if name == "path" or vars(self)[name] is not None:
                as_path(name, vars(self)[name])

    def _has_test(self) -> bool:
        return self.test_path is not None or self.test_variable is not None

    def _has_channels(self) -> bool:
        return self.channels or self.channel_axis is not None

    def _image_sides(self) -> tuple[int, int] | None:
        return _sides("image_shape", self.image_shape)

    def _options(self, for_test: bool) -> Options:
        has_own_variable = for_test and self.test_variable is not None
        columns = (*_listed(self.target_column), *_listed(self.group_column))
        return Options(
            variable=self.test_variable if has_own_variable else self.variable,
            label_column=self.label_column,
            header=self.header,
            footer=self.footer,
            decimal=self.decimal,
            max_gigabytes=self.max_gigabytes,
            config_key="data",
            variable_option="test_variable" if for_test else "variable",
            sample_axis=self.sample_axis,
            gaps=self.gaps,
            channels=self._has_channels(),
            side_columns=tuple(column for column in columns if column not in (FOLDER, NONE)),
        )

    def _side(self, for_test: bool, plane: str) -> Signals:
        """A grid's holes are no gaps, but only the signals as a whole show which are which."""
        options, side = self._options(for_test), "test" if for_test else "training"
        lenient = replace(options, gaps="drop_positions")
        signals = joined(self._parts(for_test, plane, lenient), side)
        if self.gaps == "refuse" and gaps.have_gaps(signals).any():
            # Only the readers can say where in the file a gap is.
            signals = joined(self._parts(for_test, plane, options), side)
        if self.group_column == NONE:
            own = [f"{side} {number}" for number in range(len(signals))]
            signals = replace(signals, groups=np.array(own))
        key = "test_" * for_test + "target_variable"
        path, variable = self.test_target_path if for_test else self.target_path, vars(self)[key]
        if path := path or (variable and ((for_test and self.test_path) or self.path)):
            targets = read_column(as_path("target_path", path), variable, key)
            return replace(signals, targets=checked_entries(f"{path}", targets, len(signals)))
        return signals

    def _parts(
        self, for_test: bool, plane: str, options: Options
    ) -> Iterator[tuple[PurePath, Signals]]:
        """The signals of each file or image, by its relative path."""
        path, size = as_path("path", (for_test and self.test_path) or self.path), 0
        for file in files_of(path):
            with blamed_on(file, options):
                stored = read_stored(file, options)
                name = file.relative_to(path if path.is_dir() else path.parent)
                parts = list(self._arranged(stored, name, str(file.resolve()), plane, options))
                size += sum(8 * signals.vectors.size for _, signals in parts)
                options.check_bytes(size, "With the files before it, it takes")
            yield from parts

    def _arranged(
        self, stored: Stored, name: PurePath, source: str, plane: str, options: Options
    ) -> Iterator[tuple[PurePath, Signals]]:
        values = without_labels(stored, options)
        arrangement = Arrangement(plane, options, self._image_sides(), self.channel_axis)
        arrays = [(name, values)] if isinstance(values, np.ndarray) else []
        if isinstance(values, list):
            stored, own = replace(stored, sample_axis=None), replace(options, sample_axis=None)
            arrangement = replace(arrangement, plane="image", options=own, channel_axis=None)
            names = (PurePath(each.split(" page ")[0]) for each in stored.image_names)
            arrays = [(name if name.parts else at, v) for at, v in zip(names, values, strict=True)]
        for place, array in arrays:
            yield place, self._labelled(arrangement.signals(stored, array, source), stored, place)

    def _labelled(self, signals: Signals, stored: Stored, place: PurePath) -> Signals:
        columns = {FOLDER: np.full(len(signals), place.parent.name), **stored.columns}
        targets, groups = (
            checked_entries("The column", _entries(columns, keys), len(signals))
            for keys in (
                self.target_column,
                None if self.group_column == NONE else self.group_column,
            )
        )
        return replace(
            signals, targets=targets, groups=signals.groups if groups is None else groups
        )

    def _complete(self, signals: Signals, for_test: bool) -> Signals:
        if len(signals) == 1 and not for_test:
            kind, option, size = ("image", "patch", 8)
            if not signals.layout.is_image:
                kind, option, size = ("signal", "window", 64)
            shape = signals.layout.outward(signals.items[0]).shape
            raise InputError(
                f"It holds one {kind} of {shape_text(shape)} values, and at least two distinct "
                "signals are needed. "
                + self._options(False).advice(option, "the size of the pieces to cut it into", size)
            )
        if self.gaps == "drop_signals":
            signals = signals.take(gaps.complete(gaps.have_gaps(signals)))
        return self._subset(signals, for_test)

    def _cut(self, sources: Signals, for_test: bool) -> Signals:
        patch = _sides("patch", self.patch)
        option, sides = ("patch", patch) if patch else ("window", (int(self.window or 0),))
        for shape in (shape[2 - sources.layout.is_image :] for shape in sorted(sources.by_shape())):
            if len(shape) != len(sides):
                raise InputError(
                    f"{option} does not fit signals of {shape_text(shape)} values. "
                    "Use window for 1-D signals and patch for images."
                )
            if any(side < piece for side, piece in zip(shape, sides, strict=True)):
                raise InputError(
                    f"{option} {shape_text(sides)} is larger than a signal of {shape_text(shape)} "
                    "values. Lower it"
                    + ("." if patch else ", or set sample_axis to 1 for columns.")
                )
        size = (sources.channels, *(patch or (1, *sides)))
        pieces = Pieces(sources.items, size, (self.stride,) * 3 if self.stride else size)
        has_holes = self.gaps == "refuse" and any(np.isnan(item).any() for item in sources.items)
        is_sifted = has_holes or self.gaps == "drop_signals"
        usable = gaps.complete(pieces.have_gaps()) if is_sifted else None
        total = pieces.count() if usable is None else len(usable)
        kept = min(total - (0 if for_test else self.offset), self.count or total)
        self._options(for_test).check_bytes(
            8 * kept * math.prod(size),
            f"Unless stride is raised or count is set, {kept:,} pieces would take",
        )
        numbers = self._numbers(total, for_test)
        return pieces_as_signals(sources, pieces, numbers if usable is None else usable[numbers])

    def _flat(self, signals: Signals) -> Signals:
        signals = gaps.without_holes(signals)
        if (signals.vectors == signals.vectors[0]).all():
            found = "one signal" if len(signals) == 1 else f"{len(signals):,} signals, all equal"
            raise InputError(f"It gives {found}. At least two distinct signals are needed.")
        return signals

    def _subset(self, signals: Signals, for_test: bool) -> Signals:
        numbers = self._numbers(len(signals), for_test)
        return signals if len(numbers) == len(signals) else signals.take(numbers)

    def _numbers(self, total: int, for_test: bool) -> np.ndarray:
        """The ascending numbers of the signals to keep."""
        start = 0 if for_test else self.offset
        stop = total if self.count is None else start + self.count
        if not for_test and (stop > total or start >= total):
            raise InputError(f"It gives only {total:,} signals. Lower count or offset.")
        if self.shuffle_seed is None:
            return np.arange(start, min(stop, total))
        return np.sort(np.random.default_rng(self.shuffle_seed).permutation(total)[start:stop])


def _listed(columns: Column | list[Column] | None) -> list[Column]:
    return [] if columns is None else [columns] if isinstance(columns, str | int) else list(columns)


def _entries(
    columns: dict[Column, np.ndarray], keys: Column | list[Column] | None
) -> np.ndarray | None:
    if missing := [key for key in _listed(keys) if key not in columns]:
        raise InputError(f"It is no table, so it has no column {missing[0]!r}. Use target_path.")
    found = [columns[key] for key in _listed(keys)]
    return np.column_stack(found) if len(found) > 1 else found[0] if found else None


def _sides(name: str, value: object) -> tuple[int, int] | None:
    if value is None:
        return None
    sides: Any = [value, value] if isinstance(value, Integral) else value
    if isinstance(sides, str | bytes) or not isinstance(sides, Sequence) or len(sides) != 2:
        raise InputError(f"{name} must be a whole number or [height, width], not {value!r}.")
    return validate.whole_number(name, sides[0]), validate.whole_number(name, sides[1])
