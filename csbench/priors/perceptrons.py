"""Small perceptrons in NumPy, trained side by side: a linear map plus two hidden layers."""

import itertools
from collections.abc import Sequence

import numpy as np

# Adam's two memories, and the share of a weight that each unit of step takes off it.
MOMENTUM, MEMORY, DECAY = 0.9, 0.99, 0.05
# The size of a step. It falls in the second half of a training.
RATE = 4e-3


def outputs(weights: Sequence[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """Those of each layer, for inputs of (members, signals, values) or (signals, values)."""
    first, first_bias, second, second_bias, last, last_bias, linear = weights
    lower = np.maximum(inputs @ first + first_bias, 0)
    upper = np.maximum(lower @ second + second_bias, 0)
    return [lower, upper, upper @ last + last_bias + inputs @ linear]


def chances(answers: np.ndarray) -> np.ndarray:
    """Softmax. SciPy's takes several times as long on small batches."""
    powers = np.exp((answers - answers.max(axis=-1, keepdims=True)).clip(-40))
    return powers / powers.sum(axis=-1, keepdims=True)


def losses(answers: np.ndarray, wanted: np.ndarray, are_classes: bool) -> np.ndarray:
    """For each signal: the cross-entropy, or half the squared error."""
    if are_classes:
        return -np.log(np.vecdot(chances(answers), wanted) + 1e-12)
    return np.vecdot(answers - wanted, answers - wanted) / 2


class Networks:
    """Each of the `weights` has a first axis for the members. The hidden layers start silent."""

    def __init__(
        self, members: int, sizes: tuple[int, int, int], are_classes: bool, rng: np.random.Generator
    ) -> None:
        inputs, hidden, answers = sizes
        layers = [(inputs, hidden), (hidden, hidden), (hidden, answers)]
        self._shapes = [(members, side, own[1]) for own in layers for side in (own[0], 1)]
        self._shapes.append((members, inputs, answers))
        # Each is one vector, so that a step is a few operations.
        self.values, self._gradient, self._mean, self._power = np.zeros(
            (4, sum(map(np.prod, self._shapes))), np.float32
        )
        self.weights, self._slopes = self.split(self.values), self.split(self._gradient)
        for weight, bias in (self.weights[:2], self.weights[2:4]):
            weight[:] = rng.standard_normal(weight.shape) * np.sqrt(2 / weight.shape[1])
            bias[:] = rng.standard_normal(bias.shape) * (0.7 if weight is self.weights[0] else 0)
        self._are_classes, self._steps = are_classes, 0

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        ends = itertools.accumulate(map(np.prod, self._shapes))
        pieces = zip(np.split(values, list(ends)[:-1]), self._shapes, strict=True)
        return [piece.reshape(shape) for piece, shape in pieces]

    def step(
        self, inputs: np.ndarray, wanted: np.ndarray, progress: float
    ) -> tuple[float, np.ndarray]:
        """One step of Adam. Returns the mean loss before it, and its gradient by the inputs."""
        lower, upper, answers = outputs(self.weights, inputs)
        loss = float(losses(answers, wanted, self._are_classes).mean())
        guesses = chances(answers) if self._are_classes else answers
        misses = slope = (guesses - wanted) / np.float32(inputs.shape[1])
        np.matmul(inputs.mT, misses, out=self._slopes[6])
        for at, given in ((4, upper), (2, lower), (0, inputs)):
            np.matmul(given.mT, slope, out=self._slopes[at])
            self._slopes[at + 1][:] = slope.sum(axis=1, keepdims=True)
            slope = slope @ self.weights[at].mT
            if at:
                slope *= given > 0
        slope += misses @ self.weights[6].mT

        self._steps += 1
        self._mean += (1 - MOMENTUM) * (self._gradient - self._mean)
        # The small number keeps silent units from sinking into slow, denormal arithmetic.
        self._mean += 1e-20
        self._power += (1 - MEMORY) * (self._gradient**2 + 1e-16 - self._power)
        rate = RATE * min(1, 2.05 - 2 * progress) * (1 - MEMORY**self._steps) ** 0.5
        hidden = self.values[: -self.weights[6].size]
        hidden *= 1 - DECAY * rate
        self.values -= rate * self._mean / np.sqrt(self._power)
        return loss, slope
