"""Designing a matrix, bringing it to the energy budget, and scoring it on secants."""

import contextlib
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from csbench import constraints
from csbench.cells.cell import Cell, Outcome
from csbench.cells.metrics import Gains, check_scale, coherence_scores
from csbench.cells.parts import Part, declares
from csbench.cells.prior import PriorCell, as_keyword
from csbench.cells.trial import Trial
from csbench.core import contracts
from csbench.core.complex import is_complex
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


def constraint_of(designer: Any) -> Any:
    """The object that its `constraint` is or names. A plug-in may mean something else by that."""
    constraint = getattr(designer, "constraint", None)
    if any(kind.__module__.startswith("csbench.") for kind in type(designer).__mro__):
        return constraints.resolve(constraint)
    return constraint if hasattr(constraint, "holds") else None


def run_designer(
    designer: Any, secants: Secants, rows: int, energy: float | None, seed: int, **more: Any
) -> tuple[Design, dict[str, Any]]:
    """The checked design, and the values that every table reports about making it."""
    seed_global_generators(seed)
    started = time.perf_counter()
    answer = designer.design(secants, rows, energy, seed, **more)
    seconds = time.perf_counter() - started
    design = contracts.checked_design(answer, rows, secants.dimension)
    if (constraint := constraint_of(designer)) is not None:
        contracts.check_constraint(design, constraint)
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
        designer, secants = (
            self.designer.build(self.trial.split(data).train.image_shape),
            self.trial.training_secants(data),
        )
        design, _ = run_designer(designer, secants, self.rows, None, self.trial.seed_for("design"))
        return Outcome({"energy": float(design.info.get("energy", energy_of(design.matrix)))})


def complex_mark(matrix: Any) -> dict[str, bool]:
    """Real runs get no such column."""
    return {"complex_matrix": True} if is_complex(matrix) else {}


def _budget(energy: float | SearchCell | None, inputs: dict[str, Outcome]) -> float | None:
    return inputs["energy"].values["energy"] if isinstance(energy, SearchCell) else energy


@dataclass(frozen=True, eq=False)
class FloorCell(Cell):
    """A certified RIC that no matrix of this energy can beat on the training secants."""

    kind = "floor"
    advice_if_failed = "Only the lower bound is missing; floor_trials=0 leaves it out."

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
    columns: ClassVar[tuple[str, ...]] = ("ric", "ric_test", "matrix")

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
    # The nested design whose first rows this is.
    whole: "NestedCell | None" = None

    def compute(self, data: Dataset, inputs: dict[str, Outcome]) -> Outcome:
        budget = _budget(self.energy, inputs)
        made = inputs["whole"] if self.whole else self.designed(data, inputs)
        values = dict(made.values)
        gain, most = values.pop("gain", 1.0), values.pop("max_gain", None)
        given = made.arrays["matrix"][: self.rows]
        if budget is None and self.rule == "common":
            budget = float(self.rows)
        matrix, gains = self._scaled(
            given, self.trial.training_secants(data), budget, most and most / gain
        )
        values |= {"energy": budget, **gains.scores(gains)}
        values |= {"energy_used": energy_of(matrix), "rank": int(np.linalg.matrix_rank(matrix))}
        values |= coherence_scores(matrix)
        arrays = {"matrix": matrix, "gains": gains.quantiles()}
        values |= complex_mark(matrix)
        if "pattern" in made.arrays:
            arrays["pattern"] = made.arrays["pattern"][: self.rows]
            values["gain"] = float(np.abs(matrix).max() / np.abs(arrays["pattern"]).max())
        if (held_out := self.trial.held_out_secants(data, self.test_secants)) is not None:
            unseen = Gains.of(matrix, held_out)
            values |= unseen.scores(gains, "_test")
            arrays["gains_test"] = unseen.quantiles()
        return Outcome(values, arrays)

    def designed(self, data: Dataset, inputs: dict[str, Outcome], **offers: Any) -> Outcome:
        """The designer's own matrix; and its pattern, if it is of integers or has a constraint."""
        budget, train = _budget(self.energy, inputs), self.trial.split(data).train
        designer, more = self.designer.build(train.image_shape), as_keyword(inputs)
        more |= {name: value for name, value in offers.items() if declares(designer.design, name)}
        if self.noise is not None:
            energy = budget or float(self.rows)
            more["sigma"] = self.noise.build().sigma(self.rows, energy, train.signals, self.snr_db)
        secants, seed = self.trial.training_secants(data), self.trial.seed_for("design")
        design, values = run_designer(designer, secants, self.rows, budget, seed, **more)
        if self.noise is not None and "predicted_mse" in design.info:
            values["predicted_mse"] = float(design.info["predicted_mse"])
        arrays, constraint = {"matrix": design.matrix}, constraint_of(designer)
        if constraint is not None or design.pattern.dtype.kind == "i":
            arrays["pattern"], values["gain"] = design.pattern, design.gain
        if (most := contracts.largest_gain(constraint)) < np.inf:
            values["max_gain"] = most
        return Outcome(values, arrays)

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

    def compute(self, data: Dataset, inputs: dict[str, Outcome]) -> Outcome:
        return self.designed(data, inputs, share_energy=self.share_energy)
