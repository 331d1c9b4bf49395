"""One Gaussian: the training signals' mean and covariance, with no n × n array for few signals."""

import numpy as np

from csbench.core.errors import InputError
from csbench.core.linalg import fix_signs, single_thread, truncated_svd


def mean_and_factor(signals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and a factor F of the sample covariance FᵀF, whose condition is F's squared."""
    mean = signals.mean(axis=0)
    return mean, (signals - mean) / np.sqrt(max(len(signals) - 1, 1))


def learn_gaussian(signals: np.ndarray) -> dict[str, np.ndarray]:
    """The "mean", and a "factor" of at most n rows."""
    mean, factor = mean_and_factor(signals)
    if len(factor) > len(mean):
        with single_thread():
            factor = np.linalg.qr(factor, mode="r")
    return {"mean": mean, "factor": factor}


def principal_axes(factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The non-zero standard deviations, largest first, and their directions as rows."""
    _, deviations, axes = truncated_svd(factor)
    if not len(axes):
        raise InputError("The prior's signals do not vary. Learn it from distinct signals.")
    return deviations, fix_signs(axes)
