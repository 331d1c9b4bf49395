"""MUSE (Jafarpour, Schapire and Cevher, 2011): sparse approximation as a zero-sum game."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from csbench.core.contracts import checked_dataset
from csbench.core.linalg import multiply_each
from csbench.core.progress import Ticker
from csbench.core.settings import Flag, number, whole
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.base import Problem
from csbench.decoders.basis_pursuit import BasisPursuit
from csbench.decoders.sparse_base import SparseDecoder
from csbench.operators import transforms
from csbench.operators.shapes import ImageShape, grid_shape
from csbench.priors.bases import Basis, name_of
from csbench.priors.stored import stored_array
from csbench.solvers.reduction import Synthesis


@dataclass(frozen=True)
class Muse(SparseDecoder):
    """Approximately minimise ‖Φx − y‖∞ over x = μ + Ψc with ‖c‖₁ ≤ τ, one atom a round.

    After T `rounds` with m measurements, the misfit exceeds the least possible by at most
    (1 + √2) · L · √(ln(2m) / T), where L = τ · max|ΦΨ| + ‖y − Φμ‖∞.

    τ is `l1_radius`; or else the largest ‖c‖₁ of a training signal; or else, with no training
    signals, a dictionary or a baseline, the smallest that explains y to within its noise.
    """

    l1_radius: Annotated[float | None, number(above=0)] = None
    rounds: Annotated[int, whole(maximum=10_000_000)] = 2000
    subtract_mean: Flag = False
    basis: Basis = "pixels"
    image_shape: ImageShape = None

    @property
    def traits(self) -> Traits:
        return replace(super().traits, learner=self) if self.l1_radius is None else super().traits

    def _seconds(self, rows: int, length: int, count: int) -> float:
        return 4e-10 * count * self.rounds * rows * length

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        prior = super().learn(train)
        if self.l1_radius is None and name_of(self.basis) != "dictionary":
            centred = checked_dataset(train).signals - prior.get("mean", 0)
            signals = centred.reshape(-1, *grid_shape(centred.shape[1], self.image_shape))
            sizes = np.abs(transforms.analyse_together(str(self.basis), signals))
            prior["l1_radius"] = np.array(sizes.sum(axis=(1, 2, 3)).max())
        return prior

    def _minds_baseline(self, basis: str, grid: tuple[int, int]) -> bool:
        return self.l1_radius is None and basis not in ("pixels", "dictionary")

    def _solve(self, problem: Problem, synthesis: Synthesis) -> Recovery:
        atoms, y = synthesis.measured(problem.matrix(), problem.y)
        balls = np.full(len(y), float(self.l1_radius or 0))
        unknown = np.full(len(y), self.l1_radius is None)
        if self.l1_radius is None and problem.prior is not None and synthesis.orthonormal:
            balls[:] = stored_array(problem.prior, "l1_radius")
            unknown &= synthesis.means.any(axis=1) & (not self.subtract_mean)
        if unknown.any():
            smallest = BasisPursuit(backend="fast").decode(atoms, y[unknown], problem.sigma)
            balls[unknown] = np.abs(smallest.signals).sum(axis=1)
        return Recovery(synthesis.signals(_play(atoms, y, balls, self.rounds)), ())


def _play(atoms: np.ndarray, y: np.ndarray, balls: np.ndarray, rounds: int) -> np.ndarray:
    """The mean of the best responses to multiplicative weights on the 2m signed residuals."""
    count, rows = y.shape
    loss_bounds = balls * np.abs(atoms).max() + np.abs(y).max(axis=1)
    loss_bounds[loss_bounds == 0] = 1
    rates = np.log1p(np.sqrt(2 * np.log(2 * rows) / rounds)) / loss_bounds[:, None]
    columns, each = np.ascontiguousarray(atoms.T), np.arange(count)

    exponents, votes = np.zeros_like(y), np.zeros((count, len(columns)))
    ticker = Ticker("MUSE")
    for done in range(rounds):
        ticker.update(f"round {done} of {rounds}")
        # Residual j has weight exp(+exponent) and its negative exp(−exponent).
        peaks = np.abs(exponents).max(axis=1, keepdims=True)
        gradients = multiply_each(np.exp(exponents - peaks) - np.exp(-exponents - peaks), atoms)
        best = np.abs(gradients).argmax(axis=1)
        signs = -np.sign(gradients[each, best])
        votes[each, best] += signs
        exponents += rates * ((signs * balls)[:, None] * columns[best] - y)
    return votes * (balls / rounds)[:, None]
