"""The report of a run that decodes a user's measurements."""

from __future__ import annotations

from collections.abc import Iterator

from csbench import report
from csbench.report.presentation import Presentation


class DecodeReport(Presentation):
    title = "Decoding"
    grid = ("decoder",)
    other_labels = ("rows", "sigma", "gain")
    pools = False

    def warnings(self, study: report.Study) -> list[str]:
        return list(study.rows["misfit"].dropna().unique()) if study.has("misfit") else []

    def remarks(self, study: report.Study) -> list[str]:
        assumed = "; ".join(dict.fromkeys(_assumptions(study)))
        return [
            *dict.fromkeys(_estimates(study)),
            *([f"Assumed: {assumed}."] if assumed else []),
            "A small residual proves nothing: with fewer rows than values, wrong signals fit the "
            "measurements too. Try the decoder on signals that you know, with experiment=recovery.",
        ]

    def summary(self, study: report.Study) -> list[report.Table]:
        caption = "The residual is the mean over signals of the norm of the misfit."
        return [report.summary(study, ["residual"], caption=caption, counts=["signals"])]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        return report.flat_recoveries(study, "recovered")


def _estimates(study: report.Study) -> Iterator[str]:
    if not study.has("sigma_estimate"):
        return
    for row in study.rows.dropna(subset="sigma_estimate").to_dict("records"):
        sigma, gain = row["sigma_estimate"], row["gain_estimate"]
        noise = f"noise with sigma={sigma:.4g}" if sigma else "no noise that stands out (sigma=0)"
        said = f"Estimated from the training signals: {noise}, and a gain of about {gain:.3g}."
        if row["gain"] != 1:
            said += (
                " Brighter or stronger signals would look the same as a higher gain, so the "
                "answers are in the measurements' own unit."
            )
        yield said


def _assumptions(study: report.Study) -> Iterator[str]:
    for row in study.rows.to_dict("records"):
        is_auto = study.sources[row["_source"]].config["sigma"] == "auto"
        if not (is_auto and row.get("sigma_estimate", -1) >= 0):
            sigma = 0 if is_auto else row["sigma"]
            yield (
                f"noise with sigma={sigma:.4g}" if sigma else "no noise (sigma=0), so an exact fit"
            )
    for source in study.sources:
        for label, (name, settings) in source.methods("decoder").items():
            if label in study.levels["decoder"] and isinstance(basis := settings.get("basis"), str):
                yield f"for {label}, signals that are sparse in {basis} (decoders.{name}.basis)"
