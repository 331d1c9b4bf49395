"""Designing a matrix, bringing it to the energy budget, and scoring it on secants."""

import contextlib
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from csbench.cells.cell import Cell, Outcome
from csbench.cells.metrics import Gains, check_scale
from csbench.cells.parts import Part
from csbench.cells.prior import PriorCell, as_keyword
from csbench.cells.trial import Trial
from csbench.core import contracts
from csbench.core.linalg import energy_of, normalised, with_energy
from csbench.core.types import Dataset, Design
from csbench.fitting import certificate
from csbench.secants import Secants


def seed_global_generators(seed: int) -> None:
    """Make a plug-in that draws from the global generators independent of the order of cells."""
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)


@contextlib.contextmanager
def global_generators_kept() -> Iterator[None]:
    """A run leaves its caller's own random streams where they were."""
    states = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(states[0])  # noqa: NPY002
        random.setstate(states[1])


def run_designer(
    designer: Any, secants: Secants, rows: int, energy: float | None, seed: int, **more: Any
) -> tuple[Design, dict[str, Any]]:
    """The checked design, and the values that every table reports about making it."""
    seed_global_generators(seed)
    started = time.perf_counter()
    answer = designer.design(secants, rows, energy, seed, **more)
    seconds = time.perf_counter() - started
    design = contracts.checked_design(answer, rows, secants.dimension)
    status = str(design.info.get("status", "ok"))
    return design, {"designer_status": status, "design_seconds": seconds}


@dataclass(frozen=True, eq=False)
class SearchCell(Cell):
    """The energy that one designer picks when it has no limit, for all designers to share."""

    kind = "energy search"

    trial: Trial
    designer: Part
    rows: int

    def compute(self, data: Dataset, inputs: dict[str, Outcome]) -> Outcome:
        designer, secants = self.designer.build(data.image_shape), self.trial.training_secants(data)
        design, _ = run_designer(designer, secants, self.rows, None, self.trial.seed_for("design"))
        return Outcome({"energy": float(design.info.get("energy", energy_of(design.matrix)))})


def _budget(energy: float | SearchCell | None, inputs: dict[str, Outcome]) -> float | None:
    return inputs["energy"].values["energy"] if isinstance(energy, SearchCell) else energy


@dataclass(frozen=True, eq=False)
class FloorCell(Cell):
    """A certified RIC that no matrix of this energy can beat on the training secants."""

    kind = "floor"
    advice_if_failed = "Only the floor is missing; floor_trials=0 leaves it out."

    trial: Trial
    energy: float | SearchCell

    def compute(self, data: Dataset, inputs: dict[str, Outcome]) -> Outcome:
        secants = self.trial.training_secants(data)
        floor = certificate.lower_bound(secants, _budget(self.energy, inputs))
        return Outcome({"ric_floor": floor})


@dataclass(frozen=True, eq=False)
class DesignCell(Cell):
    """One matrix. `rule` is the energy rule: "exact", "at_most", or one of the experiments' own.

    "common" is "exact", but gives a matrix designed without a limit one unit of energy a row.
    "untouched" keeps the designer's scale.
    """

    kind = "design"
    columns = ("ric", "ric_test", "matrix")

    trial: Trial
    designer: Part
    rows: int
    energy: float | SearchCell | None
    rule: str
    test_secants: int | None
    prior: PriorCell | None = None
    # The noise model and its SNR, for a designer that is to be told the noise level.
    noise: Part | None = None
    snr_db: float | None = None

    def compute(self, data: Dataset, inputs: dict[str, Outcome]) -> Outcome:
        budget = _budget(self.energy, inputs)
        secants = self.trial.training_secants(data)
        designer = self.designer.build(data.image_shape)
        seed = self.trial.seed_for("design")
        more = as_keyword(inputs)
        if self.noise is not None:
            train, energy = self.trial.split(data).train.signals, budget or float(self.rows)
            more["sigma"] = self.noise.build().sigma(self.rows, energy, train, self.snr_db)
        design, report = run_designer(designer, secants, self.rows, budget, seed, **more)
        if self.noise is not None and "predicted_mse" in design.info:
            report["predicted_mse"] = float(design.info["predicted_mse"])
        if budget is None and self.rule == "common":
            budget = float(self.rows)
        matrix, gains = self._scaled(design.matrix, secants, budget)
        values = {"energy": budget, **gains.scores(gains), **report}
        values |= {"energy_used": energy_of(matrix), "rank": int(np.linalg.matrix_rank(matrix))}
        arrays = {"matrix": matrix, "gains": gains.quantiles()}
        if (held_out := self.trial.held_out_secants(data, self.test_secants)) is not None:
            unseen = Gains.of(matrix, held_out)
            values |= unseen.scores(gains, "_test")
            arrays["gains_test"] = unseen.quantiles()
        return Outcome(values, arrays)

    def _scaled(
        self, matrix: np.ndarray, secants: Secants, budget: float | None
    ) -> tuple[np.ndarray, Gains]:
        if self.rule != "untouched":
            matrix = with_energy(matrix, budget)
        if self.rule == "at_most" and budget is None:
            matrix = normalised(matrix)[0]
        check_scale("The matrix's entries", matrix, "Set energy, or scale the matrix.")
        gains = Gains.of(matrix, secants)
        if self.rule != "at_most":
            return matrix, gains
        factor = gains.best_factor() if budget is None else min(1.0, gains.best_factor())
        return matrix * np.sqrt(factor), Gains(gains.values * factor)
