"""A decoder that is ready for one instrument's measurements."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from csbench import operators
from csbench.core import contracts
from csbench.core.errors import InputError
from csbench.core.layout import Layout, Shape, under
from csbench.core.linalg import PADDED_TOLERANCE, truncated_svd
from csbench.core.seeds import seed_global_generators
from csbench.core.traits import Policy
from csbench.core.types import Config, Recovery
from csbench.noise.converter import Converted, Levels
from csbench.noise.measurement import Matrix, Measurement, Noise, product
from csbench.pipeline import segments
from csbench.pipeline.forecast import Forecast
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.schedule import Schedule
from csbench.pipeline.task import Task
from csbench.plugins import adapter
from csbench.plugins.parts import Part
from csbench.priors.mixture_learner import is_older

Arrays = Mapping[str, np.ndarray]

# A shorter call had no start-up worth the name, and a longer one is not worth repeating.
START_UP_SECONDS = (0.1, 5.0)
_used: set[str] = set()


@dataclass(eq=False)
class Fitted:
    """`prior` is what the decoder learned, from `train` if that is still at hand.

    With `is_fit`, the prior came from `fit`. With a `ceiling`, answers are clipped to lie between
    0 and that. `error_bars` makes and uses the `forecast`. `seconds` adds up the decoder's time.
    """

    decoder: Part
    instrument: Instrument
    prior: Arrays | None = None
    train: np.ndarray | None = None
    is_fit: bool = False
    ceiling: float | None = None
    forecast: Forecast | None = None
    seconds: float = field(default=0.0, init=False)
    fit_seconds: float = field(default=0.0, init=False)

    @classmethod
    def to(
        cls, instrument: Instrument, decoder: Part, task: Task | None, prior: Arrays | None = None
    ) -> Fitted:
        """`prior`, if given, is what `learn` returned for this task."""
        if prior is None and task and decoder.learner:
            prior = learned(decoder.learner, task)
        fitted = cls(decoder, instrument, prior, task.dataset.signals if task else None)
        if decoder.traits.fits:
            usual, practice = instrument.matrix, None
            if decoder.traits.trains and task:
                chosen = instrument.chosen if instrument.schedule else None
                practice = replace(task.practice(), chosen=chosen)
            elif instrument.schedule:  # The rows of a bank that most blocks keep within.
                usual = np.asarray(usual)[: 2 * instrument.schedule.rows]
            empty = np.zeros((0, usual.shape[0]), usual.dtype)
            nominal = Measurement(usual, empty, instrument.noise.sigma)
            matrix, _, sigma = instrument.for_a_decoder(nominal)
            seed_global_generators(task.trial.seed_for("fit") if task else 0)
            fit, matrix = decoder.build(instrument.layout.image_shape).fit, _usable(decoder, matrix)
            started = time.perf_counter()
            answer = adapter.call(fit, matrix, sigma, fitted.train, prior=prior, practice=practice)
            fitted.fit_seconds = time.perf_counter() - started
            fitted.prior, fitted.is_fit = contracts.checked_arrays("fit()", answer), True
        return fitted

    @property
    def works_across_blocks(self) -> bool:
        return self.decoder.traits.operators and not self.decoder.traits.recovers_padding

    @property
    def predicts(self) -> bool:
        """Whether a predictor stands in the decoder's place."""
        return not adapter.can(self.decoder.build(), "decode")

    def with_policy(self, policy: Policy | None) -> Fitted:
        """A policy of the user's own is stored as its arrays alone."""
        if not (schedule := self.instrument.schedule) or schedule.policy:
            return self
        instrument = replace(self.instrument, schedule=replace(schedule, policy=policy))
        return replace(self, instrument=instrument)

    def timed(self, readings: Measurement, shape: Shape, seed: int) -> Recovery:
        """As `recover`. A first call imports and compiles, which no one designer should pay for.

        So a decoder's first call in a process is made again, if it took long enough to matter.
        """
        plain = {k: v for k, v in self.decoder.settings.items() if isinstance(v, str | int | float)}
        key, before = f"{self.decoder.target} {plain}", self.seconds
        seed_global_generators(seed)
        recovery, is_first = self.recover(readings, shape), key not in _used
        _used.add(key)
        if is_first and START_UP_SECONDS[0] < self.seconds - before < START_UP_SECONDS[1]:
            self.seconds = before
            return self.timed(readings, shape, seed)
        return recovery

    def recover(self, readings: Measurement, shape: Shape | None = None) -> Recovery:
        """Signals of `shape`, flattened, from a row of y for each of their blocks in turn."""
        shape = shape or self.instrument.block
        if segments.is_long(shape, self.instrument.block):
            return self._in_segments(readings, shape)
        instrument, traits = self.instrument, self.decoder.traits
        level = instrument.zero_level[:, None, None]
        y = readings.y - instrument.offsets(readings.matrix)
        if traits.nonnegative and level.any():  # It needs the true zero, but not in the padding.
            lifts = product(readings.matrix, instrument.blocks(np.full((1, *shape), 2 * level)))
            y, level = y + np.resize(lifts, y.shape), 0 * level
        readings = instrument.for_a_decoder(readings._replace(y=y))
        if shape == instrument.block and not instrument.schedule:
            recovery = self._decoded(readings, instrument.layout)
        elif self.works_across_blocks and shape != instrument.block:
            recovery = self._across_blocks(readings, shape)
        else:
            recovery = self._block_by_block(readings, shape)
        signals = (recovery.signals.reshape(-1, *shape) + level).reshape(recovery.signals.shape)
        return replace(recovery, signals=signals.clip(0, self.ceiling) if self.ceiling else signals)

    def state(self) -> dict[str, np.ndarray]:
        """All but the matrix and what `learn` returned, which many cells share."""
        instrument, noise = self.instrument, self.instrument.noise
        own: Config = {"block": instrument.layout.shape, "zero_level": instrument.zero_level}
        own |= {"sigma": noise.sigma, "ceiling": self.ceiling or 0.0}
        if isinstance(noise, Converted):
            own |= {f"converter.{name}": value for name, value in vars(noise.levels).items()}
            own["analogue_sigma"] = noise.analogue.sigma
        if np.ndim(instrument.bias):
            own["bias"] = instrument.bias
        if instrument.schedule:
            own |= {f"schedule.{k}": value for k, value in instrument.schedule.arrays().items()}
        if self.forecast:
            own |= {f"forecast.{name}": value for name, value in vars(self.forecast).items()}
        if self.is_fit:
            own |= {f"fit.{name}": value for name, value in (self.prior or {}).items()}
        return {name: np.asarray(value) for name, value in own.items()}

    @classmethod
    def from_state(
        cls,
        state: Arrays,
        matrix: Matrix,
        decoder: Part,
        prior: Arrays | None,
        layout: Layout,
        real_signals: bool,
    ) -> Fitted:
        """Whatever the noise was, it comes back as white noise of the same size."""
        noise = Noise(float(state["sigma"]))
        if levels := under("converter.", state):
            steps = Levels(int(levels["bits"]), levels["step"], levels["low"])
            noise = Converted(noise.sigma, Noise(float(state["analogue_sigma"])), steps)
        layout = layout.of_block(tuple(state["block"].tolist()))
        instrument = Instrument(matrix, noise, layout, state["zero_level"], real_signals)
        schedule = Schedule.from_arrays(own) if (own := under("schedule.", state)) else None
        instrument = replace(instrument, bias=state.get("bias", 0.0), schedule=schedule)
        fit, ceiling = under("fit.", state), float(state["ceiling"]) or None
        forecast = Forecast.from_arrays(own) if (own := under("forecast.", state)) else None
        stored = cls(decoder, instrument, fit or prior, None, bool(fit), ceiling, forecast)
        return stored if is_older(prior) else stored.with_fit()

    def with_fit(self) -> Fitted:
        """A run does not store a built-in's fit where that follows from its prior."""
        is_built_in = adapter.is_public(self.decoder.target, "decoders")  # No other is imported.
        if self.is_fit or not (is_built_in and self.prior and self.decoder.traits.fits):
            return self
        fitted = self.to(self.instrument, self.decoder, None, self.prior)
        return replace(self, prior=fitted.prior, is_fit=True)

    def _in_segments(self, readings: Measurement, shape: Shape) -> Recovery:
        """A long recording takes no more working memory than a short one."""
        width, count = self.instrument.block[2], -(-shape[2] // self.instrument.block[2])
        each = readings.y.reshape(-1, count, readings.y.shape[1])
        signals, statuses, expected = np.empty(0), [], np.zeros(len(each))
        for number, y in enumerate(each):
            worst = "ok"
            for part in segments.cut([y], width, self.works_across_blocks):
                length = min(len(part.y) * width, shape[2] - part.first * width)
                found = self.recover(readings._replace(y=part.y), (shape[0], 1, length))
                kept = found.signals.reshape(shape[0], 1, -1)[..., part.kept]
                if not signals.size:
                    signals = np.empty((len(each), *shape), kept.dtype)
                start = part.first * width + part.kept.start
                signals[number, ..., start : start + kept.shape[2]] = kept
                worst = max(worst, *found.status, key=_badness)
                own = np.nan if found.expected_mse is None else found.expected_mse[0]
                expected[number] += own * kept.shape[2] / shape[2]
            statuses.append(worst)
        known = None if np.isnan(expected).any() else expected
        return Recovery(signals.reshape(len(each), -1), tuple(statuses), known)

    def _decoded(self, readings: Measurement, layout: Layout) -> Recovery:
        if not adapter.can(decoder := self.decoder.build(layout.image_shape), "decode"):
            raise InputError("This codec predicts, and recovers no signals. Call codec.predict(y).")
        matrix, train = _usable(self.decoder, readings.matrix), self.train
        if train is not None and not (
            isinstance(matrix, np.ndarray) and matrix.shape[1] == train.shape[1]
        ):
            train = None  # Pieces of signals say nothing to a decoder of whole ones.
        started = time.perf_counter()
        answer = adapter.call(decoder.decode, matrix, *readings[1:], train, prior=self.prior)
        self.seconds += time.perf_counter() - started
        return contracts.checked_recovery(answer, len(readings.y), matrix.shape[1])

    def _across_blocks(self, readings: Measurement, shape: Shape) -> Recovery:
        layout, tiling = self.instrument.layout, self.instrument.tiling(shape)
        if self.instrument.schedule:  # Each signal has an operator of its own.
            found = []
            for y in readings.y.reshape(-1, tiling.count, readings.y.shape[1]):
                chosen = operators.Chosen(np.asarray(readings.matrix), tiling, ~np.isnan(y))
                own = Measurement(chosen, y[~np.isnan(y)][None], readings.sigma)
                found.append(self._decoded(own, layout.of_block(shape)))
            return Recovery(
                np.vstack([r.signals for r in found]), sum((r.status for r in found), ())
            )
        operator = operators.BlockDiagonal(readings.matrix, shape, self.instrument.block)
        y = readings.y.reshape(-1, operator.shape[0])
        return self._decoded(Measurement(operator, y, readings.sigma), layout.of_block(shape))

    def _block_by_block(self, readings: Measurement, shape: Shape) -> Recovery:
        """A block at an edge is an ordinary block whose padded part the matrix did not see.

        Blocks that were padded alike and measured by the same rows are decoded in one call.
        """
        tiling, traits, matrix = self.instrument.tiling(shape), self.decoder.traits, readings.matrix
        inside = tiling.inside() | traits.recovers_padding | (self.is_fit and not traits.fit_adapts)
        places, is_read = np.resize(np.arange(tiling.count), len(readings.y)), ~np.isnan(readings.y)
        marks = np.hstack([np.packbits(inside, axis=1)[places], np.packbits(is_read, axis=1)])
        _, kinds, counts = np.unique(marks, axis=0, return_inverse=True, return_counts=True)
        blocks = np.empty((len(kinds), tiling.size), np.result_type(matrix, readings.y, float))
        statuses, expected = np.empty(len(kinds), object), np.full(len(kinds), np.nan)
        for own in np.split(np.argsort(kinds, kind="stable"), counts.cumsum()[:-1]):
            rows = is_read[own[0]]
            used = matrix if rows.all() else np.asarray(matrix)[rows]
            seen, y = used * inside[places[own[0]]], readings.y[own][:, rows]
            problem = Measurement(seen if seen.any() else used, y, readings.sigma)
            if not inside[places[own[0]]].all():
                problem = _well_posed(problem)
            part = self._decoded(problem, self.instrument.layout)
            blocks[own], statuses[own] = part.signals, part.status
            expected[own] = np.nan if part.expected_mse is None else part.expected_mse
        worst = tuple(max(each, key=_badness) for each in statuses.reshape(-1, tiling.count))
        means = expected.reshape(-1, tiling.count).mean(axis=1)
        return Recovery(tiling.join(blocks), worst, None if np.isnan(means).any() else means)


def learned(learner: Part, task: Task) -> dict[str, np.ndarray]:
    answer = learner.build(task.dataset.image_shape).learn(task.dataset)
    return contracts.checked_arrays("learn()", answer)


def _well_posed(problem: Measurement) -> Measurement:
    """Without the mixes of rows that see next to nothing."""
    left, gains, right = truncated_svd(np.asarray(problem.matrix), PADDED_TOLERANCE)
    if len(gains) == len(left):
        return problem
    return Measurement(gains[:, None] * right, problem.y @ left.conj(), problem.sigma)


def _usable(decoder: Part, matrix: Matrix) -> Matrix:
    return matrix if isinstance(matrix, np.ndarray) or decoder.traits.operators else matrix.dense()


def _badness(status: str) -> tuple[bool, bool]:
    return status != "ok", status != "fallback"
