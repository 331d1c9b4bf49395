"""Instruments in training: each measures a batch with noise, and gives a network its `View`."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from csbench import operators
from csbench.core.complex import is_complex, standard_noise
from csbench.core.layout import Shape
from csbench.networks.estimates import LEAST_DAMPING, LEAST_NOISE, Estimator, Gaussian
from csbench.networks.examples import single


class View(NamedTuple):
    """The linear estimates of a batch, and P of `csbench.networks.estimates`."""

    start: Tensor
    seen: Callable[[Tensor], Tensor]


# From a batch of signals, the linear estimate's usual error, and a source of noise.
Sensor = Callable[[Tensor, float, np.random.Generator], View]


def view_of(estimator: Estimator, y: np.ndarray, shape: tuple[int, ...], error: float) -> View:
    """y has a row for each of the operator's signals, which together have this shape."""

    def seen(signals: Tensor) -> Tensor:
        rows = signals.numpy(force=True).reshape(len(y), -1).astype(y.dtype)
        found = single(np.array([estimator.seen(row, error) for row in rows]))
        return found.reshape(signals.shape).to(signals.device)

    start = single(np.array([estimator.estimate(row) for row in y])).reshape(shape)
    return View(start, lambda signals: _SelfAdjoint.apply(seen, signals))


class _SelfAdjoint(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, linear: Callable[[Tensor], Tensor], signals: Tensor) -> Tensor:
        context.linear = linear
        return linear(signals)

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[None, Tensor]:
        return None, context.linear(slopes)


def operator_sensor(
    operator_for: Callable[[np.ndarray, np.random.Generator], "operators.Operator"],
    sigma: float,
    levels: np.ndarray,
    gaussian: Gaussian | None,
) -> Sensor:
    """`operator_for` a batch measures each of its signals, or all as the channels of one."""
    last: dict[operators.Operator, Estimator] = {}

    def sense(batch: Tensor, error: float, rng: np.random.Generator) -> View:
        signals = batch.numpy(force=True).astype(levels.dtype)
        operator, (height, width) = operator_for(signals, rng), signals.shape[2:]
        if operator not in last:
            last.clear()
            shape = operator.shape[1] // (height * width), height, width
            last[operator] = Estimator(operator, sigma, shape, levels, gaussian)
        y = operator.measure(signals.reshape(-1, operator.shape[1]))
        y = y + sigma * standard_noise(rng, y.shape, is_complex(y))
        start, seen = view_of(last[operator], y, signals.shape, error)
        return View(start.to(batch.device), seen)

    return sense


class BlockSensor:
    """`Estimator` for whole blocks, in PyTorch, so that gradients can reach the `matrix`."""

    def __init__(
        self, matrix: Callable[[], Tensor], sigma: float, block: Shape, gaussian: Gaussian
    ) -> None:
        self._matrix, self._sigma, self._block = matrix, sigma, block
        self._mean, self._factor = (single(part).to(matrix().device) for part in gaussian)
        # The set-up takes as long as a step. Its copies gather gradients until `release`.
        self._made: list[Tensor] = []
        self._copies: dict[float, list[Tensor]] = {}

    def release(self) -> None:
        """Pass the gradients on to the matrix, which may then change."""
        for copies in self._copies.values():
            slopes = [torch.zeros_like(x) if x.grad is None else x.grad for x in copies]
            torch.autograd.backward(self._made, slopes)
        self._copies = {}

    def __call__(self, batch: Tensor, error: float, rng: np.random.Generator) -> View:
        if error not in self._copies:
            with torch.enable_grad():
                self._made = self._set_up(self._matrix(), error)
            self._copies = {error: [x.detach().requires_grad_(x.requires_grad) for x in self._made]}
        matrix, seen, prior_root, own_root = self._copies[error]
        y = (self._cut(batch) - self._mean) @ matrix.T
        y = y + self._sigma * single(standard_noise(rng, y.shape, y.is_complex())).to(y.device)
        start = self._mean + _solved(prior_root, y) @ seen.conj() @ self._factor

        def project(signals: Tensor) -> Tensor:
            weights = _solved(own_root, self._cut(signals) @ matrix.T)
            return self._joined(weights @ matrix.conj(), batch.shape)

        return View(self._joined(start, batch.shape), project)

    def _set_up(self, matrix: Tensor, error: float) -> list[Tensor]:
        gain = torch.linalg.norm(matrix).item() / math.sqrt(len(matrix))
        seen, sigma = matrix @ self._factor.T, max(self._sigma, LEAST_NOISE * gain)
        damping = max(sigma / error, LEAST_DAMPING * gain)
        return [matrix, seen, _root(seen, sigma), _root(matrix, damping)]

    def _cut(self, signals: Tensor) -> Tensor:
        tiles = signals.unflatten(3, (-1, self._block[2])).unflatten(2, (-1, self._block[1]))
        return tiles.permute(0, 2, 4, 1, 3, 5).reshape(-1, math.prod(self._block))

    def _joined(self, blocks: Tensor, shape: torch.Size) -> Tensor:
        tiles = blocks.reshape(shape[0], shape[2] // self._block[1], -1, *self._block)
        return tiles.permute(0, 3, 1, 4, 2, 5).reshape(shape)


def _root(rows: Tensor, damping: float) -> Tensor:
    """Cholesky's factor of the rows' damped Gram matrix, which needs double precision."""
    rows = rows.to(torch.promote_types(rows.dtype, torch.float64))
    ridge = damping**2 * torch.eye(len(rows), dtype=rows.dtype, device=rows.device)
    return torch.linalg.cholesky(rows @ rows.mH + ridge)


def _solved(root: Tensor, y: Tensor) -> Tensor:
    return torch.cholesky_solve(y.T.to(root.dtype), root).T.to(y.dtype)
