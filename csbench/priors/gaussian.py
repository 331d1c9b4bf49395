"""One Gaussian: the training signals' mean and covariance, with no n × n array for few signals."""

from dataclasses import dataclass

import numpy as np

from csbench.core.contracts import checked_dataset
from csbench.core.errors import InputError
from csbench.core.linalg import fix_signs, single_thread, truncated_svd
from csbench.core.types import Dataset

# A direction below this share of the largest deviation may be the rounding of a large mean.
FAINTEST = 1e-7


@dataclass(frozen=True)
class GaussianLearner:
    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        return learn_gaussian(checked_dataset(train).signals)


def learn_gaussian(signals: np.ndarray) -> dict[str, np.ndarray]:
    """The "mean", and a "factor" F of at most n rows: the sample covariance is F.T @ F.conj()."""
    mean = signals.mean(axis=0)
    factor = (signals - mean) / np.sqrt(max(len(signals) - 1, 1))
    if (signals == signals[0]).all():  # The mean's rounding would pass for variance.
        mean, factor = signals[0].copy(), np.zeros((1, len(mean)), mean.dtype)
    if len(factor) > len(mean):
        with single_thread():
            factor = np.asarray(np.linalg.qr(factor, mode="r"))
    return {"mean": mean, "factor": factor}


def principal_axes(factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The non-zero standard deviations, largest first, and their directions as rows.

    The covariance is axes.T @ diag(deviations²) @ axes.conj().
    """
    _, deviations, axes = truncated_svd(factor)
    if not len(axes):
        raise InputError("The prior's signals do not vary. Learn it from distinct signals.")
    kept = deviations > FAINTEST * deviations[0]
    return deviations[kept], fix_signs(axes[kept])
