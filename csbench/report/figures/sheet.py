"""A figure laid out in inches: title, legend, panels and note each have a band of their own.

No text can cover data this way, and it is several times as fast as a layout engine.
"""

import contextlib
import functools
import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from csbench.report.figures import lettering
from csbench.report.figures.lettering import LINE, SIZE, SMALL, fitted, height

COLUMN_WIDTH, PAGE_WIDTH = 3.4, 7.0
DOTS_PER_INCH, SCREEN_DOTS_PER_INCH = 200, 137
EDGE = 0.05
_KEY_WIDTH = 0.38
_SETTINGS = {
    "font.size": SIZE,
    "axes.titlesize": SIZE,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
} | {
    f"{axis}tick.{name}": value
    for axis in "xy"
    for name, value in {
        "labelsize": 7,
        "major.size": 2.5,
        "major.width": 0.6,
        "major.pad": 2,
    }.items()
}


@contextlib.contextmanager
def house_style(fonts: list[str]) -> Iterator[None]:
    """The user's own matplotlib settings have no effect."""
    settings: list[Any] = ["default", _SETTINGS, {"font.family": fonts}]
    with matplotlib.style.context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Figure(matplotlib.figure.Figure):
    """It keeps the house style wherever it is saved or shown, with or without pyplot."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._fonts = matplotlib.rcParams["font.family"]

    def draw(self, renderer: Any) -> None:
        with house_style(self._fonts):
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with house_style(self._fonts):
            super().savefig(*arguments, **options)

    def as_bytes(self, format: str) -> bytes:
        """A "pdf" or a "png" that names no program and no date."""
        anonymous = ["Creator", "Producer", "CreationDate"] if format == "pdf" else ["Software"]
        self.savefig(buffer := io.BytesIO(), format=format, metadata=dict.fromkeys(anonymous))
        return buffer.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.as_bytes("png"), {"width": int(self.get_figwidth() * SCREEN_DOTS_PER_INCH)}


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    figure: Figure

    @functools.cached_property
    def png(self) -> bytes:
        return self.figure.as_bytes("png")

    @property
    def screen_width(self) -> int:
        return int(self.figure.get_figwidth() * SCREEN_DOTS_PER_INCH)

    @property
    def is_wide(self) -> bool:
        """Whether a phone that showed all of it would make its lettering too small to read."""
        return self.figure.get_figwidth() > 1.3 * COLUMN_WIDTH


class Sheet:
    """`axes` has a panel for each of the `headings`, line by line.

    `left` and `below` are the room for the axes' labels; `aspect` is a panel's height over its
    width, unless `panel_height` is given.
    """

    def __init__(
        self,
        headings: Sequence[str],
        columns: int,
        *,
        title: str = "",
        legend: Mapping[str, dict[str, Any]] | None = None,
        note: str = "",
        aspect: float = 0.72,
        panel_height: float | None = None,
        left: float = 0.52,
        right: float = 0.12,
        below: float = 0.36,
        gap: float = 0.2,
        width: float | None = None,
    ) -> None:
        self.columns, self.count = columns, len(headings)
        self.width = width or (COLUMN_WIDTH if columns == 1 else PAGE_WIDTH)
        self.panel_width = (self.width - left - right - gap * (columns - 1)) / columns
        self.panel_height = panel_height or min(aspect * self.panel_width, 2.6)
        room = self.width - 2 * EDGE
        title, note = fitted(title, room, 3), fitted(note, room, 5, SMALL)
        headings = [fitted(heading, self.panel_width + gap / 2, 3) for heading in headings]
        keys = _legend_lines(legend or {}, room)

        lines = math.ceil(self.count / columns)
        above = height(*headings) + 0.06
        top = EDGE + height(title) + sum(height(*line) + 0.02 for line in keys)
        top += 0.03 if title else 0
        pitch = above + self.panel_height + below - 0.16
        bottom = top + (lines - 1) * pitch + above + self.panel_height + below
        self.height = bottom + height(note) * SMALL / SIZE + EDGE
        self.figure = Figure(figsize=(self.width, self.height), dpi=DOTS_PER_INCH)

        self.text(self.width / 2, EDGE, title, ha="center", va="top")
        self._draw_legend(keys, EDGE + height(title) + (0.03 if title else 0))
        self.text(EDGE, bottom + 0.02, note, va="top", size=SMALL, color="#444444")
        self.axes: list[Axes] = []
        for index, heading in enumerate(headings):
            line, column = divmod(index, columns)
            x, y = left + column * (self.panel_width + gap), top + line * pitch + above
            self.text(x + self.panel_width / 2, y - 0.04, heading, ha="center", va="bottom")
            self.axes.append(self.add_axes(x, y, self.panel_width, self.panel_height))

    def _place(self, x: float, y: float) -> tuple[float, float]:
        """From inches right and down of the top left corner."""
        return x / self.width, 1 - y / self.height

    def text(self, x: float, y: float, text: str, **options: Any) -> None:
        if text:
            self.figure.text(*self._place(x, y), text, **options)

    def add_axes(self, x: float, y: float, across: float, down: float) -> Axes:
        size = (across / self.width, down / self.height)
        axes = self.figure.add_axes((*self._place(x, y + down), *size))
        axes.set_title("", y=1)  # With no y, matplotlib measures the axes to place this title.
        return axes

    def label(self, x: str, y: str) -> None:
        """Name the outer axes. The panels of a sheet share their scales."""
        for index, axes in enumerate(self.axes):
            if index + self.columns >= self.count:
                axes.set_xlabel(fitted(x, self.panel_width + 0.15, 1), labelpad=2)
            if index % self.columns == 0:
                axes.set_ylabel(y, labelpad=3)
            else:
                axes.tick_params(labelleft=False)

    def _draw_legend(self, lines: list[dict[str, dict[str, Any]]], y: float) -> None:
        for line in lines:
            x = (self.width - sum(map(_key_width, line)) + 0.14) / 2
            for label, style in line.items():
                points = [self._place(x + step, y + LINE / 2) for step in (0, 0.16, 0.32)]
                xs, ys = zip(*points, strict=True)
                self.figure.add_artist(Line2D(xs, ys, markevery=[1], **style))
                self.text(x + _KEY_WIDTH, y + 0.018, label, va="top")
                x += _key_width(label)
            y += height(*line) + 0.02

    def finished(self, name: str, caption: str) -> Picture:
        return Picture(name, caption, self.figure)


def _key_width(label: str) -> float:
    return _KEY_WIDTH + lettering.width(label) + 0.14


def _legend_lines(legend: Mapping[str, dict[str, Any]], room: float) -> list[dict[str, Any]]:
    lines: list[dict[str, Any]] = []
    for text, style in legend.items():
        label = fitted(text, room - _KEY_WIDTH - 0.05)
        if (
            not lines
            or label in lines[-1]
            or sum(map(_key_width, [*lines[-1], label])) > room + 0.14
        ):
            lines.append({})
        lines[-1][label] = style
    return lines
