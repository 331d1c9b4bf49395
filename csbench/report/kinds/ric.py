"""The report of the designs' RIC."""

from __future__ import annotations

from collections.abc import Iterator

from csbench import report
from csbench.report.presentation import Presentation

_QUANTILES = "distortion_median distortion_p90 distortion_p99 centred_median centred_p99"


class RicReport(Presentation):
    title = "Restricted isometry"
    grid = ("budget", "rows", "designer")
    ranked = ("ric_test", "ric")
    other_scores = tuple(name + side for side in ("_test", "") for name in _QUANTILES.split())

    def summary(self, study: report.Study) -> list[report.Table]:
        main = report.summary(study, ["ric", "ric_test"], references={"ric_floor": "lower bound"})
        return [main, *report.target_table(study)]

    def details(self, study: report.Study) -> list[report.Table]:
        return [*report.sensor_table(study), *report.design_table(study)]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        if study.view.score in self.other_scores:
            yield from report.score_curves(study, study.view.score, along=("rows", "budget"))
        yield from report.ric_curves(study)
        yield from report.ric_maps(study)
        yield from report.gain_distributions(study)
        yield from report.matrix_figures(study)
