"""The posterior mean under a Gaussian mixture, learned from training signals or given."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csbench import operators
from csbench.core.linalg import single_thread
from csbench.core.settings import Flag
from csbench.core.traits import Traits
from csbench.core.types import Recovery
from csbench.decoders.base import Decoder, Problem
from csbench.priors.known_mixture import checked_known, is_known
from csbench.priors.mixture_learner import Components, MixtureLearner, Mixtures
from csbench.priors.stored import Prior, remembered
from csbench.solvers.mixture_estimators import KnownEstimator, LearnedEstimator, fitted

# Signals are decoded this many at a time, which bounds the memory.
BATCH = 500
# The set-up is kept for a caller who decodes a stream of batches.
_known, _learned = remembered(KnownEstimator, 1), remembered(LearnedEstimator, 1)


@dataclass(frozen=True)
class Mixture(Decoder):
    """x = Σₖ wₖ (μₖ + ΣₖΦᵀAₖ⁻¹(y − Φμₖ)), with Aₖ = ΦΣₖΦᵀ + σ²I and wₖ ∝ πₖ N(y; Φμₖ, Aₖ).

    That is exact for a `prior` of "weights", "means" and "covariances". Otherwise `mixtures`
    mixtures of up to `components` components are learned, and validation signals decide, for this
    matrix and σ, how to regularise them and blend them with linear MMSE. With `clip`, answers stay
    within any bound at which the training values pile up, unless the measurements say otherwise.
    """

    components: Components = None
    mixtures: Mixtures = 5
    clip: Flag = True

    @property
    def traits(self) -> Traits:
        learner = MixtureLearner(self.components, self.mixtures)
        return Traits(learner=learner, fits=True, fit_adapts=True)

    def fit(
        self,
        matrix: object,
        sigma: float = 0.0,
        train: ArrayLike | None = None,
        prior: Prior | None = None,
    ) -> dict[str, np.ndarray]:
        """All that `decode` needs as its `prior`, with no training signal in it.

        It is made for this matrix and σ, and also serves those near them.
        """
        nothing = np.zeros(operators.as_operator(matrix).shape[0])
        problem = self._problem(matrix, nothing, sigma, train, prior)
        if is_known(problem.prior):
            return checked_known(problem.prior, problem.dimension)
        with single_thread(), np.errstate(all="ignore"):
            return dict(fitted(problem.prior, problem.matrix(), problem.sigma, self.clip))

    def _recover(self, problem: Problem) -> Recovery:
        prior, y, sensor = problem.prior, problem.y, (problem.matrix(), problem.sigma)
        estimator = (
            _known(checked_known(prior, problem.dimension), *sensor)
            if is_known(prior)
            else _learned(prior, *sensor, self.clip)
        )
        batches = [estimator.recover(y[at : at + BATCH]) for at in range(0, len(y), BATCH)]
        signals, expected = map(np.concatenate, zip(*batches, strict=True))
        return Recovery(signals, (), np.where(np.isnan(expected), np.inf, expected))
