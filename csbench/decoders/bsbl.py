"""Block sparse Bayesian learning by bound optimisation: BSBL-BO (Zhang and Rao, 2013)."""

from dataclasses import dataclass

import numpy as np
import scipy

from csbench.core.linalg import multiply_each, norms, truncated_svd
from csbench.core.progress import Ticker
from csbench.core.settings import Flag, Whole
from csbench.core.types import Recovery
from csbench.decoders.base import Problem
from csbench.decoders.sparse_base import SparseDecoder
from csbench.operators.shapes import ImageShape
from csbench.priors.bases import Basis
from csbench.solvers.reduction import Synthesis

# The authors' limit on the correlation of neighbours.
MAX_CORRELATION = 0.99
# It stops early once a round moves the estimate by less than this share of its length.
TOLERANCE = 1e-4
# The noise's variance counts as at least this share of the largest block's, so that σ may be 0.
JITTER = 1e-12


@dataclass(frozen=True)
class Bsbl(SparseDecoder):
    """The posterior mean of x = μ + Ψc, where block i of c is Gaussian with covariance γᵢB.

    Blocks hold `block` coefficients, and B is the Toeplitz matrix r^|j − k|. Up to `rounds` rounds
    fit every γᵢ and r to each y alone. The noise level is the given σ, and is not learned.
    """

    block: Whole = 32
    rounds: Whole = 40
    subtract_mean: Flag = False
    basis: Basis = "pixels"
    image_shape: ImageShape = None

    def _seconds(self, rows: int, length: int, count: int) -> float:
        return 7e-11 * count * self.rounds * rows**2 * (length + rows / 3)

    def _minds_baseline(self, basis: str, grid: tuple[int, int]) -> bool:
        return basis != "dictionary"

    def _solve(self, problem: Problem, synthesis: Synthesis) -> Recovery:
        matrix, y = synthesis.measured(problem.matrix(), problem.y)
        left, gains, directions = truncated_svd(matrix)
        # Along orthonormal directions, each with its own noise, conditioning costs nothing.
        seen, atoms = multiply_each(y, left) / gains, directions.shape[1]
        block = min(self.block, atoms)
        # A short last block is filled up with coefficients that nothing measures.
        columns = np.pad(directions.T, ((0, -atoms % block), (0, 0)))
        columns = columns.reshape(len(columns) // block, block, len(gains))
        coefficients, ticker = np.zeros((len(y), atoms)), Ticker("BSBL")
        for index, size in enumerate(norms(seen)):
            ticker.update(f"{index} of {len(y)} signals")
            if unit := size / np.sqrt(max(len(gains), 1)):
                noise = np.minimum(problem.sigma / gains / unit, 1e12) ** 2
                fit = _posterior_mean(columns, seen[index] / unit, noise, self.rounds)
                coefficients[index] = unit * fit.ravel()[:atoms]
        return Recovery(synthesis.signals(coefficients), ())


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
