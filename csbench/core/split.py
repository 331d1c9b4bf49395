"""Which signals to hold out, when windows or patches may overlap."""

import numpy as np


def split_indices(
    count: int, regions: np.ndarray | None, holdout: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    held_out = round(holdout * count)
    if regions is None:
        order = rng.permutation(count)
        return np.sort(order[held_out:]), np.sort(order[:held_out])
    # Neighbouring windows and patches overlap, so one stretch of them is held out,
    # and those that reach into it go to neither side.
    order = np.roll(np.lexsort(regions[:, ::-1, 0].T), -rng.integers(count))
    train, test = np.sort(order[held_out:]), np.sort(order[:held_out])
    return train[~overlapping(regions[train], regions[test])], test


def overlapping(regions: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of `regions` share a sample with any of `others`."""
    overlaps = np.zeros(len(regions), dtype=bool)
    for start in range(0, len(others), 128):
        block = others[start : start + 128]
        box = np.stack([block[..., 0].min(axis=0), block[..., 1].max(axis=0)], axis=-1)
        near = np.flatnonzero(_intersect(regions, box) & ~overlaps)
        overlaps[near] = _intersect(regions[near, None], block).any(axis=1)
    return overlaps


def _intersect(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    along_each_axis = (first[..., 0] < second[..., 1]) & (second[..., 0] < first[..., 1])
    return np.asarray(along_each_axis.all(axis=-1))
