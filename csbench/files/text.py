"""From the bytes of a text file to rows of cells: encoding, comments and delimiter."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from csbench.core.errors import InputError
from csbench.files.cells import is_number, is_value
from csbench.files.reading import Options, say

Row = tuple[int, list[str]]  # A line's number, from 1, and its cells.

_DELIMITERS = "\t;|, "  # A space stands for any run of white space.
# Digits are the same in every code page, and Latin-1 takes the bytes that cp1252 leaves undefined.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
# A spreadsheet's #N/A, or a label such as #1, begins a row and not a comment.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?]|(#{2,}|\w+)[,;\t])|%|//|```)")


@dataclass(frozen=True)
class Text:
    """A file's lines, with comments blanked so that line numbers stay true."""

    lines: list[str]
    delimiter: str

    def rows(self) -> Iterator[Row]:
        """The rows that are not blank."""
        reader = _reader(self.lines, self.delimiter)
        previous = 0
        for cells in reader:
            line, previous = previous + 1, reader.line_num
            if previous > line and any(map(_swallows_rows, cells)):
                raise InputError(f"Line {line} opens a quotation mark and does not close it.")
            # A lone "" is how pandas writes a missing value in a single column.
            if len(cells) == 1 or any(map(str.strip, cells)):
                yield line, cells


def decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # Columns of numbers look like noise to a detector of prose, so no reading is too noisy.
    return str(from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf).best())


def split_text(content: bytes, options: Options) -> Text:
    text = decode(content)
    lines = text.rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0], re.IGNORECASE)
    if declared:
        lines[0] = ""
    comments = []
    for at, line in enumerate(lines):
        if _COMMENT.match(line):
            comments.append(line)
            lines[at] = ""
        elif line.isspace():
            lines[at] = ""
    _require_one_octave_matrix(comments)
    if comments:
        say(f"Skipped {len(comments):,} comment line{'s' * (len(comments) > 1)}.")
    return Text(lines, declared[1] if declared else _delimiter(lines, options))


def _reader(lines: list[str], delimiter: str) -> "csv._reader":  # type: ignore[name-defined]
    tidy = (line.replace("\t", " ").strip() for line in lines) if delimiter == " " else lines
    return csv.reader((line + "\n" for line in tidy), delimiter=delimiter, skipinitialspace=True)


def _delimiter(lines: list[str], options: Options) -> str:
    """The delimiter that leaves the fewest numbers stuck together, in lines from all over."""
    filled = [line for line in lines if line]
    spread = filled[:: len(filled) // 30 + 1]
    sample = [line[:2000] for line in spread if re.search(r"\d", line)]
    if options.decimal == "auto" and _may_be_one_column(spread):
        raise InputError(
            "It may be one column with decimal commas, or two of whole numbers. "
            + options.advice("decimal", "comma for one, or point for two", "comma")
        )

    def flaws(delimiter: str) -> tuple[int, ...]:
        stuck = split = words = spoilt = 0
        for line in sample:
            cells = [cell.strip() for cell in next(_reader([line], delimiter))]
            others = [cell for cell in cells if not is_number(cell)]
            stuck += sum(map(_holds_numbers, others))
            split += len(cells) > 1 and len(others) < len(cells)
            words += sum(not is_value(cell) for cell in others)
            spoilt += len(others)
        return stuck, -split, words, spoilt

    is_quoted = any('",' in line or ',"' in line for line in sample)
    commas_are_decimal = options.decimal == "comma" and not is_quoted
    return min(_DELIMITERS.replace(",", "") if commas_are_decimal else _DELIMITERS, key=flaws)


def _may_be_one_column(lines: list[str]) -> bool:
    """Lines such as 1,5 are two columns, unless one name heads them or they lack that look."""
    has_one_name = bool(lines) and "," not in lines[0]
    body = [line.strip() for line in lines[has_one_name:]]
    if not all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in body):
        return False
    odd = any(re.search(r"^-0,|,0\d|^[^,]+$", line) for line in body)
    return any("," in line for line in body) and (has_one_name or odd)


def _holds_numbers(cell: str) -> bool:
    return sum(map(is_number, re.split(r"[\t;|, ]+", cell))) > 1


def _swallows_rows(cell: str) -> bool:
    return any(map(_holds_numbers, cell.split("\n")[1:]))


def _require_one_octave_matrix(comments: list[str]) -> None:
    """Octave's text format hides names and shapes in comments."""
    types = [line for line in comments if line.startswith("# type: ")]
    if comments and comments[0].startswith("# Created by Octave"):
        has_more_axes = any(line.startswith("# ndims: ") for line in comments)
        if types != ["# type: matrix"] or has_more_axes:
            raise InputError("It is in Octave's text format. Write it with `save -v7`.")
