"""The figures of a score against a key."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from csbench.report import words
from csbench.report.figures import curves
from csbench.report.figures.curves import Curve
from csbench.report.figures.facets import MAX_PANELS, first_methods, joined, pages
from csbench.report.figures.sheet import Picture
from csbench.report.figures.style import REFERENCES, styles
from csbench.report.study import METHODS, Study
from csbench.report.summaries import floor_covers_all_trials

BANDS = "Means over trials; bands and bars are 95% intervals."


def scored(study: Study, rows: pd.DataFrame, score: str) -> pd.DataFrame:
    return rows[np.isfinite(rows[score])] if study.has(score) else rows[:0]


def x_key(study: Study, *preferred: str, never: str | None = None) -> str:
    """The view's choice, or else the first key that varies and has a scale."""
    if (chosen := study.key_named(study.view.x)) and chosen != never:
        return chosen
    numeric = [key for key in study.outer if not isinstance(study.levels[key][0], str)]
    free = [key for key in (*preferred, *numeric) if key != study.key_named(study.view.panels)]
    return [*study.varying(free), preferred[0]][0]


def _method_curves(study: Study, rows: pd.DataFrame, x: str, score: str) -> list[Curve]:
    look = styles(study, study.role)
    return [
        Curve.of(label, look[label], part, x, score)
        for label, part in rows.groupby(study.role, sort=False)
    ]


def _references(rows: pd.DataFrame, x: str, labels: Mapping[str, str]) -> list[Curve]:
    found = []
    for (score, label), style in zip(labels.items(), REFERENCES, strict=False):
        if score in rows and len(once := rows.dropna(subset=score).drop_duplicates([x, "trial"])):
            found.append(Curve.of(label, style, once, x, score))
    return found


def _facet_keys(study: Study, x: str) -> list[str]:
    apart = study.key_named(study.view.panels) == study.role
    return study.without(x, None if apart else study.role)


def ric_curves(study: Study) -> Iterator[Picture]:
    rows, cut = first_methods(scored(study, study.rows, "ric"), "designer")
    if rows.empty:
        return
    x, sides = x_key(study, "rows", "budget"), 1 + study.has("ric_test")
    for page in pages(study, rows, _facet_keys(study, x), MAX_PANELS if sides == 1 else 4):
        panels = []
        for panel in page.panels:
            labels = {"ric_floor": "lower bound"} if floor_covers_all_trials(panel.rows) else {}
            floor = _references(panel.rows, x, labels)
            training = _method_curves(study, panel.rows, x, "ric") + floor
            panels.append((joined(panel.heading, "training" if sides == 2 else ""), training))
            if sides == 2 and panel.rows["ric_test"].notna().any():
                held_out = _method_curves(study, panel.rows, x, "ric_test")
                panels.append((joined(panel.heading, "held out"), held_out))
        page = replace(page, note=joined(page.note, cut, by=" "))
        columns = None if len(panels) == len(page.panels) else 3 if len(panels) == 3 else 2
        sheet = curves.draw(study, page, panels, x, "RIC", log=False, columns=columns)
        caption = f"The RIC, max |gain − 1| over the secants; lower is better. {BANDS}"
        if study.has("ric_floor"):
            caption += " On the training secants, no matrix of that energy beats the lower bound."
            if not floor_covers_all_trials(rows):
                caption += " It is drawn only where floor_trials covers all the trials."
        yield sheet.finished(f"ric{page.suffix}", joined(caption, page.remark, by=" "))


def score_curves(
    study: Study,
    score: str,
    *,
    along: Sequence[str] = (),
    log: bool = False,
    about: str = "",
    references: Mapping[str, str] = {},
    remark: str = "",
) -> Iterator[Picture]:
    """Each method's score against the first key of `along` that varies, and against the rows.

    `references` are labels by column, for values that all methods of a trial share.
    """
    rows, cut = first_methods(scored(study, study.rows, score), study.role)
    if rows.empty:
        return
    axes = [x_key(study, *(along or study.without(*METHODS)[::-1] or [study.role]))]
    if study.view.x is None and study.view.panels != "rows":
        axes += [key for key in study.varying(["rows"]) if key not in axes]
    about = about or words.capitalised(words.name(score))
    caption = joined(f"{about}{', on a log scale' if log else ''}.", BANDS, remark, by=" ")
    for x in axes:
        name = re.sub(r"\W", "_", score) + {
            "snr_db": "_snr",
            "rows": "_rows",
            "photons": "_photons",
        }.get(x, "")
        for page in pages(study, rows, _facet_keys(study, x)):
            panels = [
                (
                    panel.heading,
                    _method_curves(study, panel.rows, x, score)
                    + _references(panel.rows, x, references),
                )
                for panel in page.panels
            ]
            page = replace(page, note=joined(page.note, cut, by=" "))
            sheet = curves.draw(study, page, panels, x, words.name(score), log)
            yield sheet.finished(name + page.suffix, joined(caption, page.remark, by=" "))
