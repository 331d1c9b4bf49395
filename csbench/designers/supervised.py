"""Rows for a class or a quantity: two classical ones, and a matrix learned with a network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from csbench.constraints import resolve
from csbench.core.linalg import pad_rows, single_thread, with_energy
from csbench.core.settings import number
from csbench.core.targets import checked_targets
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.base import Designer
from csbench.designers.error_fit import ErrorProblem
from csbench.designers.hardware import (
    ConstrainedDesigner,
    EvenEnergy,
    Hardware,
    Prefixes,
    pattern_design,
)
from csbench.designers.water_filling import checked_sigma
from csbench.fitting.constrained import Fitter
from csbench.fitting.descent import descend
from csbench.fitting.goal import Goal, Prefix
from csbench.priors.labelled import Labelled
from csbench.priors.target_error import MANY, LinearTargetError, NetworkError
from csbench.secants import Secants

# Steps with few signals and with many. The network first gets a share more, on the start.
STEPS, WARM_UP = {False: 1000, True: 2500}, 0.1
# A pattern's steps are dearer, and it gets at most so many.
PATTERN_STEPS = 1400
RATE, PATTERN_RATE = 0.03, 0.05
# With fewer signals than this for each row, the ways to a matrix are compared in so many folds.
FEW_A_ROW, FOLDS = 100, 3
# The linear error counts the signals' own by this share, so that no row is left without a use.
SIGNALS_SHARE = 0.02


def _known(targets: ArrayLike | None, secants: Secants) -> np.ndarray:
    """They may be those of the signals as they were given, before duplicates were dropped."""
    is_as_given = np.asarray(targets).shape[:1] == secants.is_kept.shape
    kept = np.asarray(targets)[secants.is_kept] if is_as_given else targets
    return checked_targets(kept, len(secants.signals))


class _Classical(Designer, ABC):
    traits = Traits(targets=True)

    @abstractmethod
    def _rows(self, data: Labelled, rows: int) -> np.ndarray: ...

    def design(
        self,
        secants: Secants,
        rows: int,
        energy: float | None = None,
        seed: int = 0,
        *,
        targets: ArrayLike | None = None,
    ) -> Design:
        """`targets` has an entry for each signal."""
        self._checked(secants, rows, energy, seed)
        with single_thread():
            data = Labelled.of(secants.signals, _known(targets, secants))
            matrix = self._rows(data, rows) @ data.axes
        return Design(pad_rows(with_energy(matrix, energy), rows), {"status": "ok"})


@dataclass(frozen=True)
class Lda(_Classical):
    """Fisher's discriminants, equally long; and past those, principal directions of the rest."""

    def _rows(self, data: Labelled, rows: int) -> np.ndarray:
        return data.discriminants(rows)


@dataclass(frozen=True)
class Pls(_Classical):
    """The weights of partial least squares, which are orthonormal."""

    def _rows(self, data: Labelled, rows: int) -> np.ndarray:
        return data.least_squares(rows)


@dataclass(frozen=True)
class Supervised(ConstrainedDesigner):
    """Gradient descent on the loss of a network that predicts the targets, from ridge regression.

    The signals are blurred by the ridge that cross-validation picks, times the rows, so that few
    of them are not overfitted. `constraint` and `prefixes` are as in `LeastError`.
    """

    constraint: Hardware = None
    prefixes: Prefixes = None
    effort: Annotated[float, number(above=0, maximum=100)] = 1.0

    @property
    def traits(self) -> Traits:
        kept = resolve(self.constraint)
        return Traits(targets=True, noise_level=True, prefixes=self.prefixes or (), constraint=kept)

    def design(
        self,
        secants: Secants,
        rows: int,
        energy: float | None = None,
        seed: int = 0,
        *,
        targets: ArrayLike | None = None,
        sigma: float | None = None,
    ) -> Design:
        """`targets` has an entry for each signal."""
        self._checked(secants, rows, energy, seed)
        known = _known(targets, secants)
        sigma, energy = checked_sigma(sigma), energy or rows
        constraint, counts = self.traits.constraint, self._row_counts(secants, rows)
        with single_thread():
            # From here on: the signals' unit, and an energy of 1.
            data = Labelled.of(secants.signals, known)
            noise = min(sigma / energy**0.5 / data.unit, 1e3) or 1e-6
            steps = max(round(self.effort * STEPS[len(known) >= MANY]), 10)
            blur = data.best_ridge(secants.groups) * counts[-1]
            search = _Search(data, counts, noise, blur, steps, np.random.default_rng(seed))
            free = search.chosen(secants.groups) @ data.axes
            if constraint is None:
                return Design(with_energy(free, energy)[:rows], {"status": "ok"})
            sizes = np.sqrt(data.deviations**2 + blur)
            problem = ErrorProblem(sizes, data.axes, noise, counts, energy, constraint)
            pattern = search.constrained(free, problem)
        return pattern_design(pattern[:rows], problem.gain(pattern))


