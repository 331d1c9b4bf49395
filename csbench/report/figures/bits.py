"""Error against the bits that are sent, for trading rows against the converter's depth."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csbench.report import words
from csbench.report.figures import curves
from csbench.report.figures.curves import Curve
from csbench.report.figures.facets import joined, pages
from csbench.report.figures.scores import BANDS, scored
from csbench.report.figures.sheet import Picture
from csbench.report.figures.style import in_order
from csbench.report.study import Study, groups


def bit_curves(study: Study, score: str, log: bool) -> Iterator[Picture]:
    if "bits" not in study.keys:
        return
    rows = scored(study, study.rows, score)
    rows = rows[np.isfinite(rows["bits"])]
    if rows.empty:
        return
    is_complex = (
        rows.reindex(columns=["complex_matrix"])["complex_matrix"].eq(True) | study.is_complex
    )
    rows = rows.assign(total_bits=rows["rows"] * rows["bits"] * (1 + is_complex))
    by_total = replace(study, rows=rows, grid=(*study.grid, "total_bits"))
    look = in_order(by_total.levels["bits"])
    for page in pages(study, rows, study.without("rows", "ratio", "bits")):
        panels = [
            (
                panel.heading,
                [
                    Curve.of(words.setting(depth), look[depth["bits"]], part, "total_bits", score)
                    for depth, part in groups(panel.rows, ["bits"])
                ],
            )
            for panel in page.panels
        ]
        sheet = curves.draw(
            by_total, page, panels, "total_bits", words.name(score), log, gaps=False
        )
        caption = (
            f"{words.capitalised(words.name(score))} against the bits sent, with a curve for "
            "each depth of the converter. At a given total, the best curve is the depth to use. "
            f"{BANDS}"
        )
        yield sheet.finished(f"{score}_bits{page.suffix}", joined(caption, page.remark, by=" "))
