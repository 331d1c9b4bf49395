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

from csbench import report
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
from csbench.experiments.common.protocol import EQUAL_LIGHT, design_protocol, noise_protocol
from csbench.experiments.common.tuning import Candidate, Criterion
from csbench.report import words
from csbench.report.presentation import Presentation

log = logging.getLogger("csbench")

_OTHER_SCORES = {
    "nmse_db": words.name("nmse_db"),
    "psnr_db": words.name("psnr_db"),
    "exact_rate": "exact",
    "measured_snr_db": "measured SNR (dB)",
    "mse_mean_guess": "mean guess MSE",
    "expected_mse": "MSE that the decoder expects",
}
_LINEAR_REFERENCE = (
    " The linear reference is the error that water-filling predicts from the training covariance: "
    "the least of any matrix under a linear decoder. A nonlinear decoder can get below it, and "
    "with few training signals even the best linear one stays far above it on new signals."
)
# The columns and arrays that a recovery run has already, or that its tables add.
_TAKEN = re.compile(
    r"(ric|distortion|centred|energy|mse)(_.*)?|.*_(seconds|status|db|low|high|validation|mse)|"
    r"design(er)?|decoder|rows|budget|trial|status|cause|rank|sigma|exact_rate|signals?|fallbacks|"
    r"unsolved|matrix|details|prior|codec|tuned|chosen|bits|photons|gain|pattern|originals|job|run|"
    r"recovered|difference|verdict|failed|pending|score|place|count|mean|median|low|high|name|ratio"
)


class RecoveryReport(Presentation):
    title = "Recovery"
    grid = ("budget", "bits", "rows", "photons", "snr_db", "decoder", "designer")
    sharing_a_matrix = ("decoder", "snr_db", "photons", "bits")
    ranked = ("mse",)
    other_scores = ("nmse_db", "psnr_db", "exact_rate")

    def warnings(self, study: report.Study) -> list[str]:
        return report.losses_to_the_mean(study)

    def remarks(self, study: report.Study) -> list[str]:
        unused = dict.fromkeys(filter(None, map(_unused, study.sources)))
        light = [EQUAL_LIGHT] if "photons" in study.keys else []
        return [*light, *super().remarks(study), *unused]

    def summary(self, study: report.Study) -> list[report.Table]:
        scores = list(dict.fromkeys([*study.scores, "mse"]))
        return [report.summary(study, scores, only_in_csv=["mse_mean_guess"])]

    def details(self, study: report.Study) -> list[report.Table]:
        title = "Other scores of the recoveries"
        own = {name: name for name in study.plug_in_scores}
        others = report.means_table(study, "recovery", title, _OTHER_SCORES | own)
        return [*report.design_table(study), *others]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        along = [key for key in ("snr_db", "photons", "rows", "budget") if key in study.keys]
        for score in (score for score in study.scores if score != "mse"):
            yield from report.score_curves(study, score, along=along)
        remark = "The dotted line is the error of answering with the training mean, with no "
        remark += "measurement at all."
        if study.has("predicted_mse"):
            remark += _LINEAR_REFERENCE
        yield from report.score_curves(
            study,
            "mse",
            along=along,
            log=True,
            about="The mean squared error of a recovered value",
            references={"mse_mean_guess": "mean guess", "predicted_mse": "linear reference"},
            remark=remark,
        )
        for score in study.scores[:1]:
            yield from report.bit_curves(study, score, log=score == "mse")
        yield from report.recoveries(study)
        yield from report.learned_rows(study)

    def protocol(self, source: report.Source) -> dict[str, str]:
        scaling = "Every matrix is scaled to exactly the budget (energy_rule=exact)"
        if_free = ", and its matrix is then scaled to one unit of energy a row"
        limit = source.config["test_signals"]
        count = "All" if limit in ("all", None) else f"Up to {limit}"
        noise = f"{noise_protocol(source.config)} {count} signals are recovered in a trial, with "
        return design_protocol(source, scaling, if_free) | {"Noise": f"{noise}one seed for all."}


def _unused(source: report.Source) -> str:
    limit, pool = source.config["test_signals"], source.data.get("test_signals")
    pool = pool or round((source.config["holdout"] or 1) * source.data["signals"])
    if limit in ("all", None) or limit >= pool:
        return ""
    return (
        f"Only {limit:,} of {pool:,} test signals were used in a trial; test_signals=all uses all."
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
        higher |= dict.fromkeys(higher.keys() & words.HIGHER_IS_BETTER, True)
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
