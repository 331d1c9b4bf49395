"""The scale at which a matrix has its least RIC."""

import numpy as np

from csbench.core.linalg import energy_of, fix_signs, pad_rows
from csbench.core.types import Design
from csbench.secants.pairs import PairSet


def best_factor(lowest: float, highest: float) -> float:
    """The factor on gains of this range that minimises the RIC."""
    return float(2 / (lowest + highest)) if highest > 0 else 1.0


def best_scaled(
    secants: PairSet, matrix: np.ndarray, rows: int, energy: float | None, **info: object
) -> Design:
    """The multiple of the matrix, within the budget, of least RIC; with that RIC, from one scan."""
    lowest, highest = secants.gain_range(matrix)
    factor = best_factor(lowest, highest)
    if energy is not None:
        factor = min(factor, energy / energy_of(matrix) * (1 - 1e-14))
    ric = max(1 - factor * lowest, factor * highest - 1)
    return Design(pad_rows(fix_signs(matrix) * factor**0.5, rows), {**info, "ric": ric})
