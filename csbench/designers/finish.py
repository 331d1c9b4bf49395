"""The last step of every design that ignores the energy until then."""

import numpy as np

from csbench.core.linalg import pad_rows, with_energy
from csbench.core.types import Design


def finish(matrix: np.ndarray, rows: int, energy: float | None) -> Design:
    """Scale to the energy, and fill up with zero rows."""
    return Design(pad_rows(with_energy(matrix, energy), rows), {"status": "ok"})
