"""The posterior mean under a Gaussian mixture, learned from training signals or given."""

from dataclasses import dataclass, replace

import numpy as np

from csbench.core import validate
from csbench.core.linalg import multiply_each, norms, single_thread, truncated_svd
from csbench.core.types import Dataset, Recovery
from csbench.decoders.batch import check_measurements, check_train, finite_recovery
from csbench.priors import known
from csbench.priors.choice import choose
from csbench.priors.ensemble import Ensemble
from csbench.priors.learner import MixtureLearner, checked_prior, remembered_prior
from csbench.priors.mixture import Measured
from csbench.priors.posterior import Posterior, Weighing
from csbench.priors.stored import Memo, Prior

# Signals are decoded this many at a time, which bounds the memory.
BATCH = 500
# Clipping a signal that lies within the bounds removes only a part of its error. One that would
# move by more than this share of its expected squared error probably lies outside them.
CLIP_LIMIT = 0.25


@dataclass(frozen=True)
class Mixture:
    """x = Σₖ wₖ (μₖ + ΣₖΦᵀAₖ⁻¹(y − Φμₖ)), with Aₖ = ΦΣₖΦᵀ + σ²I and wₖ ∝ πₖ N(y; Φμₖ, Aₖ).

    That is exact for a `prior` of "weights", "means" and "covariances". Otherwise `mixtures`
    mixtures of up to `components` components are learned, and validation signals decide, for this
    matrix and σ, how to regularise them and blend them with linear MMSE. With `clip`, answers stay
    within any bound at which the training values pile up, unless the measurements say otherwise.
    """

    components: int | None = None
    mixtures: int = 5
    clip: bool = True

    def __post_init__(self) -> None:
        MixtureLearner(self.components, self.mixtures)  # It checks them.
        validate.flag("clip", self.clip)

    @property
    def learner(self) -> MixtureLearner:
        return MixtureLearner(self.components, self.mixtures)

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        return self.learner.learn(train)

    def decode(
        self,
        matrix: np.ndarray,
        y: np.ndarray,
        sigma: float = 0.0,
        train: np.ndarray | None = None,
        *,
        prior: Prior | None = None,
    ) -> Recovery:
        matrix, y = check_measurements(matrix, y, sigma, train)
        dimension = matrix.shape[1]
        if prior is None:
            prior = remembered_prior(self.learner, check_train(train, dimension, "The mixture"))
        arrays = (known.checked_known if known.is_known(prior) else checked_prior)(prior, dimension)
        # Measurements that overflow end as "failed".
        with single_thread(), np.errstate(over="ignore", invalid="ignore"):
            estimator = _estimators.get(
                [matrix, *arrays.values()],
                (float(sigma), self.clip),
                lambda: _Estimator(arrays, matrix, sigma, self.clip),
            )
            batches = [estimator.recover(y[at : at + BATCH]) for at in range(0, len(y), BATCH)]
        signals, expected = map(np.concatenate, zip(*batches, strict=True))
        expected[np.isnan(expected)] = np.inf
        return replace(finite_recovery(signals), expected_mse=expected)


class _Estimator:
    """All that depends on the prior, the matrix and σ, and not on the measurements.

    It works on (x − mean) / scale, as seen along orthonormal directions that each have their own
    noise, so that neither units nor a badly conditioned matrix cost accuracy.
    """

    def __init__(self, prior: Prior, matrix: np.ndarray, sigma: float, clip: bool) -> None:
        left, gains, directions = truncated_svd(matrix)
        if not len(gains):  # A zero matrix becomes one measurement that sees nothing.
            left, gains, directions = np.zeros((len(matrix), 1)), np.ones(1), matrix[:1].copy()
        if known.is_known(prior):
            factors = [known.factor_of(covariance) for covariance in prior["covariances"]]
            mean = prior["weights"] @ prior["means"]
            scale = max(np.abs(factors).max(), np.abs(prior["means"] - mean).max()) or 1.0
        else:
            mean, scale = prior["mean"].copy(), float(prior["scale"])
        # The second term is the rounding that subtracting a large mean leaves behind.
        deviations = np.maximum(sigma / gains, 1e-15 * norms(mean[None])) / scale
        noise = np.minimum(deviations, 1e12) ** 2

        self._bounds = (-np.inf, np.inf)
        if known.is_known(prior):
            means = (prior["means"] - mean) / scale
            mixture = Measured.of(directions, prior["weights"], means, np.array(factors) / scale)
            self._terms = [(Posterior(mixture, noise), Weighing(), 1.0, 1.0)]
        else:
            self._bounds = tuple(prior["bounds"]) if clip else self._bounds
            ensemble = Ensemble(prior, directions, noise)
            choice = choose(ensemble, self._bounds)
            terms = zip(choice.members, choice.weights, choice.calibrations, strict=True)
            self._terms = [
                (ensemble.posterior(member, 0), member.weighing, weight, calibration)
                for member, weight, calibration in terms
            ]
        self._mean, self._scale = mean, scale
        self._centre, self._unmix = matrix @ mean, left / gains

    def recover(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The signals, and the mean squared error to expect of each."""
        seen = multiply_each(y - self._centre, self._unmix) / self._scale
        offsets, expected = np.zeros((len(y), len(self._mean))), np.zeros(len(y))
        for posterior, weighing, weight, calibration in self._terms:
            estimates, variances = posterior.estimate(seen, weighing, multiply_each)
            offsets += weight * estimates
            expected += calibration * variances
        signals = self._mean + self._scale * offsets
        clipped = np.clip(signals, *self._bounds)
        moves = (clipped - signals) / self._scale
        within = np.vecdot(moves, moves) <= CLIP_LIMIT * expected
        signals[within] = clipped[within]
        return signals, expected / len(self._mean) * self._scale * self._scale


# Kept for a caller who decodes a stream of batches.
_estimators: Memo[_Estimator] = Memo(1)
