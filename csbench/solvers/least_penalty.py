"""The image of least penalty with ‖Φx − y‖₂ ≤ ε, by the iteration, stopped on its optimality."""

from typing import Protocol

import numpy as np

from csbench.solvers.admm import Iteration, Say
from csbench.solvers.data_step import Consistency, length
from csbench.solvers.reduction import FEASIBILITY_TOLERANCE

# "ok" needs a relative gap of at most this, and residuals of at most RESIDUAL times this.
TOLERANCE = 1e-4
RESIDUAL = 10.0
# Small problems go on toward AIM, until rounds × values reaches CHEAP. A round has the overhead
# of at least FEWEST_VALUES values.
AIM = 1e-7
CHEAP = 100_000
FEWEST_VALUES = 400
MAX_ROUNDS = 5000
ROUNDS_A_CHECK = 10
RELAXATION = 1.7
# The first weight, as a multiple of the first image's mean penalty. A heavy one moves wide regions
# in few rounds, which the balanced weight does slowly where low frequencies go unmeasured.
FIRST_WEIGHT = 32


class Penalty(Protocol):
    """A norm or seminorm. A call nears its proximal map, which may also keep x above a floor."""

    def __call__(self, image: np.ndarray, weight: float) -> np.ndarray: ...

    def norm(self, image: np.ndarray) -> float: ...

    def minorant(self, denoised: np.ndarray) -> float:
        """At the latest answer, the linear function below the norm that the call went by."""


def minimise(
    penalty: Penalty, fit: Consistency, radius: float, start: np.ndarray, say: Say
) -> tuple[np.ndarray, str]:
    """`start` has no penalty. The answer always lies within the radius, if any image does."""
    left = np.sqrt(max(radius - fit.outside, 0)) * np.sqrt(radius + fit.outside)
    is_out_of_reach = fit.outside > radius + FEASIBILITY_TOLERANCE * length(fit.y)
    status = "infeasible" if is_out_of_reach else "ok"
    first = fit.within(start.ravel(), left, thorough=True).reshape(start.shape)
    if (distance := length(first - start)) <= 1e-9 * length(first):
        return start, status

    iteration = Iteration(penalty, lambda signal, _: fit.within(signal, left), first, RELAXATION)
    weight, error = FIRST_WEIGHT * (penalty.norm(first) or distance) / first.size, np.inf
    for check in range(1, MAX_ROUNDS // ROUNDS_A_CHECK + 1):
        for _ in range(ROUNDS_A_CHECK):
            iteration.advance(weight)
        primal, dual = _errors(penalty, iteration, weight, distance)
        rounds, error = check * ROUNDS_A_CHECK, max(primal, dual)
        say(f"round {rounds}, optimality {error:.1e}")
        if not error > (TOLERANCE if rounds * max(first.size, FEWEST_VALUES) >= CHEAP else AIM):
            break
        # A greater weight favours the dual error. The changes die down, so convergence is kept.
        factor = np.clip((dual + AIM) / (primal + AIM), 1 / 16, 16) ** (0.25 / (1 + check / 20))
        iteration.rescale(factor)
        weight *= factor
    signal = fit.within(iteration.signal.ravel(), left, thorough=True)
    return signal, status if error <= TOLERANCE else "inaccurate"


def _errors(
    penalty: Penalty, iteration: Iteration, weight: float, distance: float
) -> tuple[float, float]:
    """Both are zero exactly at a minimiser.

    s = removed / weight is dual feasible for the penalty. The gap is how far the penalty at x lies
    above s's linear bound, and (denoised − x) / weight is how far s is from a normal of the ball.
    """
    step, value = iteration.signal - iteration.denoised, penalty.norm(iteration.signal)
    bound = penalty.minorant(iteration.denoised) + np.vdot(iteration.removed, step).real / weight
    residual, tiny = float(np.linalg.norm(step)) / RESIDUAL, 1e-9 * distance
    gap = abs(value - bound) / (value + tiny)
    return max(gap, residual / distance), residual / float(np.linalg.norm(iteration.removed) + tiny)
