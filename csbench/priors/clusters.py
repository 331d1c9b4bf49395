"""Fitting Gaussian mixtures: which components each signal belongs to, and by what share."""

import warnings
from collections.abc import Sequence

import numpy as np
import threadpoolctl

from csbench.core.linalg import single_thread
from csbench.priors.mixture import Clusters
from csbench.priors.posterior import factorise
from csbench.secants.cloud import blocks

# Components are told apart in this many leading principal directions.
DIRECTIONS = 32
# EM gets a round for each so many signals a component: it hardly moves small ones.
SIGNALS_A_ROUND = 15
ROUNDS = 10
# The variance that EM adds in each direction, as a share of a typical signal's squared length.
BLUR = 4e-4
# Responsibilities are raised to this power, so that a signal near a border informs both sides.
SOFTNESS = 0.2
COMPONENTS_A_SIGNAL = 3
LEAST_SHARE = 0.05


def memberships(signals: np.ndarray, sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """For a mixture of each size: each signal's likeliest components, and its shares in them.

    scikit-learn's k-means starts it, and EM with full covariances goes on from there.
    Both results are (mixtures, signals, COMPONENTS_A_SIGNAL), and a signal's shares add up to 1.
    """
    shape = (len(sizes), len(signals), COMPONENTS_A_SIGNAL)
    components, shares = np.zeros(shape, np.int16), np.zeros(shape, np.float32)
    shares[..., 0] = 1
    with single_thread():
        points = _features(signals)
        for index, size in enumerate(sizes):
            if 1 < size < len(points) and points.any():
                components[index, :, 0] = k_means(points, size, index)
                rounds = int(np.clip(len(points) / size / SIGNALS_A_ROUND, 1, ROUNDS))
                for _ in range(rounds):
                    fitted = Clusters(points, components[index], shares[index])
                    components[index], shares[index] = _reassigned(fitted)
    return components, shares


def k_means(points: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Each point's cluster."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # Not `single_thread`: that may have listed the pools before scikit-learn loaded its OpenMP.
    with threadpoolctl.threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # It warns of duplicate signals.
        start = KMeans(size, init="random", n_init=1, max_iter=10, random_state=seed)
        return start.fit_predict(points)


def _reassigned(fitted: Clusters) -> tuple[np.ndarray, np.ndarray]:
    """A round of EM. Sparse shares make it several times quicker than scikit-learn's."""
    count, dimension = fitted.signals.shape
    mixture = fitted.measured(np.eye(dimension), fitted.signals)
    whiteners, log_priors = factorise(mixture, BLUR)
    # One product whitens the residuals from every mean: the points get a last coordinate of −1.
    maps = np.concatenate([whiteners, whiteners @ mixture.means[..., None]], axis=2)
    maps = maps.reshape(-1, dimension + 1).T.astype(np.float32)
    points = np.pad(fitted.signals.astype(np.float32), ((0, 0), (0, 1)), constant_values=-1)
    # Padded, so that there are always enough components to pick from.
    scores = np.full((count, max(len(log_priors), COMPONENTS_A_SIGNAL)), -np.inf, np.float32)
    for block in blocks(count, maps.shape[1] // 4 + 1):
        residuals = (points[block] @ maps).reshape(-1, len(log_priors), dimension)
        scores[block, : len(log_priors)] = (
            log_priors - np.einsum("ikj,ikj->ik", residuals, residuals) / 2
        )
    best = np.argpartition(-scores, COMPONENTS_A_SIGNAL - 1, axis=1)[:, :COMPONENTS_A_SIGNAL]
    scores = np.take_along_axis(scores, best, axis=1)
    shares = np.exp(SOFTNESS * (scores - scores.max(axis=1, keepdims=True)))
    shares[shares < LEAST_SHARE] = 0
    return np.where(shares > 0, best, 0), shares / shares.sum(axis=1, keepdims=True)


def _features(signals: np.ndarray) -> np.ndarray:
    """Leading principal coordinates, of about unit length whatever the units and the outliers."""
    from sklearn.utils.extmath import randomized_svd

    points = signals - np.median(signals[:: max(1, len(signals) // 256)], axis=0)
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    if not lengths.any():
        return points[:, :1]
    points /= np.maximum(np.median(lengths[lengths > 0]), lengths / 5)
    # Clustering amplifies rounding, so drop the last digits, which depend on the data's unit.
    points = (np.round(points * 4096) / 4096).astype(np.float32)
    points -= points.mean(axis=0)
    left, values, _ = randomized_svd(points, DIRECTIONS, n_iter=3, random_state=0)
    return (left * values).astype(float)
