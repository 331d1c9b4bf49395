"""The rate of exact recovery of k-sparse signals from m noiseless measurements, over (m/n, k/m)."""

from __future__ import annotations

import functools
import itertools
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from csbench.cells.cell import Cell, Outcome, Row
from csbench.cells.decoding import run_decoder, scored
from csbench.cells.design import run_designer
from csbench.cells.metrics import coherence_scores
from csbench.cells.parts import Part
from csbench.core import validate
from csbench.core.linalg import with_energy
from csbench.core.seeds import derive_seed
from csbench.data.sparse import Sparse
from csbench.experiments.common import keys
from csbench.experiments.common.experiment import Experiment, trial_numbers
from csbench.noise import Measurement
from csbench.report.kinds.phase_transition import PhaseTransitionReport
from csbench.secants import Secants

MAX_LENGTH = 10_000
# Training signals mix these values of k/m, so that they tell no method the sparsity under test.
TRAINING_RATIOS = (0.1, 0.3, 0.5, 0.7)
TRAINING_SIGNALS = 250
TRAINING_SECANTS = 5000


@dataclass(frozen=True)
class SparseTrial:
    seed: int
    number: int
    length: int
    rows: int
    nonnegative: bool
    complex: bool = False

    def seed_for(self, purpose: str) -> int:
        return derive_seed(self.seed, self.number, f"{purpose} at {self.rows} rows")

    def sparsity(self, ratio: float) -> int:
        return max(1, round(ratio * self.rows))

    def signals(self, purpose: str, sparsity: int, count: int) -> np.ndarray:
        source = Sparse(
            length=self.length,
            sparsity=sparsity,
            count=max(2, count),
            nonnegative=self.nonnegative,
            complex=self.complex,
            seed=self.seed_for(f"{purpose} of sparsity {sparsity}"),
        )
        return source.load().signals[:count]


@functools.lru_cache(maxsize=1)
def _training_signals(trial: SparseTrial) -> np.ndarray:
    sparsities = sorted({trial.sparsity(ratio) for ratio in TRAINING_RATIOS})
    train = np.vstack([trial.signals("training", k, TRAINING_SIGNALS) for k in sparsities])
    train.flags.writeable = False
    return train


@dataclass(frozen=True, eq=False)
class SparseDesignCell(Cell):
    kind = "design"
    columns = ("matrix",)

    trial: SparseTrial
    designer: Part
    energy: float

    def compute(self, data: None, inputs: dict[str, Outcome]) -> Outcome:
        trial = self.trial
        secants = Secants(_training_signals(trial), TRAINING_SECANTS, trial.seed_for("secants"))
        design, report = run_designer(
            self.designer.build(), secants, trial.rows, self.energy, trial.seed_for("design")
        )
        matrix = with_energy(design.matrix, self.energy)
        return Outcome(report | coherence_scores(matrix), {"matrix": matrix})


@dataclass(frozen=True, eq=False)
class SuccessCell(Cell):
    kind = "decode"
    columns = ("mse", "exact_rate")

    design: SparseDesignCell
    decoder: Part
    sparsity: int
    count: int

    def compute(self, data: None, inputs: dict[str, Outcome]) -> Outcome:
        trial, matrix = self.design.trial, inputs["design"].arrays["matrix"]
        signals, train = trial.signals("test", self.sparsity, self.count), _training_signals(trial)
        measured = Measurement(matrix, signals @ matrix.T, 0.0)
        seed = trial.seed_for("decode")
        recovered, solves = run_decoder(self.decoder.build(), measured, train, seed)
        return scored(solves, signals, recovered, train)


Shares = Annotated[list[float], keys.axis(keys.number(above=0, maximum=1))]


@dataclass(frozen=True, kw_only=True)
class PhaseTransition(Experiment):
    presentation = PhaseTransitionReport()

    designers: keys.Designers
    decoders: keys.Decoders
    length: Annotated[int, functools.partial(validate.whole_number, minimum=2, maximum=MAX_LENGTH)]
    undersampling: Shares
    sparsity_ratio: Shares
    energy: Annotated[float, keys.number(above=0)]
    nonnegative: keys.Flag
    test_signals: keys.Whole
    trials: keys.Whole
    complex: keys.Flag = False

    def check(self, data: None) -> None:
        Sparse(nonnegative=self.nonnegative, complex=self.complex)  # It checks the two.
        if self.complex:
            self.require_complex_support()

    def grid(self, data: Any) -> list[Row]:
        outer, inner = (self.undersampling, self.designers), (self.decoders, self.sparsity_ratio)
        trials, table = trial_numbers(self.trials, *outer, *inner), []
        for number, fraction, designer in itertools.product(trials, *outer):
            rows = max(1, round(fraction * self.length))
            trial = SparseTrial(
                self.seed, number, self.length, rows, self.nonnegative, self.complex
            )
            design = SparseDesignCell(trial, self.designers[designer], self.energy)
            for decoder, ratio in itertools.product(*inner):
                sparsity = trial.sparsity(ratio)
                labels = {
                    "designer": designer,
                    "rows": rows,
                    "energy": self.energy,
                    "trial": number,
                    "decoder": decoder,
                    "undersampling": fraction,
                    "sparsity_ratio": ratio,
                    "sparsity": sparsity,
                }
                success = SuccessCell(design, self.decoders[decoder], sparsity, self.test_signals)
                table.append(Row(labels, (design, success)))
        return table
