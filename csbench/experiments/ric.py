"""The RIC of each design, on the training secants and on those of held-out signals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

from csbench.cells.cell import Cell, Row
from csbench.cells.design import FloorCell
from csbench.experiments.common import keys
from csbench.experiments.common.designs import TunableExperiment
from csbench.experiments.common.tuning import Candidate, Criterion
from csbench.report.kinds.ric import RicReport


@dataclass(frozen=True, kw_only=True)
class Ric(TunableExperiment):
    presentation = RicReport()

    energy_rule: Annotated[str, keys.one_of("exact", "at_most")]
    floor_trials: keys.Count

    def grid(self, data: Any) -> list[Row]:
        table, criterion = [], Criterion("ric_test", "ric_validation")
        for labels, design in self.designs(self.energy_rule):
            floor: tuple[Cell, ...] = ()
            if design.energy is not None and design.trial.number < self.floor_trials:
                floor = (FloorCell(design.trial, design.energy),)
            budget = labels["budget"]
            candidates = [
                Candidate(text, self.nested(rehearsal, budget), (self.nested(own, budget), *floor))
                for text, rehearsal, own in self.variants(design)
            ]
            table.append(criterion.row(labels, candidates))
        return table
