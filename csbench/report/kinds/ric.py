"""The report of the designs' RIC."""

from __future__ import annotations

from collections.abc import Iterator

from csbench import report
from csbench.report.kinds.protocol import (
    design_protocol,
)
from csbench.report.presentation import Presentation

_RULES = {
    "exact": "Every matrix is scaled to exactly the budget (energy_rule=exact)",
    "at_most": "Every matrix gets the scale within the budget that is best on the training "
    "secants (energy_rule=at_most)",
}


class RicReport(Presentation):
    title = "Restricted isometry"
    grid = ("budget", "rows", "designer")
    ranked = ("ric_test", "ric")
    other_scores = tuple(
        f"{name}{side}"
        for side in ("_test", "")
        for name in (
            "distortion_median",
            "distortion_p90",
            "distortion_p99",
            "centred_median",
            "centred_p99",
        )
    )

    def summary(self, study: report.Study) -> list[report.Table]:
        main = report.summary(study, ["ric", "ric_test"], references={"ric_floor": "lower bound"})
        return [main, *report.target_table(study)]

    def details(self, study: report.Study) -> list[report.Table]:
        return report.design_table(study)

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        if study.view.score in self.other_scores:
            yield from report.score_curves(study, study.view.score, along=("rows", "budget"))
        yield from report.ric_curves(study)
        yield from report.ric_maps(study)
        yield from report.gain_distributions(study)
        yield from report.learned_rows(study)

    def protocol(self, source: report.Source) -> dict[str, str]:
        rule = source.config["energy_rule"]
        if_free = ", and its scale is kept" if rule == "exact" else ""
        return design_protocol(source, _RULES[rule], if_free)
