"""A pretrained network as the denoiser of `csbench.decoders.PatchPrior`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from csbench.core.layout import Shape
from csbench.networks.running import arguments, checked, settled


def as_denoiser(
    module: Any, shape: Shape, low: float, high: float
) -> Callable[[np.ndarray, float], np.ndarray]:
    """The module gets values from 0 to 1, and the noise if it needs that or names it `sigma`."""
    weight = next(module.parameters(), torch.zeros(0))
    second = [*arguments(module).items()][1:2]
    takes_sigma = any(is_required or name == "sigma" for name, is_required in second)

    def denoise(image: np.ndarray, sigma: float) -> np.ndarray:
        given = weight.new_tensor((image - low) / (high - low)).reshape(1, *shape)
        level = [weight.new_tensor([sigma / (high - low)])] * takes_sigma
        with settled(1, 0), torch.no_grad():
            found = checked(module.eval()(given, *level), given)
        return low + (high - low) * found.double().numpy(force=True).reshape(image.shape)

    return denoise
