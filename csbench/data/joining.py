"""Signals from several files or arrays as one set, and training signals with their test signals."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePath

import numpy as np
from numpy.typing import ArrayLike

from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.targets import unboxed
from csbench.files.options import shape_text


def joined(parts: Iterable[tuple[PurePath, Signals]], side: str) -> Signals:
    """Named by their files' stems. A file with several gives STEM_0, STEM_1 and so on.

    Of several files, each is a group: if it is no subject, that errs on the hard side. `side` keeps
    a test file apart from a training file of the same name.
    """
    paths, sets = zip(*parts, strict=True)
    stems, counts = Counter(path.stem for path in set(paths)), Counter[PurePath]()
    owners = [path for path, signals in zip(paths, sets, strict=True) for _ in signals.items]
    totals, names = Counter(owners), []
    for path in owners:
        stem = path.stem if stems[path.stem] == 1 else path.as_posix()
        number = str(counts[path]) if totals[path] > 1 or not stem else ""
        names.append("_".join(filter(None, (stem, number))))
        counts[path] += 1
    if len(sets) == 1:
        return replace(sets[0], names=np.array(names))
    first = max(sets, key=lambda signals: signals.channels)
    items = [
        item
        for path, signals in zip(paths, sets, strict=True)
        for item in _like(first, signals, str(paths[sets.index(first)]), str(path)).items
    ]
    groups = targets = None
    if 1 < len(totals) < len(owners) or any(signals.groups is not None for signals in sets):
        groups = np.concatenate(
            [
                np.full(len(s), f"{side} {path}") if s.groups is None else s.groups
                for path, s in zip(paths, sets, strict=True)
            ]
        )
    if first.targets is not None:
        targets = np.concatenate([signals.targets for signals in sets])
    layout = first.layout
    if len({signals.layout.shape for signals in sets}) > 1:
        layout = layout.of_any_size(first.channels)
    if len({signals.layout.full_scale for signals in sets}) > 1:
        layout = replace(layout, full_scale=None)
    return Signals(items, layout, np.array(names), groups, targets)


def paired(train: Signals, test: Signals | None = None) -> Signals:
    if test is None:
        return train
    if train.is_whole:
        test = _like(train, test, "a training signal", "a test signal")
    else:
        shapes = [side.layout.outward(side.items[0]).shape for side in (train, test)]
        are_images = train.layout.is_image and test.layout.is_image
        if np.prod(shapes[0]) != np.prod(shapes[1]) or (are_images and len({*shapes}) > 1):
            raise InputError(
                f"The signals have {shape_text(shapes[0])} values, but the test signals have "
                f"{shape_text(shapes[1])}. Check test_path, and set label_column if only one "
                "file lost its labels. For whole signals of several sizes, set block."
            )
        test = replace(test, items=test.vectors.reshape(-1, *train.items[0].shape))
    return replace(train, test=test)


def sides_of(signals: Signals) -> list[Signals]:
    """The training signals, and any test signals."""
    return [signals] if signals.test is None else [signals, signals.test]


def on_both_sides(signals: Signals, change: Callable[[Signals], Signals]) -> Signals:
    return replace(change(signals), test=signals.test and change(signals.test))


def as_flat(signals: Signals) -> Signals:
    """Signals of one size, as one array."""
    if not signals.is_whole:
        return signals
    (first, *others), names = signals.by_shape().values(), signals.names
    if others and names is not None:
        at, to = others[0][0], first[0]
        sizes = [shape_text(signals.layout.outward(signals.items[k]).shape) for k in (at, to)]
        raise InputError(
            f"{names[at]} is {sizes[0]}, but {names[to]} is {sizes[1]}. Resize them, or cut them "
            "into pieces. Set patch for images (data.patch=8 on the command line), or window."
        )
    test = signals.test and as_flat(signals.test)
    return paired(replace(signals, items=np.array(signals.items), test=None), test)


def checked_entries(name: str, entries: ArrayLike | None, count: int) -> np.ndarray | None:
    """Targets or groups."""
    if entries is None:
        return None
    array = np.asarray(entries)
    if array.shape[:1] != (count,):
        raise InputError(
            f"{name} must have an entry for each of the {count:,} signals, but its shape is "
            f"{array.shape}."
        )
    if np.ma.is_masked(entries) or any(entry is None or entry != entry for entry in array.flat):
        raise InputError(f"{name} has a missing entry. Fill it in, or leave out that signal.")
    return unboxed(array)


def _like(model: Signals, signals: Signals, model_name: str, name: str) -> Signals:
    """A grey image among colour ones gets their channels."""
    if signals.layout.is_image != model.layout.is_image:
        names = (model_name, name) if signals.layout.is_image else (name, model_name)
        raise InputError("{} is a recording, but {} is an image. Use one kind.".format(*names))
    if signals.channels == model.channels:
        return signals
    if signals.channels > 1 or not model.layout.is_image:
        raise InputError(
            f"{name} has {signals.channels} channels, but {model_name} has {model.channels}."
        )
    return replace(signals, items=[item.repeat(model.channels, 0) for item in signals.items])
