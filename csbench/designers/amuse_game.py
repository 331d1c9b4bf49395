"""The rounds of AMUSE's game: the paper's Algorithm 1, in the span of the secants."""

from dataclasses import dataclass, field

import numpy as np

from csbench.core import linalg
from csbench.core.complex import hermitian, interleaved, on_interleaved, paired
from csbench.core.progress import Ticker
from csbench.secants.listed import PairList
from csbench.secants.pairs import PairSet

# Past this many dimensions, Lanczos beats forming and factorising V diag(w) Vᵀ.
DENSE_DIMENSIONS = 160
# With weights that sum to more, the least eigenvalue is in a cluster at zero, and Lanczos stalls.
NEARLY_POSITIVE = 0.95
# An eigenvalue is negative only beyond rounding; the weights have unit ℓ1 norm.
NEGATIVE = -1e-12


@dataclass
class Game:
    """A game in progress. `losses` sums A(Bᵗ) − 1 over the rounds played, for each secant.

    The weights N are a function of that sum, so they are never multiplied up and cannot overflow.
    """

    energy: float
    eta: float
    loss_max: float
    seed: int
    losses: np.ndarray
    directions: list[np.ndarray] = field(default_factory=list)
    history: list[float] = field(default_factory=list)
    rounds: int = 0

    def weights(self) -> np.ndarray:
        """w = N[:M] − N[M:], up to a positive factor, which no best response depends on."""
        exponents = self.losses * (self.eta / self.loss_max)
        peak = np.abs(exponents).max()
        return np.exp(exponents - peak) - np.exp(-exponents - peak)

    def play(self, secants: PairSet, rows: int) -> None:
        """Play until there are `rows` directions, or a far too loose budget has stalled it."""
        pairs = secants.reduced
        start = np.random.default_rng(self.seed).standard_normal(pairs.dimension)
        ticker = Ticker("amuse")
        for _ in range(200 + 20 * rows):
            if len(self.directions) == rows:
                return
            direction = best_response(pairs, self.weights(), start, secants.is_complex)
            self.rounds += 1
            self.losses -= 1
            if direction is not None:
                self._add(direction, secants)
            self.history.append(self._best_average()[0])
            ticker.update(f"row {len(self.directions)} of {rows}, RIC {self.history[-1]:.3f}")

    def _add(self, direction: np.ndarray, secants: PairSet) -> None:
        row, rows = direction @ secants.span, direction[None]
        if secants.is_complex:
            row, rows = paired(row).conj(), on_interleaved(paired(rows).conj())
        self.losses += self.energy * secants.reduced.gains(rows)
        self.directions.append(row)

    def matrix(self, rows: int) -> np.ndarray:
        """The factor of B̂: one row for each round that was not a zero step."""
        scale = np.sqrt(self.energy / self._best_average()[1])
        return linalg.pad_rows(scale * linalg.fix_signs(np.array(self.directions)), rows)

    def _best_average(self) -> tuple[float, int]:
        """The RIC of ΣBᵗ/t, and t.

        Algorithm 1 divides by the rounds. The paper then rescales to a trace of b, which is to
        divide by the rows. They differ after zero steps; the better one keeps the guarantee.
        """
        extremes = np.array([self.losses.min(), self.losses.max()]) + self.rounds
        divisors = (len(self.directions), self.rounds)
        return min((float(np.abs(extremes / t - 1).max()), t) for t in divisors)


def best_response(
    pairs: PairList, weights: np.ndarray, start: np.ndarray, is_complex: bool = False
) -> np.ndarray | None:
    """Step 1: the unit u for which b·uuᵀ minimises the loss, or None if the zero matrix does."""
    if not weights.any():
        # Every matrix ties, as in the first round. Take the secants' top principal direction.
        weights = -np.ones(len(pairs))
    weights = weights / np.abs(weights).sum()
    if is_complex:
        values, vectors = np.linalg.eigh(hermitian(pairs.moment(weights)))
        return interleaved(vectors[:, 0]) if values[0] < NEGATIVE else None
    found = None
    if pairs.dimension > DENSE_DIMENSIONS and weights.sum() < NEARLY_POSITIVE:
        found = linalg.smallest_eigenpair_iterative(pairs.moment_operator(weights), start)
    value, vector = found or linalg.smallest_eigenpair(pairs.moment(weights))
    return vector if value < NEGATIVE else None
