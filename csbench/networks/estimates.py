"""What a network knows of an instrument: a linear estimate, and the part of a signal that it sees.

That part is Px = Φᴴ(ΦΦᴴ + ρ²)⁻¹Φx, where the damping ρ is the noise over the estimate's error.
Without noise, P projects onto the rows' span.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from csbench import operators
from csbench.core.layout import Shape
from csbench.solvers.data_step import typical_gain

# The noise counts as at least this share of a typical measurement, and the damping as the next.
LEAST_NOISE, LEAST_DAMPING = 1e-5, 1e-3
# With no Gaussian, the estimate is blurred by each of these and then made to agree again.
BLURS = (8, 4, 3, 2, 1.4, 1, 0.7)
SOLVER_STEPS = 15


class Gaussian(NamedTuple):
    """Of a block, as in `csbench.priors.gaussian`."""

    mean: np.ndarray
    factor: np.ndarray


class Estimator:
    """For signals of `shape` and a spread of 1. A `gaussian` needs an operator on its blocks."""

    def __init__(
        self,
        operator: "operators.Operator",
        sigma: float,
        shape: Shape,
        levels: np.ndarray,
        gaussian: Gaussian | None,
    ) -> None:
        self._operator, self._shape, self._gain = operator, shape, typical_gain(operator) or 1.0
        self._sigma = max(sigma, LEAST_NOISE * self._gain)
        self._flat = np.resize(levels, shape[0]).repeat(shape[1] * shape[2])
        self._spectrum = operators.spectrum_of(operator, np.iscomplexobj(levels))
        self.estimate: Callable[[np.ndarray], np.ndarray] = self._smooth
        if gaussian and isinstance(operator, operators.BlockDiagonal | operators.Chosen):
            fits = operator.tiling.size == len(gaussian.mean)
            self.estimate = self._linear_mmse(operator, gaussian) if fits else self._smooth

    def seen(self, signal: np.ndarray, error: float) -> np.ndarray:
        damping = max(self._sigma / error, LEAST_DAMPING * self._gain)
        if (spectrum := self._spectrum) is None:
            return self._explaining(self._operator.matvec(signal), damping)
        return spectrum.synthesise(spectrum.analyse(signal) / (1 + (damping / spectrum.gains) ** 2))

    def _smooth(self, y: np.ndarray) -> np.ndarray:
        signal = self._flat + self._explaining(y - self._operator.matvec(self._flat), self._sigma)
        for blur in BLURS:
            grid = scipy.ndimage.gaussian_filter(
                signal.reshape(self._shape), blur, truncate=2.5, axes=(1, 2)
            )
            signal = grid.ravel() + self._explaining(
                y - self._operator.matvec(grid.ravel()), self._sigma
            )
        return signal

    def _explaining(self, y: np.ndarray, damping: float) -> np.ndarray:
        """Φᴴ(ΦΦᴴ + damping²)⁻¹y."""
        if (spectrum := self._spectrum) is None:
            found = scipy.sparse.linalg.lsqr(self._operator, y, damping, iter_lim=SOLVER_STEPS)[0]
            return found.astype(y.dtype)  # For y = 0 it is real.
        gains = spectrum.gains
        return spectrum.synthesise(spectrum.split(y)[0] / (gains + damping**2 / gains))

    def _linear_mmse(
        self, operator: "operators.BlockDiagonal | operators.Chosen", gaussian: Gaussian
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Blocks are of one kind if the same rows measured them, and they are padded alike."""
        (mean, factor), inside, kinds = gaussian, operator.tiling.inside(), []
        if isinstance(operator, operators.Chosen):
            bank, is_read = operator.bank, operator.is_chosen
        else:
            bank = (
                operator.matrix.toarray()
                if scipy.sparse.issparse(operator.matrix)
                else operator.matrix
            )
            is_read = np.ones((len(inside), len(bank)), bool)
        marks = np.packbits(np.hstack([inside, is_read]), 1)
        _, firsts, numbers = np.unique(marks, return_index=True, return_inverse=True, axis=0)
        for number, first in enumerate(firsts):
            matrix = bank[is_read[first]] * inside[first]
            seen = matrix @ factor.T
            gram = seen @ seen.conj().T + self._sigma**2 * np.eye(len(seen))
            gains = np.linalg.solve(gram, seen).conj()
            kinds.append((numbers == number, is_read[first], matrix @ mean, gains))

        def estimate(y: np.ndarray) -> np.ndarray:
            every, weights = (np.zeros((len(inside), n), y.dtype) for n in (len(bank), len(factor)))
            every[is_read] = y
            for blocks, rows, usual, gains in kinds:
                weights[blocks] = (every[blocks][:, rows] - usual) @ gains
            return operator.tiling.join(mean + weights @ factor)[0]

        return estimate
