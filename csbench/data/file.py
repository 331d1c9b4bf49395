"""The user's own signals, from a file or a folder of images."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.types import Dataset, Wholes
from csbench.data.axes import samples_first
from csbench.data.leaving_out import complete, without_gap_positions, without_labels
from csbench.data.pieces import Pieces
from csbench.data.whole_files import read_wholes
from csbench.files.options import MAX_GIGABYTES, Options, as_path, is_list, say, shape_text
from csbench.files.read import blamed_on, read_stored

Sources = np.ndarray | list[np.ndarray]


def load_signals(path: str | PathLike[str], **options: Any) -> np.ndarray:
    """Read signals as a (count, n) float64 array. The options are those of `csbench.data.File`."""
    return File(path, **options).load().signals


@dataclass(frozen=True)
class File:
    """Signals from a file of arrays, recordings or images, a table, or a folder of images.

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
    """

    path: str | PathLike[str]
    _: KW_ONLY
    test_path: str | PathLike[str] | None = None
    variable: str | None = None
    test_variable: str | None = None
    sample_axis: int | None = None
    label_column: int | str | list[int | str] | None = "auto"
    header: bool | int | str = "auto"
    footer: bool | int | str = "auto"
    decimal: str = "auto"
    window: int | None = None
    patch: int | list[int] | tuple[int, int] | None = None
    stride: int | None = None
    image_shape: list[int] | tuple[int, int] | None = None
    offset: int = 0
    count: int | None = None
    shuffle_seed: int | None = None
    max_gigabytes: float = MAX_GIGABYTES
    gaps: str = "refuse"

    def __post_init__(self) -> None:
        as_path("path", self.path)
        if self.test_path is not None:
            as_path("test_path", self.test_path)
        self._options(for_test=False)
        self._options(for_test=True)
        validate.whole_number("offset", self.offset, minimum=0)
        minima = {"sample_axis": -32, "window": 1, "stride": 1, "count": 2, "shuffle_seed": 0}
        for name, minimum in minima.items():
            if getattr(self, name) is not None:
                validate.whole_number(name, getattr(self, name), minimum, maximum=2**62)
        _sides("patch", self.patch)
        _sides("image_shape", self.image_shape)
        if self.window is not None and self.patch is not None:
            raise InputError("Set window (for signals) or patch (for images), not both.")
        if self.stride is not None and self.window is None and self.patch is None:
            raise InputError("stride is the step between pieces: set window or patch as well.")

    def load(self) -> Dataset:
        data = self._load(self.path, for_test=False)
        if self.test_path is not None or self.test_variable is not None:
            data = self._with_test(data)
        with blamed_on(as_path("path", self.path), self._options(for_test=False)):
            data = without_gap_positions(data) if self.gaps == "drop_positions" else data
            if (data.signals == data.signals[0]).all():
                count = len(data.signals)
                found = "one signal" if count == 1 else f"{count:,} signals, all equal"
                raise InputError(f"It gives {found}. At least two distinct signals are needed.")
        return data

    def wholes(self) -> Wholes:
        """Each image or recording whole, whatever its size. A folder may hold recordings too."""
        if self.window is not None or self.patch is not None or self.gaps != "refuse":
            raise InputError("Whole signals take no window, patch or gaps. Set block to cut them.")
        has_test = self.test_path is not None or self.test_variable is not None
        return Wholes(self._wholes(False), self._wholes(True) if has_test else None)

    def _wholes(self, for_test: bool) -> dict[str, np.ndarray]:
        path = as_path("path", (for_test and self.test_path) or self.path)
        wholes = read_wholes(path, self._options(for_test), _sides("image_shape", self.image_shape))
        names = list(wholes)
        return {names[at]: wholes[names[at]] for at in self._subset(len(names), for_test)}

    def _with_test(self, data: Dataset) -> Dataset:
        test = self._load(self.path if self.test_path is None else self.test_path, for_test=True)
        shapes = [each.image_shape or each.signals.shape[1:] for each in (data, test)]
        both_are_images = data.image_shape and test.image_shape
        if math.prod(shapes[0]) != math.prod(shapes[1]) or (both_are_images and len({*shapes}) > 1):
            raise InputError(
                f"The signals have {shape_text(shapes[0])} values, but the test signals have "
                f"{shape_text(shapes[1])}. Check test_path, and set label_column if only one "
                "file lost its labels."
            )
        return replace(data, test=test.signals)

    def _options(self, for_test: bool) -> Options:
        has_own_variable = for_test and self.test_variable is not None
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
        )

    def _load(self, path: str | PathLike[str], for_test: bool) -> Dataset:
        path, options = as_path("path", path), self._options(for_test)
        with blamed_on(path, options):
            stored = read_stored(path, options)
            sources = without_labels(stored, options)
            if isinstance(sources, np.ndarray):
                sources = self._arranged(sources, stored.sample_axis, options)
            elif self.patch is None:
                sources = _stacked(sources, list(stored.image_names), options)
            if self.window is None and self.patch is None:
                return self._whole(np.asarray(sources), options, for_test)
            return self._cut(sources, options, for_test)

    def _arranged(self, array: np.ndarray, known_axis: int | None, options: Options) -> np.ndarray:
        """The array as (count, ...)."""
        axis = known_axis if self.sample_axis is None else self.sample_axis
        image_shape = _sides("image_shape", self.image_shape)
        if axis is None and image_shape is None and array.squeeze().ndim == 2:
            height, width = array.squeeze().shape
            if self.patch is not None:
                return array.reshape(1, height, width)
            if height == width >= 32 and self.window is None:
                say(f"Took each row of {height}×{width} as a signal. For one image, set patch.")
        array = samples_first(array, axis, options)
        if image_shape is None:
            return array
        if array.shape[1:] not in (image_shape, (math.prod(image_shape),)):
            raise InputError(
                f"Its signals have {shape_text(array.shape[1:])} values, which does not fit "
                f"image_shape {shape_text(image_shape)}. Check that, sample_axis and label_column."
            )
        return array.reshape(len(array), *image_shape)

    def _whole(self, sources: np.ndarray, options: Options, for_test: bool) -> Dataset:
        shape = sources.shape[1:]
        if len(sources) == 1 and not for_test:
            kind, option, size = (
                ("image", "patch", 8) if len(shape) > 1 else ("signal", "window", 64)
            )
            raise InputError(
                f"It holds one {kind} of {shape_text(shape)} values, and at least two distinct "
                "signals are needed. "
                + options.advice(option, "the size of the pieces to cut it into", size)
            )
        if len(shape) > 2:
            say(f"Flattened each {shape_text(shape)} signal; it is not treated as an image.")
        if self.gaps == "drop_signals":
            sources = sources[complete(~np.isfinite(sources).reshape(len(sources), -1).all(axis=1))]
        numbers = self._subset(len(sources), for_test)
        chosen = sources if len(numbers) == len(sources) else sources[numbers]
        signals = np.ascontiguousarray(chosen.reshape(len(numbers), -1))
        return Dataset(signals, (shape[0], shape[1]) if len(shape) == 2 else None)

    def _cut(self, sources: Sources, options: Options, for_test: bool) -> Dataset:
        patch = _sides("patch", self.patch)
        option, size = ("patch", patch) if patch else ("window", (int(self.window or 0),))
        for shape in sorted({source.shape for source in sources}):
            if len(shape) != len(size):
                raise InputError(
                    f"{option} does not fit signals of {shape_text(shape)} values. "
                    "Use window for 1-D signals and patch for grey images."
                )
            if any(side < piece for side, piece in zip(shape, size, strict=True)):
                raise InputError(
                    f"{option} {shape_text(size)} is larger than a signal of {shape_text(shape)} "
                    "values. Lower it"
                    + ("." if patch else ", or set sample_axis to 1 for columns.")
                )
        pieces = Pieces(sources, size, (self.stride,) * len(size) if self.stride else size)
        usable = complete(pieces.have_gaps()) if self.gaps == "drop_signals" else None
        total = pieces.count() if usable is None else len(usable)
        kept = min(total - (0 if for_test else self.offset), self.count or total)
        options.check_bytes(
            8 * kept * math.prod(size),
            f"Unless stride is raised or count is set, {kept:,} pieces would take",
        )
        numbers = self._subset(total, for_test)
        signals, regions = pieces.cut(numbers if usable is None else usable[numbers])
        return Dataset(signals, patch, regions=regions)

    def _subset(self, total: int, for_test: bool) -> np.ndarray:
        """The ascending numbers of the signals to keep."""
        start = 0 if for_test else self.offset
        stop = total if self.count is None else start + self.count
        if not for_test and (stop > total or start >= total):
            raise InputError(f"It gives only {total:,} signals. Lower count or offset.")
        if self.shuffle_seed is None:
            return np.arange(start, min(stop, total))
        return np.sort(np.random.default_rng(self.shuffle_seed).permutation(total)[start:stop])


def _sides(name: str, value: Any) -> tuple[int, int] | None:
    if value is None:
        return None
    sides = [value, value] if isinstance(value, Integral) else value
    if not is_list(sides) or len(sides) != 2:
        raise InputError(f"{name} must be a whole number or [height, width], not {value!r}.")
    return validate.whole_number(name, sides[0]), validate.whole_number(name, sides[1])


def _stacked(images: list[np.ndarray], names: list[str], options: Options) -> np.ndarray:
    for name, image in zip(names, images, strict=True):
        if image.shape != images[0].shape:
            raise InputError(
                f"{name} is {shape_text(image.shape)}, but {names[0]} is "
                f"{shape_text(images[0].shape)}. Resize the images, or cut them into patches. "
                + options.advice("patch", "a patch's side", 8)
            )
    return np.stack(images)
