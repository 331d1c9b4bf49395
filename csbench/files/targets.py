"""A table that holds only targets or groups, a signal's on each row."""

import re

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options, listing
from csbench.files.table_cells import EMPTY, NUMBER, entries
from csbench.files.table_guesses import LABEL_NAME, SUMMARY_NAME
from csbench.files.table_layout import Cells, TableLayout

_ROW_NAME = re.compile(r"(?i)(\w+[ _])?(id|index|idx)|file_?(name)?|unnamed: \d+|")


def targets_in(cells: Cells, options: Options) -> np.ndarray:
    """The column that `variable` names, or else all but those that number or name the rows."""
    texts, numbers, kinds, lines, lengths, *_ = cells
    rows, names = (_below_names if NUMBER in kinds else _below_word)(cells)
    if len(long := lines[rows][lengths[rows] > kinds.shape[1]]):
        raise InputError(f"Line {long[0]} has too many cells. Correct it.")
    if kinds.shape[1] == 1 and len(blank := lines[rows][:-1][np.diff(lines[rows]) > 1] + 1):
        raise InputError(f"Line {blank[0]} has no target or group. Give each signal one.")
    used = [at for at, name in enumerate(names) if name or (kinds[rows, at] != EMPTY).any()]
    own = [at for at in used if not _ROW_NAME.fullmatch(names[at])] or used
    chosen = [at for at in used if names[at] == options.variable] or own
    places = [f"Line {line}" for line in lines[rows]]
    found = [entries(texts[rows, at], numbers[rows, at], kinds[rows, at], places) for at in chosen]
    if len(found) > 1 and len(rows) > 1 and any(each.dtype.kind == "U" for each in found):
        raise InputError(f"It has text, and several columns: {listing(names)}. Keep one.")
    return np.column_stack(found)


def _below_names(cells: Cells) -> tuple[np.ndarray, list[str]]:
    """Among numbers, titles, names and a total show as they do beside signals."""
    layout = TableLayout(cells)
    start, end = layout.first_data_row(), layout.filled[-1]
    is_total = layout.numeric[0] == 0 and SUMMARY_NAME.fullmatch(layout.texts[end, 0])
    return np.arange(start, end + (not is_total)), layout.names_above(start) or [""] * layout.width


def _below_word(cells: Cells) -> tuple[np.ndarray, list[str]]:
    """Among text, a name stands above classes that repeat or are numbered alike, as p1 and p2."""
    rows = np.flatnonzero((cells.kinds != EMPTY).any(axis=1))
    if not len(rows):
        raise InputError("It has no targets.")
    if len(rows) > 2 and cells.lines[rows[1]] > cells.lines[rows[0]] + 1:  # A title, set apart.
        rows = rows[1:]
    for first, *rest in np.strings.strip(cells.texts[rows].astype(str)).T.tolist():
        own, *stems = (re.sub(r"\d+", "", text) for text in (first, *rest))
        is_apart = own not in stems and len(set(stems)) <= len(stems) / 2
        if rest and first not in rest and (is_apart or LABEL_NAME.fullmatch(first)):
            return rows[1:], [name.strip() for name in cells.texts[rows[0]]]
    return rows, [""] * cells.texts.shape[1]
