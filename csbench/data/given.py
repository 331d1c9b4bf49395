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
from csbench.data import gaps
from csbench.data.file import File
from csbench.data.joining import checked_entries, paired
from csbench.files.options import Options, Stored
from csbench.files.read import blamed_on, read_array, read_frame


@dataclass(frozen=True, eq=False)
class Given(File):
    """`path` is an array, a DataFrame, or a list or dict of arrays, and is read as a file is."""

    max_gigabytes: float = 1e9

    def _check_paths(self) -> None:
        if self.test_path is not None or self.test_variable is not None:
            raise InputError("For test signals in memory, pass csbench.Dataset or csbench.Wholes.")

    def _name(self) -> PurePath:
        return PurePath("the data")

    def _parts(
        self, for_test: bool, plane: str, options: Options
    ) -> Iterator[tuple[PurePath, Signals]]:
        given = _stacked(self.path) if plane == "rows" else self.path
        is_several = isinstance(given, Mapping | list | tuple)
        if is_several and not given:
            raise InputError("The signals must be an array, or a list or a dict of arrays.")
        arrays = (
            given if isinstance(given, Mapping) else dict(enumerate(given)) if is_several else {}
        )
        for name, array in (arrays or {"": given}).items():
            with blamed_on(PurePath(f"signal {name}" if is_several else "the data"), options):
                stored = _stored(array, options)
                if not is_several and np.ndim(stored.values) > 1 + (plane != "rows"):
                    stored = replace(stored, sample_axis=self._counting_axis(stored, plane))
                own = "either" if is_several and plane == "rows" else plane
                source = f"#{id(array)}"
                ((_, signals),) = self._arranged(stored, PurePath(), source, own, options)
            if is_several and len(signals) > 1 and signals.layout.is_image:
                raise InputError(
                    f"The signal {name} has shape {np.shape(array)}, and is no recording or grey "
                    "image. If it has channels, pass Wholes(..., channel_axis=AXIS)."
                )
            options.guesses.clear()
            yield _Name(str(name)), signals

    def _counting_axis(self, stored: Stored, plane: str) -> int | None:
        """The first, unless the array is one whole signal with channels."""
        has_channels = self.channels or self.channel_axis is not None
        if plane != "rows" and np.ndim(stored.values) == 3 and has_channels:
            return None
        if plane != "rows" and np.shape(stored.values)[2:] in ((3,), (4,)):
            raise InputError(
                f"An array of shape {np.shape(stored.values)} looks like a colour image. Pass "
                "Wholes([image], channel_axis=-1), or make it grey."
            )
        return 0


def given(values: object, **options: object) -> Given:
    """For a config, whose `path` names only files."""
    return Given(values, **options)  # type: ignore[arg-type]


def signals_of(given: Dataset | Wholes) -> Signals:
    if isinstance(given, Wholes):
        sides = [
            Given(side, channel_axis=given.channel_axis).signals(whole=True)  # type: ignore[arg-type]
            for side in (given.train, given.test)
            if side is not None
        ]
        if isinstance(given.train, np.ndarray) and given.train is given.test:
            sides[1] = sides[0]
    else:
        sides = _flat_sides(given)
    entries = ((given.targets, given.groups), (given.test_targets, given.test_groups))
    for at, (side, prefix) in enumerate(zip(sides, ("", "test_"), strict=False)):
        targets = checked_entries(f"{prefix}targets", entries[at][0], len(side))
        groups = checked_entries(f"{prefix}groups", entries[at][1], len(side))
        if groups is not None and groups.ndim > 1:
            raise InputError(f"{prefix}groups must have one name or number for each signal.")
        sides[at] = replace(side, targets=targets, groups=side.groups if groups is None else groups)
    return paired(*sides) if sides[0].is_whole else gaps.without_holes(paired(*sides))


def _flat_sides(given: Dataset) -> list[Signals]:
    shape = given.image_shape
    options = Options(gaps="drop_positions", max_gigabytes=math.ulp(0) ** -0.5)
    read = [None if s is None else _stored(s, options) for s in (given.signals, given.test)]
    values = [stored and np.asarray(stored.values) for stored in read]
    if values[0].ndim == 3:  # type: ignore[union-attr]
        shape = shape or values[0].shape[1:]  # type: ignore[union-attr]
        values = [v if v is None else v.reshape(len(v), -1) for v in values]
    # The holes that all images share pass the check as zeros.
    holes = shape is not None and np.isnan(values[0]).all(axis=0)  # type: ignore[arg-type]
    train, test = (v if v is None or not np.any(holes) else np.where(holes, 0, v) for v in values)
    data = contracts.checked_dataset(replace(given, signals=train, test=test, image_shape=shape))
    layout = Layout.of(data.image_shape, data.signals.shape[1])
    grid = layout.shape or ()
    coordinates = {k: _coordinate(k, v, grid) for k, v in (given.coordinates or {}).items()}
    sides = [
        Signals(
            np.where(holes, np.nan, vectors).reshape(-1, *grid)
            if np.any(holes)
            else vectors.reshape(-1, *grid),
            replace(layout, coordinates=coordinates, full_scale=stored.full_scale),
        )
        for vectors, stored in zip((data.signals, data.test), read, strict=True)
        if vectors is not None and stored
    ]
    return [replace(sides[0], regions=data.regions, sources=data.sources), *sides[1:]]


def _coordinate(name: str, values: object, grid: tuple[int, ...]) -> np.ndarray:
    array = np.array(values, ndmin=3)
    array = array.reshape(grid) if array.size == math.prod(grid) else array
    if array.ndim > 3 or any(a not in (1, b) for a, b in zip(array.shape, grid, strict=True)):
        raise InputError(
            f"The coordinate {name} has shape {np.shape(values)}, which does not broadcast "
            f"against a signal's (channels, height, width), {grid}."
        )
    return array


def _stacked(given: object) -> object:
    """A list of equally large arrays as one."""
    if isinstance(given, list | tuple) and len({np.shape(each) for each in given}) == 1:
        return np.ma.stack(given) if any(map(np.ma.is_masked, given)) else np.asarray(given)
    return given


def _stored(values: object, options: Options) -> Stored:
    import pandas as pd

    if isinstance(values, pd.DataFrame):
        return read_frame(values, options)
    return read_array(validate.array("The signals", values), options)


class _Name(PurePosixPath):
    """A key of the caller's, which has no folder and no extension."""

    @property
    def stem(self) -> str:
        return str(self) if self.parts else "signal"
