"""What `File` leaves out on request: an array's labels, and signals or positions with gaps."""

import numpy as np

from csbench.core.errors import InputError
from csbench.core.types import Dataset
from csbench.files.options import Options, Stored, column_positions, say, shape_text
from csbench.files.table_guesses import classes


def without_labels(stored: Stored, options: Options) -> np.ndarray | list[np.ndarray]:
    """Unlike a table, an array never loses a column unasked."""
    values = stored.values
    if isinstance(values, list) or values.ndim != 2:
        if options.label_columns:
            held = "images" if isinstance(values, list) else f"a {shape_text(values.shape)} array"
            raise InputError(f"label_column needs a table or a 2-D array, but it holds {held}.")
        return values
    if options.label_columns and not stored.is_table:
        return np.delete(values, sorted(column_positions(options, [""] * values.shape[1])), axis=1)
    if options.label_column == "auto" and not stored.is_table and values.shape[1] > 2:
        sample = np.nan_to_num(values[:: len(values) // 1000 + 1]).T
        sample = sample.real + sample.imag
        for edge, lines in ((0, sample), (-1, sample[::-1])):
            verdict = classes(lines[0], lines[1:200], len(lines) - 1, is_signal=False)
            if verdict and verdict[0] == "drop":
                options.guess(f"Kept a column like labels. To drop it, set label_column to {edge}.")
    return values


def complete(has_gap: np.ndarray) -> np.ndarray:
    """The numbers of the signals without gaps."""
    if has_gap.all():
        raise InputError("Every signal has a gap. Try gaps=drop_positions, or shorter pieces.")
    if has_gap.any():
        say(f"Left out {has_gap.sum():,} of {len(has_gap):,} signals for their gaps.")
    return np.flatnonzero(~has_gap)


def without_gap_positions(data: Dataset) -> Dataset:
    """Training and test signals lose the same positions. What remains is no longer an image."""
    parts = [data.signals] if data.test is None else [data.signals, data.test]
    kept = np.all([np.isfinite(part).all(axis=0) for part in parts], axis=0)
    if not kept.any():
        raise InputError("Every position has a gap in some signal. Try gaps=drop_signals.")
    if kept.all():
        return data
    say(f"Left out {(~kept).sum():,} of {len(kept):,} positions for their gaps.")
    signals, *test = (part.compress(kept, axis=1) for part in parts)
    return Dataset(signals, None, test[0] if test else None, data.regions)
