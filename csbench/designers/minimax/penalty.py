"""What the regularised mode adds to the RIC."""

import numpy as np

from csbench.fitting.ric_fit import Penalty

# Unseen secants, and the badly distorted ones above all, lie more in the faint directions than the
# training secants do. Their covariance is modelled as this power of the training spectrum.
FLATTENING = 0.65
# A loss of gain in those directions is the usual failure, so bias counts more than variance.
BIAS_WEIGHT = 1.5
# For the variance, every direction gets this share of the mean on top. Otherwise huge gains in the
# faintest directions would cancel the bias for free.
FLOOR = 0.25


def unseen_distortion(spectrum: np.ndarray, strength: float) -> Penalty:
    """`strength` × √(variance + 1.5·bias²) of vᵀ(ΦᵀΦ − I)v, for Gaussian v of covariance C.

    With E = C^½(ΦᵀΦ − I)C^½, the bias is trace(E) and the variance is 2‖E‖_F².
    """
    covariance = spectrum**FLATTENING
    covariance /= covariance.sum()
    floored = covariance + FLOOR * covariance.mean()

    def penalty(matrix: np.ndarray) -> tuple[float, np.ndarray]:
        bias = np.vdot(matrix * covariance, matrix) - 1
        weighted = matrix * floored
        inner = weighted @ matrix.T
        spread = np.vdot(inner, inner) - 2 * np.vdot(weighted, weighted) + floored @ floored
        size = float(max(2 * spread + BIAS_WEIGHT * bias**2, 1e-12)) ** 0.5
        slope = 4 * (inner @ weighted - weighted * floored)
        slope += 2 * BIAS_WEIGHT * bias * covariance * matrix
        return strength * size, strength / size * slope

    return penalty
