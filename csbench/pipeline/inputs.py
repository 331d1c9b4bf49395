"""A user's signals and measurements, checked and brought to the shapes that an instrument takes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.layout import Layout, Shape
from csbench.data.pieces import filled
from csbench.files.options import shape_text
from csbench.pipeline.instrument import Instrument


def blocks(instrument: Instrument, signals: ArrayLike) -> np.ndarray:
    """Flat signals or blocks, as (count, channels, height, width)."""
    given, layout = _with_holes("signals", signals), instrument.layout
    if given.ndim > 2:
        given = np.array([inward(layout, signal, has_own_size=False) for signal in given])
        given = given.reshape(len(given), -1) if layout.mask is None else given[:, layout.mask]
    return validate.any_rows("signals", given, layout.length).reshape(-1, *instrument.block)


def whole_signal(layout: Layout, signal: ArrayLike) -> np.ndarray:
    """With its holes filled, or without those of the layout's mask, whose shape it must have."""
    own = inward(layout, _with_holes("signal", signal), has_own_size=True)
    return validate.whole_signal("signal", filled(own) if layout.mask is None else own[layout.mask])


def inward(layout: Layout, signal: np.ndarray, has_own_size: bool) -> np.ndarray:
    """`Layout.inward`, checked. Unless it `has_own_size`, the signal must have the layout's."""
    assert layout.shape
    usual = outward_shape(layout, layout.shape)
    is_vector = len(usual) == 1 and layout.mask is None
    if is_vector and not has_own_size and signal.size == layout.length:
        return signal.reshape(layout.shape)  # Images, for a codec that was not told their shape.
    if signal.ndim == len(usual):
        own = layout.inward(signal)
        if len(own) == layout.shape[0] and (has_own_size or own.shape == layout.shape):
            return own
    raise InputError(
        f"This codec takes signals with axes like those of {shape_text(usual)} values, "
        f"not of {shape_text(signal.shape)}."
    )


def outward_shape(layout: Layout, shape: Shape) -> tuple[int, ...]:
    """That of the user's array, for a signal of this shape."""
    return layout.outward(np.broadcast_to(0, shape)).shape


def every_row(instrument: Instrument, y: ArrayLike, shape: Shape) -> np.ndarray:
    """With a column for each row of the matrix, and NaN for those that a policy passed over."""
    if not instrument.schedule:
        return validate.any_rows("y", y, instrument.matrix.shape[0])
    if (lines := np.array(validate.array("y", y), ndmin=2)).ndim > 2 or not lines.size:
        raise InputError(f"y needs a line of readings a signal, not {shape_text(lines.shape)}.")
    lengths = lines.shape[1] - np.argmin(np.isnan(lines[:, ::-1]), axis=1)
    each = (validate.real_matrix("y", [own[:n]])[0] for own, n in zip(lines, lengths, strict=True))
    return np.vstack([instrument.replayed(readings, shape) for readings in each])


def whole_rows(
    instrument: Instrument, y: ArrayLike, shape: Shape, sides: Sequence[int]
) -> np.ndarray:
    """As `every_row`, for each block of one signal. `sides` is its shape as the user gave it."""
    if instrument.schedule:
        return every_row(instrument, np.ravel(y), shape)
    given = validate.array("y", y)
    wanted = instrument.tiling(shape).count, instrument.matrix.shape[0]
    is_table = given.ndim == 2 and min(given.shape) > 1
    if given.size != wanted[0] * wanted[1] or (is_table and given.shape != wanted):
        raise InputError(
            f"A signal of shape {shape_text(sides)} gives {shape_text(wanted)} measurements, a "
            f"row for each block, but y has {shape_text(given.shape)}."
        )
    return validate.any_matrix("y", given.reshape(wanted))


def _with_holes(name: str, values: ArrayLike) -> np.ndarray:
    """What is masked becomes NaN."""
    return np.ma.filled(validate.array(name, values) + 0.0, np.nan)
