"""The error of recovering signals from noisy measurements, for each design and decoder."""

from __future__ import annotations

import functools
import itertools
import logging
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from csbench.cells.cell import Cell, Row
from csbench.cells.design import DesignCell
from csbench.cells.parts import Part
from csbench.cells.prior import PriorCell, prior_for
from csbench.cells.recovery import RecoveryCell
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of, normalised
from csbench.core.types import Dataset
from csbench.experiments.common import keys
from csbench.experiments.common.conditions import Bits, Condition, Noises, conditions
from csbench.experiments.common.designs import TunableExperiment, candidates_of
from csbench.experiments.common.tuning import Candidate, Criterion
from csbench.report.kinds.recovery import RecoveryReport
from csbench.report.presentation import HIGHER_IS_BETTER, Presentation

log = logging.getLogger("csbench")

# The columns and arrays that a recovery run has already, or that its tables add.
_TAKEN = re.compile(
    r"(ric|distortion|centred|energy|mse)(_.*)?|.*_(seconds|status|db|low|high|validation|mse)|"
    r"design(er)?|decoder|rows|budget|trial|status|cause|rank|sigma|exact_rate|signals?|fallbacks|"
    r"unsolved|matrix|details|prior|codec|tuned|chosen|bits|photons|gain|pattern|originals|job|run|"
    r"recovered|difference|verdict|failed|pending|score|place|count|mean|median|low|high|name|ratio"
)


def _plug_in_scores(key: str, nodes: Any) -> dict[str, Part]:
    scores = keys.labelled(keys.part("score"))(key, nodes) if nodes else {}
    for name in scores:
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or _TAKEN.fullmatch(name):
            raise InputError(
                f"A score's name becomes a column and a file's name, and {name!r} cannot be one. "
                "Choose another of letters, digits and _ that csbench does not use."
            )
    return scores


def _exact(key: str, rule: Any) -> str:
    if rule != "exact":
        raise InputError(
            f"A recovery run needs {key}=exact: at one noise level, more energy is more SNR."
        )
    return rule


@dataclass(frozen=True, kw_only=True)
class Recovery(TunableExperiment):
    presentation: ClassVar[Presentation] = RecoveryReport()

    energy_rule: Annotated[str, _exact]
    decoders: keys.TunableDecoders
    noise: Noises
    snr_db: keys.NoiseLevels
    bits: Bits = (math.inf,)
    design_snr_db: Annotated[float | None, keys.optional(keys.snr)] = None
    test_signals: keys.CountOrAll
    scores: Annotated[dict[str, Part], _plug_in_scores] = field(default_factory=dict)
    choose_by: Annotated[str, lambda key, value: value] = "mse"

    def grid(self, data: Any) -> list[Row]:
        criterion = self.criterion()
        return [criterion.row(labels, candidates) for labels, candidates in self.pairs()]

    def criterion(self) -> Criterion:
        higher = dict.fromkeys((*self.presentation.ranked, *self.presentation.other_scores), False)
        higher |= dict.fromkeys(higher.keys() & HIGHER_IS_BETTER, True)
        higher |= self.facts()["higher_is_better"]
        score = validate.choice("choose_by", self.choose_by, list(higher))
        return Criterion(score, f"{score}_validation", higher[score])

    def pairs(self) -> Iterator[tuple[dict[str, Any], list[Candidate]]]:
        """Each row's labels, and every combination of its designer's and decoder's candidates."""
        conditions = self.conditions()
        for labels, design in self.designs("common", self.decoders, conditions):
            variants = list(self.variants(design))
            for label, condition in itertools.product(self.decoders, conditions):
                cells = functools.partial(self._cells, labels["budget"], condition)
                decoders = candidates_of(self.decoders[label]).items()
                candidates = [
                    Candidate(
                        " + ".join(filter(None, (design_text, text))),
                        cells(rehearsal, decoder)[-1],
                        cells(own, decoder),
                    )
                    for design_text, rehearsal, own in variants
                    for text, decoder in decoders
                ]
                yield labels | {"decoder": label} | condition.labels, candidates

    def conditions(self) -> list[Condition]:
        return conditions(self.noise, self.snr_db, self.bits, self.design_snr_db)

    def _cells(
        self, budget: str, condition: Condition, design: DesignCell, decoder: Part
    ) -> tuple[Cell, ...]:
        design = self.adapted(design, condition, budget)
        prior = prior_for(decoder, design.trial)
        return *filter(None, [prior]), design, self.decoding(design, decoder, condition, prior)

    def adapted(self, design: DesignCell, condition: Condition, budget: str) -> DesignCell:
        return self.nested(condition.told_to(design), budget)

    def decoding(
        self, design: DesignCell, decoder: Part, condition: Condition, prior: PriorCell | None
    ) -> Cell:
        noise = (condition.model, condition.snr_db)
        return RecoveryCell(design, decoder, *noise, self.test_signals, self.scores, prior)

    def tunable(self) -> list[Part]:
        return [*self.designers.values(), *self.decoders.values()]

    def facts(self) -> dict[str, Any]:
        plug_ins = {name: part.build() for name, part in self.scores.items()}
        higher = {name: bool(getattr(s, "higher_is_better", False)) for name, s in plug_ins.items()}
        return {"higher_is_better": higher}

    def check(self, data: Dataset | None) -> None:
        super().check(data)
        assert data is not None
        unit = normalised(data.signals)[0]
        offset, power = abs(unit.mean()) ** 2, energy_of(unit) / unit.size
        if offset > 0.9 * power:
            log.info("An offset is %.1f%% of their power; snr_db counts it.", 100 * offset / power)
