"""The report of a run that predicts classes or quantities."""

from __future__ import annotations

from collections.abc import Iterator

from csbench import report
from csbench.pipeline.flaws import IDEAL
from csbench.report.formatting import listed, name_of
from csbench.report.presentation import Presentation

FOR_CLASSES, FOR_QUANTITIES = ("error_rate", "balanced_error_rate"), ("rmse", "relative_rmse")
_REFERENCES = (
    "Guessing answers with the commonest class or the mean, unmeasured. The full signal is all the "
    "values, without noise, under the same predictor."
)


class PredictReport(Presentation):
    title = "Prediction"
    grid = ("budget", "bits", "photons", "snr_db", *IDEAL, "rows", "predictor", "designer")
    sharing_a_matrix = ("predictor", "snr_db", "photons", "bits", *IDEAL)
    ranked = ("error_rate", "rmse")
    other_scores = ("balanced_error_rate", "relative_rmse")

    def ranking_scores(self, study: report.Study) -> tuple[str, ...]:
        """Several quantities may have several units."""
        return ("relative_rmse",) if study.has("rmse_1") else self.ranked

    def warnings(self, study: report.Study) -> list[str]:
        if not study.scores:
            return []
        score, guess = study.scores[0], f"{study.scores[0]}_guess"
        means = study.rows.groupby(study.keys, sort=False)[[score, guess]].mean().reset_index()
        losing = listed(means["designer"][means[score] >= means[guess]])
        return [f"At some settings these do no better than guessing: {losing}."] * bool(losing)

    def remarks(self, study: report.Study) -> list[str]:
        kind = "classes" if study.has("error_rate") else "quantities"
        is_auto = any(source.config["target_type"] == "auto" for source in study.sources)
        said = [f"The targets were taken for {kind}; target_type can say otherwise."] * is_auto
        return [*said, *super().remarks(study)]

    def summary(self, study: report.Study) -> list[report.Table]:
        references = _references(study.scores[0]) if study.scores else {}
        return [report.summary(study, study.scores, references=references, caption=_REFERENCES)]

    def details(self, study: report.Study) -> list[report.Table]:
        each = [name for name in study.rows if name.removeprefix("rmse_").isdecimal()]
        headings = {name: name_of(name) for name in (*FOR_CLASSES, *FOR_QUANTITIES)}
        headings |= {name: f"RMSE of quantity {name.removeprefix('rmse_')}" for name in each}
        return [
            *report.sensor_table(study),
            *report.means_table(study, "scores", "All scores", headings),
        ]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        along = [key for key in ("rows", "snr_db", "photons", "budget") if key in study.keys]
        for score in study.scores:
            yield from report.score_curves(study, score, along, _references(score), _REFERENCES)
        yield from report.predictions(study)
        yield from report.matrix_figures(study)


def _references(score: str) -> dict[str, str]:
    return {f"{score}_guess": "guessing", f"{score}_full": "full signal"}
