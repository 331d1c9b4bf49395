"""Limited-memory BFGS that keeps its memory while the objective shifts a little.

SciPy's forgets its curvature between calls, takes no preconditioner and works in double precision,
and its own overhead exceeds the cost of a gradient here.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
MEMORY = 10


class Lbfgs:
    def __init__(self, precondition: Callable[[np.ndarray], np.ndarray]) -> None:
        self._precondition = precondition
        self._history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=MEMORY)
        self._step_size = 0.0

    def forget(self) -> None:
        self._history.clear()

    def minimise(self, objective: Objective, point: np.ndarray, steps: int) -> np.ndarray:
        value, gradient = objective(point)
        for _ in range(steps):
            direction = self._direction(point, gradient)
            slope = float(np.vdot(direction, gradient))
            if not slope < -1e-13 * abs(value):
                self.forget()
                break
            length = 1.0
            for _ in range(10):
                trial = point + length * direction
                new_value, new_gradient = objective(trial)
                if new_value <= value + 1e-4 * length * slope:
                    break
                parabola = -slope * length / (2 * (new_value - value - slope * length))
                length *= min(0.5, max(0.1, parabola))
            else:  # Rounding hides any further descent.
                self.forget()
                break
            self._remember(trial - point, new_gradient - gradient)
            point, value, gradient = trial, new_value, new_gradient
        return point

    def _remember(self, step: np.ndarray, change: np.ndarray) -> None:
        curvature = float(np.vdot(step, change))
        size = float(np.vdot(change, self._precondition(change)))
        if curvature > 1e-30 and size > 1e-30:
            self._history.append((step, change, 1 / curvature))
            self._step_size = curvature / size

    def _direction(self, point: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        direction = -gradient
        shares = []
        for step, change, inverse in reversed(self._history):
            shares.append(inverse * float(np.vdot(step, direction)))
            direction -= shares[-1] * change
        direction = self._precondition(direction)
        size, reach = float(np.linalg.norm(direction)), float(np.linalg.norm(point))
        if not self._history:
            return direction * (0.01 * reach / size) if size > 1e-30 else 0 * direction
        direction *= self._step_size
        for step, change, inverse in self._history:
            direction += (shares.pop() - inverse * float(np.vdot(change, direction))) * step
        # A quadratic model says little of a quartic far away, and could land on the saddle at 0.
        size = float(np.linalg.norm(direction))
        return direction if size <= reach / 2 else direction * (reach / 2 / size)
