"""Training and held-out signals, with nothing shared between them."""

import logging
from dataclasses import replace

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
    return replace(dataset, signals=everything[own], test=test, regions=regions)


def split(
    dataset: Dataset, share: float, seed: int, key: str = "holdout"
) -> tuple[Dataset, np.ndarray | None]:
    """The training part, and held-out signals: the data's own test set, a share of it, or none.

    `key` is the setting that gave the share.
    """
    if dataset.test is not None and len(dataset.test) < 2:
        raise InputError("Fewer than two test signals differ from the training signals.")
    if dataset.test is not None or share == 0:
        return replace(dataset, test=None), dataset.test
    train, test = split_indices(len(dataset.signals), dataset.regions, share, seed)
    if min(len(train), len(test)) < 2:
        raise InputError(
            f"{key}={share:g} leaves {len(train)} training and {len(test)} held-out signals; "
            f"each side needs two. Use more signals, less overlap, or another {key}."
        )
    regions = None if dataset.regions is None else dataset.regions[train]
    return replace(dataset, signals=dataset.signals[train], regions=regions), dataset.signals[test]
