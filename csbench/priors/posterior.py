"""The posterior mean of x given y = Φx + noise, under a Gaussian mixture."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from csbench.priors.mixture import Measured

Multiply = Callable[[np.ndarray, np.ndarray], np.ndarray]
# The noise's variance counts as at least this share of the signals', so that σ may be 0.
JITTER = 1e-13


@dataclass(frozen=True)
class Weighing:
    """How the components share a signal. The defaults are Bayes' rule.

    A finite `freedom` makes each likelihood Student's t, and `sharpness` multiplies the
    log-weights. A component with less than `negligible` of the largest weight is left out.
    """

    freedom: float = np.inf
    sharpness: float = 1.0
    negligible: float = 0.0


class Posterior:
    """Component k estimates μ + ΣΦᵀA⁻¹(y − Φμ), with A = ΦΣΦᵀ + noise, and the estimates are
    averaged with weights π · N(y; Φμ, A).

    `noise` is the variance on every measurement, or on each.
    """

    def __init__(self, mixture: Measured, noise: float | np.ndarray) -> None:
        self.mixture = mixture
        self.whiteners, self._log_priors = factorise(mixture, noise)
        # A gain, L⁻¹ΦΣ, takes whitened residuals to signals.
        self.gains = self.whiteners.astype(mixture.crosses.dtype) @ mixture.crosses
        explained = np.vecdot(self.gains, self.gains).sum(axis=1)
        self._unexplained = np.maximum(mixture.traces - explained, 0)

    def weigh(
        self, y: np.ndarray, weighing: Weighing, multiply: Multiply = np.matmul
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each component and each signal: the whitened residual, the weight, and the spread.

        The spread is the factor that a t distribution puts on the component's covariance.
        """
        residuals = np.empty((len(self.gains), *y.shape), self.gains.dtype)
        # One signal a row, so that its sums are rounded alike in any batch.
        distances = np.empty((len(y), len(self.gains)))
        for k, whitener in enumerate(self.whiteners):
            residuals[k] = residual = multiply(y - self.mixture.centres[k], whitener.T)
            distances[:, k] = np.vecdot(residual, residual)
        freedom, rows = weighing.freedom, y.shape[1]
        if np.isinf(freedom):
            misfits, spreads = distances, np.ones_like(distances)
        else:
            misfits = (freedom + rows) * np.log1p(distances / freedom)
            spreads = (freedom + distances) / (freedom + rows)
        scores = weighing.sharpness * (self._log_priors - misfits / 2)
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        weights[weights < weighing.negligible] = 0
        weights /= weights.sum(axis=1, keepdims=True)
        return residuals, weights.T.astype(residuals.dtype, order="C"), spreads.T

    def estimate(
        self, y: np.ndarray, weighing: Weighing, multiply: Multiply = np.matmul
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each signal's posterior mean, and the trace of its posterior covariance."""
        residuals, weights, spreads = self.weigh(y, weighing, multiply)
        means = np.zeros((len(y), self.gains.shape[2]), self.gains.dtype)
        within, squares = np.zeros((2, len(y)))
        for k, gain in enumerate(self.gains):
            near = np.flatnonzero(weights[k])
            weight = weights[k, near]
            own = multiply(residuals[k, near], gain)
            own += self.mixture.means[k]
            within[near] += weight * spreads[k, near] * self._unexplained[k]
            squares[near] += weight * np.vecdot(own, own)
            own *= weight[:, None]
            means[near] += own
        return means, within + np.maximum(squares - np.vecdot(means, means), 0)


def factorise(mixture: Measured, noise: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With A = LLᵀ, each component's whitener L⁻¹, and its log(π / det L)."""
    matrix = mixture.matrix
    least = JITTER * (mixture.traces.max() * np.vecdot(matrix, matrix).max() or 1.0)
    roots = np.linalg.cholesky(mixture.grams + np.eye(len(matrix)) * np.maximum(noise, least))
    whiteners = np.array([scipy.linalg.lapack.dtrtri(root, lower=1)[0] for root in roots])
    return whiteners, np.log(mixture.weights) - np.log(np.einsum("kii->ki", roots)).sum(axis=1)
