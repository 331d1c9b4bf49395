"""The report of a run that recovers known signals."""

from __future__ import annotations

from collections.abc import Iterator

from csbench import report
from csbench.report import words
from csbench.report.kinds.protocol import (
    EQUAL_LIGHT,
    design_protocol,
    noise_protocol,
    whole_protocol,
)
from csbench.report.presentation import Presentation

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


_SCORES = ("psnr_db", "ssim", "prd", "output_snr_db", "mse")


class ReconstructReport(Presentation):
    title = "Whole signals"
    grid = ("budget", "bits", "photons", "snr_db", "ratio", "decoder", "designer")
    other_labels = ("energy", "rows")
    sharing_a_matrix = ("decoder", "snr_db", "photons", "bits")
    ranked, other_scores = _SCORES[:2], _SCORES[2:]

    def ranking_scores(self, study: report.Study) -> tuple[str, ...]:
        return self.ranked if study.sources[0].data["has_images"] else ("prd",)

    def remarks(self, study: report.Study) -> list[str]:
        light = [EQUAL_LIGHT] if "photons" in study.keys else []
        return [*light, *super().remarks(study)]

    def details(self, study: report.Study) -> list[report.Table]:
        names = {name: words.name(name) for name in (*_SCORES, *study.plug_in_scores)}
        others = report.means_table(study, "recovery", "All scores", names)
        return [*report.signal_tables(study), *others]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        along = [key for key in ("ratio", "snr_db", "photons", "budget") if key in study.keys]
        for score in study.scores:
            yield from report.score_curves(study, score, along=along, log=score in ("prd", "mse"))
        yield from report.whole_signals(study)
        for score in study.scores[:1]:
            yield from report.bit_curves(study, score, log=score in ("prd", "mse"))
        yield from report.learned_rows(study)

    def protocol(self, source: report.Source) -> dict[str, str]:
        return whole_protocol(source)
