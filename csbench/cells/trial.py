"""One trial's split and secants, the same for every method."""

import functools
import logging
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from csbench.cells.parts import Part
from csbench.core import contracts
from csbench.core.seeds import derive_seed
from csbench.core.types import Dataset
from csbench.data.split import split, without_duplicates
from csbench.secants import Secants

log = logging.getLogger("csbench")


def load_dataset(source: Part) -> Dataset:
    data = contracts.checked_dataset(source.build().load())
    images = " ({} × {} images)".format(*data.image_shape) if data.image_shape else ""
    test = "" if data.test is None else f", and {len(data.test)} test signals"
    log.info("%d signals of length %d%s%s", *data.signals.shape, images, test)
    return without_duplicates(data)


class Split(NamedTuple):
    """What methods learn from, and the signals that they are scored on; all read-only."""

    train: Dataset
    held_out: np.ndarray | None


@dataclass(frozen=True)
class Trial:
    """With a `validation` share, it is the rehearsal of a trial, within its training signals.

    That share of them is then held out, and the trial's test signals play no part.
    """

    seed: int
    number: int
    holdout: float
    secants: int | None
    validation: float | None = None

    def seed_for(self, purpose: str) -> int:
        return derive_seed(self.seed, self.number, purpose)

    def split(self, data: Dataset) -> Split:
        return _split(self, data)

    def training_secants(self, data: Dataset) -> Secants:
        return _training_secants(self, data)

    def held_out_secants(self, data: Dataset, count: int | None) -> Secants | None:
        return _held_out_secants(self, data, count)


# Cells come trial by trial, so a worker needs to keep only the latest trial and its rehearsal.
@functools.lru_cache(maxsize=2)
def _split(trial: Trial, data: Dataset) -> Split:
    train, held_out = split(data, trial.holdout, trial.seed_for("split"))
    if trial.validation is not None:
        train, held_out = split(train, trial.validation, trial.seed_for("validation"), "validation")
    for side in (train.signals, held_out):
        if side is not None:
            side.flags.writeable = False
    return Split(train, held_out)


@functools.lru_cache(maxsize=2)
def _training_secants(trial: Trial, data: Dataset) -> Secants:
    return Secants(trial.split(data).train.signals, trial.secants, trial.seed_for("secants"))


@functools.lru_cache(maxsize=2)
def _held_out_secants(trial: Trial, data: Dataset, count: int | None) -> Secants | None:
    signals = trial.split(data).held_out
    return None if signals is None else Secants(signals, count, trial.seed_for("held-out secants"))
