"""Tables as text: from bytes to rows of cells, past the encoding, comments and delimiter."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from csbench.core.errors import InputError
from csbench.files.options import Options, Stored, quoted
from csbench.files.table import read_table
from csbench.files.table_cells import SPOILT, Row, decimal_mark, is_number, parse
from csbench.files.table_layout import cells_of

_DELIMITERS = "\t;|, "  # A space stands for any run of white space.
# Digits are the same in every code page, and a few names are too little to tell the pages apart.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# A spreadsheet's #N/A, or a label such as #1, begins a row and not a comment.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?]|(#{2,}|\w+)[,;\t])|%|//|```)")


def decode(content: bytes) -> str:
    import chardet

    found = chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)
    return content.decode(found["encoding"] or "utf-8", "backslashreplace")


def read_text(file: BinaryIO, options: Options) -> Stored:
    lines = decode(file.read()).rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0], re.IGNORECASE)
    marked = {at: line for at, line in enumerate(lines) if _COMMENT.match(line)}
    for at in [*marked, 0] if declared else marked:
        lines[at] = ""  # Blanked and not removed, so that line numbers stay true.
    filled = [line for line in lines if line.strip()] or list(marked.values())
    sample = filled[:: len(filled) // 30 + 1]
    delimiter = declared[1] if declared else _delimiter(sample, options)
    typical = _split(sample[len(sample) // 2], delimiter, None) if sample else []
    options.check_shape((len(filled), len(typical)))
    # A line such as "#7 oak,1,2" is a row if it is built like the others, with a label first.
    for at, line in marked.items():
        cells = _split(line, delimiter, None)
        if len(cells) == len(typical) and _count(cells[1:]) >= max(_count(typical[1:]), 1):
            is_row = not line.lstrip().startswith("# ") and not is_number(typical[0])
            lines[at], verb = (line, "Kept") if is_row else ("", "Skipped")
            options.guess(f"{verb} line {at + 1}, {quoted(line)}, which may be a comment.")
    # NumPy writes a header as a comment, just above the first row.
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    names = _split(header := marked.get(first - 1, "").lstrip("#% "), delimiter, None)
    if len(names) == _count(_split(lines[first], delimiter, None)) > 1 and not _count(names):
        lines[first - 1] = header

    rows = list(_rows(lines, delimiter))
    marks = ",." if delimiter == ";" else ","  # Between semicolons, a point may part thousands.
    signs = '"' if delimiter == "," else marks
    has_choice = any(sign in "".join(lines) for sign in signs)
    decimal = decimal_mark(rows if has_choice else [], marks, options)
    return read_table(cells_of(rows, decimal, options), options, is_spaced=delimiter == " ")


def _reader(lines: Iterable[str], delimiter: str) -> "csv._reader":  # type: ignore[name-defined]
    tidy = (line.replace("\t", " ").strip() for line in lines) if delimiter == " " else lines
    ended = ("" if line.isspace() else line + "\n" for line in tidy)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True)


def _split(line: str, delimiter: str, most: int | None = 2000) -> list[str]:
    return [cell.strip() for cell in next(_reader([line[:most]], delimiter))]


def _count(cells: Iterable[str]) -> int:
    return sum(map(is_number, cells))


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    reader, last = _reader(lines, delimiter), 0
    try:
        for cells in reader:
            line, last = last + 1, reader.line_num
            if last > line and any(re.search(r"\n.*\d[\t;|, ]+-?\d", cell) for cell in cells):
                raise InputError(f"Line {line} opens a quotation mark and does not close it.")
            if cells:
                yield line, tuple(cells)  # The garbage collector would revisit lists.
    except csv.Error:
        raise InputError(
            f"Line {last + 1} has too long a cell. Check its delimiters and quotation marks."
        ) from None


def _delimiter(sample: list[str], options: Options) -> str:
    """The delimiter that leaves the fewest numbers stuck together, in lines from all over."""
    if options.decimal == "auto" and _may_split_decimals(sample, options):
        raise InputError(
            "Its commas may be both delimiters and decimal marks: if so, save it with semicolons. "
            + options.advice("decimal", "comma for one column, or point for whole numbers", "comma")
        )

    def flaws(delimiter: str) -> tuple[int, ...]:
        rows = [
            _split(line, delimiter) for line in sample if options.targets or re.search(r"\d", line)
        ]
        rows = rows[len(rows) // 3 :]  # Past any title.
        others = [cell for cells in rows for cell in cells if not is_number(cell)]
        stuck = sum(_count(re.split(r"[\t;|, ]+", cell)) > 1 for cell in others)
        may_be_text = options.targets and delimiter != " "
        split = sum(len(cells) > 1 and (may_be_text or _count(cells) > 0) for cells in rows)
        return stuck, -split, sum(parse(cell, "point")[1] > SPOILT for cell in others), len(others)

    is_quoted = any('",' in line or ',"' in line for line in sample)
    commas_are_decimal = options.decimal == "comma" and not is_quoted
    return min(_DELIMITERS.replace(",", "") if commas_are_decimal else _DELIMITERS, key=flaws)


def _may_split_decimals(lines: list[str], options: Options) -> bool:
    """Whether lines such as 1,5,2,25 have too few names, or digits such as 1,05."""
    if len(lines) < 2 or not all(re.fullmatch(r"-?\d+(,-?\d+)*", x.strip()) for x in lines[1:]):
        return False
    names, cells = lines[0].count(",") + 1, max(line.count(",") + 1 for line in lines[1:])
    is_header = options.header is not False and not _count(lines[0].split(","))
    is_odd = cells == 2 and any(re.search(r"^-0,|,0\d|^[^,]+$", line) for line in lines[1:])
    return is_odd or (is_header and names < cells <= 2 * names)
