"""A proof that no matrix of a given energy has a lower RIC."""

import numpy as np

from csbench.core import validate
from csbench.core.complex import interleaved, paired
from csbench.core.progress import Ticker
from csbench.fitting.convex import adapt_rank, dual_of
from csbench.fitting.frame import Frame
from csbench.fitting.ric_fit import Fit
from csbench.secants import Secants, pair_set
from csbench.secants.cloud import squared_norms
from csbench.secants.listed import PairList
from csbench.secants.pairs import PairSet
from csbench.secants.scan import row_starts

# The search ends once the bound is this near to an RIC that some matrix reaches.
GAP = 5e-4
STEPS = 25
# The default number of iterations is this over signals × span × rows, within these limits.
WORK, FEWEST_ITERATIONS, MOST_ITERATIONS = 2.5e10, 150, 1500
# A bound for some of the secants holds for all, so larger sets are thinned to these sizes.
MAX_SIGNALS, MAX_SPAN, MAX_COMPLEX_PAIRS = 5000, 1200, 500_000
# Covers the rounding of a moment of unit vectors: about 1e-16/CLOSE, with room to spare.
ROUNDING = 1e-9


def lower_bound(secants: Secants, energy: float | None, iterations: int | None = None) -> float:
    """A number below which the RIC of no matrix of this energy falls, whatever its rows.

    For any weights w with ‖w‖₁ ≤ 1, and any Φ with ‖Φ‖_F² ≤ b,

        RIC(Φ) ≥ Σ w·(gain − 1) ≥ b·min(0, λ_min(V diag(w) Vᵀ)) − Σ w.

    The weights come from solving the convex relaxation, and the right side is then evaluated
    afresh. Fewer `iterations` give a weaker bound, never a wrong one; by default there are fewer
    for larger sets.
    """
    whole = pair_set(secants)
    if iterations is not None:
        validate.whole_number("iterations", iterations)
    if energy is None:
        return 0.0
    energy = validate.number("energy", energy, above=0)
    # The projection onto the secants' span has RIC 0, and its energy is the span's dimension.
    if energy >= min(secants.dimension, len(secants.signals) - 1, len(secants)):
        return 0.0
    part = _thinned(whole)
    if part.is_complex:
        part, energy = _with_quarter_turns(part), 2 * energy
    if energy >= len(part.span):
        return 0.0
    frame = Frame(part, seed=0)
    keys, weights = _best_weights(frame, energy, iterations)
    pairs = PairList(frame.cloud, *np.divmod(keys, len(frame.points)), frame.basis)
    return _bound_from(pairs, weights, energy)


def _thinned(secants: PairSet) -> PairSet:
    count = len(secants.signals)
    most = MAX_SIGNALS if secants.dimension <= MAX_SPAN else MAX_SPAN
    if count <= most or (not secants.is_complete and secants.dimension <= MAX_SPAN):
        return secants
    rng = np.random.default_rng(0)
    if secants.is_complete:
        chosen = rng.choice(count, most, replace=False)
    else:
        ends = rng.permutation(secants.pairs).ravel()
        chosen = ends[np.sort(np.unique(ends, return_index=True)[1])[:most]]
    return secants.among(chosen) or secants


def _with_quarter_turns(secants: PairSet) -> PairSet:
    """The real secants v and iv. A complex matrix is a real one of twice the energy on those.

    Nothing is lost by that: the mean of a real ΦᵀΦ and its quarter turn is complex-linear.
    """
    count, pairs = len(secants.signals), secants.pairs
    pairs = pairs[:: len(pairs) // MAX_COMPLEX_PAIRS + 1]
    first, second = np.vstack([pairs, pairs + count]).T
    centred = secants.signals - secants.signals[0]
    # Moved, so that no turned signal equals one of the others.
    shift = np.random.default_rng(0).uniform(-1, 1, count) @ centred / count
    signals = np.vstack([centred, interleaved(1j * paired(centred)) + shift])
    return PairSet(signals, row_starts(first, 2 * count) + second - first - 1)


def _best_weights(
    frame: Frame, energy: float, iterations: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The keys and the weights of the pairs in the best dual point found."""
    # Below an energy of 1 no gain can pass 1, so the best weights no longer change.
    energy = max(energy, 1.0)
    rows = min(frame.dimension, max(int(energy), 10) + 3)
    if iterations is None:
        affordable = WORK / (frame.points.size * rows)
        iterations = int(np.clip(affordable, FEWEST_ITERATIONS, MOST_ITERATIONS))
    fit = Fit(frame, np.eye(rows, frame.dimension), energy)
    ticker = Ticker("lower bound")
    best, found = -np.inf, (np.empty(0, np.int64), np.empty(0))
    for number, done in enumerate(range(0, iterations, STEPS)):
        fit.advance(min(STEPS, iterations - done), softness=0.1)
        reached = fit.ric
        if number % 2 or done + STEPS >= iterations:
            dual = dual_of(fit)
            if (bound := dual.least_ric(energy)) > best:
                used = np.flatnonzero(dual.weights)
                best, found = bound, (fit.working.pairs.keys[used], dual.weights[used])
            adapt_rank(fit, dual, frame.dimension)
        ticker.update(f"between {max(best, 0):.4f} and {reached:.4f}")
        if found[0].size and reached - max(best, 0) <= GAP * min(1, 10 * (1 - best)):
            break
    return found


def _bound_from(pairs: PairList, weights: np.ndarray, energy: float) -> float:
    """The bound that these weights prove, in double precision and with a dense eigensolver."""
    if not len(weights):
        return 0.0
    weights = weights / np.abs(weights).sum(dtype=float)
    smallest = min(0.0, np.linalg.eigvalsh(pairs.moment(weights))[0])
    # A secant whose part outside the basis has length e moves an eigenvalue by at most 2e + e².
    outside = _lengths_outside_basis(pairs)
    smallest -= np.abs(weights) @ (outside * (2 + outside)) + ROUNDING
    return max(0.0, float(energy * smallest - weights.sum() - ROUNDING))


def _lengths_outside_basis(pairs: PairList) -> np.ndarray:
    cloud, basis = pairs.cloud, pairs.basis
    assert basis is not None
    rest = cloud.points - pairs.points @ basis
    sizes = np.sqrt(squared_norms(rest))
    outside = (sizes[pairs.first] + sizes[pairs.second]) * np.sqrt(pairs.inverse_lengths)
    # Where the triangle inequality is too crude, or does not apply, measure the secant itself.
    doubtful = np.union1d(np.flatnonzero(outside > ROUNDING), pairs.close)
    for block, secants in cloud.secant_blocks(pairs.first[doubtful], pairs.second[doubtful]):
        outside[doubtful[block]] = np.sqrt(squared_norms(secants - secants @ basis.T @ basis))
    return outside
