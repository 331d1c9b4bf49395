"""Designing a matrix, bringing it to the energy budget, and scoring it on secants."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from csbench import operators
from csbench.cells.cell import Cell, Inputs, Outcome
from csbench.cells.prior import PriorCell, prior_in
from csbench.core import contracts
from csbench.core.complex import is_complex
from csbench.core.layout import Layout, Shape, under
from csbench.core.linalg import energy_of, normalised, with_energy
from csbench.core.practice import TRAINED
from csbench.core.seeds import seed_global_generators
from csbench.core.signals import Signals
from csbench.core.types import Config, Design
from csbench.fitting import certificate
from csbench.noise.measurement import Matrix
from csbench.pipeline.designing import matrix_for, operator_for
from csbench.pipeline.distortion import Gains, coherence_scores, rank
from csbench.pipeline.rehearsal import Stage
from csbench.pipeline.schedule import Schedule
from csbench.pipeline.scores import check_scale
from csbench.pipeline.sensing import Sensing
from csbench.pipeline.task import Task, Trial
from csbench.plugins.parts import Part
from csbench.secants import Secants

if TYPE_CHECKING:
    from csbench.operators.base import Operator


@dataclass(frozen=True, eq=False)
class SearchCell(Cell):
    """The energy that one designer picks when it has no limit, for all designers to share."""

    kind = "energy search"

    trial: Trial
    designer: Part
    rows: int

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        design = matrix_for(self.trial.task(data), self.designer, self.rows, None, "together")
        return Outcome({"energy": float(design.info.get("energy", energy_of(design.matrix)))})


def complex_mark(matrix: Matrix) -> dict[str, bool]:
    """Real runs get no such column."""
    return {"complex_matrix": True} if is_complex(matrix) else {}


def _budget(energy: float | SearchCell | None, inputs: Inputs) -> float | None:
    return inputs["energy"].values["energy"] if isinstance(energy, SearchCell) else energy


@dataclass(frozen=True, eq=False)
class FloorCell(Cell):
    """A certified RIC that no matrix of this energy can beat on the training secants."""

    kind = "lower bound"
    advice_if_failed = "Only the lower bound is missing; floor_trials=0 leaves it out."

    trial: Trial
    energy: float | SearchCell

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        secants = self.trial.task(data).secants
        floor = certificate.lower_bound(secants, _budget(self.energy, inputs))
        return Outcome({"ric_floor": floor})


@dataclass(frozen=True, eq=False)
class DesignCell(Cell):
    """One matrix. `rule` is the energy rule: "exact", "at_most", or one of the experiments' own.

    "common" is "exact", but gives a matrix designed without a limit one unit of energy a row.
    "untouched" keeps the designer's scale.
    """

    kind = "design"
    columns: ClassVar[tuple[str, ...]] = ("ric", "ric_test", "matrix")

    trial: Trial
    designer: Part
    rows: int
    energy: float | SearchCell | None
    rule: str
    test_secants: int | None
    channels: str = "auto"
    prior: PriorCell | None = None
    # The noise model and its SNR, for a designer that is to be told the noise level.
    noise: Part | None = None
    snr_db: float | None = None
    # The nested design whose first rows this is.
    whole: NestedCell | None = None
    # For a designer that rehearses, or that trains this decoder with its matrix.
    decoder: Part | None = None
    sensing: Sensing | None = None

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        budget = _budget(self.energy, inputs)
        made = inputs["whole"] if self.whole else self.designed(data, inputs)
        values = dict(made.values)
        gain, most = values.pop("gain", 1.0), values.pop("max_gain", None)
        given = made.arrays["matrix"][: self.rows]
        if budget is None and self.rule == "common":
            budget = float(self.rows)
        task = self.trial.task(data)
        matrix, gains = self._scaled(given, task.secants, budget, most and most / gain)
        values |= {"energy": budget, **gains.scores(gains)}
        values |= {"energy_used": energy_of(matrix), "rank": rank(matrix)}
        values |= coherence_scores(matrix)
        arrays = {"matrix": matrix, "gains": gains.quantiles()} | _trained(made.arrays)
        values |= complex_mark(matrix)
        if "pattern" in made.arrays:
            arrays["pattern"] = made.arrays["pattern"][: self.rows]
            values["gain"] = float(np.abs(matrix).max() / np.abs(arrays["pattern"]).max())
        if (held_out := task.held_out_secants(self.test_secants)) is not None:
            unseen = Gains.of(matrix, held_out)
            values |= unseen.scores(gains, "_test")
            arrays["gains_test"] = unseen.quantiles()
        return Outcome(values, arrays)

    def designed(self, data: Signals, inputs: Inputs, **offers: object) -> Outcome:
        """The designer's own matrix; and its pattern, if it is of integers or has a constraint."""
        budget, task = _budget(self.energy, inputs), self.trial.task(data)
        if self.noise is not None:
            level = (self.rows, budget or float(self.rows), task.variation, self.snr_db)
            offers["sigma"] = self.noise.build().sigma(*level)
        offers["prior"], constraint = prior_in(inputs), self.designer.traits.constraint
        offers["rehearsal"] = stage = self._stage(
            task, task.pieces.layout, lambda own: with_energy(own.dense(), budget or self.rows)
        )
        if self.designer.traits.trains:
            offers["practice"] = task.practice()
        if self.designer.traits.trains and self.decoder and self.decoder.traits.trains:
            # Its traits have imported a user's module by now, and with it PyTorch, to be seeded.
            seed_global_generators(self.trial.seed_for("fit"))
            offers["decoder"] = self.decoder.build()
        _ = task.secants  # All designers share them, so none is timed on making them.
        started = time.perf_counter()
        design = matrix_for(task, self.designer, self.rows, budget, self.channels, **offers)
        values: Config = {"design_seconds": time.perf_counter() - started}
        values["designer_status"] = str(design.info.get("status", "ok"))
        values |= _note(stage)
        if self.noise is not None and "predicted_mse" in design.info:
            values["predicted_mse"] = float(design.info["predicted_mse"])
        arrays = {"matrix": design.matrix} | _trained(design.info)
        if self.designer.traits.policy:
            own = {k: v for k, v in design.info.items() if k.startswith("policy.")}
            arrays |= own | {name: np.array(design.info[name]) for name in ("rounds", "causal")}
            arrays["matrix"] = (design := Design(design.info["bank"])).matrix
        if constraint is not None or design.pattern.dtype.kind == "i":
            arrays["pattern"], values["gain"] = design.pattern, design.gain
        if (most := contracts.largest_gain(constraint)) < np.inf:
            values["max_gain"] = most
        return Outcome(values, arrays)

    def matrix(self, task: Task, shape: Shape, own: Outcome) -> Matrix:
        """What measures a signal of this shape, given this cell's outcome."""
        return own.arrays["matrix"]

    def schedule(self, own: Outcome) -> Schedule | None:
        return None

    def _stage(
        self, task: Task, layout: Layout, built: Callable[[Operator], Matrix]
    ) -> Stage | None:
        if self.decoder is None or self.sensing is None:
            return None
        return Stage(task, layout, self.decoder, self.sensing, built)

    def _scaled(
        self, given: np.ndarray, secants: Secants, budget: float | None, most: float | None
    ) -> tuple[np.ndarray, Gains]:
        """`most` is the largest multiple of the given matrix that its constraint allows."""
        matrix = given if self.rule == "untouched" else with_energy(given, budget)
        if self.rule == "at_most" and budget is None:
            matrix = normalised(matrix)[0] if most is None else most * matrix
        if most is not None and np.abs(matrix).max() > most * np.abs(given).max():
            matrix = most * given
        check_scale("The matrix's entries", matrix, "Set energy, or scale the matrix.")
        gains = Gains.of(matrix, secants)
        if self.rule != "at_most":
            return matrix, gains
        is_free = budget is None and most is None
        factor = gains.best_factor() if is_free else min(1.0, gains.best_factor())
        return matrix * np.sqrt(factor), Gains(gains.values * factor)


