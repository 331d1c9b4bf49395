"""Values that are missing: holes in a grid, and signals or positions that are left out."""

from dataclasses import replace

import numpy as np

from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.data.joining import on_both_sides, sides_of
from csbench.files.options import say


def complete(has_gap: np.ndarray) -> np.ndarray:
    """The numbers of the signals without gaps."""
    if has_gap.all():
        raise InputError("Every signal has a gap. Try gaps=drop_positions, or shorter pieces.")
    if has_gap.any():
        say(f"Left out {has_gap.sum():,} of {len(has_gap):,} signals for their gaps.")
    return np.flatnonzero(~has_gap)


def common_holes(signals: Signals) -> np.ndarray | bool:
    """Where all of several images lack a value, as under a land mask."""
    if not signals.layout.is_image or len(signals) < 2 or len(signals.by_shape()) > 1:
        return False
    holes = np.asarray(np.isnan(signals.items).all(axis=0))
    return False if holes.all() else holes


def have_gaps(signals: Signals) -> np.ndarray:
    """For each signal, whether it lacks values outside the common holes."""
    holes = common_holes(signals)
    return np.concatenate([(np.isnan(s) & ~np.array(holes)).any((1, 2, 3)) for s in signals.stacks])


def without_holes(signals: Signals) -> Signals:
    """Flat signals less the places at which any has a gap. Their layout keeps the grid."""
    kept = ~np.any([np.isnan(side.items).any(axis=(0, 1)) for side in sides_of(signals)], axis=0)
    if kept.all():
        return signals
    if not kept.any():
        raise InputError("Every position has a gap in some signal. Try gaps=drop_signals.")
    say(f"Left out {(~kept).sum():,} of {kept.size:,} positions for their gaps.")
    layout = replace(signals.layout, mask=np.broadcast_to(kept, signals.items[0].shape).copy())

    def masked(side: Signals) -> Signals:
        items = np.ascontiguousarray(np.asarray(side.items)[:, :, None, kept])
        return replace(side, items=items, layout=layout)

    return on_both_sides(signals, masked)
