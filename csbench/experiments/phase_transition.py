"""The rate of exact recovery of k-sparse signals from m noiseless measurements, over (m/n, k/m)."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from csbench.cells.parts import Part
from csbench.core import validate
from csbench.core.linalg import with_energy
from csbench.core.seeds import derive_seed
from csbench.data.sparse import Sparse
from csbench.experiments.cells import Cell, Outcome, Row
from csbench.experiments.decoding import run_decoder, scored
from csbench.experiments.design import run_designer
from csbench.experiments.options import Options
from csbench.noise import Measurement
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
        return Outcome(report, matrix=with_energy(design.matrix, self.energy))


@dataclass(frozen=True, eq=False)
class SuccessCell(Cell):
    kind = "decode"
    columns = ("mse", "exact_rate")

    design: SparseDesignCell
    decoder: Part
    sparsity: int
    count: int

    def compute(self, data: None, inputs: dict[str, Outcome]) -> Outcome:
        trial, matrix = self.design.trial, inputs["design"].matrix
        assert matrix is not None
        signals, train = trial.signals("test", self.sparsity, self.count), _training_signals(trial)
        measured = Measurement(matrix, signals @ matrix.T, 0.0)
        seed = trial.seed_for("decode")
        recovered, solves = run_decoder(self.decoder.build(), measured, train, seed)
        return scored(solves, signals, recovered, train)


def rows(options: Options) -> list[Row]:
    share = functools.partial(validate.number, above=0, maximum=1)
    designers = options.labelled_parts("designers", "design")
    decoders = options.labelled_parts("decoders", "decode")
    length = validate.whole_number("length", options.get("length"), 2, MAX_LENGTH)
    undersampling = options.axis("undersampling", share)
    ratios = options.axis("sparsity_ratio", share)
    energy = validate.number("energy", options.get("energy"), above=0)
    seed, count = options.whole("seed", minimum=0), options.whole("test_signals")
    nonnegative = options.flag("nonnegative")
    trials = options.trials(designers, decoders, undersampling, ratios)
    table = []
    for number, fraction, designer in itertools.product(trials, undersampling, designers):
        trial = SparseTrial(seed, number, length, max(1, round(fraction * length)), nonnegative)
        design = SparseDesignCell(trial, designers[designer], energy)
        for decoder, ratio in itertools.product(decoders, ratios):
            labels = {
                "designer": designer,
                "rows": trial.rows,
                "energy": energy,
                "trial": number,
                "decoder": decoder,
                "undersampling": fraction,
                "sparsity_ratio": ratio,
                "sparsity": trial.sparsity(ratio),
            }
            success = SuccessCell(design, decoders[decoder], trial.sparsity(ratio), count)
            table.append(Row(labels, (design, success)))
    return table
