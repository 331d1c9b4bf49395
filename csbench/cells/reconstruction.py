"""Measuring whole signals, in blocks or at once, recovering them, and scoring each as a whole."""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from csbench import operators
from csbench.cells import metrics
from csbench.cells.cell import Cell, Outcome
from csbench.cells.decoding import with_means
from csbench.cells.design import DesignCell, complex_mark, seed_global_generators
from csbench.cells.parts import Part
from csbench.cells.prior import as_keyword
from csbench.cells.recovery import RecoveryCell, shortfall_db
from csbench.cells.wholes import (
    Collection,
    Shape,
    image_shape,
    recover_at_once,
    recover_from_blocks,
)
from csbench.core import contracts
from csbench.core.complex import is_complex, standard_noise
from csbench.core.errors import InputError
from csbench.core.types import WHOLE
from csbench.data.wholes import Named
from csbench.noise.measurement import Measurement, of_real_signals


def tested(trial: Any, data: Collection, limit: int | None) -> Named:
    wholes = trial.sides(data)[1]
    chosen = np.random.default_rng(trial.seed_for("test signals")).permutation(len(wholes))[:limit]
    return {name: wholes[name] for number, name in enumerate(wholes) if number in chosen}


@dataclass(frozen=True, eq=False)
class OriginalsCell(Cell):
    """The test signals, stored so that the folder alone can show them."""

    kind = "originals"
    path_column = "originals"

    trial: Any
    test_signals: int | None

    def compute(self, data: Collection, inputs: dict[str, Outcome]) -> Outcome:
        wholes = tested(self.trial, data, self.test_signals)
        return Outcome({}, {WHOLE + name: whole for name, whole in wholes.items()})


@dataclass(frozen=True, eq=False)
class OperatorCell(DesignCell):
    """An operator for each shape of test signal, with one unit of energy a row.

    `ratio`, if set, gives the rows. The arrays are named SHAPE/NAME, as in 256x256/kept.
    """

    columns = ()
    path_column = "operators"

    ratio: float | None = None

    def compute(self, data: Any, inputs: dict[str, Outcome]) -> Outcome:
        arrays: dict[str, np.ndarray] = {}
        started = time.perf_counter()
        for shape in dict.fromkeys(w.shape for w in tested(self.trial, data, None).values()):
            stored = operators.stored(made := self._made(data, shape)) or {}
            arrays |= {_prefix(shape) + name: array for name, array in stored.items()}
        values = {"design_seconds": time.perf_counter() - started}
        return Outcome(values | complex_mark(made), arrays)

    def operator(self, data: Collection, shape: Shape, arrays: dict[str, np.ndarray]) -> Any:
        """One that cannot be stored is made again."""
        prefix = _prefix(shape)
        own = {
            name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)
        }
        return operators.rebuilt(own) if own else self._made(data, shape)

    def _made(self, data: Any, shape: Shape) -> Any:
        size, seed = math.prod(shape), self.trial.seed_for("design")
        rows = self.rows if self.ratio is None else rows_for(self.ratio, size)
        train = list((self.trial.split(data).train.sources or {}).values())
        seed_global_generators(seed)
        made = self.designer.build(image_shape(shape)).operator(shape, rows, seed, train)
        operator = operators.as_operator(made)
        if operator.shape != (rows, size):
            raise InputError(
                f"The operator has shape {operator.shape}, but a signal has {size:,} values and "
                f"the run asks for {rows:,} rows. Set rows, and use signals of its size."
            )
        if not (energy := operator.energy()):
            raise InputError("The operator is zero.")
        return operator.scaled(math.sqrt(rows / energy))


def rows_for(ratio: float, size: int) -> int:
    return max(math.floor(ratio * size + 0.5), 1)


def _prefix(shape: Shape) -> str:
    return "x".join(map(str, shape)) + "/"


