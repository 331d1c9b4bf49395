"""Matrices that ignore the data. With no energy given, each has a mean gain of 1."""

from dataclasses import dataclass

import numpy as np

from csbench.core.complex import is_complex, standard_noise
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.finish import finish
from csbench.secants import Secants, checked_request


@dataclass(frozen=True)
class Gaussian:
    """Independent normal entries; circular complex ones for complex signals."""

    takes_complex = True
    traits = Traits(complex=True)

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        checked_request(secants, rows, energy, seed, self)
        shape, circular = (rows, secants.dimension), is_complex(secants.signals)
        entries = standard_noise(np.random.default_rng(seed), shape, circular)
        return finish(entries / np.sqrt(rows), rows, energy)


@dataclass(frozen=True)
class Bernoulli:
    """Independent entries of one size, with random signs."""

    takes_complex = True
    traits = Traits(complex=True)

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        checked_request(secants, rows, energy, seed, self)
        return finish(random_signs(rows, secants.dimension, seed), rows, energy)


@dataclass(frozen=True)
class Orthonormal:
    """A Gaussian matrix with its rows made orthogonal and equally long."""

    takes_complex = True
    traits = Traits(complex=True)

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        checked_request(secants, rows, energy, seed, self)
        gaussian = Gaussian().design(secants, rows, None, seed).matrix
        basis = np.linalg.qr(gaussian.T)[0].T
        return finish(basis * np.sqrt(secants.dimension / len(basis)), rows, energy)


def random_signs(rows: int, dimension: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).choice([-1.0, 1.0], (rows, dimension)) / np.sqrt(rows)
