"""The layout of a table, judged from its first rows: columns of numbers, title and header."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from csbench.core.errors import InputError
from csbench.files.cells import is_complex, is_number, is_value, parse_either
from csbench.files.reading import Options, quoted, say
from csbench.files.text import Row

# Names of columns that say which signal a row is, and are not part of it.
LABEL_NAME = re.compile(
    r"(class|target|sample|signal|row|subject)?[ _]?(labels?|id|name)"
    r"|class(es)?|targets?|category|digit|subject|index|idx|unnamed: \d+(\.\d+)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """`numeric` lists the columns that mostly hold values. `names` has "" where there is none."""

    first_line: int
    numeric: list[int]
    names: list[str]


def find_layout(rows: list[Row], delimiter: str, options: Options) -> Layout:
    """`rows` are the table's first rows, with their cells stripped."""
    width, numeric = _columns(rows)
    start = _first_data_row(rows, width, numeric)
    above, body = rows[:start], rows[start:]
    header = next((row for row in above[::-1] if _could_name(row[1], numeric, body)), None)
    # Of several rows of text, such as names and then units, prefer the fullest.
    for row in above[::-1]:
        if header and _could_name(row[1], numeric, body) and _rank(row) > _rank(header):
            header = row
    if options.header is False:
        if header:
            raise InputError(
                f"Line {header[0]} holds text, though header is false. "
                + options.advice("header", "auto", "auto")
            )
    elif options.header is True:
        if header is None and body:
            header, body = body[0], body[1:]
    # Between spaces, a title may have one word for each column by chance.
    elif (header is None or delimiter == " ") and _is_numeric_header(body, numeric, options):
        header, body = body[0], body[1:]
    elif header is None and above and delimiter == "," and _splits_decimals(above[-1][1], body):
        raise InputError(
            f"Line {above[-1][0]} has fewer names than there are columns, so commas may be both "
            "delimiters and decimal marks. Save it with semicolons, unless that line is a title. "
            + options.advice("header", "false if it is", "false")
        )
    if not body:
        raise InputError("It has a header and no rows of numbers.")
    for line, cells in [row for row in above if row is not header][:3]:
        say(f"Skipped line {line}, {quoted(' '.join(filter(None, cells)))}, above the data.")
    names: list[str] = []
    if header:
        say(f"Took line {header[0]} as the header.")
        names = [""] * _lacks_index_name(header[1], numeric, body) + header[1]
    return Layout(body[0][0], numeric, (names + [""] * width)[:width])