@dataclass(frozen=True, eq=False)
class ReconstructionCell(RecoveryCell):
    """Images between 0 and `peak` are clipped to that. With no peak, the data's range is used."""

    columns = ("psnr_db", "prd")

    peak: float | None

    def compute(self, data: Any, inputs: dict[str, Outcome]) -> Outcome:
        trial: Any = self.design.trial
        originals = tested(trial, data, self.test_signals)
        signals = [whole - data.zero_level for whole in originals.values()]
        for signal in signals:
            metrics.check_scale("The signals", signal, "Multiply the data by a constant.")
        seed_global_generators(trial.seed_for("noise"))
        recover = self._in_blocks if data.block else self._at_once
        answers, solves = recover(data, signals, inputs)

        peak = self.peak or max(map(metrics.range_of, trial.sides(data)[0].values()))
        is_bounded = self.peak and data.has_images and not data.is_complex
        recovered, scores = {}, []
        for (name, original), answer in zip(originals.items(), answers, strict=True):
            answer = answer + data.zero_level
            metrics.check_answer(answer)
            if is_bounded and original.min() >= 0 and original.max() <= peak:
                answer = answer.clip(0, peak)
            recovered[WHOLE + name] = answer
            own = metrics.whole_scores(original, answer, peak, data.zero_level)
            scores.append(own | self._plug_in_scores(original, answer))
        outcome = with_means(solves, {k: np.array([each[k] for each in scores]) for k in scores[0]})
        outcome.values["peak"] = peak
        outcome.arrays["name"] = np.array(list(originals))
        outcome.arrays.update(recovered if trial.validation is None else {})
        return outcome

    def _in_blocks(
        self, data: Any, signals: list[np.ndarray], inputs: dict[str, Outcome]
    ) -> tuple[list[np.ndarray], Outcome]:
        trial, design = self.design.trial, inputs["design"]
        train, noise = trial.split(data).train.signals, self.noise.build(image_shape(data.block))
        blocks = np.vstack([operators.to_blocks(signal, data.block) for signal in signals])
        snr_db, seed = self.snr_db + shortfall_db(noise, design.values), trial.seed_for("noise")
        measured = Measurement(*noise.measure(design.arrays["matrix"], blocks, train, snr_db, seed))
        shapes, seed = [signal.shape for signal in signals], trial.seed_for("decode")
        answers, solves = recover_from_blocks(
            self.decoder, measured, shapes, data.block, train, seed, **as_keyword(inputs)
        )
        solves.values["sigma"] = measured.sigma
        return answers, solves

    def _at_once(
        self, data: Any, signals: list[np.ndarray], inputs: dict[str, Outcome]
    ) -> tuple[list[np.ndarray], Outcome]:
        assert isinstance(self.design, OperatorCell)
        trial = self.design.trial
        sigma = self.noise.build().sigma(1, 1.0, trial.split(data).train.signals, self.snr_db)
        shapes = [signal.shape for signal in signals]
        made = {s: self.design.operator(data, s, inputs["design"].arrays) for s in set(shapes)}
        measured = []
        for number, signal in enumerate(signals):
            y = made[signal.shape].measure(signal.reshape(1, -1))
            rng = np.random.default_rng([trial.seed_for("noise"), number])
            y = y + sigma * standard_noise(rng, y.shape, is_complex(y))
            own = Measurement(made[signal.shape], y, sigma)
            measured.append(own if data.is_complex else of_real_signals(own))
        answers, solves = recover_at_once(
            self.decoder, measured, shapes, trial.seed_for("decode"), **as_keyword(inputs)
        )
        solves.values["sigma"] = sigma
        return answers, solves

    def _plug_in_scores(self, original: np.ndarray, answer: np.ndarray) -> dict[str, float]:
        def value(name: str, score: Part) -> float:
            built = score.build(image_shape(original.shape))
            rows = (whole.reshape(1, -1).copy() for whole in (original, answer))
            return contracts.checked_scores(name, getattr(built, "score", built)(*rows), 1)[0]

        return {name: value(name, score) for name, score in self.scores.items()}
