"""The error of recovering signals from noisy measurements, for each design and decoder."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from csbench import report
from csbench.cells.cell import Row
from csbench.cells.parts import Part
from csbench.cells.recovery import RecoveryCell
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of, normalised
from csbench.core.types import Dataset
from csbench.experiments.common import keys
from csbench.experiments.common.designs import DesignExperiment
from csbench.experiments.common.protocol import design_protocol, noise_protocol
from csbench.report.presentation import Presentation

log = logging.getLogger("csbench")

_OTHER_SCORES = {
    "nmse_db": "NMSE (dB)",
    "psnr_db": "PSNR (dB)",
    "exact_rate": "exact",
    "measured_snr_db": "measured SNR (dB)",
    "mse_mean_guess": "mean guess MSE",
}


class RecoveryReport(Presentation):
    title = "Recovery"
    grid = ("budget", "rows", "snr_db", "decoder", "designer")
    sharing_a_matrix = ("decoder", "snr_db")
    ranked = ("mse",)

    def summary(self, study: report.Study) -> list[report.Table]:
        return [report.summary(study, ["mse"], only_in_csv=["mse_mean_guess"])]

    def details(self, study: report.Study) -> list[report.Table]:
        title = "Other scores of the recoveries"
        others = report.means_table(study, "recovery", title, _OTHER_SCORES)
        return [*report.design_table(study), *others]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        yield from report.score_curves(
            study,
            "mse",
            along=("snr_db", "rows", "budget"),
            log=True,
            about="The mean squared error of a recovered value",
            references={"mse_mean_guess": "mean guess"},
            remark="The dotted line is the error of answering with the training mean, with no "
            "measurement at all.",
        )
        yield from report.recoveries(study)
        yield from report.learned_rows(study)

    def protocol(self, source: report.Source) -> dict[str, str]:
        scaling = "Every matrix is scaled to exactly the budget (energy_rule=exact)"
        if_free = ", and its matrix is then scaled to one unit of energy a row"
        return design_protocol(source, scaling, if_free) | {"Noise": noise_protocol(source.config)}


def _exact(key: str, rule: Any) -> str:
    if rule != "exact":
        raise InputError(
            f"A recovery run needs {key}=exact: at one noise level, more energy is more SNR."
        )
    return rule


@dataclass(frozen=True, kw_only=True)
class Recovery(DesignExperiment):
    presentation = RecoveryReport()

    energy_rule: Annotated[str, _exact]
    decoders: keys.Decoders
    noise: Annotated[Part, keys.part("measure")]
    snr_db: keys.NoiseLevels
    test_signals: keys.CountOrAll

    def grid(self) -> list[Row]:
        return [
            Row(
                labels | {"decoder": label, "snr_db": snr_db},
                (design, RecoveryCell(design, decoder, self.noise, snr_db, self.test_signals)),
            )
            for labels, design in self.designs("common", self.decoders, self.snr_db)
            for (label, decoder), snr_db in itertools.product(self.decoders.items(), self.snr_db)
        ]

    def check(self, data: Dataset | None) -> None:
        super().check(data)
        assert data is not None
        unit = normalised(data.signals)[0]
        offset, power = unit.mean() ** 2, energy_of(unit) / unit.size
        if offset > 0.9 * power:
            log.info("An offset is %.1f%% of their power; snr_db counts it.", 100 * offset / power)
