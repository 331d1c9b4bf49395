"""The rate of exact recovery over (m/n, k/m), with the fitted and the theoretical transition."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap

from csbench.report import statistics
from csbench.report.figures.canvas import Canvas, Picture, mark_numbers
from csbench.report.figures.facets import pages
from csbench.report.figures.scores import scored
from csbench.report.figures.style import SOLID, Style, styles
from csbench.report.study import Study
from csbench.report.transition import fitted_transition
from csbench.theory import donoho_tanner

_THEORY = Style("black", "", SOLID).line(linewidth=0.9)
# Pale, so that the curves stand out on success and on failure alike.
_SHADES = LinearSegmentedColormap.from_list("success", ["#f7f7f7", "#8fbfe0"])


def transition_map(study: Study) -> Iterator[Picture]:
    keys, look = study.without("undersampling", "sparsity_ratio"), styles(study, study.role)
    fits, grid = fitted_transition(study), np.linspace(0.01, 0.995, 50)
    caption = (
        "The share of k-sparse signals of length n that are recovered exactly from m noiseless "
        "measurements. Bars are 95% intervals of the fit. Donoho and Tanner's curve is for ℓ1 "
        "recovery with Gaussian matrices as n grows."
    )
    for page in pages(study, scored(study, "exact_rate"), keys, max_panels=9):
        canvas = Canvas(page.about(caption), columns=min(page.columns, 3))
        for axes, (_, rows) in zip(canvas.axes, page.panels, strict=True):
            label, config = rows[study.role].iloc[0], study.source_of(rows).config
            mesh, fit = _rates(axes, rows), rows[keys][:1].merge(fits, on=keys)
            theory = [donoho_tanner(at, config["nonnegative"], config["complex"]) for at in grid]
            axes.plot(grid, theory, **_THEORY)
            ends = (fit["half_success_low"], fit["half_success_high"])
            axes.vlines(fit["m_over_n"], *ends, look[label].colour, linewidth=0.8)
            axes.plot(fit["m_over_n"], fit["half_success"], **look[label].line())
            canvas.legend[f"{label}, 50% fit"] = look[label].line()
            axes.set(xlim=(0, 1), ylim=(0, 1))
            mark_numbers(axes.xaxis)
            mark_numbers(axes.yaxis)
        canvas.label("Undersampling m/n", "Sparsity k/m")
        canvas.colour_bar(mesh, "Rate of exact recovery")
        canvas.legend["Donoho–Tanner"], canvas.aspect = _THEORY, 1
        yield canvas.finished("phase_transition")


def _rates(axes: Axes, rows: pd.DataFrame) -> QuadMesh:
    """Each column's cells stand at the k/m that it really had, after rounding."""
    columns = dict(iter(rows.groupby("undersampling")))
    sides = _edges(np.array(list(columns)))
    for index, column in enumerate(columns.values()):
        once = column.drop_duplicates(["sparsity", "trial"]).sort_values("sparsity")
        rates = statistics.intervals(once, ["sparsity"], "exact_rate")
        heights = _edges(rates["sparsity"].to_numpy() / column["rows"].iloc[0])
        mesh = axes.pcolormesh(
            sides[index : index + 2], heights, rates[["mean"]], cmap=_SHADES, vmin=0, vmax=1
        )
    return mesh


def _edges(centres: np.ndarray) -> np.ndarray:
    """The outer cells reach the frame if it is no further than the next cell would be."""
    step = np.diff(centres).max() if len(centres) > 1 else 0.05
    first = centres[0] - step / 2 if centres[0] > 1.25 * step else 0
    last = centres[-1] + step / 2 if 1 - centres[-1] > 1.25 * step else 1
    return np.array([first, *(centres[1:] + centres[:-1]) / 2, last])
