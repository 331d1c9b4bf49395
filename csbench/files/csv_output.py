"""CSV output in which users' text stays text, and file names made from such text."""

import csv
import hashlib
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from csbench.core.atomic import as_bytes

# A spreadsheet runs a cell that starts like this. Apostrophes count, so that `unescape` is exact.
_FORMULA = re.compile(r"['\s]*[=+\-@\t\r]")


def escape(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """None is an empty cell, and floats keep all their digits."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(escape, columns))
    writer.writerows([escape(row.get(column)) for column in columns] for row in rows)
    return buffer.getvalue()


def file_stem(text: str) -> str:
    """The text itself if every file system takes it; else a readable part of it, and a hash."""
    safe = re.sub(r"[^a-z0-9_=,.-]+", "_", text.lower())[:80].strip("._-")
    return (
        text
        if text and safe == text
        else f"{safe}-{hashlib.sha256(as_bytes(text)).hexdigest()[:8]}"
    )
