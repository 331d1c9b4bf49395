"""The error of recovering signals from noisy measurements, for each design and decoder."""

from __future__ import annotations

import functools
import itertools
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar

import numpy as np

from csbench.cells.cell import Cell, Row
from csbench.cells.design import BankCell, DesignCell, OperatorCell, rows_for
from csbench.cells.prior import prior_for
from csbench.cells.recovery import OriginalsCell, RecoveryCell
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.layout import Layout, Shape
from csbench.core.signals import Signals
from csbench.core.types import Config
from csbench.data import scale
from csbench.data.split import group_count
from csbench.experiments.common import keys
from csbench.experiments.common.codecs import codec_of
from csbench.experiments.common.conditions import Condition, SensingExperiment
from csbench.experiments.common.designs import check_size
from csbench.experiments.common.duration import warn_of_hours
from csbench.experiments.common.experiment import unable
from csbench.experiments.common.scans import Maps
from csbench.experiments.common.tuning import Candidate, variants_of
from csbench.files.options import shape_text
from csbench.pipeline.codec import Codec
from csbench.pipeline.scores import HIGHER_IS_BETTER, TARGETS, Target
from csbench.pipeline.task import Trial, block_of
from csbench.plugins.parts import Part
from csbench.report.kinds.recovery import RecoveryReport
from csbench.report.presentation import Presentation
from csbench.results.folders import Folder

# Whole signals of one size take dense matrices too: if they have at most so many values, and there
# are at least so many of them to learn from.
MOST_DENSE_VALUES, FEWEST_EXAMPLES = 4096, 4
# A designer that rehearses tries about so many matrices, each on so many signals.
REHEARSED = 30, 5
# The columns and arrays that a recovery run has already, or that its tables add.
_TAKEN = re.compile(
    r"(ric|distortion|centred|energy|mse|tuned)(_.*)?|.*_(seconds|status|db|low|high|validation|mse)|"
    r"design(er(_note)?)?|decoder|rows|budget|trial|status|cause|rank|sigma|exact_rate|signals?|fallbacks|"
    r"unsolved|matrix|details|prior|codec|chosen|bits|photons|gain|pattern|originals|job|run|name|"
    r"recovered|margin|difference|verdict|failed|pending|score|place|count|mean|median|low|high|"
    r"(true_)?ratio|prd|peak|blank|zero_level|clipped(_share)?|group|rounds|counts|rows_used|"
    r"kept_step|"
    r"target_.*"
)


def _plug_in_scores(key: str, nodes: object) -> object:
    scores = keys.labelled(keys.part("score", "__call__"))(key, nodes) if nodes else {}
    for name in scores:
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or _TAKEN.fullmatch(name):
            raise InputError(
                f"A score's name becomes a column and a file's name, and {name!r} cannot be one. "
                "Choose another of letters, digits and _ that csbench does not use."
            )
    return scores


_Goals = Annotated[list[float] | None, keys.optional(keys.axis(keys.number(above=0)))]


def _exact(key: str, rule: object) -> object:
    if rule != "exact":
        raise InputError(
            f"A recovery run needs {key}=exact: at one noise level, more energy is more SNR."
        )
    return rule


