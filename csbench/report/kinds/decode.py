"""The report of a run that decodes a user's measurements."""

from __future__ import annotations

from collections.abc import Iterator

from csbench import report
from csbench.report.presentation import Presentation


class DecodeReport(Presentation):
    title = "Decoding"
    grid = ("decoder",)
    other_labels = ("rows", "sigma")
    pools = False

    def remarks(self, study: report.Study) -> list[str]:
        assumed = dict.fromkeys(_assumptions(study))
        return [
            f"Assumed: {'; '.join(assumed)}.",
            "A small residual proves nothing: with fewer rows than values, wrong signals fit the "
            "measurements too. Try the decoder on signals that you know, with experiment=recovery.",
        ]

    def summary(self, study: report.Study) -> list[report.Table]:
        caption = "The residual is the mean over signals of the norm of the misfit."
        return [report.summary(study, ["residual"], caption=caption, counts=["signals"])]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        return report.flat_recoveries(study, "recovered")


def _assumptions(study: report.Study) -> Iterator[str]:
    for sigma in study.rows["sigma"].unique():
        yield f"noise with sigma={sigma:.4g}" if sigma else "no noise (sigma=0), so an exact fit"
    for source in study.sources:
        for label, (name, settings) in source.methods("decoder").items():
            if label in study.levels["decoder"] and isinstance(basis := settings.get("basis"), str):
                yield f"for {label}, signals that are sparse in {basis} (decoders.{name}.basis)"
