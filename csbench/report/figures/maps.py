"""The RIC, and its difference from the baseline's, over rows × energy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator

from csbench.report import statistics, words
from csbench.report.figures import lettering, scales
from csbench.report.figures.facets import Page, joined, pages
from csbench.report.figures.sheet import Picture, Sheet
from csbench.report.study import Study

MAX_PANELS = 9
MAX_PAGES = 2


def ric_maps(study: Study) -> Iterator[Picture]:
    if len(study.varying(["rows", "budget"])) < 2:
        return
    for score in filter(study.has, ("ric", "ric_test")):
        rows, name = study.rows.dropna(subset=score), words.name(score)
        means = statistics.intervals(rows, study.keys, score)
        caption = f"The mean {name} at each row count and energy; lower is better."
        yield from _maps(study, rows, means, f"{score}_map", words.capitalised(name), caption)
        if study.baseline is None:
            continue
        found = statistics.paired_differences(rows, study.keys, score, study.baseline)
        caption = (
            f"The {name} minus that of {study.baseline}, paired by trial. It is negative, and "
            "blue, where the designer beats the baseline."
        )
        label = (
            f"RIC minus {study.baseline}" if score == "ric" else f"Held out, minus {study.baseline}"
        )
        yield from _maps(study, rows, found, f"{score}_difference_map", label, caption)


def _maps(
    study: Study, rows: pd.DataFrame, cells: pd.DataFrame, name: str, label: str, caption: str
) -> Iterator[Picture]:
    if cells.empty:
        return
    cells = cells.merge(rows.drop_duplicates(study.keys)[[*study.keys, "_source"]], on=study.keys)
    is_difference = "verdict" in cells
    reach = cells["mean"].abs().max() or 1.0
    scale = Normalize(-reach if is_difference else 0, reach)
    for page in pages(study, cells, study.without("rows", "budget"), MAX_PANELS, MAX_PAGES):
        sheet = _sheet(page, is_difference)
        drawn = pd.concat(panel.rows for panel in page.panels)
        energies, counts = (
            [level for level in study.levels[key] if level in set(drawn[key])]
            for key in ("budget", "rows")
        )
        for axes, panel in zip(sheet.axes, page.panels, strict=True):
            mesh = _draw(sheet, axes, panel.rows, counts, energies, scale)
        sheet.label("Rows (measurements)", "Energy")
        colour_bar(sheet, mesh, label)
        yield sheet.finished(name + page.suffix, joined(caption, page.remark, by=" "))


def _sheet(page: Page, is_difference: bool) -> Sheet:
    brackets = "In brackets: not shown to exceed the trials' spread." if is_difference else ""
    return Sheet(
        [panel.heading for panel in page.panels],
        min(page.columns, 3),
        title=page.title,
        note=joined(brackets, page.note, by=" "),
        aspect=0.85,
        left=0.58,
        right=0.72,
        gap=0.12,
    )


def colour_bar(sheet: Sheet, mesh: QuadMesh, label: str) -> None:
    """At the right of the first line of panels."""
    top = (1 - sheet.axes[0].get_position().y1) * sheet.height
    place = sheet.add_axes(sheet.width - 0.64, top, 0.09, sheet.panel_height)
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10])
    bar = sheet.figure.colorbar(mesh, cax=place, ticks=ticks, format=FuncFormatter(scales.tick))
    bar.set_label(lettering.fitted(label, sheet.panel_height + 0.2, 1), labelpad=3)


def _draw(
    sheet: Sheet,
    axes: Axes,
    cells: pd.DataFrame,
    counts: list[Any],
    energies: list[Any],
    scale: Normalize,
) -> QuadMesh:
    is_difference = "verdict" in cells
    xs, ys = cells["rows"].map(counts.index), cells["budget"].map(energies.index)
    grid = np.full((len(energies), len(counts)), np.nan)
    grid[ys, xs] = cells["mean"]
    colours = "RdBu_r" if is_difference else "viridis_r"
    mesh = axes.pcolormesh(grid, cmap=colours, norm=scale, edgecolors="white", linewidth=0.3)
    across, down = sheet.panel_width / len(counts), sheet.panel_height / len(energies)
    for axis, levels, room in (
        (axes.xaxis, counts, across / 0.26),
        (axes.yaxis, energies, down / 0.13),
    ):
        step = int(np.ceil(1 / room))
        axis.set_ticks(np.arange(len(levels))[::step] + 0.5, [*map(words.level, levels[::step])])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)

    texts = [_cell_text(cell) for cell in cells.to_dict("records")]
    size = min(6.5, 0.92 * across / max(lettering.width(text, 1) for text in texts), 60 * down)
    if size >= 4:
        lightness = mesh.to_rgba(cells["mean"].to_numpy())[:, :3] @ [0.3, 0.59, 0.11]
        for x, y, text, light in zip(xs, ys, texts, lightness, strict=True):
            ink = "black" if light > 0.5 else "white"
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", size=size, color=ink)
    return mesh


def _cell_text(cell: dict[str, Any]) -> str:
    if "verdict" not in cell:
        return f"{cell['mean']:.2f}"
    text = f"{cell['mean']:+.2f}".replace("-", "−")
    return text if cell["verdict"] in (statistics.BETTER, statistics.WORSE) else f"({text})"
