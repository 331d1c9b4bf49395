"""Decoders: `decode(matrix, y, sigma, train)` returns a `csbench.Recovery`."""

from typing import TYPE_CHECKING

from csbench.lazy import lazy_exports

if TYPE_CHECKING:
    from csbench.decoders.basis_pursuit import BasisPursuit
    from csbench.decoders.least_squares import LeastSquares
    from csbench.decoders.linear_mmse import LinearMmse
    from csbench.decoders.muse import Muse
    from csbench.decoders.omp import Omp
    from csbench.decoders.total_variation import TotalVariation

__all__ = [
    "BasisPursuit",
    "LeastSquares",
    "LinearMmse",
    "Muse",
    "Omp",
    "TotalVariation",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "BasisPursuit": ".basis_pursuit",
        "LeastSquares": ".least_squares",
        "LinearMmse": ".linear_mmse",
        "Muse": ".muse",
        "Omp": ".omp",
        "TotalVariation": ".total_variation",
    },
)
