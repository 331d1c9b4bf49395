"""Forecasts from rehearsals: fit without some of the training signals, and then recover those."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from csbench.core.errors import InputError
from csbench.core.layout import Shape
from csbench.core.linalg import single_thread, truncated_svd
from csbench.core.seeds import global_generators_kept
from csbench.core.signals import Signals
from csbench.core.types import Recovery
from csbench.data.pieces import crops
from csbench.data.split import group_count, split
from csbench.noise.measurement import Noise, power_of
from csbench.pipeline.fitted import Fitted
from csbench.pipeline.forecast import Forecast
from csbench.pipeline.task import Task
from csbench.priors.folds import folds

# A forecast rests on about so many signals or crops, and at least the fewest. Decoders of whole
# images are slow, and get fewer values.
ENOUGH, FEWEST, VALUES, VALUES_FOR_OPERATORS = 300, 8, 2**18, 2**16
# Whole signals are held out a quarter at a time, until so many groups have been.
QUARTERS, ENOUGH_GROUPS = 4, 8
# A decoder that works across blocks is tried on crops of about so many values a channel.
CROP_VALUES = 4096
# A matrix does not overfit so many signals for each of its rows, nor a patch model so many values.
PLENTY_A_ROW, PLENTY_OF_VALUES = 25, 2**20
PROBES, MOST_TRAININGS = 32, 3
# Rows with this share along some principal directions were learned from them.
PRINCIPAL = 0.95

# From training signals, with test signals that it must not look at, to all that is fitted to them.
Refit = Callable[[Signals], Fitted]


def may_overfit(fitted: Fitted, task: Task) -> bool:
    """Whether a matrix that was learned from these signals does much better on them."""
    (rows, length), schedule = fitted.instrument.matrix.shape, fitted.instrument.schedule
    return task.train.size < PLENTY_A_ROW * (schedule.rows if schedule else rows) * length


def rehearsed(fitted: Fitted, task: Task, redesign: Refit | None = None) -> Forecast | None:
    """None if the signals are too few. With no `redesign`, only the decoder learns again."""
    train, shape = task.levels.sound, _crop_shape(fitted, task.train)
    budget = VALUES_FOR_OPERATORS if fitted.decoder.traits.operators else VALUES
    wanted = np.clip((budget if train.is_whole else VALUES) // math.prod(shape), 2, ENOUGH)
    truths, found, rng = [], [], np.random.default_rng(0)
    with warnings.catch_warnings(), global_generators_kept(), single_thread():
        warnings.simplefilter("ignore")  # The real fit has said it all.
        parts, is_spared = list(_folds(train, fitted.instrument.block, wanted)), False
        if fitted.decoder.traits.trains:  # It takes long, and has spared some signals already.
            has_seen_them = isinstance(fitted.instrument.matrix, np.ndarray) and may_overfit(
                fitted, task
            )
            is_spared = train.size >= PLENTY_OF_VALUES and not has_seen_them
            spared = train, task.spared.tested(None if train.is_whole else wanted)
            parts = [spared] if is_spared else parts[:MOST_TRAININGS]
        for number, (kept, held) in enumerate(parts):
            try:
                if is_spared:
                    own = fitted
                elif redesign and may_overfit(fitted, task):
                    own = redesign(replace(kept, test=replace(held, groups=None)))
                else:
                    own = _relearned(fitted, task, kept, held)
            except InputError:  # Some methods need all of very few signals.
                return None
            truth = held.items
            if isinstance(truth, list):
                truth = crops(truth, shape, -(-wanted // len(parts)), rng)
            truths.append(truth)
            own = replace(own, ceiling=fitted.ceiling)
            found.append(own.recover(own.instrument.measure(truth, number), shape))
        if sum(map(len, truths)) < min(FEWEST, wanted):
            return None
        expected = [np.zeros(len(r.signals)) if (e := r.expected_mse) is None else e for r in found]
        joined = Recovery(np.vstack([each.signals for each in found]), (), np.hstack(expected))
        return Forecast.of(np.vstack(truths), joined, fitted.instrument.block)


def with_error_bars(fitted: Fitted, recovery: Recovery, shape: Shape, sigma: float) -> Recovery:
    """For answers that were decoded at this noise level."""
    instrument, forecast = fitted.instrument, fitted.forecast
    if forecast and instrument.schedule and forecast.blocks > 1 and shape == instrument.block:
        return replace(recovery, expected_mse=None)  # A lone block has no rows to share.
    if forecast and not math.isclose(sigma, instrument.noise.sigma):
        noisier = replace(fitted, instrument=replace(instrument, noise=Noise(sigma)))
        forecast = carried_over(fitted, noisier, recovery.signals.reshape(-1, *shape))
    return forecast.applied(recovery, shape, instrument.block) if forecast else recovery


def carried_over(
    old: Fitted, new: Fitted, answers: np.ndarray, known: np.ndarray | None = None
) -> Forecast | None:
    """The forecast for another instrument, with no training signals at hand.

    A decoder's answers lack what it cannot recover, so on them its error is mostly the noise's.
    That part of the forecast is exchanged. `known` signals also show what an instrument misses.
    """
    if old.forecast is None:
        return None
    level, mean = old.instrument.zero_level[:, None, None], old.forecast.mean

    def error(fitted: Fitted, signals: np.ndarray) -> float:
        blocks = old.instrument.blocks(signals)
        chosen = np.linspace(0, len(blocks) - 1, PROBES if blocks.shape[1] <= CROP_VALUES else 1)
        probes = blocks[chosen.round().astype(int)].reshape(-1, *old.instrument.block) + level
        plain = replace(fitted.instrument, noise=Noise(fitted.instrument.noise.sigma))
        found = replace(fitted).recover(plain.measure(probes, 0))  # A copy, with its own clock.
        return power_of(found.signals.ravel() - probes.ravel())

    def moved(signals: np.ndarray) -> float:
        before, after = error(old, signals), error(new, signals)
        return mean + after - before if before <= mean else mean * after / before

    return old.forecast.with_mean(max(moved(own) for own in (answers, known) if own is not None))


def _crop_shape(fitted: Fitted, train: Signals) -> Shape:
    channels, height, width = fitted.instrument.block
    if not train.is_whole or not (fitted.works_across_blocks or fitted.instrument.schedule):
        return channels, height, width
    sides = np.min([item.shape[1:] for item in train.items], axis=0) // (height, width)
    # A schedule needs many blocks to share its rows among.
    values = VALUES_FOR_OPERATORS / FEWEST if fitted.instrument.schedule else CROP_VALUES
    times = (values / (height * width)) ** (0.5 if train.layout.is_image else 1)
    down, across = np.minimum(round(times), sides).clip(1).tolist()
    return channels, down * height, across * width


def _folds(train: Signals, block: Shape, wanted: int) -> Iterator[tuple[Signals, Signals]]:
    if not train.is_whole or train.size <= 2 * len(train) * math.prod(block):
        for kept, held in folds(len(train), train.regions, wanted, train.groups):
            yield train.take(kept), train.take(held)
    elif (count := group_count(train)) == 1:
        first, last = split(train, 1 / QUARTERS, 0)
        yield first, last or first
    else:
        labels = np.arange(len(train)) if train.groups is None else train.groups
        numbers = np.unique(labels, return_inverse=True)[1] % QUARTERS
        for number in range(min(count, QUARTERS, math.ceil(ENOUGH_GROUPS * QUARTERS / count))):
            is_held = numbers == number
            yield train.take(np.flatnonzero(~is_held)), train.take(np.flatnonzero(is_held))


def _relearned(fitted: Fitted, task: Task, kept: Signals, held: Signals) -> Fitted:
    instrument, decoder = fitted.instrument, fitted.decoder
    is_patchwise = decoder.traits.operators and not decoder.traits.trains
    if is_patchwise and task.train.size >= PLENTY_OF_VALUES:
        return fitted
    may_be_learned = not (task.train.is_whole or instrument.schedule)
    if isinstance(matrix := instrument.matrix, np.ndarray) and may_be_learned:
        pool = instrument.blocks(np.vstack([kept.items, held.items]))
        is_held = np.arange(len(pool)) >= len(kept)
        turned = _turned(matrix, pool, is_held) if may_overfit(fitted, task) else None
        matrix = _unlearned(matrix, pool, is_held) if turned is None else turned
        instrument = replace(instrument, matrix=matrix)
    level = 0.0 if decoder.traits.nonnegative else tuple(instrument.zero_level)
    return Fitted.to(instrument, decoder, Task(replace(task.trial, zero_level=level), kept, None))


def _turned(matrix: np.ndarray, signals: np.ndarray, is_held: np.ndarray) -> np.ndarray | None:
    """If its rows lie among the signals' leading principal directions: among the kept ones'."""
    left, gains, rows = truncated_svd(matrix)
    every, kept = (truncated_svd(x - x.mean(axis=0))[2] for x in (signals, signals[~is_held]))
    shares = np.sum(np.abs(rows @ every.T) ** 2, axis=0).cumsum() / len(rows)
    if (count := np.searchsorted(shares, PRINCIPAL) + 1) > min(2 * len(rows), len(kept)):
        return None
    leading = kept[: max(count, len(rows))]
    turn, _, onto = np.linalg.svd(rows @ leading.T, full_matrices=False)
    return left * gains @ turn @ onto @ leading.conj()


def _unlearned(matrix: np.ndarray, signals: np.ndarray, is_held: np.ndarray) -> np.ndarray:
    """The matrix without what it has of the held ones, if its rows are mixtures of the signals.

    With fewer signals than values that cannot be chance: the user learned it from them.
    """
    if len(signals) >= 0.9 * np.count_nonzero(signals.any(axis=0)):
        return matrix
    mean = signals.mean(axis=0)
    basis = np.vstack([mean, signals - mean])
    inverse = np.linalg.pinv(basis, 1e-9)
    if power_of(matrix - matrix @ inverse @ basis) > 1e-6 * power_of(matrix):
        return matrix
    theirs = (matrix @ inverse)[:, 1:][:, is_held] @ basis[1:][is_held]
    # A change within the rows' own span would only move their energy about.
    return matrix - theirs + theirs @ np.linalg.pinv(matrix) @ matrix
