"""Training and held-out signals, with nothing shared between them."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.split import split_indices
from csbench.core.targets import are_classes
from csbench.data.copies import copies, rounded_pairs
from csbench.data.joining import sides_of
from csbench.files.options import say
from csbench.secants.cloud import first_occurrences

# The pieces of a single source are taken as independent in at most so many stretches.
MOST_STRETCHES = 10
_UNRELATED = "If the signals are unrelated, set data.group_column=none."


def without_duplicates(signals: Signals) -> Signals:
    """Keep each flat signal once, also if it comes again rounded. Training wins."""
    count, test = len(signals), signals.test
    vectors = signals.vectors if test is None else np.vstack([signals.vectors, test.vectors])
    kept = np.setdiff1d(first_occurrences(vectors), rounded_pairs(vectors)[:, 1])
    if len(kept) < len(vectors):
        say(f"Dropped {len(vectors) - len(kept)} duplicate signals.")
    if np.count_nonzero(kept < count) < 2:
        raise InputError("The data has fewer than two distinct signals.")
    test = None if test is None else test.take(kept[kept >= count] - count)
    return replace(signals.take(kept[kept < count]), test=test)


def with_copies_grouped(wholes: Signals, has_given_groups: bool) -> Signals:
    """Copies and crops join the group of their source, on whichever side that is.

    Groups that the user gave overrule a match that is only an overlap, or in another unit.
    """
    sides = sides_of(wholes)
    items = [item for side in sides for item in side.items]
    if not (pairs := list(copies(items, plain_only=has_given_groups))):
        return wholes
    # A signal without a group is one by itself.
    own = np.char.add("#", np.arange(len(items)).astype(str))
    parts = zip(sides, np.split(own, [len(wholes)]), strict=False)
    labels = np.concatenate([own if s.groups is None else _spelled(s.groups) for s, own in parts])
    groups = _joined(labels, pairs)
    test = wholes.test and replace(wholes.test, groups=groups[len(wholes) :])
    return replace(wholes, groups=groups[: len(wholes)], test=test)


def _joined(labels: np.ndarray, pairs: Iterable[tuple[int, int]]) -> np.ndarray:
    sets = scipy.cluster.hierarchy.DisjointSet(labels)
    for first, second in pairs:
        sets.merge(labels[first], labels[second])
    return np.array([sets[label] for label in labels])


def without_tested_groups(signals: Signals) -> Signals:
    """If that would leave none, all stay, for `split` to refuse."""
    if not (is_tested := _in_tested_group(signals)).any() or is_tested.all():
        return signals
    names = signals.groups if signals.names is None else signals.names
    assert names is not None
    listed = list(map(str, dict.fromkeys(names[is_tested])))
    warnings.warn(
        f"Not trained on, as test signals: {', '.join(listed[:8])}{', …' * (len(listed) > 8)}. "
        "Their copies, crops, other channels or groups are tested.",
        stacklevel=2,
    )
    return replace(signals.take(np.flatnonzero(~is_tested)), test=signals.test)


def _in_tested_group(signals: Signals) -> np.ndarray:
    if signals.groups is None or signals.test is None or signals.test.groups is None:
        return np.zeros(len(signals), bool)
    return np.isin(_spelled(signals.groups), _spelled(signals.test.groups))


def _spelled(groups: np.ndarray) -> np.ndarray:
    """As text in which a number is the same whatever its type: 8, 8.0 and "08" are one group."""
    names, kinds = np.unique(groups.astype(str), return_inverse=True)
    return np.array([re.sub(r"^0*(-?\d+)(\.0*)?$", r"\1", name) for name in names], str)[kinds]


def without_crops(wholes: Signals) -> Signals:
    """A single group is split in time, which takes signals that lie side by side."""
    if wholes.test is not None or group_count(wholes) > 1:
        return wholes
    return wholes.take(max(wholes.by_shape().items(), key=lambda entry: np.prod(entry[0]))[1])


def group_count(signals: Signals) -> int:
    return len(signals) if signals.groups is None else len(np.unique(signals.groups))


def independent_groups(signals: Signals, pool: Signals) -> np.ndarray:
    """For some signals of the pool, numbers that are equal where they depend on each other.

    That is by their group, or else by their source. If the whole pool was cut from one source,
    only its stretches can be told apart. Each is then at least two pieces long.
    """
    if signals.regions is None or np.unique(_origins(pool)).size > 1:
        return np.unique(_origins(signals), return_inverse=True)[1]
    starts, stops = np.moveaxis(signals.regions, -1, 0)
    tiles, places = np.unique(starts // np.maximum(stops - starts, 1), axis=0, return_inverse=True)
    return places.ravel() * min(len(tiles) // 2, MOST_STRETCHES) // len(tiles)


def _origins(signals: Signals) -> np.ndarray:
    if signals.groups is not None:
        return signals.groups
    return np.arange(len(signals)) if signals.regions is None else signals.regions[:, 0, 0]


def split(
    signals: Signals, share: float, seed: int, key: str = "holdout", stratified: bool = False
) -> tuple[Signals, Signals | None]:
    """The training part, and held-out signals: the data's own test set, a share of it, or none.

    `key` is the setting that gave the share.
    """
    if signals.test is not None:
        if _in_tested_group(signals).any():
            raise InputError(
                "Every training signal is a test signal, or its copy, crop, other channel or "
                f"group. {_UNRELATED} To test on the training signals, give no test signals and "
                "set holdout=0."
            )
        if len(signals.test) < 2 - signals.is_whole:
            raise InputError("Fewer than two test signals differ from the training signals.")
        return replace(signals, test=None), signals.test
    if share == 0:
        return signals, None
    if signals.is_whole and group_count(signals) == 1:
        return _in_time(without_crops(signals), share)
    classes = signals.targets if stratified and signals.targets is not None else np.zeros(0)
    if are_classes(classes) and group_count(signals) > 1:
        train, test = _by_groups(signals, share, seed, classes)
    elif signals.is_whole or (signals.groups is not None and group_count(signals) > 1):
        train, test = _by_groups(signals, share, seed)
    elif signals.groups is not None and signals.regions is None:
        raise InputError(
            "All the signals are of one group, such as the channels of one file, and no split "
            "parts a group. Add other groups, or cut the signals with data.window or block. "
            + _UNRELATED
        )
    else:
        train, test = split_indices(len(signals), signals.regions, share, seed)
    if min(len(train), len(test)) < 2 - signals.is_whole:
        raise InputError(
            f"{key}={share:g} leaves {len(train)} training and {len(test)} held-out signals; "
            f"each side needs two. Use more signals, less overlap, or another {key}."
        )
    return signals.take(train), signals.take(test)


def _by_groups(
    signals: Signals, share: float, seed: int, classes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    labels = np.arange(len(signals)) if signals.groups is None else signals.groups
    # Numbered as they first appear, so that no split depends on how groups are spelled.
    _, firsts, kinds = np.unique(labels, return_index=True, return_inverse=True)
    numbers, total = np.argsort(np.argsort(firsts))[kinds], len(firsts)
    count = min(max(round(share * total), 1), total - 1)
    rng = np.random.default_rng(seed)
    ranks = rng.permutation(total)
    if classes is not None:  # A group counts under its commonest class.
        kinds = np.unique(classes, return_inverse=True)[1]
        strata = scipy.sparse.coo_array((np.ones(len(kinds)), (numbers, kinds))).argmax(axis=1)
        for members in map(np.flatnonzero, strata == np.unique(strata)[:, None]):
            ranks[members] = np.argsort(np.argsort(ranks[members]))
        sizes = np.bincount(strata)[strata]
        # Each class's last group stays for training, if any other can go.
        places = (ranks + rng.random(kinds.max() + 1)[strata]) / sizes + (ranks == sizes - 1)
        ranks = np.argsort(np.argsort(places))
    is_held = (ranks < count)[numbers]
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def _in_time(wholes: Signals, share: float) -> tuple[Signals, Signals]:
    """That share of each recording's end, or of each image's lowest rows."""
    axis = 1 if wholes.layout.is_image else 2
    length = wholes.items[0].shape[axis]
    cut = min(max(round((1 - share) * length), 1), length - 1)
    wholes = replace(wholes, layout=wholes.layout.of_any_size(wholes.channels))
    first = wholes.map(lambda item: np.split(item, [cut], axis)[0])
    return first, wholes.map(lambda item: np.split(item, [cut], axis)[1])
