"""The pseudoinverse: what a matrix gives back with no model of the signals."""

from dataclasses import dataclass

import numpy as np

from csbench.core.linalg import multiply_each, truncated_svd
from csbench.core.traits import Traits
from csbench.core.types import Recovery
from csbench.decoders.base import Decoder, Problem
from csbench.solvers.admm import recover_each


@dataclass(frozen=True)
class LeastSquares(Decoder):
    """x = Φ⁺y: of the signals that minimise ‖Φx − y‖₂, the shortest."""

    # A matrix less its padding's columns can be nearly singular, and no prior would tame that.
    traits = Traits(complex=True, operators=True, recovers_padding=True)

    def _recover(self, problem: Problem) -> Recovery:
        if not problem.operator.is_dense:
            given = problem.operator, problem.y, np.zeros(problem.dimension)
            return recover_each("Least squares", *given, lambda fit, *_: (fit.shortest, "ok"))
        left, values, directions = truncated_svd(problem.matrix())
        coordinates = multiply_each(problem.y, left.conj()) / values
        return Recovery(multiply_each(coordinates, directions.conj()), ())
