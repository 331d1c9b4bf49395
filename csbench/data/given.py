"""Signals that the caller already holds. They pass the guards that a file's do."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath, PurePosixPath

import numpy as np

from csbench.core import contracts, validate
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.signals import Signals
from csbench.core.types import Dataset, Wholes
from csbench.data.file import File
from csbench.data.joining import checked_entries
from csbench.files.options import Options, Stored
from csbench.files.read import blamed_on, read_array, read_frame


@dataclass(frozen=True, eq=False, kw_only=True)
class Given(File):
    """`values` is an array, a DataFrame, a list or a dict of arrays, a Dataset, or Wholes."""

    values: object
    path: str = "the array"
    max_gigabytes: float = 1e9

    def _check_paths(self) -> None:
        if self.test_path is not None or self.test_variable is not None:
            raise InputError("For test signals in memory, pass csbench.Dataset or csbench.Wholes.")

    def _has_test(self) -> bool:
        return isinstance(self.values, Dataset | Wholes) and self.values.test is not None

    def _side(self, for_test: bool, plane: str) -> Signals:
        signals, given = super()._side(for_test, plane), self.values
        if not isinstance(given, Dataset | Wholes):
            return signals
        names = ("test_targets", "test_groups") if for_test else ("targets", "groups")
        targets, groups = (checked_entries(name, vars(given)[name], len(signals)) for name in names)
        if groups is not None and groups.ndim > 1:
            raise InputError(f"{names[1]} must have one name or number for each signal.")
        return replace(
            signals, targets=targets, groups=signals.groups if groups is None else groups
        )

    def _parts(
        self, for_test: bool, plane: str, options: Options
    ) -> Iterator[tuple[PurePath, Signals]]:
        given = self.values
        if isinstance(given, Dataset):
            with blamed_on("the test signals" if for_test else "the signals", options):
                signals = _from_dataset(given, for_test, options)
            yield _Name(), signals
        elif isinstance(given, Wholes):
            side = given.test if for_test else given.train
            own = replace(self, channel_axis=given.channel_axis)
            yield from own.arrays(side, "image" if plane == "image" else "either", options)
        else:
            yield from self.arrays(given, plane, options)

    def arrays(
        self, given: object, plane: str, options: Options
    ) -> Iterator[tuple[PurePath, Signals]]:
        if isinstance(given, list | tuple):
            shapes = set(map(np.shape, given))
            is_stack = shapes == {()} or (len(shapes) == 1 and plane == "rows")
            given = np.ma.stack(given) if is_stack else dict(enumerate(given))
        if not isinstance(given, Mapping):
            yield _Name(), self._array(self.path, given, plane, options, may_be_stack=True)
        elif not given:
            raise InputError("The signals must be an array, or a list or a dict of arrays.")
        else:
            plane = "image" if plane == "image" else "either"
            for name, array in given.items():
                yield _Name(str(name)), self._array(f"signal {name}", array, plane, options, False)

    def _array(
        self, name: str, array: object, plane: str, options: Options, may_be_stack: bool
    ) -> Signals:
        with blamed_on(name, options := replace(options, guesses=[])):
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
            ((_, signals),) = self._arranged(stored, _Name(), f"#{id(array)}", plane, options)
        return signals


def signals_of(given: Dataset | Wholes) -> Signals:
    return Given(values=given).signals(whole=isinstance(given, Wholes))


def _from_dataset(given: Dataset, for_test: bool, options: Options) -> Signals:
    stored = _stored(given.test if for_test else given.signals, options)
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
