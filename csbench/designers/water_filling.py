"""The design of least error under the linear decoder."""

from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.linalg import pad_rows, single_thread
from csbench.core.types import Design
from csbench.priors.gaussian import learn_gaussian, principal_axes
from csbench.priors.stored import Prior, stored_array
from csbench.secants import Secants, checked_request


@dataclass(frozen=True)
class WaterFilling:
    """The signals' principal directions, with energies pᵢ = max(0, νσ − σ²/λᵢ).

    λᵢ is the variance along a direction, and ν makes the energies add up to the budget: one unit a
    row if none is given. No matrix of that energy has less error under linear MMSE with white noise
    of standard deviation `sigma`. Without noise, the rows are equally long.
    """

    def design(
        self,
        secants: Secants,
        rows: int,
        energy: float | None = None,
        seed: int = 0,
        *,
        sigma: float | None = None,
        prior: Prior | None = None,
    ) -> Design:
        checked_request(secants, rows, energy, seed, self)
        sigma = checked_sigma(sigma)
        prior = learn_gaussian(secants.signals) if prior is None else prior
        factor = stored_array(prior, "factor", None, secants.dimension).astype(float, copy=False)
        with single_thread():
            deviations, axes = principal_axes(factor)
        energies = fill(deviations[:rows], energy or rows, sigma)
        used, errors = len(energies), deviations**2
        errors[:used] *= (sigma / np.hypot(sigma, np.sqrt(energies) * deviations[:used])) ** 2
        matrix = pad_rows(np.sqrt(energies)[:, None] * axes[:used], rows)
        return Design(
            matrix, {"status": "ok", "predicted_mse": float(errors.sum() / secants.dimension)}
        )


def checked_sigma(sigma: float | None) -> float:
    return 0.0 if sigma is None else validate.number("sigma", sigma, minimum=0)


def fill(deviations: np.ndarray, energy: float, sigma: float) -> np.ndarray:
    """The positive energies, for directions of these falling standard deviations."""
    floors = (
        np.minimum(sigma / np.sqrt(energy) / deviations[0], 1e12) ** 2
        * (deviations[0] / deviations) ** 2
    )
    # Measured from the first, so that a vast noise does not round the budget away.
    floors -= floors[0]
    levels = (1 + np.cumsum(floors)) / np.arange(1, len(floors) + 1)
    used = np.count_nonzero(levels > floors)
    return energy * (levels[used - 1] - floors[:used])
