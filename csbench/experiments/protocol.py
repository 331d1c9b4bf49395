"""One trial's split and secants, the same for every method."""

import functools
from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.seeds import derive_seed
from csbench.core.types import Dataset
from csbench.data.split import split
from csbench.experiments.options import Options
from csbench.secants import Secants


@dataclass(frozen=True)
class Trial:
    seed: int
    number: int
    holdout: float
    secants: int | None

    def seed_for(self, purpose: str) -> int:
        return derive_seed(self.seed, self.number, purpose)

    def signals(self, data: Dataset) -> tuple[np.ndarray, np.ndarray | None]:
        """The training signals and the held-out ones, read-only."""
        return _signals(self, data)

    def training_secants(self, data: Dataset) -> Secants:
        return _training_secants(self, data)

    def held_out_secants(self, data: Dataset, count: int | None) -> Secants | None:
        return _held_out_secants(self, data, count)


def read_trials(options: Options, *axes: object) -> list[Trial]:
    seed = options.whole("seed", minimum=0)
    holdout = validate.number("holdout", options.get("holdout"), minimum=0, below=1)
    secants = options.count_or_all("secants")
    return [Trial(seed, number, holdout, secants) for number in options.trials(*axes)]


# Cells come trial by trial, so a worker needs to keep only the latest trial's sets.
@functools.lru_cache(maxsize=1)
def _signals(trial: Trial, data: Dataset) -> tuple[np.ndarray, np.ndarray | None]:
    sides = split(data, trial.holdout, trial.seed_for("split"))
    for side in sides:
        if side is not None:
            side.flags.writeable = False
    return sides


@functools.lru_cache(maxsize=1)
def _training_secants(trial: Trial, data: Dataset) -> Secants:
    return Secants(trial.signals(data)[0], trial.secants, trial.seed_for("secants"))


@functools.lru_cache(maxsize=1)
def _held_out_secants(trial: Trial, data: Dataset, count: int | None) -> Secants | None:
    test = trial.signals(data)[1]
    return None if test is None else Secants(test, count, trial.seed_for("held-out secants"))
