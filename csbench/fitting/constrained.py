"""Fitting a pattern under any constraint, of which only `project` and `holds` are known."""

import itertools
from dataclasses import dataclass

import numpy as np

from csbench.constraints.names import Constraint
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of
from csbench.core.progress import Ticker
from csbench.fitting.descent import MEMORY, descend
from csbench.fitting.goal import Goal

RATE = 0.1
PULL = 1.0
POWER = 3
DIAG = 0.5
# Columns' steps are evened out, down to this share of the mean squared gradient.
FAINTEST_COLUMN = 1e-4
START_NOISE = 0.05
SURVEY_EVERY = 10
# A sweep is skipped if it would take more moves than this share of the descent's steps.
MOVES_PER_STEP = 0.5
MOST_SWEEPS=60
COLD_SWEEPS=3
HEAT=.1
HP=1
WIDE=1e9
# Peaks at which a matrix is tried for rounding. A tie goes to the earlier.
PEAKS = 2.0 ** np.array(sorted(np.arange(-20, 20, 0.25), key=abs))


@dataclass(frozen=True)
class Fitter:
    goal: Goal
    constraint: Constraint
    steps: int
    rng: np.random.Generator

    def fit(self, free: np.ndarray, starts: int = 1) -> np.ndarray:
        """The best of `free` rounded, and of fits from mixes of its rows, which do as well as it."""
        patterns = [self.rounded(free)]
        for _ in range(starts):
            start = self._mixed(free)
            pattern = self.rounded(start)
            start *= (energy_of(pattern) / energy_of(start)) ** 0.5 or 1.0
            patterns += [pattern, self.rearranged(self.descended(start))]
        return self.best(*patterns)

    def best(self, *patterns: np.ndarray) -> np.ndarray:
        return min(patterns, key=self.goal.survey)

    def rounded(self, matrix: np.ndarray) -> np.ndarray:
        """The projection, of some multiple of the matrix, that is nearest to it in angle."""
        scales = PEAKS / np.abs(matrix).max()
        if self.goal.max_gain < np.inf:
            least = 1 / self.goal.max_gain
            scales = np.append(least, np.sort(scales[scales > least]))
        best, nearest = matrix, -np.inf
        for scale in scales:
            pattern = self.constraint.project(scale * matrix)
            size = np.linalg.norm(pattern)
            nearness = np.vdot(pattern, matrix) / size / np.linalg.norm(matrix) if size else -2
            if nearness > nearest + 1e-9:
                best, nearest = pattern, nearness
        return best

    def descended(self, start: np.ndarray, rate: float | None = None, first: float = 0.0) -> np.ndarray:
        rate = rate or RATE
        latent = _Latent(self, rate, first)
        last = descend(latent.slope, start.astype(float), latent.pulled, self.steps, rate, self.rng)
        return self.best(latent.best, self.constraint.project(last)) if self.steps else self.constraint.project(last)

    def rearranged(self, pattern: np.ndarray) -> np.ndarray:
        """Simulated annealing: each non-zero in turn may move to an empty place of its row."""
        sweeps = min(int(MOVES_PER_STEP * self.steps / max(np.count_nonzero(pattern), 1)), MOST_SWEEPS)
        best, least, moves = pattern, self.goal.survey(pattern), 0
        ticker = Ticker("Moving entries")
        for sweep in range(sweeps if least < np.inf and not pattern.all() else 0):
            heat = HEAT * max(0, 1 - (sweep + COLD_SWEEPS) / sweeps)**HP
            for row, place in self.rng.permutation(np.argwhere(pattern)):
                ticker.update(f"sweep {sweep + 1} of {sweeps}")
                pattern = self._moved(pattern, row, place, heat)
                if (value := self.goal.survey(pattern, sweep / sweeps)) < least:
                    best, least = pattern, value
        return best

    def _moved(self, pattern: np.ndarray, row: int, place: int, heat: float) -> np.ndarray:
        values = self.goal.placements(pattern, row, place)
        values -= heat * (np.median(values) - values.min()) * self.rng.gumbel(size=len(values))
        better = np.flatnonzero((values < values[place]) & (pattern[row] == 0))
        for column in better[np.argsort(values[better])]:
            moved = pattern.copy()
            moved[row, [place, column]] = pattern[row, [column, place]]
            if self.constraint.holds(moved):
                return moved
        return pattern

    def _mixed(self, free: np.ndarray) -> np.ndarray:
        """Rows rotated among themselves, within each prefix, so that all are about equally long."""
        mixed = self.rng.standard_normal(free.shape) * START_NOISE * np.sqrt(np.mean(free**2))
        for top, end in itertools.pairwise([0, *(each.rows for each in self.goal.prefixes)]):
            rotation = np.linalg.qr(self.rng.standard_normal((end - top, end - top)))[0]
            mixed[top:end] += rotation @ free[top:end]
        return mixed


class _Latent:
    def __init__(self, fitter: Fitter, rate: float, first: float) -> None:
        self._fitter, self._rate, self._first = fitter, rate, first
        self._step, self._least, self._powers = 0, np.inf, 0.0
        self.best = self._pattern = None

    def slope(self, latent: np.ndarray, rng: np.random.Generator) -> tuple[float, np.ndarray]:
        goal, progress = self._fitter.goal, self._step / self._fitter.steps
        pattern = self._pattern = self._fitter.constraint.project(latent)
        if self._step % SURVEY_EVERY == 0 and (value := goal.survey(pattern, progress)) <= self._least:
            self.best, self._least = pattern, value
        self._step += 1
        # No gradient would ever bring an empty row back.
        seen = np.where(pattern.any(axis=1, keepdims=True), pattern, latent)
        value, gradient = goal.slope(seen, progress, rng)
        self._powers = MEMORY * self._powers + np.vecdot(gradient.T, gradient.T)
        evenness = self._powers / (self._powers.mean() or 1.0) + FAINTEST_COLUMN
        return value, gradient / evenness**DIAG

    def pulled(self, latent: np.ndarray) -> np.ndarray:
        if self._pattern is None:
            return latent
        progress = self._step / self._fitter.steps
        pull = PULL * self._rate * (1 - progress) * progress**POWER
        lo,hi=self._pattern.min(),self._pattern.max()
        return (latent + pull * (self._pattern - latent)).clip(lo-WIDE*(hi-lo),hi+WIDE*(hi-lo))
