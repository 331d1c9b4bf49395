"""Stochastic gradient descent on a matrix, for any loss and any set of allowed matrices."""

from collections.abc import Callable

import numpy as np

from csbench.core.linalg import energy_of
from csbench.core.progress import Ticker

# A loss gets a matrix, the share of the steps done and a generator, and gives value and gradient.
Loss = Callable[[np.ndarray, float, np.random.Generator], tuple[float, np.ndarray]]
MOMENTUM = 0.9
MEMORY = 0.99


def descend(
    loss: Loss,
    start: np.ndarray,
    project: Callable[[np.ndarray], np.ndarray],
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Adam (Kingma and Ba, 2015), with `project` after each step.

    All the entries share one step size, so the path does not depend on the signals' coordinates.
    A step moves the matrix by at most about `rate` times its norm, and less toward the end.
    """
    matrix, ticker = project(start), Ticker("Descent")
    length = rate * np.linalg.norm(matrix)
    direction, power = np.zeros_like(matrix), 0.0
    for step in range(steps):
        value, gradient = loss(matrix, step / steps, rng)
        ticker.update(f"step {step} of {steps}, loss {value:.4g}")
        direction += (1 - MOMENTUM) * (gradient - direction)
        power += (1 - MEMORY) * (energy_of(gradient) - power)
        if power > 0:
            typical = np.sqrt(power / (1 - MEMORY ** (step + 1)))
            matrix = project(matrix - length * (1 - step / steps) / typical * direction)
    return matrix
