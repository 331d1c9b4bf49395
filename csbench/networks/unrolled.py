"""The built-in network: stages that each improve the signal and then restore its measurements."""

from collections.abc import Callable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

# The pixels or samples that are folded into channels, and the convolutions' kernel.
FOLDS, KERNELS = {True: (2, 2), False: (1, 2)}, {True: (3, 3), False: (1, 7)}


class Unrolled(nn.Module):
    """It works on a coarser grid with `width` channels, which pass from stage to stage.

    Its outputs start at zero and count in units of `error`, so it starts as the linear estimate,
    however good that is. Until its biases grow, it treats faint and inverted signals alike.
    """

    def __init__(self, channels: int, is_image: bool, stages: int, width: int, error: float):
        super().__init__()
        self.fold, self.error = FOLDS[is_image], error
        folded = channels * self.fold[0] * self.fold[1]
        self.stages = nn.ModuleList(
            _Stage(2 * folded + channels, width, folded, KERNELS[is_image]) for _ in range(stages)
        )

    def forward(self, start: Tensor, agree: Callable[[Tensor], Tensor]) -> Tensor:
        signal, correction, carried = start, torch.zeros_like(start), None
        for stage in self.stages:
            cells = self._folded(signal)
            levels = functional.avg_pool2d(cells.mean(2), 3, 1, 1, count_include_pad=False)
            details = (cells - levels[:, :, None]).flatten(1, 2)
            hints = self._folded(correction).flatten(1, 2) / self.error
            carried, change = stage(torch.cat([2 * details, hints, levels / 4], 1), carried)
            moved = signal + self.error * self._unfolded(change.float(), start.shape)
            signal = agree(moved)
            correction = signal - moved
        return signal

    def _folded(self, signal: Tensor) -> Tensor:
        """(count, channels, values of a cell, cells down, cells across)."""
        (down, across), (count, channels, height, width) = self.fold, signal.shape
        if height % down or width % across:
            signal = functional.pad(signal, (0, -width % across, 0, -height % down), "replicate")
        cells = signal.reshape(count, channels, -1, down, signal.shape[3] // across, across)
        return cells.permute(0, 1, 3, 5, 2, 4).flatten(2, 3)

    def _unfolded(self, cells: Tensor, shape: torch.Size) -> Tensor:
        signal = cells.unflatten(1, (-1, *self.fold)).permute(0, 1, 4, 2, 5, 3)
        return signal.flatten(4).flatten(2, 3)[..., : shape[2], : shape[3]]


class _Stage(nn.Module):
    def __init__(self, inputs: int, width: int, outputs: int, kernel: tuple[int, int]) -> None:
        super().__init__()

        def layer(given: int, made: int, bias: bool = False) -> nn.Conv2d:
            padding = kernel[0] // 2, kernel[1] // 2
            return nn.Conv2d(given, made, kernel, padding=padding, bias=bias)

        self.enter, self.leave = layer(inputs, width, bias=True), layer(width, outputs)
        self.first, self.second = layer(width, width), layer(width, width)
        self.gate = nn.Conv2d(width, width, 1)
        nn.init.zeros_(self.leave.weight)
        nn.init.zeros_(cast(Tensor, self.enter.bias))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, inputs: Tensor, carried: Tensor | None) -> tuple[Tensor, Tensor]:
        features = self.enter(inputs.contiguous(memory_format=torch.channels_last))
        features = features if carried is None else features + carried
        # As a Wiener filter does, it keeps or drops each feature by the sizes of all of them.
        sizes = (found := self.first(features)).abs()
        shares = sizes * (sizes.mean(1, keepdim=True) + 1e-3).reciprocal()
        features = features + self.second(found * torch.sigmoid(2 * self.gate(shares)))
        return features, self.leave(features) / 4
