"""A table, and its forms as CSV, Markdown, LaTeX and plain text."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from csbench.files.csv_output import csv_text
from csbench.report import latex
from csbench.report.formatting import MISSING, Bold, name_of, one_line, rounded, shortened, spelled
from csbench.report.study import Record

MAX_LINES = 300
TERMINAL_WIDTH = 100


@dataclass(frozen=True)
class Column:
    """How a column is shown. `cell` gets a line of the table."""

    heading: str
    cell: Callable[[Record], str]
    is_text: bool = False


def text(name: str, heading: str | None = None, is_text: bool = True, digits: int = 12) -> Column:
    def cell(line: Record) -> str:
        return MISSING if pd.isna(line[name]) else spelled(line[name], digits)

    return Column(heading or name_of(name), cell, is_text)


def count(name: str, heading: str | None = None, digits: int = 12) -> Column:
    return text(name, heading, False, digits)


def number(name: str, heading: str | None = None, signed: bool = False, score: str = "") -> Column:
    """With its interval, if the table has the column NAME_high. `score` is what it holds, if its
    name does not say. An MSE spans decades; other scores line up best with three decimals."""
    score = score or name

    def cell(line: Record) -> str:
        if isinstance(value := line[name], str):
            return value
        half_width = line.get(f"{name}_high", np.nan) - value
        if score.removesuffix("_validation").endswith("_db") and np.isfinite(value):
            spread = f" ± {half_width:.2f}" if np.isfinite(half_width) else ""
            return f"{value:{'+' * signed}.2f}{spread}"
        return rounded(value, half_width, signed, 5 if score.startswith("mse") else 3)

    return Column(heading or name_of(name), cell)


@dataclass(frozen=True, eq=False)
class Table:
    """The CSV holds all of `frame`, with every digit; the other forms show `columns`."""

    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    columns: list[Column]

    def lines(self, limit: int = MAX_LINES) -> list[list[str]]:
        shown = self.frame.head(limit).to_dict("records")
        return [[column.cell(line) for column in self.columns] for line in shown]

    def omitted(self, limit: int = MAX_LINES) -> str:
        more = len(self.frame) - limit
        return f"... and {more:,} more lines, which the CSV file has." if more > 0 else ""

    def as_csv(self) -> str:
        cells = self.frame.astype(object).where(self.frame.notna(), None)
        return csv_text(list(cells.columns), cells.to_dict("records"))

    def as_markdown(self) -> str:
        headings = [_markdown(column.heading) for column in self.columns]
        rule = [":--" if column.is_text else "--:" for column in self.columns]
        body = [list(map(_markdown, line)) for line in self.lines()]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in (headings, rule, *body))
        return f"{grid}\n\n{_markdown(f'{self.caption} {self.omitted()}'.strip())}\n"

    def as_latex(self) -> str:
        headings, is_text = [c.heading for c in self.columns], [c.is_text for c in self.columns]
        return latex.tabular(headings, self.lines(), is_text, self.caption, self.omitted())

    def as_text(self, limit: int) -> str:
        """Headings wrap, and labels shorten until the terminal holds them. No number is cut."""
        names = [shortened(one_line(column.heading), 50) for column in self.columns]
        headings = [textwrap.wrap(name, 15, break_long_words=False) for name in names]
        depth = max(map(len, headings))
        top = list(zip(*([""] * (depth - len(each)) + each for each in headings), strict=True))
        for longest in (60, 40, 25, 18):
            lines = [*top, *([shortened(c, longest) for c in line] for line in self.lines(limit))]
            widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
            if sum(widths) + 2 * (len(widths) - 1) <= TERMINAL_WIDTH:
                break
        forms = [
            f"{'<' if c.is_text else '>'}{w}" for c, w in zip(self.columns, widths, strict=True)
        ]
        shown = ["  ".join(map(format, line, forms)).rstrip() for line in lines]
        return "\n".join([*shown, self.omitted(limit)]).rstrip()


def _markdown(cell: str) -> str:
    literal = re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", one_line(cell))
    return f"**{literal}**" if isinstance(cell, Bold) else literal