@dataclass(frozen=True, eq=False)
class NestedCell(DesignCell):
    """A nested design, as its designer made it. Each row count takes its first rows."""

    kind = "nested design"

    # Whether a prefix gets only its share of the energy, as under energy=rows.
    share_energy: bool = False

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        return self.designed(data, inputs, share_energy=self.share_energy)


@dataclass(frozen=True, eq=False)
class BankCell(DesignCell):
    """An adaptive design. Each row of its bank has an equal share of the energy."""

    columns = ("matrix",)

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        made, budget = self.designed(data, inputs), _budget(self.energy, inputs) or self.rows
        values = {"energy": float(budget), "rounds": int(made.arrays["rounds"])}
        return Outcome(made.values | values, made.arrays)

    def schedule(self, own: Outcome) -> Schedule | None:
        settings = self.rows, int(own.arrays["rounds"]), bool(own.arrays["causal"])
        return Schedule(self.designer.traits.policy, under("policy.", own.arrays), *settings)


@dataclass(frozen=True, eq=False)
class OperatorCell(DesignCell):
    """An operator for each shape of test signal. With no `energy`, each has one unit a row.

    `ratio`, if set, gives the rows. The arrays are named SHAPE/NAME, as in 256x256/kept.
    """

    columns = ()
    path_column = "operators"

    ratio: float | None = None
    coils: np.ndarray | None = None

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        task, arrays = self.trial.task(data), dict[str, np.ndarray]()
        _ = task.dataset
        started = time.perf_counter()
        for shape in task.tested(None).by_shape():
            made, stage = self._made(task, shape)
            stored = operators.stored(made) or {}
            arrays |= {shape_prefix(shape) + name: array for name, array in stored.items()}
        values = {"design_seconds": time.perf_counter() - started}
        return Outcome(values | complex_mark(made) | _note(stage), arrays)

    def matrix(self, task: Task, shape: Shape, own: Outcome) -> Matrix:
        """One that cannot be stored is made again."""
        arrays = under(shape_prefix(shape), own.arrays)
        return operators.rebuilt(arrays) if arrays else self._made(task, shape)[0]

    def _made(self, task: Task, shape: Shape) -> tuple[Operator, Stage | None]:
        rows = self.rows if self.ratio is None else rows_for(self.ratio, shape)
        gain = math.sqrt(self.energy / rows) if isinstance(self.energy, float) else 1.0

        def built(operator: Operator) -> Operator:
            own = operator.scaled(gain)
            return own if self.coils is None else operators.Coils(own, self.coils)

        stage = self._stage(task, task.layout(shape), built)
        made = operator_for(task, self.designer, shape, rows, self.channels, rehearsal=stage)
        return built(made), stage


def _trained(info: Config) -> dict[str, np.ndarray]:
    return {name: array for name, array in info.items() if name.startswith(TRAINED)}


def _note(stage: Stage | None) -> Config:
    return {"designer_note": stage.note} if stage and stage.note else {}


def rows_for(ratio: float, shape: Shape) -> int:
    return max(math.floor(ratio * math.prod(shape) + 0.5), 1)


def shape_prefix(shape: Shape) -> str:
    return "x".join(map(str, shape[0 if shape[0] > 1 else 1 if shape[1] > 1 else 2 :])) + "/"
