"""The distribution of each design's gains."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from csbench.report.figures.canvas import Canvas, Picture, mark_numbers, wrapped
from csbench.report.figures.facets import pages
from csbench.report.figures.scores import scored
from csbench.report.figures.style import styles
from csbench.report.formatting import joined
from csbench.report.study import Study

MAX_TRIALS = 10
# The share of secants that each bar spans, and its thickness.
_BARS = {"all secants": (1, 0.7), "middle 98%": (0.98, 2.2), "middle 50%": (0.5, 5.5)}
_CAPTION = (
    "How the gains spread around 1, where an isometry would have them all. The marker is the "
    f"median. Quantiles are averaged over the trials, the first {MAX_TRIALS} at most."
)
_SIDES = {"gains": "training", "gains_test": "held out"}


def gain_distributions(study: Study) -> Iterator[Picture]:
    rows, look = scored(study, "ric"), styles(study, "designer")
    if study.view.panels != "rows":
        rows = rows[rows["rows"] == rows["rows"].max()]
    has_test, (shares, thicknesses) = study.has("ric_test"), np.array(list(_BARS.values())).T
    for page in pages(study, rows, study.without("designer"), 4 if has_test else 6, max_pages=1):
        panels = {
            joined(heading, side * has_test, by=", "): found
            for heading, own in page.panels
            for name, side in _SIDES.items()
            if (found := _quantiles(study, own, name))
        }
        if not panels:
            return
        labels = list(dict.fromkeys(label for found in panels.values() for label in found))
        top = max(1.0, *(gains[-1] for found in panels.values() for gains in found.values()))
        canvas = Canvas(page.about(_CAPTION), list(panels), 2 if has_test else page.columns)
        for axes, found in zip(canvas.axes, panels.values(), strict=True):
            axes.axvline(1, color="#999999", linewidth=0.6, zorder=0)
            for label, gains in found.items():
                place, style = labels.index(label), look[label]._replace(hollow=True)
                lows, highs = (np.quantile(gains, 0.5 + side * shares / 2) for side in (-1, 1))
                axes.hlines([place] * len(shares), lows, highs, style.colour, lw=thicknesses)
                axes.plot(np.median(gains), place, **style.line())
            axes.set_yticks(range(len(labels)), [wrapped(label, 1.4, 1) for label in labels])
            axes.set(xlim=(0, 1.04 * top), ylim=(len(labels) - 0.4, -0.6))
            mark_numbers(axes.xaxis, 5)
        canvas.label("Gain ‖Φv‖² of a unit secant v", "")
        key = {"color": "#555555", "solid_capstyle": "butt"}
        canvas.legend = {name: key | {"linewidth": thick} for name, (_, thick) in _BARS.items()}
        canvas.height = 0.1 + 0.21 * len(labels)
        yield canvas.finished("gains")


def _quantiles(study: Study, rows: pd.DataFrame, name: str) -> dict[str, np.ndarray]:
    found = {}
    for label, trials in rows.groupby("designer", sort=False):
        arrays = [study.array(r, "details", name) for r in trials[:MAX_TRIALS].to_dict("records")]
        if present := [array for array in arrays if array is not None]:
            found[label] = np.mean(present, axis=0)
    return found
