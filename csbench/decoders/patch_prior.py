"""Recovery of whole images and recordings with a denoiser: a learned one, or the user's own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from csbench.core import contracts, validate
from csbench.core.errors import InputError
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.batch import check_operator, check_train
from csbench.decoders.consistency import Consistency, length
from csbench.decoders.iteration import Iteration, Say, Step, recover_each
from csbench.operators.shapes import as_grid
from csbench.priors import bases
from csbench.priors.patch_filter import PatchFilter
from csbench.priors.patches import PatchLearner
from csbench.priors.stored import Memo, Prior, stored_array

if TYPE_CHECKING:
    from csbench.operators.base import Operator

# The first and the last noise level, in standard deviations of the training signals.
LEVELS = (1.5, 0.12)
# The level falls in this many steps, so that a denoiser can keep its set-up for each.
STAIRS = 12
# The answer is the mean of this share of the rounds, the last ones. That evens out their guesses.
AVERAGED = 0.6
# The noise counts as at least this share of a typical measurement, as after single precision.
LEAST_NOISE = 1e-7

_priors: Memo[Prior] = Memo(2)


@dataclass(frozen=True)
class PatchPrior:
    """Denoise the whole signal and restore its measurements, `rounds` times, at falling `levels`.

    The denoiser is a mixture of `components` Gaussians on patches of side `patch` (after Zoran and
    Weiss's EPLL), unless `denoiser` gives another: a callable `(image, sigma)`, or an object with
    such a method `denoise`. Images, sigma and `levels` (first, last) are in the data's units.
    """

    takes_operators = True

    components: int = 250
    patch: int | None = None
    rounds: int = 96
    levels: Sequence[float] | None = None
    denoiser: Any = None
    image_shape: Sequence[int] | None = None

    def __post_init__(self) -> None:
        PatchLearner(self.components, self.patch)  # It checks them.
        validate.whole_number("rounds", self.rounds, maximum=100_000)
        if self.levels is not None:
            if np.shape(self.levels) != (2,):
                raise InputError(f"levels must be [first, last] or null, not {self.levels!r}.")
            for level in self.levels:
                validate.number("Each of levels", level, above=0)
        if self.denoiser is not None and (
            isinstance(self.denoiser, type) or not callable(self._own_denoiser)
        ):
            raise InputError(
                "denoiser must be a function of (image, sigma), or an object with such a method "
                f"denoise, not {self.denoiser!r}."
            )
        bases.check_image_shape(self.image_shape)

    @property
    def learner(self) -> PatchLearner:
        """Another denoiser needs no mixture, only the signals' level and spread."""
        return PatchLearner(self.components if self.denoiser is None else 1, self.patch)

    @property
    def traits(self) -> Traits:
        needs_none = self.denoiser is not None and self.levels is not None
        return Traits(operators=True, learner=None if needs_none else self.learner)

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        train = contracts.checked_dataset(train)
        if train.image_shape is None and train.sources is None and self.image_shape is not None:
            grid = bases.grid_shape(train.signals.shape[1], self.image_shape)
            train = replace(train, image_shape=grid)
        return self.learner.learn(train)

    def decode(
        self,
        matrix: Any,
        y: np.ndarray,
        sigma: float = 0.0,
        train: np.ndarray | None = None,
        *,
        prior: Prior | None = None,
    ) -> Recovery:
        operator, y = check_operator(matrix, y, sigma, train)
        grid = bases.grid_shape(operator.shape[1], self.image_shape)
        if self.denoiser is not None and self.levels is not None:
            usual, levels = 0.0, self.levels
        else:
            prior = self._learned(operator, grid, train) if prior is None else prior
            usual, spread = (float(stored_array(prior, name)) for name in ("level", "spread"))
            levels = spread * np.array(LEVELS) if self.levels is None else self.levels
        patches = PatchFilter(prior, grid, STAIRS) if self.denoiser is None else None
        stairs = np.geomspace(levels[0], levels[1], min(STAIRS, self.rounds))
        schedule = stairs[np.arange(self.rounds) * len(stairs) // self.rounds]
        averaged = max(round(AVERAGED * self.rounds), 1)

        def solve(fit: Consistency, say: Say) -> tuple[np.ndarray, str]:
            denoise = patches.denoiser() if patches else self._checked_denoiser
            noise = max(sigma, LEAST_NOISE * length(fit.y) / np.sqrt(len(fit.y)))

            def agree(signal: np.ndarray, level: float) -> np.ndarray:
                return fit.unit * fit.damped(signal / fit.unit, noise / level)

            flat = np.full(operator.shape[1], _level(operator, fit.y, usual, noise / stairs[0]))
            iteration, total = Iteration(denoise, agree, agree(flat, stairs[0]).reshape(grid)), 0.0
            for done, level in enumerate(schedule):
                say(f"round {done} of {self.rounds}")
                iteration.advance(float(level))
                if done >= self.rounds - averaged:
                    total = total + iteration.signal / fit.unit
            return np.divide(total, averaged), "ok"

        return recover_each("Patch prior", operator, y, solve)

    @property
    def _own_denoiser(self) -> Step:
        return getattr(self.denoiser, "denoise", self.denoiser)

    def _checked_denoiser(self, image: np.ndarray, level: float) -> np.ndarray:
        given = image[0] if self.image_shape is None else image
        answer = self._own_denoiser(given.copy(), level)
        if np.shape(answer) != given.shape:
            raise InputError(
                f"The denoiser must return an array of shape {given.shape}, not {np.shape(answer)}."
            )
        return validate.real_matrix("The denoiser's answer", np.reshape(answer, image.shape))

    def _learned(self, operator: Operator, grid: tuple[int, int], train: Any) -> Prior:
        """From training signals, or from pieces the size of the operator's blocks."""
        block = getattr(operator, "block", ())
        if np.shape(train)[1:] != (operator.shape[1],) and len(block) == 1 + (grid[0] > 1):
            grid = as_grid(block)
        signals = check_train(train, grid[0] * grid[1], "The patch prior")
        key = (self.learner, grid)
        return _priors.get([signals], key, lambda: self.learner.learn(Dataset(signals, grid)))


def _level(operator: Operator, y: np.ndarray, usual: float, ratio: float) -> float:
    """The constant that best explains y, or `usual` as far as Φ hardly sees constants.

    The rounds would find it slowly: no patch has a preferred level.
    """
    flat = operator.measure(np.ones((1, operator.shape[1])))
    if not (size := length(flat)):
        return usual
    # Detail and noise also reach the measurement along Φ1. A level may be ten times their size.
    doubt = np.hypot(length(operator.back_project(flat / size)), ratio) / (10 * size)
    return float(usual + (flat[0] / size @ y / size - usual) / (1 + doubt**2))
