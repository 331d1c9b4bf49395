"""The gain and the noise of real measurements, as far as training signals reveal them."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from csbench.core.complex import interleaved, is_complex
from csbench.core.layout import Shape
from csbench.noise.measurement import Measurement, power_of, product
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.likelihood import Fit, Model, freedom
from csbench.pipeline.task import Task
from csbench.priors.folds import Fold, folds

MOST_EXAMPLES, MOST_HELD_OUT, MOST_VECTORS = 8000, 4000, 256
# The search starts from these multiples of the gain, and of the noise, that give all the power.
GAINS, SIGMAS = 2.0 ** np.arange(-3, 3), 10.0 ** np.arange(-4, 0.1, 0.5)
# A claim must raise the score by a + b / count, given here as (a, b). The first part allows for
# signals that are all a little unlike the training signals, and the second for chance.
NOISE, GAIN, SLIGHT_GAIN, NEGATIVE_GAIN = (0.1, 2), (0.05, 1.5), (0.05, 5), (1, 5)
NOISE_AN_AXIS = 0.006
# Scenes and patients differ by this factor with no change of gain.
SLIGHT = 2
# Fewer examples than this for each measurement are few.
ENOUGH = 4
# Two models are told apart if the training signals score this much higher under their own.
DISTINCT = 2.5


class Evidence:
    """A user's measurements beside those of training signals, in real numbers of about size 1.

    `given` has a row for each block of each signal of `shape` in turn, and `y` is a sample of them.
    """

    def __init__(self, given: np.ndarray, instrument: Instrument, shape: Shape, task: Task) -> None:
        self.given, self.instrument, self.shape = given, instrument, shape
        self._rng = np.random.default_rng(task.trial.seed_for("evidence"))
        examples, self._folds = _examples(task, instrument, self._rng)
        # Padding is like no training signal, so only blocks as full as the first are judged.
        inside = instrument.tiling(shape).inside()
        full = np.flatnonzero(np.resize((inside == inside[0]).all(axis=1), len(given)))
        self.examples, self._inside = examples, inside[0]
        self._unit = float(np.abs(product(instrument.matrix, examples[:8])).max()) or 1.0
        self.y = self.real(given[self._rng.permutation(full)[:MOST_VECTORS]])
        self.signals = min(len(given) // len(inside), MOST_VECTORS)
        self.known = self.measured(examples)

    def __bool__(self) -> bool:
        return bool(self._folds and self.y.any() and np.ptp(self.known, axis=0).any())

    def real(self, y: np.ndarray) -> np.ndarray:
        matrix = self.instrument.matrix
        y = Measurement(matrix, y / self._unit, 0).without_zero_rows().y
        return interleaved(y) if is_complex(matrix, self.examples) else y.real

    def measured(self, signals: np.ndarray) -> np.ndarray:
        """Of signals less their zero level."""
        matrix = self.instrument.matrix
        return self.real(product(matrix, signals * self._inside) + self.instrument.offsets(matrix))

    @cached_property
    def model(self) -> Model:
        return Model.of(self.known, self._folds)

    @cached_property
    def best(self) -> Fit:
        return self._best(self.model, self.y)

    @cached_property
    def over_shuffled(self) -> tuple[float, float]:
        """`leads` over signals that have their level and their power, and nothing else."""
        return self.leads(self._rng.permuted(self.examples, axis=1))

    def leads(self, others: np.ndarray) -> tuple[float, float]:
        """Of the model over that of `others`: on the user's vectors, and on training signals'."""
        rival = Model.of(self.measured(others), self._folds)
        unseen = self.known[self._folds[0].held_out]
        unseen = unseen[:: -(-len(unseen) // MOST_VECTORS)]
        usual = self._best(self.model, unseen).score - self._best(rival, unseen).score
        return self.best.score - self._best(rival, self.y).score, usual

    @property
    def noise_share(self) -> float:
        return self.best.sigma**2 / power_of(self.y)

    def estimate(self) -> tuple[float, float]:
        """The gain and sigma. They are 1 and 0 unless the measurements show otherwise."""
        gains, sigmas = self._starts(self.y)
        exact = self.model.fit(self.y, np.copysign(gains, self.best.gain), [0.0])
        lead, price = self.best.score - exact.score, self._price_of_noise()
        fit = self.best if lead > price else exact
        # Texture passes for some noise, and too high a sigma costs more than too low a one.
        shrinkage = math.sqrt(1 - (price / lead) ** 2) if lead > price else 0.0

        plain = self.model.fit(self.y, [1.0], sigmas if fit.sigma else [0.0])
        claim = SLIGHT_GAIN if 1 / SLIGHT < fit.gain < SLIGHT else GAIN
        if fit.score - plain.score < needed(claim, self.signals):
            fit = plain._replace(sigma=min(plain.sigma, fit.sigma))
        parts = 1 + is_complex(self.instrument.matrix, self.examples)
        return fit.gain, shrinkage * fit.sigma * self._unit * math.sqrt(parts)

    def _price_of_noise(self) -> float:
        if self.over_shuffled[1] < DISTINCT and self.noise_share > 0.5:
            return math.inf  # Signals that look like noise must not be taken for it.
        price = needed(NOISE, len(self.y)) + NOISE_AN_AXIS * freedom(self.model.sizes).sum()
        if not 1 / SLIGHT < self.best.gain < SLIGHT:
            # A unit of their own marks a real device. None is exact, so only chance is allowed for.
            price = NOISE[1] / len(self.y)
        if isinstance(self.model.axes, np.ndarray):
            # A prior of few signals blows up what it has not seen, if it must fit that exactly.
            price *= min(len(self.known) / (ENOUGH * self.y.shape[1]), 1) ** 2
        return price

    def _best(self, model: Model, y: np.ndarray) -> Fit:
        gains, sigmas = self._starts(y)
        upright, inverted = (model.fit(y, sign * gains, sigmas) for sign in (1, -1))
        is_inverted = inverted.score - upright.score > needed(NEGATIVE_GAIN, self.signals)
        return inverted if is_inverted else upright

    def _starts(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        size = math.sqrt(power_of(y)) or 1.0
        return GAINS * size / math.sqrt(power_of(self.known)), SIGMAS * size


def needed(claim: tuple[float, float], count: int) -> float:
    return claim[0] + claim[1] / count


def _examples(
    task: Task, instrument: Instrument, rng: np.random.Generator
) -> tuple[np.ndarray, list[Fold]]:
    pieces = task.pieces
    if task.train.is_whole and pieces.layout.shape != instrument.layout.shape:
        examples = task.examples(instrument.layout)  # Crops, of each training signal in turn.
        sources = np.arange(len(examples)) % len(task.train)
        return examples, folds(len(examples), None, MOST_HELD_OUT, sources)
    pieces = pieces.take(np.sort(rng.permutation(len(pieces))[:MOST_EXAMPLES]))
    return pieces.vectors, folds(len(pieces), pieces.regions, MOST_HELD_OUT, pieces.groups)
