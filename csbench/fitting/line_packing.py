"""Packs lines so that the largest |cosine| between two is small. A line is a unit row.

L-BFGS minimises a p-norm of the cosines, which nears the largest as p grows. There are many local
minima, so it tries many starts. The best packings are often parts of a larger, symmetric one, so
some starts pack more lines than are wanted and then drop the most crowded.
"""

import functools
import math

import numpy as np

from csbench.core.coherence import coherence, welch_bound
from csbench.core.complex import standard_noise
from csbench.core.progress import Ticker
from csbench.fitting.lbfgs import Lbfgs

# The work of the search at effort 1, in gradients of a tiny problem.
WORK = 55_000
FINALISTS = 3
# A packing this near the Welch bound ends the search.
AT_BOUND = 1e-5
# The chances that a start varies the best packing; or else has another size; or has a symmetry.
VARIED, RESIZED, SYMMETRIC = 0.25, 0.7, 0.3
# Only a problem with so few lines gets enough starts to come upon a special size.
MAX_RESIZED = 128


def pack(count: int, dimension: int, circular: bool, effort: float, seed: int) -> np.ndarray:
    """`count` lines in more than one and fewer than `count` dimensions, complex if `circular`."""
    search = _Search(count, dimension, circular, np.random.default_rng(seed))
    bound, ticker = welch_bound(dimension, count), Ticker("grassmannian")
    best: list[tuple[float, np.ndarray]] = []
    while not best or search.work < effort * WORK:
        is_varied = best and search.rng.random() < VARIED
        lines = search.varied(best[0][1]) if is_varied else search.fresh(is_first=not best)
        lines = search.descend(search.descend(lines, 3, 30), 5, 30)
        if not best or coherence(lines.T) < 1.03 * best[0][0]:
            lines = search.descend(lines, 7, 60)
        found = coherence(lines.T)
        if found < 1.005 * bound:  # An equiangular frame is the minimum for every p.
            exact = search.descend(lines, 1, 500, np.float64)
            if coherence(exact.T) < (1 + AT_BOUND) * bound:
                return exact
        # One minimum, found again, must not crowd out the others.
        if all(found < other or found > other * (1 + 2e-4) for other, _ in best):
            others = [each for each in best if not found < each[0] <= found * (1 + 2e-4)]
            best = sorted([*others, (found, lines)], key=lambda each: each[0])[:FINALISTS]
        ticker.update(f"coherence {best[0][0]:.4f}")
    steps = int(np.clip(effort * WORK / 100 / search.cost(count), 20, 300))
    finalists = [search.finished(lines, (8, 10), steps // 2) for _, lines in best]
    winner = min(finalists, key=lambda lines: coherence(lines.T))
    return search.finished(winner, (10, 12, 14, 16), steps)


class _Search:
    def __init__(
        self, count: int, dimension: int, circular: bool, rng: np.random.Generator
    ) -> None:
        self.count, self.dimension, self.circular, self.rng = count, dimension, circular, rng
        self.work = 0.0

    def cost(self, count: int) -> float:
        """Of one gradient, so that the search is bounded without a clock."""
        return 1 + count**2 * (1 + self.dimension / 30) * (1 + self.circular) / 12_000

    def fresh(self, is_first: bool) -> np.ndarray:
        count = self.count
        if not is_first and count <= MAX_RESIZED and self.rng.random() < RESIZED:
            count = int(self.rng.integers(max(count - 3, self.dimension + 1), int(1.4 * count) + 2))
        is_symmetric = not is_first and self.circular and self.rng.random() < SYMMETRIC
        lines = self._orbits(count) if is_symmetric else self._random(count)
        return self._resized(self.descend(lines, int(self.rng.choice([0, 1, 1, 2])), 150))

    def varied(self, lines: np.ndarray) -> np.ndarray:
        """With a few lines moved into gaps."""
        moved = self.rng.integers(1, min(4, self.count))
        return self._resized(self.rng.permutation(lines)[moved:])

    def finished(self, lines: np.ndarray, levels: tuple[int, ...], steps: int) -> np.ndarray:
        for level in levels:
            lines = self.descend(lines, level, steps, np.float64)
        return lines

    def descend(
        self, lines: np.ndarray, level: int, steps: int, precision: type = np.float32
    ) -> np.ndarray:
        """Towards a minimum of the p-norm with p = 2 + 2^(level + 1)."""
        kind = np.result_type(precision, np.complex64) if self.circular else np.dtype(precision)
        start: np.ndarray = np.ascontiguousarray(_unit(lines), kind).view(precision)
        objective = functools.partial(self._log_norm, kind, level)
        return _unit(Lbfgs(lambda gradient: gradient).minimise(objective, start, steps).view(kind))

    def _log_norm(self, kind: np.dtype, level: int, point: np.ndarray) -> tuple[float, np.ndarray]:
        self.work += self.cost(len(point))
        inverse = 1 / np.sqrt(np.vecdot(point, point))[:, None]
        unit = point * inverse
        lines = unit.view(kind)
        gram = lines @ lines.conj().T
        gram.flat[:: len(gram) + 1] = 0
        squares = (gram * gram.conj()).real
        peak = float(squares.max())
        # The floor keeps the powers clear of subnormal numbers, which are slow.
        squares = np.maximum(squares * (1 / peak), math.exp(-25 / 2**level))
        weights = squares.copy()
        for _ in range(level):
            weights *= weights
        total = float(np.vdot(weights, squares))
        gram *= weights
        gradient = (gram @ lines).view(point.dtype)
        gradient -= unit * np.vecdot(gradient, unit)[:, None]
        value = (math.log(peak) + math.log(total) / (1 + 2**level)) / 2
        return value, gradient * (inverse * (2 / total / peak))

    def _random(self, count: int) -> np.ndarray:
        return _unit(standard_noise(self.rng, (count, self.dimension), self.circular))

    def _orbits(self, count: int) -> np.ndarray:
        """Lines that a diagonal matrix of roots of unity permutes. Descent keeps that symmetry."""
        order = int(self.rng.choice([q for q in range(2, count + 1) if count % q <= 1]))
        powers = np.resize(self.rng.permutation(order), self.dimension)
        turns = np.exp(2j * np.pi * np.outer(np.arange(order), powers) / order)
        orbits = (turns[:, None] * self._random(count // order)).reshape(-1, self.dimension)
        return np.vstack([orbits, self._random(count % order) * (powers == powers[0])])

    def _resized(self, lines: np.ndarray) -> np.ndarray:
        while len(lines) < self.count:
            tried = self._random(200)
            lines = np.vstack([lines, tried[np.abs(tried.conj() @ lines.T).max(axis=1).argmin()]])
        if len(lines) == self.count:
            return lines
        crowding, kept = (
            np.abs(lines.conj() @ lines.T).astype(float) ** 16,
            np.ones(len(lines), bool),
        )
        np.fill_diagonal(crowding, 0)
        for _ in range(len(lines) - self.count):
            kept[np.where(kept, crowding @ kept, -1).argmax()] = False
        return lines[kept]


def _unit(lines: np.ndarray) -> np.ndarray:
    return lines / np.linalg.norm(lines, axis=1, keepdims=True)
