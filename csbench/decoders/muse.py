"""MUSE (Jafarpour, Schapire and Cevher, 2011): sparse approximation as a zero-sum game."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.contracts import checked_dataset
from csbench.core.linalg import multiply_each, single_thread
from csbench.core.progress import Ticker
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.basis_pursuit import BasisPursuit
from csbench.decoders.batch import check_measurements, check_train, finite_recovery
from csbench.decoders.synthesis import Synthesis, check_synthesis, has_prior, learn_synthesis
from csbench.priors.bases import Basis, name_of
from csbench.priors.stored import Prior, stored_array


@dataclass(frozen=True)
class Muse:
    """Approximately minimise ‖Φx − y‖∞ over x = μ + Ψc with ‖c‖₁ ≤ τ, one atom a round.

    After T `rounds` with m measurements, the misfit exceeds the least possible by at most
    (1 + √2) · L · √(ln(2m) / T), where L = τ · max|ΦΨ| + ‖y − Φμ‖∞.

    τ is `l1_radius`; or else the largest ‖c‖₁ of a training signal; or else, with no training
    signals or a dictionary, the smallest that explains y to within its noise.
    """

    l1_radius: float | None = None
    rounds: int = 2000
    subtract_mean: bool = False
    basis: Basis = "pixels"
    image_shape: Sequence[int] | None = None

    def __post_init__(self) -> None:
        if self.l1_radius is not None:
            validate.number("l1_radius", self.l1_radius, above=0)
        validate.whole_number("rounds", self.rounds, maximum=10_000_000)
        check_synthesis(self)

    @property
    def traits(self) -> Traits:
        return Traits(learner=self if self.l1_radius is None or has_prior(self) else None)

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        prior = learn_synthesis(self, train)
        if self.l1_radius is None and name_of(self.basis) != "dictionary":
            signals = checked_dataset(train).signals
            with single_thread():
                synthesis = Synthesis.of(self, signals.shape[1], None, prior)
                prior["l1_radius"] = np.array(_largest_norm(synthesis, signals))
        return prior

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
        with single_thread():
            synthesis = Synthesis.of(self, matrix.shape[1], train, prior)
            atoms, centred = synthesis.measured_atoms(matrix), y - matrix @ synthesis.mean
            if self.l1_radius is not None:
                balls = np.full(len(y), float(self.l1_radius))
            elif prior is not None and synthesis.orthonormal:
                balls = np.full(len(y), float(stored_array(prior, "l1_radius")))
            elif train is not None and synthesis.orthonormal:
                known = check_train(train, matrix.shape[1], "MUSE")
                balls = np.full(len(y), _largest_norm(synthesis, known))
            else:
                smallest = BasisPursuit(backend="fast").decode(atoms, centred, sigma).signals
                balls = np.abs(smallest).sum(axis=1)
            return finite_recovery(synthesis.signals(_play(atoms, centred, balls, self.rounds)))


def _largest_norm(synthesis: Synthesis, signals: np.ndarray) -> float:
    """The largest ‖c‖₁ of the signals, in an orthonormal basis."""
    known = signals - synthesis.mean
    known = known if synthesis.basis is None else known @ synthesis.basis
    return float(np.abs(known).sum(axis=1).max())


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
