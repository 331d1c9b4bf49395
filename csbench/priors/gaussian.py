"""One Gaussian: the training signals' mean and covariance, with no n × n array for few signals."""

from dataclasses import dataclass

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.core.linalg import fix_signs, leading_directions, single_thread, truncated_svd
from csbench.core.types import Dataset
from csbench.priors.privacy import without_outliers
from csbench.priors.stored import Prior, stored_array

# A direction below this share of the largest deviation may be the rounding of a large mean.
FAINTEST = 1e-7
# Past this rank the covariance is decomposed, which is four times as fast and misses only
# directions below a millionth of the largest deviation.
LARGE = 2048


@dataclass(frozen=True)
class GaussianLearner:
    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        gaussian = learn_gaussian(without_outliers(train).signals)
        return gaussian | {"factor": mixed(gaussian["factor"])}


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


def mixed(factor: np.ndarray) -> np.ndarray:
    """A factor of the same covariance that depends on nothing else, and so shows no more.

    The rows of `learn_gaussian`'s may be the signals themselves. This is Cholesky's factor along
    fixed random directions, with its rows then spread evenly over each other.
    """
    probes = np.random.default_rng(0).standard_normal(factor.shape)
    with single_thread():
        rotation, triangle = np.linalg.qr(factor @ probes.T)
        rotation *= np.where(triangle.diagonal().real < 0, -1, 1)
        return scipy.fft.dct(rotation.conj().T @ factor, norm="ortho", axis=0)


def shareable(prior: Prior) -> dict[str, np.ndarray]:
    """The Gaussian alone, of a prior that may be a mixture's or an earlier release's."""
    mean = stored_array(prior, "mean", None, real=False)
    factor = stored_array(prior, "factor", None, len(mean), real=False)
    anew = mixed(factor)
    # One that is mixed already keeps its last digits, so that the answers do too.
    is_mixed = np.abs(anew - factor).max() <= 1e-6 * np.abs(factor).max()
    return {"mean": mean, "factor": factor if is_mixed else anew}


def principal_axes(factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The non-zero standard deviations, largest first, and their directions as rows.

    The covariance is axes.T @ diag(deviations²) @ axes.conj().
    """
    if min(factor.shape) > LARGE and (peak := np.abs(factor).max()):
        variances, axes = leading_directions((factor / peak).conj().T @ (factor / peak))
        return peak * np.sqrt(variances), axes
    _, deviations, axes = truncated_svd(factor)
    if not len(axes):
        raise InputError("The prior's signals do not vary. Learn it from distinct signals.")
    kept = deviations > FAINTEST * deviations[0]
    return deviations[kept], fix_signs(axes[kept])
