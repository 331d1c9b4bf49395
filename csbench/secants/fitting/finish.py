"""The two ends of a design: checking the request, and scaling the fitted matrix."""

from typing import Any

import numpy as np

from csbench import validate
from csbench.errors import InputError
from csbench.linalg import energy_of, fix_signs, pad_rows
from csbench.secants import Secants
from csbench.types import Design


def check_secants(secants: Any) -> None:
    if not isinstance(secants, Secants):
        raise InputError(
            f"Expected secants, not {type(secants).__name__}: pass csbench.Secants(signals)."
        )


def check_request(secants: Any, rows: Any, energy: Any, seed: Any) -> None:
    check_secants(secants)
    validate.design_request(rows, energy)
    validate.whole_number("seed", seed, minimum=0)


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