def _columns(rows: list[Row]) -> tuple[int, list[int]]:
    """The usual width of a row, and the columns in which most such rows hold a value."""
    marked = [[is_value(cell) for cell in cells] for _, cells in rows]
    votes: Counter[int] = Counter()
    for marks in marked:
        votes[len(marks)] += sum(marks)
    if not votes.total():
        raise InputError("It has no rows of numbers.")
    width = votes.most_common(1)[0][0]
    usual = np.array([marks for marks in marked if len(marks) == width and any(marks)])
    # Titles and headers are at the top, so the later rows say more.
    later = usual[len(usual) // 3 :]
    numeric = np.flatnonzero(2 * later.sum(axis=0) >= len(later))
    return width, (numeric if len(numeric) else np.flatnonzero(usual.any(axis=0))).tolist()


def _at(cells: list[str], columns: list[int]) -> list[str]:
    return [cells[column] if column < len(cells) else "" for column in columns]


def _first_data_row(rows: list[Row], width: int, numeric: list[int]) -> int:
    """A spoilt row counts as data, so that it is reported and not skipped as a title."""
    complete = (at for at, row in enumerate(rows) if all(map(is_number, _at(row[1], numeric))))
    end = next(complete, len(rows))
    start, below_header = None, False
    for at, (_, cells) in enumerate(rows[:end]):
        filled = [cell for cell in _at(cells, numeric) if cell]
        is_units = below_header and len(filled) > 1 and set(filled) <= {"-", "–"}
        if is_units or _is_text(filled, above_numbers=end < len(rows)):
            is_full = len(filled) >= len(numeric) - 1 and len(cells) >= width - 1
            if is_full and start is not None and not is_number(rows[start][1][0]):
                start = None  # What came before the header were notes, such as "Rate,360".
            below_header |= len(filled) == len(numeric) > 1
        elif start is None and (below_header or not _is_note(cells, width, numeric)):
            start = at
    return end if start is None else start


def _is_text(cells: list[str], above_numbers: bool) -> bool:
    if not cells or any(map(is_number, cells)) or any(map(is_complex, cells)):
        return False
    # Names such as 400nm look like spoilt values, but not as a whole row above plain numbers.
    if above_numbers and all(re.search(r"\d\s*[^\W\d]+$", cell) for cell in cells):
        return True
    return 2 * sum(map(is_value, cells)) < len(cells)


def _is_note(cells: list[str], width: int, numeric: list[int]) -> bool:
    if not any(_at(cells, numeric)):
        return True
    if cells[0] == "" or is_value(cells[0]) or _counts_up(_at(cells, numeric)):
        return False
    is_short = not all(_at(cells, numeric))
    has_other_width = is_short or any(cells[width:])
    has_prose = not all(map(is_value, filter(None, _at(cells, numeric))))
    return has_other_width and (has_prose or cells[0].endswith((":", "=")))


def _could_name(cells: list[str], numeric: list[int], body: list[Row]) -> bool:
    names = _at([""] * _lacks_index_name(cells, numeric, body) + cells, numeric)
    unnamed_first = numeric[0] == 0 and len(numeric) > 1
    is_too_long = bool(body) and sum(map(bool, cells)) > len(body[0][1]) + 1
    return all(names[unnamed_first:]) and not is_too_long and not any(map(is_number, names))


def _splits_decimals(names: list[str], body: list[Row]) -> bool:
    """Whether rows such as 1,5,2,25 stand under two names."""
    if not body or not 1 < len(names) < len(body[0][1]) <= 2 * len(names):
        return False
    return not any("." in cell for _, cells in body for cell in cells)


def _rank(row: Row) -> tuple[int, int]:
    return sum(bool(LABEL_NAME.fullmatch(cell)) for cell in row[1]), len(set(row[1]))


def _lacks_index_name(cells: list[str], numeric: list[int], body: list[Row]) -> bool:
    """R, and pandas with spaces, write one name fewer than there are columns."""
    below = [row for _, row in body if row is not cells]
    if not below or len(cells) != len(below[0]) - 1 or not below[0][-1]:
        return False
    return numeric[0] > 0 or _counts_up([row[0] for row in below])


def _counts_up(cells: list[str], starts: tuple[int, ...] = (0, 1)) -> bool:
    counts = ([str(start + at) for at in range(len(cells))] for start in starts)
    return len(cells) > 1 and cells in counts


def _is_numeric_header(body: list[Row], numeric: list[int], options: Options) -> bool:
    """Whether a first row with numbers in it names the columns. If that is unclear, ask."""
    if len(body) < 2:
        return False
    line, cells = body[0]
    if _counts_up(cells) and _lacks_index_name(cells, numeric, body):
        return True
    numbers = [cell for cell in _at(cells, numeric) if is_number(cell)]
    words = [cell for cell in cells[: numeric[-1] + 2] if not is_number(cell)]
    if len(cells) <= numeric[-1] or not numbers:
        return False
    first = np.array([parse_either(cell) for cell in numbers], dtype=float)
    rising = bool((np.diff(first) > 0).all())
    recurring = {cell for _, row in body[1:] for cell in row}
    if rising and any(LABEL_NAME.fullmatch(word) and word not in recurring for word in words):
        return True
    from_zero = numbers == ["0"] or _counts_up(numbers, starts=(0,))
    if cells[0] == "" and "" not in (row[0] for _, row in body[1:]):
        return from_zero or _counts_up(numbers) or (len(first) > 2 and is_even(first))
    if len(numbers) < len(numeric):
        return _counts_up(numbers) and not any(map(is_value, words)) and len(numbers) > 2
    below = np.array([list(map(parse_either, _at(row, numeric))) for _, row in body[1:]], float)
    verdict = _judge_numbers(first, below, from_zero, _counts_up(numbers), options.plain)
    if verdict is None:
        raise InputError(
            f"Line {line}, {quoted(' '.join(numbers))}, may be a header or values. "
            + options.advice("header", "true or false", "true")
        )
    return verdict


def _judge_numbers(
    first: np.ndarray, below: np.ndarray, from_zero: bool, counts_up: bool, plain: bool
) -> bool | None:
    """True for a header, False for values, None for either."""
    count = len(first)
    nonzero = below[np.isfinite(below) & (below != 0)]
    over_reals = nonzero.size > 0 and np.mean(nonzero != np.round(nonzero)) > 0.5
    stands_out = count >= 8 and not is_even(below[0])
    if from_zero:  # What pandas writes by default.
        if np.array_equal(below[0], first + count):
            return False  # The count goes on.
        if count > 2:
            return True if over_reals or stands_out else None
        return None if over_reals and not plain else False
    if counts_up and over_reals and stands_out:
        return True
    if plain or count < 4 or not _is_monotone(first):
        return False
    # Times or wavelengths: evenly spaced, far from every value, or in an order that no signal has.
    is_axis = is_even(first) and (stands_out or (counts_up and over_reals))
    is_far = nonzero.size > 0 and np.abs(first).min() > 10 * np.abs(nonzero).max()
    is_unlike = count >= 8 and len(below) > 2 and not any(map(_is_monotone, below))
    return None if is_axis or is_far or is_unlike else False


def _is_monotone(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def is_even(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.02, atol=0))
