"""Validation inside the training signals, with no overlap between its two sides."""

from typing import NamedTuple

import numpy as np

from csbench.core.split import overlapping

FOLDS = 5
# Few signals get twice the folds: a fit without a fifth of them is too unlike the full one.
FEW_SIGNALS = 100
# Folds are added until they hold out enough signals, and this many sources if there are any.
ENOUGH_SOURCES = 4
RUNS = 40


class Fold(NamedTuple):
    kept: np.ndarray
    held_out: np.ndarray


def folds(
    count: int, regions: np.ndarray | None, enough: int, groups: np.ndarray | None = None
) -> list[Fold]:
    """Up to `enough` validation signals, in sets, each with the signals that may be fitted.

    No group has signals on both sides, unless it is the only one.
    """
    parts = FOLDS if count > FEW_SIGNALS else 2 * FOLDS
    if groups is not None and len(set(groups)) > 1:
        sources = np.unique(groups, return_inverse=True)[1]
        numbers = sources % parts
    else:
        places = np.zeros(count, int) if regions is None else regions[:, 0, 0]
        sources = np.unique(places, return_inverse=True)[1]
        numbers = _fold_numbers(sources, regions, parts)
    found: list[Fold] = []
    for number in range(parts):
        kept, held_out = np.flatnonzero(numbers != number), np.flatnonzero(numbers == number)
        if regions is not None:
            kept = kept[~overlapping(regions[kept], regions[held_out])]
        if len(kept) >= 2 and len(held_out):
            found.append(Fold(kept, held_out))
            used = np.concatenate([fold.held_out for fold in found])
            wanted = min(ENOUGH_SOURCES, sources.max() + 1)
            if len(used) >= enough and len(set(sources[used])) >= wanted:
                break
    rng, most = np.random.default_rng(0), enough // max(len(found), 1)
    return [Fold(kept, np.sort(rng.permutation(held_out)[:most])) for kept, held_out in found]


def _fold_numbers(sources: np.ndarray, regions: np.ndarray | None, parts: int) -> np.ndarray:
    count = len(sources)
    if regions is None:
        # Runs of neighbours, because windows that overlap are usually given in order.
        return np.arange(count) * min(RUNS, count) // count % parts
    if np.bincount(sources).max() <= 0.7 * count:
        return sources % parts
    # One source has most of the signals, so hold out stretches of it.
    places = np.argsort(np.lexsort(regions[:, ::-1, 0].T))
    return places * parts // count
