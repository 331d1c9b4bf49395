"""The best affine decoder for signals with the training set's mean and covariance."""

from dataclasses import dataclass

import numpy as np

from csbench.core.complex import check_real_signals, interleaved, is_complex, on_real_signals
from csbench.core.linalg import RANK_TOLERANCE, multiply_each, truncated_svd
from csbench.core.traits import Traits
from csbench.core.types import Recovery
from csbench.decoders.base import Decoder, Problem
from csbench.priors.gaussian import GaussianLearner
from csbench.priors.stored import stored_array
from csbench.solvers.data_step import length


@dataclass(frozen=True)
class LinearMmse(Decoder):
    """x = μ + CΦᴴ(ΦCΦᴴ + σ²I)⁺(y − Φμ), with the training mean μ and sample covariance C."""

    traits = Traits(complex=True, learner=GaussianLearner())

    def _recover(self, problem: Problem) -> Recovery:
        matrix, y, sigma = problem.matrix(), problem.y, problem.sigma
        mean = stored_array(problem.prior, "mean", problem.dimension, real=False)
        factor = stored_array(problem.prior, "factor", None, problem.dimension, real=False)
        if is_complex(y) and not is_complex(mean, factor):  # The signals are real.
            check_real_signals(matrix, y)
            matrix, y, sigma = on_real_signals(matrix), interleaved(y), sigma / np.sqrt(2)
        left, values, right = truncated_svd(matrix @ factor.T)
        # Centring, or a matrix blind to the signals, leaves rounding that is not variance.
        rounding = length(matrix) * (RANK_TOLERANCE * length(factor) + 1e-15 * length(mean))
        gains = np.where(values > rounding, 1 / (values + sigma * (sigma / values)), 0)
        weights = multiply_each(y - matrix @ mean, left.conj()) * gains
        return Recovery(mean + multiply_each(weights, right.conj() @ factor), ())
