"""From a fitted matrix to a design."""

from typing import Any

import numpy as np

from csbench.linalg import energy_of, fix_signs, pad_rows
from csbench.secants import Secants
from csbench.types import Design


def best_scaled(
    secants: Secants, matrix: np.ndarray, rows: int, energy: float | None, **info: Any
) -> Design:
    """The multiple of the matrix, within the budget, of least RIC; with that RIC, from one scan."""
    lowest, highest = secants._gain_range(matrix)
    factor = 2 / (lowest + highest) if highest > 0 else 1.0
    if energy is not None:
        factor = min(factor, energy / energy_of(matrix) * (1 - 1e-14))
    ric = max(1 - factor * lowest, factor * highest - 1)
    return Design(pad_rows(fix_signs(matrix) * factor**0.5, rows), {**info, "ric": ric})
