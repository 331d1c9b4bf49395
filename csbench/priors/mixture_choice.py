"""Which of a prior's mixtures to trust, and how far, judged on its validation signals."""

import itertools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from csbench.priors.clipping import Clipping
from csbench.priors.ensemble import Ensemble, Member
from csbench.priors.posterior import Weighing

# The candidates, in order of preference. `Member` and `Weighing` say what they mean.
WHITENINGS = (0.0, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.6)
SHRINKAGES = (0.002, 0.01, 0.04, 0.15, 0.5)
SHARPNESSES = (0.5, 1.0, 0.25)
FREEDOM = 4.0
NEGLIGIBLE = 0.04
# A later candidate must do better than an earlier one by this share of the error.
MARGIN = 0.003
# Blending regularises too, so a blend wants less shrinkage than the one mixture that is tuned.
SHRINKAGE_MARGIN = 0.04
# This penalty on the squared weights spreads them over members that do about equally well.
RIDGE = 0.02
LEAST_WEIGHT = 0.05
# This quantile of the validation signals counts as usual.
USUAL = 0.995
# A squared error below this is rounding.
TINY = 1e-30


@dataclass(frozen=True, eq=False)
class Choice:
    """The estimate is Σ weight · a member's estimate, and its expected squared error is
    Σ calibration · a member's own.

    `error_ratio` is the validation error, unclipped, over that of the best `single` Gaussian.
    Under that one, hardly any validation signal has more than the `usual_spread`.
    """

    members: list[Member]
    weights: np.ndarray
    calibrations: np.ndarray
    error_ratio: float
    clipping: Clipping
    single: Member = Member()  # noqa: RUF009 (it is frozen)
    usual_spread: float = np.inf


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
        self._ensemble, self.prior = ensemble, ensemble.prior
        validates = self.prior["validates"]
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

    def usual_spread(self, single: Member) -> float:
        spreads = []
        for fit in np.unique(self._fits):
            posterior = self._ensemble.posterior(single, fit)
            spreads.append(posterior.weigh(self._y[self._fits == fit], single.weighing)[2])
        return float(np.quantile(np.hstack(spreads), USUAL))


def choose(ensemble: Ensemble, clip: bool = False) -> Choice:
    """Tune the whitening on the single Gaussian and the rest on one mixture; then blend them."""
    if not ensemble.prior["validates"].any():
        return Choice([Member()], np.ones(1), np.ones(1), 1.0, Clipping())
    validation, weighing = _Validation(ensemble), Weighing(FREEDOM, SHARPNESSES[0], NEGLIGIBLE)
    singles = [validation.trial(Member(0, share, 0, weighing)) for share in WHITENINGS]
    # No outlier may decide alone: a signal that linear MMSE recovers very badly counts for less.
    linear = singles[0].squared_errors
    care = 1 / np.maximum(linear, 3 * np.quantile(linear, 0.8) + TINY)

    def best(trials: list[_Trial], margin: float = MARGIN) -> _Trial:
        scores = np.array([care @ trial.squared_errors for trial in trials])
        return trials[np.argmax(scores <= (1 + margin) * scores.min())]

    single = best(singles)
    trials = [singles[0], single] if single.member.whitening else [single]
    del singles
    if indices := ensemble.affordable():
        pilot = replace(single.member, index=indices.pop(len(indices) // 2))
        shrunk = [validation.trial(replace(pilot, shrinkage=share)) for share in SHRINKAGES]
        tuned = best(shrunk, SHRINKAGE_MARGIN)
        for sharpness in SHARPNESSES[1:]:
            other = replace(tuned.member, weighing=replace(weighing, sharpness=sharpness))
            tuned = best([tuned, validation.trial(other)])
        trials += [tuned, *(validation.trial(replace(tuned.member, index=i)) for i in indices)]
    return _blend(trials, single, care, validation, clip)


def _blend(
    trials: list[_Trial], single: _Trial, care: np.ndarray, validation: _Validation, clip: bool
) -> Choice:
    prior, weights = validation.prior, _stack(trials, care)
    trials, weights = list(itertools.compress(trials, weights)), weights[weights > 0]
    errors = sum(weight * trial.errors for weight, trial in zip(weights, trials, strict=True))
    ratio = care @ np.vecdot(errors, errors) / max(care @ single.squared_errors, TINY)
    scale, clipping = float(prior["scale"]), Clipping()
    signals = prior["mean"] + scale * validation.signals
    estimates = signals + scale * errors
    if clip and np.isfinite(prior["bounds"]).any():
        low, high = prior["bounds"]
        clipping = Clipping(low, high, scale).fitted(estimates, signals, care)
        errors = (clipping.map(estimates) - signals) / scale
    claimed = np.array([trial.expected for trial in trials])
    calibrations = weights * (care @ np.vecdot(errors, errors)) / np.maximum(claimed @ care, TINY)
    clipping = clipping.guarded(estimates, calibrations @ claimed)
    members, usual = [trial.member for trial in trials], validation.usual_spread(single.member)
    return Choice(members, weights, calibrations, ratio, clipping, single.member, usual)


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
