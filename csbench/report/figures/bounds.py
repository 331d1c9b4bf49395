"""The figures that set the theory's bounds beside what is measured."""

from collections.abc import Iterator
from dataclasses import replace

from csbench.report.figures.canvas import Picture
from csbench.report.figures.curves import Curve, draw
from csbench.report.figures.facets import pages
from csbench.report.figures.scores import method_curves, scored, x_key
from csbench.report.figures.style import DASH_DOT, DASHED, LONG, REFERENCE, SOLID, Style
from csbench.report.study import Study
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
    x = x_key(study, "rows", "budget", never="epsilon")
    rows, keys = design_rows(replace(study, rows=scored(study, "theorem_1", x)))
    caption = "The measured RIC beside the upper bounds on it, on a log scale."
    for page in pages(study, rows, [key for key in keys if key != x]):
        curves = [
            [c._replace(label=f"{c.label}, measured") for c in method_curves(study, own, x, "ric")]
            + [Curve.of(*how, own, x, name) for name, how in _RIC_BOUNDS.items()]
            for _, own in page.panels
        ]
        yield draw(page.about(caption), curves, "ric_bounds", x, "RIC", log=True)


def perturbations(study: Study) -> Iterator[Picture]:
    rows = scored(study, "proposition_1", "epsilon")
    if study.view.panels != "rows":
        rows = rows[rows["rows"].isin([rows["rows"].min(), rows["rows"].max()])]
    caption = (
        "The largest distortion of unit vectors z within ε of the training secants, beside "
        "Proposition 1's bound and the sound one, δ + ε‖Φ‖₂."
    )
    for page in pages(study, rows, study.without("epsilon")):
        curves = [
            [Curve.of(*how, own, "epsilon", name) for name, how in _PERTURBATIONS.items()]
            for _, own in page.panels
        ]
        yield draw(page.about(caption), curves, "perturbations", "epsilon", "Distortion |‖Φz‖ − 1|")
