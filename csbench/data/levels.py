"""What training signals say is no signal: baselines, dropouts, and constant or wild signals."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from csbench.core.linalg import norms
from csbench.core.signals import Signals

# A level of so many standard deviations dwarfs the variation. Where an image's format says what
# black is, it takes more than the palest photographs have.
DWARFING, DWARFING_IN_A_FORMAT = 4, 12
# More than this share of the values are a part of the signals, and no dropouts.
MOST_DROPOUTS = 0.2
# A signal is wild if it swings so many times as far as all but a few.
WILD = 10
# Below this share of the usual spread, a signal is as good as constant.
FAINT = 0.01


class Moments(NamedTuple):
    """With a row for each signal and a column for each channel. Holes count for nothing."""

    counts: np.ndarray
    means: np.ndarray
    deviations: np.ndarray
    swings: np.ndarray  # The greatest distance from the mean, and exactly 0 for a constant.

    @classmethod
    def of(cls, stacks: list[np.ndarray]) -> "Moments":
        return cls(*map(np.concatenate, zip(*map(_moments, stacks), strict=True)))

    def of_some(self, is_chosen: np.ndarray) -> "Moments":
        """Of all, if none is chosen."""
        return Moments(*(each[is_chosen] for each in self)) if is_chosen.any() else self

    @property
    def spreads(self) -> np.ndarray:
        """Each signal's standard deviation about the means of its channels."""
        return norms(self.deviations) / np.sqrt(self.deviations.shape[1])

    @property
    def centre(self) -> np.ndarray:
        """Each channel's mean."""
        return (self.means * self._shares).sum(axis=0)

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """For each channel, the root mean square of a number that each signal has."""
        return norms((np.abs(values) * np.sqrt(self._shares)).T)

    @property
    def _shares(self) -> np.ndarray:
        return self.counts / np.maximum(self.counts.sum(axis=0), 1)


class Levels:
    """`usual` are the training signals that set the scale: those neither constant nor wild.

    `baseline` has an entry for each channel. Unless `zero_level` gives it, it is found in the data,
    and a signal whose level lies far from it has a baseline of its own.
    """

    def __init__(self, train: Signals, zero_level: float | tuple[float, ...] | None = None) -> None:
        self._train, self._is_auto = train, zero_level is None
        self._times = DWARFING_IN_A_FORMAT if train.layout.full_scale else DWARFING
        own = Moments.of(train.stacks)
        self._varies = own.spreads > 0
        varying, own = _some(train, self._varies), own.of_some(self._varies)
        self._marks = _marks_of_dropouts(varying.stacks, self._times)
        own = self._moments(varying.stacks) if self._has_dropouts(varying).any() else own
        is_usual = ~_wild(own.swings.max(axis=1))
        self.usual, own = _some(varying, is_usual), own.of_some(is_usual)
        self.moments = own
        within, between = own.pooled(own.deviations), own.pooled(own.means - own.centre)
        self._centre, deviation = own.centre, np.hypot(within, between)
        is_common = np.abs(own.centre) > self._times * deviation
        # A short window may lie far out just because its recording wanders.
        self._deviation = np.maximum(deviation, within * (1 if train.is_whole else 3))
        # Patches and windows are often far brighter than they vary, so only their scatter counts.
        levels = np.where(is_common | (not train.is_whole), between, own.pooled(own.means))
        self._is_scattered = (levels > self._times * within) & (within > 0)
        has_one = is_common | self._is_scattered
        self.baseline = np.where(has_one, own.centre, 0) if has_one.any() else 0 * within
        if zero_level is not None:
            self.baseline = np.full(train.channels, zero_level)

    @functools.cached_property
    def sound(self) -> Signals:
        """The signals to learn from, with their dropouts filled in."""
        kept = self.usual if self._train.is_whole else self._without_strays()
        # Dead pixels and borders, which most signals have, must be learned.
        is_recording = kept.is_whole and not kept.layout.is_image
        is_filled = 0 < self._has_dropouts(kept).mean() <= (1 if is_recording else 0.5)
        return kept.map(self._filled) if is_filled else kept

    @property
    def is_plain(self) -> bool:
        """Whether the sound signals, less the baseline, are all signal."""
        has_wild = len(self.usual) < self._varies.sum()
        has_own = self._is_own(self.moments).any()
        return not (has_wild or has_own or self._has_dropouts(self.usual).any())

    @property
    def variation(self) -> Signals:
        """The usual signals, less what is no signal."""
        return self.usual.map(lambda values: values - self.under(values))

    def under(self, values: np.ndarray) -> np.ndarray:
        """What is no signal in one signal or a stack: its baseline, and any dropouts."""
        own = self._moments([values.reshape(-1, *values.shape[-3:])])
        levels = np.where(self._is_own(own), own.means, self.baseline)
        levels = levels.reshape(*values.shape[:-2], 1, 1)
        return (
            np.where(is_lost, values, levels) if (is_lost := self._lost(values)).any() else levels
        )

    def notes(self) -> Iterator[str]:
        if strays := len(self._train) - len(self.sound):
            yield f"Not trained on, as constant or wild: {strays} of {len(self._train)} signals."
        if self._has_dropouts(self.usual).any():
            yield "Some training signals have dropouts, which set no baseline, peak or noise power."
        if (wild := self._varies.sum() - len(self.usual)) > 0:
            yield f"Too wild to set the baseline, the peak or the noise power: {wild} signals."
        if self._is_own(self.moments).any():
            yield "Signals have baselines of their own, which count as no signal."

    def _is_own(self, own: Moments) -> np.ndarray:
        usual = np.maximum(self._deviation, own.deviations)
        is_far = np.abs(own.means - self._centre) > self._times * usual
        return (is_far | self._is_scattered) & self._is_auto

    def _lost(self, values: np.ndarray) -> np.ndarray:
        return _is_marked(values, self._marks)

    def _moments(self, stacks: list[np.ndarray]) -> Moments:
        return Moments.of(_without(stacks, self._marks))

    def _has_dropouts(self, signals: Signals) -> np.ndarray:
        return np.hstack([self._lost(stack).any(axis=(1, 2, 3)) for stack in signals.stacks])

    def _without_strays(self) -> Signals:
        """Of flat signals, where a wild one costs only one direction, and may be a rare event.

        A constant one within the others' reach is as good as any, like a patch of sky.
        """
        reach = (np.abs(self.moments.means - self._centre) + self.moments.swings).max(axis=0)
        distances = np.abs(self._train.stacks[0][:, :, 0, 0] - self._centre)
        is_kept = self._varies | (distances <= reach * (1 + 1e-9)).all(axis=1)
        return _some(self._train, is_kept) if is_kept.sum() > 1 else self._train

    def _filled(self, values: np.ndarray) -> np.ndarray:
        own = self._moments([values.reshape(-1, *values.shape[-3:])])
        means = np.where(own.counts > 0, own.means, self._centre).reshape(*values.shape[:-2], 1, 1)
        return np.where(self._lost(values), means, values)


