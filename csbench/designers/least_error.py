"""The design of least error under the mixture decoder."""

from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.linalg import pad_rows, single_thread, with_energy
from csbench.core.types import Design
from csbench.designers.water_filling import checked_sigma, fill
from csbench.fitting.descent import descend
from csbench.priors.choice import choose
from csbench.priors.ensemble import Ensemble
from csbench.priors.error import MixtureError
from csbench.priors.gaussian import principal_axes
from csbench.priors.learner import MixtureLearner, checked_prior, remembered_prior
from csbench.priors.stored import Prior
from csbench.secants import Secants, checked_request

# Rows are sought among this many leading principal directions, or four for each row if more.
DIRECTIONS = 128
RATE = 0.08
STEPS = 200
# Where those steps would take more multiplications than this, there are fewer.
MAX_WORK = 4e11
# With no more gain than this over one Gaussian, water-filling is already the answer.
LEAST_GAIN = 0.02
# Without noise, the descent assumes this share of a typical measurement.
LITTLE_NOISE = 1e-3


@dataclass(frozen=True)
class LeastError:
    """Gradient descent on the squared error of `csbench.decoders.Mixture`, from water-filling.

    `components` and `mixtures` are the decoder's. `steps=None` takes as many as the problem's size
    allows. Without noise only the rows' span matters, so they are made orthogonal and equally long.
    """

    components: int | None = None
    mixtures: int = 5
    steps: int | None = None

    def __post_init__(self) -> None:
        MixtureLearner(self.components, self.mixtures)  # It checks them.
        if self.steps is not None:
            validate.whole_number("steps", self.steps, minimum=0, maximum=1_000_000)

    @property
    def learner(self) -> MixtureLearner:
        return MixtureLearner(self.components, self.mixtures)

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
        sigma, energy = checked_sigma(sigma), energy or rows
        if prior is None:
            prior = remembered_prior(self.learner, secants.signals)
        prior = checked_prior(prior, secants.dimension)
        noise = min(sigma / np.sqrt(energy) / prior["scale"], 1e6)
        with single_thread():
            # From here on: principal coordinates, the prior's units, and an energy of 1.
            axes, prior = _in_principal_coordinates(prior, max(DIRECTIONS, 4 * rows))
            deviations = prior["factor"].diagonal()[:rows]
            lengths = np.sqrt(fill(deviations, 1, noise))
            matrix = lengths[:, None] * np.eye(len(lengths), len(axes))
            noise = noise or LITTLE_NOISE * deviations[0] / np.sqrt(rows)

            choice = choose(Ensemble(prior, matrix, np.full(len(matrix), noise**2)))
            loss, steps = MixtureError(prior, choice, float(noise)), self.steps
            if steps is None:
                is_useful = choice.error_ratio < 1 - LEAST_GAIN
                steps = min(STEPS, int(MAX_WORK / loss.work(len(matrix)))) if is_useful else 0
            rng = np.random.default_rng(seed)
            matrix = descend(loss, matrix, lambda given: with_energy(given, 1), steps, RATE, rng)
            if sigma == 0:
                left, _, right = np.linalg.svd(matrix, full_matrices=False)
                matrix = left @ right
            matrix = pad_rows(with_energy(matrix @ axes, energy), rows)
        return Design(matrix, {"status": "ok", "steps": steps})


def _in_principal_coordinates(prior: Prior, most: int) -> tuple[np.ndarray, Prior]:
    """The leading directions, and the prior of the signals' coordinates along them."""
    deviations, axes = (part[:most] for part in principal_axes(prior["factor"] / prior["scale"]))
    return axes, {
        **prior,
        "mean": np.zeros(len(axes)),
        "factor": np.diag(deviations),
        "signals": prior["signals"] @ axes.T.astype(np.float32),
        "scale": np.array(1.0),
    }
