"""Tables whose cells have types: Excel's .xlsx and Parquet. The rules are those of text."""

import warnings
import zipfile
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from typing import Any, BinaryIO

from csbench.core.errors import InputError
from csbench.files.options import Options, Stored, import_extra, listing, say
from csbench.files.table import read_rows
from csbench.files.table_cells import decimal_mark, is_number


def read_xlsx(file: BinaryIO, options: Options) -> Stored:
    """The sheet that `variable` names, or else the only one with numbers."""
    import openpyxl

    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
    options.check_bytes(size, "Unpacked, it takes")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles and the like.
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            titles = [sheet.title for sheet in book.worksheets]
            wanted = titles if options.variable is None else {str(options.variable)} & {*titles}
            sheets = {title: _sheet_rows(book[title], options) for title in wanted}
    filled = [title for title, rows in sheets.items() if _has_numbers(rows)] or [*sheets][:1]
    if len(filled) != 1:
        found = "several sheets with numbers" if filled else f"no sheet {options.variable!r}"
        choices = filled or titles
        advice = options.advice(options.variable_option, f"one of: {listing(choices)}", choices[0])
        raise InputError(f"It has {found}. {advice}")
    return _read(sheets[filled[0]], options)


def _sheet_rows(sheet: Any, options: Options) -> list[list[Any]]:
    sheet.reset_dimensions()  # Some programs declare a wrong size.
    rows = list(sheet.iter_rows(values_only=True))
    # A cell that is only formatted is stored too, however far away.
    while rows and set(rows[-1]) <= {None}:
        rows.pop()
    width = max((at + 1 for row in rows for at, x in enumerate(row) if x is not None), default=0)
    options.check_shape((len(rows), width))
    return [[*row, *[None] * (width - len(row))][:width] for row in rows]


def _has_numbers(rows: list[list[Any]]) -> bool:
    return any(is_number(str(cell)) for row in rows for cell in row)


def read_parquet(file: BinaryIO, options: Options) -> Stored:
    """The names are line 1. A column of lists, a signal a cell, is spread over columns."""
    parquet = import_extra("pyarrow.parquet", "parquet", "Parquet").ParquetFile(file)
    options.check_shape((parquet.metadata.num_rows, parquet.metadata.num_columns))
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    counts = (group.column(at).num_values for group in groups for at in range(group.num_columns))
    options.check_bytes(8 * sum(counts), "Its values would take")
    table = parquet.read(use_threads=False)
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    while (flat := table.flatten()).column_names != table.column_names:  # Records in a column.
        table = flat
    names, columns = list[str](), list[Any]()
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = column.to_pylist()
        if name in index:  # Kept as text, for it may name the rows.
            say(f"Dropped the index, {name}.")
            values = [x if isinstance(x, str) and not is_number(x) else "index" for x in values]
        width = max((len(value) for value in values if isinstance(value, list)), default=0)
        options.check_shape((len(values), width))
        names += [f"{name}{at}" for at in range(width)] or [name]
        padded = ([*(value or []), *[None] * width][:width] for value in values)
        columns += zip(*padded, strict=True) if width else [values]
    rows = [["NaN" if x is None else x for x in row] for row in zip(*columns, strict=True)]
    header = True if options.header == "auto" else options.header or 1
    return _read([names, *rows], replace(options, header=header))


def _read(rows: list[list[Any]], options: Options) -> Stored:
    """Numbers are spelled exactly, with the decimal mark of any that were stored as text."""
    texts = ([cell for cell in row if isinstance(cell, str)] for row in rows)
    decimal = decimal_mark(enumerate(texts, start=1), ",", options)

    def spelled(cell: Any) -> str:
        if isinstance(cell, float | Decimal):
            return str(cell).replace(".", ",") if decimal == "comma" else str(cell)
        return "" if cell is None else str(int(cell) if isinstance(cell, bool) else cell)

    lines = (tuple(map(spelled, row)) for row in rows)
    return read_rows(list(enumerate(lines, start=1)), decimal, options)
