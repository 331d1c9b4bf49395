"""The report of the paper's bounds."""

from __future__ import annotations

from collections.abc import Iterator

from csbench import report
from csbench.report.presentation import Presentation

_BOUNDS = {
    "ric_floor": "lower bound",
    "theorem_1": "Theorem 1",
    "corollary_1": "Corollary 1",
    "regret_bound": "regret bound",
}
_PERTURBED = {
    "unperturbed": "unperturbed",
    "perturbed_random": "random",
    "perturbed_worst": "worst found",
    "proposition_1": "Proposition 1",
    "perturbation_bound": "sound bound",
}


class TheoryReport(Presentation):
    title = "Bounds and measurements"
    grid = ("budget", "rows", "epsilon", "designer")
    sharing_a_matrix = ("epsilon",)

    def summary(self, study: report.Study) -> list[report.Table]:
        return [report.summary(study, ["ric"], references=_BOUNDS, of_matrices=True)]

    def details(self, study: report.Study) -> list[report.Table]:
        title = "Distortion under perturbations"
        perturbed = report.means_table(study, "perturbations", title, _PERTURBED)
        return [*report.design_table(study), *perturbed]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        yield from report.ric_bounds(study)
        yield from report.perturbations(study)
