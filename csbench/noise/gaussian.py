"""White Gaussian noise, under three conventions for what an SNR means."""

from dataclasses import dataclass

import numpy as np

from csbench.core.complex import is_complex, on_real_signals, standard_noise
from csbench.core.linalg import energy_of
from csbench.noise.measurement import Measurement, checked


@dataclass(frozen=True)
class CommonVariance:
    """y = Φx + e with one variance for all designs of this energy and row count.

    It is the variance that gives a Gaussian matrix of that energy the stated SNR on average.
    """

    takes_complex = True

    def measure(
        self, matrix: np.ndarray, signals: np.ndarray, train: np.ndarray, snr_db: float, seed: int
    ) -> Measurement:
        matrix, signals, train = checked(matrix, signals, train)
        sigma = self.sigma(len(matrix), energy_of(matrix), train, snr_db)
        return _after_sensing(matrix, signals, sigma, seed)

    def sigma(self, rows: int, energy: float, train: np.ndarray, snr_db: float) -> float:
        """The noise's standard deviation. Being known before the design, it can be designed for."""
        # Rounded, so that designs whose energies differ in the last bit get the very same noise.
        return _sigma(float(f"{energy:.12g}") / rows * _power(train), snr_db)


@dataclass(frozen=True)
class OwnSnr:
    """y = Φx + e with the variance that gives this very design the stated SNR."""

    takes_complex = True

    def measure(
        self, matrix: np.ndarray, signals: np.ndarray, train: np.ndarray, snr_db: float, seed: int
    ) -> Measurement:
        matrix, signals, train = checked(matrix, signals, train)
        power = _power(train @ matrix[matrix.any(axis=1)].T)
        return _after_sensing(matrix, signals, _sigma(power, snr_db), seed)


@dataclass(frozen=True)
class BeforeSensing:
    """y = Φ(x + e), with the stated SNR on the signal.

    That noise is coloured by Φ = USVᵀ. The decoder gets the whitened problem, Vᵀ(x + e), over the
    non-zero singular values alone.
    """

    takes_complex = True

    def measure(
        self, matrix: np.ndarray, signals: np.ndarray, train: np.ndarray, snr_db: float, seed: int
    ) -> Measurement:
        matrix, signals, train = checked(matrix, signals, train)
        sigma = _sigma(_power(train), snr_db)
        rng, circular = np.random.default_rng(seed), is_complex(signals)
        noisy = signals + sigma * standard_noise(rng, signals.shape, circular)
        matrix = on_real_signals(matrix) if is_complex(matrix) and not circular else matrix
        whitened = np.linalg.svd(matrix, full_matrices=False)[2][: np.linalg.matrix_rank(matrix)]
        return Measurement(whitened, noisy @ whitened.T, sigma)


def _after_sensing(matrix: np.ndarray, signals: np.ndarray, sigma: float, seed: int) -> Measurement:
    # Drawn a measurement at a time, so that designs with more rows extend the same draws.
    shape, circular = (len(matrix), len(signals)), is_complex(matrix, signals)
    draws = standard_noise(np.random.default_rng(seed), shape, circular).T
    # A zero row measures nothing; its noise would only widen the decoder's radius.
    used = matrix.any(axis=1)
    return Measurement(matrix[used], signals @ matrix[used].T + sigma * draws[:, used], sigma)


def _power(values: np.ndarray) -> float:
    return energy_of(values) / values.size


def _sigma(power: float, snr_db: float) -> float:
    return float(np.sqrt(power) * 10 ** (-snr_db / 20))
