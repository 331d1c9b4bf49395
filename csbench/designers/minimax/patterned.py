"""Minimax under a constraint, or for several prefixes at once: by descent on a soft RIC."""

import numpy as np

from csbench.core.complex import from_interleaved
from csbench.core.contracts import largest_gain
from csbench.core.linalg import energy_of, fix_signs
from csbench.core.traits import Constraint
from csbench.core.types import Design
from csbench.designers.hardware import pattern_design
from csbench.designers.minimax.penalty import unseen_distortion
from csbench.designers.minimax.solver import Problem, perturbed_pca
from csbench.fitting.best_scale import best_factor
from csbench.fitting.constrained import Fitter
from csbench.fitting.frame import Frame
from csbench.fitting.goal import Goal, Prefix
from csbench.fitting.soft_ric import SoftRic
from csbench.fitting.worst_pairs import searches

# Problems are sized by signals × span × rows. Those past LARGE get fewer steps.
MOST_STEPS, FEWEST_STEPS, LARGE = 2000, 600, 1e7
# A free matrix takes smaller steps, and profits from more of them where they are cheap.
FREE_RATE, MOST_FREE_STEPS = 0.04, 5000


class _Anything:
    def project(self, matrix: np.ndarray) -> np.ndarray:
        return matrix

    def holds(self, pattern: np.ndarray) -> bool:
        return True


class Patterned:
    """Each of the `counts` of first rows is judged at its own best scale, within the energy."""

    def __init__(
        self, problem: Problem, counts: list[int], strength: float, share_energy: bool
    ) -> None:
        self._problem, self._counts = problem, counts
        energy = problem.energy or np.inf
        self._energies = {k: energy * (k / counts[-1] if share_energy else 1) for k in counts}
        self._frame = frame = Frame(problem.secants, problem.seed)
        self._searches = searches(frame, len(counts))
        self._penalty = unseen_distortion(frame.spectrum, strength) if strength else None

    def nested(self) -> np.ndarray:
        """With no constraint; in the frame's coordinates, which make the descent quick."""
        frame = self._frame
        fitter = Fitter(self._goal(np.inf, in_frame=True), _Anything(), frame.rng)
        rows, basis = self._counts[-1], frame.basis
        if frame.secants.is_complex:
            start, basis = from_interleaved(perturbed_pca(frame, 2 * rows)), from_interleaved(basis)
        else:
            start = perturbed_pca(frame, rows)
        steps = self._steps(min(MOST_FREE_STEPS, max(FEWEST_STEPS, 2 * start.size)))
        matrix = fix_signs(fitter.descended(start, steps, FREE_RATE) @ basis)
        return self._scaled(matrix, np.inf)[0] * matrix

    def constrained(self, free: np.ndarray, constraint: Constraint) -> np.ndarray:
        goal = self._goal(largest_gain(constraint), in_frame=False)
        return Fitter(goal, constraint, self._frame.rng).fit(free, self._steps(MOST_STEPS))

    def design(self, pattern: np.ndarray, rows: int, constraint: Constraint | None) -> Design:
        """The first `rows` rows, at the gain that is best for all of them."""
        scaled = [self._scaled(pattern[:count], largest_gain(constraint)) for count in self._counts]
        gain, ric = scaled[-1]
        if rows < len(pattern):
            ric = self._problem.secants.ric(gain * pattern[:rows])
        info: dict = {"status": "ok", "ric": ric}
        if len(self._counts) > 1:
            info["prefixes"] = self._counts
            info["prefix_factors"] = [own / gain for own, _ in scaled]
            info["prefix_rics"] = [own for _, own in scaled]
        if constraint is None:
            return Design(gain * pattern[:rows], info)
        return pattern_design(pattern[:rows], gain, **info)

    def _steps(self, most: int) -> int:
        steps = MOST_STEPS * (LARGE / (self._frame.points.size * self._counts[-1])) ** 0.35
        return max(10, round(self._problem.effort * np.clip(steps, FEWEST_STEPS, most)))

    def _goal(self, max_gain: float, in_frame: bool) -> Goal:
        settings = self._problem.energy is None and max_gain == np.inf, in_frame, self._penalty
        prefixes = [
            Prefix(rows, SoftRic(self._frame, search, *settings), self._energies[rows])
            for rows, search in zip(self._counts, self._searches, strict=True)
        ]
        return Goal(prefixes, max_gain)

    def _scaled(self, pattern: np.ndarray, max_gain: float) -> tuple[float, float]:
        """The best gain that is allowed, and its RIC, from a scan in double precision."""
        lowest, highest = self._problem.secants.gain_range(pattern)
        within = self._energies[len(pattern)] / energy_of(pattern) * (1 - 1e-14)
        gain = min(min(best_factor(lowest, highest), within) ** 0.5, max_gain)
        return gain, max(1 - gain**2 * lowest, gain**2 * highest - 1)
