"""The schedule of a minimax fit: where it starts, how it sharpens, and when it ends."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from csbench.core.complex import from_interleaved, on_interleaved
from csbench.core.progress import Ticker
from csbench.designers.minimax.penalty import unseen_distortion
from csbench.fitting.convex import principal_rows
from csbench.fitting.frame import Frame
from csbench.fitting.ric_fit import Fit
from csbench.fitting.worst_pairs import is_pooled
from csbench.secants.pairs import PairSet

STEPS = 15
# A soft maximum finds a good basin, and a sharp one its bottom.
FIRST_SOFTNESS, LAST_SOFTNESS = 0.15, 0.003
# Problems are sized by signals × span × rows. Smaller ones get more rounds, and the least of them,
# where local minima differ most, several starts.
FEWEST_ROUNDS, MOST_ROUNDS, LARGE, SMALL, STARTS = 40, 80, 2e7, 3e5, 3
# Converged: the gap, and the progress of the last few rounds, are under this share of the RIC.
TOLERANCE, LAST_FEW = 0.02, 4
# The share that ends a fit before its schedule does.
EARLY_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Problem:
    secants: PairSet
    rows: int
    energy: float | None
    seed: int
    effort: float
    # A draft keeps to one start and to its schedule, converged or not.
    is_draft: bool = False


class Solution(NamedTuple):
    matrix: np.ndarray
    ric: float
    objective: float
    gap: float
    converged: bool


def solve(problem: Problem, ticker: Ticker, strength: float = 0.0) -> Solution:
    """A matrix of at most `problem.rows` rows, which has yet to be scaled."""
    if not problem.secants.is_complex:
        return _solve(problem, ticker, strength)
    # On interleaved signals, a complex matrix has twice the rows and twice the energy.
    energy = problem.energy and 2 * problem.energy
    solution = _solve(replace(problem, rows=2 * problem.rows, energy=energy), ticker, strength)
    return solution._replace(matrix=from_interleaved(solution.matrix))


def _solve(problem: Problem, ticker: Ticker, strength: float) -> Solution:
    span = problem.secants.span
    if len(span) <= min(problem.rows, problem.energy or np.inf):
        return Solution(span, 0.0, 0.0, 0.0, True)
    frame = Frame(problem.secants, problem.seed)
    rows = min(problem.rows, frame.dimension)
    size = frame.points.size * rows
    rounds = min(max(FEWEST_ROUNDS * (LARGE / size) ** 0.25, FEWEST_ROUNDS), MOST_ROUNDS)
    rounds = max(3, round(rounds * problem.effort))
    # Below an energy of 1 no gain can pass 1, so the best matrix changes only in scale.
    unit = 1.0 + problem.secants.is_complex
    energy = None if problem.energy is None else max(problem.energy, unit)
    penalty = unseen_distortion(frame.spectrum, strength) if strength else None
    schedule = np.geomspace(FIRST_SOFTNESS, LAST_SOFTNESS, rounds)
    extra_rounds = 0 if problem.is_draft else rounds // 2

    solutions = []
    for _ in range(STARTS if size < SMALL and problem.effort >= 1 and not problem.is_draft else 1):
        fit = Fit(frame, perturbed_pca(frame, rows), energy, penalty=penalty)
        solutions.append(_anneal(fit, schedule, extra_rounds, ticker))
        has_spare_row = len(principal_rows(fit.matrix)) < rows
        if solutions[-1].converged and (has_spare_row or fit.ric <= _exact(frame)):
            break  # The optimum is global.
    best = min(solutions, key=lambda solution: solution.objective)
    ric = 1 - min((problem.energy or unit) / unit, 1) * (1 - best.ric)
    matrix = best.matrix if problem.secants.is_complex else principal_rows(best.matrix, 1e-14)
    return best._replace(matrix=matrix @ frame.basis, ric=ric)


def perturbed_pca(frame: Frame, rows: int) -> np.ndarray:
    """The start has noise: the gradient never leads into a direction that the matrix ignores."""
    start = np.eye(rows, frame.dimension)
    start += 0.3 / rows**0.5 * frame.rng.standard_normal(start.shape)
    if frame.secants.is_complex:
        start = on_interleaved(from_interleaved(start))
    return start / np.sqrt((start**2).sum(axis=0) @ frame.spectrum)


def _anneal(fit: Fit, schedule: np.ndarray, extra_rounds: int, ticker: Ticker) -> Solution:
    """Follow the schedule, and if that does not converge, go on for up to `extra_rounds`."""
    pooled = is_pooled(fit.frame)
    rough_scans, exact_scans = _pooled_scans(len(schedule))
    best = Solution(fit.matrix, np.inf, np.inf, np.inf, False)
    history = []
    for number in range(max(exact_scans) + 1 if pooled else len(schedule) + extra_rounds):
        softness = schedule[min(number, len(schedule) - 1)]
        # Only after such a round is the fit's RIC that of the whole set.
        sees_all = not pooled or number in exact_scans
        if sees_all:
            fit.search.make_exact()
        fit.advance(_steps(fit), softness, thorough=sees_all or number in rough_scans)
        objective = fit.ric + (fit.penalty(fit.matrix)[0] if fit.penalty else 0)
        if sees_all and objective < best.objective:
            best = Solution(fit.matrix, fit.ric, objective, fit.gap, False)
        history.append(best.objective)
        ticker.update(f"round {number + 1} of about {len(schedule)}, RIC {fit.ric:.4f}")
        if best.objective <= _exact(fit.frame):
            return best._replace(converged=True)
        if len(history) > LAST_FEW:
            progress = abs(history[-1 - LAST_FEW] - history[-1])
            share = TOLERANCE if number + 1 >= len(schedule) else EARLY_TOLERANCE
            if max(best.gap, progress) <= max(share * fit.scale, _exact(fit.frame)):
                return best._replace(converged=True)
    return best


def _steps(fit: Fit) -> int:
    """The phases of a complex matrix settle slowly, so it gets longer rounds if they are cheap."""
    if not fit.frame.secants.is_complex:
        return STEPS
    room = (LARGE / (fit.frame.points.size * len(fit.matrix))) ** 0.5
    return round(STEPS * min(max(room, 1), 4))


def _pooled_scans(rounds: int) -> tuple[set[int], set[int]]:
    """The rounds that scan a pooled set: roughly and ever more seldom, then exactly and often."""
    exact = {max(0, rounds + offset) for offset in (-12, -8, -5, -1, 1, 3)}
    rough = {number * (number + 3) // 2 for number in range(rounds)}
    return {number for number in rough if number < min(exact)}, exact


def _exact(frame: Frame) -> float:
    """An RIC that the frame's precision cannot tell from zero."""
    return 1e-4 if frame.dtype == np.float32 else 1e-6
