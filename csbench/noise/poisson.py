"""Counting photons behind a pattern, as a single-pixel camera does."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.settings import Settings, number
from csbench.core.traits import Traits
from csbench.noise.measurement import Matrix, Measurement, Noise, NoiseModel, product

MAX_PHOTONS = 1e15


@dataclass(frozen=True)
class Poisson(NoiseModel, Settings):
    """Shot noise at equal light. It takes the place of an SNR, so `snr_db` has no effect.

    `photons` is the light that the mean training signal sends to the pattern during all the
    measurements, and each row gets an equal share of the time. The matrix's largest entry passes
    all the light of its pixel. A row with both signs is shown as two exposures of half that time,
    its positive and its negative part, and their counts are subtracted.
    """

    traits = Traits(operators=True, nonnegative=True)

    photons: Annotated[float, number(above=0, maximum=MAX_PHOTONS)] = 1e6

    def fit(
        self, matrix: Matrix, train: np.ndarray, power: float, snr_db: float
    ) -> tuple[Matrix, Noise]:
        _check_light(matrix, train)
        if not train.any():
            raise InputError("Poisson noise counts light, but the training signals are all dark.")
        mean, ones = train.mean(axis=0), np.ones((1, train.shape[1]))
        sizes, largest = _absolute(matrix)
        total, signed = product(sizes, ones)[0], product(matrix, ones)[0]
        exposures = 1 + (total - np.abs(signed) > 1e-9 * total)
        rates = self.photons / (np.count_nonzero(total) * exposures * mean.sum() * largest)
        # A count's variance is its mean. The decoder is told the mean over rows and signals.
        variances = product(sizes, mean[None])[0] / rates
        return matrix, _Counts(float(np.sqrt(variances[total > 0].mean())), rates)


@dataclass(frozen=True, eq=False)
class _Counts(Noise):
    # The photons that one unit of a measurement stands for, in each row.
    rates: np.ndarray

    def read(self, matrix: Matrix, signals: np.ndarray, seed: int) -> Measurement:
        _check_light(matrix, signals)
        total, signed = product(_absolute(matrix)[0], signals), product(matrix, signals)
        parts = np.maximum([total + signed, total - signed], 0) / 2
        parts[parts < 1e-12 * total] = 0  # A part that a row lacks takes no draw.
        counts = np.random.default_rng(seed).poisson(parts * self.rates)
        return Measurement(matrix, (counts[0] - counts[1]) / self.rates, self.sigma)


def _absolute(matrix: Matrix) -> tuple[Matrix, float]:
    """The entries' sizes, and the largest."""
    if isinstance(matrix, np.ndarray):
        return np.abs(matrix), float(np.abs(matrix).max())
    return matrix.absolute(), matrix.largest_entry()


def _check_light(matrix: Matrix, signals: np.ndarray) -> None:
    if is_complex(matrix, signals):
        raise InputError("Poisson noise counts light, so signals and matrix must be real.")
    if signals.min() < 0:
        raise InputError("Poisson noise counts light, so the signals must be non-negative.")
