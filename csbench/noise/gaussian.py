"""White Gaussian noise, under three conventions for what an SNR means."""

import math
from dataclasses import dataclass

import numpy as np

from csbench.core.complex import is_complex, on_real_signals, standard_noise
from csbench.core.linalg import energy_of
from csbench.core.traits import Traits
from csbench.noise.measurement import Matrix, Measurement, Noise, NoiseModel, power_of, product

# An operator of at most this many entries is made dense, to be whitened.
MOST_WHITENED = 2**22


@dataclass(frozen=True)
class CommonVariance(NoiseModel):
    """y = Φx + e with one variance for all designs of this energy and row count.

    It is the variance that gives a Gaussian matrix of that energy the stated SNR on average.
    """

    traits = Traits(complex=True, operators=True, noise_level=True)

    def fit(
        self, matrix: Matrix, train: np.ndarray, power: float, snr_db: float
    ) -> tuple[Matrix, Noise]:
        return matrix, Noise(_sigma(_row_energy(_energy(matrix), matrix.shape[0]) * power, snr_db))

    def sigma(self, rows: int, energy: float, train: np.ndarray, snr_db: float) -> float:
        """The noise's standard deviation. Being known before the design, it can be designed for."""
        return _sigma(_row_energy(energy, rows) * power_of(train), snr_db)


@dataclass(frozen=True)
class OwnSnr(NoiseModel):
    """y = Φx + e with the variance that gives this very design the stated SNR."""

    def fit(
        self, matrix: Matrix, train: np.ndarray, power: float, snr_db: float
    ) -> tuple[Matrix, Noise]:
        clean = Measurement(matrix, product(matrix, train), 0).without_zero_rows().y
        return matrix, Noise(_sigma(power_of(clean), snr_db))


@dataclass(frozen=True)
class BeforeSensing(NoiseModel):
    """y = Φ(x + e), with the stated SNR on the signal.

    That noise is coloured by Φ = USVᵀ. The decoder gets the whitened problem, Vᵀ(x + e), over the
    non-zero singular values alone. A large operator is only scaled to rows of unit length on
    average, which whitens it if its rows are orthogonal.
    """

    def fit(
        self, matrix: Matrix, train: np.ndarray, power: float, snr_db: float
    ) -> tuple[Matrix, Noise]:
        noise = _OnTheSignal(_sigma(power, snr_db))
        if not isinstance(matrix, np.ndarray):
            if math.prod(matrix.shape) > MOST_WHITENED:
                return matrix.scaled(math.sqrt(matrix.shape[0] / matrix.energy())), noise
            matrix = matrix.dense()
        matrix = on_real_signals(matrix) if is_complex(matrix) and not is_complex(train) else matrix
        return np.linalg.svd(matrix, full_matrices=False)[2][: np.linalg.matrix_rank(matrix)], noise


class _OnTheSignal(Noise):
    def read(self, matrix: Matrix, signals: np.ndarray, seed: int) -> Measurement:
        draws = standard_noise(np.random.default_rng(seed), signals.shape, is_complex(signals))
        return Measurement(matrix, product(matrix, signals + self.sigma * draws), self.sigma)


def _energy(matrix: Matrix) -> float:
    return energy_of(matrix) if isinstance(matrix, np.ndarray) else matrix.energy()


def _row_energy(energy: float, rows: int) -> float:
    """Rounded, so that designs whose energies differ in the last bit get the very same noise."""
    return float(f"{energy:.12g}") / rows


def _sigma(power: float, snr_db: float) -> float:
    return float(np.sqrt(power) * 10 ** (-snr_db / 20))
