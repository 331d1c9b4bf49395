"""Validation inside the training signals, with no overlap between its two sides."""

from typing import NamedTuple

import numpy as np

from csbench.core.split import overlapping

FOLDS = 5
# Few signals get twice the folds: a fit without a fifth of them is too unlike the full one.
FEW_SIGNALS = 100
# Folds are added until they hold out this many signals, and this many sources if there are any.
ENOUGH_SIGNALS = 500
ENOUGH_SOURCES = 4
RUNS = 40


class Fold(NamedTuple):
    kept: np.ndarray
    held_out: np.ndarray


def folds(count: int, regions: np.ndarray | None) -> list[Fold]:
    """Disjoint sets of validation signals, each with the signals that may be fitted for it."""
    sources = np.zeros(count, int)
    if regions is not None:
        sources = np.unique(regions[:, 0, 0], return_inverse=True)[1]
    parts = FOLDS if count > FEW_SIGNALS else 2 * FOLDS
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
            if len(used) >= ENOUGH_SIGNALS and len(set(sources[used])) >= wanted:
                break
    rng, most = np.random.default_rng(0), ENOUGH_SIGNALS // max(len(found), 1)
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
