"""Means with their intervals against one key, in panels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from csbench.report import statistics, words
from csbench.report.figures import lettering, scales
from csbench.report.figures.facets import Page, joined
from csbench.report.figures.sheet import Sheet
from csbench.report.figures.style import Style
from csbench.report.study import Study

MAX_MARKERS = 12
_AXIS_NAMES = {"rows": "Rows (measurements)", "budget": "Energy", "epsilon": "Perturbation ε"}


@dataclass(frozen=True)
class Curve:
    """`points` has the columns mean, low and high, and the x values as its index."""

    label: str
    style: Style
    points: pd.DataFrame

    @classmethod
    def of(cls, label: str, style: Style, rows: pd.DataFrame, x: str, score: str) -> "Curve":
        points = statistics.intervals(rows, [x], score).set_index(x)[["mean", "low", "high"]]
        return cls(label, style, points.where(np.isfinite(points)).dropna(subset="mean"))

    @property
    def is_reference(self) -> bool:
        return not self.style.marker


def draw(
    study: Study,
    page: Page,
    panels: list[tuple[str, list[Curve]]],
    x: str,
    y_label: str,
    log: bool,
    columns: int | None = None,
    gaps: bool = True,
) -> Sheet:
    """`panels` are headings with their curves. With `gaps`, a line breaks where it has no point."""
    curves = [curve for _, found in panels for curve in found if len(curve.points)]
    shown = {level for curve in curves for level in curve.points.index}
    axis = scales.XAxis.of([level for level in study.levels[x] if level in shown])
    points = np.concatenate([curve.points.to_numpy() for curve in curves])
    limits = scales.y_limits(points[:, 0], points[:, 1:].ravel(), log)
    note = page.note
    if (points[:, 0] < limits[0]).any():
        note = joined(note, "Points on the bottom edge lie below it, at or near zero.", by=" ")
    methods = list(dict.fromkeys(curve.label for curve in curves if not curve.is_reference))
    legend = {c.label: c.style.line() for c in sorted(curves, key=lambda c: c.is_reference)}
    widest = max(lettering.width(scales.tick(value), 7) for value in scales.y_ticks(limits, log))
    columns = columns or page.columns
    slant = axis.slant_room(2.6 if columns == 1 else 6.3 / columns - 0.2)
    sheet = Sheet(
        [heading for heading, _ in panels],
        columns,
        title=page.title,
        legend=legend,
        note=note,
        left=0.29 + max(widest, 0.3 if slant else 0),
        below=0.36 + slant,
        aspect=0.68 if len(panels) <= 2 else 0.56 if columns == 2 else 0.8 if columns < 5 else 1.1,
    )
    spacing = min(0.7 * axis.step / max(len(methods), 1), 0.06)
    for axes, (_, found) in zip(sheet.axes, panels, strict=True):
        scales.mark_y(axes, limits, log)
        for curve in found:
            dodged = curve.label in methods and x != study.role
            shift = (methods.index(curve.label) - (len(methods) - 1) / 2) if dodged else 0
            # Many bands of the usual strength would hide the curves.
            alpha = min(0.16, 0.8 / len(found))
            _draw_curve(axes, axis, curve, limits[0], shift * spacing, alpha, gaps)
        axis.mark(axes, sheet.panel_width, slanted=slant > 0)
    x_label = _AXIS_NAMES.get(x, words.name(x))
    if x == "rows" and sheet.panel_width < 1.9:
        x_label = "Rows"
    sheet.label(f"{x_label}, log scale" if axis.is_log else x_label, y_label)
    return sheet


def _draw_curve(
    axes: Axes,
    axis: scales.XAxis,
    curve: Curve,
    bottom: float,
    shift: float,
    alpha: float,
    gaps: bool,
) -> None:
    points, style = curve.points.clip(lower=bottom), curve.style
    if axis.joined:
        levels = [level for level in axis.joined if gaps or level in points.index]
        line = points.reindex(pd.Index(levels, dtype=points.index.dtype))
        places = [axis.places[level] for level in levels]
        every = -(-len(places) // MAX_MARKERS)
        axes.plot(places, line["mean"], **style.line(), markevery=every, clip_on=False, zorder=3)
        if not curve.is_reference:
            low, high = line["low"], line["high"]
            axes.fill_between(places, low, high, color=style.colour, alpha=alpha, linewidth=0)
    alone = points[[level not in axis.joined for level in points.index]]
    if alone.empty:
        return
    spots = np.array([axis.places[level] for level in alone.index])
    if curve.is_reference:
        ends = (spots - 0.45 * axis.step, spots + 0.45 * axis.step)
        axes.plot(ends, [alone["mean"]] * 2, **style.line(), clip_on=False)
    else:
        axes.vlines(spots + shift, alone["low"], alone["high"], style.colour, linewidth=0.9)
        axes.plot(spots + shift, alone["mean"], linestyle="", **style.point(), clip_on=False)
