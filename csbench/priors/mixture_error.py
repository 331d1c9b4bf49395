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
        return _error(matrix, signals[batch], noise, self.sigma, member, overall, clusters)

    def survey(self, matrix: np.ndarray, progress: float) -> float:
        rng = np.random.default_rng(0)
        return float(np.mean([self.slope(matrix, 1, rng)[0] for _ in range(SURVEY_BATCHES)]))

    def work(self, rows: int) -> float:
        """About how many multiplications a call takes."""
        count, dimension = self.prior["signals"].shape
        indices = [member.index for member in self.choice.members]
        size = self.choice.weights @ (self.prior["components"][0, indices].max(axis=(1, 2)) + 1)
        each = (min(BATCH, BATCH_SHARE * count) + rows) * (dimension + 4 * rows)
        return float(rows * (4 * size * each + 12 * count * (dimension + rows)))


def _error(
    matrix: np.ndarray,
    signals: np.ndarray,
    noise: np.ndarray,
    sigma: float,
    member: Member,
    overall: Clusters,
    clusters: Clusters,
) -> tuple[float, np.ndarray]:
    """The mean of ‖x̂ − x‖², and its gradient. The axes are component, signal and measurement."""
    images, precision = overall.signals @ matrix.T, signals.dtype.type
    broad = overall.measured(matrix, images, precision)
    own = clusters.measured(matrix, images, precision) if member.index else broad
    posterior = Posterior(member.mixture(broad, own), sigma**2)
    mixture, whiteners, gains = posterior.mixture, posterior.whiteners, posterior.gains
    residuals, weights, spreads = posterior.weigh(signals @ matrix.T + noise, member.weighing)
    weighted = weights[..., None] * residuals
    estimates = weights.T @ mixture.means + np.tensordot(weighted, gains, axes=([0, 2], [0, 1]))
    errors = estimates - signals

    # From here on, `by_z` is the derivative of ½ Σ ‖x̂ − x‖² with respect to z.
    seen_errors = errors @ gains.mT
    by_weight = mixture.means @ errors.T + np.vecdot(residuals, seen_errors)
    by_score = member.weighing.sharpness * weights * (by_weight - np.vecdot(errors, estimates))
    solved = residuals @ whiteners  # A⁻¹(y − Φμ)
    through_estimate = (weights[..., None] * seen_errors) @ whiteners
    through_weight = (by_score / spreads)[..., None] * solved
    by_residual = through_estimate - through_weight
    by_gram = (through_weight / 2 - through_estimate).mT @ solved
    by_gram -= by_score.sum(axis=1)[:, None, None] / 2 * (whiteners.mT @ whiteners)
    by_cross = (weights[..., None] * solved).astype(precision).mT @ errors

    gradient = by_residual.sum(axis=0).T @ signals - by_residual.sum(axis=1).T @ mixture.means
    gradient += ((by_gram + by_gram.mT).astype(precision) @ mixture.crosses).sum(axis=0)
    by_broad = by_cross[0] + member.shrinkage * by_cross[1:].sum(axis=0)
    gradient += (1 - member.whitening) * overall.summed_products(by_broad[None])
    gradient += member.whitening * broad.traces[0] / matrix.shape[1] * by_broad
    if member.index:
        gradient += (1 - member.shrinkage) * clusters.summed_products(by_cross[1:])
    return float(np.vdot(errors, errors)) / len(signals), gradient * (2 / len(signals))
