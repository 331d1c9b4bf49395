"""How weights move: Muon (Jordan and others, 2024) for the large layers, and Adam for the rest."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM, DECAY = 0.9, 0.05
# A layer with fewer inputs or outputs than this is too thin for Muon.
THINNEST = 4
# The rounds and the polynomial that bring a matrix's singular values near 1.
ROUNDS, POLYNOMIAL = 5, (3.4445, -4.775, 2.0315)


class Optimiser:
    """Layers of one shape move in one batch, and in the `precision` that the processor is good at.

    PyTorch's own Muon takes no convolutions, and always computes in bfloat16.
    """

    def __init__(self, weights: Iterable[Tensor], precision: torch.dtype) -> None:
        self._precision, others = precision, list[Tensor]()
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for weight in (each for each in weights if each.requires_grad):
            is_wide = weight.ndim > 1 and min(weight.shape[:2]) >= THINNEST
            (by_shape[weight.shape] if is_wide else others).append(weight)
        self._groups = [
            (own, own[0].new_zeros(len(own), *own[0].shape)) for own in by_shape.values()
        ]
        self._adam = torch.optim.Adam([{"params": others}], betas=(MOMENTUM, 0.99), fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """An entry moves by about a fifth of the rate."""
        self._adam.param_groups[0]["lr"] = rate / 2
        self._adam.step()
        for weights, mean in self._groups:
            slopes = torch.stack([w.grad if w.grad is not None else 0 * w for w in weights])
            ahead = slopes.lerp_(mean.lerp_(slopes, 1 - MOMENTUM), MOMENTUM).flatten(2)
            moves = _orthogonal(ahead.to(self._precision)).reshape(mean.shape)
            size = rate * max(ahead.shape[1:]) ** 0.5 / 5
            for weight, move in zip(weights, moves, strict=True):
                weight.mul_(1 - rate * DECAY).sub_(move, alpha=size)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Nearly the nearest matrices with orthonormal rows or columns, by Newton and Schulz."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    linear, cubic, quintic = POLYNOMIAL
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-20)
    for _ in range(ROUNDS):
        gram = matrices @ matrices.mT
        mix = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, mix, matrices, beta=linear)
    return matrices
