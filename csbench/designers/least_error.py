"""The design of least error under the mixture decoder."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.constraints import resolve
from csbench.core.linalg import pad_rows, single_thread, with_energy
from csbench.core.settings import whole
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.error_fit import LITTLE_NOISE, ErrorProblem
from csbench.designers.hardware import (
    ConstrainedDesigner,
    EvenEnergy,
    Hardware,
    Prefixes,
    pattern_design,
)
from csbench.designers.water_filling import checked_sigma, fill
from csbench.fitting.constrained import Fitter
from csbench.fitting.descent import descend
from csbench.priors.ensemble import Ensemble
from csbench.priors.gaussian import principal_axes
from csbench.priors.mixture_choice import choose
from csbench.priors.mixture_error import MixtureError
from csbench.priors.mixture_learner import Components, MixtureLearner, Mixtures, checked_prior
from csbench.priors.stored import Prior, remembered_prior
from csbench.secants import Secants

# Rows are sought among this many leading principal directions, or four for each row if more.
DIRECTIONS = 128
RATE = 0.08
STEPS = 200
# Where those steps would take more multiplications than this, there are fewer.
MAX_WORK = 4e11
# With no more gain than this over one Gaussian, water-filling is already the answer.
LEAST_GAIN = 0.02
# A pattern's entries change only after many steps, so it gets more of them, and longer.
PATTERN_RATE, PATTERN_STEPS = 0.1, 400
# A constraint is coarse if it turns the principal directions by an angle of less cosine than this.
COARSE = 0.9


@dataclass(frozen=True)
class LeastError(ConstrainedDesigner):
    """Gradient descent on the squared error of `csbench.decoders.Mixture`, from water-filling.

    `components` and `mixtures` are the decoder's. `steps=None` takes as many as the problem's size
    allows. Without noise only the rows' span matters, so they are made orthogonal and equally long.
    The matrix keeps to a `constraint` of `csbench.constraints`. With `prefixes`, its first k rows
    are good for each listed k, with their share of the energy.
    """

    components: Components = None
    mixtures: Mixtures = 5
    steps: Annotated[int | None, whole(minimum=0, maximum=1_000_000)] = None
    constraint: Hardware = None
    prefixes: Prefixes = None

    @property
    def traits(self) -> Traits:
        return Traits(
            learner=MixtureLearner(self.components, self.mixtures),
            noise_level=True,
            prefixes=self.prefixes or (),
            constraint=resolve(self.constraint),
        )

    def design(
        self,
        secants: Secants,
        rows: int,
        energy: float | None = None,
        seed: int = 0,
        *,
        sigma: float | None = None,
        prior: Prior | None = None,
    ) -> Design:
        self._checked(secants, rows, energy, seed)
        sigma, energy = checked_sigma(sigma), energy or rows
        constraint, counts = self.traits.constraint, self._row_counts(secants, rows)
        if prior is None:
            prior = remembered_prior(self.traits.learner, secants.signals, None)
        prior = checked_prior(prior, secants.dimension)
        noise = min(sigma / np.sqrt(energy) / prior["scale"], 1e6)
        rng = np.random.default_rng(seed)
        with single_thread():
            # From here on: the prior's units, and an energy of 1.
            deviations, axes = principal_axes(prior["factor"] / prior["scale"])
            first = slice(max(DIRECTIONS, 4 * counts[-1]))
            leading = _along(prior, deviations[first], axes[first])
            problem = None
            if constraint is not None:
                problem = ErrorProblem(deviations, axes, noise, counts, energy, constraint)
            most = 0 if problem and _is_coarse(problem, rng) else STEPS
            if len(counts) == 1:
                matrix, steps = self._free(leading, counts[0], noise, sigma == 0, most, rng)
            else:
                matrix, steps = self._nested(leading, counts, noise, most, rng)
            matrix = pad_rows(with_energy(matrix @ axes[first], energy), counts[-1])
            if not problem:
                return Design(matrix[:rows], {"status": "ok", "steps": steps})
            pattern, steps = self._constrained(problem, prior, matrix / energy**0.5, rng)
        return pattern_design(pattern[:rows], problem.gain(pattern), steps=steps)

    def _free(
        self,
        prior: Prior,
        rows: int,
        noise: float,
        is_clean: bool,
        most: int,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, int]:
        deviations = prior["factor"].diagonal()[:rows]
        lengths = np.sqrt(fill(deviations, 1, noise))
        matrix = lengths[:, None] * np.eye(len(lengths), len(prior["factor"]))
        noise = noise or LITTLE_NOISE * deviations[0] / np.sqrt(rows)
        loss = _mixture_error(prior, matrix, noise)
        steps = self._steps([loss], [len(matrix)], most)
        matrix = descend(loss.slope, matrix, lambda given: with_energy(given, 1), steps, RATE, rng)
        if is_clean:
            left, _, right = np.linalg.svd(matrix, full_matrices=False)
            matrix = left @ right
        return matrix, steps

    def _nested(
        self, prior: Prior, counts: list[int], noise: float, most: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, int]:
        """From the principal directions in their order, again from the first if they run out."""
        deviations, even = prior["factor"].diagonal(), EvenEnergy(counts)
        axes = np.eye(len(deviations))
        problem = ErrorProblem(deviations, axes, noise, counts, 1.0, even)
        start = even.project(axes[np.arange(counts[-1]) % len(axes)])
        fitter = Fitter(problem.goal(), even, rng)
        matrix = fitter.best(start, fitter.descended(fitter.shaken(start), problem.steps))
        matrix, steps = self._refined(problem, prior, [matrix], most, RATE, rng)
        if not noise and len(matrix) <= len(axes):
            matrix = np.linalg.qr(matrix.T)[0].T  # It keeps each prefix's span.
        return matrix, steps

    def _constrained(
        self, problem: ErrorProblem, prior: Prior, free: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, int]:
        """The linear decoder's error is cheap and exact, so most of the search follows that."""
        fitter = Fitter(problem.goal(), problem.constraint, rng)
        starts = [fitter.fit(free, problem.steps), fitter.rounded(free)]
        return self._refined(problem, prior, starts, PATTERN_STEPS, PATTERN_RATE, rng)

    def _refined(
        self,
        problem: ErrorProblem,
        prior: Prior,
        starts: list[np.ndarray],
        most: int,
        rate: float,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, int]:
        """The best of the starts, and of a descent from it, by the mixture decoder's error."""
        completed = Fitter(problem.goal(), problem.constraint, rng).completed
        starts = [completed(start) for start in starts]
        matrices = [matrix for _, _, matrix in problem.goal().scaled(starts[0])]
        losses = [_mixture_error(prior, matrix, problem.assumed_noise) for matrix in matrices]
        fitter = Fitter(problem.goal(losses), problem.constraint, rng)
        if not (steps := self._steps(losses, problem.counts, most)):
            return starts[0], 0
        start = fitter.best(*starts)
        last = completed(fitter.descended(start, steps, rate, surveys=False))
        return fitter.best(start, last), steps

    def _steps(self, losses: list[MixtureError], counts: list[int], most: int) -> int:
        if most and self.steps is not None:
            return self.steps
        if min(loss.choice.error_ratio for loss in losses) >= 1 - LEAST_GAIN:
            return 0
        return min(most, int(MAX_WORK / sum(map(MixtureError.work, losses, counts))))


def _is_coarse(problem: ErrorProblem, rng: np.random.Generator) -> bool:
    """Such a pattern keeps nothing of a descent on the free design that it starts from."""
    leading = pad_rows(problem.axes[: problem.counts[-1]], problem.counts[-1])
    pattern = Fitter(problem.goal(), problem.constraint, rng).rounded(leading)
    lengths = np.linalg.norm(pattern) * np.linalg.norm(leading)
    return bool(np.vdot(pattern, leading).real <= COARSE * lengths)


def _mixture_error(prior: Prior, matrix: np.ndarray, noise: float) -> MixtureError:
    choice = choose(Ensemble(prior, matrix, np.full(len(matrix), noise**2)))
    return MixtureError(prior, choice, float(noise))


def _along(prior: Prior, deviations: np.ndarray, axes: np.ndarray) -> Prior:
    """The prior of the signals' coordinates along these principal axes."""
    return {
        **prior,
        "mean": np.zeros(len(axes)),
        "factor": np.diag(deviations),
        "signals": prior["signals"] @ axes.T.astype(np.float32),
        "scale": np.array(1.0),
    }
