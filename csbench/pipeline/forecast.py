"""The error to expect of each recovered value, as signals that nothing was fitted to showed it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy

from csbench import operators
from csbench.core.layout import Shape
from csbench.core.types import Recovery

COVERAGE = 0.9
# Fewer blocks say nothing about which places in a block are hard.
FEWEST_FOR_PROFILE = 10
NEIGHBOURHOOD, ROUNDS = 5, 60


@dataclass(frozen=True, eq=False)
class Forecast:
    """A value's squared error is a sum of `_features` with these `weights`, and `mean` on average.

    `profile` is the relative error at each place of a block. The error is within `quantile` times
    its expected size for 90% of the values. The decoder's own forecast counts up to a `limit`,
    since it can be far too high for a signal that the decoder finds strange.
    """

    weights: np.ndarray
    profile: np.ndarray
    quantile: float
    mean: float
    limit: float
    # Those of each signal that it was made from.
    blocks: float

    @classmethod
    def of(cls, truth: np.ndarray, recovery: Recovery, block: Shape) -> Forecast:
        """`truth` is (count, channels, height, width), in whole blocks."""
        tiling = operators.Tiling(truth.shape[1:], block)
        errors = np.abs(recovery.signals - truth.reshape(len(truth), -1)) ** 2
        shapes = tiling.cut(errors).reshape(-1, tiling.size)
        # Each block has an equal say, so that the profile shows no single one.
        shapes = shapes / shapes.mean(axis=1, keepdims=True).clip(np.finfo(float).tiny)
        if len(shapes) < FEWEST_FOR_PROFILE:
            shapes = np.ones_like(shapes)
        others = (shapes.sum(axis=0) - shapes).clip(0) / (len(shapes) - 1)
        limit = float(np.quantile(_own(recovery), 0.98))
        # A decoder's own forecast that is far too hopeful here would be magnified elsewhere.
        limit *= bool(2 * _own(recovery).clip(0, limit).mean() > errors.mean())
        features = _features(recovery, tiling, tiling.join(others), limit).reshape(-1, errors.size)
        weights = _weights(features, errors.ravel())
        sizes = errors.ravel() / (weights @ features).clip(np.finfo(float).tiny)
        quantile = float(np.sqrt(np.quantile(sizes, COVERAGE)))
        return cls(
            weights, shapes.mean(axis=0), quantile, float(errors.mean()), limit, tiling.count
        )

    def applied(self, recovery: Recovery, shape: Shape, block: Shape) -> Recovery:
        tiling = operators.Tiling(shape, block)
        profile = tiling.join(np.tile(self.profile, tiling.count))
        parts = zip(self.weights, _features(recovery, tiling, profile, self.limit), strict=True)
        variances = sum(weight * feature for weight, feature in parts)
        margin = self.quantile * np.sqrt(variances)
        return replace(recovery, expected_mse=np.mean(variances, axis=1), margin=margin)

    def with_mean(self, mean: float) -> Forecast:
        """A greater error has more noise in it, which is Gaussian and the same everywhere."""
        if mean <= self.mean:
            return replace(self, weights=self.weights * mean / (self.mean or 1), mean=mean)
        weights, share = self.weights.copy(), self.mean / mean
        weights[0] += mean - self.mean
        quantile = share * self.quantile + (1 - share) * scipy.special.ndtri((1 + COVERAGE) / 2)
        return replace(self, weights=weights, quantile=float(quantile), mean=mean)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Forecast:
        numbers = (float(arrays[name]) for name in ("quantile", "mean", "limit", "blocks"))
        return cls(arrays["weights"], arrays["profile"], *numbers)


def _features(
    recovery: Recovery, tiling: operators.Tiling, profile: np.ndarray, limit: float
) -> np.ndarray:
    """(5, count, values): a constant, the profile, how rough the answer is around the value and in
    its block, and what the decoder itself expected."""
    signals = recovery.signals.reshape(-1, *tiling.shape)
    rough: np.ndarray = np.zeros(signals.shape)
    for axis in (axis for axis in (2, 3) if signals.shape[axis] > 1):
        rough += np.abs(np.gradient(signals, axis=axis)) ** 2
    # Not a running mean, whose rounding would carry a large value far along.
    for axis in (2, 3):
        rough = scipy.ndimage.correlate1d(rough, np.ones(NEIGHBOURHOOD) / NEIGHBOURHOOD, axis)
    rough = rough.reshape(len(signals), -1)
    means = tiling.cut(rough).sum(axis=2) / tiling.inside().sum(axis=1)
    of_block = tiling.join(means.repeat(tiling.size))
    own = _own(recovery).clip(0, limit)[:, None]
    return np.array(np.broadcast_arrays(1.0, profile, rough, of_block, own))


def _own(recovery: Recovery) -> np.ndarray:
    own = np.zeros(1) if recovery.expected_mse is None else np.asarray(recovery.expected_mse)
    return np.where(np.isfinite(own), own, 0)


def _weights(features: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Non-negative, of the least Kullback–Leibler divergence. Every round keeps the mean error."""
    totals = features.sum(axis=1)
    inverse = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
    weights = errors.sum() * inverse
    for _ in range(ROUNDS if errors.any() else 0):
        weights *= inverse * (features @ (errors / (weights @ features).clip(1e-300)))
    return weights
