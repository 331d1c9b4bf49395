"""Tables whose columns have types: pandas' DataFrames and Parquet. The rules are those of text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from csbench.files.options import Options, Stored, import_extra
from csbench.files.table import read_table
from csbench.files.table_cells import MISSING, NUMBER, as_text, parsed
from csbench.files.table_layout import Cells

if TYPE_CHECKING:
    import pandas as pd


def read_parquet(file: BinaryIO, options: Options) -> Stored:
    parquet = import_extra("pyarrow.parquet", "parquet", "Parquet").ParquetFile(file)
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    counts = (group.column(at).num_values for group in groups for at in range(group.num_columns))
    options.check_bytes(8 * sum(counts), "Its values would take")
    return read_typed(parquet.read(use_threads=False).to_pandas(use_threads=False), options)


def read_typed(frame: pd.DataFrame, options: Options) -> Stored:
    """The names are line 1, and the index only names the rows. Numbers never become text."""
    columns = list(_spread(frame, "", options))
    options.check_shape(shape := (1 + len(frame), len(columns)))
    typed = {at: x for at, (_, x) in enumerate(columns) if x.dtype.kind in "biufc"}
    texts, is_text = np.full(shape, np.array("NaN", object)), np.ones(shape, bool)
    texts[0], is_text[1:, [*typed]] = [name for name, _ in columns], False
    for at in set(range(shape[1])) - {*typed}:
        texts[1:, at] = columns[at][1].astype(object).fillna("NaN")
    (spelled,), decimal = as_text([texts[is_text].tolist()], options)
    found, found_kinds = parsed(spelled, decimal)
    is_complex = found.dtype.kind == "c" or any(x.dtype.kind == "c" for x in typed.values())
    numbers = np.empty(shape, complex if is_complex else float)
    for at, column in typed.items():
        numbers[1:, at] = column.to_numpy(numbers.dtype, na_value=np.nan)
    kinds = np.where(np.isfinite(numbers), np.int8(NUMBER), np.int8(MISSING))
    texts[is_text], numbers[is_text], kinds[is_text] = spelled, found, found_kinds
    index = np.array(["", *(name if isinstance(name, str) else "" for name in frame.index)])
    lines, lengths = np.arange(shape[0]) + 1, np.full(shape[0], shape[1])
    at = int(frame.columns.tolist() == list(range(shape[1])))  # pandas' numbers are no header.
    header = options.header or 1
    if header == "auto" or header is True:
        header = "auto" if at else True
    cells = Cells(
        texts[at:], numbers[at:], kinds[at:], lines[at:], lengths[at:], index[at:], decimal
    )
    return read_table(cells, replace(options, header=header))


def _spread(frame: pd.DataFrame, stem: str, options: Options) -> Iterator[tuple[str, pd.Series]]:
    """The named columns. One of lists or of records, a signal a cell, becomes several."""
    for name, column in frame.items():
        cells = column.tolist() if column.dtype.kind == "O" else []
        if nested := [x for x in cells if isinstance(x, list | tuple | dict | np.ndarray)]:
            options.check_shape((len(cells), max(map(len, nested))))
            kind = type(nested[0])
            rows: list = [x if isinstance(x, kind) else {} if kind is dict else () for x in cells]
            yield from _spread(type(frame)(rows), f"{stem}{name}{'.' * (kind is dict)}", options)
        else:
            yield f"{stem}{name}", column
