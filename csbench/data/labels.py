"""Columns of numbers that are labels or an index, and not part of the signals."""

import math
import re
from typing import Literal

import numpy as np

from csbench.core.errors import InputError
from csbench.files.reading import Options, Stored, column_positions, say, shape_text
from csbench.files.table import column_text
from csbench.files.table_layout import is_even

Verdict = Literal["drop", "ask", "mention", "keep"]

_TIME_NAME = re.compile(r"(t|time|timestamp|seconds|samples?)([ _]?[(\[].*|_m?s)?", re.IGNORECASE)


def without_labels(stored: Stored, options: Options) -> np.ndarray | list[np.ndarray]:
    """The stored values less such columns. Only a table ever loses one unasked."""
    values = stored.values
    if isinstance(values, list) or values.ndim != 2:
        if options.label_columns:
            held = "images" if isinstance(values, list) else f"a {shape_text(values.shape)} array"
            raise InputError(f"label_column needs a table or a 2-D array, but it holds {held}.")
        return values
    is_auto = options.label_column == "auto"
    if stored.columns is None:
        if options.label_columns:
            positions = column_positions(options, [""] * values.shape[1])
            return np.delete(values, sorted(positions), axis=1)
        for edge in (0, -1):
            if is_auto and values.shape[1] > 1 and _label_verdict(values, edge) == "drop":
                say(f"Kept a column of whole numbers. If it is labels, set label_column to {edge}.")
        return values

    columns = stored.columns
    if not is_auto and not options.label_columns:
        return values
    if len(columns) > 1 and columns[0][0] == 0:
        verdict = _index_verdict(values, columns[0][1], columns[1][1])
        if _is_dropped(verdict, columns[0], "an index", options):
            values, columns = values[:, 1:], columns[1:]
    if len(columns) > 1:
        for edge in (0, -1):
            verdict = _label_verdict(values, edge)
            if not is_auto and verdict == "drop":  # The user has said where the labels are.
                verdict = "mention"
            if _is_dropped(verdict, columns[edge], "labels", options):
                return np.delete(values, edge, axis=1)
    return values


def _is_dropped(verdict: Verdict, column: tuple[int, str], role: str, options: Options) -> bool:
    position, where = column[0], column_text(*column)
    if verdict == "ask" and not options.label_columns:
        raise InputError(
            f"The numbers in {where} may be {role} or part of the signals. "
            + options.advice(
                "label_column", f"{position} to drop them, or none to keep them", position
            )
        )
    if verdict == "drop":
        say(f"Dropped {where} as {role}. To keep it, set label_column to none.")
    elif verdict != "keep":
        say(f"Kept {where}. If it is {role}, add {position} to label_column.")
    return verdict == "drop"


def _index_verdict(values: np.ndarray, name: str, next_name: str) -> Verdict:
    column, steps = values[:, 0], np.diff(values[:, 0])
    if len(column) > 1 and _TIME_NAME.fullmatch(name) and (steps > 0).all():
        return "drop"
    if len(column) < 2 or column[0] not in (0, 1) or (steps != 1).any():
        is_time = len(column) >= 8 and steps[0] > 0 and is_even(column)
        return "ask" if is_time and not is_even(values[:, 1]) else "keep"
    if name and name.rstrip("0123456789") == next_name.rstrip("0123456789"):
        return "mention"  # x0 beside x1
    if _real_share(values[:, 1:]) > 0.5:
        return "drop" if (len(column) > 2 and values.shape[1] > 2) or len(column) > 4 else "ask"
    if len(column) >= 6 and np.ptp(np.diff(values[:, 1])) > 0:
        return "drop"
    return "ask" if len(column) > 2 else "mention"


def _label_verdict(values: np.ndarray, edge: int) -> Verdict:
    """Judge the first column (0) or the last (-1)."""
    sample = values[:: len(values) // 2000 + 1]
    column, rest = values[:, edge], np.delete(sample, edge, axis=1)
    if len(column) < 2 or not column.any() or (column != np.round(column)).any():
        return "keep"
    classes, share = len(np.unique(column)), _real_share(rest)
    repeats = 2 * classes <= len(column)
    if share > 0.1:
        other_whole = (rest == np.round(rest)).all(axis=0) & (np.ptp(rest, axis=0) > 0)
        is_clear = share > 0.5 and rest.shape[1] > 1 and not other_whole.any()
        # An image's edge may be all black or white, but then so is most of the column beside it.
        stands_out = column.max() > rest.max() or np.mean(rest[:, edge] % 1 != 0) > 0.5
        if is_clear and stands_out and repeats and classes > 1:
            return "drop"
        return "ask" if classes < len(column) or rest.shape[1] >= 8 else "mention"
    # Among whole numbers, labels show by their few values, or by the square image beside them.
    if repeats and classes > 1 and len(column) >= 8:
        is_image = rest.shape[1] >= 16 and math.isqrt(rest.shape[1]) ** 2 == rest.shape[1]
        if is_image and classes <= 0.75 * len(np.unique(rest)):
            return "ask"
        if 3 * classes <= len(np.unique(rest[:, edge])):
            return "ask"
    return "keep"


def _real_share(values: np.ndarray) -> float:
    """The share of the non-zero values that are not whole."""
    return float(np.mean(values[values != 0] % 1 != 0)) if values.any() else 0.0
