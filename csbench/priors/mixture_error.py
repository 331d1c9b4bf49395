"""The mixture decoder's squared error as a function of the matrix, with its gradient."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from csbench.priors.ensemble import Member
from csbench.priors.mixture import Clusters
from csbench.priors.mixture_choice import Choice
from csbench.priors.posterior import Posterior

BATCH = 256
# A batch takes at most this share of the signals, since the components are fitted without it.
BATCH_SHARE = 0.15
# Matrices are compared on so many batches, the same for each.
SURVEY_BATCHES = 16


@dataclass(frozen=True, eq=False)
class MixtureError:
    """A term of a `Goal`, in the prior's units, for any number of rows.

    Each call draws one of the chosen mixtures, a batch of signals, and noise. The batch is taken
    out of the components first, or the loss would reward a matrix for telling known signals apart.
    """

    prior: Mapping[str, np.ndarray]
    choice: Choice
    sigma: float

    def slope(
        self, matrix: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        batch = self._decoded(matrix, rng)
        return batch.error, batch.gradient()

    def _decoded(self, matrix: np.ndarray, rng: np.random.Generator) -> "Decoded":
        member = self.choice.members[rng.choice(len(self.choice.members), p=self.choice.weights)]
        signals = self.prior["signals"]
        batch = rng.permutation(len(signals))[: min(BATCH, 1 + int(BATCH_SHARE * len(signals)))]
        shares = self.prior["shares"][0, [0, member.index]]
        shares[:, batch] = 0
        overall, clusters = (
            Clusters(signals, self.prior["components"][0, index], share)
            for index, share in zip((0, member.index), shares, strict=True)
        )
        noise = self.sigma * rng.standard_normal((len(batch), len(matrix)))
        return Decoded(matrix, signals[batch], noise, self.sigma, member, overall, clusters)

    def survey(self, matrix: np.ndarray, progress: float) -> float:
        rng = np.random.default_rng(0)
        return float(np.mean([self._decoded(matrix, rng).error for _ in range(SURVEY_BATCHES)]))

    def work(self, rows: int) -> float:
        """About how many multiplications a call takes."""
        count, dimension = self.prior["signals"].shape
        indices = [member.index for member in self.choice.members]
        size = self.choice.weights @ (self.prior["components"][0, indices].max(axis=(1, 2)) + 1)
        each = (min(BATCH, BATCH_SHARE * count) + rows) * (dimension + 4 * rows)
        return float(rows * (4 * size * each + 12 * count * (dimension + rows)))


class Decoded:
    """A batch's mean `error`, ‖x̂ − x‖². Each component works only on the signals that it weighs."""

    def __init__(
        self,
        matrix: np.ndarray,
        signals: np.ndarray,
        noise: np.ndarray,
        sigma: float,
        member: Member,
        overall: Clusters,
        clusters: Clusters,
    ) -> None:
        self._signals, self._member, self._overall, self._clusters = (
            signals,
            member,
            overall,
            clusters,
        )
        precision = signals.dtype.type
        images = (overall.signals @ matrix.T.astype(precision)).astype(float)
        self._broad = overall.measured(matrix, images, precision)
        own = clusters.measured(matrix, images, precision) if member.index else self._broad
        self._posterior = posterior = Posterior(member.mixture(self._broad, own), sigma**2)
        residuals, weights, spreads = posterior.weigh(signals @ matrix.T + noise, member.weighing)
        near = enumerate(map(np.flatnonzero, weights))
        self._parts = [(k, at, residuals[k, at], weights[k, at], spreads[k, at]) for k, at in near]
        self._estimates = weights.T @ posterior.mixture.means
        for k, at, residual, weight, _ in self._parts:
            self._estimates[at] += (weight[:, None] * residual) @ posterior.gains[k]
        self._errors = self._estimates - signals
        self.error = float(np.vdot(self._errors, self._errors)) / len(signals)

    def gradient(self) -> np.ndarray:
        """By the matrix. `by_z` is the derivative of ½ Σ ‖x̂ − x‖² with respect to z."""
        member, mixture, gains = self._member, self._posterior.mixture, self._posterior.gains
        by_y = np.zeros((len(self._signals), gains.shape[1]))
        by_centre, by_gram = np.zeros_like(mixture.centres), np.zeros_like(mixture.grams)
        by_cross, usual = np.zeros_like(gains), np.vecdot(self._errors, self._estimates)
        for k, at, residual, weight, spread in self._parts:
            errors, whitener = self._errors[at], self._posterior.whiteners[k]
            seen_errors = errors @ gains[k].T
            by_weight = errors @ mixture.means[k] + np.vecdot(residual, seen_errors)
            by_score = member.weighing.sharpness * weight * (by_weight - usual[at])
            solved = residual @ whitener  # A⁻¹(y − Φμ)
            through_estimate = (weight[:, None] * seen_errors) @ whitener
            through_weight = (by_score / spread)[:, None] * solved
            by_y[at] += (by_residual := through_estimate - through_weight)
            by_centre[k] = -by_residual.sum(axis=0)
            by_gram[k] = (through_weight / 2 - through_estimate).T @ solved
            by_gram[k] -= by_score.sum() / 2 * (whitener.T @ whitener)
            by_cross[k] = (weight[:, None] * solved).astype(gains.dtype).T @ errors

        gradient = by_y.T @ self._signals + by_centre.T @ mixture.means
        gradient += np.tensordot(
            (by_gram + by_gram.mT).astype(gains.dtype), mixture.crosses, ((0, 1), (0, 1))
        )
        by_broad = by_cross[0] + member.shrinkage * by_cross[1:].sum(axis=0)
        gradient += (1 - member.whitening) * self._overall.summed_products(by_broad[None])
        gradient += member.whitening * self._broad.traces[0] / gains.shape[2] * by_broad
        if member.index:
            gradient += (1 - member.shrinkage) * self._clusters.summed_products(by_cross[1:])
        return gradient * (2 / len(self._signals))
