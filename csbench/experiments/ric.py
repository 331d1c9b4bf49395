"""The RIC of each design, on the training secants and on those of held-out signals."""

from csbench.core import validate
from csbench.experiments.cells import Cell, Row
from csbench.experiments.design import FloorCell, design_grid
from csbench.experiments.options import Options


def rows(options: Options) -> list[Row]:
    rule = options.get("energy_rule")
    validate.choice("energy_rule", rule, ("at_most", "exact"))
    floor_trials = options.whole("floor_trials", minimum=0)
    table = []
    for labels, design in design_grid(options, rule):
        cells: tuple[Cell, ...] = (design,)
        if design.energy is not None and design.trial.number < floor_trials:
            cells += (FloorCell(design.trial, design.energy),)
        table.append(Row(labels, cells))
    return table
