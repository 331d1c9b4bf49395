"""The paper's bounds beside what is measured.

Proposition 1 is tested as its proof reads: on unit vectors, here the training secants, and in
unsquared norms, so that the distortion of z is |‖Φz‖ − 1|.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench import theory
from csbench.cells.cell import Cell, Inputs, Outcome, Row
from csbench.cells.design import DesignCell, FloorCell
from csbench.core.errors import InputError
from csbench.core.linalg import leading_directions
from csbench.core.signals import Signals
from csbench.experiments.common import keys
from csbench.experiments.common.designs import DesignExperiment
from csbench.report.kinds.theory import TheoryReport
from csbench.secants import pair_set

# This many secants are perturbed at each end of the range of gains.
PERTURBED = 128
ASCENT_STEPS = 15


@dataclass(frozen=True, eq=False)
class BoundsCell(Cell):
    kind = "bound"

    design: DesignCell
    floor: FloorCell
    epsilon: float

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        matrix, energy = inputs["design"].arrays["matrix"], inputs["design"].values["energy"]
        optimum = inputs["floor"].values["ric_floor"]
        trial, rows, epsilon = self.design.trial, self.design.rows, self.epsilon
        secants = trial.task(data).secants
        gains = secants.gains(matrix)
        order, pairs = np.argsort(gains), pair_set(secants).listed
        ends = np.concatenate([order[:PERTURBED], order[-PERTURBED:]])
        points = pairs.cloud.secants(pairs.first[ends], pairs.second[ends])
        delta = distortion(matrix, points)
        directions = np.random.default_rng(trial.seed_for("noise")).standard_normal(points.shape)
        return Outcome(
            {
                "theorem_1": theory.theorem_1(optimum, len(secants), rows, float(gains.max())),
                "corollary_1": theory.corollary_1(optimum, len(secants), rows),
                "regret_bound": theory.regret_bound(optimum, len(secants), rows, energy),
                "unperturbed": delta,
                "perturbed_random": distortion(matrix, perturb(points, directions, epsilon)),
                "perturbed_worst": worst_distortion(matrix, points, epsilon),
                "proposition_1": theory.proposition_1(delta, epsilon),
                "perturbation_bound": theory.perturbation_bound(delta, epsilon, matrix),
            }
        )


def distortion(matrix: np.ndarray, points: np.ndarray) -> float:
    return float(np.abs(np.linalg.norm(points @ matrix.T, axis=1) - 1).max())


def perturb(points: np.ndarray, directions: np.ndarray, epsilon: float) -> np.ndarray:
    """The unit vectors at distance ε from unit `points`, toward `directions`."""
    tangents = directions - points * (directions * points).sum(axis=1, keepdims=True)
    lengths = np.linalg.norm(tangents, axis=1, keepdims=True)
    can_move = lengths > 1e-9 * np.linalg.norm(directions, axis=1, keepdims=True)
    cosine = 1 - epsilon**2 / 2
    moved = cosine * points + np.sqrt(1 - cosine**2) * tangents / np.where(can_move, lengths, 1)
    return np.where(can_move, moved, points)


def worst_distortion(matrix: np.ndarray, points: np.ndarray, epsilon: float) -> float:
    """The largest distortion found within ε, by power iterations that raise or lower ‖Φz‖."""
    worst = distortion(matrix, points)
    # The same ΦᵀΦ from as few rows as its rank.
    squares, directions = leading_directions(matrix.T @ matrix)
    matrix, shift = np.sqrt(squares)[:, None] * directions, squares[0]
    # The jitter frees points that are eigenvectors of ΦᵀΦ, where the gradient vanishes.
    start = perturb(points, np.random.default_rng(0).standard_normal(points.shape), epsilon / 100)
    for raising in (True, False):
        moved = start
        for _ in range(ASCENT_STEPS):
            image = moved @ matrix.T @ matrix
            moved = perturb(points, image if raising else shift * moved - image, epsilon)
            worst = max(worst, distortion(matrix, moved))
    return worst


@dataclass(frozen=True, kw_only=True)
class Theory(DesignExperiment):
    presentation = TheoryReport()

    epsilon: Annotated[list[float], keys.axis(keys.number(minimum=0, below=1))]

    def check(self, data: Signals) -> None:
        if data.is_complex:
            raise InputError(
                "The paper's bounds are for real signals. Use experiment=ric for these."
            )
        super().check(data)

    def grid(self, data: Signals) -> list[Row]:
        table = []
        for labels, design in self.designs("untouched", self.epsilon):
            if design.energy is None:
                raise InputError("The bounds hold for a budget. Set energy to a number.")
            floor = FloorCell(design.trial, design.energy)
            for epsilon in self.epsilon:
                cells = (design, floor, BoundsCell(design, floor, epsilon))
                table.append(Row(labels | {"epsilon": epsilon}, cells))
        return table
