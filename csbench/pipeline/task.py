"""One trial's split, and what its methods may learn from. It is the same for every method."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from csbench.core.errors import InputError
from csbench.core.layout import Layout, Shape
from csbench.core.practice import Practice, spared_share
from csbench.core.seeds import derive_seed
from csbench.core.signals import Signals
from csbench.core.types import Dataset
from csbench.data.levels import Levels, Moments
from csbench.data.pieces import crops, filled, random_pieces
from csbench.data.scale import largest_range
from csbench.data.split import independent_groups, split
from csbench.secants import Secants

# With no block, a learner's `signals` are pieces with sides of at most this.
PIECE_SIDE = 8
# An operator's noise and converter are set on training crops of about so many values in all.
EXAMPLE_VALUES = 2**22


@dataclass(frozen=True)
class Trial:
    """With a `validation` share, it is the rehearsal of a trial, within its training signals.

    That share of them is then held out, and the trial's test signals play no part. Whole signals
    are measured in blocks of `block`, or else at once. A `zero_level` of None is found in the data.
    """

    seed: int
    number: int
    holdout: float
    secants: int | None
    validation: float | None = None
    block: Shape | None = None
    pieces: int = 20_000
    zero_level: float | tuple[float, ...] | None = 0.0
    # Whether each class has the same share on both sides of a split.
    stratified: bool = False

    def seed_for(self, purpose: str) -> int:
        return derive_seed(self.seed, self.number, purpose)

    def sides(self, data: Signals) -> tuple[Signals, Signals | None]:
        train, held_out = split(
            data, self.holdout, self.seed_for("split"), "holdout", self.stratified
        )
        if self.validation is not None:
            return split(
                train, self.validation, self.seed_for("validation"), "validation", self.stratified
            )
        return train, held_out

    # Cells come trial by trial, so a worker needs only the latest trial and its variants.
    @functools.lru_cache(maxsize=3)  # noqa: B019
    def task(self, data: Signals) -> "Task":
        return Task(self, *self.sides(data))


@dataclass(frozen=True, eq=False)
class Task:
    """`train` and `held_out` are in the data's units. What methods get is less the `zero_level`."""

    trial: Trial
    train: Signals
    held_out: Signals | None

    @functools.cached_property
    def levels(self) -> Levels:
        return Levels(self.train, self.trial.zero_level)

    @property
    def zero_level(self) -> np.ndarray:
        """For each channel."""
        return self.levels.baseline

    @functools.cached_property
    def pieces(self) -> Signals:
        """Flat training signals, read-only: the signals themselves, or blocks cut from them."""
        train, level = self.levels.sound, self.zero_level[:, None, None]
        if level.any():
            own = level if len(level) > 1 else level.item()
            sources = train.sources and {name: each - own for name, each in train.sources.items()}
            train = replace(train.map(lambda values: values - level), sources=sources)
        train = self._cut(train).map(_read_only)
        sources = train.sources and {k: _read_only(v) for k, v in train.sources.items()}
        return replace(train, sources=sources)

    @functools.cached_property
    def variation(self) -> np.ndarray:
        """Pieces, one a row, whose power is that of the signal in an SNR."""
        levels = self.levels
        return self.dataset.signals if levels.is_plain else self._cut(levels.variation).vectors

    @functools.cached_property
    def range(self) -> float:
        """The peak of signals that have no format."""
        return largest_range(self.levels.variation)

    @functools.cached_property
    def mean(self) -> np.ndarray:
        """The best guess with no measurement: the mean signal, or each channel's mean value."""
        train = self.levels.sound
        if train.is_whole:
            return Moments.of(train.stacks).centre[:, None, None]
        return np.mean(train.items, 0)

    @functools.cached_property
    def dataset(self) -> Dataset:
        return self.pieces.as_dataset()

    @functools.lru_cache(maxsize=2)  # noqa: B019
    def within(self, share: float, keeps_level: bool = False) -> "Task":
        """The task of its training signals alone, with that share of them held out."""
        try:
            sides = split(self.train, share, self.trial.seed_for("rehearsal"), "validation")
        except InputError:
            raise InputError(
                "There are too few training signals, or too few groups of them, to spare some for "
                "validation."
            ) from None
        level = 0.0 if keeps_level else tuple(self.zero_level)
        return Task(replace(self.trial, zero_level=level), *sides)

    @property
    def spared(self) -> "Task":
        """The one that a network trains and validates on."""
        least = 0 if self.train.is_whole else min(2.5 / len(self.train), 0.5)
        return self.within(max(spared_share(self.train.size), least))

    def practice(self) -> Practice:
        own, level = self.spared, self.zero_level[:, None, None]
        sides = own.levels.sound, own.tested(None)
        train, validation = (
            side.map(lambda values: filled(values) - level).items for side in sides
        )
        return Practice(train, validation, own.dataset.signals, self.trial.seed_for("training"))

    @functools.cached_property
    def secants(self) -> Secants:
        groups, seed = independent_groups(self.pieces, self.pieces), self.trial.seed_for("secants")
        return Secants(self.dataset.signals, self.trial.secants, seed, groups)

    @functools.lru_cache(maxsize=2)  # noqa: B019
    def held_out_secants(self, count: int | None) -> Secants | None:
        if self.held_out is None or self.held_out.is_whole:
            return None
        return Secants(self.held_out.vectors, count, self.trial.seed_for("held-out secants"))

    def tested(self, limit: int | None) -> Signals:
        """With none held out, the training signals stand in."""
        pool = self.train if self.held_out is None else self.held_out
        order = np.random.default_rng(self.trial.seed_for("test signals")).permutation(len(pool))
        return pool.take(np.sort(order[:limit]) if pool.is_whole else order[:limit])

    def layout(self, shape: Shape) -> Layout:
        """Of what a matrix measures at a time, in a signal of this shape."""
        layout = self.train.layout
        return layout.of_block(self.trial.block or shape) if self.train.is_whole else layout

    def examples(self, layout: Layout) -> np.ndarray:
        """Training signals of that layout, one a row: the pieces, or else mirrored crops."""
        if layout.shape == self.pieces.layout.shape or layout.shape is None:
            return self.dataset.signals
        rng = np.random.default_rng(self.trial.seed_for("examples"))
        count = np.clip(EXAMPLE_VALUES // math.prod(layout.shape), 4, 256)
        found = crops(list(self.levels.sound.items), layout.shape, count, rng)
        return (found - self.zero_level[:, None, None]).reshape(count, -1)

    def _cut(self, train: Signals) -> Signals:
        if not train.is_whole:
            return train
        channels, *sides = train.items[0].shape
        height, width = (max(min(side - 1, PIECE_SIDE), 1) for side in sides)
        size, seed = self.trial.block or (channels, height, width), self.trial.seed_for("pieces")
        train = train if self.trial.block else train.map(filled)
        return random_pieces(train, size, self.trial.pieces, seed)


def block_of(sides: list[int], data: Signals) -> Shape:
    """From a config's side, or height and width."""
    if len(sides) > 1 + data.layout.is_image:
        raise InputError("block is a recording's length, or an image's side or [height, width].")
    return data.channels, sides[0] if data.layout.is_image else 1, sides[-1]


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