@dataclass(frozen=True)
class _Search:
    data: Labelled
    counts: list[int]
    noise: float
    blur: float
    steps: int
    rng: np.random.Generator

    def chosen(self, groups: np.ndarray) -> np.ndarray:
        """Along the axes. With few signals a row, cross-validation may prefer classical rows."""
        ways = [_Search.learned, _Search.least_squares, _Search.principal]
        errors, numbers = np.zeros(len(ways)), np.unique(groups, return_inverse=True)[1]
        if FOLDS < len(groups) < FEW_A_ROW * self.counts[-1] and numbers.max() >= FOLDS:
            folds = self.rng.permutation(numbers.max() + 1)[numbers] % FOLDS
            for is_held in folds == np.arange(FOLDS)[:, None]:
                own = replace(self, data=self.data.some(~is_held))
                judge = NetworkError(own.data, self.counts[-1], self.noise, 0.0, None, self.rng)
                errors += [judge.tested(way(own), self.data.some(is_held)) for way in ways]
        return ways[errors.argmin()](self)

    def least_squares(self) -> np.ndarray:
        return self._filled(self.data.least_squares(self.counts[-1]))

    def principal(self) -> np.ndarray:
        return self._filled(np.eye(len(self.data.axes))[: self.counts[-1]])

    def learned(self) -> np.ndarray:
        rows, data = self.counts[-1], self.data
        start = self._filled(data.telling(rows, self.blur + self.noise**2 * rows))
        # Steps are longer along faint axes, which a little of a strong one would drown.
        sizes = (data.deviations**2 + self.blur + self.noise**2 * rows) ** -0.5
        goal = self._warmed(start, np.inf, None)

        def loss(
            scaled: np.ndarray, progress: float, rng: np.random.Generator
        ) -> tuple[float, np.ndarray]:
            value, gradient = goal.slope(scaled * sizes, progress, rng)
            return value, gradient * sizes

        def project(scaled: np.ndarray) -> np.ndarray:
            return EvenEnergy(self.counts).project(scaled * sizes) / sizes

        return descend(loss, start / sizes, project, self.steps, RATE, self.rng) * sizes

    def constrained(self, free: np.ndarray, problem: ErrorProblem) -> np.ndarray:
        """The best linear pattern, or a descent with the network from that or from `free`."""
        data, sizes, constraint = self.data, problem.deviations, problem.constraint
        loadings = data.crosses / sizes[:, None] / np.sqrt(data.table.var(axis=0).sum())
        term = LinearTargetError(sizes, data.axes, self.noise, loadings, SIGNALS_SHARE)
        linear = Fitter(problem.goal([term] * len(self.counts)), constraint, self.rng)
        steps = min(self.steps, PATTERN_STEPS)
        found = linear.fit(free, min(problem.steps, steps))
        start, first = linear.start(free)
        fitter = Fitter(self._warmed(first, linear.goal.max_gain, data.axes), constraint, self.rng)
        last = fitter.descended(start, steps, PATTERN_RATE, surveys=False)
        return fitter.best(found, linear.completed(last) if last.any() else found)

    def _filled(self, found: np.ndarray) -> np.ndarray:
        return EvenEnergy(self.counts).project(found[np.arange(self.counts[-1]) % len(found)])

    def _warmed(self, start: np.ndarray, max_gain: float, axes: np.ndarray | None) -> Goal:
        noises = self.noise, self.blur
        terms = {k: NetworkError(self.data, k, *noises, axes, self.rng) for k in self.counts}
        goal = Goal([Prefix(k, term, k / self.counts[-1]) for k, term in terms.items()], max_gain)
        for _ in range(round(WARM_UP * self.steps)):
            goal.slope(start, 0, self.rng)
        return goal
