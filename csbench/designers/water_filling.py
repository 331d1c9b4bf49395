"""The design of least error under the linear decoder."""

from dataclasses import dataclass

import numpy as np

from csbench.constraints import resolve
from csbench.core import validate
from csbench.core.complex import is_complex
from csbench.core.linalg import pad_rows, single_thread
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Design
from csbench.designers.error_fit import ErrorProblem
from csbench.designers.hardware import ConstrainedDesigner, Hardware, pattern_design
from csbench.fitting.constrained import Fitter
from csbench.priors.gaussian import learn_gaussian, principal_axes
from csbench.priors.privacy import without_outliers
from csbench.priors.stored import Prior, stored_array
from csbench.secants import Secants


@dataclass(frozen=True)
class WaterFilling(ConstrainedDesigner):
    """The signals' principal directions, with energies pᵢ = max(0, νσ − σ²/λᵢ).

    λᵢ is the variance along a direction, and ν makes the energies add up to the budget: one unit a
    row if none is given. No matrix of that energy has less error under linear MMSE with white noise
    of standard deviation `sigma`. Without noise, the rows are equally long.

    Under a `constraint` of `csbench.constraints`, the same error is minimised by descent.
    """

    constraint: Hardware = None

    @property
    def traits(self) -> Traits:
        return Traits(complex=True, noise_level=True, constraint=resolve(self.constraint))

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
        self._checked(secants, rows, energy, seed)
        sigma, energy = checked_sigma(sigma), energy or rows
        constraint, counts = self.traits.constraint, self._row_counts(secants, rows)
        if prior is None:
            prior = learn_gaussian(without_outliers(Dataset(secants.signals)).signals)
        real = not is_complex(secants.signals)
        factor = stored_array(prior, "factor", None, secants.dimension, real=real)
        with single_thread():
            deviations, axes = principal_axes(factor.astype(secants.signals.dtype, copy=False))
        energies = fill(deviations[:rows], energy, sigma)
        used, errors = len(energies), deviations**2
        errors[:used] *= (sigma / np.hypot(sigma, np.sqrt(energies) * deviations[:used])) ** 2
        matrix = pad_rows(np.sqrt(energies)[:, None] * axes[:used].conj(), rows)
        if constraint is None:
            predicted = float(errors.sum() / secants.dimension)
            return Design(matrix, {"status": "ok", "predicted_mse": predicted})
        problem = ErrorProblem(deviations, axes, sigma / energy**0.5, counts, energy, constraint)
        fitter = Fitter(problem.goal(), constraint, np.random.default_rng(seed))
        with single_thread():
            pattern = fitter.fit(matrix / energy**0.5, problem.steps)
        return pattern_design(pattern, problem.gain(pattern))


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
