"""From rows of cells, of text, a sheet or Parquet, to the values that are data.

Text is left out freely. Numbers are left out only on strong evidence, and with a warning.
"""

from collections.abc import Callable

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options, Stored, column_positions, listing, place, say
from csbench.files.table_cells import EMPTY, MISSING, NUMBER, SPOILT, TEXT, Row, fault
from csbench.files.table_guesses import INDEX, LABEL_NAME, Verdict, verdicts
from csbench.files.table_layout import Layout


def read_rows(rows: list[Row], decimal: str, options: Options, is_spaced: bool = False) -> Stored:
    table = _Table(rows, decimal, options)
    table.check_cells(decimal)
    # Between spaces, a title may have a word for each column by chance.
    is_unnamed = is_spaced or not any(table.names)
    # The signals are judged first, since an axis among them would spoil every position.
    if options.by_column:
        table.trim_columns()
    table.trim_rows("header", may_count=is_unnamed and options.header == "auto")
    table.trim_rows("footer", may_count=False)
    if not options.by_column:
        table.trim_columns()
    values = table.values.astype(complex) if table.complex_cells else table.values
    values.flat[list(table.complex_cells)] = list(table.complex_cells.values())
    return Stored(values[np.ix_(table.body, table.kept)], is_table=True)


def _without(columns: np.ndarray, others: list[int]) -> np.ndarray:
    return columns[~np.isin(columns, others)]


