"""Training and held-out signals, with nothing shared between them."""

import logging

import numpy as np

from csbench.core.errors import InputError
from csbench.core.split import split_indices
from csbench.core.types import Dataset
from csbench.secants.cloud import first_occurrences

log = logging.getLogger("csbench")


def without_duplicates(dataset: Dataset) -> Dataset:
    """Keep each signal once. A test signal that equals a training signal is dropped."""
    count = len(dataset.signals)
    everything = dataset.signals
    if dataset.test is not None:
        everything = np.vstack([everything, dataset.test])
    kept = first_occurrences(everything)
    if len(kept) < len(everything):
        log.info("Dropped %d duplicate signals.", len(everything) - len(kept))
    own = kept[kept < count]
    if len(own) < 2:
        raise InputError("The data has fewer than two distinct signals.")
    test = None if dataset.test is None else everything[kept[kept >= count]]
    regions = None if dataset.regions is None else dataset.regions[own]
    return Dataset(everything[own], dataset.image_shape, test, regions)


def split(dataset: Dataset, holdout: float, seed: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Training signals, and held-out ones: the data's own test set, a share of it, or none."""
    if dataset.test is not None:
        if len(dataset.test) < 2:
            raise InputError("Fewer than two test signals differ from the training signals.")
        return dataset.signals, dataset.test
    if holdout == 0:
        return dataset.signals, None
    train, test = split_indices(len(dataset.signals), dataset.regions, holdout, seed)
    if min(len(train), len(test)) < 2:
        raise InputError(
            f"holdout={holdout:g} leaves {len(train)} training and {len(test)} held-out signals; "
            "each side needs two. Use more signals, less overlap, or another holdout (0 for none)."
        )
    return dataset.signals[train], dataset.signals[test]
