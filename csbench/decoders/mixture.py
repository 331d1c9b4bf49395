"""The posterior mean under a Gaussian mixture, learned from training signals or given."""

from dataclasses import dataclass, replace

import numpy as np

from csbench.core import validate
from csbench.core.linalg import single_thread
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.batch import check_measurements, check_train, finite_recovery
from csbench.decoders.mixture_estimators import KnownEstimator, LearnedEstimator
from csbench.priors import known
from csbench.priors.learner import MixtureLearner, checked_prior, remembered_prior
from csbench.priors.stored import Memo, Prior

# Signals are decoded this many at a time, which bounds the memory.
BATCH = 500
# The set-up is kept for a caller who decodes a stream of batches.
_latest: Memo[KnownEstimator | LearnedEstimator] = Memo(1)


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

    @property
    def traits(self) -> Traits:
        return Traits(learner=self.learner)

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
        is_known = known.is_known(prior)
        arrays = (known.checked_known if is_known else checked_prior)(prior, dimension)

        def set_up() -> KnownEstimator | LearnedEstimator:
            if is_known:
                return KnownEstimator(arrays, matrix, sigma)
            return LearnedEstimator(arrays, matrix, sigma, self.clip)

        # Measurements that overflow end as "failed".
        with single_thread(), np.errstate(over="ignore", invalid="ignore"):
            estimator = _latest.get([matrix, *arrays.values()], (sigma, self.clip), set_up)
            batches = [estimator.recover(y[at : at + BATCH]) for at in range(0, len(y), BATCH)]
        signals, expected = map(np.concatenate, zip(*batches, strict=True))
        expected[np.isnan(expected)] = np.inf
        return replace(finite_recovery(signals), expected_mse=expected)
