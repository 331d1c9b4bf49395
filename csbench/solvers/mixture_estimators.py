"""The mixture decoder once it is set up for a prior, a matrix and σ."""

import numpy as np

from csbench.core.linalg import multiply_each, norms, truncated_svd
from csbench.priors.ensemble import Ensemble, Member
from csbench.priors.known_mixture import factor_of
from csbench.priors.mixture import Measured
from csbench.priors.mixture_choice import choose
from csbench.priors.mixture_fit import fit_mixture, is_fit, stored_choice, stored_mixtures
from csbench.priors.mixture_learner import checked_prior, is_older
from csbench.priors.posterior import Posterior, Weighing
from csbench.priors.stored import Prior, stored_array


class _Frame:
    """(x − mean) / scale, seen along orthonormal `directions` that each have their own `noise`.

    In these terms, neither units nor a badly conditioned matrix cost accuracy.
    """

    def __init__(self, matrix: np.ndarray, sigma: float, mean: np.ndarray, scale: float) -> None:
        left, gains, directions = truncated_svd(matrix)
        if not len(gains):  # A zero matrix becomes one measurement that sees nothing.
            left, gains, directions = np.zeros((len(matrix), 1)), np.ones(1), matrix[:1].copy()
        # The second term is the rounding that subtracting a large mean leaves behind.
        deviations = np.maximum(sigma / gains, 1e-15 * norms(mean[None])) / scale
        self.directions, self.noise = directions, np.minimum(deviations, 1e12) ** 2
        self._mean, self._scale = mean.copy(), scale
        self._centre, self._unmix = matrix @ mean, left / gains

    def seen(self, y: np.ndarray) -> np.ndarray:
        return multiply_each(y - self._centre, self._unmix) / self._scale

    def signals(self, offsets: np.ndarray) -> np.ndarray:
        return self._mean + self._scale * offsets

    def mse(self, squared_errors: np.ndarray) -> np.ndarray:
        return squared_errors / len(self._mean) * self._scale * self._scale


class KnownEstimator:
    def __init__(self, prior: Prior, matrix: np.ndarray, sigma: float) -> None:
        factors = np.array([factor_of(covariance) for covariance in prior["covariances"]])
        weights, mean = prior["weights"], prior["weights"] @ prior["means"]
        means = prior["means"] - mean
        scale = max(np.abs(factors).max(), np.abs(means).max()) or 1.0
        self._frame = _Frame(matrix, sigma, mean, scale)
        mixture = Measured.of(self._frame.directions, weights, means / scale, factors / scale)
        self._posterior = Posterior(mixture, self._frame.noise)

    def recover(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The signals, and the mean squared error to expect of each."""
        offsets, expected = self._posterior.estimate(self._frame.seen(y), Weighing(), multiply_each)
        return self._frame.signals(offsets), self._frame.mse(expected)


def fitted(prior: Prior | None, matrix: np.ndarray, sigma: float, clip: bool) -> Prior:
    """A learned prior's fit to this matrix and σ. What is a fit already stays as it is."""
    if prior is not None and is_fit(prior):
        return prior
    prior = checked_prior(prior, matrix.shape[1])
    frame = _Frame(matrix, sigma, prior["mean"], float(prior["scale"]))
    return fit_mixture(prior, frame.directions, frame.noise, clip)


class LearnedEstimator:
    def __init__(self, prior: Prior | None, matrix: np.ndarray, sigma: float, clip: bool) -> None:
        older, dimension = is_older(prior), matrix.shape[1]
        prior = checked_prior(prior, dimension) if older else fitted(prior, matrix, sigma, clip)
        mean, scale = stored_array(prior, "mean", dimension), stored_array(prior, "scale")
        self._frame = frame = _Frame(matrix, sigma, mean, float(scale))
        if older:
            ensemble = Ensemble(prior, frame.directions, frame.noise)
            self._choice = choice = choose(ensemble, clip)
            mixtures = {m.index: ensemble.measured(0, m.index) for m in (Member(), *choice.members)}
        else:
            self._choice = choice = stored_choice(prior)
            mixtures = stored_mixtures(prior, {m.index for m in choice.members}, frame.directions)
        *self._posteriors, self._single = (
            Posterior(member.mixture(mixtures[0], mixtures[member.index]), frame.noise)
            for member in (*choice.members, choice.single)
        )

    def recover(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The signals, and the mean squared error to expect of each."""
        frame, choice = self._frame, self._choice
        seen = frame.seen(y)
        offsets, expected = np.zeros((len(y), frame.directions.shape[1])), np.zeros(len(y))
        terms = choice.members, self._posteriors, choice.weights, choice.calibrations
        for member, posterior, weight, calibration in zip(*terms, strict=True):
            estimates, variances = posterior.estimate(seen, member.weighing, multiply_each)
            offsets += weight * estimates
            expected += calibration * variances
        signals = choice.clipping.apply(frame.signals(offsets), expected)

        # Validation says nothing of a signal far outside it, so that goes over to one Gaussian.
        spreads = self._single.weigh(seen, choice.single.weighing, multiply_each)[2][0]
        far = np.flatnonzero(spreads > choice.usual_spread)
        doubt = np.minimum(spreads[far] / choice.usual_spread - 1, 1)
        estimates, variances = self._single.estimate(
            seen[far], choice.single.weighing, multiply_each
        )
        signals[far] += doubt[:, None] * (frame.signals(estimates) - signals[far])
        expected[far] += doubt * (variances - expected[far])
        return signals, frame.mse(expected)
