"""The RIC, and its difference from the baseline's, over rows × energy."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axis import Axis

from csbench.report import statistics
from csbench.report.figures.canvas import Canvas, Picture
from csbench.report.figures.facets import pages
from csbench.report.formatting import Level, capitalised, name_of, spelled
from csbench.report.study import Record, Study, ordered_levels


def ric_maps(study: Study) -> Iterator[Picture]:
    if len(study.varying(["rows", "budget"])) < 2:
        return
    for score in filter(study.has, ("ric", "ric_test")):
        rows, name, baseline = study.rows.dropna(subset=score), name_of(score), study.baseline
        means = statistics.intervals(rows, study.keys, score)
        caption = f"The mean {name} at each row count and energy; lower is better."
        yield from _maps(study, means, f"{score}_map", capitalised(name), caption)
        if baseline is not None:
            found = statistics.paired_differences(rows, study.keys, score, {"designer": baseline})
            caption = f"The {name} minus that of {baseline}, paired by trial. Blue beats it."
            label = f"{'RIC' if score == 'ric' else 'Held out,'} minus {baseline}"
            yield from _maps(study, found, f"{score}_difference_map", label, caption)


def _maps(
    study: Study, cells: pd.DataFrame, name: str, label: str, caption: str
) -> Iterator[Picture]:
    places = study.rows.drop_duplicates(study.keys)[[*study.keys, "_source", "_unequal"]]
    cells, is_difference = cells.dropna(subset="mean").merge(places), "verdict" in cells
    reach, shades = cells["mean"].abs().max() or 1, "RdBu_r" if is_difference else "viridis_r"
    for page in pages(study, cells, study.without("rows", "budget"), max_panels=9, max_pages=2):
        if is_difference:
            page = page.noting("In brackets: not shown to exceed the trials' spread.")
        canvas = Canvas(page.about(caption), columns=min(page.columns, 3))
        energies, counts = (ordered_levels(page.rows[key]) for key in ("budget", "rows"))
        side, canvas.aspect = canvas.panel_width - 0.7 / canvas.columns - 0.1, 0.85
        across, down = side / len(counts), canvas.aspect * side / len(energies)
        size = min(6.5, (17 if is_difference else 28) * across, 60 * down)
        for axes, (_, own) in zip(canvas.axes, page.panels, strict=True):
            grid = own.pivot(index="budget", columns="rows", values="mean")
            grid = grid.reindex(index=energies, columns=counts)
            low = -reach if is_difference else 0
            mesh = axes.pcolormesh(grid, cmap=shades, vmin=low, vmax=reach, ec="white", lw=0.3)
            _mark(axes.xaxis, counts, 0.26 / across)
            _mark(axes.yaxis, energies, 0.13 / down)
            axes.spines[:].set_visible(False)
            for cell in own.to_dict("records") if size >= 4 else ():
                x, y = counts.index(cell["rows"]) + 0.5, energies.index(cell["budget"]) + 0.5
                is_light = np.dot(mesh.to_rgba(cell["mean"]), [0.3, 0.59, 0.11, 0]) > 0.5
                ink = "black" if is_light else "white"
                axes.text(x, y, _text(cell), ha="center", va="center", size=size, color=ink)
        canvas.label("Rows", "Energy")
        canvas.colour_bar(mesh, label)
        yield canvas.finished(name)


def _mark(axis: Axis, levels: list[Level], cells_for_a_label: float) -> None:
    step = math.ceil(cells_for_a_label)
    axis.set_ticks(np.arange(0.5, len(levels), step), list(map(spelled, levels[::step])))
    axis.set_tick_params(length=0)


def _text(cell: Record) -> str:
    if "verdict" not in cell:
        return f"{cell['mean']:.2f}"
    text = f"{cell['mean']:+.2f}".replace("-", "−")
    return text if cell["verdict"] in (statistics.BETTER, statistics.WORSE) else f"({text})"
