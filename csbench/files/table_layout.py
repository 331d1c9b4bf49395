"""A table's cells as arrays, and which of its rows are above or below the values."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options
from csbench.files.table_cells import EMPTY, NUMBER, SPOILT, TEXT, Row, parse, parsed
from csbench.files.table_guesses import LABEL_NAME, SUMMARY_NAME, is_even, is_monotone


class Cells(NamedTuple):
    """A table, cut or padded to a row's usual width. `lines` count from 1."""

    texts: np.ndarray
    numbers: np.ndarray
    kinds: np.ndarray
    lines: np.ndarray
    lengths: np.ndarray
    row_names: np.ndarray
    decimal: str


def cells_of(rows: list[Row], decimal: str, options: Options) -> Cells:
    votes: Counter[int] = Counter()
    for _, cells in rows[:: len(rows) // 100 + 1]:
        ends = map(str.strip, [*cells[:50], *cells[50:][-50:]])
        votes[len(cells)] += sum(parse(cell, decimal)[1] <= SPOILT for cell in ends)
    width = max(votes, key=votes.__getitem__, default=1)
    options.check_shape((len(rows), width))
    flat, lengths = list[str](), []
    for _, cells in rows:
        flat += cells if len(cells) == width else [*cells, *[""] * width][:width]
        lengths.append(len(cells) if any(map(str.strip, cells[width:])) else min(len(cells), width))
    numbers, kinds = (each.reshape(-1, width) for each in parsed(flat, decimal))
    texts, lines = np.array(flat, object).reshape(-1, width), np.array([at for at, _ in rows])
    return Cells(texts, numbers, kinds, lines, np.array(lengths), np.full(len(rows), ""), decimal)


class TableLayout:
    """`numeric` lists the columns that mostly hold values, and `filled` the rows with any cell.

    `is_long` marks the rows that were cut. In `values`, one real number stands for a complex one.
    """

    def __init__(self, cells: Cells) -> None:
        self.texts, numbers, self.kinds, self.lines, self.lengths, *_ = cells
        self.width = width = numbers.shape[1]
        self.values = numbers.real + numbers.imag if np.iscomplexobj(numbers) else numbers
        self.is_long = self.lengths > width
        # A lone "" is how pandas writes a gap in a single column.
        self.filled = np.flatnonzero((self.kinds != EMPTY).any(1) | self.is_long | (width == 1))
        usual = self.kinds[(self.lengths == width) & (self.kinds <= SPOILT).any(axis=1)] <= SPOILT
        if not len(usual):
            raise InputError("It has no rows of numbers.")
        shares = usual[len(usual) // 3 :].mean(axis=0)  # The later rows are past any header.
        self.numeric = np.flatnonzero(shares >= min(shares.max(), 0.5))

    def first_data_row(self) -> int:
        """The row after the last that holds only words, or a note, above the fullest row.

        A spoilt row thus counts as data, so that it is reported and not skipped as a title.
        """
        end = int((self.kinds[:, self.numeric] == NUMBER).sum(axis=1).argmax())
        own = self.kinds[:end, self.numeric]
        is_word = (own == TEXT) | (own == SPOILT) | (self.texts[:end, self.numeric] == "-")
        is_words = is_word.any(axis=1) & (own != NUMBER).all(axis=1)
        is_partial = (own == EMPTY).any(axis=1)
        is_setting = (self.lengths[:end] != self.width) & ((own == NUMBER).sum(axis=1) <= 2)
        is_prose = (own == TEXT).any(axis=1) | is_setting
        is_note = (self.kinds[:end, 0] == TEXT) & is_prose & (is_partial | self.is_long[:end])
        below_names = np.maximum.accumulate(is_words & ~is_partial)
        is_above = is_words | (~below_names & (is_note | (own == EMPTY).all(axis=1)))
        return int(self.filled[self.filled > np.flatnonzero(is_above).max(initial=-1)][0])

    def is_numeric_header(self, row: int) -> bool:
        """Whether a row's numbers are in order, and its other cells show that they are names."""
        kinds, numbers = self.kinds[row], self.values[row][self.kinds[row] == NUMBER]
        if row + 1 == len(self.lines) or not len(numbers) or not is_monotone(numbers):
            return False
        for word, *below in self.texts[row : row + 100, kinds == TEXT].T:
            if LABEL_NAME.fullmatch(word) and word not in below:
                return True
        is_odd = TEXT in kinds[self.numeric] or NUMBER in np.delete(kinds, self.numeric)
        has_corner = kinds[0] == EMPTY != self.kinds[row + 1, 0] or self._lacks_index_name(row)
        is_axis = len(numbers) >= 8 or (is_even(numbers) if len(numbers) > 2 else numbers[0] == 0)
        return bool(is_axis and (is_odd or has_corner))

    def _lacks_index_name(self, row: int) -> bool:
        """R, and pandas with spaces, write one name fewer than there are columns."""
        if self.lengths[row] != self.width - 1 or (self.kinds[row + 1 :, -1] == EMPTY).all():
            return False
        index = self.values[row + 1 :, 0][self.lengths[row + 1 :] == self.width][:9]
        return self.numeric[0] > 0 or (len(set(index[index % 1 == 0])) == len(index) > 1)

    def as_names(self, row: int) -> list[str]:
        """The row's cells, if it has one for each column of values but the first few."""
        cells = [cell.strip() for cell in self.texts[row]]
        names = ["", *cells[:-1]] if self._lacks_index_name(row) else cells
        first = next((at for at, name in enumerate(names) if name), self.width)
        is_named = np.array([bool(names[at]) for at in self.numeric.tolist() if at >= first])
        is_full = any(names) and is_named.all() and first <= max(len(is_named), 1) + self.numeric[0]
        return names if is_full and not self.is_long[row] else []

    def names_above(self, start: int) -> list[str]:
        """Of several rows of words, such as names and units, the last of the most varied."""

        def rank(names: list[str]) -> tuple[bool, int]:
            return any(map(LABEL_NAME.fullmatch, names[:99])), len(set(names[:99]))

        rows = [row for row in range(start)[-20:] if NUMBER not in self.kinds[row, self.numeric]]
        return max(map(self.as_names, reversed(rows)), key=rank, default=[])

    def is_footer(self, row: int) -> bool:
        """Whether a last row cannot be data: a summary with cells left out, or a note."""
        first, own = self.texts[row, 0], self.kinds[row, self.numeric]
        if SUMMARY_NAME.fullmatch(first):
            return (own != NUMBER).any()
        # In a single column, or as a lone label, a word could be a spoilt row.
        is_prose = self.kinds[row, 0] == TEXT and (self.numeric[0] == 0 or " " in first)
        return is_prose and (own > SPOILT).all() and EMPTY in own