def _moments(stack: np.ndarray) -> tuple[np.ndarray, ...]:
    rows = stack.reshape(-1, stack.shape[2] * stack.shape[3])
    is_known = ~np.isnan(rows)
    counts, first = is_known.sum(axis=1), rows[np.arange(len(rows)), is_known.argmax(axis=1)]
    # About one of its own values, a constant leaves no rounding.
    changes = np.where(is_known, rows - first[:, None], 0.0)
    shifts = changes.sum(axis=1) / np.maximum(counts, 1)
    sizes = np.abs(np.subtract(changes, shifts[:, None], out=changes, where=is_known))
    swings = sizes.max(axis=1)
    sizes /= np.where(swings > 0, swings, 1)[:, None]  # Squares may overflow.
    deviations = swings * np.sqrt(np.einsum("ij,ij->i", sizes, sizes) / np.maximum(counts, 1))
    found = counts, np.nan_to_num(first + shifts), deviations, swings
    return tuple(each.reshape(stack.shape[:2]) for each in found)


def _marks_of_dropouts(stacks: list[np.ndarray], times: float) -> np.ndarray:
    """What lost samples read: a row for each such value, with NaN for channels that lack it.

    Only on a baseline can they be told from the signal. They are 0, or a rail far from all else.
    """
    zero = np.zeros((1, stacks[0].shape[1]))
    rails = _ends(rest := _without(stacks, zero))
    inner = _ends(_without(rest, rails))
    gaps = np.abs(rails - inner)
    marks = np.vstack([zero, np.where(gaps > (inner[1] - inner[0]) / 2, rails, np.nan)])
    known = Moments.of(_without(stacks, marks))
    nearest = np.abs(known.means).min(axis=0, where=known.counts > 0, initial=np.inf)
    within, counts = known.pooled(known.deviations), known.counts.sum(axis=0)
    lost = sum(_is_marked(stack, marks).sum(axis=(0, 2, 3)) for stack in stacks)
    is_few = lost <= MOST_DROPOUTS * (lost + counts)
    is_far = np.vstack([nearest, np.minimum(gaps, nearest)]) > times * within
    return np.where(is_far & is_few & (within > 0), marks, np.nan)


def _is_marked(values: np.ndarray, marks: np.ndarray) -> np.ndarray:
    is_marked = np.zeros(values.shape, bool)
    for mark in marks[~np.isnan(marks).all(axis=1)]:
        is_marked |= values == mark[:, None, None]
    return is_marked


def _without(stacks: list[np.ndarray], marks: np.ndarray) -> list[np.ndarray]:
    return [np.where(_is_marked(stack, marks), np.nan, stack) for stack in stacks]


def _ends(stacks: list[np.ndarray]) -> np.ndarray:
    """A row of each channel's least value, and one of its greatest."""
    return np.array(
        [
            end.reduce([end.reduce(stack.real, axis=(0, 2, 3)) for stack in stacks])
            for end in (np.fmin, np.fmax)
        ]
    )


def _wild(swings: np.ndarray) -> np.ndarray:
    few = min(len(swings) // 4, 3 + len(swings) // 100)
    limit = np.sort(swings)[-1 - few]
    # Where most signals are as good as empty, the few that are not are the data.
    return (swings > WILD * limit) & (np.median(swings) > FAINT * limit)


def _some(signals: Signals, is_chosen: np.ndarray) -> Signals:
    """All of them, if none is chosen."""
    is_part = is_chosen.any() and not is_chosen.all()
    return signals.take(np.flatnonzero(is_chosen)) if is_part else signals
