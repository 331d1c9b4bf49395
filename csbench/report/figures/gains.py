"""The distribution of each design's gains."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from csbench.report.figures import lettering, scales
from csbench.report.figures.facets import first_methods, joined, pages
from csbench.report.figures.sheet import Picture, Sheet
from csbench.report.figures.style import Style, styles
from csbench.report.study import Study

MAX_TRIALS = 10
# The share of secants that each bar spans, and its thickness.
_BARS = {"all secants": (1, 0.7), "middle 98%": (0.98, 2.2), "middle 50%": (0.5, 5.5)}
_SIDES = {"gains": "training", "gains_test": "held out"}


def gain_distributions(study: Study) -> Iterator[Picture]:
    if not study.has("ric"):
        return
    rows, cut = first_methods(study.rows.dropna(subset="ric"), "designer")
    if study.view.panels != "rows":
        rows = rows[rows["rows"] == rows["rows"].max()]
    look, sides = styles(study, "designer"), 1 + study.has("ric_test")
    for page in pages(study, rows, study.without("designer"), 6 if sides == 1 else 4, max_pages=1):
        panels = [
            (joined(panel.heading, side if sides == 2 else ""), found)
            for panel in page.panels
            for name, side in _SIDES.items()
            if (found := _quantiles(study, panel.rows, name))
        ]
        if not panels:
            continue
        labels = list(dict.fromkeys(label for _, found in panels for label in found))
        names = [lettering.fitted(label, 1.25, size=7) for label in labels]
        key = {"color": "#555555", "solid_capstyle": "butt"}
        sheet = Sheet(
            [heading for heading, _ in panels],
            min(len(panels), 2 if sides == 2 else page.columns),
            title=page.title,
            legend={name: key | {"linewidth": thick} for name, (_, thick) in _BARS.items()},
            note=joined(page.note, cut, by=" "),
            left=0.14 + max(lettering.width(name, 7) for name in names),
            panel_height=0.1 + len(labels) * (lettering.height(*names) + 0.08),
        )
        top = max(1.0, *(gains[-1] for _, found in panels for gains in found.values()))
        for axes, (_, found) in zip(sheet.axes, panels, strict=True):
            axes.axvline(1, color="#999999", linewidth=0.6, zorder=0)
            for label, gains in found.items():
                _bar(axes, labels.index(label), gains, look[label])
            axes.set_yticks(range(len(labels)), names)
            axes.set(xlim=(0, 1.04 * top), ylim=(len(labels) - 0.4, -0.6))
            axes.locator_params(axis="x", nbins=5)
            axes.xaxis.set_major_formatter(scales.tick)
        sheet.label("Gain ‖Φv‖² of a unit secant v", "")
        caption = (
            "How the gains spread around 1, where an isometry would have them all. The marker is "
            f"the median. Quantiles are averaged over the trials, the first {MAX_TRIALS} at most."
        )
        yield sheet.finished("gains", joined(caption, page.remark, by=" "))


def _quantiles(study: Study, rows: pd.DataFrame, name: str) -> dict[str, np.ndarray]:
    found = {}
    for label, trials in rows.groupby("designer", sort=False):
        arrays = [study.array(r, "details", name) for r in trials[:MAX_TRIALS].to_dict("records")]
        if present := [array for array in arrays if array is not None]:
            found[label] = np.mean(present, axis=0)
    return found


def _bar(axes: Axes, place: int, gains: np.ndarray, style: Style) -> None:
    shares, thicknesses = np.array(list(_BARS.values())).T
    lows, highs = (np.quantile(gains, 0.5 + side * shares / 2) for side in (-1, 1))
    axes.hlines([place] * len(shares), lows, highs, style.colour, linewidths=thicknesses)
    axes.plot(np.median(gains), place, **style._replace(hollow=True).point())
