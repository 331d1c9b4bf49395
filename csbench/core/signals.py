"""Signals with all that is known of them. Arrays, files, `Dataset` and `Wholes` all become this."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from csbench.core.layout import Layout, Shape
from csbench.core.types import Dataset

Items = np.ndarray | list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Signals:
    """Each of `items` is (channels, height, width).

    *Flat* signals are one array. If their grid has holes, they hold only its values, in one row.
    *Whole* signals are a list, always have `names`, may differ in size, and are NaN in any holes.
    `names`, `groups`, `targets` and `regions` have an entry for each; `Dataset` explains the rest.
    """

    items: Items
    layout: Layout
    names: np.ndarray | None = None
    groups: np.ndarray | None = None
    targets: np.ndarray | None = None
    regions: np.ndarray | None = None
    sources: dict[str, np.ndarray] | None = None
    test: Signals | None = None

    def __len__(self) -> int:
        return len(self.items)

    @property
    def is_whole(self) -> bool:
        return isinstance(self.items, list)

    @property
    def is_complex(self) -> bool:
        return np.iscomplexobj(self.items[0])

    @property
    def channels(self) -> int:
        return len(self.items[0])

    @property
    def size(self) -> int:
        """The values in all of them."""
        return sum(stack.size for stack in self.stacks)

    @property
    def vectors(self) -> np.ndarray:
        """One signal a row, if they are of one size."""
        return np.reshape(self.items, (len(self), -1))

    @property
    def stacks(self) -> list[np.ndarray]:
        """All the values, as arrays of shape (count, channels, height, width)."""
        return [item[None] for item in self.items] if self.is_whole else [np.asarray(self.items)]

    def by_shape(self) -> dict[Shape, np.ndarray]:
        """The numbers of the signals of each shape."""
        if not self.is_whole:
            return {self.items[0].shape: np.arange(len(self))}
        numbers = defaultdict(list)
        for number, item in enumerate(self.items):
            numbers[item.shape].append(number)
        return {shape: np.array(each) for shape, each in numbers.items()}

    def named(self) -> dict[str, np.ndarray]:
        """Whole signals by name, with the axes that the user's arrays have."""
        assert self.names is not None
        return dict(zip(self.names.tolist(), map(self.layout.outward, self.items), strict=True))

    def take(self, numbers: np.ndarray) -> Signals:
        """Some of them, without the test signals."""
        items = self.items
        chosen = [items[at] for at in numbers] if isinstance(items, list) else items[numbers]
        entries = (self.names, self.groups, self.targets, self.regions)
        names, groups, targets, regions = (e if e is None else e[numbers] for e in entries)
        return Signals(chosen, self.layout, names, groups, targets, regions, self.sources)

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> Signals:
        """With other values. The function gets one signal, or a stack of them."""
        items = self.items
        changed = list(map(function, items)) if isinstance(items, list) else function(items)
        return replace(self, items=changed)

    def as_whole(self) -> Signals:
        if self.is_whole:
            return self
        items, layout = list(self.layout.on_grid(self.vectors)), replace(self.layout, mask=None)
        names = np.arange(len(self)).astype(str) if self.names is None else self.names
        test = self.test and self.test.as_whole()
        return Signals(items, layout, names, self.groups, self.targets, test=test)

    def as_dataset(self) -> Dataset:
        """Flat signals as methods get them."""
        test = self.test
        return Dataset(
            self.vectors,
            self.layout.image_shape,
            None if test is None else test.vectors,
            self.regions,
            self.sources,
            targets=self.targets,
            test_targets=None if test is None else test.targets,
            groups=self.groups,
            test_groups=None if test is None else test.groups,
        )
