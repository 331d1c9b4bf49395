"""The report of a run that decodes a user's measurements."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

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
        has_images = len(np.atleast_1d(study.sources[0].config["shape"])) == 2
        return report.decoded_images(study) if has_images else report.decoded(study)

    def protocol(self, source: report.Source) -> dict[str, str]:
        config, codec = source.config, source.config["codec"]
        codec = codec.get("path") if isinstance(codec, dict) else codec
        return {
            "Input": f"The matrix in {codec or config['matrix']['path']} and "
            f"the measurements in {config['measurements']['path']}.",
            "Scores": "The true signals are unknown, so a small residual shows only that an answer "
            "fits the measurements.",
        }


def _assumptions(study: report.Study) -> Iterator[str]:
    for sigma in study.rows["sigma"].unique():
        yield (
            f"noise with sigma={sigma:.4g}"
            if sigma
            else "no noise (sigma=0), so answers fit exactly"
        )
    for source in study.sources:
        for label, (name, settings) in source.methods("decoder").items():
            if label in study.levels["decoder"] and isinstance(basis := settings.get("basis"), str):
                yield f"for {label}, signals that are sparse in {basis} (decoders.{name}.basis)"
