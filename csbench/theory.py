"""The paper's bounds, the sound versions of those that fail, and Donoho and Tanner's curve.

`optimum` is δ*, the least RIC at the given energy; `secants` is M, and `rows` is r.
"""

import math

import numpy as np
import scipy

from csbench.core import validate

__all__ = [
    "corollary_1",
    "donoho_tanner",
    "perturbation_bound",
    "proposition_1",
    "regret_bound",
    "theorem_1",
]


def regret_bound(optimum: float, secants: int, rows: int, energy: float) -> float:
    """The RIC that AMUSE is sure to reach when its L_max = max(1, b − 1) truly bounds the loss."""
    return optimum + max(1, energy - 1) * _regret(secants, rows)


def theorem_1(optimum: float, secants: int, rows: int, largest_gain: float) -> float:
    """Theorem 1 as printed, with ‖e‖∞ = δ* and ‖A(B̂)‖∞ = `largest_gain`."""
    return optimum + (2 * largest_gain + optimum) * _regret(secants, rows)


def corollary_1(optimum: float, secants: int, rows: int) -> float:
    """Corollary 1 as printed."""
    return optimum + 2 * _regret(secants, rows)


def proposition_1(delta: float, epsilon: float) -> float:
    """Equation (10), which claims to bound |‖Φz‖ − 1| for unit z within ε of the data. It fails."""
    return (delta + epsilon) / (1 - epsilon)


def perturbation_bound(delta: float, epsilon: float, matrix: np.ndarray) -> float:
    """What does bound it, from |‖Φz‖ − ‖Φx‖| ≤ ε‖Φ‖₂."""
    return delta + epsilon * float(np.linalg.norm(validate.real_matrix("matrix", matrix), 2))


def donoho_tanner(undersampling: float, nonnegative: bool = False, complex: bool = False) -> float:
    """The k/m at which ℓ1 recovery from Gaussian measurements turns from success to failure.

    The `complex` curve is that of Maleki, Anitori, Yang and Baraniuk (2013).
    """
    if undersampling >= 1:
        return 1.0
    sides = 1 if nonnegative else 2
    z = np.linspace(1e-6, 8, 80_001)
    density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    tail = sides * ((1 + z**2) * scipy.special.ndtr(-z) - z * density)
    if complex:
        tail = np.exp(-(z**2)) - math.sqrt(math.pi) * z * scipy.special.erfc(z)
    return float(((1 - tail / undersampling) / (1 + z**2 - tail)).max())


def _regret(secants: int, rows: int) -> float:
    return (1 + math.sqrt(2)) * math.sqrt(math.log(2 * secants) / rows)
