"""The rate of exact recovery over (m/n, k/m), with the fitted and the theoretical transition."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap

from csbench.report import statistics
from csbench.report.figures import scales
from csbench.report.figures.facets import joined, pages
from csbench.report.figures.maps import colour_bar
from csbench.report.figures.sheet import Picture, Sheet
from csbench.report.figures.style import styles
from csbench.report.study import Source, Study
from csbench.report.transition import fitted_transition
from csbench.theory import donoho_tanner

_THEORY: dict[str, Any] = {"color": "black", "linewidth": 0.9}
# Pale, so that the curves stand out on success and on failure alike.
_SHADES = LinearSegmentedColormap.from_list("success", ["#f7f7f7", "#8fbfe0"])


def transition_map(study: Study) -> Iterator[Picture]:
    if not study.has("exact_rate"):
        return
    keys, look = study.without("undersampling", "sparsity_ratio"), styles(study, study.role)
    fits, grid = fitted_transition(study), np.linspace(0.01, 0.995, 50)
    signs = {_signals(source) for source in study.sources}
    theory = {sign: [donoho_tanner(share, *sign) for share in grid] for sign in signs}
    for page in pages(study, study.rows.dropna(subset="exact_rate"), keys, max_panels=9):
        methods = [panel.rows[study.role].iloc[0] for panel in page.panels]
        sheet = Sheet(
            [panel.heading for panel in page.panels],
            min(page.columns, 3),
            title=page.title,
            legend={f"{label}, 50% fit": look[label].line() for label in methods}
            | {"Donoho–Tanner": _THEORY},
            aspect=1,
            left=0.46,
            right=0.72,
        )
        for axes, panel, label in zip(sheet.axes, page.panels, methods, strict=True):
            mesh = _rates(axes, panel.rows)
            fit = panel.rows[keys][:1].merge(fits, on=keys)
            axes.plot(grid, theory[_signals(study.sources_of(panel.rows)[0])], **_THEORY)
            ends = (fit["half_success_low"], fit["half_success_high"])
            axes.vlines(fit["m_over_n"], *ends, look[label].colour, linewidth=0.8)
            axes.plot(fit["m_over_n"], fit["half_success"], **look[label].line())
            axes.set(xlim=(0, 1), ylim=(0, 1))
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_ticks(np.linspace(0, 1, 6))
                axis.set_major_formatter(scales.tick)
        sheet.label("Undersampling m/n", "Sparsity k/m")
        colour_bar(sheet, mesh, "Rate of exact recovery")
        caption = (
            "The share of k-sparse signals of length n that are recovered exactly from m noiseless "
            "measurements. Bars are 95% intervals of the fit. Donoho and Tanner's curve is for ℓ1 "
            "recovery with Gaussian matrices as n grows."
        )
        name = f"phase_transition{page.suffix}"
        yield sheet.finished(name, joined(caption, page.remark, by=" "))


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
    halves = np.diff(centres) / 2 if len(centres) > 1 else np.array([0.025])
    inner = centres[:-1] + halves[: len(centres) - 1]
    # The outer cells reach the frame if it is no further than the next cell would be.
    reach = 2.5 * halves.max()
    first = centres[0] - halves[0] if centres[0] > reach else 0
    last = centres[-1] + halves[-1] if 1 - centres[-1] > reach else 1
    return np.concatenate([[first], inner, [last]])


def _signals(source: Source) -> tuple[bool, bool]:
    return source.config["nonnegative"], source.config["complex"]
