"""Columns of labels in a binary array."""

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options, Stored, column_positions, shape_text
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
