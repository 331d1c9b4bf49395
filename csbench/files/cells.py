"""The cells of a table: which are numbers, under which decimal mark."""

import re
from collections.abc import Iterable

from csbench.core.errors import InputError
from csbench.files.reading import Options, quoted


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
# A number with a unit, a currency, brackets or stray marks: a spoilt value rather than a label.
_DECORATED = re.compile(
    r"[-+−–(\[{<>~≈$€£¥'=\s]*[.,]?\d([\d.,'\s]*\d)?(e[-+]?\d+)?"
    r"(\s*[^\W\d_]{1,3}|[-%°$€£)\]};.,*\s]*)",
    re.I,
)
_DATE = re.compile(r"\d{1,4}\.\d\d?\.\d{2,4}")


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def is_complex(cell: str) -> bool:
    return len(cell) <= 80 and bool(_COMPLEX.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether a cell is a number, or stands where one was meant."""
    if is_number(cell) or is_missing(cell):
        return True
    if len(cell) > 80 or _DATE.fullmatch(cell):
        return False
    return is_complex(cell) or bool(_DECORATED.fullmatch(cell))


def parse(cell: str, decimal: str) -> float | None:
    if not _NUMBER[decimal].fullmatch(cell):
        return None
    mark = "." if decimal == "point" else ","
    plain = re.sub(rf"[^\d{mark}eEdD+-]", "", cell.replace("−", "-"))
    return float(plain.replace(",", ".").lower().replace("d", "e"))


def parse_either(cell: str) -> float | None:
    value = parse(cell, "point")
    return parse(cell, "comma") if value is None else value


def fault(cell: str, decimal: str) -> str:
    """Why a cell is not a finite number, and what to do."""
    if not cell:
        return "is empty. Fill it in or remove the row."
    if is_complex(cell):
        return f"is complex, {quoted(cell)}. Save real values."
    if is_number(cell) and parse(cell, decimal) is None:
        return f"is {quoted(cell)}, but the decimal mark is a {decimal}. Use one mark throughout."
    return f"is {quoted(cell)}, not a finite number. Correct it or remove the row."


def decimal_mark(rows: Iterable[tuple[int, list[str]]], delimiter: str, options: Options) -> str:
    """The mark that the first telling number uses. 1.234 and 1,234 tell nothing."""
    doubtful = None
    # Where semicolons part the cells, a point may well part thousands.
    marks = ",." if delimiter == ";" else ","
    for line, cells in rows:
        joined = "".join(cells)
        if "," not in joined and "." not in joined:
            continue
        for cell in map(str.strip, cells):
            fits = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
            if len(fits) == 1:
                return fits[0]
            if fits and not doubtful and any(mark in cell for mark in marks):
                doubtful = f"On line {line}, {cell} may have a decimal or a thousands mark. "
    if doubtful:
        raise InputError(doubtful + options.advice("decimal", "point or comma", "comma"))
    return "point"
