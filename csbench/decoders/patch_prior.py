"""Recovery of whole images and recordings with a denoiser: a learned one, or the user's own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from csbench import operators
from csbench.core import contracts, validate
from csbench.core.errors import InputError
from csbench.core.extras import is_torch
from csbench.core.layout import Shape
from csbench.core.settings import Check, whole
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.base import Decoder, Problem
from csbench.operators.shapes import ImageShape, grid_shape, with_channels
from csbench.priors.patch_filter import PatchFilter
from csbench.priors.patch_learner import MAX_VALUES, PatchLearner
from csbench.priors.stored import Prior, remembered_prior, stored_array
from csbench.solvers.admm import Iteration, Say, Step, recover_each
from csbench.solvers.baseline import Levels
from csbench.solvers.data_step import Consistency, length

# The first and the last noise level, in standard deviations of the training signals.
# With channels they are higher, since the strongest mix of those varies more than any one.
LEVELS, CHANNEL_LEVELS = (1.5, 0.12), (1.75, 0.24)
# The level falls in this many steps, so that a denoiser can keep its set-up for each.
STAIRS = 12
# The answer is the mean of this share of the rounds, the last ones. That evens out their guesses.
AVERAGED = 0.6
# The learned denoiser is steady enough to overshoot by this factor, which saves rounds.
RELAXATION = 1.3
# The noise counts as at least this share of a typical measurement, as after single precision.
LEAST_NOISE = 1e-7


def _check_levels(name: str, levels: Sequence[float]) -> None:
    if np.shape(levels) != (2,):
        raise InputError(f"{name} must be [first, last] or null, not {levels!r}.")
    for level in levels:
        validate.number(f"Each of {name}", level, above=0)


def _as_function(name: str, denoiser: object) -> Step:
    function = getattr(denoiser, "denoise", denoiser)
    if isinstance(denoiser, type) or not callable(function):
        raise InputError(
            f"{name} must be a function of (image, sigma), or an object with such a method "
            f"denoise, not {denoiser!r}."
        )
    return function


@dataclass(frozen=True)
class PatchPrior(Decoder):
    """Denoise the whole signal and restore its measurements, `rounds` times, at falling `levels`.

    The denoiser is a mixture of `components` Gaussians on patches of side `patch` (after Zoran and
    Weiss's EPLL), unless `denoiser` gives another: a callable `(image, sigma)`, or an object with
    such a method `denoise`. Images, sigma and `levels` (first, last) are in the data's units. A
    `torch.nn.Module` gets them as tensors, scaled so that the training values span 0 to 1.
    """

    components: Annotated[int, whole(maximum=1000)] = 250
    patch: Annotated[int | None, whole(minimum=2, maximum=MAX_VALUES)] = None
    rounds: Annotated[int, whole(maximum=100_000)] = 80
    levels: Annotated[Sequence[float] | None, Check(_check_levels)] = None
    denoiser: Annotated[object | None, Check(_as_function)] = None
    image_shape: ImageShape = None

    @property
    def traits(self) -> Traits:
        # Another denoiser needs no mixture, and with `levels` not even the signals' spread.
        learner = PatchLearner(self.components if self.denoiser is None else 1, self.patch)
        is_function = self.denoiser is not None and not is_torch(self.denoiser, "nn.Module")
        needs_none = is_function and self.levels is not None
        return Traits(
            complex=self.denoiser is None,
            operators=True,
            learner=None if needs_none else learner,
            seconds=lambda rows, length, count: 2e-7 * self.rounds * length * count,
        )

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        train = contracts.checked_dataset(train)
        if train.image_shape is None and train.sources is None:
            train = replace(train, image_shape=grid_shape(train.signals.shape[1], self.image_shape))
        return super().learn(train)

    def _learned(self, train: np.ndarray, operator: "operators.Operator") -> Prior:
        """From training signals, or from pieces the size of the operator's blocks."""
        shape: tuple[int, ...] = grid_shape(operator.shape[1], self.image_shape)
        if isinstance(operator, operators.BlockDiagonal) and train.shape[1] != operator.shape[1]:
            shape = with_channels(operator.block)
        signals = validate.any_matrix("train", train, math.prod(shape))
        return remembered_prior(self.traits.learner, signals, shape)

    def _recover(self, problem: Problem) -> Recovery:
        shape, prior = grid_shape(problem.dimension, self.image_shape), problem.prior
        relative = CHANNEL_LEVELS if shape[0] > 1 else LEVELS
        usual, ends = 0.0, np.array(relative if self.levels is None else self.levels, float)
        if self.traits.learner:
            usual, spread = (float(stored_array(prior, name)) for name in ("level", "spread"))
            ends *= spread if self.levels is None else 1
        patches = PatchFilter(prior, shape) if self.denoiser is None else None
        stairs = np.geomspace(ends[0], ends[1], min(STAIRS, self.rounds))
        schedule = stairs[np.arange(self.rounds) * len(stairs) // self.rounds]
        averaged = max(round(AVERAGED * self.rounds), 1)
        constants, own = Levels(problem.operator, shape[0]), self._own_denoiser(prior, shape)

        def solve(fit: Consistency, baseline: np.ndarray, say: Say) -> tuple[np.ndarray, str]:
            denoise = patches.denoiser() if patches else partial(self._by_own, own, baseline)
            noise = max(problem.sigma, LEAST_NOISE * length(fit.y) / np.sqrt(len(fit.y)))

            def agree(signal: np.ndarray, level: float) -> np.ndarray:
                return fit.unit * fit.damped(signal / fit.unit, noise / level)

            flat = _flat_start(
                constants, fit.y, 0.0 if baseline.any() else usual, noise / stairs[0]
            )
            start, total = agree(flat, stairs[0]).reshape(shape), 0.0
            iteration = Iteration(denoise, agree, start, RELAXATION if patches else 1.0)
            for done, level in enumerate(schedule):
                say(f"round {done} of {self.rounds}")
                iteration.advance(float(level))
                if done >= self.rounds - averaged:
                    total = total + iteration.signal / fit.unit
            return np.divide(total, averaged), "ok"

        baselines = constants.baselines(problem.y)
        return recover_each("Patch prior", problem.operator, problem.y, baselines, solve)

    def _own_denoiser(self, prior: Prior | None, shape: Shape) -> object:
        if not is_torch(self.denoiser, "nn.Module"):
            return self.denoiser
        from csbench.networks.denoiser import as_denoiser

        return as_denoiser(self.denoiser, shape, *stored_array(prior, "ends", 2))

    def _by_own(
        self, denoiser: object, baseline: np.ndarray, image: np.ndarray, level: float
    ) -> np.ndarray:
        """It gets the signal with its baseline, in the shape that `image_shape` gives."""
        shape = (image.size,) if self.image_shape is None else tuple(self.image_shape)
        given = (image.ravel() + baseline).reshape(shape)
        answer = _as_function("denoiser", denoiser)(given, level)
        if np.shape(answer) != shape:
            raise InputError(
                f"The denoiser must return an array of shape {shape}, not {np.shape(answer)}."
            )
        answer = validate.real_matrix("The denoiser's answer", np.reshape(answer, (1, -1)))
        return (answer - baseline).reshape(image.shape)


def _flat_start(constants: Levels, y: np.ndarray, usual: float, ratio: float) -> np.ndarray:
    """The levels that best explain y, or `usual` as far as Φ hardly sees them.

    The rounds would find them slowly: no patch has a preferred level.
    """
    # Detail and noise also reach the measurement along Φ1. A level may be ten times their size.
    doubts = np.hypot(constants.doubts, ratio / constants.sizes) / 10
    moves = (constants.fit(y[None])[0] - usual * constants.axes.sum(axis=1)) / (1 + doubts**2)
    return constants.signals(usual + moves @ constants.axes)
