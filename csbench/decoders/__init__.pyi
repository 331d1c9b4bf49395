from .basis_pursuit import BasisPursuit as BasisPursuit
from .least_squares import LeastSquares as LeastSquares
from .linear_mmse import LinearMmse as LinearMmse
from .mixture import Mixture as Mixture
from .muse import Muse as Muse
from .omp import Omp as Omp
from .total_variation import TotalVariation as TotalVariation
