"""How well a class or quantities are predicted from noisy measurements, for each design."""

from __future__ import annotations

import functools
import itertools
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np

from csbench.cells.cell import Cell, Row, computed
from csbench.cells.design import DesignCell
from csbench.cells.prediction import FullSignalCell, PredictionCell
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.targets import KINDS, are_classes, typed
from csbench.core.types import Config
from csbench.data.joining import as_flat
from csbench.experiments.common import keys
from csbench.experiments.common.codecs import codec_of
from csbench.experiments.common.conditions import Condition, SensingExperiment
from csbench.experiments.common.designs import check_size
from csbench.experiments.common.tuning import Candidate, Criterion, variants_of
from csbench.pipeline.codec import Codec
from csbench.pipeline.predicting import targets_of
from csbench.pipeline.task import Trial
from csbench.plugins.parts import Part
from csbench.report.kinds.predict import FOR_CLASSES, FOR_QUANTITIES, PredictReport
from csbench.report.presentation import Presentation
from csbench.results.folders import Folder

log = logging.getLogger("csbench")


@dataclass(frozen=True, kw_only=True)
class Predict(SensingExperiment):
    presentation: ClassVar[Presentation] = PredictReport()

    predictors: keys.TunablePredictors
    target_type: Annotated[str, keys.one_of(*KINDS)]
    full_signal: keys.Flag

    def source(self) -> tuple[Part, bool] | None:
        source = super().source()
        if source and source[0].target == "csbench.data.Digits":
            return replace(source[0], settings={"labelled": True}), False
        return source

    def load(self) -> Signals:
        """With targets whose type says what they are, and each source of pieces as one group."""
        loaded = super().load()
        assert loaded is not None
        data = as_flat(loaded)
        sides = [data] if data.test is None else [data, data.test]
        for side, keys_for in zip(sides, ("target_path", "test_target_path"), strict=False):
            if side.targets is None:
                raise InputError(
                    f"The {'test ' * (side is not data)}signals have no targets. Set "
                    f"data.target_column or data.{keys_for}, or give a Dataset its targets."
                )
        if np.array_equal(targets_of(data), data.vectors):
            raise InputError("The targets are the signals themselves. Set data.target_variable.")
        if len({(t.shape[1:], t.dtype.kind in "US") for t in map(targets_of, sides)}) > 1:
            raise InputError("The test targets are not of the training targets' kind. Save alike.")
        every = typed(np.concatenate([*map(targets_of, sides)]), self.target_type)
        own, others = np.split(every, [len(data)])
        if len(levels := np.unique(own, axis=0)) < 2:
            raise InputError("All the signals have the same target, so nothing can be learned.")
        if are_classes(own):
            log.info("The targets are %d classes.", len(levels))
            if not np.isin(others, own).any() and len(others):
                raise InputError("No test signal has a class of the training signals. Spell alike.")
        if data.groups is None and data.regions is not None:
            data = replace(data, groups=data.regions[:, 0, 0])
        return replace(data, targets=own, test=data.test and replace(data.test, targets=others))

    def trial(self, number: int) -> Trial:
        return replace(super().trial(number), stratified=True)

    def validates(self) -> bool:
        return super().validates() or any(len(p.candidates()) > 1 for p in self.predictors.values())

    def criteria(self) -> dict[str, bool]:
        return dict.fromkeys(("auto", *FOR_CLASSES, *FOR_QUANTITIES), False)

    def check(self, data: Signals) -> None:
        check_size(max(self.rows), data.layout.length)
        self.check_signals(data, self.trial_on(data, 0))
        self.check_conditions(data)
        self._criterion(data)

    def grid(self, data: Signals) -> list[Row]:
        criterion = self._criterion(data)
        return [criterion.row(labels, candidates) for labels, candidates in self.pairs(data)]

    def pairs(self, data: Signals) -> Iterator[tuple[Config, list[Candidate]]]:
        conditions, first = self.conditions(), self.trial_on(data, 0)
        for labels, design in self.designs("common", self.predictors, conditions, like=first):
            designs = list(self.variants(design))
            for label, condition in itertools.product(self.predictors, conditions):
                cells = functools.partial(self._cells, labels["budget"], condition)
                candidates = [
                    Candidate((variant, own), cells(trial, own.part)[1], cells(real, own.part))
                    for variant, trial, real in designs
                    for own in variants_of(self.predictors[label])
                ]
                yield labels | {"predictor": label} | condition.labels, candidates

    def codec_for(
        self, row: Config, folder: Folder, data: Callable[[], Signals], number: int
    ) -> Codec:
        """An estimator that cannot be stored is fitted again, after its matrix."""
        cell = self.winner(data(), number, row).cells[1]
        assert isinstance(cell, PredictionCell)
        if row["status"] != "ok" or cell.predictor.traits.fits:
            fitted = codec_of(row, folder, self.predictors).fitted[0]
            return Codec.of([fitted.with_policy(cell.design.designer.traits.policy)])
        return Codec.of([cell.fitted(data(), computed(cell.inputs(), data()))])

    def _cells(
        self, budget: str, condition: Condition, design: DesignCell, predictor: Part
    ) -> tuple[Cell, ...]:
        design = self.told(design, budget, condition)
        own = PredictionCell(design, predictor, condition.sensing, self.test_signals)
        full = FullSignalCell(design.trial, predictor, self.test_signals)
        return (design, own, full) if self.full_signal else (design, own)

    def _criterion(self, data: Signals) -> Criterion:
        targets = targets_of(data)
        scores = FOR_CLASSES if are_classes(targets) else FOR_QUANTITIES[:: 3 - 2 * targets.ndim]
        score = scores[0] if self.choose_by == "auto" else self.choose_by
        return Criterion(keys.one_of(*scores)("choose_by", score), f"{score}_validation")
