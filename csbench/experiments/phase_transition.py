"""The rate of exact recovery of k-sparse signals from m noiseless measurements, over (m/n, k/m)."""

from __future__ import annotations

import functools
import itertools
import time
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.cells.cell import Cell, Inputs, Outcome, Row
from csbench.cells.prior import PriorCell, prior_for, prior_in
from csbench.core import validate
from csbench.core.layout import Layout
from csbench.core.linalg import with_energy
from csbench.core.seeds import derive_seed
from csbench.core.signals import Signals
from csbench.core.types import Config
from csbench.data.scale import largest_range
from csbench.data.sparse import Sparse
from csbench.experiments.common import keys
from csbench.experiments.common.experiment import Experiment, require_complex_support, trial_numbers
from csbench.noise.measurement import Noise
from csbench.pipeline import scores
from csbench.pipeline.batch import Batch
from csbench.pipeline.designing import matrix_for
from csbench.pipeline.distortion import coherence_scores
from csbench.pipeline.fitted import Fitted
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.task import Trial
from csbench.plugins.parts import Part
from csbench.report.kinds.phase_transition import PhaseTransitionReport

MAX_LENGTH = 10_000
# Training signals mix these values of k/m, so that they tell no method the sparsity under test.
TRAINING_RATIOS = (0.1, 0.3, 0.5, 0.7)
TRAINING_SIGNALS = 250
TRAINING_SECANTS = 5000


@dataclass(frozen=True, kw_only=True)
class SparseTrial(Trial):
    """It makes its own signals."""

    length: int
    rows: int
    nonnegative: bool
    complex: bool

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
        return source.load().signals[:count, None, None]

    def sides(self, data: Signals) -> tuple[Signals, None]:
        sparsities = sorted({self.sparsity(ratio) for ratio in TRAINING_RATIOS})
        train = np.vstack([self.signals("training", k, TRAINING_SIGNALS) for k in sparsities])
        return Signals(train, Layout.of(None, self.length)), None


@dataclass(frozen=True, eq=False)
class SparseDesignCell(Cell):
    kind = "design"
    columns = ("matrix",)

    trial: SparseTrial
    designer: Part
    energy: float

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        task, started = self.trial.task(data), time.perf_counter()
        design = matrix_for(task, self.designer, self.trial.rows, self.energy, "together")
        values = {"designer_status": str(design.info.get("status", "ok"))}
        seconds = {"design_seconds": time.perf_counter() - started}
        matrix = with_energy(design.matrix, self.energy)
        return Outcome(values | seconds | coherence_scores(matrix), {"matrix": matrix})


@dataclass(frozen=True, eq=False)
class SuccessCell(Cell):
    kind = "decode"
    columns = ("mse", "exact_rate")

    design: SparseDesignCell
    decoder: Part
    sparsity: int
    count: int
    prior: PriorCell | None

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        trial, matrix = self.design.trial, inputs["design"].arrays["matrix"]
        task, signals = trial.task(data), trial.signals("test", self.sparsity, self.count)
        layout, is_real = task.train.layout, not trial.complex
        instrument = Instrument(matrix, Noise(0.0), layout, task.zero_level, is_real)
        fitted = Fitted.to(instrument, self.decoder, task, prior_in(inputs))
        batch = Batch.of(task, fitted, signals)
        each = batch.scores(task, largest_range(task.train), {})
        values, arrays = scores.solves(each.pop("status"), each.pop("expected_mse", None))
        values["decode_seconds"] = fitted.seconds
        return Outcome(scores.means(each) | values, each | arrays)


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

    def check(self, data: Signals) -> None:
        Sparse(nonnegative=self.nonnegative, complex=self.complex)  # It checks the two.
        if self.complex:
            require_complex_support(self.designers | self.decoders)

    def grid(self, data: Signals) -> list[Row]:
        outer, inner = (self.undersampling, self.designers), (self.decoders, self.sparsity_ratio)
        trials, table = trial_numbers(self.trials, *outer, *inner), []
        for number, fraction, designer in itertools.product(trials, *outer):
            rows = max(1, round(fraction * self.length))
            kind: Config = {"nonnegative": self.nonnegative, "complex": self.complex}
            trial = SparseTrial(
                self.seed, number, 0, TRAINING_SECANTS, length=self.length, rows=rows, **kind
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
                part = self.decoders[decoder]
                success = SuccessCell(
                    design, part, sparsity, self.test_signals, prior_for(part, trial)
                )
                table.append(Row(labels, (design, success)))
        return table
