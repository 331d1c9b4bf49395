"""Where an adaptive design's measurements went, and what stopping at a target gains."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from csbench.pipeline.scores import TARGETS
from csbench.report.figures.canvas import Canvas, Picture, mark_numbers
from csbench.report.figures.curves import Curve, draw
from csbench.report.figures.facets import pages
from csbench.report.figures.scores import scored
from csbench.report.figures.signals import first_trial_pages
from csbench.report.figures.style import styles
from csbench.report.study import Study

MAX_MAPS, MAX_BLOCKS_IN_A_TRACE = 3, 150


def stopping_curves(study: Study) -> Iterator[Picture]:
    if not (key := study.target_key) or not study.has("rows_used"):
        return
    size, score, look = study.size_key, TARGETS[key], styles(study, study.role)
    rows = scored(study, score, size)
    stops = rows["rows_used"].notna()
    is_shown = np.where(stops, rows[size] == rows[size].max(), rows[key] == study.levels[key][0])
    used = rows["rows_used"].fillna(rows["rows"])
    rows = rows.assign(_point=rows[key].where(stops, rows[size]), _used=used)[is_shown]
    caption = "A fixed design has a point for each row count, and one that stops for each target."
    for page in pages(study, rows, study.without(size, key, study.role)):
        curves = [
            [
                Curve.of(label, look[label], part.sort_values("_used"), "_point", score, "_used")
                for label, part in panel.rows.groupby(study.role, sort=False)
            ]
            for panel in page.panels
        ]
        yield draw(page.about(caption), curves, f"{score}_stopping", "_used", score)


def allocations(study: Study) -> Iterator[Picture]:
    """A histogram of the counts; and for the first whole signals, a map."""
    caption = "How many rows each block got in one trial: of all blocks, and in the first signals."
    for page in first_trial_pages(study, "rows_used", ("decoder",)):
        source = study.source_of(page.rows)
        panels: list[tuple[str, np.ndarray, tuple[int, ...]]] = []
        for row in page.rows.to_dict("records")[:MAX_MAPS]:
            details, start = source.arrays(row["details"]), 0
            panels.append((row["designer"], details.get("counts", np.zeros(1)), ()))
            for name in details.get("name", [])[:MAX_MAPS]:
                if (whole := study.array(row, "originals", name)) is not None:
                    sides = np.divide(source.layout.inward(whole).shape, source.layout.shape or 1)
                    grid = np.ceil(sides[1:]).astype(int)
                    own = details["counts"][start : (start := start + math.prod(grid))]
                    panels.append((name, own, tuple(grid)))
        columns = len(panels) // min(len(page.rows), MAX_MAPS)
        canvas = Canvas(page.about(caption), [name for name, _, _ in panels], columns)
        top = max(counts.max() for _, counts, _ in panels)
        for axes, (_, counts, grid) in zip(canvas.axes, panels, strict=True):
            if grid and source.layout.is_image:
                axes.imshow(counts.reshape(grid), "viridis", vmin=0, vmax=top, aspect="auto")
                axes.set(xticks=[], yticks=[])
                continue
            if grid:
                axes.stairs(counts[:MAX_BLOCKS_IN_A_TRACE], fill=True)
            else:
                axes.hist(counts, [*np.arange(0, top + 2 + top // 30, 1 + top // 30) - 0.5])
            axes.set(xlabel="block" if grid else "rows", ylabel="rows" if grid else "blocks")
            mark_numbers(axes.xaxis, 4)
            mark_numbers(axes.yaxis, 4)
        if columns > 1 and source.layout.is_image:
            canvas.colour_bar(ScalarMappable(Normalize(0, top), "viridis"))
        canvas.aspect = 0.9 if columns > 1 else 0.65
        yield canvas.finished("allocation")
