"""The figures of a score against a key."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from csbench.pipeline.flaws import IDEAL
from csbench.report.figures.canvas import Picture
from csbench.report.figures.curves import Curve, draw
from csbench.report.figures.facets import MAX_PANELS, Page, Panel, pages
from csbench.report.figures.style import REFERENCES, in_order, styles
from csbench.report.formatting import capitalised, joined, name_of, setting
from csbench.report.study import METHODS, Study, groups
from csbench.report.summaries import floor_covers_all_trials, peak_note

_SUFFIXES = {"snr_db": "_snr", "rows": "_rows", "photons": "_photons"}
_SUFFIXES |= {key: key.replace("flaws.", "_") for key in IDEAL}


def scored(study: Study, score: str, x: str | None = None) -> pd.DataFrame:
    """The rows that have the score, and the gaps between them along `x`."""
    has_score = np.isfinite(study.rows.reindex(columns=[score])[score])
    others = [study.rows[key] for key in (*study.without(x), "_source")]
    return study.rows[has_score.groupby(others).transform("any")]


def x_key(study: Study, *preferred: str, never: str | None = None) -> str:
    """The view's choice, or else the first key that varies and has a scale."""
    if (chosen := study.key_named(study.view.x)) and chosen != never:
        return chosen
    numeric = [key for key in study.outer if not isinstance(study.levels[key][0], str)]
    free = [key for key in (*preferred, *numeric) if key != study.key_named(study.view.panels)]
    return [*study.varying(free), preferred[0]][0]


def method_curves(
    study: Study, rows: pd.DataFrame, x: str, score: str, references: Mapping[str, str] = {}
) -> list[Curve]:
    """`references` are labels by column, for values that all methods of a trial share."""
    look, methods = styles(study, study.role), rows.groupby(study.role, sort=False)
    found = [Curve.of(label, look[label], part, x, score) for label, part in methods]
    for (column, label), style in zip(references.items(), REFERENCES, strict=False):
        if column in rows and len(once := rows.dropna(subset=column).drop_duplicates([x, "trial"])):
            found.append(Curve.of(label, style, once, x, column))
    return found


def _pages(study: Study, score: str, x: str, max_panels: int = MAX_PANELS) -> Iterator[Page]:
    apart = study.key_named(study.view.panels) == study.role
    keys = study.without(x, None if apart else study.role)
    return pages(study, scored(study, score, x), keys, max_panels)


def ric_curves(study: Study) -> Iterator[Picture]:
    x, has_test = x_key(study, "rows", "budget"), study.has("ric_test")
    caption = "The RIC, max |gain − 1| over the secants; lower is better."
    if study.has("ric_floor"):
        caption += " No training RIC beats the lower bound, drawn where every trial has one."
    for page in _pages(study, "ric", x, 4 if has_test else MAX_PANELS):
        panels, curves = [], []
        for heading, rows in page.panels:
            floor = {"ric_floor": "lower bound"} if floor_covers_all_trials(rows) else {}
            panels.append(Panel(joined(heading, "training" * has_test, by=", "), rows))
            curves.append(method_curves(study, rows, x, "ric", floor))
            if has_test and rows["ric_test"].notna().any():
                panels.append(Panel(joined(heading, "held out", by=", "), rows))
                curves.append(method_curves(study, rows, x, "ric_test"))
        if len(panels) > len(page.panels):
            page = replace(page, panels=panels, columns=3 if len(panels) == 3 else 2)
        yield draw(page.about(caption), curves, "ric", x, "RIC")


def score_curves(
    study: Study,
    score: str,
    along: Sequence[str] = (),
    references: Mapping[str, str] = {},
    remark: str = "",
) -> Iterator[Picture]:
    """Each method's score against the first key of `along` that varies, the rows, and flaws."""
    keys = [x_key(study, *(along or study.without(*METHODS)[::-1] or [study.role]))]
    if study.view.x is None and study.view.panels != "rows":
        others = study.varying([key for key in study.keys if key == "rows" or key in IDEAL])
        keys += [key for key in others if key not in keys]
    caption = joined(f"{capitalised(name_of(score))}.", peak_note(study, score), remark)
    for x in keys:
        name = re.sub(r"\W", "_", score) + _SUFFIXES.get(x, "")
        for page in _pages(study, score, x):
            curves = [method_curves(study, rows, x, score, references) for _, rows in page.panels]
            yield draw(page.about(caption), curves, name, x, score)


def bit_curves(study: Study, score: str) -> Iterator[Picture]:
    """The score against the bits that are sent, for trading rows against the converter's depth."""
    if "bits" not in study.keys:
        return
    x, look = study.size_key, in_order(study.levels["bits"])
    rows = scored(study, score, x).query("bits < inf").eval("_sent = true_ratio * bits")
    caption = (
        f"{capitalised(name_of(score))} against the bits sent, with a curve for each depth of the "
        "converter. At a given total, the best curve is the depth to use."
    )
    for page in pages(study, rows, study.without(x, "bits")):
        curves = [
            [
                Curve.of(setting(depth), look[depth["bits"]], part, x, score, at="_sent")
                for depth, part in groups(panel.rows, ["bits"])
            ]
            for panel in page.panels
        ]
        yield draw(page.about(caption), curves, f"{score}_bits", "_sent", score)
