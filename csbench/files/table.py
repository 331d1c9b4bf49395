"""Tables as text: CSV, TSV and columns parted by white space."""

import csv
import math
import re
from array import array
from collections.abc import Iterator
from itertools import dropwhile
from typing import BinaryIO

import numpy as np

from csbench.core.errors import InputError
from csbench.files.cells import decimal_mark, fault, is_missing, is_number, is_value, parse
from csbench.files.reading import Options, Stored, column_positions, listing, quoted, say
from csbench.files.table_layout import LABEL_NAME, Layout, find_layout
from csbench.files.text import Row, Text, split_text

_SUMMARY = re.compile(
    r"((grand|sub) ?)?(totals?|sum|summe|gesamt|mean|average|avg|median|std|min|max):?", re.I
)


def read_table(file: BinaryIO, options: Options) -> Stored:
    try:
        return _read(split_text(file.read(), options), options)
    except csv.Error:
        raise InputError(
            "It has a cell too long for a table. Check its delimiters and quotation marks."
        ) from None


def column_text(position: int, name: str) -> str:
    """A column as a spreadsheet's user counts it, from 1."""
    return f"column {position + 1}" + (f" ({quoted(name)})" if name else "")


def _read(text: Text, options: Options) -> Stored:
    layout = find_layout(_first_rows(text), text.delimiter, options)
    names = layout.names
    dropped = column_positions(options, names)
    if 0 in layout.numeric and not names[0] and any(names) and 0 not in dropped:
        say("Dropped column 1, which has no name, as the index.")
        dropped.add(0)
    if options.label_column == "auto":
        dropped |= _named_labels(layout, dropped)
    kept = [column for column in layout.numeric if column not in dropped]
    if not kept:
        raise InputError("It has no column of numbers beside its labels.")
    options.check_shape((sum(map(bool, text.lines[layout.first_line - 1 :])), len(kept)))

    decimal = options.decimal
    if decimal == "auto":
        rows = dropwhile(lambda row: row[0] < layout.first_line, text.rows())
        numbers = ((line, [cells[at] for at in kept if at < len(cells)]) for line, cells in rows)
        decimal = decimal_mark(numbers, text.delimiter, options)
        if decimal == "comma":
            say("Took the comma as the decimal mark.")
    others = sorted(set(range(len(names))) - set(kept) - dropped)
    values, last_line = _parse(_body(text, layout, kept, options), layout, kept, others, decimal)
    if options.footer == "auto" and not options.plain and _ends_in_sums(values):
        raise InputError(
            f"Line {last_line} is the sum of the rows above it, so it may be a total. "
            + options.advice("footer", "true to skip it, or false to keep it", "true")
        )
    return Stored(values, columns=[(column, names[column]) for column in kept])


def _first_rows(text: Text) -> list[Row]:
    rows: list[Row] = []
    cells_seen = rows_with_numbers = 0
    for line, cells in text.rows():
        rows.append((line, [cell.strip() for cell in cells]))
        cells_seen += len(cells)
        rows_with_numbers += any(map(is_number, rows[-1][1]))
        if (rows_with_numbers >= 12 and cells_seen > 10_000) or len(rows) > 100_000:
            break
    return rows


def _named_labels(layout: Layout, dropped: set[int]) -> set[int]:
    labels = {at for at in layout.numeric if LABEL_NAME.fullmatch(layout.names[at])} - dropped
    for column in sorted(labels):
        say(f"Dropped {column_text(column, layout.names[column])} as labels, by its name.")
    return labels


def _body(text: Text, layout: Layout, kept: list[int], options: Options) -> Iterator[Row]:
    """The rows of data: neither what is above them nor the footer."""
    held: list[Row] = []  # Rows that are a footer if no data follow.
    classes = set()  # A word such as "mean" that comes twice is a label.
    for row in dropwhile(lambda row: row[0] < layout.first_line, text.rows()):
        if options.footer is True:
            yield from held
            held = [row]
        elif options.footer == "auto" and _is_footer(row[1], kept) and row[1][0] not in classes:
            classes.add(row[1][0])
            held.append(row)
        else:
            if held:
                yield from held
                held = []
            yield row
    for line, cells in held:
        say(f"Skipped line {line}, {quoted(' '.join(filter(None, cells)))}, as a footer.")


