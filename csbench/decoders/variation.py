"""Total variation as a denoiser: a few compiled steps on its dual (Beck and Teboulle, 2009).

D takes an image to its steps down and across. The dual p holds a pair for each pixel, in the unit
disc if the variation is isotropic and else in the unit square.
"""

import numpy as np

from csbench.core.compiled import compiled

# Each call goes on from the last one's dual, so the iteration around it does the converging.
STEPS = 8


class Variation:
    """Nears the x ≥ floor of least ½‖x − image‖² + weight · TV(x), closer with every call."""

    def __init__(self, floor: np.ndarray, isotropic: bool) -> None:
        self._floor, self._isotropic = floor, isotropic
        # A first row and column of zeros stand for the steps into the image from outside.
        self._dual, self._ahead = np.zeros((2, 2, len(floor) + 1, floor.shape[1] + 1))

    def __call__(self, image: np.ndarray, weight: float) -> np.ndarray:
        return _denoise(image, weight, self._floor, self._dual, self._ahead, self._isotropic, STEPS)

    def norm(self, image: np.ndarray) -> float:
        down, across = _steps(image)
        if self._isotropic:
            return float(np.sqrt(down**2 + across**2).sum())
        return float(np.abs(down).sum() + np.abs(across).sum())

    def minorant(self, denoised: np.ndarray) -> float:
        return float(np.vdot(self._dual[:, 1:, 1:], _steps(denoised)))


def _steps(image: np.ndarray) -> np.ndarray:
    steps = np.zeros((2, *image.shape))
    np.subtract(image[1:], image[:-1], out=steps[0, :-1])
    np.subtract(image[:, 1:], image[:, :-1], out=steps[1, :, :-1])
    return steps


@compiled
def _denoise(
    image: np.ndarray,
    weight: float,
    floor: np.ndarray,
    dual: np.ndarray,
    ahead: np.ndarray,
    isotropic: bool,
    steps: int,
) -> np.ndarray:
    height, width = image.shape
    rate = 1 / (weight * (8 if min(height, width) > 1 else 4))
    x, moved = np.empty((height, width)), np.zeros((2, width))
    for step in range(steps + 1):
        point = ahead if 0 < step < steps else dual
        for i in range(height):
            above, down, row = point[0, i, 1:], point[0, i + 1, 1:], x[i]
            left, across = point[1, i + 1, :-1], point[1, i + 1, 1:]
            for j in range(width):
                divergence = down[j] - above[j] + across[j] - left[j]
                row[j] = max(image[i, j] + weight * divergence, floor[i, j])
        if step == steps:
            break
        # Loops this plain are the ones that the compiler turns into vector instructions.
        for i in range(height):
            row, right, below = x[i], x[i, 1:], x[min(i + 1, height - 1)]
            down, across = moved[0], moved[1]
            for j in range(width):
                down[j] = point[0, i + 1, j + 1] + rate * (below[j] - row[j])
            for j in range(width - 1):
                across[j] = point[1, i + 1, j + 1] + rate * (right[j] - row[j])
            if isotropic:
                for j in range(width):
                    shrink = 1 / np.sqrt(max(down[j] ** 2 + across[j] ** 2, 1.0))
                    down[j] *= shrink
                    across[j] *= shrink
            momentum = step / (step + 3)
            for axis in range(2):
                new, old, next_point = moved[axis], dual[axis, i + 1, 1:], ahead[axis, i + 1, 1:]
                for j in range(width):
                    value = min(max(new[j], -1.0), 1.0)
                    next_point[j] = value + momentum * (value - old[j])
                    old[j] = value
    return x
