"""The values that pass between layers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from csbench.core import saving, validate
from csbench.core.patterns import integer_pattern

# Plain values by name, as YAML or JSON holds them: a config, a manifest, or a row of a table.
Config = dict[str, Any]

# The key under which a config names a part's class.
TARGET = "_target_"


@dataclass(frozen=True, eq=False)
class Design:
    """A sensing matrix Φ (rows × n), and what its designer has to say about it.

    `info` holds numbers, text, lists and arrays. Built-in designers set `info["status"]`.
    """

    matrix: np.ndarray
    info: Config = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "matrix", validate.dense(self.matrix))

    @property
    def pattern(self) -> np.ndarray:
        """The matrix without its `gain`: as `info` has it, or else as integers if it can be."""
        return self._parted()[0]

    @property
    def gain(self) -> float:
        """The factor by which `matrix` is `pattern`."""
        return self._parted()[1]

    def _parted(self) -> tuple[np.ndarray, float]:
        if "pattern" in self.info and "gain" in self.info:
            return np.asarray(self.info["pattern"]), float(self.info["gain"])
        return integer_pattern(np.asarray(self.matrix)) or (self.matrix, 1.0)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole design (.npz), or the matrix alone (.npy, .mat, .csv)."""
        saving.save(path, self.matrix, self.info)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Design:
        """Read a design that `save` wrote as .npz."""
        return cls(*saving.load(path))


@dataclass(frozen=True, eq=False)
class Recovery:
    """Recovered signals, one a row, and a status for each.

    A status is "ok", "fallback" (solved, by the second solver), or a word for what went wrong.
    Rows are finite whatever their status, so that no failure can drop out of an average.
    `expected_mse` forecasts each signal's mean squared error, and `margin` is half the width of a
    90% interval for each value. A codec that had training signals gives both.
    """

    signals: np.ndarray
    status: tuple[str, ...]
    expected_mse: np.ndarray | None = None
    margin: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """Signals, one a row.

    `image_shape` is (height, width) when each signal is an image flattened row by row, and
    (channels, height, width) when it is several channels, one after the other.
    `test` holds signals that came already set aside for testing.
    `regions` says where windows or patches were cut, so that a split can keep overlapping ones
    together: integers of shape (count, axes, 2), a start and a stop along each axis. The first
    axis numbers the source, so a window of source 3 is [[3, 4], [start, stop]].
    `sources` holds, by name, the whole recordings or images that `signals` were cut from.
    `targets` holds a class or quantities for each signal, and `groups` its patient or subject: no
    split parts a group. `test_targets` and `test_groups` are those of `test`.
    `coordinates` holds named arrays that broadcast against one signal, such as its wavelengths.
    """

    signals: np.ndarray
    image_shape: tuple[int, ...] | None = None
    test: np.ndarray | None = None
    regions: np.ndarray | None = None
    sources: dict[str, np.ndarray] | None = None
    _: KW_ONLY
    targets: np.ndarray | None = None
    test_targets: np.ndarray | None = None
    groups: np.ndarray | None = None
    test_groups: np.ndarray | None = None
    coordinates: Mapping[str, ArrayLike] | None = None


@dataclass(frozen=True, eq=False)
class Wholes:
    """Whole recordings (1-D) or images (2-D) of any sizes.

    Each side is a list of arrays, or a dict of them by name. With `channel_axis`, each array has
    one more axis, of colours, leads or bands that belong together. `targets` and `groups` are as
    in a `Dataset`.
    """

    train: Mapping[str, ArrayLike] | Sequence[ArrayLike] | np.ndarray
    test: Mapping[str, ArrayLike] | Sequence[ArrayLike] | np.ndarray | None = None
    channel_axis: int | None = None
    _: KW_ONLY
    targets: ArrayLike | None = None
    test_targets: ArrayLike | None = None
    groups: ArrayLike | None = None
    test_groups: ArrayLike | None = None
