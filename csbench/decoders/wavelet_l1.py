"""Basis pursuit in a basis with a fast transform, for signals of any size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from csbench.core.traits import Traits
from csbench.core.types import Recovery
from csbench.decoders.batch import check_operator, check_radius, noise_radius
from csbench.decoders.consistency import Consistency
from csbench.decoders.iteration import Say, recover_each
from csbench.decoders.least_norm import minimise
from csbench.operators import transforms
from csbench.priors import bases


@dataclass(frozen=True)
class WaveletL1:
    """Minimise ‖Ψᵀx‖₁ subject to ‖Φx − y‖₂ ≤ ε: `BasisPursuit`'s problem, with no dense matrix.

    Ψ is the orthonormal `basis`: a wavelet, "dct" or "pixels". Complex coefficients count by their
    moduli.
    """

    takes_operators = takes_complex = True
    traits = Traits(complex=True, operators=True)

    radius: float | None = None
    quantile: float = 0.95
    basis: str = "wavelet"
    image_shape: Sequence[int] | None = None

    def __post_init__(self) -> None:
        check_radius(self.radius, self.quantile)
        transforms.check_name("basis", self.basis, ("pixels", "dct"))
        bases.check_image_shape(self.image_shape)

    def decode(
        self, matrix: Any, y: np.ndarray, sigma: float = 0.0, train: np.ndarray | None = None
    ) -> Recovery:
        operator, y = check_operator(matrix, y, sigma, train, self.takes_complex)
        zero = np.zeros(bases.grid_shape(operator.shape[1], self.image_shape), y.dtype)
        radius = noise_radius(self.radius, self.quantile, sigma, y.shape[1], np.iscomplexobj(y))

        def solve(fit: Consistency, say: Say) -> tuple[np.ndarray, str]:
            return minimise(_Shrinkage(self.basis), fit, radius, zero, say)

        return recover_each("Wavelet ℓ1", operator, y, solve)


@dataclass(frozen=True)
class _Shrinkage:
    """Soft thresholding, the exact proximal map of ‖Ψᵀx‖₁."""

    basis: str

    def __call__(self, image: np.ndarray, weight: float) -> np.ndarray:
        coefficients = transforms.analyse(self.basis, image[None])
        kept = 1 - weight / np.maximum(np.abs(coefficients), weight)
        return transforms.synthesise(self.basis, kept * coefficients)[0]

    def norm(self, image: np.ndarray) -> float:
        return float(np.abs(transforms.analyse(self.basis, image[None])).sum())

    def minorant(self, denoised: np.ndarray) -> float:
        return self.norm(denoised)
