"""Block sparse Bayesian learning by bound optimisation: BSBL-BO (Zhang and Rao, 2013)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from csbench.core import validate
from csbench.core.linalg import multiply_each, norms, single_thread, truncated_svd
from csbench.core.progress import Ticker
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.batch import check_measurements, finite_recovery
from csbench.decoders.synthesis import Synthesis, check_synthesis, has_prior, learn_synthesis
from csbench.priors.bases import Basis
from csbench.priors.stored import Prior

# The authors' limit on the correlation of neighbours.
MAX_CORRELATION = 0.99
# It stops early once a round moves the estimate by less than this share of its length.
TOLERANCE = 1e-4
# The noise's variance counts as at least this share of the largest block's, so that σ may be 0.
JITTER = 1e-12


@dataclass(frozen=True)
class Bsbl:
    """The posterior mean of x = μ + Ψc, where block i of c is Gaussian with covariance γᵢB.

    Blocks hold `block` coefficients, and B is the Toeplitz matrix r^|j − k|. Up to `rounds` rounds
    fit every γᵢ and r to each y alone. The noise level is the given σ, and is not learned.
    """

    block: int = 32
    rounds: int = 40
    subtract_mean: bool = False
    basis: Basis = "pixels"
    image_shape: Sequence[int] | None = None

    def __post_init__(self) -> None:
        validate.whole_number("block", self.block)
        validate.whole_number("rounds", self.rounds)
        check_synthesis(self)

    @property
    def traits(self) -> Traits:
        return Traits(learner=self if has_prior(self) else None)

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        return learn_synthesis(self, train)

    def decode(
        self,
        matrix: np.ndarray,
        y: np.ndarray,
        sigma: float = 0.0,
        train: np.ndarray | None = None,
        *,
        prior: Prior | None = None,
    ) -> Recovery:
        matrix, y = check_measurements(matrix, y, sigma, train)
        with single_thread(), np.errstate(over="ignore"):
            synthesis = Synthesis.of(self, matrix.shape[1], train, prior)
            left, gains, directions = truncated_svd(synthesis.measured_atoms(matrix))
            # Along orthonormal directions, each with its own noise, conditioning costs nothing.
            seen = multiply_each(y - matrix @ synthesis.mean, left) / gains
            atoms = directions.shape[1]
            block = min(self.block, atoms)
            # A short last block is filled up with coefficients that nothing measures.
            columns = np.pad(directions.T, ((0, -atoms % block), (0, 0)))
            columns = columns.reshape(len(columns) // block, block, len(gains))
            coefficients, ticker = np.zeros((len(y), atoms)), Ticker("BSBL")
            for index, length in enumerate(norms(seen)):
                ticker.update(f"{index} of {len(y)} signals")
                if unit := length / np.sqrt(max(len(gains), 1)):
                    noise = np.minimum(sigma / gains / unit, 1e12) ** 2
                    fit = _posterior_mean(columns, seen[index] / unit, noise, self.rounds)
                    coefficients[index] = unit * fit.ravel()[:atoms]
            return finite_recovery(synthesis.signals(coefficients))


def _posterior_mean(
    columns: np.ndarray, y: np.ndarray, noise: np.ndarray, rounds: int
) -> np.ndarray:
    """`columns` holds each block's Φᵢᵀ, and the result each block's coefficients."""
    count, block, rows = columns.shape
    variances, root, mean = np.ones(count), np.eye(block), np.zeros((count, block))
    for _ in range(rounds):
        # With B = root · rootᵀ, block i is √γᵢ · root times a standard normal vector.
        factor = ((np.sqrt(variances)[:, None, None] * root.T) @ columns).reshape(-1, rows)
        covariance = factor.T @ factor + np.diag(noise + JITTER * variances.max())
        lower = scipy.linalg.cholesky(covariance, lower=True, check_finite=False)
        whitener = scipy.linalg.lapack.dtrtri(lower, lower=1)[0]
        whitened = scipy.linalg.blas.dtrmm(1.0, whitener, factor.T, lower=1).T
        standard = (whitened @ (whitener @ y)).reshape(count, block)
        previous, mean = mean, np.sqrt(variances)[:, None] * standard @ root.T
        if np.linalg.norm(mean - previous) <= TOLERANCE * np.linalg.norm(mean):
            break

        whitened = whitened.reshape(count, block, rows)
        explained = whitened @ whitened.swapaxes(1, 2)
        # The mean over the blocks of their posterior second moments, each over its γᵢ.
        moments = np.eye(block) - explained.mean(axis=0) + standard.T @ standard / count
        shape = root @ moments @ root.T
        # γᵢ ← γᵢ ‖B^½ Φᵢᵀ Σ_y⁻¹ y‖ / √trace(B Φᵢᵀ Σ_y⁻¹ Φᵢ)
        traces = np.maximum(np.einsum("kii->k", explained), np.finfo(float).tiny)
        variances = variances * np.sqrt(np.vecdot(standard, standard) / traces)
        if block > 1:
            correlation = shape.diagonal(1).mean() / shape.diagonal().mean()
            powers = np.clip(correlation, -MAX_CORRELATION, MAX_CORRELATION) ** np.arange(block)
            root = np.linalg.cholesky(scipy.linalg.toeplitz(powers))
    return mean
