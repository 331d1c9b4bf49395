"""The pseudoinverse: what a matrix gives back with no model of the signals."""

from dataclasses import dataclass

import numpy as np

from csbench.core.linalg import multiply_each, single_thread, truncated_svd
from csbench.core.types import Recovery
from csbench.decoders.batch import check_measurements, finite_recovery


@dataclass(frozen=True)
class LeastSquares:
    """x = Φ⁺y: of the signals that minimise ‖Φx − y‖₂, the shortest."""

    def decode(
        self, matrix: np.ndarray, y: np.ndarray, sigma: float = 0.0, train: np.ndarray | None = None
    ) -> Recovery:
        matrix, y = check_measurements(matrix, y, sigma, train)
        with single_thread():
            left, values, directions = truncated_svd(matrix)
            return finite_recovery(multiply_each(multiply_each(y, left) / values, directions))
