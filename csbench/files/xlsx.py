"""Excel's .xlsx. The rules are those of text."""

import warnings
import zipfile
from contextlib import closing
from typing import BinaryIO

from csbench.core.errors import InputError
from csbench.files.options import Options, Stored, listing
from csbench.files.table import read_table
from csbench.files.table_cells import as_text, is_number
from csbench.files.table_layout import cells_of


def read_xlsx(file: BinaryIO, options: Options) -> Stored:
    """The sheet that `variable` names, or else the only one with numbers."""
    import openpyxl

    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
    options.check_bytes(size, "Unpacked, it takes")

    def load(is_computed: bool) -> tuple[list[str], dict[str, dict]]:
        """The titles, and the wanted sheets' cells by place: those in use, or the formulas."""
        with (
            warnings.catch_warnings(action="ignore"),  # About styles and the like.
            closing(openpyxl.load_workbook(file, read_only=True, data_only=is_computed)) as book,
        ):
            sheets = {}
            for sheet in book.worksheets:
                if options.variable is None or sheet.title == str(options.variable):
                    sheet.reset_dimensions()  # Some programs declare a wrong size.
                    cells = (cell for row in sheet.iter_rows() for cell in row)
                    stored = filter(lambda x: x is not openpyxl.cell.read_only.EMPTY_CELL, cells)
                    sheets[sheet.title] = {
                        (x.row, x.column): "" if x.data_type == "str" else x.value for x in stored
                    }
            return [sheet.title for sheet in book.worksheets], sheets

    titles, sheets = load(is_computed=True)
    filled = [title for title, cells in sheets.items() if any(map(_is_number, cells.values()))]
    if len(filled := filled or [*sheets][:1]) != 1:
        found = "several sheets with numbers" if filled else f"no sheet {options.variable!r}"
        choices = filled or titles
        advice = options.advice(options.variable_option, f"one of: {listing(choices)}", choices[0])
        raise InputError(f"It has {found}. {advice}")
    cells = sheets[filled[0]]
    # A cell without a value is only formatted, or is a formula that no program has computed.
    if blanks := [place for place, value in cells.items() if value is None]:
        written = load(is_computed=False)[1][filled[0]]
        if formulas := {place: str(written[place]) for place in blanks if written[place]}:
            options.guess(
                f"Left out formulas with no stored value: {listing([*formulas.values()], 3)}. "
                "To compute them, open the file in a spreadsheet program and save it."
            )
        cells = {place: value for place, value in (cells | formulas).items() if value is not None}
    height, width = (max((place[axis] for place in cells), default=0) for axis in (0, 1))
    options.check_shape((height, width))
    rows = [[cells.get((y + 1, x + 1), "") for x in range(width)] for y in range(height)]
    texts, decimal = as_text(rows, options)
    return read_table(cells_of(list(enumerate(texts, start=1)), decimal, options), options)


def _is_number(value: object) -> bool:
    return is_number(str(value))
