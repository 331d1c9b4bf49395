"""A matrix that is trained with a network, and keeps to its energy and its constraint meanwhile."""

import numpy as np
import torch
from torch import Tensor, nn

from csbench.core.contracts import largest_gain
from csbench.core.traits import Constraint
from csbench.fitting.constrained import projected
from csbench.networks.examples import single

# For each unit of the network's rate, an entry moves by about this share of a typical one.
FREE_RATE, PATTERN_RATE = 40.0, 100.0


class LearnedMatrix(nn.Module):
    """Real `values` take the steps, with the gradient at their projection onto the constraint."""

    def __init__(self, pattern: np.ndarray, energy: float, constraint: Constraint | None) -> None:
        super().__init__()
        self._energy, self._constraint = energy, constraint
        self.values = nn.Parameter(single(pattern))
        typical = float(np.sqrt(np.mean(np.abs(pattern) ** 2)))
        self._rate = typical * (FREE_RATE if constraint is None else PATTERN_RATE)
        self._adam = torch.optim.Adam([self.values], betas=(0.9, 0.99), eps=1e-20)

    def pattern(self) -> np.ndarray:
        values = self.values.numpy(force=True) * np.float64(1)
        return values if self._constraint is None else projected(self._constraint, values)

    def forward(self) -> Tensor:
        pattern: Tensor = self.values
        if self._constraint is not None:
            pattern = single(self.pattern()).to(pattern.device) + (pattern - pattern.detach())
        gain = self._energy**0.5 / torch.linalg.norm(pattern).clamp(1e-30)
        return pattern * gain.clamp(max=min(largest_gain(self._constraint), 1e30))

    def step(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate * self._rate
        self._adam.step()
        self._adam.zero_grad()
