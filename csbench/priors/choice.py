"""Which of a prior's mixtures to trust, and how far, judged on its validation signals."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from csbench.priors.ensemble import Ensemble, Member
from csbench.priors.posterior import Weighing

WHITENINGS = (0.0, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.6)
SHRINKAGES = (0.002, 0.01, 0.04, 0.15, 0.5)
SHARPNESSES = (0.5, 1.0, 0.25)
FREEDOM = 4.0
NEGLIGIBLE = 0.04
# A later candidate must do better than an earlier one by this share of the error.
MARGIN = 0.003
# This penalty on the squared weights spreads them over members that do about equally well.
RIDGE = 0.02
LEAST_WEIGHT = 0.05
# A squared error below this is rounding.
TINY = 1e-30


@dataclass(frozen=True, eq=False)
class Choice:
    """The estimate is Σ weight · a member's estimate, and its expected squared error is
    Σ calibration · that member's own. `error_ratio` is the validation error, unclipped, over that
    of the best single Gaussian.
    """

    members: list[Member]
    weights: np.ndarray
    calibrations: np.ndarray
    error_ratio: float


class _Trial(NamedTuple):
    member: Member
    errors: np.ndarray
    expected: np.ndarray

    @property
    def squared_errors(self) -> np.ndarray:
        return np.vecdot(self.errors, self.errors)


class _Validation:
    """The validation signals, measured with seeded noise."""

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble, validates = ensemble, ensemble.prior["validates"]
        rng = np.random.default_rng(0)
        y = ensemble.images[validates > 0]
        self._y = y + np.sqrt(ensemble.noise) * rng.standard_normal(y.shape)
        self._fits = validates[validates > 0]
        self.signals = ensemble.prior["signals"][validates > 0].astype(float)

    def trial(self, member: Member) -> _Trial:
        errors, expected = -self.signals, np.empty(len(self._y))
        for fit in np.unique(self._fits):
            own = self._fits == fit
            posterior = self._ensemble.posterior(member, fit)
            estimates, expected[own] = posterior.estimate(self._y[own], member.weighing)
            errors[own] += estimates
        return _Trial(member, errors, expected)


def choose(ensemble: Ensemble, bounds: Sequence[float] = (-np.inf, np.inf)) -> Choice:
    """Tune the whitening on the single Gaussian and the rest on one mixture; then stack them all.

    The expected error is calibrated for estimates clipped to `bounds`, in the data's units.
    """
    if not ensemble.prior["validates"].any():
        return Choice([Member()], np.ones(1), np.ones(1), 1.0)
    validation, weighing = _Validation(ensemble), Weighing(FREEDOM, SHARPNESSES[0], NEGLIGIBLE)
    singles = [validation.trial(Member(0, share, 0, weighing)) for share in WHITENINGS]
    # No outlier may decide alone: a signal that linear MMSE recovers very badly counts for less.
    linear = singles[0].squared_errors
    care = 1 / np.maximum(linear, 3 * np.quantile(linear, 0.8) + TINY)

    def best(trials: list[_Trial]) -> _Trial:
        scores = np.array([care @ trial.squared_errors for trial in trials])
        return trials[np.argmax(scores <= (1 + MARGIN) * scores.min())]

    single = best(singles)
    trials = [singles[0], single] if single.member.whitening else [single]
    del singles
    if indices := ensemble.affordable():
        pilot = replace(single.member, index=indices.pop(len(indices) // 2))
        tuned = best([validation.trial(replace(pilot, shrinkage=share)) for share in SHRINKAGES])
        for sharpness in SHARPNESSES[1:]:
            other = replace(tuned.member, weighing=replace(weighing, sharpness=sharpness))
            tuned = best([tuned, validation.trial(other)])
        trials += [tuned, *(validation.trial(replace(tuned.member, index=i)) for i in indices)]

    weights = _stack(trials, care)
    trials, weights = list(itertools.compress(trials, weights)), weights[weights > 0]
    errors = sum(weight * trial.errors for weight, trial in zip(weights, trials, strict=True))
    ratio = care @ np.vecdot(errors, errors) / max(care @ single.squared_errors, TINY)
    mean, scale = ensemble.prior["mean"], ensemble.prior["scale"]
    errors = np.clip(errors, *((bound - mean) / scale - validation.signals for bound in bounds))
    claimed = np.maximum([care @ trial.expected for trial in trials], TINY)
    calibrations = weights * (care @ np.vecdot(errors, errors)) / claimed
    return Choice([trial.member for trial in trials], weights, calibrations, float(ratio))


def _stack(trials: list[_Trial], care: np.ndarray) -> np.ndarray:
    """The weights, non-negative and adding up to 1, whose blend of the trials has least error."""
    products = np.array([[care @ np.vecdot(a.errors, b.errors) for a in trials] for b in trials])
    ridge = RIDGE * products.diagonal().min() + 1e-12 * products.max() + TINY
    products += ridge * np.eye(len(trials))
    # On the simplex, the minimiser of wᵀQw is a multiple of that of wᵀQw − 2Σw over w ≥ 0.
    root = np.linalg.cholesky(products / products.max())
    weights = scipy.optimize.nnls(root.T, np.linalg.solve(root, np.ones(len(trials))))[0]
    weights[weights < min(LEAST_WEIGHT * weights.sum(), weights.max())] = 0
    return weights / weights.sum()
