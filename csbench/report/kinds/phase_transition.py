"""The report of a phase transition."""

from __future__ import annotations

from collections.abc import Iterator

from csbench import report
from csbench.report.presentation import Presentation


class PhaseTransitionReport(Presentation):
    title = "Phase transition"
    grid = ("decoder", "designer", "undersampling", "sparsity_ratio")
    other_labels = ("rows", "energy", "sparsity")
    sharing_a_matrix = ("decoder", "sparsity_ratio")

    def summary(self, study: report.Study) -> list[report.Table]:
        return [report.transition_table(study)]

    def details(self, study: report.Study) -> list[report.Table]:
        title = "Rate of exact recovery"
        return report.means_table(study, "success", title, {"exact_rate": "exact"})

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        return report.transition_map(study)
