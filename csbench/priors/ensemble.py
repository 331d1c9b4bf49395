"""A learned prior's mixtures under one matrix and one noise level."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from csbench.priors.mixture import BLOCK, Clusters, Measured
from csbench.priors.posterior import Posterior, Weighing
from csbench.priors.widening import widened

# A mixture is left out if it takes more multiplications than this, or its fits hold more values.
MAX_WORK = 2e9
MAX_VALUES = 5e7


@dataclass(frozen=True)
class Member:
    """Mixture number `index` of a prior, and how it is used. Number 0 is the single Gaussian.

    The overall covariance moves toward white by `whitening`, and the components' covariances move
    toward the result by `shrinkage`. `Member()` is linear MMSE.
    """

    index: int = 0
    whitening: float = 0.0
    shrinkage: float = 0.0
    weighing: Weighing = Weighing()  # noqa: RUF009 (it is frozen)

    def mixture(self, overall: Measured, clusters: Measured) -> Measured:
        broad = overall.whitened(self.whitening)
        return clusters.shrunk(broad, self.shrinkage) if self.index else broad


class Ensemble:
    """Signals here are in the prior's own units: less its mean, over its scale.

    `noise` is the variance on each measurement. Fit 0 saw all the signals, and each later fit
    has validation signals that it did not see. With `owners`, components are `widened`.
    """

    def __init__(
        self,
        prior: Mapping[str, np.ndarray],
        matrix: np.ndarray,
        noise: np.ndarray,
        owners: np.ndarray | None = None,
    ) -> None:
        self.prior, self.matrix, self.noise, self._owners = prior, matrix, noise, owners
        signals = prior["signals"]
        self.images = np.vstack(
            [signals[start : start + BLOCK] @ matrix.T for start in range(0, len(signals), BLOCK)]
        )
        origin, factor = np.zeros((1, matrix.shape[1])), prior["factor"] / prior["scale"]
        self.overall = Measured.of(matrix, np.ones(1), origin, [factor])
        self._measured = {(0, 0): self.overall}

    def affordable(self) -> list[int]:
        """The mixtures, past the single Gaussian, that this many rows leave time and room for."""
        rows, dimension = self.matrix.shape
        sizes = self.prior["components"][0].max(axis=(1, 2)) + 1.0
        work = sizes * rows**2 * (rows + dimension)
        values = sizes * rows * dimension * len(self.prior["components"])
        return np.flatnonzero((sizes > 1) & (work <= MAX_WORK) & (values <= MAX_VALUES)).tolist()

    def posterior(self, member: Member, fit: int) -> Posterior:
        # Candidates of one mixture come in a row, so only the latest mixture is worth its memory.
        self._measured = {
            key: value for key, value in self._measured.items() if key[1] in (0, member.index)
        }
        mixture = member.mixture(self.measured(fit, 0), self.measured(fit, member.index))
        return Posterior(mixture, self.noise)

    def clusters(self, fit: int, index: int) -> Clusters:
        belonging = self.prior["components"][fit, index], self.prior["shares"][fit, index]
        clusters = Clusters(self.prior["signals"], *belonging)
        return widened(clusters, self._owners) if index and self._owners is not None else clusters

    def measured(self, fit: int, index: int) -> Measured:
        if (fit, index) not in self._measured:
            self._measured[fit, index] = self.clusters(fit, index).measured(
                self.matrix, self.images, np.float32 if index else np.float64
            )
        return self._measured[fit, index]
