"""What a noise model is, and what it returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np

from csbench.core import validate
from csbench.core.complex import is_complex, standard_noise
from csbench.core.linalg import energy_of
from csbench.core.traits import Traits

if TYPE_CHECKING:
    from csbench.operators.base import Operator

Matrix: TypeAlias = "np.ndarray | Operator"


class Measurement(NamedTuple):
    """What a decoder gets: y = signals @ matrix.T + white noise of standard deviation sigma.

    Complex noise is circular, with E|e|² = sigma².
    """

    matrix: Matrix
    y: np.ndarray
    sigma: float

    def without_zero_rows(self) -> Measurement:
        """A zero row measures nothing; its noise would only widen the decoder's radius."""
        if not isinstance(self.matrix, np.ndarray) or (used := self.matrix.any(axis=1)).all():
            return self
        return Measurement(self.matrix[used], self.y[:, used], self.sigma)


def product(matrix: Matrix, signals: np.ndarray) -> np.ndarray:
    """Φx for each row x."""
    return signals @ matrix.T if isinstance(matrix, np.ndarray) else matrix.measure(signals)


def power_of(values: np.ndarray) -> float:
    return energy_of(values) / values.size


@dataclass(frozen=True, eq=False)
class Noise:
    """Noise at a known level. This one is white and Gaussian, and comes after sensing."""

    sigma: float

    def read(self, matrix: Matrix, signals: np.ndarray, seed: int) -> Measurement:
        # Drawn a measurement at a time, so that designs with more rows extend the same draws.
        shape, circular = (matrix.shape[0], len(signals)), is_complex(matrix, signals)
        draws = standard_noise(np.random.default_rng(seed), shape, circular).T
        return Measurement(matrix, product(matrix, signals) + self.sigma * draws, self.sigma)


class Measures(Protocol):
    """The short contract of a noise model."""

    def measure(
        self, matrix: Matrix, signals: np.ndarray, train: np.ndarray, snr_db: float, seed: int
    ) -> Measurement: ...


class NoiseModel(ABC):
    traits = Traits(complex=True, operators=True)

    @abstractmethod
    def fit(
        self, matrix: Matrix, train: np.ndarray, power: float, snr_db: float
    ) -> tuple[Matrix, Noise]:
        """The matrix as a decoder sees it, and its noise. `power` is the signals' mean square."""

    def measure(
        self, matrix: Matrix, signals: np.ndarray, train: np.ndarray, snr_db: float, seed: int
    ) -> Measurement:
        matrix = validate.any_matrix("matrix", matrix)
        signals = validate.any_matrix("signals", signals, matrix.shape[1])
        train = validate.any_matrix("train", train, matrix.shape[1])
        seen, noise = self.fit(matrix, train, power_of(train), snr_db)
        return noise.read(seen, signals, seed).without_zero_rows()


def fitted_noise(
    model: Measures, matrix: Matrix, train: np.ndarray, power: float, snr_db: float
) -> tuple[Matrix, Noise]:
    """`NoiseModel.fit`, also for a model that has a `measure` of its own."""
    if isinstance(model, NoiseModel) and type(model).measure is NoiseModel.measure:
        return model.fit(matrix, train, power, snr_db)
    seen, _, sigma = model.measure(matrix, train[:2], train, snr_db, 0)
    return seen, _ByMeasure(sigma, model, matrix, train, snr_db)


@dataclass(frozen=True, eq=False)
class _ByMeasure(Noise):
    model: Measures
    designed: Matrix
    train: np.ndarray
    snr_db: float

    def read(self, matrix: Matrix, signals: np.ndarray, seed: int) -> Measurement:
        answer = self.model.measure(self.designed, signals, self.train, self.snr_db, seed)
        return Measurement(*answer)
