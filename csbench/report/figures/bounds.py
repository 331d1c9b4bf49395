"""The figures that set the theory's bounds beside what is measured."""

from collections.abc import Iterator
from dataclasses import replace

from csbench.report.figures import curves
from csbench.report.figures.curves import Curve
from csbench.report.figures.facets import joined, pages
from csbench.report.figures.scores import BANDS, scored, x_key
from csbench.report.figures.sheet import Picture
from csbench.report.figures.style import DASH_DOT, DASHED, LONG, REFERENCE, SOLID, Style, styles
from csbench.report.study import Study, groups
from csbench.report.summaries import design_rows

_RIC_BOUNDS = {
    "theorem_1": ("Theorem 1", Style("#D55E00", "", DASHED)),
    "corollary_1": ("Corollary 1", Style("#009E73", "", DASH_DOT)),
    "regret_bound": ("regret bound (true loss)", Style("#882255", "", LONG)),
    "ric_floor": ("lower bound", REFERENCE),
}
_PERTURBATIONS = {
    "perturbed_worst": ("worst perturbation found", Style("#332288", "^", SOLID, hollow=True)),
    "perturbed_random": ("random perturbation", Style("#44AA99", "s", SOLID, hollow=True)),
    "proposition_1": ("Proposition 1", Style("#D55E00", "", DASHED)),
    "perturbation_bound": ("sound bound", Style("#882255", "", LONG)),
    "unperturbed": ("unperturbed", REFERENCE),
}


def ric_bounds(study: Study) -> Iterator[Picture]:
    rows, keys = design_rows(replace(study, rows=scored(study, study.rows, "theorem_1")))
    if rows.empty:
        return
    x, look = x_key(study, "rows", "budget", never="epsilon"), styles(study, "designer")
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
        caption = f"The measured RIC beside the upper bounds on it, on a log scale. {BANDS}"
        yield sheet.finished(f"ric_bounds{page.suffix}", joined(caption, page.remark, by=" "))


def perturbations(study: Study) -> Iterator[Picture]:
    rows = scored(study, study.rows, "proposition_1")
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
            f"Proposition 1's bound and the sound one, δ + ε‖Φ‖₂. {BANDS}"
        )
        yield sheet.finished(f"perturbations{page.suffix}", joined(caption, page.remark, by=" "))
