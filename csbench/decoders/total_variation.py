"""Total-variation decoding, for piecewise-constant signals and images."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csbench.core.layout import Shape
from csbench.core.settings import Flag
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.base import Backend, Decoder, Problem, Quantile, Radius
from csbench.operators.shapes import ImageShape, grid_shape
from csbench.priors.privacy import without_outliers
from csbench.priors.stored import stored_array
from csbench.solvers.admm import Say, recover_each
from csbench.solvers.baseline import Levels
from csbench.solvers.data_step import Consistency
from csbench.solvers.least_penalty import minimise
from csbench.solvers.reduction import Reduced, Synthesis


@dataclass(frozen=True)
class TotalVariation(Decoder):
    """Minimise TV(x − μ) subject to ‖Φx − y‖₂ ≤ ε, and x ≥ 0 if `nonnegative`.

    TV sums, over the pixels, the steps to the next pixel down and across: their Euclidean length
    if `isotropic`, else their absolute values. A step's size is its length over all the channels.
    μ and ε are as in `BasisPursuit`. If Φ is blind to constants, so is the whole problem, and the
    answer is the minimiser nearest to μ.

    The "fast" backend needs only products with Φ, which may be an operator. It also takes
    complex signals, whose steps count by their moduli.
    """

    radius: Radius = None
    quantile: Quantile = 0.95
    isotropic: Flag = True
    nonnegative: Flag = False
    subtract_mean: Flag = False
    image_shape: ImageShape = None
    backend: Backend = "cvxpy"

    @property
    def traits(self) -> Traits:
        # A training mean is that of a block, so with it a run works block by block.
        is_whole = self.backend == "fast" and not self.subtract_mean
        return Traits(
            complex=is_whole and not self.nonnegative,
            operators=is_whole,
            learner=self if self.subtract_mean else None,
            nonnegative=self.nonnegative,
            seconds=self._seconds,
        )

    def _seconds(self, rows: int, length: int, count: int) -> float:
        return count * length * (4e-8 * rows**2 if self.backend == "cvxpy" else 1e-5)

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        return {"mean": without_outliers(train).signals.mean(axis=0)} if self.subtract_mean else {}

    def _recover(self, problem: Problem) -> Recovery:
        shape = grid_shape(problem.dimension, self.image_shape)
        levels = Levels(problem.operator, shape[0])
        if self.subtract_mean:
            means = stored_array(problem.prior, "mean", problem.dimension)[None]
        else:
            means = levels.baselines(problem.y)
        radius = problem.radius(self.radius, self.quantile)
        if self.backend == "fast":
            found = self._by_splitting(problem, radius, means, shape, levels)
        else:
            found = self._by_cvxpy(Reduced(problem.matrix(), problem.y, radius, Synthesis(means)))
        signals = levels.nearest(found.signals, means, self.nonnegative)
        return replace(found, signals=np.maximum(signals, 0) if self.nonnegative else signals)

    def _by_cvxpy(self, reduced: Reduced) -> Recovery:
        from csbench.solvers.conic import ConicSolver, total_variation

        shape = grid_shape(reduced.matrix.shape[1], self.image_shape)
        penalty = partial(total_variation, shape=shape, isotropic=self.isotropic)
        solver = ConicSolver(reduced, self.nonnegative, penalty)
        return reduced.recovery(*solver.solve(range(len(reduced.targets))))

    def _by_splitting(
        self, problem: Problem, radius: float, means: np.ndarray, shape: Shape, levels: Levels
    ) -> Recovery:
        from csbench.solvers.tv_denoiser import Variation

        def solve(fit: Consistency, mean: np.ndarray, say: Say) -> tuple[np.ndarray, str]:
            floor = (-mean / fit.unit if self.nonnegative else np.full(len(mean), -np.inf)).reshape(
                shape
            )
            # If any flat image fits y, this one does, and nothing has less variation.
            level = (levels.fit(fit.y[None]) @ levels.axes)[0] / fit.unit
            level = np.maximum(level, floor.max(axis=(1, 2))) if self.nonnegative else level
            penalty = Variation(floor, self.isotropic, np.iscomplexobj(fit.y))
            return minimise(penalty, fit, radius, levels.signals(level).reshape(shape), say)

        return recover_each("Total variation", problem.operator, problem.y, means, solve)
