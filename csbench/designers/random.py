"""Matrices that ignore the data. With no energy given, each has a mean gain of 1."""

from dataclasses import dataclass

import numpy as np

from csbench.core.complex import is_complex, standard_noise
from csbench.designers.base import ScaledDesigner
from csbench.secants import Secants


@dataclass(frozen=True)
class Gaussian(ScaledDesigner):
    """Independent normal entries; circular complex ones for complex signals."""

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        shape, circular = (rows, secants.dimension), is_complex(secants.signals)
        entries = standard_noise(np.random.default_rng(seed), shape, circular)
        return entries / np.sqrt(rows)


@dataclass(frozen=True)
class Bernoulli(ScaledDesigner):
    """Independent entries of one size, with random signs."""

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        return random_signs(rows, secants.dimension, seed)


@dataclass(frozen=True)
class Orthonormal(ScaledDesigner):
    """A Gaussian matrix with its rows made orthogonal and equally long."""

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        gaussian = Gaussian().design(secants, rows, None, seed).matrix
        basis = np.linalg.qr(gaussian.T)[0].T
        return basis * np.sqrt(secants.dimension / len(basis))


def random_signs(rows: int, dimension: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).choice([-1.0, 1.0], (rows, dimension)) / np.sqrt(rows)
