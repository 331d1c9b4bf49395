"""Counting photons behind a pattern, as a single-pixel camera does."""

from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.noise.measurement import Measurement, checked

MAX_PHOTONS = 1e15


@dataclass(frozen=True)
class Poisson:
    """Shot noise at equal light. It takes the place of an SNR, so `snr_db` has no effect.

    `photons` is the light that the mean training signal sends to the pattern during all the
    measurements, and each row gets an equal share of the time. The matrix's largest entry passes
    all the light of its pixel. A row with both signs is shown as two exposures of half that time,
    its positive and its negative part, and their counts are subtracted.
    """

    photons: float = 1e6

    def __post_init__(self) -> None:
        validate.number("photons", self.photons, above=0, maximum=MAX_PHOTONS)

    def measure(
        self, matrix: np.ndarray, signals: np.ndarray, train: np.ndarray, snr_db: float, seed: int
    ) -> Measurement:
        matrix, signals, train = checked(matrix, signals, train)
        if is_complex(matrix, signals, train):
            raise InputError("Poisson noise counts light, so signals and matrix must be real.")
        if min(signals.min(), train.min()) < 0 or not train.any():
            raise InputError(
                "Poisson noise counts light, so the signals must be non-negative and not all dark."
            )
        mean, rows = train.mean(axis=0), matrix[matrix.any(axis=1)]
        parts = np.maximum([rows, -rows], 0)
        exposures = parts.any(axis=2).sum(axis=0)
        # The photons that one unit of a measurement stands for, in each row.
        rates = self.photons / (len(rows) * exposures * mean.sum() * np.abs(rows).max())
        counts = np.random.default_rng(seed).poisson(signals @ parts.swapaxes(1, 2) * rates)
        # A count's variance is its mean. The decoder is told the mean over rows and signals.
        sigma = np.sqrt(np.mean(np.abs(rows) @ mean / rates))
        return Measurement(rows, (counts[0] - counts[1]) / rates, float(sigma))
