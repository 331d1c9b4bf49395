"""Whole images or recordings: measured in blocks or at once, recovered, and scored as wholes."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sized
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from csbench.cells.cell import Cell, Row
from csbench.cells.design import DesignCell
from csbench.cells.parts import Part
from csbench.cells.prior import PriorCell
from csbench.cells.reconstruction import (
    OperatorCell,
    OriginalsCell,
    ReconstructionCell,
    rows_for,
    tested,
)
from csbench.cells.wholes import Collection, WholeTrial, takes_operators
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.experiments.common import keys
from csbench.experiments.common.conditions import Condition
from csbench.experiments.common.designs import check_size
from csbench.experiments.recovery import Recovery
from csbench.report.kinds.recovery import ReconstructReport


def _unable(methods: dict[str, Part], can: Any) -> str:
    built = {k: [p.build() for p in v.candidates().values()] for k, v in methods.items()}
    return ", ".join(label for label, each in built.items() if not all(map(can, each)))


def _allows_negatives(decoder: Any) -> bool:
    return getattr(decoder, "nonnegative", False) is not True


def _peak(key: str, value: Any) -> float | None:
    return None if value == "auto" else validate.number(f"{key}, unless auto,", value, above=0)


@dataclass(frozen=True, kw_only=True)
class Reconstruct(Recovery):
    presentation = ReconstructReport()

    designers: Annotated[dict[str, Part], keys.labelled(keys.part("design", True, "operator"))]
    block: keys.Sides
    ratio: Annotated[list[float], keys.axis(keys.number(above=0, maximum=1))]
    rows: Annotated[list[int], keys.optional(keys.axis(validate.whole_number))]
    zero_level: keys.Number
    peak: Annotated[float | None, _peak]
    pieces: keys.Whole

    def load(self) -> Collection | None:
        return Collection.load(self.data, self.block, self.zero_level) if self.data else None

    def loading(self) -> Any:
        return self.block, self.zero_level

    def trial(self, number: int) -> WholeTrial:
        return WholeTrial(self.seed, number, self.holdout, self.secants, pieces=self.pieces)

    def grid(self, data: Collection) -> list[Row]:
        ratios = self._ratios(data)
        sized = replace(self, rows=list(ratios), peak=self.peak or data.usual_peak())
        sized = replace(sized, ratio=[]) if self.rows else sized
        rows = []
        for row in Recovery.grid(sized, data):
            count, trial = row.labels["rows"], self.trial(row.labels["trial"])
            labels = {"designer": None, "ratio": ratios[count]} | row.labels
            if not self.block and not self.rows:  # Each size of signal has its own count of rows.
                labels |= {"rows": None, "energy": None}
            rows.append(
                Row(labels, (*row.cells, OriginalsCell(trial, self.test_signals)), row.choice)
            )
        return rows

    def _ratios(self, data: Collection) -> dict[int, float]:
        """Each row count with its ratio. With no block, a ratio's rows are the largest signal's."""
        sizes = [math.prod(data.block)] if data.block else []
        for number in range(0 if data.block else self.trials):
            sizes += [
                whole.size for whole in tested(self.trial(number), data, self.test_signals).values()
            ]
        if self.rows:
            return {rows: float(f"{rows / np.mean(sizes):.4g}") for rows in self.rows}
        size = max(sizes)
        if len(ratios := {rows_for(ratio, size): ratio for ratio in self.ratio}) < len(self.ratio):
            raise InputError(f"Two ratios give the same rows for {size:,} values. Leave one out.")
        return ratios

    def designs(self, rule: str, *other_axes: Sized) -> Iterator[tuple[dict[str, Any], DesignCell]]:
        ratios = dict(zip(self.rows, self.ratio, strict=False))
        for labels, cell in super().designs(rule, *other_axes):
            yield (
                labels,
                cell if self.block else OperatorCell(**vars(cell), ratio=ratios.get(cell.rows)),
            )

    def adapted(self, design: DesignCell, condition: Condition, budget: str) -> DesignCell:
        return super().adapted(design, condition, budget) if self.block else design

    def decoding(
        self, design: DesignCell, decoder: Part, condition: Condition, prior: PriorCell | None
    ) -> Cell:
        noise, limit = (condition.model, condition.snr_db), self.test_signals
        return ReconstructionCell(design, decoder, *noise, limit, self.scores, prior, self.peak)

    def check(self, data: Any) -> None:
        if data is None:
            raise InputError("This experiment needs signals. Set data, as in data=photos.")
        self._check_methods()
        if data.is_complex:
            self.require_complex_support()
        if self.zero_level and (names := _unable(self.decoders, _allows_negatives)):
            raise InputError(
                f"{names}: signals less zero_level can be negative. Set nonnegative=false."
            )
        if self.block:
            check_size(max(self._ratios(data)), math.prod(data.block))
            self.trial(0).split(data)
        if len(data.train) == 1 and data.test is None and self.holdout:
            warnings.warn(
                f"There is one signal, so only its last {self.holdout:.0%} is recovered. Set "
                "data.test_path, or holdout=0 to train and test on all of it.",
                stacklevel=2,
            )
        first = data.everything[-1] - self.zero_level
        if not data.has_images and abs(first.mean()) ** 2 > 0.9 * np.mean(abs(first) ** 2):
            warnings.warn(
                f"The recordings have an offset of about {data.everything[-1].mean():.4g}, which "
                "flatters the PRD and the SNR. If it is a converter's baseline, set zero_level.",
                stacklevel=2,
            )

    def _check_methods(self) -> None:
        if self.block:
            if names := _unable(self.designers, lambda designer: hasattr(designer, "design")):
                raise InputError(f"{names} measures a whole signal at once. Set block=null.")
            return
        advice = "Set block, as in block=32 for images or block=512 for recordings"
        if names := _unable(self.designers, lambda designer: hasattr(designer, "operator")):
            raise InputError(
                f"{names}: a dense matrix cannot measure a whole signal. {advice}, or use "
                "hadamard, dct, fourier, pixels, circulant or sparse_binary."
            )
        if names := _unable(self.decoders, takes_operators):
            raise InputError(
                f"{names}: this decoder needs a dense matrix. {advice}, or use patch_prior, "
                "tv_fast, wavelet_l1 or least_squares."
            )
        is_plain = all(hasattr(each.model.build(), "sigma") for each in self.conditions())
        if not is_plain or self.energy != ["rows"]:
            raise InputError(
                f"With no block, only noise=common, bits=null and energy=rows work. {advice}."
            )
