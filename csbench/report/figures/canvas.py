"""A figure in the house style: a title, a legend, a grid of panels, and a note below them."""

import contextlib
import functools
import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D

from csbench.report.figures.facets import Page
from csbench.report.figures.style import Look
from csbench.report.formatting import one_line, shortened

COLUMN_WIDTH, PAGE_WIDTH = 3.4, 7.0
DOTS_PER_INCH, SCREEN_DOTS_PER_INCH = 200, 137
LETTER = 0.062  # inches: a little more than the mean width of one
FONT = "DejaVu Sans"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_STYLE = Path(__file__).with_name("house.mplstyle")


@contextlib.contextmanager
def house_style(fonts: list[str]) -> Iterator[None]:
    """The user's own matplotlib settings have no effect."""
    with (
        matplotlib.style.context(["default", _STYLE, {"font.family": fonts}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def fonts_for(text: str) -> list[str]:
    """The font that comes with matplotlib, then installed ones for the letters that it lacks."""
    found, missing = list[str](), set(map(ord, one_line(text)))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda f: (f.name != FONT, f.fname)):
        usable = font.fname.lower().endswith(".ttf") and "last resort" not in font.name.lower()
        if missing and usable and font.style == "normal" and font.weight in (400, "normal"):
            with contextlib.suppress(OSError, RuntimeError):  # matplotlib's list may be stale.
                letters = missing & font_manager.get_font(font.fname).get_charmap().keys()
                found, missing = found + [font.name] * bool(letters), missing - letters
    return found


def wrapped(text: str, inches: float, lines: int = 2) -> str:
    """To the width, and cut in the middle if it needs more lines. No number is broken."""
    letters = max(int(inches / LETTER), 6)
    words = shortened(one_line(text), letters * lines).split(" ")
    text = " ".join(shortened(word, letters) for word in words)
    return textwrap.fill(text, letters, break_long_words=False, break_on_hyphens=False)


def tick(value: float, _: float = 0) -> str:
    """A tick's label that needs no mathtext, so that users' text is never parsed."""
    if value == 0 or 1e-3 <= abs(value) < 1e5 or math.isinf(value):
        return f"{value:.6g}".replace("-", "−").replace("inf", "∞")
    digits, _e, exponent = f"{value:.2e}".partition("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPT)
    return power if float(digits) == 1 else f"{float(digits):g}·{power}".replace("-", "−")


def mark_numbers(axis: Axis, count: int = 6) -> None:
    """About this many round ticks, once the scale and the limits are set."""
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(ticker.MaxNLocator(count, steps=[1, 2, 5, 10]))
    if axis.get_scale() == "log" and (decades := math.log10(high / low)) > 0.9:
        digits = next((d for d in ((1, 2, 5), (1, 3)) if decades * len(d) < 1.2 * count), (1,))
        axis.set_major_locator(ticker.LogLocator(subs=digits, numticks=count + 2))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(tick)


class Figure(matplotlib.figure.Figure):
    """It keeps the house style wherever it is saved, and shows in a notebook without pyplot."""

    fonts: list[str]

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with house_style(self.fonts):
            super().savefig(*arguments, **options)

    def as_bytes(self, format: str) -> bytes:
        """A "pdf" or a "png" that names no program and no date."""
        anonymous = ["Creator", "Producer", "CreationDate"] if format == "pdf" else ["Software"]
        self.savefig(buffer := io.BytesIO(), format=format, metadata=dict.fromkeys(anonymous))
        return buffer.getvalue()

    @property
    def screen_width(self) -> int:
        return int(self.get_figwidth() * SCREEN_DOTS_PER_INCH)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.as_bytes("png"), {"width": self.screen_width}


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    figure: Figure

    @functools.cached_property
    def png(self) -> bytes:
        return self.figure.as_bytes("png")


class Canvas:
    """`axes` has a panel for each of the `headings`, line by line; by default, the page's.

    Those who draw on it fill `legend`, and give a panel a `height` in inches or an `aspect`.
    """

    def __init__(
        self, page: Page, headings: Sequence[str] = (), columns: int = 0, wide: bool = False
    ) -> None:
        headings = headings or [panel.heading for panel in page.panels]
        self.page, self.columns = page, min(columns or page.columns, len(headings))
        self.lines = math.ceil(len(headings) / self.columns)
        self.width = PAGE_WIDTH if wide or self.columns > 1 else COLUMN_WIDTH
        self.panel_width = (self.width - 0.6) / self.columns  # Roughly, until it is laid out.
        self.legend, self.height, self.aspect = dict[str, Look](), 0.0, 0.0
        self.figure = Figure((self.width, 8 + self.lines), DOTS_PER_INCH)
        self.figure.fonts = matplotlib.rcParams["font.family"]
        FigureCanvasAgg(self.figure)  # It keeps one renderer for all that is measured.
        grid = self.figure.add_gridspec(self.lines, self.columns)
        self.axes: list[Axes] = [self.figure.add_subplot(grid[i]) for i in range(len(headings))]
        for axes, heading in zip(self.axes, headings, strict=True):
            axes.set_title(wrapped(heading, self.panel_width, 3))

    def label(self, x: str, y: str) -> None:
        """Name the outer axes, of panels that have the same scales."""
        for index, axes in enumerate(self.axes):
            is_first, is_last = index % self.columns == 0, index + self.columns >= len(self.axes)
            axes.set(xlabel=wrapped(x, self.panel_width) * is_last, ylabel=y * is_first)
            axes.tick_params(labelleft=is_first, labelbottom=is_last or bool(axes.get_title()))

    def colour_bar(self, colours: ScalarMappable, label: str = "") -> None:
        """Beside the first line of panels, or below them all if they are flat strips."""
        if 0 < self.aspect < 0.3:
            bar = self.figure.colorbar(colours, ax=self.axes, location="bottom", aspect=40)
            mark_numbers(bar.ax.xaxis, 5)
        else:
            bar = self.figure.colorbar(colours, ax=self.axes[: self.columns], pad=0.02, aspect=18)
            mark_numbers(bar.ax.yaxis, 5)
        bar.set_label(wrapped(label, 1.6))

    def finished(self, name: str) -> Picture:
        """It is laid out once to measure its text, and again at the height that this leaves."""
        figure, page, room = self.figure, self.page, self.width - 0.1
        if self.legend:
            self._add_legend(wrapped(page.title, room, 3))
        elif page.title:
            figure.suptitle(wrapped(page.title, room, 3))
        if note := wrapped(page.note, 1.2 * room, 6):
            figure.supxlabel(note, x=0.05 / self.width, ha="left", size=6.5, color="#444444")
        engine = ConstrainedLayoutEngine(w_pad=0.05, h_pad=0.04, wspace=0, hspace=0)
        engine.execute(figure)
        across, down = self.axes[0].get_position(True).size * figure.get_size_inches()
        spare = self.lines * (down - (self.height or min(self.aspect * across, 3.2)))
        figure.set_figheight(round(figure.get_figheight() - spare, 2))
        engine.execute(figure)
        for axes in figure.axes:  # The solver's last digits differ from one process to the next.
            axes.set_position(tuple(np.round(axes.get_position(True).bounds, 6)))
            axes.set_in_layout(True)
        return Picture(name + page.suffix, page.caption, figure)

    def _add_legend(self, title: str) -> None:
        """In as few lines as fit. It carries the title, since the two would share a place."""
        keys = [Line2D([], [], **look) for look in self.legend.values()]
        labels = [wrapped(label, 2.6) for label in self.legend]
        for columns in sorted({-(-len(keys) // (n + 1)) for n in range(len(keys))}, reverse=True):
            self.figure.legends.clear()
            legend = self.figure.legend(keys, labels, loc="outside upper center", ncols=columns)
            legend.set_title(title)
            if legend.get_window_extent().width < 0.98 * self.figure.bbox.width:
                break
