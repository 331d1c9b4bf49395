"""From rows of cells, of text, a sheet or Parquet, to the values that are data.

Text is left out freely. Numbers are left out only on strong evidence, and with a warning.
"""

from collections.abc import Callable

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import (
    Options,
    Stored,
    column_positions,
    listing,
    place,
    position_of,
    say,
)
from csbench.files.table_cells import EMPTY, MISSING, NUMBER, SPOILT, TEXT, entries, fault
from csbench.files.table_guesses import (
    AXIS,
    AXIS_NAME,
    INDEX,
    LABEL_NAME,
    Verdict,
    is_monotone,
    verdicts,
)
from csbench.files.table_layout import Cells, TableLayout
from csbench.files.targets import targets_in


def read_table(cells: Cells, options: Options, is_spaced: bool = False) -> Stored:
    if options.targets:
        return Stored(targets_in(cells, options))
    table = _Table(cells, options)
    table.check_cells(cells.decimal)
    # Between spaces, a title may have a word for each column by chance.
    is_unnamed = is_spaced or not any(table.names)
    # The signals are judged first, since an axis among them would spoil every position.
    if options.by_column:
        table.trim_columns()
    table.trim_rows("header", options.header, may_count=is_unnamed and options.header == "auto")
    table.trim_rows("footer", options.footer, may_count=False)
    if not options.by_column:
        table.trim_columns()
    values = cells.numbers[np.ix_(table.body, table.kept)]
    axes, columns = table.axes(), table.side_entries()
    return Stored(values, is_table=True, coordinates=axes, columns=columns, kept=[*table.kept])


def _without(columns: np.ndarray, others: list[int]) -> np.ndarray:
    return columns[~np.isin(columns, others)]


class _Table(TableLayout):
    """`body` and `kept` number the rows and columns that are still taken for data.

    `names` has "" for a column without one. `labels` are the columns of text, and `dropped` the
    other columns that the user or their names leave out. `side` says where `side_columns` stand.
    """

    def __init__(self, cells: Cells, options: Options) -> None:
        super().__init__(cells)
        self.options, self.row_names = options, cells.row_names
        start, self.names = self._header()
        self.body = self._body(start)
        lines, names = np.arange(self.width), self.names
        if options.by_column:
            lines = self.filled[self.lengths[self.filled] == self.width]
            names = [str(self.row_names[at]) or self.texts[at, 0].strip() for at in lines]
        self.side = {key: lines[position_of(key, names, options)] for key in options.side_columns}
        side = [*map(int, self.side.values())]
        self.body = _without(self.body, side if options.by_column else [])
        self._choose_columns([] if options.by_column else side)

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

    def _choose_columns(self, side: list[int]) -> None:
        kinds, names, options = self.kinds[self.body], self.names, self.options
        is_used = (kinds != EMPTY).any(axis=0) | np.array(names, object).astype(bool)
        is_text = (kinds == TEXT).any(axis=0) & (kinds != NUMBER).all(axis=0)
        self.labels = _without(np.flatnonzero(is_text), side).tolist()
        if self.labels:
            self.row_names = self.texts[:, self.labels[0]]
            say(f"Dropped text as labels: {listing([*map(self._column, self.labels)], 4)}.")
        named = column_positions(options, names)
        unnamed = range(next((at for at, name in enumerate(names) if name), 0))
        guessed = {at for at in unnamed if is_used[at]}
        if options.label_column == "auto":
            guessed |= {at for at, name in enumerate(names) if name and LABEL_NAME.fullmatch(name)}
        for at in sorted(guessed.difference(named, self.labels, side)):
            options.guess(f"Dropped {self._column(at)}: it is unnamed, or named like labels.")
        self.dropped = sorted((named | guessed).difference(self.labels))
        self.kept = kept = _without(np.flatnonzero(is_used & ~is_text), self.dropped + side)
        if not len(kept) or not len(self.body):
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
        gaps = is_gap.T if self.options.by_column else is_gap
        fix = self.options.gap_advice(gaps) if is_gap[at] else "Correct it."
        if at[0] == 0 and not any(self.names):
            fix += " If the line names the columns, set header to true."
        if not self.options.plain:
            fix += f" If the column is not data, add {column} to label_column."
        problem = fault(self.texts[row, column], decimal)
        raise InputError(f"Line {self.lines[row]}, {self._column(column)}, {problem} {fix}")

    def trim_rows(self, option: str, given: bool | int | str, may_count: bool) -> None:
        """Judge the rows at the top or the bottom: `option` is header or footer."""
        if given is not True and given != "auto":
            return
        rows = self.body[:: (step := 1 if option == "header" else -1)]

        def value(dropped: list[int]) -> object:
            edge = rows[len(dropped)]
            return (self.lines[edge] - 1 if step == 1 else (self.filled > edge).sum()) or "false"

        names = self.row_names[rows].tolist()
        may_count &= self.texts[rows[0], self.kept[-1]].strip().isdigit()  # As 2, and not 2.0.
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
        if not doubts:
            return dropped
        options, drop, keep = self.options, value([*dropped, *doubts]), value(dropped)
        advice = options.advice(option, f"{drop} to drop it, or {keep} to keep it", drop)
        is_axis = option == "label_column" and any(x.endswith(AXIS) for x in doubts.values())
        if is_axis and options.sample_axis is None and not self.labels and len(self.kept) > 2:
            choice = f"1 and label_column to {drop} if the signals are the columns beside it"
            turn = options.advice("sample_axis", choice, 1, label_column=drop)
            advice = f"{turn} Or are they the rows? {advice}"
        raise InputError(f"This may not be data: {'; '.join([*doubts.values()][:4])}. {advice}")

    def axes(self) -> dict[str, np.ndarray]:
        """The lines that were left out and that rise or fall along the signals, as a clock does."""
        others = _without(np.arange(self.width), [*self.kept, *self.labels]).tolist()
        down = {self.names[at]: self.values[self.body, at] for at in others}
        across = {}
        for row in range(self.body[0])[-20:]:
            corner = self.texts[row, 0].strip()
            across[corner if AXIS_NAME.fullmatch(corner) else ""] = self.values[row, self.kept]
        is_down = self.options.by_column or len(self.kept) == 1
        if self.options.sample_axis is None and not is_down:
            for name in filter(AXIS_NAME.fullmatch, down):
                self.options.guess(f"If the signals run along {name!r}, set sample_axis to 1.")
        return {
            name or "position": np.expand_dims(line, int(is_down))
            for name, line in (down if is_down else across).items()
            if np.isfinite(line).all() and len(line) > 1 and is_monotone(line)
            if AXIS_NAME.fullmatch(name) or line[0] > 1 or (np.diff(line) != 1).any()
        }

    def side_entries(self) -> dict[int | str, np.ndarray]:
        found = {}
        for key, line in self.side.items():
            at = (line, self.kept) if self.options.by_column else (self.body, line)
            places = [f"Line {self.lines[y]}, {self._column(x)}," for y, x in np.broadcast(*at)]
            found[key] = entries(self.texts[at], self.values[at], self.kinds[at], places)
        return found
