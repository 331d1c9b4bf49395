"""How likely measurements are at any gain and noise level, judged by those of training signals."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from csbench.priors.folds import Fold

# With more measurements than this, their correlations are not learned.
MOST_AXES = 1536
# A variance below this share of the largest is rounding.
FAINTEST = 1e-13
# However many axes a band has, its power is trusted no more than if it had this many.
MOST_FREEDOM = 50
EXAMPLES_A_KIND, MOST_KINDS, ROUNDS = 20, 32, 30
# A scene need not hold the kinds in their usual shares, which count as only so many vectors.
TRUST, REFITS = 2, 4


class Fit(NamedTuple):
    """`score` is the mean log-likelihood of a vector."""

    score: float
    gain: float
    sigma: float


@dataclass(frozen=True, eq=False)
class Model:
    """y = gain · (mean + z) + white noise, in real numbers, where z is of one of several kinds.

    The `axes` fall into bands, of these `sizes`, within which the variance at most halves. Each
    kind, such as flat or textured, has a weight and a variance in each band. Those come from
    signals that the axes have not seen, or else all that is new in a signal would pass for noise.
    """

    mean: np.ndarray
    axes: np.ndarray | scipy.sparse.sparray
    sizes: np.ndarray
    weights: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, examples: np.ndarray, folds: list[Fold]) -> Model:
        """Along the principal axes, or the measurements' own if those predict better."""
        ways = [False, True] if examples.shape[1] <= MOST_AXES else [False]
        return max((_learned(examples, folds, way) for way in ways), key=lambda pair: pair[0])[1]

    def fit(self, y: np.ndarray, gains: Collection[float], sigmas: Collection[float]) -> Fit:
        """The likeliest pair, sought from the best of these. One that has one value keeps it."""
        own, mean = y @ self.axes, self.mean @ self.axes
        # Each band's part along the mean and across it, so that no gain needs the vectors again.
        square = _band_means(mean**2, self.sizes)
        along = _band_means(own * mean, self.sizes) / np.where(square > 0, square, 1)
        across = _band_means((own - along.repeat(self.sizes, 1) * mean) ** 2, self.sizes)
        least = FAINTEST * self.variances.max()

        def at(gain: float, sigma: float) -> Fit:
            powers = across + (along - gain) ** 2 * square + least * gain**2
            variances = gain**2 * (self.variances + least) + sigma**2
            return Fit(self._mixed(_log_densities(powers, self.sizes, variances)), gain, sigma)

        start = max(itertools.starmap(at, itertools.product(gains, sigmas)))
        is_free = np.array([len(gains) > 1, len(sigmas) > 1])

        def moved(steps: np.ndarray) -> Fit:
            return at(*(start[1:] * np.exp(is_free * steps)).tolist())

        options = {"initial_simplex": 0.3 * np.eye(3, 2), "xatol": 0.01, "fatol": 0.01}
        found = scipy.optimize.minimize(
            lambda steps: -moved(steps).score,
            np.zeros(2),
            method="Nelder-Mead",
            bounds=[(-2, 2), (-15, 2)],
            options=options,
        )
        return moved(found.x)

    def whitened(self, y: np.ndarray, fit: Fit) -> np.ndarray:
        variances = fit.gain**2 * self.weights @ self.variances + fit.sigma**2
        return (y - fit.gain * self.mean) @ self.axes / np.sqrt(variances).repeat(self.sizes)

    def _mixed(self, densities: np.ndarray) -> float:
        """The score, after the weights have moved towards these vectors and paid for that."""
        peaks, count, weights = densities.max(axis=1), len(densities), self.weights
        chances = np.exp(densities - peaks[:, None])
        for _ in range(REFITS):
            members = weights * (1 / (chances @ weights) @ chances)
            weights = (members + TRUST * self.weights) / (count + TRUST)
        price = TRUST * self.weights @ np.log(self.weights / weights) / count
        return float(np.mean(np.log(chances @ weights) + peaks) - price)


def freedom(sizes: np.ndarray) -> np.ndarray:
    """How many axes each band counts as."""
    return 1 / (1 / sizes + 1 / MOST_FREEDOM)


def _learned(examples: np.ndarray, folds: list[Fold], rotate: bool) -> tuple[float, Model]:
    """The score of the held-out examples, and the model."""
    frames = [_axes(examples[fold.kept], rotate) for fold in folds]
    mean, axes, variances = frames[0]
    least = FAINTEST * max(variances[0], FAINTEST)
    octaves = np.log2(np.maximum(variances, least) / max(variances[0], least))
    sizes = np.unique(np.floor(-octaves), return_counts=True)[1]
    unseen = [
        (examples[fold.held_out] - centre) @ own
        for fold, (centre, own, _) in zip(folds, frames, strict=True)
    ]
    powers = _band_means(np.vstack(unseen) ** 2, sizes) + least

    # Expectation–maximisation, from kinds of rising power.
    count = int(np.clip(len(powers) // EXAMPLES_A_KIND, 1, MOST_KINDS))
    ranks = (np.log(powers) @ sizes).argsort().argsort()
    shares = np.eye(count)[ranks * count // len(powers)]
    for _ in range(ROUNDS):
        weights, kinds = shares.mean(axis=0), shares.T @ powers / shares.sum(axis=0)[:, None]
        joint = _log_densities(powers, sizes, kinds) + np.log(weights)
        shares = scipy.special.softmax(joint, axis=1) + 1e-12
    return scipy.special.logsumexp(joint, axis=1).mean(), Model(mean, axes, sizes, weights, kinds)


def _axes(examples: np.ndarray, rotate: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the axes as columns, and their variances, falling."""
    centred = examples - (mean := examples.mean(axis=0))
    if rotate:
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    else:
        variances, axes = centred.var(axis=0), scipy.sparse.eye_array(len(mean), format="csc")
    order = np.argsort(-variances, kind="stable")
    return mean, axes[:, order], variances[order]


def _band_means(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, sizes.cumsum() - sizes, axis=-1) / sizes


def _log_densities(powers: np.ndarray, sizes: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """For each vector and kind. In a band, the power has a gamma law and the direction is uniform.

    That is a Gaussian, but for `MOST_FREEDOM`.
    """
    shapes, halves = freedom(sizes) / 2, sizes / 2
    gamma = shapes * np.log(shapes) - scipy.special.gammaln(shapes)
    sphere = scipy.special.gammaln(halves) - halves * np.log(np.pi * sizes)
    own = np.log(powers) @ (shapes - halves) + np.sum(gamma + sphere)
    return own[:, None] - powers @ (shapes / variances).T - np.log(variances) @ shapes
