"""How well targets are predicted, as a function of the matrix: terms of a `Goal`."""

from dataclasses import dataclass

import numpy as np
import scipy

from csbench.core.targets import are_classes
from csbench.priors.labelled import Labelled
from csbench.priors.linear_error import LinearError
from csbench.priors.perceptrons import Networks, chances, outputs

# With so many training signals, the network is wider and its batches larger.
MANY, WIDTHS, BATCHES = 10_000, {False: 64, True: 192}, {False: 128, True: 256}
SURVEY_STEPS = 400
# A held-out signal is read so many times.
READS = 4
# So many draws of the blur serve all the steps.
DRAWS = 2048


@dataclass(frozen=True, eq=False)
class LinearTargetError(LinearError):
    """The squared error of a linear regression of targets, plus a `share` of the signals' own.

    The targets have a total variance of 1, and these `loadings` on the standardised axes.
    """

    loadings: np.ndarray
    share: float

    def slope(
        self, matrix: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        seen, solved = self._solved(matrix)
        weighted = (
            solved @ self.loadings @ self.loadings.T + self.share * solved * self.deviations**2
        )
        gradient = 2 * (weighted @ solved.T @ seen - weighted) * self.deviations
        return self._error(seen, solved), gradient @ self.axes

    def _told(self, unseen: np.ndarray) -> np.ndarray:
        return np.sum((unseen @ self.loadings) ** 2, axis=1) + self.share * super()._told(unseen)

    def _error(self, seen: np.ndarray, solved: np.ndarray) -> float:
        explained = np.vdot(seen @ self.loadings, solved @ self.loadings)
        return float(1 - explained + self.share * super()._error(seen, solved))


class NetworkError:
    """The loss of a network that learns along with the matrix: each `slope` also trains it.

    Matrices are turned by the data's `axes`, or without them lie along those already.
    White noise of variance `blur` on the signals keeps them from being overfitted.
    The network gets whitened measurements, so that a change of their scale costs it nothing.
    """

    def __init__(
        self,
        data: Labelled,
        rows: int,
        sigma: float,
        blur: float,
        axes: np.ndarray | None,
        rng: np.random.Generator,
    ) -> None:
        self._data, self._sigma, self._variances = data, sigma, data.deviations**2 + blur
        self._points, self._axes = data.points.astype(np.float32, copy=False), axes
        self._draws = np.sqrt(blur, dtype=np.float32) * rng.standard_normal(
            (DRAWS, len(data.axes)), np.float32
        )
        self._batch = BATCHES[is_many := len(data.points) >= MANY]
        sizes = rows, WIDTHS[is_many], data.table.shape[1]
        self._networks, self._latest = Networks(1, sizes, are_classes(data.targets), rng), 0.0

    def slope(
        self, matrix: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        value, gradient = self._step(self._networks, self._along(matrix), progress, rng)
        # One batch's loss is too unsteady to divide a gradient by.
        self._latest += (0.05 if self._latest else 1) * (value - self._latest)
        return self._latest, gradient if self._axes is None else gradient @ self._axes

    def survey(self, matrix: np.ndarray, progress: float) -> float:
        """The loss that a new network ends a short training with. It is slow."""
        return float(np.mean(self._trained(matrix)[1][-SURVEY_STEPS // 4 :]))

    def tested(self, matrix: np.ndarray, others: Labelled) -> float:
        """The squared error on other signals, of this term's network after a short training."""
        rng, (networks, _) = np.random.default_rng(1), self._trained(matrix)
        matrix = self._along(matrix)
        y = np.tile(others.points @ matrix.T, (READS, 1))
        y = (y + self._sigma * rng.standard_normal(y.shape)) @ self._whitener(matrix).T
        (answers,) = outputs(networks.weights, y)[-1]
        answers = chances(answers) if are_classes(others.targets) else answers
        return float(np.sum((answers - np.tile(others.table, (READS, 1))) ** 2))

    def _trained(self, matrix: np.ndarray) -> tuple[Networks, list[float]]:
        rng, own = np.random.default_rng(0), self._along(matrix)
        sizes = len(matrix), WIDTHS[False], self._data.table.shape[1]
        networks = Networks(1, sizes, are_classes(self._data.targets), rng)
        steps = np.linspace(0, 1, SURVEY_STEPS)
        return networks, [self._step(networks, own, at, rng)[0] for at in steps]

    def _whitener(self, matrix: np.ndarray) -> np.ndarray:
        gram = matrix * self._variances @ matrix.T + self._sigma**2 * np.eye(len(matrix))
        return scipy.linalg.lapack.dtrtri(np.linalg.cholesky(gram), lower=True)[0]

    def _along(self, matrix: np.ndarray) -> np.ndarray:
        return matrix if self._axes is None else matrix @ self._axes.T

    def _step(
        self, networks: Networks, matrix: np.ndarray, progress: float, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        """For a matrix along the axes."""
        at, rows = rng.integers(len(self._points), size=self._batch), len(matrix)
        points = self._points[at] + self._draws[rng.integers(DRAWS, size=self._batch)]
        y = points @ matrix.T.astype(np.float32) + self._sigma * rng.standard_normal(
            (len(at), rows)
        )
        echo, whitener = matrix * self._variances, self._whitener(matrix)
        inputs = (y @ whitener.T).astype(np.float32)
        loss, (slope,) = networks.step(inputs[None], self._data.table[at][None], progress)
        # The whitener moves with the matrix too (Murray, 2016, on Cholesky's derivative).
        lower = np.tril(slope.T @ inputs)
        lower = lower + lower.T - np.diag(lower.diagonal())
        return loss, whitener.T @ (slope.T @ points - lower @ whitener @ echo)
