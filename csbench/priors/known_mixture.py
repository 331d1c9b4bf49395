"""A Gaussian mixture that the user gives as weights, means and covariances."""

from collections.abc import Mapping

import numpy as np

from csbench.core.errors import InputError
from csbench.priors.stored import Prior, stored_array

NAMES = ("weights", "means", "covariances")
# How far a covariance may be from symmetric and positive, as after rounding to single precision.
TOLERANCE = 1e-5


def is_known(prior: Prior | None) -> bool:
    return isinstance(prior, Mapping) and any(name in prior for name in NAMES)


def checked_known(prior: Prior | None, dimension: int) -> dict[str, np.ndarray]:
    """Its arrays, without the components of no weight."""
    weights = stored_array(prior, "weights", None)
    means = stored_array(prior, "means", len(weights), dimension)
    covariances = stored_array(prior, "covariances", len(weights), dimension, dimension)
    if weights.min() < 0 or weights.max() == 0:
        raise InputError("The prior's 'weights' must not be negative, nor all zero.")
    arrays = zip(NAMES, (weights / weights.sum(), means, covariances), strict=True)
    return {name: array[weights > 0].astype(float) for name, array in arrays}


def factor_of(covariance: np.ndarray) -> np.ndarray:
    """F with FᵀF = covariance, which may be singular."""
    values, vectors = np.linalg.eigh(covariance)
    if max(-values[0], np.abs(covariance - covariance.T).max()) > TOLERANCE * values[-1]:
        raise InputError("The prior's 'covariances' must be symmetric and positive semidefinite.")
    return (vectors * np.sqrt(np.maximum(values, 0))).T
