"""The RIC of each design, on the training secants and on those of held-out signals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from csbench.cells.cell import Cell, Row
from csbench.cells.design import FloorCell
from csbench.core.signals import Signals
from csbench.experiments.common import keys
from csbench.experiments.common.designs import TunableExperiment
from csbench.experiments.common.tuning import Candidate
from csbench.report.kinds.ric import RicReport


@dataclass(frozen=True, kw_only=True)
class Ric(TunableExperiment):
    presentation = RicReport()

    energy_rule: Annotated[str, keys.one_of("exact", "at_most")]
    floor_trials: keys.Count

    def criteria(self) -> dict[str, bool]:
        scores = (*self.presentation.ranked, *self.presentation.other_scores)
        return {score: False for score in scores if score.endswith("_test")}

    def grid(self, data: Signals) -> list[Row]:
        table, criterion = [], self.criterion()
        for labels, design in self.designs(self.energy_rule):
            floor: tuple[Cell, ...] = ()
            if design.energy is not None and design.trial.number < self.floor_trials:
                floor = (FloorCell(design.trial, design.energy),)
            budget = labels["budget"]
            candidates = [
                Candidate(
                    (variant,), self.nested(rehearsal, budget), (self.nested(own, budget), *floor)
                )
                for variant, rehearsal, own in self.variants(design)
            ]
            table.append(criterion.row(labels, candidates))
        return table
