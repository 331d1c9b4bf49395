"""Total variation as a denoiser: a few compiled steps on its dual (Beck and Teboulle, 2009).

D takes an image to its steps down and across. The dual p holds a pair for each pixel in each layer:
a channel, or its real or its imaginary part. If the variation is isotropic, all of a pixel's pairs
together have a length of at most 1, and else those down and those across have each.
"""

import numpy as np

from csbench.core.compiled import compiled

# Each call goes on from the last one's dual, so the iteration around it does the converging.
STEPS = 8


class Variation:
    """Nears the x ≥ floor of least ½‖x − image‖² + weight · TV(x), closer with every call."""

    def __init__(self, floor: np.ndarray, isotropic: bool, is_complex: bool) -> None:
        self._floor, self._isotropic = np.vstack([floor] * (1 + is_complex)), isotropic
        # A first row and column of zeros stand for the steps into the image from outside.
        layers, height, width = self._floor.shape
        self._dual, self._ahead = np.zeros((2, layers, 2, height + 1, width + 1))

    def __call__(self, image: np.ndarray, weight: float) -> np.ndarray:
        state = self._dual, self._ahead
        x = _denoise(_layers(image), weight, self._floor, *state, self._isotropic, STEPS)
        return x[: len(image)] + 1j * x[len(image) :] if np.iscomplexobj(image) else x

    def norm(self, image: np.ndarray) -> float:
        squares = _steps(image) ** 2
        return float(np.sqrt(squares.sum(axis=(0, 1) if self._isotropic else 0)).sum())

    def minorant(self, denoised: np.ndarray) -> float:
        return float(np.vdot(self._dual[..., 1:, 1:], _steps(denoised)))


def _layers(image: np.ndarray) -> np.ndarray:
    return np.vstack([image.real, image.imag]) if np.iscomplexobj(image) else image


def _steps(image: np.ndarray) -> np.ndarray:
    layers = _layers(image)
    steps = np.zeros((len(layers), 2, *image.shape[1:]))
    np.subtract(layers[:, 1:], layers[:, :-1], out=steps[:, 0, :-1])
    np.subtract(layers[..., 1:], layers[..., :-1], out=steps[:, 1, :, :-1])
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
    layers, height, width = image.shape
    rate = 1 / (weight * (8 if min(height, width) > 1 else 4))
    x, moved = np.empty((layers, height, width)), np.zeros((layers, 2, width))
    shrinks = np.empty((2, width))
    # Loops this plain are the ones that the compiler turns into vector instructions.
    for step in range(steps + 1):
        point = ahead if 0 < step < steps else dual
        for k in range(layers):
            for i in range(height):
                above, down, row = point[k, 0, i, 1:], point[k, 0, i + 1, 1:], x[k, i]
                left, across = point[k, 1, i + 1, :-1], point[k, 1, i + 1, 1:]
                for j in range(width):
                    divergence = down[j] - above[j] + across[j] - left[j]
                    row[j] = max(image[k, i, j] + weight * divergence, floor[k, i, j])
        if step == steps:
            break
        momentum = step / (step + 3)
        for i in range(height):
            for k in range(layers):
                row, right, below = x[k, i], x[k, i, 1:], x[k, min(i + 1, height - 1)]
                down, across = moved[k, 0], moved[k, 1]
                for j in range(width):
                    down[j] = point[k, 0, i + 1, j + 1] + rate * (below[j] - row[j])
                for j in range(width - 1):
                    across[j] = point[k, 1, i + 1, j + 1] + rate * (right[j] - row[j])
            for axis in range(2):
                shrink = shrinks[0 if isotropic else axis]
                if axis == 0 or not isotropic:
                    shrink[:] = 0
                    for k in range(layers):
                        for side in range(axis, 2 if isotropic else axis + 1):
                            new = moved[k, side]
                            for j in range(width):
                                shrink[j] += new[j] ** 2
                    for j in range(width):
                        shrink[j] = 1 / np.sqrt(max(shrink[j], 1.0))
                for k in range(layers):
                    new = moved[k, axis]
                    old, next_point = dual[k, axis, i + 1, 1:], ahead[k, axis, i + 1, 1:]
                    for j in range(width):
                        value = new[j] * shrink[j]
                        next_point[j] = value + momentum * (value - old[j])
                        old[j] = value
    return x
