"""A table, and its forms as CSV, Markdown, LaTeX and plain text."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import rich.console
import rich.table

from csbench.files.csv_output import csv_text
from csbench.report import latex, words

MAX_LINES = 300
TERMINAL_WIDTH, TERMINAL_LABEL = 100, 25
# LaTeX wraps the text of a column that is wider than this many characters.
LATEX_WIDTH = 32


@dataclass(frozen=True)
class Column:
    """How a column is shown. `cell` gets a line of the table as a dict.

    Cells that read as `bold` are set in bold.
    """

    heading: str
    cell: Callable[[dict[str, Any]], str]
    is_text: bool = False
    bold: str | None = None


def text(name: str, heading: str | None = None, is_text: bool = True) -> Column:
    def cell(line: dict[str, Any]) -> str:
        return words.MISSING if pd.isna(line[name]) else words.level(line[name])

    return Column(heading or words.name(name), cell, is_text)


def count(name: str, heading: str | None = None) -> Column:
    return text(name, heading, is_text=False)


def number(name: str, heading: str | None = None, signed: bool = False, score: str = "") -> Column:
    """With its interval, if the table has the column NAME_high.

    An MSE spans decades. Other scores line up best with three decimals. `score` is the one that
    a column of differences is in.
    """

    decimals = 5 if (score or name).startswith("mse") else 3

    def cell(line: dict[str, Any]) -> str:
        half_width = line.get(f"{name}_high", np.nan) - line[name]
        if (score or name).endswith("_db") and np.isfinite(line[name]):
            spread = f" ± {half_width:.2f}" if np.isfinite(half_width) else ""
            return f"{line[name]:{'+' * signed}.2f}{spread}"
        return words.number(line[name], half_width, signed, decimals)

    return Column(heading or words.name(name), cell)


@dataclass(frozen=True, eq=False)
class Table:
    """The CSV holds all of `frame`, with every digit; the other forms show `columns`.

    A terminal shows `in_brief` in its place, where a sentence says as much.
    """

    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    columns: list[Column] = field(default_factory=list)
    in_brief: str = ""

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
        body = [
            [
                f"**{_markdown(cell)}**" if cell == column.bold else _markdown(cell)
                for cell, column in zip(line, self.columns, strict=True)
            ]
            for line in self.lines()
        ]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in (headings, rule, *body))
        return f"{grid}\n\n{_markdown(f'{self.caption} {self.omitted()}'.strip())}\n"

    def as_latex(self) -> str:
        headings, lines = [column.heading for column in self.columns], self.lines()
        widths = [max(map(len, cells)) for cells in zip(headings, *lines, strict=True)]
        layout = "".join(
            "p{9em}" if width > LATEX_WIDTH else "l" if column.is_text else "r"
            for column, width in zip(self.columns, widths, strict=True)
        )
        bold = [column.bold for column in self.columns]
        return latex.tabular(layout, headings, lines, bold, self.caption, self.omitted())

    def as_text(self, limit: int) -> str:
        """Where the terminal is too narrow, headings and labels wrap. No number is ever cut."""
        lines, grid = self.lines(limit), rich.table.Table(box=None, pad_edge=False)
        for place, column in enumerate(self.columns):
            widest = max((len(line[place]) for line in lines), default=0)
            grid.add_column(
                words.shortened(words.one_line(column.heading), 2 * TERMINAL_LABEL),
                justify="left" if column.is_text else "right",
                width=None if column.is_text else max(widest, min(len(column.heading), 15)),
                no_wrap=False,
                overflow="fold",
            )
        for line in lines:
            grid.add_row(*(words.shortened(cell, TERMINAL_LABEL) for cell in line))
        text = io.StringIO()
        plain = {"markup": False, "emoji": False, "color_system": None, "force_jupyter": False}
        rich.console.Console(file=text, width=TERMINAL_WIDTH, **plain).print(grid)  # type: ignore[arg-type]
        shown = [line.rstrip() for line in text.getvalue().splitlines()]
        more = len(self.frame) - limit
        return "\n".join([*shown, *([f"... and {more:,} more lines"] if more > 0 else [])])


def frame_as_csv(frame: pd.DataFrame) -> str:
    cells = frame.astype(object).where(frame.notna(), None)
    return csv_text(list(cells.columns), cells.to_dict("records"))


def _markdown(cell: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", words.one_line(cell))
