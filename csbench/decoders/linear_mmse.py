"""The best affine decoder for signals with the training set's mean and covariance."""

from dataclasses import dataclass

import numpy as np

from csbench.core.complex import check_real_signals, interleaved, is_complex, on_real_signals
from csbench.core.contracts import checked_dataset
from csbench.core.linalg import RANK_TOLERANCE, multiply_each, norms, single_thread, truncated_svd
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.batch import check_measurements, check_train, finite_recovery
from csbench.priors.gaussian import learn_gaussian, mean_and_factor
from csbench.priors.stored import Prior, stored_array


@dataclass(frozen=True)
class LinearMmse:
    """x = μ + CΦᴴ(ΦCΦᴴ + σ²I)⁺(y − Φμ), with the training mean μ and sample covariance C."""

    takes_complex = True

    @property
    def traits(self) -> Traits:
        return Traits(complex=True, learner=self)

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        return learn_gaussian(checked_dataset(train).signals)

    def decode(
        self,
        matrix: np.ndarray,
        y: np.ndarray,
        sigma: float = 0.0,
        train: np.ndarray | None = None,
        *,
        prior: Prior | None = None,
    ) -> Recovery:
        matrix, y = check_measurements(matrix, y, sigma, train, takes_complex=True)
        dimension = matrix.shape[1]
        if prior is None:
            mean, factor = mean_and_factor(check_train(train, dimension, "Linear MMSE"))
        else:
            mean = stored_array(prior, "mean", dimension, real=False)
            factor = stored_array(prior, "factor", None, dimension, real=False)
        if is_complex(matrix, y) and not is_complex(mean, factor):  # The signals are real.
            check_real_signals(matrix, y)
            matrix, y, sigma = on_real_signals(matrix), interleaved(y), sigma / np.sqrt(2)
        with single_thread():
            left, values, right = truncated_svd(matrix @ factor.T)
            # Centring, or a matrix blind to the signals, leaves rounding that is not variance.
            rounding = _size(matrix) * (RANK_TOLERANCE * _size(factor) + 1e-15 * _size(mean))
            gains = np.where(values > rounding, 1 / (values + sigma * (sigma / values)), 0)
            weights = multiply_each(y - matrix @ mean, left.conj()) * gains
            return finite_recovery(mean + multiply_each(weights, right.conj() @ factor))


def _size(array: np.ndarray) -> float:
    return float(norms(array.reshape(1, -1))[0])