class _Table(Layout):
    """`body` and `kept` number the rows and columns that are still taken for data.

    `names` has "" for a column without one. `labels` are the columns of text, and `dropped` the
    other columns that are left out.
    """

    def __init__(self, rows: list[Row], decimal: str, options: Options) -> None:
        super().__init__(rows, decimal, options)
        self.options = options
        start, self.names = self._header()
        self.body = self._body(start)
        self._choose_columns()

    def _column(self, at: int) -> str:
        return place("column", at + 1, self.names[at])

    def _header(self) -> tuple[int, list[str]]:
        """The first row below the header, and the columns' names."""
        given, start = self.options.header, self.first_data_row()
        names = self.names_above(start)
        if given is not False and (self.is_numeric_header(start) or (given is True and not names)):
            start, names = start + 1, self.as_names(start)
        if not isinstance(given, bool | str):
            start = int(np.searchsorted(self.lines, given, "right"))
        skipped = self.lines[:start][np.isin(self.kinds[:start], (NUMBER, SPOILT)).any(axis=1)]
        if len(skipped) and given in ("auto", False):
            self.options.guess(f"Took line {listing(skipped, 4)}, with its numbers, for a header.")
        return start, names or [""] * self.width

    def _body(self, start: int) -> np.ndarray:
        """The rows from `start` on, less empty ones and a footer that cannot be data."""
        given, body = self.options.footer, self.filled[self.filled >= start]
        body = body if given in ("auto", False) else body[: -int(given)]
        while given == "auto" and len(body) and self.is_footer(body[-1]):
            self.options.guess(f"Took line {self.lines[body[-1]]} for a footer.")
            body = body[:-1]
        if not len(body):
            raise InputError("It has no rows of numbers between its header and its footer.")
        lines = self.lines[body]  # In a single column, a blank line is an empty cell too.
        if len(empty := lines[:-1][np.diff(lines if self.width == 1 else body) > 1] + 1):
            self.options.guess(f"Skipped an empty row in the values, at line {listing(empty, 4)}.")
        return body

    def _choose_columns(self) -> None:
        kinds, names, options = self.kinds[self.body], self.names, self.options
        is_used = (kinds != EMPTY).any(axis=0) | np.array(names, object).astype(bool)
        is_text = (kinds == TEXT).any(axis=0) & (kinds != NUMBER).all(axis=0)
        self.labels = np.flatnonzero(is_text).tolist()
        if self.labels:
            say(f"Dropped text as labels: {listing([*map(self._column, self.labels)], 4)}.")
        named = column_positions(options, names)
        guessed = {0} if any(names) and not names[0] and is_used[0] else set()
        if options.label_column == "auto":
            guessed |= {at for at, name in enumerate(names) if name and LABEL_NAME.fullmatch(name)}
        for at in sorted(guessed.difference(named, self.labels)):
            options.guess(f"Dropped {self._column(at)}: it is named like labels or an index.")
        self.dropped = sorted((named | guessed).difference(self.labels))
        self.kept = kept = _without(np.flatnonzero(is_used & ~is_text), self.dropped)
        if not len(kept):
            raise InputError("It has no column of numbers beside its labels.")
        if len(empty := kept[0] + 1 + np.flatnonzero(~is_used[kept[0] : kept[-1]])):
            options.guess(f"Skipped an empty column in the values: {listing(empty, 4)}.")

    def check_cells(self, decimal: str) -> None:
        body, kinds = self.body, self.kinds[np.ix_(self.body, self.kept)]
        if len(ragged := body[(self.lengths[body] <= self.kept[-1]) | self.is_long[body]]):
            raise InputError(
                f"Line {self.lines[ragged[0]]} has {self.lengths[ragged[0]]} cells, where other "
                f"rows have {self.width}. Correct it, or start the line with '# ' to skip it."
            )
        is_gap = (kinds == MISSING) | (kinds == EMPTY)
        is_bad = (kinds != NUMBER) & (~is_gap | (self.options.gaps == "refuse"))
        if not is_bad.any():
            return
        at = np.unravel_index(is_bad.argmax(), is_bad.shape)
        row, column = body[at[0]], int(self.kept[at[1]])
        if kinds[at] == EMPTY and column > self.numeric[-1] and not self.names[column]:
            line = self.lines[body[(kinds[:, at[1]] != EMPTY).argmax()]]
            raise InputError(f"Line {line}, column {column + 1}, is past the end of most rows.")
        fix = self.options.gap_advice() if is_gap[at] else "Correct it."
        if at[0] == 0 and not any(self.names):
            fix += " If the line names the columns, set header to true."
        if not self.options.plain:
            fix += f" If the column is not data, add {column} to label_column."
        problem = fault(self.cells[row, column], decimal)
        raise InputError(f"Line {self.lines[row]}, {self._column(column)}, {problem} {fix}")

    def trim_rows(self, option: str, may_count: bool) -> None:
        """Judge the rows at the top or the bottom: `option` is header or footer."""
        given, step = getattr(self.options, option), 1 if option == "header" else -1
        if given is not True and given != "auto":
            return
        rows = self.body[::step]

        def value(dropped: list[int]) -> object:
            edge = rows[len(dropped)]
            return (self.lines[edge] - 1 if step == 1 else (self.filled > edge).sum()) or "false"

        names = self.cells[rows, self.labels[0]].tolist() if self.labels else [""] * len(rows)
        may_count &= self.cells[rows[0], self.kept[-1]].strip().isdigit()  # As 2, and not 2.0.
        lines, is_signal = self.values[np.ix_(rows, self.kept)], not self.options.by_column
        judged = enumerate(verdicts(lines, names, is_signal, may_count, self.options.plain))
        found = [(at, place("line", self.lines[rows[at]], names[at]), each) for at, each in judged]
        self.body = rows[len(self._settle(found, option, value)) :][::step]

    def trim_columns(self) -> None:
        options, columns = self.options, self.values[self.body].T
        if options.label_column != "auto" and not options.label_columns:
            return

        def value(more: list[int]) -> str:
            listed = ",".join(map(str, sorted(self.dropped + more)))
            return f"[{listed}]" if "," in listed else listed or "none"

        found: list[tuple[int, str, Verdict]] = []
        for step in (1, -1):
            rest = _without(self.kept, [at for at, _, _ in found])[::step].tolist()
            names, may_count = [self.names[at] for at in rest], step == 1 and len(self.body) > 1
            judged = verdicts(columns[rest], names, options.by_column, may_count, plain=False)
            for at, (action, reason) in zip(rest, judged, strict=False):
                # Once the user has named the labels, only an index is still dropped unasked.
                if options.label_columns and reason != INDEX:
                    action = "mention"
                # Some instruments repeat the axis beside each signal.
                is_twin = (columns == columns[at]).all(axis=1)
                if reason == INDEX and self.names[at]:  # pandas numbers them: Time, Time.1, …
                    is_twin |= [name.split(".")[0] == self.names[at] for name in self.names]
                twins = [each for each in np.flatnonzero(is_twin).tolist() if each in rest]
                for each in twins if twins and (action == "ask" or reason == INDEX) else [at]:
                    found.append((each, self._column(each), (action, reason)))
        self.kept = _without(self.kept, self._settle(found, "label_column", value))

    def _settle(self, found: list[tuple[int, str, Verdict]], option: str, value: Callable) -> list:
        """The lines to drop, unless one is in doubt. `value` spells the option that drops some."""
        dropped, doubts = [], dict[int, str]()
        for line, where, (action, reason) in found:
            if action == "ask" or (doubts and action == "drop"):
                doubts[line] = f"{where}, for {reason}"
            elif action == "drop":
                dropped.append(line)
                self.options.guess(f"Dropped {where}: {reason}. To keep it, set {option}.")
            else:
                self.options.guess(f"Kept {where}, though {reason}. To drop it, set {option}.")
        if doubts:
            drop, keep = value([*dropped, *doubts]), value(dropped)
            raise InputError(
                f"This may not be data: {'; '.join([*doubts.values()][:4])}. "
                + self.options.advice(option, f"{drop} to drop it, or {keep} to keep it", drop)
            )
        return dropped