def _is_footer(cells: list[str], kept: list[int]) -> bool:
    first = cells[0].strip()
    if not first[:1].isalpha() and not first.startswith(("*", "(", "©")):
        return False
    if _SUMMARY.fullmatch(first):
        return True
    # A note is text alone. In a single column, or after a label, it could be a spoilt row.
    is_alone = not any(map(str.strip, cells[1:])) and not is_value(first)
    return is_alone and len(kept) > 1 and (kept[0] == 0 or " " in first)


def _parse(
    rows: Iterator[Row], layout: Layout, kept: list[int], others: list[int], decimal: str
) -> tuple[np.ndarray, int]:
    """The kept columns' values, and the number of the last line."""
    width = len(layout.names)
    values = array("d")
    texts: dict[int, dict[str, int]] = {column: {} for column in others}
    line = 0
    for line, cells in rows:
        if len(cells) <= kept[-1] or (len(cells) > width and any(map(str.strip, cells[width:]))):
            raise InputError(_ragged(line, len(cells), width))
        chosen = cells if len(cells) == len(kept) else [cells[column] for column in kept]
        values.extend(_plain(chosen, decimal) or _careful(line, chosen, layout, kept, decimal))
        for column in others:
            texts[column].setdefault(cells[column].strip() if column < len(cells) else "", line)
    if not values:
        raise InputError("It has no rows of numbers.")
    _check_text_columns(texts, layout, decimal)
    return np.array(values).reshape(-1, len(kept)), line


def _ragged(line: int, count: int, width: int) -> str:
    return (
        f"Line {line} has {count} cell{'s' * (count > 1)}, where other rows have {width}. "
        "Correct the ragged or truncated row, or start the line with '# ' to skip it."
    )


def _plain(cells: list[str], decimal: str) -> list[float] | None:
    """The quick way, for a row that holds nothing unusual."""
    joined = "".join(cells)
    if "_" in joined or (decimal == "comma" and "." in joined):  # To Python, 1_0 is ten.
        return None
    if decimal == "comma":
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        numbers = list(map(float, cells))
    except ValueError:
        return None
    return numbers if math.isfinite(sum(numbers)) else None


def _careful(
    line: int, cells: list[str], layout: Layout, kept: list[int], decimal: str
) -> list[float]:
    numbers = []
    for column, cell in zip(kept, map(str.strip, cells), strict=True):
        number = parse(cell, decimal)
        if number is None or not math.isfinite(number):
            message = _cell_fault(line, column, cell, layout, decimal)
            if line == layout.first_line and not any(layout.names) and not is_value(cell):
                message += " If the line names the columns, set header to true."
            raise InputError(message)
        numbers.append(number)
    return numbers


def _cell_fault(line: int, column: int, cell: str, layout: Layout, decimal: str) -> str:
    is_edge = column in (0, len(layout.names) - 1)
    message = f"Line {line}, {column_text(column, layout.names[column])}, {fault(cell, decimal)}"
    if cell and not is_number(cell) and not is_missing(cell) and is_edge:
        message += f" If the column holds labels, set label_column to {column}."
    return message


def _check_text_columns(texts: dict[int, dict[str, int]], layout: Layout, decimal: str) -> None:
    """A column that is dropped must hold text or nothing, never values that went wrong.

    `texts` gives, for each column, its distinct cells and the first line of each.
    """
    labels = []
    for column, lines in texts.items():
        name = layout.names[column]
        if not LABEL_NAME.fullmatch(name):
            is_gap = bool(name) or layout.numeric[0] < column < layout.numeric[-1]
            if any(map(is_number, lines)) or (is_gap and all(not x or is_value(x) for x in lines)):
                cell = next((x for x in lines if not is_number(x)), "")
                if not cell and not is_gap:
                    line = min(line for text, line in lines.items() if text)
                    raise InputError(
                        f"Line {line}, column {column + 1}, has a value where most rows have "
                        "none. Make the rows equally long."
                    )
                raise InputError(
                    _cell_fault(lines.get(cell, layout.first_line), column, cell, layout, decimal)
                )
        if any(lines):
            labels.append(column_text(column, name))
        elif column < layout.numeric[0]:
            say(f"Dropped {column_text(column, name)}, which is empty.")
    if labels:
        say(f"Dropped text as labels: {listing(labels, 4)}.")


def _ends_in_sums(values: np.ndarray) -> bool:
    if len(values) < 4 or values.shape[1] < 2:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        sums = values[:-1].sum(axis=0)
        matches = np.isclose(values[-1], sums, rtol=1e-4, atol=0)
    # Only sums of several terms count: a column with one entry matches by chance.
    is_telling = np.count_nonzero(values[:-1], axis=0) > 1
    return bool(matches.all() and is_telling.sum() > 1)
