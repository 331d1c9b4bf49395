"""The figures of a score against a key: RIC, MSE, and the theory's bounds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from csbench.report.figures import curves
from csbench.report.figures.curves import Curve
from csbench.report.figures.facets import MAX_PANELS, first_methods, joined, pages
from csbench.report.figures.sheet import Picture
from csbench.report.figures.style import DASH_DOT, DASHED, LONG, REFERENCE, SOLID, Style, styles
from csbench.report.study import Study, groups
from csbench.report.summaries import design_rows

_BANDS = "Means over trials; bands and bars are 95% intervals."
_RIC_BOUNDS = {
    "theorem_1": ("Theorem 1", Style("#D55E00", "", DASHED)),
    "corollary_1": ("Corollary 1", Style("#009E73", "", DASH_DOT)),
    "regret_bound": ("regret bound (true loss)", Style("#882255", "", LONG)),
    "ric_floor": ("certified floor", REFERENCE),
}
_PERTURBATIONS = {
    "perturbed_worst": ("worst perturbation found", Style("#332288", "^", SOLID, hollow=True)),
    "perturbed_random": ("random perturbation", Style("#44AA99", "s", SOLID, hollow=True)),
    "proposition_1": ("Proposition 1", Style("#D55E00", "", DASHED)),
    "perturbation_bound": ("sound bound", Style("#882255", "", LONG)),
    "unperturbed": ("unperturbed", REFERENCE),
}


def _scored(study: Study, rows: pd.DataFrame, score: str) -> pd.DataFrame:
    return rows[np.isfinite(rows[score])] if study.has(score) else rows[:0]


def _x(study: Study, *preferred: str, never: str | None = None) -> str:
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


def _reference(label: str, rows: pd.DataFrame, x: str, score: str) -> list[Curve]:
    """A value that all methods of a trial share."""
    if score not in rows:
        return []
    once = rows.dropna(subset=score).drop_duplicates([x, "trial"])
    return [Curve.of(label, REFERENCE, once, x, score)] if len(once) else []


def _facet_keys(study: Study, x: str) -> list[str]:
    apart = study.key_named(study.view.panels) == study.role
    return study.without(x, None if apart else study.role)


def ric(study: Study) -> Iterator[Picture]:
    rows, cut = first_methods(_scored(study, study.rows, "ric"), "designer")
    if rows.empty:
        return
    x, sides = _x(study, "rows", "budget"), 1 + study.has("ric_test")
    for page in pages(study, rows, _facet_keys(study, x), MAX_PANELS if sides == 1 else 4):
        panels = []
        for panel in page.panels:
            floor = _reference("certified floor", panel.rows, x, "ric_floor")
            training = _method_curves(study, panel.rows, x, "ric") + floor
            panels.append((joined(panel.heading, "training" if sides == 2 else ""), training))
            if sides == 2 and panel.rows["ric_test"].notna().any():
                held_out = _method_curves(study, panel.rows, x, "ric_test")
                panels.append((joined(panel.heading, "held out"), held_out))
        page = replace(page, note=joined(page.note, cut, by=" "))
        columns = None if len(panels) == len(page.panels) else 3 if len(panels) == 3 else 2
        sheet = curves.draw(study, page, panels, x, "RIC", log=False, columns=columns)
        caption = f"The RIC, max |gain − 1| over the secants; lower is better. {_BANDS}"
        if study.has("ric_floor"):
            caption += (
                " No matrix of that energy gets below the floor on a trial's training secants;"
                " the line is its mean over the trials that computed it."
            )
        yield sheet.finished(f"ric{page.suffix}", joined(caption, page.remark, by=" "))


def mse(study: Study) -> Iterator[Picture]:
    rows, cut = first_methods(_scored(study, study.rows, "mse"), study.role)
    if rows.empty:
        return
    axes = [_x(study, "snr_db", "rows", "budget")]
    if study.view.x is None and study.view.panels != "rows":
        axes += [key for key in study.varying(["rows"]) if key not in axes]
    caption = (
        f"The mean squared error of a recovered value, on a log scale. {_BANDS} The dotted line "
        "is the error of answering with the training mean, with no measurement at all."
    )
    for x in axes:
        name = {"snr_db": "mse_snr", "rows": "mse_rows"}.get(x, "mse")
        for page in pages(study, rows, _facet_keys(study, x)):
            panels = [
                (
                    panel.heading,
                    _method_curves(study, panel.rows, x, "mse")
                    + _reference("mean guess", panel.rows, x, "mse_mean_guess"),
                )
                for panel in page.panels
            ]
            page = replace(page, note=joined(page.note, cut, by=" "))
            sheet = curves.draw(study, page, panels, x, "MSE", log=True)
            yield sheet.finished(name + page.suffix, joined(caption, page.remark, by=" "))


def ric_bounds(study: Study) -> Iterator[Picture]:
    rows, keys = design_rows(replace(study, rows=_scored(study, study.rows, "theorem_1")))
    if rows.empty:
        return
    x, look = _x(study, "rows", "budget", never="epsilon"), styles(study, "designer")
    for page in pages(study, rows, [key for key in keys if key != x]):
        panels = []
        for panel in page.panels:
            measured = [
                Curve.of(f"{place['designer']}, measured", look[place["designer"]], part, x, "ric")
                for place, part in groups(panel.rows, ["designer"])
            ]
            bounds = [Curve.of(*how, panel.rows, x, name) for name, how in _RIC_BOUNDS.items()]
            panels.append((panel.heading, measured + bounds))
        sheet = curves.draw(study, page, panels, x, "RIC", log=True)
        caption = f"The measured RIC beside the upper bounds on it, on a log scale. {_BANDS}"
        yield sheet.finished(f"ric_bounds{page.suffix}", joined(caption, page.remark, by=" "))


def perturbations(study: Study) -> Iterator[Picture]:
    rows = _scored(study, study.rows, "proposition_1")
    if rows.empty:
        return
    if study.view.panels != "rows":
        rows = rows[rows["rows"].isin([rows["rows"].min(), rows["rows"].max()])]
    for page in pages(study, rows, study.without("epsilon")):
        panels = [
            (p.heading, [Curve.of(*how, p.rows, "epsilon", n) for n, how in _PERTURBATIONS.items()])
            for p in page.panels
        ]
        sheet = curves.draw(study, page, panels, "epsilon", "Distortion |‖Φz‖ − 1|", log=False)
        caption = (
            "The largest distortion of unit vectors z within ε of the training secants, beside "
            f"Proposition 1's bound and the sound one, δ + ε‖Φ‖₂. {_BANDS}"
        )
        yield sheet.finished(f"perturbations{page.suffix}", joined(caption, page.remark, by=" "))