@dataclass(frozen=True, kw_only=True)
class Recovery(SensingExperiment):
    """Flat signals are measured by a matrix. Whole ones are measured in blocks, or else at once."""

    presentation: ClassVar[Presentation] = RecoveryReport()

    rows: Annotated[list[int], keys.optional(keys.axis(validate.whole_number))]
    ratio: Annotated[list[float] | None, keys.optional(keys.axis(keys.number(above=0, maximum=1)))]
    block: keys.Sides
    pieces: keys.Whole
    peak: Annotated[float | None, keys.unless_auto(above=0)]
    energy_rule: Annotated[str, _exact]
    decoders: keys.TunableDecoders
    coils: Maps = None
    target_mse: _Goals = None
    target_psnr_db: _Goals = None
    target_prd: _Goals = None
    scores: Annotated[dict[str, Part], _plug_in_scores] = field(default_factory=dict)

    def source(self) -> tuple[Part, bool] | None:
        source = super().source()
        return source and (source[0], bool(self.block))

    def methods(self) -> dict[str, Part]:
        decoders = {
            label + " " * (label in self.designers): p for label, p in self.decoders.items()
        }
        return self.designers | decoders | self.scores | super().methods()

    def ratios(self) -> list[float] | None:
        """None if the run goes by `rows`."""
        return self.ratio

    def targets(self) -> list[Target]:
        found = [Target(s, value) for key, s in TARGETS.items() for value in vars(self)[key] or ()]
        if len({target.score for target in found}) > 1:
            raise InputError(f"Set only one of {', '.join(TARGETS)}.")
        return found

    def facts(self) -> Config:
        higher = {name: part.traits.higher_is_better for name, part in self.scores.items()}
        return {"higher_is_better": higher}

    def criteria(self) -> dict[str, bool]:
        return HIGHER_IS_BETTER | self.facts()["higher_is_better"]

    def trial_on(self, data: Signals, number: int) -> Trial:
        return replace(super().trial_on(data, number), block=self._block(data), pieces=self.pieces)

    def layout(self, data: Signals) -> Layout:
        if block := self._block(data):
            return data.layout.of_block(block)
        return data.layout.of_any_size(data.channels) if data.is_whole else data.layout

    def check(self, data: Signals) -> None:
        if data.test is not None and len(data.test) and self.peak is None:
            scale.check_one_scale(data, data.test)
        if not self.ratios() and not self.rows:
            raise InputError("Set rows, or ratio.")
        if data.is_whole and not self._block(data):
            self._check_at_once()
        else:
            check_size(max(self._sizes(data)), self.layout(data).length)
        if self.coils is not None:
            self._check_coils(data, self.coils)
        self.check_signals(data, self.trial_on(data, 0))
        self.check_conditions(data)
        self._warn_of_hours(data)
        if data.is_whole and group_count(data) == 1 and data.test is None and self.holdout:
            warnings.warn(
                f"There is one signal, or only its channels and copies, so just its last "
                f"{self.holdout:.0%} is recovered. Set data.test_path, or holdout=0 to train and "
                "test on all of it.",
                stacklevel=2,
            )

    def grid(self, data: Signals) -> list[Row]:
        criterion = self.criterion()
        rows = [criterion.row(labels, candidates) for labels, candidates in self.pairs(data)]
        return self.with_originals(data, rows)

    def with_originals(self, data: Signals, rows: list[Row]) -> list[Row]:
        if not data.is_whole:
            return rows
        cells = [
            OriginalsCell(self.trial_on(data, n), self.test_signals) for n in range(self.trials)
        ]
        return [replace(row, cells=(*row.cells, cells[row.labels["trial"]])) for row in rows]

    def pairs(self, data: Signals) -> Iterator[tuple[Config, list[Candidate]]]:
        """Each row's labels, and every combination of its designer's and decoder's candidates."""
        sizes, conditions, first = self._sizes(data), self.conditions(), self.trial_on(data, 0)
        is_at_once = data.is_whole and not self.block
        sized = replace(self, rows=list(sizes))
        targets: Sequence[Target | None] = self.targets() or [None]
        for labels, design in sized.designs(
            "common", self.decoders, conditions, targets, like=first
        ):
            budget, ratio = labels["budget"], sizes[design.rows]
            if data.is_whole or self.ratios():
                labels = {"designer": None, "ratio": ratio} | labels
            if is_at_once and self.ratios() and not first.block:  # Each size has its own count.
                labels |= {"rows": None, "energy": None if budget == "rows" else labels["energy"]}
            designs = list(self.variants(design))
            for label, condition, target in itertools.product(self.decoders, conditions, targets):
                how = is_at_once, budget, ratio if self.ratios() else None, condition, target
                cells = functools.partial(sized.cells, *how)
                aim = {f"target_{target.score}": target.value} if target else {}
                candidates = [
                    Candidate(
                        (variant, decoder),
                        cells(rehearsal, decoder.part)[-1],
                        cells(own, decoder.part),
                    )
                    for variant, rehearsal, own in designs
                    for decoder in variants_of(self.decoders[label])
                ]
                yield labels | {"decoder": label} | condition.labels | aim, candidates

    def codec_for(
        self, row: Config, folder: Folder, data: Callable[[], Signals], number: int
    ) -> Codec:
        return self.with_error_bars(codec_of(row, folder, self.decoders), data(), number, row)

    def with_error_bars(self, codec: Codec, data: Signals, number: int, row: Config) -> Codec:
        """The codec of the table's row with this number."""
        cell = self.winner(data, number, row).cells[-1]
        assert isinstance(cell, RecoveryCell)
        fits = (own.with_policy(cell.design.designer.traits.policy) for own in codec.fitted)
        return Codec.of([replace(f, forecast=f.forecast or cell.forecast(data, f)) for f in fits])

    def cells(
        self,
        is_at_once: bool,
        budget: str,
        ratio: float | None,
        condition: Condition,
        target: Target | None,
        design: DesignCell,
        decoder: Part,
    ) -> tuple[Cell, ...]:
        if design.designer.traits.rehearses:
            design = replace(design, decoder=decoder, sensing=condition.sensing)
        if design.designer.traits.trains:  # Other decoders get the first network's matrix.
            listed = (each.part for own in self.decoders.values() for each in variants_of(own))
            networks = (part for part in (decoder, *listed) if part.traits.trains)
            design = replace(design, decoder=next(networks, None))
        if is_at_once and design.designer.traits.operators:
            own: Config = {"energy": None if budget == "rows" else design.energy, "prior": None}
            design = OperatorCell(**vars(design) | own, ratio=ratio, coils=self.coils)
        else:
            design = self.told(design, budget, condition)
        prior, scored = prior_for(decoder, design.trial), (self.test_signals, self.scores)
        recovery = RecoveryCell(design, decoder, condition.sensing, *scored, prior, self.peak)
        if isinstance(design, BankCell):
            recovery = replace(recovery, target=target)
        return *filter(None, [prior]), design, recovery

    def _block(self, data: Signals) -> Shape | None:
        """What a dense matrix measures of whole signals, if one can."""
        if not data.is_whole or self.block:
            return block_of(self.block, data) if self.block else None
        shape, *others = {*data.by_shape(), *(data.test or data).by_shape()}
        is_dense = math.prod(shape) <= MOST_DENSE_VALUES and group_count(data) >= FEWEST_EXAMPLES
        has_holes = any(np.isnan(item).any() for item in data.items)
        return shape if is_dense and not others and not has_holes else None

    def _sizes(self, data: Signals) -> dict[int, float]:
        """Each row count with its ratio. With no block, a ratio's rows are the largest signal's."""
        shapes = [self._block(data) or data.items[0].shape]
        if data.is_whole and not self._block(data):
            tasks = (self.trial_on(data, number).task(data) for number in range(self.trials))
            shapes = [item.shape for task in tasks for item in task.tested(self.test_signals).items]
        if not (ratios := self.ratios()):
            mean = np.mean([math.prod(shape) for shape in shapes])
            return {rows: float(f"{rows / mean:.4g}") for rows in self.rows}
        largest = max(shapes, key=math.prod)
        if len(sizes := {rows_for(ratio, largest): ratio for ratio in ratios}) < len(ratios):
            raise InputError(
                f"Two ratios give the same rows for {math.prod(largest):,} values. Leave one out."
            )
        return sizes

    def _warn_of_hours(self, data: Signals) -> None:
        tested = self.trial_on(data, 0).task(data).tested(self.test_signals)
        block, sizes = self._block(data), self._sizes(data)
        counts = {math.prod(shape): len(each) for shape, each in tested.by_shape().items()}
        if block:
            counts = {math.prod(block): math.ceil(tested.size / math.prod(block))}
        own = [(rows, length, count) for rows in sizes for length, count in counts.items()]
        tried = [(rows, length, REHEARSED[1]) for rows, length, _ in own] * REHEARSED[0]
        rehearsing = sum(variants_of(p)[0].part.traits.rehearses for p in self.designers.values())
        repeats = self.trials * len(self.energy) * len(self.conditions())
        warn_of_hours(self.decoders, own * len(self.designers) + tried * rehearsing, repeats)
        warn_of_hours(self.designers, own, repeats)

    def _check_at_once(self) -> None:
        why = f"signals of several sizes or of over {MOST_DENSE_VALUES:,} values, nor learn from "
        why += "a few or from ones with holes"
        advice = "Set block, as in block=32 for images or block=512 for recordings"
        if names := unable(self.designers, lambda traits: traits.operators):
            raise InputError(
                f"{names}: a dense matrix cannot measure whole {why}. {advice}, or use hadamard, "
                "dct, fourier, pixels, circulant or sparse_binary."
            )
        if names := unable(self.decoders, lambda traits: traits.operators):
            raise InputError(
                f"{names}: this decoder needs a dense matrix, which cannot measure whole {why}. "
                f"{advice}, or use patch_prior, network, tv_fast, wavelet_l1 or least_squares."
            )
        if "search" in self.energy:
            raise InputError(f"energy=search compares signals of one size in pairs. {advice}.")

    def _check_coils(self, data: Signals, maps: np.ndarray) -> None:
        if not data.is_whole or self.block or unable(self.designers, lambda own: own.operators):
            raise InputError(
                "Coils measure whole images at once. Use experiment=reconstruct with no block, and "
                "designers such as fourier, kspace and mask."
            )
        for shape in {*(data.test or data).by_shape()} - {(1, *maps.shape[1:])}:
            raise InputError(
                f"The coils' maps are {shape_text(maps.shape)}, but an image is "
                f"{shape_text(shape)}. Give maps of (coils, height, width), and grey images."
            )
