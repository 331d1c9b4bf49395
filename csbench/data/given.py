"""Signals that the caller already holds. They pass the guards that a file's do."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath, PurePosixPath

import numpy as np
from numpy.typing import ArrayLike

from csbench.core import contracts, validate
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.signals import Signals
from csbench.core.types import Dataset, Wholes
from csbench.data.file import File
from csbench.data.joining import checked_entries
from csbench.data.labels import without_labels
from csbench.files.options import Options, Stored
from csbench.files.read import blamed_on, read_array, read_frame

# The fields of a Dataset or Wholes, and the options that say the same.
_SAID_BY = {
    "groups": ["group_column"],
    "test_groups": ["group_column"],
    "targets": ["target_column", "target_path"],
    "test_targets": ["target_column", "test_target_path"],
    "channel_axis": ["channel_axis"],
    "image_shape": ["image_shape"],
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Given(File):
    """`values` is an array, a DataFrame, a list or a dict of arrays, a Dataset, or Wholes."""

    values: object
    path: str = "the array"
    max_gigabytes: float = 1e9

    def has_given_groups(self) -> bool:
        names = ("groups", "test_groups")[: 1 + self._has_test()]
        return super().has_given_groups() or all(self._field(name) is not None for name in names)

    def _field(self, name: str) -> ArrayLike | None:
        """Of a Dataset or Wholes."""
        return vars(self.values).get(name) if isinstance(self.values, Dataset | Wholes) else None

    def _check_paths(self) -> None:
        if self.test_path is not None or self.test_variable is not None:
            raise InputError("For test signals in memory, pass csbench.Dataset or csbench.Wholes.")
        for name, options in _SAID_BY.items():
            for option in (option for option in options if vars(self)[option] is not None):
                if self._field(name) is not None:
                    raise InputError(f"Give the data's {name} or data.{option}, not both.")
        if isinstance(self.values, Dataset) and (self.sample_axis or self._has_channels()):
            raise InputError(
                "A Dataset has a signal in each row, and any channels in its image_shape. To set "
                "data.sample_axis or data.channels, pass a plain array or csbench.Wholes."
            )

    def _has_test(self) -> bool:
        return self._field("test") is not None

    def _side(self, for_test: bool, plane: str) -> Signals:
        signals = super()._side(for_test, plane)
        names = ("test_targets", "test_groups") if for_test else ("targets", "groups")
        targets, groups = (checked_entries(name, self._field(name), len(signals)) for name in names)
        if groups is not None and groups.ndim > 1:
            raise InputError(f"{names[1]} must have one name or number for each signal.")
        signals = signals if targets is None else replace(signals, targets=targets)
        return signals if groups is None else replace(signals, groups=groups)

    def _parts(
        self, for_test: bool, plane: str, options: Options
    ) -> Iterator[tuple[PurePath, Signals]]:
        given, noun = self.values, "test signal" if for_test else "signal"
        if isinstance(given, Dataset):
            with blamed_on(f"the {noun}s", options):
                stored = _stored(given.test if for_test else given.signals, options)
                if options.label_columns:
                    stored = replace(stored, values=without_labels(stored, options))
                given = replace(given, image_shape=self._image_sides() or given.image_shape)
                signals = self._labelled(_from_dataset(given, stored, for_test), stored, _Name())
            yield _Name(), signals
        elif isinstance(given, Wholes):
            side, axis = given.test if for_test else given.train, given.channel_axis
            own = self if axis is None else replace(self, channel_axis=axis, values=side)
            yield from own.arrays(side, noun, "image" if plane == "image" else "either", options)
        else:
            yield from self.arrays(given, noun, plane, options)

    def arrays(
        self, given: object, noun: str, plane: str, options: Options
    ) -> Iterator[tuple[PurePath, Signals]]:
        if isinstance(given, list | tuple):
            shapes = set(map(np.shape, given))
            is_stack = shapes == {()} or (len(shapes) == 1 and plane == "rows")
            given = np.ma.stack(given) if is_stack else dict(enumerate(given))
        if not isinstance(given, Mapping):
            name = self.path if noun == "signal" else "the test array"
            yield _Name(), self._array(name, given, plane, options, may_be_stack=True)
        elif not given:
            raise InputError("The signals must be an array, or a list or a dict of arrays.")
        else:
            plane = "image" if plane == "image" else "either"
            for name, array in given.items():
                yield _Name(str(name)), self._array(f"{noun} {name}", array, plane, options, False)

    def _array(
        self, name: str, array: object, plane: str, options: Options, may_be_stack: bool
    ) -> Signals:
        with blamed_on(name, options):
            stored, has_channels = _stored(array, options), self._has_channels()
            shape = np.shape(stored.values)
            if len(shape) > 2 + has_channels and plane != "rows":
                if not may_be_stack or (shape[-1] in (3, 4) and not has_channels):
                    raise InputError(
                        f"Its shape is {shape}, and it is no recording or grey image. For a colour "
                        "image or other channels, pass Wholes([...], channel_axis=-1)."
                    )
                stored = replace(stored, sample_axis=0)
            elif len(shape) > 1 and plane == "rows":
                stored = replace(stored, sample_axis=0)
            elif plane == "either":  # Its shape is the caller's word, and no guess.
                stored = replace(stored, image_names=[name])
            ((_, signals),) = self._arranged(stored, _Name(), name, plane, options)
        return signals


def signals_of(given: Dataset | Wholes) -> Signals:
    return Given(values=given).signals(whole=isinstance(given, Wholes))


def _from_dataset(given: Dataset, stored: Stored, for_test: bool) -> Signals:
    values, shape = np.asarray(stored.values), given.image_shape
    if values.ndim == 3:
        values, shape = values.reshape(len(values), -1), shape or values.shape[1:]
    own = Dataset(values) if for_test else replace(given, test=None)
    is_fitting = not for_test or math.prod(shape or ()) == values.shape[-1]
    own = replace(own, signals=np.nan_to_num(values), image_shape=shape if is_fitting else None)
    checked = contracts.checked_dataset(own)
    layout = Layout.of(checked.image_shape, values.shape[1])
    grid = layout.shape or ()
    coordinates = {k: _coordinate(k, v, grid) for k, v in (checked.coordinates or {}).items()}
    layout = replace(layout, coordinates=coordinates, full_scale=stored.full_scale)
    items = values.reshape(len(values), *grid)
    return Signals(items, layout, regions=checked.regions, sources=checked.sources)


def _coordinate(name: str, values: object, grid: tuple[int, ...]) -> np.ndarray:
    array = np.array(values, ndmin=3)
    array = array.reshape(grid) if array.size == math.prod(grid) else array
    if array.ndim > 3 or any(a not in (1, b) for a, b in zip(array.shape, grid, strict=True)):
        raise InputError(
            f"The coordinate {name} has shape {array.shape}, which does not broadcast "
            f"against a signal's (channels, height, width), {grid}."
        )
    return array


def _stored(values: object, options: Options) -> Stored:
    import pandas as pd

    if isinstance(values, pd.DataFrame):
        return read_frame(values, options)
    return read_array(validate.array("It", values), options)


class _Name(PurePosixPath):
    """A key of the caller's, which has no folder and no extension."""

    @property
    def stem(self) -> str:
        return str(self) if self.parts else ""
