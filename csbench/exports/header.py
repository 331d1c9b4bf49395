"""An instrument as a C99 header, with a table of integers and an encoder."""

import re
import textwrap
import zlib
from pathlib import Path

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.exports.new_files import write_new
from csbench.pipeline.encoder import encoder_of
from csbench.pipeline.instrument import Instrument

TYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32")


def write_header(instrument: Instrument, path: Path, samples: str) -> str:
    """`samples` is the type of the device's raw samples."""
    encoder, limits = encoder_of(instrument), np.iinfo(validate.choice("samples", samples, TYPES))
    table, thresholds = encoder.table, encoder.thresholds
    if not limits.min <= encoder.padding.min() <= encoder.padding.max() <= limits.max:
        raise InputError(f"The signals' baseline does not fit samples={samples}. Use a wider type.")
    largest = encoder.largest_sum(max(limits.max, -limits.min))
    # No name in C may start with a digit, and those with an underscore are the compiler's.
    name = re.sub(r"^(?![a-z])", "encoder_", re.sub(r"\W", "_", path.stem.lower(), flags=re.ASCII))
    text = _TEMPLATES.get_template("encoder.h.jinja").render(
        name=name,
        NAME=name.upper(),
        instrument=instrument,
        gain=encoder.gain,
        padding=encoder.padding.astype(np.int64),
        table=table,
        tables=min(_index_lists(table), {"table": table}, key=_size),
        thresholds=thresholds,
        sample_type=f"{samples}_t",
        sum_type="int32_t" if largest < 2**31 else "int64_t",
    )
    # With one guard for both, a second header of this name would silently stand for the first.
    write_new(path, text.replace("@CHECKSUM@", f"{zlib.crc32(text.encode()):08X}"))
    sent = f"codes of {thresholds.top.bit_length()} bits" if thresholds else "sums"
    return (
        f"Wrote an encoder of {table.shape[1]} samples into {len(table)} {sent} to {path}\n"
        f"The matrix is {encoder.gain:.17g} times its table. With a codec of the same source, "
        f"recover a signal from the {sent.split()[0]} of its blocks:\n"
        f"  codec.recover_whole(codec.from_codes({sent.split()[0]}, shape), shape)"
    )


def _index_lists(table: np.ndarray) -> dict[str, np.ndarray]:
    rows, columns = np.nonzero(table)
    lists = {"starts": np.searchsorted(rows, np.arange(len(table) + 1)), "columns": columns}
    return lists if (table[rows, columns] == 1).all() else lists | {"weights": table[rows, columns]}


def _size(tables: dict[str, np.ndarray]) -> int:
    return sum(each.size * np.dtype(_smallest_type(each)).itemsize for each in tables.values())


def _smallest_type(values: ArrayLike) -> str:
    low, high = np.min(values), np.max(values)
    return next(t for t in TYPES if np.iinfo(t).min <= low and high <= np.iinfo(t).max)


def _listed(values: np.ndarray) -> str:
    """An array's initialiser, without its outer braces."""
    if values.ndim == 2:
        return ",\n".join(f"    {{{_listed(row).lstrip()}}}" for row in values)
    return textwrap.indent(textwrap.fill(", ".join(map(str, values.tolist())), 92), "    ")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("csbench.exports", "."),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {"listed": _listed, "smallest_type": _smallest_type}
