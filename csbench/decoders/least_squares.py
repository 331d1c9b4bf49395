"""The pseudoinverse: what a matrix gives back with no model of the signals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from csbench.core import validate
from csbench.core.linalg import multiply_each, single_thread, truncated_svd
from csbench.core.traits import Traits
from csbench.core.types import Recovery
from csbench.decoders.batch import check_operator, finite_recovery
from csbench.decoders.iteration import recover_each


@dataclass(frozen=True)
class LeastSquares:
    """x = Φ⁺y: of the signals that minimise ‖Φx − y‖₂, the shortest."""

    takes_operators = takes_complex = True
    # A matrix less its padding's columns can be nearly singular, and no prior would tame that.
    recovers_padding = True
    traits = Traits(complex=True, operators=True, recovers_padding=True)

    def decode(
        self, matrix: Any, y: np.ndarray, sigma: float = 0.0, train: np.ndarray | None = None
    ) -> Recovery:
        operator, y = check_operator(matrix, y, sigma, train, self.takes_complex)
        if validate.is_operator(matrix):
            return recover_each("Least squares", operator, y, lambda fit, _: (fit.shortest, "ok"))
        matrix = np.ascontiguousarray(validate.any_matrix("matrix", matrix))
        with single_thread():
            left, values, directions = truncated_svd(matrix)
            coordinates = multiply_each(y, left.conj()) / values
            return finite_recovery(multiply_each(coordinates, directions.conj()))
