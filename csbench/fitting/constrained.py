"""Fitting a pattern under any constraint, of which only `project` and `holds` are known."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from csbench.constraints import Catalogue
from csbench.constraints.names import has_complex_patterns
from csbench.core import validate
from csbench.core.complex import is_complex, standard_noise
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of
from csbench.core.traits import Constraint
from csbench.fitting.descent import MEMORY, descend
from csbench.fitting.goal import Goal
from csbench.fitting.sparse_annealing import rearranged

RATE = 0.1
# Steps are evened out over rows and columns, down to this share of their mean squared gradient.
FAINTEST = 1e-4
SURVEY_EVERY = 10
# A start gets at least so many steps, and so many for each entry. The rest go to further starts.
FEWEST_STEPS, STEPS_PER_ENTRY = 200, 2
START_NOISE, MOST_TURNS = 0.05, 8
# The largest entries that a matrix is scaled to, before it is rounded. A tie goes to the earlier.
PEAKS = 2.0 ** np.array(sorted(np.arange(-20, 20, 0.25), key=abs))
# A mix of rows is weak below this share of a random matrix's weakest, and wasted at half of that.
WEAK = 0.1
# Rows are exchanged in at most so many sweeps, each time for the best of so many options.
MOST_EXCHANGES, MOST_OPTIONS = 4, 300
# A wasted row is nudged in so many ways, each by the least of these shares of the largest entry.
NUDGES, NUDGE_SIZES = 12, np.geomspace(0.03, 4, 8)


@dataclass(frozen=True)
class Fitter:
    goal: Goal
    constraint: Constraint
    rng: np.random.Generator

    def fit(self, free: np.ndarray, steps: int) -> np.ndarray:
        """The best of the `free` design rounded, and of fits from rotations of its rows."""
        patterns = [self.rounded(self._of_its_kind(free))]
        starts = max(1, steps // max(FEWEST_STEPS, STEPS_PER_ENTRY * free.size))
        for _ in range(starts):
            start, first = self.start(free)
            last = self.descended(start, steps // starts)
            moved = rearranged(self.goal, self.allows, last, steps // starts, self.rng)
            patterns += [first, last, moved]
        found = self._exchanged(self.best(*patterns))
        if (best := self.completed(found)) is found:
            return best
        # The new rows may open a better minimum.
        return self.best(best, self.completed(self.descended(self.shaken(best), steps // starts)))

    def completed(self, pattern: np.ndarray) -> np.ndarray:
        """With no row that is empty or repeats others, as far as the constraint allows.

        A descent cannot leave such a row, and in strong noise it even gains a little by one.
        """
        while (weak := _weaknesses(pattern))[0].max() > 0.5:
            shares = np.abs(weak[1]) ** 2 @ weak[0]
            rows = self.rng.choice(len(pattern), 10 * NUDGES, p=shares / shares.sum())
            tries = (self._nudged(pattern, row, weak[0].sum() - 0.25) for row in rows)
            if not (found := list(itertools.islice((p for p in tries if p is not None), NUDGES))):
                break
            pattern = min(found, key=self.goal.survey)
        return pattern

    def _exchanged(self, pattern: np.ndarray) -> np.ndarray:
        """Under a catalogue, each row in turn takes the best of its rows."""
        if not isinstance(self.constraint, Catalogue):
            return pattern
        for _ in range(MOST_EXCHANGES):
            before = pattern
            for is_row in np.eye(len(pattern), dtype=bool)[:, :, None]:
                some = self.rng.permutation(self.constraint.rows)[:MOST_OPTIONS]
                pattern = self.best(pattern, *(np.where(is_row, own, pattern) for own in some))
            if pattern is before:
                break
        return pattern

    def _nudged(self, pattern: np.ndarray, row: int, most: float) -> np.ndarray | None:
        """One of at `most` this weakness, by a change to a random number of that row's entries."""
        length, nudge = pattern.shape[1], np.zeros_like(pattern)
        places = self.rng.permutation(length)[: round(length ** self.rng.random())]
        nudge[row, places] = np.abs(pattern).max() * self.rng.choice([-1, 1], len(places))
        for size in NUDGE_SIZES:
            moved = projected(self.constraint, pattern + size * nudge)
            if moved.any() and _weaknesses(moved)[0].sum() <= most and self.allows(moved):
                return moved
        return None

    def allows(self, pattern: np.ndarray) -> bool:
        return all(self.constraint.holds(pattern[: each.rows]) for each in self.goal.prefixes)

    def best(self, *patterns: np.ndarray) -> np.ndarray:
        allowed = [each for each in patterns if self.goal.sees(each) and self.allows(each)]
        if not allowed:
            raise InputError(f"No pattern but zero was found that {self.constraint!r} allows.")
        return min(allowed, key=self.goal.survey)

    def rounded(self, matrix: np.ndarray) -> np.ndarray:
        """Of the projections of the matrix's multiples, the one at the least angle to it."""
        scales = PEAKS / np.abs(matrix).max()
        if least := 1 / self.goal.max_gain:
            scales = np.append(least, np.sort(scales[scales > least]))
        ends = (
            projected(self.constraint, scale * matrix) for scale in (scales.min(), scales.max())
        )
        if np.array_equal(first := next(ends), next(ends)):  # As for signs, the scale has no say.
            return first
        best, nearest, direction = matrix, -np.inf, matrix / np.linalg.norm(matrix)
        for scale in scales:
            pattern = projected(self.constraint, scale * matrix)
            cosine = (
                np.vdot(pattern, direction).real / np.linalg.norm(pattern) if pattern.any() else -2
            )
            if cosine > nearest + 1e-9:
                best, nearest = pattern, cosine
        return best

    def descended(
        self, start: np.ndarray, steps: int, rate: float = RATE, surveys: bool = True
    ) -> np.ndarray:
        """The best pattern that the `surveys` meet on a descent, or without them the last."""
        walk = _Walk(self.goal, self.constraint, steps, rate, surveys)
        end = descend(walk.slope, start, walk.pulled, steps, rate, self.rng)
        last = projected(self.constraint, end)
        return last if walk.best is None else min(walk.best, last, key=self.goal.survey)

    def shaken(self, matrix: np.ndarray) -> np.ndarray:
        """No gradient leads into a direction that a matrix ignores, or parts two equal rows."""
        noise = standard_noise(self.rng, matrix.shape, is_complex(matrix))
        return matrix + START_NOISE * np.sqrt(np.mean(np.abs(matrix) ** 2)) * noise

    def start(self, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A rotation, and its rounding. First rows that round to zero are turned and enlarged."""
        start = self._rotated(free)
        for _ in range(MOST_TURNS):
            if self.goal.sees(pattern := self.rounded(start)):
                break
            start[: self.goal.prefixes[0].rows] *= -2
        return start * ((energy_of(pattern) / energy_of(start)) ** 0.5 or 1.0), pattern

    def _rotated(self, free: np.ndarray) -> np.ndarray:
        """As good a design, in each prefix, but with rows alike, which round better."""
        rotated = free.copy()
        for top, end in itertools.pairwise([0, *(each.rows for each in self.goal.prefixes)]):
            noise = standard_noise(self.rng, (end - top, end - top), is_complex(free))
            rotated[top:end] = np.linalg.qr(noise)[0] @ free[top:end]
        return self.shaken(self._of_its_kind(rotated))

    def _of_its_kind(self, matrix: np.ndarray) -> np.ndarray:
        """A real pattern for complex signals starts from the nearest real matrix."""
        return matrix if has_complex_patterns(self.constraint) else matrix.real


def _weaknesses(pattern: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the independent mixes of its rows, in columns: from 0 if sound to 1 if they are zero."""
    (rows, length), room = pattern.shape, min(pattern.shape)
    squares, mixes = np.linalg.eigh(pattern @ pattern.conj().T)
    least = max(WEAK * abs(1 - np.sqrt((rows - 1) / length)), 1e-5) ** 2 * squares.mean()
    return 1 - np.sqrt(squares[-room:].clip(0, least) / least), mixes[:, -room:]


def projected(constraint: Constraint, matrix: np.ndarray) -> np.ndarray:
    """In floating point. A user's `project` may work in place, or return anything."""
    pattern = constraint.project(matrix.copy())
    if np.shape(pattern) != matrix.shape:
        raise InputError(f"{constraint!r}.project must return an array of the matrix's shape.")
    if is_complex(matrix):
        return validate.any_matrix("A constraint's pattern", pattern).astype(complex, copy=False)
    return validate.real_matrix("The pattern of a constraint without is_complex", pattern)


@dataclass
class _Walk:
    """A real matrix takes the steps, with the gradient at its projection (Courbariaux and others,
    2015). It is drawn ever harder to that pattern, so that undecided entries settle.
    """

    goal: Goal
    constraint: Constraint
    steps: int
    rate: float
    surveys: bool
    best: np.ndarray | None = None
    _least: float = np.inf
    _step: int = 0
    _pattern: np.ndarray | float = 0.0
    _powers: dict[int, np.ndarray] = field(default_factory=dict)

    def slope(
        self, matrix: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        pattern = self._pattern = projected(self.constraint, matrix)
        is_due = self.surveys and self._step % SURVEY_EVERY == 0
        if is_due and (value := self.goal.survey(pattern, progress)) < self._least:
            self.best, self._least = pattern, value
        self._step += 1
        # An empty row has no gradient, and would stay empty.
        seen = np.where(pattern.any(axis=1, keepdims=True), pattern, matrix)
        value, gradient = self.goal.slope(seen, progress, rng)
        for axis in (1, 0):
            squares = np.sum(np.abs(gradient) ** 2, axis, keepdims=True)
            powers = self._powers[axis] = MEMORY * self._powers.get(axis, 0) + squares
            gradient /= np.sqrt(powers / (powers.mean() or 1.0) + FAINTEST)
        return value, gradient

    def pulled(self, matrix: np.ndarray) -> np.ndarray:
        progress = self._step / max(self.steps, 1)
        return matrix + self.rate * (1 - progress) * progress**3 * (self._pattern - matrix)
