"""What a method needs and can do. A method declares it once, as its attribute `traits`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from csbench.core.types import Dataset


class Learner(Protocol):
    def learn(self, train: Dataset) -> Mapping[str, np.ndarray]: ...


class Constraint(Protocol):
    def project(self, matrix: np.ndarray) -> np.ndarray: ...

    def holds(self, pattern: np.ndarray) -> bool: ...


class Policy(Protocol):
    """The bank's rows have length 1. `y` has a line for each block, and NaN where it is unknown."""

    def learn(
        self, bank: np.ndarray, signals: np.ndarray, sigma: float
    ) -> Mapping[str, np.ndarray]: ...

    def errors(self, model: Mapping[str, np.ndarray], y: np.ndarray, sigma: float) -> np.ndarray:
        """The squared error to expect along each row. The largest are measured next."""


class Rehearsal(Protocol):
    """Signals, one a row, and the run's noise and decoder, which has learned from `train` alone.

    The report shows the `note` that a designer leaves.
    """

    note: str

    @property
    def train(self) -> np.ndarray: ...

    @property
    def validation(self) -> np.ndarray: ...

    def recovered(self, matrix: object, signals: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Traits:
    """Each is off unless it is declared.

    - `complex`: it takes complex signals.
    - `operators`: a decoder takes an operator for its matrix; a designer has `operator` to make
      one.
    - `learner`: what it gets as `prior=`, learned once a trial for all methods with equal learners.
    - `fits`: a decoder has `fit(matrix, sigma, train)`, whose arrays replace the prior for that
      matrix.
    - `fit_adapts`: its fit also serves other matrices, such as that of a block with padding.
    - `noise_level`: a designer takes the noise's deviation as `sigma=`; a noise model can tell it.
    - `prefixes`: a designer's matrix is nested, and good at these row counts.
    - `constraint`: what a designer's pattern keeps to.
    - `policy`: a designer is adaptive, and this picks rows from its bank.
    - `rehearses`: a designer takes `rehearsal=`, and so makes a design for each decoder and noise.
    - `targets`: a designer needs `targets=`, one for each of the secants' signals.
    - `trains`: it trains a network on `practice=`; a designer does so with the run's, as
      `decoder=`.
    - `recovers_padding`: a decoder takes a block's padding for a part of the block.
    - `nonnegative`: it counts on signals that are never below zero, so they keep their baseline.
    - `higher_is_better`: of a score.
    - `longest`: the most values that it takes in a signal or a block.
    - `seconds`: its rough time on one core for (rows, length, count): one matrix, and so
      many signals. It need only tell minutes from hours.
    """

    complex: bool = False
    operators: bool = False
    learner: Learner | None = None
    fits: bool = False
    noise_level: bool = False
    prefixes: tuple[int, ...] = ()
    constraint: Constraint | None = None
    recovers_padding: bool = False
    nonnegative: bool = False
    higher_is_better: bool = False
    fit_adapts: bool = False
    policy: Policy | None = None
    rehearses: bool = False
    targets: bool = False
    trains: bool = False
    longest: int | None = None
    seconds: Callable[[int, int, int], float] | None = None
