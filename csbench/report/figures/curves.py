"""Means with their intervals against one key, in panels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from csbench.plugins.roles import ROLES
from csbench.report import statistics
from csbench.report.figures.canvas import LETTER, Canvas, Picture, mark_numbers, tick, wrapped
from csbench.report.figures.facets import Page
from csbench.report.figures.style import Style
from csbench.report.formatting import Level, name_of
from csbench.report.study import ordered_levels

BANDS = "Means over trials; bands and bars are 95% intervals."
MAX_MARKERS = 12
# Values this far below the largest are rounding errors, which would flatten all the others.
LOG_DEPTH = 1e-12
LOG_SCORES = ("mse", "prd")
_AXIS_NAMES = {"ratio": "True ratio", "rows": "Rows", "_sent": "Bits for each real value"}
_AXIS_NAMES |= {"budget": "Energy", "epsilon": "Perturbation ε", "_used": "Mean rows"}


class Curve(NamedTuple):
    """`points` has the columns mean, low and high, and the x values as its index."""

    label: str
    style: Style
    points: pd.DataFrame

    @classmethod
    def of(
        cls, label: str, style: Style, rows: pd.DataFrame, x: str, score: str, at: str = ""
    ) -> "Curve":
        """A point for each value of `x`, drawn at the mean of the column `at` if there is one."""
        points = statistics.intervals(rows, [x], score).set_index(x)[["mean", "low", "high"]]
        if at := at or ("true_ratio" if x == "ratio" else ""):
            places = rows.groupby(x, sort=False)[at].mean().fillna(points.index.to_series())
            points.index = places.map("{:.3g}".format).astype(float)
        return cls(label, style, points.where(np.isfinite(points)))


class XScale:
    """Finite numbers lie on a linear or a log scale. Other levels stand alone, after them."""

    def __init__(self, levels: Sequence[Level]) -> None:
        numbers = [v for v in levels if not isinstance(v, str) and math.isfinite(v)]
        self.numbers = numbers = numbers if len(numbers) > 1 else []
        last: float = max(numbers, default=0)
        self.step = (last - numbers[0]) / 5 if numbers else 1.0
        alone = [level for level in levels if level not in numbers]
        self.alone = {level: last + self.step * n for n, level in enumerate(alone, start=1)}
        is_wide = len(numbers) > 2 and not alone and 0 < 20 * numbers[0] < last
        self.is_log = bool(is_wide and np.median(numbers) < last / 3)

    def mark(self, axes: Axes, inches: float) -> None:
        """Ticks at the levels, or at round numbers where they have no room."""
        ticks = {number: tick(number) for number in self.numbers}
        alone = {
            x: wrapped(v, 1.3, 1) if isinstance(v, str) else tick(v) for v, x in self.alone.items()
        }
        places = np.array([*ticks, *alone])
        before, after = self.step / (4 if ticks else 2), self.step / (2 if alone else 4)
        axes.set_xlim(places[0] - before, places[-1] + after)
        if self.is_log:
            axes.set(xlim=(places[0] / 1.2, places[-1] * 1.2))
            axes.set_xscale("log")
        mark_numbers(axes.xaxis, 4 if inches < 2 else 6)
        on_axis = axes.xaxis.get_transform().transform
        room = np.diff(on_axis(places)) * inches / np.ptp(on_axis(axes.get_xlim()))
        sizes = LETTER * (0.6 + np.array([len(label) for label in (ticks | alone).values()]))
        is_crowded = (room < (sizes[1:] + sizes[:-1]) / 2).any()
        if is_crowded and ticks:
            ticks = {t: tick(t) for t in axes.get_xticks() if min(ticks) <= t <= max(ticks)}
        axes.set_xticks([*ticks, *alone], [*(ticks | alone).values()])
        for label in axes.get_xticklabels() if is_crowded and not ticks else ():
            label.set(rotation=60, ha="right", va="center", rotation_mode="anchor")


def _y_limits(points: pd.DataFrame, log: bool, from_zero: bool) -> tuple[float, float]:
    """Room for all means, and for intervals as far as they leave the means readable."""
    means, lowest, highest = points["mean"], points.min().min(), points.max().max()
    if log:
        top = means.max() or 1.0
        bottom = np.fmin(means[means > LOG_DEPTH * top].min(), top)
        low, high = np.clip(lowest, bottom / 2, bottom), np.clip(highest, top, 2 * top)
        margin = max((high / low) ** 0.05, 1.1)
        return low / margin / (10 if means.min() < bottom else 1), high * margin
    if from_zero and means.min() >= 0:
        return 0, 1.05 * min(highest, 1.3 * means.max()) or 1.0
    reach = means.max() - means.min() or abs(means.max()) / 10 or 1.0
    low, high = max(lowest, means.min() - reach), min(highest, means.max() + reach)
    return low - 0.08 * reach, high + 0.08 * reach


def draw(
    page: Page, curves: list[list[Curve]], name: str, x: str, y: str, log: bool = False
) -> Picture:
    """`curves` are those of each of the page's panels. `x` and `y` name the axes."""
    drawn = [curve for found in curves for curve in found if curve.points["mean"].notna().any()]
    points = pd.concat(curve.points for curve in drawn).dropna(subset="mean")
    scale = XScale(ordered_levels(points.index.to_series()))
    log = log or y in LOG_SCORES
    limits = _y_limits(points, log, from_zero=not y.endswith("_db") and y != "ssim")
    if (points["mean"] < limits[0]).any():
        page = page.noting("Points on the bottom edge lie below it, at or near zero.")
    methods = list(dict.fromkeys(curve.label for curve in drawn if curve.style.marker))
    spacing = 0 if x in ROLES else min(0.7 / max(len(methods), 1), 0.1)
    shifts = {label: spacing * (i - (len(methods) - 1) / 2) for i, label in enumerate(methods)}
    canvas = Canvas(page.about(BANDS))
    for axes, found in zip(canvas.axes, curves, strict=True):
        axes.set(yscale="log" if log else "linear", ylim=limits)
        mark_numbers(axes.yaxis)
        axes.grid(axis="y")
        scale.mark(axes, canvas.panel_width)
        for curve in found:
            # Many bands of the usual strength would hide the curves.
            _draw_curve(axes, scale, curve, shifts.get(curve.label, 0), min(0.16, 0.8 / len(found)))
    canvas.label(_AXIS_NAMES.get(x, name_of(x)) + ", log scale" * scale.is_log, name_of(y))
    for curve in sorted(drawn, key=lambda curve: not curve.style.marker):
        canvas.legend[curve.label] = curve.style.line()
    canvas.aspect = 0.68 if len(curves) <= 2 else {2: 0.56, 5: 1.1}.get(canvas.columns, 0.8)
    return canvas.finished(name)


def _draw_curve(axes: Axes, scale: XScale, curve: Curve, shift: float, alpha: float) -> None:
    """A line breaks where it has no mean. A point alone gets a bar, and is shifted off the rest."""
    points, style = curve.points.clip(lower=axes.get_ylim()[0]), curve.style
    line = points[points.index.isin(scale.numbers)]
    if line["mean"].count() > 1:
        every = -(-len(line) // MAX_MARKERS)
        axes.plot(line.index, line["mean"], **style.line(markevery=every, clip_on=False, zorder=3))
        if style.marker:
            xs = line.index.astype(float)
            axes.fill_between(xs, line["low"], line["high"], color=style.colour, alpha=alpha, lw=0)
        points = points.drop(line.index)
    for level, (mean, low, high) in points.dropna(subset="mean").iterrows():
        x = scale.alone.get(level, level)
        if style.marker:
            x += shift * scale.step if level in scale.alone else 0
            axes.vlines(x, low, high, style.colour, linewidth=0.9)
            axes.plot(x, mean, **style.line(clip_on=False))
        else:
            axes.plot(x + scale.step * np.array([-0.45, 0.45]), [mean, mean], **style.line())
