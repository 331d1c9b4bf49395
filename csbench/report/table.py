"""A table, and its forms as CSV, Markdown, LaTeX and plain text."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from csbench.files.spreadsheet import csv_text
from csbench.report import latex, words

MAX_LINES = 300
TERMINAL_WIDTH = 100
# LaTeX wraps the text of a column that is wider than this many characters.
LATEX_WIDTH = 32


@dataclass(frozen=True)
class Column:
    """How a column is shown. `cell` gets a line of the table as a dict."""

    heading: str
    cell: Callable[[dict[str, Any]], str]
    is_text: bool = False


def text(name: str, heading: str | None = None, is_text: bool = True) -> Column:
    def cell(line: dict[str, Any]) -> str:
        return words.MISSING if pd.isna(line[name]) else words.level(line[name])

    return Column(heading or words.name(name), cell, is_text)


def count(name: str, heading: str | None = None) -> Column:
    return text(name, heading, is_text=False)


def number(
    name: str, heading: str | None = None, signed: bool = False, is_mse: bool = False
) -> Column:
    """With its interval, if the table has the column NAME_high.

    An MSE spans decades. Other scores are near 1, and line up best with three decimals.
    """

    def cell(line: dict[str, Any]) -> str:
        half_width = line.get(f"{name}_high", np.nan) - line[name]
        return words.number(line[name], half_width, signed, decimals=5 if is_mse else 3)

    return Column(heading or words.name(name), cell)


@dataclass(frozen=True, eq=False)
class Table:
    """The CSV holds all of `frame`, with every digit; the other forms show `columns`."""

    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    columns: list[Column] = field(default_factory=list)

    def lines(self, limit: int = MAX_LINES) -> list[list[str]]:
        shown = self.frame.head(limit).to_dict("records")
        return [[column.cell(line) for column in self.columns] for line in shown]

    def omitted(self, limit: int = MAX_LINES) -> str:
        more = len(self.frame) - limit
        return f"{words.counted(more, 'more line')} in the CSV file." if more > 0 else ""

    def as_csv(self) -> str:
        return frame_as_csv(self.frame)

    def as_markdown(self) -> str:
        headings = [_markdown(column.heading) for column in self.columns]
        rule = [":--" if column.is_text else "--:" for column in self.columns]
        body = [[_markdown(cell) for cell in line] for line in self.lines()]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in (headings, rule, *body))
        return f"{grid}\n\n{_markdown(f'{self.caption} {self.omitted()}'.strip())}\n"

    def as_latex(self) -> str:
        headings, lines = [column.heading for column in self.columns], self.lines()
        widths = [max(map(len, cells)) for cells in zip(headings, *lines, strict=True)]
        layout = "".join(
            "p{9em}" if width > LATEX_WIDTH else "l" if column.is_text else "r"
            for column, width in zip(self.columns, widths, strict=True)
        )
        return latex.tabular(layout, headings, lines, self.caption, self.omitted())

    def as_text(self, limit: int) -> str:
        """Labels are shortened until the table fits a terminal, or they would say too little."""
        whole = [[column.heading for column in self.columns], *self.lines(limit)]
        for length in (60, 40, 30, 24, 20, 16, 13):
            # No number is longer than 28 characters, and none may be cut.
            limits = [length if column.is_text else max(length, 28) for column in self.columns]
            lines = [list(map(words.shortened, line, limits)) for line in whole]
            lines[0] = [words.shortened(heading, max(length, 16)) for heading in whole[0]]
            widths = [max(map(_width, cells)) for cells in zip(*lines, strict=True)]
            if sum(widths) + 2 * (len(widths) - 1) <= TERMINAL_WIDTH:
                break

        def padded(cell: str, column: Column, width: int) -> str:
            space = " " * (width - _width(cell))
            return cell + space if column.is_text else space + cell

        shown = ["  ".join(map(padded, line, self.columns, widths)).rstrip() for line in lines]
        more = len(self.frame) - limit
        return "\n".join([*shown, *([f"... and {more:,} more lines"] if more > 0 else [])])


def frame_as_csv(frame: pd.DataFrame) -> str:
    cells = frame.astype(object).where(frame.notna(), None)
    return csv_text(list(cells.columns), cells.to_dict("records"))


def _markdown(cell: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", words.one_line(cell))


def _width(cell: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in cell)
    return len(cell) + wide - sum(bool(unicodedata.combining(character)) for character in cell)
