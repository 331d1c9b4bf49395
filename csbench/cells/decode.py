"""Recovering the signals behind a user's own measurements."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from csbench.cells.cell import Cell, Inputs, Outcome
from csbench.cells.prior import PriorCell, as_seen_by, prior_in
from csbench.core.layout import Shape
from csbench.core.linalg import norms
from csbench.core.signals import Signals
from csbench.noise.measurement import Measurement, product
from csbench.pipeline import error_bars, scores
from csbench.pipeline.fitted import Fitted
from csbench.pipeline.task import Trial
from csbench.plugins.objects import Live
from csbench.plugins.parts import Part


@dataclass(frozen=True, eq=False)
class DecodeCell(Cell):
    """`setup` holds an Instrument, or a codec's Fitted. With a `shape`, `y` is of whole signals.

    The decoder works in the training signals' unit, and its answers are multiplied by the `gain`,
    all but a baseline that was `subtracted` before measuring.
    """

    kind = "decode"
    setup: Live
    decoder: Part
    y: np.ndarray
    sigma: float
    gain: float
    subtracted: float
    shape: Shape | None
    trial: Trial
    prior: PriorCell | None

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        if not isinstance(fitted := self.setup.copy(), Fitted):
            task = as_seen_by(self.decoder, self.trial).task(data) if data else None
            fitted = Fitted.to(fitted, self.decoder, task, prior_in(inputs))
            fitted.forecast = error_bars.rehearsed(replace(fitted), task) if task else None
        instrument, shape = fitted.instrument, self.shape or fitted.instrument.block
        readings = Measurement(instrument.matrix, self.y / self.gain, self.sigma / abs(self.gain))
        recovery = fitted.timed(readings, shape, self.trial.seed_for("decode"))
        recovery = error_bars.with_error_bars(fitted, recovery, shape, readings.sigma)
        signals = recovery.signals.reshape(-1, *shape)
        errors = None if recovery.expected_mse is None else self.gain**2 * recovery.expected_mse
        values, arrays = scores.solves(recovery.status, errors)
        expected = product(instrument.matrix, instrument.blocks(signals))
        misfits = self.gain * (expected + instrument.offsets(instrument.matrix) - readings.y)
        arrays["residual"] = norms(np.nan_to_num(misfits).reshape(len(signals), -1))

        def outward(rows: np.ndarray) -> np.ndarray:
            return (
                np.array([*map(instrument.outward, rows.reshape(-1, *shape))])
                if self.shape
                else rows
            )

        arrays["recovered"] = (
            self.gain * outward(recovery.signals) + (1 - self.gain) * self.subtracted
        )
        if recovery.margin is not None:
            arrays["margin"] = abs(self.gain) * outward(recovery.margin)
        layout = instrument.layout
        if not self.shape and layout.mask is None and layout.channel_axis is not None:
            arrays["places"] = layout.outward(np.arange(layout.length).reshape(shape))
        values |= {"residual": arrays["residual"].mean(), "decode_seconds": fitted.seconds}
        return Outcome(values, arrays)
