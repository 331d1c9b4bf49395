"""What a table's cell holds: a number, under which decimal mark, a gap or text."""

import contextlib
import math
import re
from array import array
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import repeat

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options, quoted

Row = tuple[int, Sequence[str]]  # A line's number, from 1, and its cells.

# What a cell holds. A spoilt one is a number with a unit or stray marks, and not a label.
NUMBER, MISSING, SPOILT, EMPTY, TEXT = range(5)


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}'’\u00a0\u2009\u202f]\d{{3}})+"
    digits = rf"(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    return re.compile(rf"[-+−]?{digits}(?:[eE][-+−]?\d+|[dD][-+]\d+)?")


_NUMBER = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
_MISSING = re.compile(
    r"[-+]?(nan|inf|infinity|∞)|n/?a|<na>|null|none|missing|[-–—?.]|#n/a|#[a-z/0]+[!?]|#{3,}", re.I
)
_PART = r"[\d.,]+(e[-+]?\d+)?"
_COMPLEX = re.compile(rf"\(?[-+]?({_PART}\s*[-+]\s*-?)?{_PART}\s*\*?(i|j|im)\)?", re.I)
_DECORATED = re.compile(
    r"(?!\d{1,4}\.\d\d?\.\d{2,4}$)"  # A date is a label.
    r"[-+−–(\[{<>~≈$€£¥'=\s]*[.,]?\d([\d.,'\s]*\d)?(e[-+]?\d+)?"
    r"(\s*[^\W\d_]{1,3}|[-%°$€£)\]};.,*\s]*)",
    re.I,
)


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), _COMPLEX))


def parse(cell: str, decimal: str) -> tuple[complex, int]:
    """A stripped cell's value, or NaN, and its kind."""
    if not cell or _MISSING.fullmatch(cell):
        return math.nan, MISSING if cell else EMPTY
    if cell[0].isalpha() or len(cell) > 80:
        return math.nan, TEXT
    if _NUMBER[decimal].fullmatch(cell):
        digits = re.sub(rf"[^\d{'.' if decimal == 'point' else ','}eEdD+−-]", "", cell)
        value = float(digits.translate(str.maketrans("−,dD", "-.ee")))
        return (value, NUMBER) if math.isfinite(value) else (math.nan, SPOILT)
    if _COMPLEX.fullmatch(cell):  # As 1+2i or (1+2j).
        plain = re.sub(r"[\s*]", "", cell.lower().replace(",", ".")).replace("+-", "-")
        with contextlib.suppress(ValueError):
            return complex(re.sub("im?", "j", plain)), NUMBER
        return math.nan, SPOILT
    return math.nan, SPOILT if _DECORATED.fullmatch(cell) else TEXT


def parsed(cells: list[str], decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """The values and kinds of many cells. Those that are not plain numbers are stripped."""
    texts = map(str.replace, cells, repeat("_"), repeat("?"))  # To Python, 1_0 is ten.
    for old, new in [(".", "?"), (",", ".")] if decimal == "comma" else []:
        texts = map(str.replace, texts, repeat(old), repeat(new))
    plain = array("d")
    while len(plain) < len(cells):
        try:
            plain.extend(map(float, texts))  # After an error, it goes on with the next cell.
        except ValueError:
            plain.append(math.nan)
    values, kinds = np.array(plain), np.full(len(cells), NUMBER, np.int8)
    for at in np.flatnonzero(~np.isfinite(values)).tolist():
        cells[at] = cells[at].strip()
        value, kinds[at] = parse(cells[at], decimal)
        values = values.astype(complex, copy=False) if isinstance(value, complex) else values
        values[at] = value
    return values, kinds


def as_text(rows: list[list], options: Options) -> tuple[list[list[str]], str]:
    """Cells that have types, spelled exactly, with the decimal mark of any that are text."""
    texts = ([cell for cell in row if isinstance(cell, str)] for row in rows)
    decimal = decimal_mark(enumerate(texts, start=1), ",", options)

    def spelled(cell: object) -> str:
        if isinstance(cell, float | np.floating | Decimal):
            return str(cell).replace(".", ",") if decimal == "comma" else str(cell)
        return str(int(cell) if isinstance(cell, bool) else cell)

    return [[*map(spelled, row)] for row in rows], decimal


def entries(
    texts: Iterable[str], values: np.ndarray, kinds: np.ndarray, places: Sequence[str]
) -> np.ndarray:
    """Targets or groups: floats if all are numbers, else text. `places` name them in a message."""
    words = np.array([" ".join(text.split()) for text in texts], str)
    is_class = (np.strings.lower(words) == "none") & (TEXT in kinds)
    if (gaps := np.isin(kinds, (MISSING, EMPTY)) & ~is_class).any():
        raise InputError(f"{places[gaps.argmax()]} has no target or group. Give each signal one.")
    if (is_number := kinds == NUMBER).all():
        return values.real
    if is_number.mean() > 0.5 and (values.real[is_number] % 1).any():  # These are no classes.
        at = is_number.argmin()
        raise InputError(f"{places[at]} has {quoted(str(words[at]))} among numbers. Correct it.")
    return words


def fault(cell: str, decimal: str) -> str:
    """Why a cell is not a finite number."""
    if is_number(cell) and not _NUMBER[decimal].fullmatch(cell):
        return f"is {quoted(cell)}, but the decimal mark is a {decimal}. Use one mark throughout."
    return f"is {quoted(cell)}, not a finite number." if cell else "is empty."


def decimal_mark(rows: Iterable[Row], doubtful_marks: str, options: Options) -> str:
    """The mark of most telling numbers, of the first hundred. 1.234 and 1,234 tell nothing."""
    if options.decimal != "auto":
        return options.decimal
    votes, doubt = [], None
    for line, cells in rows:
        for cell in (cell.strip() for cell in cells if "," in cell or "." in cell):
            fits = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
            votes += fits if len(fits) == 1 else []
            if len(votes) == 100:
                return max(_NUMBER, key=votes.count)
            if fits and not doubt and any(mark in cell for mark in doubtful_marks):
                doubt = f"On line {line}, {cell} may have a decimal or a thousands mark. "
    if doubt and not votes:
        raise InputError(doubt + options.advice("decimal", "point or comma", "comma"))
    return max(_NUMBER, key=votes.count)
