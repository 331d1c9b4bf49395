"""Basis pursuit in a basis with a fast transform, for signals of any size."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from csbench.core.settings import Check
from csbench.core.traits import Traits
from csbench.core.types import Recovery
from csbench.decoders.base import Decoder, Problem, Quantile, Radius
from csbench.operators import transforms
from csbench.operators.shapes import ImageShape, as_grid, grid_shape
from csbench.solvers.admm import Say, recover_each
from csbench.solvers.baseline import Levels
from csbench.solvers.data_step import Consistency
from csbench.solvers.least_penalty import minimise


@dataclass(frozen=True)
class WaveletL1(Decoder):
    """Minimise ‖Ψᵀx‖₁ subject to ‖Φx − y‖₂ ≤ ε: `BasisPursuit`'s problem, with no dense matrix.

    Ψ is the orthonormal `basis`: a wavelet, "dct" or "pixels". Complex coefficients count by their
    moduli. A baseline that dwarfs the signal is taken out of x first, unless the basis is pixels.
    """

    traits = Traits(complex=True, operators=True)
    radius: Radius = None
    quantile: Quantile = 0.95
    basis: Annotated[str, Check(partial(transforms.check_name, others=("pixels", "dct")))] = (
        "wavelet"
    )
    image_shape: ImageShape = None

    def _recover(self, problem: Problem) -> Recovery:
        zero = np.zeros(grid_shape(problem.dimension, self.image_shape), problem.y.dtype)
        radius, means = problem.radius(self.radius, self.quantile), np.zeros(zero.size)
        if self.basis != "pixels":
            # The size of one large coefficient does not change the others, but it hides them from
            # the stopping rule.
            is_one = transforms.has_constant(self.basis, as_grid(zero.shape))
            means = Levels(problem.operator, len(zero)).baselines(problem.y, only_excess=is_one)

        def solve(fit: Consistency, mean: np.ndarray, say: Say) -> tuple[np.ndarray, str]:
            return minimise(_Shrinkage(self.basis), fit, radius, zero, say)

        return recover_each("Wavelet ℓ1", problem.operator, problem.y, means, solve)


@dataclass(frozen=True)
class _Shrinkage:
    """Soft thresholding, the exact proximal map of ‖Ψᵀx‖₁."""

    basis: str

    def __call__(self, image: np.ndarray, weight: float) -> np.ndarray:
        coefficients = transforms.analyse_together(self.basis, image)
        kept = 1 - weight / np.maximum(np.abs(coefficients), weight)
        return transforms.synthesise_together(self.basis, kept * coefficients)

    def norm(self, image: np.ndarray) -> float:
        return float(np.abs(transforms.analyse_together(self.basis, image)).sum())

    def minorant(self, denoised: np.ndarray) -> float:
        return self.norm(denoised)
